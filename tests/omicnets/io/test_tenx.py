import gzip

import h5py
import numpy as np
import pytest
from scipy import sparse

from omicnets import InputError
from omicnets.io.matrices import load_matrix
from omicnets.io.matrix import Reading
from omicnets.io.tenx import FILES, Counts, write_tenx

VALUES = np.array([[1, 0, 2], [0, 3, 0]], dtype=np.float32)


def write(folder):
    write_tenx(folder, Counts(sparse.csr_array(VALUES), ["AA-1", "AC-1"], ["NA", "007", "B"]))
    return folder


@pytest.mark.parametrize(
    "inside",
    [
        "",
        "outs/filtered_feature_bc_matrix",
        "filtered_gene_bc_matrices/hg19",
        "outs/per_sample_outs/day0/count/sample_filtered_feature_bc_matrix",
        "Solo.out/Gene/filtered",
    ],
)
def test_the_filtered_matrix_is_found_in_a_run(tmp_path, inside):
    write(tmp_path / inside)
    (tmp_path / "outs/raw_feature_bc_matrix").mkdir(parents=True)
    matrix = load_matrix(tmp_path, "expression")
    assert (matrix.rows, matrix.columns) == (["AA-1", "AC-1"], ["NA", "007", "B"])
    np.testing.assert_array_equal(matrix.values.toarray(), VALUES)


def test_files_from_an_archive_share_a_folder_and_are_unpacked(tmp_path):
    for prefix in ("GSM1_", "GSM2_"):
        for file in (write(tmp_path / "packed") / name for name in FILES):
            (tmp_path / (prefix + file.stem)).write_bytes(gzip.decompress(file.read_bytes()))
    features = "E1\tA\tGene Expression\nE2\tA\tGene Expression\nX\tCD3\tAntibody Capture\n"
    (tmp_path / "GSM2_features.tsv").write_text(features)
    assert load_matrix(tmp_path / "GSM2_matrix.mtx", "expression").columns == ["A_E1", "A_E2"]
    with pytest.raises(InputError, match="several matrices"):
        load_matrix(tmp_path, "expression")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / FILES[0]).unlink(), "has no barcodes"),
        (lambda f: (f / FILES[2]).unlink(), "has no matrix"),
        (lambda f: (f / FILES[2]).write_bytes((f / FILES[2]).read_bytes()[:-12]), "cannot be read"),
        (lambda f: (f / FILES[0]).write_bytes(gzip.compress(b"AA-1\n")), "beside it name 1"),
    ],
)
def test_a_damaged_folder_names_the_cause(tmp_path, damage, message):
    damage(write(tmp_path))
    with pytest.raises(InputError, match=message):
        load_matrix(tmp_path, "expression")


@pytest.mark.parametrize(
    "names",
    [
        ("GSM1_d0.barcodes.tsv.gz", "GSM1_d0.genes.tsv.gz", "GSM1_d0.matrix.mtx.gz"),
        ("GSM1_barcodes_d0.tsv.gz", "GSM1_features_d0.tsv.gz", "GSM1_matrix_d0.mtx.gz"),
        ("GSM1_d0-barcodes.tsv.gz", "GSE9_features.tsv.gz", "GSM1_d0.mtx.gz"),
    ],
)
def test_the_names_that_geo_gives_to_the_files(tmp_path, names):
    for own, name in zip(FILES, names, strict=True):
        (write(tmp_path / "run") / own).rename(tmp_path / name)
    (tmp_path / "GSM2_d8_barcodes.tsv").write_text("TT-1\nTG-1\n")
    assert load_matrix(tmp_path / names[2], "expression").rows == ["AA-1", "AC-1"]


def write_h5(path, group, **labels):
    values = sparse.csr_array(VALUES)
    with h5py.File(path, "a") as file:
        arrays = {name: getattr(values, name) for name in ("data", "indices", "indptr")}
        for name, array in (arrays | {"shape": [3, 2]}).items():
            file[f"{group}/{name}"] = array
        for name, texts in ({"barcodes": ["AA-1", "AC-1"]} | labels).items():
            file[f"{group}/{name.replace('__', '/')}"] = np.array(texts, dtype="S")
    return path


def test_cellbender_has_other_groups_beside_the_matrix(tmp_path):
    path = write_h5(tmp_path / "out_filtered.h5", "matrix", features__name=list("ABC"))
    with h5py.File(path, "a") as file:
        file["droplet_latents/cell_probability"], file["metadata/epochs"] = [1.0, 1.0], 150
    np.testing.assert_array_equal(load_matrix(path, "expression").values.toarray(), VALUES)


def test_two_genomes_are_both_read_unless_one_is_chosen(tmp_path, capsys):
    new = write_h5(
        tmp_path / "new.h5",
        "matrix",
        features__name=["GRCh38_SOX2", "mm10___Sox2", "mm10___Pax6"],
        features__genome=["GRCh38", "mm10", "mm10"],
    )
    assert len(load_matrix(new, "expression").columns) == 3
    assert "--genome chooses one" in capsys.readouterr().err
    mouse = load_matrix(new, "expression", Reading(genome="mm10"))
    assert (mouse.columns, mouse.values.toarray().tolist()) == (["Sox2", "Pax6"], [[0, 2], [3, 0]])

    for genome, genes in [("hg19", list("ABC")), ("mm10", list("xyz"))]:
        old = write_h5(tmp_path / "old.h5", genome, genes=genes, gene_names=genes)
    assert load_matrix(old, "expression").columns == list("ABCxyz")
    assert load_matrix(old, "expression", Reading(genome="mm10")).columns == list("xyz")

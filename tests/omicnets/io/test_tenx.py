import gzip

import numpy as np
import pytest
from scipy import sparse

from omicnets import InputError
from omicnets.io.matrices import load_matrix
from omicnets.io.tenx import FILES, Counts, write_tenx

VALUES = np.array([[1, 0, 2], [0, 3, 0]], dtype=np.float32)


def write(folder):
    write_tenx(folder, Counts(sparse.csr_array(VALUES), ["AA-1", "AC-1"], ["NA", "007", "B"]))
    return folder


@pytest.mark.parametrize(
    "inside", ["", "outs/filtered_feature_bc_matrix", "filtered_gene_bc_matrices/hg19"]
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

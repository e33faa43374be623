import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from omicnets import InputError, load_time_course
from omicnets.runs.identity import fingerprint

CELLS = [f"c{n}" for n in range(12)]


@pytest.fixture
def matrix():
    values = np.random.default_rng(0).uniform(0, 3, (12, 3)).round(3)
    return pd.DataFrame(values, CELLS, ["NA", "0012", "Sox2"])


@pytest.fixture
def obs():
    return pd.DataFrame({"time": [0, 1, 4] * 4, "condition": ["a"] * 6 + ["b"] * 6}, CELLS)


def identity(*arguments, **options):
    return fingerprint(*load_time_course(*arguments, **options).contents())


def test_samples_keep_their_own_values_and_times(matrix, obs):
    course = load_time_course(matrix, obs=obs.iloc[::-1])
    assert course.genes == ["0012", "NA", "Sox2"]
    np.testing.assert_allclose(course.values, matrix.loc[course.samples, course.genes], rtol=1e-6)
    assert course.time.tolist() == obs.loc[course.samples, "time"].tolist()
    assert course.condition.tolist() == obs.loc[course.samples, "condition"].tolist()


def test_every_container_gives_the_same_course(tmp_path, matrix, obs):
    obs.sample(frac=1, random_state=0).to_csv(sheet := tmp_path / "obs.csv")
    matrix.to_csv(tmp_path / "rows.csv")
    matrix.T.iloc[::-1, ::-1].to_csv(tmp_path / "columns.tsv.gz", sep="\t", index_label=False)
    matrix.to_csv(tmp_path / "european.csv", sep=";", decimal=",")
    matrix.to_excel(tmp_path / "book.xlsx")
    obs.join(matrix).to_csv(tmp_path / "together.csv", index=False)
    adata = anndata.AnnData(sparse.csc_matrix(matrix), obs, pd.DataFrame(index=matrix.columns))
    adata.write_h5ad(tmp_path / "cells.h5ad")

    expected = identity(matrix, obs=obs)
    for name in ["rows.csv", "columns.tsv.gz", "european.csv", "book.xlsx"]:
        assert identity(tmp_path / name, obs=sheet) == expected, name
    for whole in [adata, tmp_path / "cells.h5ad", tmp_path / "together.csv", matrix.join(obs)]:
        assert identity(whole) == expected
    assert identity(matrix.reset_index(), obs=obs.reset_index()) == expected
    assert identity(matrix.reset_index(drop=True), obs=obs.reset_index(drop=True)) == expected


def test_a_10x_folder_tells_repeated_symbols_apart(tmp_path, obs):
    counts = np.random.default_rng(0).poisson(3, (3, 12))
    with gzip.open(tmp_path / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_matrix(counts))
    features = pd.DataFrame(
        {"id": ["E1", "E2", "E3"], "symbol": list("AAB"), "": "Gene Expression"}
    )
    features.to_csv(tmp_path / "features.tsv.gz", sep="\t", header=False, index=False)
    pd.Series(CELLS).to_csv(tmp_path / "barcodes.tsv.gz", header=False, index=False)
    course = load_time_course(tmp_path, obs=obs)
    assert course.genes == ["A_E1", "A_E2", "B"]
    order = [CELLS.index(name) for name in course.samples]
    np.testing.assert_allclose(course.values, np.log1p(counts.T[order]), rtol=1e-6)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
def test_counts_are_normalised_by_all_genes_before_some_are_chosen(obs, container):
    counts = np.random.default_rng(0).poisson(np.arange(1, 13)[:, None], (12, 150))
    adata = anndata.AnnData(container(counts), obs)
    course = load_time_course(adata, genes=["3", "4"])
    totals = counts.sum(axis=1, keepdims=True)
    expected = pd.DataFrame(np.log1p(counts / totals * np.median(totals))[:, 3:5], CELLS)
    np.testing.assert_allclose(course.values, expected.loc[course.samples], rtol=1e-6)
    np.testing.assert_array_equal(sparse.csr_array(adata.X).toarray(), counts)


def test_a_scale_that_contradicts_the_values_is_refused(matrix, obs):
    with pytest.raises(InputError, match="looks like counts"):
        load_time_course(matrix.round(), obs=obs, scale="log")
    with pytest.raises(InputError, match="negative values"):
        load_time_course(matrix - 1, obs=obs, scale="counts")
    assert load_time_course(matrix * 100, obs=obs).values.max() < 6
    assert load_time_course(matrix * 100, obs=obs, scale="as-is").values.max() > 200


def test_what_is_left_out_is_said(matrix, obs, capsys):
    matrix = matrix.assign(flat=1.0, absent=np.nan, **{"2-Sep": matrix["Sox2"]})
    matrix.iloc[0, 0] = np.nan
    course = load_time_course(matrix, obs=obs.iloc[:-1])
    assert (course.set_aside, course.values.shape) == (["absent", "flat"], (11, 4))
    said = capsys.readouterr().err
    for part in [
        "lacks 1 of the 12",
        "never change: absent, flat",
        "dates: 2-Sep",
        "1 of 44 values",
    ]:
        assert part in said


def test_pseudotime_needs_no_sheet_and_drops_cells_on_no_branch(tmp_path, matrix):
    lines = [f"{cell},{n},NA" if n < 6 else f"{cell},,{n}" for n, cell in enumerate(CELLS[:-1])]
    (path := tmp_path / "order.csv").write_text("\n".join([",P1,P2", *lines, "c11,inf,"]))
    course = load_time_course(matrix, pseudotime=path)
    assert course.branches == ["P1", "P2"]
    assert np.nansum(course.pseudotime, axis=1).tolist() == [int(c[1:]) for c in course.samples]
    assert len(course.samples) == 11


def test_weights_and_clusters_beside_a_pseudotime_are_no_branches(matrix):
    order = pd.DataFrame({"slingPseudotime_1": np.arange(len(matrix)) / 4}, matrix.index)
    beside = order.assign(cellWeights_curve1=0.5, cluster=np.arange(len(matrix)) % 3)
    assert list(load_time_course(matrix, pseudotime=beside).branches) == ["slingPseudotime_1"]


def test_a_perturbation_may_be_a_pair_of_words(matrix, obs):
    obs["drug"] = ["DMSO"] * 6 + ["rotenone"] * 6
    course = load_time_course(matrix, obs=obs, perturbations=["Drug"])
    assert course.perturbations["drug"].tolist() == [0] * 6 + [1] * 6


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda m, o: (m, None), {}, "--obs"),
        (
            lambda m, o: (m, o.rename(columns={"time": "day"})),
            {},
            "no column 'time'.*'day'.*--time",
        ),
        (lambda m, o: (m, o), {"condition": "line"}, "no column 'line'"),
        (lambda m, o: (m, o.assign(time=[0, 1] * 6)), {}, "no condition has 3 times"),
        (lambda m, o: (m, o.iloc[:4]), {}, "lacks 8 of the 12"),
        (lambda m, o: (m, o.rename(index="x{}".format)), {}, "match neither"),
        (lambda m, o: (m.set_axis(list("ABA"), axis=1), o), {}, "gene names are repeated: A"),
        (lambda m, o: (m.rename(index={"c1": "c0"}), o), {}, "sample names are repeated: c0"),
        (lambda m, o: (m.assign(Sox2=-np.inf), o), {}, "Sox2 is infinite in c0"),
        (lambda m, o: (m.assign(Sox2=[*range(11), "x"]), o), {}, "row 12, column 'Sox2': 'x' is"),
        (lambda m, o: (m, o.assign(condition=["a", "A"] * 6)), {}, "differ only in case"),
        (lambda m, o: (m, o.assign(dose=1)), {"perturbations": ["dose"]}, "one level"),
        (lambda m, o: (m, o), {"perturbations": ["condition"]}, "holds text"),
        (lambda m, o: (m, o), {"max_genes": 2}, "limit of 2.*--genes"),
        (lambda m, o: (m, o), {"scale": "tpm"}, "Choose from counts"),
    ],
)
def test_bad_input_names_its_cause(matrix, obs, change, options, message):
    matrix, obs = change(matrix, obs)
    with pytest.raises(InputError, match=message):
        load_time_course(matrix, obs=obs, **options)


def test_files_cut_short_are_refused(tmp_path, matrix, obs):
    anndata.AnnData(matrix, obs).write_h5ad(tmp_path / "cut.h5ad")
    matrix.to_csv(tmp_path / "cut.csv")
    for name, message in [("cut.h5ad", "truncated"), ("cut.csv", "line 13.*cut short")]:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-10])
        with pytest.raises(InputError, match=message):
            load_time_course(tmp_path / name, obs=obs)


AGES = np.arange(12)


@pytest.mark.parametrize(
    "columns",
    [
        {"t": AGES / 4, "branch": AGES % 2},
        {"t": AGES, "branch": AGES % 2},
        {"pseudotime": AGES / 4, "pseudotime_bin": AGES // 4, "pseudotime_rank": AGES / 11},
        {"pseudotime_rank": AGES, "cluster": AGES % 2},
    ],
)
def test_labels_bins_and_ranks_beside_a_pseudotime_are_no_branches(matrix, columns):
    course = load_time_course(matrix, pseudotime=pd.DataFrame(columns, CELLS))
    assert course.branches == list(columns)[:1]


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        ("genes", 5),
        ("column", {"annotation": {"a": "b"}}),
        ("column", {"annotation": ["a", ["b", "c"]]}),
        ("column", [["weight", "a"], "b"]),
        ("layer", 2),
        ("genome", 2),
        ("time", 2),
        ("condition", ["a", "b"]),
        ("perturbations", 2),
        ("obs", 2),
        ("pseudotime", [0.5, 1]),
    ],
)
def test_a_value_of_the_wrong_type_is_named_by_its_keyword(matrix, obs, keyword, value):
    with pytest.raises(InputError, match=f"^{keyword.removesuffix('s')}s? is "):
        load_time_course(anndata.AnnData(matrix, obs), **{keyword: value})


def test_frames_from_a_sparse_anndata_and_from_read_csv_give_its_course(tmp_path):
    """The one has sparse columns, and the other a block of memory for each column."""
    cells = anndata.AnnData(sparse.csr_matrix(np.random.default_rng(0).poisson(1.0, (30, 150))))
    cells.obs_names, cells.var_names = "cell" + cells.obs_names, "gene" + cells.var_names
    cells.obs["time"] = np.arange(30) % 3
    cells.to_df().to_csv(tmp_path / "cells.csv")
    for frame in (cells.to_df(), pd.read_csv(tmp_path / "cells.csv", index_col=0)):
        found = load_time_course(frame, obs=cells.obs)
        np.testing.assert_allclose(found.values, load_time_course(cells).values, rtol=1e-6)

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from typer.testing import CliRunner

import minie_jax
from minie_jax.cli import app
from minie_jax.problem.assemble import assemble
from minie_jax.run.infer import plan
from minie_jax.simulate import pd_like
from minie_jax.simulate.droplets import sequence
from omicnets import InputError

SMALL = {"genes": 20, "doublet_score": 1, "quiet": True}


@pytest.fixture(scope="module")
def study():
    return minie_jax.simulate_pd_like(seed=3, cells=60)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    study.save(out := tmp_path_factory.mktemp("study"))
    return out


@pytest.fixture(scope="module")
def raw(study):
    """The whole study as one AnnData."""
    sheet = study.samples.loc[study.samples.index.repeat(60)].set_axis(study.droplets["cell"])
    counts = list(study.counts.values())
    values = sparse.csr_matrix(sparse.vstack([sample.values for sample in counts]))
    return anndata.AnnData(values, sheet, pd.DataFrame(index=counts[0].genes))


@pytest.fixture(scope="module")
def prepared(raw):
    return minie_jax.prepare(raw, **SMALL)


def test_the_stand_in_has_the_shape_of_the_study_and_obeys_its_truth(study, double_precision):
    import jax

    assert (len(pd_like.GENES), study.metabolites.shape) == (501, (36, 2 + 111))
    system = jax.tree.map(jax.numpy.asarray, pd_like.draw_system(np.random.default_rng(3)))
    slopes = jax.jit(jax.jacfwd(pd_like.production, 2))(system, jax.numpy.array(1), system.start)
    slopes = pd.DataFrame(np.sign(slopes), pd_like.GENES, pd_like.GENES)
    sensors = study.truth.loc[study.truth["source"].isin(pd_like.METABOLITES), "target"]
    found = slopes.drop(index=sensors).stack().loc[lambda sign: sign != 0].to_dict()
    direct = study.truth[
        ~study.truth["target"].isin(sensors) & (study.truth["source"] != "mutation")
    ]
    assert found == direct.set_index(["target", "source"])["sign"].to_dict()


def test_the_stand_in_lists_its_factors(study, folder):
    title, *listed = (folder / "regulators.txt").read_text().split()
    others = set(study.truth["source"]) - {*listed, *pd_like.METABOLITES}
    assert (title, len(listed), others) == ("gene", 80, {"PINK1", "mutation"})


def test_folders_and_a_sheet_give_what_one_anndata_gives(folder, prepared, tmp_path):
    samples = sorted(map(str, (folder / "counts").iterdir()), reverse=True)
    options = f"--obs {folder}/samples.csv --genes 20 --doublet-score 1 --out {tmp_path}/a.h5ad"
    assert CliRunner().invoke(app, ["prepare", *samples, *options.split()]).exit_code == 0
    written = anndata.read_h5ad(tmp_path / "a.h5ad")
    pd.testing.assert_frame_equal(
        written.to_df(), prepared.to_df(), check_index_type=False, check_column_type=False
    )
    assert written.obs["time"].tolist() == prepared.obs["time"].tolist()
    assert written.obs_names[0].startswith("control_day0_")
    assert "What each filter removed" in (tmp_path / "a.html").read_text()
    again = CliRunner().invoke(app, ["prepare", *samples, *options.split()])
    assert (again.exit_code, "--force" in again.stderr) == (2, True)


def test_debris_and_doublets_go_and_the_networks_genes_are_chosen(study, prepared):
    kept = study.droplets.set_index("cell")["kind"][prepared.obs_names]
    assert len(kept) > 350
    assert (kept == "cell").mean() > 0.99
    assert set(prepared.var_names) <= set(pd_like.GENES)


def cells_of_two_types(share, own_genes, mitochondrial=1.0, size=3):
    """A type with three times the RNA, with doublets of all kinds, debris and empty droplets."""
    random = np.random.default_rng(0)
    own = np.exp(random.normal(0, 1.5, (2, 1_000)) * (random.random((2, 1_000)) < own_genes))
    profiles = random.lognormal(0, 1, 1_000) * own
    profiles *= [[1_500], [1_500 * size]] / profiles.sum(axis=1, keepdims=True)
    is_large = random.random(1_500) < share
    counts, kinds = sequence(profiles[1 * is_large], [f"G{n}" for n in range(1_000)], random)
    values = counts.values.toarray()
    values[is_large, 1_000:] = (values[is_large, 1_000:] * mitochondrial).round()
    cells = anndata.AnnData(values, var=pd.DataFrame(index=counts.genes))
    return cells, np.where(is_large & (kinds == "cell"), "large", kinds)


def shares_kept(cells, kinds, **options):
    quality = minie_jax.prepare(cells, genes=5, quiet=True, **options).uns["prepare"]["quality"]
    return (quality["verdict"] == "kept").groupby(kinds).mean()


@pytest.mark.parametrize(
    ("share", "mitochondrial", "size"),
    [(0.05, 1, 3), (0.2, 1, 3), (0.8, 1, 3), (0.2, 4, 3), (0.8, 0.5, 3), (0.8, 1, 8)],
)
def test_every_healthy_type_stays_whatever_its_size(share, mitochondrial, size):
    kept = shares_kept(*cells_of_two_types(share, 0.15, mitochondrial, size))
    assert kept[["cell", "large"]].min() >= 0.85
    assert kept[["damaged", "empty"]].max() < 0.05
    assert kept["doublet"] < 0.2


def test_a_class_that_differs_only_in_size_stays_too():
    assert shares_kept(*cells_of_two_types(0.25, 0))[["cell", "large"]].min() >= 0.85


def test_the_papers_limits_are_the_whole_samples():
    kept = shares_kept(*cells_of_two_types(0.2, 0.15), preset="paper", doublet_score=1)
    assert kept["large"] < 0.05 < 0.6 < kept["cell"] < 0.85


@pytest.mark.slow
def test_the_stand_in_keeps_its_cells_and_loses_as_many_doublets_as_by_the_paper():
    study = minie_jax.simulate_pd_like(seed=1)
    samples = {
        name: anndata.AnnData(sparse.csr_matrix(values), {"obs_names": cells}, {"var_names": genes})
        for name, (values, cells, genes) in study.counts.items()
    }
    kinds = study.droplets["kind"].to_numpy()
    ours, paper = (
        shares_kept(samples, kinds, obs=study.samples, preset=p) for p in ("default", "paper")
    )
    assert ours["cell"] >= 0.85
    assert ours[["doublet", "damaged"]].sum() <= paper[["doublet", "damaged"]].sum()


def test_values_are_scanpys_normalised_logs(raw, prepared):
    import scanpy

    expected = raw[prepared.obs_names].copy()
    scanpy.pp.filter_genes(expected, min_cells=10)
    scanpy.pp.normalize_total(expected)
    scanpy.pp.log1p(expected)
    np.testing.assert_allclose(prepared.to_df(), expected.to_df()[prepared.var_names], rtol=1e-5)


def test_neither_order_nor_density_nor_a_normalised_x_matters(raw, prepared):
    shuffled = raw[::-1, ::-1].copy()
    shuffled.layers["counts"], shuffled.X = shuffled.X.toarray(), shuffled.X.log1p()
    found = minie_jax.prepare(shuffled, **SMALL)
    pd.testing.assert_frame_equal(found.to_df(), prepared.to_df().sparse.to_dense())


def test_enzymes_are_kept_for_gamma_and_not_modelled(study, raw):
    metabolism = {"metabolites": study.metabolites, "reactions": study.reactions}
    cells = minie_jax.prepare(raw, keep=["pink1"], **metabolism, **SMALL)
    modelled = set(cells.var_names[cells.var["modelled"]])
    assert len(modelled - {"PINK1"}) == 20
    assert set(cells.var_names) == modelled | {"PINK1"} | set(study.reactions["source"]) & set(
        raw.var_names
    )
    few, whole = (
        assemble(plan(cells, genes=genes, **metabolism, branches=False, quiet=True).checked)
        for genes in (None, cells.var_names)
    )
    assert set(few.course.genes) == modelled
    assert few.mapping.fit["r2"].mean() > 0.5
    gamma = whole.mapping.gamma[few.mapping.gamma.columns]
    np.testing.assert_allclose(few.mapping.gamma, gamma, atol=1e-3)


def test_bulk_tables_are_joined_and_no_sample_is_filtered():
    random = np.random.default_rng(0)
    sheet = pd.DataFrame({"time": np.repeat([0, 1, 2], 2)}, list("abcdef"))
    counts = pd.DataFrame(random.poisson(500, (150, 6)), columns=sheet.index).rename("G{}".format)
    counts.loc["G7"] = [10, 12, 100, 110, 900, 1000]
    cells = minie_jax.prepare(
        [counts.iloc[:, :2], counts.iloc[::-1, 2:]], obs=sheet, bulk=True, genes=1
    )
    assert (list(cells.obs_names), list(cells.var_names)) == (list("abcdef"), ["G7"])
    with pytest.raises(InputError, match="--bulk"):
        minie_jax.prepare(counts, obs=sheet)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "PINK"}, "did you mean PINK1"),
        ({"time": "day"}, "no column 'day'"),
        ({"sample": "library"}, "no column 'library'"),
        ({"condition": "sample"}, "No condition has two times"),
        ({"min_genes": 9_000}, "--min-genes"),
        ({"out": "cells.csv"}, "Name an h5ad"),
        ({"reactions": "model.xml"}, "--metabolites"),
    ],
)
def test_bad_options_are_refused(raw, options, message):
    with pytest.raises(InputError, match=message):
        minie_jax.prepare(raw, **SMALL | options)


def test_bad_matrices_are_refused(folder, prepared):
    first, sheet = folder / "counts" / "control_day0", folder / "samples.csv"
    with pytest.raises(InputError, match="looks normalised"):
        minie_jax.prepare(prepared)
    with pytest.raises(InputError, match="need a sheet"):
        minie_jax.prepare([first, first])
    with pytest.raises(InputError, match="no row of its own"):
        minie_jax.prepare([first, first], obs=sheet)


def test_real_cells_have_their_published_measures(outside_data):
    blood = minie_jax.prepare(outside_data / "pbmc-raw", **SMALL).uns["prepare"]["quality"]
    assert blood.iloc[0][["counts", "mitochondrial"]].tolist() == pytest.approx(
        [2419, 3.0178], 1e-4
    )
    assert not (blood.query("mitochondrial > 5")["verdict"] == "kept").any()
    klein = outside_data / "klein-raw"
    stem = minie_jax.prepare(klein, obs=klein / "cells.csv", **SMALL)
    assert stem.obs["qc_mitochondrial"].max() == 0
    # Day 2 is twice as deep as day 4, which limits common to both would punish.
    assert (stem.obs["time"].value_counts() / pd.Series({2: 303, 4: 683})).min() > 0.7

"""Bad samples, depth and batches must link no genes, and must hide no module."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import midne_jax
import omicnets
from midne_jax.cli import app
from midne_jax.layers import confounders
from omicnets.io.tables import load_table
from omicnets.timecourse.sample_sheet import read_covariates

SAMPLES = 40
BATCH = np.arange(SAMPLES) % 2


def frame(values):
    return pd.DataFrame(values).rename(index="g{:03}".format, columns="s{:02}".format)


def edges_of(values, kind="expression", **options):
    try:
        return midne_jax.layer(frame(values), kind=kind, quiet=True, **options)
    except omicnets.InputError as fault:
        if "no two" not in str(fault):
            raise
        return pd.DataFrame(columns=["source", "target"])


def counts(random, levels, depth):
    return random.poisson(np.exp(random.uniform(4, 8, (len(levels), 1)) + levels / 3) * depth)


def first(value):
    return np.r_[value, np.ones(SAMPLES - 1)]


FAULTS = {
    "one outlier": lambda random, x: x * first(10),
    "one raised sample": lambda random, x: x + first(9),
    "an outlier in some genes": lambda random, x: x + first(15) * (random.random((200, 1)) < 0.3),
    "a failed library": lambda random, x: counts(random, x, first(0.0003)),
    "an empty library": lambda random, x: counts(random, x, first(0)),
    "two batches": lambda random, x: x + random.normal(0, 2, (200, 1)) * BATCH,
    "a small batch": lambda random, x: x + random.normal(0, 3, (200, 1)) * (np.arange(40) < 7),
    "four batches": lambda random, x: x + random.normal(0, 1.5, (200, 4))[:, np.arange(40) % 4],
    "depth in 20 genes": lambda random, x: counts(random, x[:20], random.lognormal(0, 0.7, 40)),
    "mostly zeros": lambda random, x: np.exp(x) * (random.random(x.shape) < 0.04),
    "batches, loading and gaps": lambda random, x: np.where(
        random.random(x.shape) < 0.2,
        np.nan,
        x + random.normal(0, 2, (200, 1)) * BATCH + random.normal(size=40),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_noise_gives_no_network(fault):
    for seed in range(3):
        random = np.random.default_rng(seed)
        values = FAULTS[fault](random, random.normal(size=(200, SAMPLES)))
        assert len(edges_of(values, robust=False)) > 100
        assert len(edges_of(values)) < 10
        assert len(edges_of(values, "protein")) < 10


@pytest.mark.parametrize("fault", ["one outlier", "a failed library", "two batches"])
def test_modules_are_still_found_and_a_bad_sample_is_named(fault, capsys):
    random = np.random.default_rng(0)
    values = random.normal(size=(200, SAMPLES))
    values[:60] += 2 * random.normal(size=(4, SAMPLES)).repeat(15, axis=0)
    modules = edges_of(FAULTS[fault](random, values))[["source", "target"]]
    modules = modules.map(lambda gene: int(gene[1:]) // 15)
    within = (modules["source"] == modules["target"]) & (modules["source"] < 4)
    assert within.sum() > 0.9 * 4 * 15 * 14 / 2
    assert within.mean() > 0.9
    assert (": s00." in capsys.readouterr().err) == (fault != "two batches")


def test_a_chosen_pathway_is_not_taken_for_depth():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, SAMPLES))
    values[:20] += 2 * random.normal(size=SAMPLES)
    assert len(edges_of(values, genes=frame(values).index[:20])) == 190


def test_batches_of_methylation_give_no_network():
    random = np.random.default_rng(0)
    logits = random.normal(size=(200, 200)) + random.normal(0, 2, (200, 1)) * (np.arange(200) % 2)
    beta = 1 / (1 + np.exp(1 - logits))
    assert len(edges_of(beta, "methylation", robust=False)) > 100
    assert len(edges_of(beta, "methylation")) < 10
    sheet = pd.DataFrame({"plate": np.arange(200) % 2}, frame(beta).columns)
    assert len(edges_of(1 * (beta > 0.3), "binary", obs=sheet, covariate="plate")) < 10


@pytest.fixture
def confounded():
    """Twelve genes with weak effects of three plates and of age, and two links of their own."""
    random = np.random.default_rng(0)
    sheet = pd.DataFrame(
        {"plate": np.arange(60) % 3 + 1, "age": random.uniform(30, 80, 60).round(1)}
    )
    design = np.column_stack([np.eye(3)[sheet["plate"] - 1], sheet["age"] / 15])
    values = random.normal(size=(12, 60)) + random.normal(size=(12, 4)) @ design.T
    values[[1, 3]] += 1.5 * values[[0, 2]]
    return frame(np.float32(values)), sheet.rename(index="s{:02}".format), design


def test_covariates_give_partial_correlations_with_their_degrees_of_freedom(confounded):
    levels, sheet, design = confounded
    left = levels.T - design @ np.linalg.lstsq(design, levels.T)[0]
    r = left.corr().where(np.tri(12, k=-1, dtype=bool).T).stack().dropna()
    p = 2 * stats.t.sf(abs(r) * np.sqrt(55 / (1 - r**2)), 55)
    options = {"preset": "paper", "correction": "none", "alpha": 0.3, "quiet": True}
    found = midne_jax.layer(levels, kind="expression", obs=sheet, covariate=list(sheet), **options)
    found = found.set_index(["source", "target"])["weight"]
    assert found.to_dict() == pytest.approx(r[p < 0.3].to_dict(), abs=1e-5)


def test_the_command_a_project_and_an_anndata_take_covariates(confounded, tmp_path, monkeypatch):
    levels, sheet, _ = confounded
    monkeypatch.chdir(tmp_path)
    levels.T.to_csv("levels.csv")
    sheet.assign(plate="P" + sheet["plate"].astype(str))[::-1].to_csv("sheet.csv")
    command = "layer levels.csv --kind protein --obs sheet.csv --covariate Plate --covariate age"
    assert CliRunner().invoke(app, [*command.split(), "--out", "layer.tsv"]).exit_code == 0
    keys = 'matrix="levels.csv"\nkind="protein"\nobs="sheet.csv"\ncovariate=["plate", "age"]'
    (tmp_path / "project.toml").write_text(f"[layer.own]\n{keys}")
    midne_jax.run("project.toml", quiet=True)
    expected = midne_jax.layer(
        anndata.AnnData(levels.T, sheet), kind="protein", covariate=list(sheet)
    )
    assert set(expected["source"] + expected["target"]) == {"g000g001", "g002g003"}
    unindexed = {"obs": pd.read_csv("sheet.csv"), "covariate": list(sheet)}
    pd.testing.assert_frame_equal(midne_jax.layer(levels, kind="protein", **unindexed), expected)
    for file in ("layer.tsv", "results/layers/own.tsv"):
        pd.testing.assert_frame_equal(pd.read_csv(file, sep="\t"), expected, check_dtype=False)


@pytest.mark.parametrize(
    ("change", "covariate", "message"),
    [
        (lambda sheet: None, "plate", "Give that with --obs"),
        (lambda sheet: sheet, (), "Add --covariate"),
        (lambda sheet: sheet, "batch", "no column 'batch'"),
        (lambda sheet: sheet.assign(plate=None), "plate", "is empty"),
        (lambda sheet: sheet[:20], "plate", "lacks 40 of the 60"),
        (lambda sheet: sheet.assign(donor=sheet.index), "donor", "60 categories"),
        (lambda sheet: sheet.assign(age=["old", *sheet["age"][1:]]), "age", "row 1.*'old'"),
    ],
)
def test_a_faulty_sheet_names_its_remedy(confounded, change, covariate, message):
    levels, sheet, _ = confounded
    with pytest.raises(omicnets.InputError, match=message):
        midne_jax.layer(levels, kind="protein", obs=change(sheet), covariate=covariate, quiet=True)


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        (["2020.01.05", "2020.02.07"] * 6, 2),
        (["1", "2", "3a"] * 4, 3),
        ([*range(6)] * 2, 6),
        (["a", "A ", "NA", ""] * 3, 2),
        ([f"{n},5" for n in range(11)] + ["NA"], 2),
    ],
)
def test_a_covariate_is_categories_or_a_number_as_it_was_meant(labels, columns):
    sheet = load_table(pd.DataFrame({"batch": labels}), "obs")
    assert read_covariates(sheet, ["batch"]).shape == (12, columns)


def test_genes_that_a_covariate_explains_wholly_are_not_linked():
    values = np.random.default_rng(0).normal(size=(60, SAMPLES))
    values[:30] = 7.25 * BATCH
    sheet = pd.DataFrame({"batch": BATCH}, frame(values).columns)
    for kind in ("expression", "protein"):
        assert len(edges_of(values, kind, obs=sheet, covariate="batch", preset="paper")) < 3


def test_residuals_with_gaps_are_those_of_least_squares():
    random = np.random.default_rng(0)
    design, values = random.normal(size=(30, 3)), random.normal(size=(2, 30))
    values[1, :7] = np.nan
    found = confounders.residuals(values, confounders.design_basis(design, 2 * design[:, 0]))
    for row, start in enumerate([0, 7]):
        seen = np.column_stack([np.ones(30), design])[start:]
        expected = values[row, start:] - seen @ np.linalg.lstsq(seen, values[row, start:])[0]
        np.testing.assert_allclose(found[row, start:], expected, atol=1e-7)


def test_ids_tallies_and_unmeasured_proteins_give_no_network():
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, SAMPLES))
    cbioportal = frame(noise).assign(Entrez_Gene_Id=random.integers(1, 90_000, 200))
    htseq = frame(counts(random, noise, 1))
    htseq.loc["__no_feature"] = random.integers(10**4, 10**7, SAMPLES)
    is_seen = random.random(noise.shape) < random.uniform(0.5, 1, SAMPLES)
    proteins = frame((25 + noise) * is_seen)
    for table, kind in [(cbioportal, "expression"), (htseq, "expression"), (proteins, "protein")]:
        with pytest.raises(omicnets.InputError, match=r"no two of its 200 genes .* in 40 samples"):
            midne_jax.layer(table, kind=kind, quiet=True)

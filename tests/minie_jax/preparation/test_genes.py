"""Transcription factors and known networks, from the choice of genes to the prior odds."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import minie_jax
from minie_jax.cli import app
from minie_jax.run.infer import plan
from omicnets.preprocess.dynamic import change_p_values, series_of

SLOPES = {
    **dict.fromkeys(["Col4a2", "Krt8", "Sparc", "Lamb1"], 3.0),
    **{"Fgf4": 1.5, "Dab2": 1.4, "Cer1": 1.3, "Fst": 1.2, "Ctnnb1": 1.1},
    **{"Sox2": 1.0, "Nanog": 0.8, "Esrrb": 0.6, "Gata4": 0.0, "Actb": 0.0},
}
BEST = dict.fromkeys(["Col4a2", "Krt8", "Sparc", "Lamb1"], "top of the ranking")


@pytest.fixture(scope="module")
def cells():
    time = np.repeat([0, 1, 2], 40)
    noise = np.tile(np.random.default_rng(0).normal(0, 0.3, (40, len(SLOPES))), (3, 1))
    noise += np.random.default_rng(1).normal(0, 0.01, noise.shape)
    obs = pd.DataFrame({"time": time}, [f"cell{number}" for number in range(120)])
    values = 2 + np.outer(time, list(SLOPES.values())) + noise
    return anndata.AnnData(values, obs, pd.DataFrame(index=list(SLOPES)))


def reasons(cells, **options):
    prepared = minie_jax.prepare(cells, scale="as-is", quiet=True, **{"genes": 4} | options)
    return prepared.var["reason"].to_dict()


def test_the_factors_that_change_most_are_added(cells):
    assert reasons(cells) == BEST | dict.fromkeys(["Sox2", "Nanog"], "transcription factor")
    assert reasons(cells, regulators="all") == reasons(cells, preset="paper") == BEST
    assert "Gata4" not in reasons(cells, genes=9)
    assert reasons(cells, regulators=["Fst", "Actb"]) == BEST | {"Fst": "listed regulator"}


def test_known_regulators_take_turns_to_add_their_targets(cells):
    targets = {"Sox2": ["Fgf4", "Dab2", "Actb"], "Ctnnb1": ["Fst"], "Gata4": ["Cer1"]}
    known = pd.Series(targets, name="target").explode().rename_axis("source").reset_index()
    assert reasons(cells, known=known) == BEST | {
        **dict.fromkeys(["Ctnnb1", "Sox2"], "known regulator"),
        **dict.fromkeys(["Fgf4", "Fst"], "known target"),
    }


def test_bulk_samples_with_no_replicates_go_by_the_ranking(cells):
    found = reasons(cells[::40].copy(), bulk=True, regulators=["Fgf4", "Esrrb"])
    assert found == BEST | {"Fgf4": "listed regulator"}


def test_the_test_of_change_is_an_analysis_of_variance():
    time = np.repeat([0, 1, 2], [5, 9, 7])
    values = np.random.default_rng(0).normal(size=(21, 4)) + time[:, None] / 2
    expected = stats.f_oneway(*(values[time == own] for own in range(3))).pvalue
    found = change_p_values(values, series_of(np.full(21, "a"), time))
    assert found == pytest.approx(expected)


def odds_into(target, data, **options):
    checked = plan(data, quiet=True, branches=False, **options).checked
    probability = checked.candidates.probability[checked.course.genes.index(target)]
    return pd.Series(probability / (1 - probability), list(checked.candidates.sources)).drop(target)


def test_factors_get_most_of_the_odds_unless_all_are_asked_for(cells):
    odds = odds_into("Krt8", cells)
    assert odds.sum() == pytest.approx(1.5)
    assert odds["Gata4"] / odds["Col4a2"] == pytest.approx(1 + 4 * 14 / 4)
    assert odds_into("Krt8", cells, regulators="all").to_numpy() == pytest.approx(1.5 / 13)
    assert odds_into("Krt8", cells, preset="paper").nunique() == 1

    prior = pd.DataFrame({"source": ["Fst"], "target": ["Krt8"], "probability": [0.75]})
    assert odds_into("Krt8", cells, prior=prior).to_dict() == odds.to_dict() | {"Fst": 3}


def test_kept_and_knocked_out_genes_count_as_factors(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    out = tmp_path / "prepared.h5ad"
    arguments = f"prepare {tmp_path}/cells.h5ad --scale as-is --genes 9 --keep Fgf4 --out {out}"
    assert "3 transcription factors" in CliRunner().invoke(app, arguments.split()).output
    assert "Why other genes were kept" in out.with_suffix(".html").read_text(encoding="utf-8")
    odds = odds_into("Krt8", out, knockout={"all": "Fst"})
    assert set(odds.index[odds > odds.min()]) == {"Sox2", "Nanog", "Esrrb", "Fgf4", "Fst"}


def test_pluripotency_factors_survive_in_real_cells(outside_data):
    folder = outside_data / "klein-raw"
    prepared = minie_jax.prepare(folder, obs=folder / "cells.csv", doublet_score=1, quiet=True)
    assert {"Nanog", "Sox2", "Esrrb"} <= set(prepared.var_names)
    assert prepared.n_vars <= 750

"""Short designs get the exact likelihood, and long ones an approximation with the same edges."""

import numpy as np
import pandas as pd
import pytest

import minie_jax
import omicnets
from minie_jax.chains import stepping
from minie_jax.chains.driver import run_chains
from minie_jax.chains.schedule import Schedule
from minie_jax.model import likelihood
from minie_jax.problem import time_grid
from minie_jax.problem.assemble import assemble
from minie_jax.run.infer import plan


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("bulk", [False, True])
def test_only_a_long_design_is_approximated_and_never_the_steps_added_to_it(preset, bulk):
    for conditions in range(1, 11):
        sheet = pd.MultiIndex.from_product([range(conditions), range(11), range(10)])
        sheet = sheet.to_frame(index=False, name=["condition", "time", "cell"]).drop(columns="cell")
        values = pd.DataFrame(
            np.random.default_rng(0).normal(size=(len(sheet), 2)), columns=[*"AB"]
        )
        run = plan(sheet.join(values), bulk=bulk, preset=preset, branches=False, quiet=True)
        assert assemble(run.checked).model.grid.exact == (conditions <= 8)
        assert run.settings["likelihood"] == ("exact" if conditions <= 8 else "approximate")


@pytest.mark.slow
def test_both_give_the_same_edges(monkeypatch):
    data, results = minie_jax.simulate_curated(seed=1), []
    for is_exact in (True, False):
        monkeypatch.setattr(time_grid.TimeGrid, "is_exact", is_exact)
        results.append(minie_jax.infer(**data.inputs(), samples=150, quiet=True))
    assert [result.problem.model.grid.exact for result in results] == [True, False]
    exact, approximate = (r.network.edges.set_index(["source", "target"]) for r in results)
    approximate = approximate.loc[exact.index]
    differences = (exact["score"] - approximate["score"]).abs()
    # Seeds differ by 0.007 on average. The truncated kernel moves undecided edges by up to 0.2.
    assert differences.mean() < 0.02
    assert differences.max() < 0.25
    assert differences[(exact["score"] > 0.9) | (approximate["score"] > 0.9)].max() < 0.1
    precisions = [omicnets.score(r, data.truth, quiet=True).average_precision for r in results]
    assert precisions[0] == pytest.approx(precisions[1], abs=0.03)
    likely = exact["score"] > 0.8
    assert likely.sum() >= 5
    assert (exact["sign"] == approximate["sign"])[likely].all()


def scores_of(model):
    schedule = Schedule(seed=0, chains=4, warmup=30, samples=60)
    return run_chains(model, schedule).posterior.probabilities()


@pytest.fixture(scope="module")
def model(motif_result):
    return motif_result.problem.model


def test_chains_through_the_kalman_filter_find_the_motif_in_a_long_course():
    data = minie_jax.simulate_motif(seed=1, cells=3, times=50)
    result = minie_jax.infer(**data.inputs(), bulk=True, chains=4, samples=30, quiet=True)
    assert result.record["settings"]["likelihood"] == "approximate"
    assert result.record["diagnostics"]["failed_factorisations"] == 0
    assert omicnets.score(result, data.truth, quiet=True).average_precision > 0.9


def test_chains_through_paired_candidates_are_those_of_the_direct_way(model, monkeypatch):
    direct, paired = scores_of(model), []
    monkeypatch.setattr(likelihood, "worth_pairing", lambda *_: paired.append(1) or True)
    monkeypatch.setattr(stepping, "_blocks", lambda _: (1, 2))  # a program that is not yet compiled
    np.testing.assert_allclose(scores_of(model), direct, atol=1e-4)
    assert paired

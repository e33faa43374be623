"""Short designs get the exact likelihood, and long ones an approximation with the same edges."""

import numpy as np
import pandas as pd
import pytest

import minie_jax
import omicnets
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
        assert assemble(run.study).model.grid.exact == (conditions <= 8)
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

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

from pgrn.scoring.series import Series
from pgrn.scoring.smoothing import window_means

NAN = np.nan


@pytest.fixture
def forked():
    """Two conditions, each a trunk and two arms, with the cells in a random order."""
    random = np.random.default_rng(0)
    age, arm = random.random(800), random.integers(2, size=800)
    on = (age[:, None] < 0.3) | (arm[:, None] == [0, 1])
    return pd.DataFrame(np.where(on, age[:, None], NAN)), random.choice(["wt", "ko"], 800)


@pytest.mark.parametrize(("window", "lag"), [(5, 1), (0.025, 0.06)])
def test_no_window_or_lag_leaves_its_branch_or_condition(forked, window, lag):
    ages, condition = forked
    indices = Series.of(ages, condition, None, window=window, lag=lag).indices()
    age = ages.mean(axis=1).to_numpy()
    for earlier, later in zip(indices.earlier, indices.later, strict=True):
        earlier, later = earlier[earlier >= 0], later[later >= 0]
        cells = np.r_[earlier, later]
        assert len(set(condition[cells])) == 1
        assert ages.iloc[cells].notna().all().any()
        assert (age[later] > age[earlier]).all()
    assert (condition[indices.neighbours[:, 0]] == condition[indices.neighbours[:, 1]]).all()
    if window == 5:
        assert len(indices.earlier) == ages.count().sum() - 4 * 5


def test_stages_follow_each_other_and_share_a_shape(forked):
    ages, condition = forked
    series = Series.of(ages, condition, None, window=5, lag=1)
    by_stage = [series.indices(stage, 3) for stage in range(3)]
    assert len({(indices.earlier.shape, indices.neighbours.shape) for indices in by_stage}) == 1
    for part in ("earlier", "neighbours"):
        means = [
            ages.mean(axis=1).to_numpy()[getattr(indices, part)].mean() for indices in by_stage
        ]
        assert (np.diff(means) > 0.2).all()


def test_windows_skip_gaps_and_may_follow_the_papers_rule_for_zeros():
    values = np.array([[0, 0, 0, 5, 5, 5], [1, NAN, 3, NAN, NAN, NAN]]).T
    windows = np.array([[0, 1, 2, 3, 4], [1, 2, 3, 4, 5], [3, 4, -1, -1, -1]])
    means, counts = window_means(jnp.asarray(values), windows)
    np.testing.assert_allclose(means, [[2, 2], [3, 3], [5, 2.5]])
    np.testing.assert_array_equal(counts, [[5, 2], [5, 1], [2, 0]])
    np.testing.assert_allclose(window_means(jnp.asarray(values), windows, True)[0][:, 0], [0, 3, 5])


def test_empty_windows_are_bridged_within_their_series_and_not_across_two():
    values = jnp.array([[1, NAN, NAN, 7, NAN, NAN, 10]]).T
    means, _ = window_means(values, np.arange(7)[:, None], series=jnp.array([0] * 5 + [1] * 2))
    np.testing.assert_allclose(means[:, 0], [1, 3, 5, 7, 6, 6, 10], rtol=1e-6)

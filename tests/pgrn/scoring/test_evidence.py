import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pgrn
from omicnets.compute.stats import false_discovery_rates
from pgrn.scoring import cofluctuation, significance
from pgrn.scoring.regression import lagged_weights
from pgrn.scoring.series import Series

pytestmark = pytest.mark.usefixtures("double_precision")


def test_the_shared_inverse_gives_each_targets_own_ridge_regression():
    earlier, later = np.random.default_rng(0).normal(size=(2, 40, 6))
    found = jax.jit(lagged_weights, static_argnums=2)(earlier, later, 4)
    earlier, later = earlier - earlier.mean(axis=0), later - later.mean(axis=0)
    gram = earlier[:, :4].T @ earlier[:, :4]
    ridge = 0.1 * 0.4**0.5 * gram.trace() / 4
    spread = np.sqrt(ridge * np.diag(np.linalg.inv(gram + ridge * np.eye(4))))
    for target in range(6):
        inputs = earlier[:, [0, 1, 2, 3, target]]
        penalty = ridge * np.diag([1, 1, 1, 1, 0.4])
        weights = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ later[:, target])
        np.testing.assert_allclose(found[:, target], weights[:4] / spread)


def test_partial_correlation_is_that_of_residuals_given_the_other_sources():
    random = np.random.default_rng(0)
    values = random.normal(size=(50, 5)) @ random.normal(size=(5, 5))
    inner = values[:, :3].T @ values
    found = jax.jit(cofluctuation.partial_correlations)(inner, (values**2).sum(axis=0), 0.0)
    for source, target in zip(*np.nonzero(~np.eye(3, 5, dtype=bool)), strict=True):
        others, pair = values[:, list({0, 1, 2} - {source, target})], values[:, [source, target]]
        one, other = (pair - others @ np.linalg.lstsq(others, pair)[0]).T
        assert found[source, target] == pytest.approx(
            one @ other / np.sqrt(one @ one * (other @ other))
        )


def test_z_scores_of_unconnected_genes_are_no_wider_than_normal():
    random, time = np.random.default_rng(0), np.linspace(0, 1, 1_500)[:, None]
    values = 5 * time + (0.2 + time**4) * random.normal(size=(1_500, 40))  # all get noisy together
    values[random.random(values.shape) < 0.1] = np.nan
    neighbours = np.c_[np.arange(1_499), np.arange(1, 1_500)]
    z, _ = jax.jit(cofluctuation.neighbour_statistics, static_argnums=3)(
        values, neighbours, np.ones(40), 40
    )
    assert 0.8 < np.asarray(z)[np.triu_indices(40, 1)].std() < 1.05


def test_the_null_keeps_each_genes_values_and_autocorrelation_but_cuts_their_ties():
    random, time = np.random.default_rng(0), np.linspace(0, 1, 1_000)
    trends = np.c_[np.sin(9 * time), time > 0.5]
    values = trends + random.normal(0, 0.3, (1_000, 1))
    series = Series.of(pd.DataFrame(time), np.zeros(1_000), None, window=5, lag=1)
    null = np.asarray(
        significance.null_values(jnp.asarray(values), significance.Blocks.of(series), random)
    )
    np.testing.assert_array_equal(np.sort(null, axis=0), np.sort(values, axis=0))
    for lag in (1, 20, 200):
        before, after = (stats.pearsonr(v[:-lag], v[lag:]).statistic for v in (values, null))
        np.testing.assert_allclose(after, before, atol=0.04)
    assert abs(np.corrcoef((null - trends).T)[0, 1]) < 0.15


def test_false_discovery_rates_are_scipys():
    p = np.random.default_rng(0).random(200).round(2) ** 3
    np.testing.assert_allclose(false_discovery_rates(p), stats.false_discovery_control(p))


@pytest.mark.parametrize("divergence", ["regression", "distance-correlation"])
def test_the_error_rate_holds_on_unconnected_trends(divergence):
    runs = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        time = pd.Series(random.random(400))
        trends = np.tanh(
            (time.to_numpy()[:, None] - random.random(15)) * random.uniform(-12, 12, 15)
        )
        data = pd.DataFrame(trends + random.normal(0, 0.3, trends.shape)).add_prefix("g")
        options = {"divergence": divergence, "lambda_": 0, "resamples": 0, "seed": seed}
        runs.append(pgrn.infer(data, pseudotime=time, quiet=True, **options).network.edges)
    assert sum((edges["fdr"] <= 0.1).any() for edges in runs) <= 2
    assert (pd.concat(runs)["p_value"] <= 0.05).mean() <= 0.06

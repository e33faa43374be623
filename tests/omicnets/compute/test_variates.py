import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from omicnets.compute.buckets import bucket
from omicnets.compute.variates import draw, gamma, gamma_needs, needs, pick, repeated

pytestmark = pytest.mark.usefixtures("double_precision")


def test_every_move_gets_independent_numbers_of_its_own():
    needed = repeated(20_000, {"a": needs(uniform=2, normal=()), "b": [needs(normal=(1, 2))]})
    drawn = jax.jit(lambda key: draw(key, needed))(jax.random.key(0))
    assert drawn["b"][0].uniform is None
    columns = np.c_[
        stats.norm.ppf(drawn["a"].uniform), drawn["a"].normal, drawn["b"][0].normal[:, 0]
    ]
    assert stats.kstest(columns, stats.norm.cdf).pvalue.min() > 0.001
    np.testing.assert_allclose(np.cov(columns.T), np.eye(5), atol=0.03)
    assert len(np.unique(columns)) == columns.size


def test_gamma_draws_have_their_distribution_and_seldom_fail():
    concentrations = np.array([1, 2.5, 1e5])
    drawn = jax.jit(lambda key: gamma(draw(key, gamma_needs(50_000, 3)), concentrations))
    for column, concentration in zip(
        np.array(drawn(jax.random.key(0))).T, concentrations, strict=True
    ):
        assert np.isnan(column).mean() < 5e-4
        assert (
            stats.kstest(column, stats.gamma(concentration).cdf, nan_policy="omit").pvalue > 0.001
        )


def test_picks_follow_their_weights():
    picked = pick(jnp.array([0, 1.0, 0, 3.0, 0]), (jnp.arange(100) + 0.5) / 100)
    assert np.bincount(picked).tolist() == [0, 25, 0, 75]


def test_a_bucket_adds_at_most_a_sixteenth_or_its_least_width():
    counts = np.arange(1, 3_000)
    buckets = np.array([bucket(int(count), least_width=4) for count in counts])
    assert ((buckets >= counts) & (buckets - counts < np.maximum(4, counts / 16))).all()
    assert len(set(buckets)) < 110

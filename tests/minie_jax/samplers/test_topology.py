from itertools import combinations, product

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest

from minie_jax.model.dynamics import EMPTY
from minie_jax.samplers.topology import EdgePrior, redraw_slot

RATES = [12.0, 0.3, 1e-3, 1.0, 0.01]
RELEVANCE = dist.Normal(0.25, 0.75)
CHAINS, SWEEPS, WARMUP = 40, 320, 20


def sample(arrays, odds, pinned):
    """Give the averaged conditional probabilities, the share of draws with each edge, and more."""
    grid, inputs, target = arrays
    with np.errstate(divide="ignore"):
        prior = EdgePrior(jnp.array(np.log(odds)), jnp.array(pinned))

    def move(state, step):
        *state, info = redraw_slot(
            *step,
            *state,
            grid=grid,
            inputs=inputs,
            target=target,
            edge_prior=prior,
            relevance_prior=RELEVANCE,
        )
        return tuple(state), (info, (state[0][:, None] == jnp.arange(3)).any(axis=0))

    def chain(key):
        slots = jnp.tile(jnp.arange(len(pinned)), SWEEPS)
        start = (prior.pinned, jnp.log(jnp.array(RATES + [1.0] * len(pinned))))
        return jax.lax.scan(move, start, (jax.random.split(key, len(slots)), slots))[1]

    info, present = jax.jit(jax.vmap(chain))(jax.random.split(jax.random.key(0), CHAINS))
    kept = np.s_[:, WARMUP * len(pinned) :]
    return len(pinned) * info.inclusion[kept].mean((0, 1)), present[kept].mean((0, 1)), info


def enumerate_exactly(small_target, odds, pinned):
    """Sum over every set of parents, integrating their relevances by Gauss-Hermite quadrature."""
    points, weights = np.polynomial.hermite_e.hermegauss(7)
    rule = list(
        zip(np.exp(RELEVANCE.loc + RELEVANCE.scale * points), weights / weights.sum(), strict=True)
    )
    mass, total = np.zeros(3), 0
    for parents in (c for size in range(len(pinned) + 1) for c in combinations(range(3), size)):
        if not set(pinned) - {EMPTY} <= set(parents):
            continue
        for nodes in product(rule, repeat=len(parents)):
            relevances = {p: h for p, (h, _) in zip(parents, nodes, strict=True)}
            weight = np.prod([w for _, w in nodes]) * np.prod([odds[p] for p in parents])
            weight *= np.exp(small_target.by_the_equations(relevances, RATES))
            mass[list(parents)] += weight
            total += weight
    return mass / total


@pytest.mark.parametrize(
    ("odds", "pinned"),
    [
        ([0.3, 0.5, 1.0], [EMPTY] * 3),
        ([0.3, 2.0, 3.0], [EMPTY] * 2),  # at most two parents
        ([0.1, 0.0, 1.0], [2, EMPTY, EMPTY]),  # one edge forbidden and one fixed
    ],
)
def test_three_genes_match_exact_enumeration(small_target, odds, pinned):
    exact = enumerate_exactly(small_target, odds, pinned)
    assert ((exact > 0.1) & (exact < 0.95)).any()
    averaged, counted, info = sample(small_target.arrays(), odds, pinned)
    np.testing.assert_allclose(averaged, exact, atol=0.015)
    np.testing.assert_allclose(counted, exact, atol=0.015)
    assert info.failures.sum() == 0


def test_the_sign_follows_the_effect(small_target):
    for direction in (1, -1):
        small_target.mean *= direction
        info = sample(small_target.arrays(), [1.0, 0.0, 0.0], [EMPTY])[2]
        assert np.sign(info.sign.sum((0, 1))[0]) == direction


def test_failed_factors_are_counted_rejections(small_target):
    small_target.variance *= -1
    averaged, counted, info = sample(small_target.arrays(), [1.0, 1.0, 1.0], [2, EMPTY])
    assert averaged.tolist() == counted.tolist() == [0, 0, 1]
    assert (info.failures == 3).all()
    assert np.isfinite(info.sign).all()

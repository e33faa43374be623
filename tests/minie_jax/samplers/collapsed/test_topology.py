from itertools import combinations, product

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from minie_jax.model.edges import EMPTY, EdgePrior
from minie_jax.model.parameters import IndependentNormal
from minie_jax.samplers.collapsed.stimulus import redraw_stimuli
from minie_jax.samplers.collapsed.topology import SLOT_NEEDS, redraw_slot
from omicnets.compute.variates import draw, repeated

RATES = [12.0, 0.3, 1e-3, 1.0, 0.01, 1.0]
RELEVANCE = IndependentNormal(0.25, 0.75)
BY_SIGN = [0.3, 0.7]  # the prior's shares for activation and repression
CHAINS, SWEEPS, WARMUP = 40, 320, 20


def sample(small_target, odds, pinned):
    """Give the averaged conditional probabilities, the share of draws with each edge, and more."""
    inputs, target = small_target.arrays()
    with np.errstate(divide="ignore"):
        prior = EdgePrior(jnp.array(np.log(np.outer(BY_SIGN, odds))), jnp.array(pinned))

    def move(state, step):
        *state, info = redraw_slot(
            *step,
            *state,
            inputs=inputs,
            target=target,
            edge_prior=prior,
            relevance_prior=RELEVANCE,
        )
        return tuple(state), (info, (state[0].parents[:, None] == jnp.arange(3)).any(axis=0))

    def chain(key):
        slots = jnp.tile(jnp.arange(len(pinned)), SWEEPS)
        start = (small_target.wiring(pinned), small_target.parameters(RATES + [1.0] * len(pinned)))
        return jax.lax.scan(move, start, (draw(key, repeated(len(slots), SLOT_NEEDS)), slots))[1]

    info, present = jax.jit(jax.vmap(chain))(jax.random.split(jax.random.key(0), CHAINS))
    kept = np.s_[:, WARMUP * len(pinned) :]
    return len(pinned) * info.inclusion[kept].mean((0, 1)), present[kept].mean((0, 1)), info


def enumerate_exactly(small_target, odds, pinned):
    """Sum over all parents and signs, integrating their relevances by Gauss-Hermite quadrature."""
    points, weights = np.polynomial.hermite_e.hermegauss(5)
    rule = [
        ((sign, np.exp(RELEVANCE.loc + RELEVANCE.scale * point)), share * weight / weights.sum())
        for point, weight in zip(points, weights, strict=True)
        for sign, share in zip([1, -1], BY_SIGN, strict=True)
    ]
    mass, total = np.zeros(3), 0
    for parents in (c for size in range(len(pinned) + 1) for c in combinations(range(3), size)):
        if not set(pinned) - {EMPTY} <= set(parents):
            continue
        for nodes in product(rule, repeat=len(parents)):
            edges = {p: edge for p, (edge, _) in zip(parents, nodes, strict=True)}
            weight = np.prod([w for _, w in nodes]) * np.prod([odds[p] for p in parents])
            weight *= np.exp(small_target.by_the_equations(edges, RATES))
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
    averaged, counted, info = sample(small_target, odds, pinned)
    np.testing.assert_allclose(averaged, exact, atol=0.015)
    np.testing.assert_allclose(counted, exact, atol=0.015)
    assert info.failures.sum() == 0


def test_the_sign_follows_the_effect(small_target):
    for direction in (1, -1):
        small_target.mean *= direction
        info = sample(small_target, [1.0, 0.0, 0.0], [EMPTY])[2]
        assert np.sign(info.sign.sum((0, 1))[0]) == direction


def test_failed_factors_are_counted_rejections(small_target):
    small_target.variance *= -1000
    averaged, counted, info = sample(small_target, [1.0, 1.0, 1.0], [2, EMPTY])
    assert averaged.tolist() == counted.tolist() == [0, 0, 1]
    assert (info.failures == 3).all()
    assert np.isfinite(info.sign).all()


def test_stimuli_match_exact_enumeration(small_target):
    small_target.mean[1:4] += 0.3
    inputs, target = small_target.arrays()
    parameters, log_odds = small_target.parameters([*RATES, 1.0]), -0.3

    def move(wiring, uniform):
        wiring = redraw_stimuli(uniform, inputs, target, wiring, parameters, log_odds)
        return wiring, wiring.stimulated @ jnp.array([2, 1])

    uniforms = np.random.default_rng(0).random((20_000, 2))
    drawn = jax.lax.scan(move, small_target.wiring([0]), uniforms)[1]
    exact = np.exp(
        [
            small_target.by_the_equations({0: (1, 1.0)}, RATES, stimulated=on) + log_odds * sum(on)
            for on in product([0, 1], repeat=2)
        ]
    )
    assert (exact / exact.sum()).min() > 0.03
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), exact / exact.sum(), atol=0.012)

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from minie_jax.model.edges import EMPTY, EdgePrior, Wiring
from minie_jax.model.parameters import IndependentNormal
from minie_jax.samplers.collapsed.custom import apply_moves, log_edge_prior
from minie_jax.samplers.random_walk import MetropolisState

ODDS = np.array([[0.2, 0.0, 0.7], [0.5, 0.0, 0.1]])


def prior_of(pinned):
    return EdgePrior(jnp.log(jnp.array(ODDS)), jnp.array(pinned))


@pytest.mark.parametrize(("pinned", "first"), [([EMPTY] * 3, 0.7 / 1.7), ([0, EMPTY, EMPTY], 1)])
def test_arrangements_add_up_to_independent_edges(pinned, first):
    parents, signs = np.array(
        [*product(product(range(-1, 4), repeat=3), product([1, -1], repeat=3))]
    ).swapaxes(0, 1)
    mass = np.exp(jax.vmap(log_edge_prior, (None, 0, 0))(prior_of(pinned), parents, signs))
    held = (parents[..., None] == np.arange(3)).any(axis=1)
    np.testing.assert_allclose(mass @ held / mass.sum(), [first, 0, 0.8 / 1.8], rtol=1e-5)


def test_a_move_into_a_forbidden_edge_is_undone_and_the_likelihood_refreshed():
    def put(source):
        return lambda _key, state, _density: state._replace(parents=state.parents.at[0].set(source))

    wiring, walker = apply_moves(
        jax.random.key(0),
        [put(2), put(1)],
        Wiring(jnp.array([EMPTY]), jnp.ones(1), jnp.zeros(1, bool)),
        MetropolisState(jnp.zeros(7), jnp.zeros(7), jnp.zeros(())),
        lambda wiring, _: 10.0 * wiring.parents[0],
        prior_of([EMPTY]),
        IndependentNormal(jnp.zeros(7), 1),
    )
    assert (wiring.parents[0], walker.log_likelihood) == (2, 20)

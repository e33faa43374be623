"""The default sampler's moves for one target, given the regulators and all that genes share."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist

from minie_jax.model import priors
from minie_jax.model.grid import Grid
from minie_jax.model.likelihood import EMPTY, Inputs, Target, Wiring, log_likelihood
from minie_jax.model.model import Tally
from minie_jax.samplers.collapsed.custom import Move, apply_moves
from minie_jax.samplers.collapsed.stimulus import redraw_stimuli
from minie_jax.samplers.collapsed.topology import EdgePrior, redraw_slot
from minie_jax.samplers.random_walk import MetropolisState, walk

_WALKS_PER_SLOT = 2


def sweep_target(
    key: jax.Array,
    wiring: Wiring,
    parameters: MetropolisState,
    target: Target,
    edge_prior: EdgePrior,
    *,
    grid: Grid,
    inputs: Inputs,
    shared: jax.Array,
    stimulus_log_odds: jax.Array,
    tuning: jax.Array,
    bulk: bool,
    moves: Sequence[Move],
) -> tuple[Wiring, MetropolisState, Tally]:
    """Redraw one target's stimuli, and then each slot, with walks on its parameters between."""
    slots = len(wiring.parents)
    keys = jax.random.split(key, (slots + 1, 2))
    prior = priors.target_prior(shared, slots)
    matters = bulk | (jnp.arange(priors.RATES + slots) != priors.NOISE_RATIO)
    data: dict[str, Any] = {"grid": grid, "inputs": inputs, "target": target}
    wiring = redraw_stimuli(
        keys[-1, 0], wiring, parameters.position, log_odds=stimulus_log_odds, **data
    )

    def visit(
        carry: tuple[Wiring, MetropolisState], at: tuple[jax.Array, jax.Array]
    ) -> tuple[tuple[Wiring, MetropolisState], Tally]:
        (wiring, walker), (slot, keys) = carry, at
        wiring, position, drawn = redraw_slot(
            keys[0],
            slot,
            wiring,
            walker.position,
            edge_prior=edge_prior,
            relevance_prior=dist.Normal(prior.loc[-1], prior.scale[-1], validate_args=False),
            **data,
        )
        walker, walked = walk(
            keys[1],
            MetropolisState(position, walker.log_step, drawn.log_likelihood),
            lambda position: log_likelihood(grid, inputs, target, wiring, position),
            prior,
            free=jnp.tile(parameters_in_use(wiring.parents) & matters, (_WALKS_PER_SLOT, 1)),
            tuning=tuning,
        )
        failures = drawn.failures + walked.failures
        return (wiring, walker), Tally(
            drawn.inclusion, drawn.sign, walked.acceptance / slots, failures
        )

    visits = (jnp.arange(slots), keys[:-1])
    (wiring, parameters), tallies = jax.lax.scan(visit, (wiring, parameters), visits)
    if moves:
        likelihood = partial(log_likelihood, grid, inputs, target)
        wiring, parameters = apply_moves(
            keys[-1, 1], moves, wiring, parameters, likelihood, edge_prior, prior
        )
    return wiring, parameters, jax.tree.map(lambda each: each.sum(axis=0), tallies)


def parameters_in_use(parents: jax.Array) -> jax.Array:
    """Mark the parameters that exist: all but the relevances of empty slots."""
    rates = jnp.ones((*parents.shape[:-1], priors.RATES), dtype=bool)
    return jnp.concatenate([rates, parents != EMPTY], axis=-1)

"""The default sampler's moves for one target, given the regulators and all that genes share."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from minie_jax.model.edges import EMPTY, EdgePrior, Move, Wiring
from minie_jax.model.likelihood import Inputs, log_likelihood
from minie_jax.model.measurement import Target
from minie_jax.model.parameters import IndependentNormal, Named
from minie_jax.samplers.collapsed.custom import apply_moves
from minie_jax.samplers.collapsed.stimulus import redraw_stimuli
from minie_jax.samplers.collapsed.topology import SLOT_NEEDS, redraw_slot
from minie_jax.samplers.random_walk import MetropolisState, walk, walk_needs
from minie_jax.samplers.stages import Tally
from omicnets.compute.variates import needs, repeated

_WALKS_PER_SLOT = 2


def sweep_needs(wiring: Wiring, parameters: Named) -> dict[str, Any]:
    """State what one target's sweep needs."""
    of_slot = SLOT_NEEDS, walk_needs(_WALKS_PER_SLOT, parameters.values.shape[-1])
    return {
        "stimuli": needs(uniform=wiring.stimulated.shape[-1]),
        "slots": repeated(wiring.parents.shape[-1], of_slot),
        "own moves": needs(uniform=()),
    }


def sweep_target(
    variates: dict[str, Any],
    wiring: Wiring,
    parameters: Named,
    log_step: jax.Array,
    target: Target,
    edge_prior: EdgePrior,
    *,
    inputs: Inputs,
    prior: IndependentNormal,
    stimulus_log_odds: jax.Array,
    tuning: jax.Array,
    bulk: jax.Array,
    moves: Sequence[Move],
) -> tuple[Wiring, MetropolisState, Tally]:
    """Redraw one target's stimuli, and then each slot, with walks on its parameters between."""
    slots = len(wiring.parents)
    matters = bulk | ~parameters.marks("noise_ratio")
    wiring = redraw_stimuli(
        variates["stimuli"].uniform, inputs, target, wiring, parameters, stimulus_log_odds
    )

    def likelihood(wiring: Wiring, position: jax.Array) -> jax.Array:
        return log_likelihood(inputs, target, wiring, parameters.at(position))

    def visit(
        carry: tuple[Wiring, MetropolisState], at: tuple[jax.Array, Any]
    ) -> tuple[tuple[Wiring, MetropolisState], Tally]:
        (wiring, state), (slot, (for_slot, for_walks)) = carry, at
        wiring, moved, drawn = redraw_slot(
            for_slot,
            slot,
            wiring,
            parameters.at(state.position),
            inputs=inputs,
            target=target,
            edge_prior=edge_prior,
            relevance_prior=IndependentNormal(prior.loc[-1], prior.scale[-1]),
        )
        state, walked = walk(
            for_walks,
            MetropolisState(moved.values, state.log_step, drawn.log_likelihood),
            partial(likelihood, wiring),
            prior,
            free=jnp.tile(moved.in_use(wiring.parents != EMPTY) & matters, (_WALKS_PER_SLOT, 1)),
            tuning=tuning,
        )
        failures = drawn.failures + walked.failures
        tally = Tally(drawn.inclusion, drawn.sign, walked.acceptance / slots, failures)
        return (wiring, state), tally

    start = wiring, MetropolisState(parameters.values, log_step, jnp.zeros(()))
    (wiring, state), tallies = jax.lax.scan(visit, start, (jnp.arange(slots), variates["slots"]))
    if moves:
        key = variates["own moves"].key()
        wiring, state = apply_moves(key, moves, wiring, state, likelihood, edge_prior, prior)
    return wiring, state, jax.tree.map(lambda each: each.sum(axis=0), tallies)

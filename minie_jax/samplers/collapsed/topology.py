"""The topology move: redraw the parent, and its sign, in one of a target's slots.

One Cholesky factor, of the model without that slot, scores every candidate at once under a
second-order expansion of the kernel. Those scores only guide the proposals. The slot is then
chosen among being empty, its parent and the proposals, by their exact likelihoods, which is
iterated importance resampling and leaves the posterior invariant.
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import erf

from minie_jax.model.edges import EMPTY, SIGNS, EdgePrior, Wiring
from minie_jax.model.likelihood import Inputs, increments, log_density, log_likelihood
from minie_jax.model.measurement import Target
from minie_jax.model.parameters import RELEVANCE, IndependentNormal, Named
from minie_jax.model.screening import candidate_products
from omicnets.compute.batching import map_few
from omicnets.compute.variates import Variates, needs, pick

_TRIES = 2  # the slot's own parent, if it has one, is the first
_FLATTENING = 0.3  # half of the proposals raise the expansion's factors to this power
SLOT_NEEDS = needs(uniform=_TRIES + 1, normal=_TRIES)


class SlotInfo(NamedTuple):
    """What a move learned besides the new state."""

    log_likelihood: jax.Array
    inclusion: jax.Array  # (source,): the probability of being put in this slot
    sign: jax.Array  # (source,): votes for activation less repression, by that probability
    failures: jax.Array


def redraw_slot(
    variates: Variates,
    slot: jax.Array,
    wiring: Wiring,
    log_parameters: Named,
    *,
    inputs: Inputs,
    target: Target,
    edge_prior: EdgePrior,
    relevance_prior: IndependentNormal,
) -> tuple[Wiring, Named, SlotInfo]:
    """Give a new wiring and parameters, which differ only in this slot and its relevance."""
    uniform, normal = variates
    others = replace(wiring, parents=wiring.parents.at[slot].set(EMPTY))
    count = len(inputs.levels)
    log_prior, log_prior_empty = _slot_prior(edge_prior, others.parents, slot)
    without, log_factors, signs_expected = _screen(
        inputs, target, others, log_parameters, jnp.exp(relevance_prior.loc)
    )
    # From here on a candidate is a sign and a source, numbered together.
    log_prior, log_factors = log_prior.ravel(), log_factors.ravel()
    guide = jnp.where(jnp.isfinite(log_prior).any(), log_prior, 0)
    proposal = jax.nn.softmax(guide + jnp.array([[1], [_FLATTENING]]) * log_factors).mean(axis=0)

    keep = (jnp.arange(_TRIES) == 0) & (wiring.parents[slot] != EMPTY)
    held = wiring.parents[slot] + count * (wiring.signs[slot] < 0)
    tried = jnp.where(keep, held, pick(proposal, uniform[1:]))
    fresh = relevance_prior.loc + relevance_prior.scale * normal
    relevances = jnp.where(keep, log_parameters[RELEVANCE][slot], fresh)

    def filled(candidate: jax.Array, relevance: jax.Array) -> tuple[Wiring, Named]:
        parents = wiring.parents.at[slot].set(jnp.where(candidate < 0, EMPTY, candidate % count))
        signs = wiring.signs.at[slot].set(jnp.where(candidate < count, 1, -1))
        moved = log_parameters.with_relevance(slot, relevance)
        return Wiring(parents, signs, wiring.stimulated), moved

    exact = map_few(
        lambda choice: log_likelihood(inputs, target, *filled(*choice)), (tried, relevances)
    )
    exact = jnp.append(exact, without)
    log_importance = log_prior[tried] - jnp.log(_TRIES * proposal[tried] + 1e-300)
    log_weights = exact + jnp.append(log_importance, log_prior_empty)
    # Should every likelihood fail, the slot stays as it is.
    stay = jnp.arange(_TRIES + 1) == jnp.where(keep[0], 0, _TRIES)
    weights = jnp.where(jnp.isfinite(log_weights).any(), jax.nn.softmax(log_weights), stay)

    choice = pick(weights, uniform[0])
    inclusion = weights[:_TRIES] @ (tried[:, None] % count == jnp.arange(count))
    # The proposal's small vote gives a sign even to an edge that is never tried.
    sign = (inclusion + 1e-6 * proposal[:count]) * signs_expected
    info = SlotInfo(exact[choice], inclusion, sign, (~jnp.isfinite(exact)).sum())
    return *filled(jnp.append(tried, EMPTY)[choice], jnp.append(relevances, fresh[0])[choice]), info


def _slot_prior(
    prior: EdgePrior, others: jax.Array, slot: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Give the log prior weight of each sign and source in this slot, and of leaving it empty."""
    sources = jnp.arange(prior.log_odds.shape[1])
    # One more parent could sit in any empty slot; each such arrangement gets its share.
    log_odds = prior.log_odds - jnp.log((others == EMPTY).sum())
    is_free = prior.pinned[slot] == EMPTY
    ruled_out = jnp.where(
        is_free, (sources[:, None] == others).any(axis=1), sources != prior.pinned[slot]
    )
    return jnp.where(ruled_out, -jnp.inf, log_odds), jnp.where(is_free, 0, -jnp.inf)


def _screen(
    inputs: Inputs,
    target: Target,
    wiring: Wiring,
    log_parameters: Named,
    relevance: jax.Array,
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Give the exact likelihood, rough log Bayes factors by sign and source, and expected signs.

    To second order, exp(-H(x - z)²) adds to f a line and a parabola in x, with prior variances
    2H and 2H² times the amplitude. An expected sign is the chance that the line rises, less the
    chance that it falls.
    """
    u = increments(inputs, target, wiring, log_parameters)
    solved, products = candidate_products(inputs.grid, u, inputs.levels, inputs.pairs, relevance)
    line_fit, curve_fit, line_line, curve_curve, line_curve = products
    line_line, curve_curve = 1 + line_line, 1 + curve_curve
    determinant = line_line * curve_curve - line_curve**2
    slopes = (curve_curve * line_fit - line_curve * curve_fit) / determinant
    bends = (line_line * curve_fit - line_curve * line_fit) / determinant
    variance = curve_curve / determinant
    expected = SIGNS[:, None] / np.sqrt(2) * inputs.hyper.mean_slope
    log_factors = (slopes * line_fit + bends * curve_fit - jnp.log(determinant)) / 2
    usable = jnp.isfinite(log_factors)
    log_factors += expected * slopes + expected**2 * (variance - 1) / 2
    return (
        log_density(inputs, u, solved),
        jnp.where(usable, inputs.tempered(log_factors), 0),
        jnp.where(usable, erf(slopes / jnp.sqrt(2 * variance)), 0),
    )

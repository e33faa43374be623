"""The topology move: redraw the parent in one of a target's slots.

One Cholesky factor, of the model without that slot, scores every candidate at once under a
second-order expansion of the kernel. Those scores only guide the proposals. The slot is then
chosen among being empty, its parent and the proposals, by their exact likelihoods, which is
iterated importance resampling and leaves the posterior invariant.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import erf, ndtri

from minie_jax.model.dynamics import (
    EMPTY,
    Target,
    increments,
    inputs_of,
    log_density,
    log_likelihood,
)
from minie_jax.model.gaussian import whiten
from minie_jax.model.grid import Grid
from minie_jax.model.priors import RATES
from minie_jax.model.regulators import Inputs

_TRIES = 2  # the slot's own parent, if it has one, is the first
_FLATTENING = 0.3  # half of the proposals doubt the expansion this much


class EdgePrior(eqx.Module):
    """What is believed of one target's parents beforehand."""

    log_odds: jax.Array  # (source,): minus infinity where forbidden
    pinned: jax.Array  # (slot,): the parent that a slot must hold, or EMPTY


class SlotInfo(NamedTuple):
    """What a move learned besides the new state."""

    log_likelihood: jax.Array
    inclusion: jax.Array  # (source,): the probability of being put in this slot
    sign: jax.Array  # (source,): votes for activation less repression, by that probability
    failures: jax.Array


def redraw_slot(
    key: jax.Array,
    slot: jax.Array,
    parents: jax.Array,
    log_parameters: jax.Array,
    *,
    grid: Grid,
    inputs: Inputs,
    target: Target,
    edge_prior: EdgePrior,
    relevance_prior: dist.Normal,
) -> tuple[jax.Array, jax.Array, SlotInfo]:
    """Give new parents and parameters, which differ only in this slot and its relevance."""
    uniform = jax.random.uniform(key, (3, _TRIES), minval=1e-300)
    others = parents.at[slot].set(EMPTY)
    sources = jnp.arange(len(edge_prior.log_odds))
    log_prior, log_prior_empty = _slot_prior(edge_prior, others, slot)
    without, log_factors, leanings = _screen(
        grid, inputs, target, others, log_parameters, jnp.exp(relevance_prior.loc)
    )
    guide = jnp.where(jnp.isfinite(log_prior).any(), log_prior, 0)
    proposal = jax.nn.softmax(guide + jnp.array([[1], [_FLATTENING]]) * log_factors).mean(axis=0)

    keep = (jnp.arange(_TRIES) == 0) & (parents[slot] != EMPTY)
    tried = jnp.where(keep, parents[slot], _pick(proposal, uniform[0]))
    fresh = relevance_prior.loc + relevance_prior.scale * ndtri(uniform[1])
    relevances = jnp.where(keep, log_parameters[RATES + slot], fresh)

    def filled(parent: jax.Array, relevance: jax.Array) -> tuple[jax.Array, jax.Array]:
        return parents.at[slot].set(parent), log_parameters.at[RATES + slot].set(relevance)

    exact = jax.lax.map(
        lambda choice: log_likelihood(grid, inputs, target, *filled(*choice)), (tried, relevances)
    )
    exact = jnp.append(exact, without)
    log_importance = log_prior[tried] - jnp.log(_TRIES * proposal[tried] + 1e-300)
    log_weights = exact + jnp.append(log_importance, log_prior_empty)
    # Should every likelihood fail, the slot stays as it is.
    stay = jnp.arange(_TRIES + 1) == jnp.where(keep[0], 0, _TRIES)
    weights = jnp.where(jnp.isfinite(log_weights).any(), jax.nn.softmax(log_weights), stay)

    choice = _pick(weights, uniform[2, :1])[0]
    inclusion = weights[:_TRIES] @ (tried[:, None] == sources)
    # The proposal's small vote gives a sign even to an edge that is never tried.
    sign = (inclusion + 1e-6 * proposal) * leanings
    info = SlotInfo(exact[choice], inclusion, sign, (~jnp.isfinite(exact)).sum())
    return *filled(jnp.append(tried, EMPTY)[choice], jnp.append(relevances, fresh[0])[choice]), info


def _slot_prior(
    prior: EdgePrior, others: jax.Array, slot: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Give the log prior weight of each source in this slot, and of leaving it empty."""
    sources = jnp.arange(len(prior.log_odds))
    # One more parent could sit in any empty slot; each such arrangement gets its share.
    log_odds = prior.log_odds - jnp.log((others == EMPTY).sum())
    log_odds = jnp.where((sources[:, None] == others).any(axis=1), -jnp.inf, log_odds)
    is_free = prior.pinned[slot] == EMPTY
    only_pinned = jnp.where(sources == prior.pinned[slot], 0, -jnp.inf)
    return jnp.where(is_free, log_odds, only_pinned), jnp.where(is_free, 0, -jnp.inf)


def _screen(
    grid: Grid,
    inputs: Inputs,
    target: Target,
    parents: jax.Array,
    log_parameters: jax.Array,
    relevance: jax.Array,
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Give the exact likelihood, and each source's rough log Bayes factor and sign if added.

    To second order, exp(-H(x - z)²) adds to f a line and a parabola in x, with prior variances
    2H and 2H² times the amplitude. The sign is the chance that the line rises, less that it falls.
    """
    u = increments(grid, inputs, target, parents, log_parameters)
    x = inputs_of(target, inputs, slice(None)).T
    x -= x.mean(axis=0)
    weight = (grid.length * target.counted * jnp.sqrt(2 * u.amplitude * relevance))[:, None]
    (residual, line, curve), log_determinant = whiten(
        u.covariance, u.values[:, None], weight * x, weight * jnp.sqrt(relevance) * x * x
    )

    def dot(first: jax.Array, second: jax.Array) -> jax.Array:
        return jnp.ones(len(first)) @ (first * second)  # on a CPU, far faster than a sum

    line_line, curve_curve, line_curve = (
        1 + dot(line, line),
        1 + dot(curve, curve),
        dot(line, curve),
    )
    line_fit, curve_fit = residual[:, 0] @ line, residual[:, 0] @ curve
    determinant = line_line * curve_curve - line_curve**2
    slopes = (curve_curve * line_fit - line_curve * curve_fit) / determinant
    bends = (line_line * curve_fit - line_curve * line_fit) / determinant
    log_factors = (slopes * line_fit + bends * curve_fit - jnp.log(determinant)) / 2
    leanings = erf(slopes / jnp.sqrt(2 * curve_curve / determinant))
    usable = jnp.isfinite(log_factors)
    exact = log_density(u, residual, log_determinant)
    return exact, jnp.where(usable, log_factors, 0), jnp.where(usable, leanings, 0)


def _pick(probabilities: jax.Array, uniforms: jax.Array) -> jax.Array:
    """Turn each uniform number into an index with these probabilities."""
    cumulative = jnp.cumsum(probabilities)
    return (cumulative < uniforms[:, None] * cumulative[-1]).sum(axis=1)

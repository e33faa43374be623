"""The changes that many interventions make to the fitted course, under one draw of the posterior.

With x the fitted regulators and δ the change, dδ/dt = f(x + δ) - f(x) - a δ. Whatever else drives
a gene is left as it was, so no intervention gives no change, however imperfect the fit.
Interventions lie along the last axis of every array.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from minie_jax.prediction.dynamics import Dynamics
from minie_jax.prediction.extrapolation import Beyond, split_at_range
from omicnets.compute.batching import vmap_in_blocks

_LEAST_HEIGHT = 0.01  # of a gene above its level when off, so that a fold is defined
_apart = jax.lax.optimization_barrier


class Holds(NamedTuple):
    """Each held variable changes by gain · level + shift. A hold that is not used has -1."""

    variable: Any  # (hold, intervention)
    gain: Any  # (hold, intervention)
    shift: Any  # (node, hold, intervention)


class Enzymes(NamedTuple):
    """The enzymes whose level can change. Their heights above zero have a range of about 1."""

    subunits: Any  # (subunit, enzyme): variables, the first repeated to fill up; -1 if unchanging
    shares: Any  # (enzyme, variable): what the variable's height adds to the enzyme's
    fixed: Any  # (node, enzyme): what the other subunits add


class Pathways(NamedTuple):
    """One draw of how the metabolites follow the enzymes."""

    within: Any  # (metabolite, enzyme): the slopes in the measured range
    outside: Any  # (metabolite, enzyme): and beyond it
    beyond: Beyond  # (enzyme, 1)


class Setting(NamedTuple):
    """What all draws share."""

    off: Any  # (variable,)
    floor: Any  # (variable,)
    ceiling: Any  # (variable,)
    knocked_out: Any  # (node, gene): in the experiment itself
    leaders: Any  # of the variables after the metabolites: the gene that each follows
    following: Any  # and with what slope
    enzymes: Enzymes


class Timetable(NamedTuple):
    """The intervals to solve, in order."""

    start: Any  # its first node
    neighbours: Any  # (interval, 3): the one before it, itself and the next, within its series
    length: Any
    steps: Any
    places: Any  # (interval, 2): where the changes at its two ends are kept; -1 for nowhere


class Scenario(NamedTuple):
    """All that is drawn."""

    dynamics: Dynamics
    beyond: Beyond  # (slot, gene, 1)
    pathways: Pathways


@partial(jax.jit, static_argnames=("kept", "block"))
def respond(
    setting: Setting,
    timetable: Timetable,
    holds: Holds,
    scenarios: Scenario,
    spreads: jax.Array,
    *,
    kept: int,
    block: int,
) -> jax.Array:
    """Give the changes, as draws by kept nodes by variables by interventions.

    `spreads` says how each hold moves the metabolites, as draws by holds by metabolites by
    interventions. The rates are bounded and decay is integrated exactly, so no draw runs away.
    """

    def of_draw(scenario: Scenario, spread: jax.Array) -> jax.Array:
        dynamics = scenario.dynamics
        acting, f = _acting(setting, holds, scenario, spread), _regulation(scenario)
        genes, count = len(dynamics.decay), holds.gain.shape[1]

        def cross(carry: Any, interval: Timetable) -> tuple[Any, None]:
            (change, delayed, found), node = carry, interval.start
            length, is_first = interval.length / interval.steps, jnp.equal(*interval.neighbours[:2])
            remembered = jnp.exp(-length / jnp.maximum(dynamics.lag, 1e-9))
            growth = -jnp.expm1(-dynamics.decay * length) / dynamics.decay
            before, own, after = dynamics.sources[interval.neighbours]

            def step(number: jax.Array, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
                (change, delayed), share = state, (number + 0.5) / interval.steps
                now = acting(change, node, share)
                kept_share = jnp.where(is_first & (number == 0), 0, remembered)
                delayed = now[:genes] + kept_share * (delayed - now[:genes])
                sources = own + abs(share - 0.5) * (jnp.where(share < 0.5, before, after) - own)
                # Kept apart from f, which a CPU then computes for many interventions at a time.
                moved, sources, usual = _apart(
                    (
                        _apart(jnp.vstack([delayed, now[genes:]]))[dynamics.parents],
                        sources,
                        f(sources),
                    )
                )
                # The two may round differently, which feedback would magnify.
                rate = (f(sources + moved) - usual) * reduce(jnp.logical_or, moved != 0)
                return now[:genes] + growth * (rate - dynamics.decay * now[:genes]), delayed

            change = jnp.where(is_first, 0, change)
            ends = (
                change,
                (state := jax.lax.fori_loop(0, interval.steps, step, (change, delayed)))[0],
            )

            def keep(end: jax.Array, found: jax.Array) -> jax.Array:
                change = acting(jnp.where(end == 0, *ends), node, end)
                return found.at[interval.places[end]].set(change[:-1])

            # A loop of no turns, where neither end is wanted.
            first, last = interval.places >= 0
            return (*state, jax.lax.fori_loop(1 - first, 1 + last, keep, found)), None

        still = jnp.zeros((genes, count))
        found = jnp.zeros((kept, len(setting.off), count))
        return jax.lax.scan(cross, (still, still, found), timetable)[0][2]

    return vmap_in_blocks(of_draw, block)(scenarios, spreads)


def _regulation(scenario: Scenario) -> Callable[[jax.Array], jax.Array]:
    """Give f, which goes on past a parent's range from its mean slope across that range."""
    dynamics = scenario.dynamics
    lowest, highest = dynamics.sources.min(axis=0), dynamics.sources.max(axis=0)
    alone = jnp.eye(len(lowest))[:, None]  # the others stay at their mean
    ends = dynamics.regulation(jnp.concatenate([alone * lowest, alone * highest], axis=-1))
    slopes = jnp.subtract(*jnp.split(ends.T[..., None], 2)) / jnp.minimum(lowest - highest, -1e-3)

    def f(sources: jax.Array) -> jax.Array:
        within, outside = split_at_range(sources, lowest, highest, scenario.beyond)
        return dynamics.regulation(within) + sum(slopes * outside)

    return f


def _acting(
    setting: Setting, holds: Holds, scenario: Scenario, spread: jax.Array
) -> Callable[..., jax.Array]:
    """Give the function from the genes' changes to those of all variables, and a last row of 0."""
    levels, pathways, enzymes = scenario.dynamics.levels, scenario.pathways, setting.enzymes
    heights = jnp.maximum(levels - setting.off, _LEAST_HEIGHT)
    capacities = heights @ enzymes.shares.T + enzymes.fixed
    measured = capacities.min(axis=0)[:, None], capacities.max(axis=0)[:, None]
    genes, metabolites = setting.knocked_out.shape[1], len(pathways.within)
    rows = jnp.arange(len(setting.off) + 1)[:, None]

    def acting(change: jax.Array, node: jax.Array, share: jax.Array) -> jax.Array:
        def now(at_nodes: jax.Array) -> jax.Array:
            return at_nodes[node] + share * (at_nodes[node + 1] - at_nodes[node])

        level = now(levels)
        wanted = holds.gain * level[holds.variable] + now(holds.shift)
        # What the experiment itself has knocked out can fall no further.
        is_off = jnp.pad(setting.knocked_out[node], (0, len(rows) - genes))[holds.variable]
        wanted = jnp.where(is_off, jnp.maximum(wanted, 0), wanted)
        least = jnp.append(jnp.minimum(setting.floor - level, 0), 0)[:, None]
        most = jnp.append(setting.ceiling - level, 0)[:, None]

        def holding(changes: jax.Array) -> jax.Array:
            changes = jnp.clip(changes, least[: len(changes)], most[: len(changes)])
            for variable, value in zip(holds.variable, wanted, strict=True):
                changes = jnp.where(rows[: len(changes)] == variable, value, changes)
            return changes

        change = holding(jnp.where(setting.knocked_out[node, :, None], 0, change))
        following = setting.following[:, None] * change[setting.leaders]
        room = jnp.zeros((metabolites, change.shape[1]))
        changes = holding(jnp.vstack([change, room, following, 0 * change[:1]]))
        if not metabolites:
            return changes
        # An enzyme has as much as its scarcest subunit allows.
        folds = changes / jnp.append(now(heights), 1)[:, None]
        capacity = now(capacities)[:, None]
        moved = capacity * folds[enzymes.subunits].min(axis=0)
        within, outside = split_at_range(
            moved, measured[0] - capacity, measured[1] - capacity, pathways.beyond
        )
        mapped = pathways.within @ within + pathways.outside @ outside
        unforced = jnp.take_along_axis(mapped, holds.variable - genes, axis=0, mode="clip")
        mapped += (spread * (wanted - unforced)[:, None]).sum(axis=0)
        return holding(changes.at[genes : genes + metabolites].set(mapped))

    return acting

"""The default sampler, which integrates each target's trajectory out: its moves, in order."""

from dataclasses import replace
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model import priors
from minie_jax.model.cofluctuation import z_scores
from minie_jax.model.likelihood import EMPTY, Inputs, Target, Wiring, log_likelihood
from minie_jax.model.measurement import NodeSums
from minie_jax.model.model import Model, Tally
from minie_jax.samplers.collapsed import population
from minie_jax.samplers.collapsed.ages import draw_nodes
from minie_jax.samplers.collapsed.cofluctuation import draw_evidence
from minie_jax.samplers.collapsed.lag import redraw_lag
from minie_jax.samplers.collapsed.sweep import parameters_in_use, sweep_target
from minie_jax.samplers.collapsed.topology import EdgePrior
from minie_jax.samplers.collapsed.trajectory import Trajectories, draw_trajectories
from minie_jax.samplers.random_walk import MetropolisState
from omicnets.compute.batching import vmap_in_blocks

MOVES = ("gene_parameters", "shared_parameters")


class State(eqx.Module):
    """One chain's draw and its own tuning. With the seed and the step, it fixes the rest."""

    node: jax.Array | None  # (cell,)
    trajectories: Trajectories
    wiring: Wiring  # one for each target, stacked
    parameters: MetropolisState  # likewise
    shared: MetropolisState  # see priors.shared_prior


def start(model: Model, random: np.random.Generator) -> State:
    """Start with only the pinned edges, at the given times, and with timings of its own."""
    pinned = model.edge_prior.pinned
    genes, slots = pinned.shape
    shared = np.array(priors.shared_moments())[:, 0]
    shared[[priors.STIMULUS_END, priors.LAG]] = random.uniform([0.2, 0], [1, 0.1])
    log_parameters = np.tile(shared[priors.family_of(slots)], (genes, 1))
    trajectories = np.zeros(model.sums.total.shape), np.full(genes, 0.02), np.full(genes, 0.01)
    stimulated = np.zeros((genes, model.grid.series_intervals.shape[1]), dtype=bool)
    return State(
        node=model.first_nodes(),
        trajectories=Trajectories(*trajectories),  # type: ignore[arg-type]
        wiring=Wiring(pinned, np.ones(pinned.shape), stimulated),  # type: ignore[arg-type]
        parameters=MetropolisState.at(log_parameters, log_step=-0.5),
        shared=MetropolisState.at(shared, log_step=-0.3 - np.log(genes) / 2),
    )


def draws(states: State) -> dict[str, np.ndarray]:
    """Name what is kept of stacked states."""
    parameters, shared = np.exp(states.parameters.position), np.asarray(states.shared.position)
    return {
        **dict(zip(priors.FAMILIES, np.moveaxis(parameters, -1, 0), strict=False)),
        "relevance": parameters[..., priors.RATES :],
        "parents": np.asarray(states.wiring.parents),
        "signs": np.asarray(states.wiring.signs),
        "stimulated": np.asarray(states.wiring.stimulated),
        "stimulus": np.exp(shared[:, priors.LOG_STIMULUS]),
        "stimulus_end": shared[:, priors.STIMULUS_END],
        "lag": np.maximum(shared[:, priors.LAG], 0),
        "noise": np.asarray(states.trajectories.noise),
        "trajectory": np.asarray(states.trajectories.values),
    }


def iterate(
    key: jax.Array, state: State, model: Model, tuning: jax.Array, block: int
) -> tuple[State, Tally]:
    """Draw the pseudotimes, the trajectories, every target's wiring, and what they share.

    `block` is the number of targets to work on at a time.
    """
    keys = jax.random.split(key, 8 + len(model.counted))
    grid, node, sums = model.grid, state.node, model.sums
    if model.placement is not None and node is not None:
        node = draw_nodes(keys[0], node, model.placement)
        sums = NodeSums.of(model.placement.terms, node, len(grid.time))
    trajectories, failures = draw_trajectories(keys[1], state.trajectories, grid, sums, block)
    targets = targets_of(model, sums, trajectories)
    edge_prior, votes = _edge_prior(keys[2], keys[3], model, sums, state.wiring)

    def inputs_at(shared: jax.Array) -> Inputs:
        levels = model.regulators.levels(grid, trajectories.values, shared[priors.LAG])
        return Inputs.of(grid, levels, shared)

    shared = state.shared.position
    sweep = partial(
        sweep_target,
        grid=grid,
        inputs=inputs_at(shared),
        shared=shared,
        stimulus_log_odds=population.draw_log_odds(keys[4], state.wiring.stimulated.ravel()),
        tuning=tuning,
        bulk=model.bulk,
        moves=model.moves,
    )
    wiring, parameters, tally = vmap_in_blocks(sweep, block)(
        keys[8:], state.wiring, state.parameters, targets, edge_prior
    )

    def log_likelihoods(log_parameters: jax.Array, shared: jax.Array) -> jax.Array:
        inputs = inputs_at(shared)
        of_each = vmap_in_blocks(lambda *each: log_likelihood(grid, inputs, *each), block)
        return of_each(targets, wiring, log_parameters)

    lag, at_lag = redraw_lag(
        keys[5],
        shared[priors.LAG],
        parameters.log_likelihood,
        lambda lag: log_likelihoods(parameters.position, shared.at[priors.LAG].set(lag)),
    )
    in_use = parameters_in_use(wiring.parents)
    shared = population.draw_means(keys[6], shared, parameters.position, in_use)
    walker, shifted, info = population.shift_together(
        keys[7],
        MetropolisState(shared.at[priors.LAG].set(lag), state.shared.log_step, at_lag.sum()),
        parameters.position,
        lambda *moved: log_likelihoods(*moved).sum(),
        tuning,
    )
    return State(node, trajectories, wiring, replace(parameters, position=shifted), walker), Tally(
        tally.inclusion[:, :-1],
        (tally.sign + tally.inclusion * votes)[:, :-1],
        acceptance=jnp.stack([tally.acceptance.mean(), info.acceptance]),
        failures=failures + tally.failures.sum() + info.failures,
    )


def targets_of(model: Model, sums: NodeSums, trajectories: Trajectories) -> Target:
    """Give every gene's data as a target, stacked."""
    mean, weight = sums.means(trajectories.values)
    spread = sums.spread(trajectories.values, trajectories.noise)
    if model.bulk:
        spread = jnp.ones_like(mean)
    return Target(
        mean=mean,
        variance=trajectories.noise[:, None] * spread / weight,
        spread=spread,
        level=mean * model.bulk,
        counted=model.counted,
    )


def _edge_prior(
    trend_key: jax.Array, evidence_key: jax.Array, model: Model, sums: NodeSums, wiring: Wiring
) -> tuple[EdgePrior, jax.Array]:
    """Draw the odds of time as a parent, and add the evidence from cells of one age.

    Also give the signs that those cells vote for.
    """
    prior, sources, parents = model.edge_prior, model.regulators.genes, wiring.parents
    time = prior.log_odds.shape[-1] - 1
    trend = population.draw_log_odds(trend_key, (parents == time).any(axis=1))
    log_odds = prior.log_odds.at[..., time].set(trend - jnp.log(2))
    if model.products is None:
        return EdgePrior(log_odds, prior.pinned), jnp.zeros(())
    is_gene = (parents != EMPTY) & (parents < len(sources))
    parent_genes = jnp.where(is_gene, sources[jnp.where(is_gene, parents, 0)], EMPTY)
    held = parent_genes[:, :, None] == jnp.arange(len(parents))
    edges = (held * wiring.signs[:, :, None]).sum(axis=1)
    allowed = jnp.zeros(edges.shape, dtype=bool)
    allowed = allowed.at[:, sources].set(log_odds[:, 0, : len(sources)] > -jnp.inf)
    scores = z_scores(model.products, sums)
    evidence, votes = draw_evidence(evidence_key, scores, edges, allowed, parent_genes)
    log_odds = log_odds.at[..., : len(sources)].add(evidence[..., sources])
    others = ((0, 0), (0, len(model.regulators.gamma)))
    return EdgePrior(log_odds, prior.pinned), jnp.pad(votes[:, sources], others)

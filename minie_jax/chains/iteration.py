"""One iteration of one chain: the moves, in order."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpyro.distributions as dist

from minie_jax.chains.model import ChainState, Model, Tally
from minie_jax.model import priors
from minie_jax.model.cofluctuation import z_scores
from minie_jax.model.dynamics import EMPTY, Target, log_likelihood
from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from minie_jax.model.regulators import Inputs
from minie_jax.samplers import population
from minie_jax.samplers.cofluctuation import draw_evidence
from minie_jax.samplers.pseudotime import draw_nodes
from minie_jax.samplers.random_walk import Walker, walk
from minie_jax.samplers.topology import EdgePrior, redraw_slot
from minie_jax.samplers.trajectory import Trajectories, draw_trajectories
from omicnets.runtime import vmap_in_blocks

_WALKS_PER_SLOT = 3


def iterate(
    key: jax.Array, state: ChainState, model: Model, tuning: jax.Array, block: int
) -> tuple[ChainState, Tally]:
    """Draw the pseudotimes, the trajectories, every target's parents, and what they share.

    `block` is the number of targets to work on at a time.
    """
    keys = jax.random.split(key, 6 + len(state.parents))
    grid, node, sums = model.grid, state.node, model.sums
    if model.placement is not None and node is not None:
        node = draw_nodes(keys[0], node, model.placement)
        sums = NodeSums.of(model.placement.terms, node, len(grid.time))
    trajectories, failures = draw_trajectories(keys[1], state.trajectories, grid, sums, block)
    targets = targets_of(model, sums, trajectories)
    edge_prior, leanings = _with_cofluctuation(keys[2], model, sums, state.parents)
    time = edge_prior.log_odds.shape[1] - 1
    trend = population.draw_trend_log_odds(keys[5], (state.parents == time).any(axis=1))
    edge_prior = EdgePrior(edge_prior.log_odds.at[:, time].set(trend), edge_prior.pinned)

    def inputs_at(lag: jax.Array) -> Inputs:
        return model.regulators.inputs(grid, trajectories.values, lag)

    shared = state.shared.position
    inputs = inputs_at(shared[-1])
    parents, parameters, tally = vmap_in_blocks(
        lambda *each: sweep_target(*each, grid=grid, inputs=inputs, shared=shared, tuning=tuning),
        block,
    )(keys[6:], state.parents, state.parameters, targets, edge_prior)

    def total_log_likelihood(log_parameters: jax.Array, lag: jax.Array) -> jax.Array:
        inputs = inputs_at(lag)
        of_each = vmap_in_blocks(lambda *each: log_likelihood(grid, inputs, *each), block)
        return of_each(targets, parents, log_parameters).sum()

    shared = population.draw_means(keys[3], shared, parameters.position, _in_use(parents))
    walker = Walker(shared, state.shared.log_step, parameters.log_likelihood.sum())
    walker, shifted, info = population.shift_together(
        keys[4], walker, parameters.position, total_log_likelihood, tuning
    )
    parameters = eqx.tree_at(lambda each: each.position, parameters, shifted)
    return ChainState(node, trajectories, parents, parameters, walker), Tally(
        tally.inclusion[:, :time],
        (tally.sign + tally.inclusion * leanings)[:, :time],
        acceptance=jnp.stack([tally.acceptance.mean(), info.acceptance]),
        failures=failures + tally.failures.sum() + info.failures,
    )


def targets_of(model: Model, sums: NodeSums, trajectories: Trajectories) -> Target:
    """Give every gene's data as a target, stacked."""
    regulators, values = model.regulators, trajectories.values
    mean, weight = sums.means(values)
    spread = jnp.ones_like(mean) if model.bulk else sums.spread(values, trajectories.noise)
    return Target(
        mean=mean,
        variance=trajectories.noise[:, None] * spread / weight,
        spread=spread,
        counted=model.counted,
        own_level=model.grid.middle(regulators.activity(values)),
        own_share=jnp.pad(regulators.gamma.T, ((0, 0), (len(regulators.genes), 0))),
    )


def sweep_target(
    key: jax.Array,
    parents: jax.Array,
    parameters: Walker,
    target: Target,
    edge_prior: EdgePrior,
    *,
    grid: Grid,
    inputs: Inputs,
    shared: jax.Array,
    tuning: jax.Array,
) -> tuple[jax.Array, Walker, Tally]:
    """Redraw each of one target's slots in turn, with random walks on its parameters between."""
    slots = len(parents)
    prior = priors.target_prior(shared, slots)

    def visit(
        carry: tuple[jax.Array, Walker], at: tuple[jax.Array, jax.Array]
    ) -> tuple[tuple[jax.Array, Walker], Tally]:
        (parents, walker), (slot, keys) = carry, at
        parents, position, drawn = redraw_slot(
            keys[0],
            slot,
            parents,
            walker.position,
            grid=grid,
            inputs=inputs,
            target=target,
            edge_prior=edge_prior,
            relevance_prior=dist.Normal(prior.loc[-1], prior.scale[-1], validate_args=False),
        )
        walker, walked = walk(
            keys[1],
            Walker(position, walker.log_step, drawn.log_likelihood),
            lambda position: log_likelihood(grid, inputs, target, parents, position),
            prior,
            free=_in_use(parents),
            moves=_WALKS_PER_SLOT,
            tuning=tuning,
        )
        failures = drawn.failures + walked.failures
        return (parents, walker), Tally(
            drawn.inclusion, drawn.sign, walked.acceptance / slots, failures
        )

    visits = (jnp.arange(slots), jax.random.split(key, (slots, 2)))
    (parents, parameters), tallies = jax.lax.scan(visit, (parents, parameters), visits)
    return parents, parameters, jax.tree.map(lambda each: each.sum(axis=0), tallies)


def _in_use(parents: jax.Array) -> jax.Array:
    """Mark the parameters that the likelihood depends on."""
    rates = jnp.ones((*parents.shape[:-1], priors.RATES), dtype=bool)
    return jnp.concatenate([rates, parents != EMPTY], axis=-1)


def _with_cofluctuation(
    key: jax.Array, model: Model, sums: NodeSums, parents: jax.Array
) -> tuple[EdgePrior, jax.Array]:
    """Add the evidence from cells of one age to the edges' odds, and give the signs it favours."""
    prior, sources = model.edge_prior, model.regulators.genes
    if model.products is None:
        return prior, jnp.zeros(())
    is_gene = (parents != EMPTY) & (parents < len(sources))
    parent_genes = jnp.where(is_gene, sources[jnp.where(is_gene, parents, 0)], EMPTY)
    edges = (parent_genes[:, :, None] == jnp.arange(len(parents))).any(axis=1)
    allowed = jnp.zeros_like(edges).at[:, sources].set(prior.log_odds[:, : len(sources)] > -jnp.inf)
    by_gene = draw_evidence(key, z_scores(model.products, sums), edges, allowed, parent_genes)
    others = ((0, 0), (0, len(model.regulators.gamma)))
    evidence, leanings = (jnp.pad(values[:, sources], others) for values in by_gene)
    return EdgePrior(prior.log_odds + evidence, prior.pinned), leanings

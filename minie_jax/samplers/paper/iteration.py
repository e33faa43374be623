"""The paper's sampler, which draws pseudotimes, trajectories and the network jointly."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.grid import Grid
from minie_jax.model.likelihood import EMPTY
from minie_jax.model.measurement import NodeSums
from minie_jax.model.model import Model, Tally
from minie_jax.model.path import DIFFUSION, NOISE, RATES, PathPrior, PathTarget, path_log_density
from minie_jax.samplers.collapsed.ages import walk_nodes
from minie_jax.samplers.collapsed.topology import EdgePrior
from minie_jax.samplers.paper.crank_nicolson import crank_nicolson
from minie_jax.samplers.paper.flip_swap import flip_or_swap
from minie_jax.samplers.random_walk import MetropolisState, walk
from omicnets.compute.batching import vmap_in_blocks

MOVES = ("topology", "gene_parameters", "trajectories")
_FIRST_RATES = (3.0, 1.5, 5.0, 0.3, 0.01)


class State(eqx.Module):
    """One chain's draw and its own tuning."""

    node: jax.Array | None  # (cell,)
    paths: MetropolisState  # (gene, node), with one step for all
    parents: jax.Array  # (target, slot)
    parameters: MetropolisState  # one for each target, stacked


def start(model: Model, _random: np.random.Generator) -> State:
    """Start with only the pinned edges. The first move draws trajectories from its reference."""
    pinned = model.edge_prior.pinned
    log_parameters = np.log([*_FIRST_RATES, *np.ones(pinned.shape[1])])
    paths = MetropolisState(np.zeros(model.sums.total.shape), np.zeros(()), np.array(-np.inf))  # type: ignore[arg-type]
    parameters = MetropolisState.at(np.tile(log_parameters, (len(pinned), 1)), log_step=-1.5)
    return State(model.first_nodes(), paths, pinned, parameters)


def draws(states: State) -> dict[str, np.ndarray]:
    """Name what is kept of stacked states."""
    parameters = np.exp(states.parameters.position)
    return {
        **dict(zip(RATES, np.moveaxis(parameters, -1, 0), strict=False)),
        "relevance": parameters[..., len(RATES) :],
        "parents": np.asarray(states.parents),
        "lag": np.zeros(len(parameters)),
        "trajectory": np.asarray(states.paths.position),
    }


def iterate(
    key: jax.Array, state: State, model: Model, tuning: jax.Array, block: int
) -> tuple[State, Tally]:
    """Move the trajectories, the pseudotimes, and then each target's parents and parameters."""
    keys = jax.random.split(key, 2 + len(state.parents))
    grid, regulators, node = model.grid, model.regulators, state.node
    rates = jnp.exp(state.parameters.position)

    def sums_at(node: jax.Array | None) -> NodeSums:
        if model.placement is None or node is None:
            return model.sums
        return NodeSums.of(model.placement.terms, node, len(grid.time))

    def targets(paths: jax.Array) -> PathTarget:
        return PathTarget(paths, regulators.off_level, model.counted)

    def log_density(paths: jax.Array) -> jax.Array:
        levels = regulators.at_nodes(paths)
        of_each = vmap_in_blocks(lambda *each: path_log_density(grid, levels, *each)[0], block)
        return of_each(targets(paths), state.parents, state.parameters.position).sum()

    paths, moved = crank_nicolson(
        keys[0],
        state.paths,
        log_density,
        grid=grid,
        sums=sums_at(node),
        diffusion=rates[:, DIFFUSION],
        noise=rates[:, NOISE],
        tuning=tuning,
        block=block,
    )
    if model.placement is not None and node is not None:
        node = walk_nodes(keys[1], node, model.placement, paths.position, rates[:, NOISE])
    sums, levels = sums_at(node), regulators.at_nodes(paths.position)
    measured = sums.weight.sum(axis=1), sums.squared_error(paths.position).sum(axis=1)
    without_time = model.edge_prior.log_odds.at[..., -1].set(-jnp.inf)
    parents, parameters, tally = vmap_in_blocks(
        lambda *each: _sweep_target(*each, grid=grid, levels=levels, tuning=tuning), block
    )(
        keys[2:],
        state.parents,
        state.parameters,
        targets(paths.position),
        measured,
        EdgePrior(without_time, model.edge_prior.pinned),
    )
    paths = replace(paths, log_likelihood=parameters.log_likelihood.sum())
    is_self = jnp.arange(len(parents))[:, None] == regulators.genes
    reported = ~jnp.pad(is_self, ((0, 0), (0, len(regulators.gamma) - 1)))
    return State(node, paths, parents, parameters), Tally(
        reported * tally.inclusion[:, :-1],
        reported * tally.sign[:, :-1],
        acceptance=jnp.append(tally.acceptance.mean(axis=0), moved.acceptance),
        failures=tally.failures.sum() + moved.failures,
    )


def _sweep_target(
    key: jax.Array,
    parents: jax.Array,
    parameters: MetropolisState,
    target: PathTarget,
    measured: tuple[jax.Array, jax.Array],
    edge_prior: EdgePrior,
    *,
    grid: Grid,
    levels: jax.Array,
    tuning: jax.Array,
) -> tuple[jax.Array, MetropolisState, Tally]:
    """Move one target. Its walker comes back holding the log density of its changes alone."""
    flip_key, walk_key = jax.random.split(key)

    def of_changes(parents: jax.Array, position: jax.Array) -> jax.Array:
        return path_log_density(grid, levels, target, parents, position)[0]

    def of_measurements(position: jax.Array) -> jax.Array:
        weight, squared_error = measured
        return -(weight * position[NOISE] + squared_error * jnp.exp(-position[NOISE])) / 2

    value, slopes = path_log_density(grid, levels, target, parents, parameters.position)
    held = (parents[:, None] == jnp.arange(len(levels))).astype(float)
    parents, walker, flipped = flip_or_swap(
        flip_key, parents, replace(parameters, log_likelihood=value), of_changes, edge_prior
    )
    in_use = jnp.concatenate([jnp.ones(len(RATES), dtype=bool), parents != EMPTY])
    walker, walked = walk(
        walk_key,
        replace(walker, log_likelihood=walker.log_likelihood + of_measurements(walker.position)),
        lambda position: of_changes(parents, position) + of_measurements(position),
        PathPrior.of(len(parents)),
        free=in_use[None],
        tuning=tuning,
    )
    value = walker.log_likelihood - of_measurements(walker.position)
    return (
        parents,
        replace(walker, log_likelihood=value),
        Tally(
            held.sum(axis=0),
            jnp.sign(jnp.nan_to_num(slopes)) @ held,
            jnp.stack([flipped.acceptance, walked.acceptance]),
            flipped.failures + walked.failures,
        ),
    )

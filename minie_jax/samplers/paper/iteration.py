"""The paper's sampler, which draws pseudotimes, trajectories and the network in one stage."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.edges import EMPTY, EdgePrior
from minie_jax.model.measurement import NodeSums
from minie_jax.model.model import Model
from minie_jax.model.parameters import Named
from minie_jax.model.path import PARAMETERS, PathPrior, PathTarget, path_log_density
from minie_jax.samplers.paper.ages import walk_nodes
from minie_jax.samplers.paper.crank_nicolson import crank_nicolson
from minie_jax.samplers.paper.flip_swap import FLIP_NEEDS, flip_or_swap
from minie_jax.samplers.random_walk import MetropolisState, walk, walk_needs
from minie_jax.samplers.stages import Iteration, Stage, State, Tally
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.variates import Variates, draw, needs, repeated

MOVES = ("topology", "gene_parameters", "trajectories")
_FIRST = {"decay": 3.0, "basal": 1.5, "amplitude": 5.0, "diffusion": 0.3, "noise": 0.01}
_OF_PATHS = ("trajectory", "trajectory_step", "log_density")
_OF_TARGETS = ("parents", "log_parameters", "parameter_steps")


def stages(model: Model) -> list[Stage]:
    """List the one stage."""
    owns = (*["node"] * (model.placement is not None), *_OF_PATHS, *_OF_TARGETS)
    return [Stage("joint", owns, _whole, step)]


def _whole(model: Model) -> Model:
    return model


def parameter_names(_model: Model) -> tuple[str, ...]:
    """Name the columns of a state's `log_parameters`."""
    return PARAMETERS


def start(model: Model, _random: np.random.Generator) -> State:
    """Start with only the pinned edges. The first move draws trajectories from its reference."""
    pinned = model.edge_prior.pinned
    first = [*(_FIRST[name] for name in PARAMETERS[:-1]), *np.ones(pinned.shape[1])]
    log_parameters = np.tile(np.log(first), (len(pinned), 1))
    return {
        **({} if model.placement is None else {"node": model.placement.first}),
        "trajectory": np.zeros((len(pinned), len(model.grid.time))),
        "trajectory_step": np.zeros(()),
        "log_density": np.array(-np.inf),
        "parents": pinned,
        "log_parameters": log_parameters,
        "parameter_steps": np.full(log_parameters.shape, -1.5),
    }


def draws(states: State, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Name what is kept of stacked states."""
    parameters = Named(np.exp(states["log_parameters"]), names)
    return {
        **{name: parameters[name] for name in names},
        "parents": states["parents"],
        "lag": np.zeros(len(parameters.values)),
        "trajectory": states["trajectory"],
    }


def step(model: Model, state: State, iteration: Iteration) -> tuple[State, Tally]:
    """Move the trajectories, the pseudotimes, and then each target's parents and parameters."""
    grid, regulators, cells, block = model.grid, model.regulators, model.placement, iteration.block
    parents, parameters = state["parents"], Named(state["log_parameters"], PARAMETERS)
    node, rates = state.get("node", ()), parameters.exp()
    needed = (
        needs(uniform=(), normal=state["trajectory"].shape),
        needs(uniform=(2, len(node))),
        repeated(len(parents), (FLIP_NEEDS, walk_needs(1, parameters.values.shape[1]))),
    )
    for_paths, for_ages, for_targets = draw(iteration.key, needed)

    def sums_at(node: jax.Array) -> NodeSums:
        return model.data.sums if cells is None else cells.sums_at(node)

    def targets(paths: jax.Array) -> PathTarget:
        return PathTarget(paths, regulators.off_level, model.data.counted)

    def log_density(paths: jax.Array) -> jax.Array:
        levels = regulators.at_nodes(paths)
        of_each = vmap_in_blocks(lambda *each: path_log_density(grid, levels, *each)[0], block)
        return of_each(targets(paths), parents, parameters).sum()

    paths, moved = crank_nicolson(
        for_paths,
        MetropolisState(*(state[name] for name in _OF_PATHS)),
        log_density,
        grid=grid,
        sums=sums_at(node),
        diffusion=rates["diffusion"],
        noise=rates["noise"],
        start_variance=model.hyper.paper_start_variance,
        tuning=iteration.tuning,
        block=block,
    )
    if cells is not None:
        node = walk_nodes(for_ages.uniform, node, cells, paths.position, rates["noise"])
    sums, levels = sums_at(node), regulators.at_nodes(paths.position)
    without_time = jnp.where(regulators.is_time, -jnp.inf, model.edge_prior.log_odds)
    sweep = partial(_sweep_target, model=model, levels=levels, tuning=iteration.tuning)
    parents, swept, tally = vmap_in_blocks(sweep, block)(
        for_targets,
        parents,
        parameters,
        state["parameter_steps"],
        targets(paths.position),
        (sums.weight.sum(axis=1), sums.squared_error(paths.position).sum(axis=1)),
        replace(model.edge_prior, log_odds=without_time),
    )
    state = {
        **({} if cells is None else {"node": node}),
        "trajectory": paths.position,
        "trajectory_step": paths.log_step,
        "log_density": swept.log_likelihood.sum(),
        "parents": parents,
        "log_parameters": swept.position,
        "parameter_steps": swept.log_step,
    }
    reported = jnp.arange(len(parents))[:, None] != regulators.rows
    return state, Tally(
        reported * tally.inclusion,
        reported * tally.sign,
        acceptance=jnp.append(tally.acceptance.mean(axis=0), moved.acceptance),
        failures=tally.failures.sum() + moved.failures,
    )


def _sweep_target(
    variates: tuple[Variates, Variates],
    parents: jax.Array,
    parameters: Named,
    log_step: jax.Array,
    target: PathTarget,
    measured: tuple[jax.Array, jax.Array],
    edge_prior: EdgePrior,
    *,
    model: Model,
    levels: jax.Array,
    tuning: jax.Array,
) -> tuple[jax.Array, MetropolisState, Tally]:
    """Move one target. Its state comes back holding the log density of its changes alone."""
    (for_flip, for_walk), grid, hyper = variates, model.grid, model.hyper

    def of_changes(parents: jax.Array, position: jax.Array) -> jax.Array:
        return path_log_density(grid, levels, target, parents, parameters.at(position))[0]

    def of_measurements(position: jax.Array) -> jax.Array:
        (weight, squared_error), log_noise = measured, parameters.at(position)["noise"]
        return -(weight * log_noise + squared_error * jnp.exp(-log_noise)) / 2

    value, slopes = path_log_density(grid, levels, target, parents, parameters)
    held = (parents[:, None] == jnp.arange(len(levels))).astype(float)
    state = MetropolisState(parameters.values, log_step, value)
    parents, state, flipped = flip_or_swap(
        for_flip.uniform, parents, state, of_changes, edge_prior, hyper.paper_relevance
    )
    state, walked = walk(
        for_walk,
        replace(state, log_likelihood=state.log_likelihood + of_measurements(state.position)),
        lambda position: of_changes(parents, position) + of_measurements(position),
        PathPrior.of(hyper, len(parents)),
        free=parameters.in_use(parents != EMPTY)[None],
        tuning=tuning,
    )
    value = state.log_likelihood - of_measurements(state.position)
    return (
        parents,
        replace(state, log_likelihood=value),
        Tally(
            held.sum(axis=0),
            jnp.sign(jnp.nan_to_num(slopes)) @ held,
            jnp.stack([flipped.acceptance, walked.acceptance]),
            flipped.failures + walked.failures,
        ),
    )

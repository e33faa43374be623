"""The default sampler, which integrates each target's trajectory out: its stages and its state."""

import numpy as np

from minie_jax.model.model import Model
from minie_jax.model.parameters import Named, shared_names
from minie_jax.samplers.collapsed.ages import AGES
from minie_jax.samplers.collapsed.network import NETWORK
from minie_jax.samplers.collapsed.trajectory import TRAJECTORIES
from minie_jax.samplers.stages import Stage, State

MOVES = ("gene_parameters", "shared_parameters")


def stages(model: Model) -> list[Stage]:
    """List the stages of the cut posterior, each of which is conditional on those before it."""
    return [*[AGES] * (model.placement is not None), TRAJECTORIES, NETWORK]


def parameter_names(model: Model) -> tuple[str, ...]:
    """Name the columns of a state's `log_parameters`."""
    return model.hierarchy.families


def start(model: Model, random: np.random.Generator) -> State:
    """Start with only the pinned edges, at the given times, and with timings of its own."""
    pinned, hierarchy = model.edge_prior.pinned, model.hierarchy
    genes, slots = pinned.shape
    shared = Named(np.array(hierarchy.shared.loc), shared_names(hierarchy.families))
    shared.values[shared.marks("stimulus_end", "lag")] = random.uniform([0.2, 0], [1, 0.1])
    log_parameters = np.tile(shared.values[hierarchy.family_of(slots)], (genes, 1))
    return {
        **({} if model.placement is None else {"node": model.placement.first}),
        "trajectory": np.zeros((genes, len(model.grid.time))),
        "noise": np.full(genes, 0.02),
        "roughness": np.full(genes, 0.01),
        "parents": pinned,
        "signs": np.ones(pinned.shape),
        "stimulated": np.zeros((genes, model.grid.series_intervals.shape[1]), dtype=bool),
        "log_parameters": log_parameters,
        "parameter_steps": np.full(log_parameters.shape, -0.5),
        "shared": shared.values,
        "shared_steps": np.full(shared.values.shape, -0.3 - np.log(genes) / 2),
    }


def draws(states: State, names: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Name what is kept of stacked states."""
    parameters = Named(np.exp(states["log_parameters"]), names)
    shared = Named(states["shared"], shared_names(names))
    return {
        **{name: parameters[name] for name in names},
        **{name: states[name] for name in ("parents", "signs", "stimulated")},
        "stimulus": np.exp(shared["log_stimulus"]),
        "stimulus_end": shared["stimulus_end"],
        "lag": np.maximum(shared["lag"], 0),
        "noise": states["noise"],
        "trajectory": states["trajectory"],
    }

"""Where the chains start."""

# NumPy arrays stand in for JAX's here, which spares compiling a program for each of them.
# mypy: disable-error-code="arg-type"

import jax
import numpy as np

from minie_jax.chains.model import ChainState, Model
from minie_jax.model import priors
from minie_jax.samplers.random_walk import Walker
from minie_jax.samplers.trajectory import Trajectories


def initial_states(model: Model, seed: int, chains: np.ndarray) -> ChainState:
    """Start chains with only the pinned edges, at the given times, and each at its own lag."""
    genes, slots = model.edge_prior.pinned.shape
    centres = [family.centre for family in priors.FAMILIES.values()]
    log_parameters = np.tile(centres + centres[-1:] * (slots - 1), (genes, 1))
    choices = None if model.placement is None else model.placement.choices
    state = jax.tree.map(
        lambda leaf: np.repeat(np.asarray(leaf)[None], len(chains), axis=0),
        ChainState(
            node=None if choices is None else choices[:, choices.shape[1] // 2],
            trajectories=Trajectories(
                np.zeros(model.sums.total.shape), np.full(genes, 0.02), np.full(genes, 0.01)
            ),
            parents=model.edge_prior.pinned,
            parameters=Walker(log_parameters, np.full(log_parameters.shape, -1.0), np.zeros(genes)),
            shared=Walker(np.array([*centres, 0]), np.full(len(centres) + 1, -1.5), np.zeros(())),
        ),
    )
    state.shared.position[:, -1] = [
        np.random.default_rng([seed, c]).uniform(0, 0.08) for c in chains
    ]
    return state

"""Where some chains stand: all that is needed to go on with them, or to pool them with others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np

from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.model.model import Model
from omicnets.errors import InputError
from omicnets.io.archives import read_archive, read_plain_values, write_archive


@dataclass(frozen=True)
class Checkpoint:
    """The chains after `step` iterations, with the warm-up. Their keys follow from the step."""

    sampler: str
    step: int
    states: Any  # the sampler's, in NumPy arrays with a row for each chain
    running: Posterior  # its last batch may be open
    by_rule: bool  # whether a run without --samples would come this way

    @property
    def posterior(self) -> Posterior:
        """The summaries of a run that ends here."""
        return self.running.closed(SAMPLERS[self.sampler].draws(self.states), self.states.node)

    @classmethod
    def pooled(cls, parts: Sequence["Checkpoint"]) -> "Checkpoint":
        """Put the chains of several, all at one step, in a row."""
        first, states = parts[0], stacked([part.states for part in parts])
        running = Posterior.pooled([part.running for part in parts])
        return cls(first.sampler, first.step, states, running, first.by_rule)

    def save(self, path: Path) -> None:
        """Write it, with each of the states' arrays under its name."""
        leaves = jax.tree.leaves_with_path(self.states)
        states = {_name(place): leaf for place, leaf in leaves}
        write_archive(path, vars(self) | {"states": states})

    @staticmethod
    def step_of(path: Path) -> int:
        """Give the step of a saved one, or 0 if it is missing or damaged."""
        try:
            return read_plain_values(path)["step"]
        except InputError:
            return 0

    @classmethod
    def load(cls, path: Path, model: Model) -> "Checkpoint":
        """Read what was saved for this model."""
        stored = read_archive(path)
        like = SAMPLERS[stored["sampler"]].start(model, np.random.default_rng(0))
        states = jax.tree.map_with_path(lambda place, _: stored["states"][_name(place)], like)
        return cls(**stored | {"states": states, "running": Posterior(**stored["running"])})


def stacked(parts: Sequence[Any]) -> Any:
    """Join pytrees whose arrays have a row for each chain."""
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)


def _name(place: Any) -> str:
    return jax.tree_util.keystr(place, simple=True, separator=".")

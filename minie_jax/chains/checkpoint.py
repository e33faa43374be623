"""Where some chains stand: all that is needed to go on with them, or to pool them with others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.samplers.stages import State


@dataclass(frozen=True)
class Checkpoint:
    """The chains after `step` iterations, with the warm-up. Their keys follow from the step."""

    sampler: str
    step: int
    parameters: tuple[str, ...]  # the names of the columns of `log_parameters`
    states: State  # in NumPy arrays, with a row for each chain and no padding
    running: Posterior  # its last batch may be open
    by_rule: bool  # whether a run without --samples would come this way

    @property
    def posterior(self) -> Posterior:
        """The summaries of a run that ends here."""
        draws = SAMPLERS[self.sampler].draws(self.states, self.parameters)
        return self.running.closed(draws, self.states.get("node"))

    @classmethod
    def pooled(cls, parts: Sequence["Checkpoint"]) -> "Checkpoint":
        """Put the chains of several, all at one step, in a row."""
        running = Posterior.pooled([part.running for part in parts])
        return replace(parts[0], states=stacked([part.states for part in parts]), running=running)


def stacked(parts: Sequence[Any]) -> Any:
    """Join pytrees whose arrays have a row for each chain."""
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)

"""What a sampler is made of: stages, each of which is compiled by itself.

A stage sees only its own state and what the stage before it hands on, never a later one's. So each
can take a run of iterations before the next one starts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax

from minie_jax.model.model import Model

# A chain's arrays, under the names that docs/formats.md gives them in a checkpoint.
State = dict[str, Any]


class Tally(NamedTuple):
    """What the last stage adds to the results in an iteration."""

    inclusion: Any  # (target, source): an unbiased estimate of each edge's probability
    sign: Any  # (target, source)
    acceptance: Any  # for each of the sampler's moves
    failures: Any


class Iteration(NamedTuple):
    """What the driver gives a stage each time."""

    key: jax.Array
    handed: Any  # by the stage before it, if there is one
    tuning: jax.Array  # the rate at which steps adapt: 0 after the warm-up
    block: int  # the number of targets to work on at a time


class Stage(NamedTuple):
    """A group of moves."""

    name: str
    owns: tuple[str, ...]  # its arrays of the state
    given: Callable[[Model], Any]  # the part of the model that its program depends on
    step: Callable[[Any, State, Iteration], tuple[State, Any]]  # also gives what it hands on

"""The two samplers, as the driver sees them: their moves, their cost and how long they run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minie_jax.model.model import Model
from minie_jax.model.padding import bucketed
from minie_jax.samplers.collapsed import iteration as collapsed
from minie_jax.samplers.paper import iteration as joint
from minie_jax.samplers.stages import Stage, State


class Sampler(NamedTuple):
    """A way to draw from a model."""

    padded: Callable[[Model], Model]  # gives the model that its stages work on
    stages: Callable[[Model], list[Stage]]
    start: Callable[[Model, np.random.Generator], State]
    parameter_names: Callable[[Model], tuple[str, ...]]
    draws: Callable[[State, tuple[str, ...]], dict[str, np.ndarray]]
    moves: tuple[str, ...]  # those whose acceptance is tallied
    thinning: int  # iterations in one compiled call; the state after each call is kept
    samples: tuple[int, int]  # the least and the greatest budget of a chain
    work: Callable[[Model], float]  # of an iteration, as a share of a chain's allowance


def _factoring(intervals: int) -> float:
    """Estimate the microseconds of one exact likelihood on one core."""
    return 6 + intervals**2 * (intervals + 300) / 50_000


def _collapsed_work(model: Model) -> float:
    (targets, slots), sources = model.edge_prior.pinned.shape, model.edge_prior.log_odds.shape[-1]
    intervals = len(model.grid.start)
    if model.grid.exact:
        likelihood, column = _factoring(intervals), intervals * (intervals + 60) / 12_000
    else:
        likelihood, column = (
            10 + model.grid.series_intervals.size / 3,
            model.grid.series_intervals.size / 60,
        )
    microseconds = targets * ((5 + 5 * slots) * likelihood + 2 * slots * sources * column)
    if model.placement is not None:
        microseconds += model.placement.statistics.size * len(model.grid.time) / 20_000
    return microseconds / 2.3e6


def _joint_work(model: Model) -> float:
    return 7 * len(model.is_real) * _factoring(len(model.grid.start)) / 10e6


SAMPLERS = {
    "collapsed": Sampler(
        bucketed,
        collapsed.stages,
        collapsed.start,
        collapsed.parameter_names,
        collapsed.draws,
        collapsed.MOVES,
        thinning=10,
        samples=(40, 1_000),
        work=_collapsed_work,
    ),
    "joint": Sampler(
        lambda model: model,  # its genes move together, so padded ones would take part
        joint.stages,
        joint.start,
        joint.parameter_names,
        joint.draws,
        joint.MOVES,
        thinning=100,
        samples=(2_000, 10_000),
        work=_joint_work,
    ),
}

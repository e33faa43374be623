"""Laying a time course out as series of nodes, with each cell or sample at one of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from minie_jax.model.grid import Grid, interval_starts
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.options import Options
from omicnets.errors import InputError, listing
from omicnets.lineages.branches import find_branches
from omicnets.runs.notes import note, warn
from omicnets.timecourse.course import TimeCourse

Mode = Literal["bulk", "capture times", "pseudotime"]

MAX_INTERVALS = 1_000
_FEWEST_CELLS_A_TIME = 10
_AFFORDABLE_INTERVALS = 100  # up to which steps are added between sampling times
_MOST_EXACT_WITHOUT_STEPS = 85  # beyond which the approximation is twice as fast
_NODES_OVER_ALL_BRANCHES, _NODES_A_BRANCH = 80, (8, 30)
_FEWEST_CELLS_A_NODE = 8


@dataclass(frozen=True)
class TimeGrid:
    """The grid, in the user's units.

    A cell that a pseudotime puts on several branches is a member of each. A cell on the trunk of
    branches that were found is one member, with an option on each.
    """

    mode: Mode
    nodes: pd.DataFrame  # series, condition, branch, time
    sample: np.ndarray  # (member,): its row in the time course
    node: np.ndarray  # (member,)
    options: np.ndarray  # (member, branch): its node on each branch that it may lie on, or -1
    steps: int  # intervals between sampling times

    @property
    def time(self) -> np.ndarray:
        """Each node's time, or pseudotime."""
        return self.nodes["time"].to_numpy()

    @property
    def series(self) -> np.ndarray:
        """Each node's series."""
        return self.nodes["series"].to_numpy()

    @property
    def start(self) -> np.ndarray:
        """The node at the start of each interval."""
        return interval_starts(self.series)

    @property
    def duration(self) -> float:
        """The length of the longest series: the model's unit of time."""
        return float(self.nodes.groupby("series")["time"].agg(np.ptp).max())

    @property
    def model_time(self) -> np.ndarray:
        """Each node's time in that unit, from the first."""
        return (self.time - self.time.min()) / self.duration

    @property
    def places_cells(self) -> bool:
        """Whether each cell's age is inferred."""
        return self.mode == "capture times" and self.steps > 1

    @property
    def is_exact(self) -> bool:
        """Whether the likelihood is. Only a long design is approximated, never the added steps."""
        return self.steps > 1 or len(self.start) <= _MOST_EXACT_WITHOUT_STEPS

    def for_kernels(self, hyper: Hyperparameters) -> Grid:
        """Give the grid as plain arrays."""
        return Grid.of(
            self.model_time, self.series, hyper.model_error_duration, exact=self.is_exact
        )

    def at_nodes(self, of_samples: np.ndarray) -> np.ndarray:
        """Average samples-by-columns values at each node, and interpolate where it has none."""
        means = pd.DataFrame(of_samples[self.sample]).groupby(self.node).mean()
        # Empty nodes are evenly spaced, and lie between two of their own series that are not.
        return means.reindex(self.nodes.index).astype(float).interpolate().to_numpy()

    def forks(self) -> np.ndarray:
        """Mark the intervals between two captures across which a branch parts from or joins others.

        Some cells have chosen before their clusters stand apart, so the mean jumps there.
        """
        open_to = self.options >= 0
        company = pd.Series(open_to.sum(axis=1).repeat(open_to.sum(axis=1)), self.options[open_to])
        company = company.groupby(level=0).first().reindex(self.nodes.index)
        return company.ffill().to_numpy()[self.start] != company.bfill().to_numpy()[self.start + 1]

    def repeated_intervals(self) -> np.ndarray:
        """Mark the intervals on a trunk that an earlier branch already has."""
        repeats = pd.Series(self.sample).duplicated().groupby(self.node).mean()
        is_repeat = repeats.reindex(self.nodes.index, fill_value=0).to_numpy() > 0.5
        return is_repeat[self.start] & is_repeat[self.start + 1]


class _Series(NamedTuple):
    condition: str
    branch: str
    times: np.ndarray  # of its nodes


class _Members(NamedTuple):
    samples: np.ndarray
    options: np.ndarray  # as in TimeGrid


def lay_out(course: TimeCourse, options: Options, *, bulk: bool) -> TimeGrid:
    """Make each condition, or each branch of each condition, a series."""
    if course.pseudotime is not None:
        if bulk:
            raise InputError("Bulk samples have exact times. Drop either --bulk or --pseudotime.")
        time_grid = _along_branches(course, course.pseudotime)
    else:
        assert course.time is not None
        time_grid = _at_sampling_times(course, course.time, options, bulk)
    if len(time_grid.start) > MAX_INTERVALS:
        raise InputError(
            f"The series have {len(time_grid.start):,} intervals between times, past the limit of "
            f"{MAX_INTERVALS:,}. Use fewer conditions, or round the times so that samples pool."
        )
    if not time_grid.is_exact:
        count = len(time_grid.start)
        note(f"The series have {count:,} intervals, so the likelihood is approximated.")
    return time_grid


def _at_sampling_times(
    course: TimeCourse, time: np.ndarray, options: Options, bulk: bool
) -> TimeGrid:
    sizes = pd.Series(time).groupby([course.condition, time]).size()
    if not bulk and sizes.median() < _FEWEST_CELLS_A_TIME:
        raise InputError(
            f"A typical time has only {sizes.median():g} samples, too few for single cells. "
            "Add --bulk if they are bulk samples, or give the cells' order with --pseudotime."
        )
    samples = {name: np.flatnonzero(course.condition == name) for name in course.conditions}
    on_branch = {
        name: find_branches(course.values[rows], time[rows])
        if options.branches and not bulk
        else np.ones((len(rows), 1), dtype=bool)
        for name, rows in samples.items()
    }
    intervals = sum((len(sizes[name]) - 1) * on_branch[name].shape[1] for name in samples)
    # Only a sampler that carries the trajectories has any use for nodes between bulk samples.
    most = 1 if bulk and options.sampler == "collapsed" else options.steps
    steps = int(np.clip(_AFFORDABLE_INTERVALS // intervals, 1, most))
    series: list[_Series] = []
    members = []
    for name, rows in samples.items():
        captures, capture = np.unique(time[rows], return_inverse=True)
        places = np.arange((len(captures) - 1) * steps + 1) / steps
        times = np.interp(places, np.arange(len(captures)), captures)
        branches = np.arange(on_branch[name].shape[1])
        nodes = _count_nodes(series) + branches * len(times) + steps * capture[:, None]
        members.append(_Members(rows, np.where(on_branch[name], nodes, -1)))
        series += [_Series(name, str(n + 1) if branches.any() else "", times) for n in branches]
        if branches.any():
            cells = "The cells" if len(samples) == 1 else f"The cells of {name}"
            note(f"{cells} split into {len(branches)} branches, which are modelled side by side.")
    return _end_to_end("bulk" if bulk else "capture times", series, members, steps)


def _along_branches(course: TimeCourse, pseudotime: np.ndarray) -> TimeGrid:
    on_branch = {
        (condition, branch): np.flatnonzero((course.condition == condition) & ~np.isnan(column))
        for condition in course.conditions
        for branch, column in zip(course.branches, pseudotime.T, strict=True)
    }
    on_branch = {name: samples for name, samples in on_branch.items() if len(samples)}
    most = int(np.clip(_NODES_OVER_ALL_BRANCHES // len(on_branch), *_NODES_A_BRANCH))
    series: list[_Series] = []
    members, too_small = [], []
    for (condition, branch), samples in on_branch.items():
        values = pseudotime[samples, course.branches.index(branch)]
        node = _binned(values, min(most, len(samples) // _FEWEST_CELLS_A_NODE))
        if node.max() == 0:
            too_small.append(branch if len(course.conditions) == 1 else f"{branch} ({condition})")
        else:
            times = np.bincount(node, values) / np.bincount(node)
            members.append(_Members(samples, _count_nodes(series) + node[:, None]))
            series.append(_Series(condition, branch, times))
    if not any(len(each.times) > 2 for each in series):
        raise InputError(
            f"No branch has the {3 * _FEWEST_CELLS_A_NODE} cells that a pseudotime needs. "
            "For a few samples at known times, give those with --obs and add --bulk."
        )
    if too_small:
        warn(f"Left out branches with too few cells to show a course: {listing(too_small)}.")
    return _end_to_end("pseudotime", series, members, 1)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Put values in bins between equal width and equal size. Ties share one; none is empty."""
    distinct, position = np.unique(values, return_inverse=True)
    if len(distinct) <= bins:
        return position
    if bins < 2:
        return np.zeros_like(position)
    rank = pd.Series(values).rank().to_numpy()
    blend = ((values - values.min()) / np.ptp(values) + (rank - rank.min()) / np.ptp(rank)) / 2
    return np.unique(np.minimum((blend * bins).astype(int), bins - 1), return_inverse=True)[1]


def _count_nodes(series: list[_Series]) -> int:
    return sum(len(each.times) for each in series)


def _end_to_end(mode: Mode, series: list[_Series], members: list[_Members], steps: int) -> TimeGrid:
    """Join the series, and deal the members with several options out among them in turn."""
    conditions, branches, times = zip(*series, strict=True)
    index = np.repeat(np.arange(len(series)), [len(each) for each in times])
    table = {
        "series": index,
        "condition": np.array(conditions, dtype=object)[index],
        "branch": np.array(branches, dtype=object)[index],
        "time": np.concatenate(times),
    }
    widest = max(each.options.shape[1] for each in members)
    options = np.vstack(
        [
            np.pad(each.options, ((0, 0), (0, widest - each.options.shape[1])), constant_values=-1)
            for each in members
        ]
    )
    turn = pd.DataFrame(options).groupby(list(range(widest))).cumcount().to_numpy()
    node = np.sort(options)[np.arange(len(options)), -1 - turn % (options >= 0).sum(axis=1)]
    samples = np.concatenate([each.samples for each in members])
    return TimeGrid(mode, pd.DataFrame(table), samples, node, options, steps)

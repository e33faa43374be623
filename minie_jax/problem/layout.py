"""Laying a time course out as series of nodes, with each cell or sample at one of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from minie_jax.model.grid import interval_starts
from omicnets.errors import InputError, listing
from omicnets.notes import warn
from omicnets.timecourse import TimeCourse

Mode = Literal["bulk", "capture times", "pseudotime"]

MAX_INTERVALS = 1_000
_FEWEST_CELLS_A_TIME = 10
_STEPS_BETWEEN_CAPTURES = 3
_AFFORDABLE_INTERVALS = 100
_NODES_OVER_ALL_BRANCHES, _NODES_A_BRANCH = 80, (8, 30)
_FEWEST_CELLS_A_NODE = 8


@dataclass(frozen=True)
class Layout:
    """The grid, in the user's units. A cell on several branches is a member of each."""

    mode: Mode
    nodes: pd.DataFrame  # series, condition, branch, time
    sample: np.ndarray  # (member,): its row in the time course
    node: np.ndarray  # (member,)
    steps: int = 1  # intervals between capture times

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

    def at_nodes(self, of_samples: np.ndarray) -> np.ndarray:
        """Average samples-by-columns values at each node, and interpolate where it has none."""
        means = pd.DataFrame(of_samples[self.sample]).groupby(self.node).mean()
        # Empty nodes are evenly spaced, and lie between two of their own series that are not.
        return means.reindex(self.nodes.index).astype(float).interpolate().to_numpy()

    def repeated_intervals(self) -> np.ndarray:
        """Mark the intervals on a trunk that an earlier branch already has."""
        repeats = pd.Series(self.sample).duplicated().groupby(self.node).mean()
        is_repeat = repeats.reindex(self.nodes.index, fill_value=0).to_numpy() > 0.5
        return is_repeat[self.start] & is_repeat[self.start + 1]


def lay_out(course: TimeCourse, *, bulk: bool) -> Layout:
    """Make each condition, or each branch of each condition, a series."""
    if course.pseudotime is not None:
        if bulk:
            raise InputError("Bulk samples have exact times. Drop either --bulk or --pseudotime.")
        layout = _along_branches(course, course.pseudotime)
    else:
        assert course.time is not None
        layout = _at_sampling_times(course, course.time, bulk)
    if len(layout.start) > MAX_INTERVALS:
        raise InputError(
            f"The series have {len(layout.start):,} intervals between times, past the limit of "
            f"{MAX_INTERVALS:,}. Use fewer conditions, or round the times so that samples pool."
        )
    return layout


def _at_sampling_times(course: TimeCourse, time: np.ndarray, bulk: bool) -> Layout:
    sizes = pd.Series(time).groupby([course.condition, time]).size()
    if not bulk and sizes.median() < _FEWEST_CELLS_A_TIME:
        raise InputError(
            f"A typical time has only {sizes.median():g} samples, too few for single cells. "
            "Add --bulk if they are bulk samples, or give the cells' order with --pseudotime."
        )
    intervals = len(sizes) - len(course.conditions)
    steps = (
        1 if bulk else int(np.clip(_AFFORDABLE_INTERVALS // intervals, 1, _STEPS_BETWEEN_CAPTURES))
    )
    series = []
    for condition in course.conditions:
        samples = np.flatnonzero(course.condition == condition)
        captures, capture = np.unique(time[samples], return_inverse=True)
        places = np.arange((len(captures) - 1) * steps + 1) / steps
        times = np.interp(places, np.arange(len(captures)), captures)
        series.append((condition, "", times, samples, capture * steps))
    return _end_to_end("bulk" if bulk else "capture times", series, steps)


def _along_branches(course: TimeCourse, pseudotime: np.ndarray) -> Layout:
    members = {
        (condition, branch): np.flatnonzero((course.condition == condition) & ~np.isnan(column))
        for condition in course.conditions
        for branch, column in zip(course.branches, pseudotime.T, strict=True)
    }
    members = {name: samples for name, samples in members.items() if len(samples)}
    most = int(np.clip(_NODES_OVER_ALL_BRANCHES // len(members), *_NODES_A_BRANCH))
    series, too_small = [], []
    for (condition, branch), samples in members.items():
        values = pseudotime[samples, course.branches.index(branch)]
        node = _binned(values, min(most, len(samples) // _FEWEST_CELLS_A_NODE))
        if node.max() == 0:
            too_small.append(branch if len(course.conditions) == 1 else f"{branch} ({condition})")
        else:
            times = np.bincount(node, values) / np.bincount(node)
            series.append((condition, branch, times, samples, node))
    if not any(len(times) > 2 for _, _, times, _, _ in series):
        raise InputError(
            f"No branch has the {3 * _FEWEST_CELLS_A_NODE} cells that a pseudotime needs. "
            "For a few samples at known times, give those with --obs and add --bulk."
        )
    if too_small:
        warn(f"Left out branches with too few cells to show a course: {listing(too_small)}.")
    return _end_to_end("pseudotime", series, 1)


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


def _end_to_end(
    mode: Mode, series: list[tuple[str, str, np.ndarray, np.ndarray, np.ndarray]], steps: int
) -> Layout:
    """Join series, each a condition, a branch, node times, samples and the samples' nodes."""
    conditions, branches, times, samples, nodes = zip(*series, strict=True)
    sizes = [len(each) for each in times]
    index = np.repeat(np.arange(len(series)), sizes)
    table = {
        "series": index,
        "condition": np.array(conditions, dtype=object)[index],
        "branch": np.array(branches, dtype=object)[index],
        "time": np.concatenate(times),
    }
    firsts = np.repeat(np.cumsum([0, *sizes[:-1]]), [len(each) for each in samples])
    return Layout(
        mode, pd.DataFrame(table), np.concatenate(samples), firsts + np.concatenate(nodes), steps
    )

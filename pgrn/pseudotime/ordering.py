"""Each condition's pseudotime, from its start and by the chosen method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicnets.compute.stats import principal_components
from omicnets.errors import InputError, listing
from omicnets.names import match_name
from omicnets.runs.notes import counted, note, warn
from omicnets.timecourse import sample_sheet
from omicnets.timecourse.conditions import ONLY_CONDITION
from omicnets.timecourse.course import TimeCourse
from pgrn.pseudotime.diffusion import diffusion_pseudotime
from pgrn.pseudotime.paga import paga
from pgrn.pseudotime.phate import phate
from pgrn.pseudotime.slingshot import slingshot
from pgrn.pseudotime.start import Start, agreement, first_component

FEWEST_CELLS = 20
_COMPONENTS = 50
_TRIED = ("slingshot", "diffusion", "pca")
_AS_GOOD = 0.05  # a method that agrees with capture time within this of the best
_POOR_AGREEMENT = 0.3


@dataclass(frozen=True)
class Ordering:
    """The cells' pseudotime, and how it came about."""

    pseudotime: pd.DataFrame  # cells by branches; NaN is off the branch
    places: np.ndarray  # on their condition's first two principal components
    methods: dict[str, str]  # by condition
    agreement: dict[str, float]  # Spearman's correlation with capture time, where there is one

    def of(self, course: TimeCourse) -> TimeCourse:
        """Give the course with this pseudotime."""
        branches = list(self.pseudotime.columns)
        return replace(course, pseudotime=self.pseudotime.to_numpy(), branches=branches)


def find_starts(course: TimeCourse, roots: Sequence[str]) -> dict[str, Start]:
    """Tell where each condition begins, and refuse one whose direction would be a guess."""
    names = list(course.samples)
    cells = {}
    for root in roots:
        name = match_name(root, names, what="cell", origin="--root")
        if names.count(name) > 1:
            raise InputError(
                f"--root: several cells are named {name}. Give them names of their own."
            )
        cells[name] = course.samples == name
    starts = {}
    for condition in course.conditions:
        inside = course.condition == condition
        own = {name: int(at[inside].argmax()) for name, at in cells.items() if at[inside].any()}
        time = course.time[inside] if _has_times(course, inside) else None  # type: ignore[index]
        if len(own) > 1:
            raise InputError(f"--root: {listing(own)} are of one condition. Name one for each.")
        if not own and time is None:
            raise InputError(
                f"Nothing tells where {_described(condition)} begins. Name its first cell with "
                "--root, give two or more capture times with --obs, or give --pseudotime FILE."
            )
        starts[condition] = Start(next(iter(own.values()), None), time)
    return starts


def read_clusters(course: TimeCourse, column: str) -> np.ndarray:
    """Read each cell's cluster from the sample sheet."""
    if (sheet := course.sheet) is None:
        raise InputError("--clusters names a column of the sample sheet. Give one with --obs.")
    rows = sample_sheet.join(list(course.samples), sheet, "the matrix")
    return np.array(sheet.take(rows).text(sheet.require(column, "Correct --clusters.")))


def order_cells(
    course: TimeCourse,
    starts: dict[str, Start],
    method: str,
    clusters: np.ndarray | None,
    seed: int,
) -> Ordering:
    """Infer a pseudotime for each condition that has a start, or else take the course's own."""
    places, parts, methods, agreements = np.zeros((len(course.samples), 2)), [], {}, {}
    for condition in course.conditions:
        inside = np.flatnonzero(course.condition == condition)
        cells = principal_components(course.values[inside], _COMPONENTS if starts else 2)
        places[inside, : cells.shape[1]] = cells[:, :2]
        if course.pseudotime is not None:
            methods[condition] = "given"
            ages = pd.DataFrame(course.pseudotime[inside], inside, course.branches)
        else:
            _require_orderable(cells, condition)
            labels = None if clusters is None else _labels(clusters[inside], condition)
            methods[condition], found = _inferred(cells, starts[condition], method, labels, seed)
            found = (found - np.nanmin(found)) / (np.nanmax(found) - np.nanmin(found))
            ages = pd.DataFrame(found, inside).rename(columns=lambda at: f"branch{at + 1}")
        parts.append(ages)
        if _has_times(course, inside):
            agreements[condition] = _agreement(ages.to_numpy(), course.time[inside])  # type: ignore[index]
        _announce(condition, methods[condition], ages, agreements.get(condition))
    return Ordering(pd.concat(parts).sort_index(), places, methods, agreements)


def order_samples(course: TimeCourse) -> Ordering:
    """Take bulk samples in the order of their times."""
    components = principal_components(course.values, 2)
    places = np.pad(components, ((0, 0), (0, 2 - components.shape[1])))
    return Ordering(pd.DataFrame({"time": course.time}), places, {}, {})


def _inferred(
    cells: np.ndarray, start: Start, method: str, labels: np.ndarray | None, seed: int
) -> tuple[str, np.ndarray]:
    """Run a method. `auto` takes the first that follows capture time about as well as any."""
    if method == "auto" and (start.time is None or labels is not None):
        method = _TRIED[0]
    if method != "auto":
        return method, _run(method, cells, start, labels, seed)
    assert start.time is not None
    found = {name: _run(name, cells, start, None, seed) for name in _TRIED}
    agreements = {name: _agreement(ages, start.time) for name, ages in found.items()}
    best = max(agreements.values())
    if best < _POOR_AGREEMENT and start.cell is None:
        return "capture time", start.time[:, None]
    chosen = next(name for name in _TRIED if agreements[name] >= best - _AS_GOOD)
    return chosen, found[chosen]


def _run(
    method: str, cells: np.ndarray, start: Start, labels: np.ndarray | None, seed: int
) -> np.ndarray:
    match method:
        case "slingshot":
            return slingshot(cells, start, labels)
        case "paga":
            return paga(cells, start, labels, seed)
        case "phate":
            return phate(cells, start, seed)
        case "diffusion":
            return diffusion_pseudotime(cells, start)
    return first_component(cells, start)


def _has_times(course: TimeCourse, cells: np.ndarray) -> bool:
    return course.time is not None and bool(np.ptp(course.time[cells]))


def _agreement(ages: np.ndarray, time: np.ndarray) -> float:
    return round(float(agreement(np.nanmean(ages, axis=1), time)[0]), 4)


def _require_orderable(cells: np.ndarray, condition: str) -> None:
    if len(cells) < FEWEST_CELLS or not cells.size:
        raise InputError(
            f"A pseudotime needs {FEWEST_CELLS} cells that differ, and {_described(condition)} has "
            f"{len(cells) if cells.size else 'none'}. Check --condition (a condition is a whole "
            "time series). For bulk samples, use minie infer --bulk."
        )


def _labels(clusters: np.ndarray, condition: str) -> np.ndarray:
    names, labels = np.unique(clusters, return_inverse=True)
    if not 2 <= len(names) <= len(clusters) // 5:
        raise InputError(
            f"--clusters splits {_described(condition)} into {counted(len(names), 'cluster')}. "
            "Name a column with two or more, of several cells each."
        )
    return labels


def _described(condition: str) -> str:
    return "the course" if condition == ONLY_CONDITION else f"the condition {condition}"


def _announce(condition: str, method: str, ages: pd.DataFrame, agrees: float | None) -> None:
    course = _described(condition)
    if method == "capture time":
        warn(f"No pseudotime of {course} follows capture time, so capture time itself was used.")
        return
    branches = counted(int(ages.notna().any().sum()), "branch", "branches")
    text = f"The pseudotime of {course} ({method}) has {branches}"
    if agrees is None:
        note(f"{text}.")
    elif agrees >= _POOR_AGREEMENT:
        note(f"{text}, and a rank correlation of {agrees:.2f} with capture time.")
    else:
        warn(
            f"{text}, and a rank correlation of only {agrees:.2f} with capture time. "
            "Directions may be wrong: check any --root, or try another --pseudotime."
        )

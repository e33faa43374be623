"""Reading bulk metabolites, and the reactions that feed them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.matrices import load_matrix, require_finite
from omicnets.io.matrix import Merging, Reading
from omicnets.io.sheets import keyed
from omicnets.io.tables import Table, TableSource
from omicnets.names import match_names, require_unique
from omicnets.runs.notes import note, warn
from omicnets.timecourse import sample_sheet
from omicnets.timecourse.conditions import ONLY_CONDITION, read_conditions
from omicnets.timecourse.course import TimeCourse
from omicnets.timecourse.time_labels import read_times


@dataclass(frozen=True)
class Metabolites:
    """Measured levels in the user's units, with a sorted row for each sample."""

    samples: pd.DataFrame  # indexed by condition and time; NaN is a gap

    @property
    def names(self) -> list[str]:
        """The metabolites, sorted."""
        return list(self.samples.columns)

    @property
    def means(self) -> pd.DataFrame:
        """The mean of the replicates at each condition and time."""
        return self.samples.groupby(level=[0, 1]).mean()

    @property
    def centre(self) -> np.ndarray:
        """The average of each metabolite's means."""
        return self.means.mean().to_numpy()

    @property
    def span(self) -> np.ndarray:
        """The range of each metabolite's means."""
        return (self.means.max() - self.means.min()).to_numpy()

    @property
    def noise(self) -> pd.Series:
        """The typical variance of a mean, from its replicates: 0 where there are none."""
        groups = self.samples.groupby(level=[0, 1])
        return (groups.var().mean() * (1 / groups.count().replace(0, np.nan)).mean()).fillna(0)


def read_metabolites(
    source: TableSource, course: TimeCourse, merge_repeats: Merging | None = None
) -> Metabolites:
    """Read a table that has its own times and conditions, or ids that the sample sheet knows."""
    if course.time is None or course.sheet is None:
        raise InputError("Metabolites are matched to cells by time. Give capture times with --obs.")
    time, condition = course.design_columns
    reading = Reading(
        merge_repeats=merge_repeats,
        sheets=[course.sheet],
        needs_samples=False,
        design=(time, *condition.split("+")),
        ignored=(*filter(None, course.sheet.header), "rep"),
    )
    matrix = load_matrix(source, "metabolites", reading)
    sheet, values = matrix.sheet, matrix.values
    expected = {title.casefold() for title in reading.design}
    others = [] if sheet is None else [t for t in sheet.header if t and t in reading.ignored]
    if others := [title for title in others if title.casefold() not in expected]:
        note(f"{matrix.origin}: {listing(others)} describe the samples, as in the sample sheet.")
    if sheet is None or sheet.find(time) is None:
        try:
            rows = sample_sheet.join(matrix.rows, keyed(course.sheet, matrix.rows), matrix.origin)
        except InputError as fault:
            raise InputError(
                f"{matrix.origin} needs a column {time!r}, or the sample sheet's ids in its first "
                "column. It has neither."
            ) from fault
        sheet, values = course.sheet.take(rows[rows >= 0]), matrix.values[rows >= 0]
    require_unique(matrix.columns, what="metabolite", origin=matrix.origin)
    require_finite(matrix)
    times = read_times(sheet, sheet.require(time, "Correct --time."), course.time_unit).values
    own = [course.shared_starts.get(name or "", name) for name in _conditions(sheet, course)]
    conditions = pd.Series(own, dtype=object).explode()
    rows = conditions.index.to_numpy()
    index = pd.MultiIndex.from_arrays([list(conditions), times[rows]], names=["condition", "time"])
    samples = pd.DataFrame(values[rows], index, matrix.columns, dtype=float).sort_index(axis=1)
    samples = samples[index.get_level_values(0).notna()]
    samples = samples.iloc[np.lexsort(samples.to_numpy().T)].sort_index(kind="stable")
    series = [name for name in course.conditions if name not in course.shared_starts]
    return _usable(samples, course.time, series, matrix.origin)


def _conditions(sheet: Table, course: TimeCourse) -> list[str | None]:
    """Give each row's condition as the expression data spell it, or None if they lack it."""
    title = course.design_columns[1]
    if len(course.conditions) == 1 and sheet.find(title) is None:
        return [course.conditions[0]] * len(sheet)
    labels = read_conditions(sheet, title, "Say which condition each row is from.")
    if course.conditions == [ONLY_CONDITION] and len(set(labels)) == 1:
        return [ONLY_CONDITION] * len(sheet)
    known = sorted({*course.conditions, *course.shared_starts})
    spelling = match_names(labels, known, what="conditions", origin=sheet.origin)
    return [spelling.get(label) for label in labels]


def _usable(
    samples: pd.DataFrame, cell_times: np.ndarray, conditions: list[str], origin: str
) -> Metabolites:
    times = samples.index.get_level_values("time")
    first, last = cell_times.min(), cell_times.max()
    if times[(times >= first) & (times <= last)].nunique() < 2:
        raise InputError(
            f"{origin}: fewer than two of its times ({listing(f'{t:g}' for t in times.unique())}) "
            f"lie among the genes' ({first:g} to {last:g}). Give both in one unit, from one start."
        )
    if absent := [name for name in conditions if name not in samples.index.get_level_values(0)]:
        warn(f"{origin} has no samples of {listing(absent)}; there, metabolites follow from genes.")
    varies = Metabolites(samples).span > 0
    if not varies.any():
        raise InputError(f"{origin}: no metabolite changes between times. Check the table.")
    if not varies.all():
        warn(f"Set aside metabolites that never change: {listing(samples.columns[~varies], 20)}.")
    samples = samples.loc[:, varies]
    if gaps := int(samples.isna().to_numpy().sum()):
        note(f"{origin}: {gaps:,} of {samples.size:,} values are missing, and carry no weight.")
    return Metabolites(samples)

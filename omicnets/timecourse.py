"""Cells or samples with their time, condition and branch, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
import pandas as pd

from omicnets import design
from omicnets.errors import InputError, listing, require_choice
from omicnets.io.matrices import Matrix, MatrixSource, load_matrix, require_finite
from omicnets.io.name_lists import NameSource, select_names
from omicnets.io.sizes import surely_more_features
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.names import require_unique, warn_of_dates
from omicnets.notes import note, warn
from omicnets.preprocess.blocks import column_blocks, dense, group_means
from omicnets.preprocess.scale import Scale, Scaling, choose_scaling
from omicnets.times import read_times

MIN_TIMES = 3


@dataclass(frozen=True)
class TimeCourse:
    """Expression over time, in an order that does not depend on the order of any input.

    Every array has a row for each sample (or cell). There is a time or a pseudotime, unless
    the cells are to be ordered from a root.
    """

    values: np.ndarray  # samples by genes, on the scale to model; NaN is a gap
    genes: list[str]
    samples: np.ndarray
    condition: np.ndarray
    time: np.ndarray | None
    time_unit: str
    pseudotime: np.ndarray | None  # samples by branches; NaN is off the branch
    branches: list[str]
    perturbations: pd.DataFrame
    scale: Scale
    set_aside: list[str]  # genes that never change
    sheet: Table | None  # as given, for joining other layers
    design_columns: tuple[str, str]  # the titles of the time and condition columns
    # If asked for: the means of the genes that are not modelled, by condition and time.
    other_genes: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions, sorted."""
        return sorted(set(self.condition))

    def contents(self) -> tuple[object, ...]:
        """Give all that an inference can depend on, for telling one run from another."""
        return (
            self.values,
            self.genes,
            self.condition,
            self.time,
            self.pseudotime,
            self.perturbations,
        )

    def take(self, rows: np.ndarray) -> "TimeCourse":
        """Select samples by position or by mask."""
        return replace(
            self,
            values=self.values[rows],
            samples=self.samples[rows],
            condition=self.condition[rows],
            time=None if self.time is None else self.time[rows],
            pseudotime=None if self.pseudotime is None else self.pseudotime[rows],
            perturbations=self.perturbations.iloc[rows].reset_index(drop=True),
        )


def load_time_course(
    data: MatrixSource,
    *,
    obs: TableSource | None = None,
    time: str | None = None,
    condition: str | None = None,
    pseudotime: TableSource | pd.Series | None = None,
    perturbations: Sequence[str] = (),
    genes: NameSource | None = None,
    scale: Scale | None = None,
    features_in: design.Axis | None = None,
    max_genes: int | None = None,
    roots: Sequence[str] | None = None,
    average_others: bool = False,
) -> TimeCourse:
    """Read, join and check a time course. The caller's data is left unchanged.

    Parameters
    ----------
    data
        An AnnData, a data frame, or the path of an h5ad, 10x folder or h5, CSV, TSV or xlsx.
    obs
        The sample sheet, joined on its first column or index. An AnnData brings its own.
    time, condition
        Columns of the sheet, by default `time` and, if it exists, `condition`.
    pseudotime
        A row for each cell and a column for each branch. With it, no sheet is needed.
    perturbations
        Columns of the sheet that hold the levels of perturbations.
    genes
        The genes to keep: by default, all, or those that `minie prepare` chose.
        Sequencing depth is still taken from all of them.
    scale
        What the values are. By default counts are recognised, and anything else is left as it is.
    features_in
        The axis of a table that holds the genes, should the samples' names not settle it.
    max_genes
        The most genes that the method can take.
    roots
        Given by a method that orders the cells itself, and so needs no three times: the names of
        any cells that it starts from. With one, it needs no times at all.
    average_others
        Also keep the course of the genes that `genes` leaves out.
    """
    require_choice("--scale", scale, get_args(Scale))
    require_choice("--features-in", features_in, get_args(design.Axis))
    columns = (time or "time", condition or "condition")

    def sample_names() -> list[str]:
        tables = [t for t in (obs, pseudotime) if t is not None and not isinstance(t, pd.Series)]
        return [*(roots or ()), *(name for t in tables for name in load_table(t, "obs").text(0))]

    if (
        max_genes
        and genes is None
        and surely_more_features(data, max_genes, features_in, sample_names, columns)
    ):
        raise _too_many_genes(str(data), max_genes)
    matrix = load_matrix(data, "expression", (*columns, *perturbations) if obs is None else columns)
    sheet = whole_sheet = matrix.sheet if obs is None else load_keyed(obs, "obs", matrix)
    order = None if pseudotime is None else load_keyed(pseudotime, "pseudotime", matrix)
    needs_times = order is None and not roots
    other_clocks = ", or an order of the cells with --pseudotime"
    other_clocks = other_clocks if roots is None else f", the first cell with --root{other_clocks}"
    if sheet is None and (needs_times or time or condition or perturbations):
        raise InputError(
            f"{matrix.origin} comes with no times or conditions. Give a sample sheet with --obs"
            f"{other_clocks if needs_times else ''}."
        )
    if sheet is None and order is None:
        matrix = design.with_roots_in_rows(matrix, roots or (), features_in)
    else:
        matrix, sheet, order = join_tables(matrix, sheet, order, features_in)
    kept = _chosen_genes(matrix, genes, max_genes)
    require_finite(matrix)
    scaling = choose_scaling(matrix.values, scale, matrix.origin)
    values = scaling.applied(dense(matrix.values[:, kept]))

    remedy = f"Give the column of times with --time{'' if time else other_clocks}."
    time = time or ("time" if needs_times else None)
    course = read_design(
        replace(matrix, sheet=sheet), whole_sheet, time, condition, remedy, perturbations
    )
    branches, ordering = ([], None) if order is None else design.read_pseudotime(order)
    course = replace(
        course,
        values=values,
        genes=[matrix.columns[at] for at in kept],
        pseudotime=ordering,
        branches=branches,
        scale=scaling.scale,
    )
    if average_others and course.time is not None:
        course = replace(course, other_genes=_means_of_others(matrix, scaling, course))
    clock = order or sheet or matrix
    course = _placeable(course, clock.origin)
    if roots is None or order is not None:
        course = _long_enough(course, clock.origin)
    return _in_standard_order(_without_constants(course, matrix.origin))


def read_design(
    matrix: Matrix,
    whole_sheet: Table | None,
    time: str | None,
    condition: str | None,
    remedy: str,
    perturbations: Sequence[str] = (),
) -> TimeCourse:
    """Give a course with no genes yet, from a matrix's own sheet. A column named must exist."""
    sheet, count = matrix.sheet, len(matrix.rows)
    times, conditions, levels = None, np.full(count, design.ONLY_CONDITION, dtype=object), {}
    if sheet is None and (time or condition):
        raise InputError(f"{matrix.origin} has no times or conditions. Give a sheet with --obs.")
    if sheet is not None:
        if (column := sheet.require(time, remedy) if time else sheet.find("time")) is not None:
            times = read_times(sheet, column)
        column = sheet.require(condition, "Correct --condition.") if condition else None
        if (column := column if condition else sheet.find("condition")) is not None:
            conditions = design.read_conditions(sheet, column)
        for name in sorted(perturbations):
            column = sheet.require(name, "Correct --perturbation.")
            levels[sheet.header[column]] = design.read_perturbation(sheet, column)
    return TimeCourse(
        values=np.empty((count, 0), dtype=np.float32),
        genes=[],
        samples=np.array(matrix.rows, dtype=object),
        condition=conditions,
        time=None if times is None else times.values,
        time_unit="" if times is None else times.unit,
        pseudotime=None,
        branches=[],
        perturbations=pd.DataFrame(levels, index=range(count)),
        scale="as-is",
        set_aside=[],
        sheet=whole_sheet,
        design_columns=(time or "time", condition or "condition"),
    )


def load_keyed(source: TableSource | pd.Series, role: str, matrix: Matrix) -> Table:
    """Open a table whose rows name samples: a frame does so in its index or its first column."""
    if isinstance(source, pd.Series):
        return load_table(source.to_frame(source.name or role), role, index_is_id=True)
    table = load_table(source, role)
    if isinstance(source, pd.DataFrame):
        names, firsts = {*matrix.rows, *matrix.columns}, table.text(0, allow_blank=True)
        if len(set(firsts)) < len(firsts) or names.isdisjoint(firsts):
            return load_table(source, role, index_is_id=True)
    return table


def join_tables(
    matrix: Matrix, sheet: Table | None, order: Table | None, features_in: design.Axis | None
) -> tuple[Matrix, Table | None, Table | None]:
    """Keep the samples that every table describes, with the tables' rows in the matrix's order."""
    tables = [table for table in (sheet, order) if table is not None]
    matrix = design.with_samples_in_rows(matrix, tables[0], features_in)
    if order is None and sheet is matrix.sheet:
        return matrix, sheet, order  # nothing is joined, so barcodes may repeat across samples
    require_unique(matrix.rows, what="sample", origin=matrix.origin)
    rows = [design.join(matrix.rows, table, matrix.origin) for table in tables]
    kept = np.flatnonzero(np.min(rows, axis=0) >= 0)
    if len(kept) < len(matrix.rows):
        matrix = replace(matrix, values=matrix.values[kept], rows=[matrix.rows[at] for at in kept])
    return (
        matrix,
        None if sheet is None else sheet.take(rows[0][kept]),
        None if order is None else order.take(rows[-1][kept]),
    )


def _chosen_genes(matrix: Matrix, genes: NameSource | None, limit: int | None) -> np.ndarray:
    """Give the positions of the genes to model, in the order of their names."""
    names = matrix.columns
    chosen = set(
        (matrix.modelled or names) if genes is None else select_names(genes, names, "genes")
    )
    kept = sorted((at for at, name in enumerate(names) if name in chosen), key=names.__getitem__)
    require_unique([name for name in names if name in chosen], what="gene", origin=matrix.origin)
    warn_of_dates((names[at] for at in kept), matrix.origin)
    if limit is not None and len(kept) > limit:
        raise _too_many_genes(matrix.origin, limit)
    return np.array(kept, dtype=int)


def _too_many_genes(origin: str, limit: int) -> InputError:
    return InputError(
        f"{origin} has more genes than the limit of {limit:,}. Choose the most dynamic with "
        "minie prepare, or list the ones to model with --genes."
    )


def _means_of_others(matrix: Matrix, scaling: Scaling, course: TimeCourse) -> pd.DataFrame:
    names = pd.Index(matrix.columns)
    others = np.flatnonzero(~names.isin(course.genes) & ~names.duplicated(keep=False))
    group, index = pd.MultiIndex.from_arrays([course.condition, course.time]).factorize(sort=True)
    blocks = column_blocks(matrix.values, others)
    means = np.hstack([group_means(scaling.applied(block), group) for block in blocks])
    # Rounded, so that the order in which the samples were summed does not show.
    table = pd.DataFrame(means.astype(np.float32).astype(float), index, names[others])
    return table.sort_index(axis=1)


def _placeable(course: TimeCourse, origin: str) -> TimeCourse:
    """Drop the samples that cannot be placed in time."""
    if (empty := np.isnan(course.values).all(axis=1)).any():
        note(f"Left out {empty.sum():,} samples with no values: {listing(course.samples[empty])}.")
        course = course.take(~empty)
    if course.pseudotime is not None and (off := np.isnan(course.pseudotime).all(axis=1)).any():
        note(f"{origin}: left out {off.sum():,} cells that have no pseudotime on any branch.")
        course = course.take(~off)
    return course


def _long_enough(course: TimeCourse, origin: str) -> TimeCourse:
    """Refuse a course too short to show dynamics."""
    clock = course.time if course.pseudotime is None else course.pseudotime
    counts = pd.DataFrame(clock).groupby(course.condition).nunique().max(axis=1)
    if counts.empty or counts.max() < MIN_TIMES:
        raise InputError(
            f"{origin}: no condition has {MIN_TIMES} times, the fewest that show dynamics. "
            "Check --time and --condition (a condition is a whole time series), "
            "or order the cells with --pseudotime."
        )
    if single := list(counts.index[counts < 2]):
        warn(f"Left out conditions that were sampled at only one time: {listing(single)}.")
        course = course.take(~np.isin(course.condition, single))
    return course


def _without_constants(course: TimeCourse, origin: str) -> TimeCourse:
    varies = np.fmax.reduce(course.values) > np.fmin.reduce(course.values)
    if not varies.any():
        raise InputError(f"{origin}: no gene changes between samples. Check the matrix.")
    genes = np.array(course.genes, dtype=object)
    if not varies.all():
        warn(f"Set aside genes that never change: {listing(genes[~varies], 20)}.")
    if (steady := course.perturbations.nunique() < 2).any():
        raise InputError(
            f"The perturbation {steady.idxmax()!r} has one level in every sample, so its effects "
            "cannot be seen. Add the unperturbed samples, or drop the option."
        )
    values = course.values[:, varies]
    if gaps := int(np.isnan(values).sum()):
        note(f"{origin}: {gaps:,} of {values.size:,} values are missing, and carry no weight.")
    return replace(course, values=values, genes=list(genes[varies]), set_aside=list(genes[~varies]))


def _in_standard_order(course: TimeCourse) -> TimeCourse:
    """Sort samples by what they hold, so that neither their order nor their names matter."""
    content = pd.util.hash_pandas_object(pd.DataFrame(course.values), index=False).to_numpy()
    keys = [content, *course.perturbations.to_numpy().T]
    if course.pseudotime is not None:
        keys += list(course.pseudotime.T)
    if course.time is not None:
        keys.append(course.time)
    return course.take(np.lexsort([*keys, np.unique(course.condition, return_inverse=True)[1]]))

"""Reading a matrix and its sheets into a time course."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing, require_choice
from omicnets.io.matrices import MatrixSource, load_matrix, require_finite
from omicnets.io.matrix import Axis, Matrix, Merging, Reading, require_text
from omicnets.io.name_lists import NameSource, select_names
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.sheets import keyed, load_sheet
from omicnets.io.sizes import FeatureLimit
from omicnets.io.tables import Table, TableSource
from omicnets.names import require_unique, warn_of_dates
from omicnets.preprocess.blocks import column_blocks, dense, group_means
from omicnets.preprocess.scale import Scale, Scaling, choose_scaling
from omicnets.runs.notes import note, warn
from omicnets.timecourse import sample_sheet
from omicnets.timecourse.conditions import (
    ONLY_CONDITION,
    POOLED,
    choose_conditions,
    read_conditions,
    shared_starts,
)
from omicnets.timecourse.course import TimeCourse
from omicnets.timecourse.time_labels import read_times, warn_of_codes

MIN_TIMES = 3
_FEWER_GENES = "Choose the most dynamic with minie prepare, or list the ones to model with --genes."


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
    features_in: Axis | None = None,
    layer: str | None = None,
    genome: str | None = None,
    merge_repeats: Merging | None = None,
    column: ColumnRoles = None,
    max_genes: int | None = None,
    roots: Sequence[str] | None = None,
    average_others: bool = False,
) -> TimeCourse:
    """Read, join and check a time course. The caller's data is left unchanged.

    Parameters
    ----------
    data
        An AnnData, a data frame, or the path of an h5ad, zarr, loom, 10x matrix, CSV, TSV or xlsx.
    obs
        The sample sheet, joined on its index or a column of names. An AnnData brings its own.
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
        The axis of a table that holds the genes, should the names not settle it.
    layer, genome
        An AnnData's layer, or `raw`; and one of a 10x matrix's several genomes.
    merge_repeats
        `sum` or `mean`, for genes that share a name.
    column
        The roles of columns whose titles do not tell them, such as `{"annotation": "Notes"}`.
    max_genes
        The most genes that the method can take.
    roots
        Given by a method that orders the cells itself, and so needs no three times: the names of
        any cells that it starts from. With one, it needs no times at all.
    average_others
        Also keep the course of the genes that `genes` leaves out.

    Returns
    -------
    TimeCourse
        The values as samples by genes, with each sample's time and condition.

    Examples
    --------
    >>> samples = pd.DataFrame({"time": [0, 1, 2], "Sox2": [3.1, 2.4, 0.9], "Gata6": [0.2, 1, 2.8]})
    >>> load_time_course(samples).genes
    ['Gata6', 'Sox2']
    """
    require_choice("--scale", scale, get_args(Scale))
    require_text("time", time)
    require_text("condition", condition)
    perturbations = np.array(
        perturbations if perturbations is not None else [], object, ndmin=1
    ).tolist()
    for title in perturbations:
        require_text("perturbation", title)
    columns = (time or "time", *(condition or "condition").split("+"))
    sheet, order = (
        None if source is None else load_sheet(source, role)
        for source, role in [(obs, "obs"), (pseudotime, "pseudotime")]
    )
    limit = FeatureLimit(max_genes, _FEWER_GENES) if max_genes else None
    reading = Reading(
        *(features_in, layer, genome, merge_repeats),
        sheets=[table for table in (sheet, order) if table is not None],
        roots=roots or (),
        design=(*columns, *perturbations) if obs is None else columns,
        limit=limit if genes is None else None,
    )
    with assigning(column):
        matrix = load_matrix(data, "expression", reading)
        sheet = whole_sheet = matrix.sheet if sheet is None else keyed(sheet, matrix.rows)
        order = None if order is None else keyed(order, matrix.rows)
        _require_sheet(
            matrix, sheet, order, roots, is_named=bool(time or condition or perturbations)
        )
        matrix, sheet, order = sample_sheet.join_tables(matrix, sheet, order)
        kept = _chosen_genes(matrix, genes, limit)
        branches, ordering = ([], None) if order is None else sample_sheet.read_pseudotime(order)
    require_finite(matrix)
    scaling = choose_scaling(matrix.values, scale, matrix.origin)
    values = scaling.applied(dense(matrix.values[:, kept]))

    remedy = f"Give the column of times with --time{'' if time else _other_clocks(roots)}."
    time = time or ("time" if order is None and not roots else None)
    course = read_design(
        replace(matrix, sheet=sheet), whole_sheet, time, condition, remedy, perturbations
    )
    course = replace(
        course,
        values=values,
        genes=[matrix.columns[at] for at in kept],
        pseudotime=ordering,
        branches=branches,
        scale="log" if matrix.is_logged and not scale and scaling.depth is None else scaling.scale,
    )
    clock, rows = order or sheet or matrix, np.arange(len(matrix.rows))
    if course.shared_starts and roots is None:
        course, rows = _with_starts_shared(course)
    elif course.shared_starts and not (condition or roots or order):
        raise InputError(
            f"{clock.origin}: the cells of {listing(course.shared_starts)} start several "
            "conditions, and a cell is ordered in only one. Run each condition with them, or add "
            f"--condition {POOLED} to order all the cells together."
        )
    if average_others and course.time is not None:
        course = replace(course, other_genes=_means_of_others(matrix, scaling, course, rows))
    course = _placeable(course, clock.origin)
    if roots is None or order is not None:
        course = _long_enough(course, clock.origin)
    if course.time is not None and course.time_unit == "":
        warn_of_codes(course.values, course.time, (sheet or matrix).origin)
    return _in_standard_order(_without_constants(course, matrix.origin))


def _other_clocks(roots: Sequence[str] | None) -> str:
    root = "" if roots is None else ", the first cell with --root"
    return f"{root}, or an order of the cells with --pseudotime"


def _require_sheet(
    matrix: Matrix,
    sheet: Table | None,
    order: Table | None,
    roots: Sequence[str] | None,
    *,
    is_named: bool,
) -> None:
    """Insist on a sheet, if one of its columns `is_named` or nothing else orders the cells."""
    needs_times = order is None and not roots
    if sheet is None and (needs_times or is_named):
        raise InputError(
            f"{matrix.origin} comes with no times or conditions. Give a sample sheet with --obs"
            f"{_other_clocks(roots) if needs_times else ''}."
        )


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
    times, conditions, levels = None, np.full(count, ONLY_CONDITION, dtype=object), {}
    starts = {}
    if sheet is None and (time or condition):
        raise InputError(f"{matrix.origin} has no times or conditions. Give a sheet with --obs.")
    if sheet is not None:
        if (column := sheet.require(time, remedy) if time else sheet.find("time")) is not None:
            times = read_times(sheet, column)
        moments = None if times is None else times.values
        title = choose_conditions(sheet, condition, moments, perturbations)
        if title is not None:
            conditions = read_conditions(sheet, title, "Correct --condition.")
            starts = {} if moments is None else shared_starts(sheet, title, moments)
        condition = title or (POOLED if condition else None)
        for name in sorted(perturbations):
            column = sheet.require(name, "Correct --perturbation.")
            levels[sheet.header[column]] = sample_sheet.read_perturbation(sheet, column)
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
        aliases=matrix.aliases,
        shared_starts=starts,
        named=matrix.named,
    )


def _with_starts_shared(course: TimeCourse) -> tuple[TimeCourse, np.ndarray]:
    """Put a copy of the untreated first samples in each condition. Give the rows' origins too."""
    for start, followers in course.shared_starts.items():
        note(f"The samples of {start!r} are the first time of each of {listing(followers)}.")
    conditions = pd.Series([course.shared_starts.get(c, c) for c in course.condition]).explode()
    course = course.take(rows := conditions.index.to_numpy())
    labels, is_copy = conditions.to_numpy(dtype=object), conditions.index.duplicated()
    samples = np.where(is_copy, course.samples + " (" + labels + ")", course.samples)
    return replace(course, condition=labels, samples=samples), rows


def _chosen_genes(
    matrix: Matrix, genes: NameSource | None, limit: FeatureLimit | None
) -> np.ndarray:
    """Give the positions of the genes to model, in the order of their names."""
    names = matrix.columns
    chosen = set(
        (matrix.modelled or names)
        if genes is None
        else select_names(genes, names, "genes", matrix.aliases)
    )
    kept = sorted((at for at, name in enumerate(names) if name in chosen), key=names.__getitem__)
    require_unique([name for name in names if name in chosen], what="gene", origin=matrix.origin)
    warn_of_dates((names[at] for at in kept), matrix.origin)
    if limit is not None:
        limit.require(len(kept), matrix.origin)
    return np.array(kept, dtype=int)


def _means_of_others(
    matrix: Matrix, scaling: Scaling, course: TimeCourse, rows: np.ndarray
) -> pd.DataFrame:
    names = pd.Index(matrix.columns)
    others = np.flatnonzero(~names.isin(course.genes) & ~names.duplicated(keep=False))
    group, index = pd.MultiIndex.from_arrays([course.condition, course.time]).factorize(sort=True)
    blocks = column_blocks(matrix.values, others)
    means = np.hstack([group_means(scaling.applied(block)[rows], group) for block in blocks])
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

"""From a table of text, or a data frame, to a matrix: giving each row and column its role."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io import orientation
from omicnets.io.body import has_more_rows
from omicnets.io.feature_names import is_summary
from omicnets.io.files import PathLike
from omicnets.io.head import Head, read_head
from omicnets.io.matrix import Axis, Matrix, Reading
from omicnets.io.matrix_columns import (
    NAMES,
    feature_columns,
    has_design,
    is_misnamed,
    long_columns,
    name_columns,
    sample_columns,
)
from omicnets.io.matrix_measures import best_measure
from omicnets.io.matrix_rows import name_features, split_headings
from omicnets.io.numbers import TEXT
from omicnets.io.roles import Roles
from omicnets.io.sheets import best_key
from omicnets.io.tables import Table, load_table
from omicnets.io.titles import has_role, plain

_OTHER_ROWS = 100  # annotations and summaries. Closer to a limit, the matrix is read and counted.
_CELLS_AT_ONCE = 2**23
_FEWEST_IN_A_SUM = 4


def from_file(path: PathLike, reading: Reading) -> Matrix:
    """Read delimited text or a workbook."""
    ids = {name for sheet in reading.sheets for name in sheet.text(0, allow_blank=True)}
    head = read_head(path, known=ids)
    if len(head.titles) < 2:
        raise InputError(f"{path} has one column. Separate its cells by commas or tabs.")
    blocks = Table.in_blocks(head, of_numbers=True)
    return _from_blocks(next(blocks), blocks, reading, head)


def from_frame(frame: pd.DataFrame, role: str, reading: Reading) -> Matrix:
    """Read a data frame, whose rows are named by its index or by its first column."""
    if frame.empty:
        raise InputError(f"The {role} table is empty.")
    table = load_table(frame, role, index_is_id=not _has_own_names(frame))
    return _from_blocks(table, iter(()), reading)


def _has_own_names(frame: pd.DataFrame) -> bool:
    """Tell whether a column names the rows, so that an index of integers only numbers them."""
    first = Table.from_frame(frame.iloc[:, :1], "")
    title = first.header[0]
    if has_role(title, "no title", *NAMES) and not is_misnamed(first, 0):
        return True
    if first.kind(0) == TEXT and (
        isinstance(frame.index, pd.RangeIndex) or not has_role(title, "annotation", "design", "arm")
    ):
        return True
    texts = (str(title) for title, kind in frame.dtypes.items() if kind.kind not in "biuf")
    return any(has_role(title, "symbol", "id") for title in texts)


def _from_blocks(
    first: Table, rest: Iterator[Table], reading: Reading, head: Head | None = None
) -> Matrix:
    """Give the roles by the first block of rows, and then read them all."""
    is_whole = head is None or not has_more_rows(head, len(first))
    first, headings, annotations = split_headings(first, reading, head)
    roles = Roles(first)
    roles.ignore(annotations)
    roles.use(names := name_columns(roles, reading))
    blocks, limit = chain([first], rest), reading.limit
    if (long := long_columns(roles, names)) is not None:
        return _from_long(Table.joined([block.select(long) for block in blocks]), roles)
    if _features_in(roles, names, reading, headings is not None, is_whole) == "columns":
        matrix = _features_in_columns(roles, blocks, names, reading)
    else:
        if head and limit and not is_whole and has_more_rows(head, limit.most + _OTHER_ROWS):
            limit.require(limit.most + 1, first.origin)
        matrix = _features_in_rows(roles, blocks, names, headings, reading)
    matrix = _without_summaries(matrix, roles)
    roles.say()
    return matrix


def _from_long(table: Table, roles: Roles) -> Matrix:
    """Spread a table of sample, feature and value, as the tidyverse and cBioPortal write."""
    samples, features = table.labels(0), table.labels(1)
    if (repeated := pd.MultiIndex.from_arrays([samples, features]).duplicated()).any():
        at = int(repeated.argmax())
        raise InputError(f"{table.place(at, 2)}: {samples[at]} has {features[at]} twice. Keep one.")
    values = np.full((len(samples.categories), len(features.categories)), np.nan, np.float32)
    values[samples.codes, features.codes] = table.numbers([2])[:, 0]
    roles.remark(f"each row is the {table.title(2)} of one {table.title(1)} in one sample")
    roles.say()
    names = list(samples.categories), list(features.categories)
    return Matrix(table.origin, values, *names, features_in="rows")


def _features_in(
    roles: Roles, names: list[int], reading: Reading, has_headings: bool, is_whole: bool
) -> Axis:
    table = roles.table
    numeric = [at for at in roles.free() if table.kind(at) != TEXT]
    # Two measures of one sample would both claim its name in the sheet.
    across = [table.header[at] for at in best_measure(table, numeric, reading)[0]]
    down = table.text(_key(table, names, reading), allow_blank=True) if names else []
    if known := reading.features_in or orientation.by_sheet(
        table.origin, across, down, reading, is_whole=is_whole
    ):
        return known
    if has_design(table, reading):
        return "columns"
    if (reading.sheets or reading.roots) and reading.needs_samples:
        if not is_whole:  # the samples may be further down
            return "columns"
        fault = orientation.unmatched(table.origin, across, down, reading)
        raise InputError(fault + " The matrix seems to have no header." * (not table.has_header))
    if has_headings:
        return "rows"
    if known := orientation.by_names(across, down):
        if known == "columns":
            roles.remark("by their names, the features are in columns")
        return known
    corner = table.header[names[0] if names else 0]
    is_vague = plain(corner) in ("sample", "samples")  # Xena has that above its genes
    if has_role(corner, "sample id") and (roles.titled("design", "arm") or not is_vague):
        return "columns"
    if not has_role(corner, "symbol", "id"):
        roles.remark(
            f"took the rows ({listing(down[:3])}) for the features, and the columns "
            f"({listing(across[:3])}) for the samples, as --features-in does not say otherwise"
        )
    return "rows"


def _key(table: Table, names: list[int], reading: Reading) -> int:
    """Choose the column that would name the rows if they are samples."""
    if len(names) == 1:
        return names[0]
    return max(names, key=lambda at: _listed_rows(table, at, reading))


def _listed_rows(table: Table, column: int, reading: Reading) -> int:
    if not reading.sheets:
        return 0
    return best_key(reading.sheets[0], table.text(column, allow_blank=True))[1]


def _features_in_columns(
    roles: Roles, blocks: Iterable[Table], names: list[int], reading: Reading
) -> Matrix:
    table = roles.table
    numeric = filter(table.is_numeric, names)
    spare = [at for at in numeric if 2 * _listed_rows(table, at, reading) <= len(table)]
    roles.use(measured := feature_columns(roles, spare, reading))
    names = [at for at in names if at not in measured]
    if reading.limit:
        reading.limit.require(len(measured) - _OTHER_ROWS, table.origin)
    key = [_key(table, names, reading)] if names else []
    described = [at for at in roles.free() if table.header[at] and not is_summary(table.header[at])]
    described += [at for at in names if at not in key]
    design = {title.casefold() for title in (*reading.design, *reading.ignored)}
    roles.use(at for at in described if table.header[at].casefold() in design)
    values, sheet = _read(roles, blocks, measured, [*key, *described], features_axis=0)
    rows = sheet.text(0, allow_blank=True) if key else [f"line {line}" for line in sheet.lines]
    others = sheet.select(range(len(key), len(sheet.header)))
    sheet = replace(others, header=["", *others.header], columns=[pd.Series(rows), *others.columns])
    columns = [table.header[at] for at in measured]
    return Matrix(table.origin, values.T, rows, columns, sheet if described else None)


def _features_in_rows(
    roles: Roles,
    blocks: Iterable[Table],
    names: list[int],
    headings: Table | None,
    reading: Reading,
) -> Matrix:
    table = roles.table
    measured, measure = sample_columns(roles, reading)
    roles.use(measured)
    samples = [table.header[at] for at in measured]
    if not table.has_header:
        samples = [f"column {title}" for title in samples]
        roles.remark("it has no header, so the samples are named by their columns")
    if measure:
        roles.remark(f"read the columns like {table.title(measured[0])}")
    described = [*names, *roles.titled("flag", "description")]
    values, labels = _read(roles, blocks, measured, described, features_axis=1)
    if measure == "intensity":
        values[values == 0] = np.nan
        roles.remark("an intensity of 0 is not measured")
    columns, aliases, kept = name_features(labels, len(names), roles, reading)
    sheet = None
    if headings is not None:
        titles = headings.text(0, allow_blank=True)
        cells = [headings.text(at, allow_blank=True) for at in measured]
        sheet = load_table(pd.DataFrame(cells, samples, titles), "", index_is_id=True)
        sheet = replace(sheet, origin=table.origin, line_word="sample")
        roles.remark(f"the samples are described by {listing(map(repr, titles))}")
    values = values if kept.all() else values[:, kept]
    return Matrix(table.origin, values, samples, columns, sheet, aliases, features_in="rows")


def _read(
    roles: Roles,
    blocks: Iterable[Table],
    measured: list[int],
    others: list[int],
    features_axis: int,
) -> tuple[np.ndarray, Table]:
    """Give the measured columns as columns by rows, and a table of some others."""
    if not measured:
        origin = roles.table.origin
        raise InputError(f"{origin} has no column of measurements. Check that it is a matrix.")
    parts, marks, labels, decimal = [], [], [], roles.table.decimal
    for block in blocks:
        values = np.empty((len(measured), len(block)), np.float32)
        beyond, step = np.zeros(values.shape, np.int8), _CELLS_AT_ONCE // (len(block) + 1) + 1
        for some in (slice(first, first + step) for first in range(0, len(measured), step)):
            numbers = replace(block, decimal=decimal).measurements(measured[some])
            values[some], decimal = numbers.values.reshape(values[some].shape), numbers.decimal
            if numbers.beyond is not None:
                beyond[some] = numbers.beyond.reshape(values[some].shape)
        parts.append(values)
        marks.append(beyond)
        labels.append(block.select(others))
    values = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
    if any(part.any() for part in marks):
        beyond = np.concatenate(marks, axis=1)
        _fill_beyond_limits(values, beyond, 1 - features_axis)
        roles.remark(
            f"{np.count_nonzero(beyond):,} values lie beyond the limits of detection, "
            "and those below are taken as half of the limit"
        )
    return values, Table.joined(labels)


def _fill_beyond_limits(values: np.ndarray, beyond: np.ndarray, axis: int) -> None:
    """Give each such cell a value. Where it states no limit, its feature's extreme is that."""
    measured = np.where((beyond == 0) & (values != 0), values, np.nan)
    lowest, highest = (f.reduce(measured, axis=axis, keepdims=True) for f in (np.fmin, np.fmax))
    limit = np.where(np.isnan(values), np.where(beyond < 0, lowest, highest), values)
    np.copyto(values, limit - (beyond < 0) * abs(limit) / 2, where=beyond != 0)


def _without_summaries(matrix: Matrix, roles: Roles) -> Matrix:
    """Leave out the rows that are totals, by their names or by adding up the others."""
    in_rows = matrix.features_in == "rows"
    names, values = (matrix.columns, matrix.values.T) if in_rows else (matrix.rows, matrix.values)
    dropped = np.array([is_summary(name) for name in names], dtype=bool)
    if len(names) > _FEWEST_IN_A_SUM and values[-1].any() and not dropped.any():
        total = values[:-1].sum(axis=0, dtype=float)
        dropped[-1] = values.shape[1] > 2 and np.allclose(values[-1], total, rtol=1e-5, atol=0)
        # A sum of one term, as among calls of 0 and 1, is met by chance.
        dropped[-1] = dropped[-1] and np.median(np.count_nonzero(values[:-1], axis=0)) > 1
    if not dropped.any():
        return matrix
    roles.remark(
        f"set aside the summary rows {listing(repr(names[at]) for at in dropped.nonzero()[0])}"
    )
    kept = np.flatnonzero(~dropped)
    if in_rows:
        return replace(matrix, values=matrix.values[:, kept], columns=[names[at] for at in kept])
    sheet = None if matrix.sheet is None else matrix.sheet.take(kept)
    return replace(matrix, values=values[kept], rows=[names[at] for at in kept], sheet=sheet)

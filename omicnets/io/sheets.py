"""Sample sheets, and the column by which one names a matrix's samples."""

from collections.abc import Sequence

import pandas as pd

from omicnets.io.tables import Table, TableSource, load_table
from omicnets.names import pair_samples
from omicnets.runs.notes import note


def load_sheet(source: TableSource | pd.Series, role: str) -> Table:
    """Open a table whose rows are samples. A frame may name them in its index or in a column."""
    if isinstance(source, pd.Series):
        return load_table(source.to_frame(source.name or role), role, index_is_id=True)
    if not isinstance(source, pd.DataFrame):
        return load_table(source, role)
    table = load_table(source, role, index_is_id=True)
    is_counted = source.index.names == [None] and pd.api.types.is_integer_dtype(source.index)
    if is_counted and _count_distinct(table, 1) == len(table):
        return table.select([1, 0, *range(2, len(table.header))])
    return table


def best_key(sheet: Table, samples: Sequence[str]) -> tuple[int, int]:
    """Give the column that names these samples, and how many of them. The first is preferred."""
    counts = [len(pair_samples(samples, sheet.text(0, allow_blank=True)))]
    if 2 * counts[0] <= min(len(samples), len(sheet)):
        for at in range(1, len(sheet.header)):
            # Numbers such as times match the names of numbered genes by chance.
            is_number = sheet.header[at] and sheet.is_numeric(at)
            may_name = not is_number and 2 * _count_distinct(sheet, at) > len(sheet)
            counts.append(may_name and len(pair_samples(samples, sheet.text(at, allow_blank=True))))
    return counts.index(max(counts)), max(counts)


def keyed(sheet: Table, samples: Sequence[str]) -> Table:
    """Put the column that names these samples first."""
    key = best_key(sheet, samples)[0]
    if key and sheet.header[key]:
        note(f"{sheet.origin}: the samples' names are in its column {sheet.title(key)}.")
    others = [at for at, title in enumerate(sheet.header) if at != key and title]
    return sheet.select([key, *others])


def _count_distinct(table: Table, column: int) -> int:
    return len(table.labels(column, allow_blank=True).categories)

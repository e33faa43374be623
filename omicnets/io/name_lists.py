"""Lists of names, such as regulators."""

import os
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from omicnets.errors import listing
from omicnets.io.rows import HEAD_ROWS, PathLike, Row, read_rows, titles_above
from omicnets.io.tables import Table, load_table
from omicnets.names import match_names, pair_names
from omicnets.notes import note, warn

NameSource = PathLike | Iterable[str]

_TITLES = {"gene", "genes", "symbol", "name", "id", "x", "tf", "tfs", "regulator", "regulators"}
_TITLES |= {"source", "sources", "target", "targets"}
_NAME_TITLES = ("gene", "genes", "symbol", "name", "node", "target")
_WEIGHT_TITLES = ("weight", "score")
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,\deE]*")


def select_names(source: NameSource, known: list[str], role: str) -> list[str]:
    """Give the known names that a list picks. A file has a name a row, or all in one row."""
    if not isinstance(source, str | os.PathLike):
        origin, names = f"The list of {role}", [str(name).strip() for name in source]
    else:
        rows = [[cell.strip() for cell in row.cells[: row.width]] for row in read_rows(source)]
        # Row numbers may stand before the names and annotations after them.
        columns = [
            [cells[at] for cells in rows if at < len(cells)] for at in range(max(map(len, rows)))
        ]
        names = rows[0] if len(rows) == 1 else max(columns, key=lambda c: len(pair_names(c, known)))
        if names[0].casefold() in _TITLES and names[0] not in known:
            names = names[1:]
        origin = str(source)
    chosen = set(match_names(filter(None, names), known, what=role, origin=origin).values())
    return [name for name in known if name in chosen]


def read_weighted_names(
    source: NameSource | pd.DataFrame | pd.Series | Mapping[str, float],
) -> pd.Series:
    """Read weights by name, from a list or from a table of names and numbers. The default is 1."""
    if isinstance(source, Mapping) or (
        isinstance(source, pd.Series) and source.dtype.kind in "fiu"
    ):
        source = pd.Series(source).rename_axis("gene").reset_index(name="weight")
    if isinstance(source, pd.DataFrame):
        table = load_table(source, "genes")
    elif isinstance(source, str | os.PathLike):
        table = _named_table(source)
    else:
        return pd.Series(1.0, [str(name).strip() for name in source])
    names = table.find(*_NAME_TITLES) or 0
    column = _weight_column(table, names)
    return pd.Series(1.0 if column is None else table.finite_numbers(column), table.text(names))


def _weight_column(table: Table, names: int) -> int | None:
    """Find the weights by their title, or as a table's only column of numbers after the names."""
    if (titled := table.find(*_WEIGHT_TITLES)) is not None or not len(table):
        return titled
    after = range(names + 1, len(table.header))
    numeric = [at for at in after if _NUMBER.fullmatch(table.text(at, allow_blank=True)[0])]
    titles = listing(repr(table.header[at]) for at in numeric)
    if len(numeric) > 1:
        warn(f"{table.origin}: genes count equally. To weigh them, name one of {titles} 'weight'.")
    elif numeric:
        note(f"{table.origin}: took the weights from {titles}.")
    return numeric[0] if len(numeric) == 1 else None


def _named_table(path: PathLike) -> Table:
    """Open names in one row or column, or a table; without a header, the weights come second."""
    rows = list(read_rows(path))
    for position, row in enumerate(rows[:HEAD_ROWS]):
        if {cell.strip().casefold() for cell in row.cells} & {*_NAME_TITLES, *_WEIGHT_TITLES}:
            below = rows[position + 1 :]
            return Table.from_rows(str(path), titles_above(row, below[:HEAD_ROWS]), below)
    if len(rows) == 1:
        rows = [Row(number, [cell]) for number, cell in enumerate(rows[0].cells, 1) if cell.strip()]
    weighted = rows[-1].width > 1 and _NUMBER.fullmatch(rows[-1].cells[1].strip())
    return Table.from_rows(str(path), ["gene", "weight"] if weighted else ["gene"], rows)

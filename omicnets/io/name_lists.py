"""Lists of names, such as regulators."""

import os
from collections.abc import Iterable

from omicnets.io.rows import PathLike, read_rows
from omicnets.names import match_names, pair_names

NameSource = PathLike | Iterable[str]

_TITLES = {"gene", "genes", "symbol", "name", "id", "x", "tf", "tfs", "regulator", "regulators"}
_TITLES |= {"source", "sources", "target", "targets"}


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

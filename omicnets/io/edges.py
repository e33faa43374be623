"""Edge lists: networks, references, reactions and priors."""

from itertools import product

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.rows import HEAD_ROWS, PathLike, read_rows, titles_above
from omicnets.io.tables import Table, TableSource, load_table

_SOURCE = ("source", "gene1", "regulator", "tf", "from")
_TARGET = ("target", "gene2", "to")
_SIGNS = {
    **dict.fromkeys(("+", "+1", "1", "1.0", "activation", "activates", "activator"), 1),
    **dict.fromkeys(("-", "-1", "-1.0", "repression", "represses", "repressor"), -1),
    **dict.fromkeys(("inhibition", "inhibits", "\N{MINUS SIGN}", "\N{MINUS SIGN}1"), -1),
}


class EdgeList:
    """The rows of an edge list. With no header, its columns are source, target and a value."""

    def __init__(self, source: TableSource, role: str) -> None:
        """Open a file or data frame. `role` names a frame in messages."""
        is_frame = isinstance(source, pd.DataFrame)
        self.table, self.has_header = (
            (load_table(source, role), True) if is_frame else _read_edge_table(source)
        )
        sources, targets = self.table.find(*_SOURCE), self.table.find(*_TARGET)
        if sources is None or targets is None:
            raise InputError(f"{self.origin} needs the columns 'source' and 'target'.")
        self.sources = self.table.text(sources)
        self.targets = self.table.text(targets)

    @property
    def origin(self) -> str:
        """The list's name in messages."""
        return self.table.origin

    def values(self, *titles: str) -> np.ndarray | None:
        """Read the first of these numeric columns that exists. It may have no gaps."""
        column = self.table.find(*titles)
        return None if column is None else self.table.finite_numbers(column)

    def signs(self) -> np.ndarray | None:
        """Read the column of signs as 1, -1, or 0 for unknown."""
        column = self.table.find("sign", "type")
        if column is None:
            return None
        labels = self.table.text(column, allow_blank=True)
        signs = {label: _SIGNS.get(label.casefold(), 0) for label in set(labels)}
        return np.array([signs[label] for label in labels], dtype=int)


def _read_edge_table(path: PathLike) -> tuple[Table, bool]:
    rows = list(read_rows(path))
    for position, row in enumerate(rows[:HEAD_ROWS]):
        titles = {cell.strip().casefold() for cell in row.cells}
        if any(titles >= set(pair) for pair in product(_SOURCE, _TARGET)):
            below = rows[position + 1 :]
            return Table.from_rows(str(path), titles_above(row, below[:HEAD_ROWS]), below), True
    rows = rows[next((at for at, row in enumerate(rows) if row.width > 1), len(rows)) :]
    if not rows:
        raise InputError(
            f"{path} has one column. Give a source and a target, separated by a tab or a comma."
        )
    thirds = {row.cells[2].strip().casefold() for row in rows if row.width > 2}
    are_signs = not any(map(str.isdigit, "".join(thirds)))
    third = ["sign" if are_signs else "weight"] if thirds else []
    return Table.from_rows(str(path), ["source", "target", *third], rows), False

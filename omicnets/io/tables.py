"""Small tables with named columns, from a file or a data frame, checked by the same code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.numbers import parse_numbers
from omicnets.io.rows import PathLike, Row, read_rows, split_header
from omicnets.names import pair_names

TableSource: TypeAlias = PathLike | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """Cells kept as they were given until a column is asked for as text or as numbers."""

    origin: str
    header: list[str]
    frame: pd.DataFrame  # columns by position; the index holds line numbers
    line_word: str = "line"

    @classmethod
    def from_rows(cls, origin: str, header: list[str], rows: Iterable[Row]) -> "Table":
        """Build a table from rows of text, taking cells left off the end of a row as blank."""
        width = len(header)
        lines, cells = [], []
        for line, own in rows:
            lines.append(line)
            cells += own if len(own) == width else (own + [""] * width)[:width]
        frame = pd.DataFrame(np.array(cells, dtype=object).reshape(-1, width), lines, dtype=object)
        return cls(origin, header, frame)

    def __len__(self) -> int:
        """Count the rows."""
        return len(self.frame)

    def find(self, *names: str) -> int | None:
        """Give the position of the first of these columns that exists, whatever its case."""
        for name in names:
            wanted = name.strip()
            found = [at for at, title in enumerate(self.header) if title == wanted] or [
                at for at, title in enumerate(self.header) if title.casefold() == wanted.casefold()
            ]
            if len(found) > 1:
                raise InputError(f"{self.origin} has two columns named {name!r}. Keep one.")
            if found:
                return found[0]
        return None

    def require(self, name: str, remedy: str) -> int:
        """Give the position of a column that must exist."""
        column = self.find(name)
        if column is None:
            raise InputError(
                f"{self.origin} has no column {name!r}, only "
                f"{listing(map(repr, filter(None, self.header)), 8)}. {remedy}"
            )
        return column

    def text(self, column: int, *, allow_blank: bool = False) -> list[str]:
        """Read a column as text without its stray spaces."""
        cells = self.frame[column]
        if pd.api.types.infer_dtype(cells.to_numpy(), skipna=False) != "string":
            cells = cells.astype(str).where(cells.notna(), "")
        texts = list(map(str.strip, cells.tolist()))
        if not allow_blank and "" in texts:
            raise InputError(
                f"{self.place(texts.index(''), column)} is blank. Fill it in or remove the row."
            )
        return texts

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Read columns as a rows-by-columns array of numbers, with gaps as NaN."""
        cells = np.array([self.text(at, allow_blank=True) for at in columns], dtype=object).T
        return parse_numbers(cells, lambda row, at: self.place(row, columns[at]))

    def finite_numbers(self, column: int) -> np.ndarray:
        """Read a column of numbers that may have no gaps."""
        values = self.numbers([column])[:, 0]
        if not (finite := np.isfinite(values)).all():
            place = self.place(int(np.argmin(finite)), column)
            raise InputError(f"{place} has no finite number. Fill it in or remove the row.")
        return values

    def place(self, row: int, column: int) -> str:
        """Locate a cell for a message."""
        title = repr(self.header[column]) if self.header[column] else column + 1
        return f"{self.origin}, {self.line_word} {self.frame.index[row]}, column {title}"

    def take(self, rows: np.ndarray) -> "Table":
        """Select rows by position."""
        return replace(self, frame=self.frame.iloc[rows])

    def rows_of(self, ids: Sequence[str]) -> np.ndarray:
        """Find each id in the first column, giving its row, or -1 where it is absent."""
        own = self.text(0)
        row_of = {name: row for row, name in enumerate(own)}
        pairs = pair_names(ids, own)
        return np.array([row_of[pairs[name]] if name in pairs else -1 for name in ids])


def load_table(source: TableSource, role: str, *, index_is_id: bool = False) -> Table:
    """Open a table. A frame's index becomes its first column, unless it only counts the rows."""
    if not isinstance(source, pd.DataFrame):
        return Table.from_rows(str(source), *split_header(read_rows(source), str(source)))
    frame = source
    counts_rows = source.index.names == [None] and pd.api.types.is_integer_dtype(source.index)
    if index_is_id or not counts_rows:
        # An index that repeats a column's name must not hide that column.
        titles = ["" if name in (None, *source.columns) else name for name in source.index.names]
        frame = source.reset_index(names=titles, allow_duplicates=True)
    if frame.empty:
        raise InputError(f"The {role} table has no rows.")
    header = [str(title).strip() for title in frame.columns]
    frame = frame.set_axis(range(len(header)), axis=1).set_axis(range(1, len(frame) + 1))
    return Table(f"The {role} table", header, frame, line_word="row")


def read_table(path: PathLike) -> pd.DataFrame:
    """Read a table as every command does, with each cell as text."""
    table = load_table(path, "")
    columns = [table.text(at, allow_blank=True) for at in range(len(table.header))]
    return pd.DataFrame(zip(*columns, strict=True), columns=table.header, dtype=object)

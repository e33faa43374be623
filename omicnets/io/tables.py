"""Tables with named columns, from a file or a data frame, checked by the same code."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from omicnets.errors import InputError, listing
from omicnets.io.body import read_blocks
from omicnets.io.files import PathLike
from omicnets.io.head import Head, read_head
from omicnets.io.numbers import GAP, NUMBER, TEXT, Numbers, kinds_of, parse_numbers

type TableSource = PathLike | pd.DataFrame

_FEWEST_ROWS, _MOST_ROWS, _CELLS = 10, 200, 200_000  # to tell numbers from text


@dataclass(frozen=True)
class Table:
    """Cells kept as they were given until a column is asked for as text or as numbers."""

    origin: str
    header: list[str]
    columns: list[Any]  # Arrow arrays of text, or a data frame's own columns
    lines: np.ndarray
    line_word: str = "line"
    decimal: str = ""
    has_header: bool = True

    @classmethod
    def in_blocks(cls, head: Head, *, of_numbers: bool = False) -> Iterator["Table"]:
        """Read a file's rows, some at a time."""
        for lines, columns in read_blocks(head, of_numbers=of_numbers):
            yield cls(
                head.origin, head.titles, columns, lines, "line", head.decimal, head.has_header
            )

    @classmethod
    def read(cls, head: Head) -> "Table":
        """Read all of a file's rows."""
        return cls.joined(list(cls.in_blocks(head)))

    @staticmethod
    def joined(blocks: Sequence["Table"]) -> "Table":
        """Put the blocks of one file together."""
        if len(blocks) == 1:
            return blocks[0]
        columns = zip(*(block.columns for block in blocks), strict=True)
        lines = np.concatenate([block.lines for block in blocks])
        return replace(blocks[0], columns=[*map(pa.chunked_array, columns)], lines=lines)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, origin: str) -> "Table":
        """Take a data frame's columns, without its index."""
        header, columns = [str(t).strip() for t in frame.columns], [c for _, c in frame.items()]
        return cls(origin, header, columns, np.arange(1, len(frame) + 1), "row")

    def __len__(self) -> int:
        """Count the rows."""
        return len(self.lines)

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

    def labels(self, column: int, *, allow_blank: bool = False) -> pd.Categorical:
        """Read a column as text without its stray spaces, holding each distinct text once."""
        encoded = pc.utf8_trim_whitespace(self._strings([column])).dictionary_encode()
        names = pd.Index(encoded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
        labels = pd.Categorical.from_codes(encoded.indices.to_numpy(), names, validate=False)
        if not allow_blank and "" in names:
            place = self.place(int(np.argmax(labels == "")), column)
            raise InputError(f"{place} is blank. Fill it in or remove the row.")
        return labels

    def text(self, column: int, *, allow_blank: bool = False) -> list[str]:
        """Read a column as a list of such texts."""
        return np.asarray(self.labels(column, allow_blank=allow_blank)).tolist()

    @cached_property
    def kinds(self) -> np.ndarray:
        """What the first rows hold, as columns by rows: a GAP, a NUMBER or TEXT."""
        rows = min(len(self), max(_FEWEST_ROWS, min(_MOST_ROWS, _CELLS // len(self.header))))
        kinds = np.full((len(self.header), rows), NUMBER)
        if unknown := [at for at, cells in enumerate(self.columns) if not _is_numbers(cells)]:
            kinds[unknown] = kinds_of(self._strings(unknown, rows)).reshape(len(unknown), rows)
        return kinds

    def kind(self, column: int) -> int:
        """Tell whether a column holds mostly numbers or mostly text, or only gaps."""
        return self._first_kinds[column] or _commonest(kinds_of(self._strings([column]))[None])[0]

    @cached_property
    def _first_kinds(self) -> list[int]:
        return _commonest(self.kinds)

    def is_numeric(self, column: int) -> bool:
        """Tell whether a column holds mostly numbers."""
        return self.kind(column) == NUMBER

    def measurements(self, columns: Sequence[int]) -> Numbers:
        """Read columns as numbers, end to end."""
        parts = [self.columns[at] for at in columns]
        if all(map(_is_numbers, parts)):
            values = [part.to_numpy(dtype=float, na_value=np.nan) for part in parts]
            return Numbers(np.concatenate(values), None, self.decimal)

        def place(position: int) -> str:
            return self.place(position % len(self), columns[position // len(self)])

        return parse_numbers(self._strings(columns), place, self.decimal)

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Read columns as a rows-by-columns array of numbers, with gaps as NaN."""
        values, beyond, _ = self.measurements(columns)
        values = values if beyond is None else np.where(beyond, np.nan, values)
        return values.reshape(len(columns), len(self)).T

    def finite_numbers(self, column: int) -> np.ndarray:
        """Read a column of numbers that may have no gaps."""
        values = self.numbers([column])[:, 0]
        if not (finite := np.isfinite(values)).all():
            place = self.place(int(np.argmin(finite)), column)
            raise InputError(f"{place} has no finite number. Fill it in or remove the row.")
        return values

    def place(self, row: int, column: int) -> str:
        """Locate a cell for a message."""
        return f"{self.origin}, {self.line_word} {self.lines[row]}, column {self.title(column)}"

    def title(self, column: int) -> str:
        """Name a column for a message."""
        is_titled = self.has_header and self.header[column]
        return repr(self.header[column]) if is_titled else str(column + 1)

    def take(self, rows: np.ndarray) -> "Table":
        """Select rows by position."""
        return replace(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def select(self, columns: Sequence[int]) -> "Table":
        """Select columns by position."""
        header, kept = ([each[at] for at in columns] for each in (self.header, self.columns))
        return replace(self, header=header, columns=kept)

    def _strings(self, columns: Sequence[int], rows: int | None = None) -> Any:
        chunks: list[Any] = []
        for cells in (self.columns[at] for at in columns):
            if not isinstance(cells, pd.Series):
                cells = cells[:rows] if rows else cells
            else:
                cells = cells.iloc[:rows]
                if pd.api.types.infer_dtype(cells.to_numpy(), skipna=False) != "string":
                    cells = cells.astype(str).where(cells.notna(), "")
                cells = pa.array(cells.to_numpy(dtype=object), pa.string())
            chunks += getattr(cells, "chunks", [cells])
        return pa.concat_arrays(chunks)


def _commonest(kinds: np.ndarray) -> list[int]:
    numbers, texts = ((kinds == kind).sum(axis=1) for kind in (NUMBER, TEXT))
    return np.select([texts > numbers, numbers > 0], [TEXT, NUMBER], GAP).tolist()


def _is_numbers(cells: Any) -> bool:
    return isinstance(cells, pd.Series) and cells.dtype.kind in "biuf"


def load_table(
    source: TableSource, role: str, *, index_is_id: bool = False, titled: bool | None = True
) -> Table:
    """Open a table. A frame's index becomes its first column, unless it only counts the rows."""
    if isinstance(source, str | os.PathLike):
        return Table.read(read_head(source, titled=titled))
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"{role or 'path'} is of type {type(source).__name__}. Give a path or a data frame."
        )
    frame = source
    counts_rows = source.index.names == [None] and pd.api.types.is_integer_dtype(source.index)
    if index_is_id or not counts_rows:
        # An index that repeats a column's name must not hide that column.
        titles = ["" if name in (None, *source.columns) else name for name in source.index.names]
        ids = source.iloc[:, :0].reset_index(names=titles, allow_duplicates=True)
        frame = pd.concat([ids, source.reset_index(drop=True)], axis=1)
    if frame.empty:
        raise InputError(f"The {role} table has no rows.")
    return Table.from_frame(frame, f"The {role} table")


def read_table(path: PathLike) -> pd.DataFrame:
    r"""Read a table as every command does, with each cell as text.

    Returns
    -------
    pandas.DataFrame
        The cells under their titles, so that an id such as `007` keeps its zeros.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("sheet.csv").write_text("sample;day\n007;2\n008;4\n")
    >>> read_table("sheet.csv")["sample"].tolist()
    ['007', '008']
    """
    table = load_table(path, "")
    columns = [table.text(at, allow_blank=True) for at in range(len(table.header))]
    return pd.DataFrame(zip(*columns, strict=True), columns=table.header, dtype=object)

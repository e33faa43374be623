"""From a text file or workbook to rows of text, and finding the header among them."""

import csv
import gzip
import io
import os
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import clevercsv

from omicnets.errors import InputError
from omicnets.notes import warn

PathLike = str | os.PathLike[str]

HEAD_ROWS = 50
_SNIFFED_CHARACTERS = 10_000


class Row(NamedTuple):
    """The cells of one line, with its number as an editor shows it."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is filled."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn the faults of a missing or damaged file into one message."""
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        yield
    except InputError:
        raise
    except Exception as fault:  # each format's library has its own kinds, some of them bare
        raise InputError(
            f"{path} cannot be read: {fault}. Check that it is whole, and is what its name says."
        ) from fault


def read_rows(path: PathLike) -> Iterator[Row]:
    """Yield the rows that are not blank, from delimited text, gzipped text or an xlsx sheet."""
    with reading(path):
        is_workbook = Path(path).suffix.lower() in (".xlsx", ".xlsm")
        rows = (row for row in (_sheet_rows if is_workbook else _text_rows)(path) if row.width)
        first = next(rows, None)
        if first is None:
            raise InputError(f"{path} is empty. Export it again.")
        yield first
        yield from rows


def read_text(path: PathLike) -> str:
    """Decode a text file, which may be gzipped."""
    with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
        decoded = charset_normalizer.from_bytes(
            file.read(), cp_isolation=["utf_8", "cp1252", "utf_16"]
        ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text table. Save it as CSV UTF-8, TSV or xlsx.")
    return str(decoded)


def _text_rows(path: PathLike) -> Iterator[Row]:
    text = read_text(path)
    dialect = clevercsv.Detector().detect(text[:_SNIFFED_CHARACTERS], delimiters=[",", ";", "\t"])
    delimiter = (dialect and dialect.delimiter) or "\t"
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield Row(reader.line_num, cells)


def _sheet_rows(path: PathLike) -> Iterator[Row]:
    import openpyxl

    book = openpyxl.load_workbook(path, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.max_row > 1 or sheet.max_column > 1]
    if len(sheets) > 1:
        warn(f"{path} has several sheets. Reading the first with a table, {sheets[0].title!r}.")
    for line, values in enumerate((sheets or book.worksheets)[0].values, start=1):
        yield Row(line, ["" if value is None else str(value) for value in values])


def split_header(rows: Iterator[Row], origin: str) -> tuple[list[str], Iterator[Row]]:
    """Skip any title, and return the header with the rows below it, cut to its width."""
    head = list(islice(rows, HEAD_ROWS))
    width = statistics.median_high(row.width for row in head)
    for position, row in enumerate(head[:-1]):
        lacks_corner = row.width >= width - 1 and _lacks_corner(row, head[position + 1 :])
        if lacks_corner or row.width >= width:
            header = [""] * lacks_corner + [cell.strip() for cell in row.cells[: row.width]]
            return header, _fitted(chain(head[position + 1 :], rows), len(header), origin)
    raise InputError(f"{origin} has no rows under its header. Export it again.")


def _lacks_corner(row: Row, below: list[Row]) -> bool:
    """Recognise R's header, which is one cell shorter than every row under it."""
    if any(len(other.cells) != len(row.cells) + 1 for other in below):
        return False
    # A title can be that short too, but then the next row is a header, with no digits in it.
    next_is_data = len(row.cells) > 2 or any(map(str.isdigit, "".join(below[0].cells[1:])))
    return next_is_data and any(other.cells[-1].strip() for other in below)


def _fitted(rows: Iterator[Row], width: int, origin: str) -> Iterator[Row]:
    for row in rows:
        if row.width > width:
            raise InputError(
                f"{origin}, line {row.line}: {row.width} cells under a header of {width}. "
                "Name every column, and quote any cell that holds the delimiter."
            )
        yield Row(row.line, row.cells[:width])

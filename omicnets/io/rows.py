"""From a text file or workbook to rows of text, and finding the header among them."""

import csv
import gzip
import io
import math
import os
import re
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import charset_normalizer
import clevercsv

from omicnets.errors import InputError
from omicnets.notes import warn

PathLike = str | os.PathLike[str]

HEAD_ROWS = 50
_SNIFFED_CHARACTERS = 10_000
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]  # the first needs its byte order mark
NO_TITLE = re.compile(r"|#|x|unnamed: 0|index", re.IGNORECASE)
NAMES_TITLE = re.compile(
    r"id|name|(sample|cell|barcode|gene|symbol|feature|node)s?[ _.-]?(id|name|symbol|no\.?)?",
    re.IGNORECASE,
)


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
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Use more, or a smaller file.") from None
    except Exception as fault:  # each format's library has its own kinds, some of them bare
        raise InputError(
            f"{path} cannot be read: {fault}. Check that it is whole, and is what its name says."
        ) from fault


def read_rows(path: PathLike, most_bytes: int = -1) -> Iterator[Row]:
    """Yield the rows that are not blank, from delimited text, gzipped text or an xlsx sheet.

    Of text, only the lines within `most_bytes` need be read.
    """
    with reading(path):
        rows = _sheet_rows(path) if is_workbook(path) else _text_rows(open_text(path, most_bytes))
        filled = (row for row in rows if any(map(str.strip, row.cells)))
        first = next(filled, None)
        if first is None:
            raise InputError(f"{path} is empty. Export it again.")
        yield first
        yield from filled


def is_workbook(path: PathLike) -> bool:
    """Tell a spreadsheet from text, by its name."""
    return Path(path).suffix.lower() in (".xlsx", ".xlsm")


def open_bytes(path: PathLike) -> Any:
    """Open a file, which may be gzipped."""
    return (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb")


def open_text(path: PathLike, most_bytes: int = -1) -> TextIO:
    """Open a text file in the encodings that spreadsheets write."""
    with open_bytes(path) as file:
        data = file.read(most_bytes)
    data = data[: data.rfind(b"\n")] if len(data) == most_bytes else data
    # By preference and not by likelihood, which would take a lone β in UTF-8 for Î².
    possible = charset_normalizer.from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS)
    found = min(possible, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None or (found.encoding != "utf_16" and b"\0" in data):
        raise InputError(f"{path} is not a text table. Save it as CSV UTF-8, TSV or xlsx.")
    encoding = "utf_8_sig" if found.encoding == "utf_8" else found.encoding
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def _text_rows(text: TextIO) -> Iterator[Row]:
    dialect = clevercsv.Detector().detect(
        text.read(_SNIFFED_CHARACTERS), delimiters=[",", ";", "\t"]
    )
    text.seek(0)
    delimiter = (dialect and dialect.delimiter) or "\t"
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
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
            fitted = _fitted(chain(head[position + 1 :], rows), len(header), origin)
            is_numbered = NO_TITLE.fullmatch(header[0]) and _are_numbered(head[position + 1 :])
            if is_numbered and header[1:] and NAMES_TITLE.fullmatch(header[1]):
                return header[1:], (Row(line, cells[1:]) for line, cells in fitted)
            return header, fitted
    raise InputError(f"{origin} has no rows under its header. Export it again.")


def titles_above(row: Row, below: list[Row]) -> list[str]:
    """Give the titles of a row that is known to be the header, with none for R's row numbers."""
    is_short = _are_numbered(below) and all(len(each.cells) > len(row.cells) for each in below)
    return [""] * is_short + [cell.strip() for cell in row.cells]


def _are_numbered(rows: list[Row]) -> bool:
    """Recognise the row numbers that pandas and R write before a table."""
    firsts = {row.cells[0].strip() for row in rows}
    return len(firsts) == len(rows) > 0 and all(map(str.isdigit, firsts))


def _lacks_corner(row: Row, below: list[Row]) -> bool:
    """Recognise R's header, which is one cell shorter than every row under it."""
    if any(len(other.cells) != len(row.cells) + 1 for other in below):
        return False
    # A title can be that short too, but then the next row is a header, with no digits in it.
    next_is_data = (
        len(row.cells) > 2
        or _are_numbered(below)
        or any(map(str.isdigit, "".join(below[0].cells[1:])))
    )
    return next_is_data and any(other.cells[-1].strip() for other in below)


def _fitted(rows: Iterator[Row], width: int, origin: str) -> Iterator[Row]:
    for row in rows:
        if row.width > width:
            raise InputError(
                f"{origin}, line {row.line}: {row.width} cells under a header of {width}. "
                "Name every column, and quote any cell that holds the delimiter."
            )
        yield Row(row.line, row.cells[:width])

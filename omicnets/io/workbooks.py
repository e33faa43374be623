"""The table in a workbook, as comma-separated text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from omicnets.errors import listing
from omicnets.io.files import PathLike, format_of
from omicnets.io.sizes import require_memory
from omicnets.runs.notes import warn

_ABOUT_THE_DATA = re.compile(r"read ?me|legend|notes?|info|about|contents|index|descr", re.I)
_ROWS_TO_JUDGE = 20


def is_workbook(path: PathLike) -> bool:
    """Tell a spreadsheet from text, by its name."""
    return format_of(path) in (".xlsx", ".xlsm")


def sheet_text(path: PathLike) -> str:
    """Give the first visible sheet that holds a table, with a line for each of its rows."""
    import openpyxl

    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl's, about styles that it does not know
        unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
        require_memory(2 * unpacked, f"Reading {path}", "Save fewer rows, or save them as CSV.")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tables = [sheet for sheet in sheets if _holds_table(sheet)]
        tables = [sheet for sheet in tables if not _ABOUT_THE_DATA.match(sheet.title)] or tables
        if len(tables) > 1:
            warn(
                f"{path} has tables on the sheets {listing(repr(s.title) for s in tables)}. "
                "Reading the first. To read another, move it to the front."
            )
        filled = (rows for sheet in tables or sheets if (rows := dict(_filled_rows(sheet))))
        rows = next(filled, {})
    text, width, last = io.StringIO(), max(map(len, rows.values()), default=0), 0
    writer = csv.writer(text, lineterminator="\n")
    for line, cells in rows.items():
        text.write("\n" * (line - last - 1))
        writer.writerow(cells + [""] * (width - len(cells)))
        last = line
    return text.getvalue()


def _holds_table(sheet: Any) -> bool:
    first_rows = islice(_filled_rows(sheet), _ROWS_TO_JUDGE)
    return sum(sum(map(bool, cells)) > 1 for _, cells in first_rows) > 1


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # one formatted cell makes a sheet claim a million full rows
    for line, values in enumerate(sheet.values, start=1):
        if values and any(value is not None for value in values):
            cells = ["" if value is None else str(value).replace("\n", " ") for value in values]
            yield line, cells[: max(at for at, value in enumerate(values) if value is not None) + 1]

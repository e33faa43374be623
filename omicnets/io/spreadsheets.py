"""Tables that people will open in a spreadsheet, where a name such as =1+1 must stay text."""

from pathlib import Path

import pandas as pd

from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.io.results import whole_file, write_table

_MOST_ROWS, _MOST_COLUMNS = 2**20 - 1, 2**14


def write_spreadsheet(path: PathLike, table: pd.DataFrame) -> None:
    """Write xlsx, or CSV with an apostrophe before such names. A TSV is data, and stays exact.

    Examples
    --------
    >>> write_spreadsheet("genes.xlsx", pd.DataFrame({"gene": ["SEPT2"], "score": [0.9]}))
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(path, table)
    elif suffix == ".csv":
        guarded = table.apply(lambda c: c if c.dtype.kind in "biuf" else c.map(_guarded))
        write_table(path, guarded.rename(columns=_guarded))
    else:
        write_table(path, table)


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _write_workbook(path: PathLike, table: pd.DataFrame) -> None:
    if len(table) > _MOST_ROWS or table.shape[1] > _MOST_COLUMNS:
        raise InputError(f"{path}: the table is too large for a workbook. Name a TSV file.")
    with whole_file(path) as staged, pd.ExcelWriter(staged, engine="openpyxl") as writer:
        table.to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # and not a formula

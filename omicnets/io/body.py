"""The rows of a table, read by Arrow a block at a time, so that no cell becomes a Python string."""

import io
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from omicnets.compute.allowance import allowed_memory
from omicnets.errors import InputError
from omicnets.io.files import reading
from omicnets.io.head import Head, Row, is_remark, split_lines
from omicnets.io.sizes import require_memory
from omicnets.runs.notes import counted

_CHARACTERS_A_BLOCK, _CHARACTERS_A_COLUMN, _MOST_CHARACTERS = 2**24, 2**11, 2**28
_BYTES_A_NUMBER, _BYTES_A_CELL = 10, 30


class Block(NamedTuple):
    """Some rows, as an Arrow array of text for each column."""

    lines: np.ndarray
    columns: list[Any]


def read_blocks(head: Head, *, of_numbers: bool = False) -> Iterator[Block]:
    """Yield the rows that are not blank. In a table `of_numbers`, none may be short of cells."""
    with reading(head.path), head.open() as text:
        line = head.rows[0].line
        for _ in islice(text, line - 1):
            pass
        for part in _parts(text, head, _BYTES_A_NUMBER if of_numbers else _BYTES_A_CELL):
            yield _regular(part, line, head) or _irregular(part, line, head, of_numbers)
            line += part.count("\n")


def has_more_rows(head: Head, count: int) -> bool:
    """Tell whether a table is longer than this, without reading its cells."""
    with reading(head.path), head.open() as text:
        filled = (line for line in islice(text, head.rows[0].line, None) if line.strip(",;\t\n "))
        return any(True for _ in islice(filled, count, None))


def _parts(text: TextIO, head: Head, bytes_a_cell: int) -> Iterator[str]:
    """Yield whole lines. Stop once a long stretch of them shows that all would not fit."""
    size = min(max(_CHARACTERS_A_BLOCK, _CHARACTERS_A_COLUMN * len(head.titles)), _MOST_CHARACTERS)
    held, used, allowed, left = [], 0.0, allowed_memory(), _bytes_left(text)
    while part := text.read(size):
        held.append(part := part + text.readline(size))
        cost = max(len(part), bytes_a_cell * part.count("\n") * len(head.titles))
        before, left, is_first, used = left, _bytes_left(text), not used, used + cost
        needed = used + cost * left / max(before - left, 1)  # a gzipped file hides its size
        if needed <= allowed or is_first:
            yield from held
            held.clear()
        elif size * len(held) >= _MOST_CHARACTERS or not left:
            remedy = "Ask for more memory, or give fewer rows. Cells take far less as h5ad."
            require_memory(needed, f"Reading {head.origin}", remedy, allowed)


def _bytes_left(text: TextIO) -> int:
    if isinstance(text, io.StringIO):
        return 0
    return os.fstat(text.fileno()).st_size - os.lseek(text.fileno(), 0, os.SEEK_CUR)


def _regular(part: str, line: int, head: Head) -> Block | None:
    """Read lines that each hold a row of one width, or give None."""
    part, end = part.rstrip("\n") + "\n", head.margin + len(head.titles)
    if ("  " if head.delimiter == " " else f'{head.delimiter} "') in part or "#!{" in part:
        return None
    names = [str(at) for at in range(max(end, len(head.rows[0].cells)))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data := part.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data), use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=head.delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != part.count("\n"):
        return None
    columns = [column.combine_chunks() for column in table.columns]
    if any(_filled(column).any() for column in columns[end:]):
        return None
    is_bare = np.ones(len(table), dtype=bool)  # as a remark or a row of delimiters would be
    for column in columns[1:] or columns:
        if not (is_bare := is_bare & ~_filled(column)).any():
            return Block(np.arange(line, line + len(table)), columns[head.margin : end])
    return None


def _filled(column: Any) -> np.ndarray:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0


def _irregular(part: str, line: int, head: Head, of_numbers: bool) -> Block:
    """Go over the text, to pass blank lines and remarks, pad short rows, or place a fault."""
    end = head.margin + len(head.titles)
    rows = split_lines(io.StringIO(part), head.delimiter, head.origin, line)
    lines, cells, must_be_full = [], [], of_numbers and not _is_trimmed(head)
    for row in (row for row in rows if not is_remark(row)):
        if len(row.cells) != end:
            _require_fit(row, end, head.origin, must_be_full)
        lines.append(row.line)
        cells.append((row.cells + [""] * (end - len(row.cells)))[head.margin : end])
    columns = zip(*cells, strict=True) if cells else [()] * len(head.titles)
    return Block(np.array(lines, int), [pa.array(column, pa.string()) for column in columns])


def _is_trimmed(head: Head) -> bool:
    """Recognise a file whose rows leave out their last cells whenever those are blank."""
    short = [len(row.cells) < head.margin + len(head.titles) for row in head.rows]
    has_blanks = any("" in row.cells[head.margin :] for row in head.rows)
    return has_blanks and 1 < sum(short) < len(short) and all(row.cells[-1] for row in head.rows)


def _require_fit(row: Row, width: int, origin: str, must_be_full: bool) -> None:
    if row.width > width:
        raise InputError(
            f"{origin}, line {row.line}: {row.width} cells under a header of {width}. "
            "Name every column, and quote any cell that holds the delimiter."
        )
    if must_be_full and len(row.cells) < width and not (row.filled == 1 and " " in row.cells[0]):
        raise InputError(
            f"{origin}, line {row.line}: {counted(len(row.cells), 'cell')} under a header of "
            f"{width}. The file may be cut short; write NA for a missing value."
        )

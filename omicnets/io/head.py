"""The head of a table, sniffed once: its delimiter, its header, and where its rows begin."""

import csv
import io
import re
import statistics
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TextIO

from omicnets.errors import InputError
from omicnets.io.files import PathLike, open_bytes, open_text, reading
from omicnets.io.numbers import is_gap, is_number, is_text
from omicnets.io.titles import are_placeholders, has_role, is_sure_title, may_be_gene
from omicnets.io.workbooks import is_workbook, sheet_text

_LINES, _FEWEST_LINES, _CHARACTERS, _MOST_CHARACTERS = 200, 6, 2**18, 2**27
_SNIFFED_LINES, _SNIFFED_CHARACTERS, _TITLE_ROWS = 40, 2_000, 30
_COMMENT = re.compile(r'"?[#!^]')
_ABOUT_NAMES = re.compile(
    r"(?i:gene|name|symbol|sample|cell|protein|probe|time(?!less)|(\b|_)id(\b|_))|[a-z]I[Dd]\b"
)


class Row(NamedTuple):
    """The cells of one line, with its number as an editor shows it."""

    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is filled."""
        return next((len(self.cells) - at for at, c in enumerate(reversed(self.cells)) if c), 0)

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Head:
    """What the first lines of a file tell of its table."""

    path: PathLike
    extract: str | None  # the table's text, if the file is more than that
    delimiter: str
    above: list[Row]  # comments and titles
    has_header: bool
    titles: list[str]  # the columns' numbers, if there is no header
    margin: int  # the columns before the table, which are empty or number its rows
    rows: list[Row]  # the first under the header, as they are in the file
    remarks: list[Row]  # among those

    @property
    def origin(self) -> str:
        """The file's name in messages."""
        return str(self.path)

    @property
    def decimal(self) -> str:
        """The decimal mark, where the kind of file tells it."""
        if self.extract is not None:
            return "."
        # Where the comma is the decimal mark, it separates cells only if numbers are quoted.
        with_commas = (cell for row in self.rows for cell in row.cells if "," in cell)
        return "." if self.delimiter == "," and not any(map(is_number, with_commas)) else ""

    def open(self) -> TextIO:
        """Open the text from its start."""
        return open_text(self.path) if self.extract is None else io.StringIO(self.extract)

    def column(self, at: int) -> list[str]:
        """Give the first cells of one of the table's columns."""
        return _column(self.rows, self.margin + at)


def read_head(
    path: PathLike, *, titled: bool | None = None, known: Collection[str] = (), spaces: bool = True
) -> Head:
    """Look at the start of delimited text, gzipped or not, or of a workbook.

    `titled` says whether the table has a header, if that is sure. A row of `known` names is one.
    `spaces` says whether those may be the delimiter.
    """
    with reading(path):
        extract = sheet_text(path) if is_workbook(path) else _workbench_data(path)
        with open_text(path) if extract is None else io.StringIO(extract) as text:
            lines = list(_first_lines(text))
        delimiter = "," if is_workbook(path) else _delimiter(lines, "\t;," + " " * spaces)
        rows = list(split_lines(lines, delimiter, str(path)))
    if not rows:
        raise InputError(f"{path} is empty. Export it again.")
    start, width = _table_start(rows)
    first, below = rows[start], [row for row in rows[start + 1 :] if not is_remark(row)]
    titles = [""] * _lacks_corner(first, below) + first.cells[: max(first.width, width)]
    has_header = _is_header(titles, below, known) if titled is None else titled
    while not has_header and start and _may_be_data(rows[start - 1]):
        start -= 1
    body = below if has_header else [row for row in rows[start:] if not is_remark(row)]
    if not body:
        is_geo = rows[-1].cells[0] == "!series_matrix_table_end"
        remedy = "GEO keeps sequencing data in supplementary files" if is_geo else "Export it again"
        raise InputError(f"{path} has no rows under its header. {remedy}.")
    width = len(titles) if has_header else max(width, *(row.width for row in body))
    titles = titles if has_header else [""] * width
    margin = next((at for at in range(width) if titles[at] or any(_column(body, at))), 0)
    is_numbered = has_header and has_role(titles[margin], "no title") and _numbered(body, margin)
    if is_numbered and width > margin + 1:
        margin += has_role(titles[margin + 1], "symbol", "id", "sample id")
    titles = titles[margin:] if has_header else [str(at + 1) for at in range(width - margin)]
    remarks = [row for row in rows[start:] if is_remark(row)]
    return Head(path, extract, delimiter, rows[:start], has_header, titles, margin, body, remarks)


def split_lines(lines: Iterable[str], delimiter: str, origin: str, first: int = 1) -> Iterator[Row]:
    """Yield the rows that are not blank, from lines of which this one is the `first`."""
    lines = (line.strip(" \n") + "\n" for line in lines) if delimiter == " " else lines
    reader = csv.reader(_without_open_quotes(lines), delimiter=delimiter, skipinitialspace=True)
    line = first
    for cells in reader:
        if first + reader.line_num > line + 1 and _swallows_rows(cells, delimiter):
            raise InputError(
                f"{origin}, line {line}: a quote is opened and not closed, which would make one "
                "cell of several rows. Remove it or close it."
            )
        if any(cells := [cell.strip() for cell in cells]):
            yield Row(line, cells)
        line = first + reader.line_num


def is_remark(row: Row) -> bool:
    """Recognise a comment or a footnote among a table's rows, such as GEO's last line."""
    first = row.cells[0]
    is_prose = _COMMENT.match(first) or (first.count(" ") > 3 and len(first) > 40)
    return first.startswith("#!{") or bool(is_prose and not any(row.cells[1:]))


def _workbench_data(path: PathLike) -> str | None:
    """Give the measurements in a file of the Metabolomics Workbench, on their own lines."""
    with open_bytes(path) as file:
        if not file.read(50).startswith(b"#METABOLOMICS WORKBENCH"):
            return None
    with open_text(path) as file:
        found = re.search(r"(?s)_DATA_START.*?\n(.*?)\n\w+_DATA_END", text := file.read())
    return "" if found is None else "\n" * text.count("\n", 0, found.start(1)) + found[1]


def _without_open_quotes(lines: Iterable[str]) -> Iterator[str]:
    """Keep the free text of a comment from opening a quote."""
    return (line.replace('"', "") if line.startswith(("# ", "!")) else line for line in lines)


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    others = len(cells) - 1
    return any(
        0 < cell.count("\n") * max(others, 1) <= cell.count(delimiter) for cell in cells
    ) or (not others)


def _first_lines(text: TextIO) -> Iterator[str]:
    lines = characters = passed = 0
    while lines < _FEWEST_LINES or (lines < _LINES and characters < _CHARACTERS):
        if not (line := text.readline(_MOST_CHARACTERS)):
            return
        if (passed := passed + len(line) + 100) > _MOST_CHARACTERS:  # a blank line costs time too
            return
        if line.strip(" \t\n,;") and not _COMMENT.match(line):
            lines, characters = lines + 1, characters + len(line)
        yield line


def _delimiter(lines: list[str], candidates: str) -> str:
    """Choose the delimiter that leaves rows of one width, with the fewest others in their cells."""
    lines = [line for line in lines if line.strip() and not _COMMENT.match(line)] or lines
    lines = [line.rstrip("\n") for line in lines[:_SNIFFED_LINES]]
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"

    def fit(delimiter: str) -> float:
        bare = (re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines)
        rows = [re.split(" +" if delimiter == " " else delimiter, line) for line in bare]
        width, total = statistics.median_high(map(len, rows)), 0.0
        for cells in rows if width > 1 else []:
            some = cells[:_SNIFFED_CHARACTERS]
            whole = sum(is_number(cell) or not {*cell} & {";", ","} for cell in some) / len(some)
            total += (len(cells) > 1) * (1 + (width - 1 <= len(cells) <= width)) * (0.1 + whole)
        return total * (0.5 if delimiter == " " else 1)  # names have spaces

    return max(candidates, key=fit)


def _table_start(rows: list[Row]) -> tuple[int, int]:
    """Give the position of the table's first row, past any comments and titles, and its width."""
    comments = next((at for at, row in enumerate(rows) if not _COMMENT.match(row.cells[0])), 0)
    widths = [row.width for row in rows[comments:] if not is_remark(row)] or [1]
    width = statistics.median_high(widths)
    filled = statistics.median_high(row.filled for row in rows[comments:])
    full = [
        at
        for at, row in enumerate(rows[: comments + _TITLE_ROWS])
        if at >= comments
        and (_spans(row, width) or _lacks_corner(row, rows[at + 1 :]))
        and (row.filled > 1 or filled < 3)
    ] or [comments]
    if rows[0].cells[0] in ("#1.2", "#1.3") and len(rows) > 2:  # a GCT file's version, and its size
        return 2, width
    if _titles_in(rows[full[0]].cells, rows[full[0] + 1 :]) or not rows[full[0]].cells[0]:
        return full[0], width
    last = rows[comments - 1]
    is_wide_comment = comments and last.cells[0].startswith("#") and last.width >= width > 1
    if is_wide_comment and (_titles_in(last.cells, []) or not last.cells[0].startswith("# ")):
        return comments - 1, width  # as STRING's #node1
    # A title can be as wide as a narrow table. Then a header follows, or a blank line does.
    for at in full[1:5]:
        is_titled = " " in rows[full[0]].cells[0]  # or else Gene1 and Gene2 are one more edge
        if 2 * _titles_in(rows[at].cells, rows[at + 1 :] if is_titled else None) > rows[at].filled:
            return at, width
    gaps = [b.line - a.line for a, b in pairwise(rows[full[0] : full[0] + 3])]
    is_apart = len(full) > 2 and gaps[0] > gaps[1] and " " in rows[full[0]].cells[0]
    return full[is_apart], width


def _spans(row: Row, width: int) -> bool:
    """Tell whether a row is as wide as the table. Its last column may have no title."""
    return row.width >= width or len(row.cells) >= width == row.filled + 1 > 3


def _may_be_data(row: Row) -> bool:
    """Tell a first row that only lacks its last cells from a title."""
    return row.filled > 1 and not _COMMENT.match(row.cells[0]) and " " not in "".join(row.cells)


def _titles_in(cells: list[str], below: list[Row] | None = None) -> int:
    """Count a row's titles. Given the rows `below`, a pair such as Gene1 and Gene2 may count."""
    cells = cells[:_SNIFFED_CHARACTERS]
    others = [row for row in below or [] if row.cells[: len(cells)] != cells]
    count = sum(
        is_sure_title(cell) and (not at or cell not in _column(others, at))  # a relation recurs
        for at, cell in enumerate(cells)
    )
    if below is None or any(map(is_number, cells)):
        return count
    ends = [
        next((cell for cell in cells if may_be_gene(cell) and has_role(cell, end)), "")
        for end in ("source", "target")
    ]
    if not all(ends) or (ends[0][:-1] != ends[1][:-1] and ends[1][-1].isdigit()):  # TF and ID2
        return count
    return count + 2 * (_stem(ends[0]) == ends[0] or not _is_like(ends[0], below, slice(3)))


def _is_like(name: str, below: list[Row], columns: slice) -> bool:
    """Tell whether a name is one of those below, or is numbered as most of them are."""
    firsts = [row.cells[columns] for row in below]
    alike = sum(_stem(name) in map(_stem, cells) for cells in firsts)
    return 2 * alike > len(firsts) or any(name in cells for cells in firsts)


def _stem(name: str) -> str:
    return re.sub(r"\d+$|(?<=[a-z_ ])[A-Z]$", "", name)


def _is_header(titles: list[str], below: list[Row], known: Collection[str]) -> bool:
    """Tell a header from a first row of data, which must never be lost as one."""
    first, *rest = titles[next(at for at, title in enumerate(titles) if title) :]
    if rest and are_placeholders(titles):
        stands_out = len(rest) > 1 and below and not any(map(str.isdigit, _column(below, -1)))
        if (stands_out and first == "0") or not _is_like(first, below, slice(1)):
            return True
    numeric = [at for at in range(min(len(titles), 50)) if _is_numeric(_column(below, at))]
    if _titles_in(titles, below) or any(is_text(titles[at]) for at in numeric):
        return True
    if any(
        not title and any(_column(below, at))
        for at, title in enumerate(titles[: 1 + titles.index(first)])
    ):
        return True
    if not (rest and all(map(is_number, rest)) and len(set(rest)) == len(rest)) or is_number(first):
        return False
    # Samples may be named by numbers, such as their times.
    whole = [cell.isdigit() for cell in rest]
    rises = len(rest) > 3 and all(whole) and sorted(rest, key=int) == rest
    stands_out = len(rest) > 2 and all(whole) and not any(map(str.isdigit, _column(below, -1)))
    return (
        bool(_ABOUT_NAMES.search(first) and not (re.search(r"\d", first) or may_be_gene(first)))
        or rises
        or ((stands_out and bool(below)) or 2 * sum(cell in known for cell in rest) > len(rest))
    )


def _is_numeric(cells: list[str]) -> bool:
    return 2 * sum(map(is_number, cells)) > sum(not is_gap(cell) for cell in cells)


def _column(rows: list[Row], at: int) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows]


def _numbered(rows: list[Row], at: int = 0) -> bool:
    """Recognise the row numbers that pandas and R write before a table."""
    cells = set(_column(rows, at))
    return len(cells) == len(rows) > 0 and all(map(str.isdigit, cells))


def _lacks_corner(row: Row, below: list[Row]) -> bool:
    """Recognise R's header, which is one cell shorter than the rows under it."""
    fitting = [other for other in below if len(other.cells) == len(row.cells) + 1]
    if 10 * len(fitting) < 9 * len(below) or not any(other.cells[-1] for other in fitting):
        return False
    # A title can be that short too, but then the next row is a header, with no digits in it.
    has_digits = any(map(str.isdigit, "".join(below[0].cells[1:])))
    is_data = has_digits and not _titles_in(below[0].cells)
    return len(row.cells) > 2 or _numbered(below) or is_data

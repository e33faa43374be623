"""From cells of text to measurements."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicnets.errors import InputError

_UNKNOWN = (
    r"|-+|\.|\?|#?n/?a|nan|null|none|missing|<na>|n\.a\.|filtered|\[not \w+\]|#(div/0|value|num)!"
    r"|np"  # not profiled, in cBioPortal
)
_LOW = r"n\.?[dq]\.?|n/[df]|b\.?[dq]\.?l\.?|b?l?lo[dq]|bl[dq]|not det(\.|ected)?|below .+|<.+"
_HIGH = r">.+"
_COMMON_GAPS = pa.array(["", "NA"])
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_GROUPING = "'’ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_LIKE_A_NUMBER = re.compile(rf"[-+−]?(inf|[.,]?\d[\d.,{_GROUPING}]*(e[-+]?\d+)?%?)", re.I)
_GAP = re.compile(f"{_UNKNOWN}|{_LOW}|{_HIGH}", re.I)
_IN_THOUSANDS = r"-?[1-9]\d{{0,2}}(\{0}\d{{3}})"
_GLANCE = 1_000

GAP, NUMBER, TEXT = range(3)


class Numbers(NamedTuple):
    """Measurements, with NaN for each cell that holds no number."""

    values: np.ndarray  # of a cell such as <0.5, the limit that it states
    beyond: np.ndarray | None  # -1 below detection, and 1 above the range, if any cell is
    decimal: str  # the mark that the cells have proved to be the decimal one, if any


def is_gap(cell: str) -> bool:
    """Tell whether a cell stands in for a measurement, as `NA` and `<LOD` do."""
    return bool(_GAP.fullmatch(cell.strip()))


def is_number(cell: str) -> bool:
    """Tell whether a cell is meant as a number, however it is written."""
    return bool(_LIKE_A_NUMBER.fullmatch(cell.strip()))


def is_text(cell: str) -> bool:
    """Tell whether a cell is neither a number nor a gap."""
    return not (is_number(cell) or is_gap(cell))


def kinds_of(cells: Any) -> np.ndarray:
    """Tell of each cell in an Arrow array whether it is a GAP, a NUMBER or other TEXT."""
    cells = pc.utf8_trim_whitespace(cells)
    tests = [_matching(cells, pattern.pattern) for pattern in (_LIKE_A_NUMBER, _GAP)]
    return np.select(tests, [NUMBER, GAP], TEXT)


def parse_numbers(cells: Any, place: Callable[[int], str], decimal: str = "") -> Numbers:
    """Read an Arrow array of text, and refuse any that is no number and no gap.

    `place(position)` locates a cell for a message. `decimal` is the decimal mark, if it is known.
    """
    with suppress(pa.ArrowInvalid):  # plain numbers need none of what follows
        filled = pc.if_else(pc.is_in(cells, _COMMON_GAPS), None, cells)
        pc.cast(filled[:_GLANCE], pa.float64())  # a cast is slow to fail
        values = pc.cast(filled, pa.float64()).to_numpy(zero_copy_only=False)
        is_small = decimal != "." and not (values >= 1000).any()
        could_be_grouped = is_small and (values != np.rint(values)).any()
        if not (could_be_grouped and (decimal or _may_be_thousands(filled, "."))):
            return Numbers(values, None, decimal)
    encoded = cells.dictionary_encode()
    codes, given = encoded.indices.to_numpy(), pc.utf8_trim_whitespace(encoded.dictionary)

    def refuse(faulty: np.ndarray, cause: str) -> InputError:
        first = int(np.argmax(faulty[codes]))
        return InputError(f"{place(first)}: {given[codes[first]].as_py()!r} {cause}")

    unknown = _matching(given, _UNKNOWN)
    beyond = (_matching(given, _HIGH).astype(np.int8) - _matching(given, _LOW)) * ~unknown
    text = pc.replace_substring(pc.utf8_ltrim(given, "<>= "), "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(text, rf"(\d)[{_GROUPING}](\d{{3}})", r"\1\2")
    is_numeric = _matching(pc.replace_substring_regex(text, "[.,]", ""), _NUMBER)
    if (unread := ~(is_numeric | unknown | (beyond != 0))).any():
        raise refuse(unread, "is not a plain number. Correct it, or leave it blank.")
    text = pc.if_else(is_numeric, text, None)
    decimal = decimal or _decimal_mark(text.drop_null())
    if decimal in (".", ","):
        other = ",."[decimal == ","]
        grouped = _matching(text, _IN_THOUSANDS.format(other) + rf"+(\{decimal}\d*)?")
        unread = _matching(text, rf".*\{other}.*") & ~grouped
        text = pc.replace_substring(pc.replace_substring(text, other, ""), ",", ".")
    else:
        unread = _matching(text, ".*[.,].*")
    if (unread := unread | (is_numeric & ~_matching(text, _NUMBER))).any():
        raise refuse(
            unread,
            "has a mark that may stand for decimals or thousands. "
            "Save the file with decimal points and no thousands separators, or as xlsx.",
        )
    numbers = pc.cast(pc.utf8_ltrim(text, "+"), pa.float64()).to_numpy(zero_copy_only=False)
    return Numbers(numbers[codes], beyond[codes] if beyond.any() else None, decimal)


def _decimal_mark(numbers: Any) -> str:
    """Find the mark that some number cannot have for its thousands."""
    for mark, other in (".,", ",."):
        grouped = _IN_THOUSANDS.format(other) + rf"+(\{mark}\d+|\{other}\d{{3}})"
        if _matching(numbers, grouped).any():  # as 1,234.5 or 1,234,567
            return mark
    for mark in ",.":
        if _matching(numbers, rf".*\{mark}.*").any():
            return "" if _may_be_thousands(numbers, mark) else mark
    return ""


def _may_be_thousands(numbers: Any, mark: str) -> bool:
    """Tell whether 2.298 or 2,298 could be 2298. The first may beside the likes of 738."""
    for some in (numbers[:_GLANCE], numbers):  # the first few nearly always settle it
        marked = _matching(some, rf".*\{mark}.*")
        if (marked & ~_matching(some, _IN_THOUSANDS.format(mark))).any():
            return False
    return bool(marked.any() and (mark == "," or _matching(numbers, r"-?[1-9]\d{1,2}").any()))


def _matching(cells: Any, pattern: str) -> np.ndarray:
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)

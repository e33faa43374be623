"""From cells of text to measurements, with gaps as NaN."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd

from omicnets.errors import InputError

_GAP = r"|-+|\.|\?|#?n/?a|nan|null|none|missing|<na>|n\.?d\.?|n\.a\.|b\.?d\.?l\.?|b?lo[dq]|<.+"
_THOUSANDS = r"-?[1-9]\d{0,2}(?:,\d{3})+"


def is_gap(cell: str) -> bool:
    """Tell whether a cell marks a missing value."""
    return bool(re.fullmatch(_GAP, cell.strip(), re.IGNORECASE))


def parse_numbers(cells: np.ndarray, place: Callable[[int, int], str]) -> np.ndarray:
    """Read a 2-D array of text as numbers. `place(row, column)` locates a cell for a message.

    Blanks, `NA`, `n.d.`, `<LOD` and the like become NaN. Any other text is refused.
    """
    with suppress(ValueError):  # plain numbers need none of what follows
        return cells.astype(float)
    codes, distinct = pd.factorize(cells.ravel())
    text = pd.Series(distinct, dtype=object).str.strip().str.replace("\N{MINUS SIGN}", "-")

    def refuse(faulty: pd.Series, cause: str) -> InputError:
        first = int(np.argmax(faulty))
        row, column = np.unravel_index(np.argmax(codes == first), cells.shape)
        return InputError(f"{place(int(row), int(column))}: {text[first]!r} {cause}")

    gaps = text.str.fullmatch(_GAP, case=False)
    numbers = pd.to_numeric(text.mask(gaps).str.replace(",", "."), errors="coerce")
    if (unread := numbers.isna() & ~gaps).any():
        raise refuse(
            unread, "is not a plain number. Correct it, leave it blank, or remove a column of text."
        )
    has_comma = text.str.contains(",") & ~gaps
    has_point = text.str.contains(".", regex=False) & ~gaps
    if has_comma.any() and (has_point.any() or text[has_comma].str.fullmatch(_THOUSANDS).all()):
        raise refuse(
            has_comma,
            "has a comma that may mark decimals or thousands. "
            "Save the file with decimal points and no thousands separators.",
        )
    return numbers.to_numpy(dtype=float)[codes].reshape(cells.shape)

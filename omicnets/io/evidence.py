"""The columns that edge lists and signatures share: signs and p-values, as people write them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.io.numbers import TEXT
from omicnets.io.tables import Table
from omicnets.io.titles import words

_UP = (
    "+ +1 1 1.0 -> true activation activates activator activating positive pos up stimulation "
    "stimulates induces induced upregulated increased increase "
    "make makes produce produces raise raises"
)
_DOWN = (
    "- -1 -1.0 − −1 -| repression represses repressor repressing negative neg down inhibition "
    "inhibits inhibitor repressed downregulated decreased decrease "
    "use uses consume consumes degrades lower lowers"
)
SIGNS = dict.fromkeys(_UP.split(), 1) | dict.fromkeys(_DOWN.split(), -1)


def sign_of(word: str) -> int:
    """Read a word such as `up` or `Down-regulated` as 1 or -1, and any other as 0."""
    return SIGNS.get(re.sub(r"[-_ ](?=regulated)", "", word.casefold()), 0)


def words_as_signs(table: Table, column: int) -> np.ndarray:
    """Read a column of such words."""
    labels = table.labels(column, allow_blank=True)
    return np.array(list(map(sign_of, labels.categories)))[labels.codes]


def has_p_values(table: Table, column: int) -> bool:
    """Tell whether a column has numbers or limits, and not both signs, as a ranking may have."""
    if (own := _as_limits(table, column)).kind(0) == TEXT:
        return False
    values = own.measurements([0]).values
    return not (np.isnan(values).all() or ((values < 0).any() and (values > 0).any()))


def _as_limits(table: Table, column: int) -> Table:
    """Give one column, with `n.s.` and `p<0.001` written as other limits are."""
    own = table.select([column])
    if TEXT not in table.kinds[column]:
        return own
    texts = pd.Series(own.text(0, allow_blank=True)).str.replace(r"(?i)^p *=? *", "", regex=True)
    return replace(own, columns=[texts.str.replace(r"(?i)^n\.?s\.?$", ">1", regex=True)])


def p_values(table: Table, column: int) -> np.ndarray:
    """Read p-values, with gaps as NaN. `<0.001` is its limit, and a title may tell of logs."""
    values, beyond, _ = _as_limits(table, column).measurements([0])
    if "log" in (title := "".join(words(table.header[column]))):
        return (2.0 if "log2" in title else 10.0) ** -abs(values)
    return values if beyond is None else np.where(beyond > 0, 1, values)

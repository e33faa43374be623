"""Lists of names, such as regulators, and signatures: genes with signed weights."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from omicnets.compute.stats import false_discovery_rates
from omicnets.errors import InputError, listing
from omicnets.io.files import PathLike, reading
from omicnets.io.head import Head, is_remark, read_head, split_lines
from omicnets.io.numbers import TEXT, is_number
from omicnets.io.roles import Roles
from omicnets.io.tables import Table, load_table
from omicnets.io.titles import has_role
from omicnets.names import match_names, pair_names

NameSource = PathLike | Iterable[str]
Matches = Callable[[Iterable[str]], int]  # counts the known names among some

SIGNIFICANT = 0.05
_NAMES = ("symbol", "id", "gene", "source", "target", "drug")


def select_names(
    source: NameSource, known: list[str], role: str, aliases: Mapping[str, str] | None = None
) -> list[str]:
    """Give the known names that a list picks. Of differential expression, the significant ones."""
    origin = str(source) if isinstance(source, str | os.PathLike) else f"The list of {role}"
    names = _read_list(source, known, aliases, role, weighted=False).index
    chosen = set(match_names(names, known, what=role, origin=origin, aliases=aliases).values())
    return [name for name in known if name in chosen]


def read_signature(
    source: NameSource | pd.DataFrame | pd.Series | Mapping[str, float], known: Sequence[str]
) -> pd.Series:
    """Read signed weights by name. With no numbers, each name has a weight of 1.

    A table of differential expression gives its significant genes, with their log fold changes.
    Of several columns of names, the one that has the most `known` ones is read.
    """
    if isinstance(source, Mapping) or (
        isinstance(source, pd.Series) and source.dtype.kind in "fiu"
    ):
        source = pd.Series(source).rename_axis("gene").reset_index(name="weight")
    return _read_list(source, known, None, "genes", weighted=True)


def _read_list(
    source: NameSource,
    known: Sequence[str],
    aliases: Mapping[str, str] | None,
    role: str,
    *,
    weighted: bool,
) -> pd.Series:
    def matches(names: Iterable[str]) -> int:
        return len(pair_names(names, known, aliases))

    if isinstance(source, pd.DataFrame):
        table = load_table(source, "genes")
    elif not isinstance(source, Iterable | os.PathLike):
        raise InputError(f"{role} is {source!r}. Give a list of names, or the path of one.")
    elif not isinstance(source, str | os.PathLike):
        return pd.Series(1.0, [str(name).strip() for name in source])
    elif _is_table(head := read_head(source), matches):
        table = Table.read(head)
    else:
        return pd.Series(1.0, _typed_names(head, matches))
    roles = Roles(table)
    free = roles.assigned("id", "gene") or [
        *roles.titled(*_NAMES),
        *(at for at in roles.free() if at == 0 or table.kind(at) == TEXT),
    ]
    if not free:
        raise InputError(f"{table.origin} has no column of names. Add one, titled 'gene'.")
    column = max(free, key=lambda at: matches(table.labels(at, allow_blank=True).categories))
    names = pd.Series(table.text(roles.take(column, "name"), allow_blank=True), dtype=object)
    kept = (names != "").to_numpy() & _listed(roles)
    is_weighed = table.find("weight") is not None  # and so chosen already
    p_values = None if is_weighed else _adjusted_p(roles)
    if p_values is not None:
        kept &= _significant(roles, p_values)
    weights = _weights(roles, kept, is_tested=p_values is not None) if weighted else 1.0
    roles.say()
    return pd.Series(weights, names[kept].to_numpy()).dropna()


def _is_table(head: Head, matches: Matches) -> bool:
    """Tell columns with roles of their own from names that are typed over lines."""
    others = (head.column(at) for at in range(1, len(head.titles)))
    has_numbers = any(any(map(is_number, cells)) and not matches(cells) for cells in others)
    return has_numbers or (head.has_header and head.delimiter != " " and len(head.titles) > 1)


def _typed_names(head: Head, matches: Matches) -> list[str]:
    """Read names between delimiters or spaces, however the lines wrap. A name may hold either."""
    delimiter = head.delimiter.replace(" ", "\t")
    with reading(head.path), head.open() as text:
        rows = [row for row in split_lines(text, delimiter, head.origin) if not is_remark(row)]
    rows = [row for row in rows if row.line >= head.rows[0].line or matches(row.cells)]
    lines = ["\t".join(filter(None, row.cells)) for row in rows]
    ways = [[line.replace("\t", delimiter) for line in lines]]
    for separator in (r"\t", r"\s*[,;\t]\s*", r"[,;\s]+"):
        table = (re.split(separator, line) for line in lines)
        columns = [[*filter(None, column)] for column in zip_longest(*table)]
        # Row numbers may stand before the names, and descriptions after them.
        named = [
            column for column in columns if len(column) < max(len(lines), 2) or matches(column)
        ]
        ways.append([name for column in named or columns for name in column])
    names = max(ways, key=matches) if any(map(matches, ways)) else ways[2]
    is_title = has_role(names[0], "no title", *_NAMES) and not matches(names[:1])
    return names[is_title:]


def _listed(roles: Roles) -> np.ndarray:
    """Keep the rows that say yes, in a catalogue of candidates such as that of human factors."""
    if not (columns := roles.titled("is listed")):
        return np.ones(len(roles.table), dtype=bool)
    answers = pd.Series(roles.table.text(roles.take(columns[0], "filter"), allow_blank=True))
    return answers.str.casefold().isin(["yes", "true", "1"]).to_numpy()


def _adjusted_p(roles: Roles) -> np.ndarray | None:
    if (column := roles.find("p-value", "adjusted p", numeric=True)) is not None:
        return roles.table.numbers([column])[:, 0]
    if (column := roles.find("p-value", numeric=True)) is None:
        return None
    values = roles.table.numbers([column])[:, 0]
    values, tested = values.copy(), np.isfinite(values)
    values[tested] = false_discovery_rates(values[tested])
    roles.remark("adjusted it by Benjamini and Hochberg")
    return values


def _significant(roles: Roles, p_values: np.ndarray) -> np.ndarray:
    table = roles.table
    for at in roles.titled("comparison"):
        if len(levels := table.labels(at, allow_blank=True).categories) > 1:
            raise InputError(
                f"{table.origin} holds several comparisons: its {table.title(at)} is "
                f"{listing(levels, 4)}. Keep the rows of one, or pool them with "
                f"--column 'annotation={table.header[at]}'."
            )
    if not (kept := p_values <= SIGNIFICANT).any():
        raise InputError(
            f"{table.origin}: no gene has an adjusted p-value of {SIGNIFICANT:g} or less. To use "
            "its genes all the same, give them with no p-values, or with a column 'weight'."
        )
    roles.remark(f"{kept.sum():,} of {len(kept):,} genes are significant at {SIGNIFICANT:g}")
    return kept


def _weights(roles: Roles, kept: np.ndarray, *, is_tested: bool) -> np.ndarray | float:
    table = roles.table
    known = ("own weight", "change", "fold change", "score", "weight", "test statistic")
    if (column := roles.find("weight", *known, numeric=True)) is None:
        column = roles.guess_weight("genes")
    if column is None:
        return 1.0
    if not (is_tested or has_role(table.header[column], "change", "fold change")):
        return table.take(np.flatnonzero(kept)).finite_numbers(column)
    values = table.numbers([column])[kept, 0]
    if has_role(table.header[column], "fold change"):  # some write a halving as -2
        with np.errstate(divide="ignore"):
            values = np.log2(abs(values)) * np.where(values < 0, -1, 1)
    # A gene that one group lacks altogether has an infinite change.
    largest = abs(values[np.isfinite(values)]).max(initial=1)
    return values.clip(-largest, largest)

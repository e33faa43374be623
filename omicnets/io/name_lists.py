"""Lists of names, such as regulators, and signatures: genes with signed weights."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from omicnets.compute.stats import false_discovery_rates
from omicnets.errors import InputError, listing
from omicnets.io.evidence import has_p_values, p_values, sign_of, words_as_signs
from omicnets.io.files import PathLike, reading
from omicnets.io.head import Head, is_remark, read_head, split_lines
from omicnets.io.numbers import TEXT, is_number
from omicnets.io.roles import Roles
from omicnets.io.tables import Table, load_table
from omicnets.io.titles import has_role, mentions
from omicnets.names import match_names, pair_names
from omicnets.runs.notes import counted

NameSource = PathLike | Iterable[str]
Matches = Callable[[Iterable[str]], int]  # counts the known names among some

SIGNIFICANT = 0.05
_MOST_DIRECTIONS = 4  # up, down, unchanged and blank
_NAMES = ("symbol", "id", "gene", "source", "target", "drug")


def unless_all(source: NameSource | None) -> NameSource | None:
    """Give a list as it is, and None for the word `all`. A file of that name is `./all`."""
    return None if isinstance(source, str) and source == "all" else source


def select_names(
    source: NameSource, known: list[str], role: str, aliases: Mapping[str, str] | None = None
) -> list[str]:
    """Give the known names that a list picks. Of differential expression, the significant ones."""
    origin = str(source) if isinstance(source, str | os.PathLike) else f"The list of {role}"
    names = read_names(source, known, role, aliases)
    chosen = set(match_names(names, known, what=role, origin=origin, aliases=aliases).values())
    return [name for name in known if name in chosen]


def read_names(
    source: NameSource, known: Sequence[str], role: str, aliases: Mapping[str, str] | None = None
) -> list[str]:
    """Give the names that a list picks, as it spells them."""
    return list(_read_list(source, known, aliases, role, weighted=False).index)


def read_signature(
    source: NameSource | pd.DataFrame | pd.Series | Mapping[str, float], known: Sequence[str]
) -> pd.Series:
    """Read signed weights by name. With no numbers, each name has a weight of 1.

    A table of differential expression gives its significant genes, with their log fold changes.
    Of several columns of names, the one that has the most `known` ones is read.
    `attrs["signed"]` is True if a positive weight means up, as a mere score's does not.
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
    adjusted = None if is_weighed else _adjusted_p(roles)
    if adjusted is not None:
        kept &= _significant(roles, adjusted)
    weights, is_signed = (
        _signed_weights(roles, kept, is_tested=adjusted is not None) if weighted else (1.0, False)
    )
    roles.say()
    signature = pd.Series(weights, names[kept].to_numpy()).dropna()
    signature.attrs["signed"] = is_signed
    return signature


def _is_table(head: Head, matches: Matches) -> bool:
    """Tell columns with roles of their own from names that are typed over lines."""
    others = (head.column(at) for at in range(1, len(head.titles)))
    has_values = any(
        (any(map(is_number, cells)) or _are_directions(cells)) and not matches(cells)
        for cells in others
    )
    return has_values or (head.has_header and head.delimiter != " " and len(head.titles) > 1)


def _are_directions(cells: Sequence[str]) -> bool:
    return 2 * sum(cell != "-" and sign_of(cell) != 0 for cell in cells) >= len(cells)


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


def _of_one_comparison(roles: Roles, role: str, known_as: str) -> int | None:
    """Take the column of numbers that has such a title, or has it with more, as `padj_KO` has."""
    table = roles.table

    def fits(at: int) -> bool:
        return has_p_values(table, at) if role == "p-value" else table.is_numeric(at)

    if exact := [at for at in roles.titled(known_as) if fits(at)]:
        return roles.take(exact[0], role)
    titles = {at: table.header[at] for at in roles.free()}
    found = [
        at
        for at, title in titles.items()
        if mentions(title, known_as) and not has_role(title, "expression level") and fits(at)
    ]
    found = [at for at in found if role != "p-value" or "log" not in titles[at].casefold()] or found
    if len(found) > 1:
        raise InputError(
            f"{table.origin} holds several comparisons: {listing(map(table.title, found), 4)}. "
            f"Keep the columns of one, or choose with --column '{role}={titles[found[0]]}'."
        )
    return roles.take(found[0], role) if found else None


def _adjusted_p(roles: Roles) -> np.ndarray | None:
    if assigned := roles.assigned("p-value"):
        return p_values(roles.table, roles.take(assigned[0], "p-value"))
    if (column := _of_one_comparison(roles, "p-value", "adjusted p")) is not None:
        return p_values(roles.table, column)
    if (column := _of_one_comparison(roles, "p-value", "p-value")) is None:
        return None
    values = p_values(roles.table, column).copy()
    tested = np.isfinite(values)
    values[tested] = false_discovery_rates(values[tested])
    roles.remark("adjusted it by Benjamini and Hochberg")
    return values


def _significant(roles: Roles, adjusted: np.ndarray) -> np.ndarray:
    table = roles.table
    for at in roles.titled("comparison"):
        if len(levels := table.labels(at, allow_blank=True).categories) > 1:
            raise InputError(
                f"{table.origin} holds several comparisons: its {table.title(at)} is "
                f"{listing(levels, 4)}. Keep the rows of one, or pool them with "
                f"--column 'annotation={table.header[at]}'."
            )
    if not (kept := adjusted <= SIGNIFICANT).any():
        raise InputError(
            f"{table.origin}: no gene has an adjusted p-value of {SIGNIFICANT:g} or less. To use "
            "its genes all the same, give them with no p-values, or with a column 'weight'."
        )
    roles.remark(f"{kept.sum():,} of {len(kept):,} genes are significant at {SIGNIFICANT:g}")
    return kept


def _signed_weights(
    roles: Roles, kept: np.ndarray, *, is_tested: bool
) -> tuple[np.ndarray | float, bool]:
    """Give the weights, signed by any column of directions, and tell whether they are changes."""
    table, direction = roles.table, _direction_column(roles)
    column = _weight_column(roles)
    weights, has_signs = (
        (1.0, False) if column is None else _weights(table, column, kept, is_tested)
    )
    if direction is None or (has_signs and not roles.assigned("sign")):
        return weights, has_signs or (column is not None and _is_change(table, column))
    if table.is_numeric(direction):
        signs = np.sign(np.nan_to_num(table.numbers([direction])[:, 0]))[kept]
    else:
        signs = words_as_signs(table, direction)[kept]
    if not signs.any():
        raise InputError(
            f"{table.origin}: the column {table.title(direction)} tells no gene's sign. Write up "
            f"and down in it, or set it aside with --column 'annotation={table.header[direction]}'."
        )
    if not signs.all():
        roles.remark(f"left out {counted(int((signs == 0).sum()), 'gene')} neither up nor down")
    return np.where(signs == 0, np.nan, signs * abs(weights)), True


def _direction_column(roles: Roles) -> int | None:
    """Find the signs by their title, or else as a column with both `up` and `down` or the like."""
    table = roles.table
    if (column := roles.find("sign", "direction")) is not None:
        return column
    for at in roles.free():
        if table.kind(at) == TEXT and not has_role(table.header[at], "annotation"):
            words = table.labels(at, allow_blank=True).categories
            is_both = len(words) <= _MOST_DIRECTIONS and {1, -1} <= set(map(sign_of, words))
            if is_both or (not table.has_header and all(map(sign_of, words))):
                return roles.take(at, "sign")
    return None


def _weight_column(roles: Roles) -> int | None:
    column = roles.find("weight", "own weight", "change", "fold change", numeric=True)
    for kind in ("change", "fold change"):
        column = _of_one_comparison(roles, "weight", kind) if column is None else column
    if column is None:
        column = roles.find("weight", "score", "weight", "test statistic", numeric=True)
    return roles.guess_weight("genes") if column is None else column


def _is_change(table: Table, column: int) -> bool:
    """Tell whether numbers that are all positive mean up. Scores and F statistics do not."""
    title = table.header[column]
    is_plain = not table.has_header or has_role(title, "own weight")
    return is_plain or mentions(title, "change", "fold change")


def _weights(
    table: Table, column: int, kept: np.ndarray, is_tested: bool
) -> tuple[np.ndarray | float, bool]:
    """Give the kept genes' weights, and tell whether their column has signs."""
    title, values = table.header[column], table.numbers([column])[:, 0]
    is_change = mentions(title, "change", "fold change")
    if is_change and not mentions(title, "change") and "log" not in title.casefold():
        values = _log_of_changes(values)
    if not (is_tested or is_change):
        table.take(np.flatnonzero(kept)).finite_numbers(column)
    # A gene that one group lacks altogether has an infinite change.
    largest = abs(values[kept & np.isfinite(values)]).max(initial=1)
    return values[kept].clip(-largest, largest), bool((values < 0).any())


def _log_of_changes(values: np.ndarray) -> np.ndarray:
    """Take a halving as 0.5 or as -2. With both signs and sizes under 1, these are logs already."""
    if (values < 0).any() and ((abs(values) < 1) & (values != 0)).any():
        return values
    with np.errstate(divide="ignore"):
        return np.log2(abs(values)) * np.where(values < 0, -1, 1)

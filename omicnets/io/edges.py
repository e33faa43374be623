"""Edge lists: networks, references, reactions and priors."""

import os
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io import graphs
from omicnets.io.evidence import has_p_values, p_values, sign_of, words_as_signs
from omicnets.io.files import format_of
from omicnets.io.head import read_head
from omicnets.io.numbers import TEXT
from omicnets.io.roles import Roles
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.io.titles import are_placeholders, has_role, plain
from omicnets.runs.notes import counted, note

Strength = Literal["score", "weight", "probability"]

_DOUBTS = ("error", "p_value", "fdr", "stability")
_OWN = ("kind", "target_kind", *_DOUBTS, "known", "share", "score", "weight")
_ANSWERS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class EdgeList:
    """The rows of an edge list. With no header, its columns are source, target and a value."""

    def __init__(
        self, source: TableSource, role: str, *, prefer: Strength = "score", ranked: bool = True
    ) -> None:
        """Open a file or data frame, and give its columns their roles.

        `role` names a frame in messages. A table may have both a score and a weight, and then
        `prefer` chooses. Unless its edges are to be `ranked`, unknown numbers do not stop it.
        """
        roles = _without_absent(_edge_table(source, role))
        self.table = table = roles.table
        self.ends = [table.labels(at) for at in _end_columns(roles)]
        self.strength, self.is_score = _strength_column(roles, prefer, ranked)
        self.is_assigned = bool(roles.assigned("weight"))  # by the user
        self.signs = _signs(roles)
        self._order = None
        if self.strength is None and ranked:
            titled = roles.titled("p-value", "adjusted p", "rank")
            found = roles.assigned("p-value") or [at for at in titled if has_p_values(table, at)]
            self._order = roles.take(found[0], "p-value") if found else None
        roles.use(map(table.find, _OWN))
        roles.say()

    @property
    def origin(self) -> str:
        """The list's name in messages."""
        return self.table.origin

    @property
    def is_inferred(self) -> bool:
        """Whether it is the result of minie or pgrn, which lists every candidate."""
        return None not in map(self.table.find, ("kind", "score"))

    def pairs(self) -> pd.DataFrame:
        """Give the names of each edge's `source` and `target`."""
        sources, targets = map(np.asarray, self.ends)
        return pd.DataFrame({"source": sources, "target": targets})

    def strengths(self) -> np.ndarray | None:
        """Read the weights or scores, which may have no gaps."""
        return None if self.strength is None else self.table.finite_numbers(self.strength)

    def significance(self) -> np.ndarray | None:
        """For edges that have only a p-value or a rank, give a score that puts the least first."""
        if self._order is None:
            return None
        if not np.isfinite(values := p_values(self.table, self._order)).all():
            place = self.table.place(int(np.argmin(np.isfinite(values))), self._order)
            raise InputError(f"{place} has no finite number. Fill it in or remove the row.")
        return 1 / (1 + values) if values.max() > 1 else -np.log10(np.maximum(values, 1e-300))

    def values(self, title: str) -> np.ndarray | None:
        """Read a column of numbers, if it exists. One of doubts that has gaps is set aside."""
        if (column := self.table.find(title)) is None or title not in _DOUBTS:
            return None if column is None else self.table.finite_numbers(column)
        if np.isfinite(values := p_values(self.table, column)).all():
            return values
        note(f"{self.origin}: set aside the column {title!r}, which has gaps.")
        return None

    def kinds(self, title: str = "kind") -> np.ndarray | None:
        """Read what each edge's source is, or what another column says."""
        column = self.table.find(title)
        return None if column is None else np.asarray(self.table.labels(column, allow_blank=True))


def is_edge_list(source: object) -> bool:
    """Tell a network from a list of names, by its format or its header."""
    if isinstance(source, pd.DataFrame):
        titles = list(map(str, source.columns))
    elif not isinstance(source, str | os.PathLike):
        return False
    elif format_of(source) in graphs.READERS:
        return True
    else:
        titles = read_head(source).titles
    return all(any(has_role(title, end) for title in titles) for end in ("source", "target"))


def _edge_table(source: TableSource, role: str) -> Table:
    if isinstance(source, str | os.PathLike) and (read := graphs.READERS.get(format_of(source))):
        return read(source)
    if isinstance(source, str | os.PathLike) and (table := graphs.read_unnamed(source)):
        return table
    table = load_table(source, role, titled=None)
    if len(table.header) < 2:
        raise InputError(
            f"{table.origin} has one column. "
            "Give a source and a target, separated by a tab or a comma."
        )
    table = graphs.as_edges(table)
    named = [at for at, title in enumerate(table.header) if title]
    if table.has_header and len(named) > 1 and are_placeholders([table.header[at] for at in named]):
        table = replace(table.select(named), has_header=False)
    return replace(table, columns=[_as_numbers(table, at) for at in range(len(table.header))])


def _as_numbers(table: Table, column: int) -> Any:
    """Give a column of True and False as 1 and 0, and any other as it is."""
    first = table.select([column]).take(np.arange(1)).text(0, allow_blank=True)[0]
    is_titled = has_role(table.header[column], "is edge")
    if is_titled or (first.casefold() in _ANSWERS and column > 1):
        answers = _ANSWERS | {"": np.nan, "na": np.nan} | ({"t": 1, "f": 0} if is_titled else {})
        labels = table.labels(column, allow_blank=True)
        if (words := labels.categories.str.casefold()).isin(answers).all() and any(words):
            return pd.Series(words.map(answers).to_numpy(float)[labels.codes])
    return table.columns[column]


def _without_absent(table: Table) -> Roles:
    """Leave out the pairs that a column such as `is_edge` says are no edges."""
    roles = Roles(table)
    for at in roles.titled("is edge", numeric=True):
        levels = np.unique(np.nan_to_num(table.numbers([at])))
        if at not in roles.assigned("sign", "weight") and {*levels} <= {-1, 0, 1}:
            values = table.finite_numbers(at)
            if not values.any():
                raise InputError(
                    f"{table.origin}: its {table.title(at)} says that no row is an edge."
                )
            roles = Roles(table.take(np.flatnonzero(values)))
            roles.use([at] if values.min() >= 0 else [])  # or else it has the signs too
            absent = counted(int((values == 0).sum()), "row")
            roles.remark(f"left out {absent} that {table.title(at)} marks as no edge")
            break
    return roles


def _end_columns(roles: Roles) -> list[int]:
    table = roles.table
    source, target = roles.find("source"), roles.find("target")
    if source is not None and target is None and len(genes := roles.titled("gene")) == 1:
        target = roles.take(genes[0], "target")
    if source is not None and target is not None:
        return [source, target]
    free = roles.free()
    if table.has_header:
        free = [at for at in free if table.kind(at) == TEXT and table.header[at]]
    if source is None and target is None and _has_relations(table, free):
        del free[1]
    elif len(free) < (lacking := [source, target].count(None)) or (
        table.has_header and len(free) > lacking
    ):
        raise InputError(
            f"{table.origin} needs the columns 'source' and 'target', and has "
            f"{listing(map(repr, table.header))}. Rename two, or say which they are with "
            "--column source=TITLE --column target=TITLE."
        )
    ends = {"source": source, "target": target}.items()
    return [roles.take(free.pop(0), end) if at is None else at for end, at in ends]


def _has_relations(table: Table, free: list[int]) -> bool:
    """Recognise SIF's order, which has the relation between the two names."""
    if len(free) < 3 or (table.has_header and len(free) > 3):
        return False
    if table.kind(free[1]) != TEXT or table.kind(free[2]) != table.kind(free[0]):
        return False
    first = table.take(np.arange(min(len(table), graphs.ROWS_JUDGED)))
    rows = list(zip(*(first.text(at, allow_blank=True) for at in free[:3]), strict=True))
    if (found := graphs.has_relations(rows)) is None and not table.has_header:
        raise InputError(
            f"{table.origin}: it is unclear whether its second column holds targets or, as in SIF, "
            f"relations. Say where the targets are with --column target={table.header[free[1]]} "
            f"or --column target={table.header[free[2]]}."
        )
    return bool(found)


def _strength_column(roles: Roles, prefer: Strength, ranked: bool) -> tuple[int | None, bool]:
    """Find the numbers that weigh the edges, and tell whether they are scores, with no sign."""
    table = roles.table
    if not (roles.assigned("weight") or table.has_header):
        third = 2 + (1 in roles.free())  # past a relation between the ends
        is_third = third in roles.free() and table.is_numeric(third)
        column = roles.take(third, "weight") if is_third else roles.guess_weight("edges", ranked)
        return column, False
    if any(has_role(title, "biogrid") for title in table.header):
        # Its scores are each author's own, and most edges have none.
        ranked = False
        roles.ignore([at for at in roles.free() if plain(table.header[at]) == "score"])
    column = roles.find("weight", prefer, "score", "weight", "change", numeric=True)
    if column is None and not any(_are_grades(table, at) for at in roles.titled("own strength")):
        # Other text under such a title is a fault, which is named when it is read.
        column = roles.find("weight", "own strength")
    if column is None and not roles.assigned("p-value"):
        column = roles.guess_weight("edges", ranked)
    return column, column is not None and has_role(table.header[column], "score")


def _are_grades(table: Table, column: int) -> bool:
    """Recognise DoRothEA's levels of confidence."""
    return set(table.labels(column, allow_blank=True).categories) <= set("ABCDE")


def _is_word_for_sign(text: str) -> bool:
    return bool(sign_of(text)) and "1" not in text


def _signs(roles: Roles) -> np.ndarray | None:
    """Read the first column that tells any sign, as 1, -1, or 0 for unknown."""
    table = roles.table
    if (up := roles.titled("stimulation")) and (down := roles.titled("inhibition")):
        columns = roles.take(up[0], "activation"), roles.take(down[0], "repression")
        return np.subtract(*(words_as_signs(table, at) for at in columns))
    untitled = [] if table.has_header else roles.free()
    for at in roles.assigned("sign") or roles.titled("sign") or untitled:
        is_sum = table.has_header and table.is_numeric(at) and plain(table.header[at]) != "type"
        is_sum = is_sum and not any(
            map(_is_word_for_sign, table.labels(at, allow_blank=True).categories)
        )
        signs = (
            np.sign(np.nan_to_num(table.numbers([at])[:, 0]))
            if is_sum
            else words_as_signs(table, at)
        )
        if signs.any() or table.header[at].casefold() == "sign":
            roles.take(at, "sign")
            return signs.astype(int)
    return None

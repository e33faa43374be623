"""Edge lists: networks, references, reactions and priors."""

import os
from typing import Literal

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io import graphs
from omicnets.io.files import format_of
from omicnets.io.head import read_head
from omicnets.io.numbers import TEXT
from omicnets.io.roles import Roles
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.io.titles import has_role, plain

Strength = Literal["score", "weight", "probability"]

_OWN = ("kind", "error", "p_value", "fdr", "stability", "share", "score", "weight")
_UP = "+ +1 1 1.0 -> true activation activates activator activating positive up stimulation"
_DOWN = "- -1 -1.0 − −1 -| repression represses repressor repressing negative down inhibition"
_SIGNS = dict.fromkeys([*_UP.split(), "stimulates", "induces"], 1)
_SIGNS |= dict.fromkeys([*_DOWN.split(), "inhibits", "inhibitor"], -1)
_RELATIONS = {*_SIGNS, "regulates", "pp", "pd", "interacts", "interacts with", "binds"}


class EdgeList:
    """The rows of an edge list. With no header, its columns are source, target and a value."""

    def __init__(
        self, source: TableSource, role: str, *, prefer: Strength = "score", ranked: bool = True
    ) -> None:
        """Open a file or data frame, and give its columns their roles.

        `role` names a frame in messages. A table may have both a score and a weight, and then
        `prefer` chooses. Unless its edges are to be `ranked`, unknown numbers do not stop it.
        """
        self.table = table = _edge_table(source, role)
        roles = Roles(table)
        self.ends = [table.labels(at) for at in _end_columns(roles)]
        self.strength, self.is_score = _strength_column(roles, prefer, ranked)
        self.is_assigned = bool(roles.assigned("weight"))  # by the user
        self.signs = _signs(roles)
        self._order = None
        if self.strength is None and ranked:
            self._order = roles.find("p-value", "p-value", "adjusted p", "rank", numeric=True)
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
        values = self.table.finite_numbers(self._order)
        return 1 / (1 + values) if values.max() > 1 else -np.log10(np.maximum(values, 1e-300))

    def values(self, title: str) -> np.ndarray | None:
        """Read a column of numbers, if it exists. It may have no gaps."""
        column = self.table.find(title)
        return None if column is None else self.table.finite_numbers(column)

    def kinds(self) -> np.ndarray | None:
        """Read what each edge's source is."""
        column = self.table.find("kind")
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
    table = load_table(source, role, titled=None)
    if len(table.header) < 2:
        raise InputError(
            f"{table.origin} has one column. "
            "Give a source and a target, separated by a tab or a comma."
        )
    return graphs.as_edges(table)


def _end_columns(roles: Roles) -> list[int]:
    table = roles.table
    source, target = roles.find("source"), roles.find("target")
    if source is not None and target is not None:
        return [source, target]
    free = roles.free()
    if table.has_header:
        free = [at for at in free if table.kind(at) == TEXT and table.header[at]]
    if len(free) == 3 and source is None and target is None and _are_relations(table, *free[1:]):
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


def _are_relations(table: Table, middle: int, last: int) -> bool:
    """Recognise SIF's order, which has the relation between the two names."""
    words = {word.casefold() for word in table.labels(middle, allow_blank=True).categories}
    return words <= _RELATIONS and table.kind(last) == TEXT


def _strength_column(roles: Roles, prefer: Strength, ranked: bool) -> tuple[int | None, bool]:
    """Find the numbers that weigh the edges, and tell whether they are scores, with no sign."""
    table = roles.table
    if not (roles.assigned("weight") or table.has_header):
        is_third = 2 in roles.free() and table.is_numeric(2)
        column = roles.take(2, "weight") if is_third else roles.guess_weight("edges", ranked)
        return column, False
    if any("interactor" in plain(title) for title in table.header) and not roles.assigned("weight"):
        return None, False  # BioGRID's scores are each author's own, and most edges have none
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


def _signs(roles: Roles) -> np.ndarray | None:
    """Read the first column that tells any sign, as 1, -1, or 0 for unknown."""
    table = roles.table
    if (up := roles.titled("stimulation")) and (down := roles.titled("inhibition")):
        columns = roles.take(up[0], "activation"), roles.take(down[0], "repression")
        return np.subtract(*(_words_as_signs(table, at) for at in columns))
    untitled = [] if table.has_header else roles.free()
    for at in roles.assigned("sign") or roles.titled("sign") or untitled:
        is_sum = table.has_header and table.is_numeric(at) and plain(table.header[at]) != "type"
        signs = (
            np.sign(np.nan_to_num(table.numbers([at])[:, 0]))
            if is_sum
            else _words_as_signs(table, at)
        )
        if signs.any() or table.header[at].casefold() == "sign":
            roles.take(at, "sign")
            return signs.astype(int)
    return None


def _words_as_signs(table: Table, column: int) -> np.ndarray:
    labels = table.labels(column, allow_blank=True)
    return np.array([_SIGNS.get(word.casefold(), 0) for word in labels.categories])[labels.codes]

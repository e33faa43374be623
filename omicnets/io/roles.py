"""Giving each column its role: as the user says, or else by its title, or else by its values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase
from numbers import Integral

import numpy as np

from omicnets.errors import InputError, listing, require_choice
from omicnets.io.numbers import TEXT
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, preference
from omicnets.runs.notes import note

ROLES = (
    *("id", "sample", "feature", "annotation", "pseudotime"),
    *("source", "target", "weight", "sign", "p-value", "gene", "drug"),
)

_NO_WEIGHTS = (
    *("no title", "id", "symbol", "source", "target", "annotation"),
    *("rank", "sign", "adjusted p", "p-value"),
    *("expression level", "about an edge", "stimulation", "inhibition"),
)
_LARGEST_COUNT = 100_000  # larger whole numbers are ids, as PubMed's are

type ColumnRoles = Mapping[str, str | Sequence[str]] | str | Sequence[str] | None

# Each role and title that the user gave, and whether a table has had such a column.
_assigned: ContextVar[dict[tuple[str, str], bool] | None] = ContextVar("assigned", default=None)


@contextmanager
def assigning(column: ColumnRoles) -> Iterator[None]:
    """Give these roles to the columns of these titles, in every table read inside the block."""
    if not (pairs := _pairs(column)):
        yield
        return
    assigned = {(role.strip().casefold(), title.strip()): False for role, title in pairs}
    for role, title in assigned:
        if not title:
            raise InputError(f"--column is {role!r}. Write it as ROLE=TITLE, such as weight=prob.")
        require_choice("The role in --column", role, ROLES)
    token = _assigned.set(assigned)
    try:
        yield
    finally:
        _assigned.reset(token)
    if unused := [f"{role}={title}" for (role, title), used in assigned.items() if not used]:
        raise InputError(f"--column {listing(unused)}: no table has such a column. Correct it.")


def _pairs(column: ColumnRoles) -> list[tuple[str, str]]:
    def each(given: object) -> list[str]:
        is_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        items = list(given) if is_several else [given]  # type: ignore[call-overload]
        if not all(isinstance(item, str | Integral) for item in items):
            raise InputError(
                f"column is {column!r}. Give each role a title or a list of titles, as in "
                "column={'weight': 'stat'}."
            )
        return list(map(str, items))

    if isinstance(column, Mapping):
        return [(str(role), title) for role, given in column.items() for title in each(given)]
    texts = [] if column is None else filter(None, each(column))
    return [text.partition("=")[::2] for text in texts]


class Roles:
    """The roles of one table's columns. What is chosen or set aside is said in one line."""

    def __init__(self, table: Table) -> None:
        """Begin with the columns that the user has called annotations."""
        self.table, self._taken, self._remarks = table, set[int](), list[str]()
        self._ignored: list[int] = []
        self.ignore(self.assigned("annotation"))

    def ignore(self, columns: Sequence[int]) -> None:
        """Set columns aside, whatever their titles."""
        self._ignored += columns
        self._taken.update(columns)

    def assigned(self, *roles: str, patterns: bool | None = None) -> list[int]:
        """Give the columns to which the user gave these roles: by title, by pattern, or both."""
        assigned, found = _assigned.get() or {}, []
        for role, wanted in assigned:
            if role in roles and patterns in (None, "*" in wanted):
                pattern = wanted.casefold().replace("[", "[[]")
                titles = (title or str(at + 1) for at, title in enumerate(self.table.header))
                own = [at for at, t in enumerate(titles) if fnmatchcase(t.casefold(), pattern)]
                assigned[role, wanted] |= bool(own)
                found += own
        return found

    def free(self) -> list[int]:
        """Give the columns that have no role yet."""
        return [at for at in range(len(self.table.header)) if at not in self._taken]

    def titled(self, *roles: str, numeric: bool | None = None) -> list[int]:
        """Give the free columns with titles of these roles, the likeliest first."""
        ranked = []
        for at in self.free() if self.table.has_header else []:
            if has_role(title := self.table.header[at], *roles):
                role = next(role for role in roles if has_role(title, role))
                ranked.append((roles.index(role), preference(title, role), at))
        found = [at for *_, at in sorted(ranked)]
        return [at for at in found if numeric in (None, self.table.is_numeric(at))]

    def find(self, role: str, *known_as: str, numeric: bool | None = None) -> int | None:
        """Take the column for a role: the user's, or else the first with a title `known_as` it."""
        found = self.assigned(role) or self.titled(*known_as or [role], numeric=numeric)
        return self.take(found[0], role) if found else None

    def take(self, column: int, role: str) -> int:
        """Give a column a role, which is said unless its title says so."""
        self._taken.add(column)
        title = self.table.header[column].casefold()
        is_plain = title in (role, "score", "probability", "gene", "gene1", "gene2", "type", "")
        if self.table.has_header and not is_plain:
            self.remark(f"{self.table.title(column)} is the {role}")
        return column

    def use(self, columns: Iterable[int | None]) -> None:
        """Count columns as read, with nothing to say of them."""
        self._taken.update(at for at in columns if at is not None)

    def guess_weight(self, what: str, is_needed: bool = True) -> int | None:
        """Take the only column of unknown numbers as the weight, unless it could be another thing.

        Where no weight `is_needed`, only a column of 0 and 1, or of signs, can matter.
        """
        table, unknown = self.table, {}
        for at in self.free():
            is_known = table.has_header and has_role(table.header[at], *_NO_WEIGHTS)
            if not is_known and table.is_numeric(at) and TEXT not in table.kinds[at]:
                values = np.unique(table.numbers([at]))
                values = values[np.isfinite(values)]
                are_ids = not (values % 1).any() and (values > _LARGEST_COUNT).all()
                if len(values) > 1 and not are_ids and (is_needed or {*values} <= {-1, 0, 1}):
                    unknown[at] = values
        if not unknown:
            return None
        (first, values), *others = unknown.items()
        is_whole, is_small = not (values % 1).any(), values.max() <= 1
        if not others and (values.min() < 0 or not (is_whole or is_small)):
            return self.take(first, "weight")
        title = "TITLE" if others else table.header[first] or first + 1
        columns = f"the column{'s' * bool(others)} {listing(map(table.title, unknown))}"
        doubt = "p-values" if is_small and not is_whole else "ids or counts"
        raise InputError(
            f"{table.origin}: it is unclear whether {'one of ' * bool(others)}{columns} "
            f"weighs the {what}{'' if others else f', or holds {doubt}'}. Name a column 'weight', "
            f"or say which it is with --column 'weight={title}' or --column 'annotation={title}'."
        )

    def remark(self, text: str) -> None:
        """Add to the line that is said of the table."""
        self._remarks.append(text)

    def say(self) -> None:
        """Say what was chosen, and which columns were not read."""
        table = self.table
        unread = [at for at in sorted({*self.free(), *self._ignored}) if table.header[at]]
        if unread:
            columns = "column" + "s" * (len(unread) > 1)
            self.remark(f"set aside the {columns} {listing(map(table.title, unread), 8)}")
        if self._remarks:
            note(f"{table.origin}: {'; '.join(self._remarks)}.")

"""What a run tells its user: choices made on their behalf, and warnings about their data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from rich.console import Console

# Users' names are printed as they are, so rich must not read them as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@dataclass(frozen=True)
class Note:
    """One remark. A warning is printed even in a quiet run."""

    text: str
    warning: bool = False


@dataclass(frozen=True)
class Progress:
    """How far a long step has come."""

    label: str
    share: float


Listener = Callable[[Note | Progress], None]


@dataclass
class _Journal:
    quiet: bool
    notes: list[Note] = field(default_factory=list)


_journal: ContextVar[_Journal | None] = ContextVar("journal", default=None)
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(hear: Listener) -> Iterator[None]:
    """Pass every note and all progress inside the block to a function too, even in a quiet run.

    Returns
    -------
    contextlib.AbstractContextManager
        The block in which `hear` is called.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> heard = []
    >>> with omicnets.listening(heard.append):
    ...     comparison = omicnets.compare(edges, edges, quiet=True)
    >>> heard[-1].text
    'The networks have 3 and 3 names, and share 3.'
    """
    token = listener.set(hear)
    try:
        yield
    finally:
        listener.reset(token)


@contextmanager
def keep_notes(*, quiet: bool) -> Iterator[list[Note]]:
    """Collect the notes made inside the block, for the run's record and report."""
    journal = _Journal(quiet)
    token = _journal.set(journal)
    try:
        yield journal.notes
    finally:
        _journal.reset(token)


def is_quiet() -> bool:
    """Tell whether the current run asked for silence."""
    journal = _journal.get()
    return journal is not None and journal.quiet


def note(text: str) -> None:
    """Say what was found or decided."""
    if (journal := _journal.get()) is not None and Note(text) in journal.notes:
        return  # as when a file serves twice
    _record(Note(text))
    if not is_quiet():
        console.print(text)


def warn(text: str) -> None:
    """Say what the user should check."""
    _record(Note(text, warning=True))
    console.print(f"Warning: {text}", style="yellow")


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, as in 1 gene or 2,000 cells."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _record(entry: Note) -> None:
    if (journal := _journal.get()) is not None:
        journal.notes.append(entry)
    if (hear := listener.get()) is not None:
        hear(entry)

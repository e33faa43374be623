"""Progress with time left: a bar on a screen, and in a log a few lines for long steps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

import rich.progress

from omicnets.runs.notes import Progress, console, is_quiet, listener

_LOG_EVERY_SECONDS = 10.0


@contextmanager
def progress(label: str, total: int, before: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the steps done so far, of which some were done `before`."""
    if (hear := listener.get()) is not None:
        yield lambda done: hear(Progress(label, done / total))
    elif is_quiet():
        yield lambda done: None
    elif console.is_terminal or console.is_jupyter:
        columns = rich.progress.Progress.get_default_columns()
        with rich.progress.Progress(
            *columns, "left", console=console, speed_estimate_period=300
        ) as bar:
            task = bar.add_task(label, total=total, completed=before)
            yield lambda done: bar.update(task, completed=done)
    else:
        yield _line_logger(label, total, before)


def counting[Item](label: str, items: Sequence[Item]) -> Iterator[Item]:
    """Go through the items, and show the time that is left."""
    with progress(label, len(items)) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done)


def _line_logger(label: str, total: int, before: int) -> Callable[[int], None]:
    started = logged = monotonic()

    def log(done: int) -> None:
        nonlocal logged
        now = monotonic()
        if now - logged >= _LOG_EVERY_SECONDS or (done == total and logged > started):
            logged = now
            left = timedelta(seconds=round((now - started) * (total - done) / (done - before)))
            console.print(f"{label}: {done / total:.0%}, {left} left")

    return log

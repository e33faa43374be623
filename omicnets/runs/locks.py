"""Letting one process at a time change a folder, on any file system and from any node."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import SoftFileLease, Timeout

from omicnets.io.results import writing_in
from omicnets.runs.notes import warn

_LEASE_SECONDS = 20.0  # a holder that is silent for so long has died, perhaps on another node
_PATIENCE_SECONDS = 5.0


@contextmanager
def locked(folder: Path, name: str = ".lock") -> Iterator[None]:
    """Wait until no other process or thread is in such a block. Blocks may nest.

    The lock is a file that its holder keeps fresh. Clusters often lack flock, or have one that
    other nodes do not see.
    """
    lease = SoftFileLease(folder / name, lease_duration=_LEASE_SECONDS, is_singleton=True)
    with writing_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lease.acquire(timeout=_PATIENCE_SECONDS)
        except Timeout:
            if not _remove_unsigned(folder / name):
                warn(f"Waiting for another run that is writing to {folder}.")
            lease.acquire()
    try:
        yield
    finally:
        lease.release()


def _remove_unsigned(lock: Path) -> bool:
    """Remove a lock left empty by a process that died creating it. It would never expire."""
    with suppress(FileNotFoundError):
        status = lock.stat()
        if not status.st_size and abs(time.time() - status.st_mtime) >= _PATIENCE_SECONDS:
            lock.unlink()
            return True
    return False

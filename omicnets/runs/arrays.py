"""Named arrays in an npz file, never pickled."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from omicnets.io.files import PathLike, reading


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Write arrays through to the disk, so that the file can safely be renamed into place."""
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def open_arrays(path: PathLike) -> Iterator[Mapping[str, np.ndarray]]:
    """Yield a file's arrays, each read when it is used. Damage raises an `InputError`."""
    with reading(path), Path(path).open("rb") as file, np.load(file) as arrays:
        yield arrays

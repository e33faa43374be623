"""Writing files whole or not at all."""

import errno
import gzip
import json
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from omicnets.errors import InputError
from omicnets.io.files import PathLike

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LINES_AT_ONCE = 500_000
_SCRATCH = ".writing-"
_DAY = 24 * 3600


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Turn the faults of a full or closed folder into one message."""
    try:
        yield
    except OSError as fault:
        remedy = "Make room" if fault.errno in _NO_ROOM else "Choose another place"
        raise InputError(
            f"{folder} cannot be written: {fault.strerror or fault}. {remedy}."
        ) from fault


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a scratch folder from which a file can be renamed to this path."""
    near = next(folder for folder in path.absolute().parents if folder.exists())
    prefix = f"{_SCRATCH}{os.getpid()}@{socket.gethostname()}-"
    with writing_in(path.parent), tempfile.TemporaryDirectory(prefix=prefix, dir=near) as scratch:
        yield Path(scratch)


def remove_abandoned_scratch(folder: Path) -> None:
    """Remove what killed processes left. One on another node counts as alive for a day."""
    here = re.compile(rf"{_SCRATCH}(\d+)@{re.escape(socket.gethostname())}-\w+")
    for scratch in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):  # its owner may be removing it
            own, age = here.fullmatch(scratch.name), time.time() - scratch.stat().st_mtime
            if not psutil.pid_exists(int(own[1])) if own else age > _DAY:
                shutil.rmtree(scratch)


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a path to fill. It then replaces this one, which until then stays as it was."""
    path = Path(path)
    with scratch_beside(path) as scratch:
        yield scratch / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / path.name).replace(path)


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written."""
    with scratch_beside(folder / "file"):
        pass


def write_text(path: PathLike, text: str | Iterable[str]) -> None:
    """Write one file whole, or leave what was there. A name that ends in .gz is compressed."""
    with whole_file(path) as staged:
        # With no time stamp, the same text gives the same bytes.
        zipped = staged.suffix.lower() == ".gz"
        with gzip.GzipFile(staged, "wb", 1, mtime=0) if zipped else staged.open("wb") as file:
            for part in [text] if isinstance(text, str) else text:
                file.write(part.encode())


def write_table(path: PathLike, table: pd.DataFrame) -> None:
    """Write a table without its index: comma-separated if it is named .csv, else by tabs."""
    write_text(
        path, table_text(table, "," if ".csv" in Path(str(path).lower()).suffixes[-2:] else "\t")
    )


def table_text(table: pd.DataFrame, delimiter: str = "\t") -> Iterator[str]:
    """Yield a table's text, a block of lines at a time."""
    yield delimiter.join(_as_cells(table.columns, delimiter)) + "\n"
    for first in range(0, len(table), _LINES_AT_ONCE):
        part = table.iloc[first : first + _LINES_AT_ONCE]
        columns = [_as_cells(values, delimiter) for _, values in part.items()]
        yield "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"


def _as_cells(values: pd.Series | pd.Index, delimiter: str) -> list[str]:
    """Format each distinct value once: on a table of edges, `to_csv` takes three times as long."""
    codes, distinct = pd.factorize(values.to_numpy())
    texts = list(map(str, distinct.tolist() if distinct.dtype == float else distinct))
    if distinct.dtype == object:
        special = re.compile(f'[{delimiter}"\r\n]')
        texts = ['"' + t.replace('"', '""') + '"' if special.search(t) else t for t in texts]
    return np.array([*texts, ""], dtype=object)[codes].tolist()  # a gap has the code -1


def as_json(record: Mapping[str, Any]) -> str:
    """Format a record as strict JSON, which has no NaN."""
    return json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

"""Writing files whole or not at all, and telling one run from another."""

import errno
import gzip
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.rows import PathLike

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LINES_AT_ONCE = 500_000


@contextmanager
def scratch_beside(path: Path, prefix: str = ".writing-") -> Iterator[Path]:
    """Yield a scratch folder from which a file can be renamed to this path."""
    near = next(folder for folder in path.absolute().parents if folder.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=prefix, dir=near) as scratch:
            yield Path(scratch)
    except OSError as fault:
        remedy = "Make room" if fault.errno in _NO_ROOM else "Choose another place"
        raise InputError(
            f"{path.parent} cannot be written: {fault.strerror or fault}. {remedy}."
        ) from fault


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a path to fill. It then replaces this one, which until then stays as it was."""
    path = Path(path)
    with scratch_beside(path) as scratch:
        yield scratch / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / path.name).replace(path)


def require_new_file(path: PathLike, inputs: Iterable[object], *, force: bool) -> None:
    """Refuse a file that is an input, that cannot be written, or that exists without `force`."""
    path = Path(path)
    paths = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
    if path.resolve() in map(Path.resolve, paths):
        raise InputError(f"--out would overwrite the input {path}. Name another file.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'table.tsv'}.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Name another file, or add --force to replace it.")
    require_writable(path.parent)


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


def describe_inputs(sources: Mapping[str, object]) -> dict[str, dict[str, str]]:
    """Give the name and SHA-256 of each input that is a file or a folder of files."""
    described = {}
    for role, source in sources.items():
        if isinstance(source, str | os.PathLike):
            path, digest = Path(source), hashlib.sha256()
            for file in filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path]):
                with file.open("rb") as stream:
                    while block := stream.read(1 << 20):
                        digest.update(block)
            described[role] = {"name": path.name, "sha256": digest.hexdigest()}
    return described


def fingerprint(*parts: object) -> str:
    """Hash the arrays, tables and plain values that make one run differ from another."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            digest.update(part.to_csv().encode())
        elif isinstance(part, np.ndarray) and part.dtype != object:
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part, default=list, sort_keys=True).encode())
    return digest.hexdigest()

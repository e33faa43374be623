"""Result folders, written whole or not at all."""

import gzip
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicnets import __version__
from omicnets.errors import InputError, listing
from omicnets.io.rows import PathLike

FORMAT_VERSION = 1
RECORD = "run.json"
_LINES_AT_ONCE = 500_000


class ResultFolder:
    """Where one run's files go. Check it before the work, and write it after.

    Without `force`, only the files of the same run are replaced. Files of other names are never
    touched, so a result can sit beside its inputs.
    """

    def __init__(
        self, path: PathLike, *, names: Sequence[str], fingerprint: str, force: bool = False
    ) -> None:
        """Name the folder and the files that such a run may write."""
        self.path = Path(path)
        self.names = names
        self.fingerprint = fingerprint
        self.force = force

    def held_record(self) -> dict[str, Any]:
        """Read the record of the run that the folder holds, which is empty if there is none."""
        try:
            record = json.loads((self.path / RECORD).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return {}
        return record if isinstance(record, dict) and "fingerprint" in record else {}

    def check(self) -> None:
        """Refuse a folder that cannot be written, or where these files would replace other work."""
        _require_writable(self.path)
        if self.force:
            return
        held = self.held_record()
        remedy = "Choose another folder, or add --force to replace"
        if held and held["fingerprint"] != self.fingerprint:
            raise InputError(f"{self.path} holds another run. {remedy} it.")
        ours = held.get("files", [])
        if taken := [
            n for n in [*self.names, RECORD] if n not in ours and (self.path / n).exists()
        ]:
            raise InputError(f"{self.path} already has {listing(taken)}. {remedy} that.")

    @contextmanager
    def write(self, record: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder to fill, then move its files into place with their record."""
        with (
            _writing(self.path),
            tempfile.TemporaryDirectory(
                prefix=".writing-", dir=_nearest_existing(self.path)
            ) as scratch,
        ):
            staged = Path(scratch, "result")
            staged.mkdir()
            yield staged
            self.check()  # another run may have finished here meanwhile
            written, held = [file.name for file in staged.iterdir()], self.held_record()
            same_run = held.get("fingerprint") == self.fingerprint
            kept = [name for name in held.get("files", []) if same_run and name not in self.names]
            full_record = {
                "format_version": FORMAT_VERSION,
                "package_version": __version__,
                "fingerprint": self.fingerprint,
                **record,
                "files": sorted({*written, *kept, RECORD}),
            }
            (staged / RECORD).write_text(as_json(full_record), encoding="utf-8")
            self._move_in(staged, written)

    def _move_in(self, staged: Path, written: list[str]) -> None:
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            staged.rename(self.path)
            return
        # The record goes first and comes last, so that it never vouches for another run's files.
        outdated = [name for name in self.held_record().get("files", []) if name in self.names]
        for name in [RECORD, *outdated]:
            (self.path / name).unlink(missing_ok=True)
        for name in [*written, RECORD]:
            (staged / name).replace(self.path / name)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        raise InputError(
            f"{path} cannot be written: {fault.strerror or fault}. Choose another place."
        ) from fault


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
    _require_writable(path.parent)


def _require_writable(folder: Path) -> None:
    with _writing(folder), tempfile.TemporaryDirectory(dir=_nearest_existing(folder)):
        pass


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if folder.exists())


def write_text(path: PathLike, text: str | Iterable[str]) -> None:
    """Write one file whole, or leave what was there. A name that ends in .gz is compressed."""
    with _writing(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=Path(path).parent) as scratch:
            staged = Path(scratch, "file")
            # With no time stamp, the same text gives the same bytes.
            zipped = Path(path).suffix.lower() == ".gz"
            with gzip.GzipFile(staged, "wb", 1, mtime=0) if zipped else staged.open("wb") as file:
                for part in [text] if isinstance(text, str) else text:
                    file.write(part.encode())
            staged.replace(path)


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

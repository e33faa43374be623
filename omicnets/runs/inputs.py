"""The files that a run reads: their checksums, and keeping every output off them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from omicnets.errors import InputError
from omicnets.io.annotated import is_annotated
from omicnets.io.files import PathLike, reading
from omicnets.io.results import require_writable
from omicnets.io.tenx_files import is_tenx, tenx_files

_protected: ContextVar[tuple[Path, ...]] = ContextVar("protected", default=())


def files_read(sources: Iterable[object]) -> list[Path]:
    """Give the files behind those sources that are paths. A 10x matrix or a zarr is several."""
    files = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            found = [Path(source)]
            with suppress(InputError, OSError):  # its reader says what is wrong
                if found[0].is_dir() and is_annotated(found[0]):
                    found = sorted(filter(Path.is_file, found[0].rglob("*")))
                elif is_tenx(found[0]):
                    found = tenx_files(found[0])
            files += [file.absolute() for file in found]
    return files


@contextmanager
def protecting(sources: Iterable[object]) -> Iterator[None]:
    """Count these among the inputs of everything that runs inside the block."""
    token = _protected.set((*_protected.get(), *files_read(sources)))
    try:
        yield
    finally:
        _protected.reset(token)


def inputs_among(paths: Iterable[Path], sources: Iterable[object]) -> list[Path]:
    """Pick out the paths that are inputs, under any spelling and through any link."""
    read = {_inode(file) for file in [*files_read(sources), *_protected.get()]} - {None}
    return [path for path in paths if _inode(path) in read]


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def require_no_input(paths: Iterable[Path], sources: Iterable[object]) -> None:
    """Refuse to write any of these files if it is also read."""
    if read := inputs_among(paths, sources):
        raise InputError(
            f"That would overwrite the input {read[0]}. "
            "Write somewhere else, or give a copy of it under another name."
        )


def require_new_file(path: PathLike, sources: Iterable[object], *, force: bool) -> None:
    """Refuse a file that is an input, that cannot be written, or that exists without `force`."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'table.tsv'}.")
    require_no_input([path], sources)
    if path.exists() and not force:
        raise InputError(f"{path} exists. Name another file, or add --force to replace it.")
    require_writable(path.parent)


def checksum(source: PathLike) -> str:
    """Give the SHA-256 of a file, or of a matrix's several files end to end."""
    digest = hashlib.sha256()
    for file in files_read([source]):
        with reading(file), file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def describe_inputs(sources: Mapping[str, object]) -> dict[str, dict[str, str]]:
    """Give the name and checksum of each input that is a path."""
    return {
        role: {"name": Path(source).name, "sha256": checksum(source)}
        for role, source in sources.items()
        if isinstance(source, str | os.PathLike)
    }

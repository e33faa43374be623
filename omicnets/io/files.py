"""Opening a user's file, with one message for whatever is wrong with it."""

import gzip
import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from omicnets.errors import InputError

PathLike = str | os.PathLike[str]

_SNIFFED_BYTES = 2**24


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn the faults of a missing or damaged file into one message."""
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file. Check the path.")
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Use more, or a smaller file.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not a text table. Unpack it if it is an archive, or else save it as "
            "CSV UTF-8 or xlsx."
        ) from None
    except Exception as fault:  # each format's library has its own kinds, some of them bare
        raise InputError(
            f"{path} cannot be read: {fault}. Check that it is whole, and is what its name says."
        ) from fault


def format_of(path: PathLike) -> str:
    """Give a file's suffix in lower case, looking past .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def open_bytes(path: PathLike) -> Any:
    """Open a file, which may be gzipped."""
    return (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb")


def open_text(path: PathLike) -> TextIO:
    """Open a text file in any of the encodings that spreadsheets write."""
    with open_bytes(path) as file:
        start = file.read(_SNIFFED_BYTES)
    start = start[: start.rfind(b"\n")] if len(start) == _SNIFFED_BYTES else start
    # A table is no prose. With so little of it to judge, only what decodes the bytes counts.
    found = charset_normalizer.from_bytes(
        start, 1, 1, math.inf, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if found is None or "\0" in str(found):
        raise UnicodeError
    return io.TextIOWrapper(open_bytes(path), found.encoding.replace("utf_8", "utf_8_sig"))

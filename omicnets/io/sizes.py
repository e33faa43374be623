"""Refusing a matrix that is too large, from a glance at its file and before it is read."""

import os
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path

from omicnets.allowance import allowed_memory
from omicnets.errors import InputError
from omicnets.io.rows import is_workbook, open_bytes, read_rows, reading, split_header
from omicnets.io.tenx import is_tenx, tenx_size
from omicnets.names import pair_names

MODELLED = "modelled"  # a column of an AnnData's var, which marks the genes to model

_BYTES_A_VALUE = 14  # with its index, and the copies made while reading
_GLANCE_BYTES, _SMALL_BYTES = 2**23, 2**18
_OTHER_LINES = 100  # titles and annotations. Closer to a limit, the matrix is read and counted.


def require_memory(needed: float, what: str, remedy: str, allowed: float | None = None) -> None:
    """Refuse work that does not fit in so many bytes, by default those that this job may use."""
    if needed > (allowed := allowed or allowed_memory()):
        raise InputError(
            f"{what} would take about {needed / 1e9:,.1f} GB, and this machine or job has "
            f"{allowed / 1e9:,.1f}. {remedy}"
        )


def require_room_for(path: Path) -> None:
    """Refuse an h5ad or a 10x matrix that would not fit in memory."""
    needed = _BYTES_A_VALUE * _declared_size(path)[1]
    require_memory(needed, f"Reading {path}", "Ask for more memory, or use fewer cells.")


def surely_more_features(
    source: object,
    limit: int,
    features_in: str | None,
    samples: Callable[[], Collection[str]] = tuple,
    annotations: Collection[str] = (),
) -> bool:
    """Tell whether a file has more features than the limit. In doubt, it has not.

    A table has them where `features_in` says, or across from the names that `samples` gives, or in
    its columns if one of those is among the `annotations`.
    """
    if not isinstance(source, str | os.PathLike):
        return False
    with reading(path := Path(source)):
        if is_tenx(path) or path.suffix.lower() == ".h5ad":
            return _declared_size(path)[0] > limit + _OTHER_LINES
        if is_workbook(path) or path.stat().st_size < _SMALL_BYTES:
            return False
        try:
            header, rows = split_header(read_rows(path, _GLANCE_BYTES), str(path))
            firsts = [row.cells[0].strip() for row in islice(rows, _OTHER_LINES)]
        except InputError:  # the reader says why, or the glance ended within the header
            return False
        if features_in is None:
            names = samples()
            across, down = (bool(pair_names(axis, names)) for axis in (header[1:], firsts))
            down = down or bool(pair_names(annotations, header))
            features_in = None if across == down else "rows" if across else "columns"
        if features_in == "rows":
            with open_bytes(path) as file:
                filled = (line for line in file if line.strip(b"\0,;\t\r\n "))
                return any(True for _ in islice(filled, limit + _OTHER_LINES, None))
        return features_in == "columns" and len(header) > limit + _OTHER_LINES


def _declared_size(path: Path) -> tuple[int, int]:
    """Give the features to be modelled and the values stored, or 0 where the file does not say."""
    import h5py

    if is_tenx(path):
        return tenx_size(path)
    with h5py.File(path) as file:
        values = file.get("X")
        if isinstance(values, h5py.Dataset):
            shape, stored = values.shape, values.size
        else:
            shape, stored = (
                (values.attrs.get("shape"), len(values["data"])) if values else (None, 0)
            )
        is_prepared = isinstance(file.get("var"), h5py.Group) and MODELLED in file["var"]
    return 0 if shape is None or is_prepared else int(shape[1]), stored

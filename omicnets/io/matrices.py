"""Measurement matrices, from every container that users keep them in."""

import os
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.numbers import is_gap, parse_numbers
from omicnets.io.rows import NAMES_TITLE, NO_TITLE, PathLike, read_rows, reading, split_header
from omicnets.io.sizes import MODELLED, require_room_for
from omicnets.io.tables import Table, load_table
from omicnets.io.tenx import is_tenx, read_tenx
from omicnets.names import require_unique
from omicnets.preprocess.blocks import dense, stored

if TYPE_CHECKING:
    from anndata import AnnData

MatrixSource: TypeAlias = "PathLike | pd.DataFrame | AnnData"


@dataclass(frozen=True)
class Matrix:
    """Labelled measurements. They are float32 from every source, so all sources agree exactly."""

    origin: str
    values: Any  # a NumPy array or a SciPy sparse array
    rows: list[str]
    columns: list[str]
    samples_in_rows: bool = False  # true when the container says so
    sheet: Table | None = None  # the container's own sample sheet
    modelled: list[str] | None = None  # the genes that it marks as the ones to model

    def transposed(self) -> "Matrix":
        """Swap rows and columns."""
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows)


def load_matrix(
    source: MatrixSource, role: str, annotations: Collection[str] = (), layer: str = ""
) -> Matrix:
    """Open an AnnData, a data frame, an h5ad, a 10x folder or h5, or a table of text or xlsx.

    Columns of a table that are named in `annotations` describe the samples:
    they become the matrix's own sheet, and are not read as measurements.
    An AnnData gives its `layer`, if it has that, and else its X.
    """
    annotations = {name.strip().casefold() for name in annotations}
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, role, annotations)
    if not isinstance(source, str | os.PathLike):
        return _from_anndata(source, "The AnnData", layer)
    path = Path(source)
    if not is_tenx(path) and path.suffix.lower() != ".h5ad":
        return _from_text(source, annotations)
    with reading(path), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*names are not unique")  # refused later, by name
        require_room_for(path)
        if is_tenx(path):
            return Matrix(str(path), *read_tenx(path), samples_in_rows=True)
        import anndata

        return _from_anndata(anndata.read_h5ad(path), str(path), layer)


def read_matrix(path: PathLike, skip: Collection[str] = ()) -> pd.DataFrame:
    """Read a matrix as every command does, without the columns to `skip`. Rows are unique."""
    matrix = load_matrix(path, "", skip)
    require_unique(matrix.rows, what="row", origin=matrix.origin)
    require_finite(matrix)
    return pd.DataFrame(dense(matrix.values), matrix.rows, matrix.columns)


def require_finite(matrix: Matrix) -> None:
    """Refuse infinite values. NaN is allowed: it marks a gap."""
    values = matrix.values
    if np.isinf(stored(values)).any():
        rows, columns = (abs(values) == np.inf).nonzero()
        raise InputError(
            f"{matrix.origin}: {matrix.columns[columns[0]]} is infinite in {matrix.rows[rows[0]]}. "
            "If that is the log of zero, use log(1 + x); if it is missing, write NA."
        )


def _from_anndata(data: "AnnData", origin: str, layer: str) -> Matrix:
    from scipy import sparse

    if not hasattr(data, "obs_names"):
        raise InputError(f"Give an AnnData, a data frame or a path, not a {type(data).__name__}.")
    data = data.to_memory() if data.isbacked else data
    values: Any = data.layers.get(layer, data.X)
    if values is None:
        raise InputError(f"{origin} has nothing in X. Put the expression values there.")
    is_prepared = MODELLED in data.var and data.var[MODELLED].dtype == bool
    convert = sparse.csr_array if sparse.issparse(values) else np.asarray
    sheet = load_table(pd.DataFrame(data.obs), "obs", index_is_id=True)
    return Matrix(
        origin,
        convert(values, dtype=np.float32),
        _labels(data.obs_names),
        _labels(data.var_names),
        samples_in_rows=True,
        sheet=replace(sheet, origin=f"{origin} (obs)"),
        modelled=_labels(data.var_names[data.var[MODELLED]]) if is_prepared else None,
    )


def _from_frame(frame: pd.DataFrame, role: str, annotations: Collection[str]) -> Matrix:
    levels = [name for name in frame.index.names if str(name).casefold() in annotations]
    frame = frame.reset_index([name for name in levels if name not in frame])
    origin, first = f"The {role} table", frame.iloc[:, :1]
    if frame.empty:
        raise InputError(f"{origin} is empty.")
    (title,) = _labels(first.columns)
    if isinstance(frame.index, pd.RangeIndex) and _holds_names(title, first.iat[0, 0], annotations):
        frame = frame.iloc[:, int(title.casefold() not in annotations) :].set_axis(first.iloc[:, 0])
    is_annotation = np.array([title.casefold() in annotations for title in _labels(frame.columns)])
    sheet = None
    if is_annotation.any():
        sheet = load_table(frame.loc[:, is_annotation], role, index_is_id=True)
        frame = frame.loc[:, ~is_annotation]
    if all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        values = frame.to_numpy(dtype=np.float32, na_value=np.nan)
    else:
        table = load_table(frame, role, index_is_id=True)
        values = table.numbers(range(frame.index.nlevels, len(table.header))).astype(np.float32)
    rows, columns = _labels(frame.index), _labels(frame.columns)
    return Matrix(origin, values, rows, columns, sheet is not None, sheet)


def _from_text(path: PathLike, annotations: Collection[str]) -> Matrix:
    origin = str(path)
    header, rows = split_header(read_rows(path), origin)
    described = [at for at, title in enumerate(header) if title.casefold() in annotations]
    first = next(rows)
    named = not described or _holds_names(header[0], first.cells[0], annotations)
    measured = [at for at in range(named, len(header)) if at not in described]
    if not measured:
        raise InputError(f"{origin} has one column. Separate its cells by commas or tabs.")
    kept, values, awkward = [], [], {}
    for position, row in enumerate(chain([first], rows)):
        if len(row.cells) < len(header):
            raise InputError(
                f"{origin}, line {row.line}: {len(row.cells)} cells under a header of "
                f"{len(header)}. The file may be cut short; write NA for a missing value."
            )
        name = row.cells[0].strip() if named else f"line {row.line}"
        kept.append(row._replace(cells=[name, *(row.cells[at] for at in described)]))
        cells = [row.cells[at] for at in measured] if described else row.cells[1:]
        try:
            values.append(np.array(cells, dtype=np.float32))
        except ValueError:  # gaps, decimal commas or stray text: judged together, below
            values.append(np.empty(len(cells), dtype=np.float32))
            awkward[position] = cells
    matrix, columns = np.stack(values), [header[at] for at in measured]
    if positions := list(awkward):
        matrix[positions] = parse_numbers(
            np.array(list(awkward.values()), dtype=object),
            lambda row, at: f"{origin}, line {kept[positions[row]].line}, column {columns[at]!r}",
        )
    titles = ["", *(header[at] for at in described)]
    sheet = Table.from_rows(origin, titles, kept) if described else None
    return Matrix(origin, matrix, [row.cells[0] for row in kept], columns, bool(described), sheet)


def _holds_names(title: str, first_cell: object, annotations: Collection[str]) -> bool:
    """Tell whether a table's first column names its rows, where it need not."""
    is_text = re.search(r"[^-+.,\deE\s]", str(first_cell)) and not is_gap(str(first_cell))
    is_titled = NO_TITLE.fullmatch(title) or NAMES_TITLE.fullmatch(title)
    return bool(is_titled or (is_text and title.casefold() not in annotations))


def _labels(index: pd.Index) -> list[str]:
    return [str(label).strip() for label in index]

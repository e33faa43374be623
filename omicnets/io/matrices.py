"""Measurement matrices, from every container that users keep them in."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io import annotated, matrix_tables
from omicnets.io.feature_names import with_repeats_merged
from omicnets.io.files import PathLike
from omicnets.io.matrix import Axis, Matrix, Reading
from omicnets.io.tenx import read_tenx
from omicnets.io.tenx_files import is_tenx
from omicnets.names import require_unique
from omicnets.preprocess.blocks import dense, stored

if TYPE_CHECKING:
    from anndata import AnnData

type MatrixSource = PathLike | pd.DataFrame | AnnData


def load_matrix(source: MatrixSource, role: str, reading: Reading | None = None) -> Matrix:
    """Open an AnnData, h5ad, zarr or loom, Cell Ranger's files, or a table in any form."""
    reading = reading or Reading()
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    has_layers = not isinstance(source, pd.DataFrame) and (not path or annotated.is_annotated(path))
    if reading.layer and not has_layers:
        raise InputError("--layer is for an AnnData, h5ad, zarr or loom file. Drop it.")
    if has_layers:
        matrix = annotated.read_annotated(path or source, reading)
    elif path and is_tenx(path):
        matrix = read_tenx(path, reading)
    elif reading.genome:
        raise InputError("--genome is for single cells that were mapped to several. Drop it.")
    elif path:
        matrix = matrix_tables.from_file(source, reading)  # type: ignore[arg-type]
    else:
        matrix = matrix_tables.from_frame(source, role, reading)
    return with_repeats_merged(matrix, reading.merge_repeats) if reading.merge_repeats else matrix


def read_matrix(
    path: PathLike,
    skip: Collection[str] = (),
    *,
    features_in: Axis | None = None,
    upright: bool = False,
) -> pd.DataFrame:
    r"""Read a matrix as every command does, without annotations, summaries or columns to `skip`.

    It lies as it does in the file or, if `upright`, with its features in rows. Rows are unique.

    Returns
    -------
    pandas.DataFrame
        The numbers, with the names of their rows and columns.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("counts.csv").write_text("Geneid,Length,day0,day2\nSox2,2512,31,9\nT,2047,0,44\n")
    >>> read_matrix("counts.csv").columns.tolist()
    ['day0', 'day2']
    """
    matrix = load_matrix(path, "", Reading(features_in, design=skip))
    require_finite(matrix)
    frame = pd.DataFrame(dense(matrix.values), matrix.rows, matrix.columns)
    frame = frame.T if upright or matrix.features_in == "rows" else frame
    require_unique(list(frame.index), what="row", origin=matrix.origin)
    return frame


def require_finite(matrix: Matrix) -> None:
    """Refuse infinite values. NaN is allowed: it marks a gap."""
    values = matrix.values
    if np.isinf(stored(values)).any():
        rows, columns = (abs(values) == np.inf).nonzero()
        raise InputError(
            f"{matrix.origin}: {matrix.columns[columns[0]]} is infinite in {matrix.rows[rows[0]]}. "
            "If that is the log of zero, use log(1 + x); if it is missing, write NA."
        )

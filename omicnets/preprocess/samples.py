"""Putting a study's matrices together, with the sheet that describes them."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from omicnets import design
from omicnets.errors import InputError, listing
from omicnets.io.matrices import Matrix, MatrixSource, load_matrix, require_finite
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.names import require_unique
from omicnets.notes import note, warn
from omicnets.preprocess.blocks import dense
from omicnets.timecourse import join_tables, load_keyed

StudySource: TypeAlias = "MatrixSource | Sequence[MatrixSource] | Mapping[str, MatrixSource]"

_RAW_LAYER = "counts"


@dataclass(frozen=True)
class Collection:
    """Cells or bulk samples in rows. The matrix's sheet has a row for each."""

    matrix: Matrix
    whole_sheet: Table | None  # as given, for joining other layers
    source: np.ndarray | None  # the name of each cell's matrix, if there were several


def list_sources(data: StudySource) -> list[tuple[str, MatrixSource]]:
    """Give each matrix with the name or path by which a sheet may know it."""
    if isinstance(data, Mapping):
        return [(str(name), source) for name, source in data.items()]
    sources = data if isinstance(data, list | tuple) else [data]
    return [(str(s) if isinstance(s, str | os.PathLike) else "", s) for s in sources]  # type: ignore[misc]


def collect(
    data: StudySource,
    obs: TableSource | None,
    *,
    annotations: Sequence[str],
    sample: str | None,
    bulk: bool,
    features_in: design.Axis | None,
) -> Collection:
    """Read one matrix with a sheet of its rows, or several with a sheet of the matrices."""
    sources = list_sources(data)
    if not sources:
        raise InputError("There is no matrix to prepare. Give at least one.")
    if len(sources) == 1:
        return _one(
            load_matrix(sources[0][1], "expression", annotations, _RAW_LAYER), obs, features_in
        )
    if obs is None:
        raise InputError("Several matrices need a sheet with a row for each. Give it with --obs.")
    sheet = load_table(obs, "obs")
    if bulk:
        parts = [_bulk_part(name, source, sheet, features_in) for name, source in sources]
        return _one(_stacked(parts), obs, features_in)
    rows, column = _rows_of_matrices([name for name, _ in sources], sheet, sample)
    names = np.array(sheet.text(column), dtype=object)[rows]
    parts = []
    for name, (_, source) in zip(names, sources, strict=True):
        part = _upright(load_matrix(source, name, layer=_RAW_LAYER), features_in)
        require_unique(part.rows, what="cell", origin=part.origin)
        parts.append(replace(part, rows=[f"{name}_{barcode}" for barcode in part.rows]))
    sizes = [len(part.rows) for part in parts]
    matrix = replace(_stacked(parts), sheet=sheet.take(rows.repeat(sizes)))
    return Collection(matrix, sheet, names.repeat(sizes))


def _one(matrix: Matrix, obs: TableSource | None, features_in: design.Axis | None) -> Collection:
    whole = matrix.sheet if obs is None else load_keyed(obs, "obs", matrix)
    if whole is None or len(whole.header) == 1:
        matrix, whole, sheet = _upright(matrix, features_in), None, None
    else:
        matrix, sheet, _ = join_tables(matrix, whole, None, features_in)
    require_unique(matrix.columns, what="gene", origin=matrix.origin)
    require_finite(matrix)
    return Collection(replace(matrix, sheet=sheet), whole, None)


def _upright(matrix: Matrix, features_in: design.Axis | None) -> Matrix:
    """With no sheet to tell, a table has its genes in rows."""
    if not matrix.samples_in_rows and features_in != "columns":
        matrix = matrix.transposed()
    return replace(matrix, samples_in_rows=True)


def _bulk_part(
    name: str, source: MatrixSource, sheet: Table, features_in: design.Axis | None
) -> Matrix:
    matrix = load_matrix(source, "expression", layer=_RAW_LAYER)
    ids = sheet.text(0)
    if len(matrix.columns) == 1 and (row := _row_of_path(name, ids)) >= 0:
        matrix = replace(matrix, columns=[ids[row]])  # a file for each sample
    return design.with_samples_in_rows(matrix, sheet, features_in)


def _rows_of_matrices(paths: list[str], sheet: Table, sample: str | None) -> tuple[np.ndarray, int]:
    """Give each matrix's row, and the column of the samples' names. Any column may name them."""
    if "" in paths:
        raise InputError("Name the matrices as the sheet does, in a dict such as {'day0': adata}.")
    named = sheet.require(sample, "Correct --sample.") if sample else sheet.find("sample") or 0
    require_unique(sheet.text(named), what="sample", origin=sheet.origin)
    columns = [sheet.text(at, allow_blank=True) for at in (named, *range(len(sheet.header)))]
    tried = [np.array([_row_of_path(path, texts) for path in paths]) for texts in columns]
    rows = max(tried, key=lambda found: len(set(found[found >= 0])))
    if (lost := (rows < 0) | pd.Index(rows).duplicated(keep=False)).any():
        raise InputError(
            f"{sheet.origin} has no row of its own for {listing(np.array(paths)[lost])}: it names "
            f"{listing(columns[0], 3)}. Give each matrix once, and a row with its folder's name."
        )
    if unused := [name for row, name in enumerate(columns[0]) if row not in rows]:
        warn(f"{sheet.origin} lists samples for which no matrix was given: {listing(unused)}.")
    return rows, named


def _row_of_path(path: str, names: list[str]) -> int:
    """Find a path, or else the name that is the nearest of its parts, or most of that part."""
    folded = [name.casefold().rstrip("/") for name in names]
    for part in (path.rstrip("/"), *reversed(Path(path).absolute().parts)):
        pattern = r"(?:^|[-_.]){}(?:$|[-_.])"
        found = [
            n for n in folded if n and re.search(pattern.format(re.escape(n)), part.casefold())
        ]
        if found and folded.count(longest := max(found, key=len)) == 1:
            return folded.index(longest)
    return -1


def _stacked(parts: list[Matrix]) -> Matrix:
    """Join matrices on the genes that they all have. The list is emptied, to free them."""
    for part in parts:
        require_unique(part.columns, what="gene", origin=part.origin)
        require_finite(part)
    shared = set.intersection(*(set(part.columns) for part in parts))
    if not shared:
        examples = listing(f"{part.origin} has {part.columns[0]}" for part in parts[:3])
        raise InputError(f"The matrices have no gene in common: {examples}. Use one annotation.")
    if left := len({gene for part in parts for gene in part.columns}) - len(shared):
        note(f"Kept the {len(shared):,} genes that every matrix has, and left out {left:,}.")
    genes = [gene for gene in parts[0].columns if gene in shared]
    rows, origin = [row for part in parts for row in part.rows], f"The {len(parts)} matrices"
    blocks = []
    while parts:
        part = parts.pop(0)
        same = part.columns == genes
        blocks.append(
            part.values if same else part.values[:, pd.Index(part.columns).get_indexer(genes)]
        )
    if all(map(sparse.issparse, blocks)):
        return Matrix(origin, sparse.vstack(blocks, format="csr"), rows, genes, True)
    return Matrix(origin, np.vstack([*map(dense, blocks)]), rows, genes, True)

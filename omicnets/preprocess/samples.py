"""Putting a study's matrices together, with the sheet that describes them."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from omicnets.errors import InputError, listing
from omicnets.io.annotated import is_annotated
from omicnets.io.matrices import MatrixSource, load_matrix, require_finite
from omicnets.io.matrix import Matrix, Reading
from omicnets.io.sheets import keyed, load_sheet
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.io.tenx_files import are_genomes, matrices_in
from omicnets.names import require_unique
from omicnets.preprocess.blocks import dense
from omicnets.runs.notes import note, warn
from omicnets.timecourse import sample_sheet

type StudySource = MatrixSource | Sequence[MatrixSource] | Mapping[str, MatrixSource]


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
    sources = [
        part for s in (data if isinstance(data, list | tuple) else [data]) for part in _parts(s)
    ]
    return [(str(s) if isinstance(s, str | os.PathLike) else "", s) for s in sources]


def _parts(source: Any) -> list[Any]:
    """Open out a folder of several samples, as GEO's archives and Cell Ranger multi make."""
    if not isinstance(source, str | os.PathLike) or is_annotated(Path(source)):
        return [source]
    found = matrices_in(Path(source))
    return [source] if len(found) == 1 or are_genomes(found) else found


def collect(
    data: StudySource, obs: TableSource | None, reading: Reading, *, sample: str | None, bulk: bool
) -> Collection:
    """Read one matrix with a sheet of its rows, or several with a sheet of the matrices."""
    sources = list_sources(data)
    if not sources:
        raise InputError("There is no matrix to prepare. Give at least one.")
    if len(sources) > 1 and obs is None:
        raise InputError("Several matrices need a sheet with a row for each. Give it with --obs.")
    if len(sources) == 1 or bulk:
        sheets = [] if obs is None else [load_sheet(obs, "obs")]
        reading = replace(reading, sheets=sheets, needs_samples=len(sources) == 1)
        parts = [load_matrix(source, "expression", reading) for _, source in sources]
        if len(parts) > 1:
            parts = [
                _stacked(
                    [_named(p, n, sheets[0]) for p, (n, _) in zip(parts, sources, strict=True)]
                )
            ]
        return _one(parts[0], keyed(sheets[0], parts[0].rows) if sheets else parts[0].sheet)
    sheet = load_table(obs, "obs")
    rows, column = _rows_of_matrices([name for name, _ in sources], sheet, sample)
    names = np.array(sheet.text(column), dtype=object)[rows]
    parts = []
    for name, (_, source) in zip(names, sources, strict=True):
        part = load_matrix(source, name, replace(reading, design=()))
        require_unique(part.rows, what="cell", origin=part.origin)
        parts.append(replace(part, rows=[f"{name}_{barcode}" for barcode in part.rows]))
    sizes = [len(part.rows) for part in parts]
    matrix = replace(_stacked(parts), sheet=sheet.take(rows.repeat(sizes)))
    return Collection(matrix, sheet, names.repeat(sizes))


def _one(matrix: Matrix, whole: Table | None) -> Collection:
    if whole is None or len(whole.header) == 1:
        whole = sheet = None
    else:
        matrix, sheet, _ = sample_sheet.join_tables(matrix, whole, None)
    require_unique(matrix.columns, what="gene", origin=matrix.origin)
    require_finite(matrix)
    return Collection(replace(matrix, sheet=sheet), whole, None)


def _named(matrix: Matrix, path: str, sheet: Table) -> Matrix:
    """Where there is a file for each sample, name the sample as the sheet does."""
    ids = sheet.text(0)
    if len(matrix.rows) == 1 and (row := _row_of_path(path, ids)) >= 0:
        return replace(matrix, rows=[ids[row]])
    if len(matrix.rows) == 1 and matrix.rows[0] not in ids:
        raise InputError(
            f"{sheet.origin} has no row for {path or matrix.origin}: it names {listing(ids, 3)}. "
            "Give it a row with the name of that file or its folder."
        )
    return matrix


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
        pattern = r"(?:^|[-_.]){}(?:$|[-_.]|readspergene)"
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
    blocks, aliases = [], {own: n for own, n in parts[0].aliases.items() if n in shared}
    while parts:
        part = parts.pop(0)
        same = part.columns == genes
        blocks.append(
            part.values if same else part.values[:, pd.Index(part.columns).get_indexer(genes)]
        )
    is_sparse = all(map(sparse.issparse, blocks))
    values = sparse.vstack(blocks, format="csr") if is_sparse else np.vstack([*map(dense, blocks)])
    return Matrix(origin, values, rows, genes, aliases=aliases)

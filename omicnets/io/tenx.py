"""Cell Ranger's matrices, in each form in which it and the archives leave them."""

import gzip
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.results import write_text

FILES = ("barcodes.tsv.gz", "features.tsv.gz", "matrix.mtx.gz")
_INSIDE = ("", "filtered_feature_bc_matrix/", "filtered_gene_bc_matrices/*/")
_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")
_GENES = "Gene Expression"


class Counts(NamedTuple):
    """A sparse matrix of cells by genes, with their names."""

    values: Any
    barcodes: list[str]
    genes: list[str]


def is_tenx(path: Path) -> bool:
    """Recognise a folder, an h5 file, or the matrix among a folder's files."""
    return path.is_dir() or path.suffix.lower() == ".h5" or bool(_MATRIX.fullmatch(path.name))


def tenx_files(path: Path) -> list[Path]:
    """Give the files that are read: the barcodes, the features and the matrix, or one h5."""
    path = _find_matrix(path) if path.is_dir() else path
    if not (named := _MATRIX.fullmatch(path.name)):
        return [path]
    kinds = [("barcodes",), ("features", "genes")]
    return [*(_find_names(path, named[1], *each) for each in kinds), path]


def read_tenx(path: Path) -> Counts:
    """Read the genes' counts. A repeated symbol gets its id appended."""
    from scipy import io, sparse

    *name_files, path = tenx_files(path)
    if name_files:
        cells, features = map(_read_names, name_files)
        barcodes = cells[0]
        values = io.mmread(path, spmatrix=False).astype(np.float32).T
        if values.shape != (len(barcodes), len(features)):
            raise InputError(
                f"{path} has {values.shape[0]:,} cells and {values.shape[1]:,} features, but the "
                f"files beside it name {len(barcodes):,} and {len(features):,}. Use one sample's."
            )
        ids, symbols = features[0], features.get(1, features[0])
        is_gene = features[2].to_numpy() == _GENES if 2 in features else np.full(len(ids), True)
    else:
        import scanpy

        data = scanpy.read_10x_h5(path)
        values, barcodes, ids = data.X, data.obs_names, data.var["gene_ids"]
        symbols, is_gene = data.var_names.to_series(), np.full(len(ids), True)
    values = sparse.csr_array(values, dtype=np.float32)
    ids, symbols = ids[is_gene], symbols[is_gene]
    genes = symbols.mask(symbols.duplicated(keep=False), symbols + "_" + ids.to_numpy())
    return Counts(values if is_gene.all() else values[:, is_gene], list(barcodes), list(genes))


def tenx_size(path: Path) -> tuple[int, int]:
    """Give the features and the stored values that a matrix declares."""
    import h5py
    from scipy import io

    path = _find_matrix(path) if path.is_dir() else path
    if _MATRIX.fullmatch(path.name):
        features, _, stored, *_ = io.mminfo(path)
        return features, stored
    with h5py.File(path) as file:
        matrix = next(iter(file.values()))
        return int(matrix["shape"][0]), len(matrix["data"])


def write_tenx(folder: Path, counts: Counts) -> None:
    """Write whole numbers as a folder of Cell Ranger 3 or later."""
    from scipy import io

    barcodes, features, matrix = (folder / name for name in FILES)
    write_text(barcodes, (f"{name}\n" for name in counts.barcodes))
    write_text(features, (f"{g}\t{g}\t{_GENES}\n" for g in counts.genes))
    with gzip.GzipFile(matrix, "wb", 1, mtime=0) as file:
        io.mmwrite(file, counts.values.T.astype(np.int32), symmetry="general")


def _find_matrix(folder: Path) -> Path:
    places = [f"{outs}{inside}" for outs in ("", "outs/") for inside in _INSIDE]
    patterns = [f"{place}*matrix.mtx{zipped}" for place in places for zipped in (".gz", "")]
    for pattern in [*patterns, "filtered_*.h5", "outs/filtered_*.h5"]:
        found = sorted(file for file in folder.glob(pattern) if not file.name.startswith("."))
        if len(found) > 1:
            names = listing(file.relative_to(folder) for file in found)
            raise InputError(f"{folder} holds several matrices: {names}. Name the files.")
        if found:
            return found[0]
    raise InputError(f"{folder} has no matrix.mtx. Give a Cell Ranger folder, or a matrix's file.")


def _find_names(matrix: Path, prefix: str, *kinds: str) -> Path:
    names = [f"{prefix}{kind}.tsv{zipped}" for kind in kinds for zipped in (".gz", "")]
    for path in filter(Path.exists, map(matrix.with_name, names)):
        return path
    raise InputError(f"{matrix.parent} has no {names[0]}. Put it beside {matrix.name}.")


def _read_names(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False)

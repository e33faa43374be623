"""Cell Ranger's matrices, and those of the tools that write as it does."""

import gzip
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io import files
from omicnets.io.cell_features import cells_by_genes
from omicnets.io.head import read_head
from omicnets.io.matrix import Matrix, Reading
from omicnets.io.results import write_text
from omicnets.io.sizes import require_room
from omicnets.io.tables import Table
from omicnets.io.tenx_files import matrices_of_sample, name_files

FILES = ("barcodes.tsv.gz", "features.tsv.gz", "matrix.mtx.gz")
_GENES = "Gene Expression"
_MOST_OTHER_FEATURES = 500  # antibodies and guides, which count towards no limit


class Counts(NamedTuple):
    """A sparse matrix of cells by genes, with their names."""

    values: Any
    barcodes: list[str]
    genes: list[str]


class _Part(NamedTuple):
    """One genome's counts, or all of them."""

    values: Any
    barcodes: list[str]
    features: pd.DataFrame  # by symbol, with an id, and perhaps a feature_type and a genome


def read_tenx(path: Path, reading: Reading) -> Matrix:
    """Read the genes' counts from a folder, an mtx file or an h5. Symbols name the genes."""
    with files.reading(path):
        parts = [
            part
            for file in matrices_of_sample(path)
            for part in (_read_h5 if files.format_of(file) == ".h5" else _read_mtx)(file, reading)
        ]
    counts = parts[0] if len(parts) == 1 else _side_by_side(parts, reading.genome)
    return cells_by_genes(str(path), *counts, reading, by_symbol=True)


def write_tenx(folder: Path, counts: Counts) -> None:
    """Write whole numbers as a folder of Cell Ranger 3 or later."""
    from scipy import io

    barcodes, features, matrix = (folder / name for name in FILES)
    write_text(barcodes, (f"{name}\n" for name in counts.barcodes))
    write_text(features, (f"{g}\t{g}\t{_GENES}\n" for g in counts.genes))
    with gzip.GzipFile(matrix, "wb", 1, mtime=0) as file:
        io.mmwrite(file, counts.values.T.astype(np.int32), symmetry="general")


def _read_mtx(path: Path, reading: Reading) -> list[_Part]:
    from scipy import io

    rows, columns, stored, *_ = io.mminfo(path)
    require_room(str(path), min(rows, columns) - _MOST_OTHER_FEATURES, stored, reading.limit)
    cells, genes = (_read_names(file, (rows, columns)) for file in name_files(path))
    if sorted([len(cells), len(genes)]) != sorted([rows, columns]):
        raise InputError(
            f"{path} has {columns:,} cells and {rows:,} features, but the files beside it name "
            f"{len(cells):,} and {len(genes):,}. Use one sample's."
        )
    values = io.mmread(path, spmatrix=False).astype(np.float32)
    texts = [at for at in range(len(genes.header)) if not genes.is_numeric(at)] or [0]
    texts = [0, 1] if len(genes.header) > 1 and not genes.has_header else texts
    ids, symbols = (genes.text(texts[at], allow_blank=True) for at in (0, min(1, len(texts) - 1)))
    features = pd.DataFrame({"id": ids}, symbols)
    if len(genes.header) > 2:
        third = "genome" if genes.find("genome") else "feature_type"
        features[third] = genes.text(genes.find("genome") or 2, allow_blank=True)
    if path.parent.parent.name == "filtered_gene_bc_matrices":
        features["genome"] = path.parent.name
    elif len(prefixes := features["id"].str.extract(r"^(.+?)_+ENS")[0].dropna().unique()) > 1:
        features["genome"] = features["id"].str.extract(f"^({'|'.join(prefixes)})_")[0].to_numpy()
    has_numbers = len(cells.header) > 1 and cells.is_numeric(0)
    barcodes = cells.text(int(has_numbers))
    return [_Part(values.T if len(genes) == rows else values, barcodes, features)]


def _read_names(path: Path, lengths: tuple[int, int]) -> Table:
    """Read a list of names, whose first line is a header only if it makes one line too many."""
    table = Table.read(read_head(path, titled=False, spaces=False))
    if len(table) in lengths or len(table) - 1 not in lengths:
        return table
    return Table.read(read_head(path, titled=True, spaces=False))


def _read_h5(path: Path, reading: Reading) -> list[_Part]:
    import h5py

    with h5py.File(path) as file:
        groups = {n: g for n, g in file.items() if isinstance(g, h5py.Group) and "indptr" in g}
        if not (groups := {name: group for name, group in groups.items() if "barcodes" in group}):
            raise InputError(
                f"{path} holds no matrix of Cell Ranger's. If it is an h5ad, name it so."
            )
        return [_read_group(name, group, str(path), reading) for name, group in groups.items()]


def _read_group(name: str, group: Any, origin: str, reading: Reading) -> _Part:
    from scipy import sparse

    genes, cells = map(int, group["shape"])
    require_room(origin, genes - _MOST_OTHER_FEATURES, len(group["data"]), reading.limit)
    if "features" in group:
        described = group["features"]
        titles = [title for title in ("id", "feature_type", "genome") if title in described]
        columns = {title: described[title].asstr("utf-8")[:] for title in titles}
        symbols = described["name"].asstr("utf-8")[:]
    else:  # Cell Ranger 2 has a group for each genome
        symbols = group["gene_names"].asstr("utf-8")[:]
        columns = {"id": group["genes"].asstr("utf-8")[:], "genome": np.full(genes, name)}
    arrays = group["data"].astype("f4")[:], group["indices"][:], group["indptr"][:]
    features = pd.DataFrame({"id": symbols} | columns, symbols)
    barcodes = group["barcodes"].asstr("utf-8")[:].tolist()
    return _Part(sparse.csr_array(arrays, (cells, genes)), barcodes, features)


def _side_by_side(parts: list[_Part], genome: str | None) -> _Part:
    """Join the genomes of one sample. Each has its own cells, and lacks counts for the others."""
    from scipy import sparse

    own = [
        part
        for part in parts
        if part.features["genome"].iloc[0].casefold() == str(genome).casefold()
    ]
    if own:
        return own[0]
    barcodes = pd.Index([name for part in parts for name in part.barcodes]).unique()
    blocks = []
    for values, cells, _ in parts:
        places = barcodes.get_indexer(cells), np.arange(len(cells))
        shape = len(barcodes), len(cells)
        blocks.append(sparse.csr_array((np.ones(len(cells), "f4"), places), shape) @ values)
    features = pd.concat([part.features for part in parts])
    return _Part(sparse.hstack(blocks), list(barcodes), features)

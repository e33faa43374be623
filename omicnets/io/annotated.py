"""An AnnData, in memory or stored as h5ad, zarr or loom. Only the matrix that is used is read."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io import files
from omicnets.io.cell_features import cells_by_genes
from omicnets.io.matrix import LOGGED, MODELLED, Matrix, Reading
from omicnets.io.orientation import are_samples
from omicnets.io.sizes import require_room
from omicnets.io.tables import load_table
from omicnets.io.titles import preference
from omicnets.runs.notes import note

_WHERE_COUNTS_ARE = ("counts", "X", "raw", "raw_counts", "count", "umi", "UMIs")
_GLANCE_ROWS, _GLANCE_VALUES, _VALUES_AT_ONCE = 20, 10_000, 2**24


def is_annotated(path: Path) -> bool:
    """Recognise these files by their names, and a zarr folder by what is in it."""
    is_zarr = any((path / name).exists() for name in (".zgroup", "zarr.json"))
    return is_zarr or path.name.lower().endswith((".h5ad", ".loom", ".zarr", ".zarr.zip"))


def read_annotated(source: Any, reading: Reading) -> Matrix:
    """Read one of the matrices, with the cells' sheet."""
    if not isinstance(source, Path):
        return _from_memory(source, "The AnnData", reading)
    with files.reading(source), warnings.catch_warnings(), _opened(source) as store:
        warnings.simplefilter("ignore")  # of old formats, and of repeats that are refused later
        if source.suffix.lower() == ".loom":
            return _from_loom(store, str(source), reading)
        return _from_store(store, source, reading)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if path.suffix.lower() in (".h5ad", ".loom"):
        import h5py

        with h5py.File(path) as file:
            yield file
    else:
        import zarr

        is_zipped = path.suffix.lower() == ".zip"
        yield zarr.open_group(
            zarr.storage.ZipStore(path, mode="r") if is_zipped else path,
            mode="r",
            use_consolidated=False,
        )


def _from_memory(data: Any, origin: str, reading: Reading) -> Matrix:
    if not hasattr(data, "obs_names"):
        raise InputError(f"Give an AnnData, a data frame or a path, not a {type(data).__name__}.")
    layers = {name: values for name, values in data.layers.items() if name is not None}
    matrices = {"X": data.X, "raw": data.raw and data.raw.X} | layers
    name = _chosen(matrices, origin, reading)
    values, var = matrices[name], data.raw.var if name == "raw" and name not in layers else data.var
    values = values.to_memory() if hasattr(values, "to_memory") else values
    matrix = _labelled(origin, values, data.obs, var, reading)
    return replace(matrix, is_logged=name == "X" and LOGGED in data.uns)


def _from_store(store: Any, path: Path, reading: Reading) -> Matrix:
    import anndata

    layers = {name: store["layers"][name] for name in store.get("layers", ())}
    matrices = {"X": store.get("X"), "raw": store.get("raw/X")} | layers
    if "obs" in store and _is_array(store["obs"]):  # from before AnnData 0.7
        read = anndata.read_zarr if path.is_dir() else anndata.read_h5ad
        return _from_memory(read(path), str(path), reading)
    name = _chosen(matrices, str(path), reading)
    values, var = (
        matrices[name],
        store.get("raw/var" if name == "raw" and name not in layers else "var"),
    )
    shape = values.shape if _is_array(values) else values.attrs["shape"]
    stored = np.prod(shape, dtype=float) if _is_array(values) else values["data"].shape[0]
    features = 0 if var is not None and (MODELLED in var or _has_types(var)) else shape[1]
    require_room(str(path), features, stored, reading.limit)
    values, obs, var = map(anndata.io.read_elem, (values, store["obs"], var))
    matrix = _labelled(str(path), values, obs, var, reading)
    return replace(matrix, is_logged=name == "X" and LOGGED in store.get("uns", ()))


def _has_types(var: Any) -> bool:
    """Tell whether some features may be no genes, so that their number says too much."""
    return "feature_types" in var


def _from_loom(file: Any, origin: str, reading: Reading) -> Matrix:
    from scipy import sparse

    matrices = {"X": file["matrix"], **file.get("layers", {})}
    stored = matrices[_chosen(matrices, origin, reading)]
    genes, cells = stored.shape
    require_room(origin, genes, 0, reading.limit)
    step = max(1, _VALUES_AT_ONCE // genes)
    parts = (stored[:, first : first + step].T for first in range(0, cells, step))
    values = sparse.vstack([sparse.csr_array(part, dtype=np.float32) for part in parts])
    obs, var = (_attributes(file[axis]) for axis in ("col_attrs", "row_attrs"))
    obs, var = _indexed(obs, "sample id", cells), _indexed(var, "symbol", genes, "id")
    if ids := [title for title in var if preference(title, "id") is not None]:
        var = var.assign(id=var[ids[0]].astype(str))
    return _labelled(origin, values, obs, var, reading, by_symbol=bool(ids))


def _attributes(group: Any) -> dict[str, np.ndarray]:
    plain = {name: own for name, own in group.items() if own.ndim == 1 and not own.dtype.names}
    return {
        n: (own.asstr("utf-8") if own.dtype.kind in "SO" else own)[:] for n, own in plain.items()
    }


def _indexed(columns: dict[str, np.ndarray], role: str, count: int, *others: str) -> pd.DataFrame:
    frame = pd.DataFrame(columns, range(count))
    for each in (role, *others):
        ranked = sorted((rank, t) for t in frame if (rank := preference(t, each)) is not None)
        if titles := [title for _, title in ranked]:
            return frame.set_index(max(titles, key=lambda title: frame[title].nunique()))
    return frame


def _chosen(matrices: Mapping[str, Any], origin: str, reading: Reading) -> str:
    """Name the matrix to read: the user's layer, or the raw counts if those are wanted, or X."""
    held = [name for name, values in matrices.items() if values is not None]
    if reading.layer:
        if (name := reading.layer.removeprefix(".")) not in held:
            raise InputError(
                f"{origin} has no layer {name!r}. Set --layer to one of {listing(held)}."
            )
        return name
    likely = [name for name in _WHERE_COUNTS_ARE if name in held] if reading.wants_counts else []
    name = next(
        (n for n in likely if _are_counts(matrices[n])), "counts" if "counts" in likely else "X"
    )
    if name not in held:
        remedy = f"Choose from {listing(held)} with --layer" if held else "Put the values there"
        raise InputError(f"{origin} has nothing in X. {remedy}.")
    if name != "X":
        note(
            f"{origin}: took the counts from {'.raw' if name == 'raw' else f'the layer {name!r}'}."
        )
    return name


def _are_counts(values: Any) -> bool:
    if _is_array(values) or hasattr(values, "format"):
        first = values[:_GLANCE_ROWS]
        first = first if isinstance(first, np.ndarray) else first.data
    else:
        first = values["data"][:_GLANCE_VALUES]
    return bool((first >= 0).all() and not (first % 1).any())


def _is_array(stored: Any) -> bool:
    return hasattr(stored, "dtype")


def _labelled(
    origin: str, values: Any, obs: Any, var: Any, reading: Reading, *, by_symbol: bool = False
) -> Matrix:
    if are_samples(list(map(str, var.index))) and not are_samples(list(map(str, obs.index[:1000]))):
        note(f"{origin}: by their names, its variables are the cells, so it is read transposed.")
        values, obs, var = values.T, var, obs
    sheet = replace(
        load_table(pd.DataFrame(obs), "obs", index_is_id=True), origin=f"{origin} (obs)"
    )
    cells = sheet.text(0, allow_blank=True)
    var = pd.DataFrame(var)
    return cells_by_genes(origin, values, cells, var, reading, sheet=sheet, by_symbol=by_symbol)

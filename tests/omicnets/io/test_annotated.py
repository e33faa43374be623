import warnings

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from omicnets import InputError, load_time_course
from omicnets.io.matrices import load_matrix
from omicnets.io.matrix import Reading
from omicnets.preprocess.blocks import dense

COUNTS = np.random.default_rng(0).poisson(4, (12, 120)).astype(np.float32)
CELLS, GENES = [f"c{n:02}" for n in range(12)], [f"g{n:03}" for n in range(120)]


def cells(values=COUNTS, genes=GENES, **var):
    obs = pd.DataFrame({"time": np.arange(12) % 3}, pd.Index(CELLS, dtype=object))
    return anndata.AnnData(
        sparse.csr_matrix(values), obs, pd.DataFrame(var, pd.Index(genes, dtype=object))
    )


@pytest.fixture(params=["memory", "h5ad", "zarr"])
def stored(request, tmp_path):
    def store(data):
        if request.param == "memory":
            return data
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # anndata's, about zarr's formats
            getattr(data, f"write_{request.param}")(path := tmp_path / f"cells.{request.param}")
        return path

    return store


def values_of(source, **options):
    return dense(load_matrix(source, "expression", Reading(**options)).values)


def test_x_is_read_unless_a_layer_is_named_or_counts_are_wanted(stored):
    data = cells()
    data.raw = data
    data = data[:, :50].copy()
    data.layers["spliced"], data.X = data.X * 2, data.X.log1p()
    source = stored(data)
    np.testing.assert_allclose(values_of(source), np.log1p(COUNTS[:, :50]), rtol=1e-6)
    np.testing.assert_array_equal(values_of(source, layer="spliced"), 2 * COUNTS[:, :50])
    np.testing.assert_array_equal(values_of(source, layer="raw"), COUNTS)
    np.testing.assert_array_equal(values_of(source, wants_counts=True), COUNTS)
    with pytest.raises(InputError, match=r"no layer 'count'.*spliced"):
        values_of(source, layer="count")


def test_antibodies_and_guides_are_no_genes_and_no_part_of_the_depth(stored):
    others = np.random.default_rng(1).integers(0, 9_000, (12, 2))
    types = ["Gene Expression"] * 120 + ["Antibody Capture", "CRISPR Guide Capture"]
    mixed = cells(np.c_[COUNTS, others], [*GENES, "CD3", "sg1"], feature_types=types)
    found, plain = load_time_course(stored(mixed)), load_time_course(cells())
    assert list(found.genes) == GENES
    np.testing.assert_array_equal(found.values, plain.values)


def test_symbols_find_genes_that_are_named_by_their_ids(stored):
    ids = [f"ENSG{n:011}.4" for n in range(120)]
    found = load_time_course(stored(cells(genes=ids, feature_name=GENES)), genes=GENES[:2])
    assert list(found.genes) == ids[:2]


def test_the_other_matrices_of_a_file_are_not_loaded(tmp_path):
    cells().write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "a") as file:
        file["layers"].create_dataset("huge", (10**6, 10**6), "f4", chunks=(10, 10))
    np.testing.assert_array_equal(values_of(path), COUNTS)


def test_a_loom_file_gives_what_its_anndata_does(tmp_path):
    with h5py.File(path := tmp_path / "cells.loom", "w") as file:
        file["matrix"], file["layers/unspliced"] = COUNTS.T, COUNTS.T + 1
        file["col_attrs/CellID"], file["col_attrs/time"] = CELLS, np.arange(12) % 3
        file["row_attrs/Gene"] = np.array(GENES, dtype="S")
    found, plain = load_time_course(path), load_time_course(cells())
    assert (list(found.genes), list(found.samples)) == (GENES, list(plain.samples))
    np.testing.assert_array_equal(found.values, plain.values)
    np.testing.assert_array_equal(values_of(path, layer="unspliced"), COUNTS + 1)

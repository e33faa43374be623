"""Scrublet's doublet scores (Wolock, Lopez and Klein 2019), for each sample on its own."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from omicnets.errors import listing
from omicnets.runs.notes import warn
from omicnets.runs.progress import counting

_FEWEST_CELLS = 100
_MOST_CELLS = 4_000  # at a time: the search for neighbours grows with their square
_COMPONENTS = 30
_NEIGHBOURS = 30  # Scrublet's own number falls with the cells, and the highest score with it
_FEWEST_CELLS_A_GENE = _FEWEST_GENES_A_CELL = 3  # Scrublet drops the rest, and loses its places
# Doublets left by quality control are no deeper than one cell. Deeper simulated ones would be less
# noisy, and so the nearest neighbours of every cell.
_SUBSAMPLING = 0.5


def batches_of(sample: np.ndarray) -> list[np.ndarray]:
    """Give the positions of each sample's cells, dealt into parts where they are many."""
    batches = []
    for members in pd.Series(sample).groupby(sample).indices.values():
        parts = math.ceil(len(members) / _MOST_CELLS)
        batches += [members[part::parts] for part in range(parts)]
    return batches


def score_doublets(
    counts: Any, rows: np.ndarray, columns: np.ndarray, sample: np.ndarray, seed: int
) -> np.ndarray:
    """Score these rows, each from the sample named, by these columns. Too few give NaN."""
    scores = np.full(len(rows), np.nan)
    for batch in counting("Scrublet", batches_of(sample)):
        scores[batch] = _scrublet(sparse.csr_matrix(counts[rows[batch]][:, columns]), seed)
    if unscored := sorted(set(sample[np.isnan(scores)])):
        warn(f"Too few cells or genes to look for doublets in {listing(unscored)}.")
    return scores


def _scrublet(counts: Any, seed: int) -> np.ndarray:
    import anndata
    import scanpy

    scores = np.full(counts.shape[0], np.nan)
    counts = counts[:, counts.getnnz(axis=0) >= _FEWEST_CELLS_A_GENE]
    usable = counts.getnnz(axis=1) >= _FEWEST_GENES_A_CELL
    if min(usable.sum(), counts.shape[1]) < _FEWEST_CELLS:
        return scores
    data, components = anndata.AnnData(counts[usable]), min(_COMPONENTS, counts.shape[1] // 20)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # scanpy's, about its own views and deprecations
        simulated = None
        if _count_variable_genes(data) <= components:  # Scrublet passes over a deep panel's genes
            simulated = scanpy.pp.scrublet_simulate_doublets(
                data, synthetic_doublet_umi_subsampling=_SUBSAMPLING, rng=seed
            )
            for cells in (data, simulated):
                scanpy.pp.normalize_total(cells, target_sum=1e6)
        scanpy.pp.scrublet(
            data,
            simulated,
            threshold=1,  # the caller has its own: the automatic one can land far too high
            n_prin_comps=components,
            synthetic_doublet_umi_subsampling=_SUBSAMPLING,
            n_neighbors=_NEIGHBOURS,
            use_approx_neighbors=False,
            rng=seed,
            verbose=False,
        )
    scores[usable] = data.obs["doublet_score"]
    return scores


def _count_variable_genes(data: Any) -> int:
    import scanpy

    logs = scanpy.pp.log1p(scanpy.pp.normalize_total(data, copy=True), copy=True)
    return int(scanpy.pp.highly_variable_genes(logs, inplace=False)["highly_variable"].sum())

"""Diffusion pseudotime (Haghverdi et al. 2016)."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist

from pgrn.pseudotime.graph import neighbour_graph
from pgrn.pseudotime.start import Start

_COMPONENTS = 10


def diffusion_pseudotime(cells: np.ndarray, start: Start) -> np.ndarray:
    """Give each cell's distance from the root in the diffusion map."""
    places = diffusion_map(neighbour_graph(cells))
    return start.distances(lambda roots: cdist(places[roots], places))[:, None]


def diffusion_map(graph: sparse.csr_array) -> np.ndarray:
    """Place the cells of a connected graph so that their distances are diffusion pseudotimes.

    Only the stationary component is left out. scanpy mutes every eigenvalue above 0.9994, and
    on a long, well sampled path those are the very ones that follow it.
    """
    density = sparse.diags_array(1 / graph.sum(axis=1))
    kernel = density @ graph @ density
    scaling = sparse.diags_array(kernel.sum(axis=1) ** -0.5)
    count = graph.shape[0]
    values, vectors = eigsh(
        scaling @ kernel @ scaling,
        min(_COMPONENTS, count - 1),
        which="LA",
        v0=np.linspace(1, 2, count),
        ncv=min(64, count),
        tol=1e-9,
    )
    return (vectors * values / np.maximum(1 - values, 1e-12))[:, :-1]

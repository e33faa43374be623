"""Pseudotime and branches along the graph of clusters (PAGA, Wolf et al. 2019)."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from omicnets.lineages.trees import parting_lineages
from pgrn.pseudotime.diffusion import diffusion_map
from pgrn.pseudotime.graph import neighbour_graph, path_lengths
from pgrn.pseudotime.start import Start

_CONFIDENT = 0.1


def paga(cells: np.ndarray, start: Start, labels: np.ndarray | None, seed: int) -> np.ndarray:
    """Measure paths from the root that cross only between clusters that are well connected."""
    graph = neighbour_graph(cells)
    labels = _communities(graph, seed) if labels is None else labels
    strength = connectivity(graph, labels)
    backbone = minimum_spanning_tree(np.where(strength > 0, 2 - strength, 0)).toarray() > 0
    linked = (strength >= _CONFIDENT) | backbone | backbone.T | np.eye(len(strength), dtype=bool)

    one, other = graph.nonzero()
    allowed = sparse.csr_array(
        (linked[labels[one], labels[other]] * 1.0, (one, other)), graph.shape
    )
    age = path_lengths(allowed, diffusion_map(graph), start)
    members = parting_lineages(linked, pd.Series(age).groupby(labels).median().to_numpy())
    return np.where(members[labels], age[:, None], np.nan)


def connectivity(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Give the edges between each two clusters as a share of those expected by chance, up to 1."""
    member = np.eye(labels.max() + 1)[labels]
    edges = member.T @ ((graph > 0) @ member)
    expected = np.outer(edges.sum(axis=1), member.sum(axis=0)) / (len(labels) - 1)
    return np.minimum(2 * edges / (expected + expected.T), 1)


def _communities(graph: sparse.csr_array, seed: int) -> np.ndarray:
    """Cluster by Louvain's method: the packages that have Leiden's are under the GPL."""
    labels = np.empty(graph.shape[0], dtype=int)
    found = nx.community.louvain_communities(nx.from_scipy_sparse_array(graph), seed=seed)
    for label, members in enumerate(found):
        labels[list(members)] = label
    return labels

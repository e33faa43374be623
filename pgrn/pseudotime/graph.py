"""The graph of each cell's nearest neighbours."""

import numpy as np
from scipy import sparse
from scipy.cluster.vq import vq
from scipy.sparse.csgraph import connected_components, dijkstra

from omicnets.compute.neighbours import nearest
from pgrn.pseudotime.start import Start

_NEIGHBOURS = 15  # with the cell itself, as scanpy counts them


def as_graph(weights: np.ndarray, neighbours: np.ndarray) -> sparse.csr_array:
    """Spread each cell's weights on its neighbours over a square matrix."""
    rows = np.repeat(np.arange(len(neighbours)), neighbours.shape[1])
    return sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), (len(neighbours),) * 2)


def neighbour_graph(cells: np.ndarray) -> sparse.csr_array:
    """Weigh neighbours as UMAP and scanpy do, in one connected graph."""
    distances, neighbours = nearest(cells, _NEIGHBOURS - 1)
    beyond = distances - distances[:, :1]
    # Each cell's width is the one at which its weights sum to log2 of the neighbours.
    low, high = np.zeros(len(cells)), 100 * beyond.max(axis=1) + 1e-12
    for _ in range(40):
        width = (low + high) / 2
        weights = np.exp(-beyond / width[:, None])
        too_wide = weights.sum(axis=1) > np.log2(neighbours.shape[1] + 1)
        low, high = np.where(too_wide, low, width), np.where(too_wide, width, high)
    directed = as_graph(weights, neighbours)
    return bridged(directed + directed.T - directed * directed.T, cells)


def bridged(graph: sparse.csr_array, cells: np.ndarray) -> sparse.csr_array:
    """Join a graph's components where they are closest. Distant captures often disconnect it."""
    graph = graph * (graph > 1e-8)
    while (parts := connected_components(graph))[0] > 1:
        links = []
        for part in range(parts[0]):
            inside, outside = np.flatnonzero(parts[1] == part), np.flatnonzero(parts[1] != part)
            partner, distance = vq(cells[inside], cells[outside])
            links.append((inside[distance.argmin()], outside[partner[distance.argmin()]]))
        bridges = sparse.csr_array((np.ones(len(links)), np.transpose(links)), graph.shape)
        graph = graph.maximum(bridges).maximum(bridges.T)
    return graph


def path_lengths(graph: sparse.csr_array, places: np.ndarray, start: Start) -> np.ndarray:
    """Give each cell's shortest path from the root, along a graph that is laid out at `places`."""
    one, other = bridged(graph, places).nonzero()
    lengths = np.linalg.norm(places[one] - places[other], axis=1) + 1e-12
    weighted = sparse.csr_array((lengths, (one, other)), graph.shape)
    return start.distances(lambda roots: dijkstra(weighted, indices=roots))

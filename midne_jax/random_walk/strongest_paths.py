"""The strongest paths through a graph, where a path's weight is the product of its edges'."""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

WEAKEST = 0.01  # of the best path's weight; a weaker one is not worth naming

type Path = tuple[float, tuple[int, ...]]  # its weight, and its vertices from the start


class PathFinder:
    """Finds the best few paths from a set of starts to any end, best first.

    One run of Dijkstra's algorithm gives the best way to every vertex. That is an exact guide for
    a best-first search back from each end, so many ends cost little more than one.
    """

    def __init__(self, weights: sparse.csr_array, nodes: np.ndarray) -> None:
        """Take weights of at most 1, with a row for where an edge leads.

        Several vertices may stand for one of the `nodes`, which no path visits twice. A vertex
        whose node is -1 stands for none.
        """
        self._into, self._nodes = sparse.csr_array(weights, dtype=float, copy=True), nodes
        self._into.eliminate_zeros()
        self._into.data = _costs(self._into.data)
        self._out_of = self._into.T.tocsr()

    def search(
        self,
        starts: np.ndarray,
        shares: np.ndarray,
        ends: Sequence[Sequence[int]],
        count: int,
        longest: float = np.inf,
    ) -> list[list[Path]]:
        """Give the best paths into each set of `ends`, of at most so many edges.

        A path's weight includes its start's share.
        """
        size, graph = len(self._nodes), self._out_of
        entry = np.full(size, np.inf)
        entry[starts] = _costs(shares)
        # One more vertex leads to all the starts.
        parts = np.r_[graph.data, entry[starts]], np.r_[graph.indices, starts].astype(np.int32)
        rows = np.r_[graph.indptr, len(parts[0])].astype(np.int32)
        best = dijkstra(sparse.csr_array((*parts, rows), (size + 1,) * 2), indices=size)
        return [self._back_from(own, entry, best, count, longest) for own in ends]

    def _back_from(
        self, ends: Sequence[int], entry: np.ndarray, best: np.ndarray, count: int, longest: float
    ) -> list[Path]:
        # Each item has its least possible cost, whether it is unfinished, its cost, and its tail.
        heap: list[tuple[float, bool, float, tuple[int, ...]]] = sorted(
            (best[end], True, 0.0, (end,)) for end in ends if np.isfinite(best[end])
        )
        found: list[Path] = []
        limit = heap[0][0] - np.log(WEAKEST) if heap else 0
        while heap and len(found) < count:
            total, is_open, cost, tail = heapq.heappop(heap)
            if not is_open:
                found.append((float(np.exp(-total)), tail))
                continue
            if cost + entry[tail[0]] <= limit:
                heapq.heappush(heap, (cost + entry[tail[0]], False, cost, tail))
            if len(tail) > longest:
                continue
            row = slice(*self._into.indptr[tail[0] : tail[0] + 2])
            before, costs = self._into.indices[row], cost + self._into.data[row]
            near = costs + best[before] <= limit
            seen = {self._nodes[vertex] for vertex in tail} - {-1}
            for vertex, own in zip(before[near].tolist(), costs[near].tolist(), strict=True):
                if self._nodes[vertex] not in seen:
                    heapq.heappush(heap, (own + best[vertex], True, own, (vertex, *tail)))
        return found


def _costs(weights: np.ndarray) -> np.ndarray:
    """Give negative logarithms, and never 0, which a sparse graph could take for no edge."""
    return np.maximum(-np.log(weights), 1e-12)

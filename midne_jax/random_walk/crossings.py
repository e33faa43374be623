"""Which edges a walk crosses between two nodes: each layer's share, and the strongest paths.

A jump between a gene's copies crosses no edge, and nor does a drug's visit to its virtual node.
Such steps are summed exactly, so that a path is a sequence of edges, however the walk took it.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from midne_jax.options import WalkOptions
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.strongest_paths import PathFinder
from midne_jax.random_walk.transition import Transition

_TOLERANCE = 1e-4
_NOTHING = 1e-30


class WalkPath(NamedTuple):
    """One way from a seed to a node."""

    weight: float  # the chance that a walk takes it before it restarts
    nodes: list[str]
    links: list[str]  # the layer of each edge; `target` to or from a drug; `similar` between two
    one_way: list[bool]  # whether each edge is directed

    def describe(self, *, backward: bool = False) -> str:
        """Write the path as in `A -[grn]-> B -[target]- drug`, or from its other end."""
        arrow = "<-[{}]-" if backward else "-[{}]->"
        parts = [self.nodes[0]]
        for link, is_arrow, node in zip(self.links, self.one_way, self.nodes[1:], strict=True):
            parts += [(arrow if is_arrow else "-[{}]-").format(link), node]
        return " ".join(parts[::-1] if backward else parts)


class Crossings:
    """The walk, with each step an edge that is crossed. Its states are those of `Transition`."""

    def __init__(self, multiplex: Multiplex, options: WalkOptions) -> None:
        """Split the transition matrix into the steps that cross an edge, and those that do not."""
        self._multiplex, self._tau = multiplex, np.array(options.tau)
        genes, layers, drugs = len(multiplex.genes), len(multiplex.layers), len(multiplex.drugs)
        side = np.arange(multiplex.drug_side.shape[0])
        self._copies = genes * layers
        self._node = np.r_[np.tile(np.arange(genes), layers), genes + side % max(drugs, 1)]
        self._slot = np.r_[np.arange(layers).repeat(genes), side // max(drugs, 1)]
        steps = ((1 - options.restart) * Transition.of(multiplex, options).matrix()).tocoo()
        stays = self._node[steps.row] == self._node[steps.col]
        of_genes = np.maximum(steps.row, steps.col) < self._copies
        self._in_layers = _part(steps, ~stays & of_genes)
        self._by_drugs = _part(steps, ~stays & ~of_genes)
        self._visits = self._visits_of(_part(steps, stays).tocoo())

    def shares(self, seed: int, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Follow the walks that leave the seed for good, until they first reach each end.

        Returns
        -------
        tuple of numpy.ndarray
            The chance of such a walk; and as ends by layers, with the drugs last, the shares of
            the edges that these walks cross. They are NaN for an end that is never reached.
        """
        is_end = self._node[:, None] == ends
        is_free = ~is_end & (self._node != seed)[:, None]
        start = np.zeros(is_end.shape, np.float32)
        start[self._node == seed] = (self._start(np.array([seed])).toarray())[self._node == seed]

        # Forward, the visits to each state on the way. Backward, the chance to get from it there.
        moving = self._visits @ start
        visits, arrived, last, steps = moving, np.zeros(len(ends)), np.inf, 0
        while True:
            landed = self._in_layers @ moving + self._by_drugs @ moving
            arrived += (now := (landed * is_end).sum(axis=0))
            moving = self._visits @ (landed * is_free)
            left = moving.sum(axis=0)
            # Two steps, as in a bipartite graph every other one brings nothing.
            is_settled = (now + last <= _TOLERANCE * arrived) & (left < 10 * arrived)
            if (is_settled | (left < _NOTHING)).all():
                break
            visits, last, steps = visits + moving, now, steps + 1
        onward = reach = is_end.astype(np.float32)
        for _ in range(steps):
            onward = self._in_layers.T @ onward + self._by_drugs.T @ onward
            onward = (self._visits.T @ onward) * is_free
            reach = reach + onward

        by_layer = (reach * (self._in_layers @ visits))[: self._copies]
        by_layer = np.array(
            [own.sum(axis=0, dtype=float) for own in np.split(by_layer, len(self._tau))]
        )
        crossed = np.vstack([by_layer, (reach * (self._by_drugs @ visits)).sum(axis=0)]).T
        totals = crossed.sum(axis=1, keepdims=True)
        return arrived, crossed / np.where(totals > 0, totals, np.nan)

    def paths(
        self, seeds: np.ndarray, shares: np.ndarray, ends: Sequence[int], count: int
    ) -> list[list[WalkPath]]:
        """Give the strongest paths to each end, from seeds that have these shares of a restart."""
        finder, nodes, links = self._graph
        genes, names = len(self._multiplex.genes), self._multiplex.nodes
        starts = len(self._node) + genes + seeds
        arrivals = [np.flatnonzero(nodes[: len(self._node) + genes] == end) for end in ends]

        def named(weight: float, vertices: tuple[int, ...]) -> WalkPath:
            stops = [vertex for vertex in vertices if nodes[vertex] >= 0]
            path = WalkPath(weight, [names[node] for node in nodes[stops]], [], [])
            for (one, other), link in zip(pairwise(nodes[stops]), links[stops[1:]], strict=True):
                path.links.append("similar" if min(one, other) >= genes else link)
                is_of_genes = max(one, other) < genes
                path.one_way.append(is_of_genes and not self._multiplex.layers[link][one, other])
            return path

        found = finder.search(starts, shares, [own.tolist() for own in arrivals], count)
        return [[named(*path) for path in own] for own in found]

    @cached_property
    def _graph(self) -> tuple[PathFinder, np.ndarray, np.ndarray]:
        """Build a graph with one path for each sequence of edges, and name its vertices.

        Where a walk goes next depends on how it came, so a node has a vertex for each way of
        arriving: by an edge of each layer, from a drug, or as a seed. Between two of those lies
        a vertex for the copy that is left, or every edge would be stored once for each way.
        """
        states, layers = len(self._node), list(self._multiplex.layers)
        genes, count = len(self._multiplex.genes), len(self._multiplex.nodes)
        even = sparse.eye_array(states, self._copies) @ sparse.vstack(
            [sparse.eye_array(genes)] * len(layers)
        )
        ways = [sparse.eye_array(states), even / len(layers), self._start(np.arange(count))]
        leaving = (self._visits @ sparse.hstack(ways)).tocsr()

        def arriving(by_state: sparse.csr_array, from_drugs: sparse.csr_array) -> sparse.csr_array:
            return sparse.vstack([by_state, from_drugs, sparse.csr_array((count, states))], "csr")

        onto_drugs = sparse.diags_array((np.arange(states) >= self._copies) * 1.0) @ self._by_drugs
        # A drug, or a neighbour that a jump lands on, is reached from several copies at once.
        edges = self._in_layers.tocoo()
        is_shared = (self._slot[edges.row] != self._slot[edges.col]).any()
        none = sparse.csr_array((states, states))
        shared, own = (self._in_layers, none) if is_shared else (none, self._in_layers)
        direct = arriving(onto_drugs + shared, even.T @ self._by_drugs) @ leaving
        # Scaled by the chance of leaving, so that no weight is above 1.
        chance = np.maximum(own.sum(axis=0), _NOTHING)
        onward = arriving(own @ sparse.diags_array(1 / chance), sparse.csr_array((genes, states)))
        graph = sparse.block_array(
            [[direct, onward], [sparse.diags_array(own.sum(axis=0)) @ leaving, None]], format="csr"
        )
        nodes = np.r_[self._node, np.arange(genes), np.arange(count), np.full(states, -1)]
        links = np.full(len(nodes), "target", dtype=object)
        links[: self._copies] = np.array(layers, dtype=object).repeat(genes)
        return PathFinder(graph, nodes), nodes, links

    def _start(self, seeds: np.ndarray) -> sparse.csr_array:
        """Give where a walk from each seed restarts, as states by seeds."""
        is_copy = np.arange(len(self._node)) < self._copies
        shares = np.where(is_copy, self._tau[self._slot * is_copy], self._slot == 0)
        return sparse.csr_array((shares, (np.arange(len(shares)), self._node)))[:, seeds]

    def _visits_of(self, stays: sparse.coo_array) -> sparse.csr_array:
        """Give (I - stays)⁻¹, the visits to a node's states before the walk leaves it."""
        node, slot, width = self._node, self._slot, self._slot.max() + 1
        blocks = np.tile(np.eye(width), (node.max() + 1, 1, 1))
        blocks[node[stays.row], slot[stays.row], slot[stays.col]] -= stays.data
        inverse = sparse.bsr_array(
            (np.linalg.inv(blocks).clip(min=0), np.arange(len(blocks)), np.arange(len(blocks) + 1))
        )
        order = node * width + slot
        visits = sparse.csr_array(inverse, dtype=np.float32)[order][:, order]
        visits.eliminate_zeros()
        return visits


def _part(matrix: sparse.coo_array, kept: np.ndarray) -> sparse.csr_array:
    entries = matrix.data[kept].astype(np.float32), (matrix.row[kept], matrix.col[kept])
    return sparse.csr_array(entries, matrix.shape)

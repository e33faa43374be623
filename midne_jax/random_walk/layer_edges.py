"""One layer's edge list, read as the walk takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from omicnets.errors import InputError
from omicnets.io.edges import EdgeList
from omicnets.names import warn_of_dates
from omicnets.network.table import ERROR_RATE, NetworkSource, open_edge_list
from omicnets.runs.notes import note

_BEST_REGULATORS = 5
_LIKELY = 0.5


@dataclass(frozen=True)
class Edges:
    """Edges by the positions of their ends among `names`."""

    names: list[str]
    ends: np.ndarray  # two rows: sources and targets
    weights: np.ndarray
    directed: bool
    are_shares: bool  # and so already on the scale of the jumps between layers
    signs: np.ndarray | None  # of regulation: 1, -1, or 0 for unknown

    def matrix(self, nodes: list[str], spelling: Mapping[str, str]) -> sparse.csr_array:
        """Average the repeats of each edge, and divide by the largest weight."""
        totals, repeats = self._sums(nodes, spelling, self.weights, np.ones(len(self.weights)))
        if not self.directed:
            totals, repeats = totals + totals.T, repeats + repeats.T
        means = totals * repeats.power(-1)
        means.sort_indices()
        return (means if self.are_shares else means / means.max()).astype(np.float32)

    def sign_matrix(self, nodes: list[str], spelling: Mapping[str, str]) -> sparse.csr_array:
        """Give each edge's sign, unless its repeats disagree."""
        signs = np.zeros(len(self.weights)) if self.signs is None else self.signs
        up, down = self._sums(nodes, spelling, signs > 0, signs < 0)
        return up.astype(np.float32) - down.astype(np.float32)

    def renamed(self, genes: Mapping[str, list[str]]) -> "Edges":
        """Give each node's edges to all the genes that it stands for."""
        codes, names = pd.factorize(pd.Series([genes[name] for name in self.names]).explode())
        counts = np.array([len(genes[name]) for name in self.names])
        new = pd.Series(codes, np.arange(len(counts)).repeat(counts))
        edges = pd.DataFrame({"source": self.ends[0], "target": self.ends[1]})
        edges = edges.join(new.rename("one"), on="source").join(new.rename("other"), on="target")
        edges = edges[edges["one"] != edges["other"]]
        if edges.empty:
            raise InputError("With --orthologues, a layer has no edges between two genes.")
        used, ends = np.unique(edges[["one", "other"]].to_numpy().T, return_inverse=True)
        rows = edges.index.to_numpy()
        signs = None if self.signs is None else self.signs[rows]
        return replace(
            self, names=list(names[used]), ends=ends, weights=self.weights[rows], signs=signs
        )

    def _sums(
        self, nodes: list[str], spelling: Mapping[str, str], *values: np.ndarray
    ) -> list[sparse.csr_array]:
        at = pd.Index(nodes).get_indexer([spelling.get(name, name) for name in self.names])
        ends, shape = at.astype(np.int32)[self.ends[::-1]], (len(nodes),) * 2
        return [sparse.csr_array((each, ends), shape) for each in values]


def read_edges(source: NetworkSource, role: str, directed: bool) -> Edges:
    """Read an edge list. A weight counts by its size; self-loops and weights of 0 are dropped."""
    given = open_edge_list(source, role, prefer="weight")
    are_shares = None not in map(given.table.find, ("share", "p_value")) and not given.is_assigned
    edges, weights = given.pairs(), given.values("share") if are_shares else given.strengths()
    edges["weight"] = 1.0 if weights is None else weights
    if directed or given.is_inferred:
        edges["sign"] = _regulation(given, edges["weight"].to_numpy())
    elif given.signs is not None and given.signs.any():
        note(
            f"{given.origin}: its signs are not used, since its edges have no direction. If its "
            f"sources act on its targets, add --directed {role}."
        )
    if given.is_inferred:  # most of its candidates are no edges
        edges = edges[(given.kinds() == "gene") & (edges["weight"] > 0)]
        edges = edges.sort_values(["weight", "source"], ascending=[False, True])
        edges, directed = edges.groupby("target").head(_BEST_REGULATORS), True
        note(f"{given.origin}: kept each gene's best {_BEST_REGULATORS} regulators.")
    edges = edges[(edges["source"] != edges["target"]) & (edges["weight"] != 0)]
    if edges.empty:
        raise InputError(f"{given.origin} has no edges between two different nodes.")
    ends, names = pd.factorize(np.concatenate([edges["source"], edges["target"]]))
    warn_of_dates(names, given.origin)
    signs = edges["sign"].to_numpy() if directed and edges["sign"].any() else None
    sizes = abs(edges["weight"].to_numpy())
    return Edges(list(names), ends.reshape(2, -1), sizes, directed, are_shares, signs)


def _regulation(given: EdgeList, weights: np.ndarray) -> np.ndarray:
    """Give the signs of directed edges. An inferred edge has one only if it counts as found."""
    signs = given.signs
    if signs is None:  # weights that are all positive are mere strengths
        signs = np.sign(weights).astype(int) * (weights.min() < 0 and not given.is_score)
    if not given.is_inferred:
        return signs
    if (fdr := given.values("fdr")) is not None:
        return signs * (fdr <= ERROR_RATE)
    # PseudoGRN's scores, which come with a stability, are no probabilities.
    return signs * (weights >= _LIKELY) * (given.table.find("stability") is None)

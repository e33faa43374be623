"""A labelled table of directed edges: where the methods meet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from omicnets.io.edges import EdgeList
from omicnets.io.results import write_table
from omicnets.io.rows import PathLike
from omicnets.io.tables import TableSource

EDGES_FILE = "edges.tsv"
_PAIR = ["source", "target"]
_DOUBTS = ("error", "p_value", "fdr", "stability")


@dataclass(frozen=True, eq=False)
class Network:
    """Directed edges, best first, each once and none from a node to itself.

    `edges` has the columns `source`, `target`, `score`, `sign` (1, -1, or 0 for unknown) and
    `kind` (what the source is: gene, metabolite or perturbation). MINIE adds `error`, and
    PseudoGRN `p_value`, `fdr` and `stability`.
    """

    edges: pd.DataFrame

    @classmethod
    def from_matrices(
        cls,
        *,
        targets: Sequence[str],
        sources: Mapping[str, str],
        candidates: np.ndarray,
        score: np.ndarray,
        sign: np.ndarray,
        **more: np.ndarray,
    ) -> "Network":
        """Label the candidates in targets-by-sources arrays. `sources` maps names to kinds."""
        rows, columns = np.nonzero(candidates)
        edges = {
            "source": np.array(list(sources), dtype=object)[columns],
            "target": np.array(targets, dtype=object)[rows],
            "score": score[rows, columns],
            "sign": sign[rows, columns].astype(int),
            "kind": np.array(list(sources.values()), dtype=object)[columns],
        } | {name: values[rows, columns] for name, values in more.items()}
        return cls(_best_first(pd.DataFrame(edges)))

    @classmethod
    def load(cls, source: TableSource) -> "Network":
        """Read an edge list: a file, a result folder or a data frame.

        A `weight` gives its size as the score and its sign as the sign, and 0 means no edge.
        With no numbers, every edge scores 1. A repeated edge keeps its best score, and its sign
        unless the repeats disagree. Self-loops are dropped.
        """
        if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
            source = Path(source, EDGES_FILE)
        given = EdgeList(source, "edges")
        edges = pd.DataFrame({"source": given.sources, "target": given.targets})
        scores = given.values("score", "probability", "importance")
        weights = given.values("weight", "edgeweight") if scores is None else None
        signs, kinds = given.signs(), given.table.find("kind")
        edges["score"] = scores if scores is not None else 1.0 if weights is None else abs(weights)
        edges["sign"] = 0 if signs is None else signs
        if signs is None and weights is not None and (weights < 0).any():
            edges["sign"] = np.sign(weights).astype(int)
        edges["kind"] = "gene" if kinds is None else given.table.text(kinds, allow_blank=True)
        for name in _DOUBTS:
            if (values := given.values(name)) is not None:
                edges[name] = values
        if weights is not None:
            edges = edges[weights != 0]
        by_pair = edges.groupby(_PAIR, sort=False)["sign"]
        edges = edges.assign(sign=np.sign(by_pair.transform("max") + by_pair.transform("min")))
        return cls(_best_first(edges).drop_duplicates(_PAIR, ignore_index=True))

    def save(self, path: PathLike) -> None:
        """Write the table of edges, whole or not at all."""
        write_table(path, self.edges)

    def threshold(self, score: float) -> "Network":
        """Keep the edges that score at least this."""
        return Network(self.edges[self.edges["score"] >= score])

    def top(self, count: int) -> "Network":
        """Keep the best few edges."""
        return Network(self.edges.head(count))

    def __len__(self) -> int:
        """Count the edges."""
        return len(self.edges)

    def __repr__(self) -> str:
        """Show the size and the best edges."""
        return f"Network of {len(self):,} edges\n{self.edges.head(10).to_string(index=False)}"


def _best_first(edges: pd.DataFrame) -> pd.DataFrame:
    return edges[edges["source"] != edges["target"]].sort_values(
        ["score", *_PAIR], ascending=[False, True, True], ignore_index=True
    )

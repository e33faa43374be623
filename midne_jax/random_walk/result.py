"""The result of a walk: each seed's best nodes, and the network for further queries."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.options import WalkOptions
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.solver import RestartSolver
from omicnets.compute.stats import significant
from omicnets.errors import InputError, require_whole_number
from omicnets.io.files import PathLike
from omicnets.io.results import write_table
from omicnets.runs.arrays import open_arrays, write_arrays
from omicnets.runs.records import read_record
from omicnets.runs.summary import render_summary

SCORES, WALK = "scores.tsv", "walk.npz"
_DIGITS = 7  # all that single precision has


@dataclass(frozen=True, eq=False)
class Walk:
    """The walks from some or all nodes of a network."""

    multiplex: Multiplex
    options: WalkOptions
    seeds: np.ndarray  # positions among the nodes
    best: np.ndarray  # seeds by ranks: the positions of each seed's best nodes
    best_scores: np.ndarray
    record: dict[str, Any]  # settings, inputs, times, notes and the fingerprint

    @cached_property
    def solver(self) -> RestartSolver:
        """The solver for this network, built when it is first needed."""
        return RestartSolver(self.multiplex, self.options)

    @property
    def scores(self) -> pd.DataFrame:
        """Each `seed` with its best `node`s and their `score`s, best first."""
        names = np.array(self.multiplex.nodes, dtype=object)
        listed = (self.best_scores > 0) | (self.record["settings"]["top"] == 0)
        return pd.DataFrame(
            {
                "seed": names[self.seeds.repeat(listed.sum(axis=1))],
                "node": names[self.best[listed]],
                "score": significant(self.best_scores[listed], _DIGITS),
            }
        )

    def profiles(self) -> sparse.csr_array:
        """Give each node's kept scores of the others, scaled to sum to 1, as nodes by nodes."""
        count = len(self.multiplex.nodes)
        if len(self.seeds) < count:
            raise InputError("This needs a walk from every node. Walk again without --start.")
        scores = np.where(self.best == self.seeds[:, None], 0, self.best_scores)
        scores = scores / np.maximum(scores.sum(axis=1, keepdims=True), 1e-30)
        starts = np.arange(count + 1) * self.best.shape[1]
        return sparse.csr_array(
            (scores.ravel(), self.best.ravel(), starts), (count, count), copy=True
        )

    def neighbours(self, node: str, *, genes: int = 10, drugs: int = 5) -> pd.DataFrame:
        """List a node's nearest genes and drugs, with each layer's share of a gene's score.

        Returns
        -------
        pandas.DataFrame
            The genes and then the drugs, best first: `node`, `kind`, `score`, and a `share_NAME`
            for each layer.

        Examples
        --------
        >>> import midne_jax, pandas as pd
        >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
        >>> found = midne_jax.walk({"ppi": chain})
        >>> found.neighbours("a", genes=2)["node"].tolist()
        ['b', 'c']
        """
        counts = {"gene": genes, "drug": drugs}
        seed = self.multiplex.position(node, "The walk")
        table = self._scores_from(seed).drop(index=seed).query("score > 0")
        table = table.sort_values("score", ascending=False, kind="stable")
        parts = [
            table[table["kind"] == kind].head(require_whole_number(f"--{kind}s", count, least=0))
            for kind, count in counts.items()
        ]
        return pd.concat(parts, ignore_index=True)

    def explain(self, one: str, other: str) -> pd.DataFrame:
        """Give a pair's score and rank in both directions, and each layer's share of a gene's.

        Returns
        -------
        pandas.DataFrame
            A row for each direction: `seed`, `node`, `kind`, `score`, `rank`, and a `share_NAME`
            for each layer.

        Examples
        --------
        >>> import midne_jax, pandas as pd
        >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
        >>> found = midne_jax.walk({"ppi": chain})
        >>> found.explain("a", "b")[["seed", "node", "share_ppi"]]
          seed node  share_ppi
        0    a    b        1.0
        1    b    a        1.0
        """
        ends, rows = [self.multiplex.position(name, "The walk") for name in (one, other)], []
        if ends[0] == ends[1]:
            raise InputError(f"Both names are {one}. Give two nodes.")
        for seed, node in (ends, ends[::-1]):
            table = self._scores_from(seed).drop(index=seed)
            table.insert(0, "seed", self.multiplex.nodes[seed])
            table.insert(4, "rank", table["score"].rank(ascending=False, method="max").astype(int))
            rows.append(table.loc[[node]])
        return pd.concat(rows, ignore_index=True)

    def _scores_from(self, seed: int) -> pd.DataFrame:
        scores, copies = self.solver.in_full(seed)
        table = {"node": self.multiplex.nodes, "kind": self.multiplex.kinds}
        shares = pd.DataFrame(copies, columns=[f"share_{name}" for name in self.multiplex.layers])
        shares = shares.div(shares.sum(axis=1), axis=0).astype(float).round(4)
        return pd.DataFrame(table | {"score": significant(scores, _DIGITS)}).join(shares)

    def record_for(self, held: dict[str, Any]) -> dict[str, Any]:
        """Give the record, with the later steps of a folder that holds this same walk."""
        same = held.get("fingerprint") == self.record["fingerprint"]
        return self.record | {"steps": held.get("steps", {}) if same else {}}

    def write_into(self, folder: Path) -> None:
        """Write the files of the walk itself."""
        write_table(folder / SCORES, self.scores)
        kept = {"seeds": self.seeds, "best": self.best, "best_scores": self.best_scores}
        options = np.array(json.dumps(asdict(self.options)))
        write_arrays(folder / WALK, {"steps": options} | kept | self.multiplex.arrays())

    @classmethod
    def load(cls, folder: PathLike) -> "Walk":
        """Open the folder of a walk."""
        record = read_walk_record(folder)
        with open_arrays(Path(folder, WALK)) as arrays:
            stored = json.loads(str(arrays["steps"]))
            seeds, best, scores = (arrays[name] for name in ("seeds", "best", "best_scores"))
            multiplex = Multiplex.from_arrays(arrays)
            options = WalkOptions(**stored | {"tau": tuple(stored["tau"])})
        return cls(multiplex, options, seeds, best, scores, record)

    def __repr__(self) -> str:
        """Show the size."""
        return f"MiDNE: {self.record['summary']}"

    def _repr_html_(self) -> str:
        layers = pd.DataFrame(self.record["layers"]).T.rename_axis("layer").reset_index()
        return render_summary("MiDNE", self.record["summary"], layers)


def read_walk_record(folder: PathLike) -> dict[str, Any]:
    """Read the record of the walk in a folder."""
    return read_record(folder, "midne", "Give the --out of midne walk or midne run.")

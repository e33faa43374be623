"""The result of a walk: each seed's best nodes, and the network for further queries."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.options import MOST_PATHS, PATHS, WalkOptions
from midne_jax.random_walk.crossings import Crossings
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

    @cached_property
    def crossings(self) -> Crossings:
        """The same walk as a sequence of edges, built when it is first needed."""
        return Crossings(self.multiplex, self.options)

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
        """List a node's nearest genes and drugs, with each layer's share of the way there.

        Returns
        -------
        pandas.DataFrame
            The genes and then the drugs, best first: `node`, `kind`, `score`, and the shares
            that `explain` gives.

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
        near = pd.concat(parts)
        return near.join(self._shares(seed, near.index.to_numpy())[1]).reset_index(drop=True)

    def explain(self, one: str, other: str, *, paths: int = PATHS) -> pd.DataFrame:
        """Give a pair's score and rank in both directions, and the edges that join the two.

        Of the walks from the seed to the node, each counts from when it last leaves the one until
        it first reaches the other. `paths` is how many of the strongest paths to name.

        Returns
        -------
        pandas.DataFrame
            A row for each direction: `seed`, `node`, `kind`, `score`, `rank`; a `share_NAME`
            for each layer and a `share_drugs`, which are shares of the edges that those walks
            cross; and the `paths`, each with its share of the walks.

        Examples
        --------
        >>> import midne_jax, pandas as pd
        >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
        >>> found = midne_jax.walk({"ppi": chain})
        >>> found.explain("a", "b")[["seed", "node", "share_ppi"]]
          seed node  share_ppi
        0    a    b        1.0
        1    b    a        1.0
        >>> found.explain("a", "c")["paths"][0]
        'a -[ppi]- b -[ppi]- c (100%)'
        """
        count = require_whole_number("--paths", paths, least=0, most=MOST_PATHS)
        ends, rows = [self.multiplex.position(name, "The walk") for name in (one, other)], []
        if ends[0] == ends[1]:
            raise InputError(f"Both names are {one}. Give two nodes.")
        for seed, node in (ends, ends[::-1]):
            table = self._scores_from(seed).drop(index=seed)
            table.insert(0, "seed", self.multiplex.nodes[seed])
            table.insert(4, "rank", table["score"].rank(ascending=False, method="max").astype(int))
            (chance,), shares = self._shares(seed, np.array([node]))
            found = self.crossings.paths(np.array([seed]), np.ones(1), [node], count)[0]
            texts = [f"{p.describe()} ({_percent(p.weight / chance)})" for p in found if chance]
            rows.append(table.loc[[node]].join(shares).assign(paths="; ".join(texts)))
        return pd.concat(rows, ignore_index=True)

    def _scores_from(self, seed: int) -> pd.DataFrame:
        table = {"node": self.multiplex.nodes, "kind": self.multiplex.kinds}
        return pd.DataFrame(table | {"score": significant(self.solver.in_full(seed), _DIGITS)})

    def _shares(self, seed: int, nodes: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """Give the chance of reaching each node, and each layer's share of the edges crossed."""
        chances, shares = self.crossings.shares(seed, nodes)
        names, drugs = list(self.multiplex.layers), "drugs"
        while drugs in names:  # a layer may have that name
            drugs += "_"
        names += [drugs] * bool(self.multiplex.drugs)
        table = pd.DataFrame(shares[:, : len(names)].round(4), nodes, names)
        return chances, table.add_prefix("share_")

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


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def read_walk_record(folder: PathLike) -> dict[str, Any]:
    """Read the record of the walk in a folder."""
    return read_record(folder, "midne", "Give the --out of midne walk or midne run.")

"""The labelled table of directed edges that all methods share."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.edges import EdgeList, Strength, is_edge_list
from omicnets.io.files import PathLike
from omicnets.io.results import as_json, write_table
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.names import match_name
from omicnets.runs.notes import warn
from omicnets.runs.summary import render_summary

if TYPE_CHECKING:
    import networkx as nx
    from anndata import AnnData

EDGES_FILE, MAPPING_FILE = "edges.tsv", "mapping.tsv"
_PAIR = ["source", "target"]
_UNCERTAINTY_COLUMNS = ("error", "p_value", "fdr", "stability")
_LIKELY = 0.5
ERROR_RATE = 0.1  # the false discovery rate at which an edge counts as found


@dataclass(frozen=True, eq=False)
class Network:
    """Directed edges, best first, each once and none from a node to itself.

    `edges` has the columns `source`, `target`, `score`, `sign` (1, -1, or 0 for unknown) and
    `kind` (what the source is: gene, metabolite or perturbation). MINIE adds `error`, and
    PseudoGRN `p_value`, `fdr` and `stability`. After a run with a known network, `known` is 1
    for the edges that were given, and 0 for the new ones. A target is a gene, unless there is a
    `target_kind`.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> network = omicnets.Network.load(edges)
    >>> network.threshold(0.5).edges
      source target  score  sign  kind
    0      a      b    0.9     0  gene
    1      b      c    0.7     0  gene
    >>> network.targets_of("a").to_dict()
    {'b': 0.9}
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
        return cls(_best_first(pd.DataFrame(edges))[0])

    @classmethod
    def load(
        cls, source: TableSource, *, column: ColumnRoles = None, ranked: bool = True
    ) -> "Network":
        """Read a result folder, an edge list, a matrix, SIF, GraphML or a data frame.

        A `weight` gives its size as the score and its sign as the sign, and 0 means no edge.
        With no numbers, every edge scores 1. A repeated edge keeps its best score, and its sign
        unless the repeats disagree. Self-loops are dropped.

        Parameters
        ----------
        column
            The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.
        ranked
            Whether the scores matter. If not, a column of unknown numbers is merely set aside.

        Returns
        -------
        Network
            The edges, best first.
        """
        with assigning(column):
            given = open_edge_list(source, "edges", ranked=ranked)
        edges = pd.DataFrame(dict(zip(_PAIR, given.ends, strict=True)))
        values, kinds = given.strengths(), given.kinds()
        is_weight = values is not None and not given.is_score
        values = given.significance() if values is None else values
        edges["score"] = 1.0 if values is None else abs(values) if is_weight else values
        edges["sign"] = 0 if given.signs is None else given.signs
        if given.signs is None and is_weight and values is not None and values.min() < 0:
            edges["sign"] = np.sign(values).astype(int)
        edges["kind"] = "gene" if kinds is None else kinds
        for name in _UNCERTAINTY_COLUMNS:
            if (uncertainty := given.values(name)) is not None:
                edges[name] = uncertainty
        if (of_targets := given.kinds("target_kind")) is not None:
            edges["target_kind"] = of_targets
        if given.is_inferred and (known := given.values("known")) is not None:
            edges["known"] = known.astype(int)
        edges, pair = _best_first(edges[edges["score"] != 0] if is_weight else edges)
        if np.diff(np.sort(pair)).all():
            return cls(edges)
        by_pair = edges["sign"].groupby(pair)
        edges = edges.assign(sign=np.sign(by_pair.transform("max") + by_pair.transform("min")))
        return cls(edges[~pd.Index(pair).duplicated()].reset_index(drop=True))

    @classmethod
    def of(cls, source: "NetworkSource", *, ranked: bool = True) -> "Network":
        """Take a network as it is, from a result, or from where `load` finds one."""
        if isinstance(source, str | os.PathLike | pd.DataFrame):
            return cls.load(source, ranked=ranked)
        return source if isinstance(source, Network) else source.network

    @staticmethod
    def file_of(source: Any) -> Any:
        """Give the file of edges in a result folder, and any other source as it is."""
        is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
        return Path(source, EDGES_FILE) if is_folder else source

    @classmethod
    def from_anndata(cls, data: "AnnData", key: str) -> "Network":
        """Read back what `to_anndata` stored."""
        if "edges" not in data.uns.get(key, {}):
            raise InputError(f"The AnnData has no network under uns[{key!r}]. Check the key.")
        edges = data.uns[key]["edges"].reset_index(drop=True)
        return cls(edges.astype(dict.fromkeys([*_PAIR, "kind"], object)))

    def to_anndata(
        self,
        data: "AnnData",
        key: str,
        *,
        record: Mapping[str, Any] | None = None,
        obs: pd.DataFrame | None = None,
        var: pd.DataFrame | None = None,
    ) -> "AnnData":
        """Give a copy of an AnnData with the edges in `uns[key]`.

        The scores between its genes are also in `varp[key]`, as sparse sources by targets. Any
        `record` is kept as JSON, and the columns of `obs` and `var` get the key as a prefix.

        Returns
        -------
        anndata.AnnData
            The copy. `from_anndata` reads the network back from it.
        """
        from scipy import sparse

        data, names = data.copy(), pd.Series(np.arange(data.n_vars), data.var_names)
        names = names[~names.index.duplicated(keep=False)]
        ends = self.edges[_PAIR].apply(lambda end: end.map(names)).dropna().astype(int)
        scores = self.edges["score"][ends.index], (ends["source"], ends["target"])
        data.varp[key] = sparse.csr_matrix(scores, (data.n_vars, data.n_vars))
        data.uns[key] = {
            "edges": self.edges.reset_index(drop=True),
            "record": as_json(record or {}),
        }
        for table, more in [(data.obs, obs), (data.var, var)]:
            for title, values in () if more is None else more.items():
                known = values[~values.index.duplicated(keep=False)]
                table[f"{key}_{title}"] = known.reindex(table.index).to_numpy()
        return data

    def kinds(self) -> dict[str, str]:
        """Say what each node is."""
        sources, targets = (self.edges.drop_duplicates(end).set_index(end) for end in _PAIR)
        of_targets = pd.Series(targets.get("target_kind", "gene"), targets.index)
        return of_targets.to_dict() | sources["kind"].to_dict()

    def with_metabolites(self, mapping: pd.DataFrame) -> "Network":
        """Add the edges into metabolites, from the table of a MINIE run's mapping.tsv."""
        if "probability" not in mapping:
            return self
        added = mapping.rename(columns={"probability": "score"}).query("score > 0")
        added = added.reindex(columns=self.edges.columns, fill_value=0).astype(self.edges.dtypes)
        parts = self.edges.assign(target_kind="gene"), added.assign(target_kind="metabolite")
        return Network(_best_first(pd.concat(parts))[0])

    def to_networkx(self) -> "nx.DiGraph":
        """Give a graph whose edges have all the columns, and whose nodes have their `kind`."""
        import networkx as nx

        graph = nx.from_pandas_edgelist(self.edges, edge_attr=True, create_using=nx.DiGraph)
        nx.set_node_attributes(graph, self.kinds(), "kind")
        return graph

    def to_matrix(self) -> pd.DataFrame:
        """Give the scores as sources by targets, with 0 where there is no edge."""
        return self.edges.pivot(index="source", columns="target", values="score").fillna(0)

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores are probabilities. MINIE's are, and come with a Monte Carlo error."""
        return "error" in self.edges

    def false_shares(self) -> np.ndarray | None:
        """Give the expected share of false edges down to each rank, if the scores allow it."""
        if self.has_probabilities:
            return 1 - self.edges["score"].expanding().mean().to_numpy()
        return self.edges["fdr"].cummax().to_numpy() if "fdr" in self.edges else None

    def targets_of(self, source: str | None = None, score: float | None = None) -> pd.Series:
        """Give a source's targets that score at least this, with their scores.

        By default the source is the network's one perturbation. With no `score`, the targets are
        those at a false discovery rate of 10% where the edges have an `fdr`, as PseudoGRN's do,
        and otherwise those that are more likely than not.

        Returns
        -------
        pandas.Series
            The scores by target, best first.
        """
        if source is None:
            found = self.edges.loc[self.edges["kind"] == "perturbation", "source"].unique()
            if len(found) != 1:
                has = f"the perturbations {listing(found)}" if len(found) else "no perturbation"
                raise InputError(f"The network has {has}. Name the regulator with --source.")
            source = found[0]
        known = list(self.edges["source"].unique())
        name = match_name(source, known, what="regulator", origin="--source")
        own = self.edges[self.edges["source"] == name].set_index("target")
        targets, remedy = own["score"], "Lower --threshold to follow such leads."
        if score is None and "fdr" in own:
            kept, fault = own["fdr"] <= ERROR_RATE, f"has an FDR of {ERROR_RATE:g} or less"
            remedy = f"Its FDR is {own['fdr'][targets.idxmax()]:.3g}. {remedy}"
        else:
            score = _LIKELY if score is None else score
            kept, fault = targets >= score, f"scores {score:g}"
        if not kept.any():
            raise InputError(
                f"No target of {name} {fault}: the best is {targets.idxmax()}, with a score of "
                f"{targets.max():.2g}. {remedy}"
            )
        if "fdr" in own and (worst := own["fdr"][kept].max()) > ERROR_RATE:
            warn(f"These targets of {name} may be chance: their FDR is up to {worst:.3g}.")
        return targets[kept]

    def save(self, path: PathLike) -> None:
        """Write the table of edges, whole or not at all."""
        write_table(path, self.edges)

    def threshold(self, score: float) -> "Network":
        """Keep the edges that score at least this."""
        return Network(self.edges[self.edges["score"] >= score])

    def new(self) -> "Network":
        """Keep the edges that were not given as known."""
        return Network(self.edges[self.edges["known"] == 0]) if "known" in self.edges else self

    def top(self, count: int) -> "Network":
        """Keep the best few edges."""
        return Network(self.edges.head(count))

    def __len__(self) -> int:
        """Count the edges."""
        return len(self.edges)

    def __repr__(self) -> str:
        """Show the size and the best edges."""
        best, known = self.new().edges.head(10), int(self.edges.get("known", pd.Series()).sum())
        rest = f", of which {known:,} were known. The best new ones:" * (0 < known < len(self))
        shown = best if rest else self.edges.head(10)
        return f"Network of {len(self):,} edges{rest}\n{shown.to_string(index=False)}"

    def _repr_html_(self) -> str:
        return render_summary(f"Network of {len(self):,} edges", "", self.edges.head(10).round(3))


class HasNetwork(Protocol):
    """The result of an inference."""

    @property
    def network(self) -> Network:
        """Its edges."""


type NetworkSource = Network | HasNetwork | TableSource


def is_network(source: object) -> bool:
    """Tell a network, a result, its folder or an edge list from anything else."""
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        return is_edge_list(Network.file_of(source))
    return isinstance(getattr(source, "network", source), Network)


def open_edge_list(
    source: NetworkSource, role: str, *, prefer: Strength = "score", ranked: bool = True
) -> EdgeList:
    """Open any network as an edge list, whose `is_inferred` tells whether a method wrote it."""
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        source = Network.of(source).edges
    return EdgeList(Network.file_of(source), role, prefer=prefer, ranked=ranked)


def nodes_of(edges: pd.DataFrame) -> list[str]:
    """Give the names at either end of some edges, sorted."""
    return sorted({*edges["source"].unique(), *edges["target"].unique()})


def pair_numbers(edges: pd.DataFrame, nodes: Sequence[str]) -> np.ndarray:
    """Give each edge a number, source × nodes + target, which is far quicker to join on.

    An edge with an end that is not among the nodes gets -1.
    """
    index = pd.Index(nodes, dtype=object)
    source, target = (index.get_indexer(edges[end]) for end in _PAIR)
    return np.where((source < 0) | (target < 0), -1, source * len(nodes) + target)


def _best_first(edges: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Sort by score and then by names, and drop self-loops. Also give the pairs' numbers."""
    pair = pair_numbers(edges, nodes := nodes_of(edges))
    level = np.unique(-edges["score"].to_numpy(), return_inverse=True)[1]
    order = np.argsort(level * len(nodes) ** 2 + pair)  # several times quicker than by two keys
    order = order[pair[order] % (len(nodes) + 1) != 0]
    columns = {title: np.asarray(own.array.take(order)) for title, own in edges.items()}
    return pd.DataFrame(columns, copy=False), pair[order]

"""Layers of genes, and the drugs that join them, read and matched by name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.random_walk.drug_targets import read_drug_targets
from omicnets.errors import InputError, listing
from omicnets.io.tables import TableSource
from omicnets.names import match_name, pair_names, warn_of_dates, with_near_matches
from omicnets.network.table import NetworkSource, open_edge_list
from omicnets.runs.notes import counted, note, warn

_BEST_REGULATORS = 5


@dataclass(frozen=True, eq=False)
class Multiplex:
    """Each matrix has a row for where an edge leads, and a column for where it starts."""

    genes: list[str]
    layers: dict[str, sparse.csr_array]  # genes by genes; no weight is above 1
    drugs: list[str]
    targets: sparse.csr_array  # genes by drugs
    drug_side: sparse.csr_array  # over the drugs, and then any virtual nodes

    @cached_property
    def nodes(self) -> list[str]:
        """The genes, and then the drugs."""
        return self.genes + self.drugs

    @cached_property
    def kinds(self) -> np.ndarray:
        """Whether each node is a gene or a drug."""
        return np.repeat(np.array(["gene", "drug"], object), [len(self.genes), len(self.drugs)])

    def position(self, name: str, option: str) -> int:
        """Find a node by its name."""
        return self.nodes.index(match_name(name.strip(), self.nodes, what="node", origin=option))

    def arrays(self) -> dict[str, np.ndarray]:
        """Take the network apart into plain arrays, to store it."""
        names = {"genes": self.genes, "drugs": self.drugs, "layers": list(self.layers)}
        arrays = {key: np.array(values, dtype=str) for key, values in names.items()}
        for number, matrix in enumerate([self.targets, self.drug_side, *self.layers.values()]):
            for part in ("data", "indices", "indptr", "shape"):
                arrays[f"matrix{number}_{part}"] = np.asarray(getattr(matrix, part))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Multiplex":
        """Put a stored network together."""
        genes, drugs, names = (arrays[key].tolist() for key in ("genes", "drugs", "layers"))
        targets, drug_side, *layers = (
            sparse.csr_array(
                tuple(arrays[f"matrix{number}_{part}"] for part in ("data", "indices", "indptr")),
                tuple(arrays[f"matrix{number}_shape"]),
            )
            for number in range(len(names) + 2)
        )
        return cls(genes, dict(zip(names, layers, strict=True)), drugs, targets, drug_side)


@dataclass(frozen=True)
class _Edges:
    """Edges by the positions of their ends among `names`."""

    names: list[str]
    ends: np.ndarray  # two rows: sources and targets
    weights: np.ndarray
    directed: bool
    are_shares: bool  # and so already on the scale of the jumps between layers

    def matrix(self, nodes: list[str], spelling: Mapping[str, str]) -> sparse.csr_array:
        """Average the repeats of each edge, and divide by the largest weight."""
        at = pd.Index(nodes).get_indexer([spelling.get(name, name) for name in self.names])
        ends, shape = at.astype(np.int32)[self.ends[::-1]], (len(nodes),) * 2
        totals, repeats = (
            sparse.csr_array((values, ends), shape)
            for values in (self.weights, np.ones(len(self.weights)))
        )
        if not self.directed:
            totals, repeats = totals + totals.T, repeats + repeats.T
        means = totals * repeats.power(-1)
        means.sort_indices()
        return (means if self.are_shares else means / means.max()).astype(np.float32)


def read_multiplex(
    layers: Mapping[str, NetworkSource],
    *,
    directed: Collection[str],
    drugs: TableSource | None,
    drug_side: TableSource,
) -> Multiplex:
    """Read the layers and the drugs. The order of rows in their files changes nothing."""
    directed = [
        match_name(name, list(layers), what="layer", origin="--directed") for name in directed
    ]
    read = {name: _read_edges(source, name, name in directed) for name, source in layers.items()}
    genes, spellings = _gene_names(read)
    matrices = {name: edges.matrix(genes, spellings[name]) for name, edges in read.items()}
    for name, edges in read.items():
        count = matrices[name].nnz // (1 if edges.directed else 2)
        noun = "directed edge" if edges.directed else "edge"
        note(f"Layer {name}: {counted(count, noun)} on {len(edges.names):,} genes.")
    if drugs is None:
        return Multiplex(
            genes, matrices, [], sparse.csr_array((len(genes), 0)), sparse.csr_array((0, 0))
        )
    return Multiplex(genes, matrices, *_read_drugs(drugs, drug_side, genes))


def _read_edges(source: NetworkSource, role: str, directed: bool) -> _Edges:
    """Read an edge list. A weight counts by its size; self-loops and weights of 0 are dropped."""
    given = open_edge_list(source, role, prefer="weight")
    are_shares = None not in map(given.table.find, ("share", "p_value")) and not given.is_assigned
    edges, weights = given.pairs(), given.values("share") if are_shares else given.strengths()
    edges["weight"] = 1.0 if weights is None else weights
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
    return _Edges(
        list(names), ends.reshape(2, -1), abs(edges["weight"].to_numpy()), directed, are_shares
    )


def _gene_names(layers: Mapping[str, _Edges]) -> tuple[list[str], dict[str, dict[str, str]]]:
    """Pool the layers' genes, each spelled as in the first layer that has it."""
    genes: set[str] = set()
    spellings, pooled = {}, {}
    for name, edges in layers.items():
        pairs = pair_names(edges.names, genes)
        matches = pd.Series(list(pairs.values())).value_counts().to_dict()
        spellings[name] = {
            own: known for own, known in pairs.items() if own != known and matches[known] == 1
        }
        if recased := len(spellings[name]):
            note(f"Layer {name}: matched {counted(recased, 'gene')} by ignoring case or versions.")
        pooled[name] = {spellings[name].get(gene, gene) for gene in edges.names}
        genes |= pooled[name]
    for name, own in pooled.items() if len(pooled) > 1 else []:
        others = set().union(*(those for other, those in pooled.items() if other != name))
        if own.isdisjoint(others):
            raise InputError(
                f"The layer {name} ({listing(sorted(own), 3)}) shares no gene with the others "
                f"({listing(sorted(others), 3)}). Name the genes alike in all layers."
            )
        note(f"Layer {name}: {len(own & others):,} of its genes are in another layer too.")
    return sorted(genes), spellings


def _read_drugs(
    source: TableSource, side: TableSource, genes: list[str]
) -> tuple[list[str], sparse.csr_array, sparse.csr_array]:
    origin = "The drugs table" if isinstance(source, pd.DataFrame) else str(source)
    named, drugs = read_drug_targets(source, genes).to_numpy(dtype=object).T
    spelling = pair_names(named, genes)
    if not spelling:
        raise InputError(
            f"{origin}: none of its genes is in a layer: "
            f"{with_near_matches(list(dict.fromkeys(named)), genes, 3)}. "
            "Name them as the layers do."
        )
    joins = np.array([gene in spelling for gene in named])
    (note if 2 * len(spelling) >= len(set(named)) else warn)(
        f"{origin}: {len(spelling):,} of its {len(set(named)):,} genes are in a layer, and "
        f"they bring {len(set(drugs[joins])):,} of its {len(set(drugs)):,} drugs."
    )
    names, network, recased = sorted(set(drugs[joins])), None, {}
    if not (isinstance(side, str) and side in ("virtual", "bare")):
        network = _read_edges(side, "drug network", directed=False)
        if not (recased := pair_names(network.names, names)):
            raise InputError(f"--drug-side names none of the drugs, such as {listing(names, 3)}.")
        note(f"--drug-side: {len(recased):,} of its {len(network.names):,} drugs have targets.")
        names = sorted({*names, *(recased.get(name, name) for name in network.names)})
    if both := sorted(set(names) & set(genes)):
        raise InputError(f"These name both a drug and a gene: {listing(both)}. Rename the drugs.")
    rows = pd.Index(genes).get_indexer([spelling[gene] for gene in named[joins]])
    ends = rows, pd.Index(names).get_indexer(drugs[joins])
    targets = sparse.csr_array((np.ones(len(rows)), ends), (len(genes), len(names))).sign()
    if network is not None:
        return names, targets, network.matrix(names, recased)
    # A virtual node is private to its drug, and returns all that it gets.
    links = np.array([[0.0, 1], [1, 0]] if side == "virtual" else [[0.0]])
    return names, targets, sparse.csr_array(sparse.kron(links, sparse.eye_array(len(names)), "csr"))

"""Layers of genes, and the drugs that join them, read and matched by name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.options import DRUG_SIDES
from midne_jax.random_walk.actions import action_sign
from midne_jax.random_walk.drug_targets import read_drug_targets, with_joined_actions
from midne_jax.random_walk.layer_edges import Edges, read_edges
from omicnets.errors import InputError, listing
from omicnets.io.orthologues import Orthologues, read_orthologues
from omicnets.io.tables import TableSource
from omicnets.names import match_name, pair_names, with_near_matches
from omicnets.network.table import NetworkSource
from omicnets.runs.notes import counted, note, warn

_PARTS = ("data", "indices", "indptr")
_NAME_ALIKE = "Name the genes alike everywhere, or for another species add --orthologues."


@dataclass(frozen=True, eq=False)
class Multiplex:
    """Each matrix has a row for where an edge leads, and a column for where it starts."""

    genes: list[str]
    layers: dict[str, sparse.csr_array]  # genes by genes; no weight is above 1
    drugs: list[str]
    targets: sparse.csr_array  # genes by drugs
    drug_side: sparse.csr_array  # over the drugs, and then any virtual nodes
    # Like `targets`: 1 where a drug raises its target's activity, and -1 where it lowers it.
    actions: sparse.csr_array | None = None
    # The signed edges of each directed layer that has any. A repression has a negative weight.
    regulation: dict[str, sparse.csr_array] = field(default_factory=dict)
    orthologues: Orthologues = field(default_factory=Orthologues)

    @cached_property
    def nodes(self) -> list[str]:
        """The genes, and then the drugs."""
        return self.genes + self.drugs

    @cached_property
    def kinds(self) -> np.ndarray:
        """Whether each node is a gene or a drug."""
        return np.repeat(np.array(["gene", "drug"], object), [len(self.genes), len(self.drugs)])

    @cached_property
    def degrees(self) -> np.ndarray:
        """The edges that leave each gene, in all layers."""
        sources = np.concatenate([layer.indices for layer in self.layers.values()])
        return np.bincount(sources, minlength=len(self.genes))

    def position(self, name: str, option: str) -> int:
        """Find a node by its name."""
        return self.nodes.index(match_name(name.strip(), self.nodes, what="node", origin=option))

    def arrays(self) -> dict[str, np.ndarray]:
        """Take the network apart into plain arrays, to store it. What it lacks is left out."""
        names = {"genes": self.genes, "drugs": self.drugs, "layers": list(self.layers)}
        if len(pairs := self.orthologues.pairs):
            names |= {f"orthologue_{title}s": pairs[title].tolist() for title in pairs}
        arrays = {key: np.array(values, dtype=str) for key, values in names.items()}
        matrices = [self.targets, self.drug_side, *self.layers.values()]
        keyed = {f"matrix{number}": matrix for number, matrix in enumerate(matrices)}
        keyed |= {f"regulation{at}": self.regulation.get(n) for at, n in enumerate(self.layers)}
        for key, matrix in (keyed | {"actions": self.actions}).items():
            for part in () if matrix is None else (*_PARTS, "shape"):
                arrays[f"{key}_{part}"] = np.asarray(getattr(matrix, part))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Multiplex":
        """Put a stored network together."""

        def matrix(key: str) -> sparse.csr_array:
            parts = tuple(arrays[f"{key}_{part}"] for part in _PARTS)
            return sparse.csr_array(parts, tuple(arrays[f"{key}_shape"]))

        genes, drugs, names = (arrays[key].tolist() for key in ("genes", "drugs", "layers"))
        targets, drug_side, *layers = (matrix(f"matrix{at}") for at in range(len(names) + 2))
        signed = {name: f"regulation{at}" for at, name in enumerate(names)}
        pairs = {title: list(arrays.get(f"orthologue_{title}s", [])) for title in ("name", "gene")}
        return cls(
            genes,
            dict(zip(names, layers, strict=True)),
            drugs,
            targets,
            drug_side,
            matrix("actions") if "actions_data" in arrays else None,
            {name: matrix(key) for name, key in signed.items() if f"{key}_data" in arrays},
            Orthologues(pd.DataFrame(pairs, dtype=str)),
        )


def read_multiplex(
    layers: Mapping[str, NetworkSource],
    *,
    directed: Collection[str],
    drugs: TableSource | None,
    drug_side: TableSource,
    orthologues: TableSource | None = None,
) -> Multiplex:
    """Read the layers and the drugs. The order of rows in their files changes nothing."""
    directed = [
        match_name(name, list(layers), what="layer", origin="--directed") for name in directed
    ]
    read = {name: read_edges(source, name, name in directed) for name, source in layers.items()}
    first, *others = read
    species = read_orthologues(orthologues, read[first].names)
    for name in others if orthologues is not None else ():
        read[name] = read[name].renamed(species.translate(read[name].names, f"Layer {name}"))
    genes, spellings = _gene_names(read, species)
    matrices, regulation = {}, {}
    for name, edges in read.items():
        matrices[name] = matrix = edges.matrix(genes, spellings[name])
        count = matrix.nnz // (1 if edges.directed else 2)
        noun = "directed edge" if edges.directed else "edge"
        note(f"Layer {name}: {counted(count, noun)} on {len(edges.names):,} genes.")
        if edges.signs is not None:
            regulation[name] = matrix * edges.sign_matrix(genes, spellings[name])
            note(f"Layer {name}: {regulation[name].nnz:,} of its edges activate or repress.")
    names, targets, side, actions = _read_drugs(drugs, drug_side, genes, species)
    return Multiplex(
        genes, matrices, names, targets, side, actions, regulation, species.among(genes)
    )


def _gene_names(
    layers: Mapping[str, Edges], species: Orthologues
) -> tuple[list[str], dict[str, dict[str, str]]]:
    """Pool the layers' genes, each spelled as in the first layer that has it."""
    genes: set[str] = set()
    spellings, pooled = {}, {}
    for name, edges in layers.items():
        pairs = species.spell(edges.names, genes, f"Layer {name}")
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
                f"({listing(sorted(others), 3)}). {_NAME_ALIKE}"
            )
        note(f"Layer {name}: {len(own & others):,} of its genes are in another layer too.")
    return sorted(genes), spellings


def _read_drugs(
    source: TableSource | None, side: TableSource, genes: list[str], species: Orthologues
) -> tuple[list[str], sparse.csr_array, sparse.csr_array, sparse.csr_array | None]:
    """Give the drugs, their targets, the drug side, and any actions."""
    if source is None:
        return [], sparse.csr_array((len(genes), 0)), sparse.csr_array((0, 0)), None
    pairs = _targets_among(source, genes, species)
    names, network, recased = sorted(set(pairs["drug"])), None, {}
    if not (isinstance(side, str) and side in DRUG_SIDES):
        network = read_edges(side, "drug network", directed=False)
        if not (recased := pair_names(network.names, names)):
            raise InputError(f"--drug-side names none of the drugs, such as {listing(names, 3)}.")
        note(f"--drug-side: {len(recased):,} of its {len(network.names):,} drugs have targets.")
        names = sorted({*names, *(recased.get(name, name) for name in network.names)})
    if both := sorted(set(names) & set(genes)):
        raise InputError(f"These name both a drug and a gene: {listing(both)}. Rename the drugs.")
    ends = pd.Index(genes).get_indexer(pairs["gene"]), pd.Index(names).get_indexer(pairs["drug"])
    shape, actions = (len(genes), len(names)), None
    targets = sparse.csr_array((np.ones(len(pairs)), ends), shape).sign()
    if "action" in pairs:
        signs = pairs["action"].map({text: action_sign(text) for text in set(pairs["action"])})
        actions = sparse.csr_array((signs.to_numpy(dtype=float), ends), shape)
        actions.eliminate_zeros()
        note(
            f"Of {counted(len(signs), 'action')} of a drug on a target, {(signs < 0).sum():,} "
            f"inhibit, {(signs > 0).sum():,} activate, and {(signs == 0).sum():,} do not say."
        )
    if network is not None:
        return names, targets, network.matrix(names, recased), actions
    # A virtual node is private to its drug, and returns all that it gets.
    links = np.array([[0.0, 1], [1, 0]] if side == "virtual" else [[0.0]])
    private = sparse.csr_array(sparse.kron(links, sparse.eye_array(len(names)), "csr"))
    return names, targets, private, actions


def _targets_among(source: TableSource, genes: list[str], species: Orthologues) -> pd.DataFrame:
    """Read the pairs whose gene is in a layer, under the layer's name for it."""
    origin = "The drugs table" if isinstance(source, pd.DataFrame) else str(source)
    given = read_drug_targets(source, [*genes, *species.partners])
    named = list(given["gene"].unique())
    if not (found := species.join(named, genes, origin)):
        raise InputError(
            f"{origin}: none of its genes is in a layer: {with_near_matches(named, genes, 3)}. "
            f"{_NAME_ALIKE}"
        )
    pairs = given.assign(gene=given["gene"].map(found)).dropna().explode("gene")
    (note if 2 * len(found) >= len(named) else warn)(
        f"{origin}: {len(found):,} of its {len(named):,} genes are in a layer, and "
        f"they bring {pairs['drug'].nunique():,} of its {given['drug'].nunique():,} drugs."
    )
    return with_joined_actions(pairs) if "action" in pairs else pairs

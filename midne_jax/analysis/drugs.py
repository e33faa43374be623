"""Ranking drugs for a weighted set of genes, against random sets of the same degrees."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.options import PERMUTATIONS
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.result import Walk
from midne_jax.random_walk.solver import RestartSolver
from omicnets.compute.stats import false_discovery_rates, significant
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.io.name_lists import read_signature
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.names import match_names
from omicnets.network.table import EDGES_FILE, Network, NetworkSource, is_network
from omicnets.runs.notes import counted, keep_notes, note
from omicnets.runs.records import finished_run

type GeneWeights = NetworkSource | pd.Series | Mapping[str, float] | Iterable[str]

_GENES_A_BIN, _MOST_BINS = 50, 100
_ROUNDING = 1e-5  # scores that differ by a smaller share are the same
_SETS_AT_ONCE = 1_000


def rank_drugs(
    walk: Walk,
    genes: GeneWeights,
    *,
    source: str | None = None,
    threshold: float | None = None,
    permutations: int = PERMUTATIONS,
    column: ColumnRoles = None,
    seed: int = 0,
    quiet: bool = False,
) -> pd.DataFrame:
    """Rank the drugs by how much nearer they are to these genes than to random ones.

    Parameters
    ----------
    walk
        Any walk of a network with drugs.
    genes
        Names, weights by name, or a table of `gene` and perhaps `weight`. Weights count by size.
        A table of differential expression gives its significant genes, with their log fold changes.
        Or a result of minie, or its `edges.tsv`, for the targets of its perturbation.
    source, threshold
        In such a network: the regulator whose targets to take, and their lowest score. By default
        that is 0.5 for minie, and pgrn's targets need a false discovery rate of 10%.
    permutations
        The random sets. Each gene is replaced by one of about its degree, which takes its weight.
    column
        The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.

    Returns
    -------
    pandas.DataFrame
        A row for each `drug`: its `score`, what random sets give as `expected`, the `z` of the two,
        a `p_value`, its `fdr`, and the given genes that are its `targets`. Ties in the p-value are
        in the order of the score's excess over what is expected. `attrs["genes"]` lists the genes
        used.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> drugs = pd.DataFrame({"gene": ["a", "l"], "drug": ["near", "far"]})
    >>> found = midne_jax.walk({"ppi": chain}, drugs=drugs, start="a")
    >>> midne_jax.rank_drugs(found, ["a", "b"], permutations=100)["drug"].tolist()
    ['near', 'far']
    """
    multiplex, random = walk.multiplex, np.random.default_rng(require_seed(seed))
    permutations = require_whole_number("--permutations", permutations, least=10, most=10**7)
    if not multiplex.drugs:
        raise InputError("The network has no drugs. Walk again with --drugs.")
    with keep_notes(quiet=quiet):
        origin = str(genes) if isinstance(genes, str | os.PathLike) else "The set"
        with assigning(column):
            weights = abs(_read_set(genes, multiplex.genes, source, threshold))
        spelling = match_names(weights.index, multiplex.genes, what="genes", origin=origin)
        weights = weights.groupby(spelling).mean().loc[lambda sizes: sizes > 0]
        if weights.empty:
            raise InputError(f"{origin} gives every gene a weight of 0.")
        own = pd.Index(multiplex.genes).get_indexer(weights.index)
        drugs = np.arange(len(multiplex.genes), len(multiplex.nodes))
        # A set's walk is the weighted sum of its genes', so a walk back from each drug is enough.
        solver = RestartSolver(multiplex, walk.options, backward=True)
        reach = np.hstack(
            [block[0].T for block in solver.blocks(drugs, lambda scores, _: [scores])]
        )
    shares = np.float32(weights / weights.sum())
    numbers = _permutation_test(
        np.ascontiguousarray(reach), own, shares, degrees(multiplex), permutations, random
    )
    table = pd.DataFrame({name: significant(values, 5) for name, values in numbers.items()})
    table.insert(0, "drug", multiplex.drugs)
    table["targets"] = [
        ", ".join(weights.index[hit]) for hit in multiplex.targets[own].T.toarray() > 0
    ]
    # Not by z: that is largest for a drug so far from most genes that random sets never reach it.
    order = np.lexsort([numbers["expected"] - numbers["score"], numbers["p_value"]])
    table = table.iloc[order].reset_index(drop=True)
    table.attrs["genes"] = list(weights.sort_values(ascending=False, kind="stable").index)
    return table


def _read_set(
    genes: Any, known: list[str], source: str | None, threshold: float | None
) -> pd.Series:
    genes = Network.file_of(genes)
    if is_network(genes):
        network = Network.of(genes)
        if threshold is None and "fdr" not in network.edges and _is_from_pgrn(genes, network):
            raise InputError(
                "The scores of pgrn are no probabilities, and this network has no error rates. "
                "Infer it with --nulls 20, or choose a lowest score with --threshold."
            )
        targets = network.targets_of(source, threshold)
        note(f"Took {counted(len(targets), 'target')}, weighted by their scores.")
        return targets
    if source is not None:
        raise InputError("--source picks targets from a network. Give its edges.tsv, or drop it.")
    return read_signature(genes, known)


def _is_from_pgrn(source: Any, network: Network) -> bool:
    is_file = isinstance(source, str | os.PathLike) and Path(source).name == EDGES_FILE
    record = finished_run(Path(source).parent) if is_file else getattr(source, "record", {})
    return record.get("method") == "pgrn" or "stability" in network.edges


def degrees(multiplex: Multiplex) -> np.ndarray:
    """Count the edges that leave each gene, in all layers."""
    genes = len(multiplex.genes)
    return np.sum(
        [np.bincount(layer.indices, minlength=genes) for layer in multiplex.layers.values()], axis=0
    )


def _permutation_test(
    reach: np.ndarray,
    own: np.ndarray,
    shares: Any,
    degree: np.ndarray,
    permutations: int,
    random: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Compare the set's scores with random sets'. `reach` is genes by drugs."""

    def scores(sets: np.ndarray) -> np.ndarray:
        entries = np.tile(shares, len(sets)), sets.ravel(), np.arange(len(sets) + 1) * len(own)
        return (sparse.csr_array(entries, (len(sets), len(reach))) @ reach).astype(float)

    score, sums = scores(own[None])[0], np.zeros((3, reach.shape[1]))
    for done in range(0, permutations, _SETS_AT_ONCE):
        null = scores(matched_sets(degree, own, min(_SETS_AT_ONCE, permutations - done), random))
        sums += [part.sum(axis=0) for part in (null >= score * (1 - _ROUNDING), null, null**2)]
    # The observed set counts as a permutation, so that no p-value or variance is 0.
    p, mean, square = (sums + np.array([np.ones(len(score)), score, score**2])) / (1 + permutations)
    z = (score - mean) / np.sqrt(np.maximum(square - mean**2, (_ROUNDING * mean) ** 2 + 1e-24))
    return {"score": score, "expected": mean, "z": z, "p_value": p, "fdr": false_discovery_rates(p)}


def matched_sets(
    degree: np.ndarray, own: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Draw sets of distinct genes, each from the same band of degrees as the one it replaces."""
    bins = int(np.clip(len(degree) // _GENES_A_BIN, 1, _MOST_BINS))
    band = np.searchsorted(np.sort(degree), degree) * bins // len(degree)
    sets, rows = np.empty((count, len(own)), dtype=int), np.arange(count)
    for label in np.unique(band[own]):
        pools = np.tile(np.flatnonzero(band == label), (count, 1))
        for drawn, slot in enumerate(np.flatnonzero(band[own] == label)):  # a partial shuffle
            picks = random.integers(drawn, pools.shape[1], count)
            sets[:, slot], pools[rows, picks] = pools[rows, picks], pools[:, drawn]
    return sets

"""Ranking drugs for a weighted set of genes, against random sets of the same degrees."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from midne_jax.diffusion import Seeds
from midne_jax.multiplex import Multiplex
from midne_jax.options import PERMUTATIONS
from midne_jax.walks import Walk
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.io.name_lists import read_weighted_names
from omicnets.io.tables import TableSource
from omicnets.names import match_names
from omicnets.notes import keep_notes
from omicnets.stats import false_discovery_rates, significant

GeneWeights: TypeAlias = TableSource | pd.Series | Mapping[str, float] | Iterable[str]

_GENES_A_BIN, _MOST_BINS = 50, 100


def rank_drugs(
    walk: Walk,
    genes: GeneWeights,
    *,
    permutations: int = PERMUTATIONS,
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
    permutations
        The random sets. Each gene is replaced by one of about its degree, which takes its weight.

    Returns
    -------
    A row for each `drug`: its `score`, what random sets give as `expected`, the `z` of the two,
    a `p_value`, its `fdr`, and the given genes that are its `targets`.
    """
    multiplex, random = walk.multiplex, np.random.default_rng(require_seed(seed))
    permutations = require_whole_number("--permutations", permutations, least=10, most=100_000)
    if not multiplex.drugs:
        raise InputError("The network has no drugs. Walk again with --drugs.")
    with keep_notes(quiet=quiet):
        origin = str(genes) if isinstance(genes, str | os.PathLike) else "The set"
        weights = abs(read_weighted_names(genes))
        spelling = match_names(weights.index, multiplex.genes, what="genes", origin=origin)
        weights = weights.groupby(spelling).mean().loc[lambda sizes: sizes > 0]
        if weights.empty:
            raise InputError(f"{origin} gives every gene a weight of 0.")
        own = pd.Index(multiplex.genes).get_indexer(weights.index)
        sets = np.vstack([own, matched_sets(degrees(multiplex), own, permutations, random)])
        shares = np.broadcast_to(weights.to_numpy() / weights.sum(), sets.shape)
        blocks = walk.walker.blocks(
            Seeds(sets, shares), lambda scores, _: [scores[:, len(multiplex.genes) :]]
        )
        scores = np.concatenate([block[0] for block in blocks]).astype(float)
    score, null = scores[0], scores[1:]
    p = (1 + (null >= score * (1 - 1e-5)).sum(axis=0)) / (1 + permutations)
    # The set itself counts towards the spread, which a drug far from all random sets would lack.
    numbers = {"score": score, "expected": null.mean(axis=0)}
    numbers["z"] = (score - numbers["expected"]) / np.maximum(scores.std(axis=0), 1e-12)
    numbers |= {"p_value": p, "fdr": false_discovery_rates(p)}
    table = pd.DataFrame({name: significant(values, 5) for name, values in numbers.items()})
    table.insert(0, "drug", multiplex.drugs)
    table["targets"] = [
        ", ".join(weights.index[hit]) for hit in multiplex.targets[own].T.toarray() > 0
    ]
    return table.sort_values(["p_value", "z"], ascending=[True, False], ignore_index=True)


def degrees(multiplex: Multiplex) -> np.ndarray:
    """Count the edges that leave each gene, in all layers."""
    genes = len(multiplex.genes)
    return np.sum(
        [np.bincount(layer.indices, minlength=genes) for layer in multiplex.layers.values()], axis=0
    )


def matched_sets(
    degree: np.ndarray, own: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Draw sets of distinct genes, each from the same band of degrees as the one it replaces."""
    bins = int(np.clip(len(degree) // _GENES_A_BIN, 1, _MOST_BINS))
    band = (pd.Series(degree).rank(method="min").to_numpy(dtype=int) - 1) * bins // len(degree)
    sets = np.empty((count, len(own)), dtype=int)
    for label in np.unique(band[own]):
        pool, slots = np.flatnonzero(band == label), band[own] == label
        sets[:, slots] = [random.choice(pool, slots.sum(), replace=False) for _ in range(count)]
    return sets

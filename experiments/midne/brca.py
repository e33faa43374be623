"""The breast cancer data as MiDNE takes them, and the gene sets that judge a network."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import midne_jax
from experiments.common import DATA
from midne_jax.options import Preset
from omicnets.io.gene_sets import read_gene_sets

FOLDER = DATA / "brca"
DRUGS = FOLDER / "drug_targets_drugcentral.tsv.gz"
MATRICES = {
    "protein": ("proteome.tsv.gz", "protein"),
    "expression": ("expression_subset_log.tsv.gz", "expression"),
    "expression17": ("expression_chr17_counts.tsv.gz", "expression"),
    "methylation": ("methylation_chr17_beta.tsv.gz", "methylation"),
    "amplification": ("cnv_gistic.tsv.gz", "amplification"),
    "deletion": ("cnv_gistic.tsv.gz", "deletion"),
}
SET_SIZES = (10, 200)


@cache
def table(name: str) -> pd.DataFrame:
    """Read one of the files."""
    return pd.read_csv(FOLDER / name, sep="\t", keep_default_na=False, na_values=["NA"])


@cache
def own_layer(name: str, preset: Preset = "default") -> pd.DataFrame:
    """Infer a layer. The paper's correlations must exceed 0.5."""
    file, kind = MATRICES[name]
    cut = {"min_correlation": 0.5} if preset == "paper" else {}
    options: dict[str, Any] = {"kind": kind, "preset": preset, **cut}
    return midne_jax.layer(FOLDER / file, **options, quiet=True)


def four_layers(preset: Preset = "default") -> dict[str, pd.DataFrame]:
    """Give protein and expression, and the two copy-number networks that the authors ship."""
    shipped = {
        name: table(f"authors_co{name}_edges.tsv.gz") for name in ("amplification", "deletion")
    }
    return {name: own_layer(name, preset) for name in ("protein", "expression")} | shipped


def related(library: str, genes: Sequence[str]) -> pd.DataFrame:
    """Mark the pairs that share a set of 10 to 200 of these genes, among those in any such set."""
    index = pd.Index(genes)
    sets = [
        index.get_indexer(list(each.genes)) for each in read_gene_sets(FOLDER / f"{library}.gmt.gz")
    ]
    sets = [own[own >= 0] for own in sets if SET_SIZES[0] <= (own >= 0).sum() <= SET_SIZES[1]]
    ends = np.concatenate(sets), np.repeat(np.arange(len(sets)), [len(own) for own in sets])
    member = sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), (len(genes), len(sets)))
    annotated = np.unique(ends[0])
    pairs = (member[annotated] @ member[annotated].T > 0).toarray()
    np.fill_diagonal(pairs, False)
    return pd.DataFrame(pairs, index[annotated], index[annotated])


def as_matrix(walk: midne_jax.Walk) -> pd.DataFrame:
    """Lay out a walk as seeds by nodes, with 0 for the scores that it did not keep."""
    nodes = pd.Index(walk.multiplex.nodes)
    scores = np.zeros((len(walk.seeds), len(nodes)), np.float32)
    np.put_along_axis(scores, walk.best, walk.best_scores, axis=1)
    return pd.DataFrame(scores, nodes[walk.seeds], nodes)


def precision_at_10(scores: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """Give each seed's share of related genes among its best 10. One with no scores gets none."""
    scores = scores.reindex(columns=pairs.columns, fill_value=0)
    values = np.where(scores.index.to_numpy()[:, None] == scores.columns.to_numpy(), 0, scores)
    best = np.argpartition(-values, 10, axis=1)[:, :10]
    hits = np.take_along_axis(pairs.loc[scores.index].to_numpy() & (values > 0), best, axis=1)
    return pd.Series(hits.mean(axis=1), scores.index)

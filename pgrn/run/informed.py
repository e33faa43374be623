"""Joining PseudoGRN's scores with what a known network teaches."""

import numpy as np
import pandas as pd

from omicnets.knowledge.learning import Knowledge
from omicnets.network.table import Network

_DECIMALS = 6


def marked(network: Network, known: pd.DataFrame) -> Network:
    """Add the column `known`, and change nothing else."""
    pairs = [pd.MultiIndex.from_frame(own[["source", "target"]]) for own in (network.edges, known)]
    return Network(network.edges.assign(known=pairs[0].isin(pairs[1]).astype(int)))


def informed(
    knowledge: Knowledge, genes: list[str], scores: np.ndarray, signs: np.ndarray
) -> tuple[Network, Knowledge]:
    """Add the method's own `scores`, whose sources are the first genes, to the evidence."""
    own = pd.Index(genes[: len(scores)]).get_indexer(knowledge.sources)
    # A score that one pair in k reaches counts k-fold, before its weight is learned.
    rarity = pd.Series(scores.ravel()).rank(ascending=False, pct=True).to_numpy(np.float32)
    evidence = (-np.log(rarity) - 1).reshape(scores.shape)
    knowledge, _ = knowledge.with_evidence(evidence[own].T * (own >= 0))
    by_lag = (own >= 0) & ~np.isin(knowledge.sources, knowledge.signed) & (signs[own].T != 0)
    edges = Network.from_matrices(
        targets=genes,
        sources=dict.fromkeys(knowledge.sources, "gene"),
        candidates=knowledge.judged,
        score=knowledge.probabilities().astype(float).round(_DECIMALS),
        sign=np.where(by_lag, signs[own].T, knowledge.signs),
        known=knowledge.is_known.astype(int),
    ).edges
    # The known edges would crowd the top, and make any new ones among them look safe.
    false = (1 - edges["score"]).groupby(edges["known"])
    rates = false.cumsum() / (false.cumcount() + 1)
    rates = rates.groupby([edges["known"], edges["score"]]).transform("last")
    edges.insert(len(edges.columns) - 1, "fdr", rates.round(_DECIMALS))
    return Network(edges), knowledge

"""The default's limits on cells: each is judged against cells of its own kind."""

from typing import Any

import numpy as np
import pandas as pd

from omicnets.preprocess.peers import Comparison, compare_with_peers
from omicnets.preprocess.quality import KEPT, Rules

_LOWER_LIMIT = 4.0  # over the upper. Doublets crowd the upper tail, and debris lies far below.
_APART, _SMALL = 1.5, 0.5  # small cells less apart than this have this share of their limit spent
_DAMAGED = 0.3  # what each deviation allows of the peers' excess share, over the sample's
_BOTH_SIGNS = 1.1  # the sum of two shares of a limit
_DEBRIS = 7.4  # times less than the sample's median, for each deviation, even if its peers agree
_NEARLY = 0.8
_DOUBLET_RATE = 0.05  # Scrublet's prior
_DISTINCTNESS, _CROWDING = 0.4, 0.7  # their weights beside depth, as signs of a doublet
_TAIL, _USUAL_IN_TAIL = 3.5, 0.035  # deviations, and the share past them with 4% doublets
_LARGER, _MOST_DOUBLETS = 2.4, 0.08  # a class of cells beyond both is not one of doublets


def judge_by_peers(
    cells: pd.DataFrame, counts: Any, rules: Rules, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Name the first filter that each cell of one sample fails, and give its doublet score.

    `counts` are without the mitochondrial genes, and no droplet is empty.
    """
    sizes = np.log(cells[["genes", "counts"]])
    peers = compare_with_peers(counts, sizes.assign(mitochondrial=cells["mitochondrial"]), seed)
    excess = sizes - peers.usual[list(sizes)]
    excess -= _size_classes(excess)
    depth = _in_deviations(excess["counts"]) / rules.deviations
    # Measured by the spread of the counts: where genes are few, deep cells all have every one.
    limit = rules.deviations * (excess["counts"].abs().median() or np.inf)
    shortfall = (sizes["counts"].median() - sizes["counts"]) / rules.deviations
    odds = peers.doublet_ratio * _DOUBLET_RATE / (1 - _DOUBLET_RATE)
    failed = {
        "mitochondrial": _are_damaged(cells, peers, -depth / _LOWER_LIMIT, rules),
        "genes": excess["genes"] < -_LOWER_LIMIT * limit,
        "counts": (depth < -_LOWER_LIMIT)
        | (shortfall > np.log(_DEBRIS))
        | (_like_two_cells(excess, peers) > rules.deviations),
    }
    return np.select(list(failed.values()), list(failed), KEPT).astype(object), odds / (1 + odds)


def _are_damaged(
    cells: pd.DataFrame, peers: Comparison, lack: pd.Series, rules: Rules
) -> pd.Series:
    """Mark cells that have lost their cytoplasm: a high mitochondrial share, and a `lack` of RNA.

    A type may have a share of its own, as heart muscle does. Damaged cells can be each other's
    peers too, but those are small, and have either the sample's usual genes or a far higher share.
    """
    typical = cells[["counts", "mitochondrial"]].median()
    fold = (peers.usual["mitochondrial"] / max(typical["mitochondrial"], 0.1)).clip(lower=1)
    is_small = (
        np.maximum(np.exp(peers.usual["counts"]), cells["counts"]) < _NEARLY * typical["counts"]
    )
    is_no_type = is_small & (peers.apartness < _APART)
    share = (
        _in_deviations(cells["mitochondrial"] / fold.mask(is_no_type, 1)) / rules.mito_deviations
    )
    lack = np.maximum(lack.clip(0, 1), _SMALL * is_no_type)
    among_damaged = is_small & (fold > 1 + _DAMAGED * rules.mito_deviations)
    return (share >= 1) | (share + lack >= _BOTH_SIGNS) | among_damaged


def _like_two_cells(excess: pd.DataFrame, peers: Comparison) -> pd.Series:
    """Score how much deeper a cell is than its peers, and how much more like the average cell.

    Two cells of a rare kind seldom meet, so a rare kind gets more room. So does a sample whose
    upper tail shows that it has few doublets.
    """
    distinctness = _in_deviations(pd.Series(peers.distinctness, excess.index)).clip(-4, 4)
    score = _in_deviations(_in_deviations(excess["counts"]) - _DISTINCTNESS * distinctness)
    crowding = np.minimum(peers.crowding, 1)
    in_tail = ((score > _TAIL).sum() + 1) / (crowding.sum() * _USUAL_IN_TAIL + 1)
    return score + _CROWDING * np.log(crowding * min(in_tail, 1))


def _size_classes(excess: pd.DataFrame) -> np.ndarray:
    """Give the median of each cell's class, if some are too large and too many to be doublets.

    Peers cannot show such a class, if it has the others' genes in the same proportions.
    """
    depth = excess["counts"]
    is_large = depth > depth.quantile(0.25) + np.log(_LARGER)
    for _ in range(5):  # two medians, as k-means would find two means
        is_large = depth > (depth[is_large].median() + depth[~is_large].median()) / 2
    small, large = excess[~is_large].median(), excess[is_large].median()
    gap, spread = (large - small)["counts"], (depth[~is_large] - small["counts"]).abs().median()
    if _MOST_DOUBLETS < is_large.mean() < _NEARLY and gap > max(np.log(_LARGER), 5 * spread):
        return np.where(is_large.to_numpy()[:, None], large, small)
    return np.zeros(excess.shape)


def _in_deviations(values: pd.Series) -> pd.Series:
    """Give the distance from the median in absolute deviations. If those are 0, so is it."""
    excess = values - values.median()
    return excess / (excess.abs().median() or np.inf)

"""Learning the weight of each measure from the known edges, by logistic regression."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from omicnets.knowledge.features import Feature

_WEIGHT_SPREAD = 0.15  # of a weight's prior, in log odds for each standard deviation of its feature
_FREE = 1e-2  # the precision of the intercept's prior
_FOLDS = 5
_MOST_ABSENT = 100_000  # pairs without an edge to learn from, of each of two kinds


def logistic_weights(
    columns: np.ndarray,
    labels: np.ndarray,
    *,
    offset: np.ndarray,
    counts: np.ndarray,
    precision: np.ndarray,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Find the most probable weights under normal priors around 0. Rows stand for `counts` each."""
    from scipy.optimize import minimize  # slow to import

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = offset + columns @ weights
        value = counts @ (np.logaddexp(0, log_odds) - labels * log_odds)
        slope = (counts * (expit(log_odds) - labels)) @ columns
        return value + precision @ weights**2 / 2, slope + precision * weights

    def curvature(weights: np.ndarray) -> np.ndarray:
        chance = expit(offset + columns @ weights)
        return (columns.T * (counts * chance * (1 - chance))) @ columns + np.diag(precision)

    start = np.zeros(len(precision)) if start is None else start
    with threadpool_limits(1):  # NumPy's and SciPy's threads would spin against each other
        return minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=1e-2).x


def training_pairs(
    is_edge: np.ndarray, judged: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """Choose pairs into the genes that have known edges, and say how many each stands for."""
    absent = judged & is_edge.any(axis=1, keepdims=True) & ~is_edge
    counts, random = (is_edge & judged).astype(np.float32), np.random.default_rng(0)
    for sources in (is_edge.any(axis=0), ~is_edge.any(axis=0)):
        pairs = np.flatnonzero(absent & sources)
        chosen = random.choice(pairs, min(len(pairs), _MOST_ABSENT), replace=False)
        counts.flat[chosen] = len(pairs) / max(len(chosen), 1)
    rows, columns = np.nonzero(counts)
    return (rows, columns), counts[rows, columns].astype(float)


def weighed(
    features: Sequence[Feature], is_edge: np.ndarray, judged: np.ndarray, offset: np.ndarray
) -> dict[str, np.ndarray]:
    """Give what each kind of feature adds to the log odds, as genes by sources.

    A known gene's weights are learned without its fold, so that its scores can check the method.
    The first kind takes the intercept, and each of the others averages 0.
    """
    (genes, sources), counts = training_pairs(is_edge, judged)
    columns = np.ones((len(genes), len(features) + 1))
    for column, (_, values) in zip(columns.T, features, strict=False):
        last = values.shape[1] - 1
        column[:] = np.where(sources <= last, values[genes, np.minimum(sources, last)], 0)
    centre = np.append(np.average(columns[:, :-1], axis=0, weights=counts), 0)
    columns -= centre
    # Sources with no known target would shrink the spread of what describes known targets.
    spread = np.sqrt((columns[is_edge.any(axis=0)[sources]] ** 2).mean(axis=0))
    columns /= (spread := np.maximum(spread, 0.01))
    precision = np.append(np.full(len(features), _WEIGHT_SPREAD**-2), _FREE)

    is_known = is_edge.any(axis=1)
    fold = np.where(is_known, np.cumsum(is_known) % _FOLDS, _FOLDS)
    labels, offset = is_edge[genes, sources], offset[genes, sources]

    def without_fold(number: int, start: np.ndarray | None) -> np.ndarray:
        kept = fold[genes] != number
        rows = {"offset": offset[kept], "counts": counts[kept]}
        return logistic_weights(
            columns[kept], labels[kept], **rows, precision=precision, start=start
        )

    whole = without_fold(_FOLDS, None)
    by_fold = [*(without_fold(number, whole) for number in range(_FOLDS)), whole]
    weights = (np.array(by_fold) / spread)[fold].astype(np.float32).T[:, :, None]
    parts: dict[str, np.ndarray] = {
        feature.kind: np.zeros(is_edge.shape, dtype=np.float32) for feature in features
    }
    parts[features[0].kind] += weights[-1]
    for (kind, values), weight, mean in zip(features, weights, centre, strict=False):
        parts[kind][:, : values.shape[1]] += weight * values
        parts[kind] -= weight * np.float32(mean)
    return parts

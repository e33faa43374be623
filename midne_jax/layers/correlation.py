"""Layers of Pearson's or Spearman's correlation, at a false discovery rate over all pairs."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from scipy import sparse, special

from midne_jax.layers.confounders import normal_scores
from midne_jax.layers.pairs import (
    SOFT_THRESHOLD_POWER,
    Pairs,
    above_diagonal,
    all_pairs,
    best_pairs,
    row_blocks,
)
from omicnets.compute.stats import principal_axes
from omicnets.knowledge.specific import MOST_AXES, centred_rows, flattened, unit_rows

FEWEST_SAMPLES = 5
_BINS = 2**20
_ROUNDING = 1e-12  # a correlation of ranks can lie exactly on a round cut
_MOST_FLATTENED = 100
_GENES_AN_AXIS = 100  # a pattern of fewer genes is a module, and must not be flattened
_SMOOTHING_POWER = 8
_BY_CHANCE = 4.0  # standard errors of a correlation


class Profiles(NamedTuple):
    """Genes by samples, centred and of unit length, and what a pair must reach to be an edge."""

    values: Any
    seen: Any  # 0 at a gap and 1 elsewhere; None if there are no gaps
    significant: Any = 0.0  # the smallest significant |r|
    least: Any = 0.0  # the user's own lower bound on |r|
    features: Any = None  # whose inner products rank a gene's neighbours
    covariates_df: Any = 0  # the degrees of freedom that covariates have used


def profiles_of(values: np.ndarray, *, ranks: bool) -> Profiles:
    """Standardise genes by samples, or their average ranks."""
    values = pd.DataFrame(values).rank(axis=1).to_numpy() if ranks else values.astype(float)
    gaps = np.isnan(values)
    return Profiles(unit_rows(centred_rows(values)), (~gaps).astype(float) if gaps.any() else None)


def _inner(one: jax.Array, other: jax.Array, rows: jax.Array) -> jax.Array:
    return jnp.matmul(one[rows], other.T, precision="highest")


def correlations(profiles: Profiles, rows: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Correlate pairs over the samples that both have.

    Also gives the size of the correlation that would be as significant if there were no gaps.
    """
    x, seen = profiles.values, profiles.seen
    if seen is None:
        r = _inner(x, x, rows)
        return r, abs(r)
    count = _inner(seen, seen, rows)
    first, second = _inner(x, seen, rows), _inner(seen, x, rows)
    spreads = (
        _inner(x**2, seen, rows) - first**2 / count,
        _inner(seen, x**2, rows) - second**2 / count,
    )
    usable = (count >= FEWEST_SAMPLES + profiles.covariates_df) & (jnp.minimum(*spreads) > 1e-6)
    r = (_inner(x, x, rows) - first * second / count) / jnp.sqrt(spreads[0] * spreads[1])
    r = jnp.where(usable, jnp.clip(r, -1, 1), 0)
    # -(n - 2.5) log(1 - r²) is very nearly chi-squared, whatever n.
    offset = 2.5 + profiles.covariates_df
    return r, jnp.sqrt(1 - (1 - r**2) ** ((count - offset) / (x.shape[1] - offset)))


def size_at_p(samples: int, p: float) -> float:
    """Give the correlation that has this two-sided p-value."""
    return float(np.sqrt(1 - special.betaincinv(samples / 2 - 1, 0.5, p)))


def significant_size(profiles: Profiles, alpha: float, correction: str = "fdr") -> float:
    """Give the least correlation that passes; by Benjamini and Hochberg's rule, to a millionth."""
    genes, samples = profiles.values.shape
    size_at, tests = partial(size_at_p, samples - profiles.covariates_df), genes * (genes - 1) // 2
    profiles = jax.device_put(profiles)
    if correction != "fdr":
        return size_at(alpha / tests if correction == "bonferroni" else alpha)
    counts = jnp.zeros(_BINS + 1, jnp.uint32)
    for rows in row_blocks(genes):
        counts = _histogram(counts, profiles, rows, size_at(alpha))
    reaching, passing = np.asarray(counts)[::-1].cumsum(dtype=int)[::-1], tests
    # The step-up rule as a fixed point: the largest k with k p-values below k α / tests.
    while (fewer := reaching[int(size_at(alpha * passing / tests) * (_BINS - 1)) + 1]) < passing:
        passing = fewer
    return size_at(alpha * passing / tests) if passing else np.inf


@jax.jit
def _histogram(counts: jax.Array, profiles: Profiles, rows: jax.Array, least: float) -> jax.Array:
    size = correlations(profiles, rows)[1]
    counted = above_diagonal(rows, size.shape[1]) & (size >= least)
    bins = jnp.where(counted, (jnp.minimum(size, 1) * (_BINS - 1)).astype(jnp.int32) + 1, 0)
    return counts.at[bins.ravel()].add(1, mode="promise_in_bounds")


def _significant(profiles: Profiles, rows: jax.Array) -> tuple[jax.Array, jax.Array]:
    r, size = correlations(profiles, rows)
    return r, (size >= profiles.significant) & (abs(r) > profiles.least + _ROUNDING)


def _similar(profiles: Profiles, rows: jax.Array) -> tuple[jax.Array, jax.Array]:
    r, allowed = _significant(profiles, rows)
    return _inner(profiles.features, profiles.features, rows), allowed & (r > 0)


def correlated_pairs(profiles: Profiles, arms: np.ndarray, neighbours: int) -> Pairs:
    """Give the significant pairs with their correlations, or each gene's best positive ones."""
    if neighbours:
        return best_pairs(_significant, profiles, arms, neighbours)[0]
    return all_pairs(_significant, profiles, arms, "Raise --min-correlation")


def specific_pairs(profiles: Profiles, arms: np.ndarray, neighbours: int, *, ranks: bool) -> Pairs:
    """Among the significant positive pairs, keep those that are alike beyond the broad patterns.

    A few patterns, such as tumour purity, correlate thousands of genes. Whitening plays them
    down, and then averaging each gene with its closest neighbours removes some of its noise.
    """
    features = _whitened(_normal_scores(profiles) if ranks else profiles.values)
    single = jax.tree.map(np.float32, profiles)
    close, _ = best_pairs(
        _similar, single._replace(features=np.float32(features)), arms, neighbours
    )
    affinity = sparse.coo_array((close.weight**_SMOOTHING_POWER, close[:2]), (len(arms),) * 2)
    affinity += affinity.T
    # Shrink the mean towards 0 where the neighbours are no more similar than chance.
    shrinkage = (_BY_CHANCE / features.shape[1] ** 0.5) ** _SMOOTHING_POWER
    neighbour_mean = affinity @ features / (affinity.sum(axis=1)[:, None] + shrinkage)
    single = single._replace(features=np.float32(unit_rows(features + neighbour_mean)))
    pairs, _ = best_pairs(_similar, single, arms, neighbours)
    return pairs._replace(weight=pairs.weight**SOFT_THRESHOLD_POWER)


def _normal_scores(profiles: Profiles) -> np.ndarray:
    seen = True if profiles.seen is None else profiles.seen
    return unit_rows(centred_rows(normal_scores(np.where(seen, profiles.values, np.nan))))


def _whitened(values: np.ndarray) -> np.ndarray:
    """Shrink the leading principal axes to equal variance. With few genes, fewer are shrunk."""
    coordinates = values @ principal_axes(values, MOST_AXES)[0]
    return flattened(coordinates, min(_MOST_FLATTENED, len(values) // _GENES_AN_AXIS))

"""Layers of events that go together, by Fisher's exact test and the paper's post hoc test."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

from midne_jax.layers.correlation import size_at_p
from midne_jax.layers.pairs import SOFT_THRESHOLD_POWER, Pairs, all_pairs, best_pairs
from omicnets.compute.devices import memory_budget

_TABLES_A_BLOCK = 2**14
_CELLS = 4  # of a table, over which the post hoc test is corrected
_SAME = 1 + 1e-9  # tables that are equally likely may differ by rounding


class Events(NamedTuple):
    """Genes by samples as 0 and 1, and how often two genes must coincide to be an edge."""

    events: Any
    counts: Any
    level: Any  # each gene's row in `needed`
    needed: Any
    explained: Any = None  # genes by columns: the events' coordinates in a basis of covariates
    least_partial: Any = 0.0  # the smallest partial correlation, given those, that passes


def cooccurring_pairs(
    events: np.ndarray,
    arms: np.ndarray,
    *,
    alpha: float,
    neighbours: int,
    least: int,
    paper: bool,
    basis: np.ndarray,
    corrected: bool = True,
) -> tuple[Pairs, dict[str, np.ndarray]]:
    """Give the pairs that pass, weighed by φ or, for the paper, chi-squared; and more columns.

    `share` is the weight over the geometric mean of its two genes' total weights. Hundreds of genes
    are gained or lost together, and the few such pairs that are kept must not dominate the walk.
    If the `basis` has more than its constant, a pair's partial correlation given it must pass too.
    """
    (genes, samples), counts = events.shape, events.sum(axis=1)
    levels, level = np.unique(counts, return_inverse=True)
    rows, columns = np.triu_indices(len(levels))
    limits = (
        alpha / (genes * (genes - 1) / 2 if corrected else 1),
        special.chdtri(1, alpha / _CELLS),
    )
    needed = np.zeros((len(levels),) * 2, np.float32)
    needed[rows, columns] = _in_blocks(
        _critical_overlap, samples, (levels[rows], levels[columns]), *limits
    )
    needed = np.maximum(np.maximum(needed, needed.T), least)
    data = Events(events.astype(np.float32), counts.astype(np.float32), level, needed)
    if covariates_df := basis.shape[1] - 1:
        least_partial = size_at_p(samples - covariates_df, limits[0])
        data = data._replace(explained=np.float32(events @ basis), least_partial=least_partial)
    if neighbours:
        pairs, totals = best_pairs(_cooccurrence, data, arms, neighbours)
    else:
        pairs = all_pairs(_cooccurrence, data, arms, "Raise --min-together")
    a, b = counts[pairs.one], counts[pairs.other]
    spread = np.sqrt(1.0 * a * (samples - a) * b * (samples - b))
    both = np.rint((pairs.weight * spread + a * b) / samples).astype(int)
    phi, more = (samples * both - a * b) / spread, {"p_value": p_values(a, b, both, samples)}
    if paper:
        return pairs._replace(weight=samples * phi**2), more
    more["share"] = phi**SOFT_THRESHOLD_POWER / np.sqrt(totals[pairs.one] * totals[pairs.other])
    return pairs._replace(weight=phi), more


def _cooccurrence(data: Events, rows: jax.Array) -> tuple[jax.Array, jax.Array]:
    both, samples = data.events[rows] @ data.events.T, data.events.shape[1]
    spread = jnp.sqrt(data.counts * (samples - data.counts))
    phi = (samples * both - data.counts[rows, None] * data.counts) / (spread[rows, None] * spread)
    allowed = both >= data.needed[data.level[rows]][:, data.level]
    if data.explained is not None:
        shared = jnp.matmul(data.explained[rows], data.explained.T, precision="highest")
        # The floor is for genes that a batch explains wholly, whose residual is rounding error.
        left = jnp.sqrt(jnp.maximum(data.counts - (data.explained**2).sum(axis=1), 0.25))
        allowed &= both - shared >= data.least_partial * left[rows, None] * left
    return phi, allowed


def p_values(a: np.ndarray, b: np.ndarray, both: np.ndarray, samples: int) -> np.ndarray:
    """Give the two-sided p-value of each table, from two genes' events and those they share."""
    shape = (samples + 1,) * 3
    codes = np.ravel_multi_index((np.minimum(a, b), np.maximum(a, b), both), shape)
    distinct, table = np.unique(codes, return_inverse=True)
    return _in_blocks(_p_value, samples, np.unravel_index(distinct, shape))[table]


def _in_blocks(kernel: Any, samples: int, columns: tuple[Any, ...], *more: float) -> np.ndarray:
    tables = np.column_stack(columns).astype(np.int32)
    size = int(np.clip(memory_budget() // (16 * samples), 64, _TABLES_A_BLOCK))
    blocks = np.pad(tables, ((0, size - len(tables) % size), (0, 0))).reshape(
        -1, size, len(columns)
    )
    log_factorials = jnp.asarray(special.gammaln(np.arange(samples + 1) + 1))
    return np.concatenate([kernel(log_factorials, *block.T, *more) for block in blocks])[
        : len(tables)
    ]


def _hypergeometric_pmf(log_factorials: jax.Array, a: jax.Array, b: jax.Array) -> jax.Array:
    """Give the hypergeometric probability of each number of shared events, tables by numbers."""
    samples, both = len(log_factorials) - 1, jnp.arange(len(log_factorials), dtype=jnp.int32)
    a, b = a[:, None], b[:, None]
    margins = sum(log_factorials[count] + log_factorials[samples - count] for count in (a, b))
    cells = [a - both, b - both, samples - a - b + both]
    inside = sum(log_factorials.at[cell].get(mode="clip") for cell in cells) + log_factorials
    possible = (cells[0] >= 0) & (cells[1] >= 0) & (cells[2] >= 0)
    return jnp.where(possible, jnp.exp(margins - log_factorials[samples] - inside), 0)


def _two_sided(pmf: jax.Array, both: jax.Array) -> jax.Array:
    seen = jnp.take_along_axis(pmf, both[:, None], axis=1, mode="clip")
    return jnp.minimum(jnp.where(pmf <= _SAME * seen, pmf, 0).sum(axis=1), 1)


@jax.jit
def _p_value(log_factorials: jax.Array, a: jax.Array, b: jax.Array, both: jax.Array) -> jax.Array:
    return _two_sided(_hypergeometric_pmf(log_factorials, a, b), both)


@jax.jit
def _critical_overlap(
    log_factorials: jax.Array, a: jax.Array, b: jax.Array, p: float, chi_squared: float
) -> jax.Array:
    """Find by bisection the fewest shared events, above those expected, that pass both tests."""
    samples, pmf = len(log_factorials) - 1, _hypergeometric_pmf(log_factorials, a, b)
    expected = a.astype(float) * b / samples

    def halve(_: int, bounds: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        failing, passing = bounds
        both = (failing + passing) // 2
        post_hoc = (both - expected) ** 2 * (1 / expected + 1 / (samples - expected))
        passes = (both > failing) & (_two_sided(pmf, both) < p) & (post_hoc > chi_squared)
        return jnp.where(passes, failing, both), jnp.where(passes, both, passing)

    bounds = expected.astype(jnp.int32), jnp.minimum(a, b) + 1
    return jax.lax.fori_loop(0, samples.bit_length(), halve, bounds)[1]

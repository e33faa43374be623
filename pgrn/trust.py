"""How far an edge can be trusted: its error rate, and its stability."""

import jax
import jax.numpy as jnp
import numpy as np

from omicnets.progress import counting
from pgrn.scoring import Scorer
from pgrn.series import Layout, Series

_BLOCKS_A_SERIES = 40
_SMALLEST_BLOCK, _LARGEST_BLOCK = 5, 25
_BEST_FOR_A_GENE = 2


def p_values(
    scorer: Scorer,
    series: Series,
    layout: Layout,
    scores: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Give the share of all null scores that reach each candidate's.

    In a null, each gene's values are rotated on their own within short runs of peers. That keeps
    its trend, whatever the shape, and so its autocorrelation; only the ties between genes are cut.
    """
    candidates = scorer.candidates
    levels, level = np.unique(scores[candidates], return_inverse=True)
    runs = _runs(series, len(scorer.values))
    reached = np.ones(len(levels))
    for _ in counting("Null data", range(scorer.options.nulls)):
        turns = random.random((runs[0].max() + 1, scores.shape[1]), dtype=np.float32)
        null = scorer.with_values(_rotated(scorer.values, turns, *runs)).scores(layout)
        # Sums in another order must not break a tie, as where a score ignores the order of cells.
        lenient = levels - 1e-9 * abs(levels)
        reached += len(level) - np.searchsorted(np.sort(null[candidates]), lenient)
    p = np.ones(scores.shape)
    p[candidates] = reached[level] / (1 + scorer.options.nulls * len(level))
    return p


def _runs(series: Series, cells: int) -> tuple[np.ndarray, ...]:
    """Give each cell's run and place in it, and each run's length and cells."""
    size = np.clip(
        np.median([*map(len, series.orders)]) // _BLOCKS_A_SERIES, _SMALLEST_BLOCK, _LARGEST_BLOCK
    )
    runs = [
        run
        for stratum in series.strata
        if len(stratum)
        for run in np.array_split(stratum, max(1, len(stratum) // int(size)))
    ]
    lengths = np.array([len(run) for run in runs])
    order, run = np.concatenate(runs), np.repeat(np.arange(len(runs)), lengths)
    position = np.argsort(order)
    first = (lengths.cumsum() - lengths)[run]
    parts = (run[position], first[position], lengths[run][position], position, order)
    return tuple(part.astype(np.int32) for part in parts)


@jax.jit
def _rotated(
    values: jax.Array,
    turns: jax.Array,
    run: jax.Array,
    first: jax.Array,
    length: jax.Array,
    position: jax.Array,
    order: jax.Array,
) -> jax.Array:
    first, length = first[:, None], length[:, None]
    moved = position[:, None] + jnp.minimum((turns[run] * length).astype(jnp.int32), length - 1)
    moved = jnp.where(moved >= first + length, moved - length, moved)
    return jnp.take_along_axis(values, order[moved], axis=0, mode="promise_in_bounds")


def best_count(genes: int, pairs: int) -> int:
    """Give how many edges count as the best of a network."""
    return max(1, min(_BEST_FOR_A_GENE * genes, pairs // 4))


def stability(scorer: Scorer, series: Series, random: np.random.Generator) -> np.ndarray:
    """Give the share of random halves of the cells in which each edge is among the best."""
    candidates = scorer.candidates
    count = best_count(candidates.shape[1], int(candidates.sum()))
    hits = np.zeros(candidates.shape)
    for _ in counting("Resampling", range(scorer.options.resamples)):
        scores = scorer.scores(series.among(series.folds(2, random) == 0).layout())
        ranked = np.append(scores[candidates], -np.inf)
        hits += scores > np.partition(ranked, -count - 1)[-count - 1]
    return hits / scorer.options.resamples

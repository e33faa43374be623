"""How far an edge can be trusted: its error rate, and its stability."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from omicnets.compute.devices import worker_count, workers
from omicnets.runs.progress import counting
from pgrn.scoring.scores import Scorer
from pgrn.scoring.series import CellIndices, Series

_BLOCKS_A_SERIES = 40
_SHORTEST_BLOCK, _LONGEST_BLOCK = 5, 25
# Cells that a pseudotime puts out of order make unconnected genes co-fluctuate a little.
_MARGIN = 1.4
_BEST_FOR_A_GENE = 2
_MOST_AT_ONCE = 4
_VALUES_AT_ONCE = 50_000_000


class Blocks(NamedTuple):
    """Short blocks of consecutive cells, within which the null shifts each gene's values."""

    order: Any  # all cells, block by block
    position: Any  # of each cell in that order
    block: Any  # of each cell
    first: Any  # the position at which each cell's block starts
    length: Any  # of each cell's block

    @classmethod
    def of(cls, series: Series) -> "Blocks":
        """Cut the strata into blocks too short to hold a trend."""
        typical = int(np.median([len(order) for order in series.orders]))
        size = np.clip(typical // _BLOCKS_A_SERIES, _SHORTEST_BLOCK, _LONGEST_BLOCK)
        blocks = [
            block
            for stratum in series.strata
            for block in np.array_split(stratum, max(1, len(stratum) // size))
        ]
        order, lengths = np.concatenate(blocks), np.array([len(block) for block in blocks])
        position = np.argsort(order)
        block = np.repeat(np.arange(len(blocks)), lengths)[position]
        parts = order, position, block, (lengths.cumsum() - lengths)[block], lengths[block]
        return cls(*(part.astype(np.int32) for part in parts))


def null_values(values: jax.Array, blocks: Blocks, random: np.random.Generator) -> jax.Array:
    """Shift each gene's values circularly within each block, independently of the other genes.

    That keeps each gene's trend and autocorrelation, and removes the dependence between genes.
    """
    return _circular_shift(
        values, blocks, random.random((blocks.block.max() + 1, values.shape[1]), np.float32)
    )


@jax.jit
def _circular_shift(values: jax.Array, blocks: Blocks, shifts: jax.Array) -> jax.Array:
    first, length = blocks.first[:, None], blocks.length[:, None]
    steps = jnp.minimum((shifts[blocks.block] * length).astype(jnp.int32), length - 1)
    moved = blocks.position[:, None] + steps
    moved = jnp.where(moved >= first + length, moved - length, moved)
    return jnp.take_along_axis(values, blocks.order[moved], axis=0, mode="promise_in_bounds")


def p_values(
    scorer: Scorer,
    series: Series,
    indices: CellIndices,
    scores: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Give permutation p-values, against the null scores of all pairs pooled together."""
    candidates, blocks = scorer.candidates, Blocks.of(series)
    levels, level = np.unique(scores[candidates], return_inverse=True)
    # Allow for rounding: a score that ignores the order of cells must tie with its null.
    levels = levels - 1e-9 * abs(levels)

    def reaching(random: np.random.Generator) -> np.ndarray:
        null = replace(
            scorer, values=null_values(scorer.values, blocks, random), margin=_MARGIN
        ).scores(indices)
        return len(level) - np.searchsorted(np.sort(null[candidates]), levels)

    reached = _total("Null data", reaching, random.spawn(scorer.options.nulls), scorer)
    p = np.ones(scores.shape)
    p[candidates] = (1 + reached[level]) / (1 + scorer.options.nulls * len(level))
    return p


def best_count(genes: int, pairs: int) -> int:
    """Give how many edges count as the best of a network."""
    return max(1, min(_BEST_FOR_A_GENE * genes, pairs // 4))


def stability(scorer: Scorer, series: Series, random: np.random.Generator) -> np.ndarray:
    """Give the share of random halves of the cells in which each edge is among the best."""
    candidates = scorer.candidates
    count = best_count(candidates.shape[1], int(candidates.sum()))

    def among_best(random: np.random.Generator) -> np.ndarray:
        scores = scorer.scores(series.among(series.folds(2, random) == 0).indices())
        return scores > np.sort(np.append(scores[candidates], -np.inf))[-count - 1]

    draws = random.spawn(scorer.options.resamples)
    return _total("Resampling", among_best, draws, scorer) / len(draws)


def _total(
    label: str,
    draw: Callable[[np.random.Generator], np.ndarray],
    streams: list[np.random.Generator],
    scorer: Scorer,
) -> np.ndarray:
    """Sum a draw from each stream. Small ones run side by side, as none keeps all cores busy."""
    size = scorer.values.size + 20 * scorer.candidates.size
    width = max(1, min(worker_count(), _MOST_AT_ONCE, _VALUES_AT_ONCE // size))
    batches = [streams[at : at + width] for at in range(0, len(streams), width)]
    with workers(width) as side_by_side:
        return np.asarray(sum(sum(side_by_side(draw, each)) for each in counting(label, batches)))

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
from pgrn.scoring.series import Layout, Series

_RUNS_A_SERIES = 40
_SHORTEST_RUN, _LONGEST_RUN = 5, 25
# Cells that a pseudotime puts out of order make unconnected genes co-fluctuate a little.
_MARGIN = 1.4
_BEST_FOR_A_GENE = 2
_MOST_AT_ONCE = 4
_VALUES_AT_ONCE = 50_000_000


class Runs(NamedTuple):
    """Short runs of peers: all the cells run by run, and what each cell knows of its own run."""

    order: Any
    position: Any  # in that order
    run: Any
    first: Any
    length: Any

    @classmethod
    def of(cls, series: Series) -> "Runs":
        """Cut the strata into runs too short to hold a trend."""
        typical = int(np.median([len(order) for order in series.orders]))
        size = np.clip(typical // _RUNS_A_SERIES, _SHORTEST_RUN, _LONGEST_RUN)
        runs = [
            run
            for stratum in series.strata
            for run in np.array_split(stratum, max(1, len(stratum) // size))
        ]
        order, lengths = np.concatenate(runs), np.array([len(run) for run in runs])
        position = np.argsort(order)
        run = np.repeat(np.arange(len(runs)), lengths)[position]
        parts = order, position, run, (lengths.cumsum() - lengths)[run], lengths[run]
        return cls(*(part.astype(np.int32) for part in parts))


def null_values(values: jax.Array, runs: Runs, random: np.random.Generator) -> jax.Array:
    """Rotate each gene's values on their own within each run.

    That keeps its trend, whatever the shape, and so its autocorrelation. Only what ties one gene
    to another is cut.
    """
    return _rotated(values, runs, random.random((runs.run.max() + 1, values.shape[1]), np.float32))


@jax.jit
def _rotated(values: jax.Array, runs: Runs, turns: jax.Array) -> jax.Array:
    first, length = runs.first[:, None], runs.length[:, None]
    steps = jnp.minimum((turns[runs.run] * length).astype(jnp.int32), length - 1)
    moved = runs.position[:, None] + steps
    moved = jnp.where(moved >= first + length, moved - length, moved)
    return jnp.take_along_axis(values, runs.order[moved], axis=0, mode="promise_in_bounds")


def p_values(
    scorer: Scorer, series: Series, layout: Layout, scores: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Give the share of the scores of all pairs in all null data sets that reach each edge's."""
    candidates, runs = scorer.candidates, Runs.of(series)
    levels, level = np.unique(scores[candidates], return_inverse=True)
    # Sums in another order must not break a tie, as where a score ignores the order of cells.
    levels = levels - 1e-9 * abs(levels)

    def reaching(random: np.random.Generator) -> np.ndarray:
        null = replace(
            scorer, values=null_values(scorer.values, runs, random), margin=_MARGIN
        ).scores(layout)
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
        scores = scorer.scores(series.among(series.folds(2, random) == 0).layout())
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

"""From cells in order to the score and sign of every pair. The sources are the first genes."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from pgrn.options import Options
from pgrn.scoring import cofluctuation
from pgrn.scoring.divergences import KERNELS
from pgrn.scoring.regression import lagged_weights, trend_size
from pgrn.scoring.selection import penalised
from pgrn.scoring.series import CellIndices
from pgrn.scoring.smoothing import window_means


@dataclass(frozen=True)
class Scorer:
    """Expression on the device, and how to score it. Every result is sources by genes."""

    values: jax.Array  # cells by genes, with NaN for gaps
    centre: np.ndarray
    scale: np.ndarray
    sources: int
    options: Options
    penalty: float
    margin: float = 1.0  # widens the z-scores of co-fluctuation, for a cautious null

    @classmethod
    def of(cls, values: np.ndarray, sources: int, options: Options, penalty: float) -> "Scorer":
        """Note each gene's mean and spread, and move the values to the device."""
        blocks = np.array_split(values, values.shape[1] // 256 + 1, axis=1)  # to spare memory
        centre = np.concatenate([np.nanmean(block, axis=0, dtype=float) for block in blocks])
        scale = np.concatenate([np.nanstd(block.astype(float), axis=0) for block in blocks])
        scale = np.where(scale > 0, scale, 1).astype(np.float32)
        return cls(jax.device_put(values), centre, scale, sources, options, penalty)

    @property
    def candidates(self) -> np.ndarray:
        """A mask of all pairs but the self-edges."""
        return ~np.eye(self.sources, len(self.scale), dtype=bool)

    def relevance(self, indices: CellIndices) -> np.ndarray:
        """Score each pair before mRMR."""
        options = self.options
        if options.divergence != "regression":
            settings = (self.sources, options.divergence, options.mostly_zero_is_zero)
            return np.asarray(_divergence(self.values, indices, *settings))
        weights, z = self._evidence(indices)
        return abs(weights) * cofluctuation.support(self.margin * z * np.sign(weights))

    def selected(self, relevance: np.ndarray) -> np.ndarray:
        """Apply mRMR, which changes nothing when λ is 0."""
        return np.asarray(penalised(relevance, self.penalty)) if self.penalty else relevance

    def scores(self, indices: CellIndices) -> np.ndarray:
        """Give the scores that rank the edges."""
        return self.selected(self.relevance(indices))

    def signs(self, indices: CellIndices) -> np.ndarray:
        """Give 1 for activation, -1 for repression and 0 where there is no evidence."""
        if self.options.signs == "lagged":
            return np.sign(self._evidence(indices)[0])
        cells = np.setdiff1d([indices.earlier, indices.later], [-1])
        return np.sign(
            _partial_correlations(self.values, cells, self.centre, self.scale, self.sources)
        )

    def smoothed(self, windows: np.ndarray) -> np.ndarray:
        """Give the standardised means of windows of cells."""
        return (np.asarray(_window_means(self.values, windows)[0]) - self.centre) / self.scale

    def _evidence(self, indices: CellIndices) -> tuple[np.ndarray, np.ndarray]:
        weights, z = _regression(self.values, indices, self.scale, self.sources)
        return np.asarray(weights), cofluctuation.deflated(np.asarray(z))


_window_means = jax.jit(window_means)


@partial(jax.jit, static_argnums=(2, 3, 4))
def _divergence(
    values: jax.Array, indices: CellIndices, sources: int, name: str, mostly_zero_is_zero: bool
) -> jax.Array:
    earlier, _ = window_means(
        values[:, :sources], indices.earlier, mostly_zero_is_zero, indices.series
    )
    later, _ = window_means(values, indices.later, mostly_zero_is_zero, indices.series)
    return KERNELS[name](earlier, later)


@partial(jax.jit, static_argnums=3)
def _regression(
    values: jax.Array, indices: CellIndices, scale: jax.Array, sources: int
) -> tuple[jax.Array, jax.Array]:
    earlier, _ = window_means(values, indices.earlier, series=indices.series)
    later, counts = window_means(values, indices.later, series=indices.series)
    earlier, later = earlier / scale, later / scale
    z, variance = cofluctuation.neighbour_statistics(values, indices.neighbours, scale, sources)
    noise = variance * jnp.where(counts > 0, 1 / counts, 0).mean(axis=0)
    trend = trend_size(later, noise, indices.independent)
    return lagged_weights(earlier, later, sources) * trend, z


@partial(jax.jit, static_argnums=4)
def _partial_correlations(
    values: jax.Array, cells: jax.Array, centre: jax.Array, scale: jax.Array, sources: int
) -> jax.Array:
    def moments(block: jax.Array) -> tuple[jax.Array, ...]:
        rows = jnp.nan_to_num((values[block] - centre) / scale) * (block >= 0)[:, None]
        return cofluctuation.products(rows, sources), (rows**2).sum(axis=0), rows.sum(axis=0)

    inner, squares, sums = cofluctuation.summed(moments, cells, values.shape[1])
    inner, squares = (
        inner - jnp.outer(sums[:sources], sums) / len(cells),
        squares - sums**2 / len(cells),
    )
    # The least ridge that keeps the inverse sound when the genes outnumber the cells.
    ridge = sources / len(cells)
    return cofluctuation.partial_correlations(inner, jnp.maximum(squares, 1e-12), ridge)

"""The Gaussian vector of one target's changes, and two ways to whiten by its covariance.

A short course is factored exactly. A long one would cost the cube of its length, so there the
kernel is expanded into a few features, and a Kalman filter takes the noise of each series.
"""

from functools import reduce
from itertools import combinations, combinations_with_replacement
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.gaussian import squared_exponential, whiten
from minie_jax.model.grid import Grid
from minie_jax.model.terms import Markov
from omicnets.compute.batching import one_matrix_at_a_time, scan_small_steps, skipping


class Increments(NamedTuple):
    """The vector u, and the independent sources of its variance. Each is by interval."""

    values: jax.Array
    log_constant: jax.Array  # the Jacobian from y to u, and the 2π
    production: jax.Array  # the change in u from a production rate of 1
    parents: jax.Array  # (slot, interval): their levels, times the root of their relevance
    regulation: jax.Array  # the loading on the Gaussian process over those
    low_rank: list[jax.Array]  # the loadings on numbers that all series share
    markov: list[Markov]
    white: jax.Array  # a variance
    late: jax.Array  # the loadings on measurement noise at the end, and less that at the start
    early: jax.Array
    noise: jax.Array  # (node,): its variance


class Whitened(NamedTuple):
    """Columns from which products under the inverse covariance follow."""

    columns: list[jax.Array]
    signature: jax.Array  # (row,): a' C⁻¹ b is the sum of signature * a * b
    log_determinant: jax.Array  # half of the covariance's

    def dot(self, first: jax.Array, second: jax.Array) -> jax.Array:
        """Give the product of each column with its counterpart."""
        return self.signature @ (first * second)  # on a CPU, far faster than a sum


def whitened(grid: Grid, u: Increments, *vectors: jax.Array) -> Whitened:
    """Whiten u, as one column, and then these matrices of columns."""
    way = exactly if grid.exact else by_features
    return way(grid, u, u.values[:, None], *vectors)


def exactly(grid: Grid, u: Increments, *vectors: jax.Array) -> Whitened:
    """Fill in the covariance, and factor it."""
    at_start, at_end = u.noise[grid.start], u.noise[grid.start + 1]
    alone = u.white + u.late**2 * at_end + u.early**2 * at_start
    has_next = jnp.roll(grid.start, -1) == grid.start + 1
    with_next = -u.late * at_end * jnp.roll(u.early, -1) * has_next
    loadings = [[alone, with_next, u.regulation], u.low_rank, [term.loading for term in u.markov]]
    edges = np.cumsum([len(kind) for kind in loadings])

    def factored(rows: jax.Array, correlations: Any, vectors: Any) -> Any:
        (alone, with_next, regulation), low_rank, markov, parents = jnp.split(rows, edges)
        ahead = jnp.arange(len(alone)) - jnp.arange(len(alone))[:, None]
        upper_triangle = (
            _outer(regulation) * squared_exponential(parents)
            + sum(map(_outer, low_rank))
            + sum(_outer(row) * each for row, each in zip(markov, correlations, strict=True))
            + jnp.where(ahead == 0, alone[:, None], jnp.where(ahead == 1, with_next[:, None], 0))
        )
        return whiten(upper_triangle, *vectors)

    # One array in place of many halves the time of the loop that fills the covariance.
    rows = jnp.vstack([*(row for kind in loadings for row in kind), u.parents])
    rows = jax.lax.optimization_barrier(rows)  # or a GPU computes them afresh for each entry
    given = rows, [term.correlation for term in u.markov], vectors
    # Where no interval counts, as in the padding, the covariance is the identity.
    if_needed = skipping(factored, instead=lambda *given: (list(given[-1]), jnp.zeros(())))
    columns, log_determinant = one_matrix_at_a_time(if_needed)(u.late.any(), *given)
    return Whitened(columns, jnp.ones(len(alone)), log_determinant)


def _outer(loading: jax.Array) -> jax.Array:
    return loading[:, None] * loading


def by_features(grid: Grid, u: Increments, *vectors: jax.Array) -> Whitened:
    """Filter the features and the vectors, and take the features out by Woodbury's identity."""
    regulation, *x = grid.by_series(jnp.vstack([u.regulation, u.parents]))
    features = [regulation * feature for feature in kernel_features(x)]
    features += [*grid.by_series(jnp.stack(u.low_rank))]
    others = [
        columns[grid.series_intervals] * (grid.series_intervals >= 0)[..., None]
        for columns in vectors
    ]
    filtered, of_noise = _filtered(grid, u, jnp.dstack([*features, *others]))
    basis, rest = jnp.split(filtered, [len(features)], axis=1)
    gram, overlap = jnp.split(basis.T @ filtered, [len(features)], axis=1)
    (explained,), of_features = one_matrix_at_a_time(whiten)(jnp.eye(len(gram)) + gram, overlap)
    widths = np.cumsum([columns.shape[1] for columns in vectors])
    return Whitened(
        jnp.split(jnp.vstack([rest, explained]), widths[:-1], axis=1),
        jnp.asarray(np.repeat([1.0, -1.0], [len(rest), len(explained)])),
        of_noise + of_features,
    )


def kernel_features(x: list[jax.Array]) -> list[jax.Array]:
    """Expand exp(-|x - z|²) to the second order in all parents, and to the third in each alone."""
    envelope = jnp.exp(-sum(row**2 for row in x))
    alone = [scale * row**n for n, scale in enumerate(np.sqrt([2, 2, 4 / 3]), 1) for row in x]
    paired = [2 * first * second for first, second in combinations(x, 2)]
    return [envelope, *(envelope * term for term in alone + paired)]


def _filtered(grid: Grid, u: Increments, columns: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Whiten columns, laid out by series, by the part of the covariance that stays within one.

    The filter runs along all series at once. Its state is the measurement noise at the start of
    the interval, and then each Markov term. A few numbers each, so its algebra is written out.
    """
    size = 1 + len(u.markov)
    pairs = list(combinations_with_replacement(range(size), 2))

    def step(state: Any, at: tuple[jax.Array, jax.Array]) -> tuple[Any, tuple[jax.Array, ...]]:
        (upper, means), ((white, late, noise, *rest), seen) = state, at
        loadings = rest[:size]
        kept: list[Any] = [0, *rest[size:]]
        covariance = dict(zip(pairs, upper, strict=True))

        def observed(parts: Any) -> jax.Array:
            return reduce(jnp.add, map(jnp.multiply, loadings, parts))

        with_state = [
            observed(covariance[min(i, j), max(i, j)] for j in range(size)) for i in range(size)
        ]
        scale = jax.lax.rsqrt(white + late**2 * noise + observed(with_state))
        innovation = (seen - observed(means)) * scale
        gains = [late * noise * scale, *(kept[i] * with_state[i] * scale for i in range(1, size))]

        def predicted(i: int, j: int) -> Any:
            if i == 0:  # the noise at the next node is new
                return noise if j == 0 else 0
            return kept[i] * kept[j] * (covariance[i, j] - (i == j)) + (i == j)

        upper = jnp.stack([predicted(i, j) - gains[i] * gains[j] for i, j in pairs])
        carried = [kept[i] * means[i] + gains[i] * innovation for i in range(1, size)]
        return (upper, [gains[0] * innovation, *carried]), (innovation, scale)

    intervals = np.arange(len(grid.start))
    loadings = [-u.early, *(term.loading for term in u.markov)]
    following = [term.correlation[intervals, np.roll(intervals, -1)] for term in u.markov]
    rows = jnp.stack([u.white, u.late, u.noise[grid.start + 1], *loadings, *following])
    rows = grid.by_series(rows).at[0].add(grid.series_intervals < 0)  # padding is pure white noise
    first = u.noise[grid.start[grid.series_intervals[0]], None]
    upper = jnp.stack([first, *(jnp.full_like(first, i == j) for i, j in pairs[1:])])
    start = (upper, [jnp.zeros(columns.shape[1:])] * size)
    _, (innovation, scales) = scan_small_steps(
        step, start, (rows.swapaxes(0, 1)[..., None], columns)
    )
    return innovation.reshape(-1, columns.shape[-1]), -jnp.log(scales).sum()

"""The Gaussian vector of one target's changes, and two ways to whiten by its covariance.

A short course is factored exactly. A long one would cost the cube of its length, so there the
kernel is expanded into a few features, and a Kalman filter takes the noise of each series.
"""

from itertools import combinations
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.gaussian import squared_exponential, whiten
from minie_jax.model.grid import Grid
from omicnets.compute.batching import one_matrix_at_a_time, scan_small_steps


class Increments(NamedTuple):
    """The vector u, and the independent sources of its variance. Each is by interval."""

    values: jax.Array
    log_constant: jax.Array  # the Jacobian from y to u, and the 2π
    parents: jax.Array  # (slot, interval): their levels, times the root of their relevance
    regulation: jax.Array  # the loading on the Gaussian process over those
    basal: jax.Array  # the loadings on two numbers that all series share
    settling: jax.Array
    error: jax.Array  # the loading on model error
    stimulus: jax.Array  # the loading on one number for each series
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
    # One array in place of many halves the time of the loop that fills the covariance.
    terms = jnp.vstack(
        [alone, with_next, u.regulation, u.error, u.stimulus, u.basal, u.settling, u.parents]
    )
    columns, log_determinant = _factored(terms, grid, vectors)
    return Whitened(columns, jnp.ones(len(alone)), log_determinant)


@one_matrix_at_a_time
def _factored(
    terms: jax.Array, grid: Grid, vectors: tuple[jax.Array, ...]
) -> tuple[list[jax.Array], jax.Array]:
    alone, with_next, regulation, error, stimulus, basal, settling = terms[:7]
    ahead = jnp.arange(len(alone)) - jnp.arange(len(alone))[:, None]
    upper_triangle = (
        _outer(regulation) * squared_exponential(terms[7:])
        + _outer(basal)
        + _outer(settling)
        + _outer(error) * grid.persistence
        + _outer(stimulus) * grid.same_series
        + jnp.where(ahead == 0, alone[:, None], jnp.where(ahead == 1, with_next[:, None], 0))
    )
    return whiten(upper_triangle, *vectors)


def _outer(loading: jax.Array) -> jax.Array:
    return loading[:, None] * loading


def by_features(grid: Grid, u: Increments, *vectors: jax.Array) -> Whitened:
    """Filter the features and the vectors, and take the features out by Woodbury's identity."""
    regulation, *x = grid.by_series(jnp.vstack([u.regulation, u.parents]))
    features = [regulation * feature for feature in kernel_features(x)]
    features += [*grid.by_series(jnp.stack([u.basal, u.settling]))]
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

    The filter runs along all series at once. Its state is the measurement noise n at the start of
    the interval, the model error e, and the stimulus s; `ne` is the covariance of n and e.
    """

    def step(state: Any, at: tuple[jax.Array, jax.Array]) -> tuple[Any, tuple[jax.Array, ...]]:
        (nn, ne, ns, ee, es, ss), (mean_n, mean_e, mean_s) = state
        (early, error, stimulus, late, white, noise, kept), seen = at

        def observed(n: jax.Array, e: jax.Array, s: jax.Array) -> jax.Array:
            return error * e + stimulus * s - early * n

        n, e, s = observed(nn, ne, ns), observed(ne, ee, es), observed(ns, es, ss)
        scale = jax.lax.rsqrt(white + late**2 * noise + observed(n, e, s))
        innovation = (seen - observed(mean_n, mean_e, mean_s)) * scale
        n, e, s = late * noise * scale, kept * e * scale, s * scale  # the next state's gains
        before = [noise, 0, 0, 1 + kept**2 * (ee - 1), kept * es, ss]
        learned = [n * n, n * e, n * s, e * e, e * s, s * s]
        covariances = jnp.stack([prior - part for prior, part in zip(before, learned, strict=True)])
        return (
            covariances,
            (n * innovation, kept * mean_e + e * innovation, mean_s + s * innovation),
        ), (innovation, scale)

    at_end, following = u.noise[grid.start + 1], jnp.roll(grid.persistence, -1, axis=1).diagonal()
    terms = jnp.stack([u.early, u.error, u.stimulus, u.late, u.white, at_end, following])
    terms = (
        grid.by_series(terms).at[4].add(grid.series_intervals < 0)
    )  # padding is pure white noise
    first = u.noise[grid.start[grid.series_intervals[0]], None]
    covariances = jnp.stack([first, *(jnp.full_like(first, value) for value in (0, 0, 1, 0, 1))])
    start = (covariances, (jnp.zeros(columns.shape[1:]),) * 3)
    innovation, scales = scan_small_steps(step, start, (terms.swapaxes(0, 1)[..., None], columns))[
        1
    ]
    return innovation.reshape(-1, columns.shape[-1]), -jnp.log(scales).sum()

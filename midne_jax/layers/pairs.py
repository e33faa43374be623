"""Going through all pairs of genes, a block of rows at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from midne_jax.options import MAX_EDGES
from omicnets.compute.devices import memory_budget
from omicnets.errors import InputError
from omicnets.runs.progress import counting

# Maps some data and a block of rows to each pair's weight, and whether it may be an edge.
PairTest = Callable[[Any, jax.Array], tuple[jax.Array, jax.Array]]

SOFT_THRESHOLD_POWER = 4  # weight = similarity ** power, as in WGCNA, to favour strong edges
_FEWEST_ROWS, _MOST_ROWS = 256, 2_048


class Pairs(NamedTuple):
    """Pairs of genes by position, the lower first."""

    one: np.ndarray
    other: np.ndarray
    weight: np.ndarray


def row_blocks(genes: int) -> np.ndarray:
    """Cut the rows into blocks of one size. The last may run past the end."""
    size = min(genes, int(np.clip(memory_budget() // (64 * genes), _FEWEST_ROWS, _MOST_ROWS)))
    return np.arange(-(-genes // size) * size).reshape(-1, size)


def above_diagonal(rows: jax.Array, genes: int) -> jax.Array:
    """Mask a block so that each pair counts once."""
    return rows[:, None] < jnp.arange(genes)


def all_pairs(test: PairTest, data: Any, arms: np.ndarray, remedy: str) -> Pairs:
    """Give every pair that may be an edge, unless its genes are on one arm."""
    found, count, data = [], 0, jax.device_put(data)
    for rows in counting("Pairs", list(row_blocks(len(arms)))):
        weights, kept = map(np.asarray, _upper_triangle(test, data, arms, rows))
        places = np.flatnonzero(kept)
        found.append((rows[0] + places // len(arms), places % len(arms), weights.ravel()[places]))
        if (count := count + len(places)) > MAX_EDGES:
            raise InputError(
                f"The layer has more than the limit of {MAX_EDGES:,} edges. {remedy}, or keep "
                "each gene's best few with --neighbours."
            )
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


@partial(jax.jit, static_argnums=0)
def _upper_triangle(
    test: PairTest, data: Any, arms: jax.Array, rows: jax.Array
) -> tuple[jax.Array, ...]:
    weights, allowed = test(data, rows)
    return weights, allowed & above_diagonal(rows, len(arms)) & (arms[rows, None] != arms)


def best_pairs(test: PairTest, data: Any, arms: np.ndarray, count: int) -> tuple[Pairs, np.ndarray]:
    """Give the pairs in which either gene is among the other's best few, by a positive weight.

    Also gives each gene's sum of soft-thresholded weights, over all its allowed pairs.
    """
    genes, data = len(arms), jax.device_put(data)
    blocks = [
        jax.device_get(_best(test, min(count, genes), data, arms, rows))
        for rows in counting("Neighbours", list(row_blocks(genes)))
    ]
    weights, partners, totals = (
        np.concatenate(parts)[:genes] for parts in zip(*blocks, strict=True)
    )
    gene, slot = np.nonzero(weights > 0)
    one, other = np.sort([gene, partners[gene, slot]], axis=0)
    first = np.unique(one * genes + other, return_index=True)[1]
    return Pairs(one[first], other[first], weights[gene, slot][first].astype(float)), totals


@partial(jax.jit, static_argnums=(0, 1))
def _best(
    test: PairTest, count: int, data: Any, arms: jax.Array, rows: jax.Array
) -> tuple[jax.Array, ...]:
    weights, allowed = test(data, rows)
    weights = jnp.where(allowed & (weights > 0) & (arms[rows, None] != arms), weights, 0).astype(
        jnp.float32
    )
    # Genes of one copy-number segment tie. A hash breaks ties, or the first would all be hubs.
    scrambled = (rows[:, None] + jnp.arange(len(arms))).astype(jnp.uint32) * np.uint32(2654435761)
    partners = jax.lax.top_k(weights * (1 + scrambled * np.float32(1e-4 / 2**32)), count)[1]
    return (
        jnp.take_along_axis(weights, partners, axis=1),
        partners,
        (weights**SOFT_THRESHOLD_POWER).sum(axis=1),
    )

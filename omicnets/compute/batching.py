"""Loops and batches, each in the form that suits the device."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from omicnets.compute.devices import on_cpu


def one_matrix_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `vmap` loop over a function's LAPACK calls on a CPU; on a GPU they stay batched.

    A batched LAPACK call waits on XLA's thread pool from inside that pool, so as many such calls
    at once as there are cores never return.
    """
    looped = jax.custom_batching.sequential_vmap(function)
    return lambda *arguments: (looped if on_cpu() else function)(*arguments)


def skipping(function: Callable[..., Any], *, instead: Callable[..., Any]) -> Callable[..., Any]:
    """Add a first argument that says whether the work is needed, or a shortcut gives the same.

    A GPU does the work in any case, as it does a whole batch at once.
    """
    return lambda is_needed, *arguments: (
        jax.lax.cond(is_needed, function, instead, *arguments) if on_cpu() else function(*arguments)
    )


def map_few(function: Callable[..., Any], items: Any) -> Any:
    """Map over a few items: in turn on a CPU, and at once on a GPU, which has room to spare."""
    return jax.lax.map(function, items) if on_cpu() else jax.vmap(function)(items)


def scan_small_steps(step: Callable[..., Any], start: Any, items: Any) -> tuple[Any, Any]:
    """Scan, unrolling on a GPU, where a small step takes longer to launch than to compute."""
    return jax.lax.scan(step, start, items, unroll=1 if on_cpu() else 10)


def sum_by_group(rows: jax.Array, group: jax.Array, groups: int) -> jax.Array:
    """Add up each group's rows. A GPU takes a product, as its scatter adds in no fixed order."""
    if on_cpu():
        return jax.ops.segment_sum(rows, group, groups)
    members = (group == jnp.arange(groups)[:, None]).astype(rows.dtype)
    return jnp.matmul(members, rows, precision="highest")


def vmap_in_blocks(function: Callable[..., Any], most: int) -> Callable[..., Any]:
    """Map over the leading axis as `vmap` does, but over at most so many items at a time.

    The blocks are padded to one size, so the function is compiled only once.
    """

    def mapped(*arguments: Any) -> Any:
        count = len(jax.tree.leaves(arguments)[0])
        if count == 1:
            results = function(*jax.tree.map(lambda leaf: leaf[0], arguments))
            return jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], results)
        if most == 1:
            return jax.lax.map(lambda item: function(*item), arguments)
        blocks = math.ceil(count / most)
        if blocks == 1:
            return jax.vmap(function)(*arguments)
        size = math.ceil(count / blocks)
        items = jnp.minimum(jnp.arange(blocks * size), count - 1).reshape(blocks, size)
        results = jax.lax.map(
            lambda block: jax.vmap(function)(*jax.tree.map(lambda leaf: leaf[block], arguments)),
            items,
        )
        return jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[2:])[:count], results)

    return mapped

"""Running JAX kernels: precision, cores and batching. Nothing here changes a global setting."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import scipy.linalg  # noqa: F401  (loads JAX's LAPACK, so that its threads can be limited)
from threadpoolctl import threadpool_limits

from omicnets.allowance import allowed_cores
from omicnets.errors import InputError


def on_cpu() -> bool:
    """Tell whether kernels run on the CPU."""
    return jax.default_backend() == "cpu"


def worker_count() -> int:
    """Count the kernels worth running at once: one for each core, or one on an accelerator."""
    return allowed_cores() if on_cpu() else 1


def require_gpus(count: int) -> None:
    """Stop a job that has asked for more GPUs than JAX finds: JAX would quietly use the CPU."""
    try:
        found, cause = 0 if on_cpu() else jax.local_device_count(), ""
    except RuntimeError as fault:
        found, cause = 0, f" {fault}"
    if found < count:
        raise InputError(
            f"This job asked for {count} GPU{'s' * (count > 1)}, but JAX finds {found}.{cause} "
            'Check nvidia-smi, and install ".[cuda]", or ".[cuda12]" for a V100 or a driver before '
            "580. To use the CPU, ask for no GPU."
        )


def require_granted_gpus() -> None:
    """Stop if Slurm has set GPUs aside and JAX finds none, unless it was told to use the CPU."""
    granted = os.environ.get("SLURM_GPUS_ON_NODE", "0") != "0" or os.environ.get("SLURM_JOB_GPUS")
    if granted and jax.config.jax_platforms != "cpu":  # type: ignore[attr-defined]
        require_gpus(1)


def memory_budget() -> int:
    """Give the bytes that the working arrays of one kernel should fit in."""
    if on_cpu():
        return 4 * 2**20  # small matrices are fastest while they stay in the cache
    return (jax.devices()[0].memory_stats() or {}).get("bytes_limit", 8 * 2**30) // 3


def describe_device() -> str:
    """Name the hardware, for a run's record."""
    count, kind = jax.local_device_count(), jax.local_devices()[0].device_kind
    name = kind if count == 1 else f"{count} × {kind}"
    return f"{name}, {worker_count()} cores" if on_cpu() else name


@contextmanager
def workers(count: int) -> Iterator[Callable[..., list[Any]]]:
    """Yield a `map` that runs jitted calls side by side, in double precision.

    Threads stand in for CPU devices, whose number cannot change once a notebook has used JAX.
    """

    def run(function: Callable[..., Any], *arguments: Any) -> Any:
        with jax.enable_x64(True):  # the caller's scope does not reach this thread
            return jax.block_until_ready(function(*arguments))

    with jax.enable_x64(True), threadpool_limits(1), ThreadPoolExecutor(count) as pool:
        yield lambda function, *lists: list(pool.map(lambda *each: run(function, *each), *lists))


def one_matrix_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make `vmap` loop over a function's LAPACK calls on a CPU; on a GPU they stay batched.

    A batched LAPACK call waits on XLA's thread pool from inside that pool, so as many such calls
    at once as there are cores never return.
    """
    looped = jax.custom_batching.sequential_vmap(function)
    return lambda *arguments: (looped if on_cpu() else function)(*arguments)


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

"""Running JAX kernels: devices, cores and precision. Nothing here changes a global setting."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import jax
import scipy.linalg  # noqa: F401  (loads JAX's LAPACK, so that its threads can be limited)
from threadpoolctl import threadpool_limits

from omicnets.compute.allowance import allowed_cores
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
    return _device_bytes() // 3


def _device_bytes() -> int:
    return (jax.devices()[0].memory_stats() or {}).get("bytes_limit", 8 * 2**30)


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

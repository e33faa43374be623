"""The cores and memory that this process may use, which in a job are fewer than its node has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_memory() -> int:
    """Give the bytes of the machine, or of the tightest cgroup that the process is in."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def allowed_cores() -> int:
    """Count the cores that the process may run on, or that its cgroup's quota is worth."""
    bound = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([bound or 1, *(math.ceil(time / period) for time, period in quotas if time > 0)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Read these files' numbers in the process's cgroup and all above it.

    Slurm sets its limits on the job, and not on the task. Version 2 names no controller.
    """
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in (_CGROUPS / controller / each for each in (own, *own.parents)):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield [int(word) for f in files for word in (group / f).read_text().split()]

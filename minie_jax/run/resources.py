"""What each job of a run asks for: of Slurm, or of this machine's graphics cards."""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from omicnets.errors import InputError

_ABOUT_GPUS = re.compile(r"gres(-flags)?|.*gpu.*|tres-per-task")
_OWN_MEMORY = {"mem", "mem-per-cpu", "mem-per-gpu"}  # Slurm takes only one of them
_MEMORY_SHARE = 0.75  # of a card, which JAX reserves unless told otherwise
_SHARE_VARIABLES = ("XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION")


@dataclass(frozen=True)
class Resources:
    """One job's needs. Options of sbatch, by their long names, override the rest."""

    partition: str | None
    cpus: int
    gpus: int
    gigabytes: int
    minutes: int
    sbatch: Mapping[str, Any]

    @property
    def memory(self) -> float | None:
        """The bytes that the job gets, unless an option of sbatch sets them."""
        return None if _OWN_MEMORY & {*self.sbatch} else self.gigabytes * 2**30

    def for_merging(self, partition: str | None) -> "Resources":
        """Give the same without GPUs, and perhaps on another partition."""
        sbatch = {name: v for name, v in self.sbatch.items() if not _ABOUT_GPUS.fullmatch(name)}
        sbatch |= {"partition": partition} if partition else {}
        return replace(self, gpus=0, sbatch=sbatch)

    def slurm_parameters(self, **more: Any) -> dict[str, Any]:
        """Give the arguments of submitit's Slurm executor. `more` are options of sbatch."""
        options = {
            "partition": self.partition,
            "cpus-per-task": None if "cpus-per-gpu" in self.sbatch else self.cpus,
            "gpus-per-node": self.gpus or None,
            "mem": self.memory and f"{self.gigabytes}G",
        }
        options = {n: v for n, v in (options | {**self.sbatch} | more).items() if v is not None}
        # In Slurm 22.05, srun does not take this from the job, and would give the task one core.
        cores = [f"--{name}={options[name]}" for name in ["cpus-per-task"] if name in options]
        return {"time": self.minutes, "srun_args": cores, "additional_parameters": options}


def share_cards(jobs: int, gpus: int) -> list[dict[str, str]]:
    """Deal the caller's visible cards out in turn, and give each local job's environment."""
    if not gpus:
        return [{}] * jobs
    if len(cards := _visible_cards()) < gpus:
        raise InputError(
            f"Each job asks for --gpus {gpus}, but {len(cards)} are visible here. "
            "Ask for fewer, or check nvidia-smi and CUDA_VISIBLE_DEVICES."
        )
    hands = [[cards[(job * gpus + n) % len(cards)] for n in range(gpus)] for job in range(jobs)]
    users = Counter(card for hand in hands for card in hand)
    environments = []
    for hand in hands:
        environment = {"CUDA_VISIBLE_DEVICES": ",".join(hand)}
        if (sharing := max(users[card] for card in hand)) > 1:
            variable = next((n for n in _SHARE_VARIABLES if n in os.environ), _SHARE_VARIABLES[0])
            share = float(os.environ.get(variable, _MEMORY_SHARE)) / sharing
            environment |= {variable: f"{share:.4f}", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        environments.append(environment)
    return environments


def _visible_cards() -> list[str]:
    """List them without starting JAX, which would reserve their memory for the caller."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        cards = visible.replace(" ", "").split(",")
        return list(takewhile(lambda card: card not in ("", "-1", "NoDevFiles"), cards))
    if shutil.which("nvidia-smi") is None:
        return []
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return re.findall(r"^GPU (\d+):", listed.stdout, re.MULTILINE)

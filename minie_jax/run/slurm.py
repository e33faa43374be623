"""Running the shards of an inference as a Slurm job array, through submitit."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jax

from minie_jax.options import JOB_CPUS, JOB_GIGABYTES, JOB_MINUTES
from minie_jax.run.folder import RunFolder
from minie_jax.run.infer import plan
from minie_jax.run.merge import merge
from minie_jax.run.plan import Run
from minie_jax.run.resources import Resources, share_cards
from minie_jax.run.sampling import carry_out
from minie_jax.run.storage import STUDY, read_study, write_study
from omicnets.compute.devices import require_gpus
from omicnets.errors import InputError, require_extra, require_whole_number
from omicnets.io.files import PathLike
from omicnets.io.matrices import MatrixSource
from omicnets.runs.records import LOGS, SHARDS

_MOST_REQUEUES = 50
_WARNING_SECONDS = 20  # a job saves as it goes, so it only needs the time to requeue itself
_POLLING_SECONDS = 10
_LOCAL_MINUTES = 10**6


@dataclass(frozen=True)
class Submission:
    """The jobs of a run. The last merges the shards into `out`, once they have all succeeded."""

    out: Path
    jobs: list[Any]  # submitit's
    on_slurm: bool

    def wait(self) -> None:
        """Wait for the result, which `minie_jax.load(out)` then reads."""
        # submitit would ask sacct, which not every cluster has.
        while self.on_slurm and _is_queued(self.jobs[-1].job_id):
            time.sleep(_POLLING_SECONDS)
        for job in self.jobs:
            vanished = self.on_slurm and not job.paths.result_pickle.exists()
            if vanished or (fault := job.exception()) is not None:
                said = None if vanished else re.search(r"InputError: (.*)", str(fault))
                raise InputError(
                    f"Job {job.job_id} failed or was cancelled: see {job.paths.stderr}. "
                    f"{said[1] + ' ' if said else ''}"
                    "The same command goes on from the shards' checkpoints."
                )


def _is_queued(job: str) -> bool:
    """Ask Slurm. If it does not answer, the job may still be there."""
    asked = subprocess.run(["squeue", "-h", "-j", job], capture_output=True, text=True, check=False)
    return bool(asked.stdout.strip() or (asked.returncode and "Invalid job id" not in asked.stderr))


def submit(
    data: MatrixSource,
    *,
    shards: int,
    out: PathLike,
    partition: str | None = None,
    merge_partition: str | None = None,
    cpus: int = JOB_CPUS,
    gpus: int = 0,
    gigabytes: int = JOB_GIGABYTES,
    minutes: int = JOB_MINUTES,
    sbatch: Mapping[str, str] | None = None,
    local: bool = False,
    **options: Any,
) -> Submission:
    """Check the inputs here, and then queue a job for each shard and one that merges them.

    A job that is pre-empted or runs out of time is requeued, and goes on from its checkpoint.

    Parameters
    ----------
    data, **options
        As for `infer`. `samples` is needed.
    shards
        The number of jobs that share the chains.
    out
        The result's folder, which the nodes must see. It gains `shards` and `logs`.
    partition, cpus, gpus, gigabytes, minutes
        What each job asks for. One that does not get its GPUs stops.
    merge_partition
        The partition of the merging job, which asks for no GPU. By default, that of the others.
    sbatch
        Further options of sbatch, such as `{"account": "lab"}`. `mem-per-cpu` replaces `gigabytes`.
    local
        Run the jobs on this machine, all at once, and return when the merge has started.

    Returns
    -------
    Submission
        Its `jobs` are submitit's, and its `wait` returns when the result is in `out`.

    Examples
    --------
    >>> queued = submit("cells.h5ad", chains=28, samples=200, shards=4, out="run")  # doctest: +SKIP
    >>> queued.wait()  # doctest: +SKIP
    """
    submitit = require_extra("submitit", "cluster")
    if not local and shutil.which("sbatch") is None:
        raise InputError("This machine has no sbatch. Submit from a login node, or add --local.")
    if options.get("shard") is not None:
        raise InputError("Each job gets its own --shard. Give only their number, with --shards.")
    if any(options.get(name) for name in ("moves", "terms", "evidence")):
        raise InputError(
            "Jobs cannot carry moves of your own, nor terms or evidence. "
            "Call infer with shard= in each."
        )
    resources = Resources(
        partition,
        require_whole_number("--cpus", cpus, least=1),
        require_whole_number("--gpus", gpus, least=0),
        require_whole_number("--gigabytes", gigabytes, least=1),
        require_whole_number("--minutes", minutes, least=1),
        {name.lstrip("-").replace("_", "-"): value for name, value in (sbatch or {}).items()},
    )
    shards = require_whole_number("--shards", shards, least=1)
    environments = share_cards(shards, gpus) if local else [{}] * shards
    options["shard"] = f"1/{shards}"
    run = plan(data, **options)
    if local or resources.memory:
        run.require_memory(None if local else resources.memory)
    task = _Task(Path(out).absolute(), shards, run.schedule.samples, options.get("force", False))
    task.stage(run)

    def executor(needs: Resources, **more: Any) -> Any:
        if local:
            chosen = submitit.LocalExecutor(task.out / LOGS)
            chosen.update_parameters(timeout_min=_LOCAL_MINUTES)
        else:
            chosen = submitit.SlurmExecutor(task.out / LOGS, max_num_timeout=_MOST_REQUEUES)
            parameters = needs.slurm_parameters(**more)
            chosen.update_parameters(
                job_name="minie", signal_delay_s=_WARNING_SECONDS, **parameters
            )
        return chosen

    try:
        tasks = [
            replace(task, shard=n, gpus=gpus, environment=own)
            for n, own in enumerate(environments, 1)
        ]
        jobs = executor(resources, requeue=True).submit_array(tasks)
        if local:
            Submission(task.out, jobs, on_slurm=False).wait()
        after = "afterok:" + jobs[0].job_id.partition("_")[0]
        waiting = {"dependency": after, "kill-on-invalid-dep": "yes"}
        last = executor(resources.for_merging(merge_partition), **waiting)
        try:
            return Submission(task.out, [*jobs, last.submit(task)], on_slurm=not local)
        except submitit.core.utils.FailedJobError as fault:
            raise InputError(
                f"Slurm took the shards, but refused the job that merges them: {_reason(fault)} "
                f"When they end, run minie merge on {task.out / SHARDS}/*. If the partition takes "
                "only jobs with GPUs, name another with --merge-partition next time."
            ) from fault
    except submitit.core.utils.FailedJobError as fault:
        raise InputError(f"Slurm refused the job: {_reason(fault)}") from fault


def _reason(fault: Exception) -> str:
    return str(fault).strip().splitlines()[0].rstrip(".") + "."


@dataclass(frozen=True)
class _Task:
    """A job: one shard, or with no number, the merge."""

    out: Path
    shards: int
    samples: int | None
    force: bool
    shard: int | None = None
    gpus: int = 0
    environment: Mapping[str, str] = field(default_factory=dict)

    def stage(self, run: Run) -> None:
        """Check the folders of the run and its shards, and leave the run where the jobs find it."""
        whole = RunFolder(self.out, run.rescheduled(shards=1), force=self.force)
        for shard, folder in enumerate(self._folders(), 1):
            RunFolder(folder, run.rescheduled(shard=shard), force=self.force)
        with whole.keep(STUDY) as staged:
            write_study(staged, whole.run)
        # Who can write the jobs' pickles can run code.
        (self.out / LOGS).mkdir(mode=0o700, exist_ok=True)

    def __call__(self) -> None:
        os.environ.update(self.environment)  # JAX reads it when it first computes
        if self.shard is None:
            jax.config.update("jax_platforms", "cpu")
            merge(self._folders(), out=self.out, force=self.force)
        else:
            require_gpus(self.gpus)
            run, problem = read_study(self.out / STUDY)
            run = run.rescheduled(shard=self.shard, shards=self.shards, samples=self.samples)
            out = self._folders()[self.shard - 1]
            carry_out(run, out, force=self.force, quiet=False, problem=problem)

    def _folders(self) -> list[Path]:
        return [self.out / SHARDS / f"{n + 1}-of-{self.shards}" for n in range(self.shards)]

    def checkpoint(self) -> Any:
        """Tell submitit to requeue the job as it is."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)

"""Running the shards of an inference as a Slurm job array, through submitit."""

import shutil
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from minie_jax import defaults
from minie_jax.folder import STUDY, checked_folder
from minie_jax.inference import plan
from minie_jax.merging import merge
from minie_jax.planning import Run
from minie_jax.running import carry_out
from omicnets.errors import InputError, require_extra, require_whole_number
from omicnets.io.matrices import MatrixSource
from omicnets.io.rows import PathLike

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
            if vanished or job.exception() is not None:
                raise InputError(
                    f"Job {job.job_id} failed or was cancelled: see {job.paths.stderr}. "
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
    cpus: int = defaults.JOB_CPUS,
    gpus: int = 0,
    gigabytes: int = defaults.JOB_GIGABYTES,
    minutes: int = defaults.JOB_MINUTES,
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
        What each job asks for.
    sbatch
        Further options of sbatch, such as `{"account": "lab"}`.
    local
        Run the jobs on this machine, all at once, and return when the merge has started.
    """
    submitit = require_extra("submitit", "cluster")
    if not local and shutil.which("sbatch") is None:
        raise InputError("This machine has no sbatch. Submit from a login node, or add --local.")
    if options.get("shard") is not None:
        raise InputError("Each job gets its own --shard. Give only their number, with --shards.")
    if options.get("moves"):
        raise InputError("Jobs cannot carry moves of your own. Call infer with shard= in each.")
    resources = {
        "cpus_per_task": require_whole_number("--cpus", cpus, least=1),
        "mem_gb": require_whole_number("--gigabytes", gigabytes, least=1),
        "timeout_min": require_whole_number("--minutes", minutes, least=1),
        **({"gpus_per_node": gpus} if require_whole_number("--gpus", gpus, least=0) else {}),
    }
    first = f"1/{require_whole_number('--shards', shards, least=1)}"
    run = plan(data, **options | {"shard": first}).rescheduled(shards=1)
    force = options.get("force", False)
    out = Path(out).absolute()
    with checked_folder(out, run, force=force).keep(STUDY) as staged:
        run.save(staged)

    (out / "logs").mkdir(mode=0o700, exist_ok=True)  # who can write the jobs' pickles can run code
    executor = submitit.AutoExecutor(
        out / "logs", "local" if local else "slurm", slurm_max_num_timeout=_MOST_REQUEUES
    )
    executor.update_parameters(
        name="minie",
        **resources | ({"timeout_min": _LOCAL_MINUTES} if local else {}),
        slurm_partition=partition,
        slurm_signal_delay_s=_WARNING_SECONDS,
        slurm_additional_parameters={"requeue": True, **(sbatch or {})},
    )
    task = _Task(out, shards, run.schedule.samples, force)
    try:
        jobs = executor.map_array(task, range(1, shards + 1))
        if local:
            Submission(out, jobs, on_slurm=False).wait()
        after = "afterok:" + jobs[0].job_id.partition("_")[0]
        waiting = {"dependency": after, "kill-on-invalid-dep": "yes"}
        executor.update_parameters(slurm_additional_parameters={**(sbatch or {}), **waiting})
        return Submission(out, [*jobs, executor.submit(task, None)], on_slurm=not local)
    except submitit.core.utils.FailedJobError as fault:
        raise InputError(f"Slurm refused the job: {str(fault).strip().splitlines()[0]}") from fault


@dataclass(frozen=True)
class _Task:
    """A job: one shard, or with no number, the merge."""

    out: Path
    shards: int
    samples: int | None
    force: bool

    def __call__(self, shard: int | None) -> None:
        folders = [self.out / "shards" / f"{n + 1}-of-{self.shards}" for n in range(self.shards)]
        if shard is None:
            merge(folders, out=self.out, force=self.force)
        else:
            run = Run.load(self.out / STUDY)
            run = run.rescheduled(shard=shard, shards=self.shards, samples=self.samples)
            carry_out(run, folders[shard - 1], force=self.force, quiet=False)

    def checkpoint(self, shard: int | None) -> Any:
        """Tell submitit to requeue the job as it is."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, shard)

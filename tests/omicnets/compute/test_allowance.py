import pytest

from omicnets import InputError
from omicnets.compute import allowance
from omicnets.io.results import write_text
from omicnets.io.sizes import require_memory

LAYOUTS = {
    "version 2": {
        "membership": "0::/slurm/job_7/step_0/task_0",
        "slurm/job_7/memory.max": "2000000000",
        "slurm/job_7/cpu.max": "100000 100000",
        "slurm/job_7/step_0/task_0/memory.max": "max",
        "slurm/job_7/step_0/task_0/cpu.max": "max 100000",
        "slurm/job_8/memory.max": "5",
    },
    "version 1": {
        "membership": "5:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7\n2:cpuset:/\n0::/",
        "memory/slurm/job_7/memory.limit_in_bytes": "2000000000",
        "memory/slurm/job_7/step_0/memory.limit_in_bytes": "9223372036854771712",
        "cpu/cpu.cfs_quota_us": "-1",
        "cpu/cpu.cfs_period_us": "100000",
        "cpu/slurm/job_7/cpu.cfs_quota_us": "50000",
        "cpu/slurm/job_7/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=list(LAYOUTS))
def test_memory_and_cores_are_the_jobs_and_not_the_nodes(tmp_path, monkeypatch, files):
    monkeypatch.setattr(allowance, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(allowance, "_CGROUPS", tmp_path)
    monkeypatch.setattr(allowance.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert allowance.allowed_cores() == 64
    require_memory(2.5e9, "It", "")
    for name, text in files.items():
        write_text(tmp_path / name, text + "\n")
    assert (allowance.allowed_memory(), allowance.allowed_cores()) == (2e9, 1)
    with pytest.raises(InputError, match=r"2\.5 GB, and this machine or job has 2\.0"):
        require_memory(2.5e9, "It", "")

"""What jobs ask for, seen through stand-ins for sbatch and nvidia-smi."""

import os
import re
import subprocess
import sys

import jax
import pytest

import minie_jax
from minie_jax.run.resources import share_cards
from omicnets import InputError

SBATCH = """#!/bin/sh
cat "$1" > "$(dirname "$0")/job$(ls "$(dirname "$0")" | grep -c job)"
echo Submitted batch job 7
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    cards = "#!/bin/sh\nprintf 'GPU 0: A (UUID: a)\\nGPU 1: B (UUID: b)\\n'"
    for name, text in {"sbatch": SBATCH, "srun": "", "nvidia-smi": cards}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return folder


@pytest.fixture
def submit(motif, tmp_path, programs):
    def submitted(**options):
        usual = {"shards": 2, "samples": 10, "out": tmp_path / "out", "quiet": True}
        return minie_jax.submit(**motif.inputs() | usual | options)

    return submitted


def asked(script):
    return dict(re.findall(r"^#SBATCH --([\w-]+)=?(.*)", script.read_text(), re.MULTILINE))


def test_srun_gets_the_cores_and_the_merge_gets_no_gpu(submit, programs):
    submit(cpus=6, gpus=2, partition="gpu", merge_partition="cpu", sbatch={"gres": "gpu:a100:2"})
    array, merge = asked(programs / "job0"), asked(programs / "job1")
    wanted = {"cpus-per-task": "6", "gpus-per-node": "2", "mem": "16G", "partition": "gpu"}
    assert wanted.items() <= array.items()
    assert re.search(r"^srun .* --cpus-per-task=6 ", (programs / "job0").read_text(), re.MULTILINE)
    assert (merge["partition"], merge["dependency"]) == ("cpu", "afterok:7")
    assert not {"gres", "gpus-per-node"} & {*merge}


def test_options_of_sbatch_replace_ours(submit, programs):
    submit(sbatch={"mem-per-cpu": "2G", "cpus_per_task": "3"})
    for script in (programs / "job0", programs / "job1"):
        assert (asked(script)["mem-per-cpu"], asked(script).get("mem")) == ("2G", None)
        assert re.findall(r"--cpus-per-task=(\d+)", script.read_text()) == ["3", "3"]


def test_chains_must_fit_the_job_and_not_the_login_node(submit, programs):
    with pytest.raises(InputError, match=r"job has 1\.1"):
        submit(chains=100_000, gigabytes=1)
    submit(chains=10**7, gigabytes=1_000)
    assert asked(programs / "job0")["mem"] == "1000G"


def test_local_jobs_keep_to_the_callers_cards_and_share_their_memory(programs, monkeypatch):
    assert share_cards(2, 1) == [{"CUDA_VISIBLE_DEVICES": "0"}, {"CUDA_VISIBLE_DEVICES": "1"}]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, GPU-7f")
    jobs = share_cards(3, 1)
    assert [job["CUDA_VISIBLE_DEVICES"] for job in jobs] == ["5", "GPU-7f", "5"]
    assert [job.get("XLA_PYTHON_CLIENT_MEM_FRACTION") for job in jobs] == ["0.3750", None, "0.3750"]
    for hidden in ("", "-1", "3"):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
        with pytest.raises(InputError, match="are visible here"):
            share_cards(1, 2)


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="needs a machine with no GPU")
def test_a_job_that_gets_no_gpu_stops(submit, infer_motif, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="asked for 1 GPU, but JAX finds 0"):
        submit(gpus=1, local=True, shards=1)
    assert not (tmp_path / "out" / "shards").exists()
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    with pytest.raises(InputError, match="JAX finds 0"):
        infer_motif()


def test_checking_a_run_starts_no_device(motif, tmp_path):
    """The caller would reserve a card, and a job could no longer choose its own."""
    motif.save(tmp_path)
    script = (
        "import jax, minie_jax.run.slurm\n"
        "minie_jax.run.infer.plan('expression.csv', obs='samples.csv', quiet=True)\n"
        "jax.config.update('jax_num_cpu_devices', 2)"  # which fails once JAX has started
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)

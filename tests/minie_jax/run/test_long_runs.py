"""Checkpoints, shards, devices and jobs. However a run is cut up, its result is the same."""

import errno
import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import minie_jax
import pgrn
from minie_jax.cli import app
from minie_jax.run import plan as planning
from minie_jax.run import sampling as running
from minie_jax.run.folder import RunFolder
from minie_jax.run.infer import plan
from minie_jax.run.storage import write_checkpoint
from omicnets import InputError, Network

FILES = "expression.csv --obs samples.csv --metabolites metabolites.csv --reactions reactions.tsv"
INFER = f"{FILES} --chains 4 --samples 60 --quiet".split()
MINIE = Path(sys.executable).with_name("minie")


@pytest.fixture(scope="module", autouse=True)
def blank_reports():
    """Drawing would take longer than sampling here. The commands below still draw theirs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("minie_jax.run.report.render_report", lambda _: "")
        yield


@pytest.fixture(scope="module")
def whole(motif_result):
    return motif_result


@pytest.fixture(scope="module")
def shards(infer_motif, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("shard") for _ in range(3)]
    for number, folder in enumerate(folders, 1):
        infer_motif(shard=f"{number}/3", out=folder)
    return folders


@pytest.fixture
def inputs(motif, tmp_path, monkeypatch):
    motif.save(tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_same(folder, result, atol=1e-6):
    tables = [
        n.edges.set_index(["source", "target"]) for n in (Network.load(folder), result.network)
    ]
    pd.testing.assert_frame_equal(*tables, check_like=True, check_dtype=False, rtol=0, atol=atol)


def resumed_from(folder):
    return json.loads(Path(folder, "run.json").read_text())["resumed_from"]


def test_a_full_disk_leaves_a_checkpoint_to_go_on_from(infer_motif, whole, tmp_path, monkeypatch):
    steps = []

    def save_until_full(path, checkpoint):
        steps.append(checkpoint.step)
        if len(steps) == 7:
            path.write_bytes(b"PK")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_checkpoint(path, checkpoint)

    monkeypatch.setattr("minie_jax.run.folder.write_checkpoint", save_until_full)
    with pytest.raises(InputError, match=r"Make room\. The same command goes on"):
        infer_motif(out=tmp_path)
    with pytest.raises(InputError, match="has not finished"):
        minie_jax.load(tmp_path)
    with pytest.raises(InputError, match="holds another run"):
        infer_motif(out=tmp_path, seed=1)
    infer_motif(out=tmp_path)
    assert (resumed_from(tmp_path), len(set(steps))) == (steps[5], 10)
    assert_same(tmp_path, whole, atol=0)


def test_a_killed_command_goes_on(inputs, whole):
    command = [MINIE, "infer", *INFER, "--out", "out"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not Path("out/checkpoint.npz").exists():
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    assert not Path("out/run.json").exists()
    assert CliRunner().invoke(app, command[1:]).exit_code == 0
    assert resumed_from("out") > 0
    assert_same("out", whole, atol=0)


def test_an_overlapping_job_neither_sets_the_chains_back_nor_spoils_the_result(
    infer_motif, whole, tmp_path, monkeypatch
):
    save, steps = RunFolder.save_checkpoint, []

    def overlapped(folder, checkpoint):
        if not steps:
            monkeypatch.setattr(RunFolder, "save_checkpoint", save)
            infer_motif(out=tmp_path)
        save(folder, checkpoint)
        steps.append((checkpoint.step, minie_jax.load(tmp_path).chains.step))

    monkeypatch.setattr(RunFolder, "save_checkpoint", overlapped)
    infer_motif(out=tmp_path)
    assert steps == [(step, 100) for step in range(10, 101, 10)]
    assert_same(tmp_path, whole, atol=0)


def test_chains_of_another_model_are_never_continued_or_pooled(
    infer_motif, shards, tmp_path, monkeypatch
):
    earlier = infer_motif(samples=20, out=tmp_path / "out")
    for module in (planning, running):
        monkeypatch.setattr(module, "MODEL_VERSION", "upgraded")
    for samples in (20, 40):
        with pytest.raises(InputError, match="another version of the model"):
            infer_motif(samples=samples, out=tmp_path / "out")
    assert infer_motif(samples=20, out=tmp_path / "out", force=True).record["resumed_from"] == 0
    infer_motif(shard="3/3", out=tmp_path / "shard")
    with pytest.raises(InputError, match="different versions"):
        minie_jax.merge([*shards[:2], tmp_path / "shard"])
    with pytest.raises(InputError, match="since this run was submitted"):
        running.carry_out(earlier.run, None, force=False, quiet=True)


def test_an_edit_of_the_model_is_another_version(tmp_path):
    shutil.copytree(Path(minie_jax.__file__).parent, tmp_path / "minie_jax")

    def version():
        return runpy.run_path(tmp_path / "minie_jax/run/versioning.py")["MODEL_VERSION"]

    for name, is_same in [("run/report.py", True), ("model/terms.py", False)]:
        with (tmp_path / "minie_jax" / name).open("a") as file:
            file.write("CHANGED = 1\n")
        assert (version() == planning.MODEL_VERSION) == is_same


def test_moves_that_differ_in_any_value_are_other_runs(motif):
    def scaled(key, state, log_posterior, by):
        return state._replace(log_parameters=state.log_parameters * by)

    def closing_over(by):
        return lambda key, state, log_posterior: scaled(key, state, log_posterior, by)

    def planned(move):
        run = plan(**motif.inputs(), moves=[move], quiet=True)
        return (
            run.identity,
            run.checked.extensions.moves,
        )  # by which a process finds its compiled program

    for make in (closing_over, lambda by: partial(scaled, by=by * np.linspace(1, 2, 10))):
        one, again, other = (planned(make(by)) for by in (0.5, 0.5, 0.5 + 1e-9))
        assert one == again
        assert (one[0] == other[0], one[1] == other[1]) == (False, False)


def test_force_keeps_to_the_replaced_run(infer_motif, motif, tmp_path):
    result = infer_motif(samples=20, out=tmp_path)
    minie_jax.predict(result, knockout="G1", out=tmp_path / "predictions" / "G1-off", quiet=True)
    before = {file: file.read_bytes() for file in tmp_path.glob("*.*")}
    for given in ({"genes": tmp_path / "genes.tsv"}, {"prior": tmp_path}):
        with pytest.raises(InputError, match="overwrite the input"):
            infer_motif(**given, out=tmp_path, force=True)
    with pytest.raises(InputError, match="overwrite the input"):
        infer_motif(samples=20, genes=tmp_path / "genes.tsv").save(tmp_path, force=True)
    with pytest.raises(InputError, match="that is predicted from"):
        minie_jax.predict(tmp_path, knockout="G1", out=tmp_path, force=True, quiet=True)
    assert {file: file.read_bytes() for file in before} == before
    shutil.copytree(tmp_path, shorter := tmp_path.with_name("shorter"))
    infer_motif(samples=10, out=shorter, force=True)
    assert (resumed_from(shorter), (shorter / "predictions").exists()) == (0, False)
    quick = {"obs": motif.samples, "pseudotime": "pca", "nulls": 0, "resamples": 0, "quiet": True}
    pgrn.infer(motif.expression, genes=tmp_path / "genes.tsv", **quick, out=tmp_path, force=True)
    left = sorted(file.name for file in tmp_path.iterdir())
    assert left == ["edges.tsv", "genes.tsv", "pseudotime.tsv", "report.html", "run.json"]


def test_more_samples_extend_a_run_and_fewer_are_refused(infer_motif, whole, tmp_path):
    infer_motif(samples=23, out=tmp_path)
    infer_motif(out=tmp_path)
    assert resumed_from(tmp_path) == 63
    assert_same(tmp_path, whole)
    loaded = minie_jax.load(tmp_path)
    np.testing.assert_array_equal(loaded.draws["parents"], whole.draws["parents"])
    pd.testing.assert_frame_equal(loaded.trajectories, whole.trajectories)
    with pytest.raises(InputError, match="with 60 samples"):
        infer_motif(samples=30, out=tmp_path)
    (tmp_path / "checkpoint.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match="damaged"):
        infer_motif(samples=70, out=tmp_path)


def test_merged_shards_are_one_run_and_can_be_extended(infer_motif, shards, whole, tmp_path):
    run = CliRunner().invoke(app, ["merge", *map(str, shards[::-1]), "--out", str(tmp_path)])
    assert run.exit_code == 0
    assert_same(tmp_path, whole)
    np.testing.assert_array_equal(minie_jax.load(tmp_path).by_chain, whole.by_chain)
    infer_motif(samples=70, out=tmp_path)
    assert resumed_from(tmp_path) == 100
    assert_same(tmp_path, infer_motif(samples=70))


def test_merge_takes_each_shard_of_one_run_once(infer_motif, motif, shards, tmp_path):
    with pytest.raises(InputError, match="missing: 1/3, 3/3"):
        minie_jax.merge(shards[1:2])
    with pytest.raises(InputError, match="2/3 is repeated"):
        minie_jax.merge([*shards, shards[1]])
    infer_motif(motif.expression * 1.01, shard="3/3", out=tmp_path)
    with pytest.raises(InputError, match=r"another run .* their data"):
        minie_jax.merge([*shards[:2], tmp_path])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shard": "0/2"}, "from 1 to N"),
        ({"shard": "1/5"}, "as many --chains"),
        ({"shard": "1/2", "samples": None}, "--samples"),
    ],
)
def test_impossible_shards_are_refused(infer_motif, options, message):
    with pytest.raises(InputError, match=message):
        infer_motif(**options)


def test_chains_spread_over_three_devices(inputs, whole):
    devices = os.environ | {"JAX_NUM_CPU_DEVICES": "3"}
    subprocess.run([MINIE, "infer", *INFER, "--out", "out"], env=devices, check=True)
    assert json.loads(Path("out/run.json").read_text())["device"].startswith("3 × cpu")
    assert_same("out", whole, atol=1e-4)


def test_local_jobs_run_the_shards_and_merge_them(inputs, whole):
    options = ["--shards", "2", "--local", "--out", "out"]
    subprocess.run([MINIE, "submit", *INFER, *options], check=True)
    assert sorted(path.name for path in Path("out/shards").iterdir()) == ["1-of-2", "2-of-2"]
    assert_same("out", whole)

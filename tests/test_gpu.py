import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minie_jax
from midne_jax.workflow.demo import write_demo
from omicnets.compute.devices import on_cpu

pytestmark = pytest.mark.gpu

INFER = "infer expression.csv --obs samples.csv --metabolites metabolites.csv --chains 4"


def on_both(folder, package, options, file="edges.tsv", keys=("source", "target")):
    """Run a command on each device. A process has only one default device, so each gets its own."""
    assert not on_cpu(), "JAX finds no GPU"
    tables = []
    for out, device in (("gpu", {}), ("cpu", {"JAX_PLATFORMS": "cpu"})):
        command = [sys.executable, "-c", f"from {package}.cli import app; app()", *options.split()]
        environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} | device
        subprocess.run([*command, "--out", out], cwd=folder, env=environment, check=True)
        tables.append(pd.read_csv(folder / out / file, sep="\t", index_col=keys).sort_index())
    return tables


@pytest.mark.parametrize(
    ("times", "options"),
    [
        pytest.param(11, "--warmup 10 --samples 10", id="exact"),
        pytest.param(100, "--warmup 10 --samples 10 --bulk", id="by_features"),
        pytest.param(11, "--warmup 100 --samples 100 --preset paper", id="paper"),
    ],
)
def test_minie(tmp_path, times, options):
    minie_jax.simulate_motif(seed=1, cells=30, times=times).save(tmp_path)
    gpu, cpu = on_both(tmp_path, "minie_jax", f"{INFER} {options}")
    # Both draw the same random numbers, so short chains differ only by rounding.
    assert cpu["score"].between(0.01, 0.99).any()
    np.testing.assert_allclose(gpu["score"], cpu["score"], atol=1e-3)
    np.testing.assert_array_equal(gpu["sign"], cpu["sign"])


def test_minie_with_a_known_network(tmp_path, regulons):
    for name in ("data", "obs"):
        regulons.inputs[name].to_csv(tmp_path / f"{name}.csv")
    regulons.known.to_csv(tmp_path / "known.csv", index=False)
    options = "infer data.csv --obs obs.csv --bulk --known known.csv --warmup 10 --samples 20"
    gpu, cpu = on_both(tmp_path, "minie_jax", options)
    # The learned odds differ by single precision, which may part the chains.
    assert (
        (gpu["score"] - cpu["score"]).abs() < 0.02 + 5 * np.hypot(gpu["error"], cpu["error"])
    ).all()


def test_minies_screen(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored" / "format-4" / "minie", tmp_path / "run")
    options = "predict run --all --toward M1_supplied"
    gpu, cpu = on_both(tmp_path, "minie_jax", options, "screen.tsv", ("name", "action"))
    np.testing.assert_allclose(gpu["restored"], cpu["restored"], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("options", ["", "--preset paper", "--divergence energy --lambda 0"])
def test_pgrn(tmp_path, options):
    minie_jax.simulate_motif(seed=1, cells=60).save(tmp_path)
    gpu, cpu = on_both(tmp_path, "pgrn", f"infer expression.csv --obs samples.csv {options}")
    pd.testing.assert_frame_equal(gpu, cpu, rtol=1e-4, atol=1e-5)


def test_midne(tmp_path):
    project = write_demo(tmp_path)
    stages = project.read_text().partition("[embed]")[0]
    project.write_text(stages.replace("[walk]", "[walk]\ntop = 0"))
    gpu, cpu = on_both(
        project.parent, "midne_jax", "run project.toml", "scores.tsv", ("seed", "node")
    )
    pd.testing.assert_frame_equal(gpu, cpu, rtol=0, atol=1e-5)

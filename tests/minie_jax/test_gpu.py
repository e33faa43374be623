import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import minie_jax
from omicnets.runtime import on_cpu

pytestmark = pytest.mark.gpu

INFER = "infer expression.csv --obs samples.csv --metabolites metabolites.csv --chains 4"


def edges_of(folder, options, out, **environment):
    """Run the command in a process of its own, since a process has only one default device."""
    command = [sys.executable, "-c", "from minie_jax.cli import app; app()"]
    command += [*INFER.split(), *options.split(), "--out", out]
    shared_gpu = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    subprocess.run(command, cwd=folder, env=os.environ | shared_gpu | environment, check=True)
    edges = pd.read_csv(folder / out / "edges.tsv", sep="\t", index_col=["source", "target"])
    return edges.sort_index()


@pytest.mark.parametrize(
    ("times", "options"),
    [
        pytest.param(11, "--warmup 10 --samples 10", id="exact"),
        pytest.param(100, "--warmup 10 --samples 10 --bulk", id="by_features"),
        pytest.param(11, "--warmup 100 --samples 100 --preset paper", id="paper"),
    ],
)
def test_a_gpu_gives_the_scores_of_a_cpu(tmp_path, times, options):
    assert not on_cpu(), "JAX finds no GPU"
    minie_jax.simulate_motif(seed=1, cells=30, times=times).save(tmp_path)
    gpu = edges_of(tmp_path, options, "gpu")
    cpu = edges_of(tmp_path, options, "cpu", JAX_PLATFORMS="cpu")
    # Both draw the same random numbers, so short chains differ only by rounding.
    assert cpu["score"].between(0.01, 0.99).any()
    np.testing.assert_allclose(gpu["score"], cpu["score"], atol=1e-3)
    np.testing.assert_array_equal(gpu["sign"], cpu["sign"])

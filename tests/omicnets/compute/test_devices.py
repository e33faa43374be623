import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from omicnets.compute import batching, devices
from omicnets.runs.progress import progress


@pytest.mark.parametrize("most", [1, 3, 7, 100])
def test_blocks_change_no_value(most):
    rows = np.arange(14.0).reshape(7, 2)
    mapped = batching.vmap_in_blocks(lambda row, shift: {"sum": row.sum() + shift}, most)
    np.testing.assert_array_equal(
        mapped(jnp.array(rows), jnp.arange(7))["sum"], 5 * np.arange(7) + 1
    )


def test_every_core_can_factor_batches_at_once_in_double_precision():
    factor = jax.jit(jax.vmap(batching.one_matrix_at_a_time(jnp.linalg.cholesky)))
    batches = [np.tile(4 * np.eye(100), (20, 1, 1))] * 20
    with devices.workers(devices.worker_count()) as side_by_side:
        roots = np.array(side_by_side(factor, batches))
    assert roots.dtype == np.float64
    assert (roots == 2 * np.eye(100)).all()
    assert not jax.config.jax_enable_x64


def test_progress_in_a_log_says_how_long_is_left(monkeypatch, capsys):
    clock = iter([0.0, 1.0, 30.0])
    with monkeypatch.context() as patch:
        patch.setattr("omicnets.runs.progress.monotonic", lambda: next(clock))
        with progress("Work", 100) as report:
            report(1)
            report(25)
    assert capsys.readouterr().err == "Work: 25%, 0:01:30 left\n"


def test_commands_start_light_and_kernels_need_no_anndata():
    program = (
        "import sys, minie_jax.cli, omicnets.cli\n"
        "assert not {'jax', 'pandas'} & set(sys.modules)\n"
        "import jax, minie_jax.run.infer\n"
        "assert not {'anndata', 'scanpy', 'matplotlib'} & set(sys.modules)\n"
        "assert not jax.config.jax_enable_x64"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

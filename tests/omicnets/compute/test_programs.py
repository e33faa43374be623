import os
import subprocess
import sys

import jax
import numpy as np

from omicnets.compute import programs


def test_a_program_is_traced_again_only_for_new_shapes():
    traced = []

    def step(by, state):
        traced.append(state["x"].shape)
        return {"x": state["x"] + by}

    def run(size, by):
        arguments = np.float32(by), {"x": np.ones(size, dtype=np.float32)}
        return programs.program_for(step, *arguments, jax.devices())(*arguments)["x"].tolist()

    assert [run(2, 2), run(2, 3), run(3, 2)] == [[3, 3], [4, 4], [3, 3, 3]]
    assert traced == [(2,), (3,)]


def test_a_command_mends_a_damaged_compiled_program(tmp_path):
    script = (
        "from omicnets.runs.commands import jax_command\n"
        "with jax_command():\n"
        "    import jax\n"
        "    print(jax.jit(lambda x: 2 * x)(21))"
    )
    cache = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    cache["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

    def run():
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, env=os.environ | cache, capture_output=True, check=True)
        assert (done.stdout, done.stderr) == (b"42\n", b"")
        return max(tmp_path.glob("*-cache"))

    run().write_bytes(b"damaged")
    assert run().read_bytes() != b"damaged"

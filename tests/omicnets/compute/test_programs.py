import os
import subprocess
import sys

import jax
import numpy as np
import pytest

from omicnets.compute import programs


@pytest.fixture
def cache_folder(tmp_path):
    jax.config.update("jax_compilation_cache_dir", str(tmp_path))
    yield tmp_path
    jax.config.update("jax_compilation_cache_dir", None)


def test_a_program_is_traced_again_only_for_new_shapes_or_source(cache_folder, monkeypatch):
    traced = []

    def step(by, state):
        traced.append(state["x"].shape)
        return {"x": state["x"] + by}, state["x"].sum()

    def run(size, source):
        monkeypatch.setattr(programs, "_source_digest", lambda _: source)
        state = {"x": np.ones(size, dtype=np.float32)}
        state, (total,) = programs.Stepper(step).compile((2.0,), state)(state)
        return state["x"].tolist(), total

    assert run(2, "old") == run(2, "old") == run(2, "new") == ([3, 3], 2)
    assert run(3, "new") == ([3, 3, 3], 3)
    assert traced == [(2,), (2,), (3,)]
    assert len(list(cache_folder.glob("traced-*"))) == 3
    for damage in (b"", b"garbage", b"\0" * 5_000):
        for file in cache_folder.glob("traced-*"):
            file.write_bytes(file.read_bytes()[:200] * bool(damage) + damage)
        traced.clear()
        assert run(2, "old") == run(2, "old") == ([3, 3], 2)
        assert traced == [(2,)]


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

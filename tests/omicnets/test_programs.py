import jax
import numpy as np
import pytest

from omicnets import programs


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

"""What a result folder's archives hold, and that a result is read and not fitted again."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import minie_jax
from minie_jax.run import storage
from omicnets.runs.archives import read_plain_values

ROOT = Path(__file__).parents[3]
NEWEST = max((ROOT / "tests" / "stored").iterdir())


@pytest.fixture(scope="module")
def saved(infer_motif, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    return folder, infer_motif(samples=10, out=folder)


def entries(path):
    record = read_plain_values(path)
    record |= record.get("chains", {})
    return {
        name: set(part) if isinstance(part, dict) and "$table" not in part else set()
        for name, part in record.items()
        if name != "knockouts"
    }


@pytest.mark.parametrize("archive", [storage.STUDY, storage.CHECKPOINT])
def test_what_is_written_is_the_newest_format_as_the_manual_states_it(saved, archive):
    written = entries(saved[0] / archive)
    assert written == entries(NEWEST / "minie" / archive)
    stated = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "formats.md").read_text()))
    settings = {"options", "hyperparameters"}  # which the method's page describes
    assert set(written).union(*(written[name] for name in set(written) - settings)) <= stated


def test_the_manual_states_what_a_known_network_adds():
    written = entries(NEWEST / "minie-known" / storage.STUDY)["knowledge"]
    assert written == set(storage._ENTRIES["knowledge"].split())
    assert written <= set(re.findall(r"`(\w+)`", (ROOT / "docs" / "formats.md").read_text()))


def test_a_result_is_read_back_without_fitting_anything(saved, monkeypatch):
    monkeypatch.setattr(storage, "assemble", None)
    (folder, result), loaded = saved, minie_jax.load(saved[0])
    for name in ("trajectories", "mapping", "metabolite_fit", "genes", "pseudotime"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    np.testing.assert_array_equal(
        loaded.problem.expression.filled, result.problem.expression.filled
    )
    assert minie_jax.load(folder).chains.states.keys() == result.chains.states.keys()

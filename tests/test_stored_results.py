"""Folders that earlier versions wrote must open. Add one for each format, and never edit one."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import midne_jax
import minie_jax
import omicnets

FORMATS = sorted((Path(__file__).parent / "stored").iterdir())
pytestmark = pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)


def table(path):
    return pd.read_csv(path, sep="\t", keep_default_na=False)


def test_minie(stored, tmp_path):
    result = minie_jax.load(stored / "minie")
    result.save(tmp_path)
    for file in (stored / "minie").glob("*.tsv"):
        pd.testing.assert_frame_equal(table(tmp_path / file.name), table(file), atol=1e-6)
    with np.load(stored / "minie" / "draws.npz") as draws:
        np.testing.assert_array_equal(result.draws["parents"], draws["parents"])


def test_pgrn(stored):
    edges = omicnets.Network.load(stored / "pgrn").edges
    pd.testing.assert_frame_equal(edges, table(stored / "pgrn" / "edges.tsv"), check_dtype=False)


def test_midne(stored, tmp_path):
    study = midne_jax.Study(shutil.copytree(stored / "midne", tmp_path / "copy"))
    scores = table(stored / "midne" / "scores.tsv")
    pd.testing.assert_frame_equal(study.walk.scores, scores, check_dtype=False)
    best = scores.iloc[0]
    again = study.walk.explain(best["seed"], best["node"])["score"][0]
    assert again == pytest.approx(best["score"], abs=1e-6)
    steps = ("embedding", "projection", "clusters", "enrichment", "drugs")
    assert all(len(study.read(step)) for step in steps)
    study.write_report()


def test_a_later_format_asks_for_an_upgrade(stored, tmp_path):
    record = (stored / "minie" / "run.json").read_text()
    (tmp_path / "run.json").write_text(record.replace('"format_version": ', '"format_version": 99'))
    with pytest.raises(omicnets.InputError, match="Upgrade"):
        minie_jax.load(tmp_path)

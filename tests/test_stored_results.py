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


@pytest.mark.parametrize("run", ["minie", "minie-paper", "minie-known"])
def test_minie(stored, run, tmp_path):
    if run == "minie-known":
        stored = max(stored, FORMATS[2])  # the first format that could hold one
    result = minie_jax.load(stored / run)
    result.save(tmp_path)
    for file in (stored / run).glob("*.tsv"):
        pd.testing.assert_frame_equal(table(tmp_path / file.name), table(file), atol=1e-6)
    with np.load(stored / run / "draws.npz") as draws, np.load(tmp_path / "draws.npz") as again:
        assert set(draws) == set(again)
        for name in draws:
            np.testing.assert_array_equal(again[name], draws[name])
    assert minie_jax.load(tmp_path).record["format_version"] == len(FORMATS)


def test_a_prediction_is_that_of_the_version_that_stored_the_run(stored):
    """Before format 4 a knock-out was the lowest measured level, and Γ was in no band."""
    result, expected = minie_jax.load(stored / "minie"), table(stored / "prediction/effects.tsv")
    is_older, lowest = stored < FORMATS[3], result.problem.course.values[:, 0].min()
    asked = {"levels": {"G1": lowest}} if is_older else {"knockout": "G1"}
    effects = minie_jax.predict(result, **asked, quiet=True).effects
    effects, expected = (
        t.set_index(["name", "condition"]).sort_index() for t in (effects, expected)
    )
    same = ["baseline"] if is_older else ["baseline", "change", "low", "high"]
    pd.testing.assert_frame_equal(effects[same], expected[same], atol=1e-3, check_dtype=False)
    assert expected["change"].between(effects["low"], effects["high"]).all()
    assert (effects["change"] * expected["change"] > 0).all()


def since(stored, method):
    """Give a method's folder from the format that last changed it."""
    return max(f / method for f in FORMATS if f <= stored and (f / method).exists())


def test_pgrn(stored):
    edges = omicnets.Network.load(since(stored, "pgrn")).edges
    pd.testing.assert_frame_equal(
        edges, table(since(stored, "pgrn") / "edges.tsv"), check_dtype=False
    )


def test_midne(stored, tmp_path):
    study = midne_jax.Study(shutil.copytree(since(stored, "midne"), tmp_path / "copy"))
    scores = table(since(stored, "midne") / "scores.tsv")
    pd.testing.assert_frame_equal(study.walk.scores, scores, check_dtype=False)
    best = scores.iloc[0]
    again = study.walk.explain(best["seed"], best["node"])["score"][0]
    assert again == pytest.approx(best["score"], abs=1e-6)
    steps = ("embedding", "projection", "clusters", "enrichment", "drugs")
    assert all(len(study.read(step)) for step in steps)
    study.write_report()
    if stored >= FORMATS[3]:  # whose walk has actions, signed edges and orthologues
        drugs = midne_jax.rank_drugs(study.walk, {"mb": 2, "G3": -1}, permutations=20, quiet=True)
        assert drugs.set_index("drug")["verdict"].to_dict() == {"x": "reverses", "y": "unknown"}


def test_a_later_format_asks_for_an_upgrade(stored, tmp_path):
    record = (stored / "minie" / "run.json").read_text()
    (tmp_path / "run.json").write_text(record.replace('"format_version": ', '"format_version": 99'))
    with pytest.raises(omicnets.InputError, match="Upgrade"):
        minie_jax.load(tmp_path)

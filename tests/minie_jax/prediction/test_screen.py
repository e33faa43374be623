import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import minie_jax
from minie_jax.cli import app
from minie_jax.prediction import ensemble, predicting, screening
from omicnets import InputError


@pytest.fixture(scope="module")
def mutant():
    """A mutation lowers `Driver`, which drives three genes. `Twin` and `Copy` follow one course."""
    random, time = np.random.default_rng(0), np.linspace(0, 10, 401)
    tables = []
    for condition, strength in [("control", 1.0), ("mutant", 0.3)]:
        driver, twin = 1 + strength * (2 + np.sin(time) + np.sin(time / 3)), 2 + np.cos(time * 1.7)
        levels = {"Driver": driver, "Twin": twin, "Copy": twin}
        for name, cause, decay in [
            ("A", driver, 1),
            ("B", driver, 0.7),
            ("C", 6 - driver, 1.3),
            ("D", twin, 1),
        ]:
            levels[name] = pd.Series(cause).ewm(alpha=decay * time[1], adjust=False).mean()
        tables.append(pd.DataFrame(levels).assign(time=time, condition=condition)[::20])
    table = pd.concat(tables, ignore_index=True).rename(index="s{}".format)
    sheet = table[["time", "condition"]]
    values = table.drop(columns=[*sheet]) * random.lognormal(0, 0.02, (len(table), 7))
    ruled_out = pd.DataFrame(
        {"source": ["Twin", "Copy"], "target": ["Copy", "Twin"], "probability": 0}
    )
    known = {"regulators": ["Driver", "Twin", "Copy"], "prior": ruled_out}
    return minie_jax.infer(values, obs=sheet, bulk=True, **known, samples=100, quiet=True)


def test_restoring_the_driver_restores_the_mutant(mutant):
    ranking = minie_jax.screen(mutant, toward="Control", quiet=True).ranking
    assert set(ranking["condition"]) == {"mutant"}
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    assert (best["name"], best["action"]) == ("Driver", "restore")
    assert best["restored"] > 0.5
    assert best["low"] > 0
    assert (worst["name"], worst["action"]) == ("Driver", "knock out")


def test_the_most_telling_experiment_parts_the_rivals(mutant):
    best = minie_jax.screen(mutant, quiet=True).ranking.iloc[0]
    assert best["settles"] in ("Twin or Copy -> D", "Copy or Twin -> D")


def test_a_screen_in_blocks_gives_what_single_predictions_do(motif_result, monkeypatch):
    monkeypatch.setattr(ensemble, "_INTERVENTIONS_IN_A_CPU_CACHE", 4)
    monkeypatch.setattr(predicting, "_DRAWS", screening._DRAWS)
    effects = minie_jax.screen(motif_result, quiet=True).effects
    lowest = motif_result.run.checked.metabolites.samples["M1"].min()
    for name, action, asked in [
        ("G3", "knock out", {"knockout": "G3"}),
        ("M1", "hold at its lowest", {"levels": {"M1": lowest}}),
    ]:
        own = effects[(effects["name"] == name) & (effects["action"] == action)].set_index(
            ["target", "condition"]
        )
        single = minie_jax.predict(motif_result, **asked, quiet=True).effects
        single = single[single["effect"].isin(["up", "down"])].set_index(["name", "condition"])
        assert len(own) == len(single) > 0
        columns = ["change", "low", "high"]
        np.testing.assert_allclose(own[columns], single.loc[own.index, columns], atol=1e-3)


def test_conditions_are_compared_at_a_time_that_both_have():
    nodes = pd.DataFrame(
        {"series": [0, 0, 1, 1, 1], "condition": [*"aabbb"], "time": [0, 4, 0, 3, 9]}
    )
    assert screening._ends(nodes, "a")["time"].tolist() == [3]
    assert screening._ends(nodes, None)["time"].tolist() == [4, 9]


def test_information_is_that_of_a_normal_mixture_up_to_what_is_unknown():
    has_edge = np.arange(20_000)[:, None] % 2 == 0
    noise = np.random.default_rng(0).normal(0, 0.3, has_edge.shape)
    bits = screening.information(has_edge, has_edge * np.array([0, 0.3, 30]) + noise)
    np.testing.assert_allclose(bits, [0, np.log2(1 + 0.15**2 / 0.1) / 2, 1], atol=0.01)


def test_the_command_writes_the_screen(motif_result, tmp_path):
    motif_result.save(tmp_path)
    arguments = ["predict", str(tmp_path), "--all", "--toward", "M1_supplied"]
    assert "towards M1_supplied" in CliRunner().invoke(app, arguments).output
    folder = tmp_path / "predictions" / "all-toward-M1_supplied"
    expected = minie_jax.screen(motif_result, toward="M1_supplied", quiet=True).ranking
    written = pd.read_csv(folder / "screen.tsv", sep="\t")
    np.testing.assert_allclose(written["restored"], expected["restored"], atol=1e-6)
    assert "What would restore it?" in (folder / "report.html").read_text()
    assert "Name none beside" in CliRunner().invoke(app, [*arguments, "--knockout", "G1"]).output
    with pytest.raises(InputError, match="no condition control"):
        minie_jax.screen(motif_result, toward="control")

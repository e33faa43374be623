"""PseudoGRN with a known network, and on bulk samples."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import omicnets
import pgrn
from pgrn.cli import app


def test_the_command_finds_new_targets_and_marks_the_known(regulons, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regulons.inputs["data"].to_csv("expression.csv")
    regulons.inputs["obs"].to_csv("samples.csv")
    regulons.known.rename(columns={"sign": "weight"}).to_csv("known.csv", index=False)
    command = "infer expression.csv --obs samples.csv --bulk --known known.csv --out out"
    done = CliRunner().invoke(app, command.split())
    assert "36 were known" in done.output
    edges = omicnets.Network.load("out").edges
    assert len(edges.query("known == 1").merge(regulons.known)) == edges["known"].sum() == 36
    scores = omicnets.score(edges, regulons.truth, targets=regulons.hidden["target"], quiet=True)
    assert scores.average_precision > 0.8
    new = edges.query("known == 0")
    assert new["fdr"].iloc[49] == pytest.approx(1 - new["score"].head(50).mean(), abs=1e-3)
    assert json.loads((tmp_path / "out/run.json").read_text())["self_check"]["verdict"] == "useful"
    assert len(pd.read_csv("out/activities.tsv", sep="\t")) == 6 * 32
    assert "hidden known edges" in (tmp_path / "out/report.html").read_text()


def test_a_shuffled_network_changes_no_score(regulons):
    sources = np.random.default_rng(0).permutation(regulons.known["source"])
    shuffled = pgrn.infer(**regulons.inputs, known=regulons.known.assign(source=sources))
    alone = pgrn.infer(**regulons.inputs).network.edges
    pd.testing.assert_frame_equal(shuffled.network.edges.drop(columns="known"), alone)
    assert any(note.warning and "useless" in note.text for note in shuffled.notes)


def test_each_cell_gets_its_activities_though_values_are_missing(regulons):
    random, data = np.random.default_rng(0), regulons.inputs["data"]
    rows = data.index.repeat(12)
    values = data.loc[rows].to_numpy() + random.normal(0, 0.3, (len(rows), data.shape[1]))
    values[random.random(values.shape) < 0.02] = np.nan
    sheet = regulons.inputs["obs"].loc[rows].set_axis([f"c{n}" for n in range(len(rows))])
    cells = anndata.AnnData(values, sheet, pd.DataFrame(index=list(data.columns)))
    result = pgrn.infer(cells, pseudotime=sheet["time"], known=regulons.known, quiet=True)
    found = result.to_anndata(cells[::-1]).obsm["pgrn_activities"].loc[sheet.index]
    assert (found.corrwith(regulons.activity.loc[rows].set_axis(sheet.index)) > 0.85).all()


def test_bulk_samples_give_the_lagged_edge_and_its_sign(tmp_path):
    random = np.random.default_rng(0)
    series = []
    for name in "abc":
        x, z = random.normal(size=(2, 12))
        y = -np.r_[0, x[:-1]] + random.normal(0, 0.1, 12)
        series.append(pd.DataFrame({"x": x, "y": y, "z": z, "time": range(12), "condition": name}))
    result = pgrn.infer(pd.concat(series, ignore_index=True), bulk=True, out=tmp_path, quiet=True)
    assert result.network.edges.iloc[0][["source", "target", "sign"]].tolist() == ["x", "y", -1]
    assert "nothing has checked it" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 3, "stages": 2}, "or else --window, --stages"),
        ({"known": pd.DataFrame({"source": ["TP53"], "target": ["MDM2"]})}, "none of its targets"),
    ],
)
def test_bad_input_names_its_cause(regulons, options, message):
    with pytest.raises(omicnets.InputError, match=message):
        pgrn.infer(**regulons.inputs, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("bsubtilis/small", 0.68),
        ("bsubtilis/full", 0.52),
        ("yeast-cellcycle", 0.13),
        ("mesc-perturbed", 0.38),
    ],
)
def test_real_courses(outside_data, name, least):
    folder = outside_data / name
    result = pgrn.infer(
        folder / "expression.csv.gz",
        obs=folder / "samples.csv",
        bulk=name != "mesc-perturbed",
        known=folder / "known.tsv",
        regulators=folder / "regulators.txt",
        quiet=True,
    )
    pairs = {"sources": folder / "regulators.txt", "targets": folder / "scored.txt"}
    assert (
        omicnets.score(result, folder / "truth.tsv", **pairs, quiet=True).average_precision > least
    )

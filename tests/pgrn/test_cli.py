import json
import subprocess
import sys

import pandas as pd
from typer.testing import CliRunner

import omicnets
import pgrn
from pgrn.cli import app


def run(*arguments):
    return CliRunner().invoke(app, ["infer", *map(str, arguments)])


def test_the_command_writes_what_the_call_gives(cascade, tmp_path):
    data, age = cascade
    data = data.rename(columns={"a": '<b>"x', "b": "=1+1,$y$"})
    matrix, sheet, out = tmp_path / "matrix.csv", tmp_path / "cells.csv", tmp_path / "out"
    data.T.to_csv(matrix)
    pd.DataFrame({"day": age * 6 // 1, "kind": age * 4 // 1}).to_csv(sheet)
    inputs = [matrix, "--obs", sheet, "--time", "day", "--clusters", "kind", "--out", out]
    options = ["--stages", 2, "--lambda", "cv", "--nulls", 2, "--resamples", 2]
    assert run(*inputs, *options).exit_code == 0

    settings = {"stages": 2, "lambda_": "cv", "nulls": 2, "resamples": 2}
    result = pgrn.infer(data, obs=sheet, time="day", clusters="kind", **settings)
    pd.testing.assert_frame_equal(omicnets.Network.load(out).edges, result.network.edges)
    pd.testing.assert_frame_equal(
        omicnets.Network.load(out / "stage_2.tsv").edges, result.stages[1].edges
    )
    record = json.loads((out / "run.json").read_text())
    assert record["diagnostics"]["pseudotime"] == {"all": "slingshot"}
    assert record["diagnostics"]["agreement_with_time"]["all"] > 0.9
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page

    # The saved pseudotime is an input too, and another run replaces all files of the first.
    order = (out / "pseudotime.tsv").rename(tmp_path / "order.tsv")
    again = [matrix, "--pseudotime", order, "--preset", "paper", "--out", out, "--quiet"]
    assert "holds another run" in run(*again).stderr
    assert run(*again, "--force").output == ""
    assert sorted(file.name for file in out.iterdir()) == [
        "edges.tsv",
        "pseudotime.tsv",
        "report.html",
        "run.json",
    ]


def test_without_a_start_it_asks_for_one_and_writes_nothing(cascade, tmp_path):
    cascade[0].T.to_csv(tmp_path / "matrix.csv")
    refused = run(tmp_path / "matrix.csv", "--out", tmp_path / "out")
    assert refused.exit_code == 2
    assert "--root" in refused.stderr
    assert not (tmp_path / "out").exists()


def test_help_loads_nothing_heavy():
    check = "import sys, pgrn.cli; sys.exit('jax' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0

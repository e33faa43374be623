import json
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import minie_jax
import omicnets
from minie_jax.cli import app


def minie(*arguments):
    command = [Path(sys.executable).with_name("minie"), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--obs"),
        ("--obs absent.csv", "absent.csv: no such file"),
        ("--obs samples.csv --time day", "no column 'day'"),
        ("--obs samples.csv --reactions reactions.tsv", "--metabolites"),
        ("--obs samples.csv --metabolites truth.tsv", "truth.tsv needs a column 'time'"),
        ("--obs samples.csv --knockout G1", "CONDITION=GENE"),
        ("--obs samples.csv --chains 0", "--chains is 0"),
        ("--obs samples.csv --age-spread 0", "--age-spread is 0.0"),
        ("--obs samples.csv --expected-parents nan", "--expected-parents is nan"),
        ("--obs samples.csv --preset paper --cofluctuation", "no co-fluctuation"),
        ("--obs samples.csv --seed -1", "--seed is -1"),
        ("--obs samples.csv --out truth.tsv/out", "cannot be written"),
        ("--obs samples.csv --out .", "holds another run"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(
    motif, tmp_path, monkeypatch, options, message
):
    motif.save(tmp_path)
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    run = CliRunner().invoke(app, ["infer", "expression.csv", "--quiet", *options.split()])
    assert (run.exit_code, run.stdout) == (2, "")
    (line,) = run.stderr.splitlines()
    assert message in line
    assert sorted(tmp_path.rglob("*")) == before


def test_simulate_writes_what_the_python_call_gives(motif, tmp_path):
    arguments = ["simulate", "motif", "--seed", "1", "--cells", "30", "--out", str(tmp_path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "expression.csv", index_col=0), motif.expression
    )


def test_only_the_curated_network_has_a_timescale(tmp_path):
    run = CliRunner().invoke(app, ["simulate", "lac", "--timescale", "3", "--out", str(tmp_path)])
    assert (run.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "Only curated" in run.stderr


@pytest.mark.slow
def test_an_anndata_gives_the_commands_edges_on_real_cells(outside_data, tmp_path):
    matrix, sheet = (
        outside_data / "scode-mESC" / n for n in ("ExpressionData.csv.gz", "cells.csv")
    )
    minie("infer", matrix, "--obs", sheet, "--chains", 2, "--samples", 20, "--out", tmp_path)
    cells = pd.read_csv(matrix, index_col=0).T.astype(np.float32)
    adata = anndata.AnnData(cells, obs=pd.read_csv(sheet, index_col=0).loc[cells.index])
    edges = minie_jax.infer(adata, chains=2, samples=20).network.edges
    assert len(edges) == 9900
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "edges.tsv", sep="\t"), edges, check_dtype=False
    )


@pytest.mark.parametrize(
    ("folder", "arguments", "truth", "least"),
    [
        ("irma", "expression.csv --obs samples.csv --bulk", "truth.tsv", 0.6),
        (
            "beeline/dyn-BFC/2",
            "ExpressionData.csv.gz --pseudotime PseudoTime.csv",
            "refNetwork.csv",
            0.7,
        ),
        (
            "multiomic/1",
            "expression.csv --obs samples.csv --perturbation mutation "
            "--metabolites metabolites.csv --reactions reactions.tsv",
            "truth.tsv",
            0.6,
        ),
    ],
)
@pytest.mark.slow
def test_outside_data(outside_data, tmp_path, monkeypatch, folder, arguments, truth, least):
    monkeypatch.chdir(outside_data / folder)
    minie("infer", *arguments.split(), "--samples", 40, "--out", tmp_path)
    assert omicnets.score(tmp_path, truth).average_precision > least
    assert (
        json.loads((tmp_path / "run.json").read_text())["diagnostics"]["failed_factorisations"] == 0
    )


@pytest.mark.slow
def test_a_real_bulk_course_with_uneven_times_runs_at_the_defaults(outside_data, tmp_path):
    folder = outside_data / "bsubtilis" / "small"
    sheet = folder / "samples.csv"
    minie("infer", folder / "expression.csv.gz", "--obs", sheet, "--bulk", "--out", tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["diagnostics"]["failed_factorisations"] == 0
    edges = pd.read_csv(tmp_path / "edges.tsv", sep="\t")
    assert len(edges) == 255 * 254
    assert edges["score"].between(0, 1).all()

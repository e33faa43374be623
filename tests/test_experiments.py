import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(__file__).parents[1] / "experiments"


@pytest.mark.slow
def test_an_experiment_writes_its_table_and_figure(tmp_path):
    arguments = ["motif", "--datasets", "1", "--out", tmp_path]
    subprocess.run([sys.executable, FOLDER / "minie/simulated.py", *arguments], check=True)
    assert pd.read_csv(tmp_path / "motif.tsv", sep="\t")["auroc"].item() > 0.9
    assert (tmp_path / "motif.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "script",
    [
        "minie/benchmark.py",
        "minie/beeline.py",
        "minie/knockouts.py",
        "minie/known.py",
        "minie/real_knockouts.py",
        "minie/large.py",
        "minie/sensitivity.py",
        "pgrn/accuracy.py",
        "pgrn/speed.py",
        "midne/accuracy.py",
        "midne/speed.py",
    ],
)
def test_an_unknown_name_is_refused(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "nonsense", "--out", str(tmp_path)])
    with pytest.raises(SystemExit) as refused:
        runpy.run_path(FOLDER / script, run_name="__main__")
    assert (refused.value.code, list(tmp_path.iterdir())) == (2, [])
    assert "Choose from" in capsys.readouterr().err

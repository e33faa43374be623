import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(__file__).parents[1] / "experiments"


def run(script, *arguments):
    command = [sys.executable, FOLDER / script, *map(str, arguments)]
    return subprocess.run(command, check=False, capture_output=True, text=True)


@pytest.mark.slow
def test_an_experiment_writes_its_table_and_figure(tmp_path):
    assert run("minie/simulated.py", "motif", "--datasets", 1, "--out", tmp_path).returncode == 0
    assert pd.read_csv(tmp_path / "motif.tsv", sep="\t")["auroc"].item() > 0.9
    assert (tmp_path / "motif.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "script",
    [
        "minie/benchmark.py",
        "minie/beeline.py",
        "minie/large.py",
        "minie/sensitivity.py",
        "pgrn/accuracy.py",
        "pgrn/speed.py",
        "midne/accuracy.py",
        "midne/speed.py",
    ],
)
def test_an_unknown_name_is_refused(script, tmp_path):
    refused = run(script, "nonsense", "--out", tmp_path)
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Choose from" in refused.stderr

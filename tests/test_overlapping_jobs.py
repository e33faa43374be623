"""The same command twice at once, as when a requeued job overlaps with its earlier self."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import midne_jax
import minie_jax

COMMANDS = [
    "minie infer expression.csv --obs samples.csv --chains 2 --samples 20",
    "pgrn infer expression.csv --obs samples.csv --nulls 2 --resamples 2",
    "midne run inputs/project.toml",
]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_both_succeed_and_the_folder_is_that_of_one(command, tmp_path):
    minie_jax.simulate_motif(seed=1, cells=30).save(tmp_path)
    midne_jax.write_demo(tmp_path)

    def run(out, copies):
        program, *words = command.split()
        words = [Path(sys.executable).with_name(program), *words, "--quiet", "--out", out]
        processes = [subprocess.Popen(words, cwd=tmp_path) for _ in range(copies)]
        assert [process.wait() for process in processes] == [0] * copies
        folder = tmp_path / out
        listed = json.loads((folder / "run.json").read_text())["files"]
        tables = {file.name: file.read_text() for file in folder.glob("*.tsv")}
        return listed, sorted(file.name for file in folder.iterdir()), tables

    alone = run("alone", 1)
    for attempt in range(6):  # each folder is first new, and then finished
        assert run(f"out{attempt // 2}", 2) == alone

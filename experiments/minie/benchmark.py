"""Accuracy, time and memory of `minie infer` at its defaults, beside plain correlation.

    python experiments/minie/benchmark.py [SUITE ...] [--out FOLDER]

Each run is a whole command. A suite starts with an empty compile cache, so its first run compiles
and the others, if they have its shape, do not. docs/benchmarks.md says where the data come from.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

import omicnets
from experiments.common import DATA, MULTIOMIC, accuracy, by_correlation, run_command
from experiments.datasets import REAL
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import exit_on_bad_input
from omicnets.runs.notes import keep_notes
from omicnets.runs.progress import counting


@dataclass(frozen=True)
class Suite:
    """Folders of one format, and how to run and score each."""

    folders: list[str]
    matrix: str
    options: str
    truth: str = "truth.tsv"


CELLS = "--obs cells.csv"
BULK = "--obs samples.csv --bulk"
SUITES = {
    "multiomic": Suite([f"multiomic/{n}" for n in "12345"], "expression.csv", MULTIOMIC),
    "dream4": Suite([f"dream4/size10_{n}" for n in "12345"], "expression.csv", BULK),
    "dream4-100": Suite([f"dream4/size100_{n}" for n in "123"], "expression.csv.gz", BULK),
    "irma": Suite(["irma"], "expression.csv", BULK),
    "bsubtilis": Suite(["bsubtilis/small"], "expression.csv.gz", BULK),
    "scode": Suite(["scode-mESC", "scode-hESC"], "ExpressionData.csv.gz", CELLS, "refNetwork.csv"),
    "semrau": Suite(["semrau"], "ExpressionData.csv.gz", CELLS, "refNetwork.csv"),
    "thp1": Suite(["thp1"], "ExpressionData.csv", CELLS, "refNetwork.csv"),
}


def measure(suite: Suite, name: str, out: Path, cache: str) -> dict[str, object]:
    """Run and score one data set."""
    folder, result = DATA / name, out.absolute() / name
    command = ["minie", "infer", suite.matrix, *suite.options.split()]
    costs = run_command(command, folder, result, cache)
    edges = omicnets.Network.load(result).edges
    truth = folder / suite.truth
    lists = {"sources": folder / "regulators.txt", "targets": folder / "targets.txt"}
    pairs = REAL.get(name) or {role: file for role, file in lists.items() if file.exists()}
    with keep_notes(quiet=True):
        course = omicnets.load_time_course(
            folder / suite.matrix, obs=folder / suite.options.split()[1]
        )
    baseline = accuracy(by_correlation(course, edges), truth, **pairs)["average_precision"]
    return {"data": name, **accuracy(edges, truth, **pairs), "correlation": baseline, **costs}


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=", ".join(SUITES))] = None,
    out: Path = Path("results/benchmark"),
) -> None:
    """Write a table for each suite, and print it with its means."""
    with exit_on_bad_input():
        for name in suites or []:
            require_choice("SUITE", name, tuple(SUITES))
    for name in suites or SUITES:
        suite = SUITES[name]
        with tempfile.TemporaryDirectory() as cache:
            table = pd.DataFrame(
                [measure(suite, folder, out, cache) for folder in counting(name, suite.folders)]
            )
        write_table(out / f"{name}.tsv", table)
        table = table.set_index("data").astype(float)
        table.loc["mean"] = table.mean()
        typer.echo(table.round(3).to_string())


if __name__ == "__main__":
    typer.run(main)

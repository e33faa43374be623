"""Accuracy, time and memory of `minie infer` at its defaults, beside plain correlation.

    python experiments/benchmark.py [SUITE ...] [--out FOLDER] [--warm]

Each run is a whole command. It starts with an empty compile cache, unless --warm has it run
twice and measures the second. docs/benchmarks.md says where the data come from.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import omicnets
from omicnets.io.results import write_table
from omicnets.notes import keep_notes

DATA = Path(os.environ.get("OMICNETS_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Suite:
    """Folders of one format, and how to run and score each."""

    folders: list[str]
    matrix: str
    options: str
    truth: str = "truth.tsv"


def beeline(networks: str) -> Suite:
    """Give three replicates of each of these networks, with their pseudotime."""
    folders = [f"beeline/{name}/{replicate}" for name in networks.split() for replicate in "123"]
    return Suite(folders, "ExpressionData.csv.gz", "--pseudotime PseudoTime.csv", "refNetwork.csv")


MULTIOMIC = (
    "--obs samples.csv --perturbation mutation "
    "--metabolites metabolites.csv --reactions reactions.tsv"
)
BULK = "--obs samples.csv --bulk"
SUITES = {
    "multiomic": Suite([f"multiomic/{n}" for n in "12345"], "expression.csv", MULTIOMIC),
    "dream4": Suite([f"dream4/size10_{n}" for n in "12345"], "expression.csv", BULK),
    "synthetic": beeline("dyn-LI dyn-CY dyn-LL dyn-BF dyn-BFC dyn-TF"),
    "curated": beeline("mCAD VSC HSC GSD"),
    "irma": Suite(["irma"], "expression.csv", BULK),
    "scode": Suite(
        ["scode-mESC", "scode-hESC"], "ExpressionData.csv.gz", "--obs cells.csv", "refNetwork.csv"
    ),
    "large": Suite(
        ["multiomic/large"], "expression.csv.gz", f"{MULTIOMIC} --chains 2 --samples 40"
    ),
}


def run_command(suite: Suite, folder: Path, out: Path, cache: str) -> dict[str, float]:
    """Run the command, and measure what it costs."""
    command = [str(Path(sys.executable).with_name("minie")), "infer", suite.matrix]
    command += [*suite.options.split(), "--out", str(out), "--force", "--quiet"]
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=os.environ | {"XDG_CACHE_HOME": cache})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"minie failed on {folder}")
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "gigabytes": usage.ru_maxrss / 1e6,
    }


def by_correlation(suite: Suite, folder: Path, edges: pd.DataFrame) -> pd.DataFrame:
    """Rescore the same candidates by the size of the genes' correlation; others score 0."""
    option, sheet = suite.options.split()[:2]
    with keep_notes(quiet=True):
        course = omicnets.load_time_course(
            folder / suite.matrix,
            obs=folder / sheet if option == "--obs" else None,
            pseudotime=folder / sheet if option == "--pseudotime" else None,
        )
    sizes = pd.DataFrame(abs(np.corrcoef(course.values.T)), course.genes, course.genes).stack()
    pairs = pd.MultiIndex.from_frame(edges[["source", "target"]])
    return edges.assign(score=sizes.reindex(pairs, fill_value=0).to_numpy())


def measure(suite: Suite, name: str, out: Path, warm: bool) -> dict[str, object]:
    """Run and score one data set."""
    folder, result = DATA / name, out.absolute() / name
    with tempfile.TemporaryDirectory() as cache:
        costs = [run_command(suite, folder, result, cache) for _ in range(1 + warm)][-1]
    edges = omicnets.Network.load(result).edges
    ours, baseline = (
        omicnets.score(ranked, folder / suite.truth, quiet=True)
        for ranked in (edges, by_correlation(suite, folder, edges))
    )
    return {
        "data": name,
        "average_precision": ours.average_precision,
        "auroc": ours.auroc,
        "signs_right": ours.sign_accuracy,
        "correlation_precision": baseline.average_precision,
        "chance": ours.true_edges / ours.pairs,
        "largest_error": edges["error"].max(),
        **costs,
    }


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=", ".join(SUITES))] = None,
    out: Path = Path("results/benchmark"),
    warm: bool = False,
) -> None:
    """Write a table for each suite, and print it with its means."""
    for name in suites or SUITES:
        suite = SUITES[name]
        table = pd.DataFrame([measure(suite, folder, out, warm) for folder in suite.folders])
        write_table(out / f"{name}.tsv", table)
        table = table.set_index("data").astype(float)
        table.loc["mean"] = table.mean()
        typer.echo(table.round(3).to_string())


if __name__ == "__main__":
    typer.run(main)

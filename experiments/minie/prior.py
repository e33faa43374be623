"""Whether a network from `pgrn` helps MINIE, as its prior.

    python experiments/minie/prior.py

Both methods see the same cells, so the prior brings no new data: only another way to read them.
"""

from pathlib import Path
from typing import Any

import pandas as pd
import typer

import minie_jax
import pgrn
from experiments.common import DATA, RESULTS, accuracy
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

CURATED = ("mCAD", "VSC", "HSC", "GSD")


def compare(matrix: Path, truth: Path, clock: dict[str, Any], **more: Any) -> dict[str, float]:
    """Give the average precision of each method, and of MINIE with the prior."""
    quick = pgrn.infer(matrix, **clock, quiet=True).network
    networks = {"pgrn": quick} | {
        name: minie_jax.infer(matrix, **clock, **more, prior=prior, quiet=True).network
        for name, prior in [("minie", None), ("minie_with_prior", quick)]
    }
    return {name: accuracy(n.edges, truth)["average_precision"] for name, n in networks.items()}


def main(out: Path = RESULTS) -> None:
    """Write a row for each data set, and print the means."""
    rows = {}
    with jax_command():
        for folder in (DATA / "multiomic" / number for number in "12345"):
            rows["multiomic", folder.name] = compare(
                folder / "expression.csv",
                folder / "truth.tsv",
                {"obs": folder / "samples.csv"},
                perturbation="mutation",
                metabolites=folder / "metabolites.csv",
                reactions=folder / "reactions.tsv",
            )
        for folder in (DATA / "beeline" / name / "3" for name in CURATED):
            rows["curated", folder.parent.name] = compare(
                folder / "ExpressionData.csv.gz",
                folder / "refNetwork.csv",
                {"pseudotime": folder / "PseudoTime.csv"},
            )
    table = pd.DataFrame(rows).T.rename_axis(["suite", "data"])
    write_table(out / "prior.tsv", table.reset_index())
    typer.echo(table.round(3).to_string())
    typer.echo(table.groupby("suite").mean().round(3).to_string())


if __name__ == "__main__":
    typer.run(main)

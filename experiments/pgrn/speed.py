"""Time and memory of `pgrn infer` as a whole command, beside the paper's method in plain NumPy.

    python experiments/pgrn/speed.py [CASE ...]

The data are simulated. Each case runs with an empty compile cache, and then with a warm one.
"""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import anndata
import numpy as np
import pandas as pd
import typer

from experiments.common import RESULTS, run_command
from experiments.datasets import unconnected
from omicnets import Network
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import exit_on_bad_input

SMALL, LARGE = (500, 2_000), (5_000, 20_000)
CASES = {
    "default": (SMALL, "expression.csv --obs cells.csv"),
    "given": (SMALL, "expression.csv --pseudotime order.csv"),
    "paper": (SMALL, "expression.csv --pseudotime order.csv --preset paper"),
    "large": (LARGE, "expression.h5ad --regulators regulators.txt"),
}


def write_inputs(folder: Path, genes: int, cells: int) -> pd.DataFrame:
    """Write a data set, as text if it is small. Give its cells in order."""
    inputs = unconnected("switch", genes, cells, noise=1.0, seed=0)
    data = inputs["data"].round(4)
    if (genes, cells) == SMALL:
        data.T.to_csv(folder / "expression.csv")
        inputs["obs"].to_csv(folder / "cells.csv")
        inputs["pseudotime"].rename("age").to_csv(folder / "order.csv")
    else:
        anndata.AnnData(data.astype(np.float32), inputs["obs"]).write(folder / "expression.h5ad")
        (folder / "regulators.txt").write_text("\n".join(data.columns[:500]))
    return data.iloc[inputs["pseudotime"].argsort()]


def in_numpy(values: np.ndarray) -> np.ndarray:
    """Run the paper's windows, distance correlation and mRMR, as matrix products on all cores."""
    smooth = np.lib.stride_tricks.sliding_window_view(values, 5, axis=0).mean(axis=-1)
    sides, genes = (smooth[:-1], smooth[1:]), np.arange(values.shape[1])
    means = [np.array([abs(side - row).mean(axis=0) for row in side]) for side in sides]
    margins = [mean - mean.mean(axis=0) / 2 for mean in means]
    inner, sizes = np.zeros((len(genes),) * 2), np.zeros((2, len(genes)))
    for row in range(len(smooth) - 1):
        a, b = (abs(s - s[row]) - m - m[row] for s, m in zip(sides, margins, strict=True))
        inner += a.T @ b
        sizes += [(a * a).sum(axis=0), (b * b).sum(axis=0)]
    relevance = np.sqrt(inner / np.sqrt(np.outer(*sizes)))
    left = np.where(np.eye(len(genes), dtype=bool), -np.inf, relevance)
    redundancy, scores = np.zeros(left.shape), np.full(left.shape, np.nan)
    for count in range(len(genes) - 1):
        criterion = left - 1.5 * redundancy / max(count, 1)
        picks = criterion.argmax(axis=0)
        scores[picks, genes], left[picks, genes] = criterion[picks, genes], -np.inf
        redundancy += relevance[:, picks]
    return scores


def against_numpy(data: pd.DataFrame, result: Path) -> dict[str, object]:
    """Time NumPy with its data already in memory, and say how well the two agree."""
    started = time.perf_counter()
    scores = pd.DataFrame(in_numpy(data.to_numpy()), data.columns, data.columns).stack()
    seconds = time.perf_counter() - started
    ours = (
        Network.load(result)
        .edges.set_index(["source", "target"])["score"]
        .rename_axis([None, None])
    )
    typer.echo(
        f"The median difference from NumPy's scores is {(ours - scores).abs().median():.0e}."
    )
    return {"case": "paper, in NumPy", "seconds": seconds}


def main(
    cases: Annotated[list[str] | None, typer.Argument(help=", ".join(CASES))] = None,
    out: Path = RESULTS,
) -> None:
    """Write and print a row for each run."""
    with exit_on_bad_input():
        for name in cases or []:
            require_choice("CASE", name, tuple(CASES))
    rows: list[dict[str, object]] = []
    for name in cases or CASES:
        size, options = CASES[name]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            data = write_inputs(folder, *size)
            command = f"pgrn infer {options}".split()
            for cache in ("empty", "warm"):
                costs = run_command(command, folder, folder / "result", scratch)
                rows.append({"case": name, "cache": cache, **costs})
            if name == "paper":
                rows.append(against_numpy(data, folder / "result"))
    write_table(out / "pgrn-speed.tsv", table := pd.DataFrame(rows))
    typer.echo(table.round(2).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

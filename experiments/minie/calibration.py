"""Whether the scores mean what they say, and are the same with another seed.

python experiments/minie/calibration.py [--out FOLDER]
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from matplotlib.figure import Figure

import minie_jax
from experiments.common import DATA, RESULTS, draw_by_group, publish, with_truth
from omicnets.report.style import panel_grid, series_colour, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

SURE, LIKELY = 0.8, 0.5
GENES, TIMES, CELLS = 10, 8, 100


def inputs(folder: Path) -> dict[str, Any]:
    """Give the arguments for a `multiomic` or a `dream4` folder."""
    given: dict[str, Any] = {"obs": folder / "samples.csv", "quiet": True}
    given["data"] = pd.read_csv(folder / "expression.csv", index_col=0)
    if not (folder / "metabolites.csv").exists():
        return given | {"bulk": True}
    return given | {
        "metabolites": folder / "metabolites.csv",
        "reactions": folder / "reactions.tsv",
        "perturbation": "mutation",
    }


def unconnected_genes(seed: int) -> pd.DataFrame:
    """Give genes that each follow a smooth course of their own, in captures that are batches.

    A batch shifts all genes together, and each by a further amount of its own.
    """
    random = np.random.default_rng(seed)
    batch = np.arange(2 * TIMES).repeat(CELLS)
    time = (batch % TIMES / (TIMES - 1))[:, None]
    height, middle, speed = random.uniform([-2, 0.1, 3], [2, 0.9, 10], (GENES, 3)).T
    waves = np.sin(speed * (time - middle) * 0.7) / 2
    trend = height * np.where(
        np.arange(GENES) % 2, waves, 1 / (1 + np.exp(speed * (middle - time)))
    )
    shifts = random.normal(0, 0.1, (2 * TIMES, GENES)) + random.normal(0, 0.1, (2 * TIMES, 1))
    table = pd.DataFrame(random.normal(5 + trend + shifts[batch], 0.3)).add_prefix("G")
    return table.assign(time=batch % TIMES, condition=np.where(batch < TIMES, "a", "b"))


@styled
def plot(table: pd.DataFrame, edges: pd.DataFrame) -> Figure:
    """Draw the share of true edges against their score, and each check's runs."""
    figure = panel_grid(2, columns=2, height=3.8)
    calibration, checks = figure.axes
    calibration.axline((0, 0), slope=1, color="#8a90a0", linewidth=1)
    for number, (suite, own) in enumerate(edges.groupby("suite")):
        means = own.groupby(np.minimum(own["score"] * 5 // 1, 4))[["score", "true"]].mean()
        calibration.plot(*means.to_numpy().T, "o-", color=series_colour(number), label=suite)
    calibration.set(xlabel="Mean score", ylabel="Share that is true", ylim=(0, 1.03))
    calibration.legend()
    draw_by_group(checks, table, "check", ["value"])
    for label in checks.get_xticklabels():
        label.set(rotation=30, ha="right")
    return figure


def main(out: Path = RESULTS) -> None:
    """Run every check."""
    rows, edges = [], []
    with jax_command():
        for suite, stem in [("multiomic", "multiomic/"), ("dream4", "dream4/size10_")]:
            for number in counting(suite, range(1, 6)):
                folder = DATA / f"{stem}{number}"
                given = inputs(folder)
                first, second = (minie_jax.infer(**given, seed=seed) for seed in (0, 1))
                both = first.network.edges.merge(second.network.edges, on=["source", "target"])
                gap = abs(both["score_x"] - both["score_y"]).max()
                rows.append((f"{suite}: worst gap between seeds", number, gap))
                edges.append(with_truth(first.network, folder / "truth.tsv").assign(suite=suite))
                if suite == "multiomic":
                    given["data"] = given["data"].apply(np.random.default_rng(number).permutation)
                    best = minie_jax.infer(**given).network.edges["score"].max()
                    rows.append(("shuffled cells: best score", number, best))
        for seed in counting("unconnected", range(5)):
            scores = minie_jax.infer(unconnected_genes(seed), quiet=True).network.edges["score"]
            rows.append((f"unconnected: share above {LIKELY}", seed, (scores > LIKELY).mean()))
    pooled = pd.concat(edges)
    for suite, sure in pooled[pooled["score"] >= SURE].groupby("suite"):  # type: ignore[assignment]
        right = sure[sure["true"]].eval("sign == true_sign")
        rows.append((f"{suite}: true, of {SURE} or more", 0, sure["true"].mean()))
        rows.append((f"{suite}: signed right, of those", 0, right.mean()))
    table = pd.DataFrame(rows, columns=["check", "seed", "value"])
    publish(out, "trust", table, plot(table, pooled), by=["check"])


if __name__ == "__main__":
    typer.run(main)

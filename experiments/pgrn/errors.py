"""Whether PseudoGRN's error rate holds: on unconnected genes with smooth trends, and on BEELINE.

    python experiments/pgrn/errors.py [--datasets N]

Among unconnected genes every edge is false, so the false discovery rate is the share of data sets
with any discovery.
"""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from matplotlib.figure import Figure

import pgrn
from experiments.common import RESULTS, publish, with_truth
from experiments.datasets import CURATED, SYNTHETIC, TRENDS, beeline, unconnected
from omicnets.report.style import panel_grid, series_colour, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

RATE = 0.1
GENES, CELLS, NOISE = (10, 40), 1_000, (0.1, 0.3, 1.0)
CLOCKS = {"true time": "pseudotime", "inferred": "obs"}


def measure(shape: str, genes: int, seed: int) -> list[dict[str, Any]]:
    """Count the discoveries in one data set, given the true order and with an inferred one."""
    inputs = unconnected(shape, genes, CELLS, NOISE[seed % len(NOISE)], seed)
    rows = []
    for clock, key in CLOCKS.items():
        given = {name: inputs[name] for name in ("data", key)}
        edges = pgrn.infer(**given, resamples=0, seed=seed, quiet=True).network.edges
        found = int((edges["fdr"] <= RATE).sum())
        rows.append(
            {"pseudotime": clock, "trend": shape, "genes": genes, "seed": seed}
            | {"any": found > 0, "edges": found, "p_below_0.01": (edges["p_value"] <= 0.01).mean()}
        )
    return rows


def on_beeline() -> str:
    """Say how many discoveries there are in BEELINE, and how many are not in its networks."""
    benchmarks = [beeline(name, number) for name in SYNTHETIC + CURATED for number in (1, 2, 3)]
    edges = pd.concat(
        with_truth(pgrn.infer(**each.inputs, quiet=True).network, each.truth)
        for each in counting("BEELINE", benchmarks)
    )
    return "\n".join(
        f"BEELINE, {rule}: {len(kept)} edges, {1 - kept['true'].mean():.0%} false; "
        f"{kept['true'].sum() / edges['true'].sum():.0%} of the true ones."
        for rule in (f"fdr <= {RATE}", "stability >= 0.9")
        for kept in [edges.query(rule)]
    )


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw the share of data sets with a discovery, by the shape of the trends."""
    figure = panel_grid(1, columns=1, height=3)
    axes = figure.axes[0]
    shares = table.pivot_table("any", "trend", "pseudotime", sort=False)
    for number, clock in enumerate(shares):
        axes.plot(shares[clock], "o", color=series_colour(number), label=clock)
    axes.axhline(RATE, color="#444444", linestyle="--", linewidth=1, label="stated")
    axes.set(ylabel="False discovery rate", ylim=(-0.02, 1))
    axes.legend()
    return figure


def main(
    datasets: Annotated[int, typer.Option(min=1, help="Of each shape and size.")] = 18,
    out: Path = RESULTS,
) -> None:
    """Count false discoveries."""
    with jax_command():
        cases = list(product(TRENDS, GENES, range(datasets)))
        table = pd.DataFrame([row for case in counting("Trends", cases) for row in measure(*case)])
        publish(out, "pgrn-errors", table, plot(table), by=["pseudotime", "trend"])
        typer.echo(on_beeline())


if __name__ == "__main__":
    typer.run(main)

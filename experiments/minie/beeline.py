"""The paper's BEELINE benchmark (its figure 6), beside plain correlation.

    python experiments/minie/beeline.py [NETWORK ...] [--binned] [--cells N]

With --binned the pseudotime and its branches are withheld, and only 8 capture times are given.
"""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from matplotlib.figure import Figure

import minie_jax
from experiments.common import RESULTS, accuracy, by_correlation, draw_by_group, publish
from experiments.datasets import CURATED, SYNTHETIC, beeline
from minie_jax.options import Preset
from omicnets.errors import require_choice
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw each replicate's average precision, by network."""
    figure = panel_grid(1, columns=1, height=3.6)
    named = table.rename(columns={"average_precision": "minie"})
    draw_by_group(figure.axes[0], named, "network", ["minie", "correlation", "chance"])
    figure.axes[0].set_ylabel("Average precision")
    figure.legend(
        figure.axes[0].lines[::2],
        ["MINIE", "Correlation", "Chance"],
        loc="outside upper center",
        ncols=3,
    )
    return figure


def main(
    networks: Annotated[
        list[str] | None, typer.Argument(help=", ".join(SYNTHETIC + CURATED))
    ] = None,
    binned: bool = False,
    cells: Annotated[int, typer.Option(min=100, help="Of each replicate's 2,000.")] = 2_000,
    preset: Preset = "default",
    out: Path = RESULTS,
) -> None:
    """Score three replicates of each network."""
    rows = []
    with jax_command():
        for network in networks or []:
            require_choice("NETWORK", network, (*SYNTHETIC, *CURATED))
        for network in counting("BEELINE", networks or SYNTHETIC + CURATED):
            for replicate in (1, 2, 3):
                benchmark = beeline(network, replicate, binned=binned, cells=cells)
                result = minie_jax.infer(**benchmark.inputs, preset=preset, quiet=True)
                truth = benchmark.truth
                baseline = by_correlation(result.problem.course, result.network.edges)
                rows.append(
                    {
                        "suite": "curated" if network in CURATED else "synthetic",
                        "network": network,
                        "replicate": str(replicate),
                        **accuracy(result, truth),
                        "correlation": accuracy(baseline, truth)["average_precision"],
                    }
                )
    table = pd.DataFrame(rows)
    publish(out, "beeline-binned" if binned else "beeline", table, plot(table), by=["suite"])


if __name__ == "__main__":
    typer.run(main)

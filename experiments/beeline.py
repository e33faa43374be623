"""The paper's BEELINE benchmark (its figure 6), beside plain correlation.

    python experiments/beeline.py [NETWORK ...] [--binned] [--cells N]

With --binned the pseudotime and its branches are withheld, and only 8 capture times are given.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from common import DATA, RESULTS, accuracy, by_correlation, counting, draw_by_group, publish
from matplotlib.figure import Figure

import minie_jax
from minie_jax.presets import Preset
from omicnets.commands import jax_command
from omicnets.errors import require_choice
from omicnets.report.style import panel_grid, styled

SYNTHETIC = ["dyn-LI", "dyn-CY", "dyn-LL", "dyn-BF", "dyn-BFC", "dyn-TF"]
CURATED = ["mCAD", "VSC", "HSC", "GSD"]
CAPTURES = 8


def inputs(folder: Path, binned: bool, cells: int) -> dict[str, Any]:
    """Read a random share of a replicate's cells, with their pseudotime or their capture."""
    order = pd.read_csv(folder / "PseudoTime.csv", index_col=0)
    order = order.sample(min(cells, len(order)), random_state=0)
    data = pd.read_csv(folder / "ExpressionData.csv.gz", index_col=0)[order.index].T
    if not binned:
        return {"data": data, "pseudotime": order}
    capture = np.minimum(order.max(axis=1) * CAPTURES // 1, CAPTURES - 1)
    return {"data": data, "obs": pd.DataFrame({"time": capture})}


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
            for replicate in "123":
                folder = DATA / "beeline" / network / replicate
                result = minie_jax.infer(**inputs(folder, binned, cells), preset=preset, quiet=True)
                truth = folder / "refNetwork.csv"
                baseline = by_correlation(result.problem.course, result.network.edges)
                rows.append(
                    {
                        "suite": "curated" if network in CURATED else "synthetic",
                        "network": network,
                        "replicate": replicate,
                        **accuracy(result, truth),
                        "correlation": accuracy(baseline, truth)["average_precision"],
                    }
                )
    table = pd.DataFrame(rows)
    publish(out, "beeline-binned" if binned else "beeline", table, plot(table), by=["suite"])


if __name__ == "__main__":
    typer.run(main)

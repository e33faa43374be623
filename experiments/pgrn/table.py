"""The PseudoGRN paper's table on THP-1: five pseudotimes by nine divergences, and two more scores.

    python experiments/pgrn/table.py [--lambda X]

All 45 genes order the cells and take part in mRMR, and the 380 pairs of the usual 20 are scored.
The regression has the default preset, and all else the paper's.
"""

from pathlib import Path
from typing import Annotated, Any, get_args

import numpy as np
import pandas as pd
import typer
from matplotlib.figure import Figure

import pgrn
from experiments.common import MEASURES, RESULTS, accuracy, publish
from experiments.datasets import real
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting
from pgrn.options import PAPER_PENALTY, Divergence, Method


def grid(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Lay one measure out as divergences by pseudotimes."""
    return table.pivot_table(measure, "divergence", "pseudotime", sort=False)


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw the table for each measure."""
    figure = panel_grid(2, columns=2, height=4.2, share=True)
    for axes, (measure, title) in zip(figure.axes, MEASURES.items(), strict=True):
        cells = grid(table, measure)
        axes.imshow(cells, cmap="Blues", alpha=0.6, aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            axes.text(column, row, f"{value:.2f}", ha="center", va="center")
        axes.set_xticks(range(cells.shape[1]), cells.columns)
        axes.set_yticks(range(len(cells)), cells.index)
        axes.set_title(title)
    return figure


def main(
    penalty: Annotated[float, typer.Option("--lambda", min=0)] = PAPER_PENALTY, out: Path = RESULTS
) -> None:
    """Score every pseudotime with every divergence."""
    thp1, rows = real("thp1"), []
    paper: dict[str, Any] = {"preset": "paper", "lambda_": penalty}
    inputs: dict[str, Any] = thp1.inputs | {"nulls": 0, "resamples": 0, "quiet": True}
    with jax_command():
        for method in counting("Pseudotimes", get_args(Method)[1:]):
            order = pgrn.infer(**inputs, pseudotime=method).pseudotime
            for divergence in get_args(Divergence):
                options = {} if divergence == "regression" else paper
                result = pgrn.infer(**inputs, **options, pseudotime=order, divergence=divergence)
                scores = accuracy(result.network.edges, thp1.truth, **thp1.pairs)
                rows.append(
                    {"pseudotime": method, "divergence": divergence}
                    | {measure: scores[measure] for measure in MEASURES}
                )
    table = pd.DataFrame(rows)
    auroc, precision = (grid(table, measure).map("{:.2f}".format) for measure in MEASURES)
    typer.echo((auroc + " / " + precision).to_string())
    publish(out, "pgrn-table", table, plot(table), by=["divergence"])


if __name__ == "__main__":
    typer.run(main)

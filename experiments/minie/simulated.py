r"""The paper's results on its three simulated systems (its figures 2 to 5).

    python experiments/minie/simulated.py motif|curated|lac \
        [--datasets N] [--samples N] [--preset paper]

`curated` is scored on its single cells, and again on their averages as bulk samples.
"""

from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer
from matplotlib.figure import Figure

import minie_jax
from experiments.common import (
    MEASURES,
    RESULTS,
    accuracy,
    draw_by_group,
    draw_separation,
    infer,
    publish,
    with_truth,
)
from minie_jax.options import Preset
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

DATASETS = {"motif": 100, "curated": 5, "lac": 5}


@styled
def plot(table: pd.DataFrame, edges: pd.DataFrame) -> Figure:
    """Draw the scores of true and false edges in each form of the data, and each run's accuracy."""
    forms = edges.groupby("form", sort=False)
    figure = panel_grid(len(forms) + 1, columns=3, height=3.2)
    for axes, (form, of_form) in zip(figure.axes, forms, strict=False):
        draw_separation(axes, of_form, str(form).capitalize())
    draw_by_group(figure.axes[-1], table, "form", list(MEASURES))
    figure.axes[-1].legend(loc="lower left")
    return figure


def main(
    system: Literal["motif", "curated", "lac"],
    datasets: Annotated[
        int | None, typer.Option(min=1, help="By default 100 of the motif, and otherwise 5.")
    ] = None,
    preset: Preset = "default",
    samples: Annotated[int | None, typer.Option(help="As for minie infer.")] = None,
    out: Path = RESULTS,
) -> None:
    """Simulate a system many times, and score the network inferred from each."""
    rows, edges = [], []
    with jax_command():
        for seed in counting(system, range(datasets or DATASETS[system])):
            data = getattr(minie_jax, f"simulate_{system}")(seed=seed)
            results = {"single cells": infer(data, preset=preset, samples=samples)}
            if system == "curated":
                results["averaged"] = infer(
                    data.averaged(), bulk=True, preset=preset, samples=samples
                )
            for form, result in results.items():
                rows.append({"form": form, "seed": seed} | accuracy(result, data.truth))
                edges.append(with_truth(result.network, data.truth).assign(form=form))
    table, name = pd.DataFrame(rows), system if preset == "default" else f"{system}-{preset}"
    publish(out, name, table, plot(table, pd.concat(edges)), by=["form"])


if __name__ == "__main__":
    typer.run(main)

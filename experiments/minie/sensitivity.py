"""How accuracy on the curated network depends on the experiment and on the priors.

    python experiments/minie/sensitivity.py [FACTOR ...] [--datasets N]

One factor varies at a time, with all others at their defaults.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from matplotlib.figure import Figure

import minie_jax
from experiments.common import MEASURES, RESULTS, accuracy, draw_by_group, infer, publish
from omicnets.errors import require_choice
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

# Each factor's title, its levels, and its default.
FACTORS: dict[str, tuple[str, list[float], float]] = {
    "timescale": ("Speed of metabolites over proteins", [1, 10, 75, 200], 75),
    "cells": ("Cells a time", [20, 100, 400], 100),
    "times": ("Sampling times", [5, 8, 11, 16], 11),
    "gaps": ("Share of reactions unknown", [0, 0.25, 0.5, 0.9], 0),
    "expected_parents": ("Regulators expected of a gene", [0.3, 1.5, 6], 1.5),
    "age_spread": ("Spread of ages, in intervals", [0.1, 0.33, 1], 0.33),
    "likelihood_power": ("Power of the likelihood", [0.4, 0.7, 1], 0.7),
    "mean_slope": ("Slope that an edge expects", [0, 0.7, 1.4], 0.7),
}
OF_THE_EXPERIMENT = ("timescale", "cells", "times")
HYPERPARAMETERS = ("likelihood_power", "mean_slope")


@cache
def simulate(**design: Any) -> "minie_jax.Dataset":
    """Simulate each design once."""
    return minie_jax.simulate_curated(**design)


@cache
def score(seed: int, gaps: float = 0, **changes: Any) -> dict[str, Any]:
    """Simulate and infer with these changes to the defaults."""
    design = {name: changes.pop(name) for name in OF_THE_EXPERIMENT if name in changes}
    data = simulate(seed=seed, **design)
    data = replace(data, reactions=data.reactions.sample(frac=1 - gaps, random_state=seed))
    numbers = {name: changes.pop(name) for name in HYPERPARAMETERS if name in changes}
    changes["hyperparameters"] = minie_jax.Hyperparameters(**numbers)
    return accuracy(infer(data, **changes), data.truth)


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw a panel for each factor."""
    factors = table.groupby("factor", sort=False)
    figure = panel_grid(len(factors), columns=3, height=2.8)
    for axes, (factor, runs) in zip(figure.axes, factors, strict=True):
        draw_by_group(axes, runs, "level", list(MEASURES))
        axes.set_xlabel(FACTORS[str(factor)][0])
    figure.axes[0].legend(loc="lower left")
    return figure


def main(
    factors: Annotated[list[str] | None, typer.Argument(help=", ".join(FACTORS))] = None,
    datasets: Annotated[int, typer.Option(min=1, help="For each level, with seeds from 0.")] = 3,
    out: Path = RESULTS,
) -> None:
    """Score each level of each factor."""
    rows = []
    with jax_command():
        for factor in factors or []:
            require_choice("FACTOR", factor, tuple(FACTORS))
        for factor in factors or FACTORS:
            _, levels, default = FACTORS[factor]
            for level in counting(factor, levels):
                change = {} if level == default else {factor: level}
                rows += [
                    {"factor": factor, "level": f"{level:g}", "seed": seed} | score(seed, **change)
                    for seed in range(datasets)
                ]
    table = pd.DataFrame(rows)
    publish(out, "sensitivity", table, plot(table), by=["factor", "level"])


if __name__ == "__main__":
    typer.run(main)

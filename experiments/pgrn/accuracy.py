"""PseudoGRN's accuracy and signs on BEELINE and on the real sets, beside plain correlation.

    python experiments/pgrn/accuracy.py [DATA ...] [--replicates N]

BEELINE comes with its true pseudotime, which is also shuffled, reversed, and withheld in favour of
8 capture times. The real sets come with capture times.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from matplotlib.figure import Figure

import pgrn
from experiments.common import RESULTS, accuracy, by_correlation, draw_by_group, publish
from experiments.datasets import CURATED, REAL, SYNTHETIC, Benchmark, beeline, real
from omicnets import Network
from omicnets.errors import require_choice
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

NAMES = (*SYNTHETIC, *CURATED, *REAL)


def infer(inputs: dict[str, Any], **options: Any) -> pgrn.Result:
    """Score the edges, with no error rates: they do not change the scores."""
    return pgrn.infer(**inputs | options, nulls=0, resamples=0, quiet=True)


def measure(benchmark: Benchmark, **others: dict[str, Any]) -> dict[str, Any]:
    """Score the default, the paper's preset, correlation, and the default on other inputs."""

    def precision(edges: pd.DataFrame) -> float:
        return accuracy(edges, benchmark.truth, **benchmark.pairs)["average_precision"]

    default, paper = infer(benchmark.inputs), infer(benchmark.inputs, preset="paper")
    edges, known = default.network.edges, Network.load(benchmark.truth).edges
    signed = known[known["sign"] != 0].set_index(["source", "target"])["sign"]
    given = {"lagged": edges, "partial": paper.network.edges, "activation": edges.assign(sign=1)}
    scores = accuracy(edges, benchmark.truth, **benchmark.pairs)
    return {
        "default": scores["average_precision"],
        "auroc": scores["auroc"],
        "paper": precision(paper.network.edges),
        "correlation": precision(by_correlation(default.course, edges)),
        "chance": scores["chance"],
        **{name: precision(infer(inputs).network.edges) for name, inputs in others.items()},
        # An unknown sign counts as wrong, so that all three answer for the same edges.
        **{
            f"signs_{name}": signed.eq(
                table.set_index(["source", "target"])["sign"].reindex(signed.index)
            ).mean()
            for name, table in given.items()
        },
    }


def rows(name: str, replicates: int) -> Iterator[dict[str, Any]]:
    """Measure a real set, or each replicate of a simulated one."""
    if name in REAL:
        yield {"suite": "real", "data": name, **measure(real(name))}
        return
    for replicate in range(1, replicates + 1):
        benchmark = beeline(name, replicate)
        order = benchmark.inputs["pseudotime"]
        shuffled = order.set_axis(np.random.default_rng(replicate).permutation(order.index))
        others = {
            "shuffled": benchmark.inputs | {"pseudotime": shuffled},
            "reversed": benchmark.inputs | {"pseudotime": -order},
            "binned": beeline(name, replicate, binned=True).inputs,
        }
        yield {"suite": "beeline", "data": name, **measure(benchmark, **others)}


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw each run's average precision."""
    figure, measures = panel_grid(1, columns=1, height=3.6), ["default", "paper", "correlation"]
    draw_by_group(figure.axes[0], table, "data", measures)
    figure.axes[0].set_ylabel("Average precision")
    figure.axes[0].tick_params(axis="x", labelrotation=30)
    figure.legend(figure.axes[0].lines[::2], measures, loc="outside upper center", ncols=3)
    return figure


def main(
    data: Annotated[list[str] | None, typer.Argument(help=", ".join(NAMES))] = None,
    replicates: Annotated[int, typer.Option(min=1, max=3, help="Of each BEELINE network.")] = 3,
    out: Path = RESULTS,
) -> None:
    """Write each run's figures, and print their means."""
    with jax_command():
        for name in data or []:
            require_choice("DATA", name, NAMES)
        table = pd.DataFrame(
            [row for name in counting("Data", data or NAMES) for row in rows(name, replicates)]
        )
    typer.echo(table.groupby("data", sort=False).mean(numeric_only=True).round(3).to_string())
    publish(out, "pgrn-accuracy", table, plot(table), by=["suite"])


if __name__ == "__main__":
    typer.run(main)

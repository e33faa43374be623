"""From raw counts to the panels of the paper's Fig. 7, on a simulated stand-in for its study.

    python experiments/parkinsons.py [--study FOLDER] [--reactions FILE] [--metabolite-ids FILE]

If the study has a regulators.txt, only those genes may regulate, unless --every-gene is given.
A study of your own is a folder like that of `minie simulate pd-like`: see docs/prepare.md.
"""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

import minie_jax
from experiments.common import RESULTS, accuracy, by_correlation, with_truth
from omicnets.io.results import write_table
from omicnets.report.network_plots import plot_network, plot_scores
from omicnets.report.style import styled
from omicnets.runs.commands import jax_command

STRICT, LENIENT = 274, 3_669  # the edges of the paper's two networks


@styled
def draw_panels(result: minie_jax.Result, gene: str, out: Path) -> None:
    """Draw the cells, the two best mapped metabolites, the scores, and both networks."""
    assert result.metabolite_fit is not None
    strict, best = result.network.top(STRICT), result.metabolite_fit["r2"].nlargest(2).index
    panels = {
        "a_cells": minie_jax.plots.plot_cells(result),
        "b_metabolites": minie_jax.plots.plot_metabolites(result, list(best)),
        "c_scores": plot_scores(result.network, strict.edges["score"].min()),
        "d_lenient_network": plot_network(result.network.top(LENIENT), mark=[gene]),
        "e_strict_network": plot_network(strict, mark=[gene]),
    }
    for name, figure in panels.items():
        figure.savefig(out / f"fig7{name}.png", dpi=160)


def main(
    study: Annotated[Path | None, typer.Option(help="[default: a simulated stand-in]")] = None,
    reactions: Annotated[Path | None, typer.Option(help="[default: its reactions.tsv]")] = None,
    metabolite_ids: Path | None = None,
    gene: Annotated[str, typer.Option(help="The mutated gene.")] = "PINK1",
    every_gene: Annotated[bool, typer.Option(help="Ignore its regulators.txt.")] = False,
    chains: int = 28,
    seed: int = 0,
    out: Path = RESULTS / "parkinsons",
) -> None:
    """Prepare, infer and draw. A run that was stopped goes on from its checkpoint."""
    with jax_command():
        if study is None:
            minie_jax.simulate_pd_like(seed=seed).save(study := out / "study")
        regulators = study / "regulators.txt"
        knowledge: dict[str, Any] = {
            "regulators": regulators if regulators.exists() and not every_gene else None,
            "metabolites": study / "metabolites.csv",
            "reactions": reactions or study / "reactions.tsv",
            "metabolite_ids": metabolite_ids,
        }
        samples = sorted(path for path in (study / "counts").iterdir() if path.name[0] != ".")
        cells = minie_jax.prepare(
            samples,
            obs=study / "samples.csv",
            keep=gene,
            **knowledge,
            out=out / "prepared.h5ad",
            force=True,
        )
        result = minie_jax.infer(
            cells,
            perturbation="mutation",
            **knowledge,
            chains=chains,
            seed=seed,
            out=out / "minie",
        )
    draw_panels(result, gene, out)
    if (truth := study / "truth.tsv").exists():
        best = with_truth(result.network.top(STRICT), truth)[["score", "true"]].mean()
        baseline = accuracy(by_correlation(result.problem.course, result.network.edges), truth)
        row = accuracy(result, truth) | best.add_prefix("top_").to_dict()
        table = pd.DataFrame([row | {"correlation": baseline["average_precision"]}])
        write_table(out / "accuracy.tsv", table)
        typer.echo(table.round(3).to_string(index=False))
    typer.echo(f"Wrote the panels to {out}.")


if __name__ == "__main__":
    typer.run(main)

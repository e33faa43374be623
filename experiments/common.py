"""What the experiments share: their data and options, scoring, and a table with its figure."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import minie_jax
import omicnets
from omicnets.io.results import write_table
from omicnets.report.style import series_colour, styled

DATA = Path(os.environ.get("OMICNETS_DATA", Path(__file__).parents[2] / "shared" / "data"))
RESULTS = Path("results/experiments")
MULTIOMIC = (
    "--obs samples.csv --perturbation mutation "
    "--metabolites metabolites.csv --reactions reactions.tsv"
)
MEASURES = {"auroc": "AUROC", "average_precision": "Average precision"}


def run_command(
    command: list[str], folder: Path, out: Path, cache: str, *, afresh: bool = True
) -> dict[str, float]:
    """Run one of our commands in a folder, with this compile cache, and measure what it costs."""
    command = [str(Path(sys.executable).with_name(command[0])), *command[1:]]
    command += ["--out", str(out), "--force", "--quiet"]
    if afresh and (folder / out).is_dir():
        shutil.rmtree(folder / out)  # or the run would go on from its checkpoint
    return costs_of(command, folder, XDG_CACHE_HOME=cache)


def costs_of(command: list[str], folder: Path, **environment: str) -> dict[str, float]:
    """Run any command in a folder, and measure its time and memory."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed on {folder}")
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "gigabytes": usage.ru_maxrss / 1e6,
    }


def infer(data: minie_jax.Dataset, **options: Any) -> minie_jax.Result:
    """Infer the network of a simulated experiment."""
    return minie_jax.infer(**data.inputs() | options, quiet=True)


def accuracy(
    result: minie_jax.Result | pd.DataFrame, truth: pd.DataFrame | Path, **pairs: Any
) -> dict[str, Any]:
    """Score a result, or a table of edges."""
    edges = result if isinstance(result, pd.DataFrame) else result.network.edges
    scores = omicnets.score(edges, truth, quiet=True, **pairs)
    return {
        "auroc": scores.auroc,
        "average_precision": scores.average_precision,
        "chance": scores.true_edges / scores.pairs,
        "signs_right": scores.sign_accuracy,
        "largest_error": edges["error"].max() if "error" in edges else None,
    }


def with_truth(network: omicnets.Network, truth: pd.DataFrame | Path) -> pd.DataFrame:
    """Give the edges with the columns `true` and `true_sign`."""
    known = omicnets.Network.load(truth).edges[["source", "target", "sign"]].drop_duplicates()
    edges = network.edges.merge(known.rename(columns={"sign": "true_sign"}), how="left")
    return edges.assign(true=edges["true_sign"].notna())


def by_correlation(course: omicnets.TimeCourse, edges: pd.DataFrame) -> pd.DataFrame:
    """Rescore the same candidates by the size of the genes' correlation; others score 0."""
    sizes = pd.DataFrame(abs(np.corrcoef(course.values.T)), course.genes, course.genes).stack()
    pairs = pd.MultiIndex.from_frame(edges[["source", "target"]])
    return edges.assign(score=sizes.reindex(pairs, fill_value=0).to_numpy())


def draw_separation(axes: Axes, edges: pd.DataFrame, title: str) -> None:
    """Draw how the true and the false edges' scores are spread."""
    groups = [edges.loc[edges["true"] == kind, "score"] for kind in (False, True)]
    axes.hist(
        groups,
        bins=np.linspace(0, 1, 11).tolist(),
        weights=[np.full(len(group), 1 / len(group)) for group in groups],
        color=["#b8bdc9", series_colour(0)],
        label=["False edges", "True edges"],
    )
    axes.set(xlabel="Score", ylabel="Share", title=title)
    axes.legend()


def draw_by_group(axes: Axes, table: pd.DataFrame, by: str, measures: Sequence[str]) -> None:
    """Draw each run as a dot and each group's mean as a bar, in a colour for each measure."""
    place, groups = pd.factorize(table[by])
    for number, measure in enumerate(measures):
        shift, colour = (number - (len(measures) - 1) / 2) / 4, series_colour(number)
        label = MEASURES.get(measure, measure.replace("_", " ").capitalize())
        axes.plot(place + shift, table[measure], "o", color=colour, alpha=0.45, label=label)
        means = table[measure].groupby(place).mean()
        axes.plot(means.index + shift, means, "_", color=colour, markersize=16, markeredgewidth=2.5)
    axes.set_xticks(range(len(groups)), [str(group) for group in groups])
    axes.set(xlim=(-0.6, len(groups) - 0.4), ylim=(0, 1.03))


@styled
def publish(out: Path, name: str, table: pd.DataFrame, figure: Figure, by: list[str]) -> None:
    """Write NAME.tsv and NAME.png, and print the means of the table's groups."""
    write_table(out / f"{name}.tsv", table)
    figure.savefig(out / f"{name}.png", dpi=160)
    means = table.drop(columns="seed", errors="ignore").groupby(by, sort=False)
    typer.echo(means.mean(numeric_only=True).round(3).to_string())
    typer.echo(f"Wrote {out / name}.tsv and .png.")

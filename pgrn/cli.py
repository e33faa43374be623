"""The `pgrn` command."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import pgrn
from omicnets.runs import commands
from omicnets.runs.commands import (
    Force,
    Out,
    Quiet,
    Seed,
    announce,
    file_option,
    jax_command,
    new_app,
)
from pgrn.options import PAPER_PENALTY, PRESETS, Divergence, Method, Preset, Signs

app = new_app("Infer a quick network from cells in the order of pseudotime.")


def _preset(option: str, text: str, metavar: str | None = None) -> typer.models.OptionInfo:
    default = getattr(PRESETS["default"], option)
    return typer.Option(help=f"{text}  [default: {default}]", metavar=metavar)


@app.command()
def infer(
    matrix: commands.Matrix,
    obs: commands.Obs = None,
    time: commands.Time = None,
    condition: commands.Condition = None,
    bulk: commands.Bulk = False,
    pseudotime: Annotated[
        str | None,
        _preset(
            "method",
            f"One of {', '.join(get_args(Method))}; or a file with a column for each branch.",
            "METHOD|FILE",
        ),
    ] = None,
    root: Annotated[
        list[str] | None,
        typer.Option(metavar="CELL", help="The first cell. Repeat it for other conditions."),
    ] = None,
    clusters: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Your clusters, for slingshot or paga.")
    ] = None,
    regulators: commands.Regulators = None,
    known: commands.Known = None,
    genes: commands.Genes = None,
    scale: commands.Scale = None,
    features_in: commands.FeaturesIn = None,
    layer: commands.Layer = None,
    genome: commands.Genome = None,
    merge_repeats: commands.MergeRepeats = None,
    column: commands.Column = None,
    preset: Annotated[
        Preset, typer.Option(help="paper: the authors' pipeline, with its own defaults.")
    ] = "default",
    divergence: Annotated[
        Divergence | None,
        _preset("divergence", f"The score: {', '.join(get_args(Divergence))}.", "NAME"),
    ] = None,
    window: Annotated[
        float | None, _preset("window", "Cells to average or, below 1, a share of the branch.")
    ] = None,
    lag: Annotated[float | None, _preset("lag", "From regulator to target, likewise.")] = None,
    lambda_: Annotated[
        str | None,
        typer.Option(
            "--lambda",
            metavar="X|cv",
            help="mRMR's penalty; 0 gives raw scores.  "
            f"[default: 0 for regression, else {PAPER_PENALTY}]",
        ),
    ] = None,
    reference: Annotated[Path | None, file_option("Known edges to choose λ against.")] = None,
    signs: Annotated[Signs | None, _preset("signs", "Where signs come from.")] = None,
    nulls: Annotated[int | None, _preset("nulls", "Null data sets for the error rate.")] = None,
    resamples: Annotated[
        int | None, _preset("resamples", "Halves of the cells, for stability.")
    ] = None,
    stages: Annotated[int, typer.Option(help="Also a network for each of so many stages.")] = 1,
    out: Out = Path("results/pgrn"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Score and sign every edge, with its error rate and stability."""
    given: dict[str, Any] = locals() | {"root": root or ()}
    with jax_command():
        result = pgrn.infer(given.pop("matrix"), **given)
    if not quiet:
        announce(result.network, out)

"""The `omicnets` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

import omicnets
from omicnets.runs.commands import (
    Column,
    NoSeed,
    Quiet,
    Replace,
    exit_on_bad_input,
    file_option,
    new_app,
    print_figures,
    print_scores,
)

app = new_app("Work with the networks that the methods infer.")

Edges = Annotated[Path, typer.Argument(help="Ranked edges, or a result folder.")]


@app.command()
def score(
    edges: Edges,
    truth: Annotated[Path, typer.Argument(help="The known edges.")],
    sources: Annotated[Path | None, typer.Option(help="Score only edges from these names.")] = None,
    targets: Annotated[Path | None, typer.Option(help="Score only edges into these names.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write the scores to this JSON file.")
    ] = None,
    column: Column = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Score ranked edges against a known network."""
    from omicnets.io.results import as_json, write_text
    from omicnets.runs.inputs import require_new_file

    with exit_on_bad_input():
        if out:
            networks = map(omicnets.Network.file_of, [edges, truth])
            require_new_file(out, [*networks, sources, targets], force=force)
        scores = omicnets.score(
            edges, truth, sources=sources, targets=targets, column=column, quiet=quiet
        )
        if out:
            write_text(out, as_json(asdict(scores)))
    print_scores(scores)


@app.command()
def compare(
    first: Edges,
    second: Edges,
    top: Annotated[
        int | None, typer.Option(help="The best edges to compare.  [default: one for each target]")
    ] = None,
    errors: Annotated[float, typer.Option(help="Errors by which an edge must differ.")] = 3.0,
    least_difference: Annotated[float, typer.Option(help="And by how much at least.")] = 0.1,
    out: Annotated[Path | None, file_option("Write the edges that differ to this file.")] = None,
    column: Column = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Give two networks' overlap, their rank agreement, and the edges that differ."""
    from omicnets.io.results import table_text, write_table
    from omicnets.runs.inputs import require_new_file

    with exit_on_bad_input():
        if out:
            require_new_file(out, map(omicnets.Network.file_of, [first, second]), force=force)
        cuts = {"errors": errors, "least_difference": least_difference}
        found = omicnets.compare(first, second, top=top, **cuts, column=column, quiet=quiet)
        if out and found.differing is None:
            raise omicnets.InputError("Only edges with errors, as minie's, can differ. Drop --out.")
        if out:
            write_table(out, found.differing)
    print_figures(found.figures())
    if not (out or quiet or found.differing is None or found.differing.empty):
        typer.echo("".join(table_text(found.differing.head(10))), err=True, nl=False)


@app.command()
def export(
    edges: Edges,
    out: Annotated[Path, file_option("The file to write.")],
    to: Annotated[
        Literal["graphml", "sif", "matrix"] | None, typer.Option(help="[default: by its name]")
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="The lowest score to keep.")] = None,
    top: Annotated[int | None, typer.Option(help="The most edges to keep.")] = None,
    column: Column = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Write a network as GraphML or SIF for Cytoscape, or as a matrix of scores."""
    with exit_on_bad_input():
        omicnets.export(
            edges, out, to=to, threshold=threshold, top=top, column=column, force=force, quiet=quiet
        )

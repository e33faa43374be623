"""The `omicnets` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import omicnets
from omicnets.commands import Quiet, exit_on_bad_input, new_app, print_scores

app = new_app("Work with the networks that the methods infer.")


@app.command()
def score(
    edges: Annotated[Path, typer.Argument(help="Ranked edges, or a result folder.")],
    truth: Annotated[Path, typer.Argument(help="The known edges.")],
    sources: Annotated[Path | None, typer.Option(help="Score only edges from these names.")] = None,
    targets: Annotated[Path | None, typer.Option(help="Score only edges into these names.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write the scores to this JSON file.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Has no effect: scoring is not random.")] = 0,
    quiet: Quiet = False,
) -> None:
    """Score ranked edges against a known network."""
    from omicnets.io.results import as_json, require_new_file, write_text

    with exit_on_bad_input():
        if out:
            require_new_file(out, [edges, truth, sources, targets], force=True)
        scores = omicnets.score(edges, truth, sources=sources, targets=targets, quiet=quiet)
        if out:
            write_text(out, as_json(asdict(scores)))
    print_scores(scores)

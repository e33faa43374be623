"""The `minie` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import minie_jax
import omicnets
from minie_jax import defaults
from minie_jax.presets import PRESETS, Preset
from omicnets import commands
from omicnets.commands import (
    Force,
    Out,
    Quiet,
    Seed,
    announce,
    file_option,
    jax_command,
    new_app,
    print_scores,
)

app = new_app("Infer gene and metabolite regulation from a time course.")


def _preset(option: str, text: str) -> typer.models.OptionInfo:
    value = getattr(PRESETS["default"], option)
    return typer.Option(help=f"{text}  [default: {'on' if value is True else round(value, 2)}]")


@app.command()
def infer(
    matrix: commands.Matrix,
    obs: commands.Obs = None,
    time: commands.Time = None,
    condition: commands.Condition = None,
    bulk: Annotated[bool, typer.Option("--bulk", help="The samples are bulk, not cells.")] = False,
    pseudotime: Annotated[
        Path | None, file_option("The cells' order: a column for each branch.")
    ] = None,
    perturbation: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A perturbation's levels. Repeatable."),
    ] = None,
    metabolites: Annotated[
        Path | None, file_option("Bulk metabolites: a row for each sample.")
    ] = None,
    reactions: Annotated[
        Path | None, file_option("What feeds each metabolite: source, target.")
    ] = None,
    regulators: commands.Regulators = None,
    prior: Annotated[Path | None, file_option("Known edges: source, target, probability.")] = None,
    knockout: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION=GENE", help="A knock-out. Repeatable.")
    ] = None,
    genes: commands.Genes = None,
    scale: commands.Scale = None,
    features_in: commands.FeaturesIn = None,
    preset: Annotated[
        Preset, typer.Option(help="paper: the paper's model and moves, with its own defaults.")
    ] = "default",
    cofluctuation: Annotated[
        bool | None, _preset("cofluctuation", "Also use correlations among cells of one age.")
    ] = None,
    branches: Annotated[
        bool | None, _preset("branches", "Look for branches among cells with capture times.")
    ] = None,
    max_parents: Annotated[
        int | None, _preset("max_parents", "The most regulators that a gene has at once.")
    ] = None,
    expected_parents: Annotated[
        float | None, _preset("expected_parents", "A gene's regulators, before the data are seen.")
    ] = None,
    age_spread: Annotated[
        float | None, _preset("age_spread", "Of a cell's age, in sampling intervals.")
    ] = None,
    chains: Annotated[int, typer.Option(help="Independent chains.")] = defaults.CHAINS,
    warmup: Annotated[int | None, _preset("warmup", "Iterations for tuning.")] = None,
    samples: Annotated[
        int | None,
        typer.Option(help="Iterations that a chain keeps.  [default: by errors and a budget]"),
    ] = None,
    out: Out = Path("results/minie"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Infer the probability of every edge into every gene."""
    with jax_command():
        result = minie_jax.infer(
            matrix,
            obs=obs,
            time=time,
            condition=condition,
            bulk=bulk,
            pseudotime=pseudotime,
            perturbation=perturbation or (),
            metabolites=metabolites,
            reactions=reactions,
            regulators=regulators,
            prior=prior,
            knockout=_parse_knockouts(knockout or []),
            genes=genes,
            scale=scale,
            features_in=features_in,
            preset=preset,
            cofluctuation=cofluctuation,
            branches=branches,
            max_parents=max_parents,
            expected_parents=expected_parents,
            age_spread=age_spread,
            chains=chains,
            warmup=warmup,
            samples=samples,
            seed=seed,
            out=out,
            force=force,
            quiet=quiet,
        )
    if not quiet:
        announce(result.network, out)


def _parse_knockouts(options: list[str]) -> dict[str, list[str]]:
    knockouts: dict[str, list[str]] = {}
    for option in options:
        condition, _, gene = (part.strip() for part in option.rpartition("="))
        if not condition or not gene:
            raise omicnets.InputError(f"--knockout is {option!r}. Write it as CONDITION=GENE.")
        knockouts.setdefault(condition, []).append(gene)
    return knockouts


@app.command()
def simulate(
    system: Annotated[
        Literal["motif", "curated", "lac"],
        typer.Argument(help="The linear motif, the Hill network of the liver, or the lac operon."),
    ],
    cells: Annotated[int, typer.Option(help="Cells a time and condition.")] = defaults.CELLS_A_TIME,
    times: Annotated[int, typer.Option(help="Evenly spaced sampling times.")] = defaults.TIMES,
    timescale: Annotated[
        float | None,
        typer.Option(
            help=f"How much faster curated's metabolites are.  [default: {defaults.TIMESCALE:g}]"
        ),
    ] = None,
    out: Out = Path("results/simulated"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Simulate an experiment whose network is known."""
    with jax_command():
        speed = {} if timescale is None else {"timescale": timescale}
        if speed and system != "curated":
            raise omicnets.InputError(f"Only curated has a --timescale. Drop it for {system}.")
        simulator = getattr(minie_jax, f"simulate_{system}")
        simulator(seed=seed, cells=cells, times=times, **speed).save(out, force=force)
    if not quiet:
        typer.echo(f"Wrote the simulated {system} experiment to {out}.")


@app.command()
def demo(
    out: Out = Path("results/demo"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Simulate the motif, infer its network, and score that against the truth."""
    with jax_command():
        data = minie_jax.simulate_motif(seed=seed)
        result = minie_jax.infer(**data.inputs(), seed=seed, quiet=quiet)
        result.save(out, force=force, beside=data.tables())
    if not quiet:
        announce(result.network, out)
    print_scores(omicnets.score(result.network, data.truth, quiet=True))

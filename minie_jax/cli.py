"""The `minie` command."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import minie_jax
import omicnets
from minie_jax.options import (
    CELLS_A_TIME,
    CHAINS,
    DEVIATIONS,
    DOUBLET_SCORE,
    DYNAMIC_GENES,
    JOB_CPUS,
    JOB_GIGABYTES,
    JOB_MINUTES,
    MIN_CELLS,
    MIN_GENES,
    MITO_DEVIATIONS,
    PD_CELLS,
    PRESETS,
    TIMES,
    TIMESCALE,
    Preset,
)
from omicnets.errors import InputError, listing
from omicnets.names import require_unique
from omicnets.runs import commands
from omicnets.runs.commands import (
    Bulk,
    Force,
    Out,
    Quiet,
    Seed,
    announce,
    exit_on_bad_input,
    file_option,
    jax_command,
    new_app,
    print_scores,
)

app = new_app("Infer gene and metabolite regulation from a time course.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of minie infer.")]
Metabolites = Annotated[Path | None, file_option("Bulk metabolites: a row for each sample.")]
Reactions = Annotated[
    Path | None, file_option("What feeds each metabolite: source, target; or an SBML model.")
]
MetaboliteIds = Annotated[
    Path | None, file_option("To find them in that model: metabolite, kegg, hmdb, chebi, model_id.")
]
GeneIds = Annotated[Path | None, file_option("The genes' names, and their ids in that model.")]


def _by_preset(text: str, values: dict[str, float]) -> typer.models.OptionInfo:
    return typer.Option(
        help=f"{text}  [default: {values['default']:g}; paper: {values['paper']:g}]"
    )


@app.command()
def prepare(
    matrices: Annotated[
        list[Path], typer.Argument(help="Raw counts: one matrix, or one for each sample.")
    ],
    obs: Annotated[
        Path | None, file_option("The sheet: a row for each cell, bulk sample or matrix.")
    ] = None,
    time: commands.Time = None,
    condition: commands.Condition = None,
    sample: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Its column of libraries.  [default: each capture]"),
    ] = None,
    bulk: Bulk = False,
    genes: Annotated[int, typer.Option(help="Genes to choose.")] = DYNAMIC_GENES,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="GENES", help="Model them in any case: A,B or a file. Repeatable."),
    ] = None,
    regulators: Annotated[
        str | None,
        file_option(
            "Also keep those of these that change; all adds none.  [default: transcription factors]"
        ),
    ] = None,
    known: Annotated[
        Path | None,
        file_option("A known network: also keep its regulators and targets that change."),
    ] = None,
    rank_by: Annotated[
        Literal["change", "variance"] | None,
        typer.Option(help="[default: change over time; with no sheet, variance]"),
    ] = None,
    metabolites: Metabolites = None,
    reactions: Reactions = None,
    metabolite_ids: MetaboliteIds = None,
    gene_ids: GeneIds = None,
    scale: commands.Scale = None,
    features_in: commands.FeaturesIn = None,
    layer: commands.Layer = None,
    genome: commands.Genome = None,
    merge_repeats: commands.MergeRepeats = None,
    column: commands.Column = None,
    preset: Annotated[
        Preset, typer.Option(help="paper: one set of limits for all the cell types of a sample.")
    ] = "default",
    min_genes: Annotated[int, typer.Option(help="A cell needs more.")] = MIN_GENES,
    min_cells: Annotated[int, typer.Option(help="A gene needs as many.")] = MIN_CELLS,
    deviations: Annotated[
        float | None,
        _by_preset("Median absolute deviations allowed in a cell's size.", DEVIATIONS),
    ] = None,
    mito_deviations: Annotated[
        float | None,
        _by_preset("Those allowed in the mitochondrial share.", MITO_DEVIATIONS),
    ] = None,
    doublet_score: Annotated[
        float, typer.Option(help="The highest doublet score to keep; 1 keeps all.")
    ] = DOUBLET_SCORE,
    out: Annotated[Path, file_option("The h5ad to write.")] = Path("results/prepared.h5ad"),
    seed: Seed = 0,
    force: commands.Replace = False,
    quiet: Quiet = False,
) -> None:
    """Filter cells, remove doublets, normalise, and choose the genes that change most."""
    options: dict[str, Any] = locals() | {"keep": keep or ()}
    with exit_on_bad_input():
        minie_jax.prepare(options.pop("matrices"), **options)
    if not quiet:
        typer.echo(f"Wrote {out}. Open {out.with_suffix('.html')}.")


def _preset(option: str, text: str) -> typer.models.OptionInfo:
    value = getattr(PRESETS["default"], option)
    return typer.Option(help=f"{text}  [default: {'on' if value is True else round(value, 2)}]")


@app.command()
def infer(
    matrix: commands.Matrix,
    obs: commands.Obs = None,
    time: commands.Time = None,
    condition: commands.Condition = None,
    bulk: Bulk = False,
    pseudotime: Annotated[
        Path | None, file_option("The cells' order: a column for each branch.")
    ] = None,
    perturbation: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A perturbation's levels. Repeatable."),
    ] = None,
    metabolites: Metabolites = None,
    reactions: Reactions = None,
    metabolite_ids: MetaboliteIds = None,
    gene_ids: GeneIds = None,
    regulators: commands.Regulators = None,
    known: commands.Known = None,
    prior: Annotated[
        Path | None, file_option("Edges with your own probabilities; or pgrn's edges.")
    ] = None,
    knockout: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION=GENE", help="A knock-out. Repeatable.")
    ] = None,
    genes: commands.Genes = None,
    scale: commands.Scale = None,
    features_in: commands.FeaturesIn = None,
    layer: commands.Layer = None,
    genome: commands.Genome = None,
    merge_repeats: commands.MergeRepeats = None,
    column: commands.Column = None,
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
    chains: Annotated[int, typer.Option(help="Independent chains.")] = CHAINS,
    warmup: Annotated[int | None, _preset("warmup", "Iterations for tuning.")] = None,
    samples: Annotated[
        int | None,
        typer.Option(help="Iterations that a chain keeps.  [default: by errors and a budget]"),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one of N shares of the chains.")
    ] = None,
    out: Out = Path("results/minie"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Infer the probability of every edge into every gene."""
    given = dict(locals())
    with jax_command():
        result = minie_jax.infer(**_as_arguments(given))
    if not quiet:
        announce(result.network, out)


def _as_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """Turn the options of the command `infer` into the arguments of the function."""
    arguments = given | {
        "perturbation": given["perturbation"] or (),
        "knockout": _parse_knockouts(given["knockout"] or []),
    }
    return {"data": arguments.pop("matrix"), **arguments}


def _parse_knockouts(options: list[str]) -> dict[str, list[str]]:
    knockouts: dict[str, list[str]] = {}
    for condition, gene in commands.parse_pairs("--knockout", options, "CONDITION=GENE", last=True):
        knockouts.setdefault(condition, []).append(gene)
    return knockouts


@app.command()
def merge(
    shards: Annotated[list[Path], typer.Argument(help="The --out of each shard.")],
    out: Out = Path("results/minie"),
    seed: commands.NoSeed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Pool the shards of a run."""
    with jax_command():
        result = minie_jax.merge(shards, out=out, force=force, quiet=quiet)
    if not quiet:
        announce(result.network, out)


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[OPTIONS] MATRIX [OPTIONS OF infer]",
)
def submit(
    context: typer.Context,
    shards: Annotated[int, typer.Option(help="Jobs that share the chains.")],
    partition: Annotated[str | None, typer.Option(help="Slurm's partition.")] = None,
    merge_partition: Annotated[
        str | None, typer.Option(help="That of the merging job, which asks for no GPU.")
    ] = None,
    cpus: Annotated[int, typer.Option(help="Cores for each job.")] = JOB_CPUS,
    gpus: Annotated[int, typer.Option(help="GPUs for each job.")] = 0,
    gigabytes: Annotated[int, typer.Option(help="Memory for each job.")] = JOB_GIGABYTES,
    minutes: Annotated[int, typer.Option(help="Time until a job is requeued.")] = JOB_MINUTES,
    sbatch: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Another option of sbatch. Repeatable."),
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Run the jobs here, and wait.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the result.")] = False,
) -> None:
    """Run `minie infer` as a Slurm job array, with a last job that merges. It needs --samples."""
    command = typer.main.get_group(app).commands["infer"]
    given = command.make_context("submit", context.args, context.parent).params
    with jax_command():
        submission = minie_jax.submit(
            **_as_arguments(given),
            shards=shards,
            partition=partition,
            merge_partition=merge_partition,
            cpus=cpus,
            gpus=gpus,
            gigabytes=gigabytes,
            minutes=minutes,
            sbatch=dict(commands.parse_pairs("--sbatch", sbatch or [], "NAME=VALUE")),
            local=local,
        )
        *array, last = (job.job_id for job in submission.jobs)
        if not local:
            typer.echo(f"Submitted jobs {listing(array)}, and {last} to merge them.")
        if wait or local:
            submission.wait()
    if not given["quiet"]:
        typer.echo(f"{'Wrote' if wait or local else 'The result will be in'} {given['out']}.")


@app.command()
def explain(
    folder: Folder,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The regulator.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The gene.")],
    out: Annotated[
        Path | None, file_option("Also draw the two courses in this PNG, PDF or SVG.")
    ] = None,
    seed: commands.NoSeed = 0,
    force: commands.Replace = False,
    quiet: Quiet = False,
) -> None:
    """Show what one edge owes to each kind of evidence, and its rivals."""
    with jax_command():
        explanation = minie_jax.explain(folder, source, target)
        if out is not None:
            from omicnets.report.style import save_figure

            save_figure(minie_jax.plots.plot_evidence([explanation]), out, force=force)
    typer.echo(repr(explanation))
    if out is not None and not quiet:
        typer.echo(f"Wrote {out}.")


@app.command()
def predict(
    folder: Folder,
    knockout: Annotated[
        list[str] | None, typer.Option(metavar="GENE", help="Switch it off. Repeatable.")
    ] = None,
    knockdown: Annotated[
        list[str] | None,
        typer.Option(metavar="GENE=FRACTION", help="Leave this fraction of it. Repeatable."),
    ] = None,
    overexpress: Annotated[
        list[str] | None, typer.Option(metavar="GENE", help="Hold it at its highest. Repeatable.")
    ] = None,
    level: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            "--metabolite",
            metavar="NAME=LEVEL",
            help="Hold a gene, metabolite or perturbation, or scale a metabolite: 2x. Repeatable.",
        ),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Try every regulator, and rank those experiments.")
    ] = False,
    toward: Annotated[
        str | None,
        typer.Option(
            metavar="CONDITION", help="With --all: rank by what moves others to this one."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder to write.  [default: in DIR/predictions]")
    ] = None,
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Simulate the fitted dynamics under a knock-out, another change, or all in turn."""
    with jax_command():
        from omicnets.runs.records import PREDICTIONS

        pairs = commands.parse_pairs("--set", level or [], "NAME=LEVEL", last=True)
        left = commands.parse_pairs("--knockdown", knockdown or [], "GENE=FRACTION", last=True)
        for option, given in [("--set", pairs), ("--knockdown", left)]:
            require_unique([name for name, _ in given], what="held", origin=option)
        parts = [f"{g}-off" for g in knockout or []] + [f"{g}-down-{to}" for g, to in left]
        parts += [f"{g}-up" for g in overexpress or []] + [*map("-".join, pairs)]
        if is_screen := every or toward is not None:
            if parts:
                raise InputError("--all and --toward try every regulator. Name none beside them.")
            parts = ["all" if toward is None else f"all-toward-{toward}"]
        name = re.sub(r"[^\w.+-]|^\.", "_", "+".join(parts))[:100]
        written = out or folder / PREDICTIONS / name
        shared: dict[str, Any] = {"seed": seed, "out": written, "force": force, "quiet": quiet}
        prediction = (
            minie_jax.screen(folder, toward=toward, **shared)
            if is_screen
            else minie_jax.predict(
                folder,
                knockout=knockout or (),
                knockdown=dict(left),
                overexpress=overexpress or (),
                levels=dict(pairs),
                **shared,
            )
        )
    if not quiet:
        announce(prediction, written)


@app.command()
def simulate(
    system: Annotated[
        Literal["motif", "curated", "lac", "pd-like"],
        typer.Argument(
            help="The linear motif, the Hill network of the liver, the lac operon, "
            "or raw counts in the shape of the Parkinson's study."
        ),
    ],
    cells: Annotated[
        int | None,
        typer.Option(
            help=f"Cells a time and condition.  [default: {CELLS_A_TIME}; pd-like, {PD_CELLS}]"
        ),
    ] = None,
    times: Annotated[
        int | None, typer.Option(help=f"Evenly spaced sampling times.  [default: {TIMES}]")
    ] = None,
    timescale: Annotated[
        float | None,
        typer.Option(help=f"How much faster curated's metabolites are.  [default: {TIMESCALE:g}]"),
    ] = None,
    out: Out = Path("results/simulated"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Simulate an experiment whose network is known."""
    with jax_command():
        if timescale is not None and system != "curated":
            raise omicnets.InputError(f"Only curated has a --timescale. Drop it for {system}.")
        if times is not None and system == "pd-like":
            raise omicnets.InputError("pd-like has the six days of the study. Drop --times.")
        given = {"cells": cells, "times": times, "timescale": timescale}
        simulator = getattr(minie_jax, f"simulate_{system.replace('-', '_')}")
        options = {name: value for name, value in given.items() if value is not None}
        simulator(seed=seed, **options).save(out, force=force)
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
        from minie_jax.demo import run_demo

        result, scores = run_demo(out, seed=seed, force=force, quiet=quiet)
    if not quiet:
        announce(result.network, out)
    print_scores(scores)

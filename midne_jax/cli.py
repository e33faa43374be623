"""The `midne` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import midne_jax
from midne_jax import options
from midne_jax.options import PRESETS
from omicnets.errors import require_extra
from omicnets.names import require_unique
from omicnets.runs.commands import (
    Column,
    Force,
    Genome,
    Layer,
    MergeRepeats,
    NoSeed,
    Obs,
    Out,
    Quiet,
    Replace,
    Seed,
    file_option,
    jax_command,
    new_app,
    parse_pairs,
)

if TYPE_CHECKING:
    import pandas as pd

app = new_app("Join omics layers and drugs in one network; walk, embed and explore it.")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a walk.")]
Copy = Annotated[Path | None, file_option("Also write the table to this file.")]
Preset = Annotated[options.Preset, typer.Option(help="paper: the paper's settings.")]
On = Annotated[
    options.Points | None, typer.Option(help="What to start from.  [default: embedding, or walk]")
]
Orthologues = Annotated[
    Path | None, file_option("Pairs two species' genes: MGI's, BioMart's, or two columns.")
]
Paths = Annotated[int, typer.Option(help="How many of the strongest paths to name.")]
_SHOWN = 10
_ONLY_IN_FILES = ["genes", "effect", "effect_p_value", "effect_fdr", "reason"]


def _option(text: str, default: object, *names: str) -> Any:
    return typer.Option(*names, help=f"{text}  [default: {default}]")


@app.command()
def layer(
    matrix: Annotated[Path, typer.Argument(help="Genes by samples: CSV, TSV, xlsx or h5ad.")],
    kind: Annotated[options.Kind, typer.Option(help="What was measured.")],
    out: Annotated[Path, file_option("The edge list to write; it may end in .gz.")],
    obs: Obs = None,
    covariate: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A batch or the like in that sheet. Repeatable."),
    ] = None,
    preset: Preset = "default",
    robust: Annotated[
        bool | None,
        _option("Allow for bad samples, depth and hidden batches.", "on; paper: off"),
    ] = None,
    neighbours: Annotated[
        int | None, _option("Keep each gene's best few.", f"{options.NEIGHBOURS}; paper: all")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The error rate over all pairs.")] = options.ALPHA,
    correction: Annotated[
        options.Correction | None, _option("For the many pairs.", "fdr; for events, bonferroni")
    ] = None,
    correlation: Annotated[
        options.Correlation | None, _option("For expression or protein.", "by --kind")
    ] = None,
    min_correlation: Annotated[float | None, typer.Option(help="A size to exceed.")] = None,
    threshold: Annotated[
        float | None, _option("An event: a β, or a change in copy number.", "by scale")
    ] = None,
    min_together: Annotated[
        int | None, typer.Option(help="The fewest samples in which two events coincide.")
    ] = None,
    scale: Annotated[
        str | None,
        _option(
            "counts, log, as-is; beta, centred, percent, m-value; calls, log-ratio, copies.",
            "recognised",
        ),
    ] = None,
    genes: Annotated[Path | None, file_option("The genes to use, if not all.")] = None,
    positions: Annotated[Path | None, file_option("gene, arm: drops pairs on one arm.")] = None,
    features_in: Annotated[
        Literal["rows", "columns"] | None,
        _option("Where the genes are.", "by their names, or rows"),
    ] = None,
    layer: Layer = None,
    genome: Genome = None,
    merge_repeats: MergeRepeats = None,
    column: Column = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Link the genes that go together in one omics matrix."""
    given = dict(locals())
    del given["seed"]
    with jax_command():
        midne_jax.layer(**given)
    if not quiet:
        typer.echo(f"Wrote {out}.")


@app.command()
def walk(
    layer: Annotated[
        list[str], typer.Option(metavar="NAME=FILE", help="An edge list. Repeatable.")
    ],
    drugs: Annotated[
        Path | None, file_option("Drugs' targets: gene, drug and perhaps action.")
    ] = None,
    drug_side: Annotated[
        str | None, _option("virtual, bare, or an edge list of drugs.", "virtual")
    ] = None,
    orthologues: Orthologues = None,
    directed: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A one-way layer. Repeatable.")
    ] = None,
    start: Annotated[list[str] | None, _option("A seed. Repeatable.", "every node")] = None,
    preset: Preset = "default",
    restart: Annotated[
        float | None, _option("r: the chance of a return to the seed.", PRESETS["default"].restart)
    ] = None,
    delta: Annotated[
        float | None, _option("δ: the weight of jumps between layers.", PRESETS["default"].delta)
    ] = None,
    lambda_: Annotated[
        float | None,
        _option(
            "λ: the chance of a step between gene and drug.",
            f"{PRESETS['default'].lambda_}; paper: {PRESETS['paper'].lambda_}",
            "--lambda",
        ),
    ] = None,
    tau: Annotated[
        str | None, _option("τ: the layers' shares of a restart, as A,B,..", "equal")
    ] = None,
    jumps: Annotated[
        str | None, _option("Each layer's shares of jumps to the others: 0,1,1;3,0,1;..", "even")
    ] = None,
    weighted: Annotated[
        bool | None,
        _option("Take heavier edges more often.", "weighted", "--weighted/--unweighted"),
    ] = None,
    coupling: Annotated[
        options.Coupling | None, _option("Where a jump lands.", "same-gene")
    ] = None,
    aggregate: Annotated[options.Aggregate | None, _option("Over a gene's layers.", "sum")] = None,
    top: Annotated[int, typer.Option(help="Nodes kept for a seed; 0 keeps all.")] = options.TOP,
    matrix: Annotated[bool, typer.Option("--matrix", help="Also write every score.")] = False,
    column: Column = None,
    out: Out = Path("results/midne"),
    seed: NoSeed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Join layers and drugs, and walk with restarts from each node."""
    given: dict[str, Any] = locals() | {"directed": directed or (), "start": start or ()}
    del given["seed"]
    with jax_command():
        midne_jax.walk(_named_files(given.pop("layer")), **given)
    _point_to(out, quiet)


def _named_files(given: list[str]) -> dict[str, Path]:
    pairs = parse_pairs("--layer", given, "NAME=FILE")
    require_unique([name for name, _ in pairs], what="layer", origin="--layer")
    return {name: Path(file).expanduser() for name, file in pairs}


def _point_to(folder: Path, quiet: bool) -> None:
    if not quiet:
        typer.echo(f"Wrote to {folder}. Open {folder / 'report.html'}.")


@contextmanager
def _opened(
    folder: Path, out: Path | None, force: bool, quiet: bool, *inputs: object
) -> Iterator["midne_jax.Study"]:
    with jax_command():
        from midne_jax.analysis.signature import signature_file
        from midne_jax.workflow.steps import STEP_FILES
        from omicnets.runs.inputs import require_new_file

        study = midne_jax.Study(folder, quiet=quiet)
        if out is not None:
            own = [folder / name for name in [*study.record["files"], STEP_FILES["embedding"]]]
            require_new_file(out, [*map(signature_file, inputs), *own], force=force)
        yield study


def _deliver(table: "pd.DataFrame", out: Path | None, shown: int) -> None:
    """Print so many rows, separated by tabs, and write all to any file."""
    from omicnets.io.results import table_text, write_table

    table = table.reset_index(drop=not table.index.name)
    if out is not None:
        write_table(out, table)
    if shown:
        brief = table.drop(columns=_ONLY_IN_FILES, errors="ignore").head(shown)
        typer.echo("".join(table_text(brief)), nl=False)


@app.command()
def embed(
    folder: Folder,
    dimensions: Annotated[int, typer.Option(help="The paper has 1,000.")] = options.DIMENSIONS,
    epochs: Annotated[int, typer.Option(help="Steps of training.")] = options.EPOCHS,
    out: Copy = None,
    seed: Seed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Give each node a vector, by MultiVERSE."""
    with _opened(folder, out, force, quiet) as study:
        _deliver(study.embed(dimensions=dimensions, epochs=epochs, seed=seed, force=force), out, 0)
    _point_to(folder, quiet)


@app.command()
def project(
    folder: Folder,
    method: options.Projection = "umap",
    dimensions: int = 2,
    neighbours: Annotated[int | None, _option("UMAP's, or t-SNE's perplexity.", "15, 30")] = None,
    on: On = None,
    out: Copy = None,
    seed: Seed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Draw the nodes on a map."""
    with _opened(folder, out, force, quiet) as study:
        table = study.project(
            on=on, method=method, dimensions=dimensions, neighbours=neighbours, seed=seed
        )
        _deliver(table, out, 0)
    _point_to(folder, quiet)


@app.command()
def cluster(
    folder: Folder,
    method: options.Clustering = "kmeans",
    clusters: Annotated[int | None, _option("How many.", f"up to {options.CLUSTERS}")] = None,
    height: Annotated[float | None, typer.Option(help="Where to cut the tree instead.")] = None,
    eps: Annotated[float | None, _option("DBSCAN's radius.", "from the data")] = None,
    min_points: Annotated[int | None, _option("The size of DBSCAN's cores.", 5)] = None,
    on: On = None,
    out: Copy = None,
    seed: Seed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Group the nodes."""
    with _opened(folder, out, force, quiet) as study:
        cuts = {"clusters": clusters, "height": height, "eps": eps, "min_points": min_points}
        _deliver(study.cluster(on=on, method=method, seed=seed, **cuts), out, 0)
    _point_to(folder, quiet)


@app.command()
def enrich(
    folder: Folder,
    gmt: Annotated[list[Path] | None, file_option("Gene sets. Repeatable.")] = None,
    genes: Annotated[Path | None, file_option("Enrich this list, not the clusters.")] = None,
    orthologues: Orthologues = None,
    universe: Annotated[
        options.Universe, typer.Option(help="The network's genes that count.")
    ] = "annotated",
    alpha: Annotated[float, typer.Option(help="The false discovery rate.")] = options.ALPHA,
    min_size: Annotated[int, typer.Option(help="Of a set.")] = options.SMALLEST_SET,
    max_size: Annotated[int, typer.Option(help="Of a set.")] = options.LARGEST_SET,
    gprofiler: Annotated[
        bool, typer.Option("--gprofiler", help="Send the genes' names to g:Profiler.")
    ] = False,
    organism: Annotated[str, typer.Option(help="For g:Profiler.")] = "hsapiens",
    url: Annotated[str, typer.Option(help="Of g:Profiler.")] = options.GPROFILER,
    timeout: Annotated[float, typer.Option(help="Seconds to wait for it.")] = options.TIMEOUT,
    column: Column = None,
    out: Copy = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Find the gene sets that each cluster is enriched for."""
    with _opened(folder, out, force, quiet, genes, orthologues, *gmt or ()) as study:
        web = {"gprofiler": True, "organism": organism, "url": url, "timeout": timeout}
        cuts = {"universe": universe, "alpha": alpha, "min_size": min_size, "max_size": max_size}
        table = study.enrich(
            genes=genes,
            column=column,
            gmt=gmt or [],
            orthologues=orthologues,
            **cuts,
            **web if gprofiler else {},
        )
        _deliver(table, out, 0 if quiet else _SHOWN)
    _point_to(folder, quiet)


@app.command()
def neighbours(
    folder: Folder,
    node: Annotated[str, typer.Argument(help="A gene or a drug.")],
    genes: Annotated[int, typer.Option(help="How many genes.")] = 10,
    drugs: Annotated[int, typer.Option(help="How many drugs.")] = 5,
    out: Copy = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """List a node's nearest genes and drugs, and the layers that they rest on."""
    with _opened(folder, out, force, quiet) as study:
        _deliver(study.walk.neighbours(node, genes=genes, drugs=drugs), out, genes + drugs)


@app.command()
def explain(
    folder: Folder,
    one: Annotated[str, typer.Argument(help="A gene or a drug.")],
    other: Annotated[str, typer.Argument(help="Another.")],
    paths: Paths = options.PATHS,
    out: Copy = None,
    seed: NoSeed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Name the layers and the paths that join a pair, in both directions."""
    with _opened(folder, out, force, quiet) as study:
        _deliver(study.walk.explain(one, other, paths=paths), out, 2)


@app.command()
def drugs(
    folder: Folder,
    genes: Annotated[
        list[str],
        typer.Argument(
            help="Names; a file of them, or of differential expression; or the folder of a "
            "network or of a prediction."
        ),
    ],
    source: Annotated[
        str | None,
        _option("The regulator in that result whose targets to take.", "its perturbation"),
    ] = None,
    condition: Annotated[
        str | None, _option("The condition of a prediction whose changes to take.", "all")
    ] = None,
    threshold: Annotated[
        float | None,
        _option(
            "A target's lowest score, or the share of a prediction's draws that must agree.",
            "0.5; for pgrn, an FDR of 0.1; a band that excludes 0",
        ),
    ] = None,
    orthologues: Orthologues = None,
    paths: Paths = options.PATHS,
    permutations: Annotated[int, typer.Option(help="Random sets.")] = options.PERMUTATIONS,
    column: Column = None,
    out: Copy = None,
    seed: Seed = 0,
    force: Replace = False,
    quiet: Quiet = False,
) -> None:
    """Rank the drugs for a signature, and say which would reverse or mimic it."""
    path = Path(genes[0])
    # A mistyped file must not be taken for a gene.
    is_table = path.suffix.lower() in (".tsv", ".csv", ".txt", ".xlsx", ".gz")
    is_result = any((path / name).exists() for name in ("edges.tsv", "effects.tsv"))
    is_file = len(genes) == 1 and (path.is_file() or is_table or is_result)
    given = path if is_file else [name for names in genes for name in names.split(",") if name]
    with _opened(folder, out, force, quiet, given, orthologues) as study:
        table = study.drugs(
            genes=given,
            source=source,
            condition=condition,
            threshold=threshold,
            orthologues=orthologues,
            permutations=permutations,
            paths=paths,
            column=column,
            seed=seed,
        )
        _deliver(table, out, _SHOWN)


@app.command()
def run(
    project: Annotated[Path, typer.Argument(help="A TOML file; midne demo leaves one to copy.")],
    out: Annotated[Path | None, _option("The folder to write.", "the file's out")] = None,
    seed: Annotated[int | None, _option("Seed of the random numbers.", "the file's, or 0")] = None,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Do every stage of a project, or on a rerun those whose inputs changed."""
    with jax_command():
        study = midne_jax.run(project, out=out, seed=seed, force=force, quiet=quiet)
    _point_to(study.folder, quiet)


@app.command("app")
def explorer(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A finished run.  [default: the demo]")
    ] = None,
    gmt: Annotated[list[Path] | None, file_option("Gene sets to have at hand. Repeatable.")] = None,
    port: Annotated[int, typer.Option(help="The port to listen on.")] = 8000,
    host: Annotated[
        str, typer.Option(help="The address. Any but this machine's own lets others in.")
    ] = "127.0.0.1",
    max_upload: Annotated[
        int, typer.Option(metavar="MB", help="The largest file.")
    ] = options.MAX_UPLOAD_MB,
) -> None:
    """Go from uploads to a map, and explore it, in a browser."""
    with jax_command():
        for module in ("shiny", "plotly"):
            require_extra(module, "app")
        from midne_jax.app.serving import serve

        serve(folder, gmt=gmt or [], host=host, port=port, max_upload=max_upload)


@app.command()
def demo(
    out: Out = Path("results/midne-demo"),
    seed: Seed = 0,
    force: Force = False,
    quiet: Quiet = False,
) -> None:
    """Simulate a cohort with known modules, and run it. The inputs stay as examples."""
    with jax_command():
        from midne_jax.workflow.demo import write_demo

        midne_jax.run(
            write_demo(out, seed=seed, force=force), out=out, seed=seed, force=force, quiet=quiet
        )
    _point_to(out, quiet)

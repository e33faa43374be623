"""What all command lines share: their common options, and how they end on bad input."""

import atexit
import gc
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from omicnets import __version__
from omicnets.errors import InputError

if TYPE_CHECKING:
    from omicnets.network.metrics import Scores

BAD_INPUT = 2
# Trying out variants of each kernel takes a GPU longer than most of our runs do.
_QUICK_GPU_COMPILING = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"
_UNREADABLE_PROGRAM = re.compile(
    r"Error reading persistent compilation cache entry for '([\w.-]+)'"
)

Out = Annotated[Path, typer.Option(help="The folder to write.")]
Seed = Annotated[int, typer.Option(help="Seed of the random numbers.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Print only results, warnings and errors.")]
Force = Annotated[bool, typer.Option("--force", help="Replace another run in the output folder.")]
Replace = Annotated[bool, typer.Option("--force", help="Replace what is there.")]
NoSeed = Annotated[int, typer.Option(help="Has no effect: this step is not random.")]


def file_option(text: str) -> typer.models.OptionInfo:
    """Describe an option that takes a file."""
    return typer.Option(help=text, metavar="FILE")


Matrix = Annotated[
    Path, typer.Argument(help="Expression: h5ad, zarr, loom, 10x, CSV, TSV or xlsx.")
]
Obs = Annotated[Path | None, file_option("The sample sheet, with a column of their names.")]
Time = Annotated[str | None, typer.Option(help="Its column of times.  [default: time]")]
Condition = Annotated[
    str | None, typer.Option(help="Its column of time series, or none.  [default: condition]")
]
Regulators = Annotated[
    str | None, file_option("The only genes that may regulate; or all, to treat every gene alike.")
]
Bulk = Annotated[bool, typer.Option("--bulk", help="The samples are bulk, not cells.")]
Known = Annotated[
    Path | None, file_option("A partly known network to learn from: source, target, perhaps sign.")
]
Genes = Annotated[Path | None, file_option("The genes to model, if not all.")]
Scale = Annotated[
    Literal["counts", "log", "as-is"] | None,
    typer.Option(help="What the values are.  [default: recognise counts]"),
]
FeaturesIn = Annotated[
    Literal["rows", "columns"] | None,
    typer.Option(help="Where the genes are, should the names not tell."),
]
Layer = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An AnnData's layer, or raw.  [default: X, or the counts]"),
]
Genome = Annotated[
    str | None, typer.Option(metavar="NAME", help="The one to read, of a 10x matrix's several.")
]
MergeRepeats = Annotated[
    Literal["sum", "mean"] | None, typer.Option(help="Merge the features that share a name.")
]
Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=TITLE",
        help="What a table's column is, as in weight=stat or annotation=Notes. Repeatable.",
    ),
]


def new_app(summary: str) -> typer.Typer:
    """Start a command with subcommands."""
    app = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def main(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Print the version.")
        ] = False,
    ) -> None:
        pass

    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"omicnets {__version__}")
        raise typer.Exit


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Print an `InputError` as one message with no traceback, and exit with status 2."""
    gc.set_threshold(200_000)  # commands make many objects, and few of them garbage
    atexit.register(gc.freeze)  # and collecting them at exit would take half a second
    try:
        yield
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(BAD_INPUT) from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "RESOURCE_EXHAUSTED" not in str(error):  # JAX's
            raise
        typer.echo("Error: out of memory. Give the job more, or fewer genes or cells.", err=True)
        raise typer.Exit(BAD_INPUT) from None


@contextmanager
def jax_command() -> Iterator[None]:
    """Frame a command that compiles: it keeps its programs, and exits cleanly on bad input."""
    _cache_compiled_programs()
    os.environ.setdefault("XLA_FLAGS", _QUICK_GPU_COMPILING)
    os.environ.setdefault("EQX_ON_ERROR", "nan")  # diffrax's checks keep programs out of the cache
    os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # they slow the compiler
    with exit_on_bad_input(), warnings.catch_warnings():
        warnings.showwarning = partial(_drop_damaged_program, warnings.showwarning)
        yield


def _drop_damaged_program(show: Callable[..., None], message: object, *more: Any) -> None:
    """Remove a cache entry that JAX cannot read. It would compile, but never replace the entry."""
    if not (damaged := _UNREADABLE_PROGRAM.match(str(message))):
        return show(message, *more)
    for entry in Path(os.environ.get("JAX_COMPILATION_CACHE_DIR", os.devnull)).glob(
        f"{damaged[1]}-*"
    ):
        with suppress(OSError):
            entry.unlink()
    return None


def _cache_compiled_programs() -> None:
    """Keep compiled programs between commands. Call it before JAX is imported.

    This is a setting of the whole process, so only a command makes it, never a library call.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "omicnets")
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)  # who can write here can run code
    except OSError:
        return  # a read-only home only costs the time to compile
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.2")


def announce(found: object, out: Path) -> None:
    """Print the best of what was found, and where the rest is."""
    typer.echo(f"{found!r}\nWrote {out}. Open {out / 'report.html'}.")


def print_scores(scores: "Scores") -> None:
    """Print a network's accuracy."""
    print_figures(asdict(scores))


def print_figures(figures: Mapping[str, float | None]) -> None:
    """Print a name and a value on each line, separated by a tab."""
    for name, value in figures.items():
        if value is not None:
            typer.echo(f"{name}\t{value:.6f}" if isinstance(value, float) else f"{name}\t{value}")


def parse_pairs(
    option: str, texts: Iterable[str], form: str, *, last: bool = False
) -> list[tuple[str, str]]:
    """Split each text at its first equals sign, or at its last."""
    pairs = []
    for text in texts:
        name, _, value = (
            part.strip() for part in (text.rpartition if last else text.partition)("=")
        )
        if not name or not value:
            raise InputError(f"{option} is {text!r}. Write it as {form}.")
        pairs.append((name, value))
    return pairs

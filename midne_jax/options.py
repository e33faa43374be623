"""Choices, defaults and limits. Light to import, so that --help is quick."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, get_args

from omicnets.errors import InputError, require_choice, require_number
from omicnets.runs.presets import from_preset

Preset = Literal["default", "paper"]
Kind = Literal["expression", "protein", "methylation", "amplification", "deletion", "binary"]
Correlation = Literal["pearson", "spearman"]
Correction = Literal["fdr", "bonferroni", "none"]
Coupling = Literal["same-gene", "neighbour"]
Aggregate = Literal["sum", "mean", "geometric-mean"]
Projection = Literal["umap", "pca", "tsne"]
Clustering = Literal["kmeans", "hierarchical", "dbscan"]
Universe = Literal["annotated", "all"]
Points = Literal["embedding", "walk", "projection"]
Shares = str | Iterable[float | str]

ALPHA = 0.05
NEIGHBOURS = 30
DRUG_SIDES = ("virtual", "bare")  # or else an edge list of drugs
PATHS, MOST_PATHS = 3, 100
TOP = 300
DIMENSIONS = 128
EPOCHS = 300
CLUSTERS = 50
PERMUTATIONS = 20_000  # few would leave no p-value small enough among thousands of drugs
SMALLEST_SET, LARGEST_SET = 5, 500
GPROFILER = "https://biit.cs.ut.ee/gprofiler"
TIMEOUT = 60.0

MAX_FEATURES, MAX_EDGES, MAX_SCORES = 60_000, 20_000_000, 50_000_000
MAX_UPLOAD_MB = 2_000


@dataclass(frozen=True)
class WalkOptions:
    """The parameters of the random walk with restart."""

    restart: float = 0.7
    delta: float = 0.5
    # A measured binding is surer than a correlation. By 0.7, unselective drugs blur the modules.
    lambda_: float = 0.6
    tau: tuple[float, ...] = ()  # a share for each layer
    jumps: Sequence[Sequence[float]] = ()  # from each layer to each, if they are not even
    weighted: bool = True
    coupling: Coupling = "same-gene"
    aggregate: Aggregate = "sum"


PRESETS = {"default": WalkOptions(), "paper": WalkOptions(lambda_=0.5, weighted=False)}


def choose_walk_options(
    preset: str,
    layers: int,
    tau: Shares | None,
    jumps: str | Iterable[Shares] | None,
    **given: object,
) -> WalkOptions:
    """Override a preset's options, and check them."""
    options = from_preset(PRESETS, preset, given)
    require_choice("--coupling", options.coupling, get_args(Coupling))
    require_choice("--aggregate", options.aggregate, get_args(Aggregate))
    delta = require_number("--delta", options.delta, least=0, most=1)
    return replace(
        options,
        restart=require_number("--restart", options.restart, least=0.01, most=0.999),
        delta=delta if layers > 1 else 0.0,
        lambda_=require_number("--lambda", options.lambda_, least=0, most=1),
        tau=_shares([1] * layers if tau is None else tau, layers, "--tau"),
        jumps=() if jumps is None else _jumps(jumps, layers),
        weighted=bool(options.weighted),
    )


def _jumps(jumps: str | Iterable[Shares], layers: int) -> tuple[tuple[float, ...], ...]:
    rows = re.split(r"\s*[;\n]\s*", jumps.strip()) if isinstance(jumps, str) else jumps
    matrix = tuple(_shares(row, layers, "A row of --jumps") for row in rows)
    if len(matrix) != layers or any(row[at] for at, row in enumerate(matrix)):
        raise InputError(
            f"--jumps needs a row for each of the {layers} layers, separated by semicolons, and "
            "0 from a layer to itself, as in 0,1,1;3,0,1;1,1,0."
        )
    return matrix


def _shares(tau: Shares, layers: int, option: str) -> tuple[float, ...]:
    try:
        parts = [Fraction(str(part)) for part in (tau.split(",") if isinstance(tau, str) else tau)]
    except (TypeError, ValueError, ZeroDivisionError):
        parts = []
    if len(parts) != layers or min(parts) < 0 or not sum(parts):
        raise InputError(
            f"{option} is {tau!r}. Give a share for each of the {layers} layers, in their "
            "order and separated by commas, as in 0.5,0.25,0.25."
        )
    return tuple(float(part / sum(parts)) for part in parts)

"""Choices, defaults and limits. Light to import, so that --help is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, get_args

from omicnets.errors import InputError, require_choice, require_number
from omicnets.presets import from_preset

Preset = Literal["default", "paper"]
Kind = Literal["expression", "protein", "methylation", "amplification", "deletion", "binary"]
Correlation = Literal["pearson", "spearman"]
Coupling = Literal["same-gene", "neighbour"]
Aggregate = Literal["sum", "mean", "geometric-mean"]
Projection = Literal["umap", "pca", "tsne"]
Clustering = Literal["kmeans", "hierarchical", "dbscan"]
Points = Literal["embedding", "walk", "projection"]

ALPHA = 0.05
NEIGHBOURS = 30
TOP = 300
DIMENSIONS = 128
EPOCHS = 300
CLUSTERS = 50
PERMUTATIONS = 20_000  # few would leave no p-value small enough among thousands of drugs
SMALLEST_SET, LARGEST_SET = 5, 500
GPROFILER = "https://biit.cs.ut.ee/gprofiler"
TIMEOUT = 60.0

MAX_FEATURES, MAX_EDGES, MAX_SCORES = 60_000, 20_000_000, 50_000_000


@dataclass(frozen=True)
class Steps:
    """How the walker moves."""

    restart: float = 0.7
    delta: float = 0.5
    lambda_: float = 0.5
    tau: tuple[float, ...] = ()  # a share for each layer
    weighted: bool = True
    coupling: Coupling = "same-gene"
    aggregate: Aggregate = "sum"


PRESETS = {"default": Steps(), "paper": Steps(weighted=False)}


def choose_steps(
    preset: str, layers: int, tau: str | Sequence[float | str] | None, **given: object
) -> Steps:
    """Override a preset's options, and check them."""
    steps = from_preset(PRESETS, preset, given)
    require_choice("--coupling", steps.coupling, get_args(Coupling))
    require_choice("--aggregate", steps.aggregate, get_args(Aggregate))
    delta = require_number("--delta", steps.delta, least=0, most=1)
    return replace(
        steps,
        restart=require_number("--restart", steps.restart, least=0.01, most=0.999),
        delta=delta if layers > 1 else 0.0,
        lambda_=require_number("--lambda", steps.lambda_, least=0, most=1),
        tau=_shares([1] * layers if tau is None else tau, layers),
        weighted=bool(steps.weighted),
    )


def _shares(tau: str | Sequence[float | str], layers: int) -> tuple[float, ...]:
    try:
        parts = [Fraction(str(part)) for part in (tau.split(",") if isinstance(tau, str) else tau)]
    except (TypeError, ValueError, ZeroDivisionError):
        parts = []
    if len(parts) != layers or min(parts) < 0 or not sum(parts):
        raise InputError(
            f"--tau is {tau!r}. Give a share for each of the {layers} layers, in their order and "
            "separated by commas, as in 0.5,0.25,0.25."
        )
    return tuple(float(part / sum(parts)) for part in parts)

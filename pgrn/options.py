"""The options that a preset sets. Light to import, so that --help is quick."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from omicnets.errors import InputError, require_choice, require_number, require_whole_number
from omicnets.runs.presets import from_preset

Preset = Literal["default", "paper"]
Method = Literal["auto", "slingshot", "phate", "diffusion", "paga", "pca"]
Signs = Literal["lagged", "partial-correlation"]
Divergence = Literal[
    "regression",
    "distance-correlation",
    "forward-kl",
    "symmetric-kl",
    "jensen-shannon",
    "pearson",
    "neyman",
    "symmetric-pearson",
    "wasserstein",
    "energy",
    "cramer",
]

MAX_GENES, MAX_PAIRS, MAX_STAGES = 10_000, 25_000_000, 10
PAPER_PENALTY = 1.5


@dataclass(frozen=True)
class Options:
    """How cells are ordered, smoothed and scored."""

    method: Method = "auto"
    divergence: Divergence = "regression"
    window: float = 0.025  # below 1, a share of the branch's cells; else a number of cells
    lag: float = 0.06  # likewise
    mostly_zero_is_zero: bool = False  # whether a window is 0 when half of its cells are
    signs: Signs = "lagged"
    nulls: int = 20
    resamples: int = 20
    stages: int = 1


PRESETS = {
    "default": Options(),
    "paper": Options(
        method="slingshot",
        divergence="distance-correlation",
        window=5,
        lag=1,
        mostly_zero_is_zero=True,
        signs="partial-correlation",
        nulls=0,
        resamples=0,
    ),
}


def choose_options(preset: str, **given: object) -> Options:
    """Override a preset's options, and check them."""
    options = from_preset(PRESETS, preset, given)
    require_choice("--divergence", options.divergence, get_args(Divergence))
    require_choice("--signs", options.signs, get_args(Signs))
    return replace(
        options,
        window=_span("--window", options.window),
        lag=_span("--lag", options.lag),
        nulls=require_whole_number("--nulls", options.nulls, least=0),
        resamples=require_whole_number("--resamples", options.resamples, least=0),
        stages=require_whole_number("--stages", options.stages, least=1, most=MAX_STAGES),
    )


def choose_penalty(given: float | str | None, options: Options, *, reference: bool) -> float | None:
    """Give mRMR's λ, or None if it is to be cross-validated."""
    if str(given).strip().casefold() == "cv" or (given is None and reference):
        return None
    if reference:
        raise InputError("--reference serves only to choose λ. Drop it, or use --lambda cv.")
    if given is None:  # a regression has discounted redundant regulators already
        return 0.0 if options.divergence == "regression" else PAPER_PENALTY
    try:
        return require_number("--lambda", float(given), least=0, most=1_000)
    except (TypeError, ValueError):
        raise InputError(f"--lambda is {given!r}. Give a number from 0 to 1,000, or cv.") from None


def _span(option: str, value: float) -> float:
    value = require_number(option, value, least=1e-6, most=1e6)
    if value > 1 and not value.is_integer():
        raise InputError(f"{option} is {value:g}. Give whole cells, or a share of them below 1.")
    return value

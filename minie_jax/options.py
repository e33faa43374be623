"""Defaults and presets. Light to import, so that --help is quick."""

from dataclasses import dataclass, replace
from typing import Literal

from omicnets.errors import InputError, require_number, require_whole_number
from omicnets.runs.presets import from_preset

CHAINS = 8
MAX_GENES = 2_000
CELLS_A_TIME = 100
TIMES = 11
TIMESCALE = 75.0
DYNAMIC_GENES = 500
JOB_CPUS, JOB_GIGABYTES, JOB_MINUTES = 4, 16, 240
MIN_GENES, MIN_CELLS = 200, 10
DEVIATIONS = {"default": 1.5, "paper": 2.0}
MITO_DEVIATIONS = {"default": 5.0, "paper": 1.5}
DOUBLET_SCORE = 0.2
PD_CELLS = 2_100

Preset = Literal["default", "paper"]
OVERRIDES = ("cofluctuation", "branches", "max_parents", "expected_parents", "age_spread", "warmup")


@dataclass(frozen=True)
class Options:
    """How a problem is modelled and sampled."""

    sampler: Literal["collapsed", "joint"] = "collapsed"
    steps: int = 3  # the most grid intervals between two sampling times
    self_inputs: bool = False  # whether a gene may be among its own parents
    follow_metabolites: bool = True  # whether what Γ misses of a metabolite's course is added back
    causal_mapping: bool = True  # whether Γ keeps the reactions' signs, or is a ridge regression
    cofluctuation: bool = True
    branches: bool = True
    max_parents: int = 4
    expected_parents: float = 1.5
    age_spread: float = 1 / 3  # of a cell's age around its capture time, in sampling intervals
    warmup: int = 40


PRESETS = {
    "default": Options(),
    "paper": Options(
        sampler="joint",
        steps=4,
        self_inputs=True,
        follow_metabolites=False,
        causal_mapping=False,
        cofluctuation=False,
        branches=False,
        max_parents=8,
        expected_parents=1.0,
        warmup=3_000,
    ),
}


def choose_options(preset: str, **given: object) -> Options:
    """Override a preset's options, and check them."""
    options = from_preset(PRESETS, preset, given)
    if options.cofluctuation and options.sampler == "joint":
        raise InputError(
            "The paper's model has no co-fluctuation. Drop --cofluctuation or --preset."
        )
    return replace(
        options,
        cofluctuation=bool(options.cofluctuation),
        branches=bool(options.branches),
        max_parents=require_whole_number("--max-parents", options.max_parents, least=1),
        expected_parents=require_number(
            "--expected-parents", options.expected_parents, least=0.001, most=100
        ),
        age_spread=require_number("--age-spread", options.age_spread, least=0.001, most=10),
        warmup=require_whole_number("--warmup", options.warmup, least=0),
    )

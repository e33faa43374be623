"""A stand-in for the Parkinson's study, whose measurements are not public: its shape, not its data.

Stem cells of a control line and a PINK1 mutant differentiate for 37 days. A random network of 501
genes with Hill kinetics drives them, among 2,500 genes that do nothing. 111 metabolites settle at
once, by saturating enzymes, and some of them regulate genes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from minie_jax.options import PD_CELLS
from minie_jax.simulate.dataset import save_simulation
from minie_jax.simulate.droplets import sequence
from minie_jax.simulate.langevin import integrate
from omicnets.compute.devices import worker_count, workers
from omicnets.errors import require_seed, require_whole_number
from omicnets.io.files import PathLike
from omicnets.io.tenx import Counts

GENES = ["PINK1", *(f"G{n:03}" for n in range(1, 501))]
METABOLITES = [f"M{n:03}" for n in range(1, 112)]
BACKGROUND = [f"B{n:04}" for n in range(1, 2501)]
SOURCES = [*GENES, *METABOLITES, "mutation"]
LINES, DAYS = {"control": 0, "mutant": 1}, [0, 8, 18, 25, 32, 37]
HILL, BASAL, FULL_LEVEL = 3, 0.1, 2.0  # a regulator has half its effect at a level of 1
_FACTORS, _SENSORS, _MUTATION_TARGETS, _PINK1_TARGETS = 80, 40, 5, 8
_PATHWAY = 5  # metabolites in a row, each made from the one before
_MUTATION_LEVEL = 1.5  # as a regulator
_LIFETIME = 5.0  # days, of a typical gene's product
_NOISE = 0.12  # of a level, over the root of a day
_START_SPREAD, _AGE_SPREAD = 0.2, 2.0
_REPLICATES, _METABOLITE_NOISE = 3, 0.05
_SOLVER_STEPS = 80


class System(NamedTuple):
    """A gene has two slots for regulators, and a metabolite two for enzymes."""

    parents: np.ndarray  # (gene, slot): among SOURCES
    signs: np.ndarray  # (gene, slot): 0 where the slot is empty
    decay: np.ndarray
    start: np.ndarray
    enzymes: np.ndarray  # (metabolite, slot): the gene that makes it, and the one that uses it up
    supply: np.ndarray  # (line, metabolite)


@dataclass(frozen=True, eq=False)
class RawStudy:
    """A study as it comes from the sequencer and the mass spectrometer, with its truth."""

    counts: dict[str, Counts]  # by sample
    samples: pd.DataFrame  # sample, time, condition, mutation
    metabolites: pd.DataFrame
    reactions: pd.DataFrame
    truth: pd.DataFrame
    regulators: list[str]  # the transcription factors
    droplets: pd.DataFrame  # what each barcode holds: a cell, a doublet, a damaged cell or nothing
    settings: dict[str, object]

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write a Cell Ranger folder for each sample under `counts`, and the tables."""
        tables = {
            "samples.csv": self.samples,
            "metabolites.csv": self.metabolites,
            "reactions.tsv": self.reactions,
            "truth.tsv": self.truth,
            "regulators.txt": pd.DataFrame({"gene": self.regulators}),
            "droplets.tsv": self.droplets,
        }
        folders = {f"counts/{name}": counts for name, counts in self.counts.items()}
        save_simulation(out, self.settings, tables, folders, force=force)


def simulate_pd_like(*, seed: int = 0, cells: int = PD_CELLS) -> RawStudy:
    """Simulate so many droplets for each line and day. The seed also draws the network.

    Returns
    -------
    RawStudy
        The raw counts of each sample, with metabolites, reactions and the true edges.

    Examples
    --------
    >>> simulate_pd_like(seed=1).save("study")  # doctest: +SKIP
    """
    seed, cells = require_seed(seed), require_whole_number("--cells", cells, least=10, most=50_000)
    random = np.random.default_rng(seed)
    system = draw_system(random)
    abundance = np.append(
        random.lognormal(1.5, 0.5, len(GENES)), random.lognormal(-1.5, 1, len(BACKGROUND))
    )
    samples = pd.DataFrame(
        [(f"{line}_day{day}", day, line, LINES[line]) for line in LINES for day in DAYS],
        columns=["sample", "time", "condition", "mutation"],
    )

    def capture(number: int) -> tuple[Counts, pd.DataFrame, np.ndarray]:
        own, sample = np.random.default_rng([seed, number]), samples.iloc[number]
        ages = np.maximum(own.normal(sample["time"], _AGE_SPREAD, cells), 0)
        starts = system.start * own.lognormal(0, _START_SPREAD, (cells, len(GENES)))
        keys = jax.random.split(jax.random.fold_in(jax.random.key(seed), number), cells)
        genes, metabolites = grow_cells(system, sample["mutation"], keys, starts, ages)
        levels = np.hstack([genes, np.ones((cells, len(BACKGROUND)))]) * abundance
        counts, kinds = sequence(levels, GENES + BACKGROUND, own)
        droplets = {"cell": [f"{sample['sample']}_{b}" for b in counts.barcodes], "kind": kinds}
        errors = own.lognormal(0, _METABOLITE_NOISE, (_REPLICATES, len(METABOLITES)))
        return counts, pd.DataFrame(droplets), np.mean(np.asarray(metabolites), axis=0) * errors

    with workers(worker_count()) as side_by_side:
        counts, droplets, measured = zip(*side_by_side(capture, range(len(samples))), strict=True)
    design = samples[["time", "condition"]].loc[samples.index.repeat(_REPLICATES)]
    levels = pd.DataFrame(np.vstack(measured).round(4), columns=METABOLITES)
    return RawStudy(
        dict(zip(samples["sample"], counts, strict=True)),
        samples,
        design.reset_index(drop=True).join(levels),
        *_links(system),
        GENES[1 : _FACTORS + 1],
        pd.concat(droplets, ignore_index=True),
        {"system": "pd-like", "seed": seed, "cells": cells},
    )


def draw_system(random: np.random.Generator) -> System:
    """Give each gene one or two regulators, mostly among a few factors of which some are hubs."""
    count = len(GENES)
    popularity = 1 / np.sqrt(np.arange(1, _FACTORS + 1))
    parents = np.empty((count, 2), dtype=int)
    for gene in range(count):
        weights = popularity * (np.arange(1, _FACTORS + 1) != gene)
        parents[gene] = 1 + random.choice(_FACTORS, 2, replace=False, p=weights / weights.sum())
    signs = random.choice([1, -1], (count, 2), p=[0.6, 0.4])
    signs[random.random(count) < 0.7, 1] = 0
    special = random.permutation(np.arange(1, count))
    sensors, mutated, below_pink1, _ = np.split(
        special, np.cumsum([_SENSORS, _MUTATION_TARGETS, _PINK1_TARGETS])
    )
    parents[sensors, 0] = count + random.integers(len(METABOLITES), size=_SENSORS)
    parents[below_pink1, 0] = 0
    parents[[0, *mutated], 1], signs[[0, *mutated], 1] = len(SOURCES) - 1, -1
    supply = random.lognormal(0, 0.3, (len(LINES), len(METABOLITES)))
    return System(
        parents,
        signs,
        decay=random.lognormal(-np.log(_LIFETIME), 0.4, count),
        start=random.uniform(BASAL, FULL_LEVEL, count),
        enzymes=random.permutation(np.arange(_FACTORS + 1, count))[: 2 * len(METABOLITES)].reshape(
            -1, 2
        ),
        supply=supply,
    )


def settled_metabolites(system: System, mutation: jax.Array, genes: jax.Array) -> jax.Array:
    """Balance each metabolite's making against its use, down each pathway in turn."""
    makes, uses = (genes / (1 + genes))[system.enzymes].T
    rate = system.supply[mutation] * (0.2 + makes) / (0.2 + uses)
    levels = rate
    for _ in range(_PATHWAY - 1):
        before = jnp.roll(levels, 1)
        levels = rate * jnp.where(np.arange(len(rate)) % _PATHWAY, 2 * before / (1 + before), 1)
    return levels


def production(system: System, mutation: jax.Array, genes: jax.Array) -> jax.Array:
    """Give the level that each gene tends to. Its regulators must all allow it."""
    metabolites = settled_metabolites(system, mutation, genes)
    sources = jnp.concatenate([genes, metabolites, _MUTATION_LEVEL * mutation[None]])
    bound = (sources**HILL / (1 + sources**HILL))[system.parents]
    allowed = jnp.select([system.signs > 0, system.signs < 0], [bound, 1 - bound], 1)
    return BASAL + FULL_LEVEL * allowed[:, 0] * allowed[:, 1]


@jax.jit
def grow_cells(
    system: System, mutation: jax.Array, keys: jax.Array, starts: jax.Array, ages: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Give each cell's genes and metabolites at its own age."""

    def drift(_time: jax.Array, genes: jax.Array) -> jax.Array:
        return system.decay * (production(system, mutation, jnp.maximum(genes, 0)) - genes)

    def grow(key: jax.Array, start: jax.Array, age: jax.Array) -> tuple[jax.Array, jax.Array]:
        genes = integrate(
            key, start, drift, lambda _, genes: _NOISE * genes, duration=age, steps=_SOLVER_STEPS
        )
        genes = jnp.maximum(genes, 0)
        return genes, settled_metabolites(system, mutation, genes)

    return jax.vmap(grow)(keys, starts, ages)


def _links(system: System) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the reactions, and the true edges into genes."""
    reactions = [
        (GENES[gene], METABOLITES[at], (1, -1)[role])
        for (at, role), gene in np.ndenumerate(system.enzymes)
    ]
    reactions += [(METABOLITES[n - 1], m, 1) for n, m in enumerate(METABOLITES) if n % _PATHWAY]
    truth = [
        (SOURCES[system.parents[place]], GENES[place[0]], sign)
        for place, sign in np.ndenumerate(system.signs)
        if sign
    ]
    return (
        pd.DataFrame(reactions, columns=["source", "target", "sign"]),
        pd.DataFrame(truth, columns=["source", "target", "sign"]),
    )

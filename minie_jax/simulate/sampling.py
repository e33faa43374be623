"""How a simulated system is sampled: which cells are taken when, and what is measured of them."""

from collections.abc import Callable, Sequence

import jax
import numpy as np
import pandas as pd

from minie_jax.simulate.dataset import Dataset
from omicnets.errors import require_choice, require_seed, require_whole_number
from omicnets.timecourse.loading import MIN_TIMES

_AGE_SPREAD = 0.25  # of a sampling interval
_REPLICATES = 3
_GENE_NOISE, _METABOLITE_NOISE = 0.1, 0.05


def working_genes(genes: Sequence[str], knockout: str | None) -> np.ndarray:
    """Give 0 for the gene that is never expressed, and 1 for the others."""
    require_choice("The knock-out", knockout, tuple(genes))
    return np.array([float(gene != knockout) for gene in genes])


class Sampling:
    """So many cells at each of some evenly spaced times, in each condition."""

    def __init__(
        self, conditions: Sequence[str], duration: float, *, times: int, cells: int, seed: int
    ) -> None:
        """Draw each cell's true age, which differs a little from its capture time."""
        self.seed = require_seed(seed)
        self.cells = require_whole_number("--cells", cells, least=1, most=100_000)
        self.times = require_whole_number("--times", times, least=MIN_TIMES, most=200)
        self.random = np.random.default_rng(self.seed)
        captures, interval = np.linspace(0, duration, self.times, retstep=True)
        self._design = pd.MultiIndex.from_product(
            [conditions, captures.round(6)], names=["condition", "time"]
        )
        self._samples = self._design.repeat(self.cells).to_frame(index=False)[["time", "condition"]]
        self._samples.index = pd.Index([f"cell{n + 1}" for n in self._samples.index], name="sample")
        self.condition = np.repeat(np.arange(len(conditions)), self.times * self.cells)
        self.ages = np.maximum(self.random.normal(self._samples["time"], _AGE_SPREAD * interval), 0)

    def grow(self, grow_cells: Callable[..., jax.Array], *of_cells: np.ndarray) -> np.ndarray:
        """Call a system with a key, these arguments and the age of every cell."""
        with jax.enable_x64(True):
            keys = jax.random.split(jax.random.key(self.seed), len(self.ages))
            return np.asarray(grow_cells(keys, *of_cells, self.ages))

    def measure(
        self,
        genes: pd.DataFrame,
        metabolites: pd.DataFrame,
        interactions: Sequence[tuple[str, str, int]],
        settings: dict[str, object],
        *,
        relative_noise: bool,
    ) -> Dataset:
        """Measure each cell's genes, and the metabolites of each capture in bulk.

        Both tables have a row for each cell. `interactions` holds source, target and sign.
        """

        def measured(levels: np.ndarray, noise: float) -> np.ndarray:
            errors = self.random.normal(0, noise, levels.shape)
            return (levels * np.exp(errors) if relative_noise else levels + errors).round(4)

        in_bulk = metabolites.to_numpy().reshape(len(self._design), self.cells, -1).mean(axis=1)
        replicates = pd.DataFrame(
            measured(in_bulk.repeat(_REPLICATES, axis=0), _METABOLITE_NOISE),
            self._design.repeat(_REPLICATES).swaplevel(),
            metabolites.columns,
        )
        links = pd.DataFrame(interactions, columns=["source", "target", "sign"])
        known = links["target"].isin(metabolites.columns)
        return Dataset(
            expression=pd.DataFrame(
                measured(genes.to_numpy(), _GENE_NOISE), self._samples.index, genes.columns
            ),
            samples=self._samples,
            metabolites=replicates.reset_index(),
            reactions=links[known].reset_index(drop=True),
            truth=links[~known].reset_index(drop=True),
            settings=settings | {"seed": self.seed, "cells": self.cells, "times": self.times},
        )

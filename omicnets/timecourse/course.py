"""Cells or samples with their time, condition and branch, checked once."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from omicnets.io.tables import Table
from omicnets.preprocess.scale import Scale


@dataclass(frozen=True)
class TimeCourse:
    """Expression over time, in an order that does not depend on the order of any input.

    Every array has a row for each sample (or cell). There is a time or a pseudotime, unless
    the cells are to be ordered from a root.
    """

    values: np.ndarray  # samples by genes, on the scale to model; NaN is a gap
    genes: list[str]
    samples: np.ndarray
    condition: np.ndarray
    time: np.ndarray | None
    time_unit: str
    pseudotime: np.ndarray | None  # samples by branches; NaN is off the branch
    branches: list[str]
    perturbations: pd.DataFrame
    scale: Scale
    set_aside: list[str]  # genes that never change
    sheet: Table | None  # as given, for joining other layers
    design_columns: tuple[str, str]  # the titles of the time and condition columns
    # If asked for: the means of the genes that are not modelled, by condition and time.
    other_genes: pd.DataFrame = field(default_factory=pd.DataFrame)
    aliases: dict[str, str] = field(default_factory=dict)  # from the genes' ids to their names
    # From an untreated condition of one time to the conditions that it is the start of.
    shared_starts: dict[str, list[str]] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)  # the genes of `minie prepare --keep`

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions, sorted."""
        return sorted(set(self.condition))

    def contents(self) -> tuple[object, ...]:
        """Give all that an inference can depend on, for telling one run from another."""
        return (
            self.values,
            self.genes,
            self.condition,
            self.time,
            self.pseudotime,
            self.perturbations,
        )

    def take(self, rows: np.ndarray) -> "TimeCourse":
        """Select samples by position or by mask."""
        return replace(
            self,
            values=self.values[rows],
            samples=self.samples[rows],
            condition=self.condition[rows],
            time=None if self.time is None else self.time[rows],
            pseudotime=None if self.pseudotime is None else self.pseudotime[rows],
            perturbations=self.perturbations.iloc[rows].reset_index(drop=True),
        )

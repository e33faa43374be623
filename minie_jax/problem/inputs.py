"""The user's data and knowledge, read and checked: all that a model is built from."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from minie_jax.metabolism.measurements import Metabolites
from minie_jax.options import Options
from minie_jax.problem.edge_prior import Candidates
from minie_jax.problem.time_grid import TimeGrid
from omicnets.timecourse.course import TimeCourse


@dataclass(frozen=True)
class CheckedInputs:
    """A result folder keeps this, so that merging and predicting need none of the input files."""

    course: TimeCourse
    layout: TimeGrid
    candidates: Candidates
    metabolites: Metabolites | None
    reactions: pd.DataFrame | None  # source, target
    matches: pd.DataFrame | None  # of the metabolites with an SBML model's
    knockouts: pd.DataFrame  # conditions by genes
    options: Options

    def contents(self) -> tuple[object, ...]:
        """Give the data that an inference can depend on, for telling one run from another."""
        return (
            *self.course.contents(),
            None if self.metabolites is None else self.metabolites.samples,
            self.reactions,
            self.course.other_genes,
            self.candidates.sources,
            self.candidates.probability,
            self.layout.time,
            self.layout.options,
        )

    def to_record(self) -> dict[str, Any]:
        """Give what `write_archive` can store."""
        nodes = {name: column.to_numpy() for name, column in self.layout.nodes.items()}
        return vars(self) | {
            "course": replace(self.course, sheet=None, aliases={}),
            "layout": vars(self.layout) | {"nodes": nodes},
        }

    @classmethod
    def from_record(cls, stored: dict[str, Any]) -> "CheckedInputs":
        """Rebuild it from what `read_archive` gives."""
        layout, metabolites = stored["layout"], stored["metabolites"]
        parts: dict[str, Any] = {
            "course": TimeCourse(**stored["course"]),
            "layout": TimeGrid(**layout | {"nodes": pd.DataFrame(layout["nodes"])}),
            "candidates": Candidates(**stored["candidates"]),
            "metabolites": metabolites and Metabolites(**metabolites),
            "options": Options(**stored["options"]),
        }
        return cls(**stored | parts)

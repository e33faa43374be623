"""What an inference has found: the data behind its figures, its report and its folder."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from omicnets.knowledge.learning import Knowledge
from omicnets.network.table import Network
from omicnets.runs.notes import Note, counted
from omicnets.timecourse.course import TimeCourse
from pgrn.pseudotime.ordering import Ordering


@dataclass(frozen=True, eq=False)
class Findings:
    """The networks of one inference, and the cells that they come from."""

    network: Network  # every candidate edge, best first
    stages: list[Network]  # early to late, if they were asked for
    trends: pd.DataFrame  # standardised genes by condition, branch and share of its cells
    penalties: pd.DataFrame | None  # how each λ fared, if it was cross-validated
    record: dict[str, Any]  # settings, inputs, times and diagnostics
    notes: list[Note]
    course: TimeCourse
    ordering: Ordering
    knowledge: Knowledge | None  # what a known network taught

    @property
    def pseudotime(self) -> pd.DataFrame:
        """Cells by branches, with NaN off the branch: the layout that `pseudotime=` takes."""
        return self.ordering.pseudotime.set_axis(pd.Index(self.course.samples, name="cell"))

    @property
    def is_informed(self) -> bool:
        """Whether a known network was learned from, so that the scores are probabilities."""
        return self.knowledge is not None and self.knowledge.is_useful

    @cached_property
    def activities(self) -> pd.DataFrame | None:
        """Each known regulator's activity, by condition and time."""
        return self.knowledge and self.knowledge.activities.over_time(self.ordering.of(self.course))

    def describe(self) -> str:
        """Put the size of the problem in a sentence."""
        settings, branches = self.record["settings"], len(self.trends.index.droplevel(-1).unique())
        regulators = (
            self.network.edges["source"].nunique() if self.is_informed else settings["regulators"]
        )
        samples = (
            "bulk samples in"
            if settings["bulk"]
            else f"cells on {counted(branches, 'branch', 'branches')} of"
        )
        return (
            f"{counted(regulators, 'regulator')} of {len(self.course.genes):,} genes, from "
            f"{len(self.course.samples):,} {samples} "
            f"{counted(len(self.course.conditions), 'condition')}."
        )

"""What an inference has found: the data behind its figures, its report and its folder."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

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

    @property
    def pseudotime(self) -> pd.DataFrame:
        """Cells by branches, with NaN off the branch: the layout that `pseudotime=` takes."""
        return self.ordering.pseudotime.set_axis(pd.Index(self.course.samples, name="cell"))

    def describe(self) -> str:
        """Put the size of the problem in a sentence."""
        branches = len(self.trends.index.droplevel(-1).unique())
        return (
            f"{counted(self.record['settings']['regulators'], 'regulator')} of "
            f"{len(self.course.genes):,} genes, from {len(self.course.samples):,} cells on "
            f"{counted(branches, 'branch', 'branches')} of "
            f"{counted(len(self.course.conditions), 'condition')}."
        )

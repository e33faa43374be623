"""The user's data and knowledge, read and checked: all that a model is built from."""

from dataclasses import dataclass, field

import pandas as pd

from minie_jax.metabolism.measurements import Metabolites
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.options import Options
from minie_jax.problem.edge_prior import Candidates
from minie_jax.problem.extensions import Extensions
from minie_jax.problem.time_grid import TimeGrid
from omicnets.knowledge.learning import Knowledge
from omicnets.timecourse.course import TimeCourse


@dataclass(frozen=True)
class CheckedInputs:
    """A result folder keeps this, so that merging and predicting need none of the input files."""

    course: TimeCourse
    time_grid: TimeGrid
    candidates: Candidates
    metabolites: Metabolites | None
    reactions: pd.DataFrame | None  # source, target, sign, enzyme
    matches: pd.DataFrame | None  # of the metabolites with an SBML model's
    knockouts: pd.DataFrame  # conditions by genes
    options: Options
    hyper: Hyperparameters
    extensions: Extensions = field(default_factory=Extensions)
    knowledge: Knowledge | None = None  # what a known network taught

    def contents(self) -> tuple[object, ...]:
        """Give the data that an inference can depend on, but for what is believed of its edges."""
        return (
            *self.course.contents(),
            None if self.metabolites is None else self.metabolites.samples,
            self.reactions,
            self.course.other_genes,
            self.time_grid.time,
            self.time_grid.options,
        )

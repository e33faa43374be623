"""A regulator's activity: the weighted mean of its known targets, each turned by its sign."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from omicnets.knowledge.moments import Moments
from omicnets.knowledge.specific import centred_rows
from omicnets.timecourse.course import TimeCourse

if TYPE_CHECKING:
    from anndata import AnnData

ACTIVITIES_FILE = "activities.tsv"
_SIGN_ROUNDS = 3


def filled_signs(
    edges: np.ndarray, signs: np.ndarray, profiles: np.ndarray, with_mrna: np.ndarray
) -> np.ndarray:
    """Give each edge of unknown sign that of its target's correlation with the other targets.

    With no signed edge, an activity rises with the regulator's mRNA, by the genes' correlations
    `with_mrna`. If that is not measured, most of the targets are taken to be activated.
    """
    filled, has_signs = np.where(signs == 0, edges, signs), signs.any(axis=0)
    for _ in range(_SIGN_ROUNDS):
        # Half of its own weight is kept, or two opposed targets would swap signs for ever.
        with_others = profiles @ (profiles.T @ filled) - filled / 2
        filled = np.where(signs == 0, edges * np.where(with_others < 0, -1, 1), signs)
    rises = (filled * np.where(with_mrna.any(axis=0), with_mrna, 1)).sum(axis=0) >= 0
    return (filled * np.where(has_signs | rises, 1, -1)).astype(np.float32)


def standardised(values: np.ndarray) -> np.ndarray:
    """Give samples by genes with a mean of 0 and a variance of 1. A gap stays a gap."""
    centred = centred_rows(values.T).T
    spread = np.sqrt((centred**2).sum(axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1))
    return np.where(np.isnan(values), np.nan, centred / np.maximum(spread, 1e-12))


@dataclass(frozen=True)
class Activities:
    """Activities are in standard deviations of the targets, and average 0 over the samples.

    This is the posterior mean if each target measures the activity with a precision equal to its
    weight, under a standard normal prior. So one with few trusted targets stays near 0.
    """

    regulators: list[str]
    loadings: np.ndarray  # (gene, regulator): the sign, times the chance that the edge acts

    def weights(self, regulators: list[str]) -> np.ndarray:
        """Give what a standardised gene adds to each of these regulators' activities."""
        own = self.loadings[:, pd.Index(self.regulators).get_indexer(regulators)].astype(float)
        return own / (1 + abs(own).sum(axis=0))

    def of(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give activities and their standard errors, from rows of standardised genes."""
        seen, levels, weights = ~np.isnan(levels), np.nan_to_num(levels), abs(self.loadings)
        precision = 1 + seen @ weights
        mean = levels @ self.loadings / precision
        scatter = (1 + levels**2 @ weights) / precision - mean**2
        return mean, np.sqrt(np.maximum(scatter, 0) / precision)

    def add_to(self, data: "AnnData", key: str, course: TimeCourse) -> None:
        """Put each cell's activities in `obsm`. A cell that is not in the course gets NaN."""
        table = pd.DataFrame(
            self.of(standardised(course.values))[0], course.samples, self.regulators
        )
        table = table[~table.index.duplicated(keep=False)]
        data.obsm[f"{key}_activities"] = table.reindex(data.obs_names)

    def over_time(self, course: TimeCourse) -> pd.DataFrame:
        """Give a row for each regulator, condition and time, or pseudotime if there is none."""
        moments = Moments.of(course if course.time is None else replace(course, pseudotime=None))
        mean, error = self.of(moments.means(standardised(course.values)))
        table = pd.DataFrame({"regulator": self.regulators}).merge(
            moments.labels.to_frame(index=False), how="cross"
        )
        targets = np.repeat((self.loadings != 0).sum(axis=0), len(mean))
        numbers = {"activity": mean.T.ravel().round(4), "error": error.T.ravel().round(4)}
        return table.assign(**numbers, targets=targets)

"""A course's cells or samples in groups of one age: by sampling time, or in bins of pseudotime."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.preprocess.blocks import group_means
from omicnets.timecourse.course import TimeCourse

_MOST_BINS, _FEWEST_IN_A_BIN = 20, 10


@dataclass(frozen=True)
class Moments:
    """A cell on a trunk is a member of one moment on each branch."""

    labels: pd.MultiIndex  # condition, branch and time, sorted
    sample: np.ndarray  # (member,)
    moment: np.ndarray  # (member,)

    @classmethod
    def of(cls, course: TimeCourse) -> "Moments":
        """Group a course by its pseudotime if it has one, and otherwise by its times."""
        if course.pseudotime is None:
            sample, branch, time = np.arange(len(course.samples)), "", course.time
        else:
            sample, on = np.nonzero(~np.isnan(course.pseudotime))
            branch = np.array(course.branches, dtype=object)[on]  # type: ignore[assignment]
            ages = pd.Series(course.pseudotime[sample, on])
            series = ages.groupby([course.condition[sample], on])
            bins = (series.transform("size") // _FEWEST_IN_A_BIN).clip(1, _MOST_BINS)
            place = np.ceil(series.rank(pct=True) * bins)
            time = ages.groupby([course.condition[sample], on, place]).transform("mean").to_numpy()
        keys = pd.DataFrame({"condition": course.condition[sample], "branch": branch, "time": time})
        moment, labels = pd.MultiIndex.from_frame(keys).factorize(sort=True)
        return cls(labels.set_names(keys.columns), sample, moment)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average samples by genes at each moment. A gene with no value there gets NaN."""
        return group_means(values[self.sample], self.moment)

    @property
    def continues(self) -> np.ndarray:
        """Mark each moment but the last, by whether the next is of the same series."""
        return self.labels.droplevel("time").duplicated()[1:]

    def changes(self, values: np.ndarray) -> np.ndarray:
        """Give the differences between consecutive moments of each series."""
        return np.diff(self.means(values), axis=0)[self.continues]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Give each sample's departure from the mean of its first moment."""
        first = np.unique(self.sample, return_index=True)[1]
        return values[self.sample[first]] - self.means(values).astype("float32")[self.moment[first]]

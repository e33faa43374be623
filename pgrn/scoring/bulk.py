"""Bulk samples, whose times are exact: the lagged regression from each time to the next."""

import jax
import numpy as np
import pandas as pd

from omicnets.knowledge.activities import standardised
from omicnets.knowledge.moments import Moments
from omicnets.timecourse.course import TimeCourse
from pgrn.scoring.regression import lagged_weights


def bulk_trends(course: TimeCourse) -> pd.DataFrame:
    """Give the genes' standardised means, by condition and by their share of its duration."""
    moments = Moments.of(course)
    times = moments.labels.to_frame(index=False)
    own = times.groupby("condition")["time"]
    times["share"] = (times.pop("time") - own.transform("min")) / own.transform(np.ptp)
    means = np.nan_to_num(moments.means(standardised(course.values)))
    return pd.DataFrame(means, pd.MultiIndex.from_frame(times), course.genes)


def bulk_weights(trends: pd.DataFrame, sources: int) -> np.ndarray:
    """Give signed scores, as sources by genes. The sources are the first genes."""
    continues = trends.index.droplevel("share").duplicated()[1:]
    earlier, later = trends.to_numpy()[:-1][continues], trends.to_numpy()[1:][continues]
    return np.asarray(jax.jit(lagged_weights, static_argnums=2)(earlier, later, sources))

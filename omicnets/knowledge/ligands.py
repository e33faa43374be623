"""Metabolites that may switch a regulator, as cAMP does CRP, whatever its mRNA does."""

import numpy as np
import pandas as pd

from omicnets.knowledge.activities import Activities
from omicnets.timecourse.course import TimeCourse

LIGANDS_FILE = "ligands.tsv"
_FEWEST_TIMES = 5


def find_ligands(activities: Activities, course: TimeCourse, levels: pd.DataFrame) -> pd.DataFrame:
    """Correlate each activity with each metabolite, by ranks, which suits any binding curve.

    `levels` has the metabolites by condition and time. They are interpolated to the genes' times.
    """
    table = activities.over_time(course)
    courses = table.pivot(index=["condition", "time"], columns="regulator", values="activity")
    aligned = pd.concat(
        {
            condition: own.droplevel(0).sort_index().interpolate("index", limit_area="inside")
            for condition, own in levels.reindex(levels.index.union(courses.index)).groupby(level=0)
        }
    ).reindex(courses.index)
    both = pd.DataFrame(np.c_[aligned, courses]).corr("spearman", min_periods=_FEWEST_TIMES)
    links = pd.MultiIndex.from_product([levels, courses], names=["metabolite", "regulator"])
    count = len(levels.columns)
    table = links.to_frame(index=False).assign(
        correlation=both.to_numpy()[:count, count:].ravel().round(4),
        times=aligned.count().to_numpy().repeat(len(courses.columns)),
    )
    return table.dropna().sort_values(
        "correlation", key=abs, ascending=False, kind="stable", ignore_index=True
    )

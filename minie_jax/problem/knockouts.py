"""The genes that are declared to be knocked out in some conditions, and whether they fell."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from omicnets.errors import listing
from omicnets.names import match_name
from omicnets.runs.notes import warn
from omicnets.timecourse.course import TimeCourse

Knockouts = Mapping[str, str | Sequence[str]]

_LEAST_FALL = 0.25  # of the gene's standard deviation
_LEAST_ERRORS = 2


def read_knockouts(course: TimeCourse, knockouts: Knockouts) -> pd.DataFrame:
    """Give a conditions-by-genes table that is true where a gene is knocked out."""
    table = pd.DataFrame(False, index=course.conditions, columns=course.genes)
    for name, genes in knockouts.items():
        condition = match_name(str(name), course.conditions, what="condition", origin="--knockout")
        for gene in [genes] if isinstance(genes, str) else genes:
            known = match_name(
                gene,
                course.genes + course.set_aside,
                what="gene",
                origin="--knockout",
                aliases=course.aliases,
            )
            if known in table:
                table.loc[condition, known] = True
    for gene in table.columns[table.any()]:
        _report_no_fall(course, gene, table[gene])
    return table


def _report_no_fall(course: TimeCourse, gene: str, is_off: pd.Series) -> None:
    """Warn unless the gene is lower than where it is intact, at the times that both have."""
    levels = course.values[:, course.genes.index(gene)]
    samples = pd.DataFrame({"level": levels, "condition": course.condition, "time": 0.0})
    if course.time is not None:
        # A knock-out that is made at the start cannot show yet.
        samples["time"] = np.where(course.time > course.time.min(), course.time, np.nan)
    samples = samples.dropna()
    own, intact = (samples[samples["condition"].map(is_off) == off] for off in (True, False))
    expected = own["time"].map(intact.groupby("time")["level"].mean())
    falls = (expected.fillna(intact["level"].mean()) - own["level"]).groupby(own["condition"])
    least = np.fmax(_LEAST_FALL * samples["level"].std(), _LEAST_ERRORS * falls.sem())
    if len(missed := falls.mean()[falls.mean() <= least]):
        warn(
            f"{gene} is declared knocked out in {listing(missed.index, 4)}, but did not clearly "
            f"fall: it changes by {-missed.mean():+.2g} against the other conditions. It is "
            "modelled as off all the same, which is right for a frameshift or an inhibitor. If it "
            "is neither, check the labels and the guide."
        )

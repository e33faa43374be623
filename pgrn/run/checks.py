"""The checks of a run's inputs before scoring, and its diagnostics afterwards."""

from dataclasses import replace
from typing import Any

import numpy as np

from omicnets.errors import InputError, listing
from omicnets.network.table import ERROR_RATE, Network
from omicnets.runs.notes import counted, note, warn
from omicnets.timecourse.course import TimeCourse
from pgrn.options import MAX_PAIRS, Options
from pgrn.pseudotime.ordering import Ordering
from pgrn.scoring.divergences import OF_PROFILES
from pgrn.scoring.penalty import FOLDS
from pgrn.scoring.series import FEWEST_ROWS, Series

_FEW_CHANGE = 0.25


def require_consistent(
    options: Options, *, given: bool, roots: list[str], clusters: str | None
) -> None:
    """Refuse options that would be ignored."""
    if given and (roots or clusters):
        option = "--root" if roots else "--clusters"
        raise InputError(f"A given pseudotime is used as it is. Drop {option}, or name a method.")
    if clusters and options.method not in ("auto", "slingshot", "paga"):
        raise InputError(f"Only slingshot and paga use --clusters. Drop it for {options.method}.")


def require_bulk_options(**given: object) -> None:
    """Refuse the options that order, smooth or resample single cells."""
    if used := [f"--{name.strip('_')}" for name, value in given.items() if value is not None]:
        raise InputError(
            f"Bulk samples have exact times, and are scored by the lagged regression alone. "
            f"Drop --bulk, or else {listing(used)}."
        )


def with_regulators_first(
    course: TimeCourse, regulators: list[str] | None
) -> tuple[TimeCourse, int]:
    """Move the genes that may regulate to the front, where kernels expect them, and count them."""
    genes = course.genes
    if len(genes) < 2:
        raise InputError(f"Only {genes[0]} changes between cells, and a network needs two genes.")
    named = genes if regulators is None else regulators
    regulates = np.isin(genes, named)
    if not (count := int(regulates.sum())):
        raise InputError(f"None of the regulators changes between cells: {listing(named)}.")
    if count * len(genes) > MAX_PAIRS:
        raise InputError(
            f"{count:,} regulators of {len(genes):,} genes make more than the limit of "
            f"{MAX_PAIRS:,} pairs. List at most {MAX_PAIRS // len(genes):,}, such as the "
            "transcription factors, with --regulators, or fewer genes with --genes."
        )
    if count < len(genes):
        order = np.argsort(~regulates, kind="stable")
        values = course.values.take(order, axis=1)
        course = replace(course, values=values, genes=[genes[at] for at in order])
    return course, count


def require_scorable(course: TimeCourse, options: Options) -> None:
    """Refuse values that the divergence is not defined for."""
    if options.divergence in OF_PROFILES and np.nanmin(course.values) < 0:
        raise InputError(
            f"{options.divergence} takes expression as weights, so it cannot be negative. "
            "Give counts or log(1 + x), or choose another --divergence."
        )
    if options.divergence == "cramer":
        note("This is the true Cramér distance. The authors' code means distance-correlation.")


def usable_series(
    course: TimeCourse, ordering: Ordering, options: Options, *, folds: bool
) -> Series:
    """Put the cells in series, and leave out those too short for a window and a lag."""
    every = Series.of(
        ordering.pseudotime, course.condition, course.time, window=options.window, lag=options.lag
    )
    series = every.among(np.ones(len(course.samples), dtype=bool))
    longest = max(map(len, every.orders))
    shares = {"": 1, ", or use --resamples 0": 2 if options.resamples else 1}
    shares[", or give --lambda a number"] = FOLDS if folds else 1
    for remedy, parts in shares.items():
        # Folds are assigned across strata, so a series may come a few cells short of its share.
        if not every.is_long_enough(longest if parts == 1 else longest // parts - 2):
            raise InputError(
                f"The longest branch has {counted(longest, 'cell')}, too few for this window and "
                f"lag. Give more cells or a smaller --window or --lag{remedy}. "
                "For bulk samples, add --bulk."
            )
    if short := [", ".join(name) for name in every.names if name not in series.names]:
        warn(f"Left out branches with too few cells for the window and lag: {listing(short)}.")
    if len(series.indices(0, options.stages).earlier) < FEWEST_ROWS:
        raise InputError(f"The cells are too few for {options.stages} stages. Lower --stages.")
    return series


def diagnose(network: Network, *, by_trends: bool) -> dict[str, Any]:
    """Count the genes that follow the order of the cells, and the edges that pass the null."""
    edges, found = network.new().edges, {}
    if by_trends:  # then an edge has a sign only if its target changes
        changing, genes = edges["target"][edges["sign"] != 0].nunique(), edges["target"].nunique()
        found["changing_genes"] = changing
        if changing < _FEW_CHANGE * genes:
            warn(
                f"Only {changing:,} of {genes:,} genes change along the pseudotime, so time says "
                "little of the rest. Check the order of the cells."
            )
    if "fdr" in edges:
        found["discoveries"] = int((edges["fdr"] <= ERROR_RATE).sum())
        which = "New edges" if "known" in edges else "Edges"
        note(f"{which} at a false discovery rate of {ERROR_RATE:.0%}: {found['discoveries']:,}.")
    return found

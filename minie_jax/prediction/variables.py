"""All that a prediction can hold or report, with its units and the level at which it is off."""

import numpy as np
import pandas as pd

from minie_jax.metabolism.mapping import interpolated
from minie_jax.problem.assemble import Problem
from minie_jax.problem.informed import ACTIVITY, ACTIVITY_UNIT
from omicnets.preprocess.blocks import group_means

LOG_RATIO_FALL = 5.0  # of a knock-out where the scale has no zero: 32-fold, in log2
_MOST_LOG_RISE = 5.0  # above all that was measured: over 100-fold in log(1 + counts)
_NEAR_ZERO = 0.2  # of the range: as far as noise may take an amount below zero
_LOG_INTENSITIES, _STEADY = (5, 40), 2.0  # their usual size; their distance from zero, in ranges
_GROWTH_OF_COUNTING_NOISE = 0.5  # as a power of the level; that of other amounts is steeper


def describe_variables(problem: Problem) -> pd.DataFrame:
    """Give the genes, the other sources but time, and then the enzymes that are not modelled.

    The model's value is (level - `centre`) / `scale`. A knock-out holds a gene at `off`, and
    nothing leaves the range from its `floor` to its `ceiling`.
    """
    course, scaling = problem.course, problem.fit.scaling
    parts: list[tuple] = [(course.genes, "gene", scaling.centre, scaling.scale, course.values)]
    if problem.mapping is not None:
        measured = problem.mapping.measured
        parts.append(
            (measured.names, "metabolite", measured.centre, measured.span, measured.samples)
        )
    if not course.perturbations.empty:
        values, names = course.perturbations.to_numpy(), list(course.perturbations)
        centre, span = problem.time_grid.at_nodes(values).mean(axis=0), np.ptp(values, axis=0)
        parts.append((names, "perturbation", centre, span, values))
    if regulators := problem.candidates.of_kind(ACTIVITY):
        values, names = ACTIVITY_UNIT * activities(problem)[0], list(map(activity_of, regulators))
        parts.append((names, ACTIVITY, 0.0, ACTIVITY_UNIT, values))
    if not (others := unmodelled_levels(problem)).empty:
        span = (others.max() - others.min()).replace(0, 1)
        parts.append((others.columns, "gene", others.mean(), span, others))
    table = pd.concat(
        pd.DataFrame({"kind": kind, "centre": centre, "scale": scale}, names).assign(
            lowest=pd.DataFrame(values).min().to_numpy(float),
            highest=pd.DataFrame(values).max().to_numpy(float),
        )
        for names, kind, centre, scale, values in parts
    ).fillna(0)
    is_gene, lowest = table["kind"] == "gene", table["lowest"]
    is_amount = lowest > -_NEAR_ZERO * table["scale"]
    off = np.minimum(table["centre"] - LOG_RATIO_FALL, lowest)
    is_amount[is_gene] = has_zero(course.values) and _stops_at_zero(problem)
    if problem.mapping is not None:
        is_amount[table["kind"] == "metabolite"] &= _are_amounts(problem.mapping.measured.samples)
    return table.assign(
        off=np.where(is_gene, 0 if has_zero(course.values) else off, lowest),
        # Amounts stop at zero, or at as far below it as noise has taken them.
        floor=lowest.clip(upper=0).where(is_amount, -np.inf),
        ceiling=(table["highest"] + _MOST_LOG_RISE).where(
            is_gene & (course.scale != "as-is"), np.inf
        ),
    )


def has_zero(measured: np.ndarray | pd.DataFrame) -> bool:
    """Tell whether 0 means none at all in a table, as it does not for log ratios or z-scores."""
    values = pd.DataFrame(measured)
    # What is never there is all noise, on both sides of zero, but that is small beside the rest.
    is_slight = values.min(axis=None) > -_NEAR_ZERO * values.max(axis=None)
    return bool(is_slight and _lowest_in_ranges(values).median() > -_NEAR_ZERO)


def _are_amounts(metabolites: pd.DataFrame) -> bool:
    """Tell amounts from log ratios, and from log intensities, which vary little for their size."""
    is_steady = _lowest_in_ranges(metabolites).median() > _STEADY
    return has_zero(metabolites) and not (
        is_steady and metabolites.median().between(*_LOG_INTENSITIES).mean() > 0.5
    )


def _lowest_in_ranges(values: pd.DataFrame) -> pd.Series:
    return values.min() / (values.max() - values.min())


def _stops_at_zero(problem: Problem) -> bool:
    """Tell whether no gene can be negative: they come near zero, or scatter less towards it.

    Log intensities do neither. They are positive only because of their unit.
    """
    course = problem.course
    values = pd.DataFrame(course.values)
    is_near = _lowest_in_ranges(values).median() < _NEAR_ZERO
    if is_near or course.scale != "as-is" or course.time is None:
        return True
    captures = values.groupby([course.condition, course.time])
    level, scatter = captures.mean(), captures.std()
    is_telling = (level > 0) & (scatter > 0)
    x, y = (np.log(part.where(is_telling)) for part in (level, scatter))
    x, y = (np.nan_to_num(part - part.mean()) for part in (x, y))
    # The slope of y on x must lie under the limit by two standard errors.
    error = np.sqrt((x**2).sum() * (y**2).sum() / max(np.count_nonzero(x), 1))
    return (x * y).sum() + 2 * error >= _GROWTH_OF_COUNTING_NOISE * (x**2).sum()


def describe_unit(problem: Problem) -> str:
    """Name the unit of the genes' levels."""
    if problem.course.scale == "as-is":
        return "as in the expression table"
    return "log(1 + counts)" if problem.course.scale == "counts" else "log expression"


def unmodelled_levels(problem: Problem) -> pd.DataFrame:
    """Give the enzymes that serve only the metabolites, as nodes by genes."""
    course, time_grid = problem.course, problem.time_grid
    if course.other_genes.empty or course.time is None:
        return pd.DataFrame(index=time_grid.nodes.index)
    clock = time_grid.at_nodes(course.time[:, None])[:, 0]
    points = pd.MultiIndex.from_arrays([time_grid.nodes["condition"], clock])
    return interpolated(course.other_genes, points)


def activity_of(regulator: str) -> str:
    """Name a regulator's activity."""
    return f"{regulator} activity"


def activities(problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the activities at the nodes, the gene that each follows or -1, and with what slope.

    An activity is read from its targets, but they do not cause it. It follows its regulator's
    mRNA, as far as the two rise together.
    """
    regulators = problem.candidates.of_kind(ACTIVITY)
    genes = group_means(
        problem.expression.filled, np.unique(problem.time_grid.node, return_inverse=True)[1]
    )
    levels = genes @ problem.fit.gamma[-1 - len(regulators) : -1].T
    leaders = pd.Index(problem.course.genes).get_indexer(regulators)
    own = (genes - genes.mean(axis=0))[:, leaders] * (leaders >= 0)
    slopes = (own * levels).sum(axis=0).clip(0) / np.maximum((own**2).sum(axis=0), 1e-12)
    return levels, leaders, slopes

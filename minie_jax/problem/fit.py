"""What is estimated once, before any sampling: the genes' scales, their dropouts, and Γ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.metabolism.mapping import Mapping, fit_mapping
from minie_jax.problem.expression import Expression, Scaling, fit_scaling, scaled_expression
from minie_jax.problem.informed import ACTIVITY, ACTIVITY_UNIT
from minie_jax.problem.inputs import CheckedInputs
from omicnets.errors import InputError
from omicnets.preprocess.blocks import group_means

_MOST_VARIANCE_AT_ONE_TIME = 0.1  # of a perturbation: replicates may differ a little


@dataclass(frozen=True)
class Fit:
    """A result folder keeps this, so that its draws mean the same to every later version."""

    scaling: Scaling
    mapping: Mapping | None
    # In the model's units, the sources that are no genes are gamma @ genes + offset.
    gamma: np.ndarray
    offset: np.ndarray


def fit_inputs(checked: CheckedInputs) -> Fit:
    """Scale the data, and fit the mapping Γ."""
    course, time_grid, metabolites = checked.course, checked.time_grid, checked.metabolites
    scaling = fit_scaling(course, time_grid, checked.hyper)
    gamma, offset = np.zeros((0, len(course.genes))), np.zeros((0, len(time_grid.nodes)))
    mapping = None
    if metabolites is not None:
        assert course.time is not None
        enzymes = _mean_activity(
            checked, course.time, scaled_expression(course, time_grid, scaling)
        )
        means = enzymes * scaling.scale + scaling.centre
        others = course.other_genes.reindex(means.index)
        mapping = fit_mapping(
            metabolites,
            pd.concat([means, others], axis=1),
            checked.reactions,
            largest_feedback=checked.hyper.largest_feedback,
            follow=checked.options.follow_metabolites or checked.reactions is None,  # or be flat
        )
        clock = time_grid.at_nodes(course.time[:, None])[:, 0]
        rest = mapping.unmapped(time_grid.nodes["condition"].to_numpy(), clock, others)
        modelled = mapping.gamma[course.genes].to_numpy()
        gamma = modelled * scaling.scale / metabolites.span[:, None]
        rest += modelled @ scaling.centre - metabolites.centre
        offset = (rest / metabolites.span).T
    time = time_grid.model_time
    given, activities = _perturbations(checked), _activities(checked, scaling)
    gamma = np.vstack(
        [np.pad(gamma, ((0, len(given)), (0, 0))), activities, np.zeros(len(gamma.T))]
    )
    at_rest = np.zeros((len(activities), len(time)))
    return Fit(scaling, mapping, gamma, np.vstack([offset, given, at_rest, time - time.mean()]))


def _activities(checked: CheckedInputs, scaling: Scaling) -> np.ndarray:
    """Give each activity as weights on the genes, so that it shares their uncertainty."""
    if not (names := checked.candidates.of_kind(ACTIVITY)):
        return np.zeros((0, len(checked.course.genes)))
    assert checked.knowledge is not None
    spread = np.maximum(np.nanstd(checked.course.values, axis=0, dtype=float), 1e-12)
    return checked.knowledge.activities.weights(names).T * (scaling.scale / spread / ACTIVITY_UNIT)


def _mean_activity(
    checked: CheckedInputs, time: np.ndarray, expression: Expression
) -> pd.DataFrame:
    """Average the genes by condition and time, as enzymes: one that is knocked out is off."""
    course, sample = checked.course, checked.time_grid.sample
    keys = [course.condition[sample], time[sample]]
    group, index = pd.MultiIndex.from_arrays(keys).factorize(sort=True)
    means = group_means(expression.values, group, expression.weights)
    off = checked.knockouts.loc[index.get_level_values(0)].to_numpy()
    return pd.DataFrame(np.where(off, expression.scaling.lowest, means), index, course.genes)


def _perturbations(checked: CheckedInputs) -> np.ndarray:
    """Give each perturbation at the nodes, centred and with a range of 1."""
    course, time_grid = checked.course, checked.time_grid
    levels = course.perturbations
    if levels.empty:
        return np.zeros((0, len(time_grid.nodes)))
    if course.time is not None:
        at_one_time = levels - levels.groupby([course.condition, course.time]).transform("mean")
        if (mixed := at_one_time.var() > _MOST_VARIANCE_AT_ONE_TIME * levels.var()).any():
            raise InputError(
                f"The perturbation {mixed.idxmax()!r} differs between samples of one condition and "
                "time. Give each level its own condition, and name that column with --condition."
            )
    values = time_grid.at_nodes(levels.to_numpy())
    return ((values - values.mean(axis=0)) / np.ptp(levels.to_numpy(), axis=0)).T

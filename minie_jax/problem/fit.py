"""What is estimated once, before any sampling: the genes' scales, their dropouts, and Γ."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from minie_jax.metabolism.mapping import Mapping, fit_mapping, interpolated, made_causal
from minie_jax.model.regulators import GammaDraws
from minie_jax.problem.expression import Scaling, fit_scaling, scaled_expression
from minie_jax.problem.informed import ACTIVITY, ACTIVITY_UNIT
from minie_jax.problem.inputs import CheckedInputs
from omicnets.errors import InputError
from omicnets.preprocess.blocks import group_means

_DRAWS_OF_GAMMA = 20  # that the chains choose among
_MOST_VARIANCE_AT_ONE_TIME = 0.1  # of a perturbation: replicates may differ a little


@dataclass(frozen=True)
class Fit:
    """A result folder keeps this, so that its draws mean the same to every later version."""

    scaling: Scaling
    mapping: Mapping | None
    # In the model's units, the sources that are no genes are gamma @ genes + offset.
    gamma: np.ndarray
    offset: np.ndarray
    gamma_draws: GammaDraws | None = None


def fit_inputs(checked: CheckedInputs) -> Fit:
    """Scale the data, and fit the mapping Γ."""
    course, time_grid, metabolites = checked.course, checked.time_grid, checked.metabolites
    scaling = fit_scaling(course, time_grid, checked.hyper)
    gamma, offset = np.zeros((0, len(course.genes))), np.zeros((0, len(time_grid.nodes)))
    mapping = draws = None
    if metabolites is not None:
        assert course.time is not None
        means = gene_means(checked, scaling)
        others = means.drop(columns=course.genes)
        mapping = fit_mapping(
            metabolites,
            means,
            checked.reactions,
            largest_feedback=checked.hyper.largest_feedback,
            follow=checked.options.follow_metabolites or checked.reactions is None,  # or be flat
        )
        clock = time_grid.at_nodes(course.time[:, None])[:, 0]
        conditions = time_grid.nodes["condition"].to_numpy()
        rest = mapping.unmapped(conditions, clock, others)
        modelled = mapping.gamma[course.genes].to_numpy()
        gamma = modelled * scaling.scale / metabolites.span[:, None]
        rest += modelled @ scaling.centre - metabolites.centre
        offset = (rest / metabolites.span).T
        # The chains keep the ridge's course, where an enzyme also tells of what feeds back on it.
        if checked.options.causal_mapping:
            mapping = made_causal(mapping, means, checked.reactions, checked.hyper)
            points = pd.MultiIndex.from_arrays([conditions, clock])
            draws = _gamma_draws(mapping, means[course.genes], points, scaling)
    time = time_grid.model_time
    given, activities = _perturbations(checked), _activities(checked, scaling)
    gamma = np.vstack(
        [np.pad(gamma, ((0, len(given)), (0, 0))), activities, np.zeros(len(gamma.T))]
    )
    at_rest = np.zeros((len(activities), len(time)))
    offset = np.vstack([offset, given, at_rest, time - time.mean()])
    return Fit(scaling, mapping, gamma, offset, draws)


def _gamma_draws(
    mapping: Mapping, means: pd.DataFrame, nodes: pd.Index, scaling: Scaling
) -> GammaDraws | None:
    """Give the chains some draws of Γ, which all agree with the metabolites as measured."""
    if mapping.links is None:
        return None
    drawn = np.array(list(islice(mapping.links.gammas(means.columns), _DRAWS_OF_GAMMA)))
    is_kept = mapping.fit[["r2"]].to_numpy() > 0
    units = is_kept * scaling.scale / mapping.measured.span[:, None]
    deviations = ((drawn - drawn.mean(axis=0)) * units).astype(np.float32)
    anchor = interpolated(interpolated(means, mapping.rest.index), nodes).to_numpy()
    return GammaDraws(deviations, ((anchor - scaling.centre) / scaling.scale).T)


def _activities(checked: CheckedInputs, scaling: Scaling) -> np.ndarray:
    """Give each activity as weights on the genes, so that it shares their uncertainty."""
    if not (names := checked.candidates.of_kind(ACTIVITY)):
        return np.zeros((0, len(checked.course.genes)))
    assert checked.knowledge is not None
    spread = np.maximum(np.nanstd(checked.course.values, axis=0, dtype=float), 1e-12)
    return checked.knowledge.activities.weights(names).T * (scaling.scale / spread / ACTIVITY_UNIT)


def gene_means(checked: CheckedInputs, scaling: Scaling) -> pd.DataFrame:
    """Average all genes by condition and time, as enzymes: one that is knocked out is off."""
    course, sample = checked.course, checked.time_grid.sample
    assert course.time is not None
    expression = scaled_expression(course, checked.time_grid, scaling)
    keys = [course.condition[sample], course.time[sample]]
    group, index = pd.MultiIndex.from_arrays(keys).factorize(sort=True)
    means = group_means(expression.values, group, expression.weights)
    off = checked.knockouts.loc[index.get_level_values(0)].to_numpy()
    means = np.where(off, scaling.lowest, means) * scaling.scale + scaling.centre
    modelled = pd.DataFrame(means, index, course.genes)
    return pd.concat([modelled, course.other_genes.reindex(index)], axis=1)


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

"""Scaling the genes, and weighing each value for gaps and dropout."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.problem.time_grid import TimeGrid
from omicnets.preprocess.blocks import group_means, group_sums
from omicnets.timecourse.course import TimeCourse


@dataclass(frozen=True)
class Scaling:
    """How each gene's measured values become the model's: (measured - centre) / scale."""

    centre: np.ndarray
    scale: np.ndarray
    lowest: np.ndarray  # in the model's units
    zero_weights: np.ndarray | None  # (node that has members, gene): see `zero_weights`


@dataclass(frozen=True)
class Expression:
    """The members' values in the model's units."""

    values: np.ndarray  # (member, gene): 0 in a gap
    weights: np.ndarray  # (member, gene)
    filled: np.ndarray  # (member, gene): gaps and dropouts are imputed with the mean of their time
    scaling: Scaling


def _members(course: TimeCourse, time_grid: TimeGrid) -> tuple[np.ndarray, np.ndarray]:
    """Give the members' values, and the rank of each one's node."""
    return course.values[time_grid.sample], np.unique(time_grid.node, return_inverse=True)[1]


def _weights(measured: np.ndarray, group: np.ndarray, of_zeros: np.ndarray | None) -> np.ndarray:
    weights = (~np.isnan(measured)).astype(np.float32)
    return weights if of_zeros is None else np.where(measured == 0, of_zeros[group], weights)


def scaled_expression(course: TimeCourse, time_grid: TimeGrid, scaling: Scaling) -> Expression:
    """Apply a scaling."""
    measured, group = _members(course, time_grid)
    weights = _weights(measured, group, scaling.zero_weights)
    values = np.where(weights > 0, (measured - scaling.centre) / scaling.scale, 0).astype("float32")
    means = np.nan_to_num(group_means(values, group, weights)).astype("float32")
    return Expression(values, weights, weights * values + (1 - weights) * means[group], scaling)


def fit_scaling(course: TimeCourse, time_grid: TimeGrid, hyper: Hyperparameters) -> Scaling:
    """Scale genes as the paper does: by their range in bulk, and their middle 90% in cells."""
    measured, group = _members(course, time_grid)
    # A gene can be left without values where a small branch was dropped.
    is_missing = np.isnan(measured).all(axis=0)
    measured[:, is_missing] = 0
    values, of_zeros = np.nan_to_num(measured), None
    if time_grid.mode != "bulk" and not counts_molecules(values):
        of_zeros = zero_weights(measured, group, hyper)
    weights = _weights(measured, group, of_zeros) * ~is_missing

    centre = (weights * values).sum(axis=0, dtype=float) / np.maximum(weights.sum(axis=0), 1e-9)
    means = group_means(values, group, weights)
    means = np.where(np.isnan(means), centre, means)
    lowest = np.nanmin(measured, axis=0)
    if time_grid.mode == "bulk":
        scale = np.nanmax(measured, axis=0) - lowest
    else:
        measured[(weights < 0.5) & (weights >= 0.5).any(axis=0)] = np.nan
        # A gene that is on in under a twentieth of the cells has no middle range to speak of.
        middle = np.ptp(np.nanpercentile(measured, [5, 95], axis=0), axis=0)
        scale = np.maximum.reduce([middle, np.ptp(means, axis=0), np.nanstd(measured, axis=0)])
    scale = np.where(scale > 0, scale, 1)
    return Scaling(centre, scale, (lowest - centre) / scale, of_zeros)


def counts_molecules(values: np.ndarray) -> bool:
    """Tell whether most cells have several genes at their lowest level above zero.

    That level is then one molecule, however it was normalised, and zero is the next one down.
    """
    lowest = np.where(values > 0, values, np.inf).min(axis=1, keepdims=True)
    telling = (values > 0).sum(axis=1) > 1
    return bool(2 * ((values == lowest).sum(axis=1) > 1).sum() > telling.sum())


def zero_weights(measured: np.ndarray, group: np.ndarray, hyper: Hyperparameters) -> np.ndarray:
    """Give the chance that a zero is a true level and not a dropout, by group and gene.

    A gene's dropout rate is its share of zeros in the groups where it is near its peak. In any
    group, only the zeros beyond that share, and beyond sampling noise, are real. A mean under these
    weights is about the plain mean over (1 - rate), but less noisy, so a course keeps its shape.
    """
    seen = group_sums(~np.isnan(measured), group)
    zeros = group_sums(measured == 0, group)
    level = group_sums(np.nan_to_num(measured), group) / np.maximum(seen, 1)
    highest = level >= hyper.dropout_peak * level.max(axis=0)
    rate = (zeros * highest).sum(axis=0) / np.maximum((seen * highest).sum(axis=0), 1)
    share, noise = zeros / np.maximum(seen, 1), rate * (1 - rate) / np.maximum(seen, 1)
    excess = np.maximum(share - rate, 1e-12)
    # One group in many has an excess by luck, so the shares must also vary as a whole.
    variation = ((seen > 0) * (share - rate) ** 2 / np.maximum(noise, 1e-12)).sum(axis=0)
    by_luck = chdtri(len(seen), hyper.dropout_significance)
    certainty = 1 - by_luck / np.maximum(variation, by_luck)
    real = certainty * np.maximum(excess - noise / excess, 0) / np.maximum(share, 1e-12)
    # With negative values in the data, zero is a level like any other.
    return np.where(np.nanmin(measured, axis=0) < 0, 1, np.minimum(real, 1)).astype(np.float32)

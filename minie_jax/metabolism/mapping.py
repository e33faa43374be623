"""The mapping Γ from genes to metabolites (equations 5 and 6 of the paper).

Each metabolite is a ridge regression on the genes and metabolites that the reactions allow,
m = Ā m + A g + b, with its own b in each condition. Then Γ = (I - Ā)⁻¹ A.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.metabolism.measurements import Metabolites
from minie_jax.model.hyperparameters import Hyperparameters

_PENALTIES = np.append(np.logspace(-6, 2, 17), np.inf)


@dataclass(frozen=True)
class Mapping:
    """Metabolites as m = Γ g + rest, in the user's units.

    The rest is each condition's offset, plus as much of the measured course that Γ g misses as
    stands out from the replicates' noise. So a metabolite that genes do not explain follows its
    measurements.
    """

    measured: Metabolites
    gamma: pd.DataFrame  # metabolites by genes
    mapped: pd.DataFrame  # Γ g and the offset, by condition and time
    followed: pd.DataFrame  # Γ g and the rest, by condition and time
    rest: pd.DataFrame  # by condition and time
    fit: pd.DataFrame  # for each metabolite: inputs, penalty, r2, held_out_r2
    response: np.ndarray  # (I - Ā)⁻¹, between metabolites that are scaled to a range of 1

    def unmapped(
        self, conditions: np.ndarray, times: np.ndarray, unmodelled: pd.DataFrame
    ) -> np.ndarray:
        """Give the rest plus the share of genes with fixed means, as points by metabolites."""
        points = pd.MultiIndex.from_arrays([conditions, times])
        fixed = _interpolated(unmodelled, points) @ self.gamma[unmodelled.columns].T
        return _interpolated(self.rest, points).to_numpy() + fixed.to_numpy()


def fit_mapping(
    measured: Metabolites,
    gene_means: pd.DataFrame,
    reactions: pd.DataFrame | None,
    *,
    largest_feedback: float = Hyperparameters.largest_feedback,
    follow: bool = True,
) -> Mapping:
    """Fit Γ to the genes' means by condition and time. With no reactions it is zero.

    Unless told to `follow` the measurements, the rest is each condition's offset alone. The
    feedback among metabolites is scaled down to a spectral radius of at most `largest_feedback`.
    """
    means = measured.means
    genes = _interpolated(gene_means, means.index)
    covered = _covered(gene_means.index, means.index)
    gene_span = (gene_means.max() - gene_means.min()).fillna(0).replace(0, 1)
    # Gaps are interpolated in a metabolite as an input, and left out of its own fit.
    inputs = pd.concat(
        [genes / gene_span, _interpolated(means, means.index) / measured.span], axis=1
    )
    feeds = {} if reactions is None else reactions.groupby("target")["source"].agg(list).to_dict()

    weights = pd.DataFrame(0.0, means.columns, inputs.columns)
    fit = pd.DataFrame({"inputs": 0, "penalty": np.inf, "held_out_r2": 0.0}, means.columns)
    for name, sources in feeds.items():
        seen = inputs[covered & means[name].notna()]
        condition = seen.index.get_level_values(0).factorize()[0]
        weights.loc[name, sources], penalty, held_out = ridge_by_leave_one_out(
            seen[sources].to_numpy(), seen[name].to_numpy(), condition
        )
        fit.loc[name] = len(sources), penalty, held_out

    direct, feedback = weights[genes.columns].to_numpy(), weights[means.columns].to_numpy()
    feedback = feedback / max(1, abs(np.linalg.eigvals(feedback)).max() / largest_feedback)
    response = np.linalg.inv(np.eye(len(feedback)) - feedback)
    scaled = response @ direct
    gamma = pd.DataFrame(scaled * measured.span[:, None], means.columns, genes.columns) / gene_span

    # Errors compound along a pathway; a row that does worse than a flat line is dropped.
    variation = _within_conditions(means[covered]).pow(2).sum()
    missed = _within_conditions((means - genes @ gamma.T)[covered]).pow(2).sum()
    fit["r2"] = (1 - missed / variation).where(variation > 0, 0).clip(lower=0)
    gamma.loc[fit["r2"] == 0] = 0
    response = np.where(fit[["r2"]] > 0, response, np.eye(len(response)))

    residual = means - genes @ gamma.T
    course = _within_conditions(residual)
    signal = follow * (1 - measured.noise / course.pow(2).mean()).clip(lower=0).fillna(0)
    fit = fit.rename_axis("metabolite")[["inputs", "penalty", "r2", "held_out_r2"]]
    mapped = genes @ gamma.T + residual.groupby(level=0).transform("mean")
    noise = (1 - signal) * course
    return Mapping(measured, gamma, mapped, means - noise, residual - noise, fit, response)


def ridge_by_leave_one_out(
    inputs: np.ndarray, values: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Fit a ridge regression with a free intercept for each group.

    Gives the weights, the penalty whose leave-one-out error is least, and the share of the
    intercepts' own leave-one-out error that it removes.
    """
    same = group[:, None] == group
    averaging = same / same.sum(axis=1)
    telling = same.sum(axis=1) > 1  # a group's only point cannot be predicted without itself
    x, y = inputs - averaging @ inputs, values - averaging @ values
    if not y.any():
        return np.zeros(inputs.shape[1]), np.inf, 0.0
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    gain = singular / (singular**2 + _PENALTIES[:, None])
    residuals = y - (gain * singular * (y @ left)) @ left.T
    leverage = np.diag(averaging) + (gain * singular) @ (left**2).T
    errors = ((residuals[:, telling] / (1 - leverage[:, telling])) ** 2).sum(axis=1)
    best = len(errors) - 1 - int(np.argmin(errors[::-1]))  # of equals, the simplest
    return (gain[best] * (y @ left)) @ right, _PENALTIES[best], 1 - errors[best] / errors[-1]


def _within_conditions(table: pd.DataFrame) -> pd.DataFrame:
    return table - table.groupby(level=0).transform("mean")


def _covered(known: pd.Index, wanted: pd.Index) -> np.ndarray:
    """Mark the conditions and times that lie within the span of the known ones."""
    times = pd.Series(known.get_level_values(1), known.get_level_values(0))
    span = times.groupby(level=0).agg(["min", "max"]).reindex(wanted.get_level_values(0))
    at = wanted.get_level_values(1).to_numpy()
    return (at >= span["min"].to_numpy()) & (at <= span["max"].to_numpy())


def _interpolated(table: pd.DataFrame, points: pd.Index) -> pd.DataFrame:
    """Interpolate each column in time within each condition, holding it level past the ends.

    Where a condition has no values, it takes the column's mean.
    """
    conditions, times = points.get_level_values(0), points.get_level_values(1)
    result = np.full((len(points), table.shape[1]), np.nan)
    for condition, known in table.groupby(level=0):
        wanted = times[conditions == condition]
        course = known.droplevel(0)
        course = course.reindex(course.index.union(wanted.unique()))
        course = course.interpolate("index", limit_direction="both")
        result[conditions == condition] = course.loc[wanted]
    return pd.DataFrame(result, points, table.columns).fillna(table.mean()).fillna(0)

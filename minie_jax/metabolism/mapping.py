"""The mapping Γ from genes to metabolites (equations 5 and 6 of the paper).

Each metabolite is a regression on the enzymes and metabolites that the reactions allow,
m = Ā m + A g + b, with its own b in each condition. Then Γ = (I - Ā)⁻¹ A. A ridge regression tells
a metabolite's course from the genes. One that keeps the known signs tells what they do to it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from minie_jax.metabolism.links import Links, damping, distinct_links, response_of, subunit_shares
from minie_jax.metabolism.measurements import Metabolites
from minie_jax.metabolism.regression import DRAWS, regress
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
    links: Links | None = None  # the posterior whose mean Γ is, unless it is a ridge regression

    def unmapped(
        self, conditions: np.ndarray, times: np.ndarray, unmodelled: pd.DataFrame
    ) -> np.ndarray:
        """Give the rest plus the share of genes with fixed means, as points by metabolites."""
        points = pd.MultiIndex.from_arrays([conditions, times])
        fixed = interpolated(unmodelled, points) @ self.gamma[unmodelled.columns].T
        return interpolated(self.rest, points).to_numpy() + fixed.to_numpy()


def fit_mapping(
    measured: Metabolites,
    gene_means: pd.DataFrame,
    reactions: pd.DataFrame | None,
    *,
    largest_feedback: float = Hyperparameters.largest_feedback,
    follow: bool = True,
) -> Mapping:
    """Fit Γ by ridge regression to the genes' means by condition and time, or give it as zero.

    Unless told to `follow` the measurements, the rest is each condition's offset alone. The
    feedback among metabolites is scaled down to a spectral radius of at most `largest_feedback`.
    """
    means = measured.means
    feeds = {} if reactions is None else reactions.groupby("target")["source"].unique().to_dict()
    span, regressions = _regressions(measured, gene_means, feeds)
    weights = pd.DataFrame(0.0, means.columns, span.index)
    fit = pd.DataFrame({"inputs": 0, "penalty": np.inf, "held_out_r2": 0.0}, means.columns)
    for name, inputs, values in regressions:
        weights.loc[name, inputs.columns], penalty, held_out = ridge_by_leave_one_out(
            inputs.to_numpy(), values.to_numpy(), _conditions(values)
        )
        fit.loc[name] = inputs.shape[1], penalty, held_out
    direct, feedback = (weights / span)[gene_means.columns], weights[means.columns].to_numpy()
    response = response_of(feedback * damping(feedback, largest_feedback))
    gamma = pd.DataFrame(response * measured.span[:, None], means.columns, means.columns) @ direct

    # Errors compound along a pathway; a row that does worse than a flat line is dropped.
    fit["r2"] = _explained(means, gene_means, gamma)
    gamma.loc[fit["r2"] == 0] = 0
    fit = fit.rename_axis("metabolite")[["inputs", "penalty", "r2", "held_out_r2"]]
    by_genes, mapped = _mapped(means, gene_means, gamma)
    course = _within_conditions(means - by_genes)
    signal = follow * (1 - measured.noise / course.pow(2).mean()).clip(lower=0).fillna(0)
    followed = means - (1 - signal) * course
    return Mapping(measured, gamma, mapped, followed, followed - by_genes, fit)


def made_causal(
    ridge: Mapping, gene_means: pd.DataFrame, reactions: pd.DataFrame | None, hyper: Hyperparameters
) -> Mapping:
    """Give the same courses with the posterior mean of Γ under the reactions' signs."""
    if reactions is None or reactions.empty:
        return ridge
    means, links = ridge.measured.means, _sample_links(ridge.measured, gene_means, reactions, hyper)
    total = sum(links.gammas(gene_means.columns))
    gamma = pd.DataFrame(total / DRAWS, means.columns, gene_means.columns)
    by_genes, mapped = _mapped(means, gene_means, gamma)
    fit = ridge.fit.assign(r2=_explained(means, gene_means, gamma))
    return replace(
        ridge, gamma=gamma, mapped=mapped, rest=ridge.followed - by_genes, fit=fit, links=links
    )


def _mapped(
    means: pd.DataFrame, gene_means: pd.DataFrame, gamma: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give Γ g at the metabolites' times, without each condition's offset and with it."""
    by_genes = interpolated(gene_means, means.index) @ gamma.T
    return by_genes, by_genes + (means - by_genes).groupby(level=0).transform("mean")


def _explained(means: pd.DataFrame, gene_means: pd.DataFrame, gamma: pd.DataFrame) -> pd.Series:
    """Give the share of each metabolite's change within conditions that Γ g explains."""
    covered, missed = (
        _covered(gene_means.index, means.index),
        means - _mapped(means, gene_means, gamma)[0],
    )
    variation, left = (_within_conditions(part[covered]).pow(2).sum() for part in (means, missed))
    return (1 - left / variation).where(variation > 0, 0).clip(lower=0)


def _regressions(
    measured: Metabolites, sources: pd.DataFrame, feeds: dict
) -> tuple[pd.Series, Iterator[tuple[str, pd.DataFrame, pd.Series]]]:
    """Give the range of every input, and each fed metabolite with its inputs, all scaled by it."""
    means = measured.means
    span = (sources.max() - sources.min()).fillna(0).replace(0, 1)
    span = pd.concat([span, pd.Series(measured.span, means.columns)])
    # Gaps are interpolated in a metabolite as an input, and left out of its own fit.
    inputs = pd.concat([interpolated(own, means.index) for own in (sources, means)], axis=1) / span
    covered = _covered(sources.index, means.index)
    seen = {name: covered & means[name].notna() for name in feeds}
    return span, ((n, inputs.loc[rows, feeds[n]], inputs.loc[rows, n]) for n, rows in seen.items())


def _conditions(values: pd.Series) -> np.ndarray:
    return values.index.get_level_values(0).factorize()[0]


def _sample_links(
    measured: Metabolites, gene_means: pd.DataFrame, reactions: pd.DataFrame, hyper: Hyperparameters
) -> Links:
    table, shares = distinct_links(reactions), subunit_shares(reactions, measured.names)
    span, regressions = _regressions(
        measured,
        enzyme_levels(gene_means, shares),
        table.groupby("target")["enzyme"].agg(list).to_dict(),
    )
    weights, probability = np.zeros((DRAWS, len(table))), np.zeros(len(table))
    unexplained, noise = pd.Series(1.0, measured.names), measured.noise / span**2
    for name, inputs, values in regressions:
        own, condition = (table["target"] == name).to_numpy(), _conditions(values)
        x, y, time = inputs.to_numpy(), values.to_numpy(), values.index.get_level_values(1)
        time = time.to_numpy() / np.ptp(measured.means.index.get_level_values(1))
        # Γ is part of the problem, so every seed and shard has the same.
        random = np.random.default_rng(measured.names.index(name))
        weights[:, own], probability[own] = regress(
            x, y, table["sign"].to_numpy()[own], condition, time, hyper, random
        )
        missed, whole = (
            _within_conditions(part).pow(2).mean() - noise[name]
            for part in (values - x @ weights[:, own].mean(axis=0), values)
        )
        unexplained[name] = np.clip(missed / whole, 0, 1) if whole > 0 else 1
    weights *= span[table["target"]].to_numpy() / span[table["enzyme"]].to_numpy()
    links = Links(reactions, measured.names, weights, probability, unexplained.to_numpy())
    between = table["enzyme"].isin(measured.names).to_numpy()
    for draw in weights:
        draw[between] *= damping(links.matrices(draw)[1], hyper.largest_feedback)
    return links


def enzyme_levels(gene_means: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Average each enzyme's subunits, with their gaps filled in."""
    if shares.empty:
        return gene_means[[]]
    return interpolated(gene_means[shares.columns], gene_means.index) @ shares.T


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


def _within_conditions[Table: (pd.DataFrame, pd.Series)](table: Table) -> Table:
    return table - table.groupby(level=0).transform("mean")


def _covered(known: pd.Index, wanted: pd.Index) -> np.ndarray:
    """Mark the conditions and times that lie within the span of the known ones."""
    times = pd.Series(known.get_level_values(1), known.get_level_values(0))
    span = times.groupby(level=0).agg(["min", "max"]).reindex(wanted.get_level_values(0))
    at = wanted.get_level_values(1).to_numpy()
    return (at >= span["min"].to_numpy()) & (at <= span["max"].to_numpy())


def interpolated(table: pd.DataFrame, points: pd.Index) -> pd.DataFrame:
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
    result = np.where(np.isnan(result), table.mean().fillna(0).to_numpy(float), result)
    return pd.DataFrame(result, points, table.columns)

"""What moves many genes at once without linking them: bad samples, depth and batches.

Everything here takes genes by samples, with gaps as NaN.
"""

import numpy as np
import pandas as pd
from scipy import special

FEWEST_GENES = 10  # with fewer, a pattern in all of them may as well be their module
_MAD_TO_SD = 1.4826
_CLIPPED_AT, _FAR_OUT = 4.0, 10.0  # standard deviations
_OUTLYING = 2.5  # a sample's root mean square z-score, over the typical sample's
_MOST_OUTLYING = 0.1  # of the samples: more are a batch
_MOST_AXES, _MOST_HIDDEN = 20, 12
_EDGE_MARGIN = 1.05
_STARTS, _CUTS = 60, 15
_CLEAN_CUT = 0.8  # of the variance along a direction. Halving a Gaussian explains 0.64.
_BY_CHANCE = 0.5  # the most clean cuts to expect by chance, if all were independent
_FEWEST_IN_A_BATCH_EFFECT = 0.15  # of the genes
_SMALLEST_BATCH = 0.05  # of the samples
_LEAST_COMMON = 0.3  # standard errors of a correlation


def without_ties(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """Spread each gene's equal values at random, less than halfway to the next value.

    Genes that are mostly 0 would otherwise correlate perfectly through one shared sample.
    """
    order = np.argsort(values, axis=1)
    ranked = np.take_along_axis(values.astype(float), order, axis=1)
    steps = np.diff(ranked, axis=1)
    if not (steps == 0).any():
        return values.astype(float)
    is_tied = np.pad(steps == 0, ((0, 0), (0, 1))) | np.pad(steps == 0, ((0, 0), (1, 0)))
    gaps = pd.DataFrame(np.pad(steps, ((0, 0), (1, 1)))).where(lambda step: step > 0)
    below, above = gaps.ffill(axis=1).to_numpy()[:, :-1], gaps.bfill(axis=1).to_numpy()[:, 1:]
    widths = np.empty_like(ranked)
    np.put_along_axis(widths, order, np.nan_to_num(np.fmin(below, above)) * is_tied, axis=1)
    return values + widths * np.random.default_rng(seed).uniform(-0.5, 0.5, values.shape)


def robust_scores(values: np.ndarray) -> np.ndarray:
    """Centre each gene on its median, and scale it by its median absolute deviation."""
    centred = values - np.nanmedian(values, axis=1, keepdims=True)
    deviation = np.nanmedian(abs(centred), axis=1, keepdims=True)
    return centred / np.maximum(_MAD_TO_SD * deviation, 1e-12)


def outlying_samples(scores: np.ndarray) -> np.ndarray:
    """Mark the samples that lie far out in many genes, by the genes' z-scores."""
    sizes = np.sqrt(_mean_squares(np.clip(scores, -_FAR_OUT, _FAR_OUT), axis=0))
    typical = np.median(sizes[sizes > 0])
    limit = max(_OUTLYING * typical, typical + 5 * _MAD_TO_SD * np.median(abs(sizes - typical)))
    is_out = sizes > limit
    return is_out & (is_out.sum() <= max(1, _MOST_OUTLYING * len(sizes)))


def _mean_squares(values: np.ndarray, axis: int) -> np.ndarray:
    return np.nansum(values**2, axis) / np.maximum((~np.isnan(values)).sum(axis), 1)


def design_basis(*columns: np.ndarray) -> np.ndarray:
    """Give orthonormal columns that span a constant and these."""
    design = np.column_stack(columns)
    design = np.column_stack([np.ones(len(design)), design - design.mean(axis=0)])
    design /= np.maximum(np.linalg.norm(design, axis=0), 1e-12)
    vectors, sizes, _ = np.linalg.svd(design, full_matrices=False)
    return vectors[:, sizes > 1e-8]


def residuals(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Regress each gene on the basis, over the samples that it has."""
    seen, filled = ~np.isnan(values), np.nan_to_num(values)
    weights, gappy, width = filled @ basis, ~seen.all(axis=1), basis.shape[1]
    if gappy.any():
        products = (basis[:, :, None] * basis[:, None]).reshape(len(basis), -1)
        grams = (seen[gappy] @ products).reshape(-1, width, width) + 1e-9 * np.eye(width)
        weights[gappy] = np.linalg.solve(grams, weights[gappy, :, None])[..., 0]
    return values - weights @ basis.T


def cleaned(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Give each gene's residuals, winsorised and scaled to a mean square of 1."""
    left = residuals(values, basis)
    left = residuals(np.clip(robust_scores(left), -_CLIPPED_AT, _CLIPPED_AT), basis)
    return standardised(left)


def standardised(centred: np.ndarray) -> np.ndarray:
    """Scale each gene to a mean square of 1."""
    return centred / np.sqrt(np.maximum(_mean_squares(centred, axis=1), 1e-20))[:, None]


def sample_spreads(scores: np.ndarray) -> np.ndarray:
    """Give each sample's spread over the median one, at least 1, to downweight noisy samples."""
    genes = (~np.isnan(scores)).sum(axis=0)
    spreads = np.sqrt((np.nansum(scores**2, axis=0) + FEWEST_GENES) / (genes + FEWEST_GENES))
    return np.maximum(spreads / np.median(spreads), 1)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace each gene's values by the Gaussian quantiles of their ranks."""
    ranks = pd.DataFrame(values).rank(axis=1)
    return special.ndtri(ranks.div(ranks.count(axis=1) + 1, axis=0).to_numpy())


def hidden_factors(values: np.ndarray, declared: np.ndarray, *, clip: bool) -> list[np.ndarray]:
    """Find undeclared batches, and gradients that move most genes the same way, as depth does.

    A batch is given as a mask of the smaller group, and a gradient as a number for each sample.
    A module is neither: it varies continuously, and in a minority of the genes.
    """
    columns: list[np.ndarray] = []
    for _ in range(_MOST_HIDDEN):
        basis = design_basis(declared, *columns)
        scores = cleaned(values, basis) if clip else standardised(residuals(values, basis))
        axes, loadings = _leading_axes(scores, len(basis) - basis.shape[1])
        if not axes.size:
            break
        if (batch := _batch(axes, loadings, basis)) is not None:
            columns.append(batch if batch.mean() <= 0.5 else ~batch)
        elif (direction := _common_direction(loadings, len(basis))) is not None:
            columns.append(axes @ direction)
        else:
            break
    return columns


def _leading_axes(scores: np.ndarray, freedom: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the principal axes over the samples that stand out of noise, and genes' correlations.

    Noise ends at Marchenko and Pastur's edge.
    """
    seen, filled = ~np.isnan(scores), np.nan_to_num(scores)
    _, sizes, axes = np.linalg.svd(filled, full_matrices=False)
    count = 0
    while count < min(_MOST_AXES, len(scores) // 2, freedom // 3):
        rows, columns = len(scores) - count, freedom - count
        noise = (sizes[count:] ** 2).sum() / (rows * columns)
        if sizes[count] ** 2 <= _EDGE_MARGIN * noise * (np.sqrt(rows) + np.sqrt(columns)) ** 2:
            break
        count += 1
    axes = axes[:count].T
    for _ in range(0 if seen.all() else 5):  # impute the gaps from the axes, not by the mean
        filled = np.where(seen, filled, filled @ axes @ axes.T)
        axes = np.linalg.qr(filled.T @ (filled @ axes))[0]
    return axes, standardised(filled) @ axes / np.sqrt(len(axes))


def _batch(axes: np.ndarray, loadings: np.ndarray, basis: np.ndarray) -> np.ndarray | None:
    """Look for a group of samples that the axes set apart from the rest, in a share of the genes.

    From many starts, it alternates between the best cut along a direction and the direction that
    best shows that cut. With several batches, each call splits off one union of them.
    """
    (samples, count), random = axes.shape, np.random.default_rng(0)
    directions = np.hstack([np.eye(count), random.normal(size=(count, _STARTS * (count > 1)))])
    for _ in range(_CUTS):
        groups = _best_cuts(axes @ directions, basis)
        new = groups - basis @ (basis.T @ groups)
        directions = axes.T @ new / np.maximum(np.linalg.norm(new, axis=0), 1e-6)
    explained, sizes = np.minimum((directions**2).sum(axis=0), 1), groups.sum(axis=0)
    # Among the many ways to cut a few samples, some would fit Gaussian axes by chance.
    log_ways = -special.betaln(sizes + 1, samples - sizes + 1)
    chance = special.betainc((samples - basis.shape[1] - count) / 2, count / 2, 1 - explained)
    is_clean = (explained > _CLEAN_CUT) & (chance <= _BY_CHANCE * np.exp(-log_ways))
    shares = (abs(loadings @ directions) > 2 / np.sqrt(samples)).mean(axis=0)
    is_large = np.minimum(sizes, samples - sizes) >= max(2, _SMALLEST_BATCH * samples)
    fit = explained * is_clean * is_large * (shares >= _FEWEST_IN_A_BATCH_EFFECT)
    return groups[:, fit.argmax()] if fit.any() else None


def _best_cuts(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Cut each column into the two groups that explain most of it, beyond what the basis does."""
    order, below = np.argsort(values, axis=0)[:-1], np.arange(1, len(values))[:, None]
    ranked = np.take_along_axis(values, order, axis=0)
    new = below - (basis[order].cumsum(axis=0) ** 2).sum(axis=-1)
    explained = ranked.cumsum(axis=0) ** 2 / np.maximum(new, 1e-3)
    return values > np.take_along_axis(ranked, explained.argmax(axis=0)[None], axis=0)


def _common_direction(loadings: np.ndarray, samples: int) -> np.ndarray | None:
    """Give the direction of the typical gene, if three pairs in four correlate positively.

    It is their spatial median, which a module pulls less than it would a mean.
    """
    some = loadings[:: len(loadings) // 500 + 1]
    pairs = (some @ some.T)[np.triu_indices(len(some), 1)]
    if np.quantile(pairs, 0.25) < _LEAST_COMMON / np.sqrt(samples):
        return None
    units = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
    direction = units.mean(axis=0)
    for _ in range(20):  # Weiszfeld's iteration
        weights = 1 / np.hypot(np.linalg.norm(units - direction, axis=1), 0.05)
        direction = np.average(units, axis=0, weights=weights)
    return direction

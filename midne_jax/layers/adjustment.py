"""Dropping a cohort's bad samples, and regressing covariates and hidden factors out."""

import numpy as np

from midne_jax.layers import confounders
from midne_jax.layers.cohort import Cohort
from midne_jax.layers.correlation import FEWEST_SAMPLES
from omicnets.errors import InputError, listing
from omicnets.runs.notes import counted, note, warn

_FAILED_DEPTH = 0.02  # of the median library
_VALUES_AT_ONCE = 2**20


def without_bad_samples(cohort: Cohort) -> Cohort:
    """Leave out failed libraries, and samples that lie far from the others in many genes."""
    if cohort.depth is not None:
        cohort = _left_out(cohort, cohort.depth < _FAILED_DEPTH, "with almost no counts")
    if len(background := cohort.background) >= confounders.FEWEST_GENES:
        if background.dtype == bool:
            scores = confounders.standardised(background - background.mean(axis=1, keepdims=True))
        else:
            scores = confounders.robust_scores(confounders.without_ties(background))
        is_out = confounders.outlying_samples(scores)
        cohort = _left_out(cohort, is_out, "far from the others in many genes")
    return cohort


def _left_out(cohort: Cohort, is_bad: np.ndarray, cause: str) -> Cohort:
    if not is_bad.any():
        return cohort
    warn(
        f"{cohort.origin}: left out {counted(int(is_bad.sum()), 'sample')} {cause}: "
        f"{listing(cohort.samples[is_bad], 50)}."
    )
    return cohort.take(~is_bad).varying(is_expected=True)


def nuisance_basis(cohort: Cohort, *, search: bool) -> np.ndarray:
    """Give an orthonormal basis of a constant, the covariates and, with `search`, hidden ones."""
    columns, background = cohort.covariates, cohort.background
    if search and len(background) >= confounders.FEWEST_GENES:
        of_events = background.dtype == bool
        values = background.astype(float) if of_events else confounders.without_ties(background)
        hidden = confounders.hidden_factors(values, columns, clip=not of_events)
        columns = np.column_stack([columns, *hidden])
        if hidden:
            found = "; ".join(_described(factor, cohort.samples) for factor in hidden)
            note(
                f"{cohort.origin}: adjusted for {found}. "
                "If that is the biology you want, add --no-robust."
            )
    basis = confounders.design_basis(columns)
    if (left := len(basis) + 1 - basis.shape[1]) < FEWEST_SAMPLES:
        raise InputError(
            f"{cohort.origin}: bad samples and covariates leave the worth of {left} samples, and a "
            f"layer needs {FEWEST_SAMPLES}. Give more samples, or fewer covariates."
        )
    return basis


def _described(factor: np.ndarray, samples: np.ndarray) -> str:
    if factor.dtype == bool:
        return f"a batch-like group ({listing(samples[factor], 3)})"
    return "a gradient that most genes follow, as they would depth"


def adjusted_levels(cohort: Cohort, basis: np.ndarray, *, robust: bool) -> np.ndarray:
    """Regress the basis out. If `robust`, also clip outliers and downweight noisy samples."""
    if not robust:
        if basis.shape[1] == 1:
            return cohort.values  # untouched, since rounding would break ties between ranks
        left = confounders.residuals(cohort.values, basis)
        # Zero the genes that the basis explains wholly: their residuals are rounding error.
        return left * (np.nanstd(left, axis=1) > 1e-5 * np.nanstd(cohort.values, axis=1))[:, None]
    background, *blocks = (
        confounders.cleaned(confounders.without_ties(genes, seed), basis)
        for seed, genes in enumerate([cohort.background, *_in_blocks(cohort.values)])
    )
    return np.vstack(blocks) / confounders.sample_spreads(background)


def _in_blocks(values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, min(len(values), values.size // _VALUES_AT_ONCE + 1))

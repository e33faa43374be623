"""Recognising the scale of expression values, and putting counts on the log scale."""

from typing import Any, Literal

import numpy as np

from omicnets.errors import InputError
from omicnets.notes import note

Scale = Literal["counts", "log", "as-is"]

# No logarithm of an abundance gets this large.
_LARGEST_LOG = 100.0
# The total over a small panel moves with its biology, so dividing by it would link every gene.
_GENES_FOR_DEPTH = 100
# Fractions such as TPM may be normalised already, and a subset of them must not be again.
_GENES_FOR_DEPTH_OF_FRACTIONS = 2_000


def to_model_scale(
    matrix: Any, genes: np.ndarray, scale: Scale | None, origin: str
) -> tuple[np.ndarray, Scale]:
    """Select genes from a samples-by-genes matrix, dense or sparse, as values fit to model.

    Counts are scaled to the median total over all genes, and logged. Also gives the scale,
    which is recognised when `scale` is None.
    """
    is_dense = isinstance(matrix, np.ndarray)
    stored = matrix if is_dense else matrix.data
    low, high = np.nanmin(stored, initial=0), np.nanmax(stored, initial=0)
    whole = np.array_equal(stored, np.rint(stored), equal_nan=True)
    like_counts = low >= 0 and (whole or high > _LARGEST_LOG)
    if scale == "counts" and low < 0:
        raise InputError(f"{origin} has negative values, so it is not counts. Use --scale as-is.")
    if scale == "log" and like_counts:
        raise InputError(
            f"{origin} looks like counts, not logs: it has "
            f"{'only whole numbers' if whole else f'values up to {high:g}'}. "
            "Use --scale counts, or --scale as-is to model it unchanged."
        )
    values = matrix[:, genes] if is_dense else matrix[:, genes].toarray()
    if scale in ("log", "as-is") or (scale is None and not like_counts):
        return values, scale or "as-is"

    needed = _GENES_FOR_DEPTH if whole or scale else _GENES_FOR_DEPTH_OF_FRACTIONS
    if matrix.shape[1] < needed:
        note(
            f"{origin}: took log(1 + x) of counts. The genes are too few to tell sequencing depth."
        )
        return np.log1p(values), "counts"
    totals = (
        np.nansum(matrix, axis=1, dtype=float) if is_dense else matrix.astype(float).sum(axis=1)
    )
    typical = np.median(totals[totals > 0]) if totals.any() else 1.0
    note(f"{origin}: scaled counts to the median total, {typical:,.0f}, and took log(1 + x).")
    depth = np.where(totals > 0, totals, typical) / typical
    return np.log1p(values / depth[:, None]).astype(np.float32), "counts"

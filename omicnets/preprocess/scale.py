"""Recognising the scale of expression values, and putting counts on the log scale."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from omicnets.errors import InputError
from omicnets.preprocess.blocks import dense, row_slices, row_totals, stored
from omicnets.runs.notes import note

Scale = Literal["counts", "log", "as-is"]

# No logarithm of an abundance gets this large.
_LARGEST_LOG = 100.0
# The total over a small panel moves with its biology, so dividing by it would link every gene.
_GENES_FOR_DEPTH = 100
# Fractions such as TPM may be normalised already, and a subset of them must not be again.
_GENES_FOR_DEPTH_OF_FRACTIONS = 2_000
_CELLS_TO_JUDGE = 200


@dataclass(frozen=True)
class Scaling:
    """How the samples' values become fit to model."""

    scale: Scale
    depth: np.ndarray | None = None  # of each sample of counts, relative to the typical one

    def applied(self, values: Any) -> Any:
        """Transform any genes of those samples. A sparse matrix stays sparse."""
        if self.depth is None:
            return values
        if isinstance(values, np.ndarray):
            return np.log1p(values / self.depth[:, None]).astype(np.float32)
        logs = np.log1p(values.data / self.depth.repeat(np.diff(values.indptr)))
        return type(values)((logs.astype(np.float32), values.indices, values.indptr), values.shape)


def recognise_scale(matrix: Any, scale: Scale | None, origin: str) -> tuple[Scale, bool]:
    """Check or recognise the scale of a samples-by-genes matrix, and tell if depth shows in it."""
    values = stored(matrix)
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
    blocks = (values[rows] for rows in row_slices(values))
    whole = not any((abs(block - np.rint(block)) > 0).any() for block in blocks)
    like_counts = low >= 0 and (whole or high > _LARGEST_LOG)
    if scale == "counts" and low < 0:
        raise InputError(f"{origin} has negative values, so it is not counts. Use --scale as-is.")
    if scale == "log" and like_counts:
        raise InputError(
            f"{origin} looks like counts, not logs: it has "
            f"{'only whole numbers' if whole else f'values up to {high:g}'}. "
            "Use --scale counts, or --scale as-is to model it unchanged."
        )
    needed = _GENES_FOR_DEPTH if whole or scale else _GENES_FOR_DEPTH_OF_FRACTIONS
    return scale or ("counts" if like_counts else "as-is"), matrix.shape[1] >= needed


def choose_scaling(matrix: Any, scale: Scale | None, origin: str) -> Scaling:
    """Have counts scaled to the median total over all genes, and logged."""
    scale, tells_depth = recognise_scale(matrix, scale, origin)
    if scale != "counts":
        return Scaling(scale)
    if tells_depth:
        return by_depth(_totals_with_gaps_filled(matrix), origin)
    note(f"{origin}: took log(1 + x) of counts. The genes are too few to tell sequencing depth.")
    return Scaling(scale, np.ones(matrix.shape[0]))


def by_depth(totals: np.ndarray, origin: str) -> Scaling:
    """Have the counts of samples with these totals scaled to their median."""
    typical = np.median(totals[totals > 0]) if totals.any() else 1.0
    note(f"{origin}: scaled counts to the median total, {typical:,.0f}, and took log(1 + x).")
    return Scaling("counts", np.where(totals > 0, totals, typical) / typical)


def are_rescaled(matrix: Any) -> bool:
    """Recognise counts that were divided by each cell's depth, as to 10,000 or to a million.

    Their totals are all alike or, if genes were dropped later, they are multiples of a cell's unit.
    """
    cells = dense(matrix[:: matrix.shape[0] // _CELLS_TO_JUDGE + 1]).astype(float)
    cells = cells[(cells > 0).any(axis=1)]
    if len(cells) < 2 or not (cells % 1 > 0).any():
        return False
    totals, units = np.nansum(cells, axis=1), np.where(cells > 0, cells, np.inf).min(axis=1)
    steps = cells / units[:, None]
    are_multiples = (abs(steps - np.rint(steps)) < 0.02).all(axis=1) & (units % 1 > 0)
    return bool(totals.std() < 1e-3 * totals.mean() or are_multiples.mean() > 0.5)


def _totals_with_gaps_filled(matrix: Any) -> np.ndarray:
    """Allow for what a sample lacks, or one abundant feature's gap would lift all its others."""
    totals = row_totals(matrix)
    if not isinstance(matrix, np.ndarray) or not (gaps := np.isnan(matrix)).any():
        return totals
    usual = np.nansum(matrix, axis=0, dtype=float) / np.maximum((~gaps).sum(axis=0), 1)
    return totals * usual.sum() / np.maximum(~gaps @ usual, 1e-300)

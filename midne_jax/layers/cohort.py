"""From a user's matrix and sample sheet to the values that a layer tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from midne_jax.layers.correlation import FEWEST_SAMPLES
from midne_jax.layers.events import SCALES, call_events
from midne_jax.options import MAX_FEATURES
from omicnets.errors import InputError, listing, require_choice
from omicnets.io.matrices import MatrixSource, load_matrix, require_finite
from omicnets.io.matrix import Matrix, Reading
from omicnets.io.name_lists import NameSource, select_names
from omicnets.io.sheets import keyed, load_sheet
from omicnets.io.sizes import FeatureLimit
from omicnets.io.tables import TableSource
from omicnets.names import require_unique, warn_of_dates
from omicnets.preprocess.blocks import dense, row_totals
from omicnets.preprocess.scale import Scale, choose_scaling
from omicnets.runs.notes import counted, note, warn
from omicnets.timecourse import sample_sheet

_MOST_BACKGROUND_GENES = 2_000
_LIMIT = FeatureLimit(MAX_FEATURES, "Average probes by gene, or keep the most variable.")


@dataclass(frozen=True)
class Cohort:
    """Genes by samples, with both sorted by name."""

    origin: str
    genes: np.ndarray
    samples: np.ndarray
    values: np.ndarray  # levels, or events
    background: np.ndarray  # a sample of all the matrix's genes, to estimate confounders from
    depth: np.ndarray | None  # of each library, over the median
    covariates: np.ndarray  # samples by columns

    def take(self, samples: np.ndarray) -> "Cohort":
        """Select samples by a mask."""
        return replace(
            self,
            samples=self.samples[samples],
            values=self.values[:, samples],
            background=self.background[:, samples],
            depth=None if self.depth is None else self.depth[samples],
            covariates=self.covariates[samples],
        )

    def varying(self, *, is_expected: bool) -> "Cohort":
        """Set aside the genes that have too few values, or the same in every sample."""
        kept = _varies(self.values)
        if kept.sum() < 2:
            raise InputError(f"{self.origin}: fewer than two genes vary. Check --kind and --scale.")
        if not kept.all():
            (note if is_expected else warn)(
                f"Set aside {counted(int((~kept).sum()), 'gene')} with too few values, or the same "
                f"in every sample: {listing(self.genes[~kept])}."
            )
        background = self.background[_varies(self.background)]
        return replace(
            self, genes=self.genes[kept], values=self.values[kept], background=background
        )


def _varies(values: np.ndarray) -> np.ndarray:
    is_seen = (~np.isnan(values)).sum(axis=1) >= FEWEST_SAMPLES
    return is_seen & (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def read_cohort(
    source: MatrixSource,
    kind: str,
    *,
    scale: str | None,
    threshold: float | None,
    genes: NameSource | None,
    reading: Reading,
    obs: TableSource | None = None,
    covariates: Sequence[str] = (),
) -> Cohort:
    """Put levels on the log scale, or call events, for the genes that vary."""
    matrix = _checked_matrix(
        source, kind, replace(reading, design=covariates if obs is None else ()), obs
    )
    if kind == "protein" and scale not in ("as-is", "counts"):
        matrix = _with_zeros_as_gaps(matrix)
    rows, declared = np.argsort(matrix.rows), np.zeros((len(matrix.rows), 0))
    if covariates:
        if (sheet := matrix.sheet) is None:
            raise InputError(
                "--covariate names a column of the sample sheet. Give that with --obs."
            )
        in_sheet = sample_sheet.join(matrix.rows, sheet, matrix.origin)
        rows = rows[in_sheet[rows] >= 0]
        declared = sample_sheet.read_covariates(sheet.take(in_sheet[rows]), covariates)
    names, of_events = np.array(matrix.columns, dtype=object), kind in SCALES
    chosen = order = np.argsort(names)
    if genes is not None:
        chosen = order[
            pd.Index(names[order]).isin(
                select_names(genes, matrix.columns, "genes", matrix.aliases)
            )
        ]
    if not of_events:
        require_choice("--scale", scale, get_args(Scale))
    scaling = choose_scaling(matrix.values, "as-is" if of_events else scale, matrix.origin)  # type: ignore[arg-type]
    background = order[:: -(-len(order) // _MOST_BACKGROUND_GENES)]
    values = scaling.applied(dense(matrix.values[:, np.r_[chosen, background]]))[rows].T
    if gaps := np.isnan(tested := values[: len(chosen)]).sum():
        rule = "take their gene's median" if of_events else "are left out, pair by pair"
        note(f"{matrix.origin}: {gaps:,} of {tested.size:,} values are missing, and {rule}.")
    if of_events and (seen := (~np.isnan(values)).sum(axis=1) >= FEWEST_SAMPLES).any():
        events = np.zeros(values.shape, dtype=bool)
        events[seen] = call_events(values[seen], kind, scale, threshold, matrix.origin)
        values = events
    depth = None
    if scaling.depth is not None:
        totals = row_totals(matrix.values)[rows]
        depth = totals / np.median(totals[totals > 0]) if totals.any() else None
    samples = np.array(matrix.rows, dtype=object)[rows]
    parts = np.split(values, [len(chosen)])
    cohort = Cohort(matrix.origin, names[chosen], samples, *parts, depth, declared)  # type: ignore[call-arg]
    return cohort.varying(is_expected=of_events)


def _with_zeros_as_gaps(matrix: Matrix) -> Matrix:
    """Take a protein's 0 as not measured, unless the values are ratios, or counts that reach 1."""
    values = matrix.values
    if not isinstance(values, np.ndarray) or (values < 0).any() or not (zeros := values == 0).any():
        return matrix
    if (values == 1).any() and not (values % 1 > 0).any():
        return matrix
    note(f"{matrix.origin}: a level of 0 is taken as not measured. --scale as-is keeps it.")
    return replace(matrix, values=np.where(zeros, np.nan, values))


def _checked_matrix(
    source: MatrixSource, kind: str, reading: Reading, obs: TableSource | None
) -> Matrix:
    sheets = [] if obs is None else [load_sheet(obs, "obs")]
    matrix = load_matrix(source, kind, replace(reading, sheets=sheets, limit=_LIMIT))
    if sheets:
        matrix = replace(matrix, sheet=keyed(sheets[0], matrix.rows))
    _LIMIT.require(len(matrix.columns), matrix.origin)
    if len(matrix.rows) < FEWEST_SAMPLES:
        raise InputError(
            f"{matrix.origin} has {counted(len(matrix.rows), 'sample')}, and a layer needs "
            f"{FEWEST_SAMPLES}. If its genes are in columns, add --features-in columns."
        )
    require_unique(matrix.columns, what="gene", origin=matrix.origin)
    require_unique(matrix.rows, what="sample", origin=matrix.origin)
    require_finite(matrix)
    warn_of_dates(matrix.columns, matrix.origin)
    note(f"{matrix.origin}: {len(matrix.columns):,} genes in {len(matrix.rows):,} samples.")
    return matrix

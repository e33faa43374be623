"""Quality control of cells, with limits of its own for each sample."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicnets.preprocess.blocks import row_slices, row_totals

FILTERS = {
    "empty": "too few genes",
    "genes": "an unusual number of genes",
    "counts": "an unusual total count",
    "mitochondrial": "a high mitochondrial share",
    "doublet": "a high doublet score",
}
KEPT = "kept"

# MT-CO1 and mt-Co1, also after a genome's name, but not the nuclear Mt1 or MTOR.
_MITOCHONDRIAL_SYMBOL = re.compile(r"(?:\w+[-_]+)?mt[-.](?:nd|co|atp|cyb|cytb|rnr|t[a-z])\w*", re.I)
_HUMAN = [198888, 198763, 198804, 198712, 228253, 198899, 198938, 198840, 212907, 198886]
_HUMAN += [198786, 198695, 198727, 211459, 210082]
_MITOCHONDRIAL_IDS = {f"ENSG{number:011}" for number in _HUMAN}
_MITOCHONDRIAL_IDS |= {f"ENSMUSG{number:011}" for number in (*range(64336, 64373), 65947)}


@dataclass(frozen=True)
class Rules:
    """Deviations are median absolute deviations, not scaled to a Gaussian's."""

    min_genes: int  # a cell must have more
    deviations: float  # of the genes and the total count
    mito_deviations: float
    doublet_score: float
    by_peers: bool = False  # whether a cell is compared with its like, or with its whole sample


def is_mitochondrial(genes: Sequence[str]) -> np.ndarray:
    """Mark the genes of the human or mouse mitochondrion, by symbol or Ensembl id."""
    return np.array(
        [
            bool(_MITOCHONDRIAL_SYMBOL.fullmatch(gene))
            or gene.partition(".")[0] in _MITOCHONDRIAL_IDS
            for gene in genes
        ],
        dtype=bool,
    )


def measure_cells(counts: Any, mitochondrial: np.ndarray) -> pd.DataFrame:
    """Give each cell's number of genes, total count, and mitochondrial percentage."""
    totals = row_totals(counts)
    genes = np.concatenate([(counts[rows] > 0).sum(axis=1) for rows in row_slices(counts)])
    share = row_totals(counts, mitochondrial) / np.where(totals > 0, totals, 1)
    return pd.DataFrame({"genes": genes, "counts": totals, "mitochondrial": 100 * share})


def judge_cells(cells: pd.DataFrame, sample: np.ndarray, rules: Rules) -> np.ndarray:
    """Name the first of the paper's filters that each cell fails, or give KEPT.

    Empty droplets have no say in the limits. A measure whose deviation is 0 sets none.
    """
    is_cell = cells["genes"] > rules.min_genes
    measured = cells[["genes", "counts", "mitochondrial"]].where(is_cell)
    excess = measured - measured.groupby(sample).transform("median")
    deviation = excess.abs().groupby(sample).transform("median")
    score = excess / deviation.where(deviation > 0)
    failed = {
        "empty": ~is_cell,
        "genes": score["genes"].abs() > rules.deviations,
        "counts": score["counts"].abs() > rules.deviations,
        "mitochondrial": score["mitochondrial"] >= rules.mito_deviations,
    }
    return np.select(list(failed.values()), list(failed), KEPT).astype(object)


def count_detections(counts: Any, cells: np.ndarray | None = None) -> np.ndarray:
    """Count, for each gene, how many of these cells have it."""
    weights = np.ones(counts.shape[0], int) if cells is None else cells.astype(int)
    return np.sum([weights[rows] @ (abs(counts[rows]) > 0) for rows in row_slices(counts)], axis=0)

"""Which cells to keep, and what to say of each."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.matrix import Matrix
from omicnets.preprocess.blocks import stored
from omicnets.preprocess.doublets import batches_of, score_doublets
from omicnets.preprocess.peer_limits import judge_by_peers
from omicnets.preprocess.quality import (
    FILTERS,
    KEPT,
    Rules,
    is_mitochondrial,
    judge_cells,
    measure_cells,
)
from omicnets.preprocess.samples import Collection
from omicnets.runs.notes import counted, note, warn
from omicnets.runs.progress import counting
from omicnets.timecourse.course import TimeCourse

_FEWEST_CELLS_A_SAMPLE = 10
_PLAIN_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?"


def name_samples(study: Collection, course: TimeCourse, column: str | None) -> pd.Categorical:
    """Name each cell's library, in which its doublets formed. They are ordered as the study is."""
    names = _libraries(study, course, column)
    order = pd.DataFrame({"condition": course.condition, "time": course.time, "name": names})
    return pd.Categorical(names, order.sort_values(list(order))["name"].unique())


def _libraries(study: Collection, course: TimeCourse, column: str | None) -> np.ndarray:
    sheet = study.matrix.sheet
    if study.source is not None:
        return study.source
    if sheet is None:
        if column:
            raise InputError("--sample names a column of the sheet. Give that with --obs.")
        return course.condition
    # The first column names the cells, whatever its title.
    if found := sheet.require(column, "Correct --sample.") if column else sheet.find("sample"):
        return np.array(sheet.text(found), dtype=object)
    if course.time is None:
        return course.condition
    times = np.array([f"time {time:g}" for time in course.time], dtype=object)
    return times if len(course.conditions) == 1 else course.condition + ", " + times


def choose_cells(
    matrix: Matrix, libraries: pd.Categorical, rules: Rules, seed: int
) -> pd.DataFrame:
    """Give each cell's measures, and a `verdict`: kept, or the first filter that it fails."""
    sample = np.asarray(libraries)
    if (typical := pd.Series(sample).value_counts().median()) < _FEWEST_CELLS_A_SAMPLE:
        raise InputError(
            f"A typical sample has only {typical:g} rows, too few for single cells. "
            "Add --bulk if they are bulk samples, or correct --sample."
        )
    if np.isnan(stored(matrix.values)).any():
        raise InputError(f"{matrix.origin} has gaps, which counts cannot. Write 0 for no count.")
    mitochondrial = is_mitochondrial(matrix.columns)
    by_alias = compress(matrix.aliases.values(), is_mitochondrial(list(matrix.aliases)))
    mitochondrial |= pd.Index(matrix.columns).isin(list(by_alias))
    note(f"Found {counted(mitochondrial.sum(), 'mitochondrial gene')} of human or mouse.")
    cells = measure_cells(matrix.values, mitochondrial)
    # By name, so that the order of cells and genes does not matter.
    rows, columns = np.argsort(matrix.rows, kind="stable"), np.argsort(matrix.columns)
    verdict, scores = judge_cells(cells, sample, rules), np.full(len(cells), np.nan)
    if rules.by_peers:
        filled, nuclear = rows[verdict[rows] != "empty"], columns[~mitochondrial[columns]]
        for batch in counting("Cell types", [filled[at] for at in batches_of(sample[filled])]):
            counts = matrix.values[batch][:, nuclear]
            verdict[batch], scores[batch] = judge_by_peers(cells.iloc[batch], counts, rules, seed)
    if not (verdict == KEPT).any():
        raise InputError(
            f"{matrix.origin}: no cell passes, and the best has {cells['genes'].max():,} genes. "
            f"Lower --min-genes from {rules.min_genes:,}, or raise --deviations."
        )
    if rules.doublet_score < 1 and not rules.by_peers:
        rows = rows[verdict[rows] == KEPT]
        scores[rows] = score_doublets(matrix.values, rows, columns, sample[rows], seed)
    verdict[(scores > rules.doublet_score) & (verdict == KEPT)] = "doublet"
    removed = (f"{(verdict == name).sum():,} for {cause}" for name, cause in FILTERS.items())
    note(f"Kept {(verdict == KEPT).sum():,} of {len(cells):,} cells. Removed {listing(removed)}.")
    if lost := sorted(set(sample) - set(sample[verdict == KEPT])):
        warn(f"No cell is left of {listing(lost)}.")
    return cells.assign(
        doublet_score=scores,
        sample=libraries,
        verdict=pd.Categorical(verdict, [KEPT, *FILTERS]),
    ).set_axis(pd.Index(matrix.rows, dtype=object))


def describe_rows(
    study: Collection, labels: Sequence[str], quality: pd.DataFrame | None, rows: np.ndarray
) -> pd.DataFrame:
    """Give the sheet's columns and the measures of these rows. `labels` are columns of names."""
    sheet, columns = study.matrix.sheet, {}
    if sheet is not None:
        sheet, names = sheet.take(rows), {0, *map(sheet.find, labels)}
        for at, title in enumerate(sheet.header):
            if title and (at or study.source is not None):
                texts = pd.Series(sheet.text(at, allow_blank=True), dtype=object)
                is_numeric = at not in names and texts.str.fullmatch(_PLAIN_NUMBER).all()
                column = pd.to_numeric(texts) if is_numeric else texts.astype("category")
                columns[title.replace("/", "_")] = column.array  # HDF5 takes a slash for a path
    if quality is not None:
        kept = quality.iloc[rows].drop(columns="verdict")
        columns |= {f"qc_{name}": values.array for name, values in kept.items()}
    cells = pd.Index(study.matrix.rows, dtype=object)[rows]
    if cells.has_duplicates and quality is not None:  # barcodes repeat across samples
        cells = np.asarray(columns["qc_sample"], dtype=object) + "_" + cells
    return pd.DataFrame(columns, cells)

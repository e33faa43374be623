"""Joining a matrix to the tables that describe its samples, and reading those tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.matrices import Matrix
from omicnets.io.numbers import is_gap
from omicnets.io.tables import Table
from omicnets.names import pair_names, require_unique, with_near_matches
from omicnets.notes import counted, note, warn

Axis = Literal["rows", "columns"]

ONLY_CONDITION = "all"
_UNPERTURBED = {"false", "no", "n", "off", "none", "control", "ctrl", "untreated", "vehicle"}
_UNPERTURBED |= {"dmso", "mock", "wt", "wildtype", "wild type", "wild-type", "healthy"}
_NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_FEWEST_A_CODE = 3  # samples, on average, for whole numbers to be taken as labels


def with_samples_in_rows(matrix: Matrix, table: Table, features_in: Axis | None) -> Matrix:
    """Turn a matrix so that its rows are the axis whose names the table lists."""
    if not matrix.samples_in_rows:
        ids = table.text(0)
        in_rows, in_columns = (len(pair_names(axis, ids)) for axis in (matrix.rows, matrix.columns))
        # With numbers for names, both axes can match: the samples' axis matches best overall.
        fit_rows = in_rows / (len(matrix.rows) + len(ids) - in_rows)
        fit_columns = in_columns / (len(matrix.columns) + len(ids) - in_columns)
        if features_in is None and in_rows and fit_rows == fit_columns:
            raise InputError(
                f"{matrix.origin}: both its rows and its columns match {table.origin}. "
                "Say where the genes are with --features-in rows or --features-in columns."
            )
        if features_in is None and not in_rows and not in_columns:
            raise InputError(
                f"{table.origin}: the names in its first column ({listing(ids, 3)}) match neither "
                f"the rows of {matrix.origin} ({listing(matrix.rows, 3)}) nor its columns "
                f"({listing(matrix.columns, 3)}). Put the samples' names in the first column."
            )
        if features_in == "rows" or (features_in is None and fit_columns > fit_rows):
            matrix = matrix.transposed()
    return replace(matrix, samples_in_rows=True)


def with_roots_in_rows(matrix: Matrix, roots: Sequence[str], features_in: Axis | None) -> Matrix:
    """Turn a matrix that has no sheet. Its genes are in rows, unless only its rows name a root."""
    if features_in is None and not matrix.samples_in_rows:
        in_columns = pair_names(roots, matrix.columns)
        if not in_columns and not pair_names(roots, matrix.rows):
            unknown = with_near_matches(roots, [*matrix.rows, *matrix.columns])
            raise InputError(f"--root: {matrix.origin} has no cell {unknown}. Correct the name.")
        features_in = "rows" if in_columns else "columns"
    if not matrix.samples_in_rows and features_in == "rows":
        matrix = matrix.transposed()
    require_unique(matrix.rows, what="sample", origin=matrix.origin)
    return replace(matrix, samples_in_rows=True)


def join(samples: Sequence[str], table: Table, matrix_origin: str) -> np.ndarray:
    """Give each sample's row in the table, or -1. Stop if most are missing."""
    require_unique(table.text(0), what="sample", origin=table.origin)
    rows = table.rows_of(samples)
    if missing := [name for name, row in zip(samples, rows, strict=True) if row < 0]:
        fault = (
            f"{table.origin} lacks {len(missing):,} of the {len(samples):,} samples of "
            f"{matrix_origin}: {listing(missing, 3)}."
        )
        if 2 * len(missing) > len(samples):
            raise InputError(f"{fault} Its first column must hold their names.")
        warn(f"{fault} They are left out.")
    if unused := len(table) - int((rows >= 0).sum()):
        note(f"{table.origin}: {unused:,} of its rows have no sample in {matrix_origin}.")
    return rows


def read_conditions(table: Table, column: int) -> np.ndarray:
    """Read the name of each row's condition."""
    labels = table.text(column)
    distinct = pd.Series(sorted(set(labels)))
    if (alike := distinct.str.casefold().duplicated(keep=False)).any():
        raise InputError(
            f"{table.origin}: the conditions {listing(map(repr, distinct[alike]))} differ only in "
            "case. Spell them alike if they are one, or rename them if they are not."
        )
    return np.array(labels, dtype=object)


def read_perturbation(table: Table, column: int) -> np.ndarray:
    """Read a perturbation's level in each row: a number, or a pair such as control and treated."""
    labels = table.text(column)
    folded = [label.casefold() for label in labels]
    levels = set(folded)
    if len(levels) == 2 and len(off := levels & _UNPERTURBED) == 1:
        values = np.array([label not in off for label in folded], dtype=float)
        low, high = labels[int(values.argmin())], labels[int(values.argmax())]
        note(f"Perturbation {table.header[column]!r}: {low} = 0, {high} = 1.")
        return values
    if not any(map(str.isdigit, "".join(levels))):
        raise InputError(
            f"{table.origin}: the perturbation {table.header[column]!r} holds text "
            f"({listing(sorted(set(labels)))}). Give its level as a number, such as 0 or 1."
        )
    values = table.numbers([column])[:, 0]
    if not (finite := np.isfinite(values)).all():
        place = table.place(int(np.argmin(finite)), column)
        raise InputError(f"{place} has no finite number. Give the perturbation's level there.")
    return values


def read_pseudotime(table: Table) -> tuple[list[str], np.ndarray]:
    """Read the branches' names, and each cell's pseudotime on each: NaN where it is off."""
    if len(table.header) < 2:
        raise InputError(f"{table.origin} needs the cells' names, then a column for each branch.")
    branches = table.header[1:]
    require_unique(branches, what="branch", origin=table.origin)
    values = table.numbers(range(1, len(table.header)))
    return branches, np.where(np.isfinite(values), values, np.nan)


def read_covariates(table: Table, titles: Sequence[str]) -> np.ndarray:
    """Give a row for each of the sheet's, with a column for each number and each category.

    Whole numbers that repeat, such as batches 1 to 4, are categories. So is having no value.
    """
    columns = []
    for title in titles:
        column = table.require(title, "Correct --covariate.")
        labels = pd.Series(table.text(column, allow_blank=True)).str.casefold()
        known = ~labels.map(is_gap).to_numpy()
        if not known.any():
            raise InputError(f"{table.origin}: the covariate {title!r} is empty. Fill it in.")
        repeats, is_number = labels[known].value_counts(), labels[known].str.fullmatch(_NUMBER)
        levels = len(repeats)
        # With too many values for categories, a slip among the numbers is named as one.
        if is_number.mean() > (0.5 if 2 * levels > len(labels) else 0.999):
            numbers = table.numbers([column])[:, 0]
            known = np.isfinite(numbers)
            are_codes = repeats.min() > 1 or repeats.mean() >= _FEWEST_A_CODE
            if (numbers[known] % 1).any() or not are_codes:
                note(f"Covariate {table.header[column]!r}: numbers.")
                columns += [np.where(known, numbers, numbers[known].mean()), ~known]
                continue
        if 2 * levels > len(labels):
            raise InputError(
                f"{table.origin}: the covariate {table.header[column]!r} has {levels:,} categories "
                f"for {len(labels):,} samples. Name a column that groups them, such as the batch."
            )
        note(f"Covariate {table.header[column]!r}: {counted(levels, 'category', 'categories')}.")
        columns += list(pd.get_dummies(labels.where(known, "")).to_numpy().T)
    return np.array(columns, dtype=float).reshape(-1, len(table)).T

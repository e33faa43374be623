"""Joining a matrix to the tables that describe its samples, and reading those tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.matrix import Matrix
from omicnets.io.matrix_measures import has_fractions
from omicnets.io.numbers import TEXT, is_gap
from omicnets.io.roles import Roles
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, mentions
from omicnets.names import pair_samples, require_unique
from omicnets.runs.notes import counted, note, warn
from omicnets.timecourse.conditions import CONTROLS, UNTREATED

_UNPERTURBED = {"false", "no", "n", "off", "none", *CONTROLS}
_NO_BRANCH = ("not a branch", "design", "arm", "sample id")
_NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_FEWEST_A_CODE = 3  # samples, on average, for whole numbers to be taken as labels


def join_tables(
    matrix: Matrix, sheet: Table | None, order: Table | None
) -> tuple[Matrix, Table | None, Table | None]:
    """Keep the samples that every table describes, with the tables' rows in the matrix's order."""
    if order is None and sheet is not None and sheet is matrix.sheet:
        return matrix, sheet, order  # nothing is joined, so barcodes may repeat across samples
    require_unique(matrix.rows, what="sample", origin=matrix.origin)
    if not (rows := [join(matrix.rows, t, matrix.origin) for t in (sheet, order) if t is not None]):
        return matrix, None, None
    kept = np.flatnonzero(np.min(rows, axis=0) >= 0)
    if len(kept) < len(matrix.rows):
        matrix = replace(matrix, values=matrix.values[kept], rows=[matrix.rows[at] for at in kept])
    return (
        matrix,
        None if sheet is None else sheet.take(rows[0][kept]),
        None if order is None else order.take(rows[-1][kept]),
    )


def join(samples: Sequence[str], table: Table, matrix_origin: str) -> np.ndarray:
    """Give each sample's row in the table, or -1. Stop if most are missing."""
    require_unique(ids := table.text(0), what="sample", origin=table.origin)
    row_of, pairs = {name: row for row, name in enumerate(ids)}, pair_samples(samples, ids)
    rows = np.array([row_of[pairs[name]] if name in pairs else -1 for name in samples])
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


def read_perturbation(table: Table, column: int) -> np.ndarray:
    """Read a perturbation's level in each row: a number, or a pair such as control and treated."""
    is_words = (
        table.kind(column) == TEXT and len(table.labels(column, allow_blank=True).categories) == 2
    )
    labels = [label or UNTREATED for label in table.text(column, allow_blank=is_words)]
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
    roles = Roles(table)
    roles.use([0])
    others = [at for at in roles.free() if not has_role(table.header[at], "not a branch")]
    numeric = [at for at in others if table.kind(at) != TEXT]
    columns = (
        roles.assigned("pseudotime")
        or _branches(table, [at for at in numeric if has_role(table.header[at], "pseudotime")])
        or _branches(table, [at for at in numeric if not has_role(table.header[at], *_NO_BRANCH)])
        or roles.free() * (len(roles.free()) == 1)
    )
    if not columns:
        raise InputError(
            f"{table.origin} needs the cells' names, then a column of pseudotime for each branch. "
            "If it has one, name it with --column pseudotime=TITLE."
        )
    roles.use(columns)
    roles.say()
    branches = [table.header[at] for at in columns]
    require_unique(branches, what="branch", origin=table.origin)
    values = table.numbers(columns)
    return branches, np.where(np.isfinite(values), values, np.nan)


def _branches(table: Table, columns: list[int]) -> list[int]:
    """Leave out the labels, bins and ranks that stand beside a pseudotime."""
    fine = [at for at in columns if has_fractions(table.numbers([at]))]
    columns = fine or [at for at in columns if not has_role(table.header[at], "branch label")]
    return [at for at in columns if not mentions(table.header[at], "from a pseudotime")] or columns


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

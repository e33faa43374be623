"""Which columns of a table are measurements, and which name or describe its rows."""

import re

import numpy as np
import pandas as pd

from omicnets.io.matrix import Reading
from omicnets.io.matrix_measures import (
    best_measure,
    has_fractions,
    in_doubt,
    is_out_of_order,
    without_statistics,
)
from omicnets.io.numbers import GAP, TEXT
from omicnets.io.roles import Roles
from omicnets.io.sheets import best_key
from omicnets.io.tables import Table
from omicnets.io.titles import ONE_SAMPLE, STRANDS, has_role, may_be_gene, plain

NAMES = ("symbol", "id", "sample id")
_NEVER_MEASURED = (*NAMES, "annotation", "flag", "summary")
_OF_SAMPLES = (*_NEVER_MEASURED, "design", "arm")
_NOT_MEASURED = ("__", "N: ", "C: ", "M: ", "T: ")  # tallies, and Perseus's annotations
_STRANDED = 0.8  # of the reads, on one strand
_FEWEST_TO_COMPARE, _MOST_CODES = 4, 20


def name_columns(roles: Roles, reading: Reading) -> list[int]:
    """Give the columns that may name the rows, the likeliest first."""
    table, design = roles.table, {title.casefold() for title in reading.design}
    if assigned := roles.assigned("id"):
        return assigned[:1]
    titled = [at for at in roles.titled(*NAMES) if table.header[at].casefold() not in design]
    if any(map(table.is_numeric, titled)):
        listed = _listed_samples(roles, reading)
        titled = [at for at in titled if at not in listed and not is_misnamed(table, at)]
    if 0 not in roles.free() or table.header[0].casefold() in design:
        return titled
    if titled and 0 not in titled and table.header[0] and _only_groups(table):
        return titled
    # R titles its row names X, but that column of fractions is a gene beside Y and Z.
    is_untitled = has_role(table.header[0], "no title") and not (
        plain(table.header[0]) == "x" and table.is_numeric(0) and has_fractions(table.numbers([0]))
    )
    if not table.is_numeric(0) or is_untitled or 0 in titled:
        return list(dict.fromkeys([0, *titled]))
    # A first column of numbers is one of ids, unless the table needs none or has them elsewhere.
    titled = titled or [
        at for at in roles.free() if not table.header[at] and table.kind(at) == TEXT
    ]
    is_data = has_design(table, reading) or 0 in _listed_samples(roles, reading)
    return titled if titled or is_data else [0]


def is_misnamed(table: Table, column: int) -> bool:
    """Recognise measurements under a title of ids, such as `run` or `Protein`, by their fractions.

    A first column that says that it has names may have 1.1 and 1.2 for them.
    """
    title = table.header[column]
    if not has_role(title, *NAMES) or (not column and re.search("sample|name|id$", plain(title))):
        return False
    is_numbers = table.is_numeric(column) and TEXT not in table.kinds[column]
    return is_numbers and has_fractions(table.numbers([column]))


def _only_groups(table: Table) -> bool:
    """Tell whether the first column is of text that repeats, as cBioPortal's STUDY_ID is."""
    distinct = len(table.labels(0, allow_blank=True).categories)
    return table.kind(0) == TEXT and 2 * distinct <= len(table)


def has_design(table: Table, reading: Reading) -> bool:
    """Tell whether a table has a column, such as of times, that makes its rows the samples."""
    return not {*map(str.casefold, reading.design)}.isdisjoint(map(str.casefold, table.header))


def long_columns(roles: Roles, names: list[int]) -> list[int] | None:
    """Find the sample, the feature and the value, in a table that has a row for each value."""
    table = roles.table
    samples = [at for at in names if has_role(table.header[at], "sample id")]
    features = [at for at in names if has_role(table.header[at], "symbol", "id")]
    if not (samples and features) or len(table.labels(samples[0]).categories) == len(table):
        return None
    values = [at for at in _may_be_measured(roles, _OF_SAMPLES) if table.is_numeric(at)]
    if len(values := roles.assigned("sample") or values) != 1:
        return None
    roles.use(values)
    return [samples[0], features[0], *values]


def feature_columns(roles: Roles, names: list[int], reading: Reading) -> list[int]:
    """Give the measured columns of a table that has a row for each sample."""
    table, forced = roles.table, roles.assigned("feature", patterns=False)
    given = {title.casefold() for title in (*reading.design, *reading.ignored)}
    columns = roles.assigned("feature", patterns=True) or [
        at
        for at in _may_be_measured(roles, _OF_SAMPLES)
        if table.header[at].casefold() not in given
    ]
    if not roles.assigned("feature", patterns=True):
        forced += [at for at in _genes_like_titles(roles, names, columns) if at not in forced]
    if len(columns) > _FEWEST_TO_COMPARE and columns[0] not in forced:
        first, *others = table.numbers(columns[:_MOST_CODES]).T
        is_code = not (first % 1).any() and 1 < len(set(first)) <= len(first) / 3
        is_code = is_code and first.max() < _MOST_CODES and all(map(has_fractions, others))
        is_outcome = (first < 0).mean() > 1 / 3 and not np.less(others, 0).any()
        if is_code or (is_outcome and len(columns) >= _MOST_CODES):
            raise in_doubt(table, columns[0], "feature")
    return sorted({*columns, *forced})


def _genes_like_titles(roles: Roles, names: list[int], measured: list[int]) -> list[int]:
    """Find the likes of `run`, `uri` and `IDS`, where they hold what the other features do."""
    table, found = roles.table, []
    for at in [*roles.free(), *(at for at in names if at and not roles.assigned("id"))]:
        title = table.header[at]
        if has_role(title, *NAMES, "annotation") and may_be_gene(title) and table.is_numeric(at):
            own = pd.Series(table.numbers([at])[:, 0]).dropna()
            is_serial = own.nunique() == np.ptp(own) + 1 and (own.is_unique or own.min() > 0)
            are_counts = measured and not has_fractions(table.numbers(measured[:_MOST_CODES]))
            if has_fractions(own) or (are_counts and not is_serial):
                found.append(at)
    return found


def sample_columns(roles: Roles, reading: Reading) -> tuple[list[int], str]:
    """Give the measured columns of a table that has a row for each feature, and their measure."""
    table, forced = roles.table, roles.assigned("sample", patterns=False)
    if (columns := roles.assigned("sample", patterns=True)) or (columns := _one_sample(roles)):
        return sorted({*columns, *forced}), best_measure(table, columns, reading)[1]
    forced += _listed_samples(roles, reading)
    columns, measure = best_measure(table, _may_be_measured(roles, _NEVER_MEASURED), reading)
    # A table of nothing but means, or fold changes, is meant so.
    columns = sorted({*(without_statistics(table, columns, forced) or columns), *forced})
    if not (reading.sheets or measure):
        _require_alike(table, columns, forced)
    return columns, measure


def _listed_samples(roles: Roles, reading: Reading) -> list[int]:
    """Give the columns that the sheet lists: those are samples, whatever they are called."""
    if not reading.sheets:
        return []
    sheet, header = reading.sheets[0], roles.table.header
    ids = set(sheet.text(best_key(sheet, header)[0], allow_blank=True)) - {""}
    return [at for at in roles.free() if header[at] in ids]


def _may_be_measured(roles: Roles, excluded: tuple[str, ...]) -> list[int]:
    table, kept = roles.table, []
    for at in roles.free():
        title, kind = table.header[at], table.kind(at)
        is_filler = kind == GAP and not title
        is_other = has_role(title, *excluded) and not is_misnamed(table, at)
        if not (kind == TEXT or is_filler or is_other or title.startswith(_NOT_MEASURED)):
            kept.append(at)
    return kept


def _one_sample(roles: Roles) -> list[int]:
    """Find the counts in the file that STAR, Salmon, kallisto or RSEM writes for one sample."""
    table = roles.table
    titles = {plain(table.header[at]): at for at in roles.free()}
    is_star = not table.has_header and len(titles) == 3 and table.text(0)[0] == "N_unmapped"
    if is_star or set(STRANDS) <= set(titles):
        columns = list(titles.values()) if is_star else [titles[title] for title in STRANDS]
        is_gene = ~pd.Series(table.text(0, allow_blank=True)).str.startswith("N_").to_numpy()
        reads = np.nansum(table.numbers(columns[1:])[is_gene], axis=0)
        chosen = int(reads.argmax()) + 1 if reads.max() > _STRANDED * reads.sum() else 0
        roles.remark(f"the library is {['unstranded', 'forward', 'reverse'][chosen]}")
        return [columns[chosen]]
    return [titles[title] for title in ONE_SAMPLE if title in titles][:1]


def _require_alike(table: Table, columns: list[int], forced: list[int]) -> None:
    """Stop at a column whose title and values are both unlike those of the samples."""
    odd = [at for at in columns if not re.search(r"\d", table.header[at])]
    others = [at for at in columns if at not in odd][:_MOST_CODES]
    if len(others) < max(_FEWEST_TO_COMPARE, min(2 * len(odd), _MOST_CODES)) or not odd:
        return
    usual = pd.DataFrame(table.numbers(others))
    level = usual.abs().mean()
    for at in (at for at in odd if at not in forced):
        own = pd.Series(table.numbers([at])[:, 0])
        if own.nunique() > 1 and (
            (not has_fractions(own) and all(has_fractions(usual[each]) for each in usual))
            or own.abs().mean() > 100 * level.max()
            or is_out_of_order(own, usual)
        ):
            raise in_doubt(table, at, "sample")

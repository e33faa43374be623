"""Columns of numbers that are no samples: further measures of the samples, and statistics."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.matrix import Reading
from omicnets.io.sheets import best_key
from omicnets.io.tables import Table
from omicnets.io.titles import BARE, MEASURES, has_role, mentions, plain, split_measure, words

_TESTS = ("change", "fold change", "adjusted p", "p-value")
_MAY_BE_TEST = re.compile("val|adj|fdr|fold|log")  # FC_1 is as likely the frontal cortex
_REPLICATE = re.compile(r"(?i).*[a-z][-_. ]([a-z]+)[-_. ]?(r|rep)?\d+")
_MOST_COMPARED = 20


def best_measure(table: Table, columns: list[int], reading: Reading) -> tuple[list[int], str]:
    """Where each sample has several measures, keep the best that the sheet names. Give its kind."""
    is_proteomics = any(has_role(title, "proteomics") for title in table.header)
    groups: dict[int, dict[int, str]] = defaultdict(dict)
    for at in columns:
        measure, sample = split_measure(title := table.header[at])
        is_word = MEASURES[measure][1] == "intensity" and not re.search(r"(?i)y[ .]| i", title)
        if not sample or (is_word and not is_proteomics):  # as in Intensity_high_1
            measure, sample = BARE, title
        groups[measure][at] = sample
    if set(groups) <= {BARE}:
        return columns, ""
    samples = {measure: set(map(plain, own.values())) for measure, own in groups.items()}

    def is_measure(measure: int) -> bool:
        """Tell it from a word in the samples' names, as in Norm_1 beside Tumor_1."""
        own, (kind, name) = groups[measure], MEASURES[measure]
        if any(samples[measure] & samples[other] for other in groups if other != measure):
            return kind != "other"
        if measure == BARE or kind == "other" or len(own) < 2:
            return False
        if kind != "count" and (is_proteomics or name != "intensity"):
            return True
        others = [table.header[at] for at in columns if at not in own]
        is_word = any({"raw", "norm"} & {*words(table.header[at])} for at in own)
        return len(others) < len(own) and not (is_word or re.search(r"\d", "".join(others)))

    found = [(_without_totals(groups[m], m), m) for m in sorted(groups) if is_measure(m)]
    if not found:
        return columns, ""

    def listed(own: list[int]) -> int:
        titles = [table.header[at] for at in own]
        return best_key(reading.sheets[0], titles)[1] if reading.sheets else 0

    own, measure = max(found, key=lambda pair: listed(pair[0]))
    return own, "" if measure == BARE else MEASURES[measure][0]


def _without_totals(samples: dict[int, str], measure: int) -> list[int]:
    """Leave out MaxQuant's sums over the channels of SILAC, and over the experiments."""
    kind, name = MEASURES[measure]
    channel = r"(\d+) (.+)" if name.startswith("reporter") else "([hlm]) (.+)"
    parts = [found.groups() for own in samples.values() if (found := re.fullmatch(channel, own))]
    is_labelled = kind == "intensity" and len({label for label, _ in parts}) > 1
    totals = {part for pair in parts for part in pair} if is_labelled else set()
    return [at for at, own in samples.items() if own not in totals]


def without_statistics(table: Table, columns: list[int], forced: list[int]) -> list[int]:
    """Leave out means, p-values and the like. Values decide where a sample could be called so."""
    sure = {at for at, title in enumerate(table.header) if _is_statistic(title)} - {*forced}
    columns = [at for at in columns if at not in sure]
    doubtful = [
        at
        for at in columns
        if has_role(table.header[at], "statistic or sample", "average")
        or ({at - 1, at + 1} & sure and has_role(table.header[at], "test or sample"))
    ]
    if not (doubtful := [at for at in doubtful if at not in forced]):
        return columns
    others = [at for at in columns if at not in doubtful]
    dropped = {at for at in doubtful if not _is_sample(table, at, others, sure)}
    return [at for at in columns if at not in dropped]


def _is_statistic(title: str) -> bool:
    return has_role(title, "statistic", "expression level", *_TESTS[:-1]) or bool(
        _MAY_BE_TEST.search(title.casefold()) and mentions(title, *_TESTS)
    )


def _is_sample(table: Table, column: int, others: list[int], statistics: set[int]) -> bool:
    title = table.header[column]
    is_average = has_role(title, "average")
    if is_average and _REPLICATE.fullmatch(title):  # Median_nerve_1, but not mean_day_1
        group = "".join(words(title)[1:])
        return not any(plain(table.header[at]).startswith(group) for at in others)
    if not others or {column - 1, column + 1} <= statistics:
        return False
    own, usual = pd.Series(table.numbers([column])[:, 0]), pd.DataFrame(table.numbers(others))
    if not _is_alike(own, usual.iloc[:, :_MOST_COMPARED]):
        return False
    if is_average:
        margin = 0.01 * own.abs() + 0.5 * (not has_fractions(own))  # for rounding
        if ((own + margin < usual.min(axis=1)) | (own - margin > usual.max(axis=1))).any():
            raise in_doubt(table, column, "sample", "are like the others, and are not their mean")
        return False
    ratio = (own / usual.std(axis=1)).replace([np.inf, -np.inf], np.nan)
    return not ratio.std() < 0.05 * ratio.mean()  # as an SD or an SEM of them would be


def _is_alike(own: pd.Series, usual: pd.DataFrame) -> bool:
    """Tell whether a column has the samples' size, spread and signs, and their order of genes."""
    own, usual = own.where(np.isfinite(own)), usual.where(np.isfinite(usual))
    sizes = (own.abs().mean(), usual.abs().mean()), (own.std(), usual.std())
    return (
        all(theirs.min() / 2 <= size <= 2 * theirs.max() for size, theirs in sizes)
        and has_fractions(own) in {has_fractions(usual[each]) for each in usual}
        and (own.min() < 0) in set(usual.min() < 0)
        and not is_out_of_order(own, usual)
    )


def is_out_of_order(own: pd.Series, usual: pd.DataFrame) -> bool:
    """Tell whether the samples agree on which features are high, and this column does not."""
    if len(usual) <= _MOST_COMPARED or own.nunique() < 2:
        return False
    typical, varied = usual.median(axis=1).rank(), usual.loc[:, usual.nunique() > 1]
    if typical.nunique() < 2 or varied.shape[1] < 2:
        return False
    return varied.rank().corrwith(typical).min() > 0.7 and own.rank().corr(typical) < 0.4


def has_fractions(values: np.ndarray | pd.Series) -> bool:
    """Tell whether any number is not whole."""
    return bool((np.modf(values)[0] % 1 > 0).any())


def in_doubt(
    table: Table, column: int, role: str, cause: str = "are unlike the others"
) -> InputError:
    """Ask what a column is."""
    title = table.header[column]
    return InputError(
        f"{table.origin}: the numbers in column {title!r} {cause}, so it may or may not be a "
        f"{role}. Remove it, or say what it is with --column 'annotation={title}' or "
        f"--column '{role}={title}'."
    )

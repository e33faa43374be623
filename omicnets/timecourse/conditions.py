"""Which time series each sample belongs to."""

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.tables import Table
from omicnets.io.titles import has_role
from omicnets.runs.notes import note, warn

ONLY_CONDITION = "all"
POOLED = "none"
CONTROLS = {"control", "ctrl", "untreated", "vehicle", "dmso", "mock", "healthy"}
CONTROLS |= {"wt", "wildtype", "wild type", "wild-type"}

_MOST_ARMS = 12


def choose_conditions(sheet: Table, title: str | None, time: np.ndarray | None) -> str | None:
    """Give the title of the conditions' column, or several joined by +, or None for one series.

    With no `title` and no column `condition`, a column such as `genotype` still tells arms apart.
    """
    if title:
        return None if title.casefold() == POOLED and sheet.find(title) is None else title
    if sheet.find("condition") is not None:
        return "condition"
    moment = np.zeros(len(sheet)) if time is None else time
    series, chosen, unclear = pd.Series(0, range(len(sheet))), [], []
    for at in _arm_columns(sheet):
        arms = series * len(sheet) + sheet.labels(at, allow_blank=True).codes
        if arms.groupby([series, moment]).nunique().max() > 1:  # it splits a capture further
            if pd.Series(moment).groupby(arms).nunique().max() > 1:
                series = pd.Series(arms.factorize()[0])
                chosen.append(sheet.header[at])
            else:
                unclear.append(sheet.header[at])
    title = "+".join(chosen)
    if not chosen:
        if unclear:
            warn(
                f"{sheet.origin} has no column 'condition', so samples that differ in "
                f"{listing(map(repr, unclear))} are pooled. If they are arms, name it with "
                f"--condition; if not, add --condition {POOLED}."
            )
        return None
    lengths = pd.Series(moment).groupby(series).nunique()
    if lengths.min() < 2 or len(lengths) > _MOST_ARMS:
        raise InputError(
            f"{sheet.origin} has no column 'condition', and its samples differ in {title!r}, which "
            f"makes {len(lengths):,} arms of {lengths.min()} to {lengths.max()} times. Add "
            f"--condition '{title}' to keep them apart, or --condition {POOLED} to pool them."
        )
    note(
        f"{sheet.origin}: with no column 'condition', each {title!r} is a time series of its own. "
        f"To pool them, add --condition {POOLED}."
    )
    return title


def read_conditions(table: Table, title: str, remedy: str) -> np.ndarray:
    """Read the name of each row's condition, from one column or several that are joined by +."""
    titles = [title] if table.find(title) is not None else title.split("+")
    columns = (table.text(table.require(each, remedy)) for each in titles)
    labels = np.array(list(map("_".join, zip(*columns, strict=True))), dtype=object)
    distinct = pd.Series(sorted(set(labels)))
    if (alike := distinct.str.normalize("NFKC").str.casefold().duplicated(keep=False)).any():
        raise InputError(
            f"{table.origin}: the conditions {listing(map(repr, distinct[alike]))} differ only in "
            "case. Spell them alike if they are one, or rename them if they are not."
        )
    return labels


def _arm_columns(sheet: Table) -> list[int]:
    """Find the columns that have an arm's title, or a control among a few words."""
    found = []
    for at, title in list(enumerate(sheet.header))[1:]:
        if has_role(title.removeprefix("Factor Value"), "arm"):
            found.append(at)
        elif title and not sheet.is_numeric(at):
            words = sheet.labels(at, allow_blank=True).categories
            if len(words) <= _MOST_ARMS and words.str.casefold().isin(CONTROLS).any():
                found.append(at)
    return found

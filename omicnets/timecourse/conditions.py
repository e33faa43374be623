"""Which time series each sample belongs to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, mentions
from omicnets.runs.notes import note, warn

ONLY_CONDITION = "all"
POOLED = "none"
UNTREATED = "untreated"
_BEFORE_TREATMENT = {UNTREATED, "control", "ctrl", "vehicle", "dmso", "mock"}
CONTROLS = {*_BEFORE_TREATMENT, "healthy", "wt", "wildtype", "wild type", "wild-type"}
_BEFORE_TREATMENT |= {"none", "baseline", "naive", "unstimulated", "uninfected", "pre", "t0"}
_BEFORE_TREATMENT |= {"0", "na", "n/a", "-"}

_MOST_ARMS = 12


def choose_conditions(
    sheet: Table, title: str | None, time: np.ndarray | None, perturbations: Sequence[str] = ()
) -> str | None:
    """Give the title of the conditions' column, or several joined by +, or None for one series.

    With no `title` and no `condition` that varies, a column such as `genotype` tells arms apart.
    """
    if title:
        return None if title.casefold() == POOLED and sheet.find(title) is None else title
    own = sheet.find("condition")
    if own is not None and len(sheet.labels(own).categories) > 1:
        return "condition"
    lack = "no column 'condition'" if own is None else "one 'condition' for all"
    levels = [sheet.find(name) for name in perturbations]
    moment = np.zeros(len(sheet)) if time is None else time
    series, chosen, unclear = pd.Series(0, range(len(sheet))), [], []
    for at in sorted(_arm_columns(sheet), key=levels.__contains__):
        arms = series * len(sheet) + sheet.labels(at, allow_blank=True).codes
        if at in levels and not _are_whole_series(arms, series, moment):
            continue  # a level that changes over time is no arm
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
                f"{sheet.origin} has {lack}, so samples that differ in "
                f"{listing(map(repr, unclear))} are pooled. If they are arms, name it with "
                f"--condition; if not, add --condition {POOLED}."
            )
        return None if own is None else "condition"
    labels = read_conditions(sheet, title, "")
    lengths = pd.Series(moment).groupby(labels).nunique()
    for start, followers in shared_starts(sheet, title, moment).items():
        lengths[followers] += 1
        del lengths[start]
    if lengths.min() < 2 or len(lengths) > _MOST_ARMS:
        firsts = set(labels[moment == moment.min()])
        advice = f" If {min(firsts)!r} is the start of them all, call it {UNTREATED!r}."
        raise InputError(
            f"{sheet.origin} has {lack}, and its samples differ in {title!r}, which "
            f"makes {len(lengths):,} arms of {lengths.min()} to {lengths.max()} times. Add "
            f"--condition '{title}' to keep them apart, or --condition {POOLED} to pool them."
            + advice
            * (len(firsts) == 1 and firsts <= set(lengths.index[lengths < 2]))
        )
    note(
        f"{sheet.origin}: with {lack}, each {title!r} is a time series of its own. "
        f"To pool them, add --condition {POOLED}."
    )
    return title


def _are_whole_series(arms: pd.Series, series: pd.Series, time: np.ndarray) -> bool:
    """Tell whether each arm has every time of the series that it is split from."""
    times = [pd.Series(time).groupby(each).transform("nunique") for each in (arms, series)]
    return times[0].equals(times[1])


def shared_starts(sheet: Table, title: str, time: np.ndarray) -> dict[str, list[str]]:
    """Give each untreated condition of one time, with the treated ones that begin after it."""
    parts = pd.DataFrame(_parts(sheet, title, "")).T
    labels = read_conditions(sheet, title, "")
    times = pd.Series(time).groupby(labels).agg(["min", "max"])
    parts, starts = parts.groupby(labels).first(), {}
    for start in times.index[times["min"] == times["max"]]:
        own = parts.loc[start]
        is_kin = ((parts == own) | own.str.casefold().isin(_BEFORE_TREATMENT)).all(axis=1)
        if followers := list(times.index[is_kin & (times["min"] > times["max"][start])]):
            starts[start] = followers
    # Of several such conditions, each is a step of one series.
    is_one_each = sum(map(len, starts.values())) == len(set().union(*starts.values()))
    return starts if is_one_each and set(starts).isdisjoint(set().union(*starts.values())) else {}


def _parts(table: Table, title: str, remedy: str) -> list[list[str]]:
    """Read a condition's columns. A blank treatment is none, unless cells were merged."""
    parts = []
    for each in [title] if table.find(title) is not None else title.split("+"):
        column = table.require(each, remedy)
        uses = table.labels(column, allow_blank=True).value_counts().drop("", errors="ignore")
        may_lack = mentions(each, "given to some") and (uses > 1).any()
        parts.append([text or UNTREATED for text in table.text(column, allow_blank=may_lack)])
    return parts


def read_conditions(table: Table, title: str, remedy: str) -> np.ndarray:
    """Read the name of each row's condition, from one column or several that are joined by +."""
    columns = _parts(table, title, remedy)
    labels = np.array(list(map("_".join, zip(*columns, strict=True))), dtype=object)
    distinct = pd.Series(sorted(set(labels)))
    if (alike := distinct.str.normalize("NFKC").str.casefold().duplicated(keep=False)).any():
        raise InputError(
            f"{table.origin}: the conditions {listing(map(repr, distinct[alike]))} differ only in "
            "case. Spell them alike if they are one, or rename them if they are not."
        )
    return labels


def _arm_columns(sheet: Table) -> list[int]:
    """Find the columns that have an arm's title, or a few values and a word that tells of arms."""
    found = []
    for at, title in list(enumerate(sheet.header))[1:]:
        is_like_one = mentions(title, "arm", "condition") and not mentions(title, "not an arm")
        if has_role(title.removeprefix("Factor Value"), "arm"):
            found.append(at)
        elif is_like_one or (title and not sheet.is_numeric(at)):
            words = sheet.labels(at, allow_blank=True).categories
            has_control = words.str.casefold().isin(CONTROLS).any()
            if len(words) <= _MOST_ARMS and (is_like_one or has_control):
                found.append(at)
    return found

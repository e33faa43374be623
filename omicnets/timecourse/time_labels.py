"""Sampling times as people label them: 8, D8, day.8, 1h30, or a date."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from omicnets.errors import InputError, listing
from omicnets.io.numbers import parse_numbers
from omicnets.io.tables import Table
from omicnets.preprocess.blocks import group_means
from omicnets.runs.notes import note, warn

_LABEL = re.compile(r"([^\W\d_]*)[\s_]*(-?\d*[.,]?\d+(?:e[-+]?\d+)?)[\s_]*([^\W\d_]*)\.?")
_TWO_UNITS = re.compile(r"(\d+)\s*([a-z]+)[\s_]*(\d+)\s*([a-z]*)")
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4})([ T]\d\d?:\d\d(:\d\d)?)?")
_SINCE = "days from "
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_SECONDS |= {"months": 2_629_800, "years": 31_557_600}
_SPELLINGS = {
    "seconds": "s sec secs second seconds",
    "minutes": "min mins minute minutes",
    "hours": "h hr hrs hour hours hpi hpf",
    "days": "d day days dpi dpf div",
    "weeks": "w wk wks week weeks",
    "months": "mo mos month months",
    "years": "y yr yrs year years",
    "": "t time tp timepoint x",
}
_UNITS = {
    spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
_MOST_CODES, _REVERSAL, _GENES_WITHOUT_REPLICATES = 20, -0.8, 20


@dataclass(frozen=True)
class Times:
    """Times as numbers, with their unit if the labels gave one."""

    values: np.ndarray
    unit: str


def read_times(table: Table, column: int, unit: str = "") -> Times:
    """Read a column of times. Mixed units are converted: to `unit`, or else to the finest."""
    labels = table.labels(column)
    distinct = list(labels.categories)

    def place(position: int) -> str:
        return table.place(int(np.argmax(labels.codes == position)), column)

    if all(map(_DATE.fullmatch, distinct)):
        numbers, unit = _days_since(distinct, unit, place(0))
    else:
        found = [_LABEL.fullmatch(_simplified(label)) for label in distinct]
        if None in found:
            raise InputError(
                f"{place(found.index(None))}: {distinct[found.index(None)]!r} is not a time. "
                "Give the time since the start, such as 8, 8h or day 8."
            )
        before, digits, after = zip(*(match.groups() for match in found if match), strict=True)
        has_comma = "," in "".join(digits)
        numbers = parse_numbers(pa.array(digits), place, "" if has_comma else ".").values
        if all(before) and all(number.startswith("-") for number in digits):
            numbers = -numbers  # day-0, day-8: a hyphen, not a minus
        numbers, unit = _in_one_unit(numbers, _units(before, after), unit, place(0))
    if any(re.search(r"[^-\d.,e]|^e", label, re.I) for label in distinct):
        mapping = (f"{distinct[at]} = {numbers[at]:g}" for at in np.argsort(numbers, kind="stable"))
        note(f"{table.origin}: times read {f'in {unit} ' * bool(unit)}as {listing(mapping, 12)}.")
    return Times(numbers[labels.codes], unit)


def warn_of_codes(values: np.ndarray, time: np.ndarray, origin: str) -> None:
    """Doubt times that count from 0 or 1, if the samples-by-genes `values` zigzag along them.

    R's factors are often exported as their codes, in the order of the alphabet: d0, d14, d2, d7.
    """
    levels, level = np.unique(time, return_inverse=True)
    if not 3 < len(levels) <= _MOST_CODES or levels[0] > 1 or (np.diff(levels) != 1).any():
        return
    means, counts = np.nan_to_num(group_means(values, level)), np.bincount(level)
    steps = np.diff(means, axis=0)
    sizes = np.linalg.norm(steps, axis=1)
    if (spare := len(level) - len(levels)) > 0:
        within = np.nansum(values.astype(float) ** 2) - counts @ (means**2).sum(axis=1)
        is_clear = sizes**2 > 4 * within / spare * (1 / counts[1:] + 1 / counts[:-1])
    else:
        is_clear = np.full(len(steps), values.shape[1] >= _GENES_WITHOUT_REPLICATES)
    turns = (steps[1:] * steps[:-1]).sum(axis=1) < _REVERSAL * sizes[1:] * sizes[:-1]
    if (turns & is_clear[1:] & is_clear[:-1]).sum() > 1:
        warn(
            f"{origin}: the times are {listing((f'{t:g}' for t in levels), _MOST_CODES)}, and "
            "expression does not follow their order: it goes back and forth. If they are the "
            "codes of a factor, as R exports them, give the real times."
        )


def _simplified(label: str) -> str:
    """Bring a label to one number, with a word before or after it."""
    label = label.casefold().replace("\N{MINUS SIGN}", "-").replace("baseline", "0")
    label = re.sub(r"(?<=[a-z])\.(?=\d)", " ", label)  # R's day.10 is not a tenth of a day
    label = re.sub(r"(?<=\d)p(?=\d)", ".", re.sub(r"^time[ _.]point", "time", label))
    if clock := _CLOCK.fullmatch(label):
        return f"{np.dot([*map(int, clock.groups())], [1, 1 / 60, 1 / 3600])} h"
    if parts := _TWO_UNITS.fullmatch(label):
        large = _UNITS.get(parts[2], "")
        small = "minutes" if large == "hours" and parts[4] in ("", "m") else _UNITS.get(parts[4])
        if large and small:
            return f"{int(parts[1]) + int(parts[3]) * _SECONDS[small] / _SECONDS[large]} {large}"
    return label


def _days_since(dates: list[str], unit: str, place: str) -> tuple[np.ndarray, str]:
    """Count days from the first date, or from the one that the `unit` names."""
    readings = []
    for form in ("ISO8601", "%d/%m/%Y", "%m/%d/%Y"):
        texts = dates if form == "ISO8601" else [re.sub(r"[.-]", "/", date) for date in dates]
        if (read := pd.to_datetime(texts, format=form, errors="coerce")).notna().all():
            readings.append(read)
    if not readings or not readings[0].equals(readings[-1]):
        raise InputError(
            f"{place}: the dates can be read two ways, or none. Write them as 2024-03-31."
        )
    if unit and not unit.startswith(_SINCE):
        raise InputError(f"{place} has dates, and the genes have {unit}. Give both alike.")
    start = pd.Timestamp(unit.removeprefix(_SINCE)) if unit else readings[0].min().normalize()
    return ((readings[0] - start) / pd.Timedelta(days=1)).to_numpy(), f"{_SINCE}{start:%Y-%m-%d}"


def _units(before: tuple[str, ...], after: tuple[str, ...]) -> list[str]:
    # Words that differ before one unit, as in pre1h and post1h, are part of it.
    words = {word for word, unit in zip(before, after, strict=True) if unit and word not in _UNITS}
    return [
        f"{word} {unit}"
        if word and unit and len(words - {""}) > 1
        else _UNITS.get(unit or word, unit or word)
        for word, unit in zip(before, after, strict=True)
    ]


def _in_one_unit(
    numbers: np.ndarray, units: list[str], wanted: str, place: str
) -> tuple[np.ndarray, str]:
    used = {unit for number, unit in zip(numbers, units, strict=True) if number}
    if not used <= {"", *_SECONDS}:  # then even 0 needs its unit: P0 comes after E18.5
        used |= set(units) - {""}
    if used <= {""}:
        return numbers, wanted
    if len(used | {wanted} if wanted else used) == 1:
        return numbers, used.pop()
    if not used <= set(_SECONDS) or wanted not in ("", *_SECONDS):
        found = listing(sorted(unit or "no unit" for unit in used | ({wanted} - {""})))
        remedy = "count from conception throughout" if "e" in used else "give them all in one unit"
        raise InputError(f"{place}: the times mix units ({found}), so {remedy}.")
    wanted = wanted or min(used, key=_SECONDS.__getitem__)
    return numbers * [_SECONDS.get(unit, 0) for unit in units] / _SECONDS[wanted], wanted

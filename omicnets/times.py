"""Sampling times as people label them: 8, D8, day 8, 8h."""

import re
from dataclasses import dataclass

import numpy as np

from omicnets.errors import InputError, listing
from omicnets.io.numbers import parse_numbers
from omicnets.io.tables import Table
from omicnets.notes import note

_LABEL = re.compile(r"([^\W\d_]*)[\s_.]*?(-?\d*[.,]?\d+(?:e[-+]?\d+)?)[\s_]*([^\W\d_]*)\.?")
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_SPELLINGS = {
    "seconds": "s sec secs second seconds",
    "minutes": "min mins minute minutes",
    "hours": "h hr hrs hour hours hpi hpf",
    "days": "d day days dpi dpf div",
    "weeks": "w wk wks week weeks",
    "": "t time",
}
_UNITS = {
    spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()
}


@dataclass(frozen=True)
class Times:
    """Times as numbers, with their unit if the labels gave one."""

    values: np.ndarray
    unit: str


def read_times(table: Table, column: int, unit: str = "") -> Times:
    """Read a column of times. Mixed units are converted: to `unit`, or else to the finest."""
    labels = table.text(column)
    distinct = list(dict.fromkeys(labels))

    def place(position: int, _: int = 0) -> str:
        return table.place(labels.index(distinct[position]), column)

    parts = []
    for position, label in enumerate(distinct):
        if not (match := _LABEL.fullmatch(label.casefold().replace("\N{MINUS SIGN}", "-"))):
            raise InputError(
                f"{place(position)}: {label!r} is not a time. "
                "Give the time since the start, such as 8, 8h or day 8."
            )
        parts.append(match.groups())
    numbers = parse_numbers(np.array([[number] for _, number, _ in parts], dtype=object), place)[
        :, 0
    ]
    if all(before and number.startswith("-") for before, number, _ in parts):
        numbers = -numbers  # day-0, day-8: a hyphen, not a minus
    units = [_UNITS.get(after or before, after or before) for before, _, after in parts]
    numbers, unit = _in_one_unit(numbers, units, unit, place(0))
    if any(before or after for before, _, after in parts):
        mapping = (f"{distinct[at]} = {numbers[at]:g}" for at in np.argsort(numbers, kind="stable"))
        note(f"{table.origin}: times read {f'in {unit} ' * bool(unit)}as {listing(mapping, 12)}.")
    value_of = dict(zip(distinct, numbers, strict=True))
    return Times(np.array([value_of[label] for label in labels]), unit)


def _in_one_unit(
    numbers: np.ndarray, units: list[str], wanted: str, place: str
) -> tuple[np.ndarray, str]:
    used = {unit for number, unit in zip(numbers, units, strict=True) if number}  # 0 needs no unit
    if used <= {""}:
        return numbers, wanted
    if len(used | {wanted} if wanted else used) == 1:
        return numbers, used.pop()
    if not used <= set(_SECONDS) or wanted not in ("", *_SECONDS):
        found = listing(sorted(unit or "no unit" for unit in used | ({wanted} - {""})))
        raise InputError(f"{place}: the times mix units ({found}). Give them all in one unit.")
    wanted = wanted or min(used, key=_SECONDS.__getitem__)
    return numbers * [_SECONDS.get(unit, 0) for unit in units] / _SECONDS[wanted], wanted

"""Checking and matching the names of genes, cells and metabolites."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from omicnets.errors import InputError, listing
from omicnets.notes import note, warn

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[-. ]{_MONTH}|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?", re.I)


def require_unique(names: Sequence[str], *, what: str, origin: str) -> None:
    """Refuse blank or repeated names."""
    counts = Counter(names)
    if "" in counts:
        position = list(names).index("") + 1
        raise InputError(f"{origin}: {what} number {position} has no name. Name it or remove it.")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"{origin}: these {what} names are repeated: {listing(repeated)}. "
            "Rename, merge or remove the repeats."
        )


def warn_of_dates(names: Iterable[str], origin: str) -> None:
    """Point out symbols, such as SEPT2, that a spreadsheet has turned into dates."""
    if dates := [name for name in names if _DATE.fullmatch(name)]:
        warn(
            f"{origin}: a spreadsheet seems to have turned names into dates: {listing(dates, 30)}."
        )


def pair_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each name to its known spelling: exactly, or else by case where that is unambiguous."""
    given, exact = dict.fromkeys(names), set(known)
    folded = {name.casefold(): name for name in exact}
    rivals = Counter(name.casefold() for name in exact)
    pairs = {}
    for name in given:
        if name in exact:
            pairs[name] = name
        elif rivals[name.casefold()] == 1:
            pairs[name] = folded[name.casefold()]
    return pairs


def match_names(
    names: Iterable[str], known: Sequence[str], *, what: str, origin: str
) -> dict[str, str]:
    """Pair names as `pair_names` does, report the overlap, and refuse to go on with none."""
    given = list(dict.fromkeys(names))
    if not given:
        raise InputError(f"{origin} lists no {what}. Fill it in, or drop the option.")
    pairs = pair_names(given, known)
    unknown = [name for name in given if name not in pairs]
    if not pairs:
        raise InputError(
            f"{origin}: none of its {what} is in the data: {with_near_matches(unknown, known)}. "
            f"Use the data's names, such as {listing(known, 3)}."
        )
    recased = sum(name != spelling for name, spelling in pairs.items())
    summary = f"{origin}: {len(pairs):,} of {len(given):,} {what} matched"
    summary += f" ({recased:,} by ignoring case)." if recased else "."
    if unknown:
        warn(f"{summary} Not found: {with_near_matches(unknown, known)}.")
    else:
        note(summary)
    return pairs


def match_name(name: str, known: Sequence[str], *, what: str, origin: str) -> str:
    """Find the known spelling of one name that cannot be done without."""
    if found := pair_names([name], known):
        return found[name]
    raise InputError(
        f"{origin}: there is no {what} {with_near_matches([name], known)}. "
        f"Choose from {listing(known)}."
    )


def with_near_matches(unknown: Sequence[str], known: Sequence[str], limit: int = 6) -> str:
    """List unknown names, each with the known name that was probably meant."""
    folded = {name.casefold(): name for name in known}
    texts = list(unknown)
    for position, name in enumerate(unknown[:limit]):
        if near := difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.7):
            texts[position] = f"{name} (did you mean {folded[near[0]]}?)"
    return listing(texts, limit)

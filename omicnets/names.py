"""Checking and matching the names of genes, cells and metabolites."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from omicnets.errors import InputError, listing
from omicnets.io.titles import BARE, split_measure, words
from omicnets.runs.notes import note, warn

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"\d\d?[-. ]{_MONTH}|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?", re.I)
# ENSG00000141510.12, and DepMap's TP53 (7157) or Firehose's TP53|7157.
_DECORATED = re.compile(r"(ENS[A-Z]*\d{11})\.\d+|(\S+)(?: \(\d+\)|\|\d+)", re.I)
_AFTER_A_FILE = re.compile(
    r"([-_./\\]?(aligned|sorted(bycoord)?|\.out|markdup|dedup|accepted_hits))*"
    r"\.([bs]am|cram|raw|d|mzml|cel)$|[-_./\\]?((genes|isoforms)\.results|quant(\.genes)?\.sf"
    r"|abundance\.(tsv|h5)|readspergene\.out\.tab)$",
    re.I,
)
_AROUND_A_SAMPLE = re.compile(
    r"^.*[/\\]|^(lfq.|reporter.)?intensity(.corrected.\d+)?.|^ibaq."
    r"|[-_. ](maxlfq.|razor.)?intensity$|[-_. ]((raw|read|expected).?)?(counts?|tpm|fpkm)$",
    re.I,
)


def require_unique(names: Sequence[str], *, what: str, origin: str) -> None:
    """Refuse blank or repeated names."""
    counts = Counter(names)
    if "" in counts:
        position = list(names).index("") + 1
        raise InputError(f"{origin}: {what} number {position} has no name. Name it or remove it.")
    if repeated := [name for name, count in counts.items() if count > 1]:
        merge = ", or add --merge-repeats sum or mean" * (what in ("gene", "metabolite"))
        raise InputError(
            f"{origin}: these {what} names are repeated: {listing(repeated)}. "
            f"Rename or remove the repeats{merge}."
        )


def warn_of_dates(names: Iterable[str], origin: str) -> None:
    """Point out symbols, such as SEPT2, that a spreadsheet has turned into dates."""
    if dates := [name for name in names if _DATE.fullmatch(name)]:
        warn(
            f"{origin}: a spreadsheet seems to have turned names into dates: {listing(dates, 30)}."
        )


def pair_names(
    names: Iterable[str], known: Iterable[str], aliases: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Map each name to its known spelling, where that is unambiguous.

    A name matches exactly, or else by case, or without an Ensembl version or an appended id,
    or last through the `aliases`, which map other names to known ones.
    """
    given, known = dict.fromkeys(names), set(known)
    pairs = _paired(given, known, (str.casefold, bare_name))
    if aliases and len(pairs) < len(given):
        usable = {alias for alias, name in aliases.items() if name in known}
        others = _paired([n for n in given if n not in pairs], usable, (str.casefold, bare_name))
        pairs |= {name: aliases[alias] for name, alias in others.items()}
    return pairs


def pair_samples(samples: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Pair samples likewise, through the paths, measures and dots that tools add to their names."""
    given, known = dict.fromkeys(samples), set(known)
    pairs = _paired(given, known, (str.casefold, _as_r_spells, _sample_of))
    measures = ((own, *split_measure(own)) for own in given if own not in pairs)
    if rests := {own: rest for own, measure, rest in measures if measure != BARE}:
        found = _paired(set(rests.values()), known, [lambda name: " ".join(words(name))])
        pairs |= {own: found[rest] for own, rest in rests.items() if rest in found}
    claims = Counter(pairs.values())
    return {own: name for own, name in pairs.items() if claims[name] == 1 or own == name}


def _paired(
    names: Collection[str], known: set[str], keys: Iterable[Callable[[str], str]]
) -> dict[str, str]:
    pairs = {name: name for name in names if name in known}
    for key in keys:
        if len(pairs) == len(names):
            break
        index: dict[str, str | None] = {}
        for name in known:
            reduced = key(name)
            index[reduced] = None if reduced in index else name
        pairs |= {n: found for n in names if n not in pairs and (found := index.get(key(n)))}
    return pairs


def bare_name(name: str) -> str:
    """Fold the case, and take off an Ensembl version or an appended id."""
    return undecorated(name).casefold()


def undecorated(name: str) -> str:
    """Take off an Ensembl version or an appended id."""
    found = _DECORATED.fullmatch(name)
    return found[1] or found[2] if found else name


def _as_r_spells(sample: str) -> str:
    return re.sub(r"\W", ".", re.sub(r"^X(?=[\d.])", "", sample)).casefold()


def _sample_of(title: str) -> str:
    return _as_r_spells(_AROUND_A_SAMPLE.sub("", _AFTER_A_FILE.sub("", title)))


def match_names(
    names: Iterable[str],
    known: Sequence[str],
    *,
    what: str,
    origin: str,
    aliases: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Pair names as `pair_names` does, report the overlap, and refuse to go on with none."""
    given = list(dict.fromkeys(names))
    pairs = pair_names(given, known, aliases)
    report_matches(given, pairs, known, what=what, origin=origin)
    return pairs


def report_matches(
    given: Sequence[str], pairs: Mapping[str, str], known: Sequence[str], *, what: str, origin: str
) -> None:
    """Say how many names were paired and which were not, and refuse to go on with none."""
    if not given:
        raise InputError(f"{origin} lists no {what}. Fill it in, or drop the option.")
    unknown = [name for name in given if name not in pairs]
    if not pairs:
        raise InputError(
            f"{origin}: none of its {what} is in the data: {with_near_matches(unknown, known)}. "
            f"Use the data's names, such as {listing(known, 3)}."
        )
    recased = sum(n != own and n.casefold() == own.casefold() for n, own in pairs.items())
    by_id = sum(name.casefold() != own.casefold() for name, own in pairs.items())
    ways = [f"{n:,} {way}" for n, way in [(recased, "by ignoring case"), (by_id, "by id")] if n]
    summary = f"{origin}: {len(pairs):,} of {len(given):,} {what} matched"
    summary += f" ({listing(ways)})." if ways else "."
    if unknown:
        warn(f"{summary} Not found: {with_near_matches(unknown, known)}.")
    else:
        note(summary)


def match_name(
    name: str,
    known: Sequence[str],
    *,
    what: str,
    origin: str,
    aliases: Mapping[str, str] | None = None,
) -> str:
    """Find the known spelling of one name that cannot be done without."""
    if found := pair_names([name], known, aliases):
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

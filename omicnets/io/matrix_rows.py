"""The rows of a table of features: those that head it, and the names of the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.feature_names import aliases_of, is_unnamed, mostly_repeat, symbols_or_ids
from omicnets.io.head import Head
from omicnets.io.matrix import Reading
from omicnets.io.numbers import NUMBER, TEXT
from omicnets.io.roles import Roles
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, is_title, preference
from omicnets.runs.notes import counted

DECOYS = ("REV__", "CON__", "contam_")
_ACCESSION = r"ENS[A-Z]*\d+.*"


def split_headings(
    table: Table, reading: Reading, head: Head | None
) -> tuple[Table, Table | None, list[int]]:
    """Take off the rows under the header that describe the samples, as MetaboAnalyst's Label does.

    Also give the columns that a file of GCT or Perseus declares to be annotations.
    """
    count, annotations = 0, []
    if head is not None and len(head.above) > 1 and head.above[0].cells[0] == "#1.3":
        columns, count = map(int, head.above[1].cells[2:4])
        annotations = list(range(1, columns + 1))
    else:
        kinds, design = table.kinds[1:], {title.casefold() for title in reading.design}
        kinds, firsts = kinds[(kinds == NUMBER).any(axis=1)], table.text(0, allow_blank=True)
        for at, (name, row) in enumerate(zip(firsts, kinds.T, strict=False)):
            is_described = name.casefold() in design or has_role(name, "design", "arm")
            is_units = not name and NUMBER not in row
            if not (is_described or is_units or _is_heading(table, at, name, row)):
                break
            count += 1
    annotations += _perseus_annotations(head)
    if not count or count == len(table):
        return table, None, annotations
    headings, body = table.take(np.arange(count)), table.take(np.arange(count, len(table)))
    numeric = [at for at in range(1, len(table.header)) if body.is_numeric(at)]
    if len({table.header[at] for at in numeric} - {""}) < len(numeric):
        # The header only groups the samples, or names each once for several measures.
        under = [headings.text(at, allow_blank=True)[-1] for at in range(len(table.header))]
        if len({under[at] for at in numeric}) < len(numeric):
            under = [f"{a} {b}".strip() for a, b in zip(table.header, under, strict=True)]
        body = replace(body, header=[b or a for a, b in zip(table.header, under, strict=True)])
        headings = headings.take(np.arange(count - 1))
    return body, headings if len(headings) else None, annotations


def _is_heading(table: Table, row: int, name: str, kinds: np.ndarray) -> bool:
    """Tell a row of labels from a feature that has one remark, such as `failed`, for its values."""
    if (kinds == TEXT).sum() <= (kinds == NUMBER).sum():
        return False
    if not name or is_title(name) or has_role(name, "unit"):
        return True
    own, measured = table.take(np.array([row])), (table.kinds[1:] == NUMBER).any(axis=1)
    texts = {own.text(at + 1)[0] for at in np.flatnonzero(measured)[kinds == TEXT]}
    return len(texts) > 1


def _perseus_annotations(head: Head | None) -> list[int]:
    for row in head.remarks if head else []:
        types = [cell.removeprefix("#!{Type}") for cell in row.cells]
        if row.cells[0].startswith("#!{Type}") and "E" in types:
            return [at for at, kind in enumerate(types) if kind == "N"]
    return []


def name_features(
    labels: Table, named: int, roles: Roles, reading: Reading
) -> tuple[list[str], dict[str, str], np.ndarray]:
    """Give the features' names and aliases, and mark the rows that are features.

    The first so many columns of `labels` are `named` ones, and the others describe the rows.
    """
    if not named:
        raise InputError(f"{labels.origin} has no column of names. Put them first.")
    columns = {at: _texts(labels, at) for at in range(named)}
    kept = ~np.any([names.str.startswith(DECOYS) for names in columns.values()], axis=0)
    for at in (at for at, title in enumerate(labels.header) if has_role(title, "flag")):
        kept &= (_texts(labels, at) != "+").to_numpy()
    if not kept.all():
        roles.remark(f"left out {counted(int((~kept).sum()), 'decoy or contaminant row')}")
    symbol = _symbol_column(labels, columns)
    if symbol is None or (named == 1 and symbol == 0):
        first, *others = (names[kept].tolist() for names in columns.values())
        return first, aliases_of(first, others), kept
    symbols = _first_names(_texts(labels, symbol))
    others = [_first_names(names) for at, names in columns.items() if at != symbol]
    whole = [names for at, names in columns.items() if at != symbol]
    ids = max([*others, *whole], key=lambda names: names.nunique())
    roles.use([roles.table.header.index(labels.header[symbol])])
    if (nameless := kept & (is_unnamed(symbols) & is_unnamed(ids)).to_numpy()).any():
        roles.remark(f"left out {counted(int(nameless.sum()), 'row')} with no name")
        kept &= ~nameless
    symbols, ids, merging = symbols[kept], ids[kept], bool(reading.merge_repeats)
    if mostly_repeat(symbols.tolist()) and ids.is_unique and not merging:
        names = ids.tolist()
        roles.remark("many rows share a symbol, so ids name them, unless you add --merge-repeats")
    else:
        names = symbols_or_ids(symbols.tolist(), ids.tolist(), merging=merging)
        renamed = int((symbols != names).sum())
        roles.remark(
            f"{labels.title(symbol)} names the features"
            + f", with the ids of {renamed:,} whose symbols are blank or repeated" * bool(renamed)
        )
    return (
        names,
        aliases_of(names, [each[kept].tolist() for each in others] + [symbols.tolist()]),
        kept,
    )


def _first_names(names: pd.Series) -> pd.Series:
    """Give the likeliest of a protein group's names. A lipid's, as `Cer 34:1;O2`, is one name."""
    firsts = names.str.partition(";")[0]
    return firsts.mask(firsts.str.contains(r"\d:\d"), names)


def _symbol_column(labels: Table, named: dict[int, pd.Series]) -> int | None:
    ranked = [(preference(labels.header[at], "symbol"), at) for at in named if labels.has_header]
    titled = [at for rank, at in sorted(pair for pair in ranked if pair[0] is not None)]
    for at in titled:
        if not (named[at].str.fullmatch(_ACCESSION) | is_unnamed(named[at])).mean() > 0.9:
            return at
    # GCT files, such as GTEx's, give the symbols as descriptions.
    described = labels.find("description")
    if described is None or named[0].str.fullmatch(_ACCESSION).mean() <= 0.5:
        return None
    texts = _texts(labels, described)
    return described if (is_unnamed(texts) | texts.str.contains(" ")).mean() < 0.5 else None


def _texts(table: Table, column: int) -> pd.Series:
    texts = pd.Series(table.text(column, allow_blank=True), dtype=object)
    # pandas holds whole numbers with gaps among them as 7157.0.
    return texts.str.removesuffix(".0") if has_role(table.header[column], "id") else texts

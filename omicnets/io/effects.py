"""The effects that `minie predict` writes, as a signature."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing, require_number
from omicnets.io.head import read_head
from omicnets.io.tables import TableSource, load_table
from omicnets.names import match_name
from omicnets.runs.notes import counted, note

EFFECTS_FILE = "effects.tsv"
_TEXTS, _NUMBERS = ("name", "kind", "condition", "branch"), ("low", "high", "size", "up", "down")


def effects_of(source: Any) -> Any:
    """Give the effects of a prediction or of its folder, and any other source as it is."""
    if isinstance(source, str | os.PathLike):
        return Path(source, EFFECTS_FILE) if Path(source, EFFECTS_FILE).is_file() else source
    return source if isinstance(source, pd.Series) else getattr(source, "effects", source)


def is_effects(source: object) -> bool:
    """Recognise a table of effects by its columns."""
    if isinstance(source, pd.DataFrame):
        titles = list(map(str, source.columns))
    else:
        titles = read_head(source).titles if isinstance(source, str | os.PathLike) else []
    # A column or two may have been deleted, which the reader then names.
    return len({*_TEXTS, *_NUMBERS} - {title.strip().casefold() for title in titles}) <= 2


def read_effects(source: TableSource, condition: str | None, threshold: float | None) -> pd.Series:
    """Give the signed `size` of each clear change of a gene, once for each series that has one.

    A change is clear if its band excludes 0, or else if a `threshold` of the draws agree on it.
    """
    table = load_table(source, "effects")
    column = {
        title: table.require(title, "Give all that minie predict wrote.")
        for title in (*_TEXTS, *_NUMBERS)
    }
    rows = pd.DataFrame(
        {title: table.text(column[title], allow_blank=True) for title in _TEXTS}
        | {title: table.numbers([column[title]])[:, 0] for title in _NUMBERS}
    )
    if len(repeated := rows.loc[rows.duplicated(list(_TEXTS)), "name"].unique()):
        raise InputError(
            f"{table.origin} has several rows of one series for {listing(repeated, 3)}. "
            f"Give the {EFFECTS_FILE} of one intervention."
        )
    if condition is not None:
        known = list(rows["condition"].unique())
        chosen = match_name(condition, known, what="condition", origin="--condition")
        rows = rows[rows["condition"] == chosen]
    rows = rows[(rows["kind"].str.casefold() == "gene") & np.isfinite(rows["size"])]
    if threshold is None:
        is_clear, rule = (rows["low"] > 0) | (rows["high"] < 0), "a band that excludes 0"
    else:
        share = require_number("--threshold", threshold, least=0.5, most=1)
        is_clear = rows["up"].where(rows["size"] > 0, rows["down"]) >= share
        rule = f"a change in {share:.0%} of the draws"
    if not is_clear.any():
        raise InputError(
            f"{table.origin}: no gene has {rule}, so there is no signature. To follow weaker "
            "leads, give --threshold a lower share of the draws, down to 0.5."
        )
    clear = rows[is_clear]
    conditions = clear["condition"].unique()
    note(
        f"{table.origin}: took {counted(clear['name'].nunique(), 'gene')} with {rule}"
        + f", in any of {listing(conditions)}; --condition chooses one" * (len(conditions) > 1)
        + "."
    )
    return pd.Series(clear["size"].to_numpy(), clear["name"].to_numpy(dtype=object))

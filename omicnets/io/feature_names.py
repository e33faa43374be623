"""What features are called, where a file has both their symbols and their ids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.io.matrix import Matrix, Merging
from omicnets.io.titles import has_role
from omicnets.preprocess.blocks import dense
from omicnets.runs.notes import counted, note

_NO_NAME = ["", "-", "--", "---", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"]
_MOST_REPEATED = 0.25


def symbols_or_ids(symbols: Sequence[str], ids: Sequence[str], *, merging: bool) -> list[str]:
    """Name each feature by its symbol, or by its id if it has none.

    Unless they are to be merged, features that share a symbol get their ids appended.
    """
    names, own = (pd.Series(list(each), dtype=object) for each in (symbols, ids))
    own = own.mask(is_unnamed(own), "")
    names = names.mask(is_unnamed(names) & (own != ""), own)
    if not merging:
        names = names.mask(names.duplicated(keep=False) & (own != names), names + "_" + own)
    return names.str.removesuffix("_").tolist()


def mostly_repeat(symbols: Sequence[str]) -> bool:
    """Recognise the symbols of probes or transcripts, which cannot name them."""
    named = pd.Series(list(symbols), dtype=object).loc[lambda names: ~is_unnamed(names)]
    return len(named) > 20 and named.duplicated().mean() > _MOST_REPEATED


def is_unnamed(names: pd.Series) -> pd.Series:
    """Mark the blanks, and what tools write for them."""
    return names.str.casefold().isin(_NO_NAME)


def is_summary(name: str) -> bool:
    """Recognise a total, or a counter's tally of the reads that belong to no gene."""
    return name.startswith("__") or (name[:1].isalpha() and has_role(name, "summary"))


def aliases_of(names: Sequence[str], others: Iterable[Sequence[str]]) -> dict[str, str]:
    """Map the other names of features to theirs, where such a name is only one feature's."""
    parts = [pd.Series(list(names), pd.Index(list(own), dtype=object), object) for own in others]
    if not parts:
        return {}
    pairs = pd.concat(parts).reset_index().drop_duplicates().set_axis(["alias", "name"], axis=1)
    usable = ~(pairs["alias"].duplicated(keep=False) | pairs["alias"].isin(names))
    return dict(pairs[usable & ~is_unnamed(pairs["alias"])].itertuples(index=False))


def with_repeats_merged(matrix: Matrix, how: Merging) -> Matrix:
    """Add up or average the features of one name. A gap counts for nothing."""
    from scipy import sparse

    group, names = pd.Index(matrix.columns, dtype=object).factorize()
    if len(names) == len(group):
        return matrix
    members = sparse.csr_array((np.ones(len(group), np.float32), (np.arange(len(group)), group)))
    if sparse.issparse(values := matrix.values):
        values = values @ (members if how == "sum" else members / members.sum(axis=0)).tocsr()
    else:
        seen = dense(~np.isnan(values) @ members)
        values = (
            np.nan_to_num(values) @ members / np.where(seen, seen if how == "mean" else 1, np.nan)
        )
    repeated = counted(int((np.bincount(group) > 1).sum()), "repeated name")
    note(f"{matrix.origin}: took the {how} of the features of {repeated}.")
    return replace(matrix, values=values.astype(np.float32), columns=list(names))

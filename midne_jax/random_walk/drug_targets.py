"""Drugs' targets, from a plain table or as DGIdb, DrugCentral and their peers give them."""

from collections.abc import Collection

import pandas as pd

from midne_jax.random_walk.actions import action_sign
from omicnets.errors import InputError, listing
from omicnets.io.feature_names import is_unnamed
from omicnets.io.roles import Roles
from omicnets.io.tables import TableSource, load_table
from omicnets.io.titles import plain
from omicnets.names import pair_names
from omicnets.runs.notes import counted, warn

_NO_ACTION = {"", "null", "na", "n/a", "nan"}


def read_drug_targets(source: TableSource, genes: Collection[str] | None = None) -> pd.DataFrame:
    """Give each pair of a `gene` and a `drug` once.

    Rows that lack either are left out, and drugs that differ only in case are one.
    Given the network's `genes`, a cell that is none of them is split at any `|` or `;`.

    Returns
    -------
    pandas.DataFrame
        The columns `gene` and `drug`. If the table says what its drugs do, as `inhibitor` or
        `agonist`, there is also an `action`, in which a pair's several actions are joined by `|`.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> table = pd.DataFrame({"gene": ["EGFR|ERBB2"], "drug": ["lapatinib"]})
    >>> midne_jax.read_drug_targets(table, ["EGFR", "ERBB2"])
        gene       drug
    0   EGFR  lapatinib
    1  ERBB2  lapatinib
    """
    table = load_table(source, "drugs")
    roles = Roles(table)
    gene, drug = roles.find("gene"), roles.find("drug")
    if gene is None or drug is None:
        raise InputError(
            f"{table.origin} needs a header with the columns 'gene' and 'drug', and has "
            f"{listing(map(repr, table.header))}. Rename two, or say which they are with "
            "--column gene=TITLE --column drug=TITLE."
        )
    cells = {"gene": table.text(gene, allow_blank=True), "drug": table.text(drug, allow_blank=True)}
    if (action := _action_column(roles)) is not None:
        cells["action"] = table.text(action, allow_blank=True)
    pairs = pd.DataFrame(cells, dtype=object)
    if (lacking := pairs["gene"].isin(["", "NULL"]) | is_unnamed(pairs["drug"])).any():
        roles.remark(f"left out {counted(int(lacking.sum()), 'row')} with no gene or no drug")
    if (pairs := pairs[~lacking]).empty:
        raise InputError(f"{table.origin} has no row with both a gene and a drug.")
    drugbank_ids = pairs["drug"].str.split(r";\s*(?=DB\d)")
    pairs = pairs.assign(drug=drugbank_ids).explode("drug", ignore_index=True)
    uses = pairs["drug"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    commonest = {name.casefold(): name for name in reversed(uses.index)}
    if merged := len(uses) - len(commonest):
        roles.remark(f"merged {counted(merged, 'drug')} whose names differ only in case")
    roles.say()
    pairs["drug"] = pairs["drug"].str.casefold().map(commonest)
    if genes is not None:
        is_known = pairs["gene"].isin(list(pair_names(pairs["gene"], genes)))
        pairs["gene"] = pairs["gene"].where(is_known, pairs["gene"].str.split(r"\s*[|;]\s*"))
    pairs = pairs.explode("gene").drop_duplicates(ignore_index=True)
    return pairs if action is None else with_joined_actions(pairs)


def with_joined_actions(pairs: pd.DataFrame) -> pd.DataFrame:
    """Give each pair once, with all the actions that its rows name."""
    actions: dict[tuple[str, str], set[str]] = {}
    for gene, drug, action in pairs[["gene", "drug", "action"]].to_numpy().tolist():
        actions.setdefault((gene, drug), set()).add(action.casefold())
    rows = [(*pair, "|".join(sorted(own - _NO_ACTION))) for pair, own in actions.items()]
    return pd.DataFrame(rows, columns=["gene", "drug", "action"], dtype=object)


def _action_column(roles: Roles) -> int | None:
    """Take the first column of actions that tells any direction."""
    table, unclear = roles.table, []
    for at in (assigned := roles.assigned("sign")) or roles.titled("action"):
        words = [word for word in table.labels(at, allow_blank=True).categories if word]
        # Under such a title, a 1 may be any code or measurement.
        is_code = plain(table.header[at]) in ("type", "effect") and table.is_numeric(at)
        if any(map(action_sign, words)) and (assigned or not is_code):
            return roles.take(at, "action")
        unclear += [(at, words)] * (bool(assigned) or "action" in plain(table.header[at]))
    for at, words in unclear[:1]:
        warn(
            f"{table.origin}: its column {table.title(at)} ({listing(words, 3) or 'blank'}) does "
            "not say which way any drug acts. Use words such as inhibitor and agonist."
        )
    return None

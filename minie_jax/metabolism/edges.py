"""The edges into metabolites, as a table."""

import numpy as np
import pandas as pd

from minie_jax.metabolism.links import Links
from minie_jax.metabolism.mapping import Mapping

_CLEAR_MAJORITY = 0.8  # of the draws for a sign, less those against


def mapping_table(mapping: Mapping) -> pd.DataFrame:
    """Give the entries of Γ. With a posterior, add the links and what is known of each."""
    table = _long(mapping.gamma, "weight")
    if (links := mapping.links) is None:
        return table[table["weight"] != 0]
    mean = mapping.gamma.to_numpy()
    squares = sum((each - mean) ** 2 for each in links.gammas(mapping.gamma.columns))
    table = table.assign(weight_sd=np.sqrt(squares / len(links.weights)).ravel(), kind="gene")
    table = pd.concat([table, _between_metabolites(links)]).merge(_direct_edges(links), how="left")
    table = table[(table["weight"] != 0) | table["probability"].notna()]
    return table.assign(
        probability=(chance := table["probability"].fillna(0)),
        error=np.sqrt(chance * (1 - chance) / len(links.weights)).round(6),
        sign=table["sign"].fillna(np.sign(table["weight"])).astype(int),
        known_sign=table["known_sign"].fillna(0).astype(int),
    ).sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def _long(matrix: pd.DataFrame, title: str) -> pd.DataFrame:
    named = matrix.rename_axis(index="target", columns="source").T
    return named.melt(value_name=title, ignore_index=False).reset_index()


def _between_metabolites(links: Links) -> pd.DataFrame:
    own = links.table["enzyme"].isin(links.metabolites)
    weights = links.weights[:, own]
    table = links.table.loc[own, ["enzyme", "target"]].rename(columns={"enzyme": "source"})
    return table.assign(
        weight=weights.mean(axis=0), weight_sd=weights.std(axis=0), kind="metabolite"
    )


def _direct_edges(links: Links) -> pd.DataFrame:
    """Give each source's link, or the likeliest if it is a subunit of several enzymes."""
    votes, cast = (signs.sum(axis=0) for signs in (np.sign(links.weights), links.weights != 0))
    leaning = np.sign(votes) * (abs(votes) >= _CLEAR_MAJORITY * cast)
    table = links.table.assign(probability=links.probability.round(6), leaning=leaning)
    table = links.reactions.merge(table).sort_values("probability", ascending=False, kind="stable")
    table = table.drop_duplicates(["source", "target"]).rename(columns={"sign": "known_sign"})
    table["sign"] = table["known_sign"].where(table["known_sign"] != 0, table["leaning"])
    return table[["source", "target", "probability", "sign", "known_sign"]]

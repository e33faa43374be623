"""Keeping some of a layer's edges."""

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.network.table import open_edge_list


def filter_edges(
    layer: TableSource,
    *,
    low: float | None = None,
    high: float | None = None,
    outside: bool = False,
    column: ColumnRoles = None,
) -> pd.DataFrame:
    """Read any edge list, and keep the weights from `low` to `high`, or those `outside` that range.

    Returns
    -------
    pandas.DataFrame
        The edges kept: `source`, `target`, `weight`, and the other columns that a walk reads.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "weight": [0.9, 0.2, -0.7]})
    >>> midne_jax.filter_edges(edges, low=-0.5, high=0.5, outside=True)
      source target  weight
    0      a      b     0.9
    1      b      c    -0.7
    """
    with assigning(column):
        given = open_edge_list(layer, "layer", prefer="weight")
    edges, weights = given.pairs(), given.strengths()
    edges["weight"] = 1.0 if weights is None else weights
    for name in ("p_value", "fdr", "stability", "share", "score"):
        if (values := given.values(name)) is not None:
            edges[name] = values
    if (kinds := given.kinds()) is not None:
        edges["kind"] = kinds
    if given.signs is not None:
        edges["sign"] = given.signs
    inside = edges["weight"].between(
        -np.inf if low is None else low, np.inf if high is None else high
    )
    if not (kept := inside != outside).any():
        sizes = f"Its weights run from {edges['weight'].min():g} to {edges['weight'].max():g}."
        raise InputError(f"{given.origin}: no edge is left. {sizes if len(edges) else ''}".strip())
    return edges[kept].reset_index(drop=True)

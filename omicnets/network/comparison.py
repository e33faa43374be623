"""How far two networks agree, and where they do not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing, require_number, require_whole_number
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.names import pair_names
from omicnets.network.table import Network, NetworkSource, nodes_of, pair_numbers
from omicnets.runs.notes import keep_notes, note

ERRORS, LEAST_DIFFERENCE = 3.0, 0.1
_PAIR = ["source", "target"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two networks, on the names that both have. A pair that one omits ranks last in it."""

    pairs: int
    top: int  # the best edges of each that are compared
    overlap: float  # the share of those that both have; ties at the cut count pro rata
    overlap_by_chance: float
    rank_agreement: float | None  # Spearman's, over all pairs
    top_rank_agreement: float | None  # over the best edges of either
    sign_agreement: float | None  # over the best edges of both
    differing: pd.DataFrame | None  # beyond their errors, if both have those

    def figures(self) -> dict[str, float | None]:
        """Give the numbers by name."""
        differing = None if self.differing is None else len(self.differing)
        return vars(self) | {"differing": differing}

    def __repr__(self) -> str:
        """Show the figures, and the edges that differ most."""
        figures = {name: value for name, value in self.figures().items() if value is not None}
        lines = [f"{name}: {round(value, 3):,}" for name, value in figures.items()]
        if self.differing is not None and len(self.differing):
            lines.append(self.differing.head(10).to_string(index=False))
        return "\n".join(lines)


def compare(
    first: NetworkSource,
    second: NetworkSource,
    *,
    top: int | None = None,
    errors: float = ERRORS,
    least_difference: float = LEAST_DIFFERENCE,
    column: ColumnRoles = None,
    quiet: bool = False,
) -> Comparison:
    """Compare two networks: results, their folders, or edge lists.

    Parameters
    ----------
    top
        How many of the best edges to compare. By default, as many as there are targets.
    errors, least_difference
        An edge differs if its scores are this many Monte Carlo errors apart, and this far.
    column
        The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.

    Returns
    -------
    Comparison
        The overlap of the best edges, the agreement of ranks and signs, and the edges that differ.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> omicnets.compare(edges, edges.assign(score=[0.9, 0.7, 0.2]), top=2).overlap
    0.5
    """
    errors = require_number("--errors", errors, least=0, most=100)
    least_difference = require_number("--least-difference", least_difference, least=0, most=1)
    with keep_notes(quiet=quiet), assigning(column):
        one, other, nodes = _on_shared_names(Network.of(first).edges, Network.of(second).edges)
    both = one.add_suffix("_first").join(other.add_suffix("_second"), how="outer")
    sources, targets = (
        set(pd.unique(end).tolist()) for end in np.divmod(both.index.to_numpy(), len(nodes))
    )
    most = min(len(one), len(other))
    top = min(len(targets), most) if top is None else top
    top = min(require_whole_number("--top", top, least=1), most)
    scores = both[["score_first", "score_second"]].fillna(-np.inf)
    among = np.column_stack([_share_among_best(own.to_numpy(), top) for _, own in scores.items()])
    signs = (both["sign_first"] * both["sign_second"])[among.min(axis=1) > 0].loc[lambda s: s != 0]
    return Comparison(
        pairs=len(both),
        top=top,
        overlap=float(among.min(axis=1).sum() / top),
        overlap_by_chance=top / (len(sources) * len(targets) - len(sources & targets)),
        rank_agreement=_spearman(scores),
        top_rank_agreement=_spearman(scores[among.max(axis=1) > 0]),
        sign_agreement=float((signs > 0).mean()) if len(signs) else None,
        differing=_differing(both, nodes, errors, least_difference),
    )


def _on_shared_names(
    one: pd.DataFrame, other: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Give each network's numbers by pair, and the names that the pairs are numbered by."""
    names, others = nodes_of(one), nodes_of(other)
    spelling = pair_names(others, names)
    if any(own != name for own, name in spelling.items()):
        other = other.assign(**{end: other[end].map(spelling) for end in _PAIR})
    shared, tables = sorted(set(spelling.values())), []
    for edges in (one, other):
        order = np.argsort(pairs := pair_numbers(edges, shared))
        order = order[np.diff(pairs[order], prepend=-1) > 0]  # each once, and none that is -1
        tables.append(edges.filter(["score", "sign", "error"]).take(order).set_axis(pairs[order]))
    if any(edges.empty for edges in tables):
        raise InputError(
            f"The networks have no pair of names in common: one has {listing(names, 3)}, "
            f"and the other {listing(others, 3)}. Name their genes alike."
        )
    note(f"The networks have {len(names):,} and {len(others):,} names, and share {len(shared):,}.")
    return tables[0], tables[1], shared


def _share_among_best(scores: np.ndarray, top: int) -> np.ndarray:
    cut = np.partition(scores, -top)[-top]
    above, tied = scores > cut, scores == cut
    return above + tied * (top - above.sum()) / tied.sum()


def _spearman(scores: pd.DataFrame) -> float | None:
    if (scores.min() == scores.max()).any():
        return None
    return float(np.corrcoef([_ranks(own.to_numpy()) for _, own in scores.items()])[0, 1])


def _ranks(scores: np.ndarray) -> np.ndarray:
    """Rank with ties at their mean, in a third of the time that pandas takes."""
    _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[level]


def _differing(
    both: pd.DataFrame, nodes: list[str], errors: float, least: float
) -> pd.DataFrame | None:
    if not {"error_first", "error_second"} <= set(both):
        return None
    table = both[["score_first", "score_second"]].assign(
        difference=(both["score_second"] - both["score_first"]).round(6),
        error=np.hypot(both["error_first"], both["error_second"]).round(6),
    )
    table = table[table["difference"].abs() > np.maximum(errors * table["error"], least)]
    table = table.sort_values("difference", key=lambda d: -d.abs(), kind="stable")
    ends = np.array(nodes, dtype=object)[np.array(np.divmod(table.index.to_numpy(), len(nodes)))]
    return table.reset_index(drop=True).assign(source=ends[0], target=ends[1])[[*_PAIR, *table]]

"""How well a ranking of edges recovers a known network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.name_lists import NameSource, select_names
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.names import match_names
from omicnets.network.table import Network, NetworkSource, nodes_of, pair_numbers
from omicnets.runs.notes import keep_notes, warn

_PAIR = ["source", "target"]


@dataclass(frozen=True)
class Ranking:
    """Counts of true and false pairs at each distinct score, best first: ties stay together."""

    true: np.ndarray
    false: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, is_true: np.ndarray) -> "Ranking":
        """Group pairs by score."""
        levels, level = np.unique(-np.asarray(scores, dtype=float), return_inverse=True)
        true = np.bincount(level, weights=is_true, minlength=len(levels))
        return cls(true, np.bincount(level, minlength=len(levels)) - true)

    @property
    def chance(self) -> float:
        """The share of pairs that are true, which is the precision of guessing."""
        return float(self.true.sum() / (self.true + self.false).sum())

    @property
    def auroc(self) -> float:
        """The chance that a true pair outranks a false one, with a tie counting half."""
        true_above = self.true.cumsum() - self.true / 2
        return float(true_above @ self.false / (self.true.sum() * self.false.sum()))

    @property
    def average_precision(self) -> float:
        """The step-wise area under the precision-recall curve; a trapezoid would flatter ties."""
        precision = self.true.cumsum() / (self.true + self.false).cumsum()
        return float(precision @ self.true / self.true.sum())

    @property
    def early_precision(self) -> float:
        """The share that is true of the top k, for k true edges. Ties at the cut count pro rata."""
        k, ranks = self.true.sum(), (self.true + self.false).cumsum()
        return float(np.interp(k, np.r_[0, ranks], np.r_[0, self.true.cumsum()]) / k)


@dataclass(frozen=True)
class Scores:
    """A network's accuracy. Each ratio is to chance, which is `true_edges / pairs`."""

    auroc: float
    average_precision: float
    early_precision: float
    average_precision_ratio: float
    early_precision_ratio: float
    sign_accuracy: float | None  # over the true edges that both sides give a sign
    pairs: int
    true_edges: int


def score(
    edges: NetworkSource,
    truth: NetworkSource,
    *,
    sources: NameSource | None = None,
    targets: NameSource | None = None,
    column: ColumnRoles = None,
    quiet: bool = False,
) -> Scores:
    """Score a ranking against known edges, over all ordered pairs but self-edges.

    The pairs run from every node of either network to every node but the metabolites and
    perturbations that are no edge's target. Pairs that `edges` omits tie for last place.
    `sources` and `targets` narrow the pairs, as when the truth covers only some regulators.
    `column` gives the roles of columns whose titles do not tell them: `{"weight": "stat"}`.

    Returns
    -------
    Scores
        The AUROC, the average and early precision with their ratios to chance, and the share of
        signs that are right.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> truth = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
    >>> scores = omicnets.score(edges, truth)
    >>> scores.average_precision, scores.pairs
    (1.0, 6)
    """
    with keep_notes(quiet=quiet), assigning(column):
        ranked, known = Network.of(edges), Network.of(truth, ranked=False)
        return _score(ranked.edges, known.edges, sources, targets)


def _score(
    ranked: pd.DataFrame,
    known: pd.DataFrame,
    sources: NameSource | None,
    targets: NameSource | None,
) -> Scores:
    if ranked.empty or known.empty:
        raise InputError(f"The {'network' if ranked.empty else 'truth'} has no edges to score.")
    own = nodes_of(ranked)
    spelling = match_names(nodes_of(known), own, what="names", origin="The truth")
    known = known.assign(**{end: known[end].map(spelling).fillna(known[end]) for end in _PAIR})
    nodes = sorted({*own, *nodes_of(known)})
    tables = [
        edges[["score", "sign"]].set_axis(pair_numbers(edges, nodes)) for edges in (ranked, known)
    ]
    both = tables[0].join(tables[1][~tables[1].index.duplicated()].add_suffix("_true"), how="outer")
    names = pd.Index(nodes, dtype=object)
    source, target = np.divmod(both.index.to_numpy(), len(nodes))

    inputs = set(ranked["source"][ranked["kind"].isin(["metabolite", "perturbation"])].unique())
    from_nodes, to_nodes = nodes, sorted((set(nodes) - inputs) | set(names[pd.unique(target)]))
    if sources is not None:
        from_nodes = select_names(sources, from_nodes, "sources")
    if targets is not None:
        to_nodes = select_names(targets, to_nodes, "targets")
    both = both[names.isin(from_nodes)[source] & names.isin(to_nodes)[target]]
    pairs = len(from_nodes) * len(to_nodes) - len(set(from_nodes) & set(to_nodes))
    is_true = both["score_true"].notna().to_numpy()
    if not 0 < is_true.sum() < pairs:
        raise InputError(
            f"{is_true.sum()} of the {pairs} pairs to score are true edges. Scoring needs both "
            "true and false pairs: check the truth, --sources and --targets."
        )
    if len(missed := both.index[both["score"].isna()]):
        ends = [names[end] for end in np.divmod(missed.to_numpy(), len(nodes))]
        warn(
            f"{len(missed):,} true edges are not in the network, and rank last: "
            f"{listing(ends[0] + ' -> ' + ends[1], 3)}. "
            "To score fewer pairs, use --sources and --targets."
        )
    return _summary(both, is_true, pairs)


def _summary(both: pd.DataFrame, is_true: np.ndarray, pairs: int) -> Scores:
    # One extra level takes the pairs that neither network lists, without spelling them out.
    ranking = Ranking.of(np.r_[both["score"].fillna(-np.inf), -np.inf], np.r_[is_true, False])
    ranking.false[-1] += pairs - len(both) - 1
    agreement = (both["sign"] * both["sign_true"]).fillna(0).to_numpy()
    return Scores(
        auroc=ranking.auroc,
        average_precision=ranking.average_precision,
        early_precision=ranking.early_precision,
        average_precision_ratio=ranking.average_precision / ranking.chance,
        early_precision_ratio=ranking.early_precision / ranking.chance,
        sign_accuracy=float(np.mean(agreement[agreement != 0] > 0)) if agreement.any() else None,
        pairs=pairs,
        true_edges=int(is_true.sum()),
    )

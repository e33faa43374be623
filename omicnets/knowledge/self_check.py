"""How well hidden known edges are found again, and what that says of the known network."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from omicnets.knowledge.regulons import Regulons, vote_shares
from omicnets.network.metrics import Ranking
from omicnets.runs.notes import counted, note, warn

Verdict = Literal["useful", "useless", "too small"]

FEWEST_EDGES, FEWEST_TARGETS, FEWEST_REGULATORS = 20, 10, 3
SIGNIFICANT_Z = 4.0
_SHUFFLES, _TRADES = 50, 5
_LIKELY, _CLEAR_GAIN = 0.5, 1.1


@dataclass(frozen=True)
class SelfCheck:
    """The figures of `self_check` in a run's record. A network that is too small has none."""

    verdict: Verdict
    edges: int
    targets: int
    regulators: int
    genes_in_a_group: float  # that are hidden together, on average
    z: float | None = None  # against networks whose sources are shuffled
    chance: float | None = None
    out_degree: float | None = None  # the average precision of the regulators' out-degree alone
    without_dynamics: float | None = None
    average_precision: float | None = None
    likely_edges: int | None = None  # hidden pairs that score 0.5 or more
    likely_mean_score: float | None = None
    likely_share_known: float | None = None
    reliability: float | None = None  # the share of known edges that the data bear out

    def say(self) -> None:
        """Tell the user, with a warning unless the network is useful."""
        (note if self.verdict == "useful" else warn)(self.describe())
        if self.verdict == "useful" and self.average_precision < _CLEAR_GAIN * self.out_degree:  # type: ignore[operator]
            warn(
                "The data add little to the known network's out-degrees, so a high score mostly "
                "says that the regulator is well studied. Compare the targets of one regulator, "
                "and not the regulators of one gene."
            )

    def describe(self) -> str:
        """Give the verdict in a few sentences."""
        size = (
            f"{counted(self.edges, 'edge')} from {counted(self.regulators, 'regulator')} into "
            f"{counted(self.targets, 'gene')}"
        )
        if self.verdict == "too small":
            return (
                f"Self-check: the known network is too small to learn from or to check, with "
                f"{size}. That takes {FEWEST_EDGES} edges, {FEWEST_REGULATORS} regulators and "
                f"{FEWEST_TARGETS} genes. The other edges are scored as if none were known."
            )
        found = (
            f"found again with an average precision of {self.average_precision:.2f}, where "
            f"out-degree alone gets {self.out_degree:.2f} and chance {self.chance:.2f}"
        )
        if self.verdict == "useless":
            return (
                f"Self-check: the known network is useless for finding new targets in these data. "
                f"Its edges fit them no better than shuffled ones (z = {self.z:.1f}). "
                f"Hidden known edges were {found}. So the other edges are scored as if none were "
                "known. Check its species, its tissue and the order of its columns."
            )
        return (
            f"Self-check: of {size}, hidden ones were {found}. "
            f"The data bear out about {self.reliability:.0%} of the known edges."
        )


def is_large_enough(edges: np.ndarray) -> bool:
    """Tell whether genes-by-regulators edges are enough to learn from."""
    sizes = edges.sum(), edges.any(axis=1).sum(), edges.any(axis=0).sum()
    return bool(np.all(np.array(sizes) >= (FEWEST_EDGES, FEWEST_TARGETS, FEWEST_REGULATORS)))


def z_against_shuffles(regulons: Regulons, voters: np.ndarray, with_mrna: np.ndarray) -> float:
    """Measure how far the known edges fit the data better than shuffled ones.

    Alike genes should share regulators, and targets should follow their regulator's mRNA. A
    shuffle keeps every regulator's and every gene's number of edges, so those can pass for neither.
    """
    known = regulons.known
    voters, given, with_mrna = voters[known], regulons.edges[known], with_mrna[known]
    expected = np.minimum(np.outer(given.sum(axis=1), given.sum(axis=0)) / given.sum(), 1)
    # As known genes by the genes that they vote on, so that a sparse product reads whole rows.
    shares = vote_shares(voters, voters.sum(axis=1, keepdims=True), 0).T.copy()
    by_degree = expected.T @ shares

    def support(edges: np.ndarray) -> tuple[float, float]:
        votes = sparse.csr_array(edges.T) @ shares - by_degree
        return (votes.T * (edges - expected)).sum(), (with_mrna * edges).sum()

    shuffles = islice(shuffled(given, np.random.default_rng(0)), 1, _SHUFFLES + 1)
    by_luck = np.array([support(edges) for edges in shuffles])
    z = (support(given) - by_luck.mean(axis=0)) / np.maximum(by_luck.std(axis=0, ddof=1), 1e-3)
    return float(max(*z, z.sum() / 2**0.5))


def shuffled(edges: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield networks with the same row and column sums, by the curveball trades of Strona et al.

    Pairs of genes deal out afresh the regulators that only one of them has.
    """
    edges, half = edges > 0, len(edges) // 2
    while True:
        for _ in range(_TRADES):
            first, second = random.permutation(len(edges))[: 2 * half].reshape(2, half)
            shared, traded = edges[first] & edges[second], edges[first] ^ edges[second]
            pair, source = np.nonzero(traded)
            dealt = edges[first[pair], source][np.argsort(pair + random.random(len(pair)))]
            edges[first] = edges[second] = shared
            edges[np.where(dealt, first[pair], second[pair]), source] = True
        yield edges.astype(np.float32)


def checked_pairs(is_known: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """Mark the pairs from a known regulator into a gene that has one."""
    return judged & is_known.any(axis=1, keepdims=True) & is_known.any(axis=0)


def average_precision(log_odds: np.ndarray, is_known: np.ndarray, judged: np.ndarray) -> float:
    """Score a ranking of those pairs against the known edges."""
    pairs = checked_pairs(is_known, judged)
    return Ranking.of(log_odds[pairs], is_known[pairs]).average_precision


def calibration(chances: np.ndarray, is_known: np.ndarray, judged: np.ndarray) -> dict:
    """Compare the scores of the likely hidden pairs with the share of them that is known."""
    likely = checked_pairs(is_known, judged) & (chances >= _LIKELY)
    return {
        "likely_edges": (count := int(likely.sum())),
        "likely_mean_score": float(chances[likely].mean()) if count else None,
        "likely_share_known": float(is_known[likely].mean()) if count else None,
    }


def reliability(evidence: np.ndarray, is_known: np.ndarray, judged: np.ndarray) -> float:
    """Estimate the share of the known edges that act in these data.

    One that does not act is as likely to fall below its regulator's median evidence as above it.
    So twice the share below is the share that does not act, as in Storey's estimate of nulls.
    """
    others = pd.DataFrame(evidence).where(judged & ~is_known).median().to_numpy()
    genes, sources = np.nonzero(is_known & judged)
    sides = np.nan_to_num(np.sign(evidence[genes, sources] - others[sources]))
    shares = (np.arange(1_000) + 0.5) / 1_000  # a uniform prior, which matters with few edges
    fit = (sides > 0).sum() * np.log1p(shares) + (sides < 0).sum() * np.log1p(-shares)
    return float(np.average(shares, weights=np.exp(fit - fit.max())))

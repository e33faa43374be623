"""From what a known network teaches to the chains' prior odds, and from their result back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from minie_jax.problem.edge_prior import Candidates
from omicnets.knowledge import self_check
from omicnets.knowledge.features import logit
from omicnets.knowledge.learning import Knowledge
from omicnets.runs.notes import note

ACTIVITY = "activity"  # the kind of a source that is the mean of its known targets
ACTIVITY_UNIT = 2.5  # in its targets' standard deviations: about the range of a clear one
_LEARNED_SHARE = 0.8  # of the chains' prior; the rest is the usual one, in case it misleads
_FEWEST_SOURCES, _MOST_SKIPPED = 512, 0.1  # that the chains keep; of the expected edges
_RESOLUTION = 0.0005  # of the chains' probabilities: rarer edges cannot be told apart


def inform(plain: Candidates, knowledge: Knowledge) -> Candidates:
    """Give the chains each gene's own odds, and each known regulator's activity or mRNA.

    The odds are those with the gene's known edges hidden, so that those can check the chains.
    """
    if not knowledge.is_useful:
        return plain
    regulators = knowledge.activities.regulators
    kinds = dict.fromkeys(knowledge.sources, "gene") | plain.sources
    for name in np.compress(knowledge.through_activity, regulators).tolist():
        kinds[name] = ACTIVITY if kinds[name] == "gene" else kinds[name]
    learned = pd.DataFrame(knowledge.hidden_chances(), columns=knowledge.sources, dtype=float)
    stated = {name for name, own in zip(plain.sources, plain.stated.T, strict=True) if own.any()}
    # A measured regulator with known targets stays, since a user may want to knock it out.
    needed = {n for n, kind in plain.sources.items() if kind != "gene" or n in regulators}
    skipped = _least_likely(learned) - stated - needed
    if skipped:
        note(
            f"The chains skip the {len(skipped):,} least likely regulators, whose edges are scored "
            "from the rest of the evidence."
        )
    groups = [
        sorted(name for name, kind in kinds.items() if kind == "gene" and name not in skipped),
        [name for name, kind in plain.sources.items() if kind != "gene"],
        [name for name in regulators if kinds[name] == ACTIVITY and name not in skipped],
    ]
    names = [name for group in groups for name in group]

    def aligned(values: np.ndarray, sources: Iterable[str]) -> np.ndarray:
        return _columns(values, list(sources), names)

    usual, is_stated = (aligned(part, plain.sources) for part in (plain.probability, plain.stated))
    is_learned = aligned(knowledge.judged, knowledge.sources) & ~is_stated
    mixed = _LEARNED_SHARE * aligned(learned.to_numpy(), learned) + (1 - _LEARNED_SHARE) * usual
    return Candidates(
        {name: kinds[name] for name in names},
        listed=is_learned | aligned(plain.listed, plain.sources),
        probability=np.where(is_learned, np.clip(mixed, 1e-6, 0.5), usual),
        stated=is_stated,
    )


def _least_likely(chances: pd.DataFrame) -> set[str]:
    """Name the sources that are not worth the chains' time."""
    shares = chances.sum().sort_values(kind="stable").cumsum() / chances.to_numpy().sum()
    spare = shares.iloc[:-_FEWEST_SOURCES]
    return set(spare.index[spare <= _MOST_SKIPPED])


def _columns(values: np.ndarray, sources: list[str], wanted: list[str]) -> np.ndarray:
    """Take the wanted sources' columns, with zeros for those that are not there."""
    return np.pad(values, ((0, 0), (0, 1)))[:, pd.Index(sources).get_indexer(wanted)]


def chain_evidence(posterior: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Give the log of the factor by which the chains changed each edge's odds."""
    return logit(_blurred(posterior)) - logit(_blurred(prior))


def _blurred(chance: np.ndarray) -> np.ndarray:
    return (chance + _RESOLUTION) / (1 + 2 * _RESOLUTION)


class Sampled(NamedTuple):
    """Edges by target and source."""

    score: np.ndarray
    sign: np.ndarray
    error: np.ndarray


@dataclass(frozen=True)
class Combined:
    """The edges of a run that was given a known network, by target and source."""

    sources: dict[str, str]
    listed: np.ndarray
    edges: Sampled
    is_known: np.ndarray
    knowledge: Knowledge  # with the chains' evidence
    weight: float  # of that evidence

    def among(self, sources: list[str]) -> Sampled:
        """Give the edges from some of the sources."""
        return Sampled(*(_columns(part, list(self.sources), sources) for part in self.edges))


def combine(knowledge: Knowledge, candidates: Candidates, sampled: Sampled) -> Combined:
    """Weigh the chains' evidence by how well it finds the hidden edges, and add what is known."""
    in_chains, learned = list(candidates.sources), knowledge.sources
    if not knowledge.is_useful:
        is_known = _columns(knowledge.is_known, learned, in_chains) & candidates.listed
        edges = _with_known_raised(knowledge, candidates, sampled, is_known)
        return Combined(candidates.sources, candidates.listed, edges, is_known, knowledge, 1.0)

    def evidence_at(score: np.ndarray) -> np.ndarray:
        own = chain_evidence(np.clip(score, 0, 1), candidates.probability) * ~candidates.stated
        return _columns(own, in_chains, learned).astype(np.float32)

    knowledge, weight = knowledge.with_evidence(evidence := evidence_at(sampled.score))
    high, low = (
        knowledge.probabilities(weight * (evidence_at(sampled.score + step) - evidence))
        for step in (sampled.error, -sampled.error)
    )
    kinds = dict.fromkeys(learned, "gene") | {
        name: "gene" if kind == ACTIVITY else kind for name, kind in candidates.sources.items()
    }
    names = list(kinds)
    is_learned = _columns(knowledge.judged, learned, names)
    is_learned &= ~_columns(candidates.stated, in_chains, names)
    ours = knowledge.probabilities(), knowledge.signs, abs(high - low) / 2
    score, sign, error = (
        np.where(is_learned, _columns(own, learned, names), _columns(theirs, in_chains, names))
        for own, theirs in zip(ours, sampled, strict=True)
    )
    # With no known sign to go by, the chains' is better than that of a correlation.
    by_mrna = [n for n, kind in candidates.sources.items() if kind != ACTIVITY]
    unsigned = np.isin(names, by_mrna) & ~np.isin(names, knowledge.signed)
    sign = np.where(unsigned, _columns(sampled.sign, in_chains, names), sign)
    listed = is_learned | _columns(candidates.listed, in_chains, names)
    is_known = _columns(knowledge.is_known, learned, names)
    return Combined(kinds, listed, Sampled(score, sign, error), is_known, knowledge, weight)


def _with_known_raised(
    knowledge: Knowledge, candidates: Candidates, sampled: Sampled, is_known: np.ndarray
) -> Sampled:
    """Raise the odds of the known edges alone, by the share of them that the chains bear out."""
    evidence = logit(sampled.score) - logit(candidates.probability)
    share, count = self_check.reliability(evidence, is_known, candidates.listed), is_known.sum()
    if knowledge.check.verdict == "useless" and share * count**0.5 < self_check.SIGNIFICANT_Z:
        return sampled

    def raised(score: np.ndarray) -> np.ndarray:
        own = chain_evidence(np.clip(score, 0, 1), candidates.probability)
        return np.maximum(
            score, expit(logit(np.array(share)) + own) * is_known * ~candidates.stated
        )

    error = (raised(sampled.score + sampled.error) - raised(sampled.score - sampled.error)) / 2
    return sampled._replace(score=raised(sampled.score), error=error)

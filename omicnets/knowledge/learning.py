"""From a known network and a course to the probability of every edge, checked on hidden edges."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from omicnets.knowledge import self_check
from omicnets.knowledge.activities import Activities, filled_signs
from omicnets.knowledge.factors import source_weights
from omicnets.knowledge.features import BROAD, SPECIFIC, Views, logit, measure, with_own_gene
from omicnets.knowledge.hiding import hidden_groups
from omicnets.knowledge.moments import Moments
from omicnets.knowledge.regulons import Regulons
from omicnets.knowledge.self_check import SelfCheck
from omicnets.knowledge.specific import flattened
from omicnets.knowledge.weighing import logistic_weights, training_pairs, weighed
from omicnets.timecourse.course import TimeCourse

_WITHOUT_DYNAMICS = ("known_targets", "coexpression")
_METHOD_SPREAD = 0.3  # of the prior on how far each kind of evidence departs from face value
_LIKELY_LOG_ODDS = -1.0
_FEWEST_FOR_AN_ACTIVITY = 3  # known targets, if it is to replace a measured mRNA


@dataclass(frozen=True)
class Knowledge:
    """What was learned from a known network. Arrays are genes by sources.

    The log odds are those of a gene with no known edge: a known gene's own edges were hidden.
    """

    sources: list[str]  # the known regulators first
    judged: np.ndarray  # the candidate edges
    is_known: np.ndarray
    signs: np.ndarray  # as given, or else as the evidence has them; 0 is unknown
    signed: list[str]  # the regulators that have an edge with a given sign
    base: np.ndarray  # the log odds from the regulator's out-degree
    parts: dict[str, np.ndarray]  # what each kind of `Feature` adds to them
    activities: Activities
    through_activity: np.ndarray  # (known regulator,): whether that explains more than its mRNA
    profiles: np.ndarray  # (gene, axis): whose inner products are the specific similarities
    groups: np.ndarray  # see `hidden_groups`
    check: SelfCheck

    @property
    def is_useful(self) -> bool:
        """Whether the self-check found that the known edges tell of others."""
        return self.check.verdict == "useful"

    @property
    def evidence(self) -> np.ndarray:
        """The log of the factor by which the data change each edge's odds."""
        return sum(self.parts.values(), np.zeros_like(self.base))

    def hidden_chances(self) -> np.ndarray:
        """Give each edge's probability, were nothing known of its target."""
        return expit(self.base + self.evidence) * self.judged

    def probabilities(self, shift: np.ndarray | float = 0.0) -> np.ndarray:
        """Give each edge's probability, perhaps with a `shift` of the evidence.

        A known edge starts from the share of them that the data bear out. The other edges into a
        known gene are discounted by that share, since the known edges are all they were fitted to.
        """
        evidence, share = self.evidence + shift, self.check.reliability
        assert share is not None
        unknown = (
            expit(self.base + evidence) * np.where(self.is_known.any(axis=1), share, 1)[:, None]
        )
        known = np.maximum(expit(logit(np.array(share)) + evidence), unknown)
        return np.where(self.is_known, known, unknown)

    def with_evidence(self, log_factors: np.ndarray) -> tuple["Knowledge", float]:
        """Add a method's own evidence to the dynamics, and give the weight that it has earned."""
        pairs, counts = training_pairs(self.is_known, self.judged)
        degree = self.base - self.base[pairs].mean()
        # The best scores, on which users act, get a slope of their own.
        top = np.maximum(self.base + self.evidence - _LIKELY_LOG_ODDS, 0)
        terms = [*self.parts.values(), log_factors, degree, top, np.ones_like(degree)]
        columns = np.stack([term[pairs] for term in terms], axis=1).astype(float)
        at_face_value = np.append(np.ones(len(terms) - 3), [0, 0, 0])
        *kept, weight, of_degree, of_top, intercept = at_face_value + logistic_weights(
            columns,
            self.is_known[pairs],
            offset=self.base[pairs] + columns @ at_face_value,
            counts=counts,
            precision=np.full(len(terms), _METHOD_SPREAD**-2),
        )
        parts = {k: float(own) * self.parts[k] for k, own in zip(self.parts, kept, strict=True)}
        parts["known_targets"] += of_degree * degree + of_top * top + intercept
        parts["dynamics"] += weight * log_factors
        return replace(self, parts=parts).checked(), float(weight)

    def checked(self) -> "Knowledge":
        """Bring the self-check up to date with the evidence."""
        edges, evidence = (self.is_known, self.judged), self.evidence
        check = replace(
            self.check,
            average_precision=self_check.average_precision(self.base + evidence, *edges),
            reliability=self_check.reliability(evidence, *edges),
            **self_check.calibration(self.hidden_chances(), *edges),
        )
        return replace(self, check=check)


@threadpool_limits.wrap(1)  # so that the number of cores changes no digit
def learn(
    course: TimeCourse,
    known: pd.DataFrame,
    candidates: Sequence[str],
    *,
    cofluctuation: bool,
    favoured: Collection[str] = (),
    knocked_out: Collection[str] = (),
    dynamics: bool = True,
) -> Knowledge:
    """Learn what each regulator's targets look like, and weigh every kind of evidence.

    `known` is from `read_known`. Its regulators are sources, and so are the other `candidates`.
    Of the sources that have no known target, the `favoured` ones get most of the odds. A gene that
    is `knocked_out` somewhere does not tell of its regulators' activities.
    """
    regulators, genes = sorted(set(known["source"])), pd.Index(course.genes)
    sources = list(dict.fromkeys([*regulators, *candidates]))
    own_gene, count = genes.get_indexer(sources), len(regulators)
    judged = np.arange(len(genes))[:, None] != own_gene
    is_known, signs = np.zeros(judged.shape, bool), np.zeros(judged.shape, np.int8)
    at = genes.get_indexer(known["target"]), pd.Index(sources).get_indexer(known["source"])
    is_known[at], signs[at] = True, known["sign"]

    views = Views.of(course.values, Moments.of(course), cofluctuation=cofluctuation)
    broad, specific = flattened(views.levels, BROAD), flattened(views.levels, SPECIFIC)
    edges = is_known[:, :count].astype(np.float32)
    regulons = Regulons(edges, hidden_groups(specific, edges.any(axis=1)))
    given_signs, voters = signs[:, :count], regulons.voters(specific) + regulons.voters(broad)
    check = SelfCheck(
        "too small",
        edges=len(known),
        targets=len(regulons.known),
        regulators=count,
        genes_in_a_group=float((regulons.groups[regulons.known] >= 0).sum(axis=1).mean()),
    )
    with_mrna = with_own_gene(broad, own_gene[:count])
    directions = filled_signs(edges, given_signs, broad, with_mrna)
    knowledge = Knowledge(
        sources=sources,
        judged=judged,
        is_known=is_known,
        signs=_expected_signs(signs, voters @ given_signs[regulons.known], broad, own_gene),
        signed=sorted(set(known["source"][known["sign"] != 0])),
        base=_base_log_odds(regulons, source_weights(sources, favoured)),
        parts={},
        activities=Activities(regulators, directions * ~genes.isin(list(knocked_out))[:, None]),
        through_activity=own_gene[:count] < 0,
        profiles=specific,
        groups=regulons.groups,
        check=check,
    )
    if not self_check.is_large_enough(edges):
        return knowledge

    # Signs that were filled in have seen the hidden genes, so the features go without them.
    loadings = np.where(given_signs == 0, edges, given_signs)
    features = list(measure(views, regulons, loadings, own_gene))
    plain = [feature for feature in features if feature.kind in _WITHOUT_DYNAMICS]
    without, parts = (weighed(own, is_known, judged, knowledge.base) for own in (plain, features))
    z = self_check.z_against_shuffles(regulons, voters, views.closeness(own_gene[:count]))
    check = replace(
        check,
        verdict="useful" if z > self_check.SIGNIFICANT_Z else "useless",
        z=z,
        chance=float(is_known[self_check.checked_pairs(is_known, judged)].mean()),
        out_degree=self_check.average_precision(is_known.sum(axis=0) * judged, is_known, judged),
        without_dynamics=self_check.average_precision(
            sum(without.values(), knowledge.base), is_known, judged
        ),
    )
    knowledge = replace(knowledge, parts=parts if dynamics else without, check=check).checked()
    if not knowledge.is_useful:
        return knowledge
    weights = knowledge.probabilities()[:, :count].astype(np.float32)
    # A correlation against an edge's sign counts against the activity or the mRNA that has it.
    explained = [
        (directions * correlations * abs(correlations)).sum(axis=0)
        for correlations in (
            regulons.with_activity(broad, directions).correlation,
            with_mrna,
        )
    ]
    is_better = np.greater(*explained) & (edges.sum(axis=0) >= _FEWEST_FOR_AN_ACTIVITY)
    return replace(
        knowledge,
        activities=Activities(regulators, knowledge.activities.loadings * weights),
        through_activity=knowledge.through_activity | is_better,
    )


def _base_log_odds(regulons: Regulons, weights: np.ndarray) -> np.ndarray:
    """Give the log odds from out-degree. Sources with no visible target differ by their weights."""
    degree = np.pad(regulons.degree, ((0, 0), (0, len(weights) - regulons.edges.shape[1])))
    # Such sources share half an edge for each known regulator, however many they are.
    share = np.minimum(weights * regulons.edges.shape[1] / len(weights), 1)
    return logit(regulons.rate_of(degree) * np.where(degree > 0, 1, share)).astype(np.float32)


def _expected_signs(
    given: np.ndarray, votes: np.ndarray, profiles: np.ndarray, own_gene: np.ndarray
) -> np.ndarray:
    """Take the given sign, or that of like targets, or that of the correlation with the mRNA."""
    votes = np.pad(votes, ((0, 0), (0, len(own_gene) - votes.shape[1])))
    expected = np.sign(np.where(votes == 0, with_own_gene(profiles, own_gene), votes))
    return np.where(given == 0, expected, given).astype(np.int8)

"""The measures of an edge whose weights are learned from the known edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from omicnets.knowledge.activities import standardised
from omicnets.knowledge.agreement import agreement
from omicnets.knowledge.moments import Moments
from omicnets.knowledge.regulons import Regulons
from omicnets.knowledge.specific import centred_rows, flattened, principal_coordinates, unit_rows

# The leading axes that are flattened. Broad patterns mislead in some data and inform in others.
BROAD, SPECIFIC, NARROW = 3, 10, 30
_MOST_SAMPLES = 200
_FARTHEST = 4.0  # standard deviations


class Feature(NamedTuple):
    """One measure, by gene and source. It may stop after the known regulators, and then is 0."""

    kind: Literal["known_targets", "coexpression", "dynamics", "cofluctuation"]
    values: np.ndarray


@dataclass(frozen=True)
class Views:
    """The aspects of the data in which genes are compared. Each has a row for each gene."""

    samples: np.ndarray  # standardised: some of them, evenly spread
    steps: np.ndarray  # standardised: the change from each time to the next
    # The rest are principal coordinates.
    levels: np.ndarray
    changes: np.ndarray
    onsets: np.ndarray  # of rises alone, with high levels weighted up: when a gene is switched on
    fluctuations: np.ndarray | None  # among cells of one age

    @classmethod
    def of(cls, values: np.ndarray, moments: Moments, *, cofluctuation: bool) -> "Views":
        """Take samples by genes."""

        def profiles(rows: np.ndarray) -> np.ndarray:
            return unit_rows(centred_rows(rows.T))

        def coordinates(rows: np.ndarray) -> np.ndarray:
            return principal_coordinates(profiles(rows)).astype(np.float32)

        def some(rows: np.ndarray) -> np.ndarray:
            rows = rows[:: 1 + len(rows) // _MOST_SAMPLES]
            return (profiles(rows) * len(rows) ** 0.5).astype(np.float32)

        changes = moments.changes(values)
        amounts = np.exp(np.clip(standardised(values), -_FARTHEST, _FARTHEST))
        return cls(
            samples=some(values),
            steps=some(changes),
            levels=coordinates(values),
            changes=coordinates(changes),
            onsets=coordinates(np.maximum(moments.changes(amounts), 0)),
            fluctuations=coordinates(moments.residuals(values)) if cofluctuation else None,
        )

    def closeness(self, own_gene: np.ndarray) -> np.ndarray:
        """Sum each gene's squared correlations with some regulators' mRNA, over the aspects."""
        views = [
            view for view in (self.levels, self.changes, self.fluctuations) if view is not None
        ]
        return np.sum([with_own_gene(flattened(v, SPECIFIC), own_gene) ** 2 for v in views], axis=0)


def logit(chance: np.ndarray) -> np.ndarray:
    """Give the log odds, which stay finite at 0 and 1."""
    return special.logit(np.clip(chance, 1e-6, 1 - 1e-6))


def with_own_gene(profiles: np.ndarray, own_gene: np.ndarray) -> np.ndarray:
    """Correlate each gene with each source's own gene, where that is measured and is another."""
    correlations = profiles @ profiles[own_gene].T
    return correlations * ((own_gene >= 0) & (np.arange(len(profiles))[:, None] != own_gene))


def measure(
    views: Views, regulons: Regulons, loadings: np.ndarray, own_gene: np.ndarray
) -> Iterator[Feature]:
    """Yield every feature. `own_gene` is each source's place among the genes, or -1."""
    rate, has_targets, voted = regulons.rate, regulons.degree > 0, regulons.votes

    def gain(chance: np.ndarray) -> np.ndarray:
        return (logit(chance) - logit(rate)) * has_targets

    def smoothed(profiles: np.ndarray) -> np.ndarray:
        return gain(0.8 * np.clip(regulons.smoothed(profiles), 0, 1) + 0.2 * rate)

    def activity(profiles: np.ndarray) -> np.ndarray:
        return abs(regulons.with_activity(profiles, loadings).correlation)

    def behind_best(values: np.ndarray) -> np.ndarray:
        return (values - values.max(axis=1, keepdims=True)) * has_targets

    def agreeing(levels: np.ndarray) -> tuple[np.ndarray, ...]:
        fit = np.asarray(agreement(levels, regulons.edges, regulons.groups))
        return fit, behind_best(fit), np.maximum(fit, 0)

    specific, narrow = flattened(views.levels, SPECIFIC), flattened(views.levels, NARROW)
    vote, narrow_gain = voted(specific), gain(voted(narrow))
    follows, coherence = map(abs, regulons.with_activity(narrow, loadings))
    of_targets = [
        *(np.log(2 * regulons.degree + 1), 1 - 1 / (1 + regulons.degree)),
        *(gain(voted(flattened(views.levels, BROAD))), gain(vote), narrow_gain),
        *(vote * has_targets, vote / (vote.max(axis=1, keepdims=True) + 0.02) * has_targets),
        *(smoothed(flattened(views.levels, 0)), smoothed(narrow)),
        *(behind_best(activity(specific)), coherence, coherence * follows, coherence * narrow_gain),
        *agreeing(views.samples),
    ]
    yield from (Feature("known_targets", values) for values in of_targets)

    own = abs(with_own_gene(specific, own_gene))
    # The fewer targets a regulator has to go by, the more its own mRNA counts.
    alone = own / (1 + np.pad(regulons.degree, ((0, 0), (0, len(own_gene) - rate.shape[1]))))
    yield from (Feature("coexpression", values) for values in (own, alone))

    of_dynamics = [
        *agreeing(views.steps),
        gain(voted(flattened(views.onsets, BROAD))),
        smoothed(flattened(views.onsets, 0)),
        abs(with_own_gene(flattened(views.changes, SPECIFIC), own_gene)),
    ]
    yield from (Feature("dynamics", values) for values in of_dynamics)

    if views.fluctuations is not None:
        broad, specific = (flattened(views.fluctuations, axes) for axes in (BROAD, SPECIFIC))
        among_cells = [
            *(gain(voted(specific)), smoothed(broad), behind_best(activity(broad))),
            abs(with_own_gene(specific, own_gene)),
        ]
        yield from (Feature("cofluctuation", values) for values in among_cells)

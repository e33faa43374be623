"""The labelled network of a whole course, or of one stage of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.compute.stats import false_discovery_rates
from omicnets.network.table import Network
from omicnets.timecourse.course import TimeCourse
from pgrn.scoring import significance
from pgrn.scoring.bulk import bulk_trends, bulk_weights
from pgrn.scoring.scores import Scorer
from pgrn.scoring.series import Series


@dataclass(frozen=True)
class NetworkBuilder:
    """What every network of one run shares."""

    scorer: Scorer
    series: Series
    genes: list[str]  # in the scorer's order
    random: np.random.Generator

    def whole(self) -> Network:
        """Score the whole course."""
        return self._network(0, 1, with_stability=self.scorer.options.resamples > 0)

    def scores_and_signs(self) -> tuple[np.ndarray, np.ndarray]:
        """Score the whole course, as sources by genes, with no error rates."""
        indices = self.series.indices()
        return self.scorer.scores(indices), self.scorer.signs(indices)

    def stages(self) -> list[Network]:
        """Score each stage, if the course is to be split."""
        count = self.scorer.options.stages
        return [self._network(stage, count) for stage in range(count if count > 1 else 0)]

    def trends(self) -> pd.DataFrame:
        """Give the genes' smoothed levels along each series, in standard deviations."""
        windows, index = self.series.tiles()
        return pd.DataFrame(self.scorer.smoothed(windows), index, self.genes)

    def _network(self, stage: int, stages: int, with_stability: bool = False) -> Network:
        scorer, indices = self.scorer, self.series.indices(stage, stages)
        scores, candidates, more = scorer.scores(indices), scorer.candidates, {}
        if scorer.options.nulls:
            p = significance.p_values(scorer, self.series, indices, scores, self.random)
            rates = np.ones(p.shape)
            rates[candidates] = false_discovery_rates(p[candidates])
            more = {"p_value": p.T, "fdr": rates.T}
        if with_stability:
            more["stability"] = significance.stability(scorer, self.series, self.random).T
        return _labelled(self.genes, scores, scorer.signs(indices), **more)


@dataclass(frozen=True)
class BulkBuilder:
    """The same for bulk samples, which are too few for nulls, halves or stages."""

    course: TimeCourse
    sources: int

    def whole(self) -> Network:
        """Score the whole course."""
        return _labelled(self.course.genes, *self.scores_and_signs())

    def scores_and_signs(self) -> tuple[np.ndarray, np.ndarray]:
        """Give its scores as sources by genes."""
        weights = bulk_weights(self.trends(), self.sources)
        return abs(weights), np.sign(weights)

    def stages(self) -> list[Network]:
        """Give none."""
        return []

    def trends(self) -> pd.DataFrame:
        """Give the genes' mean levels at each time, in standard deviations."""
        return bulk_trends(self.course)


def _labelled(
    genes: list[str], scores: np.ndarray, signs: np.ndarray, **more: np.ndarray
) -> Network:
    return Network.from_matrices(
        targets=genes,
        sources=dict.fromkeys(genes[: len(scores)], "gene"),
        candidates=~np.eye(len(genes), len(scores), dtype=bool),
        score=scores.T,
        sign=signs.T,
        **more,
    )

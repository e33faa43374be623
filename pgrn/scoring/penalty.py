"""Choosing mRMR's λ: by predicting held-out cells, or against a known network."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.tables import TableSource
from omicnets.names import match_names
from omicnets.network.metrics import Ranking
from omicnets.network.table import Network, nodes_of
from omicnets.runs.notes import note
from omicnets.runs.progress import counting
from omicnets.timecourse.course import TimeCourse
from pgrn.options import Options
from pgrn.scoring.scores import Scorer
from pgrn.scoring.series import CellIndices, Series

PENALTIES = (0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0)
FOLDS = 5
_PREDICTORS = 3
_RIDGE = 0.01


def by_prediction(
    scorer: Scorer, series: Series, random: np.random.Generator
) -> tuple[float, pd.DataFrame]:
    """Find the λ whose best few regulators predict each target best in cells that were held out.

    Predictions always look a long lag ahead: overlapping windows would predict each other.
    """
    fold, ahead = (
        series.folds(FOLDS, random),
        replace(series, window=Options.window, lag=Options.lag),
    )
    errors = np.zeros(len(PENALTIES))
    for held in counting("Choosing λ", range(FOLDS)):
        relevance = scorer.relevance(series.among(fold != held).indices())
        fitted, tested = (ahead.among(cells).indices() for cells in (fold != held, fold == held))
        rows = _rows(scorer, fitted), _rows(scorer, tested)
        for at, penalty in enumerate(PENALTIES):
            scores = replace(scorer, penalty=penalty).selected(relevance)
            ranked = np.argsort(np.where(scorer.candidates, -scores, np.inf), axis=0, kind="stable")
            best = ranked[: min(_PREDICTORS, max(1, scorer.sources - 1))]
            errors[at] += _prediction_error(best, *rows) / FOLDS
    chosen = PENALTIES[errors.argmin()]
    note(f"λ = {chosen:g} predicts held-out cells best.")
    return chosen, pd.DataFrame({"lambda": PENALTIES, "prediction_error": errors})


def _rows(scorer: Scorer, indices: CellIndices) -> np.ndarray:
    rows = np.array([scorer.smoothed(indices.earlier), scorer.smoothed(indices.later)])
    return rows - rows.mean(axis=1, keepdims=True)


def _prediction_error(regulators: np.ndarray, fitted: np.ndarray, tested: np.ndarray) -> float:
    """Regress each target on its own past and on its column of regulators, and test the fit."""
    inputs = np.vstack([np.arange(regulators.shape[1]), regulators]).T
    known = fitted[0].T[inputs]  # targets by inputs by rows
    gram = known @ known.mT + _RIDGE * known.shape[-1] * np.eye(inputs.shape[1])
    weights = np.linalg.solve(gram, known @ fitted[1].T[..., None])
    return float(np.mean(((weights * tested[0].T[inputs]).sum(axis=1) - tested[1].T) ** 2))


def read_reference(source: TableSource, course: TimeCourse, sources: int) -> np.ndarray:
    """Mark known edges 1 and other pairs 0, as sources by genes; NaN for pairs it does not cover.

    A reference covers the pairs that run from one of its sources to any gene that it names.
    """
    edges, genes = Network.load(source, ranked=False).edges, course.genes
    names = match_names(
        nodes_of(edges), genes, what="genes", origin="--reference", aliases=course.aliases
    )
    source_at, target_at = (
        pd.Index(genes).get_indexer(edges[end].map(names)) for end in ("source", "target")
    )
    usable = (source_at >= 0) & (source_at < sources) & (target_at >= 0)
    known = np.full((sources, len(genes)), np.nan)
    known[np.ix_(source_at[usable], np.isin(genes, list(names.values())))] = 0
    known[source_at[usable], target_at[usable]] = 1
    np.fill_diagonal(known, np.nan)
    if not (known == 1).any() or not (known == 0).any():
        raise InputError(
            "--reference needs both edges and absent pairs among the candidates. "
            "Check its names and --regulators, or drop it and use --lambda cv."
        )
    return known


def by_reference(
    scorer: Scorer, indices: CellIndices, known: np.ndarray, random: np.random.Generator
) -> tuple[float, pd.DataFrame]:
    """Find the λ with the best AUROC, and report that choice's AUROC on held-out targets."""
    relevance, judged = scorer.relevance(indices), ~np.isnan(known)
    networks = [
        replace(scorer, penalty=penalty).selected(relevance)
        for penalty in counting("Choosing λ", PENALTIES)
    ]

    def rankings(targets: np.ndarray) -> list[Ranking]:
        pairs = judged & targets
        return [Ranking.of(scores[pairs], known[pairs]) for scores in networks]

    def best(targets: np.ndarray) -> int:
        return int(np.argmax([ranking.auroc for ranking in rankings(targets)]))

    def has_both(targets: np.ndarray) -> bool:
        return len(np.unique(known[judged & targets])) == 2

    fold = random.permutation(known.shape[1]) % FOLDS
    held_out = [
        rankings(fold == held)[best(fold != held)].auroc
        for held in range(FOLDS)
        if has_both(fold == held) and has_both(fold != held)
    ]
    table = pd.DataFrame(
        [
            (penalty, r.auroc, r.average_precision)
            for penalty, r in zip(PENALTIES, rankings(fold >= 0), strict=True)
        ],
        columns=["lambda", "auroc", "average_precision"],
    )
    chosen = PENALTIES[best(fold >= 0)]
    fair = f", and {np.mean(held_out):.2f} on targets held out of the choice" if held_out else ""
    note(f"λ = {chosen:g} fits the reference best: AUROC {table['auroc'].max():.2f}{fair}.")
    return chosen, table

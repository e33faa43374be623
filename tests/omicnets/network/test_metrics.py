import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score
from typer.testing import CliRunner

from omicnets import InputError, score
from omicnets.cli import app
from omicnets.network.metrics import Ranking


@pytest.fixture
def pairs():
    random = np.random.default_rng(1)
    table = pd.DataFrame(permutations("abcdefg", 2), columns=["source", "target"])
    table["true"] = random.random(len(table)) < 0.3
    table["score"] = (random.random(len(table)) + 0.4 * table["true"]).round(1)  # with ties
    return table


def truth_of(pairs):
    return pairs.loc[pairs["true"], ["source", "target"]]


def test_the_areas_match_scikit_learn(pairs):
    scores = score(pairs, truth_of(pairs))
    precision = average_precision_score(pairs["true"], pairs["score"])
    assert scores.auroc == pytest.approx(roc_auc_score(pairs["true"], pairs["score"]))
    assert scores.average_precision == pytest.approx(precision)
    assert scores.average_precision_ratio == pytest.approx(precision / pairs["true"].mean())


def test_early_precision_shares_out_a_tie_at_the_cut():
    ranking = Ranking.of(np.array([3, 2, 2, 2, 1]), np.array([1, 1, 0, 0, 0]))
    assert ranking.early_precision == pytest.approx((1 + 1 / 3) / 2)


def test_equal_scores_are_exactly_chance(pairs):
    scores = score(pairs.assign(score=0.5), truth_of(pairs))
    ratios = [scores.average_precision_ratio, scores.early_precision_ratio, 2 * scores.auroc]
    assert ratios == pytest.approx([1, 1, 1])


def test_pairs_left_out_of_the_ranking_come_last(pairs):
    listed = pairs["score"] > 0.6
    padded = pairs.assign(score=pairs["score"].where(listed, -1))
    assert score(pairs[listed], truth_of(pairs)) == score(padded, truth_of(pairs))


def test_sources_narrow_the_pairs_and_case_is_ignored(pairs):
    shouted = truth_of(pairs).map(str.upper)
    scores = score(pairs, shouted, sources=["a", "b", "c"])
    part = pairs[pairs["source"] < "d"]
    assert scores.pairs == 18
    assert scores.auroc == pytest.approx(roc_auc_score(part["true"], part["score"]))


def test_a_metabolite_is_no_target_and_signs_are_compared():
    edges = pd.DataFrame(
        [["m", "a", 0.9, 1, "metabolite"], ["a", "b", 0.8, 1, "gene"], ["b", "a", 0.1, 1, "gene"]],
        columns=["source", "target", "score", "sign", "kind"],
    )
    scores = score(edges, edges.head(2).assign(sign=[1, -1]))
    assert (scores.pairs, scores.sign_accuracy) == (4, 0.5)


def test_networks_with_no_name_in_common_are_refused(pairs):
    with pytest.raises(InputError, match="none of its names"):
        score(pairs, truth_of(pairs).map("x{}".format))


def test_the_command_prints_and_writes_the_same_scores(tmp_path, pairs):
    pairs.to_csv(edges := tmp_path / "edges.csv", index=False)
    truth_of(pairs).to_csv(truth := tmp_path / "truth.csv", index=False)
    command = ["score", str(edges), str(truth), "--out"]
    run = CliRunner().invoke(app, [*command, str(tmp_path / "scores.json")])
    printed = dict(line.split("\t") for line in run.stdout.splitlines())
    written = json.loads((tmp_path / "scores.json").read_text())
    assert written["auroc"] == score(pairs, truth_of(pairs)).auroc
    assert float(printed["auroc"]) == pytest.approx(written["auroc"], abs=1e-6)
    assert CliRunner().invoke(app, [*command, str(edges)]).exit_code == 2

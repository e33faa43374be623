import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import spearmanr

import omicnets
from omicnets.lineages.trees import parting_lineages
from pgrn.pseudotime.graph import neighbour_graph
from pgrn.pseudotime.ordering import find_starts, order_cells
from pgrn.pseudotime.paga import connectivity
from pgrn.pseudotime.slingshot import cluster_distances, slingshot
from pgrn.pseudotime.start import Start

METHODS = ["slingshot", "phate", "diffusion", "paga", "pca"]
AGE = np.linspace(0, 1, 300)


def noisy(*coordinates):
    cells = np.transpose(coordinates)
    return pd.DataFrame(cells + np.random.default_rng(0).normal(0, 0.03, cells.shape))


def order(cells, method, roots=(), **sheet):
    cells = cells.add_prefix("g").add_prefix("c", axis=0)
    obs = pd.DataFrame(sheet, cells.index) if sheet else None
    course = omicnets.load_time_course(cells, obs=obs, roots=roots)
    ordering = order_cells(course, find_starts(course, roots), method, None, 0)
    return ordering, ordering.pseudotime.set_axis(course.samples).loc[cells.index]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_runs_from_the_earliest_capture_or_from_the_root(method):
    cells = noisy(2 * AGE, AGE**2, np.sin(2 * AGE))
    ordering, forward = order(cells, method, time=AGE * 3.9 // 1)
    assert spearmanr(forward.mean(axis=1), AGE).statistic > 0.98
    expected = spearmanr(forward.mean(axis=1), AGE * 3.9 // 1).statistic
    assert ordering.agreement == {"all": pytest.approx(expected, abs=1e-4)}
    assert spearmanr(order(cells, method, ["c299"])[1].mean(axis=1), AGE).statistic < -0.98


@pytest.mark.parametrize("method", ["slingshot", "paga"])
def test_a_fork_gives_two_branches_that_share_the_trunk(method):
    side = np.arange(300) % 2 * 2 - 1
    ages = order(noisy(2 * AGE, side * np.maximum(3 * AGE - 1.2, 0)), method, ["c0"])[1]
    on = ages.notna().to_numpy()
    assert on.shape[1] == 2
    assert on[AGE < 0.25].all()
    late = AGE > 0.7
    assert (on[late].sum(axis=1) == 1).all()
    assert abs(np.corrcoef(on[late, 0], side[late])[0, 1]) == pytest.approx(1)


@pytest.mark.parametrize("method", ["phate", "diffusion", "paga"])
def test_captures_that_lie_apart_are_still_ordered(method):
    time = AGE * 2.99 // 1
    ages = order(noisy(AGE + time, AGE), method, time=time)[1].mean(axis=1)
    assert spearmanr(ages, time).statistic > 0.9


def test_phate_follows_a_bend_through_landmarks():
    age = np.linspace(0, 1, 1_200)
    ages = order(noisy(np.cos(2.5 * age), np.sin(2.5 * age)), "phate", ["c0"])[1]
    assert spearmanr(ages, age).statistic > 0.97


def test_each_condition_has_a_direction_of_its_own():
    condition, age = np.tile(["up", "down"], 150), AGE
    cells = noisy(np.where(condition == "up", age, -age), age / 5)
    ordering, _ = order(cells, "pca", time=age * 3.9 // 1, condition=condition)
    assert min(ordering.agreement.values()) > 0.9


def test_capture_time_stands_in_for_a_pseudotime_that_does_not_follow_it(capsys):
    ordering, ages = order(noisy(AGE, AGE**2), "auto", time=np.arange(300) % 3)
    assert ordering.methods == {"all": "capture time"}
    np.testing.assert_array_equal(ages["branch1"], np.arange(300) % 3 / 2)
    assert "capture time itself" in capsys.readouterr().err


@pytest.mark.parametrize("own_clusters", [False, True])
def test_slingshot_matches_the_r_package(outside_data, own_clusters):
    folder = outside_data / "slingshot-example"
    cells = pd.read_csv(folder / "cells.csv", index_col=0)
    expected = pd.read_csv(folder / "expected" / "pseudotime.csv", index_col=0)
    places, labels = cells[["dim1", "dim2"]].to_numpy(), cells["cluster"].to_numpy() - 1
    start = Start(int(expected["Lineage1"].argmin()), None)
    found = pd.DataFrame(slingshot(places, start, None if own_clusters else labels), cells.index)
    assert found.shape[1] == 2
    for _, lineage in expected.items():
        ours = found[found.loc[lineage.idxmax()].idxmax()]
        assert ours.corr(lineage) > 0.999
        assert (ours.isna() == lineage.isna()).mean() > 0.95
    distances = pd.read_csv(folder / "expected" / "cluster_distances.csv", index_col=0)
    np.testing.assert_allclose(
        cluster_distances(places, labels)[np.ix_(*[[0, 1, 2, 4, 3]] * 2)], distances
    )


def test_the_graph_has_umaps_weights():
    cells = np.random.default_rng(0).normal(size=(60, 3))
    distances = np.linalg.norm(cells[:, None] - cells, axis=2)
    directed = np.zeros((60, 60))
    for cell, row in enumerate(distances):
        near = np.argsort(row)[1:15]
        widths = np.geomspace(1e-3, 10, 100_000)[:, None]
        weights = np.exp(-(row[near] - row[near[0]]) / widths)
        directed[cell, near] = weights[abs(weights.sum(axis=1) - np.log2(15)).argmin()]
    expected = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(neighbour_graph(cells).toarray(), expected, atol=1e-3)


def test_connectivity_is_observed_over_expected_edges():
    path = sparse.csr_array(np.eye(6, k=1) + np.eye(6, k=-1))
    # The halves send out five edges each, of which 3 / 5 would cross by chance. One does.
    assert connectivity(path, np.arange(6) // 3)[0, 1] == pytest.approx(1 / 3)


def test_clusters_side_by_side_make_no_fork():
    linked = np.zeros((4, 4), dtype=bool)
    linked[[0, 1, 1], [1, 2, 3]] = True
    assert parting_lineages(linked, np.arange(4)).T.tolist() == [[1, 1, 0, 1], [1, 1, 1, 0]]
    linked[2, 3] = True
    assert parting_lineages(linked, np.arange(4)).T.tolist() == [[1, 1, 1, 1]]

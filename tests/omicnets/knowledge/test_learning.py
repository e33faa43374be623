"""What is learned from a known network, against refits, other libraries and planted truths."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

import omicnets
from omicnets.knowledge import self_check
from omicnets.knowledge.activities import Activities, filled_signs
from omicnets.knowledge.agreement import agreement
from omicnets.knowledge.features import Views, measure
from omicnets.knowledge.hiding import hidden_groups
from omicnets.knowledge.learning import learn
from omicnets.knowledge.ligands import find_ligands
from omicnets.knowledge.moments import Moments
from omicnets.knowledge.regulons import Regulons
from omicnets.knowledge.specific import flattened, principal_coordinates, unit_rows
from omicnets.knowledge.weighing import logistic_weights


@pytest.fixture(scope="module")
def course(regulons):
    return omicnets.load_time_course(regulons.inputs["data"], obs=regulons.inputs["obs"])


@pytest.fixture(scope="module")
def knowledge(regulons, course):
    return learn(course, regulons.known, course.genes, cofluctuation=False)


@pytest.fixture
def operons():
    """Profiles of 60 operons of three near-identical genes, and random edges into half of them."""
    random = np.random.default_rng(0)
    profiles = unit_rows(
        random.normal(size=(60, 12)).repeat(3, 0) + random.normal(0, 0.1, (180, 12))
    )
    edges = np.zeros((180, 4), np.float32)
    edges[np.arange(90), random.integers(4, size=90)] = 1
    return profiles, Regulons(edges, hidden_groups(profiles, edges.any(axis=1)))


def visible(regulons, gene):
    return np.setdiff1d(regulons.known, regulons.groups[gene])


def test_flattening_is_that_of_a_singular_value_decomposition():
    profiles = unit_rows(np.random.default_rng(0).normal(size=(30, 9)) * np.arange(1, 10))
    axes, sizes, _ = np.linalg.svd(profiles, full_matrices=False)
    expected, found = (
        unit_rows(axes * np.minimum(sizes, sizes[3])),
        flattened(principal_coordinates(profiles), 3),
    )
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-9)


def test_operons_are_hidden_whole_only_where_the_unknown_genes_lie_in_others(operons):
    profiles, regulons = operons
    whole = [
        {*range(gene // 3 * 3, gene // 3 * 3 + 3)} <= {*regulons.groups[gene]} for gene in range(90)
    ]
    assert np.mean(whole) > 0.95
    assert (regulons.groups[90:] == -1).all()
    scattered = hidden_groups(profiles, np.arange(180) % 3 > 0)
    assert (scattered[np.arange(180) % 3 > 0] >= 0).sum(axis=1).mean() < 1.2


@pytest.mark.parametrize("gene", [0, 41, 150])
def test_each_shortcut_equals_a_fit_without_the_group(operons, gene):
    profiles, regulons = operons
    seen, rate = visible(regulons, gene), regulons.rate[gene]
    edges, kernel = regulons.edges[seen], np.exp(3 * (profiles @ profiles[seen].T - 1))
    ridge = KernelRidge(alpha=1, kernel="precomputed").fit(kernel[seen], edges - rate)
    np.testing.assert_allclose(
        regulons.smoothed(profiles)[gene], ridge.predict(kernel[[gene]])[0] + rate, atol=1e-5
    )
    cosines = unit_rows(edges.T @ profiles[seen]) @ profiles[gene]
    np.testing.assert_allclose(
        regulons.with_activity(profiles, regulons.edges).correlation[gene], cosines, atol=1e-5
    )

    levels = profiles * 12**0.5
    own, of_all = levels[seen][edges[:, 0] > 0], (levels**2).mean(axis=0)
    mean, count = own.sum(axis=0) / (len(own) + 1), len(own)
    variance = (((own - mean) ** 2).sum(axis=0) + mean**2 + 4 * of_all) / (count + 4)
    spread = np.sqrt(variance * (count + 2) / (count + 1))
    ratio = stats.t.logpdf(levels[gene], 4, mean, spread) - stats.t.logpdf(
        levels[gene], 4, 0, np.sqrt(2 * of_all)
    )
    assert agreement(levels, regulons.edges, regulons.groups)[gene, 0] == pytest.approx(
        ratio.mean(), abs=1e-4
    )


def test_no_measure_of_a_gene_depends_on_its_own_known_edges(course, knowledge):
    views, edges = (
        Views.of(course.values, Moments.of(course), cofluctuation=False),
        knowledge.is_known[:, :6],
    )
    gene, own_gene = (
        int(edges.any(axis=1).argmax()),
        pd.Index(course.genes).get_indexer(knowledge.sources),
    )
    changed = edges.copy()
    changed[gene] = ~edges[gene]
    before, after = (
        list(measure(views, Regulons(own, knowledge.groups), own, own_gene))
        for own in (edges.astype("float32"), changed.astype("float32"))
    )
    for one, other in zip(before, after, strict=True):
        np.testing.assert_allclose(one.values[gene], other.values[gene], atol=1e-3)
    assert abs(before[0].values - after[0].values).max() > 0.1


def test_the_weights_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    columns, counts = random.normal(size=(300, 3)), random.uniform(1, 3, 300)
    labels = random.logistic(size=300) < columns @ [1, -2, 0]
    found = logistic_weights(
        columns, labels, offset=np.zeros(300), counts=counts, precision=np.ones(3)
    )
    reference = LogisticRegression(fit_intercept=False, tol=1e-9).fit(columns, labels, counts)
    np.testing.assert_allclose(found, reference.coef_[0], atol=1e-3)


def test_a_shuffle_keeps_every_degree():
    edges = np.random.default_rng(0).random((31, 7)) < np.linspace(0.1, 0.8, 7)
    for other in islice(self_check.shuffled(edges, np.random.default_rng(0)), 3):
        for axis in (0, 1):
            np.testing.assert_array_equal(other.sum(axis), edges.sum(axis))
        assert (other != edges).mean() > 0.2


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_the_share_of_known_edges_that_act_is_recovered(share):
    random = np.random.default_rng(0)
    is_known = random.random((4_000, 5)) < 0.1
    evidence = random.normal(size=is_known.shape) + 5 * is_known * (
        random.random(is_known.shape) < share
    )
    found = self_check.reliability(evidence, is_known, np.ones_like(is_known))
    assert found == pytest.approx(share, abs=0.05)


def test_hidden_targets_are_found_with_their_signs(regulons, course, knowledge):
    scores = pd.DataFrame(knowledge.probabilities(), course.genes, knowledge.sources)
    hidden = regulons.hidden.set_index("target")
    assert (scores.loc[hidden.index].idxmax(axis=1) == hidden["source"]).mean() > 0.9
    signs = pd.DataFrame(knowledge.signs, course.genes, knowledge.sources).stack()
    assert (signs[list(hidden["source"].items())].to_numpy() == hidden["sign"]).mean() > 0.9
    check = knowledge.check
    assert check.verdict == "useful"
    assert check.average_precision > 0.6 > 2 * check.out_degree


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_sources_are_useless(regulons, course, seed):
    sources = np.random.default_rng(seed).permutation(regulons.truth["source"])
    check = learn(course, regulons.truth.assign(source=sources), [], cofluctuation=False).check
    assert check.verdict == "useless"
    assert "useless" in check.describe()


def test_an_activity_replaces_only_an_mrna_that_says_less(regulons, course, knowledge):
    assert knowledge.through_activity.tolist() == [False] * 2 + [True] * 4
    table = knowledge.activities.over_time(course)
    found = table.pivot(index=["condition", "time"], columns="regulator", values="activity")
    assert (found.set_axis(regulons.activity.index).corrwith(regulons.activity) > 0.9).all()


def test_an_activity_is_a_shrunk_weighted_mean_that_passes_over_gaps():
    activities = Activities(["R"], np.array([[1.0], [-0.5], [0.0]]))
    mean, error = activities.of(np.array([[2, -2, 9], [2, np.nan, 9], [2, 4, 9]]))
    np.testing.assert_allclose(mean[:, 0], [3 / 2.5, 2 / 2, 0])
    # The scatter is that of the targets, and of one more that has a variance of 1 around 0.
    np.testing.assert_allclose(error[[0, 2], 0] ** 2 * 2.5, [7 / 2.5 - 1.2**2, 13 / 2.5])


def test_an_unsigned_repressor_is_active_when_its_mrna_is_high():
    profiles = unit_rows(np.array([[1.0, 0], [1, 0.1], [1, -0.1], [-1, 0]]))
    edges, unsigned = np.ones((4, 1)), np.zeros((4, 1))
    assert filled_signs(edges, unsigned, profiles, -profiles[:, :1])[:, 0].tolist() == [
        -1,
        -1,
        -1,
        1,
    ]
    assert filled_signs(edges, unsigned, profiles, unsigned)[:, 0].tolist() == [1, 1, 1, -1]


def test_a_knocked_out_target_is_in_no_activity(regulons, course):
    found = learn(course, regulons.known, [], cofluctuation=False, knocked_out=["g00"])
    assert not found.activities.loadings[course.genes.index("g00")].any()


def test_a_ligand_is_found_through_a_binding_curve_at_other_times(regulons, course, knowledge):
    index = pd.MultiIndex.from_frame(regulons.inputs["obs"][["condition", "time"]])
    noise = np.random.default_rng(0).normal(size=len(index))
    levels = pd.DataFrame(
        {"ligand": np.exp(-3 * regulons.activity["R4"].to_numpy()), "other": noise}, index
    )
    best = find_ligands(knowledge.activities, course, levels.drop([3, 7], level="time")).iloc[0]
    assert (best["metabolite"], best["regulator"], best["times"]) == ("ligand", "R4", 28)
    assert best["correlation"] < -0.85


def test_changes_never_cross_from_one_branch_to_another(course):
    age = np.arange(32.0)
    branches = np.c_[np.where(age < 20, age, np.nan), np.where(age >= 10, age, np.nan)]
    moments = Moments.of(
        replace(course, pseudotime=branches, branches=["x", "y"], condition=np.full(32, "a"))
    )
    np.testing.assert_allclose(moments.changes(age[:, None])[:, 0], [10, 11])

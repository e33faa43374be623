import numpy as np
import pandas as pd
import pytest

from minie_jax.model.edges import EMPTY
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.options import Options
from minie_jax.problem.edge_prior import choose_candidates
from minie_jax.problem.expression import counts_molecules, group_means, zero_weights
from minie_jax.problem.knockouts import read_knockouts
from minie_jax.problem.time_grid import lay_out
from omicnets import InputError, load_time_course

GROUP = np.repeat(np.arange(6), 400)


def course_of(cells=None, pseudotime=None, **columns):
    table = pd.DataFrame(columns, index=None if cells is None else range(cells))
    table[["A", "B", "C"]] = np.random.default_rng(0).random((len(table), 3))
    return load_time_course(table, pseudotime=pseudotime)


def weighted_means(values):
    weights = np.where(values == 0, zero_weights(values, GROUP, Hyperparameters())[GROUP], 1)
    return group_means(values, GROUP, weights)[:, 0]


def test_dropouts_are_discounted_and_true_zeros_are_not():
    random = np.random.default_rng(0)
    on = random.random(2400) < np.array([0, 0, 0.5, 1, 1, 1])[GROUP]
    values = (on * random.normal(2, 0.1, 2400))[:, None]
    truth = values.reshape(6, -1).mean(axis=1)
    np.testing.assert_allclose(weighted_means(values), truth)
    dropped = values * (random.random((2400, 1)) > 0.4)
    assert abs(dropped.reshape(6, -1).mean(axis=1) - truth).max() > 0.7
    np.testing.assert_allclose(weighted_means(dropped), truth, atol=0.12)


def test_the_course_of_sparse_counts_keeps_its_shape():
    rates = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5])
    values = np.log1p(np.random.default_rng(0).poisson(rates[GROUP]))[:, None]
    assert np.corrcoef(weighted_means(values), rates)[0, 1] > 0.97


def test_molecule_counts_are_recognised_through_any_normalisation():
    random = np.random.default_rng(0)
    counts = random.poisson(0.5, (200, 50))
    assert counts_molecules(np.log2(1 + 1e4 * counts / counts.sum(axis=1, keepdims=True)))
    assert not counts_molecules((counts > 0) * random.gamma(2, size=counts.shape).round(3))


def test_uneven_captures_are_subdivided_within_each_condition():
    course = course_of(
        time=np.repeat([0, 3, 12, 0, 6], 10), condition=np.repeat(["a", "b"], [30, 20])
    )
    layout = lay_out(course, Options(), bulk=False)
    np.testing.assert_allclose(layout.time, [0, 1, 2, 3, 6, 9, 12, 0, 2, 4, 6])
    np.testing.assert_allclose(layout.time[layout.node], course.time[layout.sample])
    np.testing.assert_allclose(layout.at_nodes(course.time[:, None])[:, 0], layout.time)
    assert 6 not in layout.start


def test_bulk_samples_need_saying():
    course = course_of(time=[0, 0, 1, 5, 5, 5])
    assert np.bincount(lay_out(course, Options(), bulk=True).node).tolist() == [2, 1, 3]
    with pytest.raises(InputError, match="--bulk"):
        lay_out(course, Options(), bulk=False)


def test_a_trunk_that_two_branches_share_counts_once():
    age, fate = np.linspace(0, 1, 600), np.arange(600) % 2
    order = pd.DataFrame({b: np.where((age < 0.5) | (fate == b), age, np.nan) for b in (0, 1)})
    layout = lay_out(course_of(600, pseudotime=order), Options(), bulk=False)
    repeated = layout.start[layout.repeated_intervals()]
    assert set(layout.series[repeated]) == {1}
    assert layout.time[repeated + 1].max() == pytest.approx(0.5, abs=0.04)
    assert (np.diff(layout.time)[layout.start] > 0).all()


def prior_of(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "probability"])


def test_regulators_and_prior_edges():
    prior = prior_of(("a", "B", 0), ("C", "A", 1), ("m", "C", 0.9))
    candidates = choose_candidates(course_of(time=[0, 1, 2]), ["m"], ["A"], prior, Options())
    assert candidates.sources == {"A": "gene", "C": "gene", "m": "metabolite"}
    assert candidates.listed.astype(int).tolist() == [[0, 1, 1], [1, 0, 1], [1, 0, 1]]
    assert candidates.pinned(1).tolist() == [[1, EMPTY], [EMPTY, EMPTY], [EMPTY, EMPTY]]
    assert candidates.log_odds()[1, :, 0].tolist() == [-np.inf] * 2
    assert np.exp(candidates.log_odds()[2, :, 2]).sum() == pytest.approx(9)


@pytest.mark.parametrize(
    ("metabolites", "prior", "message"),
    [
        ([], prior_of(("A", "B", 90)), "Give one from 0 to 1"),
        ([], prior_of(("A", "B", 0.2), ("A", "B", 0.3)), "two probabilities for A -> B"),
        ([], prior_of(("A", "B", 1)).iloc[:, :2], "needs a column 'probability'"),
        (["m"], prior_of(("A", "m", 1)), "no edge from a known source"),
        (["A"], None, "stand for two things"),
    ],
)
def test_contradictory_knowledge_is_refused(metabolites, prior, message):
    with pytest.raises(InputError, match=message):
        choose_candidates(course_of(time=[0, 1, 2]), metabolites, None, prior, Options())


def test_knockouts_are_matched_by_name():
    course = course_of(time=[0, 1, 2] * 2, condition=["mutant"] * 3 + ["wt"] * 3)
    assert read_knockouts(course, {"Mutant": "b"}).to_numpy().tolist() == [[0, 1, 0], [0, 0, 0]]
    with pytest.raises(InputError, match=r"did you mean mutant\?"):
        read_knockouts(course, {"mutnat": "B"})


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nA,B,1\nA,C,1",
        "source,target,weight,PMID\nA,B,1,7\nA,C,-1,8",
        "source,target,score\nA,B,0.9\nA,C,0.4",
        "A,B,1\nA,C,1",
    ],
)
def test_a_sign_or_a_strength_is_no_prior_probability(tmp_path, text):
    def chosen(text):
        (tmp_path / "prior.csv").write_text(text)
        return choose_candidates(
            course_of(time=[0, 1, 2]), [], None, tmp_path / "prior.csv", Options()
        )

    with pytest.raises(InputError, match="may be a sign or a strength"):
        chosen(text)
    assert chosen("A,B,1\nA,C,0.4").probability[1:, 0].tolist() == [1, 0.4]

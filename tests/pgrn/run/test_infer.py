import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import omicnets
import pgrn
from omicnets import InputError

TRUE = {("a", "b"): 1, ("b", "c"): -1, ("c", "d"): 1}
TRUTH = pd.DataFrame([*TRUE], columns=["source", "target"])
QUICK = {"nulls": 0, "resamples": 0, "quiet": True}


def by_pair(network):
    return network.edges.set_index(["source", "target"])


@pytest.fixture(scope="module")
def result(cascade):
    return pgrn.infer(cascade[0], pseudotime=cascade[1], quiet=True)


def test_the_default_finds_the_cascade_with_its_signs(result):
    edges = by_pair(result.network)
    assert edges["sign"].head(3).to_dict() == TRUE
    assert (edges["stability"].head(3) >= 0.7).all()
    assert edges["stability"].tail(15).mean() < 0.1
    assert edges["fdr"].is_monotonic_increasing
    assert 0 < len(found := edges.query("fdr <= 0.1")) <= 4
    assert not {"rise", "wave"} & set(found.index.to_frame().stack())


def test_directions_come_from_time(cascade):
    data, age = cascade
    backward = by_pair(pgrn.infer(data, pseudotime=-age, **QUICK).network)["score"]
    assert all(backward[target, source] > backward[source, target] for source, target in TRUE)
    shuffled = pgrn.infer(data, pseudotime=age.set_axis(np.roll(age.index, 1)), **QUICK)
    assert (shuffled.network.edges["score"] == 0).mean() > 0.8
    assert any("Check the order" in note.text for note in shuffled.notes)


def test_order_container_and_units_change_nothing(cascade, result):
    data, age = cascade
    mixed = data.sample(frac=1, random_state=0).iloc[:, ::-1]
    before = mixed.copy()
    cells = anndata.AnnData(sparse.csr_matrix(mixed), obs=mixed[[]], var=mixed.T[[]])
    for source in (mixed.T, cells):
        again = pgrn.infer(source, pseudotime=np.exp(age), quiet=True)
        pd.testing.assert_frame_equal(again.network.edges, result.network.edges)
    pd.testing.assert_frame_equal(mixed, before)


def test_gaps_drop_no_edge(cascade, result):
    data, age = cascade
    gappy = data.mask(np.random.default_rng(0).random(data.shape) < 0.15)
    gappy.loc[age.between(0.8, 0.9), "rise"] = np.nan
    for preset in ("paper", "default"):
        edges = by_pair(pgrn.infer(gappy, pseudotime=age, preset=preset, **QUICK).network)
        assert np.isfinite(edges["score"]).sum() == 30
    assert edges["sign"][list(TRUE)].to_dict() == TRUE
    # The right value is 1. Leaving out 15% of the cells altogether gives about 0.98.
    assert edges["score"].corr(by_pair(result.network)["score"], method="spearman") > 0.9


def test_only_listed_regulators_are_sources(cascade):
    data, age = cascade
    edges = pgrn.infer(data, pseudotime=age, regulators=["C", "b", "wave"], **QUICK).network.edges
    assert set(edges["source"]) == {"b", "c", "wave"}
    assert len(edges) == 3 * 5
    assert edges.query("target == 'd'")["source"].iloc[0] == "c"


def test_all_regulators_are_the_default(cascade):
    data, age = cascade
    plain, every = (pgrn.infer(data, pseudotime=age, regulators=r, **QUICK) for r in (None, "all"))
    assert every.network.edges.equals(plain.network.edges)


def test_the_papers_signs_are_those_of_the_precision_matrix(cascade):
    data, age = cascade
    edges = by_pair(pgrn.infer(data, pseudotime=age, preset="paper", quiet=True).network)
    precision = np.linalg.inv(data.corr())
    partial = -precision / np.sqrt(np.outer(*[precision.diagonal()] * 2))
    clear = pd.DataFrame(partial, data.columns, data.columns).stack()[edges.index]
    clear = clear[abs(clear) > 0.1]
    assert len(clear) > 10
    assert (edges["sign"][clear.index] == np.sign(clear)).all()


def test_an_edge_of_one_stage_is_found_in_that_stage():
    random, age = np.random.default_rng(0), pd.Series(np.linspace(0, 1, 1_200))
    waves = np.sin(np.outer(age, [23, 31, 37, 43, 29]))
    late = np.roll(waves[:, :2], 72, axis=0)
    data = pd.DataFrame(np.c_[waves, np.where(age < 0.5, *late.T)], columns=[*"abcde", "y"])
    data += random.normal(0, 0.3, data.shape)
    stages = pgrn.infer(data, pseudotime=age, stages=2, **QUICK).stages
    assert [stage.edges.query("target == 'y'")["source"].iloc[0] for stage in stages] == ["a", "b"]


def test_cross_validation_prefers_a_penalty_when_regulators_are_redundant():
    random, age = np.random.default_rng(0), pd.Series(np.linspace(0, 1, 1_000))
    strong, weak = np.sin(22 * age), np.sin(30 * age)
    data = pd.DataFrame({f"copy{n}": strong for n in range(4)} | {"weak": weak})
    data = data.assign(**{f"y{n}": np.roll(strong + weak * 0.7, 60) for n in range(9)})
    data += random.normal(0, 0.1, data.shape)
    options = {"divergence": "distance-correlation", "regulators": data.columns[:5], **QUICK}
    result = pgrn.infer(data, pseudotime=age, lambda_="cv", **options)
    errors = result.penalties.set_index("lambda")["prediction_error"]
    assert result.record["diagnostics"]["lambda"] == errors.idxmin() > 0
    assert "weak" in result.network.edges.query("target == 'y0'")["source"].head(3).tolist()


def test_a_reference_chooses_the_penalty_that_scores_best_on_it(cascade):
    data, age = cascade
    result = pgrn.infer(data, pseudotime=age, preset="paper", reference=TRUTH, quiet=True)
    scores = omicnets.score(result.network, TRUTH, sources=[*"abc"], targets=[*"abcd"], quiet=True)
    assert scores.auroc == pytest.approx(result.penalties["auroc"].max())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pseudotime": None}, "--root"),
        ({"pseudotime": "pca", "obs": "one time"}, "Nothing tells where the course begins"),
        ({"pseudotime": "monocle"}, "slingshot"),
        ({"pseudotime": "pca", "root": "cel7"}, "did you mean cell7"),
        ({"pseudotime": "pca", "root": ["cell1", "cell2"]}, "one for each"),
        ({"root": "cell1"}, "Drop --root"),
        ({"pseudotime": "phate", "root": "cell1", "clusters": "x"}, "Only slingshot"),
        ({"divergence": "dcor"}, "distance-correlation"),
        ({"lambda_": "best"}, "or cv"),
        ({"lambda_": -1}, "or cv"),
        ({"lambda_": 1, "reference": TRUTH}, "only to choose"),
        ({"window": 2.5}, "whole cells"),
        ({"lag": 599}, "too few"),
        ({"lag": 400}, "--resamples 0"),
        ({"regulators": ["nobody"]}, "none of its regulators"),
        ({"genes": ["a"]}, "two genes"),
    ],
)
def test_bad_input_names_its_remedy(cascade, options, message):
    data, age = cascade
    if "obs" in options:
        options = options | {"obs": pd.DataFrame({"time": 0}, data.index)}
    with pytest.raises(InputError, match=message):
        pgrn.infer(data, **{"pseudotime": age} | options, quiet=True)


def test_weights_cannot_be_negative_and_pairs_are_limited(cascade):
    data, age = cascade
    with pytest.raises(InputError, match="cannot be negative"):
        pgrn.infer(data - 2, pseudotime=age, divergence="forward-kl", quiet=True)
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 5_001)), age.index[:30])
    with pytest.raises(InputError, match="--regulators"):
        pgrn.infer(wide, pseudotime=age[:30], quiet=True)


@pytest.mark.parametrize(("network", "least"), [("dyn-LI", 0.7), ("dyn-BFC", 0.85)])
def test_beeline(outside_data, network, least):
    folder = outside_data / "beeline" / network / "3"
    result = pgrn.infer(
        folder / "ExpressionData.csv.gz", pseudotime=folder / "PseudoTime.csv", **QUICK
    )
    assert omicnets.score(result.network, folder / "refNetwork.csv").average_precision > least

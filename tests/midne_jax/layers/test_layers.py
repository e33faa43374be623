from itertools import combinations

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import midne_jax
from midne_jax.layers import fisher, pairs
from omicnets import InputError


def frame(values):
    return pd.DataFrame(values, [f"g{at:02}" for at in range(len(values))]).add_prefix("s")


def layer(matrix, kind, **options):
    edges = midne_jax.layer(matrix, kind=kind, quiet=True, **options)
    return edges.set_index(["source", "target"]).sort_index()


@pytest.fixture(scope="module")
def levels():
    random = np.random.default_rng(0)
    values = random.normal(size=(40, 3)) @ random.normal(size=(3, 80)) / 2
    return frame((values + random.normal(size=values.shape)).round(1).astype(np.float32))


@pytest.fixture
def uneven_blocks(monkeypatch):
    monkeypatch.setattr(pairs, "_FEWEST_ROWS", 17)
    monkeypatch.setattr(pairs, "_MOST_ROWS", 17)


@pytest.mark.parametrize(
    ("kind", "test", "gaps"),
    [
        ("expression", stats.pearsonr, 0),
        ("protein", stats.spearmanr, 0),
        ("expression", stats.pearsonr, 0.2),
    ],
)
def test_correlations_pass_benjamini_hochberg_as_in_scipy(levels, kind, test, gaps, uneven_blocks):
    data = levels.mask(np.random.default_rng(1).random(levels.shape) < gaps).astype(float)
    tests = {
        pair: tuple(test(*data.loc[list(pair)].dropna(axis=1).to_numpy()))
        for pair in combinations(data.index, 2)
    }
    expected = pd.DataFrame(tests, ["r", "p"]).T
    expected = expected[stats.false_discovery_control(expected["p"]) < 0.05]
    found = layer(data, kind, preset="paper")["weight"]
    assert 100 < len(found) < 600
    assert found.to_dict() == pytest.approx(expected["r"].to_dict(), abs=1e-6)
    strong = layer(data, kind, preset="paper", min_correlation=0.45)
    assert list(strong.index) == list(expected.index[abs(expected["r"]) > 0.45])


def test_fisher_p_values_are_scipys():
    random = np.random.default_rng(0)
    a, b = np.c_[random.integers(1, 60, (2, 60)), [[30, 30], [30, 1]]]
    both = random.integers(np.maximum(a + b - 60, 0), np.minimum(a, b) + 1)
    tables = np.array([[both, a - both], [b - both, 60 - a - b + both]]).T
    with jax.enable_x64(True):
        found = fisher.p_values(a, b, both, 60)
    np.testing.assert_allclose(found, [stats.fisher_exact(t).pvalue for t in tables], rtol=1e-9)


def test_events_need_bonferroni_the_post_hoc_test_and_an_excess(levels, uneven_blocks):
    events = (
        levels.iloc[:30] + 2 * levels.iloc[[0, 1, 2] * 10].to_numpy()
        > np.linspace(-2, 2, 30)[:, None]
    ).astype(int)
    events.loc["g29"] = 1 - events.loc["g15"]
    expected, exclusive = {}, 0
    for one, other in combinations(events.index, 2):
        table = stats.contingency.crosstab(events.loc[one], events.loc[other]).count
        p, chance = stats.fisher_exact(table).pvalue, stats.contingency.expected_freq(table)[1, 1]
        post_hoc = stats.chisquare([table[1, 1], 80 - table[1, 1]], [chance, 80 - chance]).pvalue
        exclusive += p * 435 < 0.05 and table[1, 1] < chance
        if p * 435 < 0.05 and table[1, 1] > chance and 4 * post_hoc < 0.05:
            expected[one, other] = stats.chi2_contingency(table, correction=False).statistic, p
    found = layer(events, "binary", preset="paper")
    assert exclusive
    assert len(found) > 10
    assert list(found.index) == list(expected)
    np.testing.assert_allclose(found, list(expected.values()), rtol=1e-5)
    assert list(layer(events, "binary").index) == list(expected)


@pytest.mark.parametrize("kind", ["expression", "protein", "methylation"])
def test_the_default_links_modules_and_not_the_broad_pattern(cohort, kind):
    found = layer(cohort[kind], kind)
    edges = found.index.to_frame().map(lambda gene: int(gene[1:].split("G")[0]))
    shown = {"expression": range(1, 7), "protein": range(5, 11), "methylation": range(10, 13)}[kind]
    edges = edges[edges["source"].isin(shown)]
    weights = found["weight"][edges.index]
    assert np.average(edges["source"] == edges["target"], weights=weights) > 0.9


def test_every_scale_and_order_gives_the_same_layer(cohort):
    beta = cohort["methylation"].set_index("gene").clip(0.01, 0.99) + 0.0004
    calls = cohort["copy_number"].set_index("gene")
    forms = {
        "methylation": [
            beta,
            beta - 0.5,
            100 * beta,
            np.log2(beta / (1 - beta)),
            beta.iloc[::-1, ::-1],
        ],
        "deletion": [calls, calls + 2, calls * 0.45],
    }
    for kind, (first, *others) in forms.items():
        expected = layer(first, kind)
        for other in others:
            pd.testing.assert_frame_equal(layer(other, kind), expected)


def test_positions_drop_the_pairs_on_one_arm(cohort):
    arms = cohort["positions"].set_index("gene")["arm"]
    bands = pd.DataFrame(
        {"Symbol": arms.index, "Chromosome": "chr" + arms.str[:-1], "Band": arms.str[-1] + "21.3"}
    )

    def on_one_arm(**options):
        edges = layer(cohort["copy_number"], "amplification", **options).index.to_frame()
        return (edges["source"].map(arms) == edges["target"].map(arms)).mean()

    assert on_one_arm() > 0.5
    assert on_one_arm(positions=cohort["positions"]) == 0
    assert on_one_arm(positions=bands.reset_index(drop=True), preset="paper") == 0


def test_a_block_of_identical_genes_has_no_hubs_and_small_shares():
    events = np.random.default_rng(0).random((2, 100)) < 0.4
    edges = layer(frame(events[[0] * 96 + [1] * 3] * 1), "binary", neighbours=5)
    assert edges.index.to_frame().stack().value_counts().max() <= 15
    assert sorted(edges["share"].unique()) == pytest.approx([1 / 95, 1 / 2], rel=1e-4)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x, {"kind": "binary"}, "only 0 and 1"),
        (lambda x: x.abs().round().clip(0, 2), {"kind": "deletion"}, "scale is unclear"),
        (lambda x: x.abs() + 2, {"kind": "methylation"}, "--scale"),
        (lambda x: x.iloc[:, :3], {"kind": "protein"}, "--features-in"),
        (lambda x: x.iloc[[0, 0, 1]], {"kind": "protein"}, "repeated"),
        (lambda x: x, {"kind": "protein", "min_correlation": 0.99}, "no two"),
        (lambda x: x, {"kind": "protein", "min_together": 3}, "no use for"),
        (lambda x: x, {"kind": "rna"}, "Choose from"),
    ],
)
def test_bad_input_names_its_remedy(levels, change, options, message):
    with pytest.raises(InputError, match=message):
        midne_jax.layer(change(levels), quiet=True, **options)


def test_the_proteome_gives_the_papers_edges(outside_data):
    file = outside_data / "brca" / "proteome.tsv.gz"
    edges = midne_jax.layer(file, kind="protein", preset="paper", min_correlation=0.5, quiet=True)
    assert (len(edges), len({*edges["source"], *edges["target"]})) == (2_008_006, 7_430)


def test_corrections_and_chosen_genes_follow_scipy():
    values = np.random.default_rng(0).normal(size=(30, 20)) + np.linspace(0, 4, 20)
    table = pd.DataFrame(values.astype(np.float32)).rename(index="g{:02}".format)
    p = stats.pearsonr(values[:25, None], values[None, :25], axis=-1).pvalue[np.triu_indices(25, 1)]
    options = {"kind": "expression", "genes": table.index[:25], "quiet": True}
    for correction, limit in [("none", 0.05), ("bonferroni", 0.05 / 300)]:
        layer = midne_jax.layer(table, preset="paper", correction=correction, **options)
        assert len(layer) == (p < limit).sum()
    strong = midne_jax.filter_edges(layer, low=-0.8, high=0.8, outside=True)
    assert 0 < len(strong) == (layer["weight"].abs() > 0.8).sum() < len(layer)
    events = midne_jax.preprocess(table.rank(axis=1) / 20, kind="methylation", threshold=0.52)
    assert (events.sum(axis=1) == 10).all()

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from minie_jax.metabolism.edges import mapping_table
from minie_jax.metabolism.mapping import fit_mapping, made_causal, ridge_by_leave_one_out
from minie_jax.metabolism.measurements import Metabolites, read_metabolites
from minie_jax.metabolism.reactions import read_reactions
from minie_jax.model.hyperparameters import Hyperparameters
from omicnets import InputError, load_time_course

POINTS = pd.MultiIndex.from_product([["a", "b"], np.arange(7.0)], names=["condition", "time"])


def fit_causal(measured, genes, reactions):
    return made_causal(fit_mapping(measured, genes, reactions), genes, reactions, Hyperparameters())


def links(*pairs):
    """Read g>m as a link of unknown direction, g+>m as a maker, and g->m as a user."""
    ends = [re.fullmatch(r"(\w+)([+-]?)>(\w+)", pair).groups() for pair in pairs]
    rows = [(s, t, {"+": 1, "-": -1, "": 0}[sign], s) for s, sign, t in ends]
    return pd.DataFrame(rows, columns=["source", "target", "sign", "enzyme"])


@pytest.fixture
def genes():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(14, 2)) * [1, 40], POINTS, ["g", "h"])


def test_ridge_matches_refitting_without_each_point():
    random = np.random.default_rng(0)
    x, group = random.normal(size=(12, 5)), np.arange(12) % 2
    y = x[:, 0] + 3 * group + random.normal(0, 0.7, 12)
    design = np.c_[x, 1e5 * np.eye(2)[group]]  # so large that their penalty is nil

    def fitted(penalty, rows):
        return Ridge(penalty, fit_intercept=False, solver="svd").fit(design[rows], y[rows])

    def held_out_error(penalty):
        left_out = [fitted(penalty, np.arange(12) != n).predict(design)[n] for n in range(12)]
        return ((left_out - y) ** 2).sum()

    weights, penalty, _ = ridge_by_leave_one_out(x, y, group)
    assert penalty == min(np.logspace(-6, 2, 17), key=held_out_error)
    np.testing.assert_allclose(weights, fitted(penalty, np.arange(12)).coef_[:5], atol=1e-6)


def test_gamma_follows_a_pathway_with_an_offset_for_each_condition(genes):
    first = 2 * genes["g"] + np.repeat([0, 5], 7)
    levels = pd.DataFrame({"m": first, "n": 0.5 * first - 0.1 * genes["h"] + np.repeat([1, -3], 7)})
    levels.iloc[3, 1] = np.nan
    mapping = fit_mapping(Metabolites(levels), genes, links("g>m", "m>n", "h>n"))
    np.testing.assert_allclose(mapping.gamma, [[2, 0], [1, -0.1]], atol=1e-3)
    offsets = mapping.unmapped(np.array(["a", "b"]), np.array([2.5, 99]), genes[[]])
    np.testing.assert_allclose(offsets, [[0, 1], [5, -0.5]], atol=1e-2)
    assert (mapping.fit["r2"] > 0.999).all()


@pytest.mark.parametrize("reactions", [None, links("g>m")])
def test_a_metabolite_that_genes_do_not_explain_follows_its_measurements(genes, reactions):
    levels = pd.DataFrame({"m": np.sin(np.arange(14.0))}, POINTS)
    mapping = fit_mapping(Metabolites(levels), genes, reactions)
    assert mapping.fit.loc["m", "r2"] < 0.3
    np.testing.assert_allclose(genes @ mapping.gamma.T + mapping.rest, levels, atol=1e-12)


@pytest.mark.parametrize("fit", [fit_mapping, fit_causal])
def test_metabolites_that_copy_each_other_do_not_blow_gamma_up(genes, fit):
    level = genes["g"] + np.random.default_rng(1).normal(0, 0.3, 14)
    measured = Metabolites(pd.DataFrame({"m": level, "n": level}))
    mapping = fit(measured, genes, links("g>m", "m>n", "n>m"))
    assert abs(mapping.gamma).max().max() < 2


def test_the_posterior_finds_the_pathway_and_rules_a_decoy_out(genes):
    first = 2 * genes["g"] + np.repeat([0, 5], 7)
    levels = pd.DataFrame({"m": first, "n": 0.5 * first - 0.1 * genes["h"]})
    reactions = links("g+>m", "h>m", "m+>n", "h>n")
    mapping = fit_causal(Metabolites(levels), genes, reactions)
    np.testing.assert_allclose(mapping.gamma, [[2, 0], [1, -0.1]], atol=5e-3)
    table = mapping_table(mapping).set_index(["source", "target"])
    assert (table.loc[[("g", "m"), ("m", "n"), ("h", "n")], "probability"] > 0.99).all()
    assert table.loc[("h", "m"), "probability"] < 0.1
    assert table.loc[("h", "n"), ["sign", "known_sign"]].tolist() == [-1, 0]
    assert table.loc[("g", "n"), ["probability", "sign"]].tolist() == [0, 1]  # only through m


def test_a_product_that_represses_its_enzyme_does_not_turn_its_sign(genes):
    measured = Metabolites(pd.DataFrame({"m": 5 - genes["g"]}))
    assert fit_causal(measured, genes, links("g>m")).gamma.loc["m", "g"] < -0.9
    mapping = fit_causal(measured, genes, links("g+>m"))
    assert (mapping.links.weights >= 0).all()
    assert mapping.links.unexplained[0] > 0.9


def test_a_substrate_that_piles_up_does_not_turn_it_either(genes):
    substrate = genes["h"] / 40 - 3 * genes["g"]
    levels = pd.DataFrame({"m": substrate, "n": substrate + genes["g"]})
    reactions = links("g->m", "h+>m", "g+>n", "m+>n")
    mapping = fit_causal(Metabolites(levels), genes, reactions)
    assert all(gamma[0, 0] < 0 <= gamma[1, 0] for gamma in mapping.links.gammas(genes.columns))


@pytest.fixture
def course(motif):
    return load_time_course(motif.expression, obs=motif.samples)


def test_each_form_of_the_metabolite_table_reads_alike(motif, course, tmp_path):
    table, expected = motif.metabolites, read_metabolites(motif.metabolites, course).samples
    table[["M2", "condition", "M1", "time"]].iloc[::-1].to_csv(tmp_path / "m.csv", index=False)
    for form in [
        tmp_path / "m.csv",
        table.set_index(["condition", "time"]),
        table.assign(Replicate=1),
    ]:
        pd.testing.assert_frame_equal(read_metabolites(form, course).samples, expected)

    by_id = table.rename(index="bulk{}".format)
    sheet = pd.concat([motif.samples, by_id[["time", "condition"]]])
    course = load_time_course(motif.expression, obs=sheet)
    for form in [by_id[["M1", "M2"]], by_id[["M1", "M2"]].T]:
        pd.testing.assert_frame_equal(read_metabolites(form, course).samples, expected)


@pytest.mark.parametrize("labels", [["ctl", "trt"], [0, 1]])
def test_the_label_of_metaboanalyst_is_no_metabolite(motif, tmp_path, labels):
    by_id = motif.metabolites.rename(index="bulk{}".format)
    course = load_time_course(
        motif.expression, obs=pd.concat([motif.samples, by_id[["time", "condition"]]])
    )
    table = by_id.assign(Label=np.resize(labels, len(by_id)))[["Label", "M1", "M2"]]
    for form in (table, table.astype(object).T):
        form.to_csv(tmp_path / "m.csv", index_label="Sample")
        assert read_metabolites(tmp_path / "m.csv", course).names == ["M1", "M2"]


def test_a_metabolite_rises_from_below_detection(motif, course):
    table = motif.metabolites
    table = table.assign(induced=np.where(table["time"] > 0, "5", "<LOD"))
    levels = read_metabolites(table, course).samples["induced"].groupby("time").mean()
    assert levels.tolist() == [2.5] + [5] * (len(levels) - 1)


@pytest.mark.parametrize("name", ["Citric acid", "cellobiose", "NO"])
def test_a_metabolite_in_the_first_column_is_not_taken_for_an_id(motif, course, name):
    table = motif.metabolites[["M1", "time", "condition"]].rename(columns={"M1": name})
    assert read_metabolites(table, course).names == [name]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="time"), "needs a column 'time'"),
        (lambda table: table.drop(columns="condition"), "no column 'condition'"),
        (lambda table: table.assign(condition="other"), "none of its conditions"),
        (lambda table: table.assign(time=table["time"] * 24), "Give both in one unit"),
    ],
)
def test_metabolites_that_cannot_be_placed_are_refused(motif, course, change, message):
    with pytest.raises(InputError, match=message):
        read_metabolites(change(motif.metabolites), course)


def test_reactions_are_matched_and_counted_once():
    given = links("G>M", "g>m", "m>m", "unknown>m", "g>unknown")[["source", "target"]]
    pd.testing.assert_frame_equal(
        read_reactions(given, ["g"], ["m"])[0], links("g>m"), check_dtype=False
    )


def test_a_table_gives_signs_in_words_and_gene_rules():
    rows = [
        ("(a and b) or c", "m", "produces"),
        ("a AND unmeasured", "n", "-"),
        ("Leucine or isoleucine", "m", "+1"),
        ("c", "n", "makes"),
        ("c", "n", "uses"),
        ("m", "n", ""),
    ]
    given = pd.DataFrame(rows, columns=["source", "target", "sign"])
    found, _ = read_reactions(given, [*"abc"], ["m", "n", "Leucine or isoleucine"])
    assert found.to_numpy().tolist() == [
        ["Leucine or isoleucine", "m", 1, "Leucine or isoleucine"],
        ["a", "m", 1, "a + b"],
        ["a", "n", -1, "a"],
        ["b", "m", 1, "a + b"],
        ["c", "m", 1, "c"],
        ["c", "n", 0, "c"],
        ["m", "n", 0, "m"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,sign\na,m,1\nb,m,-1\nn,m,raises\n",
        "source,target,sign\n(a),m,make\nb,m,lowers\nb,m,\na and n,m,+\n",
        "source,target,weight\na,m,2\nb,m,-1\nn,m,0.5\n",
        "a,m,1\nb,m,-1\nn,m,1\n",
    ],
)
def test_each_way_to_write_signs_reads_alike(tmp_path, text):
    (tmp_path / "reactions.csv").write_text(text)
    found, _ = read_reactions(tmp_path / "reactions.csv", [*"ab"], [*"mn"])
    pd.testing.assert_frame_equal(found, links("a+>m", "b->m", "n+>m"), check_dtype=False)


def test_a_sign_that_is_not_understood_is_named():
    given = pd.DataFrame({"source": [*"ab"], "target": "m", "sign": ["makes", "substrate"]})
    with pytest.raises(InputError, match=r"'substrate'\. Write 1"):
        read_reactions(given, [*"ab"], ["m"])


def test_a_link_without_evidence_is_unlikely_and_has_no_sign(genes):
    levels = pd.DataFrame({"m": [1, *[np.nan] * 6, 2, *[np.nan] * 6]}, POINTS)
    table = mapping_table(fit_causal(Metabolites(levels), genes, links("g>m")))
    assert table["probability"].item() == pytest.approx(0.4, abs=0.05)
    assert table["sign"].item() == 0

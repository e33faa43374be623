"""Signed signatures, the verdicts on drugs, and their groups."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import midne_jax
import omicnets
from omicnets import InputError

REGULATION = pd.DataFrame(
    [("R", "A", 1), ("R", "B", -1), ("Q", "R", -1), ("A", "D", 1), ("U", "A", 0)],
    columns=["source", "target", "sign"],
)
CORRELATIONS = pd.DataFrame({"source": ["C", "N"], "target": ["A", "B"], "weight": [0.9, -0.8]})
DRUGS = pd.DataFrame(
    [
        ("A", "direct", "inhibitor"),
        ("B", "restorer", "AGONIST"),
        ("R", "upstream", "antagonist"),
        ("Q", "two steps", "blocker"),
        ("D", "downstream", "inhibitor"),
        ("C", "correlated", "inhibitor"),
        ("N", "anticorrelated", "inhibitor"),
        ("U", "unsigned", "inhibitor"),
        ("A", "binds", "binder"),
        *[(gene, "both", "inhibitor") for gene in "AB"],
        ("A", "half known", ""),
        ("Q", "half known", "inhibitor"),
    ],
    columns=["gene", "drug", "action"],
)
NO_PATH = "unknown", "no signed path leads from its targets to the signature"
EXPECTED = {
    "direct": ("reverses", "direct -| A (up)"),
    "restorer": ("reverses", "restorer -> B (down)"),
    "upstream": ("reverses", "upstream -| R -> A (up); upstream -| R -| B (down)"),
    "two steps": ("mimics", "two steps -| Q -| R -> A (up); two steps -| Q -| R -| B (down)"),
    "downstream": NO_PATH,
    "correlated": NO_PATH,
    "anticorrelated": NO_PATH,
    "unsigned": NO_PATH,
    "binds": ("unknown", "its action is not known"),
    "both": ("unknown", "its signed paths disagree"),
    "half known": ("unknown", "its action on the targets that matter is not known"),
}
SIGNATURE = {"A": 2.0, "B": -1.5}


def walked(regulation=REGULATION, drugs=DRUGS, directed="grn", **options):
    layers = {"grn": regulation, "rna": CORRELATIONS}
    return midne_jax.walk(layers, drugs=drugs, directed=directed, quiet=True, **options)


def ranked(walk, genes, **options):
    table = midne_jax.rank_drugs(walk, genes, **{"permutations": 20} | options, quiet=True)
    return table.set_index("drug")


@pytest.fixture(scope="module")
def walk():
    return walked()


def test_only_actions_and_signed_directed_edges_give_a_verdict(walk):
    table = ranked(walk, SIGNATURE)
    assert {drug: (row.verdict, row.reason) for drug, row in table.iterrows()} == EXPECTED


def test_the_opposite_signature_gets_the_opposite_verdicts(cohort, cohort_walk):
    signature = cohort["signature"].set_index("gene")["weight"]
    one, other = (ranked(cohort_walk, sign * signature, permutations=500) for sign in (1, -1))
    assert one.loc[["drug1a", "drug1b", "drug1c"], "verdict"].tolist() == [
        *("reverses", "mimics", "unknown")
    ]
    opposite = one["verdict"].replace({"reverses": "mimics", "mimics": "reverses"})
    assert other["verdict"].tolist() == opposite.tolist()
    assert other["effect"].tolist() == (-one["effect"]).tolist()
    same = ["score", "p_value", "effect_p_value", "group", "paths"]
    pd.testing.assert_frame_equal(one[same], other[same])


def test_an_effect_is_the_sum_over_all_signed_walks_of_up_to_four_edges():
    random, genes = np.random.default_rng(0), [*"ABCDEF"]
    pairs = random.permutation(list(itertools.permutations(genes, 2)))[:14]
    weights = dict(zip(map(tuple, pairs), [1, *random.uniform(-1, 1, 13)], strict=True))
    layer = pd.DataFrame(pairs, columns=["source", "target"]).assign(weight=weights.values())
    drugs = pd.DataFrame({"gene": [*"ABC"], "drug": [*"xxy"], "action": [-1, 1, 1]})
    signature, expected = {"B": 1.0, "E": -3.0, "F": 4.0}, {"x": 0.0, "y": 0.0}
    inflow = layer["weight"].abs().groupby(layer["target"]).sum().clip(lower=1)
    for gene, drug, action in drugs.to_numpy():
        for path in (p for n in range(5) for p in itertools.product([gene], *[genes] * n)):
            steps = [weights.get(e, 0) / 2 / inflow.get(e[1], 1) for e in itertools.pairwise(path)]
            expected[drug] += action * np.prod(steps) * signature.get(path[-1], 0) / 8
    walk = midne_jax.walk({"grn": layer}, directed="grn", drugs=drugs, quiet=True)
    assert ranked(walk, signature)["effect"].to_dict() == pytest.approx(expected, rel=1e-3)


def test_random_signatures_give_valid_p_values_for_the_effect():
    random, genes = np.random.default_rng(0), [f"g{n}" for n in range(300)]
    layer = pd.DataFrame({"source": random.choice(genes[:20], 900), "target": genes * 3})
    layer["sign"] = random.choice([1, 1, -1], 900)
    drugs = pd.DataFrame({"gene": genes[:20], "drug": range(20), "action": "inhibitor"})
    walk = midne_jax.walk({"grn": layer}, directed="grn", drugs=drugs, start="g0", quiet=True)
    sets = (dict.fromkeys(random.choice(genes, 30, False), 1.0) for _ in range(15))
    p = pd.concat(ranked(walk, each, permutations=200) for each in sets)["effect_p_value"]
    assert 0.03 < (p <= 0.1).mean() < 0.15
    regulon = layer[layer["source"] == "g3"].groupby("target")["sign"].mean()
    table = ranked(walk, regulon[regulon != 0], permutations=2_000)
    assert table.index[table["effect_fdr"] <= 0.05].tolist() == ["3"]
    assert table.loc["3", "verdict"] == "reverses"


def test_a_faint_path_gives_no_verdict():
    crowd = pd.DataFrame({"source": ["R", *map(str, range(30))], "target": "A", "sign": 1})
    assert ranked(walked(crowd), {"A": 1})["reason"]["upstream"] == "its signed paths are too weak"


def test_the_signs_of_an_undirected_layer_are_not_used_and_that_is_said():
    with omicnets.listening((heard := []).append):
        table = ranked(walked(directed=()), SIGNATURE)
    assert table.loc[["direct", "upstream"], "verdict"].tolist() == ["reverses", "unknown"]
    assert any("add --directed grn" in getattr(entry, "text", "") for entry in heard)


@pytest.mark.parametrize(
    ("columns", "verdict"),
    [
        ({"score": 0.6}, "reverses"),
        ({"score": 0.4}, "unknown"),
        ({"score": 0.4, "fdr": 0.05, "stability": 1}, "reverses"),
        ({"score": 3.0, "fdr": 0.5, "stability": 1}, "unknown"),
        ({"score": 3.0, "stability": 1}, "unknown"),
    ],
)
def test_an_inferred_edge_has_a_sign_only_if_it_counts_as_found(columns, verdict):
    network = REGULATION.assign(kind="gene", **columns)
    for layer in (network, midne_jax.filter_edges(network)):
        assert ranked(walked(layer, directed=()), SIGNATURE)["verdict"]["upstream"] == verdict


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("A\nB\n", "unknown"),
        ("gene,score\nA,0.9\nB,0.2\n", "unknown"),
        ("gene,padj\nA,0.01\nB,0.02\n", "unknown"),
        ("gene,weight\nA,0.9\nB,0.2\n", "reverses"),
        ("A,-1\nB,2\n", "mimics"),
        ("gene,log2FoldChange,padj\nA,2,0.01\nB,-1,0.5\n", "reverses"),
        ("gene,FoldChange\nA,0.25\nB,3\n", "mimics"),
        ("gene,score,direction\nA,0.9,up\nB,0.2,up\n", "reverses"),
        ("gene,direction\nA,down\nB,up\n", "mimics"),
        ("gene,weight\nA,1\nA,-1\nB,1\n", "unknown"),
    ],
)
def test_a_signature_has_signs_only_where_its_table_says_so(walk, tmp_path, text, verdict):
    (tmp_path / "genes.csv").write_text(text)
    assert ranked(walk, tmp_path / "genes.csv")["verdict"]["direct"] == verdict


def test_a_networks_targets_keep_the_signs_of_their_edges(walk):
    edges = pd.DataFrame({"source": "dose", "target": [*"AB"], "score": [1, 0.75], "sign": [1, -1]})
    found = ranked(walk, edges.assign(kind="perturbation"))
    pd.testing.assert_frame_equal(found, ranked(walk, SIGNATURE))


EFFECTS = pd.DataFrame(
    [
        ("A", "gene", "mutant", 0.1, 3.0, 2.0, 0.99, 0.0),
        ("B", "gene", "mutant", -np.inf, -0.2, -1.5, 0.0, 0.97),
        ("B", "gene", "control", 0.2, 0.9, 0.5, 0.96, 0.0),
        ("D", "gene", "mutant", -0.1, 2.0, 1.0, 0.8, 0.1),
        ("C", "metabolite", "mutant", 1.0, 2.0, 9.0, 1.0, 0.0),
    ],
    columns=["name", "kind", "condition", "low", "high", "size", "up", "down"],
).assign(branch="", time=7, baseline=1, predicted=2, change=lambda rows: rows["size"], more="x")


def test_a_prediction_gives_its_clear_changes(walk, tmp_path):
    EFFECTS.to_csv(tmp_path / "effects.tsv", sep="\t", index=False)
    for given in (tmp_path, tmp_path / "effects.tsv", EFFECTS, SimpleNamespace(effects=EFFECTS)):
        found = ranked(walk, given, condition="mutant")
        pd.testing.assert_frame_equal(found, ranked(walk, SIGNATURE))
    assert ranked(walk, EFFECTS, threshold=0.8).attrs["genes"] == ["A", "B", "D"]
    # B goes down in one condition and up in the other.
    assert ranked(walk, EFFECTS)["verdict"]["restorer"] == "unknown"


@pytest.mark.parametrize(
    ("genes", "options", "message"),
    [
        (EFFECTS[3:], {}, "no gene has a band that excludes 0"),
        (EFFECTS.drop(columns="low"), {}, "no column 'low'"),
        (pd.concat([EFFECTS] * 2), {}, "one intervention"),
        (EFFECTS, {"condition": "mutan"}, "did you mean mutant"),
        (SIGNATURE, {"condition": "mutant"}, "--condition picks from a prediction"),
        (SIGNATURE, {"paths": -1}, "--paths"),
    ],
)
def test_a_faulty_signature_names_its_remedy(walk, genes, options, message):
    with pytest.raises(InputError, match=message):
        ranked(walk, genes, **options)


def test_a_stored_walk_keeps_its_actions_and_signs(walk, tmp_path):
    walked(out=tmp_path)
    study = midne_jax.Study(tmp_path, quiet=True)
    study.drugs(genes=SIGNATURE, permutations=20)
    stored = study.read("drugs").set_index("drug")
    pd.testing.assert_frame_equal(
        stored, ranked(walk, SIGNATURE), check_dtype=False, check_index_type=False
    )
    page = (tmp_path / "report.html").read_text()
    assert "Drugs that would reverse the signature" in page
    assert "upstream -| R -&gt; A (up)" in page


def test_drugs_join_the_best_one_with_much_the_same_targets():
    targets = {"best": "AB", "same": "AB", "wider": "ABCD", "chained": "CDU", "broad": "ABCDNQRU"}
    pairs = [(gene, drug) for drug, genes in targets.items() for gene in genes]
    walk = walked(drugs=pd.DataFrame(pairs, columns=["gene", "drug"]))
    table = ranked(walk, ["A", "B"], permutations=200)
    leaders = {}
    for drug in table.index:
        own = set(targets[drug])
        alike = (
            other
            for other in leaders.values()
            if 2 * len(own & {*targets[other]}) >= len(own | {*targets[other]})
        )
        leaders[drug] = next(alike, drug)
    assert table["group"].to_dict() == leaders
    assert leaders["same"] == leaders["best"] != leaders["chained"]

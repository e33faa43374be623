import pandas as pd
import pytest

import midne_jax
import omicnets
from omicnets import InputError
from omicnets.io.orthologues import read_orthologues

HUMAN = ["TP53", "SOX2", "INS", "C4A", "C4B", "C3"]
MGI = (
    "DB Class Key\tCommon Organism Name\tNCBI Taxon ID\tSymbol\tEntrezGene ID\tGenetic Location\n"
    + "".join(
        f"{key}\t{'human\t9606' if is_human else 'mouse, laboratory\t10090'}\t{name}\t"
        f"{1000 + 100 * key + 10 * is_human + at}\tChr1 q{key}\n"
        for key, group in enumerate(
            ["Trp53 TP53", "Sox2 SOX2", "Ins1 INS", "Ins2 INS", "C4b C4A C4B", "C3 C3"]
        )
        for at, name in enumerate(group.split())
        for is_human in [at > 0]
    )
)
PAIRS = [
    *[("Trp53", "TP53"), ("Sox2", "SOX2"), ("Ins1", "INS"), ("Ins2", "INS")],
    *[("C4b", "C4A"), ("C4b", "C4B"), ("C3", "C3")],
]
AS_WRITTEN = {
    "MGI": MGI,
    "MGI's phenotypes": "".join(
        f"{human}\t{7000 + n}\t{mouse}\tMGI:{n}\t{'MP:01, MP:02' * (n % 2)}\t\n"
        for n, (mouse, human) in enumerate(PAIRS)
    ),
    "BioMart": "Gene stable ID,Gene name,Human gene name,Human homology type,%id. query gene\n"
    + "".join(
        f"ENSMUSG{n:011},{m},{h},ortholog_one2many,8{n}.5\n" for n, (m, h) in enumerate(PAIRS)
    )
    + "ENSMUSG00000000099,Gm1,,,\n",
    "two columns": "mouse,human\n" + "".join(f"{m},{h}\n" for m, h in PAIRS),
    "no header": "".join(f"{h}\t{m}\n" for m, h in PAIRS),
}


@pytest.fixture
def warnings():
    heard = []
    with omicnets.listening(lambda n: getattr(n, "warning", False) and heard.append(n.text)):
        yield heard


@pytest.mark.parametrize("source", AS_WRITTEN)
def test_a_table_translates_either_way(tmp_path, source, warnings):
    (file := tmp_path / "orthologues.txt").write_text(AS_WRITTEN[source])
    mouse = ["Trp53", "Sox2", "Ins1", "Ins2", "C4b", "C3"]
    for known, names, pairs in [(HUMAN, mouse, PAIRS), (mouse, HUMAN, [p[::-1] for p in PAIRS])]:
        found = read_orthologues(file, known).join(names, known, "A list")
        assert {(name, gene) for name, genes in found.items() for gene in genes} == set(pairs)
    assert not warnings


def test_ids_are_translated_whatever_their_version(tmp_path):
    (file := tmp_path / "mart_export.txt").write_text(AS_WRITTEN["BioMart"])
    found = read_orthologues(file, HUMAN).join(["ENSMUSG00000000000.7"], HUMAN, "A list")
    assert found == {"ENSMUSG00000000000.7": ["TP53"]}


def test_case_joins_only_what_the_table_does_not_rule_out(warnings):
    table = pd.DataFrame([("Trp53", "TP53"), ("Lone", ""), ("Mx2", "MX1"), ("Other", "MX3")])
    known = ["TP53", "LONE", "MX1", "MX2", "MX3", "EGFR"]
    whole = read_orthologues(table, known)
    for orthologues in (whole, whole.among(known)):
        found = orthologues.join(["Lone", "Mx2", "Mx3", "Egfr"], known, "A list")
        assert found == {"Mx2": ["MX1"], "Egfr": ["EGFR"]}
    assert "joined 1 gene by case alone, as Egfr to EGFR" in warnings[0]


def test_a_symbol_of_both_species_is_read_as_its_companions_are():
    known = ["A1", "B1", "T"]
    table = pd.DataFrame({"mouse": ["T", "Bb", "Tt"], "human": ["A1", "B1", "T"]})
    orthologues = read_orthologues(table, known)
    assert orthologues.join(["T", "Bb"], known, "Mouse")["T"] == ["A1"]
    assert orthologues.join(["T", "B1"], known, "Human")["T"] == ["T"]


def test_a_large_family_is_not_translated(warnings):
    known = [f"OR{n}" for n in range(11)] + ["TP53"]
    table = pd.DataFrame({"mouse": ["Olfr1"] * 11 + ["Trp53"], "human": known})
    assert list(read_orthologues(table, known).join(["Olfr1", "Trp53"], known, "A")) == ["Trp53"]
    assert "over 10 orthologues each: Olfr1" in warnings[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [({"a": ["x"], "b": ["y"]}, "none of its columns"), ({"a": HUMAN}, "pairs no gene")],
)
def test_a_table_that_cannot_translate_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read_orthologues(pd.DataFrame(table), HUMAN)


def edges(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "sign"][: len(rows[0])])


HUMAN_LAYER = edges(("TP53", "SOX2"), ("SOX2", "C4A"), ("C4B", "C3"))
DRUGS = pd.DataFrame({"gene": ["TP53", "SOX2"], "drug": ["p", "s"], "action": "inhibitor"})


def test_midne_warns_wherever_it_joins_two_species_by_case(tmp_path, warnings):
    layers = {"human": HUMAN_LAYER, "mouse": edges(("Sox2", "Trp53"))}
    drugs = DRUGS.replace({"SOX2": "Sox2"})
    midne_jax.walk(layers, drugs=drugs, out=tmp_path, quiet=True)
    study = midne_jax.Study(tmp_path, quiet=True)
    study.drugs(genes=["C4a"], permutations=10)
    (tmp_path / "sets.gmt").write_text("set\t\tSox2\tC3\n")
    study.enrich(genes=["sox2", "tp53"], gmt=tmp_path / "sets.gmt", min_size=1)
    origins = ["Layer mouse", "The drugs table", "The set", str(tmp_path / "sets.gmt")]
    assert [text.partition(": joined 1 gene by case alone")[0] for text in warnings] == origins
    assert "as C4a to C4A" in (tmp_path / "report.html").read_text()


def test_a_mouse_study_gives_what_its_human_names_would(tmp_path, warnings):
    (file := tmp_path / "HOM_MouseHumanSequence.rpt").write_text(MGI)
    mouse = edges(("Trp53", "C4b", -1), ("Ins1", "Trp53", 1), ("Ins2", "Ins1", 1))
    human = edges(("TP53", "C4A", -1), ("TP53", "C4B", -1), ("INS", "TP53", 1))
    options = {"drugs": DRUGS, "directed": "grn", "quiet": True}
    expected = midne_jax.walk({"ppi": HUMAN_LAYER, "grn": human}, **options)
    out = tmp_path / "study"
    midne_jax.walk({"ppi": HUMAN_LAYER, "grn": mouse}, orthologues=file, out=out, **options)
    found = midne_jax.Walk.load(out)
    pd.testing.assert_frame_equal(found.scores, expected.scores)

    def ranked(walk, genes, **more):
        return midne_jax.rank_drugs(walk, genes, permutations=10, quiet=True, **more)

    table = ranked(expected, {"C4A": -1, "C4B": -1, "INS": 2})
    assert table.set_index("drug")["verdict"]["p"] == "reverses"
    signature = {"C4b": -2, "Ins1": 1, "Ins2": 3}
    pd.testing.assert_frame_equal(ranked(found, signature), table)
    pd.testing.assert_frame_equal(ranked(expected, signature, orthologues=file), table)
    assert not warnings


def test_human_drugs_and_gene_sets_reach_a_mouse_network(tmp_path):
    (file := tmp_path / "pairs.csv").write_text(AS_WRITTEN["two columns"])
    layer = edges(("Ins1", "Trp53"), ("Ins2", "Sox2"))
    drugs = pd.DataFrame({"gene": ["INS|TP53"], "drug": "d"})
    walk = midne_jax.walk({"m": layer}, drugs=drugs, orthologues=file, out=tmp_path / "out")
    assert set(walk.neighbours("d", genes=3)["node"]) == {"Ins1", "Ins2", "Trp53"}
    (tmp_path / "sets.gmt").write_text("insulin\t\tINS\n")
    study = midne_jax.Study(tmp_path / "out", reports=False)
    terms = study.enrich(genes=["INS"], gmt=tmp_path / "sets.gmt", min_size=1, alpha=1)
    assert terms["genes"].tolist() == ["Ins1, Ins2"]

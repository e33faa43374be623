import gzip

import pandas as pd
import pytest

from minie_jax.metabolism.gene_rules import read_rule
from minie_jax.metabolism.reactions import read_reactions
from omicnets import InputError
from omicnets.runs.notes import keep_notes

SPECIES = {
    "M_glc__D_c": ("D-Glucose", "kegg.compound/C00031"),
    "M_glc__D_e": ("D-Glucose", "kegg.compound/C00031"),
    "M_g6p_c": ("Glucose 6-phosphate", "hmdb/HMDB01401"),
    "M_lac__L_c": ("L-Lactate", "chebi/CHEBI:16651"),
    "M_lac__D_c": ("D-Lactate", "chebi/CHEBI:16004"),
    "M_pyr_c": ("Pyruvate", "kegg.compound/C00022"),
    "M_atp_c": ("ATP", "bigg.metabolite/atp"),
    "M_adp_c": ("ADP", "bigg.metabolite/adp"),
}
REACTIONS = {
    "HK1": ["M_glc__D_c", "M_atp_c", "M_g6p_c", "M_adp_c"],
    "SLC2A1": ["M_glc__D_e", "M_glc__D_c"],
    "LDHA": ["M_pyr_c", "M_lac__L_c"],
    "LDHD": ["M_pyr_c", "M_lac__D_c"],
    "ATP5A": ["M_adp_c", "M_atp_c"],
}


def model_text(in_notes=False):
    species = "".join(
        f'<species id="{own}" name="{name}" compartment="{own[-1]}"><annotation>'
        f'<rdf:li rdf:resource="https://identifiers.org/{link}"/></annotation></species>'
        for own, (name, link) in SPECIES.items()
    )
    reactions = "".join(
        "<reaction>"
        + "".join(f'<speciesReference species="{own}"/>' for own in members)
        + (
            f"<notes><p>GENE_ASSOCIATION: ({gene} or other)</p></notes>"
            if in_notes
            else f'<fbc:geneProductRef fbc:geneProduct="G_b{number}"/>'
        )
        + "</reaction>"
        for number, (gene, members) in enumerate(REACTIONS.items())
    )
    genes = "".join(
        f'<fbc:geneProduct fbc:id="G_b{number}" fbc:label="{gene}"/>'
        for number, gene in enumerate(REACTIONS)
    )
    return (
        '<sbml xmlns="urn:sbml" xmlns:fbc="urn:fbc" xmlns:rdf="urn:rdf">'
        f"<model>{species}{reactions}{'' if in_notes else genes}</model></sbml>"
    )


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.xml.gz").write_bytes(gzip.compress(model_text().encode()))
    return tmp_path / "model.xml.gz"


def pairs(links):
    return set(links["source"] + ">" + links["target"])


@pytest.mark.parametrize("in_notes", [False, True])
def test_enzymes_and_partners_feed_a_metabolite_but_currency_does_not(tmp_path, in_notes):
    (tmp_path / "model.sbml").write_text(model_text(in_notes))
    names = ["glucose", "Glucose-6-Phosphate", "ATP", "Lactic acid", "Lactate"]
    links, _ = read_reactions(tmp_path / "model.sbml", ["Hk1", *list(REACTIONS)[1:]], names)
    assert pairs(links) == {
        *("Hk1>glucose", "SLC2A1>glucose", "Glucose-6-Phosphate>glucose"),
        *("Hk1>Glucose-6-Phosphate", "glucose>Glucose-6-Phosphate"),
        *("ATP5A>ATP", "LDHA>Lactic acid", "LDHA>Lactate"),
    }


@pytest.mark.parametrize(
    "link", ["https://identifiers.org/CHEBI:16004", "urn:miriam:obo.chebi:CHEBI%3A16004"]
)
def test_each_form_of_a_chebi_annotation_matches(tmp_path, link):
    text = model_text().replace("https://identifiers.org/chebi/CHEBI:16004", link)
    (tmp_path / "model.xml").write_text(text)
    ids = pd.DataFrame({"metabolite": ["a"], "chebi": ["CHEBI:16004"]})
    _, matches = read_reactions(tmp_path / "model.xml", ["LDHD"], ["a"], metabolite_ids=ids)
    assert matches["model_id"].tolist() == ["lac__D"]


def test_each_kind_of_id_finds_its_compound(model):
    ids = pd.DataFrame(
        {
            "Metabolite": ["a", "b", "c", "d", "e"],
            "KEGG ID": ["C00031", None, None, None, "C00022; C00031"],
            "hmdb": [None, "HMDB0001401", None, None, None],
            "chebi": [None, None, 16004, None, None],
            "bigg": [None, None, None, "pyr_c", None],
            "class": "Pyruvate",
        }
    )
    genes = pd.DataFrame({"locus": ["b0", "b3"], "gene": ["glk", "dld"]})
    links, matches = read_reactions(
        model, ["glk", "dld"], list("abcde"), metabolite_ids=ids, gene_ids=genes
    )
    assert matches["model_id"].tolist() == ["glc__D", "g6p", "lac__D", "pyr", "glc__D; pyr"]
    assert {"glk>a", "glk>b", "dld>c", "dld>d"} <= pairs(links)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ({}, "Pyruvate"),
        ({"kegg": "C00031"}, "D-Glucose"),
        ({"hmdb": "HMDB0001401", "synonym": "lac__D"}, "Glucose 6-phosphate"),
        ({"synonym": "L-Lactic acid"}, "L-Lactate"),
        ({"kegg": "C00747"}, ""),  # pyridine, which the model lacks
    ],
)
def test_a_name_that_reads_like_a_model_id_yields_to_the_ids_given(model, ids, expected):
    table = pd.DataFrame([{"metabolite": "Pyr", "bigg": None} | ids])
    _, matches = read_reactions(model, ["HK1"], ["Pyr", "ATP"], metabolite_ids=table)
    assert matches["model_name"][0] == expected


@pytest.mark.parametrize(
    ("own", "name"),
    [
        ("M_nad_c", "Nicotinamide adenine dinucleotide"),
        ("M_nad_c", "Cofactor 1"),
        ("M_nad_LSQBKT_c_RSQBKT_", ""),
        ("cpd00003_c0", "Cofactor_c0"),
        ("s_1198", "NAD(+) [Cytoplasm]"),
        ("M_17", "Nicotinamide_adenine_dinucleotide_C21H26N7O14P2"),
    ],
)
def test_currency_is_known_in_older_models(tmp_path, own, name):
    species = {"M_lac_c": "L_Lactate_C3H5O3", "M_pyr_c": "Pyruvate", own: name}
    text = "".join(
        f'<species id="{k}" name="{v}" compartment="Cytosol"/>' for k, v in species.items()
    )
    text += "<reaction>" + "".join(f'<speciesReference species="{k}"/>' for k in species)
    (tmp_path / "old.xml").write_text(f"<sbml>{text}<p>GENE_ASSOCIATION: ldh</p></reaction></sbml>")
    ids = pd.DataFrame({"metabolite": ["NAD"], "model_id": [own]})
    names = ["Lactate", "Pyruvate", "NAD"]
    links, matches = read_reactions(tmp_path / "old.xml", ["ldh"], names, metabolite_ids=ids)
    assert (matches["model_id"] != "").all()
    assert pairs(links) == {"ldh>Lactate", "ldh>Pyruvate", "Lactate>Pyruvate", "Pyruvate>Lactate"}


def test_the_table_of_matches_lists_the_rest_and_corrects_them(model):
    names = ["Glucose", "Lactate", "Pyruvat", "ATP"]
    with keep_notes(quiet=True) as notes:
        _, matches = read_reactions(model, list(REACTIONS), names)
    assert "3 of 4 metabolites matched. These follow their measurements: Pyruvat." in notes[0].text
    assert matches.loc[2, "near_matches"] == "Pyruvate (pyr)"
    matches["model_id"] = ["glc__D", "lac__D", "pyr", "none"]
    _, corrected = read_reactions(model, list(REACTIONS), names, metabolite_ids=matches)
    assert corrected["model_name"].tolist() == ["D-Glucose", "D-Lactate", "Pyruvate", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [(model_text()[:-30], "cannot be read"), ("", "cannot be read"), ("<a/>", "no reactions")],
)
def test_a_damaged_model_is_refused(tmp_path, text, message):
    (tmp_path / "model.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_reactions(tmp_path / "model.xml", ["HK1"], ["Glucose"])


def reaction(used, made, rule, attributes='reversible="false"', inner=""):
    sides = "".join(
        f"<listOf{side}>"
        + "".join(f'<speciesReference species="{n}"/>' for n in names)
        + f"</listOf{side}>"
        for side, names in [("Reactants", used), ("Products", made)]
    )
    written = rule if rule.startswith("<") else f"<p>GENE_ASSOCIATION: {rule}</p>"
    return f"<reaction {attributes}>{sides}{written}{inner}</reaction>"


def signed_links(path, *reactions):
    """Read a model of the compounds Q to U, which are all measured, and the genes a to d."""
    species = "".join(f'<species id="{name}" name="{name}"/>' for name in "QRSTU")
    bounds = '<parameter id="back" value="-INF"/><parameter id="none" value="0"/>'
    (path / "m.xml").write_text(f"<sbml>{species}{bounds}{''.join(reactions)}</sbml>")
    links, _ = read_reactions(path / "m.xml", [*"abcd"], [*"QRSTU"])
    return {f"{row.enzyme}>{row.target}": row.sign for row in links.itertuples()}


BACKWARDS = '<parameter id="LOWER_BOUND" value="-1000"/><parameter id="UPPER_BOUND" value="0"/>'


@pytest.mark.parametrize(
    "written",
    [
        reaction("QR", "S", "a"),
        reaction("S", "QR", "a", 'lowerFluxBound="back" upperFluxBound="none"'),
        reaction("S", "QR", "a", "", f"<kineticLaw>{BACKWARDS}</kineticLaw>"),
    ],
)
def test_an_enzyme_raises_its_products_and_lowers_its_substrates(tmp_path, written):
    assert signed_links(tmp_path, written) == {"a>Q": -1, "a>R": -1, "a>S": 1, "Q>S": 1, "R>S": 1}


def test_a_reversible_reaction_has_a_direction_only_where_the_others_force_one(tmp_path):
    chain = [reaction("Q", "R", "a"), reaction("S", "R", "b", ""), reaction("S", "T", "c", "")]
    found = signed_links(tmp_path, *chain)
    assert [found[link] for link in ("b>R", "b>S", "c>S", "c>T")] == [-1, 1, -1, 1]
    # Once R can leave by another way, the rest may run either way.
    found = signed_links(tmp_path, *chain, reaction("R", "", ""))
    assert [found[link] for link in ("b>R", "b>S", "R>S", "S>R")] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "rule",
    [
        "(a and (b or c)) or d",
        "<or><and>{a}<or>{b}{c}</or></and>{d}</or>".format(
            **{gene: f'<geneProductRef geneProduct="{gene}"/>' for gene in "abcd"}
        ),
    ],
)
def test_subunits_are_one_enzyme_and_isoenzymes_several(tmp_path, rule):
    found = signed_links(tmp_path, reaction("Q", "R", rule))
    assert {link for link in found if link.endswith("R")} == {"a + b>R", "a + c>R", "d>R", "Q>R"}


def test_a_complex_of_very_many_forms_is_known_by_its_core():
    choices = " and ".join(f"(x{n} or y{n})" for n in range(30))
    assert read_rule(f"a and {choices} and b") == {frozenset("ab")}


def test_the_real_metabolites_are_found_in_human_gem(outside_data):
    ids = outside_data / "pink1" / "metabolite_names.tsv"
    names = sorted(set(pd.read_csv(ids, sep="\t")["metabolite"]))
    links, matches = read_reactions(
        outside_data / "human-gem" / "Human-GEM.xml.gz",
        ["LDHA", "ENSG00000146701.12", "TP53"],
        names,
        metabolite_ids=ids,
    )
    assert (matches["model_id"] != "").sum() >= 97
    assert {"LDHA>Lactate", "ENSG00000146701.12>Malate", "Fumarate>Malate"} <= pairs(links)
    assert not {"LDHA>NADH", "Citric acid>Citrate"} & pairs(links)

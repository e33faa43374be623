from itertools import permutations

import pandas as pd
import pytest

from omicnets import InputError, Network
from omicnets.knowledge.known import read_known
from omicnets.runs.notes import keep_notes

GENES = ["CDKN1A", "MDM2", "MYC", "TP53"]
PAIRS = [["E2F1", "MYC"], ["TP53", "MDM2"]]


def edges_of(text):
    return pd.DataFrame([pair.split(">") for pair in text.split()], columns=["source", "target"])


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("source,target,weight,PMID\nTP53,MDM2,1,7\nE2F1,MYC,-1,8\nE2F1,TP53,0,9", [-1, 1]),
        ("source\ttarget\tsign\treferences\nTP53\tMDM2\t1\t70\nE2F1\tMYC\t-1\t2", [-1, 1]),
        ("tf,target,sign\nTP53,MDM2,+\nE2F1,MYC,+\nE2F1,MYC,-\nMYC,MYC,+\nMYC,ACTB,+", [0, 1]),
        ("tf,confidence,target,mor\nTP53,A,MDM2,1\nE2F1,C,MYC,-1", [-1, 1]),
        ("tf,gene,score\nTP53,MDM2,12.5\nTP53,MDM2,9\nE2F1,MYC,-0.3\nE2F1,TP53,0", [0, 0]),
        ("tf,gene,strand,p-value\nTP53,MDM2,+,1e-6\nE2F1,MYC,-,3e-5", [0, 0]),
        (
            "motif_id\tmotif_alt_id\tsequence_name\tstart\tstop\tstrand\tscore\tp-value\n"
            "MA0106.3\tTP53\tMDM2\t3\t20\t+\t14.1\t1e-6\n"
            "MA0024.3\tE2F1\tMYC\t7\t18\t-\t9\t3e-5\n\n# FIMO",
            [0, 0],
        ),
        ("source,target,weight\nTP53,MDM2,0.2\nE2F1,MYC,1", [0, 0]),
        ("TP53 MDM2\nE2F1 MYC", [0, 0]),
    ],
)
def test_the_layouts_of_databases_give_the_same_edges(tmp_path, text, signs):
    (path := tmp_path / "known.txt").write_text(text)
    with keep_notes(quiet=True) as notes:
        known = read_known(path, GENES)
    assert known.to_numpy().tolist() == [[*pair, s] for pair, s in zip(PAIRS, signs, strict=True)]
    assert not any(entry.warning for entry in notes)
    assert read_known(Network.load(path, ranked=False), GENES).equals(known)


def test_names_take_the_spelling_of_the_data():
    edges = edges_of("CRP>b0344 LacI>lacZ fnr>lacY CAMP>lacY lacZ>crp")
    known = read_known(edges, ["lacY", "lacZ"], {"b0344": "lacZ"}, others=["crp", "cAMP"])
    assert known.equals(edges_of("LacI>lacZ cAMP>lacY crp>lacZ fnr>lacY").assign(sign=0))


def test_human_names_are_taken_as_mouse_orthologues():
    with keep_notes(quiet=True) as notes:
        known = read_known(edges_of("TP53>MDM2 TP53>MYC"), ["Mdm2", "Myc", "Trp53"])
    assert known["source"].tolist() == ["Trp53"] * 2
    assert ["orthologues" in entry.text for entry in notes if entry.warning] == [True]


def test_a_ranking_of_every_pair_is_refused(tmp_path):
    every = pd.DataFrame(permutations(GENES, 2), columns=["source", "target"])
    network = Network.load(every.assign(score=range(1, 13)))
    network.save(tmp_path / "edges.tsv")
    for source in (network, tmp_path, tmp_path / "edges.tsv"):
        with pytest.raises(InputError, match="--prior"):
            read_known(source, GENES)
    assert len(read_known(network.top(4), GENES)) == 4


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("ENSG00000141510>ENSG00000135679", "ids, and the other symbols"),
        ("GAL4>GAL1 GAL4>GAL10", "another species"),
        ("MDM2>E2F1 MYC>E2F1", "swapped"),
        ("E2F1>ACTB E2F1>KRT8 E2F1>FGF4", "larger network"),
        ("E2F1>CDH2", "not modelled"),
    ],
)
def test_no_common_target_is_explained(edges, cause):
    with pytest.raises(InputError, match=f"the data have CDKN1A, MDM2, MYC.*{cause}"):
        read_known(edges_of(edges), GENES, others=["CDH2"])


@pytest.mark.parametrize("name", ["yeast-cellcycle", "ecoli-lempp2019"])
def test_chance_matches_with_a_human_network_are_refused(outside_data, name):
    table = pd.read_csv(outside_data / name / "expression.csv.gz", index_col=0)
    genes = list(max(table.index, table.columns, key=len))
    with pytest.raises(InputError, match="another species than the data"):
        read_known(outside_data / "collectri" / "human.tsv.gz", genes)

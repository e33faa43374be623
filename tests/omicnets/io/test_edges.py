import numpy as np
import pandas as pd
import pytest

import omicnets
from omicnets import InputError, Network

WEIGHTED = [("A", "B", 0.9, 0), ("B", "C", 0.5, 0)]
SIGNED = [("A", "B", 1, 1), ("B", "C", 1, -1)]
BOTH = [("A", "B", 0.9, 1), ("B", "C", 0.5, -1)]
PLAIN = [("A", "B", 1, 0), ("B", "C", 1, 0)]
AS_WRITTEN = {
    "prob": ("source,target,prob\nB,C,0.5\nA,B,0.9\n", WEIGHTED),
    "STRING": (
        "protein1 protein2 fusion combined_score\nA B 0 900\nB C 80 500\n",
        [("A", "B", 900, 0), ("B", "C", 500, 0)],
    ),
    "STRING, two columns": ("protein1\tprotein2\nA\tB\nB\tC\n", PLAIN),
    "STRING's site": (
        "#node1\tnode2\tnode1_string_id\tnode2_string_id\thomology\tcombined_score\n"
        "A\tB\t9606.P1\t9606.P2\t0\t0.9\nB\tC\t9606.P2\t9606.P3\t0.7\t0.5\n",
        WEIGHTED,
    ),
    "BioGRID": (
        "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\t"
        "Official Symbol Interactor A\tOfficial Symbol Interactor B\tScore\n"
        "7\t1\t2\tA\tB\t-\n8\t2\t3\tB\tC\t12.5\n",
        PLAIN,
    ),
    "GENIE3": ("regulatoryGene\ttargetGene\tweight\n1\tA\tB\t0.9\n2\tB\tC\t0.5\n", WEIGHTED),
    "pySCENIC": ("TF,target,importance\nA,B,0.9\nB,C,0.5\n", WEIGHTED),
    "CellOracle": (
        ",source,target,coef_mean,coef_abs,p,-logp\n0,A,B,0.9,0.9,0.1,1\n1,B,C,-0.5,0.5,0.01,2\n",
        BOTH,
    ),
    "Inferelator": (
        "target\tregulator\tcombined_confidences\tgold_standard\tbeta.sign.sum\n"
        "B\tA\t0.9\t1\t5\nC\tB\t0.5\t0\t-3\n",
        BOTH,
    ),
    "CollecTRI": ("source,target,weight,PMID\nA,B,1,10022128\nB,C,-1,10037731\n", SIGNED),
    "OmniPath": (
        "source\ttarget\tsource_genesymbol\ttarget_genesymbol\tis_stimulation\tis_inhibition\n"
        "P1\tP2\tA\tB\tTrue\tFalse\nP2\tP3\tB\tC\tFalse\tTrue\n",
        SIGNED,
    ),
    "DoRothEA": ("TF,target,effect,score\nA,B,1,A\nB,C,-1,E\n", SIGNED),
    "RegNetwork": ("regulator_symbol,regulator_id,target_symbol\nA,25,B\nB,467,C\n", PLAIN),
    "TRRUST": ("A\tB\tActivation\t10022128\nB\tC\tRepression\t10037731\n", SIGNED),
    "SIF's order": ("A\tactivates\tB\nB\trepresses\tC\n", SIGNED),
    "p-values": ("from,to,pvalue\nB,C,0.1\nA,B,0.01\n", [("A", "B", 2, 0), ("B", "C", 1, 0)]),
    "a matrix": (",A,B,C\nA,0,0.9,0\nB,0,0,-0.5\nC,0,0,0\n", BOTH),
    "a matrix with more": (
        ",a,b,c,Notes\nA,0,0.9,0,x\nB,0,0,-0.5,y\nC,0,0,0,z\nTotal,0,1,1,\n",
        BOTH,
    ),
    "a matrix of targets": ("target,A,B\nB,0.9,0\nC,0,-0.5\n", BOTH),
}


def rows_of(network):
    return list(network.edges[["source", "target", "score", "sign"]].itertuples(index=False))


def load(tmp_path, text, name="edges.txt", **options):
    (tmp_path / name).write_text(text)
    return rows_of(Network.load(tmp_path / name, **options))


@pytest.mark.parametrize("tool", AS_WRITTEN)
def test_edges_as_the_tools_write_them(tmp_path, tool):
    text, edges = AS_WRITTEN[tool]
    assert load(tmp_path, text) == edges


def test_a_line_of_sif_may_have_several_targets_or_none(tmp_path):
    found = load(tmp_path, "A pp B C\nD\n", "edges.sif")
    assert found == [("A", "B", 1, 0), ("A", "C", 1, 0)]


def test_unknown_numbers_are_neither_ignored_nor_guessed(tmp_path):
    text = "source,target,mystery\nB,C,0.5\nA,B,0.9\n"
    with pytest.raises(InputError, match=r"holds p-values.*--column 'weight=mystery'"):
        load(tmp_path, text)
    assert load(tmp_path, text, column={"weight": "mystery"}) == WEIGHTED
    assert load(tmp_path, text, column="annotation=mystery") == PLAIN
    assert load(tmp_path, text, column="p-value=mystery")[0][:2] == ("B", "C")


def test_ends_that_are_in_doubt_are_asked_for(tmp_path):
    text = "left,right,method,year\nB,A,Y2H,2005\nC,B,AP-MS,2017\n"
    with pytest.raises(InputError, match="--column source=TITLE"):
        load(tmp_path, text)
    assert load(tmp_path, text, column=["source=right", "target=left"]) == PLAIN


@pytest.mark.parametrize("suffix", ["graphml", "sif", "csv", "tsv", "xlsx"])
@pytest.mark.parametrize("targets", [["=1+1", "<b>x", "007", "NA"], ["Citric acid", "5'-AMP", "w"]])
def test_whatever_is_exported_is_read_back(tmp_path, suffix, targets):
    random, sources = np.random.default_rng(0), ["=1+1", "<b>x", "007", "NA"]
    network = Network.from_matrices(
        targets=targets,
        sources=dict.fromkeys(sources, "gene"),
        candidates=np.ones(shape := (len(targets), 4), dtype=bool),
        score=random.random(shape).round(4),
        sign=random.integers(-1, 2, shape),
    )
    omicnets.export(network, path := tmp_path / f"network.{suffix}", quiet=True)
    held = {"graphml": ["score", "sign", "kind"], "sif": ["sign"]}.get(suffix, ["score"])
    given, found = (
        each.edges.set_index(["source", "target"])[held].sort_index()
        for each in (network, Network.load(path))
    )
    pd.testing.assert_frame_equal(found, given)


@pytest.mark.parametrize(
    "text",
    [
        "CRX\tRHO\nCRX\tNRL\n",
        "CRX\tRHO\t0.9\nCRX\tNRL\t0.5\n",
        "CRX\tNRL\nRHO\tPIP\nNRL\tCRX\n",
        "RHO\tPIP\nCRX\tNRL\n",
        "rho\tproB\nsigN\trho\n",
        "run\tmor\nuri\teve\n",
        "TF\tID2\nMYC\tMAX\n",
        "Gene1\tGene2\t1\nSox2\tNanog\t1\n",
        "Gene1\tGene2\nGene3\tGene4\n",
        "Gene3\tGene4\nGene1\tGene2\nGene5\tGene6\n",
        "GeneA\tGeneB\nGeneC\tGeneD\n",
        "V1\tV2\nV2\tV3\n",
        "0\t1\n1\t2\n",
    ],
)
def test_a_first_edge_that_is_spelled_like_titles_is_kept(tmp_path, text):
    edges = {tuple(line.split("\t")[:2]) for line in text.splitlines()}
    assert {edge[:2] for edge in load(tmp_path, text)} == edges


@pytest.mark.parametrize(
    "header", ["Gene1,Gene2", "TF,TG", "V1,V2", "X1,X2", "Ensembl_A,Ensembl_B", "0,1", "ID1,ID2"]
)
def test_a_header_is_no_edge(tmp_path, header):
    assert load(tmp_path, f"{header}\nA,B\nB,C\n") == PLAIN


REGULONS = (
    ",,Enrichment,Enrichment,Enrichment,Enrichment\n,,NES,Context,TargetGenes,RankAtMax\n"
    "TF,MotifID,,,,\n"
    """A,m1,3.5,"frozenset({'activating', 'top50'})","[('B', 0.9)]",70\n"""
    """A,m2,3.1,"frozenset({'activating', 'top5'})","[('B', np.float64(0.9))]",20\n"""
    """B,m3,4.2,"frozenset({'repressing'})","[('C', np.float64(5e-01))]",9\n"""
)
FAN = [("A", "B", 1, 0), ("A", "C", 1, 0)]
HUB = [("A", "D", 1, 0), ("B", "D", 1, 0), ("C", "D", 1, 0)]
MORE_FORMS = {
    "R's titles": ("V1,V2,V3\nA,B,0.9\nB,C,0.5\n", WEIGHTED),
    "pandas' titles": ("0,1,2\nA,B,0.9\nB,C,0.5\n", WEIGHTED),
    "pandas' titles and index": (",0,1,2\n0,A,B,0.9\n1,B,C,0.5\n", WEIGHTED),
    "a hub": (",A,B,C,D\nA,0,0,0,1\nB,0,0,0,1\nC,0,0,0,1\nD,0,0,0,0\n", HUB),
    "Inferelator's prior": (
        "\tA\tB\nC\t1\t0\nD\t0\t1\nE\t0\t0\nF\t0\t0\n",
        [("A", "C", 1, 0), ("B", "D", 1, 0)],
    ),
    "pySCENIC's regulons": (REGULONS, BOTH),
    "an unknown relation": ("A\tPHOS\tB\nB\tUBIQ\tC\n", PLAIN),
    "a relation in words": ("A\tphosphorylates\tB\nA\tcleaves\tC\n", FAN),
    "a relation and a weight": ("A\tpp\tB\t0.9\nB\tpp\tC\t0.5\n", WEIGHTED),
    "several targets": ("A\tpd\tB\tC\n", FAN),
    "uneven targets": ("D\nB pp D\nC pp D\nA pp B C D\n", [*FAN, *HUB]),
    "interacts with": ("A interacts with B\nB interacts with C\n", PLAIN),
    "a relation like a title": ("A\tregulation\tB\nB\tregulation\tC\n", PLAIN),
    "numbered nodes in SIF": ("1 pp 2\n", [("1", "2", 1, 0)]),
    "pandas' titles over numbers": ("0,1,2\n7,8,0.5\n", [("7", "8", 0.5, 0)]),
    "R's answers": ("source,target,edge\nA,B,T\nA,C,F\nB,C,T\n", PLAIN),
    "evidence": ("A\tB\tChIP\nA\tC\tEMSA\n", FAN),
    "interaction": ("source,target,interaction\nA,B,1\nA,C,0\nB,C,1\n", PLAIN),
    "signed interaction": ("source,target,interaction\nA,B,1\nA,C,0\nB,C,-1\n", SIGNED),
    "is_edge": ("source,target,is_edge\nA,B,True\nA,C,False\nB,C,True\n", PLAIN),
    "untitled answers": ("A,B,TRUE\nA,C,FALSE\nB,C,TRUE\n", PLAIN),
    "interactors": ("Interactor A,Interactor B,score\nA,B,0.9\nB,C,0.5\n", WEIGHTED),
    "gaps in doubts": (
        "source,target,weight,p_value,fdr\nA,B,0.9,NA,0.1\nB,C,0.5,0.1,\n",
        WEIGHTED,
    ),
    "p-values with limits": (
        "from,to,pvalue\nB,C,0.1\nA,B,<0.01\n",
        [("A", "B", 2, 0), ("B", "C", 1, 0)],
    ),
    "numbered targets": (
        "source,target,w\nA,7157,1.5\nB,4609,2.5\n",
        [("B", "4609", 2.5, 0), ("A", "7157", 1.5, 0)],
    ),
}


@pytest.mark.parametrize("form", MORE_FORMS)
def test_edges_in_other_forms(tmp_path, form):
    text, edges = MORE_FORMS[form]
    assert load(tmp_path, text) == edges


def test_a_relation_of_sif_may_be_two_words(tmp_path):
    assert load(tmp_path, "A interacts with B C\n", "edges.sif") == FAN


@pytest.mark.parametrize(
    ("text", "column", "edges"),
    [
        ("A\tREL\tB\nA\tREL\tC\n", "target=3", FAN),
        (",B,C\nA,1,1\nD,0,0\n", "source=1", FAN),
        ("source,target,checked\nA,B,yes\nA,C,yes\nB,C,no\n", "weight=checked", FAN),
    ],
)
def test_a_shape_in_doubt_is_asked_about(tmp_path, text, column, edges):
    with pytest.raises(InputError, match=f"--column '?{column}"):
        load(tmp_path, text)
    assert load(tmp_path, text, column=column) == edges


@pytest.mark.parametrize("targets", [["TF"], ["TF", "w"], ["to"], ["to", "w"], ["PIP", "RHO"]])
@pytest.mark.parametrize("score", [0.5, 1])
def test_an_exported_matrix_may_have_targets_that_are_spelled_like_titles(tmp_path, targets, score):
    edges = [(source, target, score, 0) for source in "AB" for target in targets]
    network = Network.load(pd.DataFrame(edges, columns=["source", "target", "score", "sign"]))
    omicnets.export(network, path := tmp_path / "network.tsv", quiet=True)
    assert rows_of(Network.load(path)) == edges


def test_a_pair_that_is_neither_an_edge_nor_none_is_named(tmp_path):
    with pytest.raises(InputError, match="line 3, column 'interaction'"):
        load(tmp_path, "source,target,interaction\nA,B,True\nB,C,\nC,D,False\n")


def test_a_matrix_of_measurements_is_no_network_unless_the_user_says_so(tmp_path):
    calls = ",TCGA-A1-01,TCGA-A2-01\nA,0,1\nB,0,0\nC,-1,0\nD,0,0\n"
    levels = ",A,D\nB,0.9,0\nC,0,0\nE,0,0\nF,0,0\n"
    for text in (calls, levels):
        with pytest.raises(InputError, match="needs the columns 'source' and 'target'"):
            load(tmp_path, text)
    assert load(tmp_path, levels, column="target=1") == WEIGHTED[:1]

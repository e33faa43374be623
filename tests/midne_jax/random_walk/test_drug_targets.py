import pytest

from midne_jax import read_drug_targets
from midne_jax.random_walk.actions import action_sign
from omicnets.io.roles import assigning

AS_WRITTEN = {
    "DGIdb": "gene_claim_name,gene_name,interaction_score,drug_claim_name,drug_name\n"
    "ErbB1,EGFR,0.4,Tarceva,ERLOTINIB\nHER2,ERBB2,NULL,x,erlotinib\nHER2,ERBB2,1,y,ERLOTINIB\n"
    "p53,TP53,NULL,z,NULL\nabc,NULL,NULL,w,ASPIRIN\n",
    "DrugCentral": "DRUG_NAME,STRUCT_ID,TARGET_NAME,GENE\nERLOTINIB,1045,Receptors,EGFR|ERBB2\n",
    "Repurposing Hub": "pert_iname,moa,target\nERLOTINIB,inhibitor,EGFR|ERBB2\nsalt,none,\n",
}


@pytest.mark.parametrize("source", AS_WRITTEN)
def test_each_pair_comes_once_and_null_is_no_drug(tmp_path, source):
    (tmp_path / "drugs.csv").write_text(AS_WRITTEN[source])
    pairs = read_drug_targets(tmp_path / "drugs.csv", ["EGFR", "ERBB2"]).to_numpy().tolist()
    assert pairs == [["EGFR", "ERLOTINIB"], ["ERBB2", "ERLOTINIB"]]


def test_a_gene_of_the_network_is_not_split(tmp_path):
    (tmp_path / "drugs.csv").write_text("gene,drug\nsp|P00533,erlotinib\n")
    assert list(read_drug_targets(tmp_path / "drugs.csv", ["sp|P00533"])["gene"]) == ["sp|P00533"]


WORDS = {
    -1: "inhibitor,antagonist,ALLOSTERIC ANTAGONIST,partial antagonist,INVERSE AGONIST,blocker,"
    "Channel blocker,GATING INHIBITOR,inhibitory allosteric modulator,NEGATIVE MODULATOR,"
    "NEGATIVE ALLOSTERIC MODULATOR,antibody,ANTIBODY BINDING,antisense oligonucleotide,cleavage,"
    "suppressor,DEGRADER,inactivator,inverse_agonist,inhibitor|binder,-1",
    1: "agonist,PARTIAL AGONIST,activator,OPENER,POSITIVE ALLOSTERIC MODULATOR,positive modulator,"
    "inducer,stimulator,potentiator,cofactor,PHARMACOLOGICAL CHAPERONE,agonist|antibody,1",
    0: ",NULL,n/a,other/unknown,modulator,allosteric modulator,binder,BINDING AGENT,ligand,vaccine,"
    "SUBSTRATE,RELEASING AGENT,CHELATING AGENT,multitarget,product of,agonist|antagonist,uptake",
}


@pytest.mark.parametrize("sign", WORDS)
def test_the_databases_words_have_their_directions(sign):
    words = WORDS[sign].split(",")
    assert {word: action_sign(word) for word in words} == dict.fromkeys(words, sign)


@pytest.mark.parametrize(
    "header",
    [
        "gene,drug,action",
        "gene_name,drug_name,interaction_type",
        "gene_name,drug_name,interaction_types",
        "GENE,DRUG_NAME,ACTION_TYPE",
    ],
)
def test_a_pair_has_all_the_actions_of_its_rows(tmp_path, header):
    rows = ["A,x,NULL", "A,x,INHIBITOR", "A,X,inhibitor", "B,x,antagonist", "B,x,agonist", "C,x,"]
    (tmp_path / "drugs.csv").write_text("\n".join([header, *rows]))
    pairs = read_drug_targets(tmp_path / "drugs.csv")
    assert pairs["action"].tolist() == ["inhibitor", "agonist|antagonist", ""]
    assert read_drug_targets(pairs).equals(pairs)


def test_other_columns_are_actions_only_if_the_user_says_so(tmp_path, capsys):
    (tmp_path / "drugs.csv").write_text("gene,drug,type,moa,action\nA,x,1,EGFR inhibitor,yes\n")
    assert "action" not in read_drug_targets(tmp_path / "drugs.csv")
    assert "does not say which way" in capsys.readouterr().err
    with assigning("sign=moa"):
        assert read_drug_targets(tmp_path / "drugs.csv")["action"].tolist() == ["egfr inhibitor"]

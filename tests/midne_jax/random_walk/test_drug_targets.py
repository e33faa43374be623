import pytest

from midne_jax import read_drug_targets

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

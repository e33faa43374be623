import pytest

from omicnets import InputError, read_gene_sets
from omicnets.io.name_lists import read_signature, select_names
from omicnets.io.roles import assigning

KNOWN = ["TP53", "MYC", "EGFR", "KRAS"]


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("TP53\nNA\n", [1, 1]),
        ("TP53,NA\n", [1, 1]),
        ("TP53\t2\nNA\t-0.5\n", [2, -0.5]),
        ("My genes\n\nGene;log2FC\nTP53;2\nNA;-0,5\n", [2, -0.5]),
        (",symbol,p,Weight\n1,TP53,0.1,2\n2,NA,0.2,-0.5\n", [2, -0.5]),
    ],
)
def test_weighted_names_as_people_save_them(tmp_path, text, weights):
    (tmp_path / "genes.csv").write_text(text)
    found = read_signature(tmp_path / "genes.csv", ["TP53", "NA"])
    assert (list(found.index), list(found)) == (["TP53", "NA"], weights)


def signature(tmp_path, text, column=None):
    (tmp_path / "genes.csv").write_text(text)
    with assigning(column):
        return read_signature(tmp_path / "genes.csv", KNOWN).to_dict()


RESULTS = "TP53,90,2,0.001,0.004\nMYC,80,-1.5,0.01,0.02\nEGFR,70,3,0.04,0.3\nKRAS,0,NA,NA,NA\n"


@pytest.mark.parametrize(
    "header",
    [
        ",baseMean,log2FoldChange,pvalue,padj",
        "AveExpr,logFC,P.Value,adj.P.Val",
        "genes,logCPM,logFC,PValue,FDR",
        ",pct.1,avg_log2FC,p_val,p_val_adj",
        "names,scores,logfoldchanges,pvals,pvals_adj",
    ],
    ids=["DESeq2", "limma", "edgeR", "Seurat", "scanpy"],
)
def test_differential_expression_gives_its_significant_genes_with_their_signs(tmp_path, header):
    assert signature(tmp_path, f"{header}\n{RESULTS}") == {"TP53": 2, "MYC": -1.5}
    assert select_names(tmp_path / "genes.csv", KNOWN, "genes") == ["TP53", "MYC"]


@pytest.mark.parametrize(
    "text",
    [
        "gene,padj\nTP53,0.001\nMYC,0.02\n",
        "gene,entrez\nTP53,7157\nMYC,4609\n",
        "ensembl,symbol\nENSG00000141510,TP53\nENSG00000136997,MYC\n",
    ],
)
def test_neither_a_p_value_nor_an_id_is_a_weight(tmp_path, text):
    assert signature(tmp_path, text) == {"TP53": 1, "MYC": 1}


def test_unknown_numbers_stop_until_their_role_is_given(tmp_path):
    text = "gene,mystery\nTP53,0.01\nMYC,0.5\n"
    with pytest.raises(InputError, match=r"holds p-values.*--column 'weight=mystery'"):
        signature(tmp_path, text)
    assert signature(tmp_path, text, "weight=mystery") == {"TP53": 0.01, "MYC": 0.5}
    assert signature(tmp_path, text, "p-value=mystery") == {"TP53": 1}
    assert signature(tmp_path, text, "annotation=mystery") == {"TP53": 1, "MYC": 1}


def test_the_markers_of_several_clusters_are_not_pooled(tmp_path):
    with pytest.raises(InputError, match="several comparisons"):
        signature(tmp_path, "gene,avg_log2FC,p_val_adj,cluster\nTP53,1,0,0\nMYC,2,0,1\n")


@pytest.mark.parametrize("text", ["TP53, MYC, EGFR,\nKRAS\n", "TP53 MYC\nEGFR KRAS\n"])
def test_names_may_wrap_over_lines(tmp_path, text):
    assert signature(tmp_path, text) == dict.fromkeys(KNOWN, 1)


def test_a_quote_in_a_gene_set_swallows_no_other(tmp_path):
    (path := tmp_path / "sets.gmt").write_text('one\t"5 prime\tA\tB\ntwo\tend"\tC\nthree\t\tD\n')
    found = {each.name: set(each.genes) for each in read_gene_sets(path)}
    assert found == {"one": {"A", "B"}, "two": {"C"}, "three": {"D"}}


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("TP53,RHO,MYC\n", {"TP53": 1, "RHO": 1, "MYC": 1}),
        ("RHO\t2.5\nMYC\t-1\n", {"RHO": 2.5, "MYC": -1}),
        ("BID\t2.5\nMYC\t-1\n", {"BID": 2.5, "MYC": -1}),
    ],
)
def test_a_first_gene_that_is_spelled_like_a_title_is_kept(tmp_path, text, weights):
    (tmp_path / "genes.txt").write_text(text)
    assert read_signature(tmp_path / "genes.txt", [*KNOWN, "RHO", "BID"]).to_dict() == weights


UP_AND_DOWN = {"TP53": 2, "MYC": -0.5}
FORMS = {
    "limits": ("gene,logFC,padj\nTP53,2,<0.001\nMYC,-0.5,0.01\nEGFR,1,>0.05\n", UP_AND_DOWN),
    "only limits": ("gene,logFC,p\nTP53,2,<0.001\nMYC,-0.5,< 0.01\nEGFR,1,>0.05\n", UP_AND_DOWN),
    "words": ("gene,logFC,padj\nTP53,2,p<0.001\nMYC,-0.5,p = 0.01\nEGFR,1,n.s.\n", UP_AND_DOWN),
    "direction": ("gene,direction\nTP53,up\nMYC,Down\nEGFR,ns\n", {"TP53": 1, "MYC": -1}),
    "regulation": ("gene,FC,regulation\nTP53,4,Up-regulated\nMYC,2,down\n", {"TP53": 2, "MYC": -1}),
    "sign": ("gene,score,sign\nTP53,2,1\nMYC,0.5,-1\n", UP_AND_DOWN),
    "plus and minus": ("gene,score,sign\nTP53,2,+\nMYC,0.5,-\n", UP_AND_DOWN),
    "any title": ("gene,call\nTP53,UP\nMYC,DOWN\n", {"TP53": 1, "MYC": -1}),
    "no header": ("TP53\tup\nMYC\tdown\n", {"TP53": 1, "MYC": -1}),
    "signed already": ("gene,logFC,direction\nTP53,2,in KO\nMYC,-0.5,in WT\n", UP_AND_DOWN),
    "baseMean": ("gene,baseMean,padj\nTP53,90.5,0.01\nMYC,7.5,0.02\n", {"TP53": 1, "MYC": 1}),
    "logs called changes": ("gene,FoldChange\nTP53,2\nMYC,-0.5\n", UP_AND_DOWN),
    "signed changes": ("gene,FoldChange\nTP53,4\nMYC,-2\n", {"TP53": 2, "MYC": -1}),
    "a named comparison": (
        "gene,log2FC_KO_vs_WT,lfcSE,pval_KO_vs_WT,padj_KO_vs_WT\n"
        "TP53,2,0.1,0.001,0.01\nMYC,-0.5,0.2,0.001,0.02\nEGFR,1,0.3,0.01,0.3\n",
        UP_AND_DOWN,
    ),
    "logs of p": ("gene,logFC,-log10(padj)\nTP53,2,8.5\nMYC,-0.5,2\nEGFR,1,0.02\n", UP_AND_DOWN),
    "signed logs of p": ("gene,signed_log10_pvalue\nTP53,2\nMYC,-0.5\n", UP_AND_DOWN),
}


@pytest.mark.parametrize("form", FORMS)
def test_signs_and_p_values_as_people_write_them(tmp_path, form):
    text, weights = FORMS[form]
    assert signature(tmp_path, text) == weights


def test_the_user_may_name_the_signs(tmp_path):
    text = "gene,way\nTP53,1\nMYC,-1\nEGFR,0\n"
    assert signature(tmp_path, text, "sign=way") == {"TP53": 1, "MYC": -1}
    with pytest.raises(InputError, match="'direction' tells no gene's sign"):
        signature(tmp_path, "gene,direction\nTP53,in KO\nMYC,in WT\n")


def test_the_columns_of_several_comparisons_are_asked_about(tmp_path):
    text = "gene,lfc_a,padj_a,lfc_b,padj_b\nTP53,2,0.01,1,0.5\nMYC,1,0.5,-3,0.01\n"
    with pytest.raises(InputError, match="--column 'p-value=padj_a'"):
        signature(tmp_path, text)
    assert signature(tmp_path, text, ["p-value=padj_b", "weight=lfc_b"]) == {"MYC": -3}

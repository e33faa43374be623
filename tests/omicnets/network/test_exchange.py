"""Comparing networks, and taking them to other tools."""

import json

import anndata
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import omicnets
from omicnets import InputError, Network
from omicnets.cli import app

GENES = ["<b>x", "=1+1", "007", "a b", "NA"]


def random_network(seed, genes=GENES):
    random, shape = np.random.default_rng(seed), (len(genes), len(genes) + 1)
    return Network.from_matrices(
        targets=genes,
        sources=dict.fromkeys(genes, "gene") | {"Citrate": "metabolite"},
        candidates=np.ones(shape, dtype=bool),
        score=random.random(shape).round(6),
        sign=random.choice([-1, 1], shape),
        error=np.full(shape, 0.1),
    )


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_comparison_has_the_figures_of_its_definitions(tmp_path):
    one, other = random_network(0), random_network(1)
    both = one.edges.merge(other.edges, on=["source", "target"])
    best = both.nlargest(10, "score_x").index.intersection(both.nlargest(10, "score_y").index)
    one.save(tmp_path / "edges.tsv")
    other.save(tmp_path / "other.tsv")
    said = run(
        "compare", tmp_path, tmp_path / "other.tsv", "--top", 10, "--out", tmp_path / "d.tsv"
    )
    far = abs(both["score_x"] - both["score_y"]) > 3 * 0.1 * 2**0.5
    figures = {name: float(value) for name, value in map(str.split, said.stdout.splitlines())}
    assert figures.pop("top_rank_agreement") < figures["rank_agreement"]
    assert figures == pytest.approx(
        {
            "pairs": 25,
            "top": 10,
            "overlap": len(best) / 10,
            "overlap_by_chance": 10 / 25,
            "rank_agreement": stats.spearmanr(both["score_x"], both["score_y"])[0],
            "sign_agreement": (both["sign_x"] == both["sign_y"])[best].mean(),
            "differing": far.sum(),
        },
        abs=1e-6,
    )
    assert len(pd.read_csv(tmp_path / "d.tsv", sep="\t")) == far.sum() > 0


def test_networks_are_compared_on_shared_names_and_ties_count_in_part():
    network = random_network(0)
    fewer = network.edges.query("source != 'Citrate'").drop(columns="error")
    same = omicnets.compare(network, fewer.replace({"a b": "A B"}))
    assert (same.pairs, same.overlap, same.differing) == (20, 1, None)
    assert omicnets.compare(fewer, fewer.assign(score=1), top=5).overlap == pytest.approx(5 / 20)
    with pytest.raises(InputError, match="in common"):
        omicnets.compare(network, random_network(0, ["p", "q"]))


def test_each_export_reads_back_with_its_names_as_text(tmp_path):
    network = random_network(0)
    network.save(tmp_path / "edges.tsv")
    for name in ("n.graphml", "n.sif", "n.tsv", "n.csv", "n.xlsx"):
        assert run("export", tmp_path, "--threshold", 0.2, "--out", tmp_path / name).exit_code == 0
    kept = network.threshold(0.2)
    graph = nx.read_graphml(tmp_path / "n.graphml")
    assert nx.utils.graphs_equal(
        nx.DiGraph(graph.edges(data=True)), nx.DiGraph(kept.to_networkx().edges(data=True))
    )
    assert graph.nodes["Citrate"]["kind"] == "metabolite"
    assert {(s, t): d for s, t, d in graph.edges(data=True)} == kept.edges.set_index(
        ["source", "target"]
    ).to_dict("index")
    lines = [line.split("\t") for line in (tmp_path / "n.sif").read_text().splitlines()]
    assert [(s, t, 1 if way == "activates" else -1) for s, way, t in lines] == [
        *kept.edges[["source", "target", "sign"]].itertuples(index=False, name=None)
    ]
    matrix = omicnets.read_matrix(tmp_path / "n.tsv")
    assert (matrix > 0).sum().sum() == len(kept)
    for edge in kept.edges.itertuples():
        assert matrix.loc[edge.source, edge.target] == pytest.approx(edge.score)
    assert (tmp_path / "n.csv").read_text().count("'=1+1") == 2
    cells = [c for row in openpyxl.load_workbook(tmp_path / "n.xlsx").active for c in row]
    assert [cell.data_type for cell in cells if cell.value == "=1+1"] == ["s", "s"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out n.xml", "--to graphml"),
        ("--out edges.tsv --force", "overwrite the input"),
        ("--out n.sif --threshold 2", "No edge is left"),
    ],
)
def test_a_bad_export_writes_nothing(tmp_path, monkeypatch, options, message):
    random_network(0).save(tmp_path / "edges.tsv")
    monkeypatch.chdir(tmp_path)
    refused = run("export", ".", *options.split())
    assert (refused.exit_code, len(list(tmp_path.iterdir()))) == (2, 1)
    assert message in refused.stderr


def test_a_network_stored_in_an_anndata_survives_its_file(tmp_path):
    network, names = random_network(0), pd.Index(["other", *GENES[::-1]])
    data = anndata.AnnData(
        np.ones((2, 6)), pd.DataFrame(index=["p", "q"]), pd.DataFrame(index=names)
    )
    ages = pd.DataFrame({"age": [3.0]}, ["q"])
    network.to_anndata(data, "net", record={"seed": None}, obs=ages).write_h5ad(tmp_path / "a.h5ad")
    stored = anndata.read_h5ad(tmp_path / "a.h5ad")
    pd.testing.assert_frame_equal(
        Network.from_anndata(stored, "net").edges, network.edges, check_dtype=False
    )
    expected = network.to_matrix().reindex(index=names, columns=names, fill_value=0)
    np.testing.assert_array_equal(stored.varp["net"].toarray(), expected)
    np.testing.assert_array_equal(stored.obs["net_age"], [np.nan, 3])
    assert json.loads(stored.uns["net"]["record"]) == {"seed": None}
    assert not data.uns
    assert "<b>" not in network._repr_html_()

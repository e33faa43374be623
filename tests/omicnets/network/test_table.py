import numpy as np
import pandas as pd
import pytest

from omicnets import InputError, Network


def test_what_is_saved_reads_back_the_same(tmp_path):
    names = ["NA", "007", "=1+1", "<b>x", 'a "b", c', "1,3-BPG"]
    random = np.random.default_rng(0)
    network = Network.from_matrices(
        targets=names[:5],
        sources=dict.fromkeys(names[:5], "gene") | {names[5]: "metabolite"},
        candidates=np.ones((5, 6), dtype=bool),
        score=random.random((5, 6)).round(6),
        sign=random.integers(-1, 2, (5, 6)),
        error=random.random((5, 6)).round(6),
    )
    assert len(network) == 25
    assert network.edges["score"].is_monotonic_decreasing
    assert len(network.threshold(0.5)) == (network.edges["score"] >= 0.5).sum()
    network.save(tmp_path / "edges.tsv")
    pd.testing.assert_frame_equal(Network.load(tmp_path).edges, network.edges, check_dtype=False)


@pytest.mark.parametrize(
    "text",
    [
        "source\ttarget\tsign\nA\tB\t1\nB\tA\t-1\n",
        "Gene1,Gene2,Type\nA,B,+\nB,A,-\nA,A,+\nA,B,+\n",
        "Known edges\n\n TARGET ;SOURCE;Sign\nB;A;activation\nA;B;repression\n",
        "A,B,+\nB,A,-\n",
        "A\tB\t1\nB\tA\t-1\nA\tC\t0\n",
    ],
)
def test_edge_lists_as_people_keep_them(tmp_path, text):
    (path := tmp_path / "truth.txt").write_text(text)
    edges = Network.load(path).edges[["source", "target", "score", "sign"]]
    assert edges.to_numpy().tolist() == [["A", "B", 1, 1], ["B", "A", 1, -1]]


def test_a_repeated_edge_keeps_its_best_score_and_loses_a_disputed_sign():
    edges = pd.DataFrame({"source": "A", "target": "B", "weight": [0.2, -0.7]})
    assert Network.load(edges).edges[["score", "sign"]].to_numpy().tolist() == [[0.7, 0]]


def test_an_edge_without_its_score_is_refused(tmp_path):
    (path := tmp_path / "edges.tsv").write_text("source\ttarget\tscore\nA\tB\t1\nB\tA\n")
    with pytest.raises(InputError, match="line 3, column 'score'"):
        Network.load(path)

import pytest

from omicnets.io.name_lists import read_signature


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

import pytest

from omicnets.io.name_lists import read_weighted_names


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
    found = read_weighted_names(tmp_path / "genes.csv")
    assert (list(found.index), list(found)) == (["TP53", "NA"], weights)


def test_several_columns_of_numbers_are_not_guessed_at(tmp_path, capsys):
    (tmp_path / "genes.csv").write_text("gene,logFC,p\nTP53,2,0.1\nMDM2,3,0.2\n")
    assert list(read_weighted_names(tmp_path / "genes.csv")) == [1, 1]
    assert "name one of 'logFC', 'p'" in capsys.readouterr().err

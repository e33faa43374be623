import gzip

import numpy as np
import pandas as pd
import pytest

from omicnets import InputError
from omicnets.io.name_lists import select_names
from omicnets.io.tables import load_table

CLEAN = "id,time,level\n007,0,0.5\nNA,8,1.25\nµ1,16,-2\n"
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "quotes": '"id","time","level"\n"007","0","0.5"\n"NA","8","1.25"\n"µ1","16","-2"\n',
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "title": "Experiment 12\n\n" + CLEAN,
    "title with a comma": "Experiment 12, second batch\n" + CLEAN,
    "padded title": "Experiment 12,,\n,,\n" + CLEAN,
    "R": CLEAN.removeprefix("id,"),
    "case and spaces": CLEAN.replace("time,level", "Time , LEVEL").replace(",8", ", 8 "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
}


def assert_is_the_clean_table(path):
    table = load_table(path, "test")
    assert table.text(0) == ["007", "NA", "µ1"]
    columns = [table.find("time"), table.find("level")]
    assert table.numbers(columns).tolist() == [[0, 0.5], [8, 1.25], [16, -2]]


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_typed(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert_is_the_clean_table(path)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_the_encodings_of_excel(tmp_path, encoding):
    (path := tmp_path / "table.txt").write_bytes(CLEAN.encode(encoding))
    assert_is_the_clean_table(path)


def test_gzip_and_xlsx(tmp_path):
    (zipped := tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_is_the_clean_table(zipped)
    frame = pd.DataFrame({"id": ["007", "NA", "µ1"], "time": [0, 8, 16], "level": [0.5, 1.25, -2]})
    frame.to_excel(tmp_path / "table.xlsx", index=False, startrow=2)
    assert_is_the_clean_table(tmp_path / "table.xlsx")


def test_gaps_become_nan():
    table = load_table(pd.DataFrame({"x": ["1", "", "NA", "<LOD", "n.d.", "< 0,5", None]}), "test")
    np.testing.assert_array_equal(table.numbers([0])[:, 0], [1] + [np.nan] * 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\na,1\nb,high\n", r"line 3, column 'x': 'high' is not a plain number"),
        ("id;x\na;1,250\nb;12,000\n", "decimals or thousands"),
        ("id;x\na;1,5\nb;2.5\n", "decimals or thousands"),
        ("id,x\na,1\nb,2\nc,3,4\nd,5\n", "line 4: 3 cells under a header of 2"),
        ("id,x\n", "no rows under its header"),
        ("\n\n", "is empty"),
        ("id,x\na,1\0\0\n", "not a text table"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, message):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_table(path, "test").numbers([1])


def test_missing_and_damaged_files(tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    (tmp_path / "text.xlsx").write_text(CLEAN)
    for name, cause in [
        ("cut.csv.gz", "ended before"),
        ("text.xlsx", "zip"),
        ("no", "no such file"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            load_table(tmp_path / name, "test")


@pytest.mark.parametrize(
    "text",
    ["Sox2\nNanog\n", "gene\nSOX2\nnanog\n", "Sox2, Nanog\n", '"","x"\n"1","Sox2"\n"2","Nanog"\n'],
)
def test_lists_of_names(tmp_path, text):
    (path := tmp_path / "list.txt").write_text(text)
    assert select_names(path, ["Gata6", "Nanog", "Sox2"], "regulators") == ["Nanog", "Sox2"]


def test_unknown_names_get_near_matches(capsys):
    assert select_names(["Sox2", "Nanogg"], ["Nanog", "Sox2"], "regulators") == ["Sox2"]
    assert "Nanogg (did you mean Nanog?)" in capsys.readouterr().err
    with pytest.raises(InputError, match="none of its regulators"):
        select_names(["sox2"], ["Sox2", "SOX2"], "regulators")

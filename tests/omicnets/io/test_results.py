import hashlib
import json

import numpy as np
import pandas as pd
import pytest

from omicnets import InputError
from omicnets.io.folders import ResultFolder
from omicnets.io.results import describe_inputs, write_table


def save(path, run, files, force=False):
    folder = ResultFolder(path, names=["a.tsv", "b.tsv"], fingerprint=run, force=force)
    with folder.write({"seed": 1}) as staged:
        for name in files:
            (staged / name).write_text(run)


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.name != "run.json"}


def test_a_failure_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        save(tmp_path / "deep" / "out", "one", ["a.tsv", "no/such/folder"])
    assert not list(tmp_path.iterdir())


def test_another_run_is_refused_until_forced_and_leaves_no_stale_file(tmp_path):
    save(tmp_path, "one", ["a.tsv", "b.tsv"])
    (tmp_path / "notes.txt").write_text("mine")
    save(tmp_path, "one", ["a.tsv", "b.tsv"])
    with pytest.raises(InputError, match="holds another run"):
        save(tmp_path, "two", ["a.tsv"])
    assert contents(tmp_path) == {"a.tsv": "one", "b.tsv": "one", "notes.txt": "mine"}
    save(tmp_path, "two", ["a.tsv"], force=True)
    assert contents(tmp_path) == {"a.tsv": "two", "notes.txt": "mine"}
    assert json.loads((tmp_path / "run.json").read_text())["files"] == ["a.tsv", "run.json"]


def test_inputs_that_an_earlier_command_wrote_survive_even_force(tmp_path):
    save(tmp_path, "simulation", ["expression.csv"])
    save(tmp_path, "inference", ["a.tsv"], force=True)
    assert contents(tmp_path) == {"expression.csv": "simulation", "a.tsv": "inference"}


def test_a_users_own_file_is_not_overwritten(tmp_path):
    (tmp_path / "a.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"already has a\.tsv"):
        save(tmp_path, "one", ["a.tsv"])
    assert contents(tmp_path) == {"a.tsv": "mine"}


def test_a_file_in_the_way_is_found_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        ResultFolder(tmp_path / "file" / "out", names=[], fingerprint="").check()


def test_checksums_are_those_of_the_files(tmp_path):
    (tmp_path / "x.csv").write_bytes(b"abc")
    assert describe_inputs({"obs": tmp_path / "x.csv", "prior": None}) == {
        "obs": {"name": "x.csv", "sha256": hashlib.sha256(b"abc").hexdigest()}
    }


@pytest.mark.parametrize(("name", "delimiter"), [("table.csv", ","), ("table.tsv", "\t")])
def test_a_table_is_written_as_pandas_writes_it(tmp_path, name, delimiter):
    table = pd.DataFrame(
        {
            'a "name", or\tso': ['"x', "a,b", "a\tb", "two\nlines", None],
            "double": [0.1, 1e-20, np.nan, -np.inf, 1 / 3],
            "single": np.float32([0.1, 2, 0.1, np.nan, 5]),
            "whole": [1, -1, 0, 1, 1],
            "true": [True, False, True, True, False],
        }
    )
    write_table(tmp_path / name, table)
    assert (tmp_path / name).read_text() == table.to_csv(sep=delimiter, index=False)

import hashlib
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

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


class Killed(BaseException):
    pass


@pytest.mark.parametrize("earlier", [None, "one", "other"])
def test_a_run_killed_at_any_moment_leaves_its_folder_whole_or_resumable(tmp_path, earlier):
    for moment in itertools.count():
        folder, steps = tmp_path / str(moment), itertools.count()
        if earlier:
            save(folder, earlier, ["a.tsv", "b.tsv"])

        def until_killed(act, moment=moment, steps=steps):
            def guarded(*arguments, **options):
                if next(steps) >= moment:
                    raise Killed
                return act(*arguments, **options)

            return guarded

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, until_killed(getattr(Path, name)))
            save(folder, "one", ["a.tsv", "b.tsv"], force=earlier == "other")
            break
        if (folder / "run.json").exists():
            owner = json.loads((folder / "run.json").read_text())["fingerprint"]
            assert [(folder / name).read_text() for name in ("a.tsv", "b.tsv")] == [owner] * 2
        save(folder, "one", ["a.tsv", "b.tsv"], force=earlier == "other")
        assert contents(folder) == {"a.tsv": "one", "b.tsv": "one"}
    assert moment > 5


@pytest.mark.parametrize("force", [False, True])
def test_runs_aimed_at_one_folder_do_not_mix(tmp_path, force):
    for attempt in range(10):
        folder, together = tmp_path / str(attempt), threading.Barrier(4)

        def race(run, folder=folder, together=together):
            own = ResultFolder(folder, names=["a.tsv", "b.tsv"], fingerprint=run, force=force)
            with own.write({}) as staged:
                for name in own.names:
                    (staged / name).write_text(run)
                together.wait()

        with ThreadPoolExecutor(4) as pool:
            faults = [job.exception() for job in [pool.submit(race, run) for run in "wxyz"]]
        assert sum(isinstance(fault, InputError) for fault in faults) == (0 if force else 3)
        owner = json.loads((folder / "run.json").read_text())["fingerprint"]
        assert contents(folder) == {"a.tsv": owner, "b.tsv": owner}

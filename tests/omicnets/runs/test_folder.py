import errno
import fcntl
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import omicnets
from omicnets import InputError
from omicnets.io.results import write_text
from omicnets.runs import locks
from omicnets.runs.folder import ResultFolder


def save(path, run, files, force=False, **options):
    folder = ResultFolder(path, names=files, fingerprint=run, force=force, **options)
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


@pytest.mark.parametrize(
    ("reads", "left"),
    [(["cells.csv"], {"cells.csv", "truth.tsv"}), ([], {"cells.csv", "truth.tsv"}), (["x"], set())],
)
def test_force_spares_simulated_data_that_may_be_in_use(tmp_path, reads, left):
    data = ["cells.csv", "truth.tsv"]
    save(tmp_path, "demo", [*data, "b.tsv"], marks={"data": data})
    save(tmp_path, "inference", ["a.tsv"], force=True, inputs=[tmp_path / name for name in reads])
    assert contents(tmp_path) == dict.fromkeys(left, "demo") | {"a.tsv": "inference"}


def test_force_spares_an_input_and_never_writes_over_one(tmp_path):
    save(out := tmp_path / "out", "one", ["a.tsv", "b.tsv", "c.tsv"])
    (link := tmp_path / "link.tsv").symlink_to(out / "a.tsv")
    for spelling in (link, out / ".." / "out" / "a.tsv"):
        for run in ("one", "two"):
            with pytest.raises(InputError, match="overwrite the input"):
                save(out, run, ["a.tsv"], force=True, inputs=[spelling])
    save(out, "two", ["b.tsv"], force=True, inputs=[link])
    assert contents(out) == {"a.tsv": "one", "b.tsv": "two"}


def test_force_is_aimed_at_the_run_and_not_at_a_users_file(tmp_path):
    save(tmp_path, "one", ["a.tsv"])
    (tmp_path / "b.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"already has b\.tsv"):
        save(tmp_path, "two", ["b.tsv"], force=True)
    assert contents(tmp_path) == {"a.tsv": "one", "b.tsv": "mine"}


def test_force_removes_what_was_made_from_the_run_and_nothing_else(tmp_path):
    save(out := tmp_path / "out", "one", ["a.tsv"], marks={"run": "one"})
    inner = {"predictions/old": "one", "predictions/noted": "one", "shards/1-of-2": "one"}
    for name, run in (inner | {"predictions/foreign": "else", "backup/old": "one"}).items():
        save(out / name, name, ["b.tsv"], marks={"run": run})
    for name in ("predictions/noted/notes.txt", "logs/7_0_log.out", "logs/mine.out", "../outside"):
        write_text(out / name, "text")
    record = json.loads((out / "run.json").read_text())
    write_text(out / "run.json", json.dumps(record | {"files": [*record["files"], "../outside"]}))
    save(out, "two", ["c.tsv"], force=True)
    left = {file.relative_to(out).as_posix() for file in out.rglob("*") if file.name != "run.json"}
    assert left == {
        *("c.tsv", "logs", "logs/mine.out", "backup", "backup/old", "backup/old/b.tsv"),
        *("predictions", "predictions/noted", "predictions/noted/notes.txt"),
        *("predictions/foreign", "predictions/foreign/b.tsv"),
    }
    assert (tmp_path / "outside").exists()


def test_a_users_own_file_is_not_overwritten(tmp_path):
    (tmp_path / "a.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"already has a\.tsv"):
        save(tmp_path, "one", ["a.tsv"])
    assert contents(tmp_path) == {"a.tsv": "mine"}


def test_a_file_in_the_way_is_found_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        ResultFolder(tmp_path / "file" / "out", names=[], fingerprint="").check()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("earlier", [None, "one", "other"])
def test_a_run_killed_at_any_moment_leaves_its_folder_whole_or_resumable(tmp_path, earlier):
    for moment in itertools.count():
        folder, steps = tmp_path / str(moment), itertools.count()
        if earlier:
            save(folder, earlier, ["a.tsv", "b.tsv"])

        def until_killed(act, moment=moment, steps=steps):
            def guarded(path, *arguments, **options):
                # A real kill would end the lock with its process.
                if not path.name.startswith(".lock") and next(steps) >= moment:
                    raise Killed
                return act(path, *arguments, **options)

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


WRITER = """
import sys, time
from omicnets.runs.folder import ResultFolder
from omicnets.io.results import write_text

for line in sys.stdin:
    path, pause = line.split()
    folder = ResultFolder(path, names=["a.tsv", "b.tsv"], fingerprint="one")
    with folder.write({}) as staged:
        write_text(staged / "a.tsv", "one")
        print("writing", flush=True)
        time.sleep(float(pause))
        write_text(staged / "b.tsv", "one")
    print("done", flush=True)
"""


def started(script, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **pipes)


def test_processes_with_the_same_run_leave_its_folder_whole(tmp_path):
    with started(WRITER) as one, started(WRITER) as two, started(WRITER) as three:
        for attempt in range(60):
            folder = tmp_path / str(attempt // 2)  # first new, and then finished
            for number, process in enumerate([one, two, three]):
                print(folder, 0.002 * number * (attempt % 5), file=process.stdin)
            for process in (one, two, three):
                assert [process.stdout.readline() for _ in "12"] == ["writing\n", "done\n"]
            assert contents(folder) == {"a.tsv": "one", "b.tsv": "one"}
            files = json.loads((folder / "run.json").read_text())["files"]
            assert files == ["a.tsv", "b.tsv", "run.json"]


def test_scratch_is_cleared_only_once_its_process_is_dead(tmp_path):
    with started(WRITER) as process:
        print(tmp_path, 60, file=process.stdin)
        process.stdout.readline()
        save(tmp_path, "one", ["a.tsv", "b.tsv"])
        assert len(list(tmp_path.glob(".writing-*"))) == 1
        process.kill()
    save(tmp_path, "one", ["a.tsv", "b.tsv"])
    assert contents(tmp_path) == {"a.tsv": "one", "b.tsv": "one"}


@pytest.mark.parametrize("fault", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_needs_no_flock(tmp_path, monkeypatch, fault):
    def unsupported(*_):
        raise OSError(fault, os.strerror(fault))

    monkeypatch.setattr(fcntl, "flock", unsupported)
    save(tmp_path, "one", ["a.tsv"])
    assert contents(tmp_path) == {"a.tsv": "one"}


HOLDER = """
import sys
from pathlib import Path
from omicnets.runs import locks

locks._LEASE_SECONDS = 1.0
with locks.locked(Path(sys.argv[1])):
    print("holding", flush=True)
    sys.stdin.read()
"""


def test_a_lock_is_waited_for_aloud_and_taken_from_a_silent_holder(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1.0)
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0.1)
    heard = []
    with started(HOLDER, tmp_path) as process, omicnets.listening(heard.append):
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)  # to others, as if its node had failed
        try:
            save(tmp_path, "one", ["a.tsv"])
        finally:
            process.kill()
    assert [note.text for note in heard] == [
        f"Waiting for another run that is writing to {tmp_path}."
    ]
    assert contents(tmp_path) == {"a.tsv": "one"}


def test_a_lock_that_a_kill_left_empty_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0.1)
    (tmp_path / ".lock").touch()
    save(tmp_path, "one", ["a.tsv"])
    assert contents(tmp_path) == {"a.tsv": "one"}

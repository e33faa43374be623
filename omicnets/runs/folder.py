"""Result folders. Whenever a run is killed, its folder is whole or can be taken up again."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from omicnets import __version__
from omicnets.errors import InputError, listing
from omicnets.io.files import PathLike
from omicnets.io.results import (
    as_json,
    remove_abandoned_scratch,
    require_writable,
    scratch_beside,
    write_text,
)
from omicnets.runs import records
from omicnets.runs.inputs import files_read, inputs_among, require_no_input
from omicnets.runs.locks import locked
from omicnets.runs.records import CLAIM, FORMAT_VERSION, RECORD

_INTACT = ".intact"  # a marker, whose loss shows that another run cleared this scratch folder


class ResultFolder:
    """Where one run's files go. Check it before the work, and write it after.

    Without `force`, only the files of the same run are replaced. With it, all that another run
    wrote is removed. No input is ever touched, so a result can sit beside its inputs.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        names: Sequence[str],
        fingerprint: str,
        force: bool = False,
        inputs: Iterable[object] = (),
        marks: Mapping[str, Any] | None = None,
    ) -> None:
        """Name the folder, the files that the run writes and those that it reads.

        `marks` go into its record, and stand in the folder even before it has finished.
        """
        self.path = Path(path)
        self.names = names
        self.fingerprint = fingerprint
        self.force = force
        self.inputs = files_read(inputs)
        self.marks = dict(marks or {})

    def held_record(self) -> dict[str, Any]:
        """Read the record of the finished run in the folder, which is empty if there is none."""
        return records.finished_run(self.path)

    def holds_this_run(self) -> bool:
        """Tell whether the folder holds this run, finished or not."""
        return records.holder(self.path).get("fingerprint") == self.fingerprint

    def check(self) -> None:
        """Refuse a folder that cannot be written, or where these files would replace other work."""
        require_writable(self.path)
        names = [*self.names, RECORD]
        require_no_input([self.path / name for name in names], self.inputs)
        if not self.path.is_dir():
            return
        with locked(self.path):
            held = records.holder(self.path)
            if held and held["fingerprint"] != self.fingerprint and not self.force:
                raise self._holds_another(held)
            refuse_files_in_the_way(self.path, names, held.get("files", []), force=self.force)

    def checked(self) -> Self:
        """Run `check`, and give the folder."""
        self.check()
        return self

    def _supersedes(self, held: dict[str, Any]) -> bool:
        """Tell whether this run starts afresh in the folder, or goes on from what it holds."""
        return held.get("fingerprint") != self.fingerprint

    def _holds_another(self, held: dict[str, Any]) -> InputError:
        return InputError(
            f"{self.path} holds another run. Choose another folder, or add --force to replace it."
        )

    @contextmanager
    def keep(self, name: str, unless: Callable[[], bool] = lambda: False) -> Iterator[Path]:
        """Yield a path to fill while the run goes on, then put that file in the folder."""
        with self._staging() as staged:
            yield staged / name
            with self._alone(staged):
                if unless():
                    return
                held = records.holder(self.path)
                if self._supersedes(held) or name not in held["files"]:
                    self._claim([name])
                    (self.path / RECORD).unlink(missing_ok=True)
                self._move_in(staged, [name])

    @contextmanager
    def write(self, record: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder to fill, then move its files into place with their record."""
        with self._staging() as staged:
            yield staged
            with self._alone(staged):
                claim = self._claim(written := _files_in(staged))
                write_text(staged / RECORD, self._record_text(claim | {**record}, claim["files"]))
                old, new = (records.finished_run(f).get("settings") for f in (self.path, staged))
                if old != new:  # a repeat writes identical files, so its record stays valid
                    (self.path / RECORD).unlink(missing_ok=True)
                self._move_in(staged, [*written, RECORD])
                (self.path / CLAIM).unlink()

    @contextmanager
    def amend(self, changes: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder whose files then replace those named, in a finished run.

        If it is killed, some of those may be missing, but the rest of the run still opens.
        """
        with self._staging() as staged:
            yield staged
            with self._alone(staged):
                if not (held := self.held_record()):
                    raise InputError(f"The run in {self.path} is being replaced. Try again.")
                written = _files_in(staged)
                made = records.holder(self.path)["files"]  # a kill may have left a claim too
                files = {*made} - {*self.names} | {*written}
                records.remove(self.path, [self.path / n for n in self.names if n in made])
                write_text(self.path / RECORD, self._record_text(held | {**changes}, files))
                (self.path / CLAIM).unlink(missing_ok=True)
                self._move_in(staged, written)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        with scratch_beside(self.path / RECORD) as staged:
            (staged / _INTACT).touch()
            yield staged

    @contextmanager
    def _alone(self, staged: Path) -> Iterator[None]:
        """Change the folder while no other run does, unless one has taken it meanwhile."""
        with locked(self.path):
            (staged / _INTACT).unlink()
            self.check()
            yield
            remove_abandoned_scratch(self.path)

    def _claim(self, names: list[str]) -> dict[str, Any]:
        """Take the folder for these files, and first remove any other run from it."""
        held = records.holder(self.path)
        if self._supersedes(held):
            if held:
                self._remove_run(held)
            # Files that --force is to replace must not pass for this run's own.
            records.remove(self.path, [self.path / name for name in [RECORD, *self.names]])
            held = {}
        claim = {
            "fingerprint": self.fingerprint,
            **({"data": held["data"]} if "data" in held else {}),
            **self.marks,
            "files": sorted({*names, RECORD, *held.get("files", [])}),
        }
        write_text(self.path / CLAIM, as_json(claim))
        return claim

    def _remove_run(self, held: dict[str, Any]) -> None:
        write_text(self.path / CLAIM, as_json(held))  # so that a kill leaves the list of files
        (self.path / RECORD).unlink(missing_ok=True)
        files = records.belongings(self.path, held, self.inputs)
        data = [self.path / name for name in records.simulated_files(held)]
        # A data set stays whole if it is being read. Tables given in Python may have come from it.
        if "data" not in self.marks and (inputs_among(data, self.inputs) or not self.inputs):
            files = [file for file in files if file not in data]
        records.remove(self.path, files)

    def _record_text(self, record: dict[str, Any], files: Iterable[str]) -> str:
        versions = {"format_version": FORMAT_VERSION, "package_version": __version__}
        record = {name: value for name, value in record.items() if name != "files"}
        record.pop("format_version", None)  # a result that was loaded is written in today's
        return as_json(versions | record | {"files": sorted(files)})

    def _move_in(self, staged: Path, names: list[str]) -> None:
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.path / name)


def refuse_files_in_the_way(
    folder: Path, names: Iterable[str], made: Collection[str], *, force: bool
) -> None:
    """Refuse to write over files that no run has `made`.

    If the folder holds a run, `force` replaces only that run's files, never the user's own.
    """
    taken = [name for name in names if name not in made and (folder / name).exists()]
    if taken and (made or not force):
        remedy = "move that away" if made else "add --force to replace that"
        raise InputError(
            f"{folder} already has {listing(taken)}. Choose another folder, or {remedy}."
        )


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]

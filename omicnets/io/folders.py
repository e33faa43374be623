"""Result folders. Whenever a run is killed, its folder is whole or can be taken up again."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from omicnets import __version__
from omicnets.errors import InputError, listing
from omicnets.io.results import as_json, require_writable, scratch_beside
from omicnets.io.rows import PathLike

FORMAT_VERSION = 1
RECORD = "run.json"  # only a finished run has one
CLAIM = "unfinished.json"  # says whose the files are until then
_LOCK = ".lock"


class ResultFolder:
    """Where one run's files go. Check it before the work, and write it after.

    Without `force`, only the files of the same run are replaced. Files of other names are never
    touched, so a result can sit beside its inputs.
    """

    def __init__(
        self, path: PathLike, *, names: Sequence[str], fingerprint: str, force: bool = False
    ) -> None:
        """Name the folder and the files that such a run may write."""
        self.path = Path(path)
        self.names = names
        self.fingerprint = fingerprint
        self.force = force
        self._scratch_prefix = f".writing-{fingerprint[:12]}-"

    def held_record(self) -> dict[str, Any]:
        """Read the record of the finished run in the folder, which is empty if there is none."""
        return _read(self.path / RECORD)

    def holds_this_run(self) -> bool:
        """Tell whether the folder holds this run, finished or not."""
        return self._holder().get("fingerprint") == self.fingerprint

    def check(self) -> None:
        """Refuse a folder that cannot be written, or where these files would replace other work."""
        require_writable(self.path)
        if self.force:
            return
        held = self._holder()
        remedy = "Choose another folder, or add --force to replace"
        if held and held["fingerprint"] != self.fingerprint:
            raise InputError(f"{self.path} holds another run. {remedy} it.")
        ours = held.get("files", [])
        if taken := [
            n for n in [*self.names, RECORD] if n not in ours and (self.path / n).exists()
        ]:
            raise InputError(f"{self.path} already has {listing(taken)}. {remedy} that.")

    @contextmanager
    def keep(self, name: str) -> Iterator[Path]:
        """Yield a path to fill while the run goes on, then put that file in the folder."""
        with scratch_beside(self.path / RECORD, self._scratch_prefix) as staged:
            yield staged / name
            with self._alone():
                if not (self.holds_this_run() and name in self._holder()["files"]):
                    self._claim(staged, [name])
                (staged / name).replace(self.path / name)

    @contextmanager
    def write(self, record: Mapping[str, Any]) -> Iterator[Path]:
        """Yield a scratch folder to fill, then move its files into place with their record."""
        with scratch_beside(self.path / RECORD, self._scratch_prefix) as staged:
            yield staged
            with self._alone():
                self._move_in(staged, record)
        for left_by_a_kill in self.path.glob(f"{self._scratch_prefix}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Change the folder while no other run does, unless one has taken it meanwhile."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / _LOCK):
            try:
                self.check()
                yield
            finally:
                with suppress(OSError):  # one that waits for it then makes another
                    (self.path / _LOCK).unlink()

    def _move_in(self, staged: Path, record: Mapping[str, Any]) -> None:
        written = [f.relative_to(staged).as_posix() for f in staged.rglob("*") if f.is_file()]
        earlier = self._holder().get("files", []) if self.holds_this_run() else []
        kept = [name for name in earlier if name not in self.names]
        full_record = {
            "format_version": FORMAT_VERSION,
            "package_version": __version__,
            "fingerprint": self.fingerprint,
            **record,
            "files": sorted({*written, *kept, RECORD}),
        }
        (staged / RECORD).write_text(as_json(full_record), encoding="utf-8")
        self._claim(staged, written)
        for name in {*earlier} - {*written, *kept}:
            (self.path / name).unlink(missing_ok=True)
        for name in [*written, RECORD]:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.path / name)
        (self.path / CLAIM).unlink()

    def _holder(self) -> dict[str, Any]:
        return _read(self.path / CLAIM) or self.held_record()

    def _claim(self, staged: Path, names: list[str]) -> None:
        """Take the folder for these files. No record may vouch for them while they change."""
        held, ours = self._holder().get("files", []), self.holds_this_run()
        if not ours:
            for name in [RECORD, *(name for name in held if name in self.names)]:
                (self.path / name).unlink(missing_ok=True)
        claim = {"fingerprint": self.fingerprint, "files": sorted({*names, RECORD, *held * ours})}
        (staged / CLAIM).write_text(as_json(claim), encoding="utf-8")
        (staged / CLAIM).replace(self.path / CLAIM)
        (self.path / RECORD).unlink(missing_ok=True)


def read_record(folder: PathLike, method: str, remedy: str) -> dict[str, Any]:
    """Read the record of a method's finished run."""
    record = _read(Path(folder, RECORD))
    if not record and Path(folder, CLAIM).exists():
        raise InputError(f"The run in {folder} has not finished. Wait, or repeat its command.")
    if record.get("method") != method:
        raise InputError(f"{folder} holds no {method} run. {remedy}")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} is from omicnets {record['package_version']}. Upgrade to it.")
    return record


def _read(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and "fingerprint" in record else {}

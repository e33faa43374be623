"""A result folder's record, and all that it says a run has written there."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.runs.inputs import inputs_among

FORMAT_VERSION = 4
RECORD = "run.json"  # only a finished run has one
CLAIM = "unfinished.json"  # says whose the files are until then
STAGES, LAYERS = "stages.json", "layers"  # of a MiDNE project
PREDICTIONS, SHARDS, LOGS = "predictions", "shards", "logs"  # of MINIE
_DEMO_FILE = re.compile(r".*\.csv|reactions\.tsv|truth\.tsv")
_JOB_FILE = re.compile(r"\d+(_\d+)*_(log\.(out|err)|result\.pkl|submitted\.pkl|submission\.sh)")


def read_record(folder: PathLike, method: str, remedy: str) -> dict[str, Any]:
    """Read the record of a method's finished run."""
    record = finished_run(Path(folder))
    if not record and Path(folder, CLAIM).exists():
        raise InputError(f"The run in {folder} has not finished. Wait, or repeat its command.")
    if record.get("method") != method:
        raise InputError(f"{folder} holds no {method} run. {remedy}")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} is from omicnets {record['package_version']}. Upgrade to it.")
    return record


def finished_run(folder: Path) -> dict[str, Any]:
    """Read the record of the finished run in a folder, which is empty if there is none."""
    record = read_json(folder / RECORD)
    return record if "fingerprint" in record else {}


def holder(folder: Path) -> dict[str, Any]:
    """Read what is known of the run that has a folder, finished or not."""
    claim = read_json(folder / CLAIM)
    return claim if "fingerprint" in claim else finished_run(folder)


def read_json(path: Path) -> dict[str, Any]:
    """Read a record, which is empty if the file is missing or damaged."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def simulated_files(held: dict[str, Any]) -> list[str]:
    """Name those of a run's files that are data for other runs to read, and not results."""
    if "data" in held or held.get("package_version") != "0.1.0":
        return held.get("data", [])
    # That version did not list them. They are all of a simulation's, and the tables of a demo.
    return [n for n in held["files"] if held.get("method") == "simulate" or _DEMO_FILE.fullmatch(n)]


def belongings(folder: Path, held: dict[str, Any], inputs: Iterable[object]) -> list[Path]:
    """List what a folder's run wrote, and what was made from it there, less any inputs.

    A prediction or a shard of which one file is read stays whole, and so do the layers of a
    project that is running.
    """
    inputs, identity = list(inputs), held.get("run", held["fingerprint"])
    files = []
    for inner in [*folder.glob(f"{PREDICTIONS}/*"), *folder.glob(f"{SHARDS}/*-of-*")]:
        own = holder(inner)
        if own and own.get("run") == identity and not inputs_among(_listed(inner, own), inputs):
            files += [*belongings(inner, own, inputs), inner / RECORD, inner / CLAIM]
    if any(file.is_relative_to(folder / SHARDS) for file in files):
        files += [log for log in folder.glob(f"{LOGS}/*") if _JOB_FILE.fullmatch(log.name)]
    if held.get("method") == "midne" and not inputs_among([folder / STAGES], inputs):
        files += [*project_layers(folder), *[folder / STAGES] * bool(read_json(folder / STAGES))]
    files += [file for file in _listed(folder, held) if file != folder / RECORD]
    read = inputs_among(files, inputs)
    return [file for file in files if file not in read]


def project_layers(folder: Path) -> list[Path]:
    """List the layers that a project has made in a folder."""
    stages = read_json(folder / STAGES)
    names = [name.removeprefix("layer ") for name in stages if name.startswith("layer ")]
    return _inside(folder, [f"{LAYERS}/{name}.tsv" for name in names])


def _listed(folder: Path, held: dict[str, Any]) -> list[Path]:
    return _inside(folder, held.get("files", []))


def _inside(folder: Path, names: Iterable[str]) -> list[Path]:
    """Pass over any name that leads out of the folder: its record may come from anyone."""
    return [
        folder / n for n in names if (folder / n).parent.resolve().is_relative_to(folder.resolve())
    ]


def remove(folder: Path, files: Iterable[Path]) -> None:
    """Delete files in a folder, and the folders within it that they leave empty."""
    for file in files:
        file.unlink(missing_ok=True)
        for parent in file.relative_to(folder).parents[:-1]:
            try:
                (folder / parent).rmdir()
            except OSError:
                break

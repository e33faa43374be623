"""Pooling the shards of a run."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.run.folder import RunFolder, final_checkpoint
from minie_jax.run.result import Result
from minie_jax.run.storage import STUDY, read_study
from omicnets.errors import InputError, listing
from omicnets.io.files import PathLike
from omicnets.runs.notes import counted, keep_notes, note
from omicnets.runs.records import read_record


def merge(
    shards: Iterable[PathLike],
    *,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Result:
    """Pool the folders that `infer` wrote with `shard`, in any order, into the whole run's result.

    It is the result of one run of all the chains, and `infer` can extend it like one.

    Returns
    -------
    Result
        As from `infer`, with all the chains.

    Examples
    --------
    >>> result = merge(Path("shards").iterdir(), out="results/whole")  # doctest: +SKIP
    """
    given = [Path(f) for f in ([shards] if isinstance(shards, str | os.PathLike) else shards)]
    folders, records = _in_order(given)
    if out is not None and Path(out).resolve() in map(Path.resolve, folders):
        raise InputError(f"--out would overwrite the shard {out}. Name another folder.")
    samples = records[0]["settings"]["samples"]
    run, problem = read_study(folders[0] / STUDY)
    run = run.rescheduled(shard=1, shards=1, samples=samples)
    run = replace(run, files=[(folder / STUDY).absolute() for folder in folders])
    if out is not None:
        RunFolder(out, run, force=force)
    with keep_notes(quiet=quiet) as notes:
        parts = [
            final_checkpoint(folder, record)
            for folder, record in zip(folders, records, strict=True)
        ]
        note(problem.describe())
        note(f"Pooled {run.schedule.chains:,} chains from {counted(len(parts), 'shard')}.")
        slowest = max(records, key=lambda record: record["times"]["sampling_seconds"])
        computing = {
            "device": "; ".join(sorted({record["device"] for record in records})),
            "times": slowest["times"],
            "resumed_from": 0,
            "merged_shards": len(parts),
        }
        result = Result.diagnosed(run, problem, Checkpoint.pooled(parts), computing, notes)
    if out is not None:
        result.save(out, force=force)
    return result


def _in_order(folders: list[Path]) -> tuple[list[Path], list[dict[str, Any]]]:
    """Sort the shards, refusing any set but each shard of one run once."""
    if not folders:
        raise InputError("There is no shard to merge. Give the --out of each.")
    records = [read_record(f, "minie", "Give the --out of each shard.") for f in folders]
    first, wanted = folders[0], records[0]["settings"]
    found: dict[int, int] = {}
    for at, (folder, record) in enumerate(zip(folders, records, strict=True)):
        settings = record["settings"]
        differing = [n for n in wanted if n != "shard" and settings.get(n) != wanted[n]]
        if record.get("model") != records[0].get("model"):
            raise InputError(
                f"{folder} and {first} are from different versions of the model. "
                "Run the older shards again, with --force."
            )
        if differing == ["samples"] and record["run"] == records[0]["run"]:
            raise InputError(
                f"{folder} has --samples {settings['samples']} and {first} has "
                f"{wanted['samples']}. Repeat the shorter shards with the larger number."
            )
        if differing or record["run"] != records[0]["run"]:
            raise InputError(
                f"{folder} is a shard of another run than {first}: they differ in their "
                f"{listing(differing) or 'data'}. Give the shards of one run."
            )
        if (earlier := found.setdefault(settings["shard"], at)) != at:
            raise InputError(
                f"Shard {settings['shard']}/{wanted['shards']} is repeated, in {folders[earlier]} "
                f"and {folder}. Give each shard once."
            )
    numbers = range(1, wanted["shards"] + 1)
    if missing := [f"{n}/{wanted['shards']}" for n in numbers if n not in found]:
        raise InputError(
            f"These shards are missing: {listing(missing, 100)}. Run them, and give their folders."
        )
    return [folders[found[n]] for n in numbers], [records[found[n]] for n in numbers]

"""A run's folder: its files, and the checkpoint to go on from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.chains.model import Model
from minie_jax.planning import Run
from omicnets.errors import InputError
from omicnets.io.folders import ResultFolder
from omicnets.io.rows import PathLike
from omicnets.network import EDGES_FILE

CHECKPOINT, STUDY = "checkpoint.npz", "study.npz"
FILES = [
    CHECKPOINT,
    STUDY,
    EDGES_FILE,
    "report.html",
    "draws.npz",
    "genes.tsv",
    "groups.tsv",
    "trajectories.tsv",
    "pseudotime.tsv",
    "mapping.tsv",
    "metabolite_fit.tsv",
    "metabolite_matches.tsv",
]


def checked_folder(
    out: PathLike, run: Run, *, force: bool, beside: Iterable[str] = ()
) -> ResultFolder:
    """Refuse a folder that holds another run, or more samples of this one."""
    folder = ResultFolder(out, names=[*FILES, *beside], fingerprint=run.fingerprint, force=force)
    folder.check()
    record, samples = folder.held_record(), run.schedule.samples
    held = record.get("settings", {}).get("samples")
    kept = record.get("diagnostics", {}).get("samples", 0)
    if not force and held != samples and (samples or 0) < kept:
        raise _holds_more(folder, kept)
    return folder


def held_checkpoint(folder: ResultFolder, run: Run, model: Model) -> Checkpoint | None:
    """Give the folder's checkpoint, if an unbroken run would pass through it."""
    path = folder.path / CHECKPOINT
    if not (folder.holds_this_run() and path.exists()):
        return None
    try:
        held = Checkpoint.load(path, model)
    except InputError as fault:
        if folder.force:
            return None
        raise InputError(f"{path} is damaged. Add --force to start again.") from fault
    schedule = run.schedule
    kept = held.step - schedule.warmup
    if kept <= schedule.fewest_samples or (schedule.samples is None and held.by_rule):
        return held
    if folder.force:
        return None
    raise _holds_more(folder, kept)


def final_checkpoint(folder: Path, record: dict[str, Any], model: Model) -> Checkpoint:
    """Give the chains of the finished run that has this record."""
    chains = Checkpoint.load(folder / CHECKPOINT, model)
    if chains.step != record["settings"]["warmup"] + record["diagnostics"]["samples"]:
        raise InputError(f"{folder} is being extended. Wait, or repeat its command.")
    return chains


def _holds_more(folder: ResultFolder, kept: int) -> InputError:
    return InputError(
        f"{folder.path} holds this run with {kept:,} samples a chain. "
        "Ask for more with --samples, choose another folder, or add --force to replace it."
    )

"""A run's folder: its files, and the checkpoint to go on from."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.run.plan import Run
from minie_jax.run.storage import (
    CHECKPOINT,
    STUDY,
    checkpoint_step,
    read_checkpoint,
    write_checkpoint,
)
from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.knowledge.activities import ACTIVITIES_FILE
from omicnets.knowledge.ligands import LIGANDS_FILE
from omicnets.network.table import EDGES_FILE, MAPPING_FILE
from omicnets.runs.folder import ResultFolder
from omicnets.runs.records import holder

_ALWAYS = [CHECKPOINT, STUDY, EDGES_FILE, "report.html", "draws.npz"]
_ALWAYS += ["genes.tsv", "groups.tsv", "trajectories.tsv"]


class RunFolder(ResultFolder):
    """Several processes may have the same run in it at once, as when a requeued job overlaps."""

    def __init__(self, out: PathLike, run: Run, *, force: bool, data: Collection[str] = ()) -> None:
        """Refuse a folder that holds other work. `data` names simulated tables to add."""
        checked = run.checked
        names = [
            *_ALWAYS,
            *["pseudotime.tsv"] * checked.time_grid.places_cells,
            *[MAPPING_FILE, "metabolite_fit.tsv"] * (checked.metabolites is not None),
            *["metabolite_matches.tsv"] * (checked.matches is not None),
            *[ACTIVITIES_FILE] * (checked.knowledge is not None),
            *[LIGANDS_FILE] * (None not in (checked.knowledge, checked.metabolites)),
        ]
        marks = {"method": "minie", "run": run.identity, "model": run.model}
        super().__init__(
            out,
            names=[*names, *data],
            fingerprint=run.fingerprint,
            force=force,
            inputs=run.files,
            marks=marks | ({"data": list(data)} if data else {}),
        )
        self.run = run
        self._restarts = False  # whether --force is yet to replace chains of this same run
        self.check()

    def check(self) -> None:
        """Also refuse a folder that holds more samples of this run."""
        super().check()
        if not self.force and (kept := self._surplus_samples()):
            raise self._holds_more(kept)

    def held_checkpoint(self) -> Checkpoint | None:
        """Give the folder's checkpoint, if an unbroken run would pass through it."""
        path, schedule = self.path / CHECKPOINT, self.run.schedule
        if not (self.holds_this_run() and path.exists()):
            return None
        try:
            held = read_checkpoint(path)
        except InputError as fault:
            refusal = InputError(f"{path} is damaged. Add --force to start again.")
            refusal.__cause__ = fault
        else:
            kept = held.step - schedule.warmup
            if kept <= schedule.fewest_samples or (schedule.samples is None and held.by_rule):
                return held
            refusal = self._holds_more(kept)
        if not self.force:
            raise refusal
        self._restarts = True
        return None

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Keep the chains, unless another process has taken them further."""

        def is_overtaken() -> bool:
            goes_on = not self._supersedes(holder(self.path))
            return goes_on and checkpoint_step(self.path / CHECKPOINT) >= checkpoint.step

        with self.keep(CHECKPOINT, unless=is_overtaken) as staged:
            write_checkpoint(staged, checkpoint)
        self._restarts = False

    def _surplus_samples(self) -> int:
        """Give the samples of the finished run in the folder, if fewer are now asked for."""
        record, samples = self.held_record(), self.run.schedule.samples
        held = record.get("settings", {}).get("samples")
        kept = record.get("diagnostics", {}).get("samples", 0)
        return kept if held != samples and (samples or 0) < kept else 0

    def _supersedes(self, held: dict[str, Any]) -> bool:
        return super()._supersedes(held) or self._restarts or bool(self._surplus_samples())

    def _holds_another(self, held: dict[str, Any]) -> InputError:
        if held.get("method") != "minie" or held.get("model") == self.run.model:
            return super()._holds_another(held)
        return InputError(
            f"{self.path} holds another run, from another version of the model, whose chains "
            "cannot be continued. Choose another folder, or add --force to start again."
        )

    def _holds_more(self, kept: int) -> InputError:
        return InputError(
            f"{self.path} holds this run with {kept:,} samples a chain. "
            "Ask for more with --samples, choose another folder, or add --force to replace it."
        )


def final_checkpoint(folder: Path, record: dict[str, Any]) -> Checkpoint:
    """Give the chains of the finished run that has this record."""
    chains = read_checkpoint(folder / CHECKPOINT)
    if chains.step != record["settings"]["warmup"] + record["diagnostics"]["samples"]:
        raise InputError(f"{folder} is being extended. Wait, or repeat its command.")
    return chains

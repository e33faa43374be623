"""A project's folder: whose it is, and what each stage was last run on."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from midne_jax.workflow.folder import walk_files
from midne_jax.workflow.project_file import Project
from midne_jax.workflow.steps import STEPS, dependants
from omicnets.errors import InputError, listing
from omicnets.io.results import as_json, write_text
from omicnets.runs import records
from omicnets.runs.folder import refuse_files_in_the_way
from omicnets.runs.identity import fingerprint, source_digest
from omicnets.runs.inputs import checksum, inputs_among, require_no_input
from omicnets.runs.notes import note
from omicnets.runs.records import RECORD, STAGES

_CODE = source_digest(Path(__file__).parents[1])  # of the whole package
_OWNER = "project file"  # the entry of stages.json that is no stage


class Stage(NamedTuple):
    """One part of a project, with all that its file depends on."""

    name: str
    options: dict[str, Any]
    file: Path


class Stages:
    """Only the project that made a folder may change it, and only the files that it made."""

    def __init__(self, plan: Project, stages: Sequence[Stage], *, force: bool) -> None:
        """Refuse a folder that holds other work, or with `force`, take it over."""
        self.folder, self.stages = plan.out, stages
        self.done, held = records.read_json(self.folder / STAGES), records.holder(self.folder)
        # A relative path, so that a project can be moved together with its results.
        owner = Path(os.path.relpath(plan.file.resolve(), self.folder.resolve())).as_posix()
        names = [stage.file.relative_to(self.folder).as_posix() for stage in stages]
        names += [*walk_files(matrix=plan.walk.get("matrix", False)), RECORD]
        names = list(dict.fromkeys(names))
        require_no_input([self.folder / name for name in names], plan.inputs)
        layers = [file for file in records.project_layers(self.folder) if file.exists()]
        self.is_taken_over = bool(held or layers) and not self._is_of(owner, held)
        if self.is_taken_over and not force:
            other = self.done.get(_OWNER, owner)
            whose = f", that of {os.path.normpath(self.folder / other)}" * (other != owner)
            raise InputError(
                f"{self.folder} holds another run{whose}. "
                "Choose another folder with --out, or add --force to replace it."
            )
        made = [*held.get("files", []), *(f.relative_to(self.folder).as_posix() for f in layers)]
        refuse_files_in_the_way(self.folder, names + [STAGES] * (not self.done), made, force=force)
        # Claim the layers now, so that they count as this project's even if it is killed.
        self.done = {s.name: {} for s in stages if s.name.startswith("layer ")} | self.done
        self.owner, self.force = owner, force
        # Until its walk is replaced, the folder is still the other run's.
        self._save({} if self.is_taken_over else {_OWNER: owner})

    def update(self, stage: Stage, work: Callable[[], Any]) -> None:
        """Do a stage, unless its code, options, input files and own file are as they were."""
        inputs = fingerprint(_CODE, _checksums(stage.options))
        output = checksum(stage.file) if stage.file.exists() else None
        if self.done.get(stage.name) == {"inputs": inputs, "output": output}:
            note(f"[{stage.name}] is up to date.")
            return
        self._spare_steps_by_hand(stage)
        note(f"[{stage.name}]")
        work()
        self._save({stage.name: {"inputs": inputs, "output": checksum(stage.file)}})

    def finish_taking_over(self) -> None:
        """Remove what the project that was replaced has left, but for any that this one reads."""
        own, layers = {stage.file for stage in self.stages}, records.project_layers(self.folder)
        kept = own | {*inputs_among(layers, ())}
        records.remove(self.folder, [file for file in layers if file not in kept])
        names = {_OWNER, *(stage.name for stage in self.stages)}
        self.done = {name: entry for name, entry in self.done.items() if name in names}
        self._save({_OWNER: self.owner})

    def _spare_steps_by_hand(self, stage: Stage) -> None:
        """Refuse a stage that would delete a step which the project does not make again."""
        steps = records.finished_run(self.folder).get("steps", {})
        own = {STEPS.get(name) for name in [*self.done, *(each.name for each in self.stages)]}
        lost = dependants(steps, [STEPS.get(stage.name, stage.name)])
        if not self.force and (by_hand := [step for step in lost if step not in own]):
            raise InputError(
                f"[{stage.name}] must be done again, which would remove what was added to "
                f"{self.folder} by hand: {listing(by_hand)}. "
                "Copy out what you need, and add --force."
            )

    def _is_of(self, owner: str, held: dict[str, Any]) -> bool:
        if held and (held.get("method", "midne") != "midne" or not self.done):
            return False
        if _OWNER in self.done:
            return self.done[_OWNER] == owner
        # Folders of version 0.1.0 do not name their project. It is known by its unchanged stages.
        options = {stage.name: stage.options for stage in self.stages}
        with suppress(InputError):  # a stage's file is missing
            return all(
                name in options
                and entry.get("inputs") == fingerprint("0.1.0", _checksums(options[name]))
                for name, entry in self.done.items()
            )
        return False

    def _save(self, entries: dict[str, Any]) -> None:
        self.done |= entries
        write_text(self.folder / STAGES, as_json(self.done))


def _checksums(value: Any) -> Any:
    """Replace each path in a value by the checksum of what it holds."""
    if isinstance(value, dict):
        return {name: _checksums(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_checksums(item) for item in value]
    return checksum(value) if isinstance(value, Path) else value

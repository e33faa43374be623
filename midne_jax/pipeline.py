"""A whole project from one file. A rerun does only the stages whose inputs have changed."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import midne_jax
from midne_jax.folder import STEP_FILES, WALK
from midne_jax.project_file import STEPS, Project, read_project
from midne_jax.study import Study
from omicnets import __version__
from omicnets.errors import InputError
from omicnets.io.folders import RECORD
from omicnets.io.results import as_json, describe_inputs, fingerprint, write_text
from omicnets.io.rows import PathLike
from omicnets.notes import keep_notes, note

STAGES = "stages.json"


def run(
    project: PathLike,
    *,
    out: PathLike | None = None,
    seed: int | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Study:
    """Run the stages of a project file, and give their folder.

    Parameters
    ----------
    project
        A TOML file with a table for each stage, whose keys are that command's options.
    out, seed
        These override the file's own.
    force
        Take over a folder that holds something other than a project.
    """
    plan = read_project(project, out=out, seed=seed)
    stages = _Stages(plan.out, force=force)
    with keep_notes(quiet=quiet):
        _layers_and_walk(plan, stages, quiet)
        study = Study(plan.out, quiet=quiet, reports=False)
        for command, options in plan.steps.items():
            step = STEPS[command]
            basis = _basis(command, options, plan)
            if basis != "walk" and not study.has(basis):
                raise InputError(f"{project}: [{command}] needs the {basis}. Add that stage.")
            source = plan.out / (WALK if basis == "walk" else STEP_FILES[basis])
            more = {"force": True} if command == "embed" else {}
            if command in ("project", "cluster"):
                options = options | {"on": basis}
            stages.update(
                command,
                options | {"source": source},
                plan.out / STEP_FILES[step],
                partial(getattr(study, command), **options | more),
            )
        study.write_report()
    return study


def _layers_and_walk(plan: Project, stages: "_Stages", quiet: bool) -> None:
    common: dict[str, Any] = {"force": True, "quiet": quiet}
    layers = {}
    for name, options in plan.layers.items():
        layers[name] = file = plan.out / "layers" / f"{name}.tsv"
        stages.update(
            f"layer {name}", options, file, partial(midne_jax.layer, **options, out=file, **common)
        )
    options = dict(plan.walk)
    layers |= options.pop("layer", {})
    stages.update(
        "walk",
        options | {"layer": list(layers.items())},  # their order matters to tau
        plan.out / WALK,
        partial(midne_jax.walk, layers, **options, out=plan.out, **common),
    )


def _basis(command: str, options: dict[str, Any], plan: Project) -> str:
    """Name the result that a step starts from."""
    if command in ("project", "cluster"):
        return options.get("on") or ("embedding" if "embed" in plan.steps else "walk")
    return "clusters" if command == "enrich" and "genes" not in options else "walk"


class _Stages:
    """What each stage was last run on, and what it wrote."""

    def __init__(self, folder: Path, *, force: bool) -> None:
        self.file = folder / STAGES
        try:
            self.done = dict(json.loads(self.file.read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            if not force and any((folder / name).exists() for name in (RECORD, "layers", STAGES)):
                raise InputError(
                    f"{folder} holds another run. Choose another folder, or add --force."
                ) from None
            self.done = {}
            write_text(self.file, as_json(self.done))

    def update(
        self, name: str, options: dict[str, Any], file: Path, work: Callable[[], Any]
    ) -> None:
        """Do a stage, unless its options, its input files and its own file are as they were."""
        inputs = fingerprint(__version__, _checksums(options))
        if file.exists() and self.done.get(name) == {"inputs": inputs, "output": _checksums(file)}:
            note(f"[{name}] is up to date.")
            return
        note(f"[{name}]")
        work()
        self.done[name] = {"inputs": inputs, "output": _checksums(file)}
        write_text(self.file, as_json(self.done))


def _checksums(value: Any) -> Any:
    """Replace each path in a value by the checksum of what it holds."""
    if isinstance(value, dict):
        return {name: _checksums(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_checksums(item) for item in value]
    return describe_inputs({"": value})[""]["sha256"] if isinstance(value, Path) else value

"""A whole project from one file. A rerun does only the stages whose inputs have changed."""

from functools import partial
from pathlib import Path
from typing import Any

from midne_jax.layers.inference import layer
from midne_jax.random_walk.result import WALK
from midne_jax.workflow.project_file import Project, read_project
from midne_jax.workflow.stages import Stage, Stages
from midne_jax.workflow.steps import STEP_FILES, STEPS, basis_of
from midne_jax.workflow.study import Study
from midne_jax.workflow.walk import walk
from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.runs.inputs import protecting
from omicnets.runs.locks import locked
from omicnets.runs.notes import keep_notes
from omicnets.runs.records import LAYERS, STAGES


def run(
    project: PathLike,
    *,
    out: PathLike | None = None,
    seed: int | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Study:
    r"""Run the stages of a project file, and give their folder.

    Parameters
    ----------
    project
        A TOML file with a table for each stage, whose keys are that command's options.
    out, seed
        These override the file's own.
    force
        Take over a folder that holds another project, or any other run. It is also needed where
        a stage would remove steps that were added by hand.

    Returns
    -------
    Study
        The folder, from which `read` gives each step's table.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> chain.to_csv("ppi.csv", index=False)
    >>> with open("project.toml", "w") as file:
    ...     print('walk.layer.ppi = "ppi.csv"', "cluster.clusters = 2", sep="\n", file=file)
    >>> midne_jax.run("project.toml")
    12 genes in 1 layer, walked from 12 seeds. results has a walk, clusters.
    """
    plan = read_project(project, out=out, seed=seed)
    layers, walk_stage, steps = _stages_of(plan)
    with keep_notes(quiet=quiet), locked(plan.out, ".project.lock"):
        stages = Stages(plan, [*layers, walk_stage, *steps], force=force)
        with protecting([*plan.inputs, plan.out / STAGES]):
            for stage in layers:
                own: dict[str, Any] = {"out": stage.file, "force": True, "quiet": quiet}
                stages.update(stage, partial(layer, **stage.options, **own))
            options, replaces = dict(walk_stage.options), force or "walk" in stages.done
            walking = partial(walk, dict(options.pop("layer")), **options, quiet=quiet)
            stages.update(walk_stage, partial(walking, out=plan.out, force=replaces))
            study = Study(plan.out, quiet=quiet, reports=False)
            if stages.is_taken_over:
                study.remove(*(step for name, step in STEPS.items() if name not in plan.steps))
                stages.finish_taking_over()
            for stage in steps:
                stages.update(stage, _step(study, stage, plan))
            study.write_report()
    return study


def _stages_of(plan: Project) -> tuple[list[Stage], Stage, list[Stage]]:
    """List the layers, the walk and the later steps."""
    files = {name: plan.out / LAYERS / f"{name}.tsv" for name in plan.layers}
    layers = [Stage(f"layer {name}", plan.layers[name], file) for name, file in files.items()]
    in_order = list((files | plan.walk.get("layer", {})).items())  # which matters to tau
    steps = []
    for command, options in plan.steps.items():
        basis = _basis(command, plan)
        source: Path = plan.out / STEP_FILES.get(basis, WALK)
        more: dict[str, Any] = {"source": source} | _on(command, plan)
        # Stored stages call their basis `source`, which is also an option of `drugs`.
        more |= {"regulator": options["source"]} if "source" in options else {}
        steps.append(Stage(command, options | more, plan.out / STEP_FILES[STEPS[command]]))
    return layers, Stage("walk", plan.walk | {"layer": in_order}, plan.out / WALK), steps


def _step(study: Study, stage: Stage, plan: Project) -> partial[Any]:
    basis = _basis(stage.name, plan)
    if basis != "walk" and not study.has(basis):
        raise InputError(f"{plan.file}: [{stage.name}] needs the {basis}. Add that stage.")
    options = plan.steps[stage.name] | _on(stage.name, plan)
    more = {"force": True} if stage.name == "embed" else {}
    return partial(getattr(study, stage.name), **options | more)


def _on(command: str, plan: Project) -> dict[str, Any]:
    return {"on": _basis(command, plan)} if command in ("project", "cluster") else {}


def _basis(command: str, plan: Project) -> str:
    return basis_of(STEPS[command], plan.steps[command], has_embedding="embed" in plan.steps)

"""Sampling a planned run, with checkpoints in its folder."""

from minie_jax.chains.driver import run_chains
from minie_jax.problem.assemble import Problem, assemble
from minie_jax.run.folder import RunFolder
from minie_jax.run.plan import Run
from minie_jax.run.result import Result
from minie_jax.run.versioning import MODEL_VERSION
from omicnets.compute.devices import require_granted_gpus
from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.runs.notes import keep_notes, note
from omicnets.runs.provenance import Stopwatch


def carry_out(
    run: Run, out: PathLike | None, *, force: bool, quiet: bool, problem: Problem | None = None
) -> Result:
    """Sample, from the checkpoint in `out` if it has one, and save the result there."""
    stopwatch, schedule = Stopwatch(), run.schedule
    if run.model != MODEL_VERSION:
        raise InputError(
            "The model's code has changed since this run was submitted. "
            "Submit it again with --force, or go back to that version of omicnets."
        )
    require_granted_gpus()
    run.require_memory()
    folder = None if out is None else RunFolder(out, run, force=force)
    save = folder.save_checkpoint if folder else lambda _: None
    with keep_notes(quiet=quiet) as notes:
        problem = problem or assemble(run.checked)
        note(problem.describe())
        if schedule.shards > 1:
            first, last = schedule.own_chains[[0, -1]] + 1
            note(f"Shard {schedule.shard}/{schedule.shards} has chains {first} to {last}.")
        held = None if folder is None else folder.held_checkpoint()
        if held:
            note(f"Going on from iteration {held.step:,}, where the checkpoint in {out} stands.")
        model = problem.model
        stopwatch.lap("preparing")
        try:
            chains = run_chains(model, schedule, held, save)
        except InputError as fault:
            raise InputError(
                f"{fault} The same command goes on from the last checkpoint."
            ) from None
        stopwatch.lap("sampling")
        computing = stopwatch.record() | {"resumed_from": held.step if held else 0}
        result = Result.diagnosed(run, problem, chains, computing, notes)
    if out is not None:
        result.save(out, force=force)
    return result

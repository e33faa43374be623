"""Sampling a planned run, with checkpoints in its folder."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from time import perf_counter

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.chains.driver import run_chains
from minie_jax.folder import CHECKPOINT, checked_folder, held_checkpoint
from minie_jax.planning import Run
from minie_jax.problem.assemble import assemble
from minie_jax.result import Result
from minie_jax.samplers.custom import Move
from omicnets.errors import InputError
from omicnets.io.rows import PathLike
from omicnets.notes import keep_notes, note
from omicnets.runtime import describe_device


def carry_out(
    run: Run, out: PathLike | None, *, force: bool, quiet: bool, moves: Sequence[Move] = ()
) -> Result:
    """Sample, from the checkpoint in `out` if it has one, and save the result there."""
    started, clock, schedule = datetime.now(UTC), perf_counter(), run.schedule
    folder = None if out is None else checked_folder(out, run, force=force)

    def save(checkpoint: Checkpoint) -> None:
        if folder is not None:
            with folder.keep(CHECKPOINT) as staged:
                checkpoint.save(staged)

    with keep_notes(quiet=quiet) as notes:
        problem = assemble(run.study)
        note(problem.describe())
        if schedule.shards > 1:
            first, last = schedule.own_chains[[0, -1]] + 1
            note(f"Shard {schedule.shard}/{schedule.shards} has chains {first} to {last}.")
        held = None if folder is None else held_checkpoint(folder, run, problem.model)
        if held:
            note(f"Going on from iteration {held.step:,}, where the checkpoint in {out} stands.")
        prepared = perf_counter()
        try:
            chains = run_chains(replace(problem.model, moves=tuple(moves)), schedule, held, save)
        except InputError as fault:
            raise InputError(
                f"{fault} The same command goes on from the last checkpoint."
            ) from None
        computing = {
            "device": describe_device(),
            "times": {
                "started": started.isoformat(timespec="seconds"),
                "preparing_seconds": round(prepared - clock, 2),
                "sampling_seconds": round(perf_counter() - prepared, 2),
            },
            "resumed_from": held.step if held else 0,
        }
        result = Result.diagnosed(run, problem, chains, computing, notes)
    if out is not None:
        result.save(out, force=force)
    return result

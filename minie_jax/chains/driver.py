"""Running the chains from pause to pause, summing what they find, and deciding when to stop."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic

import numpy as np

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.chains.schedule import ERROR_GOAL, Schedule
from minie_jax.chains.stepping import first_states, stepping
from minie_jax.model.model import Model
from omicnets.runs.progress import progress

_MOST_UNSAVED_SECONDS = 300.0


def run_chains(
    model: Model,
    schedule: Schedule,
    start: Checkpoint | None = None,
    save: Callable[[Checkpoint], None] = lambda _: None,
) -> Checkpoint:
    """Warm up and sample the schedule's chains, or go on with them, and save them on the way."""
    now, end = start or _first_checkpoint(model, schedule), schedule.end(model)
    if _may_stop(now, schedule, end):
        return now
    batch_ends, checkpoints = schedule.batch_ends(end), schedule.checkpoints(end)
    pauses = sorted(step for step in batch_ends | checkpoints if step > now.step)
    with (
        stepping(model, schedule) as step_all,
        progress("Sampling", end, now.step) as report,
    ):
        saved = monotonic()
        for last in pauses:
            states, tally = step_all(now.step, last, now.states)
            if last <= schedule.warmup:
                running = now.running.warmed(tally)
            else:
                running = now.running.added(tally, last - now.step)
            by_rule = schedule.samples is None
            now = replace(now, step=last, states=states, running=running, by_rule=by_rule)
            if last in batch_ends:
                now = replace(now, running=now.posterior)
            done = _may_stop(now, schedule, end)
            if done or last in checkpoints or monotonic() - saved > _MOST_UNSAVED_SECONDS:
                save(now)
                saved = monotonic()
            report(end if done else last)
            if done:
                break
    return now


def _first_checkpoint(model: Model, schedule: Schedule) -> Checkpoint:
    names = SAMPLERS[schedule.sampler].parameter_names(model)
    states, nothing = first_states(model, schedule), Posterior(np.asarray(model.grid.time))
    return Checkpoint(schedule.sampler, 0, names, states, nothing, by_rule=True)


def _may_stop(now: Checkpoint, schedule: Schedule, end: int) -> bool:
    if now.step >= end or schedule.samples is not None or now.running.waiting:
        return now.step >= end
    enough = now.running.samples >= schedule.fewest_samples
    return enough and now.running.errors().max() <= ERROR_GOAL

"""The driver: it jits the iteration, scans over steps, and maps over chains on every device."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.chains.checkpoint import Checkpoint, stacked
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.chains.schedule import ERROR_GOAL, Schedule
from minie_jax.model.model import Model, Tally
from minie_jax.model.screening import worth_pairing
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.devices import memory_budget, on_cpu, worker_count, workers
from omicnets.compute.programs import Stepper
from omicnets.runs.progress import progress

_TUNING_RATE = 0.3
_MOST_UNSAVED_SECONDS = 300.0
_FEATURES_WORTH = 85  # columns of an exact covariance, in the memory that they take
_TARGETS_IN_A_PRODUCT = 64  # with fewer, scoring paired candidates waits on memory


class Program(eqx.Module):
    """The sampler, and how many targets of a chain it works on at a time."""

    sampler: str = eqx.field(static=True)
    targets: int = eqx.field(static=True)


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
        _stepping(model, schedule, now.states) as step_all,
        progress("Sampling", end, now.step) as report,
    ):
        saved = monotonic()
        for last in pauses:
            states, tally = step_all(now.step, last, now.states)
            if last <= schedule.warmup:
                running = now.running.warmed(tally)
            else:
                running = now.running.added(tally, last - now.step)
            now = Checkpoint(schedule.sampler, last, states, running, schedule.samples is None)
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
    randoms = [np.random.default_rng([schedule.seed, chain]) for chain in schedule.own_chains]
    starts = [SAMPLERS[schedule.sampler].start(model, random) for random in randoms]
    states = jax.tree.map(lambda *leaves: np.stack(leaves), *starts)
    return Checkpoint(schedule.sampler, 0, states, Posterior(np.asarray(model.grid.time)), True)


def _may_stop(now: Checkpoint, schedule: Schedule, end: int) -> bool:
    if now.step >= end or schedule.samples is not None or now.running.waiting:
        return now.step >= end
    enough = now.running.samples >= schedule.fewest_samples
    return enough and now.running.errors().max() <= ERROR_GOAL


@contextmanager
def _stepping(
    model: Model, schedule: Schedule, example: Any
) -> Iterator[Callable[[int, int, Any], tuple[Any, Tally]]]:
    """Yield a function that takes all chains from one step to another, a group at a time."""
    chains = schedule.own_chains
    devices, (fitting, targets) = min(jax.local_device_count(), len(chains)), _blocks(model)
    rounds = math.ceil(len(chains) / devices / fitting)
    size = devices * math.ceil(len(chains) / devices / rounds)
    # The last chain pads the last group, so that all groups run one compiled program.
    groups = np.minimum(np.arange(rounds * size), len(chains) - 1).reshape(rounds, size)

    def arguments(group: np.ndarray, first: int, last: int, states: Any) -> tuple[Any, ...]:
        span = np.tile([first, last], (size, 1))
        return span, chains[group], jax.tree.map(lambda leaf: leaf[group], states)

    with workers(max(1, worker_count() // devices)) as side_by_side:
        fixed = (model, Program(schedule.sampler, targets), schedule.seed, schedule.warmup)
        compiled = advance.compile(fixed, *arguments(groups[0], 0, 0, example), devices=devices)

        def step_all(first: int, last: int, states: Any) -> tuple[Any, Tally]:
            results = side_by_side(
                lambda group: jax.device_get(compiled(*arguments(group, first, last, states))),
                groups,
            )
            moved, tally = jax.tree.map(lambda leaf: leaf[: len(chains)], stacked(results))
            return moved, Tally(*tally)

        yield step_all


@Stepper
def advance(
    model: Model,
    program: Program,
    seed: jax.Array,
    warmup: jax.Array,
    span: jax.Array,
    chains: jax.Array,
    states: Any,
) -> tuple[Any, Tally]:
    """Take these chains over a span of steps, one thinning at most, and sum their tallies.

    A key depends only on the seed, the chain and the step, so neither the grouping of chains nor
    the chunking of steps changes a draw.
    """
    sampler, (first, last) = SAMPLERS[program.sampler], span[0]

    def step_once(carry: tuple[Any, Tally], step: jax.Array) -> tuple[Any, Tally]:
        def of_chain(chain: jax.Array, state: Any) -> tuple[Any, Tally]:
            key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), chain), step)
            tuning = _TUNING_RATE * jnp.clip(2 * (warmup - step) / (warmup + 1), 0, 1)
            return sampler.iterate(key, state, model, tuning, program.targets)

        states, tallies = vmap_in_blocks(of_chain, len(chains))(chains, carry[0])
        return states, jax.tree.map(jnp.add, carry[1], tallies)

    def step_if_due(carry: tuple[Any, Tally], step: jax.Array) -> tuple[tuple[Any, Tally], None]:
        return jax.lax.cond(step < last, step_once, lambda carry, _: carry, carry, step), None

    edges = jnp.zeros((len(chains), *model.edge_prior.log_odds[:, 0, :-1].shape))
    acceptance = jnp.zeros((len(chains), len(sampler.moves)))
    nothing = Tally(edges, edges, acceptance, jnp.zeros(len(chains), dtype=int))
    return jax.lax.scan(step_if_due, (states, nothing), first + jnp.arange(sampler.thinning))[0]


def _blocks(model: Model) -> tuple[int, int]:
    """Give the chains, and the targets of each, whose working arrays fit the device."""
    (targets, _, sources), intervals = model.edge_prior.log_odds.shape, len(model.grid.start)
    width = intervals if model.grid.exact else _FEATURES_WORTH
    target_bytes = 8 * intervals * (4 * width + 8 * sources)
    fitting = max(1, memory_budget() // target_bytes)
    if on_cpu():  # one chain at a time, so that the number of cores changes no digit
        return 1, _TARGETS_IN_A_PRODUCT if worth_pairing(sources, model.grid) else fitting
    cell_bytes = 0 if model.placement is None else 24 * len(model.placement.terms) * intervals
    trajectory_bytes = 32 * len(model.grid.time) ** 2
    chains = memory_budget() // (targets * (target_bytes + trajectory_bytes) + cell_bytes)
    return max(1, chains), fitting

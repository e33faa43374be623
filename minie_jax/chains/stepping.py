"""Taking all chains over a span of iterations: a program for each stage, on every device."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.chains.checkpoint import stacked
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.chains.schedule import Schedule
from minie_jax.model.model import Model
from minie_jax.model.screening import worth_pairing
from minie_jax.samplers.stages import Iteration, Stage, State, Tally
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.buckets import corner
from omicnets.compute.devices import memory_budget, on_cpu, worker_count, workers
from omicnets.compute.programs import Program, program_for

_TUNING_RATE = 0.3
_FEATURES_WORTH = 85  # columns of an exact covariance, in the memory that they take
_TARGETS_IN_A_PRODUCT = 64  # with fewer, scoring paired candidates waits on memory


@dataclass(frozen=True)
class Span:
    """One stage, as a function that takes some chains from one step to another.

    A key depends only on the seed, the chain, the stage and the step, so neither the grouping of
    chains nor the length of a span changes a draw.
    """

    step: Callable[..., tuple[State, Any]]
    block: int
    longest: int | None  # of a stage that hands on each step's output; the last one sums them

    def __call__(self, whole: Any, rows: Any) -> tuple[State, Any]:
        """Take the stage's part of the model with the steps, and each chain's own arrays."""
        (given, (first, last, warmup)), (streams, states, handed) = whole, rows

        @jax.jit  # so that asking for its shapes costs no second trace
        def iterate(step: jax.Array, states: State) -> tuple[State, Any]:
            tuning = _TUNING_RATE * jnp.clip(2 * (warmup - step) / (warmup + 1), 0, 1)

            def of_chain(stream: jax.Array, state: State, handed: Any) -> tuple[State, Any]:
                key = jax.random.wrap_key_data(stream + step.astype("uint32"), impl="threefry2x32")
                now = jax.tree.map(lambda history: history[step - first], handed)
                return self.step(given, state, Iteration(key, now, tuning, self.block))

            return vmap_in_blocks(of_chain, len(streams))(streams, states, handed)

        def nothing(like: Any) -> jax.Array:
            steps = () if self.longest is None else (self.longest,)
            return jnp.zeros((len(streams), *steps, *like.shape[1:]), like.dtype)

        def advance(step: jax.Array, carry: tuple[State, Any]) -> tuple[State, Any]:
            def keep(kept: jax.Array, new: jax.Array) -> jax.Array:
                if self.longest is None:
                    return kept + new
                return jax.lax.dynamic_update_index_in_dim(kept, new, step - first, axis=1)

            states, output = iterate(step, carry[0])
            return states, jax.tree.map(keep, carry[1], output)

        outputs = jax.tree.map(nothing, iterate.eval_shape(first, states)[1])
        return jax.lax.fori_loop(first, last, advance, (states, outputs))


def first_states(model: Model, schedule: Schedule) -> State:
    """Start each of the schedule's chains."""
    randoms = [np.random.default_rng([schedule.seed, chain]) for chain in schedule.own_chains]
    starts = [SAMPLERS[schedule.sampler].start(model, random) for random in randoms]
    return jax.tree.map(lambda *leaves: np.stack(leaves), *starts)


def groups_of_chains(model: Model, chains: int, devices: int) -> np.ndarray:
    """Deal the chains into groups that fit the devices. The last chain pads the last group."""
    rounds = math.ceil(chains / devices / _blocks(model)[0])
    size = devices * math.ceil(chains / devices / rounds)
    return np.minimum(np.arange(rounds * size), chains - 1).reshape(rounds, size)


def stage_programs(
    model: Model, schedule: Schedule, devices: Sequence[Any]
) -> Iterator[tuple[Stage, Program]]:
    """Trace each stage of a padded model in turn, for one group of chains."""
    sampler, handed = SAMPLERS[schedule.sampler], None
    size = groups_of_chains(model, len(schedule.own_chains), len(devices)).shape[1]
    start, stages = sampler.start(model, np.random.default_rng(0)), sampler.stages(model)
    states = {name: np.broadcast_to(one, (size, *one.shape)) for name, one in start.items()}
    for stage in stages:
        span = Span(
            stage.step, _blocks(model)[1], None if stage is stages[-1] else sampler.thinning
        )
        rows = np.zeros((size, 2), "uint32"), _owned(stage, states), handed
        program = program_for(span, (stage.given(model), np.zeros(3, int)), rows, devices)
        handed = program.traced.out_info[1]
        yield stage, program


@contextmanager
def stepping(
    model: Model, schedule: Schedule
) -> Iterator[Callable[[int, int, State], tuple[State, Tally]]]:
    """Yield a function that takes all chains from one step to another, one thinning on at most."""
    chains, (targets, _, sources) = schedule.own_chains, model.edge_prior.log_odds.shape
    model, devices = SAMPLERS[schedule.sampler].padded(model), jax.local_devices()[: len(chains)]
    groups, blank = (
        groups_of_chains(model, len(chains), len(devices)),
        first_states(model, schedule),
    )

    with workers(max(1, worker_count() // len(devices))) as side_by_side:
        ready = []
        for number, (stage, program) in enumerate(stage_programs(model, schedule, devices)):
            seeds = (np.random.SeedSequence([schedule.seed, chain, number + 1]) for chain in chains)
            streams = np.array([seed.generate_state(2) for seed in seeds])
            given = jax.device_put(stage.given(model), program.whole)
            ready.append((stage, program, given, streams))
        for _, program, *_ in reversed(ready):  # the longest to compile starts first
            program.compile()
        del model  # the devices have it now

        def step_all(first: int, last: int, states: State) -> tuple[State, Tally]:
            steps = np.array([first, last, schedule.warmup])
            # The padding starts afresh each time, which no real gene or cell can notice.
            for name, real in states.items():
                blank[name][corner(real.shape)] = real

            def of_group(group: np.ndarray) -> tuple[State, Tally]:
                own, handed = {name: each[group] for name, each in blank.items()}, None
                for stage, program, given, streams in ready:
                    rows = streams[group], _owned(stage, own), handed
                    new, handed = program((given, steps), rows)
                    own |= new
                return jax.device_get((own, handed))

            moved, tally = stacked(side_by_side(of_group, groups))
            edges = corner((len(chains), targets, sources - 1))  # the last source is time
            return {name: moved[name][corner(real.shape)] for name, real in states.items()}, Tally(
                tally.inclusion[edges],
                tally.sign[edges],
                tally.acceptance[: len(chains)],
                tally.failures[: len(chains)],
            )

        yield step_all


def _owned(stage: Stage, states: State) -> State:
    return {name: states[name] for name in stage.owns}


def _blocks(model: Model) -> tuple[int, int]:
    """Give the chains, and the targets of each, whose working arrays fit the device."""
    (targets, _, sources), intervals = model.edge_prior.log_odds.shape, len(model.grid.start)
    width = intervals if model.grid.exact else _FEATURES_WORTH
    target_bytes = 8 * intervals * (4 * width + 8 * sources)
    fitting = max(1, memory_budget() // target_bytes)
    if on_cpu():  # one chain at a time, so that the number of cores changes no digit
        return 1, _TARGETS_IN_A_PRODUCT if worth_pairing(sources, model.grid) else fitting
    cell_bytes = 0 if model.placement is None else 24 * len(model.placement.first) * intervals
    trajectory_bytes = 32 * len(model.grid.time) ** 2
    chains = memory_budget() // (targets * (target_bytes + trajectory_bytes) + cell_bytes)
    return max(1, chains), fitting

"""The driver: it jits the iteration, scans over steps, and maps over chains on every core."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.chains.model import Model, Tally
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.model.increments import MOST_EXACT_INTERVALS
from omicnets import runtime
from omicnets.programs import Stepper
from omicnets.progress import progress

ERROR_GOAL = 0.03
_TUNING_RATE = 0.3


@dataclass(frozen=True)
class Schedule:
    """How many chains to run, and for how long. Without `samples`, until the errors are small."""

    seed: int
    chains: int
    warmup: int
    samples: int | None
    sampler: str = "collapsed"


class Program(eqx.Module):
    """The sampler, and how many chains and targets of each it works on at a time."""

    sampler: str = eqx.field(static=True)
    chains: int = eqx.field(static=True)
    targets: int = eqx.field(static=True)


def run_chains(model: Model, schedule: Schedule) -> Posterior:
    """Warm up and sample all chains, sharing them out among the workers."""
    sampler = SAMPLERS[schedule.sampler]
    each = math.ceil(schedule.chains / runtime.worker_count())
    # Spare chains pad the last group, so that all groups run one compiled program.
    groups = np.arange(math.ceil(schedule.chains / each) * each).reshape(-1, each)
    end = schedule.warmup + (schedule.samples or sample_budget(model, schedule.sampler))
    stride = sampler.thinning
    firsts = [*range(0, schedule.warmup, stride), *range(schedule.warmup, end, stride)]
    posterior = Posterior(model, sampler)

    def started(group: np.ndarray) -> Any:
        states = [sampler.start(model, np.random.default_rng([schedule.seed, c])) for c in group]
        return jax.tree.map(lambda *leaves: np.stack(leaves), *states)

    def gathered(parts: list[Any]) -> Any:
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[: schedule.chains], *parts)

    with runtime.workers(len(groups)) as side_by_side:
        states = [started(group) for group in groups]
        program = Program(schedule.sampler, *_blocks(model))
        fixed = (jax.device_put(model), program, schedule.seed, schedule.warmup)
        compiled = advance.compile(*fixed, 0, 0, groups[0], states[0])
        with progress("Sampling", end) as report:
            for first, last in pairwise([*firsts, end]):
                results = side_by_side(partial(compiled, *fixed, first, last), groups, states)
                states, tallies = [state for state, _ in results], [Tally(*t) for _, t in results]
                if first < schedule.warmup:
                    posterior.count_failures(gathered(tallies))
                else:
                    posterior.add(gathered(states), gathered(tallies), last - first)
                may_stop = schedule.samples is None and posterior.samples >= sampler.samples[0]
                if may_stop and posterior.errors().max() <= ERROR_GOAL:
                    report(end)
                    break
                report(last)
    return posterior


@Stepper
def advance(
    model: Model,
    program: Program,
    seed: jax.Array,
    warmup: jax.Array,
    first: jax.Array,
    last: jax.Array,
    chains: jax.Array,
    states: Any,
) -> tuple[Any, Tally]:
    """Take these chains from step `first` to `last`, one thinning at most, and sum their tallies.

    A key depends only on the seed, the chain and the step, so neither the grouping of chains nor
    the chunking of steps changes a draw.
    """
    sampler = SAMPLERS[program.sampler]

    def step_once(carry: tuple[Any, Tally], step: jax.Array) -> tuple[Any, Tally]:
        def of_chain(chain: jax.Array, state: Any) -> tuple[Any, Tally]:
            key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), chain), step)
            tuning = _TUNING_RATE * jnp.clip(2 * (warmup - step) / (warmup + 1), 0, 1)
            return sampler.iterate(key, state, model, tuning, program.targets)

        states, tallies = runtime.vmap_in_blocks(of_chain, program.chains)(chains, carry[0])
        return states, jax.tree.map(jnp.add, carry[1], tallies)

    def step_if_due(carry: tuple[Any, Tally], step: jax.Array) -> tuple[tuple[Any, Tally], None]:
        return jax.lax.cond(step < last, step_once, lambda carry, _: carry, carry, step), None

    edges = jnp.zeros((len(chains), *model.edge_prior.log_odds[:, 0, :-1].shape))
    acceptance = jnp.zeros((len(chains), len(sampler.moves)))
    nothing = Tally(edges, edges, acceptance, jnp.zeros(len(chains), dtype=int))
    return jax.lax.scan(step_if_due, (states, nothing), first + jnp.arange(sampler.thinning))[0]


def sample_budget(model: Model, name: str) -> int:
    """Give the most iterations that a chain keeps by default: fewer, the more each one costs."""
    sampler = SAMPLERS[name]
    affordable = sampler.thinning * int(1 / sampler.work(model) / sampler.thinning)
    return int(np.clip(affordable, *sampler.samples))


def _blocks(model: Model) -> tuple[int, int]:
    """Give the chains, and the targets of each, whose working arrays fit the device."""
    (targets, _, sources), intervals = model.edge_prior.log_odds.shape, len(model.grid.start)
    target_bytes = 8 * intervals * (4 * min(intervals, MOST_EXACT_INTERVALS) + 8 * sources)
    fitting = max(1, runtime.memory_budget() // target_bytes)
    if runtime.on_cpu():  # one chain at a time, so that the number of cores changes no digit
        return 1, fitting
    cell_bytes = 0 if model.placement is None else 24 * len(model.placement.terms) * intervals
    trajectory_bytes = 32 * len(model.grid.time) ** 2
    chains = runtime.memory_budget() // (targets * (target_bytes + trajectory_bytes) + cell_bytes)
    return max(1, chains), fitting

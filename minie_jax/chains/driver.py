"""The driver: it jits the iteration, scans over steps, and maps over chains on every core."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.chains.iteration import iterate
from minie_jax.chains.model import ChainState, Model, Tally
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.start import initial_states
from omicnets import runtime
from omicnets.progress import progress

THINNING = 10  # iterations in one compiled call; the state after each call is saved
ERROR_GOAL = 0.02
_TUNING_RATE = 0.3
_FEWEST_SAMPLES, _MOST_SAMPLES = 100, 600
_OPERATIONS_PER_CHAIN = 3.5e10

Tree = TypeVar("Tree", ChainState, Tally)


@dataclass(frozen=True)
class Schedule:
    """How many chains to run, and for how long. Without `samples`, until the errors are small."""

    seed: int
    chains: int
    warmup: int
    samples: int | None


class Blocks(eqx.Module):
    """How many chains, and how many targets of each, are worked on at a time."""

    chains: int = eqx.field(static=True)
    targets: int = eqx.field(static=True)


def run_chains(model: Model, schedule: Schedule) -> Posterior:
    """Warm up and sample all chains, sharing them out among the workers."""
    each = math.ceil(schedule.chains / runtime.worker_count())
    # Spare chains pad the last group, so that all groups run one compiled program.
    groups = np.arange(math.ceil(schedule.chains / each) * each).reshape(-1, each)
    end = schedule.warmup + (schedule.samples or sample_budget(model))
    firsts = [*range(0, schedule.warmup, THINNING), *range(schedule.warmup, end, THINNING)]
    posterior = Posterior(model)

    def gathered(parts: list[Tree]) -> Tree:
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[: schedule.chains], *parts)

    with runtime.workers(len(groups)) as side_by_side:
        states = [initial_states(model, schedule.seed, group) for group in groups]
        fixed = (jax.device_put(model), _blocks(model), schedule.seed, schedule.warmup)
        traced = runtime.jit_for_workers(advance).lower(*fixed, 0, 0, groups[0], states[0])
        compiled = traced.compile()  # here, so that the workers do not each compile it
        with progress("Sampling", end) as report:
            for first, last in pairwise([*firsts, end]):
                results = side_by_side(partial(compiled, *fixed, first, last), groups, states)
                states, tallies = map(list, zip(*results, strict=True))
                if first < schedule.warmup:
                    posterior.count_failures(gathered(tallies))
                else:
                    posterior.add(gathered(states), gathered(tallies), last - first)
                may_stop = schedule.samples is None and posterior.samples >= _FEWEST_SAMPLES
                if may_stop and posterior.errors().max() <= ERROR_GOAL:
                    report(end)
                    break
                report(last)
    return posterior


def advance(
    model: Model,
    blocks: Blocks,
    seed: jax.Array,
    warmup: jax.Array,
    first: jax.Array,
    last: jax.Array,
    chains: jax.Array,
    states: ChainState,
) -> tuple[ChainState, Tally]:
    """Take these chains from step `first` to `last`, at most `THINNING` on, and sum their tallies.

    A key depends only on the seed, the chain and the step, so neither the grouping of chains nor
    the chunking of steps changes a draw.
    """

    def step_once(carry: tuple[ChainState, Tally], step: jax.Array) -> tuple[ChainState, Tally]:
        def of_chain(chain: jax.Array, state: ChainState) -> tuple[ChainState, Tally]:
            key = jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), chain), step)
            tuning = jnp.where(step < warmup, _TUNING_RATE, 0)
            return iterate(key, state, model, tuning, blocks.targets)

        states, tallies = runtime.vmap_in_blocks(of_chain, blocks.chains)(chains, carry[0])
        return states, jax.tree.map(jnp.add, carry[1], tallies)

    def step_if_due(
        carry: tuple[ChainState, Tally], step: jax.Array
    ) -> tuple[tuple[ChainState, Tally], None]:
        return jax.lax.cond(step < last, step_once, lambda carry, _: carry, carry, step), None

    edges = jnp.zeros((len(chains), *model.edge_prior.log_odds[:, :-1].shape))
    nothing = Tally(edges, edges, jnp.zeros((len(chains), 2)), jnp.zeros(len(chains), dtype=int))
    return jax.lax.scan(step_if_due, (states, nothing), first + jnp.arange(THINNING))[0]


def sample_budget(model: Model) -> int:
    """Give the most iterations that a chain keeps by default: fewer, the more each one costs."""
    (targets, sources), intervals = model.edge_prior.log_odds.shape, len(model.grid.start)
    slots = model.edge_prior.pinned.shape[1]
    operations = targets * slots * (intervals + 20) ** 2 * (2 * intervals + 2 * sources + 400)
    if model.placement is not None:
        operations += model.placement.terms.size * len(model.grid.time)
    affordable = THINNING * int(_OPERATIONS_PER_CHAIN / operations / THINNING)
    return min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES)


def _blocks(model: Model) -> Blocks:
    (targets, sources), intervals = model.edge_prior.log_odds.shape, len(model.grid.start)
    target_bytes = 8 * intervals * (4 * intervals + 8 * sources)
    fitting = max(1, runtime.memory_budget() // target_bytes)
    if runtime.on_cpu():  # one chain at a time, so that the number of cores changes no digit
        return Blocks(chains=1, targets=fitting)
    cell_bytes = 0 if model.placement is None else 24 * len(model.placement.terms) * intervals
    chains = runtime.memory_budget() // (targets * target_bytes + cell_bytes)
    return Blocks(chains=max(1, chains), targets=fitting)

"""The random walk with restart, from a block of seeds at a time."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from midne_jax.options import WalkOptions
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.transition import Backward, Transition
from omicnets.compute.devices import memory_budget, on_cpu, worker_count, workers
from omicnets.runs.progress import counting

TOLERANCE = 1e-6
_SEEDS_ON_CPU, _SEEDS_ON_GPU, _MOST_WORKERS = 64, 256, 16


class _State(NamedTuple):
    iteration: jax.Array
    mass: jax.Array
    previous: jax.Array


class RestartSolver:
    """Finds the stationary distributions of walks with restart, on the device."""

    def __init__(
        self, multiplex: Multiplex, options: WalkOptions, *, backward: bool = False
    ) -> None:
        """Build the transition matrix. `backward` transposes it, to score the walks into a seed."""
        self.transition = (Backward if backward else Transition).of(multiplex, options).on_device()
        self.options, self.backward = options, backward
        self.drugs = len(multiplex.drugs)
        self.states = self.transition.jump.size + multiplex.drug_side.shape[0]

    def blocks(
        self, seeds: np.ndarray, reduce: Callable[[jax.Array, np.ndarray], Any]
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Walk, and yield what `reduce` makes of each block's scores and seeds.

        The scores are seeds by nodes, and the results have a row for each seed too.
        """
        count = len(seeds)
        room = memory_budget() // (32 * (self.states + len(self.transition.along.rows)))
        size = min(count, _SEEDS_ON_CPU if on_cpu() else max(1, min(_SEEDS_ON_GPU, room)))

        def walk(first: int) -> tuple[np.ndarray, ...]:
            block = seeds[np.minimum(np.arange(first, first + size), count - 1)]
            results = reduce(self._solved(block), block)
            return tuple(np.asarray(part)[: count - first] for part in results)

        firsts, width = range(0, count, size), min(worker_count(), _MOST_WORKERS)
        for batch in counting("Walking", range(0, len(firsts), 4 * width)):
            with workers(width) as side_by_side:
                results = side_by_side(walk, firsts[batch : batch + 4 * width])
            yield from results

    def in_full(self, seed: int) -> np.ndarray:
        """Walk from one node, and give all its scores."""
        with jax.enable_x64(True):
            return np.asarray(self._solved(np.array([seed])))[0]

    def _solved(self, seeds: np.ndarray) -> jax.Array:
        options, tau = self.options, np.array(self.options.tau, np.float32)
        mass = _stationary(
            self.transition, seeds.astype(np.int32), tau, self.states, options.restart
        )
        if self.backward:
            return _backward_scores(self.transition, mass, tau)
        return _scores(self.transition, mass, self.drugs, options.aggregate)


@partial(jax.jit, static_argnums=(3, 4))
def _stationary(
    transition: Transition, seeds: jax.Array, tau: jax.Array, states: int, restart: float
) -> jax.Array:
    """Solve p = (1 - r) M p + r p₀ by power iteration with momentum. p is states by walks.

    It iterates on p - r p₀, since single precision would lose the small terms beside r p₀.
    """
    layers, genes = transition.jump.shape
    walks, nodes = jnp.arange(len(seeds))[:, None], seeds[:, None]
    # A drug has one state, which gets all the shares of tau.
    copies = jnp.where(nodes < genes, jnp.arange(layers), layers - 1) * genes + nodes
    # Chebyshev's momentum is best for real eigenvalues. The second bound keeps any others stable.
    decay = 1 - restart
    momentum = min(2 / (1 + math.sqrt(1 - decay**2)), 2 / (1 + math.sqrt(decay)))

    nothing = jnp.zeros((states, len(seeds)), jnp.float32)
    source = decay * transition.step(nothing.at[copies, walks].add(restart * tau))

    def advance(state: _State) -> _State:
        moved = decay * transition.step(state.mass) + source
        return _State(
            state.iteration + 1, momentum * moved + (1 - momentum) * state.previous, state.mass
        )

    def not_converged(state: _State) -> jax.Array:
        only_rounding = state.iteration > 2 * math.log(TOLERANCE * restart) / math.log(decay)
        return ~only_rounding & (abs(state.mass - state.previous).max() > TOLERANCE * restart)

    start = _State(jnp.int32(1), source, nothing)
    return (
        jax.lax.while_loop(not_converged, advance, start).mass.at[copies, walks].add(restart * tau)
    )


@partial(jax.jit, static_argnums=(2, 3))
def _scores(transition: Transition, mass: jax.Array, drugs: int, aggregate: str) -> jax.Array:
    """Pool each gene's copies, drop the virtual nodes, and scale each walk's scores to sum to 1."""
    copies = transition.by_layer(mass)
    if aggregate == "geometric-mean":
        pooled = jnp.exp(sum(jnp.log(jnp.maximum(copy, 0)) for copy in copies) / len(copies))
    else:
        pooled = sum(copies[1:], copies[0]) / (len(copies) if aggregate == "mean" else 1)
    scores = jnp.concatenate([pooled, mass[transition.jump.size :][:drugs]]).T
    # In single precision, the many tiny scores would vanish beside the seed's own.
    totals = scores.sum(axis=1, keepdims=True, dtype=jnp.float64).astype(jnp.float32)
    return jnp.maximum(scores, 0) / jnp.maximum(totals, 1e-30)  # momentum can overshoot 0


@jax.jit
def _backward_scores(transition: Transition, mass: jax.Array, tau: jax.Array) -> jax.Array:
    copies = transition.by_layer(mass)
    return jnp.maximum(sum(share * copy for share, copy in zip(tau, copies, strict=True)), 0).T


@partial(jax.jit, static_argnums=2)
def best_others(scores: jax.Array, seeds: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """Give each walk's best scores but its seed's own, and their nodes."""
    others = jnp.where(jnp.arange(scores.shape[1]) == seeds[:, None], -1, scores)
    return tuple(jax.lax.top_k(others, count))  # type: ignore[return-value]

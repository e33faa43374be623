"""The random walk with restart, from a block of seeds at a time."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from midne_jax.options import Steps
from midne_jax.transition import Transition
from omicnets.progress import counting
from omicnets.runtime import memory_budget, on_cpu, worker_count, workers

if TYPE_CHECKING:
    from midne_jax.multiplex import Multiplex

TOLERANCE = 1e-6
_SEEDS_ON_CPU, _SEEDS_ON_GPU, _MOST_WORKERS = 64, 256, 16


class Seeds(NamedTuple):
    """A row for each walk: the nodes that it restarts from, and their shares."""

    nodes: np.ndarray
    shares: np.ndarray

    @classmethod
    def each(cls, nodes: np.ndarray) -> "Seeds":
        """Make every node a walk of its own."""
        return cls(nodes[:, None], np.ones((len(nodes), 1)))


class Walker:
    """A network on the device, ready to be walked."""

    def __init__(self, multiplex: "Multiplex", steps: Steps) -> None:
        """Build the transition matrix."""
        self.transition = Transition.of(multiplex, steps).on_device()
        self.steps = steps
        self.drugs = len(multiplex.drugs)
        self.states = self.transition.jump.size + multiplex.drug_side.shape[0]

    def blocks(
        self, seeds: Seeds, reduce: Callable[[jax.Array, np.ndarray], Any]
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Walk, and yield what `reduce` makes of each block's scores and first nodes.

        The scores are walks by nodes, and the results have a row for each walk too.
        """
        count = len(seeds.nodes)
        room = memory_budget() // (32 * (self.states + len(self.transition.along.rows)))
        size = min(count, _SEEDS_ON_CPU if on_cpu() else max(1, min(_SEEDS_ON_GPU, room)))

        def walk(first: int) -> tuple[np.ndarray, ...]:
            rows = np.minimum(np.arange(first, first + size), count - 1)
            mass = self._settled(Seeds(seeds.nodes[rows], seeds.shares[rows]))
            scores = _scores(mass, self.transition.jump.shape, self.drugs, self.steps.aggregate)
            return tuple(
                np.asarray(part)[: count - first] for part in reduce(scores, seeds.nodes[rows, 0])
            )

        firsts, width = range(0, count, size), min(worker_count(), _MOST_WORKERS)
        for batch in counting("Walking", range(0, len(firsts), 4 * width)):
            with workers(width) as side_by_side:
                results = side_by_side(walk, firsts[batch : batch + 4 * width])
            yield from results

    def in_full(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Walk from one node. Give all scores, and the mass on each copy as genes by layers."""
        mass, shape = self._settled(Seeds.each(np.array([node]))), self.transition.jump.shape
        with jax.enable_x64(True):
            scores = np.asarray(_scores(mass, shape, self.drugs, self.steps.aggregate))[0]
        return scores, np.asarray(mass)[: math.prod(shape), 0].reshape(shape).T

    def _settled(self, seeds: Seeds) -> jax.Array:
        nodes, shares = seeds.nodes.astype(np.int32), seeds.shares.astype(np.float32)
        tau = np.array(self.steps.tau, np.float32)
        return _settle(self.transition, nodes, shares, tau, self.states, self.steps.restart)


@partial(jax.jit, static_argnums=(4, 5))
def _settle(
    transition: Transition,
    nodes: jax.Array,
    shares: jax.Array,
    tau: jax.Array,
    states: int,
    restart: float,
) -> jax.Array:
    """Solve p = (1 - r) M p + r p₀, as states by walks, with momentum."""
    layers, genes = transition.jump.shape
    walks = jnp.arange(len(nodes))[:, None, None]
    nodes, shares = nodes[..., None], shares[..., None]
    # A drug has one state, which gets all the shares of tau.
    copies = jnp.where(nodes < genes, jnp.arange(layers), layers - 1) * genes + nodes
    # Chebyshev's momentum is best for real eigenvalues. The second bound keeps any others stable.
    decay = 1 - restart
    momentum = min(2 / (1 + math.sqrt(1 - decay**2)), 2 / (1 + math.sqrt(decay)))

    def advance(state: tuple[jax.Array, jax.Array, jax.Array]) -> tuple[jax.Array, ...]:
        count, mass, before = state
        moved = momentum * decay * transition.step(mass) + (1 - momentum) * before
        return count + 1, moved.at[copies, walks].add(momentum * restart * shares * tau), mass

    def unsettled(state: tuple[jax.Array, jax.Array, jax.Array]) -> jax.Array:
        count, mass, before = state
        hopeless = count > 2 * math.log(TOLERANCE * restart) / math.log(
            decay
        )  # only rounding is left
        return (count == 0) | (~hopeless & (abs(mass - before).max() > TOLERANCE * restart))

    start = jnp.zeros((states, len(nodes)), jnp.float32).at[copies, walks].add(shares * tau)
    mass = jax.lax.while_loop(unsettled, advance, (jnp.int32(0), start, start))[1]  # type: ignore[arg-type]
    return jnp.maximum(mass, 0)


@partial(jax.jit, static_argnums=(1, 2, 3))
def _scores(mass: jax.Array, shape: tuple[int, int], drugs: int, aggregate: str) -> jax.Array:
    """Pool each gene's copies, drop the virtual nodes, and scale each walk's scores to sum to 1."""
    layers, genes = shape
    copies = [mass[at * genes : (at + 1) * genes] for at in range(layers)]
    if aggregate == "geometric-mean":
        pooled = jnp.exp(sum(map(jnp.log, copies)) / layers)
    else:
        pooled = sum(copies[1:], copies[0]) / (layers if aggregate == "mean" else 1)
    scores = jnp.concatenate([pooled, mass[layers * genes :][:drugs]]).T
    # In single precision, the many tiny scores would vanish beside the seed's own.
    totals = scores.sum(axis=1, keepdims=True, dtype=jnp.float64).astype(jnp.float32)
    return scores / jnp.maximum(totals, 1e-30)


@partial(jax.jit, static_argnums=2)
def best_others(scores: jax.Array, seeds: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """Give each walk's best scores but its seed's own, and their nodes."""
    others = jnp.where(jnp.arange(scores.shape[1]) == seeds[:, None], -1, scores)
    return tuple(jax.lax.top_k(others, count))  # type: ignore[return-value]

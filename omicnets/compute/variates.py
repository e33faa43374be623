"""Random numbers that are drawn all at once, and then dealt out to the moves that need them.

XLA writes the generator out afresh at each draw, and compiles every copy.
 So a move states its needs, and a whole program makes one draw.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

Shape = int | tuple[int, ...]

_GAMMA_TRIES = 3  # each succeeds at least 95% of the time


class Variates(NamedTuple):
    """Standard uniform and normal numbers, or the shapes in which they are needed."""

    uniform: Any = None
    normal: Any = None

    def key(self) -> jax.Array:
        """Turn one uniform number into a key, for code that makes its own draws."""
        return jax.random.key(jax.lax.bitcast_convert_type(self.uniform, jnp.int64))


def needs(*, uniform: Shape | None = None, normal: Shape | None = None) -> Variates:
    """State the shapes that a move needs."""
    shapes = (shape if not isinstance(shape, int) else (shape,) for shape in (uniform, normal))
    return Variates(*(None if s is None else jax.ShapeDtypeStruct(s, float) for s in shapes))


def repeated(count: int, needed: Any) -> Any:
    """State the needs of so many moves, along a new first axis."""
    return jax.tree.map(lambda each: jax.ShapeDtypeStruct((count, *each.shape), float), needed)


def draw(key: jax.Array, needed: Any) -> Any:
    """Fill a pytree of needs with independent numbers."""
    moves, structure = jax.tree.flatten(needed, is_leaf=lambda node: isinstance(node, Variates))
    by_kind = list(zip(*moves, strict=True))
    sizes = [[0 if s is None else math.prod(s.shape) for s in kind] for kind in by_kind]
    uniforms, normals = map(sum, sizes)
    pool = jax.random.uniform(key, (uniforms + normals + normals % 2,), minval=1e-300)
    # Without the barriers, XLA would price these as parts of all that uses them.
    uniform, rest = jnp.split(jax.lax.optimization_barrier(pool), [uniforms])
    pools = uniform, jax.lax.optimization_barrier(_box_muller(rest))[:normals]
    dealt = [
        [
            None if shape is None else part.reshape(shape.shape)
            for shape, part in zip(kind, jnp.split(own, np.cumsum(counts)[:-1]), strict=True)
        ]
        for kind, counts, own in zip(by_kind, sizes, pools, strict=True)
    ]
    return jax.tree.unflatten(structure, map(Variates, *dealt))


def _box_muller(uniform: jax.Array) -> jax.Array:
    """Turn pairs of uniform numbers into normal ones, in a fortieth of `ndtri`'s operations."""
    for_radius, for_angle = uniform.reshape(2, -1)
    angles = 2 * np.pi * (for_angle + np.array([[0], [0.25]]))
    return (jnp.sqrt(-2 * jnp.log(for_radius)) * jnp.cos(angles)).ravel()


def pick_by_logs(log_weights: jax.Array, uniform: jax.Array) -> jax.Array:
    """Draw a position on the last axis by Gumbel's trick, from a uniform number for each."""
    return jnp.argmax(log_weights - jnp.log(-jnp.log(uniform)), axis=-1)


def pick(weights: jax.Array, uniform: jax.Array) -> jax.Array:
    """Turn uniform numbers into positions on the last axis, with these weights."""
    cumulative = jnp.cumsum(weights, axis=-1)
    return (cumulative < uniform[..., None] * cumulative[..., -1:]).sum(axis=-1)


def gamma_needs(*shape: int) -> Variates:
    """State what `gamma` needs for an array of this shape."""
    return needs(uniform=(_GAMMA_TRIES, *shape), normal=(_GAMMA_TRIES, *shape))


def gamma(variates: Variates, concentration: jax.Array) -> jax.Array:
    """Draw by Marsaglia and Tsang's (2000) method, for concentrations of at least 1.

    Where all of a few tries are rejected the result is NaN. The chance of that depends on the
    concentration alone, so a Gibbs move that then stays where it was is still exact.
    """
    mode = concentration - 1 / 3
    cube = (1 + variates.normal / jnp.sqrt(9 * mode)) ** 3
    log_acceptance = variates.normal**2 / 2 + mode * (1 - cube + jnp.log(cube))
    accepted = jnp.log(variates.uniform) < log_acceptance
    drawn = jnp.nan
    for is_accepted, value in zip(accepted, cube, strict=True):
        drawn = jnp.where(is_accepted, value, drawn)  # type: ignore[assignment]
    return mode * drawn

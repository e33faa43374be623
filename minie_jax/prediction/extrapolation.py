"""How a cause acts beyond the range in which it was measured.

The data say nothing of that. So each draw goes on with the measured slope times a gain of its own,
and levels off after a reach of its own. The further out, the more the draws differ.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

_GAIN_SPREAD = 0.7  # of its logarithm
_USUAL_REACH = 3.0  # in measured ranges
_REACH_SPREAD, _OWN_REACH_SPREAD = 1.5, 0.5  # of its logarithm: between draws, and within one


class Beyond(NamedTuple):
    """One draw's guess for each of some causes."""

    gain: Any
    reach: Any


def draw_reach(random: np.random.Generator, draws: int) -> np.ndarray:
    """Draw how soon the system saturates. Or else no long cascade could stay linear."""
    return _USUAL_REACH * random.lognormal(0, _REACH_SPREAD, draws)


def draw_beyond(random: np.random.Generator, reach: np.ndarray, shape: tuple[int, ...]) -> Beyond:
    """Draw a guess for each entry, after a first axis of draws."""
    shape = (len(reach), *shape)
    own = (reach * random.lognormal(0, _OWN_REACH_SPREAD, shape).T).T
    return Beyond(random.lognormal(0, _GAIN_SPREAD, shape), own)


def split_at_range(
    level: jax.Array, lowest: jax.Array, highest: jax.Array, beyond: Beyond
) -> tuple[jax.Array, jax.Array]:
    """Give the nearest measured level, and what the distance from it amounts to."""
    within = jnp.clip(level, lowest, highest)
    distance = level - within
    return within, beyond.gain * distance / (1 + abs(distance) / beyond.reach)

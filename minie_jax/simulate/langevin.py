"""Integrating one cell's stochastic equation. The systems map this over their cells."""

from collections.abc import Callable

import diffrax
import jax
import jax.numpy as jnp
import lineax

Field = Callable[[jax.Array, jax.Array], jax.Array]  # of the time and the state


def integrate(
    key: jax.Array,
    start: jax.Array,
    drift: Field,
    noise: Field,
    *,
    duration: jax.Array | float,
    steps: int,
) -> jax.Array:
    """Solve the Itô equation dx = drift dt + noise dW, with its own W for each species.

    The solver's clock runs from 0 to 1, so that cells of all ages take the same steps.
    """

    def scaled_drift(clock: jax.Array, state: jax.Array, _args: None) -> jax.Array:
        return duration * drift(duration * clock, state)

    def scaled_noise(clock: jax.Array, state: jax.Array, _args: None) -> object:
        return lineax.DiagonalLinearOperator(jnp.sqrt(duration) * noise(duration * clock, state))

    path = diffrax.UnsafeBrownianPath(start.shape, key)  # reproducible, as the steps are fixed
    solution = diffrax.diffeqsolve(
        diffrax.MultiTerm(
            diffrax.ODETerm(scaled_drift),  # type: ignore[arg-type]
            diffrax.ControlTerm(scaled_noise, path),  # type: ignore[arg-type]
        ),
        diffrax.Euler(),
        t0=0.0,
        t1=1.0,
        dt0=1 / steps,
        y0=start,
        max_steps=steps + 1,
        adjoint=diffrax.ForwardMode(),
        throw=False,
    )
    return solution.ys[-1]

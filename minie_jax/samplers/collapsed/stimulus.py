"""A Gibbs move for the series in which a target feels the undeclared stimulus."""

from dataclasses import replace

import jax
import jax.numpy as jnp

from minie_jax.model.covariance import whitened
from minie_jax.model.edges import Wiring
from minie_jax.model.likelihood import Inputs, increments
from minie_jax.model.measurement import Target
from minie_jax.model.parameters import Named
from omicnets.compute.batching import scan_small_steps


def redraw_stimuli(
    uniform: jax.Array,
    inputs: Inputs,
    target: Target,
    wiring: Wiring,
    log_parameters: Named,
    log_odds: jax.Array,
) -> Wiring:
    """Redraw each series in turn. Each adds a term of rank one, so one factor serves them all."""
    grid, series = inputs.grid, jnp.arange(len(wiring.stimulated))
    u = increments(inputs, target, wiring, log_parameters)
    loadings = (u.production * inputs.stimulus)[:, None] * (grid.series[:, None] == series)
    solved = whitened(grid, u, loadings)
    columns = jnp.hstack(solved.columns[::-1])

    def redraw(products: jax.Array, at: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        which, noise = at
        row, change = products[which], jnp.where(wiring.stimulated[which], -1, 1)
        widening = 1 + change * row[which]
        gain = inputs.tempered(change * row[-1] ** 2 / widening - jnp.log(widening)) / 2
        flip = gain + change * log_odds > noise  # never, after a failed factor
        return products - jnp.where(flip, change * row[:, None] * row / widening, 0), flip

    products = (solved.signature * columns.T) @ columns
    flips = scan_small_steps(redraw, products, (series, jnp.log(uniform / (1 - uniform))))[1]
    return replace(wiring, stimulated=wiring.stimulated ^ flips)

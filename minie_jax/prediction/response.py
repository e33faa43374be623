"""The change that an intervention makes to the fitted course, under each draw of the posterior.

With x the fitted regulators and δ the change, dδ/dt = f(x + δ) - f(x) - a δ. Whatever else drives
a gene is left as it was, so no intervention gives no change, however imperfect the fit.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import diffrax
import jax
import jax.numpy as jnp

from minie_jax.model.covariance import kernel_features, whitened
from minie_jax.model.edges import EMPTY, Wiring
from minie_jax.model.gaussian import cholesky
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.likelihood import (
    Inputs,
    increments,
    mean_regulation,
    rate_unit,
    scaled_parents,
)
from minie_jax.model.measurement import Measurements, Target, observe
from minie_jax.model.model import Model
from minie_jax.model.parameters import Named
from omicnets.compute.batching import one_matrix_at_a_time

_SHORTEST_LAG = 0.005  # a shorter one changes nothing that shows, and makes the equations stiff
_MOST_STEPS = 2**14


class Intervention(NamedTuple):
    """A held variable becomes gain · level + shift. Variables are the genes, then other sources."""

    held: Any
    gain: Any
    shift: Any
    floor: Any  # under which no variable falls
    spread: Any  # (other, other): how moving the held metabolites moves all of them
    gamma: Any  # (other, gene): how changing the genes changes the other sources


class Draw(NamedTuple):
    """One state of the default sampler."""

    key: Any
    trajectory: Any
    noise: Any
    wiring: Wiring
    log_parameters: Named
    shared: Named


@jax.jit
def respond(
    model: Model, intervention: Intervention, series: jax.Array, nodes: Any, draws: Draw
) -> tuple[jax.Array, jax.Array]:
    """Give the levels and their changes, as chains by draws by series by steps by variables.

    `series` has each series' nodes, with its last repeated; `nodes` has each chain's cells.
    """

    def of_chain(chain: tuple[Any, Draw]) -> tuple[jax.Array, jax.Array]:
        (node, own), data = chain, model.data
        if model.placement is not None:
            data = replace(data, sums=model.placement.sums_at(node))
        return jax.lax.map(lambda draw: _of_draw(model, data, intervention, series, draw), own)

    return jax.lax.map(of_chain, (nodes, draws))


def _of_draw(
    model: Model, data: Measurements, intervention: Intervention, series: jax.Array, draw: Draw
) -> tuple[jax.Array, jax.Array]:
    grid, regulators, course = model.grid, model.regulators, draw.trajectory
    genes, lag, parents = len(course), draw.shared["lag"], draw.wiring.parents
    inputs_of = model.inputs_by_group(course, draw.shared)

    def fitted(group: Any, key: jax.Array, target: Target, wiring: Wiring, named: Named) -> Any:
        inputs = inputs_of(group)
        return draw_weights(key, inputs, target, wiring, named), inputs.levels[wiring.parents]

    weights, of_parents = jax.vmap(fitted)(
        model.groups,
        jax.random.split(draw.key, genes),
        observe(data, course, draw.noise, model.hyper),
        draw.wiring,
        draw.log_parameters,
    )
    by_interval = jnp.moveaxis(of_parents, -1, 0)
    # Each target has its own levels of its parents, so from here on a parent is known by its slot.
    by_slot = jnp.where(parents == EMPTY, EMPTY, jnp.arange(parents.shape[1]))
    wiring = replace(draw.wiring, parents=by_slot)
    decay = jnp.exp(draw.log_parameters["decay"])
    levels = jnp.vstack([regulators.activity(course), regulators.others(course)]).T

    def f(sources: jax.Array) -> jax.Array:
        of_each = jax.vmap(regulation, (0, 0, 0, 0, None))
        return of_each(sources, wiring, draw.log_parameters, weights, model.hyper)

    def along(own: jax.Array, intervals: jax.Array) -> jax.Array:
        times, last_interval = grid.time[own], (intervals >= 0).sum() - 1
        held = intervention.held[:genes] | regulators.knocked_out[:, own[0]]

        def acting(change: jax.Array, level: jax.Array) -> jax.Array:
            wanted = (intervention.gain - 1) * level + intervention.shift
            least = jnp.minimum(jnp.minimum(intervention.floor - level, wanted), 0)
            change = jnp.maximum(jnp.where(held, wanted[:genes], change), least[:genes])
            mapped = intervention.gamma @ change
            others = mapped + intervention.spread @ (wanted[genes:] - mapped)
            return jnp.maximum(jnp.append(change, others), least)

        def field(time: Any, state: jax.Array, _args: None) -> jax.Array:
            (change, delayed), step = state, jnp.interp(time, times, jnp.arange(len(own)))
            now = acting(change, _between(levels, own, step))
            sources = _between(by_interval, intervals, jnp.clip(step - 0.5, 0, last_interval))
            moved = sources + jnp.append(delayed, now[genes:])[regulators.rows[parents]]
            catching_up = (now[:genes] - delayed) / jnp.maximum(lag, _SHORTEST_LAG)
            return jnp.stack([f(moved) - f(sources) - decay * change, catching_up])

        start = acting(jnp.zeros(genes), levels[own[0]])[:genes]
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(field),  # type: ignore[arg-type]
            diffrax.Bosh3(),
            t0=times[0],
            t1=times[-1],
            dt0=_SHORTEST_LAG,
            y0=jnp.stack([start, start]),
            saveat=diffrax.SaveAt(ts=times),
            stepsize_controller=diffrax.PIDController(rtol=1e-3, atol=1e-5),
            adjoint=diffrax.ForwardMode(),
            max_steps=_MOST_STEPS,
            throw=False,  # what it does not reach is not finite, which widens the bands
        )
        changes = jax.vmap(acting)(solution.ys[:, 0], levels[own])
        return jnp.where(jnp.isfinite(solution.ys).all(axis=(1, 2))[:, None], changes, jnp.nan)

    return levels[series], jax.vmap(along)(series, grid.series_intervals.T)


def draw_weights(
    key: jax.Array,
    inputs: Inputs,
    target: Target,
    wiring: Wiring,
    log_parameters: Named,
) -> jax.Array:
    """Draw one target's f, given its data, as the weights of the kernel's leading features."""
    u = increments(inputs, target, wiring, log_parameters)
    basis = u.regulation[:, None] * jnp.stack(kernel_features(list(u.parents)), axis=1)
    solved = whitened(inputs.grid, u, basis)
    residual, seen = solved.columns
    signed = solved.signature * seen.T
    root = one_matrix_at_a_time(cholesky)((1 + 1e-9) * jnp.eye(len(signed)) - signed @ seen)
    return signed @ residual[:, 0] + root @ jax.random.normal(key, (len(root),))


def regulation(
    sources: jax.Array,
    wiring: Wiring,
    log_parameters: Named,
    weights: jax.Array,
    hyper: Hyperparameters,
) -> jax.Array:
    """Give one target's f at these levels of the sources that its wiring points to."""
    parameters, x = log_parameters.exp(), scaled_parents(sources[:, None], wiring, log_parameters)
    shape = mean_regulation(x, wiring, hyper) + weights @ jnp.stack(kernel_features(list(x)))
    return rate_unit(parameters["decay"], hyper) * jnp.sqrt(parameters["amplitude"]) * shape[0]


def _between(rows: jax.Array, order: jax.Array, step: jax.Array) -> jax.Array:
    """Interpolate the rows that `order` lists, at a fractional position in it."""
    below, above = (order[end(step).astype(int)] for end in (jnp.floor, jnp.ceil))
    return rows[below] + step % 1 * (rows[above] - rows[below])

"""The change that an intervention makes to the fitted course, under each draw of the posterior.

With x the fitted regulators and δ the change, dδ/dt = f(x + δ) - f(x) - a δ. Whatever else drives
a gene is left as it was, so no intervention gives no change, however imperfect the fit.
"""

from typing import Any, NamedTuple

import diffrax
import jax
import jax.numpy as jnp

from minie_jax.model import priors
from minie_jax.model.covariance import kernel_features, whitened
from minie_jax.model.gaussian import cholesky
from minie_jax.model.grid import Grid
from minie_jax.model.likelihood import Inputs, Target, Wiring, increments, rate_unit, stretches
from minie_jax.model.measurement import NodeSums
from minie_jax.model.model import Model
from minie_jax.samplers.collapsed.iteration import targets_of
from minie_jax.samplers.collapsed.trajectory import Trajectories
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


class Draw(NamedTuple):
    """One state of the default sampler."""

    key: Any
    trajectories: Trajectories
    wiring: Wiring
    log_parameters: Any
    shared: Any


@jax.jit
def respond(
    model: Model, intervention: Intervention, series: jax.Array, nodes: Any, draws: Draw
) -> tuple[jax.Array, jax.Array]:
    """Give the levels and their changes, as chains by draws by series by steps by variables.

    `series` has each series' nodes, with its last repeated; `nodes` has each chain's cells.
    """

    def of_chain(chain: tuple[Any, Draw]) -> tuple[jax.Array, jax.Array]:
        (node, own), sums = chain, model.sums
        if model.placement is not None:
            sums = NodeSums.of(model.placement.terms, node, len(model.grid.time))
        return jax.lax.map(lambda draw: _of_draw(model, sums, intervention, series, draw), own)

    return jax.lax.map(of_chain, (nodes, draws))


def _of_draw(
    model: Model, sums: NodeSums, intervention: Intervention, series: jax.Array, draw: Draw
) -> tuple[jax.Array, jax.Array]:
    grid, regulators, course = model.grid, model.regulators, draw.trajectories.values
    genes, lag = len(course), draw.shared[priors.LAG]
    inputs = Inputs.of(grid, regulators.levels(grid, course, lag), draw.shared)
    weights = jax.vmap(draw_weights, (0, None, None, 0, 0, 0))(
        jax.random.split(draw.key, genes),
        grid,
        inputs,
        targets_of(model, sums, draw.trajectories),
        draw.wiring,
        draw.log_parameters,
    )
    decay = jnp.exp(draw.log_parameters[:, 0])
    levels = jnp.vstack([regulators.activity(course), regulators.others(course)]).T

    def f(sources: jax.Array) -> jax.Array:
        of_each = jax.vmap(regulation, (None, 0, 0, 0))
        return of_each(sources, draw.wiring, draw.log_parameters, weights)

    def along(own: jax.Array, lane: jax.Array) -> jax.Array:
        times, last_interval = grid.time[own], (lane >= 0).sum() - 1
        held = intervention.held[:genes] | regulators.knocked_out[:, own[0]]

        def acting(change: jax.Array, level: jax.Array) -> jax.Array:
            wanted = (intervention.gain - 1) * level + intervention.shift
            least = jnp.minimum(jnp.minimum(intervention.floor - level, wanted), 0)
            change = jnp.maximum(jnp.where(held, wanted[:genes], change), least[:genes])
            mapped = regulators.gamma @ change
            others = mapped + intervention.spread @ (wanted[genes:] - mapped)
            return jnp.maximum(jnp.append(change, others), least)

        def field(time: Any, state: jax.Array, _args: None) -> jax.Array:
            (change, delayed), step = state, jnp.interp(time, times, jnp.arange(len(own)))
            now = acting(change, _between(levels, own, step))
            sources = _between(inputs.levels.T, lane, jnp.clip(step - 0.5, 0, last_interval))
            moved = sources + jnp.append(delayed[regulators.genes], now[genes:])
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
    grid: Grid,
    inputs: Inputs,
    target: Target,
    wiring: Wiring,
    log_parameters: jax.Array,
) -> jax.Array:
    """Draw one target's f, given its data, as the weights of the kernel's leading features."""
    u = increments(grid, inputs, target, wiring, log_parameters)
    basis = u.regulation[:, None] * jnp.stack(kernel_features(list(u.parents)), axis=1)
    solved = whitened(grid, u, basis)
    residual, seen = solved.columns
    signed = solved.signature * seen.T
    root = one_matrix_at_a_time(cholesky)((1 + 1e-9) * jnp.eye(len(signed)) - signed @ seen)
    return signed @ residual[:, 0] + root @ jax.random.normal(key, (len(root),))


def regulation(
    sources: jax.Array, wiring: Wiring, log_parameters: jax.Array, weights: jax.Array
) -> jax.Array:
    """Give one target's f at these levels of all sources."""
    decay, amplitude = jnp.exp(log_parameters[:2])
    x = stretches(wiring, log_parameters) * sources[wiring.parents]
    shape = priors.MEAN_SLOPE * wiring.signs @ x + weights @ jnp.stack(kernel_features(list(x)))
    return jnp.sqrt(rate_unit(decay) * amplitude) * shape


def _between(rows: jax.Array, order: jax.Array, step: jax.Array) -> jax.Array:
    """Interpolate the rows that `order` lists, at a fractional position in it."""
    below, above = (order[end(step).astype(int)] for end in (jnp.floor, jnp.ceil))
    return rows[below] + step % 1 * (rows[above] - rows[below])

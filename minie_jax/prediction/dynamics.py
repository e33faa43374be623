"""From a state of the sampler to equations that can be solved: a draw of each gene's f."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from minie_jax.model.covariance import kernel_features, whitened
from minie_jax.model.edges import EMPTY, Wiring
from minie_jax.model.gaussian import cholesky
from minie_jax.model.likelihood import Inputs, increments, rate_unit
from minie_jax.model.measurement import Measurements, Target, observe
from minie_jax.model.model import Model
from minie_jax.model.parameters import RELEVANCE, Named
from omicnets.compute.batching import one_matrix_at_a_time


class Draw(NamedTuple):
    """One state of the default sampler."""

    key: Any
    trajectory: Any
    noise: Any
    wiring: Wiring
    log_parameters: Named
    shared: Named


class Dynamics(NamedTuple):
    """One draw's equations. A last axis of 1 leaves room for many interventions."""

    levels: Any  # (node, variable): the genes, and then the other sources but time
    parents: Any  # (slot, gene): variables, with -1 for time and for none
    sources: Any  # (interval, slot, gene, 1): the parents' levels, as each gene has them
    sensitivity: Any  # (slot, gene, 1): the root of the relevance, or 0 in an empty slot
    expected_slope: Any  # (slot, gene, 1)
    weights: Any  # (feature, gene, 1)
    size: Any  # (gene, 1): f's standard deviation
    decay: Any  # (gene, 1)
    lag: Any

    def regulation(self, sources: jax.Array) -> jax.Array:
        """Give each gene's f at these levels of its parents."""
        x = list(self.sensitivity * sources)
        features = [*kernel_features(x), *x]
        return self.size * sum(map(jnp.multiply, [*self.weights, *self.expected_slope], features))


@jax.jit
def draw_dynamics(model: Model, nodes: Any, draws: Draw) -> Dynamics:
    """Give the equations, as chains by draws. `nodes` has the places of each chain's cells."""

    def of_chain(chain: tuple[Any, Draw]) -> Dynamics:
        (node, own), data = chain, model.data
        if model.placement is not None:
            data = replace(data, sums=model.placement.sums_at(node))
        return jax.lax.map(lambda draw: _of_draw(model, data, draw), own)

    return jax.lax.map(of_chain, (nodes, draws))


def _of_draw(model: Model, data: Measurements, draw: Draw) -> Dynamics:
    regulators, course, parents = model.regulators, draw.trajectory, draw.wiring.parents
    inputs_of = model.inputs_by_group(course, draw.shared)

    def fitted(group: Any, key: jax.Array, target: Target, wiring: Wiring, named: Named) -> Any:
        inputs = inputs_of(group)
        return draw_weights(key, inputs, target, wiring, named), inputs.levels[wiring.parents]

    weights, sources = jax.vmap(fitted)(
        model.groups,
        jax.random.split(draw.key, len(course)),
        observe(data, course, draw.noise, model.hyper),
        draw.wiring,
        draw.log_parameters,
    )
    parameters, is_filled = draw.log_parameters.exp(), parents != EMPTY
    size = rate_unit(parameters["decay"], model.hyper) * jnp.sqrt(parameters["amplitude"])
    of_genes = {
        "sources": sources,
        "sensitivity": jnp.sqrt(parameters[RELEVANCE]) * is_filled,
        "expected_slope": model.hyper.mean_slope * draw.wiring.signs,
        "weights": weights,
        "size": size,
        "decay": parameters["decay"],
    }
    return Dynamics(
        jnp.vstack([regulators.activity(course), regulators.others(course)[:-1]]).T,
        jnp.where(is_filled & ~regulators.is_time[parents], regulators.rows[parents], -1).T,
        lag=draw.shared["lag"],
        **{name: part.T[..., None] for name, part in of_genes.items()},
    )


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

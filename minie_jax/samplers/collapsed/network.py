"""The last stage: every target's edges and parameters, and then what the targets share."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp

from minie_jax.model.edges import EMPTY, CurrentNetwork, Wiring
from minie_jax.model.likelihood import log_likelihood
from minie_jax.model.model import Model
from minie_jax.model.parameters import Named, shared_names
from minie_jax.samplers.collapsed import population
from minie_jax.samplers.collapsed.hidden_causes import ODDS_NEEDS, draw_log_odds
from minie_jax.samplers.collapsed.sweep import sweep_needs, sweep_target
from minie_jax.samplers.collapsed.trajectory import Measured
from minie_jax.samplers.random_walk import walk_needs
from minie_jax.samplers.stages import Iteration, Stage, State, Tally
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.variates import draw, needs, repeated

_OF_WIRING = ("parents", "signs", "stimulated")


def step(model: Model, state: State, iteration: Iteration) -> tuple[State, Tally]:
    """Weigh the evidence on the edges, sweep the targets, and move the lag and the means."""
    measured: Measured = iteration.handed
    hierarchy, hyper, is_real = model.hierarchy, model.hyper, model.is_real
    wiring = Wiring(*(state[name] for name in _OF_WIRING))
    parameters = Named(state["log_parameters"], hierarchy.families)
    shared = Named(state["shared"], shared_names(hierarchy.families))
    genes, size = len(is_real), len(shared.values)
    needed = {
        "evidence": [kind.needs(genes) for kind in model.evidence],
        "stimulus": ODDS_NEEDS,
        "means": needs(normal=size),
        "sweep": repeated(genes, sweep_needs(wiring, parameters)),
        "shift": walk_needs(len(population.TURNS), size),
    }
    if model.regulators.gamma_draws is not None:
        needed["gamma"] = needs(uniform=())
    variates = draw(iteration.key, needed)
    if "gamma" in variates:
        model = replace(model, regulators=model.regulators.drawn(variates["gamma"].uniform))

    allowed = model.edge_prior.log_odds[:, 0] > -jnp.inf
    network = CurrentNetwork(wiring, allowed, is_real, model.regulators, measured.sums, hyper)
    weighed = [
        kind.weigh(own, network)
        for kind, own in zip(model.evidence, variates["evidence"], strict=True)
    ]
    log_odds = model.edge_prior.log_odds + sum(each.log_factors for each in weighed)
    sweep = partial(
        sweep_target,
        prior=hierarchy.of_gene(shared, wiring.parents.shape[1]),
        stimulus_log_odds=draw_log_odds(
            variates["stimulus"].uniform, wiring.stimulated, is_real, hyper.hidden_cause_rarity
        ),
        tuning=iteration.tuning,
        bulk=model.data.bulk,
        moves=model.moves,
    )
    inputs_of = model.inputs_by_group(measured.trajectory, shared)
    wiring, swept, tally = vmap_in_blocks(
        lambda group, *own: sweep(*own, inputs=inputs_of(group)), iteration.block
    )(
        model.groups,
        variates["sweep"],
        wiring,
        parameters,
        state["parameter_steps"],
        measured.targets,
        replace(model.edge_prior, log_odds=log_odds),
    )
    parameters = parameters.at(swept.position)

    def log_likelihoods(parameters: Named, shared: Named) -> jax.Array:
        inputs_of = model.inputs_by_group(measured.trajectory, shared)
        return vmap_in_blocks(
            lambda group, *own: log_likelihood(inputs_of(group), *own), iteration.block
        )(model.groups, measured.targets, wiring, parameters)

    in_use = parameters.in_use(wiring.parents != EMPTY) & is_real[:, None]
    shared = population.draw_means(variates["means"].normal, hierarchy, shared, parameters, in_use)
    shifted, parameters, info = population.shift_together(
        variates["shift"],
        hierarchy,
        shared,
        parameters,
        log_likelihoods,
        now=swept.log_likelihood,
        log_step=state["shared_steps"],
        tuning=iteration.tuning,
        confounded_share=hyper.confounded_share,
    )
    state = {name: getattr(wiring, name) for name in _OF_WIRING} | {
        "log_parameters": parameters.values,
        "parameter_steps": swept.log_step,
        "shared": shifted.position,
        "shared_steps": shifted.log_step,
    }
    return state, Tally(
        tally.inclusion,
        tally.sign + tally.inclusion * sum(each.votes for each in weighed),
        acceptance=jnp.stack([tally.acceptance.mean(where=is_real), info.acceptance]),
        failures=measured.failures + tally.failures.sum(where=is_real) + info.failures,
    )


NETWORK = Stage(
    "network",
    (*_OF_WIRING, "log_parameters", "parameter_steps", "shared", "shared_steps"),
    lambda model: replace(model, placement=None),
    step,
)

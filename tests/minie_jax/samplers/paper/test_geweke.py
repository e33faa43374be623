"""Geweke's joint-distribution test of the paper's sampler.

Parameters, trajectories, ages and cells are drawn from the model, in NumPy and from its equations.
Each of many chains then alternates the sampler's iteration with fresh cells. A right sampler leaves
the joint distribution as it was, so the chains must end up like new draws from the model.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from minie_jax.model.edges import EdgePrior
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import Measurements, Placement
from minie_jax.model.model import Model
from minie_jax.model.parameters import Named
from minie_jax.model.regulators import Regulators
from minie_jax.samplers.paper import crank_nicolson, flip_swap
from minie_jax.samplers.paper import iteration as joint
from minie_jax.samplers.stages import Iteration

pytestmark = pytest.mark.usefixtures("double_precision")

CHAINS, ITERATIONS, GENES, SLOTS, ZERO = 4_000, 60, 2, 2, -0.5
TIME, SERIES = np.array([0, 0.05, 0.15, 0.2, 0, 0.1, 0.15]), np.repeat([0, 1], [4, 3])
CHOICES = np.array([[0, 1, 2], [1, 2, 3], [4, 5, 6]])  # of three cells
AGE_PRIOR = np.log([[0.5, 0.3, 0.2], [0.2, 0.6, 0.2], [0.3, 0.3, 0.4]])
GAMMA, OFFSET = np.array([0.7, -0.4]), 0.5 * SERIES  # of the one metabolite
ODDS = np.array([[0.5, 1.0, 0.3], [2.0, 0.4, 0.7]])
PARENT_SETS = np.array([[-1, -1], [0, -1], [1, -1], [2, -1], [0, 1], [0, 2], [1, 2]])


def draw_from_the_model(random):
    """Give each chain's parents, log parameters, paths, nodes and cells."""
    weights = np.c_[ODDS, np.ones(GENES)][:, PARENT_SETS].prod(axis=-1)
    sets = [random.choice(len(PARENT_SETS), CHAINS, p=each / each.sum()) for each in weights]
    parents, shape = PARENT_SETS[np.transpose(sets)], (CHAINS, GENES)
    a, b, gamma, *relevance = (random.exponential(mean, shape) for mean in (5, 3, 10, 1, 1))
    q, r = 1e-2 / random.gamma(1, size=shape), 1e-3 / random.gamma(3, size=shape)
    relevance = np.stack(relevance, axis=-1)

    paths = np.zeros((*shape, len(TIME)))
    paths[..., [0, 4]] = random.normal(size=(*shape, 2))
    starts, kicks = [0, 1, 2, 4, 5], np.zeros((*shape, 5))
    for k, n in enumerate(starts):
        past = starts[: k + 1]
        step = np.diff(TIME)[past]
        sources = np.concatenate([paths, (GAMMA @ paths + OFFSET)[:, None]], axis=1)[..., past]
        x = sources[np.arange(CHAINS)[:, None, None], parents]
        gaps = (relevance * (parents >= 0))[..., None, None] * (x[..., None] - x[..., None, :]) ** 2
        c = gamma[..., None, None] * np.exp(-gaps.sum(axis=2)) * np.outer(step, step)
        c += q[..., None, None] * np.diag(step)
        gain = np.linalg.solve(c[..., :k, :k], c[..., :k, k:])[..., 0]
        variance = c[..., k, k] - (gain * c[..., k, :k]).sum(axis=-1)
        kicks[..., k] = random.normal((gain * kicks[..., :k]).sum(axis=-1), np.sqrt(variance))
        paths[..., n + 1] = (
            paths[..., n] + step[-1] * (b - a * (paths[..., n] - ZERO)) + kicks[..., k]
        )

    ages = zip(CHOICES, softmax(AGE_PRIOR, axis=1), strict=True)
    nodes = np.transpose([random.choice(choices, CHAINS, p=chances) for choices, chances in ages])
    cells = random.normal(np.take_along_axis(paths, nodes[:, None], -1), np.sqrt(r)[..., None])
    return parents, np.log(np.dstack([a, b, gamma, q, r, relevance])), paths, nodes, cells


def run_chains(parents, log_parameters, paths, nodes, _cells):
    grid = Grid.of(TIME, SERIES, 1)
    others = np.array([GAMMA, [0, 0]]), np.array([OFFSET, TIME])
    regulators = Regulators(np.arange(4), np.zeros((2, 7), bool), np.full(2, ZERO), *others)
    log_odds = np.log(np.c_[ODDS, np.ones(GENES)] / 2)[:, None].repeat(2, axis=1)
    prior = EdgePrior(log_odds, np.full((GENES, SLOTS), -1))
    cells = Placement(None, TIME, None, None, CHOICES, AGE_PRIOR, None, np.ones(3, bool))
    data = Measurements(None, np.ones((GENES, 5), bool), False)
    model = Model(grid, data, cells, regulators, prior, (), None, Hyperparameters(), None)
    model = jax.tree.map(jnp.asarray, model)

    def step(state, keys):
        noise = jnp.exp(state["log_parameters"][:, 4] / 2) * jax.random.normal(keys[0], (3, GENES))
        values = state["trajectory"].T[state["node"]] + noise
        statistics = jnp.stack([jnp.ones_like(values), values, values**2, values], axis=1)
        measured = replace(model, placement=replace(model.placement, statistics=statistics))
        state, tally = joint.step(measured, state, Iteration(keys[1], None, 0.0, GENES))
        return state, (tally.acceptance, values.T)

    def chain(key, parents, log_parameters, paths, node):
        levels = model.regulators.at_nodes(paths)
        density = jax.vmap(lambda *each: joint.path_log_density(model.grid, levels, *each)[0])(
            joint.PathTarget(paths, model.regulators.off_level, model.data.counted),
            parents,
            Named(log_parameters, joint.PARAMETERS),
        )
        drawn = {"parents": parents, "log_parameters": log_parameters}
        drawn |= {"trajectory": paths, "node": node}
        steps = {"trajectory_step": -2.5, "parameter_steps": jnp.full(log_parameters.shape, -0.3)}
        state, (acceptance, cells) = jax.lax.scan(
            step,
            drawn | steps | {"log_density": density.sum()},
            jax.random.split(key, (ITERATIONS, 2)),
        )
        return (*(state[name] for name in drawn), cells[-1]), acceptance

    keys = jax.random.split(jax.random.key(0), CHAINS)
    return jax.jit(jax.vmap(chain))(keys, parents, log_parameters, paths, nodes)


def statistics(parents, log_parameters, paths, nodes, cells):
    """Give a column for each thing to compare: marginals, and some that tie the parts together."""
    edges = (parents[..., None] == np.arange(3)).any(axis=2)
    relevance = np.where(parents >= 0, log_parameters[..., 5:], 0).sum(axis=-1)
    slopes = (np.diff(paths) / np.diff(TIME))[..., [0, 1, 2, 4, 5]]
    roughness = np.log(np.diff(slopes[..., :3]) ** 2).mean(axis=-1)
    misfit = ((cells - np.take_along_axis(paths, nodes[:, None], -1)) ** 2).mean(axis=-1)
    ties = [
        np.log(misfit) - log_parameters[..., 4],
        roughness - log_parameters[..., 3],
        roughness * edges.any(axis=-1),
    ]
    parts = [edges, log_parameters[..., :5], relevance, paths, slopes, roughness, nodes, *ties]
    return np.hstack([np.reshape(part, (CHAINS, -1)) for part in parts])


def compare_with_the_model():
    """Give the least p-value over the statistics, corrected for their number, and acceptances."""
    random = np.random.default_rng(0)
    ended, acceptance = run_chains(*draw_from_the_model(random))
    sampled = statistics(*map(np.asarray, ended))
    direct = np.vstack([statistics(*draw_from_the_model(random)) for _ in range(4)])
    p_values = stats.ks_2samp(sampled, direct, method="asymp").pvalue
    return p_values.min() * len(p_values), acceptance.mean(axis=(0, 1))


def test_the_papers_sampler_keeps_the_joint_distribution():
    p_value, acceptance = compare_with_the_model()
    assert acceptance.min() > 0.1
    assert p_value > 0.01


@pytest.mark.parametrize(
    ("module", "name", "planted"),
    [
        # The Crank-Nicolson noise is three times too large.
        (crank_nicolson, "draw_given_precision", lambda f: lambda p, s, n: f(p, s, 3 * n)),
        # The topology move favours every proposal by a factor of 1.6.
        (flip_swap, "metropolis", lambda f: lambda u, value, rest: f(u, value, rest + 0.5)),
    ],
)
@pytest.mark.slow
def test_a_planted_error_is_caught(monkeypatch, module, name, planted):
    monkeypatch.setattr(module, name, planted(getattr(module, name)))
    assert compare_with_the_model()[0] < 1e-4

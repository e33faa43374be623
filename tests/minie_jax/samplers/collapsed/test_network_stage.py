"""The default sampler's network stage as a whole, given the regulators' trajectories.

In Geweke's test, networks, parameters and data are drawn from the model, in NumPy and from its
equations. Each of many chains then alternates the stage with fresh data. A right sampler leaves
the joint distribution as it was, so the chains must end up like new draws from the model.
"""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC, NUTS
from scipy import stats

from minie_jax.model.edges import EdgePrior
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import Measurements, NodeSums, Target
from minie_jax.model.model import Model
from minie_jax.model.padding import bucketed
from minie_jax.model.parameters import Hierarchy
from minie_jax.model.regulators import Regulators
from minie_jax.samplers import random_walk
from minie_jax.samplers.collapsed import network, population, topology
from minie_jax.samplers.collapsed.hidden_causes import Trend
from minie_jax.samplers.collapsed.trajectory import Measured
from minie_jax.samplers.stages import Iteration

pytestmark = pytest.mark.usefixtures("double_precision")

CHAINS, ITERATIONS, GENES, SLOTS = 1_500, 12, 2, 2
TIME, SERIES = np.array([0, 0.15, 0.4, 1, 0, 0.3, 0.7]), np.repeat([0, 1], [4, 3])
START = np.array([0, 1, 2, 4, 5])
STEP = np.diff(TIME)[START]
MIDDLE, SAME = TIME[START] + STEP / 2, SERIES[START, None] == SERIES[START]
COURSES = np.array([[-0.6, 0.5, 0.2, -0.3, 0.6, -0.4, 0.1], [0.4, 0.1, -0.6, 0.5, -0.3, 0, 0.6]])
VARIANCE = np.linspace(0.02, 0.06, len(TIME))
ODDS = np.array([[0.5, 1.0], [2.0, 0.4]])  # of each gene, as a parent of each; time comes third
PARENT_SETS = np.array([[-1, -1], [0, -1], [1, -1], [2, -1], [0, 1], [0, 2], [1, 2]])
# Of decay, amplitude, diffusion, noise factor, model error, noise ratio and relevance, as logs.
# Then of the stimulus's log variance, its end, and the lag.
CENTRES = np.array([1.8, -1.6, -9, 0, -6, 0, 0.3, -3, 0.7, 0.04])
WIDTHS = np.array([1, 0.4, 0.7, 1, 1.5, 1.5, 0.2, 1, 0.4, 0.06])
FAMILY, SCATTER = [0, 1, 2, 3, 4, 5, 6, 6], np.array([0.4, 0.7, 1, 0.5, 1.5, 1, 0.8, 0.8])


def sources_at(lag, xp):
    """Give the lagged genes and time, centred, at the middle of each interval."""
    lag, slopes = xp.maximum(lag, 1e-9)[..., None], np.diff(COURSES)[:, START] / STEP
    behind, columns = 0.0, []
    for k, n in enumerate(START):  # lag · d(behind)/dt = lag · slope - behind
        settled, half = lag * slopes[:, k], xp.exp(-STEP[k] / 2 / lag)
        gap = behind * (TIME[n] > 0) - settled
        columns.append(COURSES[:, n : n + 2].mean(axis=1) - settled - gap * half)
        behind = settled + gap * half**2
    genes = xp.stack(columns, axis=-1)
    levels = xp.concatenate([genes, MIDDLE + 0 * genes[..., :1, :]], axis=-2)
    return levels - levels.mean(axis=-1, keepdims=True)


def changes_of(state, xp=np):
    """Give the matrix from a gene's means to its changes, and their mean and covariance."""
    values = xp.exp(state["log_parameters"])
    a, gamma, q, rho, eta = (values[..., n, None, None] for n in range(5))
    stimulus, end, lag = xp.moveaxis(state["shared"][..., 7:], -1, 0)
    held = state["parents"][..., None] == np.arange(3)
    x = xp.sqrt(values[..., 6:, None]) * (held @ sources_at(lag, xp)[..., None, :, :])
    on = xp.exp(stimulus[..., None] / 2) * (1 + xp.tanh((end[..., None] - MIDDLE) / 0.02)) / 2
    felt = on[..., None, :] * state["stimulated"][..., SERIES[START]]
    drift = gamma * xp.exp(-((x[..., None] - x[..., None, :]) ** 2).sum(axis=-3))
    drift = drift + 1 + np.exp(-(MIDDLE[:, None] + MIDDLE) / 0.05) / 4
    drift = drift + SAME * eta * np.exp(-abs(MIDDLE[:, None] - MIDDLE) / 0.35)
    drift = drift + SAME * felt[..., None] * felt[..., None, :]
    nodes, half = np.eye(len(TIME)), a * STEP[:, None] / 2
    d = (1 + half) * nodes[START + 1] - (1 - half) * nodes[START]
    covariance = (a**2 + 4) * (np.outer(STEP, STEP) * drift + q * np.diag(STEP))
    slope = 0.7 * xp.sqrt((a**2 + 4) * gamma)[..., 0] * STEP
    mean = slope * (state["signs"][..., None] * x).sum(axis=-2)
    return d, mean, covariance + rho * (d * VARIANCE) @ d.mT


def draw_data(state, random):
    """Draw each gene's means at the nodes, with each series starting at 0."""
    d, mean, covariance = changes_of(state)
    changes = (
        mean[..., None] + np.linalg.cholesky(covariance) @ random.normal(size=mean.shape)[..., None]
    )
    data = np.zeros((*mean.shape[:-1], len(TIME)))
    data[..., START + 1] = np.linalg.solve(d[..., START + 1], changes)[..., 0]
    return data


def draw_from_the_prior(random):
    shared = random.normal(CENTRES, WIDTHS, (CHAINS, len(CENTRES)))
    # The genes' parents are tied by the share that follows time, which is Beta(1, 4).
    sets = np.array([*product(range(len(PARENT_SETS)), repeat=GENES)])
    parents = PARENT_SETS[sets]
    weights = np.c_[ODDS, np.ones((GENES, 2))][np.arange(GENES)[:, None], parents].prod(axis=(1, 2))
    following = (parents == 2).sum(axis=(1, 2))
    weights *= stats.betabinom.pmf(following, GENES, 1, 4) / np.where(following == 1, 2, 1)
    parents = random.permuted(random.choice(parents, CHAINS, p=weights / weights.sum()), axis=-1)
    return {
        "parents": parents,
        "signs": np.where(parents < 0, 1.0, random.choice([1.0, -1.0], parents.shape)),
        "stimulated": random.random((CHAINS, GENES, 2)) < random.beta(1, 4, (CHAINS, 1, 1)),
        "log_parameters": random.normal(shared[:, None, FAMILY], SCATTER, (CHAINS, GENES, 8)),
        "shared": shared,
    }


def compile_stage(pinned=-1):
    """Give a function from keys, states and data, each with a row for each chain, to new states."""
    # Tempering, and the genes that have no say on the lag, depart from Bayes's rule on purpose.
    hyper = Hyperparameters(likelihood_power=1.0, confounded_share=0.0)
    off = np.zeros((GENES, len(TIME)), dtype=bool)
    log_odds = np.log(np.c_[ODDS / 2, np.ones(GENES)])[:, None].repeat(2, axis=1)
    model = Model(
        grid=Grid.of(TIME, SERIES, hyper.model_error_duration),
        data=Measurements(
            NodeSums(*[COURSES] * 5), np.ones((GENES, len(START)), dtype=bool), bulk=True
        ),
        placement=None,
        regulators=Regulators(np.arange(3), off, np.zeros(2), np.zeros((1, 2)), TIME[None]),
        edge_prior=EdgePrior(log_odds, np.broadcast_to(pinned, (GENES, SLOTS))),
        evidence=(Trend(),),
        is_real=np.ones(GENES, dtype=bool),
        hyper=hyper,
        hierarchy=Hierarchy.of(hyper, {}),
    )
    model = jax.tree.map(jnp.asarray, bucketed(model))
    genes = len(model.is_real)
    steps = {"parameter_steps": jnp.full((genes, 8), -0.5), "shared_steps": jnp.full(10, -0.5)}
    # The padded genes hold what would upset the real ones, if they were counted.
    padding = {"parents": -1, "signs": 1, "stimulated": True, "log_parameters": 1.0}

    def padded(array, fill):
        return jnp.pad(array, ((0, genes - GENES), (0, 0)), constant_values=fill)

    def step(key, state, data):
        state, data = (
            state | {n: padded(state[n], fill) for n, fill in padding.items()},
            padded(data, 1),
        )
        targets = Target(data, VARIANCE + 0 * data, 1 + 0 * data, 0 * data, model.data.counted)
        handed = Measured(padded(COURSES, 1), targets, None, 0)
        after, _ = network.step(model, state | steps, Iteration(key, handed, 0.0, genes))
        return {name: after[name][:GENES] for name in padding} | {"shared": after["shared"]}

    return jax.jit(jax.vmap(step))


def statistics(state, data):
    """Give a column for each thing to compare: marginals, and some that tie the parts together."""
    parents, parameters, shared = state["parents"], state["log_parameters"], state["shared"]
    edges = ((parents[..., None] == np.arange(3)) * state["signs"][..., None]).sum(axis=2)
    scatter = parameters - shared[:, None, FAMILY]
    relevance = np.where(parents >= 0, scatter[..., 6:], 0).sum(axis=-1)
    d, mean, covariance = changes_of(state)
    residual = np.linalg.solve(
        np.linalg.cholesky(covariance), d @ data[..., None] - mean[..., None]
    )
    parts = [edges, edges != 0, state["stimulated"], shared, scatter[..., :6], relevance, data]
    parts += [(residual**2).sum(axis=(1, 2, 3)), edges * (data[..., START + 1] @ STEP)[..., None]]
    parts += [(edges != 0).sum(axis=(1, 2)), (scatter[..., :6] ** 2).sum(axis=(1, 2))]
    return np.hstack([np.reshape(part, (CHAINS, -1)) for part in parts])


def compare_with_the_model(step):
    """Give the least p-value over the statistics, corrected for their number, and what moved."""
    random = np.random.default_rng(0)
    first = state = draw_from_the_prior(random)
    for keys in jax.random.split(jax.random.key(0), (ITERATIONS, CHAINS)):
        data = draw_data(state, random)
        state = jax.device_get(step(keys, state, data))
    priors_ = [draw_from_the_prior(random) for _ in range(8)]
    direct = np.vstack([statistics(each, draw_data(each, random)) for each in priors_])
    p_values = stats.ks_2samp(statistics(state, data), direct, method="asymp").pvalue
    moved = {name: (state[name] != first[name]).mean() for name in first}
    return p_values.min() * len(p_values), moved


def test_the_stage_keeps_the_joint_distribution():
    p_value, moved = compare_with_the_model(compile_stage())
    assert min(moved.values()) > 0.15
    assert p_value > 0.01


def favouring_parents(slot_prior):
    def planted(*given):
        of_parents, of_none = slot_prior(*given)
        return of_parents + 0.4, of_none

    return planted


@pytest.mark.parametrize(
    ("module", "name", "planted"),
    [
        (topology, "_slot_prior", favouring_parents),
        # The walks favour every proposal by a factor of 1.6.
        (random_walk, "metropolis", lambda f: lambda u, value, rest: f(u, value, rest + 0.5)),
        # The shared means forget the second gene.
        (population, "draw_means", lambda f: lambda *a: f(*a[:-1], a[-1].at[1].set(False))),
    ],
)
@pytest.mark.slow
def test_a_planted_error_is_caught(monkeypatch, module, name, planted):
    monkeypatch.setattr(module, name, planted(getattr(module, name)))
    assert compare_with_the_model(compile_stage())[0] < 1e-4


@pytest.mark.slow
def test_the_continuous_parameters_match_nuts():
    """With the parents pinned, NUTS sums over the signs and the stimuli."""
    random, pinned = np.random.default_rng(1), np.array([[1, 2], [0, 1]])
    state = draw_from_the_prior(random) | {"parents": np.tile(pinned, (CHAINS, 1, 1))}
    data = 2 * draw_data(state, random)[0]
    settings = np.array([*product([0, 1], repeat=4)]).reshape(-1, 2, 1, 2)  # of one gene
    felt = np.add.outer(*[settings[:, 1].sum(axis=(1, 2))] * 2)
    log_prior = stats.betabinom.logpmf(felt, 4, 1, 4) - np.log([1, 4, 6, 4, 1])[felt]
    discrete = {"parents": pinned, "signs": 1 - 2 * settings[:, 0], "stimulated": settings[:, 1]}

    def posterior():
        shared = numpyro.sample("shared", dist.Normal(CENTRES, WIDTHS))
        scatter = numpyro.sample("scatter", dist.Normal(np.zeros((GENES, 8)), SCATTER))
        parameters = numpyro.deterministic("log_parameters", shared[np.array(FAMILY)] + scatter)
        d, mean, covariance = changes_of(
            discrete | {"log_parameters": parameters, "shared": shared}, jnp
        )
        density = dist.MultivariateNormal(mean, covariance).log_prob(
            d @ data[..., None] @ np.ones(1)
        )
        jacobian = jnp.log(d[:, np.arange(len(START)), START + 1]).sum()
        joint = density[:, :1] + density[:, 1] + log_prior
        numpyro.factor("data", jax.nn.logsumexp(joint) + jacobian)

    nuts = MCMC(NUTS(posterior), num_warmup=400, num_samples=2_000, progress_bar=False)
    nuts.run(jax.random.key(0))
    step, state = compile_stage(pinned), jax.tree.map(lambda x: x[:600], state)
    for keys in jax.random.split(jax.random.key(0), (150, 600)):
        state = step(keys, state, np.tile(data, (600, 1, 1)))
    expected = nuts.get_samples()
    for name in ("shared", "log_parameters"):
        spread = expected[name].std(axis=0)
        assert abs((state[name].mean(axis=0) - expected[name].mean(axis=0)) / spread).max() < 0.2
        np.testing.assert_allclose(state[name].std(axis=0), spread, rtol=0.15)
    assert abs((expected["shared"].mean(axis=0) - CENTRES) / WIDTHS).max() > 0.5

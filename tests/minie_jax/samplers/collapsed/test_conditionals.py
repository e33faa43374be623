"""Each of the other moves against the distribution that it should leave invariant."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats
from scipy.special import softmax

from minie_jax.model.cofluctuation import standardised, z_scores
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import NodeSums, Placement, cell_statistics
from minie_jax.model.parameters import Hierarchy, Named, shared_names
from minie_jax.samplers.collapsed import population
from minie_jax.samplers.collapsed.ages import (
    draw_nodes,
    draw_whitening,
    node_log_weights,
    wishart_needs,
)
from minie_jax.samplers.collapsed.cofluctuation import Cofluctuation
from minie_jax.samplers.collapsed.hidden_causes import ODDS_NEEDS, draw_log_odds
from minie_jax.samplers.collapsed.trajectory import (
    Trajectories,
    draw_trajectories,
    second_differences,
)
from minie_jax.samplers.random_walk import MetropolisState, walk, walk_needs
from omicnets.compute.variates import draw, needs, repeated

pytestmark = pytest.mark.usefixtures("double_precision")

WIDTHS = np.array([0.04, 0.04, 0.002])
HYPER = Hyperparameters()


def many(move, count=4000):
    return jax.jit(jax.vmap(move))(jax.random.split(jax.random.key(0), count))


def sums_of(values, node, nodes):
    members = np.arange(nodes)[:, None] == node
    statistics = cell_statistics(values, np.ones_like(values), values).reshape(len(node), -1)
    return NodeSums.of(members.sum(axis=1), members @ statistics)


def test_the_walk_tunes_itself_to_a_known_posterior_and_rejects_failures():
    prior = dist.Normal(jnp.zeros(3), jnp.ones(3))

    def log_likelihood(x):
        return jnp.where(x[1] < 0, jnp.nan, -((x[0] - 1) ** 2) / 2 / 0.01)

    def run(key):
        walker = MetropolisState(jnp.ones(3), jnp.zeros(3), jnp.zeros(()))
        for each, tuning in zip(draw(key, [walk_needs(300, 3)] * 2), (0.1, 0.0), strict=True):
            free = jnp.tile(jnp.array([True, True, False]), (300, 1))
            walker, info = walk(each, walker, log_likelihood, prior, free=free, tuning=tuning)
        return walker.position, info

    position, info = many(run, 2000)
    assert stats.kstest(position[:, 0], stats.norm(100 / 101, 101**-0.5).cdf).pvalue > 0.001
    assert stats.kstest(position[:, 1], stats.halfnorm.cdf).pvalue > 0.001
    assert (position[:, 2] == 1).all()
    assert info.acceptance.mean() == pytest.approx(0.3, abs=0.05)
    assert info.failures.sum() > 0


def test_trajectories_and_their_noise_follow_their_conditionals():
    grid = jax.tree.map(
        jnp.asarray, Grid.of(np.array([0, 1, 2, 3, 0, 1, 2]) / 3, np.repeat([0, 1], [4, 3]), 1)
    )
    node = np.array([0, 0, 1, 3, 3, 3, 4, 5, 6])  # node 2 is empty
    values = np.random.default_rng(0).normal(size=(9, 1))
    sums, state = (
        sums_of(values, node, 7),
        Trajectories(jnp.zeros((1, 7)), jnp.full(1, 0.3), jnp.full(1, 0.2)),
    )
    drawn, _ = many(lambda key: draw_trajectories(key, state, grid, sums, HYPER, 1), 20_000)

    bends = np.diff(np.eye(7), 2, axis=0)[[0, 1, 4]]
    covariance = np.linalg.inv(bends.T @ bends / 0.2 + np.diag(np.bincount(node) / 0.3 + 0.25))
    paths = np.asarray(drawn.trajectory[:, 0])
    np.testing.assert_allclose(
        paths.mean(0), covariance @ np.bincount(node, values[:, 0]) / 0.3, atol=0.015
    )
    np.testing.assert_allclose(np.cov(paths.T), covariance, atol=0.015)
    noise_rate = 1e-3 + ((values[:, 0] - paths[:, node]) ** 2).sum(1) / 2
    roughness_rate = 1500 / 3**4 + ((paths @ bends.T) ** 2).sum(1) / 2
    assert stats.kstest(noise_rate / drawn.noise[:, 0], stats.gamma(7.5).cdf).pvalue > 0.001
    assert stats.kstest(roughness_rate / drawn.roughness[:, 0], stats.gamma(2.5).cdf).pvalue > 0.001


def test_a_line_is_free_and_a_jump_between_close_samples_costs_only_its_size():
    time = np.array([0, 0.4, 0.8, 0.801, 0.9, 1])
    bends = second_differences(Grid.of(time, np.zeros(6), 1))
    np.testing.assert_allclose(bends @ time, 0, atol=1e-12)
    np.testing.assert_allclose(bends @ (time > 0.8005), [0, 1, -1, 0], atol=1e-12)


@pytest.fixture
def drifting_cells():
    """Cells moving along the first axis, with noise that is correlated with the second."""
    random = np.random.default_rng(0)
    capture = np.repeat([3, 6, 9], 300)
    moves = np.arange(-3, 4)
    age = capture + random.choice(moves, 900, p=softmax(-(moves**2) / 2))
    shared = random.normal(0, 2, 900)
    components = np.c_[age + shared, shared] + random.normal(0, 0.1, (900, 2))
    line = np.c_[np.arange(13.0), np.zeros(13)], np.zeros((13, 1))
    arrays = (
        components,
        *line,
        capture,
        capture[:, None] + moves,
        np.tile(-(moves**2) / 2, (900, 1)),
    )
    return (
        Placement(*map(jnp.array, arrays), statistics=None, is_real=jnp.ones(900, bool)),
        capture,
        age,
    )


def test_a_cells_node_has_the_weight_of_its_gaussian_likelihood(drifting_cells):
    cells = drifting_cells[0]
    covariance, curve = np.array([[2.0, 0.7], [0.7, 1.0]]), np.c_[np.arange(13), np.ones(13)]
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    gaps = cells.components[:, None] - curve[cells.choices]
    expected = softmax(stats.multivariate_normal.logpdf(gaps, cov=covariance) + cells.log_prior, 1)
    weights = softmax(node_log_weights(cells, whitening, curve @ whitening), 1)
    np.testing.assert_allclose(weights, expected, atol=1e-10)


def test_the_cells_noise_is_drawn_from_its_wishart_posterior(drifting_cells):
    residuals = drifting_cells[0].components[:12]
    roots = many(lambda key: draw_whitening(draw(key, wishart_needs(2)), residuals, 12), 20_000)
    precisions = np.asarray(roots @ roots.mT)
    exact = stats.wishart(12, np.linalg.inv(residuals.T @ residuals + 1e-3 * np.eye(2)))
    np.testing.assert_allclose(precisions.mean(axis=0), exact.mean(), rtol=0.03)
    np.testing.assert_allclose(precisions.var(axis=0), exact.var(), rtol=0.08)


def test_ages_are_recovered_through_correlated_noise(drifting_cells):
    cells, capture, age = drifting_cells
    keys = jax.random.split(jax.random.key(0), 400)
    node, _ = jax.lax.scan(
        lambda n, key: (draw_nodes(key, n, cells), None), jnp.array(capture), keys
    )
    assert (capture == age).mean() < 0.45
    assert (node == age).mean() > 0.95


HIERARCHY = Hierarchy.of(HYPER, {})
SHARED_NEEDS = needs(normal=10), walk_needs(len(population.TURNS), 10)


def move_shared(variates, shared, parameters, log_likelihood, log_step):
    hierarchy, in_use = jax.tree.map(jnp.asarray, HIERARCHY), jnp.ones(parameters.shape, dtype=bool)
    shared = Named(shared, shared_names(hierarchy.families))
    parameters = Named(parameters, hierarchy.families)
    shared = population.draw_means(variates[0].normal, hierarchy, shared, parameters, in_use)
    moved, parameters, _ = population.shift_together(
        variates[1],
        hierarchy,
        shared,
        parameters,
        log_likelihood,
        now=log_likelihood(parameters, shared),
        log_step=jnp.full(10, log_step),
        tuning=0.0,
        confounded_share=0.3,
    )
    return moved.position, parameters.values, moved.log_likelihood


def test_the_shared_moves_together_keep_the_prior_when_the_data_say_nothing():
    prior, family = HIERARCHY.shared, HIERARCHY.family_of(2)
    scatter = HIERARCHY.scatter[family]

    def run(key):
        of_shared, of_genes, own = draw(key, (needs(normal=10), needs(normal=(3, 8)), SHARED_NEEDS))
        shared = prior.loc + prior.scale * of_shared.normal
        parameters = shared[family] + scatter * of_genes.normal
        shared, parameters, _ = move_shared(own, shared, parameters, lambda *_: jnp.zeros(3), 0.0)
        return (shared - prior.loc) / prior.scale, (parameters[0] - shared[family]) / scatter

    np.testing.assert_allclose(np.cov(np.hstack(many(run, 20_000)).T), np.eye(18), atol=0.04)


def test_the_shared_moves_together_find_a_known_posterior():
    """One gene's log decay is measured as 3, with a variance of 0.25."""

    def log_likelihood(parameters, _shared):
        return -2 * (parameters["decay"] - 3) ** 2

    def step(carry, variates):
        return move_shared(variates, *carry, log_likelihood, -0.5)[:2], None

    def run(key):
        start = HIERARCHY.shared.loc
        return jax.lax.scan(step, (start, start[None, :7]), draw(key, repeated(300, SHARED_NEEDS)))[
            0
        ]

    decay = many(run, 1500)[1][:, 0, 0]
    precision = 1 / (1 + 0.4**2) + 4
    posterior = stats.norm((1.8 / (1 + 0.4**2) + 4 * 3) / precision, precision**-0.5)
    assert stats.kstest(decay, posterior.cdf).pvalue > 0.001


def test_the_lag_follows_the_genes_that_are_not_confounded():
    """Two genes point to a lag of 0.08, and a third far more strongly to none."""

    def log_likelihoods(lag):
        return -(((jnp.maximum(lag, 0) - jnp.array([0.08, 0.08, 0])) / WIDTHS) ** 2) / 2

    def run(key):
        def step(carry, variates):
            return move_shared(
                variates, *carry[:2], lambda _, at: log_likelihoods(at["lag"]), 0.0
            ), None

        start = jnp.zeros(10), jnp.zeros((3, 7)), jnp.zeros(3)
        shared, _, cached = jax.lax.scan(step, start, draw(key, repeated(400, SHARED_NEEDS)))[0]
        return shared[-1], cached

    lag, cached = many(run, 2000)
    np.testing.assert_allclose(cached, jax.vmap(log_likelihoods)(lag))
    grid = np.linspace(-0.3, 0.4, 7001)
    mixture = 0.7 * np.exp(jax.vmap(log_likelihoods)(grid)) + 0.3 * np.exp(log_likelihoods(0.0))
    mass = np.cumsum(stats.norm.pdf(grid, 0.04, 0.06) * mixture.prod(axis=1))
    assert stats.kstest(lag, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 0.001
    assert np.median(lag) > 0.06


def test_the_share_of_genes_with_a_trend_is_beta():
    present, is_real = jnp.arange(12)[:, None] % 10 < 7, jnp.arange(12) < 10
    log_odds = many(lambda key: draw_log_odds(draw(key, ODDS_NEEDS).uniform, present, is_real, 4.0))
    shares = jax.nn.sigmoid(log_odds)
    assert (shares.mean(), shares.std()) == pytest.approx(
        (8 / 15, stats.beta(8, 7).std()), abs=0.01
    )


def test_z_scores_are_partial_correlations_within_nodes():
    random = np.random.default_rng(0)
    node, noise = random.integers(0, 4, 5000), random.normal(size=(5000, 3))
    chain = noise @ np.array([[1, 0.5, -0.25], [0, 1, -0.5], [0, 0, 1]])  # 0 -> 1 -| 2
    values = chain + 5 * node[:, None]
    scores = z_scores(values.T @ values, sums_of(values, node, 4), 3)
    precision = np.linalg.inv(np.cov(chain.T))
    partial = -precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    np.testing.assert_allclose(scores, partial * np.sqrt(5000), atol=0.2)


def test_cofluctuation_matches_enumeration_of_its_strength_and_owners():
    scores = jnp.array([[0, 6.0, -2.0, 4], [6.0, 0, 0.1, 0.3], [-2.0, 0.1, 0, 1], [4, 0.3, 1, 0]])
    parents = jnp.array([[1], [0], [0], [-1]])  # 0 and 1 activate each other, and 0 represses 2
    edges = (parents == jnp.arange(4)) * jnp.array([[1], [1], [-1], [0]])
    allowed = ~jnp.eye(4, dtype=bool)
    kind = jax.tree.map(jnp.asarray, Cofluctuation.of(np.eye(4), HYPER))
    given = scores, edges, allowed, jnp.ones(4, dtype=bool)
    evidence, votes = many(lambda key: kind.draw(draw(key, kind.needs(4)), *given), 20_000)

    mean_log = 2 * stats.t(6).expect(np.log, lb=0)
    z = np.asarray(standardised(scores, (edges == 0) & (edges.T == 0) & allowed, mean_log))
    z = np.sinh(np.arcsinh(z).round(1))[np.triu_indices(4, 1)]  # the pairs 01 and 02 come first
    mass, mean = 0, np.zeros(2)
    strengths = product(np.exp(np.linspace(0, 3.5, 15)), np.arange(8) * 0.06)
    for (width, share), *from_0 in product(strengths, [0, 1], [0, 1]):
        wide = stats.t.pdf(z, 6, scale=width)
        unlinked = (1 - share) * stats.t.pdf(z, 6) + share * wide
        gain = np.log(1.9 * wide / unlinked)[:2]
        weight = unlinked.prod() * np.exp(gain[0] + from_0[1] * gain[1])
        mass += weight
        mean += weight * gain * from_0
    as_signed = evidence[:, [1, 2], [0, 1], 0]
    np.testing.assert_allclose(as_signed.mean(0), mean / mass, atol=0.04)
    against = evidence[:, [1, 2], [1, 0], 0]
    np.testing.assert_allclose((as_signed - against)[as_signed != 0], np.log(19))
    assert not (evidence[:, 1, 0, 0] * evidence[:, 0, 0, 1]).any()
    assert np.sign(votes[:, 1:3, 0].sum(0)).tolist() == [1, -1]

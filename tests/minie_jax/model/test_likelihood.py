from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import multivariate_normal

from minie_jax.model.covariance import by_features, exactly, kernel_features
from minie_jax.model.edges import EMPTY
from minie_jax.model.likelihood import increments, log_density, log_likelihood
from minie_jax.model.regulators import Regulators, lagged
from minie_jax.model.screening import candidate_products, paired_levels
from minie_jax.model.terms import TERMS, Diagonal, LowRank, Markov

RATES = [5.0, 0.4, 1e-3, 1.3, 0.02, 2.5]
SIGNS, RELEVANCES = [1, -1, -1], [0.7, 2.0, 5.0]
PARAMETERS = RATES + RELEVANCES


def described(parents):
    return {p: (s, h) for p, s, h in zip(parents, SIGNS, RELEVANCES, strict=True) if p != EMPTY}


@pytest.mark.parametrize("parents", [[EMPTY] * 3, [EMPTY, 2, EMPTY], [1, 0, 2]])
def test_the_likelihood_matches_the_equations(small_target, parents):
    wiring = small_target.wiring(parents, SIGNS, stimulated=[False, True])
    value = log_likelihood(*small_target.arrays(), wiring, small_target.parameters(PARAMETERS))
    expected = small_target.by_the_equations(described(parents), RATES, stimulated=[0, 1])
    assert float(value) == pytest.approx(expected, abs=1e-9)


def expanded_kernel(x, z):
    products = 2 * x * z
    series = 1 + products.sum() + products.sum() ** 2 / 2 + (products**3).sum() / 6
    return np.exp(-x @ x - z @ z) * series


@pytest.mark.parametrize("series", [(0, 1), (1,)])
def test_the_filter_of_long_courses_matches_the_equations_with_its_kernel(small_target, series):
    arrays = small_target.arrays(counted=np.isin(np.arange(11) >= 6, series))
    wiring = small_target.wiring([1, 0, 2], SIGNS, stimulated=[False, True])
    u = increments(*arrays, wiring, small_target.parameters(PARAMETERS))
    value = log_density(arrays[0], u, by_features(arrays[0].grid, u, u.values[:, None]))
    expected = small_target.by_the_equations(
        described([1, 0, 2]), RATES, series, stimulated=[0, 1], kernel=expanded_kernel
    )
    assert float(value) == pytest.approx(expected, abs=1e-9)


def test_both_ways_give_the_same_products_when_there_is_no_kernel_to_expand(small_target):
    inputs, target = small_target.arrays()
    wiring = small_target.wiring([EMPTY] * 3, stimulated=[True, False])
    u = increments(inputs, target, wiring, small_target.parameters(PARAMETERS))
    columns = jnp.array(small_target.levels.T)
    exact, filtered = (way(inputs.grid, u, columns, columns**2) for way in (exactly, by_features))
    np.testing.assert_allclose(filtered.dot(*filtered.columns), exact.dot(*exact.columns))


def test_the_features_approach_the_kernel_over_a_genes_range():
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 200))
    features = np.array(kernel_features(list(x)))
    exact = np.exp(-((x[:, :, None] - x[:, None]) ** 2).sum(axis=0))
    assert abs(features.T @ features - exact).max() < 0.06


def test_a_knocked_out_series_is_as_if_never_measured(small_target):
    arrays = small_target.arrays(counted=np.arange(11) >= 6)
    value = log_likelihood(
        *arrays, small_target.wiring([0, EMPTY, EMPTY]), small_target.parameters(PARAMETERS)
    )
    expected = small_target.by_the_equations({0: (1, 0.7)}, RATES, series=[1])
    assert float(value) == pytest.approx(expected)


def test_the_trajectory_is_truly_integrated_out(small_target):
    """Step the SDE forwards from a vague start, and take the density of what is measured."""
    a, gamma, q, rho, *_ = RATES
    grid, vague = jax.device_get(small_target.arrays()[0].grid), 1e6
    small_target.spread[:], small_target.level[:] = 1, 0
    x, step = small_target.levels[0], grid.length
    drift = gamma * np.exp(-0.7 * (x[:, None] - x) ** 2) + 1
    drift += np.exp(-(grid.elapsed[:, None] + grid.elapsed) / 0.05) / 4
    kicks = (a**2 + 4) * (np.outer(step, step) * drift + np.diag(q * step))
    response, memory = np.zeros((13, 11)), np.zeros((13, 2))
    memory[[0, 7], [0, 1]] = 1
    for k, n in enumerate(grid.start):
        kept = (1 - a * step[k] / 2) / (1 + a * step[k] / 2)
        response[n + 1], memory[n + 1] = kept * response[n], kept * memory[n]
        response[n + 1, k] = 1 / (1 + a * step[k] / 2)
    covariance = response @ kicks @ response.T + vague * memory @ memory.T
    covariance += np.diag(rho * small_target.variance)
    mean = response @ (0.7 * step * np.sqrt((a**2 + 4) * gamma * 0.7) * x)
    expected = multivariate_normal.logpdf(small_target.mean, mean, covariance)
    expected = 0.7 * (expected + np.log(2 * np.pi * vague))

    parameters = small_target.parameters([*PARAMETERS[:4], 0, *PARAMETERS[5:]])
    value = log_likelihood(
        *small_target.arrays(), small_target.wiring([0, EMPTY, EMPTY]), parameters
    )
    assert float(value) == pytest.approx(expected, abs=1e-4)


def test_a_failed_factor_gives_minus_infinity(small_target):
    small_target.variance *= -1
    value = log_likelihood(
        *small_target.arrays(), small_target.wiring([0, 1, 2]), small_target.parameters(PARAMETERS)
    )
    assert value == -np.inf


@pytest.mark.parametrize("lag", [0.02, 0.3])
def test_the_lag_solves_its_equation_afresh_in_each_series(small_target, lag):
    grid, expected = small_target.arrays()[0].grid, []
    for series in (0, 1):
        t, x = (
            each[small_target.series == series] for each in (small_target.time, small_target.mean)
        )
        solution = solve_ivp(
            lambda now, p, t=t, x=x: (np.interp(now, t, x) - p) / lag,
            (0, t[-1]),
            x[:1],
            t_eval=(t[1:] + t[:-1]) / 2,
            rtol=1e-10,
            atol=1e-10,
        )
        expected += list(solution.y[0])
    np.testing.assert_allclose(lagged(grid, small_target.mean, lag), expected, atol=1e-7)
    np.testing.assert_allclose(
        lagged(grid, small_target.mean, -lag), grid.middle(small_target.mean)
    )


def test_a_knocked_out_gene_is_off_as_a_regulator_and_as_an_enzyme(small_target):
    grid = small_target.arrays()[0].grid
    genes = jnp.array([small_target.mean, small_target.time])
    knocked_out = np.array([[False] * 13, small_target.series == 1])
    gamma = jnp.array([[2.0, 3.0]])
    regulators = Regulators(
        jnp.arange(3), knocked_out, jnp.array([0, -1.0]), gamma, jnp.ones((1, 13))
    )
    first, second = grid.middle(genes[0]), grid.middle(np.where(knocked_out[1], -1, genes[1]))
    expected = [first, second, 2 * first + 3 * second + 1]
    np.testing.assert_allclose(regulators.levels(grid, genes, 0.0), expected, atol=1e-9)


def test_paired_candidates_give_the_products_of_the_direct_way(small_target):
    inputs, target = small_target.arrays()
    parameters = small_target.parameters([3.0, 0.2, 1e-3, 1.0, 0.01, 1.5, 1.2])
    u = increments(inputs, target, small_target.wiring([0]), parameters)
    direct, paired = (
        candidate_products(inputs.grid, u, inputs.levels, pairs, 1.3)[1]
        for pairs in (None, paired_levels(inputs.levels))
    )
    np.testing.assert_allclose(paired, direct, rtol=1e-9)


def test_terms_of_each_kind_enter_both_ways_as_their_covariance(small_target):
    inputs, target = small_target.arrays()
    grid, shapes = inputs.grid, np.random.default_rng(0).uniform(0.2, 1, (4, 11))
    terms = (
        lambda _: LowRank(shapes[:2]),
        lambda gene: Markov(shapes[2], gene.grid.correlation(0.2)),
        lambda _: Diagonal(shapes[3]),
    )
    state = small_target.wiring([EMPTY] * 3, stimulated=[True, False])
    state = state, small_target.parameters(PARAMETERS)

    def covariance(way, terms):
        u = increments(replace(inputs, terms=terms), target, *state)
        solved = way(grid, u, jnp.eye(11))
        return np.linalg.inv((solved.signature * solved.columns[0].T) @ solved.columns[0])

    same, middle = grid.series[:, None] == grid.series, grid.middle(small_target.time)
    rates = shapes[:2].T @ shapes[:2] + np.diag(shapes[3])
    rates += same * np.outer(shapes[2], shapes[2]) * np.exp(-abs(middle[:, None] - middle) / 0.2)
    expected = (RATES[0] ** 2 + 4) * np.outer(grid.length, grid.length) * rates
    for way in (exactly, by_features):
        added = covariance(way, TERMS + terms) - covariance(way, TERMS)
        np.testing.assert_allclose(added, expected, atol=1e-9)

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import multivariate_normal

from minie_jax.model.dynamics import EMPTY, inputs_of, log_likelihood
from minie_jax.model.grid import Grid
from minie_jax.model.regulators import Regulators, lagged

RATES = [5.0, 0.4, 1e-3, 1.3, 0.02]
RELEVANCES = [0.7, 2.0, 5.0]
PARAMETERS = np.log(RATES + RELEVANCES)


@pytest.mark.parametrize("parents", [[EMPTY] * 3, [EMPTY, 2, EMPTY], [1, 0, 2]])
def test_the_likelihood_matches_the_equations(small_target, parents):
    relevances = {p: h for p, h in zip(parents, RELEVANCES, strict=True) if p != EMPTY}
    value = log_likelihood(*small_target.arrays(), jnp.array(parents), jnp.array(PARAMETERS))
    assert float(value) == pytest.approx(small_target.by_the_equations(relevances, RATES), abs=1e-9)


def test_a_knocked_out_series_is_as_if_never_measured(small_target):
    arrays = small_target.arrays(counted=np.arange(11) >= 6)
    value = log_likelihood(*arrays, jnp.array([0, EMPTY, EMPTY]), jnp.array(PARAMETERS))
    assert float(value) == pytest.approx(small_target.by_the_equations({0: 0.7}, RATES, series=[1]))


def test_the_trajectory_is_truly_integrated_out(small_target):
    """Step the SDE forwards from a vague start, and take the density of what is measured."""
    a, gamma, q, rho, _ = RATES
    grid, vague = Grid.of(small_target.time, small_target.series), 1e6
    small_target.spread[:] = 1
    x, step = small_target.levels[0], grid.length
    drift = gamma * np.exp(-0.7 * (x[:, None] - x) ** 2) + 1
    kicks = (a**2 + 4) * (np.outer(step, step) * drift + np.diag(q * step))
    response, memory = np.zeros((13, 11)), np.zeros((13, 2))
    memory[[0, 7], [0, 1]] = 1
    for k, n in enumerate(grid.start):
        kept = (1 - a * step[k] / 2) / (1 + a * step[k] / 2)
        response[n + 1], memory[n + 1] = kept * response[n], kept * memory[n]
        response[n + 1, k] = 1 / (1 + a * step[k] / 2)
    covariance = response @ kicks @ response.T + vague * memory @ memory.T
    covariance += np.diag(rho * small_target.variance)
    expected = multivariate_normal.logpdf(small_target.mean, cov=covariance) + np.log(
        2 * np.pi * vague
    )

    parameters = jnp.array(PARAMETERS).at[4].set(-np.inf)
    value = log_likelihood(*small_target.arrays(), jnp.array([0, EMPTY, EMPTY]), parameters)
    assert float(value) == pytest.approx(expected, abs=1e-4)


def test_a_failed_factor_gives_minus_infinity(small_target):
    small_target.variance *= -1
    value = log_likelihood(*small_target.arrays(), jnp.array([0, 1, 2]), jnp.array(PARAMETERS))
    assert value == -np.inf


@pytest.mark.parametrize("lag", [0.02, 0.3])
def test_the_lag_solves_its_equation_afresh_in_each_series(small_target, lag):
    grid, expected = small_target.arrays()[0], []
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


def test_a_target_sees_neither_itself_in_a_metabolite_nor_a_knocked_out_gene(small_target):
    grid, _, target = small_target.arrays()
    genes = jnp.array([small_target.mean, small_target.time])
    knocked_out = np.array([[False] * 13, small_target.series == 1])
    gamma = jnp.array([[2.0, 3.0]])
    regulators = Regulators(
        jnp.arange(2), knocked_out, jnp.array([0, -1.0]), gamma, jnp.ones((1, 13))
    )
    own = (grid.middle(genes[0]), jnp.array([0, 0, 2.0]))
    target = eqx.tree_at(lambda t: (t.own_level, t.own_share), target, own)
    seen = inputs_of(target, regulators.inputs(grid, genes, 0.0), jnp.array([1, 2]))
    other = grid.middle(np.where(knocked_out[1], -1, genes[1]))
    np.testing.assert_allclose(seen, [other, 3 * other + 1], atol=1e-9)

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from minie_jax import simulate_curated
from minie_jax.simulate import curated
from omicnets import InputError

pytestmark = pytest.mark.usefixtures("double_precision")


def test_the_equations_have_exactly_the_listed_interactions():
    state = np.random.default_rng(0).uniform(0.5, 1.5, 26)
    slopes = np.sign(jax.jacfwd(lambda x: curated.fluxes(x, 1.0, 75.0)[0])(state))
    names = curated.GENES + curated.METABOLITES
    regulation = np.delete(slopes, np.s_[9:18], axis=0)[:, 9:]
    found = {(names[s], names[t], sign) for (t, s), sign in np.ndenumerate(regulation) if sign}
    assert found == set(curated.INTERACTIONS)
    assert len(found) == 26
    np.testing.assert_array_equal(slopes[9:18], np.eye(9, 26))  # each protein follows its mRNA


def test_without_noise_cells_follow_a_stiff_solver(monkeypatch):
    monkeypatch.setattr(curated, "_MOLECULES", np.inf)
    monkeypatch.setattr(curated, "_METABOLITE_MOLECULES", np.inf)
    ages = np.array([1.0, 2.5, 6.0])
    drift = jax.jit(lambda x: jax.numpy.subtract(*curated.fluxes(x, 0.4, 300.0)))
    expected = solve_ivp(
        lambda _, x: drift(x), (0, 6), np.full(26, 0.1), "LSODA", ages, rtol=1e-8, atol=1e-10
    )
    keys = jax.random.split(jax.random.key(0), 3)
    cells = curated.grow_cells(300.0, 6.0, keys, np.full(3, 0.4), ages)
    np.testing.assert_allclose(cells, expected.y.T, atol=0.02)


def test_ten_edges_are_to_be_found_and_sixteen_are_given():
    data = simulate_curated(cells=3, times=4, timescale=5)
    assert (len(data.truth), len(data.reactions)) == (10, 16)
    assert data.expression.shape == (24, 9)
    assert data.metabolites.shape == (24, 10)
    with pytest.raises(InputError, match="--timescale is nan"):
        simulate_curated(timescale=float("nan"))

import jax
import numpy as np
import pytest

from minie_jax.simulate import lac

pytestmark = pytest.mark.usefixtures("double_precision")

# Growth rate, external lactose, and the state that root finding in SciPy gives.
STEADY_STATES = [
    (0.0226, 0.01, [2.0088e-6, 1.3601e-6, 2.8016e-5, 3.4474e-2, 1.4735e-3]),
    (0.0226, 0.04, [2.2699e-6, 1.5369e-6, 3.1657e-5, 0.13474, 5.8965e-3]),
    (0.0226, 0.04, [3.7513e-4, 2.5400e-4, 5.2317e-3, 0.18533, 0.23581]),
    (0.0226, 0.08, [1.0863e-3, 7.3553e-4, 1.5150e-2, 0.36417, 0.50616]),
    (0.0347, 0.08, [2.1826e-6, 9.5127e-7, 2.8895e-5, 0.22694, 5.6169e-3]),
    (0.0347, 0.08, [1.1471e-3, 4.9995e-4, 1.5186e-2, 0.42199, 0.54941]),
]


def grow(starts, media, ages, noise=0.0):
    count = len(ages)
    starts, media = np.broadcast_to(starts, (count, 5)), np.broadcast_to(media, (count, 2))
    keys = jax.random.split(jax.random.key(0), count)
    steady_media = np.stack([media, media], axis=1)
    return np.asarray(lac.grow_cells(keys, starts, steady_media, np.full(count, noise), ages))


def test_cells_return_to_the_known_steady_states():
    states = np.array([state for *_, state in STEADY_STATES])
    media = [medium for *medium, _ in STEADY_STATES]
    np.testing.assert_allclose(grow(1.2 * states, media, np.full(6, 2000.0)), states, rtol=1e-3)


def test_each_protein_answers_the_mrna_only_after_its_delay():
    growth, lactose, state = STEADY_STATES[3]
    ages = np.array([0.05, 1.95, 2.75, 3.95, 1.0, 1.0])
    change = abs(grow(state, [growth, 10 * lactose], ages) / state - 1)
    moved = change[:4, :3] > 1e-4
    assert moved.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]


def test_the_mrna_has_the_noise_of_its_molecules():
    """Over a time too short for feedback, a birth and death process nears Poisson variance."""
    growth, lactose, state = STEADY_STATES[3]
    cells = grow(state, [growth, lactose], np.full(4000, 1.95), lac.MOLECULES**-0.5)
    poisson = state[0] * lac.MOLECULES * -np.expm1(-2 * (0.411 + growth) * 2)
    assert np.var(cells[:, 0] * lac.MOLECULES) == pytest.approx(poisson, rel=0.08)

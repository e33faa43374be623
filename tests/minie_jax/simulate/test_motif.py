import jax
import numpy as np
import pandas as pd
from scipy.linalg import expm, solve_continuous_lyapunov

from minie_jax import simulate_motif
from minie_jax.simulate.motif import BASAL, INTERACTIONS, PROCESS_NOISE, grow_cells


def test_cells_have_the_mean_and_covariance_of_the_reduced_equation(double_precision):
    (gg, gm), (mg, mm) = (np.hsplit(rows, [3]) for rows in np.vsplit(INTERACTIONS, [3]))
    start, supply, age, cells = np.array([1.0, 4.0, 2.0]), np.array([0.0, 1.0]), 4.0, 8000
    reduced = gg - gm @ np.linalg.solve(mm, mg)
    assert np.count_nonzero(reduced - np.diag(np.diag(reduced))) == 4
    steady = -np.linalg.solve(reduced, BASAL - gm @ np.linalg.solve(mm, supply))
    flow = expm(reduced * age)
    stationary = solve_continuous_lyapunov(reduced, -(PROCESS_NOISE**2) * np.eye(3))

    keys = jax.random.split(jax.random.key(0), cells)
    genes = grow_cells(
        keys, np.tile(start, (cells, 1)), np.tile(supply, (cells, 1)), np.full(cells, age)
    )
    np.testing.assert_allclose(genes.mean(axis=0), steady + flow @ (start - steady), atol=0.006)
    np.testing.assert_allclose(np.cov(genes.T), stationary - flow @ stationary @ flow.T, atol=0.001)


def test_the_seed_fixes_the_data(motif):
    pd.testing.assert_frame_equal(simulate_motif(seed=1, cells=30).expression, motif.expression)
    assert not simulate_motif(seed=2, cells=30).expression.equals(motif.expression)
    assert motif.truth.to_numpy().tolist() == [["G3", "G1", -1], ["G1", "G2", 1], ["M2", "G3", 1]]

import numpy as np
import pandas as pd
import pytest

CELLS = 600


@pytest.fixture(scope="session")
def cascade():
    """Cells by genes, and their true ages: a pulse runs a -> b -| c -> d, beside two strangers."""
    random = np.random.default_rng(0)
    steps, stop = 400, random.integers(400, size=CELLS)
    state, cells = np.zeros((CELLS, 6)), np.zeros((CELLS, 6))
    for step in range(steps):
        a, b, c = state[:, :3].T
        time = np.full(CELLS, step / steps)
        drive = [np.exp(-(((time - 0.25) / 0.1) ** 2)), a, -b, c, time, np.cos(9 * time) / 3]
        state += (np.transpose(drive) - state) / 30 + random.normal(0, 0.012, state.shape)
        cells[stop == step] = state[stop == step]
    names = [f"cell{number}" for number in range(CELLS)]
    return pd.DataFrame(cells + 2, names, [*"abcd", "rise", "wave"]), pd.Series(stop / steps, names)

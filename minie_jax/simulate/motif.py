"""The paper's linear motif (its equation 4): three genes, two metabolites and three edges to find.

The paper gives its wiring only in a figure, so this is a stand-in of the same size. As there, the
three edges would be four in a model of the genes alone.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from minie_jax.options import CELLS_A_TIME, TIMES
from minie_jax.simulate.dataset import Dataset
from minie_jax.simulate.langevin import integrate
from minie_jax.simulate.sampling import Sampling, working_genes

GENES, METABOLITES = ["G1", "G2", "G3"], ["M1", "M2"]
# (dg/dt, 0) = A (g, m) + (b_g, b_m), with a row for each target.
INTERACTIONS = np.array(
    [
        [-0.5, 0.0, -0.8, 0.0, 0.0],
        [0.8, -0.5, 0.0, 0.0, 0.0],
        [0.0, 0.0, -0.5, 0.0, 0.6],
        [0.8, 0.0, 0.0, -1.0, 0.0],
        [0.0, 0.8, 0.0, 0.5, -1.0],
    ]
)
BASAL = np.array([3.9, -0.9, -0.66])  # b_g: with no supply, every gene settles at 3
SUPPLY = {"M1_supplied": (1.0, 0.0), "M2_supplied": (0.0, 1.0)}  # b_m
DURATION = 10.0
PROCESS_NOISE = 0.1
_SOLVER_STEPS = 1_000


def simulate_motif(
    *,
    seed: int = 0,
    cells: int = CELLS_A_TIME,
    times: int = TIMES,
    knockout: str | None = None,
) -> Dataset:
    """Simulate so many cells at each time in two conditions. The seed also sets their start.

    Returns
    -------
    Dataset
        Its `inputs()` are the arguments of `infer`, and its `truth` has the edges.

    Examples
    --------
    >>> simulate_motif(seed=1, cells=30).expression.shape
    (660, 3)
    """
    sampling = Sampling(list(SUPPLY), DURATION, times=times, cells=cells, seed=seed)
    supply = np.array(list(SUPPLY.values()))[sampling.condition]
    starts = sampling.random.uniform(1.5, 4.5, len(GENES))
    starts = sampling.random.normal(starts, PROCESS_NOISE, (len(supply), len(GENES)))
    genes = sampling.grow(
        partial(grow_cells, working=working_genes(GENES, knockout)), starts, supply
    )
    names = GENES + METABOLITES
    interactions = [
        (names[source], names[target], int(np.sign(weight)))
        for (target, source), weight in np.ndenumerate(INTERACTIONS)
        if weight and source != target
    ]
    return sampling.measure(
        pd.DataFrame(genes, columns=GENES),
        pd.DataFrame(fast_metabolites(genes, supply), columns=METABOLITES),
        interactions,
        {"system": "motif", "knockout": knockout},
        relative_noise=False,
    )


def fast_metabolites[Values: (np.ndarray, jax.Array)](genes: Values, supply: Values) -> Values:
    """Solve the algebraic part, m = -A_mm⁻¹ (A_mg g + b_m), for rows of genes and supplies."""
    from_genes, from_metabolites = np.hsplit(INTERACTIONS[len(GENES) :], [len(GENES)])
    return (genes @ from_genes.T + supply) @ -np.linalg.inv(from_metabolites).T


@jax.jit
def grow_cells(*of_cells: jax.Array, working: jax.Array | float = 1.0) -> jax.Array:
    """Give each cell's genes, from its key, start, supply and age."""

    def grow(key: jax.Array, start: jax.Array, supply: jax.Array, age: jax.Array) -> jax.Array:
        def drift(_time: jax.Array, genes: jax.Array) -> jax.Array:
            state = jnp.concatenate([genes, fast_metabolites(genes, supply)])
            return working * (INTERACTIONS[: len(GENES)] @ state + BASAL)

        def noise(_time: jax.Array, genes: jax.Array) -> jax.Array:
            return working * jnp.full_like(genes, PROCESS_NOISE)

        return integrate(key, working * start, drift, noise, duration=age, steps=_SOLVER_STEPS)

    return jax.vmap(grow)(*of_cells)

"""The lac operon of Yildirim and Mackey (2003), with its three delays and Langevin noise.

Units are mM and minutes, and the parameters those of BioModels BIOMD0000000065. The paper names
two scenarios without numbers; here the growth rate stands for nutrition.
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

GENES, METABOLITES = ["mRNA", "Galactosidase", "Permease"], ["Lactose", "Allolactose"]
INTERACTIONS = [
    ("Allolactose", "mRNA", 1),
    ("mRNA", "Galactosidase", 1),
    ("mRNA", "Permease", 1),
    ("Permease", "Lactose", 1),
    ("Galactosidase", "Lactose", -1),
    ("Lactose", "Allolactose", 1),
    ("Galactosidase", "Allolactose", 1),
]
DELAYS = np.array([0.1, 2.0, 2.83])  # of each gene, behind its regulator
# The growth rate and the external lactose, at the start and at the end of the course.
SCENARIOS = {
    "induction": [[0.0226, 0.2], [0.0347, 0.2]],
    "repression": [[0.0347, 0.08], [0.0347, 0.0]],
}
# The steady states that they start from: off in little lactose, and on.
STARTS = np.array(
    [
        [2.0088e-6, 1.3601e-6, 2.8016e-5, 3.4474e-2, 1.4735e-3],
        [1.1471e-3, 4.9995e-4, 1.5186e-2, 0.42199, 0.54941],
    ]
)
DURATION = 300.0
MOLECULES = 6e5  # in a cell of one femtolitre, at 1 mM
_WINDOW, _STEPS_A_WINDOW = DELAYS.min(), 4
_REGULATORS = np.array([4, 0, 0])


def simulate_lac(
    *,
    seed: int = 0,
    cells: int = CELLS_A_TIME,
    times: int = TIMES,
    knockout: str | None = None,
) -> Dataset:
    """Simulate induction and repression. Genes are measured in nM, and metabolites in µM.

    Returns
    -------
    Dataset
        Its `inputs()` are the arguments of `infer`, and its `truth` has the edges.

    Examples
    --------
    >>> bulk = simulate_lac(seed=1).averaged()  # doctest: +SKIP
    """
    sampling = Sampling(list(SCENARIOS), DURATION, times=times, cells=cells, seed=seed)
    scenarios = np.array(list(SCENARIOS.values()))
    noise = np.full(len(sampling.ages), MOLECULES**-0.5)
    working = np.append(working_genes(GENES, knockout), np.ones(len(METABOLITES)))
    states = sampling.grow(
        partial(grow_cells, working=working),
        working * STARTS[sampling.condition],
        scenarios[sampling.condition],
        noise,
    )
    genes, metabolites = np.split(np.maximum(states, 0), [len(GENES)], axis=1)
    return sampling.measure(
        pd.DataFrame(1e6 * genes, columns=GENES),
        pd.DataFrame(1e3 * metabolites, columns=METABOLITES),
        INTERACTIONS,
        {"system": "lac", "knockout": knockout},
        relative_noise=True,
    )


def fluxes(
    state: jax.Array, delayed: jax.Array, growth: jax.Array, external: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Give each species' production and loss. `delayed` holds each gene's regulator as it was."""
    mrna, enzyme, permease, lactose, allolactose = jnp.maximum(state, 0)
    surviving = jnp.maximum(delayed, 0) * jnp.exp(-growth * DELAYS)
    induction = 2.52e4 * surviving[0] ** 2
    conversion = 1.76e4 * enzyme * lactose / (0.97 + lactose)
    production = [
        9.97e-4 * (1 + induction) / (7200 + induction) + 7.25e-7,
        0.0166 * surviving[1],
        10 * surviving[2],
        2880 * permease * external / (0.26 + external),
        conversion,
    ]
    loss = [
        0.411 * mrna,
        8.33e-4 * enzyme,
        0.65 * permease,
        2650 * permease * lactose / (1.81 + lactose) + conversion,
        2.15e4 * enzyme * allolactose / (1.95 + allolactose) + 0.52 * allolactose,
    ]
    return jnp.array(production), jnp.array(loss) + growth * jnp.maximum(state, 0)


@jax.jit
def grow_cells(
    keys: jax.Array,
    starts: jax.Array,
    scenarios: jax.Array,
    noise: jax.Array,
    ages: jax.Array,
    working: jax.Array | float = 1.0,
) -> jax.Array:
    """Give each cell's state at its own age, having been at its start for ever before.

    diffrax has no delay equations, so this is the method of steps: within a window as long as the
    shortest delay, every delayed level is already known.
    """
    memory = round(np.ceil(DELAYS.max() / _WINDOW)) + 1
    behind = DELAYS / _WINDOW + np.array([[0], [-1]])  # from a window's start and from its end
    whole = np.floor(behind + 1e-9).astype(int)

    def advance(window: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, ...]:
        history, at_age = carry  # the history is a ring of the last windows' ends
        newer, older = (
            history[(window - back) % memory, :, _REGULATORS] for back in (whole, whole + 1)
        )
        delayed = jnp.moveaxis(newer + (behind - whole)[..., None] * (older - newer), -1, 0)
        progress = jnp.minimum(window * _WINDOW / DURATION, 1)
        medium = scenarios[:, 0] + progress * (scenarios[:, 1] - scenarios[:, 0])
        now = working * _cross_window(
            keys, window, history[window % memory], delayed, medium, noise
        )
        at_age = jnp.where((window * _WINDOW < ages)[:, None], now, at_age)
        return history.at[(window + 1) % memory].set(now), at_age

    history = jnp.broadcast_to(starts, (memory, *starts.shape))
    return jax.lax.fori_loop(0, (ages.max() / _WINDOW).astype(int) + 1, advance, (history, starts))[
        1
    ]


def _cross_window(keys: jax.Array, window: jax.Array, *of_cells: jax.Array) -> jax.Array:
    def cross(
        key: jax.Array, start: jax.Array, delayed: jax.Array, medium: jax.Array, noise: jax.Array
    ) -> jax.Array:
        def both(time: jax.Array, state: jax.Array) -> tuple[jax.Array, jax.Array]:
            return fluxes(state, delayed[0] + time / _WINDOW * (delayed[1] - delayed[0]), *medium)

        return integrate(
            jax.random.fold_in(key, window),
            start,
            lambda time, state: jnp.subtract(*both(time, state)),
            lambda time, state: noise * jnp.sqrt(jnp.add(*both(time, state))),
            duration=_WINDOW,
            steps=_STEPS_A_WINDOW,
        )

    return jax.vmap(cross)(keys, *of_cells)

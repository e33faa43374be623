"""A stand-in for the paper's curated network: 9 genes, 8 metabolites and 26 interactions.

The paper gives its wiring only in a figure. This one follows the same review of liver metabolism
(Desvergne, Michalik and Wahli 2006), and keeps the two edges that the paper's text names. Genes
have the kinetics of BoolODE: a quick mRNA, and a slower, unmeasured protein that does the
regulating. The mutant releases less glucose.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from minie_jax.options import CELLS_A_TIME, TIMES, TIMESCALE
from minie_jax.simulate.dataset import Dataset
from minie_jax.simulate.langevin import integrate
from minie_jax.simulate.sampling import Sampling, working_genes
from omicnets.errors import require_number

GENES = ["CEBPB", "CEBPA", "PPARG", "HNF4A", "PPARA", "LXR", "SREBP1c", "FXR", "PPARB"]
METABOLITES = [
    "Glucose",
    "Pyruvate",
    "AcetylCoA",
    "FattyAcids",
    "Cholesterol",
    "Oxysterols",
    "BileAcids",
    "Ornithine",
]
INTERACTIONS = [
    ("Glucose", "CEBPB", -1),
    ("CEBPB", "CEBPA", 1),
    ("CEBPA", "PPARG", 1),
    ("CEBPA", "HNF4A", 1),
    ("HNF4A", "PPARA", 1),
    ("PPARG", "LXR", 1),
    ("LXR", "SREBP1c", 1),
    ("Ornithine", "SREBP1c", 1),
    ("BileAcids", "FXR", 1),
    ("FattyAcids", "PPARB", 1),
    ("HNF4A", "Glucose", 1),
    ("Glucose", "Pyruvate", 1),
    ("SREBP1c", "Pyruvate", 1),
    ("Pyruvate", "AcetylCoA", 1),
    ("PPARA", "AcetylCoA", 1),
    ("AcetylCoA", "FattyAcids", 1),
    ("SREBP1c", "FattyAcids", 1),
    ("PPARB", "FattyAcids", -1),
    ("AcetylCoA", "Cholesterol", 1),
    ("LXR", "Cholesterol", -1),
    ("Cholesterol", "Oxysterols", 1),
    ("Oxysterols", "BileAcids", 1),
    ("LXR", "BileAcids", 1),
    ("FXR", "BileAcids", -1),
    ("CEBPA", "Ornithine", 1),
    ("PPARA", "Ornithine", -1),
]
GLUCOSE_RELEASE = {"control": 1.0, "mutant": 0.4}
DURATION = 12.0  # in lifetimes of a typical protein
PROTEIN_DECAY = [1.0, 1.0, 0.7, 1.4, 0.7, 1.4, 1.0, 0.7, 1.4]
MRNA_DECAY, FULL_LEVEL, HILL = 10.0, 2.0, 4  # a regulator has half its effect at a level of 1
_MOLECULES = 50.0  # at a level of 1; they set the Langevin noise of mRNAs and proteins
_METABOLITE_MOLECULES = 500.0
_START = 0.1


def simulate_curated(
    *,
    seed: int = 0,
    cells: int = CELLS_A_TIME,
    times: int = TIMES,
    timescale: float = TIMESCALE,
    knockout: str | None = None,
) -> Dataset:
    """Simulate a control and a mutant, with metabolites `timescale` times faster than proteins.

    Returns
    -------
    Dataset
        Its `inputs()` are the arguments of `infer`, and its `truth` has the edges.

    Examples
    --------
    >>> simulate_curated(seed=1).save("curated")  # doctest: +SKIP
    """
    timescale = require_number("--timescale", timescale, least=0.1, most=1_000)
    sampling = Sampling(list(GLUCOSE_RELEASE), DURATION, times=times, cells=cells, seed=seed)
    release = np.array(list(GLUCOSE_RELEASE.values()))[sampling.condition]
    working = np.append(working_genes(GENES, knockout), np.ones(len(GENES + METABOLITES)))
    grow = partial(grow_cells, timescale, sampling.ages.max(), working=working)
    states = sampling.grow(grow, release)
    mrna, _, metabolites = np.split(np.maximum(states, 0), [len(GENES), 2 * len(GENES)], axis=1)
    return sampling.measure(
        pd.DataFrame(mrna, columns=GENES),
        pd.DataFrame(metabolites, columns=METABOLITES),
        INTERACTIONS,
        {"system": "curated", "timescale": timescale, "knockout": knockout},
        relative_noise=True,
    )


def fluxes(state: jax.Array, release: jax.Array, timescale: float) -> tuple[jax.Array, jax.Array]:
    """Give the production and the loss of the mRNAs, the proteins and the metabolites.

    Any activator is enough to switch a target on, and any repressor to switch it off.
    """
    state = jnp.maximum(state, 0)
    mrna, regulators = jnp.split(state, [len(GENES)])
    bound = dict(zip(GENES + METABOLITES, regulators**HILL / (1 + regulators**HILL), strict=True))

    def drive(target: str) -> jax.Array:
        activators, repressors = (
            [1 - bound[source] for source, *edge in INTERACTIONS if edge == [target, sign]]
            for sign in (1, -1)
        )
        on = 1 - math.prod(activators) if activators else 1
        level = FULL_LEVEL * jnp.where(target == "Glucose", release, 1)
        return level * on * math.prod(repressors)

    settled = jnp.array([*map(drive, GENES), *mrna, *map(drive, METABOLITES)])
    speed = np.array([MRNA_DECAY] * len(GENES) + PROTEIN_DECAY + [timescale] * len(METABOLITES))
    return speed * settled, speed * state


@partial(jax.jit, static_argnums=(0, 1))
def grow_cells(
    timescale: float,
    oldest: float,
    keys: jax.Array,
    release: jax.Array,
    ages: jax.Array,
    working: jax.Array | float = 1.0,
) -> jax.Array:
    """Give each cell's state at its own age, from a start at which every species is low."""
    molecules = np.repeat([_MOLECULES, _METABOLITE_MOLECULES], [2 * len(GENES), len(METABOLITES)])
    steps = math.ceil(oldest * max(2 * timescale, 10 * MRNA_DECAY))

    def grow(key: jax.Array, release: jax.Array, age: jax.Array) -> jax.Array:
        return integrate(
            key,
            working * jnp.full(len(molecules), _START),
            lambda _, state: working * jnp.subtract(*fluxes(state, release, timescale)),
            lambda _, state: (
                working * jnp.sqrt(jnp.add(*fluxes(state, release, timescale)) / molecules)
            ),
            duration=age,
            steps=steps,
        )

    return jax.vmap(grow)(keys, release, ages)

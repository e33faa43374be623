"""The paper's linear motif (its equation 4): three genes, two metabolites and three edges to find.

The paper gives its wiring only in a figure, so this is a stand-in of the same size. As there, the
three edges would be four in a model of the genes alone.
"""

from typing import TypeVar

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from minie_jax import defaults
from minie_jax.simulate.dataset import Dataset
from omicnets.errors import require_seed, require_whole_number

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
TIMES = np.arange(11.0)
PROCESS_NOISE = 0.1
_MEASUREMENT_NOISE, _METABOLITE_NOISE, _AGE_SPREAD = 0.1, 0.05, 0.25
_REPLICATES = 3
_SOLVER_STEPS = 100

Values = TypeVar("Values", np.ndarray, jax.Array)


def simulate_motif(*, seed: int = 0, cells: int = defaults.CELLS_A_TIME) -> Dataset:
    """Simulate so many cells at each of 11 times in two conditions. The seed sets their start."""
    seed, cells = require_seed(seed), require_whole_number("--cells", cells, least=1, most=100_000)
    random = np.random.default_rng(seed)
    design = pd.MultiIndex.from_product([SUPPLY, TIMES], names=["condition", "time"])
    samples = design.repeat(cells).to_frame(index=False)[["time", "condition"]]
    samples.index = pd.Index([f"cell{n}" for n in range(1, len(samples) + 1)], name="sample")

    supply = np.array([SUPPLY[name] for name in samples["condition"]])
    ages = np.maximum(random.normal(samples["time"], _AGE_SPREAD), 0)
    starts = random.uniform(1.5, 4.5, 3) + random.normal(0, PROCESS_NOISE, (len(samples), 3))
    with jax.enable_x64(True):
        keys = jax.random.split(jax.random.key(seed), len(samples))
        genes = np.asarray(grow_cells(keys, starts, supply, ages))

    in_bulk = fast_metabolites(genes, supply).reshape(len(design), cells, -1).mean(axis=1)
    measured = random.normal(in_bulk.repeat(_REPLICATES, axis=0), _METABOLITE_NOISE)
    metabolites = pd.DataFrame(measured.round(4), design.repeat(_REPLICATES), METABOLITES)
    names = np.array(GENES + METABOLITES)
    targets, sources = np.nonzero(INTERACTIONS * (1 - np.eye(len(names))))
    signs = np.sign(INTERACTIONS[targets, sources]).astype(int)
    links = pd.DataFrame({"source": names[sources], "target": names[targets], "sign": signs})
    return Dataset(
        expression=pd.DataFrame(
            random.normal(genes, _MEASUREMENT_NOISE).round(4), samples.index, GENES
        ),
        samples=samples,
        metabolites=metabolites.swaplevel().reset_index(),
        reactions=links.loc[targets >= len(GENES), ["source", "target"]].reset_index(drop=True),
        truth=links[targets < len(GENES)],
        settings={"system": "motif", "seed": seed, "cells": cells},
    )


def fast_metabolites(genes: Values, supply: Values) -> Values:
    """Solve the algebraic part, m = -A_mm⁻¹ (A_mg g + b_m), for rows of genes and supplies."""
    from_genes, from_metabolites = np.hsplit(INTERACTIONS[len(GENES) :], [len(GENES)])
    return (genes @ from_genes.T + supply) @ -np.linalg.inv(from_metabolites).T


@jax.jit
@jax.vmap
def grow_cells(key: jax.Array, start: jax.Array, supply: jax.Array, age: jax.Array) -> jax.Array:
    """Give each cell's genes at its own age. Time runs from 0 to 1 in units of that age."""

    def drift(_time: object, genes: jax.Array, _args: None) -> jax.Array:
        state = jnp.concatenate([genes, fast_metabolites(genes, supply)])
        return age * (INTERACTIONS[: len(GENES)] @ state + BASAL)

    def diffusion(_time: object, genes: jax.Array, _args: None) -> jax.Array:
        return PROCESS_NOISE * jnp.sqrt(age) * jnp.eye(len(genes))

    # At fixed steps this path is reproducible, and with additive noise Heun's method is Itô's.
    noise = diffrax.ControlTerm(diffusion, diffrax.UnsafeBrownianPath(start.shape, key))
    solution = diffrax.diffeqsolve(
        diffrax.MultiTerm(diffrax.ODETerm(drift), noise),
        diffrax.Heun(),
        t0=0.0,
        t1=1.0,
        dt0=1 / _SOLVER_STEPS,
        y0=start,
        adjoint=diffrax.ForwardMode(),
        throw=False,
    )
    return solution.ys[-1]

"""pgrn, MiDNE and MINIE's predictions as a GPU would get them, on a machine without one.

Each runs with its GPU branches taken, is lowered for CUDA, and must give what the CPU's form does.
"""

import pkgutil
from importlib import import_module
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

import midne_jax
import minie_jax
import pgrn
from omicnets.compute import neighbours
from pgrn.scoring import scores
from pgrn.scoring.divergences import KERNELS
from pgrn.scoring.series import Series

# Part of jit's cache key, so that a trace of one device's branches never serves the other.
BACKEND = jax.make_user_context("cpu")


def kernels_in(*packages):
    """Find each jitted function, with every module and name by which it is called."""
    return [
        (module, name, item)
        for package in packages
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if ".app" not in found.name  # which needs an extra, and has no kernel
        for module in [import_module(found.name)]
        for name, item in vars(module).items()
        if isinstance(item, jax.stages.Wrapped)
    ]


def lower_for_cuda(kernel, *arguments, **named):
    with BACKEND("gpu"):
        text = kernel.trace(*arguments, **named).lower(lowering_platforms=("cuda",)).as_text()
    assert "lapack" not in text


def on_gpu(work, kernels):
    """Do some work with the GPU's branches, and check that it lowers every one of these kernels."""
    lowered = set()

    def lowering(kernel):
        def call(*arguments, **named):
            lower_for_cuda(kernel, *arguments, **named)
            lowered.add(kernel)
            with BACKEND("gpu"):
                return kernel(*arguments, **named)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax, "default_backend", lambda: "gpu")
        for module, name, kernel in kernels:
            patch.setattr(module, name, lowering(kernel))
        result = work()
    assert not [name for _, name, kernel in kernels if kernel not in lowered]
    return result


def test_pgrn():
    # With over 512 cells and this many genes, a CPU sums in blocks and a GPU all at once.
    random, age = np.random.default_rng(0), pd.Series(np.linspace(0, 1, 600))
    waves = np.sin(np.outer(age, random.uniform(3, 20, 260)))
    cells = pd.DataFrame(waves + random.normal(2, 0.2, waves.shape)).add_prefix("g")
    options = {"regulators": cells.columns[:5], "signs": "partial-correlation", "lambda_": 0.5}

    def work():
        result = pgrn.infer(cells, pseudotime=age, nulls=1, resamples=0, quiet=True, **options)
        return result.network.edges.set_index(["source", "target"]).sort_index()

    kernels = [each for each in kernels_in(pgrn) if each[2] is not scores._divergence]
    gpu, cpu = (edges[["score", "sign"]] for edges in (on_gpu(work, kernels), work()))
    pd.testing.assert_frame_equal(gpu, cpu, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", KERNELS)
def test_pgrns_divergences(name, monkeypatch, double_precision):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    series = Series.of(pd.DataFrame(np.arange(40.0)), np.zeros(40), None, window=5, lag=1)
    lower_for_cuda(scores._divergence, np.ones((40, 6), "f4"), series.indices(), 3, name, True)


def test_minies_predictions():
    result = minie_jax.load(Path(__file__).parent / "stored" / "format-4" / "minie")

    def work():
        ranking = minie_jax.screen(result, toward="M1_supplied", quiet=True).ranking
        return ranking.set_index(["name", "action"]).sort_index()[["restored", "low", "high"]]

    kernels = kernels_in(import_module("minie_jax.prediction"))
    called = [each for each in kernels if each[0].__name__.endswith(".ensemble")]
    pd.testing.assert_frame_equal(on_gpu(work, called), work(), rtol=1e-3, atol=1e-4)


def test_nearest_neighbours():
    points = np.random.default_rng(0).normal(size=(400, 3))

    def work():
        return neighbours.nearest(points, 5)[1]

    np.testing.assert_array_equal(
        on_gpu(work, [(neighbours, "_nearest", neighbours._nearest)]), work()
    )


def test_midnes_layers():
    # With over 256 genes, a CPU takes two blocks of rows and a GPU one.
    random = np.random.default_rng(0)
    values = random.normal(size=(10, 60)).repeat(30, axis=0) + random.normal(0, 0.5, (300, 60))
    levels = pd.DataFrame(values).add_prefix("g", axis=0)
    options = {"preset": "paper", "quiet": True}

    def work():
        return [
            midne_jax.layer(levels.mask(values > 2), kind="expression", **options),
            midne_jax.layer(1 * (levels > 0), kind="binary", quiet=True),
        ]

    kernels = kernels_in(import_module("midne_jax.layers"))
    for gpu, cpu in zip(on_gpu(work, kernels), work(), strict=True):
        pd.testing.assert_frame_equal(gpu, cpu, rtol=1e-4)


def test_midnes_walk_and_embedding():
    # A GPU multiplies a layer of this density as a dense block, and a CPU gathers its entries.
    random, genes = np.random.default_rng(0), [f"g{at}" for at in range(150)]
    layer = pd.DataFrame(random.choice(genes, (900, 2)), columns=["source", "target"])
    drugs = pd.DataFrame({"gene": genes[:4], "drug": [*"xxyz"]})

    def walked():
        walk = midne_jax.walk({"one": layer, "two": layer[:50]}, drugs=drugs, quiet=True)
        return walk, midne_jax.rank_drugs(walk, genes[:5], permutations=10, quiet=True)

    def work():
        walk, ranked = walked()
        midne_jax.embed(walk, dimensions=4, epochs=1, quiet=True)
        assert walk.solver.transition.along.cores
        return walk, ranked

    kernels = [
        each
        for each in kernels_in(midne_jax)
        if not each[0].__name__.startswith("midne_jax.layers")
    ]
    (gpu, gpu_drugs), (cpu, cpu_drugs) = on_gpu(work, kernels), walked()
    np.testing.assert_allclose(gpu.profiles().toarray(), cpu.profiles().toarray(), atol=1e-5)
    np.testing.assert_allclose(gpu_drugs["score"], cpu_drugs["score"], rtol=1e-3)
    assert not cpu.solver.transition.along.cores

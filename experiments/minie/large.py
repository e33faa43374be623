"""The targets at the size of the Parkinson's study: 501 genes, 111 metabolites and 28 chains.

python experiments/minie/large.py [seeds] [screen] [cells] [prepare] [kernel]
"""

import shutil
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from scipy import sparse

import omicnets
from experiments.common import DATA, MULTIOMIC, RESULTS, accuracy, run_command, with_truth
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import exit_on_bad_input

LARGE = DATA / "multiomic" / "large"
TOP = 274  # the edges of the paper's network
Rows = Iterator[dict[str, object]]


def seeds(out: Path, scratch: Path) -> Rows:
    """Run two seeds, each with an empty compile cache, and compare their best edges."""
    tops = []
    for seed in (0, 1):
        options = f"infer expression.csv.gz {MULTIOMIC} --chains 28 --seed {seed}"
        result = out / f"seed{seed}"
        costs = run_command(["minie", *options.split()], LARGE, result, str(scratch / str(seed)))
        network = omicnets.Network.load(result)
        edges = with_truth(network, LARGE / "truth.tsv")
        tops.append({*zip(edges["source"][:TOP], edges["target"][:TOP], strict=True)})
        calibration = {
            f"top_{count}_{name}": edges[name][:count].mean()
            for count in (TOP, 1_000)
            for name in ("score", "true")
        }
        shared = len(tops[0] & tops[-1]) / TOP if seed else None
        scores = accuracy(network.edges, LARGE / "truth.tsv")
        yield {"seed": seed, **scores, **calibration, "shared_with_seed_0": shared, **costs}


def screen(out: Path, scratch: Path) -> Rows:
    """Time `predict --all` on the first run of `seeds`, each time with an empty compile cache."""
    for number, options in enumerate(["--all", "--all --toward control"]):
        command = ["minie", "predict", "seed0", *options.split()]
        yield {
            "options": options,
            **run_command(command, out, scratch / "out", str(scratch / str(number))),
        }


def cells(out: Path, scratch: Path) -> Rows:
    """Time a tenth of the cells, all, and each ten times over with noise, on four chains."""
    import anndata

    values = pd.read_csv(LARGE / "expression.csv.gz", index_col=0).astype(np.float32)
    sheet, random = pd.read_csv(LARGE / "samples.csv", index_col=0), np.random.default_rng(0)
    for name in ("metabolites.csv", "reactions.tsv"):
        shutil.copy(LARGE / name, scratch)
    for count in (len(values) // 10, len(values), 10 * len(values)):
        rows = np.resize(random.permutation(len(values)), count)
        matrix = values.to_numpy()[rows] * random.lognormal(0, 0.02, (count, values.shape[1]))
        obs = sheet.loc[values.index[rows]].set_axis([f"cell{n}" for n in range(count)])
        data = anndata.AnnData(matrix.astype(np.float32), obs, pd.DataFrame(index=values.columns))
        data.write_h5ad(scratch / "cells.h5ad")
        options = f"infer cells.h5ad {MULTIOMIC.removeprefix('--obs samples.csv')} --chains 4"
        command = ["minie", *options.split(), "--samples", "40"]
        yield {"cells": count, **run_command(command, scratch, Path("out"), str(scratch))}


def prepare(out: Path, scratch: Path) -> Rows:
    """Prepare 200,000 cells by 20,000 genes, a tenth of whose counts are not zero."""
    import anndata

    random, samples, size, genes = np.random.default_rng(0), 10, 20_000, 20_000
    means, parts = random.lognormal(-3.3, 1.7, genes), []
    for _ in range(samples):
        # Distinct cells cost as much to prepare as these, and far more to simulate.
        depth = random.lognormal(0, 0.3, (size // 10, 1))
        few = random.poisson(depth * means * random.lognormal(0, 0.2, genes)).astype(np.float32)
        parts += [sparse.csr_matrix(few)] * 10
    obs = pd.DataFrame({"time": np.arange(samples).repeat(size)}).rename(index="cell{}".format)
    data = anndata.AnnData(
        sparse.vstack(parts), obs, pd.DataFrame(index=[f"G{n}" for n in range(genes)])
    )
    data.write_h5ad(scratch / "raw.h5ad")
    stored = sum(part.nnz for part in parts)
    del data, parts
    costs = run_command(["minie", "prepare", "raw.h5ad"], scratch, Path("out.h5ad"), str(scratch))
    yield {"cells": samples * size, "genes": genes, "counts_not_zero": stored, **costs}


def kernel(out: Path, scratch: Path) -> Rows:
    """Set the product that scores all candidates beside large ones, which show a core's peak."""
    import jax
    from threadpoolctl import threadpool_limits

    random = np.random.default_rng(0)
    pairs, targets, square = (random.random(s) for s in [(3 * 614, 465), (465, 63), (2048, 2048)])
    with jax.enable_x64(True), threadpool_limits(1):
        placed, product = jax.device_put((pairs, targets)), jax.jit(lambda a, b: a @ b)
        large = jax.device_put(square)
        work = {
            "candidates": (lambda: product(*placed).block_until_ready(), 2 * pairs.size * 63),
            "square, by XLA": (lambda: product(large, large).block_until_ready(), 2 * 2048**3),
            "square, by BLAS": (lambda: square @ square, 2 * 2048**3),
        }
        for name, (call, operations) in work.items():
            seconds = min(timeit.repeat(call, number=1, repeat=20))
            yield {"product": name, "gigaflops": operations / seconds / 1e9}


PARTS = {part.__name__: part for part in (seeds, screen, cells, prepare, kernel)}


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    out: Path = RESULTS / "large",
) -> None:
    """Write and print a table for each part. Run `kernel` under `taskset -c 0`."""
    with exit_on_bad_input():
        for name in parts or []:
            require_choice("PART", name, tuple(PARTS))
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            table = pd.DataFrame(PARTS[name](out.absolute(), Path(scratch)))
        write_table(out / f"{name}.tsv", table)
        typer.echo(table.round(3).T.to_string(header=False))


if __name__ == "__main__":
    typer.run(main)

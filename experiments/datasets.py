"""The single-cell benchmarks, as inputs to any method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from experiments.common import DATA

SYNTHETIC = ["dyn-LI", "dyn-CY", "dyn-LL", "dyn-BF", "dyn-BFC", "dyn-TF"]
CURATED = ["mCAD", "VSC", "HSC", "GSD"]
CAPTURES = 8
# Each real set, with the pairs that its reference covers, where that is not all of them.
REAL: dict[str, dict[str, Any]] = {
    "scode-mESC": {},
    "scode-hESC": {},
    "semrau": {"sources": ["Pou5f1", "Sox2", "Jarid2"]},
    "thp1": dict.fromkeys(["sources", "targets"], DATA / "thp1" / "genes_scored.txt"),
}


@dataclass(frozen=True)
class Benchmark:
    """Keywords for `infer`, the known network, and keywords for scoring against it."""

    inputs: dict[str, Any]
    truth: Path
    pairs: dict[str, Any] = field(default_factory=dict)


def beeline(network: str, replicate: int, *, binned: bool = False, cells: int = 2_000) -> Benchmark:
    """Read a random share of a replicate's cells, with their pseudotime or their capture."""
    folder = DATA / "beeline" / network / str(replicate)
    order = pd.read_csv(folder / "PseudoTime.csv", index_col=0)
    order = order.sample(min(cells, len(order)), random_state=0)
    data = pd.read_csv(folder / "ExpressionData.csv.gz", index_col=0)[order.index].T
    capture = np.minimum(order.max(axis=1) * CAPTURES // 1, CAPTURES - 1)
    clock = {"obs": pd.DataFrame({"time": capture})} if binned else {"pseudotime": order}
    return Benchmark({"data": data, **clock}, folder / "refNetwork.csv")


def real(name: str) -> Benchmark:
    """Name the files of a real set, which has capture times."""
    folder = DATA / name
    matrix = folder / ("ExpressionData.csv" if name == "thp1" else "ExpressionData.csv.gz")
    inputs = {"data": matrix, "obs": folder / "cells.csv"}
    return Benchmark(inputs, folder / "refNetwork.csv", REAL[name])


# Each maps times from 0 to 1 (a column) and two uniform draws for each gene (rows) to levels.
TRENDS: dict[str, Callable[..., np.ndarray]] = {
    "monotone": lambda time, a, b: np.sign(a - 0.5) * time ** (0.5 + 1.5 * b),
    "switch": lambda time, a, b: np.tanh((time - 0.1 - 0.8 * a) * (3 + 17 * b)),
    "pulse": lambda time, a, b: np.exp(-(((time - a) / (0.05 + 0.25 * b)) ** 2)),
    "wave": lambda time, a, b: np.sin(2 * np.pi * (a + time * (0.3 + 2.7 * b))),
}


def unconnected(shape: str, genes: int, cells: int, noise: float, seed: int) -> dict[str, Any]:
    """Simulate genes that each follow a trend of their own, with the true and the capture times."""
    random = np.random.default_rng(seed)
    time = pd.Series(random.random(cells), [f"cell{number}" for number in range(cells)])
    levels = TRENDS[shape](time.to_numpy()[:, None], *random.random((2, genes)))
    levels = (levels - levels.mean(axis=0)) / levels.std(axis=0)
    levels += 10 + noise * random.standard_normal(levels.shape)
    data = pd.DataFrame(levels, time.index, [f"gene{number}" for number in range(genes)])
    return {"data": data, "pseudotime": time, "obs": pd.DataFrame({"time": time * CAPTURES // 1})}

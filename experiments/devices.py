"""Time all three methods on the device that JAX finds. It needs no outside data.

    python experiments/devices.py [--scale 0.2]
    JAX_PLATFORMS=cpu python experiments/devices.py

Each call is made twice: the first compiles, and the second does not.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import midne_jax
import minie_jax
import pgrn
from experiments.common import RESULTS
from omicnets.compute.devices import describe_device
from omicnets.io.results import write_table


def time_course(genes: int, cells: int) -> pd.DataFrame:
    """Simulate genes that switch on or off, in two conditions at six times."""
    random, time = np.random.default_rng(0), np.arange(cells) % 6
    switch, size = random.uniform(0, 5, genes), random.normal(0, 1, (2, genes))
    condition, age = np.arange(cells) // 6 % 2, random.normal(time, 0.3)
    values = size[condition] * np.tanh(age[:, None] - switch) + random.normal(
        0, 0.5, (cells, genes)
    )
    return pd.DataFrame(values).add_prefix("G").assign(time=time, condition=condition)


def cohort(genes: int, seed: int) -> pd.DataFrame:
    """Simulate 300 patients' genes, in modules of 50."""
    random = np.random.default_rng(seed)
    modules = random.normal(size=(genes // 50 + 1, 300))[random.permutation(genes) // 50]
    return pd.DataFrame(modules + random.normal(size=modules.shape)).rename(index="G{}".format)


def main(
    scale: Annotated[float, typer.Option(help="Multiplies the genes.")] = 1.0,
    out: Path = RESULTS,
) -> None:
    """Write and print the seconds of each call."""
    rows = []

    def timed(work: str, call: Callable[[], object]) -> object:
        seconds = []
        for _ in range(2):
            clock, result = perf_counter(), call()
            seconds.append(perf_counter() - clock)
        rows.append({"work": work, "first_call": seconds[0], "second_call": seconds[1]})
        return result

    few, some, many = (round(scale * genes) for genes in (100, 500, 5_000))
    timed(
        f"minie: {few} genes, 6,000 cells, 8 chains",
        partial(minie_jax.infer, time_course(few, 6_000), samples=40, quiet=True),
    )
    timed(
        f"pgrn: {some} genes, 2,000 cells",
        partial(pgrn.infer, time_course(some, 2_000), quiet=True),
    )
    layer = partial(midne_jax.layer, kind="expression", quiet=True)
    layers = {"a": timed(f"midne layer: {many:,} genes", partial(layer, cohort(many, 0)))}
    layers |= {"b": layer(cohort(many, 1)), "c": layer(cohort(many, 2))}
    walk = timed("midne walk: 3 such layers", partial(midne_jax.walk, layers, quiet=True))  # type: ignore[arg-type]
    timed("midne embed", partial(midne_jax.embed, walk, quiet=True))  # type: ignore[arg-type]
    table = pd.DataFrame(rows).assign(device=describe_device())
    write_table(out / "devices.tsv", table)
    typer.echo(table.round(1).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

"""Time each feature as a command, as a Python call and in the app, at two sizes.

    python experiments/interfaces.py [SIZE ...]

Commands have a warm compile cache, and calls and the app's steps are timed the second time.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import jax
import numpy as np
import pandas as pd
import typer

import midne_jax
import minie_jax
import omicnets
import pgrn
from experiments.common import RESULTS
from experiments.devices import cohort, time_course
from midne_jax.app import steps
from midne_jax.app.shelf import Item
from midne_jax.app.worker import Worker
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

Feature = tuple[str, Callable[[], Any], Callable[[], Any] | None]  # command, call, app's step


def write_inputs(size: int) -> None:
    """Write the inputs into the working folder. The genes grow with the size."""
    time_course(10 * size, 2_000).to_csv("few.csv", float_format="%.3f")
    time_course(100 * size, 2_000).to_csv("many.csv", float_format="%.3f")
    cohort(genes := 1_000 * size, 0).to_csv("cohort.csv", float_format="%.3f")
    random, names = np.random.default_rng(0), np.char.add("G", np.arange(genes).astype(str))
    drugs = {"gene": random.choice(names, genes // 2), "drug": np.arange(genes // 2) // 5}
    pd.DataFrame(drugs).to_csv("drugs.csv", index=False)
    sets = ["\t".join([f"Set {n}", "", *random.choice(names, 50)]) for n in range(genes // 5)]
    Path("sets.gmt").write_text("\n".join(sets))
    minie_jax.simulate_pd_like(cells=200 * size).save("raw")


def features() -> Iterator[Feature]:
    """Yield each feature after those that it needs have run."""
    quiet: dict[str, Any] = {"quiet": True}
    samples = sorted(map(str, Path("raw/counts").iterdir()))
    yield (
        f"minie prepare {shlex.join(samples)} --obs raw/samples.csv --out raw.h5ad",
        partial(minie_jax.prepare, samples, obs="raw/samples.csv", **quiet),
        None,
    )
    infer = partial(minie_jax.infer, "few.csv", samples=40, **quiet)
    yield "minie infer few.csv --samples 40 --out minie", infer, None
    predict = partial(minie_jax.predict, minie_jax.load("minie"), knockout="G1", **quiet)
    yield "minie predict minie --knockout G1", predict, None
    yield "pgrn infer many.csv --out pgrn", partial(pgrn.infer, "many.csv", **quiet), None
    network = omicnets.Network.load("pgrn")
    network.top(100).save("truth.tsv")
    yield (
        "omicnets score pgrn truth.tsv",
        partial(omicnets.score, network, "truth.tsv", **quiet),
        None,
    )
    yield "omicnets compare pgrn pgrn", partial(omicnets.compare, network, network, **quiet), None
    export = partial(omicnets.export, network, "out.graphml", force=True, **quiet)
    yield "omicnets export pgrn --out out.graphml", export, None

    matrix = Item("expression", "", Path("cohort.csv"), "")
    yield (
        "midne layer cohort.csv --kind expression --out layer.tsv",
        partial(midne_jax.layer, "cohort.csv", kind="expression", **quiet),
        partial(steps.infer_layer, matrix, [], features_in="rows"),
    )
    layer = Item("layer", "one", midne_jax.filter_edges("layer.tsv"), "")
    yield (
        "midne walk --layer one=layer.tsv --drugs drugs.csv --out midne",
        partial(midne_jax.walk, {"one": layer.value}, drugs="drugs.csv", **quiet),
        partial(steps.walk, [layer], Path("app"), drugs="drugs.csv"),
    )
    study, walk = midne_jax.Study("midne"), Item("walk", "", Path("midne"), "")
    yield "midne neighbours midne G1", partial(study.walk.neighbours, "G1"), None
    yield (
        "midne drugs midne G1 G2",
        partial(midne_jax.rank_drugs, study.walk, ["G1", "G2"], **quiet),
        partial(steps.rank_drugs, "", walk, ["G1", "G2"]),
    )
    yield (
        "midne embed midne",
        partial(midne_jax.embed, study.walk, **quiet),
        partial(steps.embed, walk),
    )
    vectors = Item("embedding", "", midne_jax.Study("midne").read("embedding"), "")
    for name, method in [("project", "umap"), ("cluster", "kmeans")]:
        call = partial(getattr(midne_jax, name), vectors.value)
        yield f"midne {name} midne", call, partial(getattr(steps, name), vectors, method=method)
    groups, genes = midne_jax.Study("midne").read("clusters")["cluster"], study.walk.multiplex.genes
    yield (
        "midne enrich midne --gmt sets.gmt",
        partial(midne_jax.enrich, groups, genes, gmt="sets.gmt", **quiet),
        partial(steps.enrich, "", groups, genes, [Item("gene_sets", "", "sets.gmt", "")], ""),
    )


def seconds(work: Callable[[], Any]) -> float:
    """Time one go."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(line: str) -> float:
    """Time one of our commands."""
    program, *words = shlex.split(line)
    arguments = [Path(sys.executable).with_name(program), *words]
    return seconds(partial(subprocess.run, arguments, check=True, capture_output=True))


def measure(size: int, worker: Worker) -> Iterator[dict[str, Any]]:
    """Time everything at one size. The first call fills the cache that the command then uses."""
    write_inputs(size)
    for line, call, step in features():
        row = {"feature": " ".join(line.split()[:2]), "size": size}
        row |= {"first_call": seconds(call), "call": seconds(call)}
        row["command"] = command(line + " --force" * (" score" not in line))
        if step is not None:
            row["app"] = [seconds(partial(worker.run, step, lambda _: None)) for _ in range(2)][-1]
        typer.echo(row, err=True)
        yield row


def main(
    sizes: Annotated[list[int] | None, typer.Argument(help="[default: 1 10]")] = None,
    out: Path = RESULTS,
) -> None:
    """Write and print the seconds."""
    rows: list[dict[str, Any]] = [
        {"feature": f"{name} --help", "size": 1, "command": command(f"{name} --help")}
        for name in ("minie", "pgrn", "midne", "omicnets")
    ]
    with jax_command():
        jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
        for size in sizes or (1, 10):
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                rows += measure(size, worker := Worker())
                worker.stop()
    write_table(out / "interfaces.tsv", table := pd.DataFrame(rows))
    typer.echo(table.round(2).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

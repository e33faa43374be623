"""Time the reading of large files, and the refusal of one that is too large.

    python experiments/reading.py

Matrices are timed beside `pandas.read_csv`, which checks nothing. Each time is the best of three.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import typer

import omicnets
from experiments.common import RESULTS
from omicnets.io.results import write_table

MATRICES = {"tall.tsv": (60_000, 500), "wide.csv": (2_000, 20_000), "small.csv": (2_000, 12)}
COMMANDS = {
    "omicnets score first.tsv truth.tsv": 0,
    "omicnets compare first.tsv second.tsv": 0,
    "omicnets export first.tsv --out first.graphml --force": 0,
    "minie prepare endless.csv.gz --out out.h5ad": 2,  # its exit status
}


def write_inputs() -> None:
    """Write two networks of a million edges, matrices, a workbook, and 40 GB of gzipped text."""
    random, genes = np.random.default_rng(0), [f"G{number}" for number in range(1_001)]
    for name in ("first", "second"):
        score, error = random.random((2, 1_001, 1_001)).round(6)
        network = omicnets.Network.from_matrices(
            targets=genes,
            sources=dict.fromkeys(genes, "gene"),
            candidates=np.ones(score.shape, dtype=bool),
            score=score,
            sign=random.choice([-1, 1], score.shape),
            error=(error / 10).round(6),
        )
        network.save(f"{name}.tsv")
    network.top(5_000).save("truth.tsv")
    for name, shape in MATRICES.items():
        values = random.poisson(1, shape) if name == "wide.csv" else random.lognormal(size=shape)
        frame = pd.DataFrame(values.round(3)).rename(index="G{}".format, columns="s{}".format)
        write_table(name, frame.reset_index(names="gene"))
    with pd.ExcelWriter("last_row.xlsx") as book:
        frame.head().to_excel(book, index_label="gene")
        book.book.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    header = ",".join(["gene", *genes]) + "\n"
    rows = gzip.compress((("g" + ",0" * len(genes) + "\n") * 20_000).encode())
    Path("endless.csv.gz").write_bytes(gzip.compress(header.encode()) + rows * 1_000)


def run(command: str, status: int) -> tuple[float, float]:
    """Give a command's seconds, and its peak of memory in GB."""
    program, *arguments = command.split()
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        [Path(sys.executable).with_name(program), *arguments], stdout=quiet, stderr=quiet
    )
    _, found, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(found) != status:
        raise SystemExit(f"{command} did not exit with {status}")
    return time.perf_counter() - started, usage.ru_maxrss / 1e6


def measure() -> Iterator[dict[str, Any]]:
    """Yield a row for each command and each file."""
    for command, status in COMMANDS.items():
        seconds, gigabytes = min(run(command, status) for _ in range(3))
        yield {"what": command, "seconds": seconds, "gigabytes": gigabytes}
    for name in [*MATRICES, "last_row.xlsx"]:
        readers = {"seconds": partial(omicnets.read_matrix, name)}
        if name in MATRICES:
            delimiter = "\t" if name.endswith(".tsv") else ","
            readers["pandas"] = partial(pd.read_csv, name, sep=delimiter, index_col=0)
        times = {key: min(timeit.repeat(read, repeat=3, number=1)) for key, read in readers.items()}
        yield {"what": name} | times


def main(out: Path = RESULTS) -> None:
    """Write reading.tsv."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # In a process of its own, as a command would inherit this one's peak of memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs).result()
        table = pd.DataFrame(measure())
    write_table(out / "reading.tsv", table)
    typer.echo(table.round(2).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

"""What is too large is refused from a glance at it, and so under a cap on memory."""

import gzip
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from omicnets import InputError, load_time_course

SAMPLES = [f"s{number}" for number in range(2_000)]
CAP_KILOBYTES = 3_000_000  # of address space, of which the libraries take half


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Files that would each take over 4 GB to read."""
    folder = tmp_path_factory.mktemp("large")
    (folder / "obs.csv").write_text(
        "id,time\n" + "".join(f"{s},{n % 4}\n" for n, s in enumerate(SAMPLES))
    )
    header, rows = ",".join(["gene", *SAMPLES]) + "\n", ("g" + ",0" * len(SAMPLES) + "\n") * 1_000
    (folder / "tall.csv.gz").write_bytes(
        gzip.compress(header.encode()) + gzip.compress(rows.encode()) * 1_200
    )
    (folder / "endless.csv.gz").write_bytes(  # 400 GB as text
        gzip.compress(header.encode()) + gzip.compress(rows.encode() * 10) * 10_000
    )
    with h5py.File(folder / "cells.h5ad", "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(100, 100))
    (folder / "matrix.mtx").write_text(
        "%%MatrixMarket matrix coordinate integer general\n30000 2000000 2000000000\n"
    )
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("minie infer tall.csv.gz --obs obs.csv --out out", "limit of 2,000"),
        ("minie infer matrix.mtx --obs obs.csv --out out", "limit of 2,000"),
        ("pgrn infer cells.h5ad --out out", "limit of 10,000"),
        ("midne layer tall.csv.gz --kind methylation --out out", "limit of 60,000"),
        ("minie prepare cells.h5ad --out out.h5ad", "would take about"),
        ("minie prepare endless.csv.gz --out out.h5ad", "would take about"),
        ("omicnets export endless.csv.gz --out out.sif", "would take about"),
    ],
)
def test_a_command_names_its_limit(folder, command, message):
    capped = (
        f"ulimit -v {CAP_KILOBYTES}; OPENBLAS_NUM_THREADS=1 {Path(sys.executable).parent}/{command}"
    )
    refused = subprocess.run(
        ["sh", "-c", capped], cwd=folder, capture_output=True, text=True, check=False
    )
    assert (refused.returncode, list(folder.glob("out*"))) == (2, [])
    assert message in refused.stderr


def test_many_samples_are_not_taken_for_many_genes(tmp_path):
    rows = "".join(f"c{cell},{cell % 7},{cell % 5},{cell % 3}\n" for cell in range(300))
    (tmp_path / "cells.csv").write_text("cell,G1,G2,time\n" + rows)
    assert load_time_course(tmp_path / "cells.csv", max_genes=2).values.shape == (300, 2)
    with pytest.raises(InputError, match="limit of 1"):
        load_time_course(tmp_path / "cells.csv", max_genes=1)

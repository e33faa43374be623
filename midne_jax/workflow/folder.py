"""The folder of a walk, to which the later steps add their files."""

from collections.abc import Iterable, Mapping
from typing import Any

from midne_jax.random_walk.result import SCORES, WALK
from omicnets.io.files import PathLike
from omicnets.runs.folder import ResultFolder

MATRIX, MATRIX_NODES = "matrix.npy", "matrix_nodes.tsv"
REPORT = "report.html"
STEP_FILES = {
    "embedding": "embedding.npz",
    "projection": "projection.tsv",
    "clusters": "clusters.tsv",
    "enrichment": "enrichment.tsv",
    "drugs": "drugs.tsv",
}


def checked_folder(
    out: PathLike, fingerprint: str, inputs: Iterable[object], *, force: bool, matrix: bool
) -> ResultFolder:
    """Refuse a folder that holds other work. The same walk leaves all that was added to it."""
    folder = ResultFolder(
        out,
        names=[SCORES, WALK, REPORT, *[MATRIX, MATRIX_NODES] * matrix],
        fingerprint=fingerprint,
        force=force,
        inputs=inputs,
        marks={"method": "midne"},
    )
    folder.check()
    return folder


def resting_on(steps: Mapping[str, Any], bases: Iterable[str]) -> list[str]:
    """List the steps of a record that were made from any of these, directly or not."""
    found, bases = [], {*bases}
    for name in STEP_FILES:
        if steps.get(name, {}).get("on") in bases:
            found.append(name)
            bases.add(name)
    return found

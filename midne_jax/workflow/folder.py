"""The folder of a walk, to which the later steps add their files."""

from midne_jax.random_walk.result import SCORES, WALK
from omicnets.io.files import PathLike
from omicnets.runs.folder import ResultFolder
from omicnets.runs.provenance import Provenance

MATRIX, MATRIX_NODES = "matrix.npy", "matrix_nodes.tsv"
REPORT = "report.html"


def walk_folder(out: PathLike, run: Provenance, *, force: bool, matrix: bool) -> ResultFolder:
    """Name a walk's files in a folder. Repeating the same walk keeps the later steps' files."""
    return ResultFolder(
        out,
        names=walk_files(matrix=matrix),
        fingerprint=run.fingerprint,
        force=force,
        inputs=run.files,
        marks={"method": "midne"},
    )


def walk_files(*, matrix: bool) -> list[str]:
    """Name the files that a walk writes."""
    return [SCORES, WALK, REPORT, *[MATRIX, MATRIX_NODES] * matrix]

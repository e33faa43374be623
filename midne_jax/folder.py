"""The folder of a walk, to which the later steps add their files."""

from typing import Any

from omicnets.io.folders import ResultFolder, read_record
from omicnets.io.rows import PathLike

SCORES, WALK, MATRIX, MATRIX_NODES = "scores.tsv", "walk.npz", "matrix.npy", "matrix_nodes.tsv"
REPORT = "report.html"
STEP_FILES = {
    "embedding": "embedding.npz",
    "projection": "projection.tsv",
    "clusters": "clusters.tsv",
    "enrichment": "enrichment.tsv",
    "drugs": "drugs.tsv",
}


def checked_folder(
    out: PathLike, fingerprint: str, *, force: bool, matrix: bool = False
) -> ResultFolder:
    """Refuse a folder that holds another run. The same walk leaves all that was added to it."""
    folder = ResultFolder(out, names=[], fingerprint=fingerprint, force=force)
    same = folder.held_record().get("fingerprint") == fingerprint
    folder.names = [SCORES, WALK, REPORT, *([MATRIX, MATRIX_NODES] if matrix or not same else [])]
    folder.names += [] if same else STEP_FILES.values()
    folder.check()
    return folder


def read_walk_record(folder: PathLike) -> dict[str, Any]:
    """Read the record of the walk in a folder."""
    return read_record(folder, "midne", "Give the --out of midne walk or midne run.")

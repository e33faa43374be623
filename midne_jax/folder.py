"""The folder of a walk, to which the later steps add their files."""

from typing import Any

from omicnets.errors import InputError
from omicnets.io.results import FORMAT_VERSION, ResultFolder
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


def read_record(folder: PathLike) -> dict[str, Any]:
    """Read the record of the walk in a folder."""
    record = ResultFolder(folder, names=[], fingerprint="").held_record()
    if record.get("method") != "midne":
        raise InputError(f"{folder} holds no walk. Give the --out of midne walk or midne run.")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} is from omicnets {record['package_version']}. Upgrade to it.")
    return record

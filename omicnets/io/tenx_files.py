"""Where Cell Ranger, its peers and the archives put a matrix, and what they call its files."""

import re
from pathlib import Path

from omicnets.errors import InputError, listing
from omicnets.io.files import format_of

_PLACES = (
    "",
    "filtered_feature_bc_matrix/",
    "filtered_gene_bc_matrices/*/",
    "per_sample_outs/*/count/sample_filtered_feature_bc_matrix/",
    "count/sample_filtered_feature_bc_matrix/",
    "*Solo.out/Gene/filtered/",
    "Gene/filtered/",
)
_PATTERNS = (
    *(f"{place}*.mtx{zipped}" for place in _PLACES for zipped in (".gz", "")),
    *(f"{place}*filtered*.h5" for place in ("", "count/", "per_sample_outs/*/count/")),
    "*.h5",
)
_WORDS = {
    "barcodes": "barcodes?|cell_metadata|cells|cell_?names|colnames",
    "features": "features?|all_genes|genes?|gene_?names|rownames",
}
_MATRIX_WORDS = r"(?:count_)?matrix|counts?|mtx"


def is_tenx(path: Path) -> bool:
    """Recognise a folder, an h5 file, or the matrix among a folder's files."""
    return path.is_dir() or format_of(path) in (".h5", ".mtx")


def matrices_in(path: Path) -> list[Path]:
    """Find the matrices of filtered cells in a folder. A file stands for itself."""
    if not path.is_dir():
        return [path]
    for pattern in (f"{outs}{pattern}" for pattern in _PATTERNS for outs in ("", "outs/")):
        if found := sorted(file for file in path.glob(pattern) if not file.name.startswith(".")):
            return found
    raise InputError(f"{path} has no matrix.mtx. Give a Cell Ranger folder, or a matrix's file.")


def are_genomes(matrices: list[Path]) -> bool:
    """Recognise the folders in which Cell Ranger 2 keeps each genome of one sample."""
    return all(file.parent.parent.name == "filtered_gene_bc_matrices" for file in matrices)


def matrices_of_sample(path: Path) -> list[Path]:
    """Give one sample's matrix, or one for each of its genomes."""
    found = matrices_in(path)
    if len(found) > 1 and not are_genomes(found):
        names = listing(file.relative_to(path) for file in found)
        raise InputError(f"{path} holds several matrices: {names}. Name one of the files.")
    return found


def tenx_files(path: Path) -> list[Path]:
    """Give the files that are read: the barcodes, the features and the matrix, or an h5."""
    return [file for matrix in matrices_of_sample(path) for file in (*name_files(matrix), matrix)]


def name_files(matrix: Path) -> list[Path]:
    """Find the barcodes and features of an mtx file: those named most like it."""
    if format_of(matrix) != ".mtx":
        return []
    beside = sorted(f for f in matrix.parent.iterdir() if format_of(f) in (".tsv", ".txt", ".csv"))
    own = {_rest(matrix.name, _MATRIX_WORDS), _rest(matrix.name, "$")}
    found = []
    for kind, words in _WORDS.items():
        rests = {f: rest for f in beside if (rest := _rest(f.name, words)) is not None}
        fitting = [file for file, rest in rests.items() if rest in own]
        # A study may have one list of genes for all its samples, but not one of barcodes.
        is_shared = kind == "features" or len([*matrix.parent.glob("*.mtx*")]) == 1
        fitting = fitting or [*rests] * (is_shared and len(rests) == 1)
        if not fitting:
            raise InputError(f"{matrix.parent} has no {kind}.tsv. Put it beside {matrix.name}.")
        found.append(min(fitting, key=lambda file: (kind not in file.name, -len(file.name))))
    return found


def _rest(name: str, words: str) -> str | None:
    """Give what a file's name says beside its kind, or None if it is of another kind."""
    stem = re.sub(r"(\.(tsv|txt|csv|mtx|gz))+$", "", name.casefold())
    found = re.fullmatch(f"(.*?)(?:{words})((?:(?!barcode|feature|genes).)*)", stem)
    return (
        None if found is None or name.startswith(".") else re.sub(r"[\W_]", "", found[1] + found[2])
    )

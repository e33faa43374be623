"""Gene sets, from GMT files."""

import csv
from typing import NamedTuple

from omicnets.errors import InputError
from omicnets.io.rows import PathLike, open_text, reading


class GeneSet(NamedTuple):
    """One line of a GMT file."""

    name: str
    id: str
    genes: frozenset[str]


def read_gene_sets(path: PathLike) -> list[GeneSet]:
    """Read a set from each line: its name, an id or description, and its genes, between tabs."""
    with reading(path):
        rows = [[cell.strip() for cell in row] for row in csv.reader(open_text(path), "excel-tab")]
    # Enrichr's files put a weight after each gene, as in TP53,1.0.
    sets = [
        GeneSet(row[0], row[1], frozenset(cell.partition(",")[0] for cell in row[2:] if cell))
        for row in rows
        if any(row[2:])
    ]
    if not sets:
        raise InputError(
            f"{path} has no gene sets. A GMT file has a set on each line: a name, a description "
            "and the genes, separated by tabs."
        )
    return list(dict.fromkeys(sets))

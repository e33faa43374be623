"""Gene sets, from GMT files."""

import re
from typing import NamedTuple

from omicnets.errors import InputError
from omicnets.io.files import PathLike, open_text, reading


class GeneSet(NamedTuple):
    """One line of a GMT file."""

    name: str
    id: str
    genes: frozenset[str]


def read_gene_sets(path: PathLike) -> list[GeneSet]:
    r"""Read a set from each line: its name, an id or description, and its genes, between tabs.

    Returns
    -------
    list of GeneSet
        Each set's `name`, `id` and `genes`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("sets.gmt").write_text("\t".join(["Mitophagy", "GO:0000423", "PINK1", "PRKN"]))
    >>> sorted(read_gene_sets("sets.gmt")[0].genes)
    ['PINK1', 'PRKN']
    """
    with reading(path), open_text(path) as text:
        rows = [[_unquoted(cell.strip()) for cell in line.split("\t")] for line in text]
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


def _unquoted(cell: str) -> str:
    """GMT has no quoting, but a spreadsheet that saves one puts quotes around some cells."""
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and re.fullmatch('".*"', cell) else cell

"""The chromosome arm of each gene."""

import re

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.roles import Roles
from omicnets.io.tables import TableSource, load_table
from omicnets.names import match_names

_PLACE = re.compile(r"(?:chr)?\s*(\d+|x|y|mt?)\s*([pq]?)(?:[\d.\-|pq]|ter|cen)*")


def read_arms(source: TableSource, genes: list[str]) -> np.ndarray:
    """Give each gene's arm as a number. A gene of unknown place gets one of its own."""
    table = load_table(source, "positions")
    columns = [
        table.find("chromosome", "chrom", "chr", "chromosome_name"),
        table.find("arm", "cytoband", "band", "location", "map_location"),
    ]
    if columns == [None, None]:
        raise InputError(
            f"{table.origin} needs the genes' names and a column 'arm' or 'cytoband' (as 17q or "
            "17q21.31), or 'chromosome'."
        )
    parts = [table.text(column, allow_blank=True) for column in columns if column is not None]
    places = {}
    names = table.text(Roles(table).find("gene", "symbol") or 0, allow_blank=True)
    for name, *cells in zip(names, *parts, strict=True):
        # The last column may name the whole place, or only the arm of the first.
        texts = [text.casefold() for text in (cells[-1], "".join(cells))]
        if found := next(filter(None, map(_PLACE.fullmatch, texts)), None):
            places[name] = found[1] + found[2]
    if not places:
        raise InputError(f"{table.origin} has no place that reads like 17, 17q or 17q21.31.")
    spelling = match_names(genes, list(places), what="genes", origin=f"Places in {table.origin}")
    labels = [places[spelling[gene]] if gene in spelling else f"?{gene}" for gene in genes]
    return pd.factorize(np.array(labels))[0]

"""Which features of a single-cell matrix are genes, and what they are called."""

import re
from typing import Any

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.feature_names import aliases_of, is_summary, symbols_or_ids
from omicnets.io.matrix import MODELLED, NAMED, REASON, Matrix, Reading
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, plain
from omicnets.names import match_name
from omicnets.runs.notes import note, warn

_TYPE_TITLES = ("featuretypes", "featuretype", "modality")
_NO_GENE = (
    r"(?i).*(antibody|antigen|guide|crispr|multiplexing|hashtag|control|codeword).*"
    r"|custom|peaks?|adt|hto|atac|prot|protein( expression)?"
)


def cells_by_genes(
    origin: str,
    values: Any,
    cells: list[str],
    features: pd.DataFrame,
    reading: Reading,
    *,
    sheet: Table | None = None,
    by_symbol: bool = False,
) -> Matrix:
    """Keep the genes of a matrix, whose `features` are described as in an AnnData's var.

    They are named by its index, or `by_symbol`: then that holds symbols, and `id` their ids.
    """
    from scipy import sparse

    features = features.set_axis([str(name).strip() for name in features.index])
    kept = _are_genes(features, origin)
    if len(genomes := _genomes(features[kept])) > 1 or reading.genome:
        kept, features = _of_genome(features, kept, genomes, origin, reading.genome)
    convert = sparse.csr_array if sparse.issparse(values) else np.asarray
    values = convert(values, dtype=np.float32)
    values, features = values if kept.all() else values[:, kept], features[kept]
    names = list(features.index)
    titles = [title for title in features if has_role(str(title), "symbol", "id")]
    others = [features[title].astype(str).str.removesuffix(".0").tolist() for title in titles]
    if by_symbol:
        names = symbols_or_ids(names, features["id"].tolist(), merging=bool(reading.merge_repeats))
    if len(genomes) > 1:
        others.append([_without_genome(name, genomes) for name in names])
    is_prepared = MODELLED in features and features[MODELLED].dtype == bool
    modelled = list(features.index[features[MODELLED]]) if is_prepared else None
    named = list(features.index[features[REASON] == NAMED]) if REASON in features else []
    aliases = aliases_of(names, others)
    return Matrix(origin, values, cells, names, sheet, aliases, modelled, named=named)


def _are_genes(features: pd.DataFrame, origin: str) -> np.ndarray:
    """Leave out antibodies, hashtags, guides and tallies, unless the matrix has nothing else."""
    labels = pd.Series([name * is_summary(name) for name in features.index], dtype=object)
    for title in (title for title in features if plain(str(title)) in _TYPE_TITLES):
        types = pd.Series(features[title].astype(str).to_numpy(), dtype=object)
        labels = labels.mask(types.str.fullmatch(_NO_GENE), types)
    is_gene = (labels == "").to_numpy()
    if is_gene.all() or not is_gene.any():
        return np.ones(len(features), dtype=bool)
    counts = labels[~is_gene].value_counts().items()
    note(f"{origin}: left out {listing(f'{name} ({n:,})' for name, n in counts)}, as no genes.")
    return is_gene


def _genomes(features: pd.DataFrame) -> list[str]:
    return (
        sorted(set(features["genome"].dropna().astype(str)) - {""}) if "genome" in features else []
    )


def _of_genome(
    features: pd.DataFrame, kept: np.ndarray, genomes: list[str], origin: str, wanted: str | None
) -> tuple[np.ndarray, pd.DataFrame]:
    if wanted is None:
        warn(f"{origin} has genes of {listing(genomes)}, and all are read. --genome chooses one.")
        return kept, features
    if not genomes:
        raise InputError(f"{origin} does not say which genome its genes are of. Drop --genome.")
    genome = match_name(wanted, genomes, what="genome", origin=origin)
    features = features.set_axis([_without_genome(name, [genome]) for name in features.index])
    if "id" in features:
        features = features.assign(id=[_without_genome(own, [genome]) for own in features["id"]])
    return kept & (features["genome"].astype(str) == genome).to_numpy(), features


def _without_genome(name: str, genomes: list[str]) -> str:
    """Take off the prefix that Cell Ranger pads to one length, as in mm10___Sox2."""
    return re.sub(f"^({'|'.join(map(re.escape, genomes))})_+", "", name)

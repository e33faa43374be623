"""Which gene sets each group of genes holds more of than chance would give."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.analysis.gprofiler import ask_gprofiler
from midne_jax.options import ALPHA, GPROFILER, LARGEST_SET, SMALLEST_SET, TIMEOUT, Universe
from omicnets.compute.stats import false_discovery_rates
from omicnets.errors import (
    InputError,
    listing,
    require_choice,
    require_number,
    require_whole_number,
)
from omicnets.io.files import PathLike
from omicnets.io.gene_sets import read_gene_sets
from omicnets.io.orthologues import Orthologues, OrthologueSource, read_orthologues
from omicnets.runs.notes import keep_notes, note, warn

_FEWEST_SETS = 5  # for a file's genes to be a universe
COLUMNS = [
    "cluster",
    "library",
    "term",
    "id",
    "overlap",
    "term_size",
    "cluster_size",
    "fold",
    "p_value",
    "fdr",
    "genes",
]


def enrich(
    groups: pd.Series | Mapping[str, Iterable[str]],
    background: Sequence[str],
    *,
    gmt: PathLike | Sequence[PathLike] = (),
    orthologues: OrthologueSource = None,
    universe: Universe = "annotated",
    gprofiler: bool = False,
    organism: str = "hsapiens",
    url: str = GPROFILER,
    timeout: float = TIMEOUT,
    alpha: float = ALPHA,
    min_size: int = SMALLEST_SET,
    max_size: int = LARGEST_SET,
    quiet: bool = False,
) -> pd.DataFrame:
    r"""List the terms that each group is enriched for, best first.

    Parameters
    ----------
    groups
        Each node's cluster, as `cluster` gives them, or the genes of each named group.
    background
        The genes that could have been in a group: the network's own, `walk.multiplex.genes`.
    gmt
        Files of gene sets, which are tested offline by the hypergeometric tail.
    orthologues
        A table that pairs two species' genes, if the sets or groups are not of the background's.
    universe
        Which of the background count: those that the library has `annotated` at all, or `all`.
        With `all`, any group of well-studied genes seems enriched, so it suits only a file of a
        few sets that could have held any gene.
    gprofiler, organism, url, timeout
        Also send the groups and the background to g:Profiler, and wait so many seconds.
    alpha
        The false discovery rate, within each group and library.
    min_size, max_size
        The sets of a file that are tested, by their genes in the background.

    Returns
    -------
    pandas.DataFrame
        A row for each group and term that passes `alpha`: `cluster`, `library`, `term`, `id`,
        `overlap`, `term_size`, `cluster_size`, `fold`, `p_value`, `fdr`, and the shared `genes`.

    Examples
    --------
    >>> import midne_jax
    >>> genes = [f"g{number}" for number in range(100)]
    >>> with open("sets.gmt", "w") as file:
    ...     print("repair", "GO:1", *genes[:10], sep="\t", file=file)
    >>> terms = midne_jax.enrich({"mine": genes[2:12]}, genes, gmt="sets.gmt")
    >>> terms[["term", "overlap", "fold"]]
         term  overlap  fold
    0  repair        8   8.0
    """
    files = [gmt] if isinstance(gmt, str | os.PathLike) else list(gmt)
    if not files and not gprofiler:
        raise InputError("Give gene sets with --gmt FILE, or ask for --gprofiler.")
    require_choice("--universe", universe, get_args(Universe))
    alpha = require_number("--alpha", alpha, least=0, most=1)
    sizes = (
        require_whole_number("--min-size", min_size, least=1),
        require_whole_number("--max-size", max_size, least=min_size),
    )
    genes = sorted(set(background))
    with keep_notes(quiet=quiet):
        species = read_orthologues(orthologues, genes)
        members = _members(groups, genes, species)
        tables = [_against_file(members, genes, file, sizes, universe, species) for file in files]
        if gprofiler:
            wait = require_number("--timeout", timeout, least=0.01, most=3_600)
            service = {"organism": organism, "url": url, "universe": universe}
            tables.append(ask_gprofiler(members, genes, **service, timeout=wait, alpha=alpha))
        found = [table[table["fdr"] <= alpha] for table in tables]
        table = pd.concat([each for each in found if len(each)] or found[:1]).reindex(
            columns=COLUMNS
        )
        note(f"{table['cluster'].nunique():,} of {len(members):,} groups are enriched for a term.")
    return table.sort_values(["cluster", "fdr", "p_value", "term"], ignore_index=True)


def _members(
    groups: pd.Series | Mapping[str, Iterable[str]], genes: list[str], species: Orthologues
) -> dict[object, list[str]]:
    if isinstance(groups, pd.Series):  # drugs and unclustered nodes are left out
        clustered = groups[groups.index.isin(genes) & (groups != 0)]
        if clustered.empty:
            raise InputError("No gene is in a cluster. Cluster again with other settings.")
        return {label: sorted(nodes.index) for label, nodes in clustered.groupby(clustered)}
    return {
        label: sorted(set().union(*species.match(names, genes, str(label)).values()))
        for label, names in groups.items()
    }


def _against_file(
    members: dict[object, list[str]],
    genes: list[str],
    file: PathLike,
    sizes: tuple[int, int],
    universe: Universe,
    species: Orthologues,
) -> pd.DataFrame:
    from scipy.stats import hypergeom  # slow to import

    sets = read_gene_sets(file)
    named = {gene for each in sets for gene in each.genes}
    spelling = species.join(named, genes, str(file))
    inside = {each: sorted({g for n in each.genes for g in spelling.get(n, ())}) for each in sets}
    tested = [each for each, own in inside.items() if sizes[0] <= len(own) <= sizes[1]]
    if not tested:
        raise InputError(
            f"{file}: no set has {sizes[0]} to {sizes[1]} of the network's genes. It names them "
            f"like {listing(sorted(named), 3)}, and the network like {listing(genes, 3)}."
        )
    # A lone set cannot be its own universe.
    is_annotated = universe == "annotated" and len(sets) > 1
    genes = sorted(set().union(*spelling.values())) if is_annotated else genes
    note(
        f"{file}: {len(spelling):,} of its {len(named):,} genes are in the network; "
        f"testing {len(tested):,} of its {len(sets):,} sets, among {len(genes):,} genes."
    )
    if is_annotated and len(sets) < _FEWEST_SETS:
        warn(
            f"{file} has only {len(sets)} sets, and each is compared with the genes of "
            "the file alone. To compare it with the whole network, add --universe all."
        )
    in_set, tables = _incidence([inside[each] for each in tested], genes), []
    counting = set(genes)
    for label, given in members.items():
        own = [gene for gene in given if gene in counting]
        overlap = in_set @ _incidence([own], genes).toarray()[0]
        table = pd.DataFrame({"overlap": overlap, "term_size": in_set.sum(axis=1)})
        tails = table.drop_duplicates().copy()  # a tail is slow to sum, and sets share theirs
        tails["p_value"] = hypergeom.sf(
            tails["overlap"] - 1, len(genes), tails["term_size"], len(own)
        )
        table = table.merge(tails, how="left").assign(cluster=label, cluster_size=len(own))
        table["fdr"] = false_discovery_rates(table["p_value"].to_numpy())
        table["fold"] = (overlap * len(genes) / (table["term_size"] * max(len(own), 1))).round(2)
        table[["term", "id"]] = [(each.name, each.id) for each in tested]
        table, chosen = table[overlap > 0], set(own)
        shared = [", ".join(g for g in inside[tested[at]] if g in chosen) for at in table.index]
        tables.append(table.assign(genes=shared, library=Path(file).name.partition(".gmt")[0]))
    return pd.concat(tables)


def _incidence(lists: list[list[str]], genes: list[str]) -> sparse.csr_array:
    columns = pd.Index(genes).get_indexer([gene for each in lists for gene in each])
    starts = np.r_[0, np.cumsum([len(each) for each in lists])]
    return sparse.csr_array((np.ones(len(columns), int), columns, starts), (len(lists), len(genes)))

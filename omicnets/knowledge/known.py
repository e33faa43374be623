"""Reading a known network, such as CollecTRI, RegulonDB or a motif scan, in the data's names."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.name_lists import NameSource, select_names
from omicnets.knowledge.factors import are_human_or_mouse, factor_symbol
from omicnets.names import bare_name, pair_names
from omicnets.network.table import Network, NetworkSource, nodes_of
from omicnets.runs.notes import counted, note, warn
from omicnets.timecourse.course import TimeCourse

_NEARLY_ALL, _FEWEST_PAIRS = 0.9, 6
_BY_CHANCE = 0.25  # the share of names that two species may have in common; yeast and human, 0.1
_ID = r"(?i)ENS[A-Z]*\d{11}.*|\d+|[A-Z]{1,4}_?\d{4,}|Y[A-P][LR]\d{3}[WC].*|AT\dG\d{5}"


def read_known(
    source: NetworkSource,
    genes: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    *,
    others: Sequence[str] = (),
) -> pd.DataFrame:
    """Read the known edges into some genes. Every row of the source is an edge, but for a 0.

    Parameters
    ----------
    source
        A file or data frame of edges, or a network. Only a signed weight gives signs.
    genes, aliases
        The genes that may be targets, and a map from their other names to those.
    others
        What else the data name, such as metabolites and the genes that are not modelled.

    Returns
    -------
    pandas.DataFrame
        `source`, `target` and `sign` (1, -1, or 0 for unknown), sorted, with each pair once. The
        names are the data's, but a regulator that the data lack keeps its own.
    """
    origin = str(source) if isinstance(source, str | os.PathLike) else "The known network"
    given = _edges(source, origin)
    targets, measured = list(given["target"].unique()), [*genes, *others]
    is_mammal = are_human_or_mouse(genes, aliases)
    spelling = pair_names(names := nodes_of(given), measured, aliases)
    if is_mammal:
        spelling = _pair_factors(names, measured) | spelling
    modelled = set(genes)
    if not any(spelling.get(name) in modelled for name in targets):
        raise InputError(_why_no_target(given, genes, spelling, origin, is_mammal=is_mammal))
    _check_species(targets, genes, spelling, origin, is_mammal=is_mammal)

    edges = pd.DataFrame(
        {
            "source": given["source"].map(lambda name: spelling.get(name, name)),
            "target": given["target"].map(spelling),
            "sign": given["sign"].astype(int),
        }
    )
    edges = edges[edges["target"].isin(modelled) & (edges["source"] != edges["target"])]
    if edges.empty:
        raise InputError(f"{origin} joins the data's genes only to themselves. Give other edges.")
    signs = edges.groupby(["source", "target"])["sign"]
    edges = np.sign(signs.max() + signs.min()).reset_index()
    sources = edges["source"].drop_duplicates()
    note(
        f"{origin}: {len(edges):,} of {counted(len(given), 'edge')} lead into "
        f"{edges['target'].nunique():,} of the {counted(len(genes), 'gene')}, from "
        f"{counted(len(sources), 'regulator')} ({sources.isin(measured).sum():,} in the data)."
    )
    return edges


def read_regulators_and_known(
    regulators: NameSource | None,
    known: NetworkSource | None,
    course: TimeCourse,
    others: Sequence[str],
) -> tuple[list[str] | None, pd.DataFrame | None]:
    """Read a list of regulators, which may name unmeasured ones, and their known edges.

    `others` are the names that the data have besides the modelled genes.
    """
    edges = (
        None if known is None else read_known(known, course.genes, course.aliases, others=others)
    )
    if regulators is None:
        return None, edges
    names = dict.fromkeys([*course.genes, *others, *([] if edges is None else edges["source"])])
    allowed = select_names(regulators, list(names), "regulators", course.aliases)
    if edges is None or (is_kept := edges["source"].isin([*allowed, *others])).all():
        return allowed, edges
    unlisted = listing(edges["source"][~is_kept].unique(), 3)
    if not is_kept.any():
        raise InputError(
            f"--regulators lists none of the known network's regulators, such as {unlisted}. "
            "Add them to the list, or drop one of the two options."
        )
    note(f"Left out the known edges of regulators that --regulators does not list: {unlisted}.")
    return allowed, edges[is_kept].reset_index(drop=True)


def _edges(source: NetworkSource, origin: str) -> pd.DataFrame:
    """Read the edges, and refuse a ranking of all the pairs, of which most are no edges."""
    edges = Network.of(source, ranked=False).edges
    sources, targets = (set(edges[end].unique()) for end in ("source", "target"))
    pairs = len(sources) * len(targets) - len(sources & targets)
    is_complete = len(sources) > 1 and len(edges) >= max(_NEARLY_ALL * pairs, _FEWEST_PAIRS)
    is_table = isinstance(source, str | os.PathLike | pd.DataFrame | Network)
    is_result = not is_table or Network.file_of(source) is not source
    if is_result or (is_complete and edges["score"].nunique() > 1):
        raise InputError(
            f"{origin} scores every candidate edge, as a result of minie or pgrn does, and --known "
            "would take them all as true. Give such a result to minie infer --prior, or keep only "
            "the edges that you trust."
        )
    if (edges := edges[edges["score"] != 0]).empty:
        raise InputError(f"{origin} has no edge between two different names. Fill it in.")
    return edges


def _pair_factors(names: list[str], measured: list[str]) -> dict[str, str]:
    """Pair the different names of one transcription factor, such as TP53 and Trp53."""
    factors = {symbol: own for own in sorted(measured) if (symbol := factor_symbol(own))}
    return {name: factors[s] for name in names if (s := factor_symbol(name)) in factors}


def _check_species(
    targets: list[str],
    genes: Sequence[str],
    spelling: dict[str, str],
    origin: str,
    *,
    is_mammal: bool,
) -> None:
    """Refuse names that two species share by chance, and point out those of orthologues."""
    shared = {name: spelling[name] for name in targets if name in spelling}
    by_name = [name for name, own in shared.items() if bare_name(name) == bare_name(own)]
    recased = [name for name in by_name if name.isupper() != shared[name].isupper()]
    is_recased = 2 * len(recased) > len(shared)
    mammals = is_mammal + are_human_or_mouse(targets)
    are_few = len(by_name) == len(shared) < _BY_CHANCE * min(len(targets), len(genes))
    if are_few and (mammals == 1 or (mammals == 0 and is_recased)):
        raise InputError(
            f"{origin} seems to be of another species than the data. Only {len(shared):,} of its "
            f"{len(targets):,} targets are in the data, such as {listing(shared, 3)}, and "
            f"unrelated genes share as many names by chance. The data have {listing(genes, 3)}. "
            "Give a network of the data's species, or rename its genes to their orthologues."
        )
    if is_recased and mammals:
        warn(
            f"{origin} seems to be of another species: its names match only if case is ignored, "
            f"as {recased[0]} does {shared[recased[0]]}. Such genes are taken as orthologues, "
            "whose regulation may differ."
        )


def _why_no_target(
    edges: pd.DataFrame,
    genes: Sequence[str],
    spelling: dict[str, str],
    origin: str,
    *,
    is_mammal: bool,
) -> str:
    sources, targets = (list(edges[end].unique()) for end in ("source", "target"))
    are_ids = [pd.Series(own).str.fullmatch(_ID).mean() > 0.5 for own in (targets, list(genes))]
    found = {spelling.get(name) for name in sources} & set(genes)
    if found and len(sources) > len(targets):
        cause = (
            "Some of its sources are, so the columns may be swapped. Put the regulators first, or "
            "title the columns 'source' and 'target'."
        )
    elif any(name in spelling for name in targets):
        cause = "Some are among the genes that are not modelled. Choose with minie prepare --known."
    elif are_ids[0] != are_ids[1]:
        cause = "One side seems to have ids, and the other symbols. Name the genes alike in both."
    elif is_mammal and are_human_or_mouse(targets) and not any(are_ids):
        cause = "Give a larger network, or model more genes."
    else:
        cause = "It may be of another species. Give a network of the data's, with the same names."
    return (
        f"{origin}: none of its targets is among the data's genes. It has {listing(targets, 3)}, "
        f"and the data have {listing(genes, 3)}. {cause}"
    )

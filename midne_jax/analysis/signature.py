"""The genes that drugs are ranked for, with their weights and signs, from any source."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.effects import effects_of, is_effects, read_effects
from omicnets.io.name_lists import read_signature
from omicnets.io.orthologues import Orthologues
from omicnets.names import match_name
from omicnets.network.table import EDGES_FILE, Network, NetworkSource, is_network
from omicnets.runs.notes import counted, note
from omicnets.runs.records import finished_run

type GeneWeights = NetworkSource | pd.Series | Mapping[str, float] | Iterable[str]


class Signature(NamedTuple):
    """Genes of a network, by their positions in it."""

    genes: np.ndarray
    shares: np.ndarray  # the sizes of their weights, which sum to 1
    signs: np.ndarray  # 1 for up, -1 for down, and 0 for unknown


def signature_file(source: Any) -> Any:
    """Give the table that a prediction or a result folder stands for, and any other as it is."""
    return Network.file_of(effects_of(source))


def signature_in(
    genes: list[str],
    given: GeneWeights,
    species: Orthologues,
    *,
    source: str | None,
    condition: str | None,
    threshold: float | None,
) -> Signature:
    """Read a signature, and find its genes among these."""
    origin = str(given) if isinstance(given, str | os.PathLike) else "The set"
    rows = _read(signature_file(given), [*genes, *species.partners], source, condition, threshold)
    found = species.match(rows.index, genes, origin)
    rows = rows.assign(gene=rows.index.map(found.get)).dropna()
    # A gene's orthologues share its weight.
    rows = rows.assign(size=rows["size"] / rows["gene"].map(len)).explode("gene")
    by_gene = rows.groupby("gene")
    sizes = by_gene["size"].mean().loc[lambda sizes: sizes > 0]
    if sizes.empty:
        raise InputError(f"{origin} gives every gene a weight of 0.")
    highest, lowest = (by_gene["sign"].agg(end)[sizes.index].to_numpy() for end in ("max", "min"))
    signs = np.sign(highest + lowest).astype(int)
    if rows["sign"].any():
        unknown = int((signs == 0).sum())
        note(
            f"The signature has {counted(int((signs > 0).sum()), 'gene')} up and "
            f"{(signs < 0).sum():,} down{f', and {unknown:,} with no one sign' * bool(unknown)}."
        )
    shares = sizes.to_numpy(dtype=float)
    return Signature(pd.Index(genes).get_indexer(sizes.index), shares / shares.sum(), signs)


def _read(
    given: Any, known: list[str], source: str | None, condition: str | None, threshold: float | None
) -> pd.DataFrame:
    """Give a `size` and a `sign` by name. A name may repeat."""
    from_prediction = is_effects(given)
    if condition is not None and not from_prediction:
        raise InputError("--condition picks from a prediction. Give its folder, or drop it.")
    if is_network(given):
        return _targets(given, source, threshold)
    if source is not None:
        raise InputError("--source picks targets from a network. Give its edges.tsv, or drop it.")
    if from_prediction:
        weights = read_effects(given, condition, threshold)
    else:
        weights = read_signature(given, known)
    is_signed = from_prediction or weights.attrs.get("signed", False)
    return pd.DataFrame({"size": abs(weights), "sign": np.sign(weights) * is_signed})


def _targets(given: Any, source: str | None, threshold: float | None) -> pd.DataFrame:
    """Give what a rise in a regulator, or a network's perturbation, does to its targets."""
    network = Network.of(given)
    if threshold is None and "fdr" not in network.edges and _is_from_pgrn(given, network):
        raise InputError(
            "The scores of pgrn are no probabilities, and this network has no error rates. "
            "Infer it with --nulls 20, or choose a lowest score with --threshold."
        )
    scores, edges = network.targets_of(source, threshold), network.edges
    if source is None:
        source = edges.loc[edges["kind"] == "perturbation", "source"].iloc[0]
    name = match_name(source, list(edges["source"].unique()), what="regulator", origin="--source")
    note(f"Took {counted(len(scores), 'target')} of {name}, weighted by their scores.")
    signs = edges[edges["source"] == name].set_index("target")["sign"]
    return pd.DataFrame({"size": abs(scores), "sign": signs[scores.index]})


def _is_from_pgrn(source: Any, network: Network) -> bool:
    is_file = isinstance(source, str | os.PathLike) and Path(source).name == EDGES_FILE
    record = finished_run(Path(source).parent) if is_file else getattr(source, "record", {})
    return record.get("method") == "pgrn" or "stability" in network.edges

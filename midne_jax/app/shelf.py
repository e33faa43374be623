"""What a visitor has: their uploads and results, each of which later steps can take."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import midne_jax

MATRICES = {
    "expression": "Expression",
    "protein": "Protein",
    "methylation": "Methylation",
    "amplification": "Copy number, for gains",
    "deletion": "Copy number, for losses",
    "binary": "Events as 0 and 1",
}
KNOWLEDGE = {
    "drugs": "Drug targets",
    "signature": "Signature",
    "orthologues": "Orthologues",
    "gene_sets": "Gene sets",
    "annotations": "Annotations",
    "positions": "Gene positions",
}
MIDWAY = {
    "layer": "Layer",
    "drug_network": "Drug network",
    "similarity": "Similarity matrix",
    "embedding": "Embedding",
    "projection": "Map",
}
RESULTS = {
    "preprocessed": "Preprocessed matrix",
    "walk": "Walk",
    "clusters": "Clusters",
    "enrichment": "Enriched terms",
    "ranking": "Ranked drugs",
}
ROLES = MATRICES | KNOWLEDGE | MIDWAY | RESULTS


@dataclass
class Item:
    """An upload or a result. Only its name ever changes."""

    role: str
    name: str
    value: Any  # a table, or the path of a file or of a walk's folder
    size: str
    basis: str = ""  # the id of the item that it was made from
    figure: bytes | None = None  # a PNG
    is_demo: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))


def sized(role: str, name: str, table: Any, **more: Any) -> Item:
    """Make an item of a table, and say how large it is."""
    if role in ("layer", "drug_network"):
        size = f"{len(table):,} edges on {len({*table['source'], *table['target']}):,} nodes"
    elif role == "clusters":
        size = f"{table['cluster'].max():,} clusters of {len(table):,} nodes"
    elif role in ("embedding", "projection"):
        size = f"{len(table):,} nodes in {table.shape[1]:,} dimensions"
    else:
        size = f"{len(table):,} rows × {table.shape[1]:,} columns"
    return Item(role, name, table, size, **more)


def items_of_run(folder: Path) -> list[Item]:
    """Open a finished run. Its folder is only ever read."""
    study = midne_jax.Study(folder)
    name, items = study.folder.resolve().name, {}
    for file in sorted(study.folder.glob("layers/*.tsv")):
        if counts := study.record["layers"].get(file.stem):
            size = f"{counts['edges']:,} edges on {counts['genes']:,} nodes"
            items[file.name] = Item("layer", file.stem, file, size)
    items["walk"] = Item("walk", name, study.folder, study.record["summary"])
    for step in filter(study.has, ("embedding", "projection", "clusters", "enrichment", "drugs")):
        table = study.read(step).drop(columns="kind", errors="ignore")
        basis = items[study.record["steps"][step]["on"]].id
        items[step] = sized("ranking" if step == "drugs" else step, name, table, basis=basis)
    return list(items.values())

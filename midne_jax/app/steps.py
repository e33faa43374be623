"""The long steps, as the worker runs them. Each gives the items that it made."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

import midne_jax
import omicnets
from midne_jax.app.shelf import Item, sized

_EXAMPLE = {
    "expression.tsv": "expression",
    "protein.tsv": "protein",
    "methylation.tsv": "methylation",
    "copy_number.tsv": "amplification",
    "positions.tsv": "positions",
    "drug_targets.tsv": "drugs",
    "signature.tsv": "signature",
    "modules.gmt": "gene_sets",
}


def read_upload(role: str, path: Path) -> list[Item]:
    """Check a file now, and not in the middle of a later step."""
    name = path.name.removesuffix(".gz").rpartition(".")[0] or path.name
    if role in ("layer", "drug_network"):
        return [sized(role, name, midne_jax.filter_edges(path))]
    if role == "gene_sets":
        return [Item(role, name, path, f"{len(omicnets.read_gene_sets(path)):,} sets")]
    if role == "annotations":
        return [sized(role, name, _by_node(omicnets.read_table(path), path))]
    if role in ("embedding", "projection"):
        return [sized(role, name, _points(role, path))]
    if role == "drugs":
        return [sized(role, name, midne_jax.read_drug_targets(path))]
    is_matrix = role not in ("positions", "signature", "orthologues")
    table = omicnets.read_matrix(path) if is_matrix else omicnets.read_table(path)
    return [Item(role, name, path, sized(role, name, table).size)]


def _by_node(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    if table.shape[1] < 2 or table.columns.has_duplicates:
        raise omicnets.InputError(f"{path} needs names, and then a titled column for each note.")
    # A gene with several rows, as for several pathways, keeps them all.
    joined = table.groupby(table.columns[0]).agg(lambda cells: "; ".join(sorted({*cells} - {""})))
    return joined.rename_axis("node")


def _points(role: str, path: Path) -> pd.DataFrame:
    table = omicnets.read_matrix(path, skip=["kind"]).rename_axis("node")
    if table.shape[1] < 2 or table.isna().any(axis=None):
        raise omicnets.InputError(
            f"{path} needs each node's name and two or more numbers, in full."
        )
    places = range(table.shape[1])
    return table.set_axis(
        places if role == "embedding" else [f"dim{n + 1}" for n in places], axis=1
    )


def load_example(folder: Path) -> list[Item]:
    """Simulate the demo's cohort."""
    inputs = midne_jax.write_demo(folder).parent
    return [item for name, role in _EXAMPLE.items() for item in read_upload(role, inputs / name)]


def preprocess(matrix: Item, others: list[Item], **options: Any) -> list[Item]:
    """Give a matrix as a layer would test it."""
    genes = _shared_genes(matrix, others, options["features_in"])
    table = midne_jax.preprocess(matrix.value, kind=matrix.role, genes=genes, **options, quiet=True)  # type: ignore[arg-type]
    return [sized("preprocessed", matrix.name, table, basis=matrix.id)]


def infer_layer(matrix: Item, others: list[Item], **options: Any) -> list[Item]:
    """Link the genes of a matrix."""
    genes = _shared_genes(matrix, others, options["features_in"])
    edges = midne_jax.layer(matrix.value, kind=matrix.role, genes=genes, **options, quiet=True)  # type: ignore[arg-type]
    return [sized("layer", matrix.name, edges, basis=matrix.id)]


def _shared_genes(matrix: Item, others: list[Item], features_in: Any) -> list[str] | None:
    if not others:
        return None
    names = [
        omicnets.read_matrix(item.value, features_in=features_in, upright=True).index
        for item in [matrix, *others]
    ]
    shared = set.intersection(*(set(each.str.casefold()) for each in names))
    if not shared:
        raise omicnets.InputError("No gene is in every matrix. Name their genes alike.")
    return [name for name in names[0] if name.casefold() in shared]


def filter_layer(layer: Item, **options: Any) -> list[Item]:
    """Keep a range of weights."""
    edges = midne_jax.filter_edges(layer.value, **options)
    return [sized(layer.role, f"{layer.name} filtered", edges, basis=layer.id)]


def walk(layers: list[Item], folder: Path, **options: Any) -> list[Item]:
    """Walk from every node."""
    named = {layer.name: layer.value for layer in layers}
    found = midne_jax.walk(named, **options, out=folder, quiet=True)
    return [Item("walk", " + ".join(named), folder, found.record["summary"], layers[0].id)]


def embed(source: Item, **options: Any) -> list[Item]:
    """Embed a walk or a similarity matrix."""
    vectors = midne_jax.embed(_opened(source), **options, quiet=True)
    return [sized("embedding", source.name, vectors, basis=source.id)]


def project(source: Item, **options: Any) -> list[Item]:
    """Map an embedding or a walk."""
    places = midne_jax.project(_opened(source), **options)
    name = f"{options['method'].upper()} of {source.name}".replace("TSNE", "t-SNE", 1)
    return [sized("projection", name, places, basis=source.id)]


def cluster(source: Item, **options: Any) -> list[Item]:
    """Cluster an embedding, a walk or a map."""
    points, tree = _opened(source), None
    labels = midne_jax.cluster(points, **options, quiet=True).to_frame()
    if options["method"] == "hierarchical":
        tree = as_png(midne_jax.plots.plot_dendrogram(points))
    name = f"{options['method']} of {source.name}"
    return [sized("clusters", name, labels, basis=source.id, figure=tree)]


def enrich(
    name: str, groups: Any, background: list[str], libraries: list[Item], basis: str, **options: Any
) -> list[Item]:
    """Test clusters or a selection against some files of gene sets."""
    tables = [
        midne_jax.enrich(groups, background, gmt=library.value, **options, quiet=True).assign(
            library=library.name
        )
        for library in libraries
    ]
    terms = pd.concat([table for table in tables if len(table)] or tables[:1])
    terms = terms.sort_values(["cluster", "fdr"], kind="stable", ignore_index=True)
    return [sized("enrichment", name, terms, basis=basis)]


def rank_drugs(name: str, source: Item, genes: list[str] | Path) -> list[Item]:
    """Rank the drugs for a selection or a signature."""
    table = midne_jax.rank_drugs(_opened(source), genes, quiet=True)
    return [sized("ranking", name, table, basis=source.id)]


def as_png(figure: Any) -> bytes:
    """Draw a matplotlib figure."""
    figure.savefig(image := io.BytesIO(), format="png", dpi=140)
    return image.getvalue()


def _opened(item: Item) -> Any:
    if item.role == "walk":
        return midne_jax.Walk.load(item.value)
    return omicnets.read_matrix(item.value) if item.role == "similarity" else item.value

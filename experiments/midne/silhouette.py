"""The paper's figure 2: how close related genes lie in MiDNE, in MOFA and in the PPI network.

    pip install mofapy2
    python experiments/midne/silhouette.py [--dimensions N]

A gene's silhouette is (b - a) / max(a, b), for its mean distance a to the genes that it shares a
set with and b to the rest. All three are judged on the same genes.
"""

import contextlib
import io
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from sklearn.metrics import euclidean_distances

import midne_jax
from experiments.common import RESULTS, publish
from experiments.midne import brca
from omicnets.report.style import panel_grid, styled
from omicnets.runs.commands import jax_command

LIBRARIES = ("reactome", "go_bp", "go_cc", "go_mf")
FACTORS = 64


def mofa(genes: pd.Index) -> pd.DataFrame:
    """Factorise the omics with genes as MOFA's samples, so that each gene gets factors."""
    from mofapy2.run.entry_point import entry_point

    views = []
    for file in ("proteome.tsv.gz", "expression_subset_log.tsv.gz", "cnv_gistic.tsv.gz"):
        matrix = brca.table(file).set_index("gene").reindex(genes)
        views.append([matrix.sub(matrix.mean(axis=1), axis=0).to_numpy()])
    with contextlib.redirect_stdout(io.StringIO()):
        model = entry_point()
        model.set_data_options(scale_views=True)
        model.set_data_matrix(views, likelihoods=["gaussian"] * len(views))
        model.set_model_options(factors=FACTORS, spikeslab_weights=False)
        model.set_train_options(iter=30, seed=0)
        model.build()
        model.run()
    return pd.DataFrame(model.model.nodes["Z"].getExpectation(), genes)


def path_lengths(genes: pd.Index) -> pd.DataFrame:
    """Give the shortest paths among the genes that are in the main part of the PPI network."""
    ends, names = pd.factorize(brca.table("ppi_edges.tsv.gz").to_numpy().T.ravel())
    graph = sparse.csr_array((np.ones(len(ends) // 2), ends.reshape(2, -1)), (len(names),) * 2)
    part = connected_components(graph, directed=False)[1]
    kept = np.flatnonzero((part == np.bincount(part).argmax()) & pd.Index(names).isin(genes))
    lengths = shortest_path(graph, directed=False, unweighted=True, indices=kept)[:, kept]
    return pd.DataFrame(lengths, names[kept], names[kept])


def silhouettes(distances: np.ndarray, related: np.ndarray) -> np.ndarray:
    """Give each gene's silhouette."""
    near = (distances * related).sum(axis=1) / related.sum(axis=1)
    far = (distances * ~related).sum(axis=1) / ((~related).sum(axis=1) - 1)
    return (far - near) / np.maximum(near, far)


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw the spread of the silhouettes, for each library."""
    figure = panel_grid(len(LIBRARIES), columns=4, height=3.4, share=True)
    for axes, (library, rows) in zip(
        figure.axes, table.groupby("library", sort=False), strict=True
    ):
        spaces = rows.groupby("space", sort=False)["silhouette"].agg(list)
        axes.axhline(0, color="#8a90a0", linewidth=1)
        axes.boxplot(list(spaces), showfliers=False)
        axes.set_xticks(range(1, len(spaces) + 1), spaces.index)
        axes.set_title(library)
    figure.axes[0].set_ylabel("Silhouette")
    return figure


def main(dimensions: int = 128, out: Path = RESULTS) -> None:
    """Embed the four layers, and compare."""
    with jax_command():
        paths = path_lengths(pd.Index(brca.table("proteome.tsv.gz")["gene"]))
        spaces = {"MOFA": mofa(paths.index)}
        walk = midne_jax.walk(brca.four_layers(), drugs=brca.DRUGS, quiet=True)
        spaces = {"MiDNE": midne_jax.embed(walk, dimensions=dimensions), **spaces}
    tables = []
    for library in LIBRARIES:
        pairs = brca.related(library, list(paths.index))
        genes = pairs.index
        distances = {
            name: euclidean_distances(points.loc[genes]) for name, points in spaces.items()
        }
        for space, apart in (distances | {"PPI": paths.loc[genes, genes].to_numpy()}).items():
            found = silhouettes(apart, pairs.to_numpy())
            tables.append(
                pd.DataFrame(
                    {"library": library, "space": space, "gene": genes, "silhouette": found}
                )
            )
    table = pd.concat(tables)
    publish(out, "midne-silhouette", table, plot(table), by=["library", "space"])


if __name__ == "__main__":
    typer.run(main)

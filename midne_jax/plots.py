"""Figures of a study. Each function returns its figure."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from midne_jax.analysis.clusters import link, points_of
from midne_jax.random_walk.result import Walk
from omicnets.report.style import KIND_COLOURS, PAGE_WIDTH, panel_grid, series_colour, styled

_MOST_LABELLED = 60
_BRANCHES, _TILES = 60, 25


@styled
def plot_map(projection: pd.DataFrame, clusters: pd.Series | None = None) -> Figure:
    """Draw genes as dots, coloured and numbered by any clusters, and drugs as triangles.

    Returns
    -------
    matplotlib.figure.Figure
        The first two dimensions of the projection.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> places = pd.DataFrame({"dim1": [0, 1, 2, 9, 9], "dim2": [0, 1, 0, 8, 9]}, [*"abcde"])
    >>> figure = midne_jax.plots.plot_map(places, midne_jax.cluster(places, clusters=2))
    """
    figure = Figure(figsize=(PAGE_WIDTH, 7.5), layout="constrained")
    axes = figure.subplots()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    is_drug = np.asarray(projection.get("kind", pd.Series("gene", projection.index)) == "drug")
    x, y, size = projection["dim1"], projection["dim2"], np.clip(2e4 / len(projection), 1.5, 30)
    colours = np.tile(mpl.colors.to_rgb(KIND_COLOURS["gene"]), (len(x), 1))
    if clusters is not None:
        labels = clusters[projection.index].to_numpy()
        palette = mpl.colormaps["tab20"](np.r_[0:20:2, 1:20:2])[:, :3]
        colours = np.where(labels[:, None] > 0, palette[(labels - 1) % len(palette)], 0.85)
        middles = label_places(projection[["dim1", "dim2"]], labels)
        outline = [withStroke(linewidth=2.5, foreground="white")]
        for label, across, up in middles.loc[1:_MOST_LABELLED].itertuples():
            axes.text(
                across, up, label, ha="center", va="center", weight="bold", path_effects=outline
            )
    axes.scatter(x[~is_drug], y[~is_drug], size, colours[~is_drug], linewidths=0, label="gene")
    if is_drug.any():
        axes.scatter(
            x[is_drug], y[is_drug], 1.5 * size, "#222222", marker="^", linewidths=0, label="drug"
        )
        figure.legend(loc="outside lower center", ncols=2, markerscale=(30 / size) ** 0.5)
    return figure


def label_places(places: pd.DataFrame, clusters: np.ndarray) -> pd.DataFrame:
    """Give where each cluster is densest on two axes. Its centroid may lie in empty space."""
    tiles = ((places - places.min()) / (places.max() - places.min()) * _TILES).fillna(0).round()
    grouped = places.groupby([clusters, *tiles.to_numpy().T])
    return grouped.mean().loc[grouped.size().groupby(level=0).idxmax()].droplevel([1, 2])


@styled
def plot_layer(edges: pd.DataFrame) -> Figure:
    """Draw the histograms of a layer's weights and of its genes' degrees.

    Returns
    -------
    matplotlib.figure.Figure
        The two histograms, side by side.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "weight": [0.9, 0.2, -0.7]})
    >>> figure = midne_jax.plots.plot_layer(edges)
    """
    figure = panel_grid(2, columns=2, height=2.8)
    weights, degrees = figure.axes
    counts = pd.concat([edges["source"], edges["target"]]).value_counts()
    step = -(-counts.max() // 60)
    weights.hist(edges["weight"], 60, color=series_colour(0))
    degrees.hist(
        counts,
        (np.arange(0, counts.max() + 2 * step, step) - 0.5).tolist(),
        color=KIND_COLOURS["gene"],
    )
    weights.set(xlabel="Weight", ylabel="Edges", title=f"{len(edges):,} edges")
    degrees.set(xlabel="Edges of a gene", ylabel="Genes", title=f"{len(counts):,} genes")
    for axis in (weights.yaxis, degrees.yaxis, degrees.xaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


@styled
def plot_dendrogram(source: Walk | pd.DataFrame, seed: int = 0) -> Figure:
    """Draw the top of the tree that hierarchical clustering cuts, with each branch's nodes.

    Returns
    -------
    matplotlib.figure.Figure
        The last 60 branches of complete linkage.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> places = pd.DataFrame({"dim1": [0, 1, 2, 9, 9], "dim2": [0, 1, 0, 8, 9]}, [*"abcde"])
    >>> figure = midne_jax.plots.plot_dendrogram(places)
    """
    tree, leaf = link(points_of(source, seed).to_numpy(dtype=np.float32), seed)
    branches, in_leaf = hierarchy.to_tree(tree, rd=True)[1], np.bincount(leaf)
    figure = panel_grid(1, columns=1, height=3.5)
    hierarchy.dendrogram(
        tree,
        _BRANCHES,
        "lastp",
        color_threshold=0,
        above_threshold_color=series_colour(0),
        leaf_label_func=lambda at: f"{in_leaf[branches[at].pre_order()].sum():,}",
        leaf_rotation=90,
        leaf_font_size=8,
        ax=figure.axes[0],
    )
    figure.axes[0].set(xlabel="Nodes in each branch", ylabel="Height")
    return figure

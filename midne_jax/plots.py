"""Figures of a study. Each function returns its figure."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from omicnets.report.style import KIND_COLOURS, PAGE_WIDTH, styled

_MOST_LABELLED = 60


@styled
def plot_map(projection: pd.DataFrame, clusters: pd.Series | None = None) -> Figure:
    """Draw genes as dots, coloured and numbered by any clusters, and drugs as triangles."""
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
        middles = projection[["dim1", "dim2"]].groupby(labels).median()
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

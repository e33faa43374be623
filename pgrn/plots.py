"""Figures of a result. Each function returns its figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from omicnets.lineages.clusters import thinned
from omicnets.report.network_plots import plot_network as plot_network
from omicnets.report.style import panel_grid, series_colour, shortened, styled
from omicnets.timecourse.conditions import ONLY_CONDITION
from pgrn.findings import Findings

MOST_CONDITIONS = 3
_MOST_CELLS, _MOST_SERIES = 4_000, 6
_POINTS_ON_A_PATH = 12
_SHARE = "Share of the branch's cells"


@styled
def plot_cells(result: Findings) -> Figure:
    """Draw each condition's cells by pseudotime, with its branches, and against capture time.

    Returns
    -------
    matplotlib.figure.Figure
        The first three conditions, on their first two principal components.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pgrn
    >>> age = pd.Series(np.linspace(0, 1, 200))
    >>> cells = pd.DataFrame({"a": np.sin(9 * age), "b": np.sin(9 * age - 0.5), "c": age})
    >>> result = pgrn.infer(cells, pseudotime=age, nulls=2, resamples=0)
    >>> figure = pgrn.plots.plot_cells(result)
    """
    course, ordering = result.course, result.ordering
    conditions, columns = course.conditions[:MOST_CONDITIONS], 1 + (course.time is not None)
    figure = panel_grid(columns * len(conditions), columns=2 if columns == 2 else 3, height=3.4)
    if len(figure.axes) == 1:
        figure.set_figwidth(6)
    for number, condition in enumerate(conditions):
        ages = ordering.pseudotime[course.condition == condition]
        shown = thinned(ages.index.to_numpy(), _MOST_CELLS)
        age = ages.loc[shown].mean(axis=1)
        axes = figure.axes[columns * number]
        x, y = ordering.places[shown].T
        dots = axes.scatter(x, y, c=age, s=7, linewidths=0)
        figure.colorbar(dots, label="Pseudotime")
        for _, branch in ages.dropna(axis=1, how="all").items():
            order = branch.dropna().sort_values().index
            parts = np.array_split(ordering.places[order], min(_POINTS_ON_A_PATH, len(order)))
            path = np.array([part.mean(axis=0) for part in parts])
            axes.plot(*path.T, "-o", color="#d55e00", markevery=[0], linewidth=2)
        title = "" if condition == ONLY_CONDITION else shortened(condition)
        axes.set(xlabel="PC 1", ylabel="PC 2", xticks=[], yticks=[], title=title)
        if course.time is not None:
            times, capture = np.unique(course.time[shown], return_inverse=True)
            axes = figure.axes[columns * number + 1]
            spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(shown))
            axes.plot(capture + spread, age, ".", color=series_colour(0), markersize=3, alpha=0.4)
            ticks = thinned(np.arange(len(times)), 10)
            axes.set_xticks(ticks, [f"{time:g}" for time in times[ticks]])
            unit = f" ({course.time_unit})" if course.time_unit else ""
            axes.set(xlabel=f"Capture time{unit}", ylabel="Pseudotime")
    return figure


@styled
def plot_edges(result: Findings, edges: pd.DataFrame) -> Figure:
    """Draw the regulator and the target of each of a few edges along pseudotime.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each row of `edges`, with a colour for each branch.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pgrn
    >>> age = pd.Series(np.linspace(0, 1, 200))
    >>> cells = pd.DataFrame({"a": np.sin(9 * age), "b": np.sin(9 * age - 0.5), "c": age})
    >>> result = pgrn.infer(cells, pseudotime=age, nulls=2, resamples=0)
    >>> figure = pgrn.plots.plot_edges(result, result.network.top(2).edges)
    """
    figure = panel_grid(len(edges), columns=3, height=2.2, share=True)
    series = list(result.trends.groupby(level=[0, 1], sort=False))[:_MOST_SERIES]
    for axes, edge in zip(figure.axes, edges.itertuples(), strict=True):
        for number, (_, levels) in enumerate(series):
            shares, colour = levels.index.get_level_values(-1), series_colour(number)
            axes.plot(shares, levels[edge.source], color=colour, linestyle="--", linewidth=1)
            axes.plot(shares, levels[edge.target], color=colour)
        verb = {1: "activates", -1: "represses", 0: "to"}[edge.sign]
        axes.set(title=f"{shortened(edge.source, 14)} {verb} {shortened(edge.target, 14)}")
        axes.set(xticks=[0, 0.5, 1])
    figure.supxlabel(
        "Share of the course" if result.record["settings"]["bulk"] else _SHARE, fontsize="medium"
    )
    figure.supylabel("Level (standard deviations)", fontsize="medium")
    handles = [
        Line2D([], [], color="#444444", linestyle="--", linewidth=1, label="Regulator"),
        Line2D([], [], color="#444444", label="Target"),
    ]
    for number, (names, _) in enumerate(series if len(series) > 1 else []):
        label = ", ".join(shortened(name, 12) for name in names if name not in (ONLY_CONDITION, ""))
        handles.append(Line2D([], [], color=series_colour(number), linewidth=5, label=label))
    figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 5))
    return figure


@styled
def plot_error_rates(result: Findings) -> Figure:
    """Draw the false discovery rate and the mean stability of the best so many edges.

    Returns
    -------
    matplotlib.figure.Figure
        Each of the two curves that the run computed, against the number of edges kept.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pgrn
    >>> age = pd.Series(np.linspace(0, 1, 200))
    >>> cells = pd.DataFrame({"a": np.sin(9 * age), "b": np.sin(9 * age - 0.5), "c": age})
    >>> result = pgrn.infer(cells, pseudotime=age, nulls=2, resamples=0)
    >>> figure = pgrn.plots.plot_error_rates(result)
    """
    edges = result.network.new().edges
    ranks = np.unique(np.geomspace(1, len(edges), 300).round().astype(int))
    figure = panel_grid(1, columns=1, height=2.6)
    axes = figure.axes[0]
    curves = {}
    if "fdr" in edges:
        curves["False discovery rate"] = edges["fdr"].to_numpy()[ranks - 1]
    if "stability" in edges:
        curves["Mean stability"] = edges["stability"].to_numpy().cumsum()[ranks - 1] / ranks
    for number, (label, curve) in enumerate(curves.items()):
        axes.plot(np.log10(ranks), curve, color=series_colour(1 - number), label=label)
    powers = range(len(str(len(edges))))
    axes.set_xticks(powers, [f"{10**power:,}" for power in powers])
    axes.set(xlabel="Edges kept, best first", ylim=(-0.02, 1.02))
    figure.legend(loc="outside upper center", ncols=2)
    return figure

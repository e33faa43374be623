"""Figures of any network."""

from collections.abc import Collection

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from omicnets.network.table import Network
from omicnets.report.style import KIND_COLOURS, PAGE_WIDTH, panel_grid, shortened, styled

_EFFECTS = {
    1: ("activates", "#2b6cb0", "-|>,head_length=0.7,head_width=0.3"),
    -1: ("represses", "#c53030", "|-|,widthA=0,widthB=0.4"),
    0: ("sign unknown", "#808080", "->"),
}
_MARKERS = {"gene": "o", "metabolite": "D", "perturbation": "s"}
_MOST_ON_A_CIRCLE = 16
_MOST_LABELLED = 80  # past this many nodes, only hubs are named
_MOST_ON_A_LINEAR_AXIS = 200
_GAP = (1.3, 0.8)  # between the parts of a network, in edge lengths

Places = dict[str, np.ndarray]


@styled
def plot_network(network: Network, mark: Collection[str] = ()) -> Figure:
    """Draw every edge of a network, so threshold it first, with these names in bold.

    Wider edges score higher. In a large network, larger nodes have more edges.

    Returns
    -------
    matplotlib.figure.Figure
        The network, with edges coloured by sign and nodes shaped by kind.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> figure = plot_network(omicnets.Network.load(edges).threshold(0.5), mark=["a"])
    """
    edges = network.edges
    graph = nx.Graph(list(zip(edges["source"], edges["target"], strict=True)))
    small = len(graph) <= _MOST_ON_A_CIRCLE
    size = (7, 6) if small else (PAGE_WIDTH, min(5 + len(graph) / 20, 10))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15 if small else 0.04)
    axes.set_axis_off()
    if edges.empty:
        return figure
    kinds = {name: kind if kind in _MARKERS else "gene" for name, kind in network.kinds().items()}
    places = _around_a_circle(graph) if small else _packed_components(graph)
    radius = 11 if small else float(np.clip(50 / np.sqrt(len(graph)), 2, 8))  # in points
    typical = np.median([degree for _, degree in graph.degree])
    radii = {
        n: radius * (1 if small else np.clip(d / typical, 0.5, 9) ** 0.4) for n, d in graph.degree
    }
    _draw_edges(axes, edges, places, radii)
    for kind, marker in _MARKERS.items():
        if members := [name for name in graph if kinds[name] == kind]:
            x, y = np.transpose([places[name] for name in members])
            widths = np.array([radii[name] for name in members]) * (2 if kind == "gene" else 1.7)
            axes.scatter(
                x, y, widths**2, KIND_COLOURS[kind], marker=marker, zorder=2, clip_on=False
            )
    hubs = sorted(graph, key=lambda name: -graph.degree[name])
    names = list(dict.fromkeys([*filter(graph.has_node, mark), *hubs]))
    for name in names if len(names) <= _MOST_LABELLED else _with_room(names, places):
        outward = places[name] if small else np.array([0, 1])
        offset, bold = outward * (radii[name] + 1 + 3 * small), name in mark
        _label(axes, name, places[name], offset, 12 if small or bold else 8, bold)
    handles = [
        Line2D([], [], marker=marker, color=KIND_COLOURS[kind], linestyle="", label=kind)
        for kind, marker in _MARKERS.items()
        if kind in kinds.values()
    ] + [
        Line2D([], [], color=colour, linewidth=2, label=label)
        for sign, (label, colour, _) in _EFFECTS.items()
        if (edges["sign"] == sign).any()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def _with_room(names: list[str], places: Places) -> list[str]:
    """Take the first names whose labels would not cover an earlier one."""
    room, chosen = (
        np.ptp(list(places.values()), axis=0).max() * np.array([0.06, 0.025]),
        list[str](),
    )
    for name in names:
        if not any((abs(places[name] - places[other]) < room).all() for other in chosen):
            chosen.append(name)
    return chosen[: _MOST_LABELLED // 2]


def _draw_edges(axes: Axes, edges: pd.DataFrame, places: Places, radii: dict[str, float]) -> None:
    radius = float(np.median(list(radii.values())))
    strength = (edges["score"] / max(edges["score"].quantile(0.85), 1e-12)).clip(0, 1)
    for edge, share in zip(edges.itertuples(), strength, strict=True):
        _, colour, tip = _EFFECTS[edge.sign]
        arrow = FancyArrowPatch(
            tuple(places[edge.source]),
            tuple(places[edge.target]),
            arrowstyle=tip,
            connectionstyle="arc3,rad=0.16",
            mutation_scale=3 + 1.2 * radius,
            shrinkA=radii[edge.source],
            shrinkB=radii[edge.target] + 0.4 * radius,
            color=colour,
            linewidth=0.4 + radius / 5 * share**2,
            alpha=0.35 + 0.6 * share,
            in_layout=False,
        )
        axes.add_artist(arrow)


def _label(
    axes: Axes, name: str, place: np.ndarray, offset: np.ndarray, size: float, bold: bool
) -> None:
    across, up = np.sign(np.round(offset / np.hypot(*offset))).astype(int)
    axes.annotate(
        shortened(name, 18),
        tuple(place),
        tuple(offset),
        textcoords="offset points",
        ha=("center", "left", "right")[across],
        va=("center", "bottom", "top")[up],
        fontsize=size,
        fontweight="bold" if bold else "normal",
        path_effects=[withStroke(linewidth=2.5, foreground="white")],
    )


def _around_a_circle(graph: nx.Graph) -> Places:
    """Place nodes on a circle, where labels cannot collide, with neighbours close together."""
    order = list(nx.dfs_preorder_nodes(graph))
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(order)) / len(order)
    return dict(zip(order, np.c_[np.cos(angles), np.sin(angles)], strict=True))


def _packed_components(graph: nx.Graph) -> Places:
    """Lay out each connected part with edges about 1 long, and set the parts in rows by size."""
    parts = []
    for members in sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True):
        part = nx.Graph()
        part.add_nodes_from(members)
        part.add_edges_from(graph.edges(members))
        layout = nx.kamada_kawai_layout(part)
        unit = np.mean([np.hypot(*(layout[a] - layout[b])) for a, b in part.edges])
        points = np.array([layout[name] for name in members]) / unit
        parts.append((members, points - points.min(axis=0), np.ptp(points, axis=0) + _GAP))
    width = 1.35 * np.sqrt(sum(box.prod() for _, _, box in parts))
    places: Places = {}
    x = y = row_height = 0.0
    for members, points, box in parts:
        if x and x + box[0] > width:
            x, y, row_height = 0.0, y + row_height, 0.0
        places.update(zip(members, (points + np.array([x, y])) * [1, -1], strict=True))
        x, row_height = x + box[0], max(row_height, box[1])
    return places


@styled
def plot_scores(network: Network, threshold: float = 0.5) -> Figure:
    """Draw the histogram of edge probabilities for each kind of source.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each kind of source, with a line at the `threshold`.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> figure = plot_scores(omicnets.Network.load(edges))
    """
    kinds = [kind for kind in KIND_COLOURS if (network.edges["kind"] == kind).any()]
    figure = panel_grid(len(kinds), columns=3, height=2.5)
    for axes, kind in zip(figure.axes, kinds, strict=True):
        scores = network.edges["score"][network.edges["kind"] == kind]
        many = len(scores) > _MOST_ON_A_LINEAR_AXIS
        axes.hist(scores, 20, range=(0, 1), color=KIND_COLOURS[kind], edgecolor="white", log=many)
        axes.axvline(threshold, color="#444444", linestyle="--", linewidth=1)
        axes.set(
            title=f"From {kind}s", xlabel="Probability", ylabel="Edges" + " (log scale)" * many
        )
        if many:
            axes.set_ylim(bottom=0.6)
        else:
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.minorticks_off()
    return figure

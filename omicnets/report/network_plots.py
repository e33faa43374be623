"""Figures of any network."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import StrMethodFormatter

from omicnets.network import Network
from omicnets.report.style import KIND_COLOURS, panel_grid, shortened, styled

_EFFECTS = {
    1: ("activates", "#2b6cb0", "-|>,head_length=0.7,head_width=0.3"),
    -1: ("represses", "#c53030", "|-|,widthA=0,widthB=0.4"),
    0: ("sign unknown", "#808080", "->"),
}
_MARKERS = {"gene": "o", "metabolite": "D", "perturbation": "s"}


@styled
def plot_network(network: Network) -> Figure:
    """Draw every edge of a network, so threshold it first. Wider edges score higher."""
    edges = network.edges
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()
    if edges.empty:
        return figure
    kinds = dict.fromkeys(edges["target"], "gene")
    kinds |= {s: k for s, k in zip(edges["source"], edges["kind"], strict=True) if k in _MARKERS}
    places = _around_a_circle(edges)
    radius = float(np.clip(170 / len(places), 3.5, 11))  # in points
    for name, place in places.items():
        _draw_node(axes, name, kinds.get(name, "gene"), place, radius, crowded=len(places) > 16)
    strength = (edges["score"] / max(edges["score"].max(), 1e-12)).clip(0, 1)
    for source, target, sign, share in zip(
        edges["source"], edges["target"], edges["sign"], strength, strict=True
    ):
        _, colour, tip = _EFFECTS[sign]
        arrow = FancyArrowPatch(
            tuple(places[source]),
            tuple(places[target]),
            arrowstyle=tip,
            connectionstyle="arc3,rad=0.16",
            mutation_scale=5 + radius,
            shrinkA=radius + 1,
            shrinkB=radius + 4,
            color=colour,
            linewidth=0.4 + radius / 5 * share**2,
            alpha=0.35 + 0.6 * share,
        )
        axes.add_patch(arrow)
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


def _around_a_circle(edges: pd.DataFrame) -> dict[str, np.ndarray]:
    """Place nodes on a circle, where labels cannot collide, with neighbours close together."""
    graph = nx.Graph(zip(edges["source"], edges["target"], strict=True))
    order = list(nx.dfs_preorder_nodes(graph))
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(order)) / len(order)
    return dict(zip(order, np.c_[np.cos(angles), np.sin(angles)], strict=True))


def _draw_node(
    axes: Axes, name: str, kind: str, place: np.ndarray, radius: float, *, crowded: bool
) -> None:
    size = radius * (2 if kind == "gene" else 1.6)
    axes.plot(*place, marker=_MARKERS[kind], markersize=size, color=KIND_COLOURS[kind])
    on_left = place[0] < -1e-6
    if crowded:
        angle = np.degrees(np.arctan2(place[1], place[0])) + 180 * on_left
        text = {"rotation": angle, "rotation_mode": "anchor", "fontsize": 8, "va": "center"}
        text["ha"] = "right" if on_left else "left"
    else:
        text = {
            "fontsize": 12,
            "va": "bottom" if place[1] > 0.5 else "top" if place[1] < -0.5 else "center",
        }
        text["ha"] = "center" if abs(place[0]) < 0.1 else "right" if on_left else "left"
    offset = tuple(place * (radius + 4))
    axes.annotate(shortened(name, 18), tuple(place), offset, textcoords="offset points", **text)


@styled
def plot_scores(network: Network, threshold: float) -> Figure:
    """Draw the histogram of edge probabilities for each kind of source."""
    kinds = [kind for kind in KIND_COLOURS if (network.edges["kind"] == kind).any()]
    figure = panel_grid(len(kinds), columns=3, height=2.5)
    for axes, kind in zip(figure.axes, kinds, strict=True):
        scores = network.edges["score"][network.edges["kind"] == kind]
        axes.hist(scores, 20, (0, 1), color=KIND_COLOURS[kind], edgecolor="white", log=True)
        axes.axvline(threshold, color="#444444", linestyle="--", linewidth=1)
        axes.set(title=f"From {kind}s", xlabel="Probability", ylabel="Edges (log scale)")
        axes.set_ylim(0.6, max(12, 1.3 * len(scores)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.minorticks_off()
    return figure

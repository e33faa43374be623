"""The map, as plotly.js takes it. It reads some tags in any text, so all names are escaped."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd

import midne_jax

# Tableau's colours without their greys, which mark the nodes that have no value.
PALETTE = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22"]
PALETTE += ["#17becf", "#aec7e8", "#ffbb78", "#98df8a", "#ff9896", "#c5b0d5", "#c49c94", "#9edae5"]
_GREY = "#c8ccd4"
_SYMBOLS = ["circle", "triangle-up", "square", "diamond", "cross", "star"]
_FEWEST_FOR_WEBGL = 2_000
_MOST_LEVELS = 8  # more distinct numbers than this are a scale, and not classes
_MOST_LABELS, _DENSITY_BINS = 60, 50


def as_text(name: object) -> str:
    """Escape a name."""
    return escape(str(name), quote=False)


def draw_map(
    places: pd.DataFrame,
    colour: pd.Series,
    shape: pd.Series,
    *,
    labels: Mapping[Any, str] | None,
    density_of: pd.Index | None,
) -> dict[str, Any]:
    """Draw two columns of places, by a colour and a shape for each node, of which "" is none.

    With `labels`, the colours are clusters, and are named on the map and not in a legend.
    """
    x, y = (places.iloc[:, at].to_numpy(float).round(4) for at in (0, 1))
    size = float(np.clip(220 / np.sqrt(len(x)), 3.5, 9))
    marker, values, legend = _colouring(colour, is_clusters=labels is not None)
    notes = zip(places.index, colour, shape, strict=True)
    text = np.array(["<br>".join(map(as_text, dict.fromkeys(filter(None, n)))) for n in notes])
    commonest = shape.value_counts().index[: len(_SYMBOLS) - 1]
    shape, traces = shape.where(shape.isin(commonest), "other"), []
    if density_of is not None:
        among = places.index.isin(density_of)
        scale = [[0, "rgba(255,255,255,0)"], [1, "rgba(43,108,176,0.75)"]]
        style = {"colorscale": scale, "showscale": False, "hoverinfo": "skip", "line": {"width": 0}}
        style |= {"nbinsx": _DENSITY_BINS, "nbinsy": _DENSITY_BINS}
        traces.append({"type": "histogram2dcontour", "x": x[among], "y": y[among], **style})
    for symbol, name in zip(_SYMBOLS, dict.fromkeys([*commonest, *shape]), strict=False):
        rows = np.flatnonzero(shape == name)
        own = marker | {
            "symbol": symbol,
            "color": values[rows],
            "size": size * (1 + (symbol != "circle") / 3),
        }
        own["showscale"] = "colorbar" in marker and symbol == "circle"
        kind = "scattergl" if len(x) >= _FEWEST_FOR_WEBGL else "scatter"
        points = {"type": kind, "x": x[rows], "y": y[rows], "text": text[rows], "customdata": rows}
        traces.append(
            points | {"mode": "markers", "marker": own, "hoverinfo": "text", "showlegend": False}
        )
        if same := [key for key in legend if key["name"] == as_text(name) and shape.equals(colour)]:
            same[0]["marker"]["symbol"] = symbol
        elif shape.nunique() > 1:
            legend.append(_key(name or "none", {"symbol": symbol, "color": "#555b69"}))
    axis = {"showgrid": False, "zeroline": False, "showticklabels": False, "ticks": ""}
    titles = [{"text": title.replace("dim", "Component ")} for title in places]
    layout = {
        "xaxis": axis | {"title": titles[0]},
        "yaxis": axis | {"title": titles[1], "scaleanchor": "x"},
        "annotations": _annotations(x, y, colour, labels or {}),
        "margin": {"l": 30, "r": 10, "t": 30, "b": 30},
        "legend": {"orientation": "h", "y": -0.05, "itemclick": False, "itemdoubleclick": False},
        "dragmode": "lasso",
        "hovermode": "closest",
    }
    return {"data": [*map(_plain, traces + legend)], "layout": layout}


def _colouring(
    colour: pd.Series, *, is_clusters: bool
) -> tuple[dict[str, Any], np.ndarray, list[Any]]:
    """Give the marker's scale, each node's place on it, and the legend."""
    numbers = pd.to_numeric(colour, errors="coerce").replace([np.inf, -np.inf], np.nan)
    is_scale = numbers.nunique() > _MOST_LEVELS and numbers.count() > 0.9 * (colour != "").sum()
    if is_scale and not is_clusters:
        bar = {"title": {"text": as_text(colour.name)}, "thickness": 12, "len": 0.6}
        ends = {"cmin": numbers.min(), "cmax": numbers.max()}
        values = numbers.astype(object).where(numbers.notna(), _GREY).to_numpy()
        return {"colorscale": "Viridis", "colorbar": bar, **ends}, values, []
    if is_clusters:
        codes, names = np.where(numbers > 0, (numbers - 1) % len(PALETTE), -1), []
    else:
        names = list(colour[colour != ""].value_counts().index[: len(PALETTE)])
        codes = pd.Index(names).get_indexer(colour)
    scale = [[at / len(PALETTE), shade] for at, shade in enumerate([_GREY, *PALETTE])]
    legend = [_key(name, {"color": shade}) for name, shade in zip(names, PALETTE, strict=False)]
    legend += [_key("other or none", {"color": _GREY})] * bool(names and (codes < 0).any())
    return {"colorscale": scale, "cmin": -1, "cmax": len(PALETTE) - 1}, codes.astype(int), legend


def _key(name: str, marker: dict[str, Any]) -> dict[str, Any]:
    """Make an entry of the legend."""
    nowhere = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    return nowhere | {
        "name": as_text(name[:30]),
        "marker": marker | {"size": 9},
        "showlegend": True,
    }


def _annotations(
    x: np.ndarray, y: np.ndarray, clusters: pd.Series, labels: Mapping[Any, str]
) -> list[dict[str, Any]]:
    """Name the largest clusters: by term, by number or not at all, as there is room."""
    middles = midne_jax.plots.label_places(pd.DataFrame({"x": x, "y": y}), clusters.to_numpy())
    style = {"showarrow": False, "yshift": 18, "bgcolor": "#ffffffc0", "font": {"size": 11}}
    letter, annotations = max(np.ptp(x), np.ptp(y)) * np.array([0.011, 0.035]), []
    placed: list[tuple[np.ndarray, np.ndarray]] = []
    for label in [label for label in labels if label in middles.index][:_MOST_LABELS]:
        place, term = middles.loc[label].to_numpy(), labels[label]
        for words in (term if len(term) <= 26 else term[:25] + "…", ""):
            size = letter * [len(words) + 4, 1]
            if not any((abs(place - at) < (size + other) / 2).all() for at, other in placed):
                text = f"<b>{label}</b> {as_text(words)}"
                annotations.append({"x": place[0], "y": place[1], "text": text, **style})
                placed.append((place, size))
                break
    return annotations


def _plain(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _plain(value) for key, value in item.items()}
    return item.tolist() if isinstance(item, np.ndarray | np.generic) else item

"""Step 5: the map, with its panels beside it."""

import pandas as pd
from shiny import reactive, ui

from midne_jax.app.figure import as_text, draw_map
from midne_jax.app.pages import groups, neighbours, selection
from midne_jax.app.scene import Scene
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import fields, hint, link, picker

_PANELS = {"Search": neighbours, "Selection": selection, "Clusters": groups}
_BUILT_IN = {"cluster": "Cluster", "kind": "Gene or drug", "": "Nothing"}


def page() -> ui.Tag:
    """Lay out the page."""
    densities = {"": "None", "all": "Of all nodes", "selection": "Of the selection"}
    appearance = fields(
        picker("view_map", "Map"),
        picker("view_walk", "Walk"),
        picker("view_clusters", "Clusters"),
        ui.input_select("view_density", "Density", densities),
        ui.input_select("view_colour", "Colour by", _BUILT_IN),
        ui.input_select("view_shape", "Shape by", _BUILT_IN, selected="kind"),
        ui.input_select("view_x", "Across", ["dim1"]),
        ui.input_select("view_y", "Up", ["dim2"]),
    )
    panels = [ui.nav_panel(title, module.page()) for title, module in _PANELS.items()]
    save = ui.tags.button("Download the plot", type="button", id="save-map", class_="link")
    return ui.div(
        ui.div(ui.output_ui("map_hint"), ui.div(id="map"), save, class_="step"),
        ui.div(
            ui.navset_underline(*panels, ui.nav_panel("View", appearance), id="panel"),
            class_="step",
        ),
        class_="explorer",
    )


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    scene, given = Scene(visit), visit.input
    visit.picker("view_map", "projection")
    visit.picker("view_walk", "walk")
    visit.picker("view_clusters", "clusters")
    for panel in _PANELS.values():
        panel.connect(scene)

    def offer(name: str, choices: dict[str, str], default: str) -> None:
        with reactive.isolate():
            held = given[name]()
        ui.update_select(name, choices=choices, selected=held if held in choices else default)

    @reactive.effect
    def _offer_choices() -> None:
        columns = _BUILT_IN | {title: title for title in scene.annotations()}
        offer("view_colour", columns, "cluster")
        offer("view_shape", columns, "kind")
        if item := visit.chosen("view_map"):
            axes = {title: title.replace("dim", "Component ") for title in item.value}
            offer("view_x", axes, "dim1")
            offer("view_y", axes, "dim2")

    @reactive.calc
    def places() -> pd.DataFrame | None:
        item, axes = visit.chosen("view_map"), [given.view_x(), given.view_y()]
        return item and item.value[axes if set(axes) <= set(item.value) else ["dim1", "dim2"]]

    def values(title: str, nodes: pd.Index) -> pd.Series:
        if title == "cluster":
            return scene.clusters().reindex(nodes, fill_value=0)
        column = (scene.annotations() | {"kind": scene.kinds(nodes)}).get(
            title, pd.Series(dtype=str)
        )
        folded = column.groupby(column.index.astype(str).str.casefold()).first()
        exact = column.reindex(nodes)
        return exact.where(
            exact.notna(), folded.reindex(nodes.str.casefold(), fill_value="").to_numpy()
        )

    @reactive.effect
    async def _draw() -> None:
        figure: dict[str, object] = {
            "data": [],
            "layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}},
        }
        if (shown := places()) is not None:
            nodes, density = shown.index, given.view_density()
            figure = draw_map(
                shown,
                values(given.view_colour(), nodes),
                values(given.view_shape(), nodes).astype(str),
                labels=scene.labels() if given.view_colour() == "cluster" else None,
                density_of=pd.Index(scene.selection()[1])
                if density == "selection"
                else nodes
                if density
                else None,
            )
        view = f"{given.view_map()} {given.view_x()} {given.view_y()}"  # a change resets the zoom
        await visit.session.send_custom_message("map", figure | {"view": view})

    @reactive.effect
    async def _mark() -> None:
        if (shown := places()) is None:
            return
        marks = {"selection": scene.selection()[1], "near": scene.near(), "focus": [scene.focus()]}
        points = {name: shown[shown.index.isin(nodes)] for name, nodes in marks.items()}
        message = {
            name: {
                "x": p.iloc[:, 0].tolist(),
                "y": p.iloc[:, 1].tolist(),
                "text": [*map(as_text, p.index)],
            }
            for name, p in points.items()
        }
        await visit.session.send_custom_message("marks", message)  # type: ignore[arg-type]

    @visit.view
    def map_hint() -> ui.Tag:
        item = scene.map()
        text = f"{item.name}: {len(item.value):,} nodes. Click, draw a lasso, or scroll to zoom."
        return ui.div(hint(text), link("Start from your own data", "go", "1 Data"), class_="spread")

    @visit.on("lasso")
    def _lasso() -> None:
        scene.select("The lasso", scene.map().value.index[list(given.lasso())])
        ui.update_navset("panel", "Selection")

    @visit.on("point")
    def _point() -> None:
        scene.focus.set(scene.map().value.index[given.point()])
        ui.update_navset("panel", "Search")

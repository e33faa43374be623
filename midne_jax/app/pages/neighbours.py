"""The explorer's search: a node's neighbours, and the layers that each rests on."""

import re
from typing import Any

import pandas as pd
from shiny import reactive, ui

import midne_jax
from midne_jax.app.figure import PALETTE
from midne_jax.app.scene import Scene, search
from midne_jax.app.widgets import hint, link, plain_table

_SUGGESTIONS, _GENES, _DRUGS = 10, 12, 6
_TYPED: dict[str, Any] = {"width": "100%", "autocomplete": "off"}


def page() -> ui.TagList:
    """Lay out the panel."""
    return ui.TagList(
        ui.input_text("search", None, placeholder="A gene or a drug", **_TYPED),
        ui.output_ui("suggestions"),
        ui.output_ui("about"),
        ui.panel_conditional(
            "output.nearest",
            ui.input_text("other", None, placeholder="Explain its link to another", **_TYPED),
            ui.output_ui("explanation"),
        ),
        ui.output_ui("nearest"),
        ui.panel_conditional(
            "output.nearest",
            ui.download_button("neighbours_download", "Download CSV", class_="btn-sm"),
        ),
    )


def connect(scene: Scene) -> None:
    """Register the outputs and the event handlers."""
    visit = scene.visit

    def walk() -> midne_jax.Walk:
        return visit.workspace.walks[scene.walk().id]

    found = reactive.calc(lambda: search(visit.input.search(), scene.nodes(), _SUGGESTIONS))
    table = reactive.calc(lambda: walk().neighbours(scene.focus(), genes=_GENES, drugs=_DRUGS))
    visit.download("neighbours", table)
    visit.on("node")(lambda: scene.focus.set(visit.input.node()))
    visit.on("why")(lambda: ui.update_text("other", value=visit.input.why()))

    @visit.on("search")
    def _follow_a_whole_name() -> None:
        if found() and found()[0].casefold() == visit.input.search().strip().casefold():
            scene.focus.set(found()[0])

    @visit.view
    def suggestions() -> ui.Tag:
        if found() or not visit.input.search().strip():
            return ui.div(
                *(link(name, "node", name, "chip") for name in found() if name != scene.focus())
            )
        return hint("No gene or drug has that in its name.")

    @visit.view
    def about() -> ui.Tag | ui.TagList:
        if not (node := scene.focus()):
            return hint("Type a name, or click a point, to see its nearest genes and drugs.")
        parts: list[Any] = [scene.kinds(pd.Index([node])).iloc[0].capitalize()]
        if label := scene.clusters().get(node, 0):
            term = scene.labels()[label]
            parts += [
                " in ",
                link(f"cluster {label}", "clusters", str(label)),
                term and f": {term}",
            ]
        return ui.TagList(ui.h2(node), ui.p(*parts, class_="hint"))

    @visit.view
    def nearest() -> ui.TagList | None:
        scene.near.set([])
        if not scene.focus():
            return None
        scene.near.set(list(table()["node"]))
        rows = [
            [
                link(row["node"], "node", row["node"]),
                f"{row['score']:.2g}",
                _shares(row),
                link("why", "why", row["node"]),
            ]
            for _, row in table().iterrows()
        ]
        return ui.TagList(
            _legend(_layers_in(table().columns)),
            plain_table(["Neighbour", "Score", "Each layer's share", ""], rows),
        )

    @visit.view
    def explanation() -> ui.Tag | None:
        if not scene.focus() or not (other := visit.input.other().strip()):
            return None
        pair = walk().explain(scene.focus(), other)
        rows = [
            [
                f"{row['seed']} → {row['node']}",
                f"{row['score']:.2g}",
                f"{row['rank']:,}",
                _shares(row, words=True),
            ]
            for _, row in pair.iterrows()
        ]
        paths = [ui.tags.li(path) for path in re.split(r"(?<=%\)); ", pair["paths"][0]) if path]
        return ui.div(
            plain_table(["Walk", "Score", "Rank", "Each layer's share"], rows),
            [hint("The strongest paths:"), ui.tags.ul(*paths)] if paths else None,
        )


def _shares(row: pd.Series, *, words: bool = False) -> ui.Tag:
    """Draw the layers' shares of the edges crossed as one bar."""
    shares = row[row.index.str.startswith("share_")].set_axis(_layers_in(row.index))
    if shares.isna().any():
        return ui.span("not reached", class_="hint")
    texts = {name: f"{name} {share:.0%}" for name, share in shares.items()}
    parts = [
        ui.span(
            style=f"width: {share:.1%}; background: {PALETTE[at % len(PALETTE)]}", title=texts[name]
        )
        for at, (name, share) in enumerate(shares.items())
    ]
    largest = shares[shares >= 0.005].sort_values(ascending=False).index
    return ui.div(
        ui.div(*parts, class_="shares"), ", ".join(map(texts.__getitem__, largest)) * words
    )


def _layers_in(titles: pd.Index) -> list[str]:
    return [title.removeprefix("share_") for title in titles if title.startswith("share_")]


def _legend(layers: list[str]) -> ui.Tag:
    keys = [
        ui.span(ui.tags.i(style=f"background: {PALETTE[at % len(PALETTE)]}"), name)
        for at, name in enumerate(layers)
    ]
    return ui.div(*keys, class_="keys")

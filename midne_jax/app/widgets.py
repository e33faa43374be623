"""Pieces of pages. Users' text is always a child or an attribute of a tag, and so stays text."""

import base64
from collections.abc import Iterable, Sequence
from typing import Any

from shiny import ui

from midne_jax.app.shelf import ROLES, Item


def step(title: str, text: str, *controls: Any) -> ui.Tag:
    """Make a card for one thing to do."""
    return ui.div(ui.h2(title), hint(text), *controls, class_="step")


def hint(text: str) -> ui.Tag:
    """Explain something in passing."""
    return ui.p(text, class_="hint")


def fields(*controls: Any) -> ui.Tag:
    """Set controls side by side."""
    return ui.div(*controls, class_="fields")


def more(*controls: Any) -> ui.Tag:
    """Fold away the controls that most can leave alone."""
    return ui.tags.details(ui.tags.summary("More options"), fields(*controls))


def run(name: str, label: str) -> ui.Tag:
    """Make a step's main button."""
    return ui.input_action_button(name, label, class_="btn-primary")


def number(name: str, label: str, value: float | None = None, step: float | None = None) -> ui.Tag:
    """Make a box for a number, which the server hears of before any click that follows."""
    return ui.input_numeric(name, label, value, step=step, update_on="blur")  # type: ignore[arg-type]


def picker(name: str, label: str) -> ui.Tag:
    """Make a list for `Visit.picker` to fill."""
    return ui.input_select(name, label, [])


def link(label: Any, event: str, value: str, style: str = "link") -> ui.Tag:
    """Make a button that sends a value to an input."""
    return ui.tags.button(label, type="button", class_=style, data_event=event, data_value=value)


def onward(label: str, page: str) -> ui.Tag:
    """Point to the next page."""
    return ui.div(link(f"{label} →", "go", page, "btn btn-outline-primary"), class_="onward")


def table(name: str) -> ui.Tag:
    """Make room for `Visit.table`."""
    download = ui.download_button(f"{name}_download", "Download CSV", class_="btn-sm")
    return ui.div(ui.output_data_frame(name), download, class_="data-table")


def plain_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> ui.Tag:
    """Lay out a short table, whose cells may be tags."""
    return ui.tags.table(
        ui.tags.thead(ui.tags.tr(*map(ui.tags.th, header))),
        ui.tags.tbody(*(ui.tags.tr(*map(ui.tags.td, row)) for row in rows)),
        class_="table table-sm",
    )


def picture(png: bytes, name: str) -> ui.Tag:
    """Show a figure, with a link to save it."""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    save = ui.a("Download the plot", href=source, download=f"{name}.png")
    return ui.div(ui.img(src=source, alt=name, class_="img-fluid"), ui.div(save))


def shelf_table(items: Sequence[Item]) -> ui.Tag:
    """List items, each with what can be done to it."""
    if not items:
        return hint("Nothing yet.")
    rows = []
    for item in items:
        actions = ui.span(
            ui.a("Download", href=f"download/{item.id}", download=""),
            link("Rename", "rename", item.id),
            link("Delete", "delete", item.id),
            class_="actions",
        )
        rows.append([item.name, ROLES[item.role], item.size, actions])
    return plain_table(["Name", "What", "Size", ""], rows)

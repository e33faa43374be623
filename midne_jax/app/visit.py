"""One open page's view of its workspace, and the patterns that all steps share."""

import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from shiny import Session, reactive, render, ui

import omicnets
from midne_jax.app.shelf import ROLES, Item
from midne_jax.app.widgets import shelf_table
from midne_jax.app.worker import UNEXPECTED
from midne_jax.app.workspace import Workspace

_POLLING_SECONDS = 0.2


class Visit:
    """Reading `items`, `chosen` or `having` in a reactive function makes it follow the shelf."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        """Start to watch the workspace."""
        self.workspace, self.session, self.input = workspace, session, session.input
        self.items, self.status = reactive.value(workspace.items), reactive.value(self._status())

        @reactive.effect(priority=1)
        def watch() -> None:
            reactive.invalidate_later(_POLLING_SECONDS)
            workspace.last_seen = time.monotonic()
            self.items.set(workspace.items)
            with reactive.isolate():
                if (status := self._status()) != self.status():
                    self.status.set(status)

        session.on_ended(lambda: workspace.worker.stop() if workspace.progress is None else None)

    def having(self, *roles: str) -> list[Item]:
        """Give the items of these roles, oldest first."""
        return [item for item in self.items().values() if item.role in roles]

    def chosen(self, picker: str) -> Item | None:
        """Give the item that a list has selected."""
        return self.items().get(self.input[picker]())

    def needed(self, picker: str, remedy: str) -> Item:
        """Give that item, which a step cannot do without."""
        if (item := self.chosen(picker)) is None:
            raise omicnets.InputError(remedy)
        return item

    def ticked(self, boxes: str) -> list[Item]:
        """Give the items that are ticked."""
        return [item for key, item in self.items().items() if key in self.input[boxes]()]

    def drugs(self, item: Item | None) -> set[str]:
        """Name the drugs of the walk that an item came from; with none, those of any table."""
        while item is not None and item.role != "walk":
            item = self.items().get(item.basis)
        walks = [
            self.workspace.walks.get(each.id) for each in ([item] if item else self.having("walk"))
        ]
        tables = [] if item else [each.value for each in self.having("drugs")]
        return {name for walk in walks if walk for name in walk.multiplex.drugs}.union(
            *(t["drug"] for t in tables)
        )

    def values(self, prefix: str, *names: str) -> dict[str, Any]:
        """Give some controls' values as keywords. A blank one is None."""
        values = {name: self.input[f"{prefix}_{name}"]() for name in names}
        return {name: None if value == "" else value for name, value in values.items()}

    def start(
        self, label: str, step: Callable[..., list[Item]], *given: Any, **options: Any
    ) -> None:
        """Run a long step."""
        self.workspace.start(label, partial(step, *given, **options), options.get("folder"))

    def on(self, event: str) -> Callable[[Callable[[], object]], None]:
        """Handle an input's events. A failure becomes a sentence, and the page lives on."""

        def register(handler: Callable[[], object]) -> None:
            @reactive.effect
            @reactive.event(self.input[event])
            def handle() -> None:
                try:
                    handler()
                except omicnets.InputError as fault:
                    self.workspace.fail(fault)
                except Exception:
                    traceback.print_exc()
                    self.workspace.error = UNEXPECTED
                self.items.set(self.workspace.items)

        return register

    def view(self, draw: Callable[[], Any]) -> None:
        """Fill the `output_ui` of a function's name. Bad input shows as a sentence in its place."""

        def drawn() -> Any:
            try:
                return draw()
            except omicnets.InputError as fault:
                return ui.p(str(fault), class_="text-danger")

        render.ui(_named(draw.__name__, drawn))

    def table(self, give: Callable[[], pd.DataFrame]) -> None:
        """Fill the `widgets.table` of a function's name. Its download keeps the user's filters."""
        name, table = give.__name__, reactive.calc(give)

        def draw() -> Any:
            shown = table().apply(lambda c: c.map(_rounded) if c.dtype.kind == "f" else c)
            return render.DataGrid(shown, filters=True, width="100%", height="auto")

        grid = render.data_frame(_named(name, draw))
        self.download(name, lambda: table().iloc[list(grid.data_view_rows())])

    def download(self, name: str, give: Callable[[], pd.DataFrame]) -> None:
        """Serve a table to the button `NAME_download`."""

        def download() -> Iterator[bytes]:
            with tempfile.TemporaryDirectory() as scratch:
                omicnets.write_spreadsheet(path := Path(scratch, "table.csv"), give())
                yield path.read_bytes()

        render.download_button(_named(f"{name}_download", download), filename=f"{name}.csv")

    def shelf(self, name: str, *roles: str) -> None:
        """Fill an `output_ui` with the items of these roles."""
        self.view(_named(name, lambda: shelf_table(self.having(*roles))))

    def picker(
        self,
        name: str,
        *roles: str,
        fixed: dict[str, str] | None = None,
        following: int | None = None,
    ) -> None:
        """Keep a list of items up to date, after some fixed choices.

        A new item is chosen, as the next step will want it; or only one of the first few roles.
        """
        known: set[str] = set()

        @reactive.effect
        def update() -> None:
            choices = (fixed or {}) | self._choices(roles)
            # Of items that arrive together, the first role is preferred.
            new = [
                i.id
                for role in roles[:following][::-1]
                for i in self.having(role)
                if i.id not in known
            ]
            with reactive.isolate():
                held = new[-1] if new else self.input[name]()
            known.update(choices)
            ui.update_select(name, choices=choices, selected=held if held in choices else None)

    def boxes(self, name: str, role: str, *, tick_new: bool = True) -> None:
        """Keep a group of tick boxes up to date. A filtered item takes over from its original."""
        known: set[str] = set()

        @reactive.effect
        def update() -> None:
            items, choices = self.having(role), self._choices([role])
            new = [item for item in items if item.id not in known and tick_new]
            with reactive.isolate():
                ticked = {*self.input[name](), *(i.id for i in new)} - {i.basis for i in new}
            known.update(choices)
            ui.update_checkbox_group(
                name, choices=choices, selected=list(ticked & set(choices)), inline=True
            )

    def _choices(self, roles: Any) -> dict[str, Any]:
        return {
            item.id: f"{item.name} ({ROLES[item.role].lower()})" if len(roles) > 1 else item.name
            for item in self.having(*roles)
        }

    def _status(self) -> tuple[omicnets.Progress | None, tuple[omicnets.Note, ...], str]:
        return self.workspace.progress, self.workspace.messages, self.workspace.error


def _named(name: str, function: Any) -> Any:
    """Shiny finds an output by the name of its function."""
    function.__name__ = name
    return function


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")

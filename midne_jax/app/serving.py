"""Putting the app together, and serving it."""

import re
import shutil
import signal
import socket
import tempfile
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
import uvicorn
from shiny import App, Inputs, Outputs, ui
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

import midne_jax
import omicnets
from midne_jax.app import status, steps
from midne_jax.app.guards import Guard, is_loopback
from midne_jax.app.pages import data, explore, layers, maps, walk
from midne_jax.app.shelf import Item, items_of_run
from midne_jax.app.visit import Visit
from midne_jax.app.workspace import Visitors

_PAGES = {"1 Data": data, "2 Layers": layers, "3 Walk": walk, "4 Map": maps, "5 Explore": explore}
_READ_BY_PEOPLE = ("clusters", "enrichment", "ranking")


def serve(folder: Path | None, *, gmt: list[Path], host: str, port: int, max_upload: int) -> None:
    """Open a finished run, or else the demo, until the process is interrupted."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as fault:
        raise omicnets.InputError(
            f"Cannot listen there: {fault}. Choose another --port."
        ) from fault
    with listener, tempfile.TemporaryDirectory(prefix="midne-app-") as scratch:
        items = _demo(Path(scratch, "demo")) if folder is None else items_of_run(folder)
        items += [item for file in gmt for item in steps.read_upload("gene_sets", file)]
        visitors, port = Visitors(Path(scratch), items), listener.getsockname()[1]
        app = Guard(
            _app(visitors, max_upload), f"midne{port}", max_upload * 10**6, is_loopback(host)
        )
        if not is_loopback(host):
            print("Warning: the app has no password. All who can reach this address can use it.")
        address = f"[{host}]" if ":" in host else host
        print(f"Open http://{address}:{port} in a browser. Ctrl+C stops the app.", flush=True)
        # uvicorn raises the signal that stopped it again, which must unwind to the clean-up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _demo(folder: Path) -> list[Item]:
    print("Simulating and running the demo.", flush=True)
    inputs = steps.load_example(folder)
    midne_jax.run(folder / "inputs" / "project.toml", quiet=True)
    return [replace(item, is_demo=True) for item in [*inputs, *items_of_run(folder)]]


def _app(visitors: Visitors, max_upload: int) -> Starlette:
    def server(input: Inputs, output: Outputs, session: Any) -> None:
        visit = Visit(visitors.workspace(session.http_conn.scope["visitor"]), session)
        for part in (status, *_PAGES.values()):
            part.connect(visit)

    def download(request: Request) -> Response:
        workspace = visitors.workspace(request.scope["visitor"])
        if (item := workspace.items.get(request.path_params["id"])) is None:
            return PlainTextResponse("There is no such item.", 404)
        scratch = workspace.new_folder()
        path = _as_file(item, scratch)
        return FileResponse(
            path, filename=path.name, background=BackgroundTask(shutil.rmtree, scratch)
        )

    page = ui.page_navbar(
        *(ui.nav_panel(title, module.page()) for title, module in _PAGES.items()),
        title="MiDNE",
        id="page",
        selected="5 Explore",
        header=ui.TagList(
            ui.head_content(
                ui.tags.meta(name="max-upload", content=max_upload),
                ui.tags.link(rel="icon", href="data:,"),
                ui.tags.link(rel="stylesheet", href="static/app.css"),
                ui.tags.script(src="plotly/plotly.min.js"),
                ui.tags.script(src="static/app.js", defer=True),
            ),
            ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
        ),
        footer=status.page(),
    )
    assets = {"/static": files(__package__) / "static", "/plotly": files("plotly") / "package_data"}
    shiny = App(page, server, static_assets={at: str(path) for at, path in assets.items()})
    shiny.sanitize_errors, shiny.sanitize_error_msg = True, "This could not be shown."
    return Starlette(routes=[Route("/download/{id}", download), Mount("/", shiny)])


def _as_file(item: Item, scratch: Path) -> Path:
    """Give an upload as it came, a walk as a zip of its folder, and a table as text."""
    stem = scratch / re.sub(r"[^\w+-]+", "_", f"{item.name}_{item.role}")[-100:]
    if isinstance(item.value, pd.DataFrame):
        path = stem.with_suffix(".csv" if item.role in _READ_BY_PEOPLE else ".tsv")
        omicnets.write_spreadsheet(path, item.value.reset_index(drop=not item.value.index.name))
        return path
    if not item.value.is_dir():
        return item.value
    # A run's folder may hold other files of its owner's, which are not for visitors.
    with ZipFile(path := stem.with_suffix(".zip"), "w") as archive:
        for name in midne_jax.Study(item.value).record["files"]:
            if (item.value / name).exists():
                archive.write(item.value / name, name)
    return path

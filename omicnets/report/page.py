"""One HTML page that opens offline. All text is escaped, and figures are embedded as images."""

import base64
import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from omicnets import __version__
from omicnets.network.table import Network
from omicnets.runs.notes import Note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EDGES_EXPLORED = 5_000
EFFECTS = {1: "activates", -1: "represses", 0: "unknown"}


@dataclass(frozen=True)
class Section:
    """A heading, a few sentences on how to read it, and a figure, a table of text, or both."""

    title: str
    text: str
    figure: "Figure | None" = None
    table: pd.DataFrame | None = None
    explorer: dict[str, Any] | None = None  # makes a table of edges follow a slider


def edge_table(edges: pd.DataFrame) -> pd.DataFrame:
    """Put each edge in words, as the first columns of a table."""
    effects = edges["sign"].map(EFFECTS)
    columns = {"Regulator": edges["source"], "Effect": effects, "Target": edges["target"]}
    if "known" in edges:
        columns["Status"] = edges["known"].map({1: "known", 0: "new"})
    return pd.DataFrame(columns)


def explorer(network: Network, table: pd.DataFrame, threshold: float) -> dict[str, Any]:
    """Give a slider that starts here, for a table of the network's best edges in words."""
    best = network.top(len(table))
    scores, shares = best.edges["score"], best.false_shares()
    are_probabilities = best.has_probabilities
    data = {
        "rows": table.to_numpy().tolist(),
        "scores": scores.tolist(),
        "falseShares": None if shares is None else shares.round(4).tolist(),
        "all": len(network),
        "bound": "" if are_probabilities else "up to ",  # a false discovery rate is cautious
    }
    slider = (
        {"min": 0, "max": 1, "step": 0.01, "value": int(100 * threshold) / 100}
        if are_probabilities
        else {"min": scores.min(), "max": scores.max(), "step": "any", "value": threshold - 1e-9}
    )
    return {"data": data, "slider": slider}


def input_names(record: Mapping[str, Any]) -> str:
    """List the files that a run's record says it read."""
    return ", ".join(file["name"] for file in record["inputs"].values()) or "given in Python"


def render_page(
    *,
    title: str,
    summary: str,
    highlights: Mapping[str, str],
    sections: Sequence[Section],
    notes: Sequence[Note],
    details: Mapping[str, str],
) -> str:
    """Lay out a report. `highlights` maps captions to the few figures shown at the top."""
    from omicnets.report.style import PAGE_WIDTH, styled  # matplotlib is slow to import

    loader = jinja2.PackageLoader("omicnets.report", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["image"] = styled(_as_image)
    script = files("omicnets.report").joinpath("explorer.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=title,
        summary=summary,
        highlights=highlights,
        sections=sections,
        notes=notes,
        details=details,
        page_width=PAGE_WIDTH,
        version=__version__,
    )


def _as_image(figure: "Figure") -> str:
    from omicnets.report.style import DOTS_PER_INCH

    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DOTS_PER_INCH)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"

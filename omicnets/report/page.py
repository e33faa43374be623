"""One HTML page that opens offline. All text is escaped, and figures are embedded as images."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from omicnets import __version__
from omicnets.notes import Note
from omicnets.report.style import PAGE_WIDTH, styled

_DOTS_PER_INCH = 160


@dataclass(frozen=True)
class Section:
    """A heading, a few sentences on how to read it, and a figure, a table of text, or both."""

    title: str
    text: str
    figure: Figure | None = None
    table: pd.DataFrame | None = None


def edge_table(edges: pd.DataFrame) -> pd.DataFrame:
    """Put each edge in words, as the first columns of a table."""
    effects = edges["sign"].map({1: "activates", -1: "represses", 0: "unknown"})
    return pd.DataFrame(
        {"Regulator": edges["source"], "Effect": effects, "Target": edges["target"]}
    )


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
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("omicnets.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["image"] = _as_image
    return environment.get_template("page.html").render(
        title=title,
        summary=summary,
        highlights=highlights,
        sections=sections,
        notes=notes,
        details=details,
        page_width=PAGE_WIDTH,
        version=__version__,
    )


@styled
def _as_image(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_DOTS_PER_INCH)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"

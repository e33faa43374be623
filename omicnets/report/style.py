"""The look of every figure."""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from omicnets.errors import InputError
from omicnets.io.results import whole_file
from omicnets.runs.inputs import require_new_file

KIND_COLOURS = {"gene": "#7b5ea7", "metabolite": "#2a9d6f", "perturbation": "#e08a1e"}
# The Okabe-Ito colours, which people with colour blindness can tell apart.
SERIES_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"]
PAGE_WIDTH = 11.0  # inches
DOTS_PER_INCH = 160


def styled[**Arguments, Result](draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function under the house style, in which a `$` in a name is just a dollar sign."""

    @functools.wraps(draw)
    def draw_styled(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        style = {
            "text.parse_math": False,
            "text.usetex": False,
            "font.size": 10,
            "axes.titlesize": 11,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": "#8a90a0",
            "legend.frameon": False,
        }
        with mpl.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # tables show such names
            return draw(*arguments, **options)

    return draw_styled


def panel_grid(panels: int, *, columns: int, height: float, share: bool = False) -> Figure:
    """Make a page-wide figure with this many axes, each row of this height."""
    columns = min(columns, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(PAGE_WIDTH, rows * height + 0.5), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)
    for unused in np.ravel(axes)[panels:]:
        unused.remove()
    return figure


def series_colour(position: int) -> str:
    """Give the colour of a condition or branch."""
    return SERIES_COLOURS[position % len(SERIES_COLOURS)]


def shortened(name: str, most: int = 24) -> str:
    """Cut a name to fit a figure."""
    return name if len(name) <= most else name[: most - 1] + "…"


@styled
def save_figure(figure: Figure, out: Path, *, force: bool) -> None:
    """Write a figure whole, in the format that its name says."""
    if (form := out.suffix.lower()[1:]) not in ("png", "pdf", "svg"):
        raise InputError(f"--out is {out}. Name a PNG, PDF or SVG file, such as edge.png.")
    require_new_file(out, [], force=force)
    with whole_file(out) as staged:
        figure.savefig(staged, format=form, dpi=DOTS_PER_INCH)

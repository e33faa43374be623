"""What a prediction gives, its figure, and its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.names import match_name
from omicnets.report.page import Section, render_page
from omicnets.report.style import panel_grid, series_colour, shortened, styled
from omicnets.runs.folder import ResultFolder
from omicnets.runs.notes import Note
from omicnets.runs.records import holder
from omicnets.runs.summary import render_summary

BAND = 0.9
_FILES = ["effects.tsv", "courses.tsv", "report.html"]
_PANELS, _MOST_SERIES, _LISTED = 8, 6, 500
_KINDS = pd.Index(["gene", "metabolite", "activity"])


@dataclass(frozen=True, eq=False)
class Prediction:
    """How each gene and metabolite would differ from its fitted course."""

    courses: pd.DataFrame  # by name, condition, branch and time
    record: dict[str, Any]
    fingerprint: str
    inputs: Sequence[Path] = ()  # the files of the run that it was made from

    @property
    def effects(self) -> pd.DataFrame:
        """The end of each series for all that is not held: genes first, and by their change."""
        ends = self.courses.groupby(["name", "condition", "branch"], sort=False).tail(1)
        free = ~ends["name"].isin(self.record["settings"]["held"]) & (
            ends["kind"] != "perturbation"
        )
        ends = ends[free].sort_values("size", key=lambda size: -size.abs(), kind="stable")
        return ends.sort_values("kind", key=_KINDS.get_indexer, kind="stable", ignore_index=True)

    def describe(self) -> str:
        """Put the intervention in words."""
        held = self.record["settings"]["held"]
        return " and ".join(f"{name} {words}" for name, words in held.items())

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the folder, whole or not at all."""
        folder = checked_folder(out, self.fingerprint, self.record["run"], self.inputs, force=force)
        with folder.write(self.record) as staged:
            effects, courses, report = (staged / name for name in _FILES)
            write_table(effects, self.effects)
            write_table(courses, self.courses)
            write_text(report, _render_report(self))

    def __repr__(self) -> str:
        """Show the intervention and its largest effects."""
        table = _in_words(self.effects.head(10)).to_string(index=False)
        return f"With {self.describe()}, at the end of the course:\n{table}"

    def _repr_html_(self) -> str:
        text = "The largest changes at the end of the course."
        return render_summary(f"With {self.describe()}", text, _in_words(self.effects.head(10)))


def checked_folder(
    out: PathLike, fingerprint: str, run: str, inputs: Sequence[Path], *, force: bool
) -> ResultFolder:
    """Refuse a folder that holds other work, and in any case the run that is predicted from."""
    if (held := holder(Path(out))).get("method") == "minie" and held.get("run") == run:
        raise InputError(
            f"{out} holds another run: the one that is predicted from. Name a folder inside it."
        )
    return ResultFolder(
        out, names=_FILES, fingerprint=fingerprint, force=force, inputs=inputs, marks={"run": run}
    ).checked()


@styled
def plot_prediction(prediction: Prediction, names: Sequence[str] | None = None) -> Figure:
    """Draw the fitted and the predicted courses with their bands, by default the most changed.

    Returns
    -------
    matplotlib.figure.Figure
        The courses of each name, with and without the intervention.

    Examples
    --------
    >>> import minie_jax
    >>> prediction = minie_jax.predict("results/demo", knockout="G1")  # doctest: +SKIP
    >>> figure = minie_jax.plots.plot_prediction(prediction)  # doctest: +SKIP
    """
    courses, unit = prediction.courses, prediction.record["time_unit"]
    if names is None:
        ranked = [*prediction.record["settings"]["held"], *prediction.effects["name"].unique()]
        names = ranked[:_PANELS]
    known = list(courses["name"].unique())
    names = [match_name(name, known, what="name", origin="plot_prediction") for name in names]
    figure, labels = panel_grid(len(names), columns=4, height=2.6), {}
    for axes, name in zip(figure.axes, names, strict=True):
        series = courses[courses["name"] == name].groupby(["condition", "branch"], sort=False)
        for number, (key, course) in zip(range(_MOST_SERIES), series, strict=False):
            time, baseline, colour = course["time"], course["baseline"], series_colour(number)
            band = baseline + course["low"], baseline + course["high"]
            axes.fill_between(time, *band, color=colour, alpha=0.18, linewidth=0)
            axes.plot(time, baseline, ":", time, course["predicted"], "-", color=colour)
            labels[shortened(", ".join(filter(None, key)))] = colour
        axes.set(title=shortened(name), xlabel=f"Time ({unit})" if unit else "Time")
    handles = [
        Line2D([], [], color="#444444", linestyle=":", label="As fitted"),
        Line2D([], [], color="#444444", label=f"Predicted, with a {BAND:.0%} band"),
    ]
    if len(labels) > 1:
        handles += [Line2D([], [], color=c, linewidth=6, label=name) for name, c in labels.items()]
    figure.supylabel("Level", fontsize=10)
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 4))
    return figure


def _in_words(effects: pd.DataFrame) -> pd.DataFrame:
    table = {
        "Name": effects["name"],
        "Series": (effects["condition"] + " " + effects["branch"]).str.strip(),
        "As fitted": effects["baseline"].map("{:.3g}".format),
        "Change": effects["change"].map("{:+.2g}".format),
        f"{BAND:.0%} band": [f"{e.low:+.2g} to {e.high:+.2g}" for e in effects.itertuples()],
        "Goes up": effects["up"].map("{:.0%}".format),
        "Goes down": effects["down"].map("{:.0%}".format),
    }
    return pd.DataFrame(table)


def _render_report(prediction: Prediction) -> str:
    effects, record = prediction.effects, prediction.record
    moving = {
        f"genes go {way}, with their whole band, in some series": effects[
            clear & (effects["kind"] == "gene")
        ]
        for way, clear in [
            ("up", effects["up"] >= 0.5 + BAND / 2),
            ("down", effects["down"] >= 0.5 + BAND / 2),
        ]
    }
    courses = (
        "What is held comes first, and then the largest changes. A band spans the networks and "
        "rates that the chains found, and not the chance that the model is wrong."
    )
    ends = (
        "The largest first, for each name's own spread. The last two columns are the shares of "
        "the draws in which it moves noticeably. A gene that no likely edge leads to stays put. "
        "Metabolites come last: they follow the regression Γ, which cannot tell cause from effect, "
        "and whose own doubt is not in their bands."
    )
    return render_page(
        title="MINIE prediction",
        summary=f"With {prediction.describe()} from the start of each series.",
        highlights={caption: f"{rows['name'].nunique():,}" for caption, rows in moving.items()},
        sections=[
            Section("The courses", courses, plot_prediction(prediction)),
            Section(
                "At the end of the course",
                ends,
                table=_in_words(effects.groupby("kind").head(_LISTED)),
            ),
        ],
        notes=[Note(**entry) for entry in record["notes"]],
        details={
            "Draws": f"{record['draws']:,}, with seed {record['seed']}",
            "Draws that could not be solved": f"{record['failed_draws']:,}",
        },
    )

"""What a prediction gives, its figure, and its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minie_jax.prediction.bands import BAND, CLEAR, NO_EFFECT
from minie_jax.prediction.origin import Origin, details
from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.names import match_name
from omicnets.report.page import Section, render_page
from omicnets.report.style import panel_grid, series_colour, shortened, styled
from omicnets.runs.notes import Note, counted
from omicnets.runs.summary import render_summary

FILES = ["effects.tsv", "courses.tsv", "report.html"]
_PANELS, _MOST_SERIES, _LISTED = 12, 6, 500
_SHOWN = 6  # of each group of names, in a terminal
_KINDS = pd.Index(["gene", "metabolite", "activity"])


@dataclass(frozen=True, eq=False)
class Prediction:
    """How each gene and metabolite would differ from its fitted course."""

    courses: pd.DataFrame  # by name, condition, branch and time
    record: dict[str, Any]
    origin: Origin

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

    def verdict(self) -> str:
        """Say in one sentence how much changes."""
        effects = self.effects
        clear = effects[effects["effect"].isin(CLEAR)].drop_duplicates("name")
        leads = effects.loc[effects["effect"] != NO_EFFECT, "name"].nunique()
        if clear.empty and leads:
            names = counted(leads, "name")
            return f"No clear effect: {names} may change, but every {BAND:.0%} band reaches 0."
        if clear.empty:
            return "No detectable effect on any gene or metabolite."
        counts = clear["kind"].replace("activity", "regulator").value_counts(sort=False)
        names = " and ".join(counted(count, str(kind)) for kind, count in counts.items())
        return f"{names} would change, with a {BAND:.0%} band that excludes 0."

    def notable(self) -> dict[str, pd.DataFrame]:
        """Group the effects: those on direct targets, and then any others that are detectable."""
        effects = self.effects
        is_direct, moves = effects["direct"] == 1, effects["effect"] != NO_EFFECT
        is_metabolite = effects["kind"] == "metabolite"
        groups = {
            "Its metabolites": is_direct & is_metabolite,
            "Its direct targets": is_direct & ~is_metabolite,
            "Other genes": moves & ~is_direct & ~is_metabolite,
            "Other metabolites": moves & ~is_direct & is_metabolite,
        }
        return {title: effects[rows] for title, rows in groups.items() if rows.any()}

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the folder, whole or not at all."""
        with self.origin.folder(out, FILES, force=force).write(self.record) as staged:
            effects, courses, report = (staged / name for name in FILES)
            write_table(effects, self.effects)
            write_table(courses, self.courses)
            write_text(report, _render_report(self))

    def __repr__(self) -> str:
        """Show the intervention and its largest effects, each in the series where it is largest."""
        parts = [f"With {self.describe()}, at the end of the course:\n{self.verdict()}"]
        for title, effects in self.notable().items():
            own = effects.drop_duplicates("name")
            count = f" (the first {_SHOWN} of {len(own):,})" * (len(own) > _SHOWN)
            parts.append(f"{title}{count}:\n{_in_words(own.head(_SHOWN)).to_string(index=False)}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        shown = [own.drop_duplicates("name").head(_SHOWN) for own in self.notable().values()]
        table = _in_words(pd.concat([self.effects.head(0), *shown]))
        return render_summary(f"With {self.describe()}", self.verdict(), table)


@styled
def plot_prediction(prediction: Prediction, names: Sequence[str] | None = None) -> Figure:
    """Draw the fitted and the predicted courses with their bands.

    By default they are of what is held, its metabolites and direct targets, and the most changed.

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
        names = _chosen(prediction)
    known = list(courses["name"].unique())
    names = [match_name(name, known, what="name", origin="plot_prediction") for name in names]
    figure, labels = panel_grid(len(names), columns=4, height=2.6), {}
    for axes, name in zip(figure.axes, names, strict=True):
        own = courses[courses["name"] == name]
        series = own.groupby(["condition", "branch"], sort=False)
        for number, (key, course) in zip(range(_MOST_SERIES), series, strict=False):
            time, baseline, colour = course["time"], course["baseline"], series_colour(number)
            band = baseline + course["low"], baseline + course["high"]
            axes.fill_between(time, *band, color=colour, alpha=0.18, linewidth=0)
            axes.plot(time, baseline, ":", time, course["predicted"], "-", color=colour)
            labels[shortened(", ".join(filter(None, key)))] = colour
        axes.set(title=shortened(name), xlabel=f"Time ({unit})" if unit else "Time")
        axes.set_ylabel(_role(prediction, own.iloc[0]), fontsize=8)
    handles = [
        Line2D([], [], color="#444444", linestyle=":", label="As fitted"),
        Line2D([], [], color="#444444", label=f"Predicted, with a {BAND:.0%} band"),
    ]
    if len(labels) > 1:
        handles += [Line2D([], [], color=c, linewidth=6, label=name) for name, c in labels.items()]
    figure.supylabel(f"Level (genes: {prediction.record['gene_unit']})", fontsize=10)
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 4))
    return figure


def _chosen(prediction: Prediction) -> list[str]:
    """Share the panels among the groups, which keep their order."""
    groups = [
        prediction.record["settings"]["held"],
        *(e["name"] for e in prediction.notable().values()),
    ]
    ranks = {name: rank for own in groups for rank, name in enumerate(dict.fromkeys(own))}
    first = sorted(ranks, key=ranks.__getitem__)[:_PANELS]
    return [name for name in ranks if name in first]


def _role(prediction: Prediction, row: pd.Series) -> str:
    if row["name"] in prediction.record["settings"]["held"]:
        return f"{row['kind']}, held"
    return f"{row['kind']}, {'direct' if row['direct'] else 'indirect'}"


def _in_words(effects: pd.DataFrame) -> pd.DataFrame:
    table = {
        "Name": effects["name"],
        "Series": (effects["condition"] + " " + effects["branch"]).str.strip(),
        "As fitted": effects["baseline"].map("{:.3g}".format),
        "Change": effects["change"].map("{:+.2g}".format),
        f"{BAND:.0%} band": [f"{e.low:+.2g} to {e.high:+.2g}" for e in effects.itertuples()],
        "Goes up": effects["up"].map("{:.0%}".format),
        "Goes down": effects["down"].map("{:.0%}".format),
        "Effect": effects["effect"],
    }
    return pd.DataFrame(table)


def _render_report(prediction: Prediction) -> str:
    effects, record = prediction.effects, prediction.record
    highlights = {
        f"{kind}s go {way}, with their whole band, in some series": f"{own['name'].nunique():,}"
        for kind in ("gene", "metabolite")
        if (effects["kind"] == kind).any()
        for way in CLEAR
        for own in [effects[(effects["kind"] == kind) & (effects["effect"] == way)]]
    }
    courses = (
        "What is held comes first, then its metabolites and direct targets, and then the largest "
        "other changes. A band spans the networks and rates that the chains found, and it widens "
        "where a cause leaves the range in which it was measured."
    )
    sections = [Section("The courses", courses, plot_prediction(prediction))]
    for title, own in prediction.notable().items():
        unit = "as in their table" if "metabolites" in title else record["gene_unit"]
        text = (
            f"Changes at the end of the course, the largest first. Units: {unit}. Goes up and goes "
            "down are the shares of the draws in which it moves noticeably."
        )
        cut = f" These are {_LISTED} of {len(own):,}; effects.tsv has all." * (len(own) > _LISTED)
        sections.append(Section(title, text + cut, table=_in_words(own.head(_LISTED))))
    return render_page(
        title="MINIE prediction",
        summary=f"With {prediction.describe()} from the start of each series, in the run "
        f"{record['run_name']}. {prediction.verdict()} What is in no table has {NO_EFFECT}.",
        highlights=highlights,
        sections=sections,
        notes=[Note(**entry) for entry in record["notes"]],
        details=details(record),
    )

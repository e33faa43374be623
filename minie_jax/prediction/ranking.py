"""What a screen gives, its figure, and its folder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from minie_jax.prediction.bands import BAND
from minie_jax.prediction.origin import Origin, details
from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.report.page import Section, render_page
from omicnets.report.style import panel_grid, series_colour, shortened, styled
from omicnets.runs.notes import Note, counted
from omicnets.runs.summary import render_summary

FILES = ["screen.tsv", "screen_effects.tsv", "report.html"]
_SHOWN, _DRAWN, _LISTED = 10, 20, 500


@dataclass(frozen=True, eq=False)
class Screen:
    """What lowering and raising each regulator would do by the end of each series."""

    ranking: pd.DataFrame  # by name, action and series, best first
    effects: pd.DataFrame  # the changes whose band excludes 0
    record: dict[str, Any]
    origin: Origin

    @property
    def toward(self) -> str | None:
        """The condition that the others are to be moved to, if any."""
        return self.record["settings"]["toward"]

    def verdict(self) -> str:
        """Say what the ranking is by, and whether anything stands out."""
        if self.toward is not None:
            count = len(self.ranking.query("low > 0").drop_duplicates(["name", "action"]))
            return (
                f"{counted(count, 'intervention')} would move a condition towards {self.toward}, "
                f"with a {BAND:.0%} band above 0."
            )
        if not self.ranking["bits"].any():
            return "No edge is left undecided, so these are ranked by the names that they change."
        return "These experiments would best tell rival regulators apart."

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the folder, whole or not at all."""
        with self.origin.folder(out, FILES, force=force).write(self.record) as staged:
            ranking, effects, report = (staged / name for name in FILES)
            write_table(ranking, self.ranking)
            write_table(effects, self.effects)
            write_text(report, _render_report(self))

    def __repr__(self) -> str:
        """Show the best interventions."""
        return f"{self.verdict()}\n{_in_words(self.ranking.head(_SHOWN)).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return render_summary("Screen", self.verdict(), _in_words(self.ranking.head(_SHOWN)))


@styled
def plot_screen(screen: Screen) -> Figure:
    """Draw the best interventions of a screen.

    Returns
    -------
    matplotlib.figure.Figure
        The share that each restores, with its band, or else the bits that it would tell.

    Examples
    --------
    >>> import minie_jax
    >>> figure = minie_jax.plots.plot_screen(minie_jax.screen("results/demo", quiet=True))
    """
    best = screen.ranking.head(_DRAWN)
    figure, rows = panel_grid(1, columns=1, height=1 + len(best) / 4), np.arange(len(best))
    (axes,), colour = figure.axes, series_colour(0)
    if screen.toward is None:
        axes.barh(rows, best["bits"], color=colour)
        axes.set(xlabel="Information on undecided edges (bits)", xlim=(0, None))
    else:
        axes.axvline(0, color="#8a90a0", linewidth=1)
        axes.hlines(rows, best["low"], best["high"], color=colour, alpha=0.4, linewidth=3)
        axes.plot(best["restored"], rows, "o", color=colour)
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.set_xlim(left=max(axes.get_xlim()[0], -1))
        axes.set_xlabel(f"Restored towards {shortened(screen.toward)}, with a {BAND:.0%} band")
    labels = [
        f"{shortened(r.name)}: {r.action}, in {shortened(r.condition)}" for r in best.itertuples()
    ]
    axes.set_yticks(rows, labels)
    axes.invert_yaxis()
    return figure


def _in_words(ranking: pd.DataFrame) -> pd.DataFrame:
    table = {
        "Name": ranking["name"],
        "Action": ranking["action"],
        "Series": (ranking["condition"] + " " + ranking["branch"]).str.strip(),
    }
    if "restored" in ranking:
        table["Restored"] = ranking["restored"].map("{:.1%}".format)
        bands = [f"{r.low:.1%} to {r.high:.1%}" for r in ranking.itertuples()]
        table[f"{BAND:.0%} band"] = pd.Series(bands, ranking.index)
    table["Names changed"] = ranking["changed"]
    if "restored" not in ranking:
        table |= {"Bits": ranking["bits"].map("{:.2f}".format), "Would settle": ranking["settles"]}
    return pd.DataFrame(table)


def _render_report(screen: Screen) -> str:
    ranking, record, sections = screen.ranking, screen.record, []
    cut = f" These are {_LISTED} of {len(ranking):,}; screen.tsv has all." * (
        len(ranking) > _LISTED
    )
    if screen.toward is not None:
        text = (
            f"Restored is the share of the squared distance to {screen.toward} that would be gone "
            "at the end of the course, over all genes and metabolites but the one that is held. "
            f"To restore a name is to give it the course that it has in {screen.toward}."
        )
        table = _in_words(ranking.head(_LISTED))
        sections.append(Section("What would restore it?", text + cut, plot_screen(screen), table))
        ranking = ranking.drop(columns="restored").sort_values(
            "bits", ascending=False, kind="stable"
        )
    text = (
        "Bits say how much the experiment would tell of the name's undecided edges: 1 settles an "
        "edge that is as likely as not. The last column has the edge that gains most, with its "
        "rivals. screen_effects.tsv has the names that change, with a band that excludes 0."
    )
    figure = None if sections else plot_screen(screen)
    table = _in_words(ranking.head(_LISTED))
    sections.append(Section("What would tell rivals apart?", text + cut, figure, table))
    return render_page(
        title="MINIE screen",
        summary=f"Every regulator of the run {record['run_name']}, in turn. {screen.verdict()}",
        highlights={
            "interventions": f"{len(ranking.drop_duplicates(['name', 'action'])):,}",
            "changes with a band that excludes 0": f"{len(screen.effects):,}",
        },
        sections=sections,
        notes=[Note(**entry) for entry in record["notes"]],
        details=details(record),
    )

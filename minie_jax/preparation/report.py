"""Figures of what each filter removed, and the page that shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minie_jax.preparation.genes import BEST, describe_choice
from omicnets.errors import InputError
from omicnets.io.matrix import MODELLED, REASON
from omicnets.preprocess.quality import FILTERS, KEPT
from omicnets.report.page import Section, render_page
from omicnets.report.style import panel_grid, series_colour, shortened, styled
from omicnets.runs.notes import Note, counted

if TYPE_CHECKING:
    from anndata import AnnData

_GREY = "#b8bdc9"
_COLOURS = {KEPT: _GREY} | {name: series_colour(at) for at, name in enumerate(FILTERS)}
_MEASURES = {
    "genes": "Genes in a cell",
    "counts": "Total count",
    "mitochondrial": "Mitochondrial share (%)",
    "doublet_score": "Doublet score",
}
_MOST_POINTS, _MOST_LISTED = 30_000, 200


@styled
def plot_quality(prepared: "AnnData") -> Figure:
    """Draw each sample's cells by each measure, coloured by the filter that removed them.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each measure of quality.

    Examples
    --------
    >>> import minie_jax
    >>> prepared = minie_jax.prepare("counts.h5ad")  # doctest: +SKIP
    >>> figure = minie_jax.plots.plot_quality(prepared)  # doctest: +SKIP
    """
    if (cells := prepared.uns["prepare"].get("quality")) is None:
        raise InputError("These samples had no quality control, which is for counts of cells.")
    random, samples = np.random.default_rng(0), cells["sample"].cat.categories
    # An unfiltered matrix is nearly all empty droplets, which must not crowd out the cells.
    shown = cells.iloc[random.permutation(len(cells))]
    shown = shown.groupby(shown["verdict"].to_numpy() == "empty").head(_MOST_POINTS)
    place = shown["sample"].cat.codes + random.uniform(-0.35, 0.35, len(shown))
    figure = panel_grid(len(_MEASURES), columns=2, height=3.3)
    for axes, (measure, label) in zip(figure.axes, _MEASURES.items(), strict=True):
        own = {measure.removesuffix("_score"), *["empty"] * (measure == "genes")}
        for verdict in (KEPT, *sorted(own)):
            among = (shown["verdict"] == verdict).to_numpy()
            dots = place.to_numpy()[among], shown[measure].to_numpy()[among]
            axes.plot(*dots, ".", color=_COLOURS[verdict], markersize=2, alpha=0.6, rasterized=True)
        names = [shortened(name, 16) for name in samples]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", fontsize=8)
        axes.set(ylabel=label, xlim=(-0.6, len(names) - 0.4))
        axes.set_ylim(bottom=0)
    labels = {KEPT: "Kept"} | {name: cause.capitalize() for name, cause in FILTERS.items()}
    handles = [
        Line2D([], [], marker="o", linestyle="", color=_COLOURS[name], label=label)
        for name, label in labels.items()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


@styled
def plot_ranking(prepared: "AnnData") -> Figure:
    """Draw every gene's score against its rank, with the modelled genes marked.

    Returns
    -------
    matplotlib.figure.Figure
        One panel, which shows where the choice of genes cuts the ranking.

    Examples
    --------
    >>> import minie_jax
    >>> prepared = minie_jax.prepare("counts.h5ad")  # doctest: +SKIP
    >>> figure = minie_jax.plots.plot_ranking(prepared)  # doctest: +SKIP
    """
    record = prepared.uns["prepare"]
    scores, chosen = record["ranking"]["score"], prepared.var[prepared.var[MODELLED]]
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.arange(1, len(scores) + 1), scores, color=_GREY, label="All genes")
    axes.plot(chosen["rank"], chosen["score"], ".", color=series_colour(0), label="Modelled")
    by_change = record["settings"]["rank_by"] == "change"
    label = "Summed Wasserstein distance" if by_change else "Variance"
    axes.set(xlabel="Rank", ylabel=label, xscale="log")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.legend()
    return figure


def render_report(prepared: "AnnData", matches: pd.DataFrame | None, notes: Sequence[Note]) -> str:
    """Write the report as HTML."""
    record, var = prepared.uns["prepare"], prepared.var
    settings, cells, sections = record["settings"], record.get("quality"), []
    if cells is not None:
        table = pd.crosstab(cells["sample"], cells["verdict"], dropna=False, margins=True)
        table = table[["All", *FILTERS, KEPT]].map("{:,}".format).rename(columns=str.capitalize)
        text = (
            "Each sample has its own limits. A panel shows the cells that were kept, in grey, and "
            "those that its filter removed. A cell is counted under the first filter that it fails."
        )
        table = table.rename_axis("Sample").reset_index()
        sections.append(Section("What each filter removed", text, plot_quality(prepared), table))
    best = var[var[MODELLED]].head(_MOST_LISTED)
    text = (
        "A gene's score is the Wasserstein distance between its values at consecutive times, "
        "summed over times and conditions."
        if settings["rank_by"] == "change"
        else "A gene's score is the variance of its values, and takes no account of time."
    )
    table = pd.DataFrame({"Gene": best.index, "Score": best["score"].map("{:.3f}".format)})
    sections.append(Section("The genes to model", text, plot_ranking(prepared), table))
    if len(added := var[var[MODELLED] & (var[REASON] != BEST)]):
        ranks = added["rank"].map("{:,.0f}".format, na_action="ignore").fillna("")
        table = pd.DataFrame({"Gene": added.index, "Rank": ranks, "Kept as": added[REASON]})
        sections.append(Section("Why other genes were kept", describe_choice(var), table=table))
    if matches is not None:
        text = (
            "Those with no match come first. To correct one, edit model_id in a copy of the table "
            "beside this page, and give that with --metabolite-ids."
        )
        table = matches.sort_values("matched_by", key=lambda way: way != "", kind="stable")
        table = table.rename(columns=lambda title: title.replace("_", " ").capitalize())
        sections.append(Section("Metabolites in the metabolic model", text, table=table))
    rows = "sample" if settings["bulk"] else "cell"
    return render_page(
        title="Prepared for MINIE",
        summary=f"{counted(prepared.n_obs, rows)} and {counted(prepared.n_vars, 'gene')}.",
        highlights={
            f"{rows}s kept{'' if cells is None else f' of {len(cells):,}'}": f"{prepared.n_obs:,}",
            f"genes to model, of {len(record['ranking']):,}": f"{var[MODELLED].sum():,}",
            "other enzymes, for the mapping Γ": f"{(~var[MODELLED]).sum():,}",
        },
        sections=sections,
        notes=notes,
        details={name.replace("_", " ").capitalize(): str(v) for name, v in settings.items()},
    )

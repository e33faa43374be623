"""The parts of a report that say how far its scores can be trusted, and what was known."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from omicnets.knowledge.learning import Knowledge
from omicnets.network.table import Network
from omicnets.report.page import Section, edge_table
from omicnets.report.style import PAGE_WIDTH, shortened, styled
from omicnets.runs.notes import counted

_NEW_LISTED, _REGULATORS_DRAWN, _TIMES_LABELLED = 200, 30, 8


def unchecked_section(record: str) -> Section:
    """Warn that a run with no known network could not be checked. `record` is its method's."""
    return Section(
        "How far do such scores hold on real data?",
        f"This run had no known network to learn from, so nothing has checked it. {record} "
        "Treat these edges as leads. With --known and a partial network such as CollecTRI, a run "
        "finds far more true edges, and measures its accuracy on your own data.",
    )


def highlights(knowledge: Knowledge, network: Network) -> dict[str, str]:
    """Give the figures for the top of a page, by their captions."""
    if not knowledge.is_useful:
        return {}
    check = knowledge.check
    caption = f"average precision on hidden known edges; out-degree alone, {check.out_degree:.2f}"
    return {
        "new edges more likely than not": f"{len(network.new().threshold(0.5)):,}",
        caption: f"{check.average_precision:.2f}",
    }


def knowledge_sections(
    knowledge: Knowledge, network: Network, activities: pd.DataFrame
) -> list[Section]:
    """Show the self-check, the discoveries and the regulators' activities."""
    sections = [_check_section(knowledge)]
    if knowledge.is_useful:
        best = network.new().top(_NEW_LISTED).edges
        text = (
            f"The best {counted(len(best), 'edge')} that the known network lacks. A score is the "
            "chance that the edge would be in that network, had the target been studied as well."
        )
        table = edge_table(best).drop(columns="Status")
        table = table.assign(Probability=best["score"].map("{:.2f}".format))
        sections.append(Section("New edges", text, table=table))
    text = (
        "A regulator's activity is the weighted mean of its known targets, each turned by its "
        "sign, so it shows even where the regulator's own mRNA is flat. Those that change most "
        "clearly are drawn. activities.tsv has them all, with their errors."
    )
    return [*sections, Section("The regulators' activities", text, _plot_activities(activities))]


def _check_section(knowledge: Knowledge) -> Section:
    check, title = knowledge.check, "How well are hidden known edges found again?"
    if check.verdict == "too small":
        return Section(title, check.describe())
    text = (
        f"{check.describe()} Each gene's known edges were hidden together with those of its most "
        f"similar genes, in groups of {check.genes_in_a_group:.1f} on average."
    )
    if check.likely_edges:
        text += (
            f" Of the {counted(check.likely_edges, 'hidden pair')} that score 0.5 or more, with a "
            f"mean of {check.likely_mean_score:.2f}, {check.likely_share_known:.0%} are known."
        )
    rows = {
        "Chance": check.chance,
        "The regulators' numbers of known targets": check.out_degree,
        "Resemblance to known targets, activity and co-expression": check.without_dynamics,
        "Those, with dynamics and co-fluctuation": check.average_precision,
    }
    table = pd.DataFrame({"Evidence": rows.keys(), "Average precision": rows.values()})
    text += " This measures agreement with the known network, which may itself be wrong."
    return Section(title, text, table=table.map(lambda v: v if isinstance(v, str) else f"{v:.2f}"))


@styled
def _plot_activities(table: pd.DataFrame) -> Figure:
    by_regulator = table.groupby("regulator")
    clarity = by_regulator["activity"].std().fillna(0) / (by_regulator["error"].mean() + 1e-9)
    levels = table.pivot(
        index="regulator", columns=["condition", "branch", "time"], values="activity"
    )
    levels = levels.loc[clarity.nlargest(_REGULATORS_DRAWN).index]
    levels = levels.iloc[np.argsort(levels.to_numpy().argmax(axis=1), kind="stable")]
    figure = Figure(figsize=(PAGE_WIDTH, 1.8 + len(levels) / 5), layout="constrained")
    axes, limit = figure.subplots(), max(np.abs(levels.to_numpy()).max(), 1e-9)
    image = axes.imshow(
        levels, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label="Activity", aspect=30, pad=0.01)
    axes.set_yticks(range(len(levels)), map(shortened, levels.index))
    series = levels.columns.droplevel("time")
    firsts = np.flatnonzero(~series.duplicated())
    for first in firsts[1:]:
        axes.axvline(first - 0.5, color="#1f2430", linewidth=1)
    if len(firsts) > 1:
        names = [shortened(", ".join(filter(None, series[first]))) for first in firsts]
        axes.set_xticks(firsts, names, rotation=25, ha="right")
    else:
        ticks = np.unique(np.linspace(0, len(series) - 1, _TIMES_LABELLED).round().astype(int))
        axes.set_xticks(ticks, [f"{levels.columns[tick][2]:.3g}" for tick in ticks])
    axes.set_xlabel("Successive times")
    axes.grid(False)
    return figure

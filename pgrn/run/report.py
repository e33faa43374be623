"""The page that shows a result."""

import pandas as pd

from omicnets.network.table import ERROR_RATE, Network
from omicnets.report import knowledge
from omicnets.report.network_plots import plot_network
from omicnets.report.page import (
    EDGES_EXPLORED,
    Section,
    edge_table,
    explorer,
    input_names,
    render_page,
)
from omicnets.runs.notes import counted
from pgrn import plots
from pgrn.findings import Findings
from pgrn.scoring.significance import best_count

_FEWEST_DRAWN, _MOST_DRAWN = 20, 100
_EDGES_PLOTTED, _LISTED_A_STAGE = 6, 15
_RECORD = (
    "On real time courses, PseudoGRN alone ranked edges little better than chance, as did every "
    "method that it was compared with, and plain correlation sometimes did better."
)
_COLUMNS = {
    "score": ("Score", "{:.3g}"),
    "fdr": ("FDR", "{:.2g}"),
    "stability": ("Stability", "{:.0%}"),
}


def render_report(result: Findings) -> str:
    """Write the report as HTML."""
    edges, diagnostics = result.network.edges, result.record["diagnostics"]
    highlights = {"candidate edges": f"{len(edges):,}"}
    if "discoveries" in diagnostics:
        caption = (
            f"{'new ' * ('known' in edges)}edges at a false discovery rate of {ERROR_RATE:.0%}"
        )
        highlights[caption] = f"{diagnostics['discoveries']:,}"
    if "changing_genes" in diagnostics:
        highlights["genes change along pseudotime"] = f"{diagnostics['changing_genes']:,}"
    if agreements := list(diagnostics["agreement_with_time"].values()):
        caption = "rank correlation of pseudotime with capture time"
        highlights[caption + ", at worst" * (len(agreements) > 1)] = f"{min(agreements):.2f}"
    if result.knowledge is not None:
        highlights |= knowledge.highlights(result.knowledge, result.network)
    measured = edges[edges["source"].isin(result.course.genes)]
    sections = [
        _network_section(result),
        *_trust_sections(result),
        *_error_rate_sections(result),
        *([] if result.record["settings"]["bulk"] else [_cells_section(result)]),
        Section(
            "The genes behind the best edges",
            "Smoothed levels along each branch. A regulator should move before its target.",
            plots.plot_edges(result, measured.head(_EDGES_PLOTTED)),
        ),
        *_stage_sections(result.stages),
        *_penalty_sections(result),
    ]
    return render_page(
        title="PseudoGRN regulatory network",
        summary=result.describe(),
        highlights=highlights,
        sections=sections,
        notes=result.notes,
        details=_details(result),
    )


def _network_section(result: Findings) -> Section:
    edges, new = result.network.edges, result.network.new().edges
    found = result.record["diagnostics"].get("discoveries")
    leads = min(_FEWEST_DRAWN, best_count(len(result.course.genes), len(edges)))
    drawn = new.head(min(max(found or 0, leads), _MOST_DRAWN)).query("score > 0")
    text = f"The best {counted(len(drawn), 'new edge' if 'known' in edges else 'edge')}."
    if found is not None and found < len(drawn):
        passing = {0: "None passes", 1: "Only the first passes"}.get(found, f"Only {found} pass")
        text += f" {passing} a false discovery rate of {ERROR_RATE:.0%}, so the rest are leads."
    elif found is not None:
        text += f" All pass a false discovery rate of {ERROR_RATE:.0%}."
    best = edges.head(EDGES_EXPLORED)
    shown = {
        title: best[name].map(form.format)
        for name, (title, form) in _COLUMNS.items()
        if name in best
    }
    table = edge_table(best).assign(**shown)
    meaning = "are probabilities" if result.is_informed else "rank edges, and are not probabilities"
    return Section(
        "The network",
        f"{text} Wider arrows score higher. Scores {meaning}. "
        "The table follows the slider, and edges.tsv has every candidate.",
        plot_network(Network(drawn)),
        table,
        explorer(result.network, table, (drawn if len(drawn) else edges.head(1))["score"].min()),
    )


def _trust_sections(result: Findings) -> list[Section]:
    sections = [] if result.is_informed else [knowledge.unchecked_section(_RECORD)]
    if result.knowledge is not None:
        sections += knowledge.knowledge_sections(
            result.knowledge, result.network, result.activities
        )
    return sections


def _error_rate_sections(result: Findings) -> list[Section]:
    edges, sentences = result.network.edges, []
    if result.is_informed:
        sentences.append(
            "The false discovery rate is the share of the new edges kept that their probabilities "
            "expect to be false."
        )
    elif "fdr" in edges:
        sentences.append(
            "The false discovery rate is the share of the edges kept that unconnected genes with "
            "the same trends would give. It does not rule out a shared regulator, or an edge that "
            "runs the other way."
        )
    if "stability" in edges:
        sentences.append(
            "An edge's stability is how often it is among the best "
            f"{best_count(len(result.course.genes), len(edges)):,} in a random half of the cells."
        )
    if not sentences:
        return []
    return [Section("How far down the list?", " ".join(sentences), plots.plot_error_rates(result))]


def _cells_section(result: Findings) -> Section:
    text = (
        "Cells on their first two principal components. Each line follows a branch from its "
        "circle. Every direction in the network rests on this order, so check it first."
    )
    if len(result.course.conditions) > plots.MOST_CONDITIONS:
        text += f" The first {plots.MOST_CONDITIONS} conditions are shown."
    return Section("The order of the cells", text, plots.plot_cells(result))


def _stage_sections(stages: list[Network]) -> list[Section]:
    if not stages:
        return []
    columns = {
        f"Stage {number}": edge_table(network.top(_LISTED_A_STAGE).edges).agg(" ".join, axis=1)
        for number, network in enumerate(stages, 1)
    }
    text = (
        "The best edges in successive, equal shares of each branch's cells. "
        "stage_1.tsv and the like have them all, with their error rates."
    )
    return [Section("Stage by stage", text, table=pd.DataFrame(columns))]


def _penalty_sections(result: Findings) -> list[Section]:
    if result.penalties is None:
        return []
    titles = {
        "lambda": "λ",
        "prediction_error": "Error on held-out cells",
        "auroc": "AUROC against the reference",
        "average_precision": "Average precision",
    }
    text = (
        "λ sets how much a regulator loses for being like a target's better ones. "
        f"{result.record['diagnostics']['lambda']:g} did best."
    )
    table = result.penalties.map("{:.4g}".format).rename(columns=titles)
    return [Section("Choosing λ", text, table=table)]


def _details(result: Findings) -> dict[str, str]:
    record = result.record
    settings, times = record["settings"], record["times"]
    window, lag = (
        counted(int(span), "cell") if span >= 1 else f"{100 * span:g}% of a branch"
        for span in (settings["window"], settings["lag"])
    )
    return {
        "Inputs": input_names(record),
        "Preset": settings["preset"],
        "Score": "regression, from each time to the next"
        if settings["bulk"]
        else f"{settings['divergence']}, with a window of {window}, a lag of {lag} and "
        f"λ = {record['diagnostics']['lambda']:g}; {settings['signs']} signs",
        "Computed": f"{times['started'][:10]}, in "
        f"{times['preparing_seconds'] + times['scoring_seconds']:,.0f} s on {record['device']}, "
        f"seed {record['seed']}",
    }

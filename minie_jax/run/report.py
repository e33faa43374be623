"""The page that shows a result."""

import pandas as pd

from minie_jax.chains.diagnostics import WORRYING_ERROR
from minie_jax.run import plots
from minie_jax.run.explanation import COFLUCTUATION, Explainer, as_factor
from minie_jax.run.summary import Summary
from omicnets.errors import listing
from omicnets.network.table import Network
from omicnets.report.knowledge import highlights, knowledge_sections, unchecked_section
from omicnets.report.network_plots import plot_network, plot_scores
from omicnets.report.page import (
    EDGES_EXPLORED,
    Section,
    edge_table,
    explorer,
    input_names,
    render_page,
)
from omicnets.runs.notes import counted

_LIKELY = 0.5
_FEWEST_DRAWN, _MOST_DRAWN = 15, 1_000
_EDGES_LISTED = 200
_EDGES_EXPLAINED, _EDGES_PLOTTED = 20, 6
_PANELS = 8
_RECORD = (
    "On real time courses of bacteria, yeast and stem cells, MINIE alone ranked edges about as "
    "well as correlation or a little better, and fewer than half of its edges above 0.5 were in "
    "the reference, far fewer on some data."
)
_ENDINGS = {
    "errors": "stopped when the errors were small",
    "budget": "stopped at the budget",
    "samples": "as many as were asked for",
}


def render_report(result: Summary) -> str:
    """Write the report as HTML."""
    edges, diagnostics = result.network.edges, result.record["diagnostics"]
    lag = result.lag / result.problem.time_grid.duration
    likely = result.network.threshold(_LIKELY)
    drawn = likely.top(_MOST_DRAWN) if len(likely) else result.network.top(_FEWEST_DRAWN)
    threshold = _LIKELY if len(drawn) == len(likely) else float(drawn.edges["score"].min())
    sections = [
        _network_section(result, drawn, len(likely), threshold),
        *_trust_sections(result),
        _evidence_section(result),
        *_metabolism_sections(result),
        *_ligand_sections(result),
        *_group_sections(result),
        Section(
            "How probable are the edges?",
            "Most candidates should lie near 0. Edges between the extremes are ones that these "
            "data cannot settle, often because two regulators follow the same course. The dashed "
            "line is the threshold of the network above.",
            plot_scores(result.network, threshold),
        ),
        *_fit_sections(result, drawn),
        _agreement_section(result),
    ]
    return render_page(
        title="MINIE regulatory network",
        summary=result.problem.describe(),
        highlights={
            "edges more likely than not": f"{len(likely):,}",
            "edges with a probability of 0.8 or more": f"{(edges['score'] >= 0.8).sum():,}",
            **({} if result.knowledge is None else highlights(result.knowledge, result.network)),
            "largest Monte Carlo error": f"{diagnostics['largest_error']:.2f}",
            "of the course passes between a regulator's mRNA and its effect": f"{lag:.0%}",
        },
        sections=sections,
        notes=result.notes,
        details=_details(result),
    )


def _network_section(result: Summary, drawn: Network, likely: int, threshold: float) -> Section:
    if not likely:
        lead = f"No edge is more likely than not, so these {len(drawn)} best are only leads."
    elif likely > len(drawn):
        lead = f"The best {len(drawn)} of the {likely:,} edges that are more likely than not."
    else:
        lead = f"The {counted(likely, 'edge')} with a probability of {_LIKELY} or more."
    false = 1 - drawn.edges["score"].mean()
    expected = f"about {false:.0%}" if false >= 0.01 else "under 1%"
    best = result.network.top(EDGES_EXPLORED).edges
    chances = [f"{s:.2f} ± {e:.2f}" for s, e in zip(best["score"], best["error"], strict=True)]
    table = edge_table(best).assign(Probability=chances)
    return Section(
        "The network",
        f"{lead} If the model holds, {expected} of them are false. "
        "Wider arrows are more probable. The table follows the slider, and gives Monte Carlo "
        "errors; edges.tsv has every candidate.",
        plot_network(drawn),
        table,
        explorer(result.network, table, threshold),
    )


def _trust_sections(result: Summary) -> list[Section]:
    knowledge, activities = result.knowledge, result.activities
    checked = [] if knowledge is None else knowledge_sections(knowledge, result.network, activities)
    return checked if knowledge and knowledge.is_useful else [unchecked_section(_RECORD), *checked]


def _evidence_section(result: Summary) -> Section:
    explainer, best = Explainer(result), result.network.new().top(_EDGES_EXPLAINED).edges
    best = best if len(best) else result.network.top(_EDGES_EXPLAINED).edges
    explanations = [explainer.explain(*ends) for ends in best[["source", "target"]].to_numpy()]
    rows = [
        {"Edge": f"{own.edge['source']} → {own.edge['target']} ({own.edge['score']:.2f})"}
        | {
            kind.capitalize(): f"{as_factor(factor)}. {data}"
            for kind, factor, data in own.evidence.itertuples()
            if kind != COFLUCTUATION or explainer.has_cofluctuation
        }
        | {"Rivals": own.describe_rivals(3)}
        for own in explanations
    ]
    table = pd.DataFrame(rows).fillna("")
    return Section(
        f"The evidence for the best {'new ' * (result.knowledge is not None)}edges",
        "Each kind of evidence multiplies (×) or divides (÷) the odds that any candidate starts "
        "with. Rivals are the target's likeliest other regulators. minie explain gives the same "
        "for any edge.",
        plots.plot_evidence(explanations[:_EDGES_PLOTTED]),
        table[[*table.columns.drop("Rivals"), "Rivals"]],
    )


def _metabolism_sections(result: Summary) -> list[Section]:
    if "probability" not in result.mapping_edges:
        return []
    links = result.mapping_edges.query("probability > 0")
    best = links.head(_EDGES_LISTED)
    table = {
        "Source": best["source"],
        "Effect": best["sign"].map({1: "raises", -1: "lowers", 0: "unknown"}),
        "Metabolite": best["target"],
        "Probability": best["probability"].map("{:.2f}".format),
        "Direction": best["known_sign"].abs().map({1: "from the reactions", 0: "from the data"}),
    }
    text = (
        "The network with its edges into metabolites. The reactions say which are possible, and "
        "the probability says whether the source controls the metabolite in these data. A "
        "direction from the data may be a metabolite's feedback on its enzyme. The table has "
        f"{len(best):,} of the {counted(len(links), 'link')} in mapping.tsv."
    )
    figure = plot_network(result.whole_network.threshold(_LIKELY).top(_MOST_DRAWN))
    return [Section("Genes and metabolites together", text, figure, pd.DataFrame(table))]


def _ligand_sections(result: Summary) -> list[Section]:
    if result.ligands is None or result.ligands.empty:
        return []
    best = result.ligands.head(_EDGES_LISTED)
    best = best.assign(correlation=best["correlation"].map("{:.2f}".format))
    text = (
        "A ligand switches its regulator's activity, whatever the mRNA does. These are the rank "
        "correlations between activities and metabolites. Many metabolites move together, so they "
        "are leads for a binding assay, and no more. ligands.tsv has every pair."
    )
    return [
        Section("Metabolites that follow an activity", text, table=best.rename(columns=str.title))
    ]


def _group_sections(result: Summary) -> list[Section]:
    rows = [
        {
            "Target": members["target"].iloc[0],
            "Regulators": ", ".join(f"{m.source} ({m.score:.2f})" for m in members.itertuples()),
            "Probability of at least one": f"{members['group_score'].iloc[0]:.2f}",
        }
        for _, members in result.groups.groupby("group")
    ]
    text = (
        "Each of these targets very likely has one of the listed regulators, but the data cannot "
        "say which, so they share the probability. A condition that moves one without the others "
        "would settle it. groups.tsv has them all."
    )
    table = pd.DataFrame(rows[:_EDGES_LISTED])
    return [Section("Regulators that cannot be told apart", text, table=table)] if rows else []


def _fit_sections(result: Summary, drawn: Network) -> list[Section]:
    problem = result.problem
    samples = "Samples" if problem.time_grid.mode == "bulk" else "Cells"
    involved = drawn.edges[["source", "target"]].to_numpy().ravel().tolist()
    cells = (
        f"{samples} on the first two principal components, coloured by time. The line is the "
        "trajectory that the model follows, from the circle to the arrow."
    )
    genes = "Dots are measured means, and lines are fitted trajectories."
    if problem.time_grid.options.shape[1] > 1:
        cells += " Each branch that was found has its own line; --no-branches would pool them."
    elif problem.time_grid.mode == "capture times":
        cells += " If the cells split and the line does not, give the branches with --pseudotime."
    if len(problem.course.conditions) > plots.MOST_CONDITIONS:
        cells += f" The first {plots.MOST_CONDITIONS} conditions are shown."
    if (problem.expression.weights[problem.course.values[problem.time_grid.sample] == 0] < 1).any():
        genes += " A line lies above its dots where zeros were judged to be dropouts."
    if unexplained := list(result.genes.query("follows_time > 0.5").index):
        genes += f" No measured regulator explains the trend of {listing(unexplained, 12)}."
    if stimulated := list(result.genes.query("stimulated > 0.5").index):
        genes += f" Something unmeasured drives {listing(stimulated, 12)} in some of the series."
    sections = [
        Section(f"{samples} and the fitted trajectory", cells, plots.plot_cells(result)),
        Section(
            "The genes behind the best edges",
            genes,
            plots.plot_genes(result, _first_of(involved, problem.course.genes)),
        ),
    ]
    if problem.mapping is not None:
        names = problem.mapping.measured.names
        ranked = result.network.edges["source"].unique().tolist()
        sections.append(
            Section(
                "Measured and mapped metabolites",
                "Dots are measurements, and dashed lines are the mapping Γ from the genes. R² is "
                "the share of the change over time that it explains. For the rest the model "
                "follows the measurements, along the thin lines. The likeliest regulators come "
                "first, and metabolite_fit.tsv has them all.",
                plots.plot_metabolites(result, _first_of(ranked + names, names)),
            )
        )
    return sections


def _first_of(names: list[str], known: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name in known][:_PANELS]


def _agreement_section(result: Summary) -> Section:
    uncertain, chains = result.record["diagnostics"]["uncertain_edges"], len(result.by_chain)
    if chains == 1:
        verdict = "One chain cannot tell: run several."
    elif uncertain:
        verdict = f"Not on {counted(uncertain, 'edge')}, whose error is above {WORRYING_ERROR}."
    else:
        verdict = (
            f"Yes: pooled over the {chains} chains, no edge has an error above {WORRYING_ERROR}."
        )
    return Section(
        "Do the chains agree?",
        f"{verdict} Each chain is an independent search. Agreement shows that the computation is "
        "reproducible, not that the model is right.",
        plots.plot_agreement(result),
    )


def _details(result: Summary) -> dict[str, str]:
    record = result.record
    settings, times = record["settings"], record["times"]
    details = {
        "Inputs": input_names(record),
        "Preset": settings["preset"],
        "Sampling": f"{counted(len(result.by_chain), 'chain')} of {settings['warmup']:,} "
        f"warm-up and {record['diagnostics']['samples']:,} kept iterations, seed {record['seed']}; "
        + _ENDINGS[record["diagnostics"]["stopped_by"]],
        "Computed": f"{times['started'][:10]}, in {times['sampling_seconds']:,.0f} s "
        f"on {record['device']}",
    }
    if "likelihood" in settings:
        intervals = counted(len(result.problem.time_grid.start), "interval")
        details["Likelihood"] = f"{settings['likelihood']}, over {intervals}"
    if settings["shards"] > 1:
        details["Shard"] = f"{settings['shard']} of {settings['shards']}; minie merge pools them"
    if knockouts := settings["knockouts"]:
        details["Knock-outs"] = "; ".join(f"{', '.join(g)} in {c}" for c, g in knockouts.items())
    return details

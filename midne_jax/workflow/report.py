"""The page that shows a study."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from midne_jax.analysis.drugs import by_effect
from midne_jax.analysis.verdicts import MIMICS, REVERSES
from omicnets.errors import listing
from omicnets.report.page import Section, input_names, render_page
from omicnets.runs.notes import Note, counted

SHOWN_STEPS = ("projection", "clusters", "enrichment", "drugs")
_LISTED, _NAMED = 100, 6
_ERROR_RATE = 0.05


def render_report(record: dict[str, Any], tables: Mapping[str, pd.DataFrame]) -> str:
    """Write the report as HTML, from a walk's record and the table of each finished step."""
    layers = pd.DataFrame(record["layers"]).T
    highlights = {"edges between genes": f"{layers['edges'].sum():,}"}
    sections = []
    if "projection" in tables:
        sections.append(_map_section(tables["projection"], tables.get("clusters")))
    if "clusters" in tables:
        highlights["clusters"] = f"{tables['clusters']['cluster'].max():,}"
        on_clusters = record["steps"].get("enrichment", {}).get("on") == "clusters"
        sections.append(
            _cluster_section(tables["clusters"], tables.get("enrichment") if on_clusters else None)
        )
    if "enrichment" in tables:
        of = _subject(record["steps"]["enrichment"])
        highlights[f"enriched terms, for {of}"] = f"{len(tables['enrichment']):,}"
        sections.append(_term_section(tables["enrichment"], record["steps"]["enrichment"]))
    if "drugs" in tables:
        passing = (tables["drugs"]["fdr"] <= _ERROR_RATE).sum()
        of = _subject(record["steps"]["drugs"])
        highlights[f"drugs at an FDR of {_ERROR_RATE:.0%}, for {of}"] = f"{passing:,}"
        sections.append(_drug_section(tables["drugs"], record["steps"]["drugs"]))
        if "verdict" in tables["drugs"]:  # which earlier versions did not give
            clear = by_effect(tables["drugs"], REVERSES)["effect_fdr"] <= _ERROR_RATE
            if len(clear):
                highlights[f"drugs would reverse it, at an FDR of {_ERROR_RATE:.0%}"] = (
                    f"{clear.sum():,}"
                )
            sections += _verdict_sections(tables["drugs"])
    table = layers.map("{:,}".format).assign(
        tau=[f"{share:.0%}" for share in record["settings"]["tau"]]
    )
    text = (
        "scores.tsv has each seed's nearest nodes. To see which layers a neighbour rests on, run "
        "midne neighbours or midne explain on this folder. Genes that are gained or lost together "
        "are mostly just close on a chromosome, unless the layer was made with --positions."
    )
    table = table.reset_index().set_axis(["Layer", "Genes", "Edges", "Share of restarts"], axis=1)
    later = [entry for step in record["steps"].values() for entry in step.get("notes", [])]
    return render_page(
        title="MiDNE network",
        summary=record["summary"],
        highlights=highlights,
        sections=[*sections, Section("The layers", text, table=table)],
        notes=[Note(**entry) for entry in [*record["notes"], *later]],
        details=_details(record),
    )


def _map_section(projection: pd.DataFrame, clusters: pd.DataFrame | None) -> Section:
    from midne_jax.plots import plot_map  # matplotlib is slow to import

    text = "Nodes that the walk links lie close together. The gaps between groups mean little."
    figure = plot_map(projection, None if clusters is None else clusters["cluster"])
    return Section("The map", text + " Numbers mark the clusters." * (clusters is not None), figure)


def _cluster_section(clusters: pd.DataFrame, terms: pd.DataFrame | None) -> Section:
    best = {} if terms is None else terms.groupby("cluster")["term"].first().to_dict()
    rows = []
    for label, nodes in clusters[clusters["cluster"].between(1, _LISTED)].groupby("cluster"):
        drugs = nodes.index[nodes["kind"] == "drug"]
        row = {
            "Cluster": label,
            "Genes": f"{len(nodes) - len(drugs):,}",
            "Drugs": f"{len(drugs):,}",
        }
        row |= {} if terms is None else {"Best term": best.get(label, "")}
        rows.append(row | {"Drugs such as": ", ".join(drugs[: _NAMED // 2])})
    return Section(
        "The clusters", "The largest first. clusters.tsv has every node.", table=pd.DataFrame(rows)
    )


def _subject(step: dict[str, Any]) -> str:
    """Name what a step was asked about. The terms and the drugs may be of different genes."""
    if step["on"] == "clusters":
        return "the clusters"
    given, source = step["settings"].get("genes"), step["settings"].get("source")
    name = given.get("name") if isinstance(given, dict) else None
    if source:
        return f"the targets of {source}"
    genes = step.get("genes", given if isinstance(given, list) else [])
    return name or listing(genes, _NAMED // 2) or "genes given in Python"


def _genes_used(step: dict[str, Any]) -> str:
    genes = step.get("genes", [])
    return f" It rests on {counted(len(genes), 'gene')}: {listing(genes, 20)}." * bool(genes)


def _term_section(terms: pd.DataFrame, step: dict[str, Any]) -> Section:
    best = terms.sort_values("fdr", kind="stable").groupby("cluster").head(3).head(_LISTED)
    table = {
        "Group": best["cluster"],
        "Term": best["term"],
        "Library": best["library"],
        "Genes": best["overlap"].astype(str) + " of " + best["term_size"].astype(str),
        "FDR": best["fdr"].map("{:.1g}".format),
    }
    text = "Each group's best three, among the network's genes. enrichment.tsv has them all."
    text = (text if len(best) else "There are none.") + _genes_used(step)
    return Section(f"Enriched terms for {_subject(step)}", text, table=pd.DataFrame(table))


def _drug_section(drugs: pd.DataFrame, step: dict[str, Any]) -> Section:
    best = _one_of_each_group(drugs) if "group" in drugs else drugs.head(_LISTED)
    table = {
        "Drug": best["drug"],
        "Score": best["score"].map("{:.2g}".format),
        "By chance": best["expected"].map("{:.2g}".format),
        "p": best["p_value"].map("{:.2g}".format),
        "FDR": best["fdr"].map("{:.2g}".format),
        "Its targets in the set": best["targets"],
    }
    text = "Drugs that are nearer to the given genes than to random genes of the same degrees. "
    if "group" in drugs:
        table |= {
            "Verdict": best["verdict"],
            "Strongest paths": best["paths"],
            "Drugs like it": best["others"],
        }
        text += "Drugs with much the same targets and the same verdict share a row. "
    text += "drugs.tsv has them all, with every column." + _genes_used(step)
    return Section(f"Drugs for {_subject(step)}", text, table=pd.DataFrame(table))


def _verdict_sections(drugs: pd.DataFrame) -> list[Section]:
    text = (
        "By each drug's action on its targets, and the signed, directed edges from there: -> "
        "activates and -| inhibits. Each path ends with what the gene does in the signature. An "
        "effect of -1 would be an action against every gene of it, and the FDR compares that with "
        "random genes."
    )
    sections = []
    for verdict, verb in [(REVERSES, "reverse"), (MIMICS, "mimic")]:
        if len(own := by_effect(drugs, verdict)):
            best = _one_of_each_group(own)
            table = {
                "Drug": best["drug"],
                "Effect": best["effect"].map("{:+.2g}".format),
                "FDR": best["effect_fdr"].map("{:.2g}".format),
                "Signed paths": best["reason"],
                "Drugs like it": best["others"],
            }
            title = f"Drugs that would {verb} the signature"
            sections.append(Section(title, text, table=pd.DataFrame(table)))
    return sections


def _one_of_each_group(drugs: pd.DataFrame) -> pd.DataFrame:
    """Keep the first drug of each group and verdict, and list the `others` beside it."""
    key = ["group", "verdict"]
    best, members = drugs.drop_duplicates(key).head(_LISTED), drugs.groupby(key)["drug"]
    others = [listing(members.get_group(tuple(own)).iloc[1:], _NAMED) for own in best[key].values]
    return best.assign(others=others)


def _details(record: dict[str, Any]) -> dict[str, str]:
    settings, times = record["settings"], record["times"]
    details = {
        "Inputs": input_names(record),
        "Walk": f"{'weighted' if settings['weighted'] else 'unweighted'}, "
        f"r = {settings['restart']:g}, "
        f"δ = {settings['delta']:g}, λ = {settings['lambda']:g}, {settings['coupling']} coupling, "
        f"{settings['aggregate']} over layers",
        "Computed": f"{times['started'][:10]}, in {times['walking_seconds']:,.0f} s "
        f"on {record['device']}",
    }
    for step, entry in record["steps"].items():
        plain = {
            key: value
            for key, value in entry["settings"].items()
            if isinstance(value, str | int | float)
        }
        options = [f"{key.replace('_', ' ')} {value}" for key, value in plain.items()]
        details[step.capitalize()] = ", ".join([f"on the {entry['on']}", *options])
    return details

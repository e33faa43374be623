"""The explorer's clusters: what each is about, and which of them have a pathway."""

import pandas as pd
from shiny import reactive, ui

from midne_jax.app.scene import Scene, search
from midne_jax.app.widgets import hint, link, plain_table

_MOST_TERMS, _MOST_CLUSTERS = 15, 300


def page() -> ui.TagList:
    """Lay out the panel."""
    return ui.TagList(
        ui.input_checkbox_group("view_sources", "Take terms from", [], inline=True, width="100%"),
        ui.input_text(
            "pathway",
            None,
            placeholder="Which clusters have a pathway?",
            width="100%",
            autocomplete="off",
        ),
        ui.output_ui("cluster_list"),
    )


def connect(scene: Scene) -> None:
    """Register the outputs and the event handlers."""
    visit, offered = scene.visit, list[str]()

    @reactive.effect
    def _offer_sources() -> None:
        if (sources := sorted(set(scene.all_terms()["library"]))) != offered:
            offered[:] = sources
            ui.update_checkbox_group("view_sources", choices=sources, selected=sources, inline=True)

    @visit.on("clusters")
    def _select() -> None:
        labels = visit.input.clusters().split()
        scene.select_clusters(f"Cluster {', '.join(labels)}", map(int, labels))
        ui.update_navset("panel", "Selection")

    def by_pathway(text: str) -> ui.Tag:
        terms, rows = scene.terms(), []
        for term in search(text, pd.Index(terms["term"].unique(), dtype=object), _MOST_TERMS):
            found = terms[terms["term"] == term]
            each = [
                link(f"{r.cluster} (FDR {r.fdr:.1g})", "clusters", str(r.cluster), "chip")
                for r in found.itertuples()
            ]
            rows.append(
                [
                    link(term, "clusters", " ".join(map(str, found["cluster"].unique()))),
                    ui.div(*each),
                ]
            )
        return (
            plain_table(["Term", "Clusters"], rows)
            if rows
            else hint("No cluster is enriched for that.")
        )

    @visit.view
    def cluster_list() -> ui.Tag:
        if (clusters := scene.clusters()).empty:
            return hint("There are no clusters yet. Make them under Map, or keep a selection.")
        if text := visit.input.pathway().strip():
            return by_pathway(text)
        drugs = (scene.kinds(clusters.index) == "drug").groupby(clusters).sum()
        genes = clusters.value_counts() - drugs
        rows = [
            [
                link(str(label), "clusters", str(label)),
                f"{genes[label]:,}",
                f"{drugs[label]:,}",
                term,
            ]
            for label, term in list(scene.labels().items())[:_MOST_CLUSTERS]
        ]
        return plain_table(["Cluster", "Genes", "Drugs", "Best term"], rows)

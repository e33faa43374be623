"""Step 4: embed, project, cluster, enrich and rank drugs."""

import pandas as pd
from shiny import ui

import omicnets
from midne_jax.app import steps
from midne_jax.app.shelf import Item
from midne_jax.app.visit import Visit
from midne_jax.app.widgets import fields, number, onward, picker, picture, run, step, table
from midne_jax.options import ALPHA, DIMENSIONS, EPOCHS

_CUTS = {
    "kmeans": ["clusters"],
    "hierarchical": ["clusters", "height"],
    "dbscan": ["eps", "min_points"],
}
_CUT_LABELS = {
    "clusters": "Clusters (automatic)",
    "height": "Or cut at this height",
    "eps": "Radius (automatic)",
    "min_points": "Nodes in a core (5)",
}
_NO_POINTS = "There is nothing to start from yet. Walk first, or add an embedding."


def page() -> ui.TagList:
    """Lay out the page."""
    projections = {"umap": "UMAP", "tsne": "t-SNE", "pca": "PCA"}
    clusterings = {"kmeans": "k-means", "hierarchical": "Hierarchical", "dbscan": "DBSCAN"}
    cuts = [
        ui.panel_conditional(
            f"{[way for way in _CUTS if name in _CUTS[way]]}.includes(input.cluster_method)",
            number(f"cluster_{name}", label),
        )
        for name, label in _CUT_LABELS.items()
    ]
    return ui.TagList(
        ui.div(
            step(
                "Embed",
                "Give each node a vector. You may skip this, and map a walk directly.",
                fields(
                    picker("embed_source", "From"),
                    number("embed_dimensions", "Dimensions", DIMENSIONS),
                    number("embed_epochs", "Epochs", EPOCHS),
                ),
                run("embed", "Embed"),
            ),
            step(
                "Project",
                "Place the nodes on a map, with linked ones close together.",
                fields(
                    picker("project_source", "From"),
                    ui.input_select("project_method", "Method", projections),
                    number("project_dimensions", "Dimensions", 2),
                    number("project_neighbours", "Neighbours, or perplexity"),
                ),
                run("project", "Project"),
            ),
            step(
                "Cluster",
                "Group the nodes. You can also draw clusters on the map.",
                fields(
                    picker("cluster_source", "From"),
                    ui.input_select("cluster_method", "Method", clusterings),
                    *cuts,
                ),
                run("cluster", "Cluster"),
            ),
            step(
                "Enrich",
                "Find each cluster's gene sets, against all the genes that were clustered.",
                fields(
                    picker("enrich_clusters", "Clusters"),
                    number("enrich_alpha", "FDR", ALPHA, 0.01),
                ),
                ui.input_checkbox_group("enrich_sets", "Gene sets", [], inline=True, width="100%"),
                run("enrich", "Enrich"),
            ),
            step(
                "Rank drugs",
                "Find the drugs near a signature, and whether they would reverse or mimic it.",
                fields(picker("drugs_walk", "Walk"), picker("drugs_signature", "Signature")),
                run("rank_signature", "Rank"),
            ),
            class_="two-columns",
        ),
        ui.output_ui("dendrogram"),
        step("Your results", "", ui.output_ui("map_shelf")),
        step("Read a table", "", picker("shown_table", "Table"), table("results")),
        onward("Explore the map", "5 Explore"),
    )


def connect(visit: Visit) -> None:
    """Register the outputs and the event handlers."""
    visit.picker("embed_source", "walk", "similarity")
    visit.picker("project_source", "embedding", "walk")
    visit.picker("cluster_source", "embedding", "walk", "projection", following=2)
    visit.picker("enrich_clusters", "clusters")
    visit.picker("drugs_walk", "walk")
    visit.picker("drugs_signature", "signature")
    visit.picker("shown_table", "enrichment", "ranking", "clusters")
    visit.boxes("enrich_sets", "gene_sets")
    visit.shelf("map_shelf", "embedding", "projection", "clusters", "enrichment", "ranking")

    @visit.on("embed")
    def _embed() -> None:
        source = visit.needed("embed_source", "There is no walk or similarity matrix yet.")
        visit.start(
            "Embedding", steps.embed, source, **visit.values("embed", "dimensions", "epochs")
        )

    @visit.on("project")
    def _project() -> None:
        options = visit.values("project", "method", "dimensions", "neighbours")
        visit.start(
            "Projecting", steps.project, visit.needed("project_source", _NO_POINTS), **options
        )

    @visit.on("cluster")
    def _cluster() -> None:
        options = visit.values("cluster", "method", *_CUTS[visit.input.cluster_method()])
        visit.start(
            "Clustering", steps.cluster, visit.needed("cluster_source", _NO_POINTS), **options
        )

    @visit.on("enrich")
    def _enrich() -> None:
        clusters = visit.needed("enrich_clusters", "There are no clusters yet.")
        enrich(visit, clusters.name, clusters.value["cluster"], clusters)

    @visit.on("rank_signature")
    def _rank() -> None:
        walk = visit.needed("drugs_walk", "There is no walk yet.")
        genes = visit.needed("drugs_signature", "There is no signature. Add one under Data.")
        visit.start("Ranking drugs", steps.rank_drugs, f"Drugs for {genes.name}", walk, genes.value)

    @visit.view
    def dendrogram() -> ui.Tag | None:
        clusters = visit.chosen("enrich_clusters")
        if clusters is None or clusters.figure is None:
            return None
        return step(f"The tree: {clusters.name}", "", picture(clusters.figure, "dendrogram"))

    @visit.table
    def results() -> pd.DataFrame:
        item = visit.chosen("shown_table")
        return (
            pd.DataFrame()
            if item is None
            else item.value.reset_index(drop=not item.value.index.name)
        )


def enrich(visit: Visit, name: str, groups: object, basis: Item) -> None:
    """Test groups of an item's nodes against the ticked gene sets."""
    if not (libraries := visit.ticked("enrich_sets")):
        raise omicnets.InputError("There are no gene sets. Add a GMT file under Data.")
    nodes = basis.value.index
    background = list(nodes[~nodes.isin(visit.drugs(basis))])
    alpha = visit.input.enrich_alpha()
    visit.start(
        "Enriching", steps.enrich, name, groups, background, libraries, basis.id, alpha=alpha
    )

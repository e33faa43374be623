"""The explorer's selection: its nodes, their terms, and the drugs for them."""

import pandas as pd
from shiny import reactive, ui

from midne_jax.app import steps
from midne_jax.app.pages.maps import enrich
from midne_jax.app.scene import Scene
from midne_jax.app.shelf import sized
from midne_jax.app.widgets import hint, table

_DRAWN = "Drawn by hand"


def page() -> ui.TagList:
    """Lay out the panel."""
    actions = {
        "enrich_selection": "Enrich",
        "rank": "Rank drugs",
        "keep": "Keep as a cluster",
        "clear": "Clear",
    }
    return ui.TagList(
        ui.output_ui("selected"),
        ui.div(
            *(
                ui.input_action_button(name, label, class_="btn-sm")
                for name, label in actions.items()
            )
        ),
        ui.navset_pill(
            ui.nav_panel("Genes", table("selected_genes")),
            ui.nav_panel("Drugs", table("selected_drugs")),
            ui.nav_panel("Terms", table("selection_terms")),
            ui.nav_panel("Ranked drugs", table("ranked_drugs")),
            id="selection_table",
        ),
    )


def connect(scene: Scene) -> None:
    """Register the outputs and the event handlers."""
    visit, kinds = (
        scene.visit,
        reactive.calc(
            lambda: scene.kinds(pd.Index(scene.selection()[1], name="node", dtype=object))
        ),
    )
    earlier: set[str] = set()  # the results of other selections

    @reactive.effect(priority=1)
    @reactive.event(scene.selection)
    def _forget() -> None:
        earlier.update(visit.items())

    def title() -> str:
        return f"{scene.selection()[0]}, {len(scene.selected_genes()):,} genes"

    def members(kind: str) -> pd.DataFrame:
        nodes = kinds().index[kinds() == kind]
        columns = {"cluster": scene.clusters().reindex(nodes, fill_value=0)}
        columns |= {
            name: c.reindex(nodes, fill_value="") for name, c in scene.annotations().items()
        }
        return pd.DataFrame(columns, nodes).rename_axis(kind).reset_index()

    def result(role: str, columns: list[str]) -> pd.DataFrame:
        name = scene.selection()[0]
        made = [
            i
            for i in visit.having(role)
            if i.id not in earlier and name and i.name.startswith(name)
        ]
        return made[-1].value[columns] if made else pd.DataFrame(columns=columns)

    @visit.view
    def selected() -> ui.Tag:
        if kinds().empty:
            return hint("Draw around some points on the map, or choose a cluster.")
        drugs = int((kinds() == "drug").sum())
        return ui.p(
            ui.strong(scene.selection()[0]),
            f": {len(kinds()) - drugs:,} genes and {drugs:,} drugs.",
        )

    @visit.table
    def selected_genes() -> pd.DataFrame:
        return members("gene")

    @visit.table
    def selected_drugs() -> pd.DataFrame:
        return members("drug")

    @visit.table
    def selection_terms() -> pd.DataFrame:
        return result("enrichment", ["term", "fdr", "overlap", "library", "genes"])

    @visit.table
    def ranked_drugs() -> pd.DataFrame:
        return result("ranking", ["drug", "score", "fdr", "targets", "group", "paths"])

    visit.on("clear")(lambda: scene.select("", []))

    @visit.on("enrich_selection")
    def _enrich() -> None:
        enrich(visit, title(), {"selection": scene.selected_genes()}, scene.map())
        ui.update_navset("selection_table", "Terms")

    @visit.on("rank")
    def _rank() -> None:
        visit.start(
            "Ranking drugs", steps.rank_drugs, title(), scene.walk(), scene.selected_genes()
        )
        ui.update_navset("selection_table", "Ranked drugs")

    @visit.on("keep")
    def _keep() -> None:
        scene.selected_genes()
        drawn, places = visit.chosen("view_clusters"), scene.map()
        labels = pd.Series(0, places.value.index, name="cluster")
        if drawn is not None and drawn.name.startswith(_DRAWN) and drawn.basis == places.id:
            labels = drawn.value["cluster"]
            visit.workspace.remove(drawn)
        labels = labels.mask(labels.index.isin(kinds().index), labels.max() + 1)
        visit.workspace.add(sized("clusters", _DRAWN, labels.to_frame(), basis=places.id))

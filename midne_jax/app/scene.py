"""What the explorer shows: a map, what belongs with it, and what the visitor has picked."""

from collections.abc import Iterable

import pandas as pd
from shiny import reactive

import omicnets
from midne_jax.app.shelf import Item
from midne_jax.app.visit import Visit


class Scene:
    """All that the explorer's panels share. Its methods are reactive."""

    def __init__(self, visit: Visit) -> None:
        """Start with nothing picked."""
        self.visit = visit
        self.focus = reactive.value("")  # a node
        self.near: reactive.Value[list[str]] = reactive.value([])  # its neighbours
        self.selection: reactive.Value[tuple[str, list[str]]] = reactive.value(("", []))

    def map(self) -> Item:
        """Give the map on show."""
        return self.visit.needed("view_map", "There is no map yet. Project a walk under Map.")

    def walk(self) -> Item:
        """Give the walk that questions go to."""
        return self.visit.needed("view_walk", "Neighbours need a walk. Make one under Walk.")

    def nodes(self) -> pd.Index:
        """Give the names that can be searched for."""
        walk, places = self.visit.chosen("view_walk"), self.visit.chosen("view_map")
        names = [] if walk is None else self.visit.workspace.walks[walk.id].multiplex.nodes
        return pd.Index([*names, *([] if places is None else places.value.index)]).unique()

    def kinds(self, nodes: pd.Index) -> pd.Series:
        """Tell the genes from the drugs."""
        is_drug = nodes.isin(self.visit.drugs(self.visit.chosen("view_map")))
        return pd.Series("gene", nodes, name="kind").mask(is_drug, "drug")

    def clusters(self) -> pd.Series:
        """Give each node's cluster, of which 0 is none."""
        item = self.visit.chosen("view_clusters")
        return pd.Series(dtype=int, name="cluster") if item is None else item.value["cluster"]

    def terms(self) -> pd.DataFrame:
        """Give the latest terms of those clusters from the ticked sources, best first."""
        terms = self.all_terms()
        return terms[terms["library"].isin(self.visit.input.view_sources())]

    def all_terms(self) -> pd.DataFrame:
        """Give those clusters' latest terms from every source."""
        made = self.visit.having("enrichment")
        own = [item.value for item in made if item.basis == self.visit.input.view_clusters()]
        nothing = pd.DataFrame(columns=["cluster", "library", "term", "overlap", "fdr"])
        return own[-1].sort_values("fdr", kind="stable") if own else nothing

    def labels(self) -> dict[int, str]:
        """Give each cluster's best term, or nothing."""
        best = self.terms().groupby("cluster")["term"].first().to_dict()
        return {label: best.get(label, "") for label in sorted(set(self.clusters()) - {0})}

    def annotations(self) -> dict[str, pd.Series]:
        """Give every uploaded column by a title."""
        items = self.visit.having("annotations")
        return {
            f"{title} ({item.name})": item.value[title] for item in items for title in item.value
        }

    def select(self, name: str, nodes: Iterable[str]) -> None:
        """Pick some nodes."""
        self.selection.set((name, list(nodes)))

    def select_clusters(self, name: str, labels: Iterable[int]) -> None:
        """Pick whole clusters."""
        clusters = self.clusters()
        self.select(name, clusters.index[clusters.isin(list(labels))])

    def selected_genes(self) -> list[str]:
        """Give the genes among those picked, of which there must be some."""
        kinds = self.kinds(pd.Index(self.selection()[1]))
        if not (genes := list(kinds.index[kinds == "gene"])):
            raise omicnets.InputError("No gene is selected. Draw around some on the map.")
        return genes


def search(text: str, names: pd.Index, most: int) -> list[str]:
    """Find the names that hold a text, the closest first."""
    text, folded = text.strip().casefold(), names.str.casefold()
    found = names[folded.str.contains(text, regex=False)] if text else []
    return sorted(found, key=lambda n: (not n.casefold().startswith(text), len(n), n))[:most]

"""Which genes and metabolites may feed each metabolite, from a table or a metabolic model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import pandas as pd

from minie_jax.metabolism.currency import is_currency
from minie_jax.metabolism.matching import match_genes, match_metabolites
from minie_jax.metabolism.sbml import MetabolicModel, is_sbml, read_sbml
from omicnets.errors import InputError
from omicnets.io.edges import EdgeList
from omicnets.io.tables import TableSource
from omicnets.names import match_names

_MOST_COMPOUNDS = 10  # more make a lump, such as biomass or a protein, and not a reaction

Links = set[tuple[str, str]]


def require_metabolites(
    metabolites: object, reactions: object, metabolite_ids: object, gene_ids: object
) -> None:
    """Refuse options that lack the ones that they serve."""
    if reactions is not None and metabolites is None:
        raise InputError("--reactions says what feeds the metabolites. Add --metabolites.")
    if not is_sbml(reactions) and (metabolite_ids is not None or gene_ids is not None):
        raise InputError("Ids serve to find names in an SBML model. Give one with --reactions.")


def read_reactions(
    source: TableSource,
    genes: Sequence[str],
    metabolites: Sequence[str],
    *,
    metabolite_ids: TableSource | None = None,
    gene_ids: TableSource | None = None,
    aliases: Mapping[str, str] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Give each link once, as source and target, and for a model, how the metabolites matched."""
    matches = None
    if is_sbml(source):
        model = read_sbml(source)
        compounds, matches = match_metabolites(model, metabolites, metabolite_ids)
        links = _links_in(model, compounds, match_genes(model, genes, gene_ids, aliases or {}))
    else:
        links = _listed_links(
            EdgeList(source, "reactions", ranked=False), genes, metabolites, aliases
        )
    return pd.DataFrame(sorted(links), columns=["source", "target"], dtype=object), matches


def _listed_links(
    given: EdgeList,
    genes: Sequence[str],
    metabolites: Sequence[str],
    aliases: Mapping[str, str] | None,
) -> Links:
    (sources, targets), known = given.ends, [*genes, *metabolites]
    into = match_names(targets, metabolites, what="target metabolites", origin=given.origin)
    out_of = match_names(sources, known, what="sources", origin=given.origin, aliases=aliases)
    return {
        (out_of[source], into[target])
        for source, target in zip(sources, targets, strict=True)
        if source in out_of and target in into and out_of[source] != into[target]
    }


def _links_in(
    model: MetabolicModel, compounds: dict[str, set[str]], genes: dict[str, set[str]]
) -> Links:
    """Feed each metabolite by the enzymes and the other metabolites of its reactions."""
    measured_as = defaultdict(set)
    for metabolite, names in compounds.items():
        for name in names:
            measured_as[name].add(metabolite)
    currency = {name for name, compound in model.compounds.items() if is_currency(name, compound)}
    links: Links = set()
    for reaction in model.reactions:
        main = reaction.compounds - currency or reaction.compounds
        if len(main) <= _MOST_COMPOUNDS:
            metabolites = {metabolite for name in main for metabolite in measured_as[name]}
            enzymes = {name for gene in reaction.genes for name in genes.get(gene, ())}
            links.update(product(enzymes | metabolites, metabolites))
    # Two measurements of one compound would only explain each other.
    return {(s, t) for s, t in links if not compounds.get(s, set()) & compounds[t]}

"""Which enzymes and metabolites raise or lower each metabolite, from a table or a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from minie_jax.metabolism.currency import is_currency
from minie_jax.metabolism.gene_rules import Enzymes, read_rule, together
from minie_jax.metabolism.matching import match_genes, match_metabolites
from minie_jax.metabolism.sbml import MetabolicModel, Reaction, is_sbml, read_sbml
from omicnets.errors import InputError
from omicnets.io.edges import EdgeList
from omicnets.io.tables import TableSource
from omicnets.names import match_names
from omicnets.runs.notes import note

_MOST_COMPOUNDS = 10  # more make a lump, such as biomass or a protein, and not a reaction
_IS_RULE = re.compile(r"\S\s+(and|or)\s+\S|^\(\s*[^\s()]+\s*\)$", re.I)
_NO_SIGN = re.compile(r"[0.,?]*|n/?a|nan|none|null|unknown|both|either|reversible|\+/-|±", re.I)

Link = tuple[frozenset[str], str, int]  # the genes of an enzyme, or a metabolite; the target; sign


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
    """Give the links, and for a model, how the metabolites matched.

    A link has a row for each subunit: its `source`, `target`, `sign` and the `enzyme`'s name. The
    sign is 0 if it is not known, or if the reactions disagree.
    """
    matches = None
    if is_sbml(source):
        model = read_sbml(source)
        compounds, matches = match_metabolites(model, metabolites, metabolite_ids)
        links = _links_in(model, compounds, match_genes(model, genes, gene_ids, aliases or {}))
    else:
        links = _listed_links(
            EdgeList(source, "reactions", ranked=False), genes, metabolites, aliases
        )
    said = defaultdict(set)
    for sources, target, sign in links:
        said[sources, target].add(sign)
    signs = {link: min(own) * (len(own) == 1) for link, own in said.items()}
    if unknown := [*signs.values()].count(0):
        remedy = "" if is_sbml(source) else " A column 'sign' can give it."
        note(f"The direction of {unknown:,} of {len(signs):,} links is not known.{remedy}")
    rows = sorted(
        (source, target, sign, " + ".join(sorted(sources)))
        for (sources, target), sign in signs.items()
        for source in sources
    )
    table = pd.DataFrame(rows, columns=["source", "target", "sign", "enzyme"], dtype=object)
    return table.astype({"sign": int}), matches


def _listed_links(
    given: EdgeList,
    genes: Sequence[str],
    metabolites: Sequence[str],
    aliases: Mapping[str, str] | None,
) -> Iterator[Link]:
    (sources, targets), known = given.ends, [*genes, *metabolites]
    plain = {name.casefold() for name in known}
    rules = {
        text: read_rule(text)
        if _IS_RULE.search(text) and text.casefold() not in plain
        else {frozenset([text])}
        for text in sources
    }
    named = sorted({name for rule in rules.values() for enzyme in rule for name in enzyme})
    into = match_names(targets, metabolites, what="target metabolites", origin=given.origin)
    out_of = match_names(named, known, what="sources", origin=given.origin, aliases=aliases)
    measured_as = {name: {found} for name, found in out_of.items()}
    links = {
        (part, into[target], sign)
        for source, target, sign in zip(sources, targets, _signs(given), strict=True)
        for joined in _measured(rules[source], measured_as)
        # A metabolite is no subunit.
        for part in [joined - {*metabolites}, *(frozenset([m]) for m in joined & {*metabolites})]
        if part and target in into and into[target] not in part
    }
    # A row without a sign does not contradict one that has it.
    signed = {(part, target) for part, target, sign in links if sign}
    return (link for link in links if link[2] or link[:2] not in signed)


def _signs(given: EdgeList) -> list[int]:
    """Read a column of signs, or else the signs of weights. A word that means none is refused."""
    table, signs = given.table, given.signs
    if signs is None and given.strength is not None and table.is_numeric(given.strength):
        weights = np.nan_to_num(table.numbers([given.strength])[:, 0])
        signs = np.sign(weights).astype(int) if weights.min() < 0 else None
    if signs is None:
        return [0] * len(table)
    if (column := table.find("sign")) is not None:
        for row, word in enumerate(table.text(column, allow_blank=True)):
            if not signs[row] and not _NO_SIGN.fullmatch(word):
                raise InputError(
                    f"{table.place(row, column)} is {word!r}. Write 1 if the source raises the "
                    "metabolite, -1 if it lowers it, or nothing if that is not known."
                )
    return signs.tolist()


def _measured(enzymes: Enzymes, measured_as: Mapping[str, set[str]]) -> Enzymes:
    """Name each enzyme by those of its subunits that were measured."""
    return {
        found
        for enzyme in enzymes
        for found in together(
            {frozenset([name]) for name in measured_as.get(gene, ())} for gene in enzyme
        )
    }


def _links_in(
    model: MetabolicModel, compounds: dict[str, set[str]], genes: dict[str, set[str]]
) -> Iterator[Link]:
    """Let an enzyme raise its products and lower its substrates, and those raise the products."""
    measured_as = defaultdict(set)
    for metabolite, names in compounds.items():
        for name in names:
            measured_as[name].add(metabolite)
    currency = {name for name, compound in model.compounds.items() if is_currency(name, compound)}
    for reaction, way in zip(model.reactions, _directions(model.reactions), strict=True):
        main = reaction.compounds.keys() - currency or reaction.compounds.keys()
        if len(main) > _MOST_COMPOUNDS:
            continue
        sides = [(own, reaction.compounds[name]) for name in main for own in measured_as[name]]
        for enzyme in _measured(reaction.enzymes, genes) if sides else ():
            yield from ((enzyme, metabolite, way * side) for metabolite, side in sides)
        for (source, out_of), (target, into) in permutations(sides, 2):
            is_fed = out_of * into == 0 or (out_of != into and way * into >= 0)
            # Two measurements of one compound would only explain each other.
            if is_fed and not compounds[source] & compounds[target]:
                yield frozenset([source]), target, abs(out_of * into)


def _directions(reactions: Sequence[Reaction]) -> list[int]:
    """Give 1 for a reaction that runs as it is written, -1 for backwards, and 0 for either way.

    What is made must be used. So where all of a compound's other reactions make it, a reversible
    one must use it. An exchange may go either way, as the medium is not known.
    """
    ways = [int(not each.is_reversible and len(each.compounds) > 1) for each in reactions]
    takes_part = defaultdict(list)
    for at, reaction in enumerate(reactions):
        for name, side in reaction.compounds.items():
            if side:
                takes_part[name].append((at, side))
    waiting = sorted(takes_part)
    while waiting:
        parts = takes_part[waiting.pop()]
        undecided = [(at, side) for at, side in parts if not ways[at]]
        others = {ways[at] * side for at, side in parts} - {0}
        if len(undecided) == len(others) == 1:
            ((at, side),) = undecided
            ways[at] = -others.pop() * side
            waiting += sorted(reactions[at].compounds)
    return ways

"""Finding the data's metabolites and genes in a metabolic model."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from minie_jax.metabolism.sbml import MetabolicModel
from omicnets.errors import InputError, listing
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.names import match_names
from omicnets.notes import note, warn

NO_MATCH = "none"
# Each outweighs all that follow it, which then only break its ties.
_VOTES = {"model id": 1_000, "reference": 10, "name": 4, "spelling": 2, "D-form": 1}
_ID_TITLE = re.compile(r"kegg|hmdb|chebi|bigg|^(model[ _]?)?id$|synonym", re.I)

Key = tuple[str, str]  # a kind in _VOTES, and a text


def match_metabolites(
    model: MetabolicModel, names: Sequence[str], ids: TableSource | None
) -> tuple[dict[str, set[str]], pd.DataFrame]:
    """Give each metabolite's compounds, and a table of that which the user can correct."""
    index = defaultdict(set)
    for name, compound in model.compounds.items():
        keys = [("model id", own.casefold()) for own in compound.ids]
        keys += [("reference", _reference(other)) for other in compound.references]
        keys += [*_name_keys(name), ("D-form", _spelling(name.removeprefix("D-")))]
        for key in keys:
            index[key].add(name)
    given = {} if ids is None else _read_ids(load_table(ids, "metabolite ids"), names)
    found, rows = {}, []
    for name in names:
        keys = [*_name_keys(name), ("D-form", _spelling(name)), *_id_keys(name)]
        keys += [
            key for text in given.get(name, []) for key in (*_id_keys(text), *_name_keys(text))
        ]
        votes: Counter[str] = Counter()
        for key in dict.fromkeys([] if NO_MATCH in given.get(name, []) else keys):
            votes.update(dict.fromkeys(index[key], _VOTES[key[0]]))
        most = max(votes.values(), default=0)
        best = sorted(compound for compound, count in votes.items() if count == most)
        found[name] = set(best)
        way = next((kind for kind, least in _VOTES.items() if most >= least), "")
        near = [] if best else difflib.get_close_matches(name, model.compounds, 3, 0.7)
        rows.append(
            {
                "metabolite": name,
                "model_id": "; ".join(model.compounds[c].ids[0] for c in best),
                "model_name": "; ".join(best),
                "matched_by": way,
                "near_matches": "; ".join(f"{c} ({model.compounds[c].ids[0]})" for c in near),
            }
        )
    _report(model, found)
    return found, pd.DataFrame(rows, dtype=object)


def match_genes(
    model: MetabolicModel, names: Sequence[str], ids: TableSource | None
) -> dict[str, set[str]]:
    """Give the data's genes for each of the model's that is among them."""
    index = defaultdict(set)
    for gene, aliases in model.genes.items():
        for alias in aliases:
            index[_gene_key(alias)].add(gene)
    pairs = [(name, name) for name in names]
    if ids is not None:
        table = _with_ids(load_table(ids, "gene ids"))
        columns = [table.text(at, allow_blank=True) for at in range(len(table.header))]
        by_model = max(columns, key=lambda texts: sum(_gene_key(t) in index for t in texts))
        known = {name.casefold(): name for name in names}
        others = (texts for texts in columns if texts is not by_model)
        by_data = max(others, key=lambda texts: sum(t.casefold() in known for t in texts))
        listed = zip(map(str.casefold, by_data), by_model, strict=True)
        pairs += [(known[name], alias) for name, alias in listed if name in known]
    found = defaultdict(set)
    for name, alias in pairs:
        for gene in index.get(_gene_key(alias), ()):
            found[gene].add(name)
    if not found:
        examples = listing((min(aliases, key=len) for aliases in model.genes.values()), 3)
        warn(
            f"{model.origin} names none of the data's genes, such as {listing(names, 3)}: it has "
            f"{examples or 'no genes'}. Metabolites only follow their measurements, until you "
            "give a table of both names with --gene-ids."
        )
    else:
        note(f"{model.origin}: {len(found):,} of its {len(model.genes):,} genes are in the data.")
    return found


def _read_ids(table: Table, names: Sequence[str]) -> dict[str, list[str]]:
    """Give the ids and other names that the table has for each metabolite."""
    named = table.find("metabolite", "name") or 0
    titles = {at: t for at, t in enumerate(table.header) if _ID_TITLE.search(t) and at != named}
    if not titles:
        raise InputError(
            f"{table.origin} has no column of ids. After the metabolites' names, give any of "
            "'kegg', 'hmdb', 'chebi', 'bigg', 'model_id' and 'synonym'."
        )
    listed = table.text(named)
    spelling = match_names(listed, names, what="metabolites", origin=table.origin)
    ids = defaultdict(list)
    for column, title in titles.items():
        prefix = "CHEBI:" if "chebi" in title.casefold() else ""
        for name, cell in zip(listed, table.text(column, allow_blank=True), strict=True):
            for text in filter(None, re.split(r"\s*[;|]\s*|[,/]\s*(?=C\d|HMDB|CHEBI)", cell)):
                # pandas holds a column of whole numbers with gaps as 15389.0.
                number = re.fullmatch(r"(\d+)(\.0)?", text)
                ids[spelling.get(name, "")].append(prefix + number[1] if number else text)
    return ids


def _with_ids(table: Table) -> Table:
    if len(table.header) < 2:
        raise InputError(f"{table.origin} needs two columns: the data's names, and the model's.")
    return table


def _report(model: MetabolicModel, found: dict[str, set[str]]) -> None:
    missing = [name for name, compounds in found.items() if not compounds]
    remedy = "Give their KEGG, HMDB, ChEBI or model ids with --metabolite-ids."
    if len(missing) == len(found):
        raise InputError(f"{model.origin} has none of {listing(missing)}. {remedy}")
    summary = (
        f"{model.origin}: {len(found) - len(missing):,} of {len(found):,} metabolites matched."
    )
    if missing:
        warn(f"{summary} These follow their measurements: {listing(missing, 200)}. {remedy}")
    else:
        note(summary)


def _id_keys(text: str) -> list[Key]:
    return [("model id", text.casefold()), ("reference", _reference(text))]


def _name_keys(name: str) -> Iterator[Key]:
    yield "name", name.casefold()
    yield "spelling", _spelling(name)
    if aside := re.fullmatch(r"(.+?)\s+\((.{3,})\)|(.+?)\s+\(.+\)", name):  # Nicotinamide (NAM)
        yield "spelling", _spelling(aside[1] or aside[3])


def _spelling(name: str) -> str:
    """Reduce a name to what its variants share: L-Lactic acid is lactate."""
    name = re.sub(r"ic acid\b", "ate", name.casefold())
    return re.sub(r"(?:^|(?<=[-\s]))l-|[\W_]", "", name)


def _reference(text: str) -> str:
    """Put an id in one form. HMDB's had five digits before they had seven."""
    return re.sub(r"^hmdb0*", "hmdb", text.casefold().removeprefix("cpd:"))


def _gene_key(name: str) -> str:
    """Reduce a name to its Ensembl id, if it has one, with no version."""
    ensembl = re.search(r"ENS[A-Z]*G\d{11}", name)
    return (ensembl[0] if ensembl else name).casefold()

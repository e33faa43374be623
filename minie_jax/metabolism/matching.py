"""Finding the data's metabolites and genes in a metabolic model."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from minie_jax.metabolism.sbml import MetabolicModel
from omicnets.errors import InputError, listing
from omicnets.io.tables import Table, TableSource, load_table
from omicnets.names import match_names
from omicnets.runs.notes import note, warn

NO_MATCH = "none"
_ID_TITLE = re.compile(
    r"kegg|hmdb|chebi|bigg|^(model[ _]?)?id$|synonym|^database_identifier$", re.I
)
_DATABASE = re.compile(r"(hmdb|chebi:|c)\d+")

Key = tuple[str, str]  # a way to match, and a text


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
    given, synonyms = (
        ({}, {}) if ids is None else _read_ids(load_table(ids, "metabolite ids"), names)
    )
    found, rows = {}, []
    for name in names:
        best, way = _best_match(model, index, name, given.get(name, []), synonyms.get(name, []))
        found[name] = set(best)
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


def _best_match(
    model: MetabolicModel,
    index: dict[Key, set[str]],
    name: str,
    ids: list[str],
    synonyms: list[str],
) -> tuple[list[str], str]:
    """Give the compounds that fit best, and the way in which they do.

    The ids come first, then the names, and last a name that reads like an id: Cit is citrulline
    to an amino acid panel, and citrate to BiGG. What comes later only breaks ties.
    """
    if NO_MATCH in ids:
        return [], ""
    labels = [name, *synonyms]
    by_name = {key for text in (*labels, *ids) for key in _name_keys(text)}
    tiers = [
        ("model id", {("model id", text.casefold()) for text in ids}, False),
        ("reference", {("reference", _reference(text)) for text in ids}, False),
        *((way, {key for key in by_name if key[0] == way}, False) for way in ("name", "spelling")),
        ("model id", {("model id", text.casefold()) for text in labels}, True),
        ("reference", {("reference", _reference(text)) for text in labels}, True),
        ("D-form", {("D-form", _spelling(name))}, False),
    ]
    best: set[str] = set()
    matched_by = ""
    for way, keys, is_guess in tiers:
        votes = Counter(
            compound
            for key in keys
            for compound in index.get(key, ())
            if (compound in best or not best)
            and not (is_guess and _contradicts(ids, model.compounds[compound].references))
        )
        if votes:
            best = {compound for compound, count in votes.items() if count == max(votes.values())}
            matched_by = matched_by or way
    return sorted(best), matched_by


def _contradicts(ids: Iterable[str], references: Iterable[str]) -> bool:
    """Tell whether both have ids from some database, and share none."""
    ours, theirs = (
        {found[0]: found[1] for text in texts if (found := _DATABASE.fullmatch(_reference(text)))}
        for texts in (ids, references)
    )
    return bool({*ours.values()} & {*theirs.values()}) and not ours.keys() & theirs.keys()


def match_genes(
    model: MetabolicModel, names: Sequence[str], ids: TableSource | None, aliases: Mapping[str, str]
) -> dict[str, set[str]]:
    """Give the data's genes for each of the model's that is among them."""
    index = defaultdict(set)
    for gene, own in model.genes.items():
        for alias in own:
            index[_gene_key(alias)].add(gene)
    present = set(names)
    pairs = [(name, name) for name in names]
    pairs += [(name, own) for own, name in aliases.items() if name in present]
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
        examples = listing((min(own, key=len) for own in model.genes.values()), 3)
        warn(
            f"{model.origin} names none of the data's genes, such as {listing(names, 3)}: it has "
            f"{examples or 'no genes'}. Metabolites only follow their measurements, until you "
            "give a table of both names with --gene-ids."
        )
    else:
        note(f"{model.origin}: {len(found):,} of its {len(model.genes):,} genes are in the data.")
    return found


def _read_ids(table: Table, names: Sequence[str]) -> tuple[dict[str, list[str]], ...]:
    """Give the ids, and the other names, that the table has for each metabolite."""
    named = table.find("metabolite", "name", "metabolite_identification") or 0
    titles = {at: t for at, t in enumerate(table.header) if _ID_TITLE.search(t) and at != named}
    if not titles:
        raise InputError(
            f"{table.origin} has no column of ids. After the metabolites' names, give any of "
            "'kegg', 'hmdb', 'chebi', 'bigg', 'model_id' and 'synonym'."
        )
    listed = table.text(named, allow_blank=True)
    spelling = match_names(filter(None, listed), names, what="metabolites", origin=table.origin)
    ids, synonyms = defaultdict(list), defaultdict(list)  # type: ignore[var-annotated]
    for column, title in titles.items():
        texts = synonyms if "synonym" in title.casefold() else ids
        prefix = "CHEBI:" if "chebi" in title.casefold() else ""
        for name, cell in zip(listed, table.text(column, allow_blank=True), strict=True):
            for text in filter(None, re.split(r"\s*[;|]\s*|[,/]\s*(?=C\d|HMDB|CHEBI)", cell)):
                # pandas holds a column of whole numbers with gaps as 15389.0.
                number = re.fullmatch(r"(\d+)(\.0)?", text)
                texts[spelling.get(name, "")].append(prefix + number[1] if number else text)
    return ids, synonyms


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


def _name_keys(name: str) -> Iterator[Key]:
    yield "name", name.casefold()
    yield "spelling", _spelling(name)
    if aside := re.fullmatch(r"(.+?)\s+\((.{3,})\)|(.+?)\s+\(.+\)", name):  # Nicotinamide (NAM)
        yield "spelling", _spelling(aside[1] or aside[3])


def _spelling(name: str) -> str:
    """Reduce a name to what its variants share: L-Lactic acid is lactate."""
    name = re.sub(r"ic acid\b", "ate", name.casefold().replace("_", " "))
    return re.sub(r"(?:^|(?<=[-\s]))l[- ]|\W", "", name)


def _reference(text: str) -> str:
    """Put an id in one form. HMDB's had five digits before they had seven."""
    return re.sub(r"^hmdb0*", "hmdb", text.casefold().removeprefix("cpd:"))


def _gene_key(name: str) -> str:
    """Reduce a name to its Ensembl id, if it has one, with no version."""
    ensembl = re.search(r"ENS[A-Z]*G\d{11}", name)
    return (ensembl[0] if ensembl else name).casefold()

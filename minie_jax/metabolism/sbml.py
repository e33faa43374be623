"""A genome-scale metabolic model: what each reaction uses and makes, and by which enzymes."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse

from minie_jax.metabolism.gene_rules import Enzymes, either, read_rule, together
from omicnets.errors import InputError
from omicnets.io.files import PathLike, open_bytes, reading

_COMPOUND_IDS = re.compile(
    r"(?:kegg\.compound|hmdb|bigg\.metabolite)[/:](.+)|(chebi[/:_]\d+)$", re.I
)
_GENE_IDS = re.compile(r"(?:hgnc\.symbol|ensembl|ncbigene|uniprot|refseq_\w+)[/:](.+)", re.I)
# Older models call a compartment Cytosol, and yet end its ids in _c, [c] or _c0.
_COMPARTMENT = r"(?<!_)_[a-z]{1,2}\d?$|[\[(][a-z]{1,2}\d?[\])]$"
_WITH_FORMULA = re.compile(r"(?:M_)?(.+?)_(?:(?:[A-Z][a-z]?\d*)*\d(?:[A-Z][a-z]?\d*)*|H|CO)?")
_ESCAPES = {"_DASH_": "-", "_LPAREN_": "(", "_RPAREN_": ")", "_LSQBKT_": "[", "_RSQBKT_": "]"}
_SIDES = ("Reactants", "Products")
_RULE = re.compile(r"\s*GENE[ _]ASSOCIATION:(.*)", re.I | re.S)


class Reaction(NamedTuple):
    """Compounds by their names, and genes by their ids."""

    compounds: dict[str, int]  # 1 if it is made, -1 if it is used, and 0 if it is only moved
    enzymes: Enzymes
    is_reversible: bool


@dataclass
class Compound:
    """One substance, in whichever compartments it occurs."""

    ids: list[str] = field(default_factory=list)  # the model's own, the plainest first
    references: set[str] = field(default_factory=set)  # KEGG, HMDB, ChEBI and BiGG ids


@dataclass(frozen=True)
class MetabolicModel:
    """Compartments are pooled, and stoichiometry is left out."""

    origin: str
    compounds: dict[str, Compound]  # by name
    genes: dict[str, set[str]]  # each one's symbols and ids
    reactions: list[Reaction]


def is_sbml(source: object) -> bool:
    """Tell a model from a table, by its name."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and bool(re.search(r"\.(xml|sbml)(\.gz)?$", str(source), re.I))


def read_sbml(path: PathLike) -> MetabolicModel:
    """Read any level, with the gene rules in the package fbc or in the reactions' notes."""
    model, name_of = MetabolicModel(str(path), {}, {}, []), {}
    bounds: dict[str, str] = {}
    with reading(path), open_bytes(path) as file:
        for _, element in iterparse(file):
            kind = _local(element.tag)
            if kind == "species":
                name_of[element.attrib["id"]] = _add_species(model, element)
            elif kind == "geneProduct":
                given = _attributes(element)
                names = {_plain(given["id"]), given.get("label", ""), given.get("name", "")}
                model.genes[given["id"]] = (names - {""}) | _references(element, _GENE_IDS)
            elif kind == "parameter":
                bounds[element.get("id", "?")] = element.get("value", "nan")
            elif kind == "reaction":
                model.reactions.append(_read_reaction(element, name_of, bounds))
            else:
                continue
            element.clear()
    for gene in {gene for each in model.reactions for enzyme in each.enzymes for gene in enzyme}:
        model.genes.setdefault(gene, {_plain(gene)})
    if not model.reactions:
        raise InputError(f"{path} has no reactions. Give an SBML model, such as Human-GEM.xml.")
    return model


def _add_species(model: MetabolicModel, element: Element) -> str:
    given, compartment = _plain(element.attrib["id"]), re.escape(element.get("compartment", ""))
    suffix = rf"(?:[_\[(]|(?<=\d)){compartment}[\])]?$"
    bare = re.sub(suffix if compartment and re.search(suffix, given) else _COMPARTMENT, "", given)
    name = _plain_name(element.get("name", ""), given.removeprefix(bare)) or bare
    compound = model.compounds.setdefault(name, Compound())
    compound.ids += [bare, given, element.attrib["id"]]
    compound.references |= _references(element, _COMPOUND_IDS)
    return name


def _plain_name(name: str, suffix: str) -> str:
    """Take off the compartment, the formula and the underscores that older models put in a name."""
    name = re.sub(r"\s*\[[A-Za-z ]+\]$", "", name.strip())
    name = name if suffix.isalnum() else name.removesuffix(suffix)
    if " " not in name and (exported := _WITH_FORMULA.fullmatch(name)):
        return exported[1].replace("_", " ").strip()
    return name


def _read_reaction(element: Element, name_of: dict[str, str], bounds: dict[str, str]) -> Reaction:
    def named(path: str) -> set[str]:
        species = (part.attrib["species"] for part in element.iterfind(path))
        return {name_of[each] for each in species if each in name_of}

    used, made = (named(f"{{*}}listOf{side}/{{*}}speciesReference") for side in _SIDES)
    forward, backward = _ways(element, bounds)
    if backward and not forward:
        used, made = made, used
    sides = {name: (name in made) - (name in used) for name in named(".//{*}speciesReference")}
    noted = (
        read_rule(rule[1]) for part in element.iter() if (rule := _RULE.match(part.text or ""))
    )
    return Reaction(sides, _read_enzymes(element) or either(noted), forward and backward)


def _ways(element: Element, bounds: dict[str, str]) -> tuple[bool, bool]:
    """Tell whether a reaction can run as it is written, and backwards. Its bounds decide."""
    given = _attributes(element)
    # Older models keep them in a kinetic law, whose parameters were the last to be read.
    lower, upper = (
        float(
            bounds.get(given.get(f"{end}FluxBound", ""), bounds.pop(f"{end.upper()}_BOUND", "nan"))
        )
        for end in ("lower", "upper")
    )
    if lower < upper:
        return upper > 0, lower < 0
    return True, given.get("reversible", "true") not in ("false", "0")


def _read_enzymes(element: Element) -> Enzymes:
    kind = _local(element.tag)
    if kind == "geneProductRef":
        return {frozenset([_attributes(element)["geneProduct"]])}
    return (together if kind == "and" else either)(map(_read_enzymes, element))


def _references(element: Element, pattern: re.Pattern[str]) -> set[str]:
    links = (_attributes(part).get("resource", "") for part in element.iterfind(".//{*}li"))
    found = filter(None, (pattern.search(unquote(link)) for link in links))
    return {re.sub(r"(?i)^chebi.", "CHEBI:", match[match.lastindex or 0]) for match in found}


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.attrib.items()}


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _plain(identifier: str) -> str:
    """Undo the prefix, and the escapes such as __91__, that make an id legal in SBML."""
    unescaped = re.sub(r"__(\d{2,3})__", lambda code: chr(int(code[1])), identifier)
    unescaped = re.sub("|".join(_ESCAPES), lambda word: _ESCAPES[word[0]], unescaped)
    return re.sub(r"^[MG]_", "", unescaped)

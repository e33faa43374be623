"""Currency metabolites, which take part in so many reactions that they would link everything."""

import re

from minie_jax.metabolism.sbml import Compound

# Each by its ids in BiGG, KEGG and ModelSEED, and by the names that models give it.
_CURRENCY = [
    "h, C00080, cpd00067, proton, hydron, hydrogen ion",
    "h2o, C00001, cpd00001, water",
    "o2, C00007, cpd00007, oxygen, dioxygen",
    "co2, C00011, cpd00011, carbon dioxide",
    "hco3, C00288, cpd00242, bicarbonate, hydrogencarbonate",
    "h2o2, C00027, cpd00025, hydrogen peroxide",
    "nh3, nh4, C00014, C01342, cpd00013, ammonia, ammonium",
    "na1, na, C01330, cpd00971, sodium",
    "atp, C00002, cpd00002, adenosine triphosphate",
    "adp, C00008, cpd00008, adenosine diphosphate",
    "amp, C00020, cpd00018, adenosine monophosphate",
    "pi, C00009, cpd00009, phosphate, orthophosphate",
    "ppi, C00013, cpd00012, diphosphate, pyrophosphate",
    "coa, C00010, cpd00010, coenzyme A",
    "fad, C00016, cpd00015, flavin adenine dinucleotide, flavin adenine dinucleotide oxidized",
    "fadh2, C01352, cpd00982, flavin adenine dinucleotide reduced",
    "nad, C00003, cpd00003, nicotinamide adenine dinucleotide",
    "nadh, C00004, cpd00004, nicotinamide adenine dinucleotide reduced",
    "nadp, C00006, cpd00006, nicotinamide adenine dinucleotide phosphate",
    "nadph, C00005, cpd00005, nicotinamide adenine dinucleotide phosphate reduced",
]


def _key(text: str) -> str:
    """Leave out case, punctuation and a charge, as in ATP(4-) or NAD+."""
    return re.sub(r"\(\d*[+-]\)$|[\W_]", "", text.casefold())


_KEYS = {_key(text) for line in _CURRENCY for text in line.split(",")}


def is_currency(name: str, compound: Compound) -> bool:
    """Recognise one by its name or by any of its ids."""
    return any(_key(text) in _KEYS for text in (name, *compound.ids, *compound.references))

"""The transcription factors of human and mouse, and how much more often they regulate a gene."""

import gzip
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from omicnets.names import bare_name

FACTORS_FILE = Path(__file__).with_name("factors.txt")
GENES_FILE = Path(__file__).with_name("human_genes.txt.gz")  # NCBI Gene's protein-coding symbols

_FACTORS_SHARE = 0.8  # of the odds; the rest is for all sources alike
_GENES_A_FACTOR = 14  # in the human genome
# Yeast shares a tenth of its names with human genes, and mouse about four fifths.
_MOST_NAMES, _FEWEST_NAMES, _GENOME = 0.65, 3, 5_000
# Ids, and the names of genes that have no human protein-coding counterpart of the same name.
_OTHER_GENE = re.compile(
    r"ENS(MUS)?G\d{11}|\w{8,}RIK\d?|(GM|OLFR|LINC|MIR)\d{3,}|ZFP\d+[A-Z]?|MT-\w+|HIST\dH\w+"
    r"|(A[CLP]\d{6}|RP\d+-\w+)\.\d+"
)
_ZINC_FINGER = re.compile(r"ZFP(\d+[A-Z]?)")


@cache
def _symbols() -> dict[str, str]:
    """Map each name of a factor to its human symbol."""
    lines = FACTORS_FILE.read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {name: row[0] for row in rows for name in row}


@cache
def _human_genes() -> frozenset[str]:
    return frozenset(gzip.decompress(GENES_FILE.read_bytes()).decode().split())


def _key(name: str) -> str:
    """Reduce a name to its form in the lists. Twins may have an id appended, as in TBCE_ENSG…."""
    return bare_name(name).upper().partition("_ENS")[0]


def factor_symbol(name: str) -> str | None:
    """Give the human symbol of a factor that has this name or id, as TP53 for Trp53."""
    return _symbols().get(_key(name))


def _is_factor(name: str) -> bool:
    if factor_symbol(name):
        return True
    # Mouse calls its hundreds of zinc-finger factors Zfp. Human namesakes tell the exceptions.
    if (found := _ZINC_FINGER.fullmatch(_key(name))) is None or found[0] in _human_genes():
        return False
    return (namesake := f"ZNF{found[1]}") in _symbols() or namesake not in _human_genes()


def _is_gene(name: str) -> bool:
    """Recognise a human or mouse gene. The relA of bacteria and the sox2 of fish are neither."""
    if (key := _key(name)) in _human_genes():
        return not name[0].islower()
    return key in _symbols() or _OTHER_GENE.fullmatch(key) is not None


def _spellings(names: Iterable[str], aliases: Mapping[str, str] | None) -> dict[str, list[str]]:
    spellings = {name: [name] for name in names}
    for alias, name in (aliases or {}).items():
        spellings.get(name, []).append(alias)
    return spellings


def are_human_or_mouse(names: Iterable[str], aliases: Mapping[str, str] | None = None) -> bool:
    """Tell whether these genes are of human or mouse, and not just a few of them by chance."""
    found = [any(map(_is_gene, own)) for own in _spellings(names, aliases).values()]
    return sum(found) >= max(_FEWEST_NAMES, min(_MOST_NAMES * len(found), _GENOME))


def transcription_factors(
    names: Collection[str], aliases: Mapping[str, str] | None = None
) -> set[str]:
    """Pick out the transcription factors, or none if the names are not of human or mouse.

    `aliases` maps the genes' other names, such as their ids, to these.
    """
    if not are_human_or_mouse(names, aliases):
        return set()
    return {
        name
        for name, own in _spellings(names, aliases).items()
        if any(map(_is_factor, own[:1] if _key(name) in _human_genes() else own))
    }


def source_weights(sources: Sequence[str], favoured: Collection[str]) -> np.ndarray:
    """Give each source a weight, to which its prior odds are proportional. Their mean is 1.

    The favoured sources share four fifths of the weight, and all the sources share the rest.
    Where they are rarer than factors are in the genome they share less, as most genes' true
    regulators are then not among them. So one weighs from 5 to 57 times as much as another source.
    """
    is_favoured = np.isin(sources, list(favoured))
    rarity = min(len(sources) / max(int(is_favoured.sum()), 1), _GENES_A_FACTOR)
    weights = 1 - _FACTORS_SHARE + _FACTORS_SHARE * rarity * is_favoured
    return weights / weights.mean()

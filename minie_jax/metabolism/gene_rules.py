"""Gene rules, such as `(trpA and trpB) or tnaA`, as the enzymes that they allow."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import product

# Any one of the enzymes is enough, and each needs all of its genes.
Enzymes = set[frozenset[str]]

_MOST_ENZYMES = 16  # of one complex whose subunits have alternatives


def either(parts: Iterable[Enzymes]) -> Enzymes:
    """Pool isoenzymes."""
    return {enzyme for part in parts for enzyme in part}


def together(parts: Iterable[Enzymes]) -> Enzymes:
    """Join subunits. A complex that has very many forms is known by what they all need."""
    parts = [part for part in parts if part]
    if math.prod(map(len, parts)) > _MOST_ENZYMES:
        needed = frozenset().union(*(frozenset.intersection(*part) for part in parts))
        return {needed} if needed else either(parts)
    return {frozenset().union(*chosen) for chosen in product(*parts) if chosen}


def read_rule(text: str) -> Enzymes:
    """Read genes that are joined by `and`, `or` and brackets."""

    def bracket(words: Iterator[str]) -> Enzymes:
        alternatives: list[list[Enzymes]] = [[]]
        for word in words:
            if word == ")":
                break
            if word.lower() == "or":
                alternatives.append([])
            elif word.lower() != "and":
                alternatives[-1].append(bracket(words) if word == "(" else {frozenset([word])})
        return either(map(together, alternatives))

    return bracket(iter(re.findall(r"[()]|[^\s()]+", text)))

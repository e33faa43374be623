"""The steps after a walk: what each is computed from, and so when it goes out of date."""

from collections.abc import Iterable, Mapping
from typing import Any

# The commands after the walk, in their order, and the result of each.
STEPS = {
    "embed": "embedding",
    "project": "projection",
    "cluster": "clusters",
    "enrich": "enrichment",
    "drugs": "drugs",
}
COMMANDS = {step: command for command, step in STEPS.items()}
STEP_FILES = {
    "embedding": "embedding.npz",
    "projection": "projection.tsv",
    "clusters": "clusters.tsv",
    "enrichment": "enrichment.tsv",
    "drugs": "drugs.tsv",
}


def basis_of(step: str, options: Mapping[str, Any], *, has_embedding: bool) -> str:
    """Name the result that a step with these options is computed from: `walk`, or another step."""
    if step in ("projection", "clusters"):
        return options.get("on") or ("embedding" if has_embedding else "walk")
    return "clusters" if step == "enrichment" and options.get("genes") is None else "walk"


def dependants(steps: Mapping[str, Any], bases: Iterable[str]) -> list[str]:
    """List the steps of a record that were computed from any of these, directly or not."""
    found, bases = [], {*bases}
    for name in STEP_FILES:
        if steps.get(name, {}).get("on") in bases:
            found.append(name)
            bases.add(name)
    return found

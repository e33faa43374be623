"""Which genes to model, and why: the best of the ranking, and those that may explain them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.options import MAX_GENES
from omicnets.errors import listing
from omicnets.io.matrix import MODELLED, NAMED, REASON, Matrix
from omicnets.io.name_lists import NameSource, select_names, unless_all
from omicnets.knowledge.factors import transcription_factors
from omicnets.knowledge.known import read_known
from omicnets.names import warn_of_dates
from omicnets.network.table import NetworkSource
from omicnets.runs.notes import counted, note, warn

BEST = "top of the ranking"
_FACTOR, _LISTED, _KNOWN, _TARGET = _ADDED = (
    "transcription factor",
    "listed regulator",
    "known regulator",
    "known target",
)


@dataclass(frozen=True)
class Knowledge:
    """The genes that are worth modelling even if others change more."""

    regulators: dict[str, str]  # each with its reason
    edges: pd.DataFrame  # source, target

    @property
    def genes(self) -> set[str]:
        """The regulators and their targets."""
        return {*self.regulators, *self.edges["target"]}


def read_knowledge(
    matrix: Matrix, regulators: NameSource | None, known: NetworkSource | None
) -> Knowledge:
    """Find the regulators of a list, or else the transcription factors, and those of a network."""
    genes, aliases = matrix.columns, matrix.aliases
    edges = pd.DataFrame(columns=["source", "target"])
    if known is not None:
        edges = read_known(known, genes, aliases)
    reasons = dict.fromkeys(edges["source"], _KNOWN)
    if regulators is None:
        reasons = dict.fromkeys(transcription_factors(genes, aliases), _FACTOR) | reasons
    elif unless_all(regulators) is not None:
        reasons |= dict.fromkeys(select_names(regulators, genes, "regulators", aliases), _LISTED)
    return Knowledge(reasons, edges)


def choose_genes(
    ranking: pd.Series,
    count: int,
    wanted: list[str],
    enzymes: list[str],
    knowledge: Knowledge,
    dynamic: list[str],
) -> pd.DataFrame:
    """Describe the genes to write: those to model, by rank, and then the other enzymes.

    `dynamic` has those of the genes of `knowledge` that change, best first.
    """
    best = ranking[ranking > 0].head(count).index
    if len(best) < count:
        warn(f"Only {counted(len(best), 'gene')} change at all, of the {count:,} asked for.")
    reasons = dict.fromkeys(best, BEST) | dict.fromkeys(wanted, NAMED)

    def add(candidates: dict[str, str], kind: str) -> None:
        new = [name for name in candidates if name not in reasons]
        room = max(min((count + 1) // 2, MAX_GENES - len(reasons)), 0)
        reasons.update({name: candidates[name] for name in new[:room]})
        if len(new) > room:
            note(
                f"There is room to add {room:,} of the {counted(len(new), f'other {kind}')} that "
                f"change: half of --genes, within {MAX_GENES:,} in all. --keep adds any gene."
            )

    add({n: knowledge.regulators[n] for n in dynamic if n in knowledge.regulators}, "regulator")
    edges = knowledge.edges[knowledge.edges["source"].isin(list(reasons))]
    add(dict.fromkeys(_targets_in_turn(edges, dynamic), _TARGET), _TARGET)

    var = ranking.to_frame().assign(rank=np.arange(1, len(ranking) + 1))
    rare = [name for name in dict.fromkeys(wanted) if name not in var.index]
    var = var.reindex(pd.Index([*var.index, *rare], name="gene", dtype=object))
    var[MODELLED], var["enzyme"] = var.index.isin(list(reasons)), var.index.isin(enzymes)
    var = var[var[MODELLED] | var["enzyme"]].sort_values(MODELLED, ascending=False, kind="stable")
    warn_of_dates(var.index, "The chosen genes")
    return var.assign(**{REASON: pd.Categorical([reasons.get(n, "enzyme") for n in var.index])})


def _targets_in_turn(edges: pd.DataFrame, dynamic: list[str]) -> list[str]:
    """Order each regulator's best target before any second best, so that hubs do not take all."""
    edges = edges.assign(place=pd.Index(dynamic, dtype=object).get_indexer(edges["target"]))
    edges = edges[edges["place"] >= 0]
    edges = edges.assign(turn=edges.groupby("source")["place"].rank())
    return list(edges.sort_values(["turn", "place"])["target"].unique())


def describe_choice(var: pd.DataFrame) -> str:
    """Say how many genes were kept for each reason, unless the ranking chose them all."""
    counts = var[REASON].value_counts()
    added = [counted(counts[reason], reason) for reason in _ADDED if reason in counts]
    parts = [f"--keep named {counted(counts[NAMED], 'gene')}."] if NAMED in counts else []
    if added:
        parts.append(f"Added because they change too: {listing(added)}.")
    if _FACTOR in counts:
        parts.append("--regulators all adds no transcription factors.")
    return " ".join(parts)

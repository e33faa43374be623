"""What the user knows beforehand: regulators and prior edges."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.model.edges import EMPTY
from minie_jax.options import Options
from omicnets.errors import InputError, listing
from omicnets.io.edges import EdgeList
from omicnets.io.titles import has_role
from omicnets.knowledge.factors import source_weights, transcription_factors
from omicnets.names import match_names
from omicnets.network.table import Network, NetworkSource, nodes_of
from omicnets.runs.notes import counted, note
from omicnets.timecourse.course import TimeCourse


@dataclass(frozen=True)
class Candidates:
    """The edges to judge, as targets-by-sources arrays."""

    sources: dict[str, str]  # name to kind: genes, then metabolites, perturbations and activities
    listed: np.ndarray  # the edges that the result reports
    probability: np.ndarray  # before seeing the data
    stated: np.ndarray  # the edges whose probability the user gave

    def of_kind(self, kind: str) -> list[str]:
        """Name the sources of one kind."""
        return [name for name, own in self.sources.items() if own == kind]

    def log_odds(self) -> np.ndarray:
        """Give the prior log odds by target, sign and source, with time as a last source.

        The chains learn the odds of time. A fixed edge needs none, as it never leaves its slot.
        """
        with np.errstate(divide="ignore"):
            free = np.where(self.probability == 1, 0.5, self.probability)
            of_each_sign = np.pad(np.log(free / (1 - free) / 2), ((0, 0), (0, 1)))
        return np.stack([of_each_sign, of_each_sign], axis=1)

    def pinned(self, free_slots: int) -> np.ndarray:
        """Give each target's slots, with its fixed edges in the first of them.

        There is room for the fixed and the probable edges, and `free_slots` more.
        """
        fixed = self.probability == 1
        slots = min(int((self.probability > 0.5).sum(axis=1).max()) + free_slots, len(self.sources))
        order = np.argsort(~fixed, axis=1, kind="stable")[:, :slots]
        return np.where(np.take_along_axis(fixed, order, axis=1), order, EMPTY)


def likely_regulators(
    course: TimeCourse, metabolites: Sequence[str], knockouts: pd.DataFrame
) -> set[str]:
    """Give the sources that get most of the prior odds, or none if no gene is a known factor."""
    if not (factors := transcription_factors(course.genes, course.aliases)):
        return set()
    chosen = {*knockouts.columns[knockouts.any()], *course.named} & {*course.genes} - factors
    if not (others := len(course.genes) - len(factors | chosen)):
        return set()
    groups = [
        (factors, "transcription factor"),
        (metabolites, "metabolite"),
        (course.perturbations.columns, "perturbation"),
        (chosen, "knocked-out or kept gene"),
    ]
    note(
        "The genes have human or mouse names, so the prior odds favour "
        f"{listing(counted(len(names), kind) for names, kind in groups if len(names))} over "
        f"{counted(others, 'other gene')}, which can still win on evidence. "
        "--regulators all gives even odds."
    )
    return {name for names, _ in groups for name in names}


def choose_candidates(
    course: TimeCourse,
    metabolites: Sequence[str],
    regulators: Collection[str] | None,
    prior: NetworkSource | None,
    options: Options,
    favoured: Collection[str] = (),
    *,
    learns: bool = False,
) -> Candidates:
    """Apply a regulator list and prior edges. An edge in the prior is a candidate in any case.

    A regulator list limits the genes, and the metabolites too if it names any. A gene's edge to
    itself, where the options allow one, is never listed. The `favoured` sources get most of each
    target's odds. A run that `learns` its odds from a known network takes no ranking as a prior.
    """
    genes, perturbations = course.genes, list(course.perturbations.columns)
    names = pd.Index([*genes, *metabolites, *perturbations])
    if names.has_duplicates:
        raise InputError(
            f"These names stand for two things, among genes, metabolites and perturbations: "
            f"{listing(names[names.duplicated()])}. Rename one of each."
        )
    kinds = np.repeat(
        ["gene", "metabolite", "perturbation"], [len(genes), len(metabolites), len(perturbations)]
    )
    may_regulate = np.ones(len(names), dtype=bool)
    if regulators is not None:
        named = names.isin(regulators)
        may_regulate = named | ((kinds != "gene") & ~np.isin(kinds, kinds[named]))
    listed = may_regulate & ~np.eye(len(genes), len(names), dtype=bool)
    weights = source_weights(list(names), favoured) if favoured else np.ones(len(names))
    totals = (listed * weights).sum(axis=1, keepdims=True)
    odds = np.minimum(options.expected_parents * weights / np.where(totals, totals, 1), 0.5)
    probability = listed * odds / (1 + odds)
    stated = np.zeros_like(listed)
    given = None if prior is None else _read_prior(prior)
    if isinstance(given, Network) and learns:
        raise InputError(
            "With --known, the odds are learned from the known network, and an inferred network in "
            "--prior would change nothing. Drop it, or give --prior a table of probabilities."
        )
    if isinstance(given, Network):
        shifted = np.minimum(odds * _favour(given, names, listed, course.aliases), 1)
        probability = listed * shifted / (1 + shifted)
    elif given is not None:
        edges = _prior_edges(given, list(names), course)
        at = (names.get_indexer(edges["target"]), names.get_indexer(edges["source"]))
        probability[at], stated[at] = edges["probability"], True
        listed |= probability > 0
    if options.self_inputs:
        probability += may_regulate * np.eye(*listed.shape) * odds / (1 + odds)
    used = listed.any(axis=0) | (kinds != "gene")
    sources = dict(zip(names[used], kinds[used].tolist(), strict=True))
    return Candidates(sources, listed[:, used], probability[:, used], stated[:, used])


def _read_prior(prior: NetworkSource) -> Network | EdgeList:
    """Tell a method's network, which has scores and kinds, from a table of probabilities."""
    if isinstance(prior, str | os.PathLike | pd.DataFrame):
        given = EdgeList(Network.file_of(prior), "prior", prefer="probability", ranked=False)
        if given.table.find("probability") is not None or not given.is_inferred:
            return given
    return Network.of(prior)


def _favour(
    network: Network, names: pd.Index, listed: np.ndarray, aliases: Mapping[str, str]
) -> np.ndarray:
    """Share each target's prior odds out afresh: half evenly, and half by 1 / rank in the network.

    Its scores are no probabilities, so none forbids or fixes an edge. Pairs that it did not judge,
    such as those from metabolites, keep their odds.
    """
    edges = network.edges
    spelling = match_names(
        nodes_of(edges), list(names), what="names", origin="The prior network", aliases=aliases
    )
    edges = edges.assign(**{end: edges[end].map(spelling) for end in ("source", "target")})
    scores = edges.groupby(["target", "source"])["score"].max().unstack()
    judged = listed & names.isin(scores.columns) & names[: len(listed)].isin(scores.index)[:, None]
    scores = scores.reindex(index=names[: len(listed)], columns=names).fillna(-np.inf).where(judged)
    weights = 1 / scores.rank(axis=1, ascending=False)
    note("Favoured each gene's best regulators in the prior network. No edge is ruled out.")
    return (0.5 + 0.5 * weights.div(weights.mean(axis=1), axis=0)).fillna(1).to_numpy()


def _probabilities(given: EdgeList) -> np.ndarray:
    """Take only what is called a probability. CollecTRI's weight of 1 is a sign."""
    table, column, values = given.table, given.strength, given.strengths()
    if column is not None and values is not None:
        is_stated = has_role(table.header[column], "probability") or given.is_assigned
        if is_stated or (not table.has_header and (values % 1).any()):
            return values
    message = f"{given.origin} needs a column 'probability', from 0 (never) to 1 (always)."
    if column is not None:
        title = table.title(column) if table.has_header else "third column"
        message += (
            f" Its {title} may be a sign or a strength, and a 1 would fix that edge whatever the "
            "data say. Give such a network to --known, which needs no probabilities, or give its "
            "edges a probability such as 0.3."
        )
    raise InputError(message)


def _prior_edges(given: EdgeList, names: list[str], course: TimeCourse) -> pd.DataFrame:
    edges, probability, genes = given.pairs(), _probabilities(given), course.genes
    if (wrong := (probability < 0) | (probability > 1)).any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"{given.origin}: {' -> '.join(edges.iloc[row])} has the probability "
            f"{probability[row]:g}. Give one from 0 to 1."
        )
    spelling = match_names(
        nodes_of(edges), names, what="names", origin=given.origin, aliases=course.aliases
    )
    edges = edges.apply(lambda end: end.map(spelling)).assign(probability=probability)
    usable = (
        edges["source"].notna() & edges["target"].isin(genes) & (edges["source"] != edges["target"])
    )
    if not usable.any():
        raise InputError(f"{given.origin} has no edge from a known source into another gene.")
    if not usable.all():
        note(f"{given.origin}: left out {(~usable).sum():,} edges that join no source to a gene.")
    edges = edges[usable].drop_duplicates()
    if len(twice := edges[edges.duplicated(["source", "target"])]):
        raise InputError(
            f"{given.origin} gives two probabilities for "
            f"{listing(twice['source'] + ' -> ' + twice['target'])}. Keep one."
        )
    return edges

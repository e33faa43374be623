"""What one edge owes to each kind of evidence, the data behind that, and its rivals."""

from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np
import pandas as pd

from minie_jax.model.measurement import NodeSums
from minie_jax.model.padding import gene_bucket
from minie_jax.problem.informed import ACTIVITY
from minie_jax.run.summary import Summary
from minie_jax.samplers.collapsed.cofluctuation import Cofluctuation
from omicnets.compute.buckets import padded
from omicnets.errors import InputError, listing
from omicnets.knowledge.features import logit
from omicnets.knowledge.specific import centred_rows, unit_rows
from omicnets.names import match_name
from omicnets.preprocess.blocks import group_sums
from omicnets.report.page import EFFECTS
from omicnets.runs.notes import counted
from omicnets.runs.summary import render_summary

PRIOR, COEXPRESSION = "prior knowledge", "co-expression"
DYNAMICS, COFLUCTUATION = "dynamics", "co-fluctuation"
_RIVALS, _LOOKALIKES = 5, 3
_SUREST = 0.999  # beyond which the chains cannot tell one probability from another


@dataclass(frozen=True, eq=False)
class Explanation:
    """The evidence for one edge. The starting odds, times every factor, are the edge's odds."""

    edge: pd.Series  # its row of the network
    starting_odds: float  # of any candidate regulator of this target
    evidence: pd.DataFrame  # by kind: its `factor`, and the `data` behind it in words
    rivals: pd.DataFrame  # the target's other regulators, and how alike their courses are
    reverse: float | None  # the probability of the edge the other way, if that is a candidate
    courses: pd.DataFrame  # the `regulator` and the `target`, by condition, branch and time

    def describe(self) -> str:
        """Put the edge in a sentence."""
        edge, against = self.edge, 1 / self.starting_odds
        digits = 2 if edge["score"] >= 0.01 else 4
        status = {1: " It is a known edge.", 0: " It is new."}.get(edge.get("known"), "")
        return (
            f"{edge['source']} -> {edge['target']} ({EFFECTS[edge['sign']]}) has a probability of "
            f"{edge['score']:.{digits}f} ± {edge['error']:.{digits}f}.{status} Any candidate "
            f"starts at odds of 1 to {against:,.{int(against < 10)}f}, which each kind of evidence "
            "multiplies."
        )

    def describe_rivals(self, most: int = _RIVALS) -> str:
        """List the rivals with their probabilities."""
        rivals = self.rivals.head(most).itertuples()
        return ", ".join(f"{rival.source} ({rival.score:.2f})" for rival in rivals) or "none"

    def __repr__(self) -> str:
        """Show all of it but the courses."""
        lines = [self.describe()] + [
            f"  {kind:<16} {as_factor(factor):>8}  {data}"
            for kind, factor, data in self.evidence.itertuples()
        ]
        if len(self.rivals):
            lines += ["Its rivals:", self.rivals.round(2).to_string(index=False)]
        if self.reverse is not None:
            lines.append(f"The edge the other way has a probability of {self.reverse:.2f}.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        table = self.evidence.assign(factor=self.evidence["factor"].map(as_factor)).reset_index()
        text = f"{self.describe()} Its rivals: {self.describe_rivals()}."
        return render_summary("Evidence", text, table)


def as_factor(factor: float) -> str:
    """Write a factor of the odds, such as ×12 or ÷3.4."""
    size = max(factor, 1 / factor)
    return f"{'×' if factor >= 1 or size < 1.05 else '÷'}{size:,.{int(size < 10)}f}"


@dataclass(frozen=True, eq=False)
class Explainer:
    """Holds what the explanations of one result share."""

    result: Summary

    def explain(self, source: str, target: str) -> Explanation:
        """Explain an edge that was a candidate, whatever its score."""
        result, edges = self.result, self.result.network.edges
        genes, candidates = result.problem.course.genes, result.problem.candidates
        sources = list((result.combined or candidates).sources)
        source = match_name(source, sources, what="candidate regulator", origin="SOURCE")
        target = match_name(target, genes, what="modelled gene", origin="TARGET")
        into = edges[self._targets == genes.index(target)].set_index("source", drop=False)
        if source not in into.index:
            raise InputError(f"{source} -> {target} was not a candidate edge of this run.")
        level = self._level(source, target)
        rivals = into.drop(source).head(_RIVALS).filter(["source", "score", "sign", "known"])
        alike = [_correlation(level, self._level(name, target)) for name in rivals["source"]]
        start = min(result.run.checked.options.expected_parents / len(into), 0.5)
        back = edges[self._targets == (genes.index(source) if source in genes else -1)]
        return Explanation(
            edge=into.loc[source],
            starting_odds=start,
            evidence=self._evidence(into.loc[source], start, level),
            rivals=rivals.assign(correlation=alike).reset_index(drop=True),
            reverse=next(iter(back["score"][back["source"] == target]), None),
            courses=result.trajectories[[target]]
            .set_axis(["target"], axis=1)
            .assign(regulator=level),
        )

    @cached_property
    def _targets(self) -> np.ndarray:
        return pd.Index(self.result.problem.course.genes).get_indexer(
            self.result.network.edges["target"]
        )

    def _evidence(self, edge: pd.Series, start: float, level: np.ndarray) -> pd.DataFrame:
        """Split the change in the log odds. Dynamics get what the chains found beyond the rest."""
        result, source, target = self.result, edge["source"], edge["target"]
        candidates, knowledge = result.problem.candidates, result.knowledge
        gene = result.problem.course.genes.index(target)
        column = list(candidates.sources).index(source) if source in candidates.sources else None
        among_cells, of_cells = self._among_cells(source, gene)
        total = float(logit(np.clip(edge["score"], 1 - _SUREST, _SUREST))) - np.log(start)
        is_stated = column is not None and candidates.stated[gene, column]
        if knowledge and knowledge.is_useful and source in knowledge.sources and not is_stated:
            at = gene, knowledge.sources.index(source)
            # Each is against this regulator's typical gene. What they all share is prior knowledge.
            part = {k: float(own[at] - own[:, at[1]].mean()) for k, own in knowledge.parts.items()}
            in_chains = result.combined.weight * among_cells  # type: ignore[union-attr]
            logs = {
                PRIOR: 0.0,
                COEXPRESSION: part["coexpression"],
                DYNAMICS: part["dynamics"] - in_chains,
                COFLUCTUATION: part.get("cofluctuation", 0) + in_chains,
            }
            logs[PRIOR] = float(logit(edge["score"])) - np.log(start) - sum(logs.values())
        else:
            bounds = 1 - _SUREST, _SUREST
            given = candidates.probability[gene, column]
            sampled = result.by_chain[:, gene, column].mean()
            found = float(logit(np.clip(sampled, *bounds)) - logit(np.clip(given, *bounds)))
            # Where the probability is too near 0 or 1 to measure, neither kind can pass the whole.
            if not bounds[0] < sampled < bounds[1]:
                among_cells = float(np.clip(among_cells, min(found, 0), max(found, 0)))
            logs = {PRIOR: total - found, DYNAMICS: found - among_cells, COFLUCTUATION: among_cells}
        data = {
            PRIOR: self._of_prior(edge, gene, column, logs[PRIOR]),
            COEXPRESSION: self._of_coexpression(source, gene),
            DYNAMICS: self._of_dynamics(source, gene, column, level),
            COFLUCTUATION: of_cells,
        }
        table = pd.DataFrame({"factor": np.exp(pd.Series(logs))}).rename_axis("evidence")
        return table.assign(data=[data[kind] for kind in logs])

    def _of_prior(self, edge: pd.Series, gene: int, column: int | None, log_factor: float) -> str:
        candidates, knowledge = self.result.problem.candidates, self.result.knowledge
        source, genes = edge["source"], self.result.problem.course.genes
        if column is not None and candidates.stated[gene, column]:
            return f"--prior gave it a probability of {candidates.probability[gene, column]:g}."
        listed = "The known network has this edge. " * bool(edge.get("known"))
        if knowledge is None or not knowledge.is_useful:
            favour = "favour" if log_factor > 0 else "are against"
            odds = f"The prior odds {favour} {source}, by its kind or by --prior."
            return listed.strip() or (odds if abs(log_factor) > 0.05 else "None bears on it.")
        if source not in knowledge.activities.regulators:
            return f"{source} has no known target."
        is_target = knowledge.is_known[:, knowledge.sources.index(source)]
        seen = np.setdiff1d(np.flatnonzero(is_target), knowledge.groups[gene])
        similarity = pd.Series(knowledge.profiles[seen] @ knowledge.profiles[gene], seen)
        nearest = [
            f"{genes[at]} (r = {r:.2f})" for at, r in similarity.nlargest(_LOOKALIKES).items()
        ]
        like = (
            f" Most like {genes[gene]}, beyond broad patterns: {listing(nearest)}."
            if nearest
            else ""
        )
        return f"{listed}{source} has {counted(is_target.sum(), 'known target')}.{like}"

    def _of_coexpression(self, source: str, gene: int) -> str:
        genes, knowledge = self.result.problem.course.genes, self.result.knowledge
        if knowledge is None or source not in genes:
            return f"{source} is not among the modelled genes."
        similarity = knowledge.profiles[genes.index(source)] @ knowledge.profiles[gene]
        return f"Beyond broad patterns, the two mRNAs correlate at {similarity:.2f}."

    def _of_dynamics(self, source: str, gene: int, column: int | None, level: np.ndarray) -> str:
        result, time_grid = self.result, self.result.problem.time_grid
        own, first = result.trajectories.to_numpy()[:, gene], time_grid.start
        middle, length = (own[first] + own[first + 1]) / 2, np.diff(time_grid.time)[first]
        production = np.diff(own)[first] / length + self._decay[gene] * middle
        follows = _correlation(production, level[first] + level[first + 1])
        driver = "activity" if self._is_activity(source) else "level"
        text = (
            f"Over {counted(len(first), 'interval')}, the target's production correlates at "
            f"{follows:.2f} with the {driver} of {source}."
        )
        if column is None:
            return f"{text} The chains skipped this regulator."
        return f"{text} The chains give it {result.by_chain[:, gene, column].mean():.2f}."

    @cached_property
    def _decay(self) -> np.ndarray:
        return self.result.genes["decay"].to_numpy()

    def _level(self, source: str, target: str) -> np.ndarray:
        """Give a source's fitted course, as this target saw it."""
        problem, knowledge = self.result.problem, self.result.knowledge
        kinds, course = problem.candidates.sources, problem.course
        if kinds.get(source) == "perturbation":
            return problem.time_grid.at_nodes(course.perturbations[[source]].to_numpy())[:, 0]
        if knowledge is None or not self._is_activity(source):
            return self.result.trajectories[source].to_numpy()
        weights = knowledge.activities.weights([source])[:, 0]
        group = knowledge.groups[course.genes.index(target)]
        weights[group[group >= 0]] = 0
        return self._standardised @ weights

    def _is_activity(self, source: str) -> bool:
        kind = self.result.problem.candidates.sources.get(source)
        return kind == ACTIVITY or (kind is None and source not in self.result.trajectories)

    @cached_property
    def _standardised(self) -> np.ndarray:
        values = self.result.problem.course.values
        levels = self.result.trajectories.to_numpy()[:, : values.shape[1]]
        return (levels - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)

    @property
    def has_cofluctuation(self) -> bool:
        """Whether the chains used it, or what was learned from a known network."""
        return self.result.problem.has_cofluctuation or self._learned_cofluctuation

    @property
    def _learned_cofluctuation(self) -> bool:
        knowledge = self.result.knowledge
        return knowledge is not None and knowledge.is_useful and "cofluctuation" in knowledge.parts

    def _among_cells(self, source: str, gene: int) -> tuple[float, str]:
        """Give the log factor that the chains got from co-fluctuation, and the words for it."""
        problem, knowledge = self.result.problem, self.result.knowledge
        if not self.has_cofluctuation:
            return 0.0, "This run did not use it. It needs single cells."
        if problem.candidates.sources.get(source) == "gene":
            score, factor = (part[gene, problem.course.genes.index(source)] for part in self._pairs)
            cells = f"{len(problem.time_grid.sample):,} cells"
            words = f"Among cells of one age, z = {score:.1f} over {cells}, given the other genes."
            more = " Its fluctuations were also compared with those of the known targets."
            return float(factor), words + more * self._learned_cofluctuation
        if self._learned_cofluctuation and knowledge and source in knowledge.sources:
            return 0.0, f"Among cells of one age, it was compared with {source} and its targets."
        return 0.0, f"{source} is not measured in single cells."

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Score co-fluctuation at the first chain's last ages, and at the likely edges."""
        result, problem = self.result, self.result.problem
        candidates, filled = problem.candidates, problem.expression.filled.astype(float)
        node = (
            result.chains.states["node"][0]
            if "node" in result.chains.states
            else problem.time_grid.node
        )
        genes, size = pd.Index(problem.course.genes), gene_bucket(filled.shape[1])
        own = genes.get_indexer(candidates.of_kind("gene"))

        def by_gene(of_sources: np.ndarray) -> np.ndarray:
            square = np.zeros((size, size), of_sources.dtype)
            square[: len(genes), own] = of_sources[:, : len(own)]
            return square

        posterior, nodes = result.chains.posterior, len(problem.time_grid.nodes)
        totals = padded(group_sums(filled, node).T, size, nodes)
        sums = NodeSums(np.bincount(node, minlength=nodes).astype(float), *[totals] * 4)  # type: ignore[arg-type]
        evidence = Cofluctuation.of(filled, problem.checked.hyper).padded(size)
        edges = (posterior.signs(), posterior.probabilities() > 0.5, candidates.probability > 0)
        with jax.enable_x64(True):
            found = _at_network(evidence, sums, *map(by_gene, edges), np.arange(size) < len(genes))
        return np.asarray(found[0]), np.asarray(found[1])


_at_network = jax.jit(Cofluctuation.at_network)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    first, second = unit_rows(centred_rows(np.array([one, other], dtype=float)))
    return float(first @ second)

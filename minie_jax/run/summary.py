"""What an inference gives, labelled and in the user's units."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.chains.diagnostics import diagnose
from minie_jax.chains.interchangeable import find_interchangeable
from minie_jax.metabolism.edges import mapping_table
from minie_jax.problem.assemble import Problem
from minie_jax.problem.informed import Combined, Sampled, combine
from minie_jax.run.plan import Run
from omicnets.errors import listing
from omicnets.knowledge.learning import Knowledge
from omicnets.knowledge.ligands import find_ligands
from omicnets.network.table import Network
from omicnets.runs.notes import Note, counted, note
from omicnets.runs.summary import render_summary

if TYPE_CHECKING:
    from anndata import AnnData

_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Summary:
    """All of a result but its folder: what the report and the figures are made from."""

    network: Network  # every candidate edge, best first
    trajectories: pd.DataFrame  # genes and metabolites by condition, branch and time
    pseudotime: pd.DataFrame | None  # each cell's inferred age, if capture times were given
    draws: dict[str, np.ndarray]  # thinned, each as chains by draws by its own shape
    by_chain: np.ndarray  # each chain's probabilities: chains by targets by sources
    record: dict[str, Any]  # settings, inputs, times and diagnostics
    notes: list[Note]
    run: Run
    problem: Problem
    chains: Checkpoint
    combined: Combined | None = None  # the chains' evidence and a known network's

    @classmethod
    def diagnosed(
        cls,
        run: Run,
        problem: Problem,
        chains: Checkpoint,
        computing: dict[str, Any],
        notes: list[Note],
    ) -> Self:
        """Judge chains that have just ended, and label them. `notes` is being added to."""
        record = {
            "method": "minie",
            "run": run.identity,
            "model": run.model,
            "seed": run.schedule.seed,
            "settings": run.settings,
            "inputs": run.inputs,
            **computing,
        }
        result = cls.of(run, problem, chains, record, [])
        errors = result.network.edges["error"].to_numpy() if result.combined else None
        record["diagnostics"] = diagnose(chains.posterior, run.schedule, errors)
        if combined := result.combined:
            combined.knowledge.check.say()
            record["self_check"] = asdict(combined.knowledge.check)
            record["self_check"]["weight_of_chains"] = combined.weight
        if sentences := result.describe_groups():
            note(f"The data cannot tell these regulators apart: {listing(sentences, 4)}.")
        result.notes.extend([*run.notes, *notes])
        return result

    @classmethod
    def of(
        cls,
        run: Run,
        problem: Problem,
        chains: Checkpoint,
        record: dict[str, Any],
        notes: list[Note],
    ) -> Self:
        """Label the chains' summaries."""
        course, time_grid, posterior = problem.course, problem.time_grid, chains.posterior
        draws = posterior.draws()
        candidates, combined = problem.candidates, None
        edges = Sampled(posterior.probabilities(), posterior.signs(), posterior.errors())
        sources, listed, marks = candidates.sources, candidates.listed, {}
        if (knowledge := problem.checked.knowledge) is not None:
            combined = combine(knowledge, candidates, edges)
            sources, listed, edges = combined.sources, combined.listed, combined.edges
            marks = {"known": combined.is_known.astype(int)}
        network = Network.from_matrices(
            targets=course.genes,
            sources=sources,
            candidates=listed,
            score=edges.score.round(_DECIMALS),
            sign=edges.sign,
            error=edges.error.round(_DECIMALS),
            **marks,
        )
        pseudotime = None
        if time_grid.places_cells and course.time is not None:
            names = time_grid.nodes["branch"].to_numpy()
            cells = {
                "cell": course.samples[time_grid.sample],
                "condition": course.condition[time_grid.sample],
                "branch": ["+".join(names[nodes[nodes >= 0]]) for nodes in time_grid.options],
                "time": course.time[time_grid.sample],
                "pseudotime": posterior.cell_times() * time_grid.duration + time_grid.time.min(),
            }
            pseudotime = pd.DataFrame(cells).round({"pseudotime": _DECIMALS})
        trajectories = problem.in_user_units(draws["trajectory"].mean(axis=(0, 1), dtype=float))
        by_chain = posterior.by_chain()
        found = network, trajectories, pseudotime, draws, by_chain
        return cls(*found, record, notes, run, problem, chains, combined)

    @property
    def knowledge(self) -> Knowledge | None:
        """What was learned from the known network, if one was given."""
        return None if self.combined is None else self.combined.knowledge

    @cached_property
    def activities(self) -> pd.DataFrame | None:
        """Each known regulator's activity, by condition and time."""
        return self.knowledge and self.knowledge.activities.over_time(self.problem.course)

    @cached_property
    def ligands(self) -> pd.DataFrame | None:
        """How closely each known regulator's activity follows each metabolite, best first."""
        if self.knowledge is None or (metabolites := self.run.checked.metabolites) is None:
            return None
        return find_ligands(self.knowledge.activities, self.problem.course, metabolites.means)

    @property
    def mapping(self) -> pd.DataFrame | None:
        """The mapping Γ, as metabolites by genes, if there are metabolites."""
        return None if self.problem.mapping is None else self.problem.mapping.gamma

    @cached_property
    def mapping_edges(self) -> pd.DataFrame:
        """The table of mapping.tsv: the entries of Γ, and the edges into metabolites."""
        mapping = self.problem.mapping
        return pd.DataFrame() if mapping is None else mapping_table(mapping)

    @property
    def whole_network(self) -> Network:
        """The edges into genes and those into metabolites, as one multi-omic network."""
        return self.network.with_metabolites(self.mapping_edges)

    @property
    def metabolite_fit(self) -> pd.DataFrame | None:
        """How well Γ explains each metabolite's changes within conditions."""
        return None if self.problem.mapping is None else self.problem.mapping.fit

    @property
    def genes(self) -> pd.DataFrame:
        """For each gene: its decay rate, its noise, and the chances of each hidden cause."""
        problem, draws = self.problem, self.draws
        time = len(problem.candidates.sources)
        summary = {
            "decay": np.median(draws["decay"], axis=(0, 1)) / problem.time_grid.duration,
            "noise": np.sqrt(draws["noise"].mean(axis=(0, 1))) * problem.fit.scaling.scale,
            "follows_time": (draws["parents"] == time).any(axis=-1).mean(axis=(0, 1)),
            "stimulated": draws["stimulated"].any(axis=-1).mean(axis=(0, 1))
            if "stimulated" in draws
            else 0.0,
        }
        return pd.DataFrame(summary, pd.Index(problem.course.genes, name="gene"))

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Regulators that the data cannot tell apart, a row for each.

        `group_score` is the probability that at least one of its group regulates the target.
        """
        candidates, genes = self.problem.candidates, self.problem.course.genes
        names = list(candidates.sources)
        rows = [
            (number, genes[group.target], names[source], round(group.probability, _DECIMALS))
            for number, group in enumerate(
                find_interchangeable(self.draws["parents"], candidates.listed), 1
            )
            for source in group.sources
        ]
        table = pd.DataFrame(rows, columns=["group", "target", "source", "group_score"])
        table = table.astype({"target": str, "source": str})
        table = table.merge(self.network.edges[["source", "target", "score"]], how="left")
        return table.sort_values(["group", "score"], ascending=[True, False], ignore_index=True)

    def describe_groups(self) -> list[str]:
        """Put each of `groups` in words."""
        return [
            f"{' or '.join(members['source'])} -> {members['target'].iloc[0]}"
            for _, members in self.groups.groupby("group")
        ]

    @property
    def lag(self) -> float:
        """The posterior mean of the regulators' lag, in the user's unit of time."""
        return float(self.draws["lag"].mean() * self.problem.time_grid.duration)

    def to_anndata(self, data: "AnnData", key: str = "minie") -> "AnnData":
        """Give a copy of an AnnData with the network, the record, and the genes' and cells' tables.

        `omicnets.Network.from_anndata` reads the network back. With a known network, each cell's
        activities are in `obsm["minie_activities"]`.
        """
        cells = self.pseudotime
        ages = None if cells is None else cells.set_index("cell")[["pseudotime"]]
        data = self.network.to_anndata(data, key, record=self.record, obs=ages, var=self.genes)
        if self.knowledge is not None:
            self.knowledge.activities.add_to(data, key, self.problem.course)
        return data

    def __repr__(self) -> str:
        """Show the problem and the best edges."""
        return f"MINIE: {self.problem.describe()}\n{self.network!r}"

    def _repr_html_(self) -> str:
        likely = self.network.threshold(0.5)
        text = f"{self.problem.describe()} More likely than not: {counted(len(likely), 'edge')}."
        if (shares := likely.false_shares()) is not None and len(shares):
            text += f" If the model holds, {shares[-1]:.0%} of those are false."
        text += "".join(f" Warning: {entry.text}" for entry in self.notes if entry.warning)
        return render_summary("MINIE", text, self.network.edges.head(10).round(3))

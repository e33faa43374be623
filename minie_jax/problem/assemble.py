"""Putting the parts of an inference together."""

# NumPy arrays stand in for JAX's until the driver moves them to the device, in double precision.
# mypy: disable-error-code="arg-type"

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from minie_jax.metabolism.mapping import Mapping
from minie_jax.model.edges import EdgePrior, Evidence
from minie_jax.model.left_out import LeftOut
from minie_jax.model.measurement import Measurements, NodeSums, cell_statistics
from minie_jax.model.model import Model
from minie_jax.model.parameters import Hierarchy
from minie_jax.model.regulators import Regulators
from minie_jax.model.terms import TERMS
from minie_jax.problem.cell_ages import prepare_placement
from minie_jax.problem.edge_prior import Candidates
from minie_jax.problem.expression import Expression, scaled_expression
from minie_jax.problem.fit import Fit, fit_inputs
from minie_jax.problem.informed import ACTIVITY
from minie_jax.problem.inputs import CheckedInputs
from minie_jax.problem.time_grid import TimeGrid
from minie_jax.samplers.collapsed.cofluctuation import Cofluctuation
from minie_jax.samplers.collapsed.hidden_causes import Trend
from omicnets.preprocess.blocks import group_sums
from omicnets.runs.notes import counted
from omicnets.timecourse.course import TimeCourse


@dataclass(frozen=True)
class Problem:
    """The inputs and what was fitted to them. The model's arrays follow, when they are needed."""

    checked: CheckedInputs
    fit: Fit

    @property
    def course(self) -> TimeCourse:
        """The cells or samples."""
        return self.checked.course

    @property
    def time_grid(self) -> TimeGrid:
        """Their nodes."""
        return self.checked.time_grid

    @property
    def candidates(self) -> Candidates:
        """The edges to judge."""
        return self.checked.candidates

    @property
    def mapping(self) -> Mapping | None:
        """The mapping from genes to metabolites, if there are any."""
        return self.fit.mapping

    @property
    def has_cofluctuation(self) -> bool:
        """Whether the chains use the correlations among cells of one age."""
        is_used = self.checked.options.cofluctuation and self.time_grid.mode != "bulk"
        return is_used and bool(self.candidates.of_kind("gene"))

    @cached_property
    def expression(self) -> Expression:
        """The measured values in the model's units."""
        return scaled_expression(self.course, self.time_grid, self.fit.scaling)

    @cached_property
    def regulators(self) -> Regulators:
        """How the sources follow from the genes."""
        fit, genes = self.fit, pd.Index(self.course.genes)
        is_source = np.append(genes.isin(self.candidates.of_kind("gene")), np.ones(len(fit.gamma)))
        off = self.checked.knockouts.loc[self.time_grid.nodes["condition"]].to_numpy().T
        return Regulators(
            np.flatnonzero(is_source),
            off,
            fit.scaling.lowest,
            fit.gamma,
            fit.offset,
            fit.gamma_draws,
        )

    @cached_property
    def model(self) -> Model:
        """The arrays for the chains."""
        time_grid, expression, regulators = self.time_grid, self.expression, self.regulators
        options, hyper, own = self.checked.options, self.checked.hyper, self.checked.extensions
        statistics = cell_statistics(expression.values, expression.weights, expression.filled)
        sums = NodeSums.of(
            np.bincount(time_grid.node, minlength=len(time_grid.nodes)),
            group_sums(statistics.reshape(len(statistics), -1), time_grid.node),
        )
        left_out = time_grid.repeated_intervals() | time_grid.forks()
        counted = ~regulators.knocked_out[:, time_grid.start] & ~left_out
        filled, is_bulk = expression.filled.astype(float), time_grid.mode == "bulk"
        evidence: list[Evidence] = [Trend(), *own.evidence]
        if self.has_cofluctuation:
            evidence.append(Cofluctuation.of(filled, hyper))
        placement = None
        if time_grid.places_cells:
            placement = prepare_placement(time_grid, filled, statistics, options.age_spread, hyper)
        return Model(
            grid=time_grid.for_kernels(hyper),
            data=Measurements(sums, counted, np.array(is_bulk)),
            placement=placement,
            regulators=regulators,
            edge_prior=EdgePrior(
                self.candidates.log_odds(), self.candidates.pinned(options.max_parents)
            ),
            evidence=tuple(evidence),
            is_real=np.ones(len(counted), dtype=bool),
            hyper=hyper,
            hierarchy=Hierarchy.of(hyper, {term.name: term.prior for term in own.terms}),
            terms=(*TERMS, *(term.covariance for term in own.terms)),
            moves=own.moves,
            left_out=self._left_out(),
        )

    def _left_out(self) -> LeftOut | None:
        if not (names := self.candidates.of_kind(ACTIVITY)):
            return None
        knowledge = self.checked.knowledge
        assert knowledge is not None
        # The activities are the last sources but for time.
        around = (0, 0), (len(self.candidates.sources) - len(names), 1)
        loadings, shares = (
            self.fit.gamma[-1 - len(names) : -1].T,
            knowledge.activities.weights(names),
        )
        return LeftOut(knowledge.groups, np.pad(loadings, around), np.pad(abs(shares), around))

    def describe(self) -> str:
        """Say in one sentence what is being inferred, and from what."""
        course, time_grid, knowledge = self.course, self.time_grid, self.checked.knowledge
        kinds = Counter(self.candidates.sources.values()) | Counter(gene=len(course.genes))
        activities = kinds.pop(ACTIVITY, 0)
        nodes = ", ".join(counted(count, kind) for kind, count in kinds.items() if count)
        if activities:
            nodes += f", {counted(activities, 'regulator activity', 'regulator activities')}"
        samples = counted(
            len(set(time_grid.sample)), "bulk sample" if time_grid.mode == "bulk" else "cell"
        )
        if time_grid.mode == "pseudotime":
            design = f"ordered along {counted(time_grid.series.max() + 1, 'branch', 'branches')}"
        else:
            times = counted(pd.Series(course.time).nunique(), "time")
            design = f"at {times} in {counted(len(course.conditions), 'condition')}"
            if time_grid.options.shape[1] > 1:
                design += f", on {time_grid.series.max() + 1} branches"
        edges = counted(self.candidates.listed.sum(), "candidate edge")
        skips = (
            knowledge and knowledge.is_useful and {*knowledge.sources} - {*self.candidates.sources}
        )
        return f"{nodes}; {samples} {design}; {edges}{' in the chains' if skips else ''}."

    def in_user_units(self, trajectory: np.ndarray) -> pd.DataFrame:
        """Label a genes-by-nodes trajectory of the model's, and add the metabolites it maps to."""
        index = pd.MultiIndex.from_frame(self.time_grid.nodes[["condition", "branch", "time"]])
        levels = trajectory.T * self.fit.scaling.scale + self.fit.scaling.centre
        table = pd.DataFrame(levels, index, self.course.genes)
        if self.mapping is None:
            return table
        measured = self.mapping.measured
        mapped = self.regulators.others(trajectory)[: len(measured.names)]
        return table.join(
            pd.DataFrame(mapped.T * measured.span + measured.centre, index, measured.names)
        )


def assemble(checked: CheckedInputs) -> Problem:
    """Scale the data and fit the mapping Γ."""
    return Problem(checked, fit_inputs(checked))

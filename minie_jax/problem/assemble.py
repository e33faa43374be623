"""Putting the parts of an inference together."""

# NumPy arrays stand in for JAX's until the driver moves them to the device, in double precision.
# mypy: disable-error-code="arg-type"

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.metabolism.mapping import Mapping, fit_mapping
from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from minie_jax.model.model import Model
from minie_jax.model.regulators import Regulators
from minie_jax.problem.cell_ages import prepare_placement
from minie_jax.problem.edge_prior import Candidates
from minie_jax.problem.expression import Expression, prepare_expression
from minie_jax.problem.inputs import CheckedInputs
from minie_jax.problem.time_grid import TimeGrid
from minie_jax.samplers.collapsed.topology import EdgePrior
from omicnets.errors import InputError
from omicnets.preprocess.blocks import group_means, group_sums
from omicnets.runs.notes import counted
from omicnets.timecourse.course import TimeCourse

_MOST_VARIANCE_AT_ONE_TIME = 0.1  # of a perturbation: replicates may differ a little


@dataclass(frozen=True)
class Problem:
    """A model's arrays, with the labels and scales that lead back to the user's data."""

    course: TimeCourse
    layout: TimeGrid
    expression: Expression
    candidates: Candidates
    mapping: Mapping | None
    model: Model

    def describe(self) -> str:
        """Say in one sentence what is being inferred, and from what."""
        course, layout = self.course, self.layout
        kinds = Counter(self.candidates.sources.values()) | Counter(gene=len(course.genes))
        nodes = ", ".join(counted(count, kind) for kind, count in kinds.items() if count)
        samples = counted(
            len(set(layout.sample)), "bulk sample" if layout.mode == "bulk" else "cell"
        )
        if layout.mode == "pseudotime":
            design = f"ordered along {counted(layout.series.max() + 1, 'branch', 'branches')}"
        else:
            times = counted(pd.Series(course.time).nunique(), "time")
            design = f"at {times} in {counted(len(course.conditions), 'condition')}"
            if layout.options.shape[1] > 1:
                design += f", on {layout.series.max() + 1} branches"
        edges = counted(self.candidates.listed.sum(), "candidate edge")
        return f"{nodes}; {samples} {design}; {edges}."

    def in_user_units(self, trajectory: np.ndarray) -> pd.DataFrame:
        """Label a genes-by-nodes trajectory of the model's, and add the metabolites it maps to."""
        index = pd.MultiIndex.from_frame(self.layout.nodes[["condition", "branch", "time"]])
        levels = trajectory.T * self.expression.scale + self.expression.centre
        table = pd.DataFrame(levels, index, self.course.genes)
        if self.mapping is None:
            return table
        measured = self.mapping.measured
        mapped = np.asarray(self.model.regulators.others(trajectory))[: len(measured.names)]
        return table.join(
            pd.DataFrame(mapped.T * measured.span + measured.centre, index, measured.names)
        )


def assemble(study: CheckedInputs) -> Problem:
    """Scale the data, fit the mapping Γ, and build the arrays for the chains."""
    course, layout, candidates = study.course, study.layout, study.candidates
    metabolites, knockouts, options = study.metabolites, study.knockouts, study.options
    expression = prepare_expression(course, layout)
    knocked_out = knockouts.loc[layout.nodes["condition"]].to_numpy().T
    gamma, offset = np.zeros((0, len(course.genes))), np.zeros((0, len(layout.nodes)))
    mapping = None
    if metabolites is not None:
        assert course.time is not None
        enzymes = _mean_activity(course, course.time, layout, expression, knockouts)
        means = enzymes * expression.scale + expression.centre
        others = course.other_genes.reindex(means.index)
        follow = options.follow_metabolites or study.reactions is None  # or they would be flat
        mapping = fit_mapping(
            metabolites, pd.concat([means, others], axis=1), study.reactions, follow=follow
        )
        clock = layout.at_nodes(course.time[:, None])[:, 0]
        rest = mapping.unmapped(layout.nodes["condition"].to_numpy(), clock, others)
        modelled = mapping.gamma[course.genes].to_numpy()
        gamma = modelled * expression.scale / metabolites.span[:, None]
        rest += modelled @ expression.centre - metabolites.centre
        offset = (rest / metabolites.span).T
    time = (layout.time - layout.time.min()) / layout.duration
    given = np.vstack([_perturbations(course, layout), time - time.mean()])

    terms = np.hstack(
        [expression.weights * expression.values**power for power in range(3)] + [expression.filled]
    )
    nodes, start = len(layout.nodes), layout.start
    source_genes = np.flatnonzero(pd.Index(course.genes).isin(list(candidates.sources)))
    use_products = options.cofluctuation and layout.mode != "bulk" and len(source_genes) > 0
    filled = expression.filled.astype(float)
    model = Model(
        grid=Grid.of(time, layout.series, exact=layout.is_exact),
        regulators=Regulators(
            genes=source_genes,
            knocked_out=knocked_out,
            off_level=expression.lowest,
            gamma=np.pad(gamma, ((0, len(given)), (0, 0))),
            offset=np.vstack([offset, given]),
        ),
        edge_prior=EdgePrior(candidates.log_odds(), candidates.pinned(options.max_parents)),
        counted=~knocked_out[:, start] & ~layout.repeated_intervals() & ~layout.forks(),
        sums=NodeSums(
            np.bincount(layout.node, minlength=nodes).astype(float),
            *np.split(group_sums(terms, layout.node).T, 4),
        ),
        placement=prepare_placement(layout, filled, terms, options.age_spread)
        if layout.places_cells
        else None,
        products=filled.T @ filled if use_products else None,
        bulk=layout.mode == "bulk",
    )
    return Problem(course, layout, expression, candidates, mapping, model)


def _mean_activity(
    course: TimeCourse,
    time: np.ndarray,
    layout: TimeGrid,
    expression: Expression,
    knockouts: pd.DataFrame,
) -> pd.DataFrame:
    """Average the genes by condition and time, as enzymes: one that is knocked out is off."""
    keys = [course.condition[layout.sample], time[layout.sample]]
    group, index = pd.MultiIndex.from_arrays(keys).factorize(sort=True)
    means = group_means(expression.values, group, expression.weights)
    off = knockouts.loc[index.get_level_values(0)].to_numpy()
    return pd.DataFrame(np.where(off, expression.lowest, means), index, course.genes)


def _perturbations(course: TimeCourse, layout: TimeGrid) -> np.ndarray:
    """Give each perturbation at the nodes, centred and with a range of 1."""
    levels = course.perturbations
    if levels.empty:
        return np.zeros((0, len(layout.nodes)))
    if course.time is not None:
        at_one_time = levels - levels.groupby([course.condition, course.time]).transform("mean")
        if (mixed := at_one_time.var() > _MOST_VARIANCE_AT_ONE_TIME * levels.var()).any():
            raise InputError(
                f"The perturbation {mixed.idxmax()!r} differs between samples of one condition and "
                "time. Give each level its own condition, and name that column with --condition."
            )
    values = layout.at_nodes(levels.to_numpy())
    return ((values - values.mean(axis=0)) / np.ptp(levels.to_numpy(), axis=0)).T

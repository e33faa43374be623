"""Everything that a chain is given."""

from collections.abc import Callable
from functools import partial
from typing import Any

import equinox as eqx
import jax

from minie_jax.model.edges import EdgePrior, Evidence, Move
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.left_out import LeftOut
from minie_jax.model.likelihood import Inputs
from minie_jax.model.measurement import Measurements, Placement
from minie_jax.model.parameters import Hierarchy, Named
from minie_jax.model.regulators import Regulators
from minie_jax.model.terms import TERMS, Covariance


class Model(eqx.Module):
    """The data and priors of one inference, as plain arrays."""

    grid: Grid
    data: Measurements
    placement: Placement | None  # None where the times are exact
    regulators: Regulators
    edge_prior: EdgePrior  # one for each target, stacked
    evidence: tuple[Evidence, ...]
    is_real: jax.Array  # (gene,): false for the padding
    hyper: Hyperparameters
    hierarchy: Hierarchy
    terms: tuple[Covariance, ...] = eqx.field(static=True, default=TERMS)
    moves: tuple[Move, ...] = eqx.field(static=True, default=())  # the user's own
    left_out: LeftOut | None = None  # where some sources are activities

    def inputs_at(self, trajectory: jax.Array, shared: Named) -> Inputs:
        """Give what drives the targets, for these trajectories and shared parameters."""
        levels = self.regulators.levels(self.grid, trajectory, shared["lag"])
        return Inputs.of(self.grid, levels, shared, self.hyper, self.terms)

    @property
    def groups(self) -> jax.Array | None:
        """The genes that each target's inputs go without, if any do."""
        return None if self.left_out is None else self.left_out.groups

    def inputs_by_group(self, trajectory: jax.Array, shared: Named) -> Callable[[Any], Inputs]:
        """Give a function from one target's row of `groups` to what drives it."""
        inputs = self.inputs_at(trajectory, shared)
        if self.left_out is None:
            return lambda _: inputs
        genes = self.grid.middle(self.regulators.activity(trajectory))
        centred = genes - genes.mean(axis=1, keepdims=True)
        return partial(self.left_out.without, inputs=inputs, genes=centred)

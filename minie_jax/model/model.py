"""Everything that a chain is given."""

import equinox as eqx
import jax

from minie_jax.model.edges import EdgePrior, Evidence, Move
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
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

    def inputs_at(self, trajectory: jax.Array, shared: Named) -> Inputs:
        """Give what drives the targets, for these trajectories and shared parameters."""
        levels = self.regulators.levels(self.grid, trajectory, shared["lag"])
        return Inputs.of(self.grid, levels, shared, self.hyper, self.terms)

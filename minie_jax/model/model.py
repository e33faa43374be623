"""Everything that a chain is given, and what an iteration gives back."""

import equinox as eqx
import jax

from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from minie_jax.model.regulators import Regulators
from minie_jax.samplers.collapsed.ages import Placement
from minie_jax.samplers.collapsed.custom import Move
from minie_jax.samplers.collapsed.topology import EdgePrior


class Model(eqx.Module):
    """The data and priors of one inference, as plain arrays."""

    grid: Grid
    regulators: Regulators
    edge_prior: EdgePrior  # one for each target, stacked
    counted: jax.Array  # (target, interval): where the target's own dynamics are modelled
    sums: NodeSums  # with every cell at its given time
    placement: Placement | None  # None where the times are exact
    products: jax.Array | None  # (gene, gene): None where co-fluctuation is not used
    bulk: bool = eqx.field(static=True)
    moves: tuple[Move, ...] = eqx.field(static=True, default=())  # the user's own

    def first_nodes(self) -> jax.Array | None:
        """Give the node at which each cell starts, if cells move."""
        return None if self.placement is None else self.placement.first


class Tally(eqx.Module):
    """What an iteration adds to the results."""

    inclusion: jax.Array  # (target, source): an unbiased estimate of each edge's probability
    sign: jax.Array  # (target, source)
    acceptance: jax.Array  # for each of the sampler's moves
    failures: jax.Array

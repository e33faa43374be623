"""Everything that a chain is given, and everything that it carries."""

import equinox as eqx
import jax

from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from minie_jax.model.regulators import Regulators
from minie_jax.samplers.pseudotime import Placement
from minie_jax.samplers.random_walk import Walker
from minie_jax.samplers.topology import EdgePrior
from minie_jax.samplers.trajectory import Trajectories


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


class ChainState(eqx.Module):
    """One chain's draw and its own tuning. With the seed and the step, it fixes the rest."""

    node: jax.Array | None  # (cell,)
    trajectories: Trajectories
    parents: jax.Array  # (target, slot)
    parameters: Walker  # one for each target, stacked
    shared: Walker  # the families' means, then the lag


class Tally(eqx.Module):
    """What an iteration adds to the results."""

    inclusion: jax.Array  # (target, source): an unbiased estimate of each edge's probability
    sign: jax.Array  # (target, source)
    acceptance: jax.Array  # of the targets' and of the shared random walks
    failures: jax.Array

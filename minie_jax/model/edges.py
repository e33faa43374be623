"""A target's edges, what is believed of them beforehand, and the kinds of evidence on them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import equinox as eqx
import jax
import numpy as np

from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import NodeSums
from minie_jax.model.regulators import Regulators

EMPTY = -1  # in a slot that holds no parent
SIGNS = np.array([1.0, -1.0])


class Wiring(eqx.Module):
    """What drives one gene."""

    parents: jax.Array  # (slot,)
    signs: jax.Array  # (slot,): 1 or -1, the way that the slope of f is expected to go
    stimulated: jax.Array  # (series,)


class EdgePrior(eqx.Module):
    """What is believed of one target's parents beforehand."""

    log_odds: jax.Array  # (sign, source), in the order of SIGNS: minus infinity where forbidden
    pinned: jax.Array  # (slot,): the parent that a slot must hold, or EMPTY


class CurrentNetwork(NamedTuple):
    """What a kind of evidence may look at in each iteration."""

    wiring: Wiring  # one for each target, stacked
    allowed: jax.Array  # (target, source)
    is_real: jax.Array  # (target,): false for the padding
    regulators: Regulators
    sums: NodeSums
    hyper: Hyperparameters


class Weighed(NamedTuple):
    """What a kind of evidence says of each edge."""

    log_factors: jax.Array  # (target, sign, source), or what broadcasts to it: added to the odds
    votes: jax.Array | float = 0.0  # (target, source): for activation, less repression


class Evidence(Protocol):
    """Anything but the dynamics that bears on the edges. It is a pytree of its own data."""

    def needs(self, genes: int) -> Any:
        """State the random numbers that `weigh` takes."""

    def weigh(self, variates: Any, network: CurrentNetwork) -> Weighed:
        """Draw its own unknowns given the network. Given those, edges must be independent."""

    def padded(self, genes: int) -> "Evidence":
        """Give the same for more genes, of which it says nothing."""


class GeneState(NamedTuple):
    """One gene's regulators and parameters, as a move of the user's own sees them."""

    parents: jax.Array  # (slot,): positions among the sources, or -1 for none
    signs: jax.Array  # (slot,): 1.0 or -1.0, and 1.0 in an empty slot
    # Decay, amplitude, four of noise, one for each term of your own; then the slots' relevances
    log_parameters: jax.Array


LogPosterior = Callable[[GeneState], jax.Array]
# From a key and a state to a new state. It must leave the posterior invariant, and suit `jax.jit`.
Move = Callable[[jax.Array, GeneState, LogPosterior], GeneState]

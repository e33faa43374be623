"""Kinds of evidence that users write: what such a function is given, and how it is called."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.edges import CurrentNetwork, Weighed
from omicnets.compute.variates import Variates, needs

_CERTAIN = 500.0  # a log Bayes factor; an infinite one would leave no odds to compare


class Edges(NamedTuple):
    """A chain's present network, as a kind of evidence of your own sees it."""

    signs: jax.Array  # (target, source): 1 or -1 for an edge, and 0 for none
    allowed: jax.Array  # (target, source): the candidates
    targets: tuple[str, ...]
    sources: tuple[str, ...]


# From a key and the edges to log Bayes factors: targets by sources, or targets by the two signs,
# activation first, by sources. It may draw unknowns of its own, and must suit `jax.jit`.
Weigh = Callable[[jax.Array, Edges], jax.Array]


class OwnEvidence(eqx.Module):
    """A user's function, which sees neither the padding nor time."""

    function: Weigh = eqx.field(static=True)
    targets: tuple[str, ...] = eqx.field(static=True)
    sources: tuple[str, ...] = eqx.field(static=True)

    def padded(self, genes: int) -> "OwnEvidence":
        """Give itself, as it pads what it gives."""
        return self

    def needs(self, genes: int) -> Variates:
        """State the number that makes its key."""
        return needs(uniform=())

    def weigh(self, variates: Variates, network: CurrentNetwork) -> Weighed:
        """Call the function on the real edges."""
        targets, sources, wiring = len(self.targets), len(self.sources), network.wiring
        held = wiring.parents[:targets, :, None] == jnp.arange(sources)
        signs = (held * wiring.signs[:targets, :, None]).sum(axis=1)
        edges = Edges(signs, network.allowed[:targets, :sources], self.targets, self.sources)
        by_sign = jnp.reshape(self.function(variates.key(), edges), (targets, -1, sources))
        # A gap says nothing, and nothing can allow an edge that is forbidden.
        by_sign = jnp.where(edges.allowed[:, None] & ~jnp.isnan(by_sign), by_sign, 0)
        whole = jnp.zeros((len(network.allowed), 2, network.allowed.shape[1]))
        whole = whole.at[:targets, :, :sources].set(by_sign.clip(-_CERTAIN, _CERTAIN))
        return Weighed(whole, jnp.tanh((whole[:, 0] - whole[:, 1]) / 2))

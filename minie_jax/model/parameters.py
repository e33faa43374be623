"""The continuous parameters, reached by their names, and their hierarchical prior."""

from collections.abc import Mapping
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.hyperparameters import Family, Hyperparameters, Normal

RELEVANCE = "relevance"


class Named(eqx.Module):
    """Numbers side by side on a last axis. If the last name is the relevance, it has one a slot.

    They stay in one array, since each array that a loop carries costs a GPU a launch in every step.
    """

    values: Any
    names: tuple[str, ...] = eqx.field(static=True)

    def place(self, name: str) -> int | slice:
        """Give the position of a name's numbers."""
        at = self.names.index(name)
        return slice(at, None) if name == self.names[-1] == RELEVANCE else at

    def __getitem__(self, name: str) -> Any:
        """Give a name's numbers."""
        return self.values[..., self.place(name)]

    def marks(self, *names: str) -> np.ndarray:
        """Mark the positions of these names."""
        marked = np.zeros(self.values.shape[-1], dtype=bool)
        for name in names:
            marked[self.place(name)] = True
        return marked

    def at(self, values: Any) -> "Named":
        """Give other values under the same names."""
        return Named(values, self.names)

    def with_relevance(self, slot: jax.Array, value: jax.Array) -> "Named":
        """Change one slot's relevance."""
        is_slot = jnp.arange(len(self.values)) == self.names.index(RELEVANCE) + slot
        return self.at(jnp.where(is_slot, value, self.values))

    def exp(self) -> "Named":
        """Undo their logarithms."""
        return self.at(jnp.exp(self.values))

    def in_use(self, is_filled: jax.Array) -> jax.Array:
        """Mark the parameters that exist: all but the relevances of slots that are not filled."""
        rest = jnp.ones((*is_filled.shape[:-1], len(self.names) - 1), dtype=bool)
        return jnp.concatenate([rest, is_filled], axis=-1)


class IndependentNormal(eqx.Module):
    """A normal prior for each coordinate."""

    loc: jax.Array
    scale: jax.Array

    def log_prob(self, value: jax.Array) -> jax.Array:
        """Give each coordinate's log density, up to a constant."""
        return -(((value - self.loc) / self.scale) ** 2) / 2


class Hierarchy(eqx.Module):
    """The prior of what genes share, and of each gene's log parameters given that.

    What they share is the mean of each family of parameters, and then the timings.
    """

    shared: IndependentNormal
    scatter: jax.Array  # (family,)
    families: tuple[str, ...] = eqx.field(static=True)

    @classmethod
    def of(cls, hyper: Hyperparameters, own: Mapping[str, Family]) -> "Hierarchy":
        """Lay out the model's families, with the user's own before the relevance."""
        families = hyper.of_kind(Family) | {**own}
        families[RELEVANCE] = families.pop(RELEVANCE)
        priors = [*families.values(), *hyper.of_kind(Normal).values()]
        moments = np.array([(each.centre, each.uncertainty) for each in priors], dtype=float).T
        scatter = np.array([each.scatter for each in families.values()], dtype=float)
        return cls(IndependentNormal(*moments), scatter, tuple(families))  # type: ignore[arg-type]

    def family_of(self, slots: int) -> np.ndarray:
        """Give the family of each of a gene's log parameters."""
        last = len(self.families) - 1
        return np.minimum(np.arange(last + slots), last)

    def of_gene(self, shared: Named, slots: int) -> IndependentNormal:
        """Give the prior of one gene's log parameters."""
        family = self.family_of(slots)
        return IndependentNormal(shared.values[family], self.scatter[family])


def shared_names(families: tuple[str, ...]) -> tuple[str, ...]:
    """Name what genes share: the means of these families, and then the timings."""
    return (*families, *Hyperparameters().of_kind(Normal))

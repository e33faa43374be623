"""Leaving each target, and the genes hidden with it, out of the activities that may drive it."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.likelihood import Inputs
from omicnets.compute.buckets import padded


class LeftOut(eqx.Module):
    """An activity is a weighted mean of genes, so a few of them are easily taken out again."""

    groups: jax.Array  # (target, member): genes, and then -1
    loadings: jax.Array  # (gene, source): what the gene's level adds to the source's
    shares: jax.Array  # (gene, source): its share of the mean's weight, which sum to under 1

    def without(self, group: jax.Array, inputs: Inputs, genes: jax.Array) -> Inputs:
        """Give one target's inputs. `genes` has their centred levels, by gene and interval."""
        is_member = (group >= 0)[:, None]
        own = jnp.where(is_member, self.loadings[group], 0).T @ genes[group]
        rest = 1 - jnp.where(is_member, self.shares[group], 0).sum(axis=0)
        return replace(inputs, levels=(inputs.levels - own) / rest[:, None], pairs=None)

    def padded(self, genes: int, sources: int) -> "LeftOut":
        """Add genes and sources that are in no activity."""
        weights = (padded(part, genes, sources) for part in (self.loadings, self.shares))
        return LeftOut(padded(self.groups, genes, fill=-1), *weights)  # type: ignore[arg-type]

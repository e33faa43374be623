"""How well a gene fits among a regulator's known targets, sample by sample.

Targets agree closely while their regulator acts, and scatter while it does not. A correlation
weighs both alike. Here each sample has the targets' own mean and variance.
"""

import jax
import jax.numpy as jnp

_TAIL = 4.0  # degrees of freedom of Student's t
_PRIOR_TARGETS = 4.0  # that scatter as all genes do
_GENES_AT_ONCE = 32


def _log_density(squares: jax.Array, variance: jax.Array) -> jax.Array:
    return -(_TAIL + 1) / 2 * jnp.log1p(squares / variance / _TAIL) - jnp.log(variance) / 2


@jax.jit
def agreement(levels: jax.Array, edges: jax.Array, groups: jax.Array) -> jax.Array:
    """Give the mean log likelihood ratio against unrelated genes, as genes by regulators.

    `levels` is standardised genes by samples. Each gene's row of `groups` is left out.
    """

    def sums(own: jax.Array, members: jax.Array) -> jax.Array:
        powers = jnp.stack([own**0, own, own**2])
        return jnp.einsum("pgs,gr->prs", powers, members, precision="highest")

    whole, of_all = sums(levels, edges), jnp.maximum((levels**2).mean(axis=0), 1e-3)

    def of_gene(gene: tuple[jax.Array, jax.Array]) -> jax.Array:
        own, group = gene
        count, total, squares = whole - sums(levels[group], edges[group] * (group >= 0)[:, None])
        mean = total / (count + 1)
        scatter = jnp.maximum(squares - mean * total, 0) + _PRIOR_TARGETS * of_all
        variance = scatter / (count + _PRIOR_TARGETS) * (1 + 1 / (count + 1))
        ratio = _log_density((own - mean) ** 2, variance) - _log_density(own**2, 2 * of_all)
        return jnp.where(count[:, 0] > 0, ratio.mean(axis=1), 0)

    return jax.lax.map(of_gene, (levels, groups), batch_size=_GENES_AT_ONCE)

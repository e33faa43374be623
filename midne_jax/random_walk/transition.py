"""The walk's transition matrix. Its states are each layer's copies of the genes, then the drugs."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse

from midne_jax.options import WalkOptions
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.sparse_matmul import BlockSparseMatrix


class Transition(NamedTuple):
    """The transition matrix, with the jumps between layers stored apart, as they need no matrix."""

    along: Any  # the edges of layers, and all steps to and from drugs
    jump: Any  # layers by genes: the chance that a copy leaves for one given other layer
    landing: Any  # where a jump to a gene's copy lands, unless that is the copy itself
    preference: Any  # layers by layers: scales each jump, unless they are all even

    @classmethod
    def of(cls, multiplex: Multiplex, options: WalkOptions) -> "Transition":
        """Build the parts as SciPy's matrices."""

        def as_walked(matrix: sparse.csr_array) -> sparse.csr_array:
            return (matrix if options.weighted else matrix.sign()).astype(float)

        layers = [as_walked(layer) for layer in multiplex.layers.values()]
        landings = (
            [_landing(layer) for layer in layers] if options.coupling == "neighbour" else None
        )
        across = options.delta / max(len(layers) - 1, 1)
        strength = np.array([layer.sum(axis=0) for layer in layers])
        reach = (
            np.ones(strength.shape)
            if landings is None
            else np.array([each.sum(axis=0) for each in landings])
        )
        preference = (
            np.array(options.jumps, np.float32) * (len(layers) - 1) if options.jumps else None
        )
        weight = (1 - options.delta) * strength + across * np.array(
            _of_others([*reach], preference)
        )

        side, targets = as_walked(multiplex.drug_side), multiplex.targets.copy()
        targets.resize(len(multiplex.genes), side.shape[0])
        drugs, genes, partners = targets.sum(axis=1), targets.sum(axis=0), side.sum(axis=0)
        among_genes = _share(1 - options.lambda_ * (drugs > 0), weight)
        to_genes = np.where(partners > 0, options.lambda_, 1) * (genes > 0)
        within = sparse.block_diag(layers, "csr") * ((1 - options.delta) * among_genes.ravel())
        to_drugs = sparse.hstack([targets.T * _share(options.lambda_, drugs)] * len(layers))
        from_drugs = sparse.vstack([targets * _share(to_genes, genes * len(layers))] * len(layers))
        blocks = [[within, from_drugs], [to_drugs, side * _share(1 - to_genes, partners)]]
        landing = None if landings is None else sparse.block_diag([*landings, side * 0], "csr")
        return cls(
            sparse.block_array(blocks, format="csr"), across * among_genes, landing, preference
        )

    def matrix(self) -> sparse.csr_array:
        """Put SciPy's parts together, as the one matrix that `step` multiplies by."""
        layers, genes = self.jump.shape
        between = 1 - np.eye(layers) if self.preference is None else self.preference.T
        jumps = sparse.csr_array(sparse.kron(sparse.csr_array(between), sparse.eye_array(genes)))
        jumps = jumps @ sparse.diags_array(self.jump.ravel())
        jumps.resize(self.along.shape)
        return self.along + (jumps if self.landing is None else self.landing @ jumps)

    def on_device(self) -> "Transition":
        """Lay the parts out for `step`."""
        layers, genes = self.jump.shape
        parts = np.minimum(np.arange(self.along.shape[0]) // genes, layers)
        along, landing = (
            None if m is None else BlockSparseMatrix.of(m, parts)
            for m in (self.along, self.landing)
        )
        return jax.device_put(
            type(self)(along, self.jump.astype(np.float32), landing, self.preference)
        )

    def step(self, mass: jax.Array) -> jax.Array:
        """Move mass, which is states by seeds."""
        leaving = [part * self.jump[at, :, None] for at, part in enumerate(self.by_layer(mass))]
        arriving = None if self.preference is None else self.preference.T
        jumped = self.joined(_of_others(leaving, arriving), mass)
        return self.along.added_to(self.landed(jumped), mass)

    def by_layer(self, mass: jax.Array) -> list[jax.Array]:
        """Give the rows of each layer's copies."""
        layers, genes = self.jump.shape
        return [mass[at * genes : (at + 1) * genes] for at in range(layers)]

    def joined(self, parts: list[jax.Array], mass: jax.Array) -> jax.Array:
        """Undo `by_layer`, with nothing on the drug side."""
        return jnp.concatenate([*parts, jnp.zeros_like(mass[self.jump.size :])])

    def landed(self, mass: jax.Array) -> jax.Array:
        """Spread jumps over where they land."""
        return mass if self.landing is None else self.landing.added_to(jnp.zeros_like(mass), mass)


class Backward(Transition):
    """The transposed matrix. One walk from a node then gives that node's score from every seed."""

    @classmethod
    def of(cls, multiplex: Multiplex, options: WalkOptions) -> "Backward":
        """Build the parts as SciPy's matrices."""
        along, jump, landing, preference = Transition.of(multiplex, options)
        return cls(
            along.T.tocsr(), jump, None if landing is None else landing.T.tocsr(), preference
        )

    def step(self, mass: jax.Array) -> jax.Array:
        """Apply the transposes of the parts of a step, in reverse order."""
        parts = _of_others(self.by_layer(self.landed(mass)), self.preference)
        jumped = [part * self.jump[at, :, None] for at, part in enumerate(parts)]
        return self.along.added_to(self.joined(jumped, mass), mass)


def _of_others(parts: list[Any], weights: Any) -> list[Any]:
    """For each layer, sum the other layers' parts, weighted by its row of any `weights`."""
    if weights is None:
        return [sum(parts) - own for own in parts]
    return [sum(weight * part for weight, part in zip(row, parts, strict=True)) for row in weights]


def _landing(layer: sparse.csr_array) -> sparse.csr_array:
    """Give half of each row to the gene itself, and half to its neighbours if it has any."""
    strength = layer.sum(axis=1)
    return (
        sparse.diags_array(np.where(strength > 0, 0.5, 1)) + layer * _share(0.5, strength)[:, None]
    )


def _share(amount: float | np.ndarray, among: np.ndarray) -> np.ndarray:
    return amount * (among > 0) / np.where(among > 0, among, 1)

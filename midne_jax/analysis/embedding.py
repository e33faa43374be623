"""MultiVERSE: a vector for each node, whose inner products follow the walk's scores."""

import math
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from scipy import sparse

from midne_jax.options import DIMENSIONS, EPOCHS, TOP
from midne_jax.random_walk.result import Walk
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.runs.notes import keep_notes
from omicnets.runs.progress import counting

_LARGE = 5_000  # nodes; the original changes its settings here
_POSITIVES, _CANDIDATES = 4, 256  # for each node in an epoch
_RATE = 0.15  # the peak learning rate, times the square root of the dimensions
_FEWEST_NODES = 10
_MOST_ENTRIES = 60_000_000


class Contexts(NamedTuple):
    """Each node's highest-scoring neighbours, and their cumulative probabilities."""

    nodes: Any
    cumulative: Any


def embed(
    walk: Walk | pd.DataFrame,
    *,
    dimensions: int = DIMENSIONS,
    epochs: int = EPOCHS,
    seed: int = 0,
    quiet: bool = False,
) -> pd.DataFrame:
    """Embed a walk from every node, so that nodes which it links get similar vectors.

    A table of similarities, with a row for each seed and the same names across, will do too.

    Parameters
    ----------
    dimensions
        The length of the vectors. The paper has 1,000.
    epochs
        Steps of Adam, in each of which every node meets a few of its neighbours.

    Returns
    -------
    pandas.DataFrame
        Nodes by dimensions. Each row has a length of 1.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> found = midne_jax.walk({"ppi": chain})
    >>> midne_jax.embed(found, dimensions=4, epochs=20).shape
    (12, 4)
    """
    contexts = contexts_of(walk)
    nodes = len(contexts.nodes)
    dimensions = require_whole_number(
        "--dimensions", dimensions, least=2, most=_MOST_ENTRIES // nodes
    )
    epochs = require_whole_number("--epochs", epochs, least=1)
    random = np.random.default_rng(require_seed(seed))
    vectors = jnp.asarray(random.standard_normal((nodes, dimensions), np.float32) / dimensions**0.5)
    peak = _RATE / dimensions**0.5
    state, contexts = optax.adam(peak).init(vectors), jax.device_put(contexts)
    # The rate is an argument of the kernel, so that another number of epochs reuses its program.
    with jax.enable_x64(True):
        rates = np.asarray(optax.cosine_decay_schedule(peak, epochs)(np.arange(float(epochs))))
    with keep_notes(quiet=quiet):
        for rate in counting("Embedding", list(rates.astype(np.float32))):
            # Stratified draws cover a node's neighbours more evenly than independent ones.
            draws = (np.arange(_POSITIVES)[:, None] + random.random(nodes)) / _POSITIVES
            candidates = random.choice(nodes, min(_CANDIDATES, nodes), replace=False)
            vectors, state = _epoch(vectors, state, contexts, np.float32(draws), candidates, rate)
            vectors.block_until_ready()
    # A vector's length mostly tells its node's degree, and would blur distances.
    unit = np.asarray(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)
    return pd.DataFrame(
        unit, pd.Index(walk.multiplex.nodes if isinstance(walk, Walk) else walk.index, name="node")
    )


def contexts_of(walk: Walk | pd.DataFrame) -> Contexts:
    """Keep each node's best 300 others or, in a small network, the best 15% of the nodes."""
    profiles = walk.profiles() if isinstance(walk, Walk) else _profiles(walk)
    nodes = profiles.shape[0]
    if nodes < _FEWEST_NODES:
        raise InputError(f"An embedding needs {_FEWEST_NODES} nodes, and the network has {nodes}.")
    count = TOP if nodes >= _LARGE else round(0.15 * nodes)
    probabilities, best = (
        part.reshape(nodes, -1)[:, :count] for part in (profiles.data, profiles.indices)
    )
    cumulative = probabilities.cumsum(axis=1)
    # A node that was never reached is no neighbour. Its slot holds the node itself.
    best = np.where(probabilities > 0, best, np.arange(nodes)[:, None]).astype(np.int32)
    return Contexts(best, cumulative / np.maximum(cumulative[:, -1:], 1e-30))


def _profiles(similarity: pd.DataFrame) -> sparse.csr_array:
    """Keep each row's best others, best first, as a walk does."""
    if similarity.index.has_duplicates or sorted(similarity.index) != sorted(similarity.columns):
        raise InputError("A similarity matrix needs the same names, once each, down and across.")
    scores, count = similarity[similarity.index].to_numpy(np.float32, copy=True), len(similarity)
    np.fill_diagonal(scores, 0)
    if not (scores >= 0).all():
        raise InputError("The similarities have gaps or negative values. Give scores of 0 or more.")
    values, best = map(np.array, jax.lax.top_k(scores, min(TOP, count)))
    starts = np.arange(count + 1) * best.shape[1]
    return sparse.csr_array((values.ravel(), best.ravel(), starts), (count, count))


def negatives(nodes: int) -> int:
    """Give the negative pairs that weigh against each positive one."""
    return 10 if nodes >= _LARGE else 3


def loss(
    vectors: jax.Array, contexts: Contexts, draws: jax.Array, candidates: jax.Array
) -> jax.Array:
    """Estimate the original's noise-contrastive loss, summed over the nodes.

    All nodes share their candidates for negatives, which makes those one matrix product.
    """
    nodes = jnp.arange(len(vectors))
    slots = jax.vmap(jnp.searchsorted, (0, 1), 1)(contexts.cumulative, draws)
    total = jnp.zeros((), vectors.dtype)
    for partners in jnp.take_along_axis(contexts.nodes.T, slots, axis=0, mode="clip"):
        logits = (vectors * vectors[partners]).sum(axis=1) - math.log(len(nodes))
        total += jnp.where(partners == nodes, 0, jax.nn.softplus(-logits)).sum() / len(draws)

    column = (
        jnp.full(len(nodes), len(candidates), jnp.int32)
        .at[candidates]
        .set(jnp.arange(len(candidates), dtype=jnp.int32))
    )
    is_negative = (
        (nodes[:, None] != candidates)
        .at[nodes[:, None], column[contexts.nodes]]
        .set(False, mode="drop")
    )
    weight = negatives(len(nodes))
    logits = vectors @ vectors[candidates].T - math.log(len(nodes) / weight)
    shares = is_negative / jnp.maximum(is_negative.sum(axis=1, keepdims=True), 1).astype(
        vectors.dtype
    )
    return total + weight * (shares * jax.nn.softplus(logits)).sum()


@partial(jax.jit, donate_argnums=(0, 1))
def _epoch(
    vectors: jax.Array,
    state: Any,
    contexts: Contexts,
    draws: jax.Array,
    candidates: jax.Array,
    rate: jax.Array,
) -> tuple[jax.Array, Any]:
    gradient = jax.grad(loss)(vectors, contexts, draws, candidates)
    updates, state = optax.adam(rate).update(gradient, state)
    return optax.apply_updates(vectors, updates), state

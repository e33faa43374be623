"""Making the chains' draws hold each edge as often as its final score says.

The scores average every iteration, where the few states that are kept miss most rare edges. And
with a known network the chains are only one kind of evidence, and they hid the known edges.
"""

import numpy as np

from minie_jax.model.edges import EMPTY
from minie_jax.model.parameters import RELEVANCE


def rewired(
    draws: dict[str, np.ndarray],
    scores: np.ndarray,
    signs: np.ndarray,
    random: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Drop and add edges at random, as few as turn their shares of the draws into the `scores`.

    Those and the `signs` are targets by sources. Where the slots are full, likelier edges win.
    """
    drawn = draws["parents"].reshape(-1, *draws["parents"].shape[2:])
    counts = np.zeros((len(scores), scores.shape[1] + 2))  # with time, and the empty slots
    np.add.at(counts, (np.arange(len(scores))[:, None], drawn), 1)
    sampled = counts[:, :-2] / len(drawn)
    # Time is one more source, and it stays as it was drawn.
    kept = np.pad(scores / np.maximum(sampled, 1e-12), ((0, 0), (0, 1)), constant_values=1)
    added = (scores - sampled) / np.maximum(1 - sampled, 1e-12)
    priority = np.pad(scores, ((0, 0), (0, 1)), constant_values=0.5)
    new = {name: draws[name].copy() for name in ("parents", "signs", RELEVANCE)}
    usual = np.median(draws[RELEVANCE])
    for at in np.ndindex(draws["parents"].shape[:2]):
        parents, own_signs, relevances = (values[at] for values in new.values())
        is_drawn = np.zeros(kept.shape, dtype=bool)
        genes, slots = np.nonzero(parents != EMPTY)
        is_drawn[genes, parents[genes, slots]] = True
        parents[random.random(parents.shape) >= np.take_along_axis(kept, parents, axis=1)] = EMPTY
        entering = np.nonzero((random.random(added.shape) < added) & ~is_drawn[:, :-1])
        for gene, source in zip(*entering, strict=True):
            held = np.where(parents[gene] == EMPTY, -1, priority[gene, parents[gene]])
            if held[slot := held.argmin()] < priority[gene, source]:
                parents[gene, slot], relevances[gene, slot] = source, usual
                own_signs[gene, slot] = signs[gene, source] or random.choice([1, -1])
    return draws | new

"""How many of the walk's top 10 the embedding keeps, beside MultiVERSE's original recipe.

    python experiments/midne/embedding.py [--dimensions N] [--pairs N]

The network is the part of the default breast cancer one that holds 2,000 random proteome genes.
"""

import time
from pathlib import Path
from typing import Annotated

import numba
import numpy as np
import pandas as pd
import typer
from sklearn.neighbors import NearestNeighbors

import midne_jax
from experiments.common import RESULTS
from experiments.midne import brca
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

NODES, NEGATIVES, RATE = 2_000, 3, 0.01


def part() -> midne_jax.Walk:
    """Walk the layers among some genes, keeping every score."""
    genes = brca.table("proteome.tsv.gz")["gene"].sample(NODES, random_state=0)
    layers = {
        name: edges[edges["source"].isin(genes) & edges["target"].isin(genes)]
        for name, edges in brca.four_layers().items()
    }
    return midne_jax.walk(layers, top=0, quiet=True)


@numba.njit(fastmath=True)
def original(
    vectors: np.ndarray, ranked: np.ndarray, cumulative: np.ndarray, pairs: int
) -> np.ndarray:
    """Train one pair at a time at a constant rate, with negatives from the middle ranks."""
    random = np.random.random
    nodes, best = cumulative.shape
    for _ in range(pairs):
        node = int(random() * nodes)
        for draw in range(1 + NEGATIVES):
            if draw:
                rank = best + int(random() * (nodes - 1 - 2 * best))
            else:
                rank = min(int(np.searchsorted(cumulative[node], random())), best - 1)
            one, other, product = vectors[node], vectors[ranked[node, rank]], np.float32(0)
            for at in range(len(one)):
                product += one[at] * other[at]
            logit = product - np.log(nodes / NEGATIVES if draw else nodes)
            step = np.float32(RATE * ((draw == 0) - (1 + np.tanh(logit / 2)) / 2))
            for at in range(len(one)):
                one[at] += step * other[at]
                other[at] += step * one[at]
    return vectors


def kept(vectors: np.ndarray, best: np.ndarray) -> dict[str, float]:
    """Give the share of each node's best 10 that are among its 10 nearest."""
    shares = {}
    for metric in ("cosine", "euclidean"):
        near = NearestNeighbors(n_neighbors=10, metric=metric).fit(vectors).kneighbors()[1]
        shares[metric] = (near[:, :, None] == best[:, None, :10]).any(axis=1).mean()
    return shares


def main(
    dimensions: int = 1_000,
    pairs: Annotated[int, typer.Option(help="That the original trains on.")] = 100_000_000,
    out: Path = RESULTS,
) -> None:
    """Embed one walk both ways."""
    with jax_command():
        walk = part()
        nodes, others = len(walk.seeds), walk.best != walk.seeds[:, None]
        ranked, scores = (each[others].reshape(nodes, -1) for each in (walk.best, walk.best_scores))
        cumulative = scores[:, : round(0.15 * nodes)].cumsum(axis=1)
        start = np.random.default_rng(0).standard_normal((nodes, dimensions), np.float32)
        recipes = {
            "midne embed": lambda: midne_jax.embed(
                walk, dimensions=dimensions, quiet=True
            ).to_numpy(),
            "original": lambda: original(start, ranked, cumulative / cumulative[:, -1:], pairs),
        }
        rows = []
        for name, recipe in recipes.items():
            started, vectors = time.perf_counter(), recipe()
            seconds = time.perf_counter() - started
            rows.append(
                {"recipe": name, "nodes": nodes, "seconds": seconds, **kept(vectors, ranked)}
            )
    write_table(out / "midne-embedding.tsv", table := pd.DataFrame(rows))
    typer.echo(table.round(3).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

"""Groups of nodes that lie together."""

from typing import get_args

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from midne_jax.analysis.projection import as_points
from midne_jax.options import CLUSTERS, Clustering
from midne_jax.random_walk.result import Walk
from omicnets.compute.neighbours import nearest
from omicnets.errors import (
    InputError,
    listing,
    require_choice,
    require_number,
    require_seed,
    require_whole_number,
)
from omicnets.runs.notes import keep_notes, note

_NODES_A_CLUSTER = 20
_MOST_LINKED = 12_000  # their distances take about 1 GB
_MIN_POINTS, _CORE_SHARE = 5, 0.8
_USES = {
    "kmeans": ["clusters"],
    "hierarchical": ["clusters", "height"],
    "dbscan": ["eps", "min-points"],
}


def cluster(
    source: Walk | pd.DataFrame,
    *,
    method: Clustering = "kmeans",
    clusters: int | None = None,
    height: float | None = None,
    eps: float | None = None,
    min_points: int | None = None,
    seed: int = 0,
    quiet: bool = False,
) -> pd.Series:
    """Give each node's cluster, numbered from 1 by size. DBSCAN's noise points get 0.

    Parameters
    ----------
    source
        An embedding or a walk, compared by cosine; or a projection, compared by distance.
    method
        `kmeans`, `hierarchical` (complete linkage) or `dbscan`.
    clusters, height
        How many, by default 50, or fewer in a small network; or where to cut the tree instead.
    eps, min_points
        DBSCAN's radius, by default one that puts 80% of the nodes in cores; and a core's size, 5.

    Returns
    -------
    pandas.Series
        The number of each node's cluster, indexed by node.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> places = pd.DataFrame({"dim1": [0, 1, 2, 9, 9], "dim2": [0, 1, 0, 8, 9]}, [*"abcde"])
    >>> midne_jax.cluster(places, clusters=2).to_dict()
    {'a': 1, 'b': 1, 'c': 1, 'd': 2, 'e': 2}
    """
    from sklearn.cluster import DBSCAN, KMeans  # slow to import

    require_choice("--method", method, get_args(Clustering))
    given = {"clusters": clusters, "height": height, "eps": eps, "min-points": min_points}
    if unused := [
        f"--{name}"
        for name, value in given.items()
        if value is not None and name not in _USES[method]
    ]:
        raise InputError(f"{method} has no use for {listing(unused)}. Drop it.")
    if clusters is not None and height is not None:
        raise InputError("Cut the tree by --clusters or by --height, not both.")
    if height is not None:
        require_number("--height", height, least=0, most=1e9)
    table = points_of(source, seed)
    points = table.to_numpy(dtype=np.float32)
    if clusters is None:
        clusters = int(np.clip(len(points) // _NODES_A_CLUSTER, 2, CLUSTERS))
    clusters = require_whole_number("--clusters", clusters, least=1, most=len(points))
    with keep_notes(quiet=quiet):
        if method == "kmeans":
            labels = KMeans(
                clusters, n_init=3, random_state=require_seed(seed) % 2**32
            ).fit_predict(points)
        elif method == "hierarchical":
            tree, leaf = link(points, seed)
            cut = (clusters, "maxclust") if height is None else (height, "distance")
            labels = hierarchy.fcluster(tree, *cut)[leaf]
        else:
            core = require_whole_number(
                "--min-points", _MIN_POINTS if min_points is None else min_points, least=2
            )
            if eps is None:
                eps = max(
                    float(np.quantile(nearest(points, core - 1)[0][:, -1], _CORE_SHARE)), 1e-6
                )
            eps = require_number("--eps", eps, least=1e-9, most=1e9)
            labels = DBSCAN(eps, min_samples=core, n_jobs=-1).fit_predict(points)
            note(f"At a radius of {eps:.3g}, {(labels < 0).sum():,} nodes are in no cluster.")
    by_size = (
        pd.Series(labels[labels >= 0])
        .value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
    )
    return pd.Series(by_size.index.get_indexer(labels) + 1, table.index, name="cluster")


def points_of(source: Walk | pd.DataFrame, seed: int) -> pd.DataFrame:
    """Give the points to cluster: a projection as it is, and anything else as unit vectors."""
    is_map = isinstance(source, pd.DataFrame) and "dim1" in source
    return source if is_map else as_points(source, require_seed(seed))  # type: ignore[return-value]


def link(points: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Give SciPy's tree of complete linkage, and each point's leaf."""
    from sklearn.metrics import pairwise_distances_argmin

    if len(points) <= _MOST_LINKED:
        return hierarchy.complete(points), np.arange(len(points))
    note(f"The tree is of {_MOST_LINKED:,} random nodes, and the others join their nearest.")
    linked = np.random.default_rng(require_seed(seed)).choice(points, _MOST_LINKED, replace=False)
    return hierarchy.complete(linked), pairwise_distances_argmin(points, linked)

"""Maps of the nodes in a few dimensions."""

import warnings
from typing import get_args

import numpy as np
import pandas as pd

from midne_jax.options import Projection
from midne_jax.random_walk.result import Walk
from omicnets.compute.neighbours import nearest
from omicnets.compute.stats import principal_components
from omicnets.errors import InputError, require_choice, require_seed, require_whole_number

_PROFILE_AXES, _MOST_AXES = 64, 128
_FEWEST_NODES = 10


def as_points(source: Walk | pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Give an embedding's rows, or a walk's leading axes, at unit length."""
    if isinstance(source, Walk):
        from sklearn.utils.extmath import randomized_svd  # slow to import

        profiles = source.profiles()
        # On the log scale, as the embedding takes them, a few large scores do not drown the rest.
        logs = (profiles * profiles.shape[0]).log1p()
        left, sizes, _ = randomized_svd(logs, _PROFILE_AXES, random_state=seed % 2**32)
        source = pd.DataFrame(left * sizes, pd.Index(source.multiplex.nodes, name="node"))
    return source.div(np.linalg.norm(source, axis=1).clip(1e-30), axis=0)


def project(
    source: Walk | pd.DataFrame,
    *,
    method: Projection = "umap",
    dimensions: int = 2,
    neighbours: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Map an embedding, or a walk from every node, as nodes by `dim1`, `dim2` and so on.

    Parameters
    ----------
    method
        `umap`, `pca` or `tsne`, all on the cosine of the nodes' vectors.
    neighbours
        UMAP's neighbours (by default 15), or t-SNE's perplexity (30).

    Returns
    -------
    pandas.DataFrame
        A row for each node, with the columns `dim1`, `dim2` and so on.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> found = midne_jax.walk({"ppi": chain})
    >>> midne_jax.project(found, method="pca").columns.tolist()
    ['dim1', 'dim2']
    """
    require_choice("--method", method, get_args(Projection))
    points = as_points(source, require_seed(seed))
    if len(points) < _FEWEST_NODES:
        raise InputError(f"A map needs {_FEWEST_NODES} nodes, and there are {len(points)}.")
    most = 3 if method == "tsne" else min(points.shape[1], len(points) - 2)
    dimensions = require_whole_number("--dimensions", dimensions, least=2, most=most)
    if neighbours is None:
        neighbours = 30 if method == "tsne" else 15
    neighbours = min(require_whole_number("--neighbours", neighbours, least=2), len(points) // 3)
    places = principal_components(points.to_numpy(), max(dimensions, _MOST_AXES)).astype(np.float32)
    if method == "tsne":
        from sklearn.manifold import TSNE

        mapper = TSNE(dimensions, perplexity=neighbours, random_state=seed % 2**32, n_jobs=-1)
        places = mapper.fit_transform(places)
    elif method == "umap":
        places = _umap(places, dimensions, neighbours, seed % 2**32)
    table = pd.DataFrame(places[:, :dimensions], points.index)
    return table.rename(columns=lambda at: f"dim{at + 1}")


def _umap(points: np.ndarray, dimensions: int, neighbours: int, seed: int) -> np.ndarray:
    # An exact search is done before UMAP's approximate one has compiled.
    distances, others = nearest(points, neighbours - 1)
    graph = np.c_[np.arange(len(points)), others], np.c_[np.zeros(len(points)), distances]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its optional parts, and of taking a graph as given
        from umap import UMAP

        mapper = UMAP(neighbours, dimensions, init="pca", precomputed_knn=graph, random_state=seed)
        return mapper.fit_transform(points)

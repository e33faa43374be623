"""Pseudotime in the PHATE embedding (Moon et al. 2019)."""

import numpy as np
from scipy import sparse
from scipy.cluster.vq import vq
from scipy.special import entr

from omicnets.compute.neighbours import nearest
from omicnets.compute.stats import principal_axes
from pgrn.pseudotime.graph import as_graph, bridged, neighbour_graph, path_lengths
from pgrn.pseudotime.start import Start

_WIDTH_AT, _DECAY = 5, 40
_SEARCHED = 60  # neighbours; the kernel has decayed to 0 beyond them
_LANDMARKS = 1_000
_LONGEST_WALK = 100


def phate(cells: np.ndarray, start: Start, seed: int) -> np.ndarray:
    """Give each cell's distance from the root along the cells, in two dimensions of PHATE.

    The paper measures in a straight line, but PHATE bends a long course into a horseshoe.
    """
    places = embedding(cells, seed)
    return path_lengths(neighbour_graph(places), places, start)[:, None]


def embedding(cells: np.ndarray, seed: int) -> np.ndarray:
    """Place the cells in two dimensions."""
    kernel = _kernel(cells)
    if len(cells) <= _LANDMARKS:
        return _embed(kernel.toarray())
    # The walk goes from landmark to landmark through the cells, which then follow their landmarks.
    landmarks = np.random.default_rng(seed).choice(cells, _LANDMARKS, replace=False)
    owner = np.unique(vq(cells, landmarks)[0], return_inverse=True)[1]
    reach = kernel @ sparse.csr_array((np.ones(len(cells)), (np.arange(len(cells)), owner)))
    step = sparse.diags_array(1 / reach.sum(axis=1)) @ reach
    return step @ _embed((reach.T @ step).toarray())


def _kernel(cells: np.ndarray) -> sparse.csr_array:
    distances, neighbours = nearest(cells, _SEARCHED)
    widths = np.maximum(distances[:, :_WIDTH_AT].max(axis=1, keepdims=True), 1e-12)
    directed = as_graph(np.exp(-(np.minimum(distances / widths, 2) ** _DECAY)), neighbours)
    return bridged((directed + directed.T) / 2, cells) + sparse.eye_array(len(cells))


def _embed(kernel: np.ndarray) -> np.ndarray:
    """Diffuse on a symmetric kernel, and embed the potential distances by metric MDS."""
    from sklearn.manifold import smacof  # slow to import
    from sklearn.metrics import euclidean_distances

    totals = kernel.sum(axis=1, keepdims=True)
    spectrum = abs(np.linalg.eigvalsh(kernel / np.sqrt(totals * totals.T)))
    potential = -np.log(np.linalg.matrix_power(kernel / totals, walk_length(spectrum)) + 1e-7)
    potential -= potential.mean(axis=0)
    classical = potential @ principal_axes(potential, 2)[0]
    return smacof(
        euclidean_distances(potential),
        n_components=classical.shape[1],
        init=classical,
        n_init=1,
        max_iter=100,
        eps=1e-6,
    )[0]


def walk_length(spectrum: np.ndarray) -> int:
    """Find the knee of the von Neumann entropy, where two straight lines fit it best."""
    steps = np.arange(1, _LONGEST_WALK + 1)
    powers = spectrum ** steps[:, None]
    entropy = entr(powers / powers.sum(axis=1, keepdims=True)).sum(axis=1)

    def misfit(part: slice) -> float:
        line = np.polynomial.Polynomial.fit(steps[part], entropy[part], 1)
        return abs(line(steps[part]) - entropy[part]).sum()

    return min(
        range(2, _LONGEST_WALK), key=lambda at: misfit(slice(at)) + misfit(slice(at - 1, None))
    )

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

import pgrn
from pgrn.scoring.divergences import KERNELS, blocks
from pgrn.scoring.selection import penalised

pytestmark = pytest.mark.usefixtures("double_precision")


def weights(values):
    return (values + 1e-10) / (values + 1e-10).sum()


def chi_squared(x, y):
    return stats.chisquare(weights(x), weights(y)).statistic


def kl(x, y):
    return stats.entropy(weights(x), weights(y))


def cramer(x, y):
    grid = np.unique([x, y])
    gap = stats.ecdf(x).cdf.evaluate(grid) - stats.ecdf(y).cdf.evaluate(grid)
    return gap[:-1] ** 2 @ np.diff(grid)


def distance_correlation(x, y):
    a, b = (abs(v[:, None] - v) for v in (x, y))
    a, b = (m - m.mean(axis=0) - m.mean(axis=1)[:, None] + m.mean() for m in (a, b))
    size = np.sqrt((a * a).sum() * (b * b).sum())
    return np.sqrt((a * b).sum() / size) if size else 0


DEFINITIONS = {
    "forward-kl": kl,
    "symmetric-kl": lambda x, y: kl(x, y) + kl(y, x),
    "jensen-shannon": lambda x, y: jensenshannon(weights(x), weights(y)) ** 2,
    "pearson": chi_squared,
    "neyman": lambda x, y: chi_squared(y, x),
    "symmetric-pearson": lambda x, y: chi_squared(x, y) + chi_squared(y, x),
    "wasserstein": stats.wasserstein_distance,
    "energy": stats.energy_distance,
    "cramer": cramer,
    "distance-correlation": distance_correlation,
}


@pytest.mark.parametrize(
    ("name", "rows"), [*((name, 37) for name in KERNELS), ("distance-correlation", 36)]
)
def test_each_kernel_is_its_definition(name, rows, monkeypatch):
    monkeypatch.setattr(blocks, "memory_budget", lambda: 8_000)  # so that blocks are uneven
    values = np.random.default_rng(0).poisson(2.0, (rows, 8)) / 2  # with ties and zeros
    values[:, [2, 7]] = 0.3
    x, y = values[:, :3], values[:, 3:]
    expected = [[DEFINITIONS[name](one, other) for other in y.T] for one in x.T]
    np.testing.assert_allclose(jax.jit(KERNELS[name])(x, y), expected, rtol=1e-6, atol=1e-6)


def test_mrmr_picks_as_the_paper_describes():
    relevance = np.random.default_rng(0).integers(1, 5, (5, 7)) / 4  # with ties
    found = np.asarray(penalised(relevance, 1.0))
    for target in range(7):
        left, picks = [source for source in range(5) if source != target], []
        while left:
            criterion = relevance[:, target] - relevance[:, picks].sum(axis=1) / max(len(picks), 1)
            picks.append(max(left, key=lambda i: (round(criterion[i], 9), relevance[i, target])))
            left.remove(picks[-1])
            assert found[picks[-1], target] == pytest.approx(criterion[picks[-1]])


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("raw_cramer_dcor", {"lambda_": 0}),
        ("raw_forward_kl", {"lambda_": 0, "divergence": "forward-kl"}),
        ("raw_symmetric_kl", {"lambda_": 0, "divergence": "symmetric-kl"}),
        ("raw_js", {"lambda_": 0, "divergence": "jensen-shannon"}),
        ("raw_wasserstein", {"lambda_": 0, "divergence": "wasserstein"}),
        ("raw_energy", {"lambda_": 0, "divergence": "energy"}),
        ("mrmr45_cramer_dcor_lambda1.5", {}),
        ("mrmr20_cramer_dcor_lambda1.5", {}),
        ("mrmr20_cramer_dcor_lambda1.0", {"lambda_": 1}),
    ],
)
def test_the_paper_preset_gives_the_authors_scores(file, options, outside_data):
    expected = pd.read_csv(outside_data / "thp1" / "expected" / f"{file}.csv", index_col=0)
    data = pd.read_csv(outside_data / "thp1" / "ExpressionData.csv", index_col=0)
    order = pd.Series(range(data.shape[1]), data.columns)
    result = pgrn.infer(
        data, pseudotime=order, genes=expected.index, preset="paper", quiet=True, **options
    )
    found = result.network.edges.pivot(index="source", columns="target", values="score")
    np.testing.assert_allclose(
        found.loc[expected.index, expected.columns], expected, rtol=0, atol=1e-5
    )

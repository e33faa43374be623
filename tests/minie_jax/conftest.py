from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import multivariate_normal

import minie_jax
from minie_jax.model.dynamics import Target
from minie_jax.model.grid import Grid
from minie_jax.model.regulators import Inputs


@dataclass
class SmallTarget:
    """One target with three candidate sources, on two unevenly sampled series."""

    time: np.ndarray
    series: np.ndarray
    levels: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    spread: np.ndarray

    def arrays(self, counted=True):
        grid = Grid.of(self.time, self.series)
        intervals = len(grid.start)
        counted = np.broadcast_to(counted, intervals)
        own = np.zeros(intervals), np.zeros(len(self.levels))
        target = Target(self.mean, self.variance, self.spread, counted, *own)
        return jax.tree.map(jnp.asarray, (grid, Inputs(self.levels), target))

    def by_the_equations(self, relevances, rates, series=(0, 1)):
        """The log likelihood as docs/minie.md writes it, entry by entry."""
        a, gamma, q, rho, eta = rates
        t, unit = self.time, a**2 + 4
        starts = [n for n in range(len(t) - 1) if self.series[n] == self.series[n + 1]]
        intervals = [(k, n) for k, n in enumerate(starts) if self.series[n] in series]
        step = {n: t[n + 1] - t[n] for n in starts}
        unrest = {n: np.sqrt(self.spread[n : n + 2]).mean() for n in starts}
        d = np.zeros((len(intervals), len(t)))
        c = np.zeros((len(intervals), len(intervals)))
        for row, (k, n) in enumerate(intervals):
            d[row, n : n + 2] = -(1 - a * step[n] / 2), 1 + a * step[n] / 2
            for column, (j, m) in enumerate(intervals):
                x = self.levels
                distance = sum(h * (x[p, k] - x[p, j]) ** 2 for p, h in relevances.items())
                drift = gamma * np.exp(-distance) + 1
                if self.series[n] == self.series[m]:
                    gap = abs(t[n] + step[n] / 2 - t[m] - step[m] / 2)
                    drift += eta * unrest[n] * unrest[m] * np.exp(-gap / 0.35)
                c[row, column] = unit * step[n] * step[m] * drift
            c[row, row] += unit * q * unrest[n] ** 2 * step[n]
        c += d @ np.diag(rho * self.variance) @ d.T
        jacobian = sum(np.log(1 + a * step[n] / 2) for _, n in intervals)
        return multivariate_normal.logpdf(d @ self.mean, cov=c) + jacobian


@pytest.fixture
def small_target(double_precision):
    random = np.random.default_rng(3)
    time = np.array([0, 0.1, 0.15, 0.4, 0.6, 0.7, 1, 0, 0.2, 0.3, 0.55, 0.8, 0.9])
    levels = random.uniform(-0.5, 0.5, (3, 11))
    levels[1] = 0.7 * levels[0] + 0.3 * levels[1]  # a rival that is hard to rule out
    mean = np.insert(levels[0], [0, 6], 0) + random.normal(0, 0.15, 13)
    noise = random.uniform(0.005, 0.02, 13), random.uniform(0.5, 2, 13)
    return SmallTarget(time, np.repeat([0, 1], [7, 6]), levels, mean, *noise)


@pytest.fixture(scope="session")
def motif():
    return minie_jax.simulate_motif(seed=1, cells=30)


@pytest.fixture(scope="session")
def infer_motif(motif):
    def infer(data=motif.expression, **options):
        tables = {
            "obs": motif.samples,
            "metabolites": motif.metabolites,
            "reactions": motif.reactions,
        }
        short = {"chains": 4, "warmup": 40, "samples": 60, "quiet": True}
        return minie_jax.infer(data, **tables | short | options)

    return infer

from dataclasses import dataclass
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import multivariate_normal

import minie_jax
from minie_jax.model.edges import Wiring
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.likelihood import Inputs
from minie_jax.model.measurement import Target
from minie_jax.model.parameters import Hierarchy, Named


@dataclass
class SmallTarget:
    """One target with three candidate sources, on two unevenly sampled series."""

    time: np.ndarray
    series: np.ndarray
    levels: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    spread: np.ndarray
    level: np.ndarray
    stimulus: np.ndarray

    def arrays(self, counted=True):
        grid = Grid.of(self.time, self.series, Hyperparameters().model_error_duration)
        counted = np.broadcast_to(counted, len(grid.start))
        target = Target(self.mean, self.variance, self.spread, self.level, counted)
        inputs = Inputs(grid, self.levels, self.stimulus, Hyperparameters())
        return jax.tree.map(jnp.asarray, (inputs, target))

    @staticmethod
    def parameters(values):
        return Named(jnp.log(jnp.array(values)), Hierarchy.of(Hyperparameters(), {}).families)

    @staticmethod
    def wiring(parents, signs=1.0, stimulated=(False, False)):
        signs = jnp.broadcast_to(jnp.array(signs, dtype=float), len(parents))
        return Wiring(jnp.array(parents), signs, jnp.array(stimulated))

    def by_the_equations(self, parents, rates, series=(0, 1), stimulated=(0, 0), kernel=None):
        """The tempered log likelihood as docs/minie.md writes it, entry by entry.

        `parents` maps each to its sign and relevance.
        """
        a, gamma, q, rho, eta, ratio = rates
        t, unit, growth = self.time, a**2 + 4, ratio**self.level
        starts = [n for n in range(len(t) - 1) if self.series[n] == self.series[n + 1]]
        intervals = [(k, n) for k, n in enumerate(starts) if self.series[n] in series]
        step = {n: t[n + 1] - t[n] for n in starts}
        middle = {n: t[n] + step[n] / 2 for n in starts}
        dispersion = {n: np.sqrt((self.spread * growth)[n : n + 2]).mean() for n in starts}
        signs = np.array([sign for sign, _ in parents.values()])
        x = np.sqrt([h for _, h in parents.values()]) * self.levels[list(parents)].T
        kernel = kernel or (lambda x, z: np.exp(-((x - z) ** 2).sum()))
        d = np.zeros((len(intervals), len(t)))
        c, mean = np.zeros((len(intervals), len(intervals))), np.zeros(len(intervals))
        for row, (k, n) in enumerate(intervals):
            d[row, n : n + 2] = -(1 - a * step[n] / 2), 1 + a * step[n] / 2
            mean[row] = 0.7 * step[n] * np.sqrt(unit * gamma) * signs @ x[k]
            for column, (j, m) in enumerate(intervals):
                drift = gamma * kernel(x[k], x[j]) + 1 + np.exp(-(middle[n] + middle[m]) / 0.05) / 4
                if self.series[n] == self.series[m]:
                    drift += (
                        eta
                        * dispersion[n]
                        * dispersion[m]
                        * np.exp(-abs(middle[n] - middle[m]) / 0.35)
                    )
                    drift += stimulated[self.series[n]] * self.stimulus[k] * self.stimulus[j]
                c[row, column] = unit * step[n] * step[m] * drift
            c[row, row] += unit * q * dispersion[n] ** 2 * step[n]
        c += d @ np.diag(rho * growth * self.variance) @ d.T
        jacobian = sum(np.log(1 + a * step[n] / 2) for _, n in intervals)
        return 0.7 * (multivariate_normal.logpdf(d @ self.mean, mean, c) + jacobian)


@pytest.fixture
def small_target(double_precision):
    random = np.random.default_rng(3)
    time = np.array([0, 0.1, 0.15, 0.4, 0.6, 0.7, 1, 0, 0.2, 0.3, 0.55, 0.8, 0.9])
    levels = random.uniform(-0.5, 0.5, (3, 11))
    levels[1] = 0.7 * levels[0] + 0.3 * levels[1]  # a rival that is hard to rule out
    mean = np.insert(levels[0], [0, 6], 0) + random.normal(0, 0.15, 13)
    noise = random.uniform(0.005, 0.02, 13), random.uniform(0.5, 2, 13)
    stimulus = 0.3 * (np.array([0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4]) < 3)
    return SmallTarget(time, np.repeat([0, 1], [7, 6]), levels, mean, *noise, mean.copy(), stimulus)


@pytest.fixture(scope="session")
def motif():
    return minie_jax.simulate_motif(seed=1, cells=30)


@pytest.fixture(scope="session")
def infer_motif(motif):
    def infer(data=motif.expression, **options):
        short = {"chains": 4, "warmup": 40, "samples": 60, "quiet": True}
        return minie_jax.infer(**motif.inputs() | {"data": data} | short | options)

    return infer


@pytest.fixture(scope="session")
def motif_result(infer_motif):
    return infer_motif()


@pytest.fixture(scope="session")
def usual_motif_result():
    """Give a run on the motif at its usual size, long enough for its rates to settle."""

    @cache
    def result(seed):
        inputs = minie_jax.simulate_motif(seed=seed).inputs()
        return minie_jax.infer(**inputs, chains=8, samples=150, quiet=True)

    return result

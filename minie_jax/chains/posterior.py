"""Running summaries of the chains: edge probabilities, their errors, and thinned draws."""

from typing import Any

import numpy as np

from minie_jax.chains.model import Model, Tally
from minie_jax.chains.samplers import Sampler


class Posterior:
    """Collects batches of iterations. Its memory grows with the draws, never with the edges."""

    def __init__(self, model: Model, sampler: Sampler) -> None:
        """Start with no samples."""
        self._sampler = sampler
        self._node_time = np.asarray(model.grid.time)
        self.samples = 0
        self.failures = 0
        self._inclusion = np.zeros(())  # (chain, target, source)
        self._squares = np.zeros(())  # (target, source): of the batches' means, by their sizes
        self._moment = np.zeros(())  # (chain, target, source): of inclusion times its iteration
        self._sign = np.zeros(())
        self._acceptance = np.zeros(())
        self._cell_time = np.zeros(())
        self._draws: list[dict[str, np.ndarray]] = []

    def count_failures(self, tally: Tally) -> None:
        """Count a batch's failed factors, which is all that is kept of the warm-up."""
        self.failures += int(tally.failures.sum())

    def add(self, states: Any, tally: Tally, iterations: int) -> None:
        """Take in a batch: its summed tallies and its last states, with a row for each chain."""
        self._moment = self._moment + tally.inclusion * (self.samples + iterations / 2)
        self.samples += iterations
        self.count_failures(tally)
        self._inclusion = self._inclusion + tally.inclusion
        self._squares = self._squares + (tally.inclusion**2).sum(axis=0) / iterations
        self._sign = self._sign + tally.sign.sum(axis=0)
        self._acceptance = self._acceptance + tally.acceptance.mean(axis=0)
        if states.node is not None:
            self._cell_time = self._cell_time + self._node_time[states.node].mean(axis=0)
        narrow = {"f": np.float32, "i": np.int32, "b": bool}
        draws = self._sampler.draws(states)
        self._draws.append({name: d.astype(narrow[d.dtype.kind]) for name, d in draws.items()})

    def by_chain(self) -> np.ndarray:
        """Give each chain's edge probabilities, as chains by targets by sources."""
        return np.clip(self._inclusion / self.samples, 0, 1)

    def probabilities(self) -> np.ndarray:
        """Give each edge's probability. A sum over slots can stray just past 1."""
        return np.clip(self._inclusion.mean(axis=0) / self.samples, 0, 1)

    def signs(self) -> np.ndarray:
        """Give each edge's more probable sign, given that it exists."""
        return np.sign(self._sign)

    def errors(self) -> np.ndarray:
        """Give each probability's standard error: between chains or between batches, if larger.

        Chains are independent, so their spread is right however slowly they mix. The batches
        guard against a few chains that agree by luck.
        """
        means = self._inclusion / self.samples
        chains, batches = len(means), len(means) * len(self._draws)
        if batches == 1:
            return np.sqrt(self.probabilities() * (1 - self.probabilities()))
        variance = (self._squares / (chains * self.samples) - means.mean(axis=0) ** 2) / (
            batches - 1
        )
        if chains > 1:
            variance = np.maximum(variance, means.var(axis=0, ddof=1) / chains)
        return np.sqrt(np.maximum(variance, 0))

    def drifts(self) -> np.ndarray:
        """Give how far each chain's probabilities moved while sampling, along a fitted line."""
        return 12 * (self._moment / self.samples - self._inclusion / 2) / self.samples

    def acceptance(self) -> dict[str, float]:
        """Give the share of random-walk proposals that were accepted."""
        shares = (self._acceptance / self.samples).tolist()
        return dict(zip(self._sampler.moves, shares, strict=True))

    def cell_times(self) -> np.ndarray:
        """Give each cell's mean time on the grid, where it was inferred."""
        return self._cell_time / len(self._draws)

    def draws(self) -> dict[str, np.ndarray]:
        """Give the thinned draws, each as chains by draws by its own shape."""
        return {name: np.stack([d[name] for d in self._draws], axis=1) for name in self._draws[0]}

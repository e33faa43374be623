"""Running summaries of the chains: edge probabilities, their errors, and thinned draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from minie_jax.samplers.stages import Tally

_NARROW = {"f": np.float32, "i": np.int32, "b": bool}


def _nothing() -> np.ndarray:
    return np.zeros(())


@dataclass(frozen=True)
class Posterior:
    """Sums over iterations, which come in batches. Errors are estimated from the closed ones."""

    node_time: np.ndarray
    samples: int = 0  # iterations in closed batches
    waiting: int = 0  # iterations in the open one
    failures: int = 0
    # By chain, target and source.
    batch: np.ndarray = field(default_factory=_nothing)  # inclusion in the open batch
    inclusion: np.ndarray = field(default_factory=_nothing)
    moment: np.ndarray = field(default_factory=_nothing)  # of inclusion times its iteration
    # Summed over chains.
    squares: np.ndarray = field(default_factory=_nothing)  # of the batches' means, by their sizes
    sign: np.ndarray = field(default_factory=_nothing)
    accepted: np.ndarray = field(default_factory=_nothing)
    cell_time: np.ndarray = field(default_factory=_nothing)
    kept: list[dict[str, np.ndarray]] = field(default_factory=list)  # the draw after each batch

    def warmed(self, tally: Tally) -> "Posterior":
        """Count failed factors, which is all that is kept of the warm-up."""
        return replace(self, failures=self.failures + int(tally.failures.sum()))

    def added(self, tally: Tally, iterations: int) -> "Posterior":
        """Add the summed tallies of some iterations, with a row for each chain, to the batch."""
        return replace(
            self.warmed(tally),
            waiting=self.waiting + iterations,
            batch=self.batch + tally.inclusion,
            sign=self.sign + tally.sign.sum(axis=0),
            accepted=self.accepted + tally.acceptance.sum(axis=0),
        )

    def closed(self, draws: dict[str, np.ndarray], node: np.ndarray | None) -> "Posterior":
        """End the batch, if one is open, with the chains at these draws and their cells' nodes."""
        if not self.waiting:
            return self
        return replace(
            self,
            samples=self.samples + self.waiting,
            waiting=0,
            batch=_nothing(),
            inclusion=self.inclusion + self.batch,
            moment=(self.moment + self.batch * (self.samples + self.waiting / 2)).astype("float32"),
            squares=self.squares + (self.batch**2).sum(axis=0) / self.waiting,
            cell_time=np.asarray(
                self.cell_time + (0 if node is None else self.node_time[node].sum(axis=0))
            ),
            kept=[*self.kept, {name: d.astype(_NARROW[d.dtype.kind]) for name, d in draws.items()}],
        )

    @classmethod
    def pooled(cls, parts: Sequence["Posterior"]) -> "Posterior":
        """Join the summaries of other chains of the same length."""

        def in_a_row(arrays: Sequence[np.ndarray]) -> np.ndarray:
            return np.concatenate(arrays) if arrays[0].ndim else arrays[0]

        def summed(name: str) -> np.ndarray:
            return np.asarray(sum(getattr(part, name) for part in parts))

        return replace(
            parts[0],
            failures=sum(part.failures for part in parts),
            batch=in_a_row([part.batch for part in parts]),
            inclusion=in_a_row([part.inclusion for part in parts]),
            moment=in_a_row([part.moment for part in parts]),
            squares=summed("squares"),
            sign=summed("sign"),
            accepted=summed("accepted"),
            cell_time=summed("cell_time"),
            kept=[
                {name: in_a_row([draw[name] for draw in draws]) for name in draws[0]}
                for draws in zip(*(part.kept for part in parts), strict=True)
            ],
        )

    def by_chain(self) -> np.ndarray:
        """Give each chain's edge probabilities, as chains by targets by sources."""
        return np.clip(self.inclusion / self.samples, 0, 1)

    def probabilities(self) -> np.ndarray:
        """Give each edge's probability. A sum over slots can stray just past 1."""
        return np.clip(self.inclusion.mean(axis=0) / self.samples, 0, 1)

    def signs(self) -> np.ndarray:
        """Give each edge's more probable sign, given that it exists."""
        return np.sign(self.sign)

    def errors(self) -> np.ndarray:
        """Give each probability's standard error: between chains or between batches, if larger.

        Chains are independent, so their spread is right however slowly they mix. The batches
        guard against a few chains that agree by luck.
        """
        means = self.inclusion / self.samples
        chains, batches = len(means), len(means) * len(self.kept)
        if batches == 1:
            return np.sqrt(self.probabilities() * (1 - self.probabilities()))
        variance = (self.squares / (chains * self.samples) - means.mean(axis=0) ** 2) / (
            batches - 1
        )
        if chains > 1:
            variance = np.maximum(variance, means.var(axis=0, ddof=1) / chains)
        return np.sqrt(np.maximum(variance, 0))

    def drifts(self) -> np.ndarray:
        """Give how far each chain's probabilities moved while sampling, along a fitted line."""
        return 12 * (self.moment / self.samples - self.inclusion / 2) / self.samples

    def acceptance(self) -> list[float]:
        """Give the share of each move's proposals that were accepted."""
        return (self.accepted / self.samples / len(self.inclusion)).tolist()

    def cell_times(self) -> np.ndarray:
        """Give each cell's mean time on the grid, where it was inferred."""
        return self.cell_time / len(self.kept) / len(self.inclusion)

    def draws(self) -> dict[str, np.ndarray]:
        """Give the thinned draws, each as chains by draws by its own shape."""
        return {name: np.stack([d[name] for d in self.kept], axis=1) for name in self.kept[0]}

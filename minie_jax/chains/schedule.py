"""Which chains run, for how long, and where they pause."""

from dataclasses import dataclass, replace

import numpy as np

from minie_jax.chains.samplers import SAMPLERS
from minie_jax.model.model import Model

ERROR_GOAL = 0.03
_FEWEST_CHECKPOINTS = 10
_GENES_FOR_ONE_BATCH = 2_000


@dataclass(frozen=True)
class Schedule:
    """How many chains to run, and for how long. Without `samples`, until the errors are small."""

    seed: int
    chains: int
    warmup: int
    samples: int | None
    sampler: str = "collapsed"
    shard: int = 1
    shards: int = 1
    budget: int | None = None  # of samples, where it is under the sampler's least

    def shortened(self, genes: int, *, warmup: bool) -> "Schedule":
        """Cut the default length of a large run in which a known network guides the chains.

        They then start near their goal, and their errors are only a part of a score's.
        """
        sampler = SAMPLERS[self.sampler]
        length = sampler.thinning * max(_GENES_FOR_ONE_BATCH // genes, 1)
        if length >= sampler.samples[0]:
            return self
        return replace(self, budget=length, warmup=length if warmup else self.warmup)

    @property
    def own_chains(self) -> np.ndarray:
        """The numbers of this shard's chains."""
        return np.array_split(np.arange(self.chains), self.shards)[self.shard - 1]

    @property
    def fewest_samples(self) -> int:
        """The iterations that a chain keeps at least."""
        return self.samples or self.budget or SAMPLERS[self.sampler].samples[0]

    def end(self, model: Model) -> int:
        """Give the last step. By default it comes sooner, the more each iteration costs."""
        sampler = SAMPLERS[self.sampler]
        affordable = sampler.thinning * int(1 / sampler.work(model) / sampler.thinning)
        return self.warmup + (
            self.samples or self.budget or int(np.clip(affordable, *sampler.samples))
        )

    def batch_ends(self, end: int) -> set[int]:
        """Give the steps after which a draw is kept, and as many in the warm-up."""
        stride = SAMPLERS[self.sampler].thinning
        return {*range(0, self.warmup, stride), *range(self.warmup, end + 1, stride)}

    def checkpoints(self, end: int) -> set[int]:
        """Give the steps to save at: ten at least, however soon the run stops."""
        shortest, steps = self.warmup + self.fewest_samples, [0]
        while steps[-1] < end:
            steps.append(steps[-1] + max(1, max(shortest, steps[-1]) // _FEWEST_CHECKPOINTS))
        return {*steps[1:-1], end}

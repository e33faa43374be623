"""Telling one model from another, so that chains of two are never continued or pooled."""

from dataclasses import dataclass, field
from pathlib import Path

import jax
import jax.numpy as jnp

from minie_jax.model.priors import RATES
from minie_jax.samplers.collapsed.custom import GeneState, LogPosterior, Move
from omicnets.runs.identity import fingerprint, source_digest

_PARTS = ("metabolism", "problem", "model", "samplers", "chains")

MODEL_VERSION = source_digest(*(Path(__file__).parents[1] / part for part in _PARTS))[:16]


@dataclass(frozen=True)
class TracedMove:
    """A user's move, which is equal to another if it computes the same.

    Its source would not show the values that it closes over, nor the functions that it calls.
    """

    name: str = field(compare=False)
    digest: str
    move: Move = field(compare=False)

    @classmethod
    def of(cls, move: Move, slots: int) -> "TracedMove":
        """Trace a move for genes with so many slots, and hash its program with its constants."""

        def with_any_density(key: jax.Array, state: GeneState) -> GeneState:
            return move(key, state, lambda at: jnp.sin(jnp.concatenate(at)).sum())

        with jax.enable_x64(True):
            key = jax.eval_shape(jax.random.key, 0)
            sizes = [(slots, int), (slots, float), (RATES + slots, float)]
            state = GeneState(*(jax.ShapeDtypeStruct((n,), kind) for n, kind in sizes))  # type: ignore[arg-type]
            program = jax.jit(with_any_density).lower(key, state).as_text()
        name = getattr(getattr(move, "func", move), "__name__", type(move).__name__)
        return cls(name, fingerprint(program)[:12], move)

    def __call__(self, key: jax.Array, state: GeneState, log_posterior: LogPosterior) -> GeneState:
        """Make the move."""
        return self.move(key, state, log_posterior)

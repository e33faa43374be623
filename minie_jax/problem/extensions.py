"""The user's own moves, covariance terms and kinds of evidence, checked and told apart.

Their source would not show the values that they close over, nor the functions that they call. So
each is traced on arguments of the right shapes, and known by the hash of its program.
"""

# mypy: disable-error-code="arg-type"

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.edges import GeneState, Move
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Family, Hyperparameters
from minie_jax.model.parameters import Hierarchy, Named
from minie_jax.model.terms import Diagonal, LowRank, Markov, Term, TermInputs
from minie_jax.problem.hyperparameters import checked_prior
from minie_jax.samplers.collapsed.own_evidence import Edges, OwnEvidence, Weigh
from omicnets.errors import InputError
from omicnets.runs.identity import fingerprint

# What a result's draws already hold, besides the model's own parameters.
_TAKEN = {"parents", "signs", "stimulated", "stimulus", "noise", "trajectory", "targets", "sources"}
_TAKEN |= {"centre", "scale", "time_unit", "file", "allow_pickle"}


@dataclass(frozen=True)
class Traced:
    """A user's function, which is equal to another if it computes the same."""

    name: str = field(compare=False)
    digest: str
    function: Callable[..., Any] = field(compare=False)

    @classmethod
    def of(cls, function: Any, call: Callable[..., Any], *examples: Any) -> "Traced":
        """Hash the program of a call that uses the function, with its constants."""
        with jax.enable_x64(True):
            program = jax.jit(call).lower(*examples).as_text()
        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        return cls(name, fingerprint(program)[:12], function)

    def __call__(self, *arguments: Any) -> Any:
        """Call it."""
        return self.function(*arguments)

    def __str__(self) -> str:
        """Name it for a run's record."""
        return f"{self.name} {self.digest}"


@dataclass(frozen=True)
class Extensions:
    """Code of the user's own. It lasts as long as the process: a folder keeps only its names."""

    moves: tuple[Traced, ...] = ()
    terms: tuple[Term, ...] = ()
    evidence: tuple[OwnEvidence, ...] = ()

    @classmethod
    def of(
        cls,
        moves: Sequence[Move],
        terms: Sequence[Term],
        evidence: Sequence[Weigh],
        *,
        grid: Grid,
        hyper: Hyperparameters,
        slots: int,
        targets: Sequence[str],
        sources: Sequence[str],
    ) -> "Extensions":
        """Check and trace each for a problem of this size."""
        families = Hierarchy.of(hyper, _priors(terms)).families
        parameters = Named(np.ones(len(families) - 1 + slots), families)
        by_interval = np.ones(len(grid.start))
        gene = TermInputs(grid, parameters, by_interval, by_interval, hyper)
        return cls(
            tuple(_traced_move(move, slots, parameters.values) for move in moves),
            tuple(_traced_term(term, gene) for term in terms),
            tuple(_traced_evidence(kind, tuple(targets), tuple(sources)) for kind in evidence),
        )

    def described(self) -> dict[str, list[Any]]:
        """Name each, for the run's record and its identity."""
        return {
            "moves": [str(move) for move in self.moves],
            "terms": [
                {"name": term.name, "prior": asdict(term.prior), "covariance": str(term.covariance)}
                for term in self.terms
            ],
            "evidence": [str(kind.function) for kind in self.evidence],
        }


def _priors(terms: Sequence[Term]) -> dict[str, Family]:
    priors: dict[str, Family] = {}
    for term in terms:
        if not isinstance(term, Term) or not str(term.name).isidentifier():
            raise InputError("Each of terms= must be a minie_jax.Term, with one word as its name.")
        if term.name in {*_TAKEN, *priors} or hasattr(Hyperparameters, term.name):
            raise InputError(f"The model already has a {term.name!r}. Give the term another name.")
        priors[term.name] = checked_prior(f"{term.name}'s prior", term.prior, Family)
    return priors


def _key() -> jax.ShapeDtypeStruct:
    return jax.eval_shape(jax.random.key, 0)


def _traced_move(move: Move, slots: int, log_parameters: np.ndarray) -> Traced:
    def with_any_density(key: jax.Array, state: GeneState) -> GeneState:
        return move(key, state, lambda at: jnp.sin(jnp.concatenate(at)).sum())

    state = GeneState(np.zeros(slots, int), np.ones(slots), log_parameters)
    return Traced.of(move, with_any_density, _key(), state)


def _traced_term(term: Term, example: TermInputs) -> Term:
    count = len(example.grid.start)

    def by_kind(gene: TermInputs) -> dict[str, Any]:
        made = term.covariance(gene)
        if not isinstance(made, LowRank | Markov | Diagonal):
            raise InputError(f"The term {term.name!r} must give a LowRank, Markov or Diagonal.")
        size, *correlation = map(jnp.shape, made)
        most_axes = 2 if isinstance(made, LowRank) else 1
        is_by_interval = len(size) <= most_axes and size[-1:] in ((), (count,))
        if not is_by_interval or correlation not in ([], [(count, count)]):
            raise InputError(
                f"The term {term.name!r} gives arrays of the shapes {[size, *correlation]}. "
                f"They must run over the {count} intervals of `grid`."
            )
        return {type(made).__name__: made}

    return replace(term, covariance=Traced.of(term.covariance, by_kind, example))


def _traced_evidence(
    weigh: Weigh, targets: tuple[str, ...], sources: tuple[str, ...]
) -> OwnEvidence:
    shape = len(targets), len(sources)

    def weighed(key: jax.Array, signs: jax.Array, allowed: jax.Array) -> jax.Array:
        factors = jnp.asarray(weigh(key, Edges(signs, allowed, targets, sources)))
        if factors.shape not in (shape, (shape[0], 2, shape[1])):
            raise InputError(
                f"A function in evidence= gives the shape {factors.shape}. Give a log Bayes factor "
                f"for each target and source, {shape}, or for each target, sign and source."
            )
        return factors

    traced = Traced.of(weigh, weighed, _key(), np.zeros(shape), np.ones(shape, bool))
    return OwnEvidence(traced, targets, sources)

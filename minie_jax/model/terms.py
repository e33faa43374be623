"""The terms of a gene's production rate that its regulators do not explain.

Each is a Gaussian process over the intervals, of one of three kinds. The exact likelihood, the
Kalman filter and predictions all read `TERMS`, so a new term is one function, listed there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Family, Hyperparameters
from minie_jax.model.parameters import Named


class LowRank(NamedTuple):
    """Known shapes, each times a standard normal number that all series share."""

    loading: Any  # (interval,), or (shape, interval)


class Markov(NamedTuple):
    """A Markov process of variance 1 that starts afresh in each series, times a loading."""

    loading: Any  # (interval,)
    correlation: Any  # (interval, interval): `grid.same_series`, or `grid.correlation(duration)`


class Diagonal(NamedTuple):
    """Noise that is independent from one interval to the next."""

    variance: Any  # (interval,)


class TermInputs(NamedTuple):
    """What a term may depend on, for one gene."""

    grid: Grid
    parameters: Named  # such as `parameters["decay"]`, and a term's own under its name
    dispersion: jax.Array  # (interval,): how far the cells differ, relative to their average
    stimulus: jax.Array  # (interval,): the undeclared one, where this gene feels it
    hyper: Hyperparameters


Covariance = Callable[[TermInputs], LowRank | Markov | Diagonal]


@dataclass(frozen=True)
class Term:
    """A covariance term of your own, for `infer(terms=[...])`.

    Parameters
    ----------
    name
        Of the positive parameter that each gene gains, which the result's `draws` then hold.
    prior
        Of that parameter's logarithm.
    covariance
        A function from `TermInputs` to a `LowRank`, `Markov` or `Diagonal`. It must suit
        `jax.jit`. A size of 1 is that of a gene's basal rate.
    """

    name: str
    prior: Family
    covariance: Covariance


def basal(_gene: TermInputs) -> LowRank:
    """Give the constant rate."""
    return LowRank(1.0)


def settling(gene: TermInputs) -> LowRank:
    """Give the early change that comes from unmeasured proteins that start out of balance."""
    hyper = gene.hyper
    return LowRank(hyper.settling_size * jnp.exp(-gene.grid.elapsed / hyper.settling_time))


def model_error(gene: TermInputs) -> Markov:
    """Give the unmeasured causes that persist for a while."""
    size = jnp.sqrt(gene.parameters["model_error"])
    return Markov(size * gene.dispersion, gene.grid.persistence)


def stimulus(gene: TermInputs) -> Markov:
    """Give the undeclared stimulus, which has one size in each series."""
    return Markov(gene.stimulus, gene.grid.same_series)


def diffusion(gene: TermInputs) -> Diagonal:
    """Give the Brownian motion, as a rate over each interval."""
    return Diagonal(gene.parameters["diffusion"] * gene.dispersion**2 / gene.grid.length)


TERMS: tuple[Covariance, ...] = (basal, settling, model_error, stimulus, diffusion)

"""One metabolite's regression on its inputs: sparse, Bayesian, and true to their known signs.

Each weight is zero, or else normal and cut off at zero if its sign is known. The residual is partly
a Markov process, so many samples of one slow change count as little more than one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from minie_jax.model.hyperparameters import Hyperparameters

DRAWS = 200  # each from a chain of its own
PERSISTENT_SHARES = np.array([0, 0.5, 0.9, 0.99])  # of the residual's variance, equally likely
_SWEEPS = 30
MOST_PRIOR_CHANCE = 0.4  # so that no link is more likely than not without evidence


class Regression(NamedTuple):
    """The posterior."""

    weights: np.ndarray  # (draw, input)
    probability: np.ndarray  # (input,): that the weight is not zero


def regress(
    inputs: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    condition: np.ndarray,
    time: np.ndarray,
    hyper: Hyperparameters,
    random: np.random.Generator,
) -> Regression:
    """Sample the weights, with a free intercept for each condition. The course lasts 1.

    Each slot holds an input or none, and is redrawn with its weight among all inputs. So inputs
    that follow one course trade places freely.
    """
    count, chains = len(signs), np.arange(DRAWS)
    slots, chance = min(count, hyper.most_links), hyper.expected_links / count
    log_odds = -np.log(1 / min(chance, MOST_PRIOR_CHANCE) - 1)
    # One more input, of zeros, stands in the empty slots.
    signs, columns = np.append(signs, 0), np.c_[inputs, np.zeros(len(values)), values]
    products, log_determinants = _whitened_products(columns, condition, time, hyper)
    gram, overlap, total = products[:, :-1, :-1], products[:, :-1, -1], products[:, -1, -1]
    shape = hyper.link_noise_concentration + (len(values) - len(set(condition))) / 2
    held, weights = np.full((DRAWS, slots), count), np.zeros((DRAWS, slots))
    probability = np.zeros(count)

    for sweep in range(_SWEEPS):
        among = gram[:, held[:, :, None], held[:, None]]
        fitted = np.einsum("kcs,cs->kc", 2 * overlap[:, held], weights)
        misfit = total[:, None] - fitted + np.einsum("kcst,cs,ct->kc", among, weights, weights)
        rates = hyper.link_noise_rate + np.maximum(misfit, 0) / 2
        kind = _choose(-shape * np.log(rates.T) - log_determinants, random)
        variance = (rates[kind, chains] / random.gamma(shape, size=DRAWS))[:, None]

        precision = gram.diagonal(axis1=1, axis2=2)[kind] / variance + hyper.link_size**-2
        root = np.sqrt(precision)
        for slot in range(slots):
            held[:, slot], weights[:, slot] = count, 0
            left = overlap[kind] - np.einsum("csp,cs->cp", gram[kind[:, None], held], weights)
            score = left / variance / root
            log_side = np.where(signs != 0, log_ndtr(signs * score), 0)
            logits = score**2 / 2 - np.log(root * hyper.link_size) + log_odds
            logits += log_side + np.log(2) * (signs != 0)
            logits[chains[:, None], held] = -np.inf
            # Any of the empty slots could have held the same input.
            logits[:, count] = np.log((held == count).sum(axis=1))
            held[:, slot] = at = _choose(logits, random)
            beyond = ndtri_exp(log_side[chains, at] - random.exponential(size=DRAWS))
            drawn = score[chains, at] - np.where(signs[at] < 0, -beyond, beyond)
            weights[:, slot] = drawn / root[chains, at] * (at < count)

        # All weights at once, since inputs that are alike can only move against each other.
        joint = gram[kind[:, None, None], held[:, :, None], held[:, None]] / variance[..., None]
        joint += np.eye(slots) / hyper.link_size**2
        noise = np.linalg.cholesky(joint) @ random.normal(size=(DRAWS, slots, 1))
        pull = (overlap[kind[:, None], held] / variance)[..., None]
        proposed = np.linalg.solve(joint, pull + noise)[..., 0] * (held < count)
        weights = np.where((proposed * signs[held] >= 0).all(axis=1)[:, None], proposed, weights)
        if sweep >= _SWEEPS // 2:
            probability += np.bincount(held.ravel(), minlength=count + 1)[:count]

    dense = np.zeros((DRAWS, count + 1))
    dense[chains[:, None], held] = weights
    return Regression(dense[:, :count], probability / (DRAWS * (_SWEEPS - _SWEEPS // 2)))


def _whitened_products(
    columns: np.ndarray, condition: np.ndarray, time: np.ndarray, hyper: Hyperparameters
) -> tuple[np.ndarray, np.ndarray]:
    """Give the columns' products under each kind of residual, and half its log determinant.

    Both are of the contrasts within conditions, which the intercepts cannot touch.
    """
    same = condition[:, None] == condition
    sizes, axes = np.linalg.eigh(same.astype(float))
    contrasts = axes[:, sizes < 0.5]
    persistence = same * np.exp(-abs(time[:, None] - time) / hyper.model_error_duration)
    sizes, axes = np.linalg.eigh(contrasts.T @ persistence @ contrasts)
    variances = 1 + PERSISTENT_SHARES[:, None] * (sizes - 1)
    whitened = (axes.T @ contrasts.T @ columns) / np.sqrt(variances)[..., None]
    return whitened.mT @ whitened, np.log(variances).sum(axis=1) / 2


def _choose(logits: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw a column for each row."""
    totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (totals < random.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)

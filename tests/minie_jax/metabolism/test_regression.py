import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.special import softmax

from minie_jax.metabolism.regression import MOST_PRIOR_CHANCE, PERSISTENT_SHARES, regress
from minie_jax.model.hyperparameters import Hyperparameters


def by_importance(x, y, signs, condition, time, hyper, random):
    """Weigh draws from the prior by the likelihood, with the noise integrated out."""
    chance = min(hyper.expected_links / len(signs), MOST_PRIOR_CHANCE)
    weights = random.normal(0, hyper.link_size, (400_000, len(signs)))
    weights = np.where(signs == 0, weights, signs * abs(weights))
    weights *= random.random(weights.shape) < chance
    weights = weights[(weights != 0).sum(axis=1) <= hyper.most_links]
    same = condition[:, None] == condition
    contrasts = null_space(1.0 * same)
    residuals, likelihoods = (y - weights @ x.T) @ contrasts, []
    for share in PERSISTENT_SHARES:
        markov = same * np.exp(-abs(time[:, None] - time) / hyper.model_error_duration)
        covariance = contrasts.T @ (share * markov + (1 - share) * np.eye(len(y))) @ contrasts
        misfit = (residuals @ np.linalg.inv(covariance) * residuals).sum(axis=1)
        shape = hyper.link_noise_concentration + len(covariance) / 2
        log_size = np.linalg.slogdet(covariance)[1] / 2
        likelihoods.append(-shape * np.log(hyper.link_noise_rate + misfit / 2) - log_size)
    importance = softmax(likelihoods).sum(axis=0)
    return importance @ (weights != 0), importance @ weights, importance @ weights**2


@pytest.mark.parametrize(("signs", "most"), [([1, 1, -1, 0], 6), ([0, -1, 1, 1], 2)])
def test_the_sampler_gives_the_posterior(signs, most):
    random, hyper = np.random.default_rng(2), Hyperparameters(expected_links=2, most_links=most)
    condition, time = np.repeat([0, 1], 6), np.tile(np.linspace(0, 1, 6), 2)
    x = random.uniform(size=(12, 4))
    x[:, 1] = 0.8 * x[:, 0] + 0.2 * x[:, 1]
    y = x @ [0.8, 0, -0.3, -0.2] + condition + random.normal(0, 0.15, 12)
    given = x, y, np.array(signs), condition, time, hyper, random
    runs = [regress(*given) for _ in range(10)]
    weights = np.vstack([run.weights for run in runs])
    probability, mean, square = by_importance(*given)
    assert ((probability > 0.1) & (probability < 0.9)).any()
    np.testing.assert_allclose(
        np.mean([r.probability for r in runs], axis=0), probability, atol=0.03
    )
    np.testing.assert_allclose(weights.mean(axis=0), mean, atol=0.03)
    np.testing.assert_allclose((weights**2).mean(axis=0), square, atol=0.04)

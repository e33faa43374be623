import numpy as np
import pytest

from minie_jax.chains.diagnostics import count_drifting, diagnose
from minie_jax.chains.interchangeable import find_interchangeable
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.schedule import Schedule
from minie_jax.samplers.stages import Tally
from omicnets.runs.notes import keep_notes


def summarised(draws, samples=None):
    """Feed 0/1 draws, as chains by iterations by edges, to the summaries in batches of ten."""
    chains = len(draws)
    posterior = Posterior(np.zeros(1))
    for batch in np.split(draws, draws.shape[1] // 10, axis=1):
        edges = batch.sum(axis=1)[:, None]
        tally = Tally(edges, edges, np.zeros((chains, 2)), np.zeros(chains))
        posterior = posterior.added(tally, 10).closed({}, None)
    with keep_notes(quiet=True) as notes:
        record = diagnose(posterior, Schedule(0, chains, 0, samples))
    return posterior, record, " ".join(entry.text for entry in notes)


def test_errors_match_those_of_a_sticky_two_state_chain():
    random, switching = np.random.default_rng(0), 0.05
    flips = random.random((400, 200, 5)) < switching
    flips[:, 0] = random.random((400, 5)) < 0.5
    posterior, record, _ = summarised(flips.cumsum(axis=1) % 2)
    effective = 400 * 200 * switching / (1 - switching)
    np.testing.assert_allclose(posterior.errors(), np.sqrt(0.25 / effective), rtol=0.12)
    assert record["least_effective_draws"] == pytest.approx(effective, rel=0.2)
    assert (record["stopped_by"], record["drifting_edges"]) == ("errors", 0)


def test_constant_and_stuck_edges_give_finite_figures_and_a_warning():
    draws = np.zeros((8, 20, 3))
    draws[:, :, 1], draws[:4, :, 2] = 1, 1
    posterior, record, said = summarised(draws)
    assert posterior.errors()[0] == pytest.approx([0, 0, np.sqrt(0.25 / 7)])
    assert record["least_effective_draws"] == pytest.approx(7)
    assert record["stopped_by"] == "budget"
    assert "the budget" in said
    assert "disagree on 1 edge" in said


def test_chains_that_agree_but_still_move_are_noticed():
    chance = np.c_[np.linspace(0.2, 0.8, 300), np.full(300, 0.5)]
    posterior, record, said = summarised(
        np.random.default_rng(0).random((32, 300, 2)) < chance, 300
    )
    np.testing.assert_allclose(posterior.drifts().mean(axis=0), [[0.6, 0]], atol=0.05)
    assert (record["uncertain_edges"], record["drifting_edges"]) == (0, 1)
    assert "--warmup" in said


def test_luck_is_not_taken_for_drift():
    assert count_drifting(np.random.default_rng(0).normal(0, 0.5, (8, 5_000))) == 0


def test_only_sources_that_stand_in_for_each_other_are_rivals():
    random = np.random.default_rng(0)
    parents = np.full((500, 2, 3), -1)
    parents[:, 0, 0] = random.choice([0, 1, 2], 500, p=[0.5, 0.3, 0.2])
    parents[:, 0, 1] = 3
    parents[:, 0, 2] = np.where(random.random(500) < 0.3, 4, -1)
    parents[:, 1, :2] = np.where(random.random((500, 2)) < 0.7, [0, 1], -1)  # each for itself
    assert find_interchangeable(parents, np.ones((2, 5), dtype=bool)) == [(0, [0, 1, 2], 1.0)]

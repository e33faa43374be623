import equinox as eqx
import jax
import numpy as np
import pytest

from minie_jax.chains import driver, stepping
from minie_jax.chains.schedule import Schedule

FEWEST = driver.SAMPLERS["collapsed"].samples[0]


def run_chains(model, schedule):
    return driver.run_chains(model, schedule).posterior


@pytest.fixture(scope="module")
def model(motif_result):
    return motif_result.problem.model


def test_a_chain_depends_only_on_the_seed_and_its_number(model, monkeypatch):
    monkeypatch.setattr(stepping, "worker_count", lambda: 2)
    four = run_chains(model, Schedule(seed=5, chains=4, warmup=15, samples=20)).by_chain()
    other = run_chains(model, Schedule(seed=6, chains=4, warmup=15, samples=20)).by_chain()
    monkeypatch.setattr(stepping, "worker_count", lambda: 1)
    two = run_chains(model, Schedule(seed=5, chains=2, warmup=15, samples=20)).by_chain()
    np.testing.assert_array_equal(two, four[:2])
    assert not np.array_equal(four[0], four[1])
    assert not np.array_equal(four, other)


def test_chains_batched_as_on_a_gpu_give_the_same_probabilities(model, monkeypatch):
    schedule = Schedule(seed=0, chains=4, warmup=3, samples=3)
    looped = run_chains(model, schedule).by_chain()
    monkeypatch.setattr(stepping, "_blocks", lambda _: (4, 2))
    np.testing.assert_allclose(run_chains(model, schedule).by_chain(), looped, atol=1e-4)


def test_a_longer_run_continues_a_shorter_one_without_compiling_again(model, caplog):
    short = run_chains(model, Schedule(seed=0, chains=4, warmup=15, samples=20)).draws()
    with jax.log_compiles():
        long = run_chains(model, Schedule(seed=0, chains=4, warmup=15, samples=35)).draws()
    assert "Compiling" not in caplog.text
    assert long["parents"].shape[:2] == (4, 4)
    for name, draws in short.items():
        np.testing.assert_array_equal(draws, long[name][:, :2])


@pytest.mark.slow
def test_errors_predict_the_scatter_between_seeds(model):
    runs = [
        run_chains(model, Schedule(seed, chains=4, warmup=40, samples=40)) for seed in range(12)
    ]
    scatter = np.var([run.probabilities() for run in runs], axis=0, ddof=1).sum()
    claimed = np.mean([run.errors() ** 2 for run in runs], axis=0).sum()
    assert 0.5 < np.sqrt(claimed / scatter) < 2


def test_sampling_stops_early_once_the_errors_are_small(model, monkeypatch):
    monkeypatch.setattr(driver, "ERROR_GOAL", 0.5)
    assert run_chains(model, Schedule(0, chains=4, warmup=10, samples=None)).samples == FEWEST
    assert Schedule(0, chains=4, warmup=0, samples=None).end(model) > FEWEST


def test_broken_factors_are_counted_and_never_reach_the_output(model):
    broken = eqx.tree_at(lambda m: m.grid.persistence, model, -50 * model.grid.persistence)
    posterior = run_chains(broken, Schedule(0, chains=4, warmup=10, samples=20))
    assert posterior.failures > 0
    outputs = [posterior.probabilities(), posterior.errors(), posterior.signs()]
    assert all(np.isfinite(values).all() for values in [*outputs, *posterior.draws().values()])

import numpy as np
import pytest

from omicnets.lineages.branches import find_branches

TIME = np.repeat(np.arange(8), 150)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def measured(states, random, genes=12, noise=0.15):
    """Spread a few hidden coordinates over many noisy genes."""
    loadings = random.normal(size=(states.shape[1], genes))
    return states @ loadings + random.normal(0, noise, (len(states), genes))


def tree(random, fates):
    """Cells that leave a common trunk at time 2, each in the direction of its fate."""
    age, fate = random.normal(TIME, 0.3), random.integers(0, fates, len(TIME))
    return np.c_[age / 4, np.clip(age - 2, 0, 3)[:, None] / 2 * np.eye(fates)[fate]], fate


@pytest.mark.parametrize(("fates", "genes"), [(2, 12), (3, 12), (4, 300)])
def test_fates_are_found_and_the_trunk_is_shared(random, fates, genes):
    states, fate = tree(random, fates)
    values = measured(states, random, genes)
    values[random.random(values.shape) < 0.02] = np.nan
    members = find_branches(values, TIME)
    assert members.shape[1] == fates
    assert members[TIME <= 1].all()
    late = TIME >= 5
    assert (members[late].sum(axis=1) == 1).all()
    agreement = members[late].T @ np.eye(fates)[fate[late]]
    assert agreement.max(axis=0).sum() > 0.98 * late.sum()


def test_branches_may_meet_again(random):
    age, side = random.normal(TIME, 0.2), random.choice([-1, 1], len(TIME))
    states = np.c_[age / 4, side * np.clip(2.5 - abs(age - 3.5), 0, 1)]
    members = find_branches(measured(states, random), TIME)
    assert members.shape[1] == 2
    assert members[np.isin(TIME, [0, 7])].all()
    assert (members[np.isin(TIME, [3, 4])].sum(axis=1) == 1).all()


def test_cells_that_are_only_ahead_are_no_branch(random):
    age = TIME + random.choice([0, 1], len(TIME))
    states = np.c_[age, np.sin(age), np.cos(age)]
    assert find_branches(measured(states, random), TIME).shape[1] == 1


def test_a_cycle_out_of_step_is_no_branch(random):
    phase = random.normal(1.5 * TIME, 0.3 * TIME)
    assert find_branches(measured(np.c_[np.sin(phase), np.cos(phase)], random), TIME).shape[1] == 1


def test_dropout_and_counts_are_no_branch(random):
    levels = 5 + measured(TIME[:, None] / 8, random, genes=6)
    dropped = levels * (random.random(levels.shape) > 0.3)
    assert find_branches(dropped, TIME).shape[1] == 1
    assert find_branches(np.log1p(random.poisson(levels / 8)), TIME).shape[1] == 1


@pytest.mark.parametrize("values", [np.ones((1200, 3)), np.arange(1200.0)[:, None] % 2])
def test_too_little_to_go_on_gives_one_branch(values):
    assert find_branches(values, TIME).shape == (1200, 1)

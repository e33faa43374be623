"""The solver against SciPy's, on a loop of two genes whose equations are written out here."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from minie_jax.prediction.dynamics import Dynamics
from minie_jax.prediction.extrapolation import Beyond
from minie_jax.prediction.response import (
    Enzymes,
    Holds,
    Pathways,
    Scenario,
    Setting,
    Timetable,
    respond,
)

DECAY, SLOPES, GAIN, REACH = np.array([4.0, 7.0]), np.array([-3.0, 9.0]), 1.5, 2.0
TIMES = np.linspace(0, 1, 5)
LEVELS = np.array([-0.5, -0.1, 0.2, 0.5])  # of every parent, in the middle of each interval


def by_scipy(push, lag):
    """The first gene follows the second, and the second follows the first and a perturbation."""

    def f(level):
        beyond = level - np.clip(level, -0.5, 0.5)
        return level - beyond + GAIN * beyond / (1 + abs(beyond) / REACH)

    def field(time, state):
        (change, delayed), level = np.split(state, 2), np.interp(time, TIMES[1:] - 1 / 8, LEVELS)
        rate = SLOPES * (f(level + delayed[::-1]) - f(level)) + [
            0,
            5 * (f(level + push) - f(level)),
        ]
        return np.r_[rate - DECAY * change, (change - delayed) / lag]

    return solve_ivp(field, (0, 1), np.zeros(4), t_eval=TIMES, rtol=1e-8, atol=1e-10).y[:2].T


@pytest.mark.parametrize("lag", [0.002, 0.1])
def test_many_interventions_are_solved_at_once(lag):
    pushes, slots = np.array([0, 0.1, -3, 1e6]), np.ones((1, 2, 2, 1))
    dynamics = Dynamics(
        levels=np.zeros((1, 5, 3)),
        parents=np.array([[[1, 0], [-1, 2]]]),
        sources=LEVELS[None, :, None, None, None] * slots[:, None],
        sensitivity=slots * [[[1], [1]], [[0], [1]]],
        expected_slope=slots * np.array([SLOPES, [0, 5]])[..., None],
        weights=np.zeros((1, 8, 2, 1)),
        size=np.ones((1, 2, 1)),
        decay=DECAY[None, :, None],
        lag=np.array([lag]),
    )
    empty, far = np.zeros((1, 0, 0)), np.full(3, np.inf)
    enzymes = Enzymes(np.zeros((1, 0), int), np.zeros((0, 3)), np.ones((5, 0)))
    setting = Setting(
        np.zeros(3), -far, far, np.zeros((5, 2), bool), np.zeros(1, int), np.zeros(1), enzymes
    )
    start = np.arange(4)
    around = np.clip(start[:, None] + [-1, 0, 1], 0, 3)
    timetable = Timetable(
        start, around, np.diff(TIMES), np.full(4, 16), np.c_[[0, -1, -1, -1], start + 1]
    )
    holds = Holds(np.full((1, 4), 2), np.zeros((1, 4)), np.tile(pushes, (5, 1, 1)))
    pathways = Pathways(empty, empty, Beyond(np.ones((1, 0, 1)), np.ones((1, 0, 1))))
    scenario = Scenario(dynamics, Beyond(GAIN * slots, REACH * slots), pathways)
    found = respond(setting, timetable, holds, scenario, np.zeros((1, 1, 0, 4)), kept=5, block=1)
    assert not found[..., 0].any()
    for at, push in enumerate(pushes[1:], 1):
        expected = by_scipy(push, lag)
        np.testing.assert_allclose(found[0, :, :2, at], expected, atol=0.03 * abs(expected).max())

"""Whether the chains agree, and what to tell the user if they do not.

Edges are 0 or 1, and often the same in every draw, so the usual R-hat is undefined or infinite.
These measures rest on each chain's mean instead, and gain from many chains however short.
"""

import numpy as np
from scipy.special import stdtrit

from minie_jax.chains.posterior import Posterior
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.chains.schedule import ERROR_GOAL, Schedule
from omicnets.runs.notes import counted, note, warn

# With this error, an edge could move by a quarter between two runs.
WORRYING_ERROR = 0.1
_WORRYING_DRIFT, _FALSE_ALARMS = 0.2, 0.01
_DOUBTFUL = 0.05  # an edge is in doubt if it is this far from both 0 and 1


def diagnose(
    posterior: Posterior, schedule: Schedule, reported: np.ndarray | None = None
) -> dict[str, object]:
    """Summarise a run for its record, and say how it ended.

    `reported` has the errors of the final scores, where the chains are only a part of those.
    """
    errors, by_chain, scores = posterior.errors(), posterior.by_chain(), posterior.probabilities()
    reported = errors if reported is None else reported
    largest = float(reported.max())
    if schedule.samples is not None:
        reason, ending = "samples", "as asked"
    elif errors.max() <= ERROR_GOAL:
        reason, ending = "errors", f"when no error was above {ERROR_GOAL}"
    else:
        reason = "budget"
        ending = f"the budget for a problem of this size, before every error fell to {ERROR_GOAL}"
    note(
        f"Stopped after {counted(posterior.samples, 'iteration')} a chain, {ending}. "
        f"The largest Monte Carlo error is {largest:.3f}."
    )
    if uncertain := int((reported > WORRYING_ERROR).sum()):
        warn(
            f"The chains disagree on {counted(uncertain, 'edge')}: see the column 'error'. "
            "More --chains or --samples will settle them."
        )
    doubtful = abs(scores - 0.5) < 0.5 - _DOUBTFUL
    if drifting := count_drifting(posterior.drifts()[:, doubtful]):
        warn(
            f"{counted(drifting, 'edge')} kept moving the same way in most chains, so their start "
            "still shows. Raise --warmup."
        )
    if posterior.failures:
        note(f"Rejected {counted(posterior.failures, 'proposal')} whose Cholesky factor failed.")
    halves = [half.mean(axis=0) for half in np.array_split(by_chain, 2) if len(half)]
    worth = (scores * (1 - scores))[doubtful] / np.maximum(errors[doubtful], 1e-6) ** 2
    return {
        "samples": posterior.samples,
        "stopped_by": reason,
        "error_goal": ERROR_GOAL,
        "largest_error": largest,
        "uncertain_edges": uncertain,
        "drifting_edges": drifting,
        "least_effective_draws": float(worth.min()) if len(worth) else None,
        "largest_gap_between_halves": float(np.ptp(halves, axis=0).max()) if halves[1:] else None,
        "failed_factorisations": posterior.failures,
        "acceptance": dict(
            zip(SAMPLERS[schedule.sampler].moves, posterior.acceptance(), strict=True)
        ),
    }


def count_drifting(drifts: np.ndarray) -> int:
    """Count the edges that moved one way across chains, by more than luck would move any of them.

    Chains that share a start can agree with each other and all be wrong. `drifts` is by chain.
    """
    chains, edges = drifts.shape
    if chains < 2 or not edges:
        return 0
    by_luck = stdtrit(chains - 1, 1 - _FALSE_ALARMS / edges / 2) * drifts.std(axis=0, ddof=1)
    return int(
        (abs(drifts.mean(axis=0)) > np.maximum(by_luck / chains**0.5, _WORRYING_DRIFT)).sum()
    )

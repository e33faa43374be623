"""Whether the chains agree, and what to tell the user if they do not."""

import numpy as np

from minie_jax.chains.driver import ERROR_GOAL, Schedule
from minie_jax.chains.posterior import Posterior
from omicnets.notes import counted, note, warn

# With this error, an edge could move by a quarter between two runs.
WORRYING_ERROR = 0.1


def diagnose(posterior: Posterior, schedule: Schedule) -> dict[str, object]:
    """Summarise a run for its record, and say how it ended."""
    errors, by_chain = posterior.errors(), posterior.by_chain()
    largest = float(errors.max())
    if schedule.samples is not None:
        reason, ending = "samples", "as asked"
    elif largest <= ERROR_GOAL:
        reason, ending = "errors", f"when no error was above {ERROR_GOAL}"
    else:
        reason, ending = "budget", "the budget for a problem of this size"
    note(
        f"Stopped after {counted(posterior.samples, 'iteration')} a chain, {ending}. "
        f"The largest Monte Carlo error is {largest:.3f}."
    )
    if uncertain := int((errors > WORRYING_ERROR).sum()):
        warn(
            f"The chains disagree on {counted(uncertain, 'edge')}: see the column 'error'. "
            "More --chains or --samples will settle them."
        )
    if posterior.failures:
        note(f"Rejected {counted(posterior.failures, 'proposal')} whose Cholesky factor failed.")
    halves = [half.mean(axis=0) for half in np.array_split(by_chain, 2) if len(half)]
    return {
        "samples": posterior.samples,
        "stopped_by": reason,
        "largest_error": largest,
        "uncertain_edges": uncertain,
        "largest_gap_between_halves": float(np.ptp(halves, axis=0).max()) if halves[1:] else None,
        "failed_factorisations": posterior.failures,
        "acceptance": posterior.acceptance(),
    }

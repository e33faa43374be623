"""Groups of regulators that the data cannot tell apart.

A target needs one of them, but the chains swap one for another, so no single edge scores high.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_LEAST_MEMBER, _SETTLED, _LEAST_GROUP = 0.05, 0.9, 0.8
_STANDING_IN = 2.0  # how much likelier a member is when the others are absent
_MOST_MEMBERS = 6
_FEWEST_DRAWS = 3  # of a member: in a very short run, any few sources would cover every draw


class Interchangeable(NamedTuple):
    """Sources that stand in for each other as parents of one target."""

    target: int
    sources: list[int]
    probability: float  # that at least one of them is a parent


def find_interchangeable(parents: np.ndarray, listed: np.ndarray) -> list[Interchangeable]:
    """Search draws of parents, with targets and slots on their last axes, among listed edges."""
    slots = parents.reshape(-1, *parents.shape[-2:])
    found = []
    for target, candidates in enumerate(listed):
        sources = np.intersect1d(slots[:, target], np.flatnonzero(candidates))
        present = (slots[:, target, :, None] == sources).any(axis=1)
        for members, probability in _groups(present):
            found.append(Interchangeable(target, sources[members].tolist(), probability))
    return sorted(found, key=lambda group: -group.probability)


def _groups(present: np.ndarray) -> Iterator[tuple[list[int], float]]:
    """Grow a group from each doubtful source, by whichever best fills the draws that it misses."""
    shares = present.mean(axis=0)
    free = (shares >= max(_LEAST_MEMBER, _FEWEST_DRAWS / len(present))) & (shares < _SETTLED)
    for first in np.argsort(-shares, kind="stable"):
        if not free[first]:
            continue
        members, covered = [int(first)], present[:, first]
        while len(members) < _MOST_MEMBERS and covered.mean() < 1 - _LEAST_MEMBER:
            in_its_absence = present[~covered].mean(axis=0)
            standing_in = free & (in_its_absence > _STANDING_IN * present[covered].mean(axis=0))
            gain = np.where(standing_in, in_its_absence * (1 - covered.mean()), 0)
            if gain.max() < _LEAST_MEMBER:
                break
            members.append(int(gain.argmax()))
            covered = covered | present[:, members[-1]]
        if len(members) > 1 and covered.mean() >= _LEAST_GROUP:
            free[members] = False
            yield members, float(covered.mean())

"""Refusing what is too large, before it is read."""

from typing import NamedTuple

from omicnets.compute.allowance import allowed_memory
from omicnets.errors import InputError

_BYTES_A_VALUE = 14  # with its index, and the copies made while reading


class FeatureLimit(NamedTuple):
    """The most features that a method takes, and what to do about more."""

    most: int
    remedy: str

    def require(self, features: int, origin: str) -> None:
        """Refuse a matrix with more."""
        if features > self.most:
            raise InputError(
                f"{origin} has more genes than the limit of {self.most:,}. {self.remedy}"
            )


def require_memory(needed: float, what: str, remedy: str, allowed: float | None = None) -> None:
    """Refuse work that does not fit in so many bytes, by default those that this job may use."""
    if needed > (allowed := allowed or allowed_memory()):
        raise InputError(
            f"{what} would take about {needed / 1e9:,.1f} GB, and this machine or job has "
            f"{allowed / 1e9:,.1f}. {remedy}"
        )


def require_room(origin: str, features: int, stored: int, limit: FeatureLimit | None) -> None:
    """Refuse a matrix by the features, and the stored values, that its file declares."""
    if limit is not None:
        limit.require(features, origin)
    remedy = "Ask for more memory, or use fewer cells."
    require_memory(_BYTES_A_VALUE * stored, f"Reading {origin}", remedy)

"""Checking the hyperparameters that a user gives."""

from dataclasses import fields
from typing import Any

from minie_jax.model.hyperparameters import Family, Hyperparameters, Normal
from omicnets.errors import InputError, require_number, require_whole_number

_TINY, _HUGE = 1e-9, 1e9
# Any other number must be positive.
_RANGES = {
    "centre": (-100, 100),
    "likelihood_power": (_TINY, 1),
    "mean_slope": (0, _HUGE),
    "settling_size": (0, _HUGE),
    "confounded_share": (0, 0.999),
    "noise_concentration": (1, _HUGE),
    "roughness_concentration": (1, _HUGE),
    "least_spread": (0, 1),
    "dropout_peak": (0, 1),
    "dropout_significance": (_TINY, 0.999),
    "cofluctuation_same_sign": (0.5, 0.999),
    "largest_feedback": (_TINY, 0.999),
}


def checked_prior(name: str, given: object, kind: type) -> Any:
    """Give a copy of `Hyperparameters`, a `Family` or a `Normal`, with each number checked."""
    if not isinstance(given, kind):
        raise InputError(f"{name} is {given!r}. Give a minie_jax.{kind.__name__}.")
    values: dict[str, Any] = {}
    for field in fields(kind):
        value, place = getattr(given, field.name), f"{name}.{field.name}"
        if field.type in (Family, Normal):
            values[field.name] = checked_prior(place, value, field.type)  # type: ignore[arg-type]
        elif field.type is int:
            values[field.name] = require_whole_number(place, value, least=1)
        else:
            least, most = _RANGES.get(field.name, (_TINY, _HUGE))
            values[field.name] = require_number(place, value, least=least, most=most)
    return kind(**values)


def from_record(stored: dict[str, Any]) -> Hyperparameters:
    """Rebuild them from their dicts. One that the record lacks takes its default."""
    kinds: dict[str, Any] = {field.name: field.type for field in fields(Hyperparameters)}
    return Hyperparameters(
        **{
            n: kinds[n](**value) if isinstance(value, dict) else value
            for n, value in stored.items()
        }
    )

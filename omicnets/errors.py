"""The one exception that users are meant to see, and the checks of options that raise it."""

from collections.abc import Iterable
from importlib import import_module
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """A fault in the user's files or options. Its text gives the place, the cause and a remedy."""


def listing(items: Iterable[object], limit: int = 6) -> str:
    """Join the first few items for a message, and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def require_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    """Refuse a value that is given but is not one of the choices."""
    if value is not None and value not in choices:
        raise InputError(f"{option} is {value!r}. Choose from {listing(choices)}.")


def require_whole_number(option: str, value: object, *, least: int, most: int = 2**31 - 1) -> int:
    """Refuse anything but a whole number in this range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{option} is {value!r}. Give a whole number from {least} to {most:,}.")
    return int(value)


def require_number(option: str, value: object, *, least: float, most: float) -> float:
    """Refuse anything but a number in this range."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{option} is {value!r}. Give a number from {least:g} to {most:,g}.")
    return float(value)


def require_extra(module: str, extra: str) -> Any:
    """Import a module that only an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as fault:
        raise InputError(
            f'This needs {fault.name}. In your clone of omicnets, run: pip install ".[{extra}]"'
        ) from fault


def require_seed(seed: object) -> int:
    """Refuse a seed that cannot start a stream of random numbers."""
    return require_whole_number("--seed", seed, least=0, most=2**63 - 1)

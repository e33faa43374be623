"""A preset is a set of option values, which the user's own override."""

from collections.abc import Mapping
from dataclasses import replace

from omicnets.errors import require_choice


def from_preset[Options](
    presets: Mapping[str, Options], name: str, given: Mapping[str, object]
) -> Options:
    """Take a preset's options, but for those that are given and not None."""
    require_choice("--preset", name, tuple(presets))
    changes = {option: value for option, value in given.items() if value is not None}
    return replace(presets[name], **changes)  # type: ignore[type-var]

"""Telling one model from another, so that chains of two are never continued or pooled."""

from pathlib import Path

from omicnets import knowledge
from omicnets.runs.identity import source_digest

_PARTS = ("metabolism", "problem", "model", "samplers", "chains")

MODEL_VERSION = source_digest(
    *(Path(__file__).parents[1] / part for part in _PARTS), Path(knowledge.__file__).parent
)[:16]

"""Labelled measurements, and what a caller may say about reading them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from omicnets.errors import InputError, require_choice
from omicnets.io.sizes import FeatureLimit
from omicnets.io.tables import Table

Axis = Literal["rows", "columns"]
Merging = Literal["sum", "mean"]

MODELLED = "modelled"  # a column of an AnnData's var, which marks the genes to model
LOGGED = "log1p"  # the key of an AnnData's uns by which scanpy marks X as logged
REASON, NAMED = "reason", "named by --keep"  # another, which says why; and one of its values


@dataclass(frozen=True)
class Matrix:
    """Samples by features. Values are float32 from every source, so all sources agree exactly."""

    origin: str
    values: Any  # a NumPy array or a SciPy sparse array
    rows: list[str]
    columns: list[str]
    sheet: Table | None = None  # the file's own sample sheet
    aliases: dict[str, str] = field(default_factory=dict)  # from the features' ids to their names
    modelled: list[str] | None = None  # the genes that the file marks as the ones to model
    features_in: Axis = "columns"  # where the file had them
    named: list[str] = field(default_factory=list)  # the genes that it marks as the user's choice
    is_logged: bool = False  # whether the file says so


@dataclass(frozen=True)
class Reading:
    """The user's options for a matrix, and what the caller knows of it."""

    features_in: Axis | None = None
    layer: str | None = None
    genome: str | None = None
    merge_repeats: Merging | None = None
    sheets: Sequence[Table] = ()  # that name the samples
    roots: Sequence[str] = ()  # names of some samples
    needs_samples: bool = True  # whether a table that has none of those is refused
    design: Collection[str] = ()  # titles of columns that describe the samples
    ignored: Collection[str] = ()  # titles of other columns that are no measurements
    wants_counts: bool = False  # and so an AnnData's raw counts, wherever they are
    limit: FeatureLimit | None = None

    def __post_init__(self) -> None:
        """Check the options."""
        require_choice("--features-in", self.features_in, get_args(Axis))
        require_choice("--merge-repeats", self.merge_repeats, get_args(Merging))
        require_text("layer", self.layer)
        require_text("genome", self.genome)


def require_text(keyword: str, value: object) -> None:
    """Refuse a name that is given, but not as text."""
    if not isinstance(value, str | None):
        raise InputError(f"{keyword} is {value!r}. Give a name, as text.")

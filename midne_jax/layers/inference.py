"""From a user's matrix to a layer: the one function behind the command and the Python call."""

from typing import get_args

import jax
import numpy as np
import pandas as pd

from midne_jax.layers import correlation as correlating
from midne_jax.layers.events import SCALES, call_events
from midne_jax.layers.fisher import coinciding_pairs
from midne_jax.layers.pairs import Pairs
from midne_jax.layers.positions import read_arms
from midne_jax.options import ALPHA, MAX_FEATURES, NEIGHBOURS, Correction, Correlation, Kind, Preset
from omicnets.design import Axis
from omicnets.errors import (
    InputError,
    listing,
    require_choice,
    require_number,
    require_whole_number,
)
from omicnets.io.inputs import require_new_file
from omicnets.io.matrices import Matrix, MatrixSource, load_matrix, require_finite
from omicnets.io.name_lists import NameSource, select_names
from omicnets.io.results import write_table
from omicnets.io.rows import PathLike
from omicnets.io.sizes import surely_more_features
from omicnets.io.tables import TableSource
from omicnets.names import require_unique, warn_of_dates
from omicnets.notes import counted, keep_notes, note, warn
from omicnets.preprocess.blocks import dense
from omicnets.preprocess.scale import Scale, choose_scaling
from omicnets.stats import significant

_DIGITS = 6


def layer(
    matrix: MatrixSource,
    *,
    kind: Kind,
    preset: Preset = "default",
    neighbours: int | None = None,
    alpha: float = ALPHA,
    correction: Correction | None = None,
    correlation: Correlation | None = None,
    min_correlation: float | None = None,
    threshold: float | None = None,
    min_together: int | None = None,
    scale: str | None = None,
    genes: NameSource | None = None,
    positions: TableSource | None = None,
    features_in: Axis | None = None,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Link the genes that go together across a cohort, as `source`, `target` and `weight`.

    Parameters
    ----------
    matrix
        Genes by samples: a data frame, or the path of a table. An AnnData or h5ad will do too.
    kind
        `expression` and `protein` are correlated. `methylation`, `amplification`, `deletion` and
        `binary` are turned into events for Fisher's test, and their layers also have a `p_value`
        and the `share` that the walk takes as its weight.
    preset
        `paper` keeps every significant pair, and weighs it by the test's statistic.
    neighbours
        Keep only each gene's best so many; by default 30. Under the paper's preset, 0 keeps all.
    alpha, correction
        The error rate, and how it allows for the many pairs: by default as an `fdr` for
        correlations, and by `bonferroni` for Fisher's tests; or `none`.
    correlation, min_correlation
        `pearson` or `spearman`, by default the first for expression and the second for protein;
        and a size that it must exceed.
    threshold, min_together
        What an event is: a β (by default 0.3), or a change in copy number on the matrix's scale.
        And the fewest samples in which a pair's events coincide.
    scale
        What the values are, if that is not to be recognised.
    genes
        The genes to use, if not all.
    positions
        A table of each `gene` and its `arm` or `cytoband`. Pairs on one arm are dropped.
    features_in
        `columns`, if that is where a table has its genes.
    out, force
        A file to write, which may end in .gz, and whether it may replace one.
    quiet
        Print only warnings.
    """
    require_choice("--kind", kind or "", get_args(Kind))
    require_choice("--preset", preset, get_args(Preset))
    require_choice("--features-in", features_in, get_args(Axis))
    require_choice("--correlation", correlation, get_args(Correlation))
    of_events, paper = kind in SCALES, preset == "paper"
    foreign = (
        {"correlation": correlation, "min-correlation": min_correlation}
        if of_events
        else {"min-together": min_together}
    ) | ({} if of_events and kind != "binary" else {"threshold": threshold})
    require_choice("--correction", correction, get_args(Correction)[of_events:])
    if unused := [f"--{name}" for name, value in foreign.items() if value is not None]:
        raise InputError(f"A layer of {kind} has no use for {listing(unused)}. Drop it.")
    neighbours = NEIGHBOURS * (not paper) if neighbours is None else neighbours
    neighbours = require_whole_number(
        "--neighbours", neighbours, least=0 if paper else 1, most=1_000
    )
    alpha = require_number("--alpha", alpha, least=1e-300, most=1)
    least = require_number("--min-correlation", min_correlation or 0, least=0, most=1)
    together = require_whole_number("--min-together", min_together or 0, least=0)
    if threshold is not None:
        require_number("--threshold", threshold, least=1e-6, most=100)
    if out is not None:
        require_new_file(out, [matrix, genes, positions], force=force)

    with keep_notes(quiet=quiet), jax.enable_x64(True):
        given = _genes_in_columns(matrix, kind, features_in)
        names, values = _as_tested(given, kind, scale, threshold, genes)
        arms = np.arange(len(names)) if positions is None else read_arms(positions, list(names))
        more: dict[str, np.ndarray] = {}
        if of_events:
            pairs, more = coinciding_pairs(
                values,
                arms,
                alpha=alpha,
                neighbours=neighbours,
                least=together,
                paper=paper,
                corrected=correction != "none",
            )
        else:
            ranks = (correlation or ("spearman" if kind == "protein" else "pearson")) == "spearman"
            pairs = _correlated(
                values,
                arms,
                (alpha, correction or "fdr"),
                least,
                neighbours,
                ranks=ranks,
                paper=paper,
            )
        if not len(pairs.one):
            raise InputError(
                f"{given.origin}: no two of its {len(names):,} genes pass the test, in "
                f"{values.shape[1]:,} samples. Check that the genes are in rows, or loosen a cut."
            )
        linked = np.count_nonzero(np.bincount(np.r_[pairs.one, pairs.other]))
        note(f"The layer has {counted(len(pairs.one), 'edge')} on {linked:,} genes.")
    ends = {"source": names[pairs.one], "target": names[pairs.other]}
    numbers = {"weight": pairs.weight} | more
    rounded = {
        name: v if name == "p_value" else significant(v, _DIGITS) for name, v in numbers.items()
    }
    edges = pd.DataFrame(ends | rounded)
    if out is not None:
        write_table(out, edges)
    return edges


def preprocess(
    matrix: MatrixSource,
    *,
    kind: Kind,
    threshold: float | None = None,
    scale: str | None = None,
    genes: NameSource | None = None,
    features_in: Axis | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Give what `layer` tests, as genes by samples: levels, or events as 0 and 1."""
    require_choice("--kind", kind or "", get_args(Kind))
    with keep_notes(quiet=quiet):
        given = _genes_in_columns(matrix, kind, features_in)
        names, values = _as_tested(given, kind, scale, threshold, genes)
    values = values.astype(np.int8) if kind in SCALES else values
    return pd.DataFrame(values, pd.Index(names, name="gene"), sorted(given.rows))


def _genes_in_columns(source: MatrixSource, kind: str, features_in: Axis | None) -> Matrix:
    too_many = (
        f"has more features than the limit of {MAX_FEATURES:,}. "
        "Average probes by gene, or keep the most variable."
    )
    if surely_more_features(source, MAX_FEATURES, features_in or "rows"):
        raise InputError(f"{source} {too_many}")
    matrix = load_matrix(source, kind)
    if not matrix.samples_in_rows and features_in != "columns":
        matrix = matrix.transposed()
    if len(matrix.columns) > MAX_FEATURES:
        raise InputError(f"{matrix.origin} {too_many}")
    if len(matrix.rows) < correlating.FEWEST_SAMPLES:
        raise InputError(
            f"{matrix.origin} has {counted(len(matrix.rows), 'sample')}, and a layer needs "
            f"{correlating.FEWEST_SAMPLES}. If its genes are in columns, add --features-in columns."
        )
    require_unique(matrix.columns, what="gene", origin=matrix.origin)
    require_unique(matrix.rows, what="sample", origin=matrix.origin)
    require_finite(matrix)
    warn_of_dates(matrix.columns, matrix.origin)
    note(f"{matrix.origin}: {len(matrix.columns):,} genes in {len(matrix.rows):,} samples.")
    return matrix


def _as_tested(
    matrix: Matrix, kind: str, scale: str | None, threshold: float | None, genes: NameSource | None
) -> tuple[np.ndarray, np.ndarray]:
    """Give the genes that vary, and their levels or events, with both axes sorted by name."""
    names = np.array(matrix.columns, dtype=object)
    order, of_events = np.argsort(names), kind in SCALES
    if genes is not None:
        order = order[pd.Index(names[order]).isin(select_names(genes, matrix.columns, "genes"))]
    if not of_events:
        require_choice("--scale", scale, get_args(Scale))
    as_given = "as-is" if of_events else scale
    scaling = choose_scaling(matrix.values, as_given, matrix.origin)  # type: ignore[arg-type]
    values = scaling.applied(dense(matrix.values[:, order]))
    values, names = values[np.argsort(matrix.rows)].T, names[order]
    seen = (~np.isnan(values)).sum(axis=1)
    if gaps := values.size - seen.sum():
        rule = "take their gene's median" if of_events else "are left out, pair by pair"
        note(f"{matrix.origin}: {gaps:,} of {values.size:,} values are missing, and {rule}.")
    kept = seen >= correlating.FEWEST_SAMPLES
    values = values[kept]
    if of_events and kept.any():
        values = call_events(values, kind, scale, threshold, matrix.origin)
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    kept[kept] = varies
    if kept.sum() < 2:
        raise InputError(f"{matrix.origin}: fewer than two genes vary. Check --kind and --scale.")
    if not kept.all():
        (note if of_events else warn)(
            f"Set aside {counted(int((~kept).sum()), 'gene')} with too few values, or the same "
            f"in every sample: {listing(names[~kept])}."
        )
    return names[kept], values[varies]


def _correlated(
    values: np.ndarray,
    arms: np.ndarray,
    error_rate: tuple[float, str],
    least: float,
    neighbours: int,
    *,
    ranks: bool,
    paper: bool,
) -> Pairs:
    profiles = correlating.profiles_of(values, ranks=ranks)
    size = correlating.significant_size(profiles, *error_rate)
    if np.isfinite(size):
        note(f"Correlations of {size:.3f} or more pass at {error_rate[0]:g} ({error_rate[1]}).")
    profiles = profiles._replace(significant=size, least=least)
    if paper:
        return correlating.correlated_pairs(profiles, arms, neighbours)
    return correlating.specific_pairs(profiles, arms, neighbours, ranks=ranks)

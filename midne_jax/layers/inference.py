"""From a user's matrix to a layer: the one function behind the command and the Python call."""

from collections.abc import Sequence
from typing import get_args

import jax
import numpy as np
import pandas as pd

from midne_jax.layers import correlation as correlating
from midne_jax.layers.adjustment import adjusted_levels, nuisance_basis, without_bad_samples
from midne_jax.layers.cohort import read_cohort
from midne_jax.layers.events import SCALES
from midne_jax.layers.fisher import cooccurring_pairs
from midne_jax.layers.pairs import Pairs
from midne_jax.layers.positions import read_arms
from midne_jax.options import ALPHA, NEIGHBOURS, Correction, Correlation, Kind, Preset
from omicnets.compute.stats import significant
from omicnets.errors import (
    InputError,
    listing,
    require_choice,
    require_number,
    require_whole_number,
)
from omicnets.io.files import PathLike
from omicnets.io.matrices import MatrixSource
from omicnets.io.matrix import Axis, Merging, Reading
from omicnets.io.name_lists import NameSource
from omicnets.io.results import write_table
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.runs.inputs import require_new_file
from omicnets.runs.notes import counted, keep_notes, note

_DIGITS = 6
_MEASURED_IN_BATCHES = ("expression", "protein", "methylation")


def layer(
    matrix: MatrixSource,
    *,
    kind: Kind,
    obs: TableSource | None = None,
    covariate: str | Sequence[str] = (),
    preset: Preset = "default",
    robust: bool | None = None,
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
    layer: str | None = None,
    genome: str | None = None,
    merge_repeats: Merging | None = None,
    column: ColumnRoles = None,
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
    obs, covariate
        A sample sheet, joined on its first column or index, and its columns whose effect is no link
        between genes, such as a batch or an age. An AnnData brings its own sheet.
    preset
        `paper` keeps every significant pair, and weighs it by the test's statistic.
    robust
        Leave out bad samples, and adjust for depth and batches that no sheet declares. It is on,
        except under the paper's preset, and is for expression, protein and methylation.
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
        `columns`, if that is where a table has its genes, and their names do not tell.
    layer, genome
        An AnnData's layer, or `raw`; and one of a 10x matrix's several genomes.
    merge_repeats
        `sum` or `mean`, for features that share a name.
    column
        The roles of columns whose titles do not tell them, such as `{"annotation": "Notes"}`.
    out, force
        A file to write, which may end in .gz, and whether it may replace one.
    quiet
        Print only warnings.

    Returns
    -------
    pandas.DataFrame
        A row for each edge: `source`, `target` and `weight`, and for events also `p_value` and
        `share`.

    Examples
    --------
    >>> import midne_jax, numpy as np, pandas as pd
    >>> levels = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 30)), [*"abcd"])
    >>> levels.loc["b"] += 3 * levels.loc["a"]
    >>> midne_jax.layer(levels, kind="expression")[["source", "target"]]
      source target
    0      a      b
    """
    require_choice("--kind", kind or "", get_args(Kind))
    require_choice("--preset", preset, get_args(Preset))
    reading = Reading(features_in, layer, genome, merge_repeats)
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
    covariates = [covariate] if isinstance(covariate, str) else list(map(str, covariate or ()))
    if obs is not None and not covariates:
        raise InputError("--obs serves to name covariates. Add --covariate COLUMN, or drop it.")
    robust = not paper if robust is None else robust
    if out is not None:
        require_new_file(out, [matrix, obs, genes, positions], force=force)

    with keep_notes(quiet=quiet), jax.enable_x64(True):
        with assigning(column):
            cohort = read_cohort(
                matrix,
                kind,
                scale=scale,
                threshold=threshold,
                genes=genes,
                reading=reading,
                obs=obs,
                covariates=covariates,
            )
        # In copy number the broad patterns are the signal: whole chromosomes are gained and lost.
        search = robust and kind in _MEASURED_IN_BATCHES
        cohort = without_bad_samples(cohort) if search else cohort
        basis, names = nuisance_basis(cohort, search=search), cohort.genes
        arms = np.arange(len(names)) if positions is None else read_arms(positions, list(names))
        more: dict[str, np.ndarray] = {}
        if of_events:
            pairs, more = cooccurring_pairs(
                cohort.values,
                arms,
                basis=basis,
                alpha=alpha,
                neighbours=neighbours,
                least=together,
                paper=paper,
                corrected=correction != "none",
            )
        else:
            ranks = (correlation or ("spearman" if kind == "protein" else "pearson")) == "spearman"
            values = adjusted_levels(cohort, basis, robust=robust)
            profiles = correlating.profiles_of(values, ranks=ranks)
            profiles = profiles._replace(least=least, covariates_df=basis.shape[1] - 1)
            error_rate = (alpha, correction or "fdr")
            pairs = _correlated(profiles, arms, error_rate, neighbours, ranks=ranks, paper=paper)
        if not len(pairs.one):
            raise InputError(
                f"{cohort.origin}: no two of its {len(names):,} genes pass the test, in "
                f"{len(cohort.samples):,} samples. "
                "Check that the genes are in rows, or loosen a cut."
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
    layer: str | None = None,
    genome: str | None = None,
    merge_repeats: Merging | None = None,
    column: ColumnRoles = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Give what `layer` starts from, as genes by samples: levels, or events as 0 and 1.

    Returns
    -------
    pandas.DataFrame
        The genes that vary by the samples, both sorted by name. The options are those of `layer`.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> beta = pd.DataFrame([[0.1, 0.2, 0.8, 0.9, 0.1], [0.7, 0.1, 0.1, 0.6, 0.2]], ["a", "b"])
    >>> midne_jax.preprocess(beta.add_prefix("s"), kind="methylation").loc["a"].tolist()
    [0, 0, 1, 1, 0]
    """
    require_choice("--kind", kind or "", get_args(Kind))
    reading = Reading(features_in, layer, genome, merge_repeats)
    with keep_notes(quiet=quiet), assigning(column):
        cohort = read_cohort(
            matrix, kind, scale=scale, threshold=threshold, genes=genes, reading=reading
        )
    values = cohort.values.astype(np.int8) if kind in SCALES else cohort.values
    return pd.DataFrame(values, pd.Index(cohort.genes, name="gene"), list(cohort.samples))


def _correlated(
    profiles: correlating.Profiles,
    arms: np.ndarray,
    error_rate: tuple[float, str],
    neighbours: int,
    *,
    ranks: bool,
    paper: bool,
) -> Pairs:
    size = correlating.significant_size(profiles, *error_rate)
    if np.isfinite(size):
        note(f"Correlations of {size:.3f} or more pass at {error_rate[0]:g} ({error_rate[1]}).")
    profiles = profiles._replace(significant=size)
    if paper:
        return correlating.correlated_pairs(profiles, arms, neighbours)
    return correlating.specific_pairs(profiles, arms, neighbours, ranks=ranks)

"""From a user's data to a result: the one function behind the command and the Python call."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import jax
import numpy as np
import pandas as pd

from omicnets.errors import InputError, listing, require_seed
from omicnets.io.files import PathLike
from omicnets.io.matrices import MatrixSource
from omicnets.io.matrix import Axis, Merging
from omicnets.io.name_lists import NameSource, unless_all
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.knowledge.factors import transcription_factors
from omicnets.knowledge.known import read_regulators_and_known
from omicnets.knowledge.learning import learn
from omicnets.network.table import Network, NetworkSource
from omicnets.preprocess.scale import Scale
from omicnets.runs.notes import keep_notes, warn
from omicnets.runs.provenance import Provenance, Stopwatch
from omicnets.timecourse.course import TimeCourse
from omicnets.timecourse.loading import load_time_course
from pgrn.options import (
    MAX_GENES,
    Divergence,
    Method,
    Options,
    Preset,
    Signs,
    choose_options,
    choose_penalty,
)
from pgrn.pseudotime.ordering import (
    Ordering,
    find_starts,
    order_cells,
    order_samples,
    read_clusters,
)
from pgrn.run import checks
from pgrn.run.informed import informed, marked
from pgrn.run.networks import BulkBuilder, NetworkBuilder
from pgrn.run.result import Result, result_folder
from pgrn.scoring import penalty
from pgrn.scoring.scores import Scorer


def infer(
    data: MatrixSource,
    *,
    obs: TableSource | None = None,
    time: str | None = None,
    condition: str | None = None,
    bulk: bool = False,
    pseudotime: Method | TableSource | pd.Series | None = None,
    root: str | Sequence[str] = (),
    clusters: str | None = None,
    regulators: NameSource | None = None,
    known: NetworkSource | None = None,
    genes: NameSource | None = None,
    scale: Scale | None = None,
    features_in: Axis | None = None,
    layer: str | None = None,
    genome: str | None = None,
    merge_repeats: Merging | None = None,
    column: ColumnRoles = None,
    preset: Preset = "default",
    divergence: Divergence | None = None,
    window: float | None = None,
    lag: float | None = None,
    lambda_: float | str | None = None,
    reference: TableSource | None = None,
    signs: Signs | None = None,
    nulls: int | None = None,
    resamples: int | None = None,
    stages: int = 1,
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Result:
    """Put cells in order, and score how each regulator goes before each gene.

    Every table may be a data frame or a path. Bad input raises `omicnets.InputError` before any
    long work, and the caller's data is left unchanged.

    Parameters
    ----------
    data
        Expression: an AnnData, a data frame, or an h5ad, zarr, loom, 10x matrix, CSV, TSV or xlsx.
    obs
        The sample sheet, joined on its index or a column of names. An AnnData brings its own.
    time, condition
        Columns of the sheet, by default `time` and `condition`. Each condition is ordered alone.
    bulk
        The samples are bulk. Each time is then regressed on the one before, and none is ordered.
    pseudotime
        `slingshot`, `phate`, `diffusion`, `paga` or `pca`; or a table with a row for each cell and
        a column for each branch. By default, `auto` picks a method that follows capture time.
    root
        The first cell, or one for each condition. Without it, capture times give the direction.
    clusters
        A column of the sheet with clusters for Slingshot or PAGA, which otherwise find their own.
    regulators
        The only genes that may regulate. By default, or with `"all"`, every gene may.
    known
        A partial, imperfect network, such as CollecTRI: `source`, `target` and perhaps `sign`.
        New targets are learned from it, and the scores become probabilities checked against it.
    genes
        The genes to use, if not all.
    scale
        `counts`, `log` or `as-is`. By default counts are recognised, normalised and logged.
    features_in
        `rows` or `columns`: where a table has its genes, should the names not tell.
    layer, genome
        An AnnData's layer, or `raw`; and one of a 10x matrix's several genomes.
    merge_repeats
        `sum` or `mean`, for features that share a name.
    column
        The roles of columns whose titles do not tell them, such as `{"annotation": "Notes"}`.
    preset
        `paper` is the authors' pipeline. A preset sets `pseudotime` and the options from
        `divergence` to `resamples`, unless they are given.
    divergence
        The score: by default a lagged `regression`, or else one of the paper's.
    window, lag
        A number of cells or, below 1, a share of each branch's cells.
    lambda_
        mRMR's penalty, or `cv` to cross-validate it. By default 0 for the regression, else 1.5.
    reference
        Known edges to choose the penalty against, in place of held-out cells.
    signs
        From the `lagged` regression, or by `partial-correlation` as in the paper.
    nulls, resamples
        The null data sets behind `fdr`, and the halves of the cells behind `stability`. 0 skips.
    stages
        Also give a network for each of so many successive stages of pseudotime.
    seed
        The same inputs, settings and seed give the same result.
    out, force
        A folder to save the result in, and whether it may replace another run.
    quiet
        Print only warnings.

    Returns
    -------
    Result
        Its `network` has every candidate edge, best first, with a `score`, a `sign` and, unless
        they were skipped, a `p_value`, an `fdr` and a `stability`. It also has the cells'
        `pseudotime`, and the networks of any `stages`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, pgrn
    >>> age = pd.Series(np.linspace(0, 1, 200))
    >>> cells = pd.DataFrame({"a": np.sin(9 * age), "b": np.sin(9 * age - 0.5), "c": age})
    >>> result = pgrn.infer(cells, pseudotime=age, nulls=2, resamples=0)
    >>> result.network.edges[["source", "target", "sign"]].head(1)
      source target  sign
    0      a      b     1
    """
    stopwatch = Stopwatch()
    method, given = _method_or_table(pseudotime)
    if bulk:
        of_cells = {"pseudotime": pseudotime, "root": root or None, "clusters": clusters}
        of_cells |= {"divergence": divergence, "window": window, "lag": lag, "signs": signs}
        checks.require_bulk_options(
            **of_cells,
            preset=None if preset == "default" else preset,
            lambda_=lambda_,
            reference=reference,
            nulls=nulls or None,
            resamples=resamples or None,
            stages=None if stages == 1 else stages,
        )
        nulls = resamples = 0
    options = choose_options(
        preset,
        method=method,
        divergence=divergence,
        window=window,
        lag=lag,
        signs=signs,
        nulls=nulls,
        resamples=resamples,
        stages=stages,
    )
    fixed_penalty = choose_penalty(lambda_, options, reference=reference is not None)
    roots = [str(name).strip() for name in np.atleast_1d(root)]
    checks.require_consistent(options, given=given is not None, roots=roots, clusters=clusters)
    random = np.random.default_rng(require_seed(seed))
    is_even, regulators = regulators is not None, unless_all(regulators)
    sources = {
        "expression": data,
        "obs": obs,
        "pseudotime": given,
        "regulators": regulators,
        "known": Network.file_of(known),
        "genes": genes,
        "reference": Network.file_of(reference),
    }

    with keep_notes(quiet=quiet) as notes, jax.enable_x64(True):
        with assigning(column):
            course = load_time_course(
                data,
                obs=obs,
                time=time,
                condition=condition,
                pseudotime=given,
                genes=genes,
                scale=scale,
                features_in=features_in,
                layer=layer,
                genome=genome,
                merge_repeats=merge_repeats,
                max_genes=MAX_GENES,
                roots=None if bulk else roots,
            )
            allowed, edges = read_regulators_and_known(regulators, known, course, course.set_aside)
            course, count = checks.with_regulators_first(course, allowed)
            truth = None if reference is None else penalty.read_reference(reference, course, count)
        checks.require_scorable(course, options)
        starts = {} if given is not None or bulk else find_starts(course, roots)
        labels = None if clusters is None else read_clusters(course, clusters)
        settings = {
            "preset": preset,
            **asdict(options),
            "method": options.method if given is None else "given",
            "bulk": bool(bulk),
            "known_edges": 0 if edges is None else len(edges),
            "favours_factors": edges is not None and not is_even,
            "lambda": "cv" if fixed_penalty is None else fixed_penalty,
            "roots": sorted(roots),
            "clusters": clusters,
            "regulators": count,
            "time": course.design_columns[0],
            "condition": course.design_columns[1],
            "scale": course.scale,
        }
        contents = int(seed), *course.contents(), labels, truth, edges
        provenance = Provenance.of("pgrn", settings, sources, *contents)
        if out is not None:
            result_folder(out, provenance, force=force).check()

        builder: NetworkBuilder | BulkBuilder
        if bulk:
            ordering, builder, penalties = order_samples(course), BulkBuilder(course, count), None
        else:
            own_seed = int(random.integers(2**31))
            ordering = order_cells(course, starts, options.method, labels, own_seed)
            builder, penalties = _of_cells(
                course, count, ordering, options, fixed_penalty, truth, random
            )
        stopwatch.lap("preparing")
        knowledge, checked = None, {}
        if edges is not None:
            factors = () if is_even else transcription_factors(course.genes, course.aliases)
            timed = course if bulk else ordering.of(course)
            knowledge = learn(
                timed, edges, course.genes[:count], cofluctuation=not bulk, favoured=factors
            )
        if knowledge is not None and knowledge.is_useful:
            if nulls or resamples or stages != 1:
                warn(
                    "With a useful known network, edges.tsv has probabilities, and no p-values or "
                    "stability. Any stages are scored without that network."
                )
            network, knowledge = informed(knowledge, course.genes, *builder.scores_and_signs())
        else:
            network = builder.whole() if edges is None else marked(builder.whole(), edges)
        if knowledge is not None:
            knowledge.check.say()
            checked["self_check"] = asdict(knowledge.check)
        by_stage = builder.stages()
        diagnostics = {
            "pseudotime": ordering.methods,
            "agreement_with_time": ordering.agreement,
            "lambda": builder.scorer.penalty if isinstance(builder, NetworkBuilder) else 0.0,
        } | checks.diagnose(
            network,
            by_trends=not bulk
            and options.signs == "lagged"
            and not (knowledge and knowledge.is_useful),
        )
        stopwatch.lap("scoring")
        record = provenance.record() | stopwatch.record()
        record |= {"seed": int(seed), "diagnostics": diagnostics, **checked}
        found = network, by_stage, builder.trends(), penalties
        result = Result(*found, record, notes, course, ordering, knowledge, provenance)
    if out is not None:
        result.save(out, force=force)
    return result


def _of_cells(
    course: TimeCourse,
    regulators: int,
    ordering: Ordering,
    options: Options,
    fixed_penalty: float | None,
    truth: np.ndarray | None,
    random: np.random.Generator,
) -> tuple[NetworkBuilder, pd.DataFrame | None]:
    """Put the cells in series, and choose λ unless it is fixed."""
    series = checks.usable_series(
        course, ordering, options, folds=fixed_penalty is None and truth is None
    )
    scorer, penalties = Scorer.of(course.values, regulators, options, fixed_penalty or 0.0), None
    if fixed_penalty is None:
        chosen, penalties = (
            penalty.by_prediction(scorer, series, random)
            if truth is None
            else penalty.by_reference(scorer, series.indices(), truth, random)
        )
        scorer = replace(scorer, penalty=chosen)
    return NetworkBuilder(scorer, series, course.genes, random), penalties


def _method_or_table(
    pseudotime: TableSource | pd.Series | None,
) -> tuple[str | None, TableSource | pd.Series | None]:
    if not isinstance(pseudotime, str):
        return None, pseudotime
    if (name := pseudotime.strip().casefold()) in get_args(Method):
        return name, None
    if not Path(pseudotime).exists():
        raise InputError(
            f"--pseudotime is {pseudotime!r}, which is no file. "
            f"Give a path, or one of {listing(get_args(Method))}."
        )
    return None, pseudotime

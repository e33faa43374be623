"""From a user's data to a result: the one function behind the command and the Python call."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from time import perf_counter

import pandas as pd

from minie_jax import defaults
from minie_jax.chains.diagnostics import diagnose
from minie_jax.chains.driver import Schedule, run_chains
from minie_jax.metabolism.measurements import read_metabolites, read_reactions
from minie_jax.presets import Preset, choose_options
from minie_jax.problem.assemble import assemble
from minie_jax.problem.knowledge import Knockouts, choose_candidates, read_knockouts
from minie_jax.problem.layout import lay_out
from minie_jax.result import Result, checked_folder
from omicnets.design import Axis
from omicnets.errors import InputError, listing, require_seed, require_whole_number
from omicnets.io.matrices import MatrixSource
from omicnets.io.name_lists import NameSource
from omicnets.io.results import describe_inputs, fingerprint
from omicnets.io.rows import PathLike
from omicnets.io.tables import TableSource
from omicnets.notes import keep_notes, note
from omicnets.preprocess.scale import Scale
from omicnets.runtime import describe_device
from omicnets.timecourse import load_time_course


def infer(
    data: MatrixSource,
    *,
    obs: TableSource | None = None,
    time: str | None = None,
    condition: str | None = None,
    bulk: bool = False,
    pseudotime: TableSource | pd.Series | None = None,
    perturbation: str | Sequence[str] = (),
    metabolites: TableSource | None = None,
    reactions: TableSource | None = None,
    regulators: NameSource | None = None,
    prior: TableSource | None = None,
    knockout: Knockouts | None = None,
    genes: NameSource | None = None,
    scale: Scale | None = None,
    features_in: Axis | None = None,
    preset: Preset = "default",
    cofluctuation: bool | None = None,
    branches: bool | None = None,
    max_parents: int | None = None,
    expected_parents: float | None = None,
    age_spread: float | None = None,
    chains: int = defaults.CHAINS,
    warmup: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Result:
    """Infer the probability of every gene, metabolite and perturbation edge into every gene.

    Every table may be a data frame or a path. Bad input raises `omicnets.InputError` before any
    long work, and the caller's data is left unchanged.

    Parameters
    ----------
    data
        Expression: an AnnData, a data frame, or an h5ad, 10x folder or h5, CSV, TSV or xlsx.
    obs
        The sample sheet, joined on its first column or index. An AnnData brings its own.
    time, condition
        Columns of the sheet, by default `time` and `condition`. A condition is one time series.
    bulk
        The samples are bulk, and so their times are exact. Otherwise each cell's age is inferred.
    pseudotime
        The cells' order, to use as it is: a row for each cell and a column for each branch.
    perturbation
        Columns of the sheet with the levels of perturbations, which may vary in time.
    metabolites
        A row for each sample: time and condition, or an id from the sheet, then the metabolites.
    reactions
        `source` (a gene or metabolite) and `target` (a metabolite): the links that Γ may use.
    regulators
        The only genes that may regulate.
    prior
        `source`, `target` and `probability`: 0 forbids an edge, and 1 fixes it.
    knockout
        The gene or genes that are knocked out in each condition, such as `{"mutant": "PINK1"}`.
    genes
        The genes to model, if not all.
    scale
        `counts`, `log` or `as-is`. By default counts are recognised, normalised and logged.
    features_in
        `rows` or `columns`: where a table has its genes, should the samples' names not tell.
    preset
        `paper` has the paper's model and moves. A preset sets the next five options and `warmup`,
        unless they are given.
    cofluctuation
        Also use the correlations between genes among cells of one age.
    branches
        Look for branches among cells that have capture times.
    max_parents
        The most regulators a gene has at once, beyond those that `prior` makes probable.
    expected_parents
        About how many regulators a gene has, before the data are seen.
    age_spread
        How far a cell's age strays from its capture time, in sampling intervals.
    chains, warmup
        The number of chains, and the iterations that each spends tuning itself.
    samples
        The iterations that each chain keeps. By default, until the errors are small or a budget
        that depends on the problem's size is spent.
    seed
        The same inputs, settings and seed give the same result.
    out, force
        A folder to save the result in, and whether it may replace another run.
    quiet
        Print only warnings.

    Examples
    --------
    >>> result = infer(adata, time="day", condition="line", metabolites=frame)  # doctest: +SKIP
    >>> result.network.threshold(0.5).edges  # doctest: +SKIP
    """
    started, clock = datetime.now(UTC), perf_counter()
    options = choose_options(
        preset,
        cofluctuation=cofluctuation,
        branches=branches,
        max_parents=max_parents,
        expected_parents=expected_parents,
        age_spread=age_spread,
        warmup=warmup,
    )
    if options.cofluctuation and options.sampler == "joint":
        raise InputError(
            "The paper's model has no co-fluctuation. Drop --cofluctuation or --preset."
        )
    schedule = Schedule(
        seed=require_seed(seed),
        chains=require_whole_number("--chains", chains, least=1),
        warmup=options.warmup,
        samples=None if samples is None else require_whole_number("--samples", samples, least=1),
        sampler=options.sampler,
    )
    if reactions is not None and metabolites is None:
        raise InputError("--reactions describes metabolites. Give their levels with --metabolites.")
    sources = {
        "expression": data,
        "obs": obs,
        "pseudotime": pseudotime,
        "metabolites": metabolites,
        "reactions": reactions,
        "regulators": regulators,
        "prior": prior,
        "genes": genes,
    }

    with keep_notes(quiet=quiet) as notes:
        course = load_time_course(
            data,
            obs=obs,
            time=time,
            condition=condition,
            pseudotime=pseudotime,
            perturbations=[perturbation] if isinstance(perturbation, str) else perturbation,
            genes=genes,
            scale=scale,
            features_in=features_in,
            max_genes=defaults.MAX_GENES,
        )
        layout = lay_out(course, options, bulk=bulk)
        measured = None if metabolites is None else read_metabolites(metabolites, course)
        names = [] if measured is None else measured.names
        candidates = choose_candidates(course, names, regulators, prior, options)
        links = None if reactions is None else read_reactions(reactions, course.genes, names)
        knockouts = read_knockouts(course, knockout or {})
        settings = {
            "preset": preset,
            **asdict(options),
            **asdict(schedule),
            "mode": layout.mode,
            "time": course.design_columns[0],
            "condition": course.design_columns[1],
            "perturbations": list(course.perturbations),
            "knockouts": {c: list(row.index[row]) for c, row in knockouts.iterrows() if row.any()},
            "scale": course.scale,
        }
        identity = fingerprint(
            settings | {"samples": None},
            *course.contents(),
            None if measured is None else measured.samples,
            links,
            candidates.sources,
            candidates.probability,
        )
        if out is not None:
            checked_folder(out, identity, schedule.samples, force=force)
        problem = assemble(
            course,
            layout,
            candidates,
            metabolites=measured,
            reactions=links,
            knockouts=knockouts,
            options=options,
        )
        inputs = describe_inputs(sources)
        note(problem.describe())
        prepared = perf_counter()
        posterior = run_chains(problem.model, schedule)
        record = {
            "method": "minie",
            "seed": schedule.seed,
            "settings": settings,
            "inputs": inputs,
            "device": describe_device(),
            "times": {
                "started": started.isoformat(timespec="seconds"),
                "preparing_seconds": round(prepared - clock, 2),
                "sampling_seconds": round(perf_counter() - prepared, 2),
            },
            "resumed_from": 0,
            "diagnostics": diagnose(posterior, schedule),
        }
        result = Result.of(problem, posterior, identity, record, notes)
        if sentences := result.describe_groups():
            note(f"The data cannot tell these regulators apart: {listing(sentences, 4)}.")
    if out is not None:
        result.save(out, force=force)
    return result

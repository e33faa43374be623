"""From a user's data to a result: the one function behind the command and the Python call."""

import inspect
from collections.abc import Callable
from functools import wraps

from minie_jax.run.plan import Run, plan_run
from minie_jax.run.request import Request
from minie_jax.run.result import Result
from minie_jax.run.sampling import carry_out


def _taking[**Arguments, Returned](
    request: Callable[Arguments, Request],
) -> Callable[[Callable[[Request], Returned]], Callable[Arguments, Returned]]:
    """Let a function of a request be called with the request's fields, which `help` then shows."""

    def decorate(function: Callable[[Request], Returned]) -> Callable[Arguments, Returned]:
        @wraps(function)
        def called(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            return function(request(*arguments, **keywords))

        returned = inspect.signature(function).return_annotation
        called.__signature__ = inspect.signature(request).replace(return_annotation=returned)  # type: ignore[attr-defined]
        return called

    return decorate


@_taking(Request)
def infer(request: Request) -> Result:
    """Infer the probability of every gene, metabolite and perturbation edge into every gene.

    Every table may be a data frame or a path. Bad input raises `omicnets.InputError` before any
    long work, and the caller's data is left unchanged.

    Parameters
    ----------
    data
        Expression: an AnnData, a data frame, or an h5ad, zarr, loom, 10x matrix, CSV, TSV or xlsx.
    obs
        The sample sheet, joined on its index or a column of names. An AnnData brings its own.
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
        Or the path of an SBML model.
    metabolite_ids, gene_ids
        The data's names, then columns of ids by which to find them in that model.
    regulators
        The only genes that may regulate. By default every gene may, and with human or mouse names
        the transcription factors get most of the prior odds. `"all"` gives even odds.
    known
        A partial, imperfect network, such as CollecTRI: `source`, `target` and perhaps `sign`.
        New targets of its regulators are learned from it, and the run checks itself on it.
    prior
        `source`, `target` and `probability`: 0 forbids an edge, and 1 fixes it. Or an inferred
        network, such as pgrn's, whose best regulators of each gene are then favoured.
    knockout
        The gene or genes that are knocked out in each condition, such as `{"mutant": "PINK1"}`.
    genes
        The genes to model, if not all. Enzymes among the others still serve Γ.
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
    shard
        `"I/N"` runs the I-th of N shares of the chains, for `merge` to pool. It needs `samples`.
    hyperparameters
        The model's priors and fixed sizes, such as `Hyperparameters(likelihood_power=1.0)`.
    moves
        MCMC moves of your own, which each gene makes after the default's in every iteration.
    terms
        Covariance terms of your own: each is a `Term`, which adds a cause of change to every gene.
    evidence
        Kinds of evidence on the edges: functions from a key and `Edges` to log Bayes factors.
    seed
        The same inputs, settings and seed give the same result.
    out, force
        A folder to save the result in, and whether it may replace another run. The run keeps
        checkpoints there: the same call goes on from the last, and more `samples` extend it.
    quiet
        Print only warnings.

    Returns
    -------
    Result
        Its `network` has every candidate edge, with its probability, sign and Monte Carlo error.

    Examples
    --------
    >>> result = infer(adata, time="day", condition="line", metabolites=frame)  # doctest: +SKIP
    >>> result.network.threshold(0.5).edges  # doctest: +SKIP
    """
    return carry_out(plan_run(request), request.out, force=request.force, quiet=request.quiet)


@_taking(Request)
def plan(request: Request) -> Run:
    """Read and check the arguments of `infer`, and sample nothing."""
    return plan_run(request)

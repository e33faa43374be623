"""From a result and an intervention to a prediction: the function behind `minie predict`."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import jax
import numpy as np
import pandas as pd

from minie_jax.model.edges import Wiring
from minie_jax.model.parameters import Named
from minie_jax.prediction.interventions import describe_variables, read_experiment
from minie_jax.prediction.outcome import BAND, Prediction, checked_folder
from minie_jax.prediction.response import Draw, respond
from minie_jax.prediction.rewiring import rewired
from minie_jax.run.result import Result, load
from omicnets.compute.devices import describe_device, workers
from omicnets.errors import InputError, require_seed
from omicnets.io.files import PathLike
from omicnets.runs.identity import fingerprint
from omicnets.runs.notes import keep_notes, warn

_MOST_DRAWS, _FEWEST_DRAWS = 200, 20
_NO_CHANGE = 5e-6  # half the solver's tolerance
_NOTICEABLE = 0.01  # of a variable's scale


def predict(
    result: Result | PathLike,
    *,
    knockout: str | Iterable[str] = (),
    overexpress: str | Iterable[str] = (),
    levels: Mapping[str, float | str] | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Prediction:
    """Simulate the fitted dynamics in every condition, with some names held from the start.

    Parameters
    ----------
    result
        A result of `infer`, or its folder.
    knockout, overexpress
        Genes to hold at their lowest measured level, and at their highest.
    levels
        A level for any gene, metabolite or perturbation, in the units of `result.trajectories`.
        A metabolite also takes a fold of its own course, such as `"2x"`.
    out, force
        A folder to save the prediction in, and whether it may replace another.

    Returns
    -------
    Prediction
        Its `courses` have each name's change over time, and its `effects` those at the end.

    Examples
    --------
    >>> predict(result, knockout="PINK1", levels={"Lactate": "2x"}).effects  # doctest: +SKIP
    """
    result, seed = result if isinstance(result, Result) else load(result), require_seed(seed)
    if result.run.schedule.sampler != "collapsed":
        raise InputError("Predictions rest on the default model. Infer without --preset paper.")
    problem = result.problem
    if result.run.choices.get("terms") and not problem.checked.extensions.terms:
        raise InputError(
            "This run has covariance terms of your own, whose code a folder does not keep. Repeat "
            "its call of infer with the same out=, which samples nothing, and predict from that."
        )
    genes = (
        [names] if isinstance(names, str) else list(names) for names in (knockout, overexpress)
    )
    with keep_notes(quiet=quiet) as notes:
        variables = describe_variables(problem)
        experiment = read_experiment(problem, variables, next(genes), next(genes), levels or {})
        origin = [result.run.fingerprint, result.chains.step]
        identity = fingerprint(origin, *experiment.intervention, seed)
        if out is not None:
            checked_folder(out, identity, result.run.identity, result.run.files, force=force)
        series = problem.time_grid.series
        firsts, counts = np.unique(series, return_index=True, return_counts=True)[1:]
        steps = np.arange(counts.max())
        padded = firsts[:, None] + np.minimum(steps, counts[:, None] - 1)
        with workers(1):
            draws, nodes = _thinned_draws(result, seed), result.chains.states.get("node")
            found = respond(problem.model, experiment.intervention, padded, nodes, draws)
            # As draws by nodes by variables, with no padding and no time.
            levels_, changes = (
                np.concatenate(np.asarray(part))[:, steps < counts[:, None], :-1] for part in found
            )
        solved = np.isfinite(changes).all(axis=(1, 2))
        if not solved.any():
            raise InputError("The dynamics cannot be solved that far from the data. Try less.")
        if failed := int((~solved).sum()):
            warn(
                f"{failed} of {len(solved)} draws could not be solved to the end. From there on "
                "they count as beyond either edge of a band, which may leave it without bounds."
            )
        if len(solved) < _FEWEST_DRAWS:
            warn(f"The bands rest on only {len(solved)} draws. Infer with more --chains.")
    courses = _summarised(levels_, changes, variables, problem.time_grid.nodes)
    record = {
        "method": "minie predict",
        "seed": seed,
        "settings": {"held": experiment.described, "band": BAND},
        "run": result.run.identity,
        "draws": len(solved),
        "failed_draws": failed,
        "device": describe_device(),
        "time_unit": problem.course.time_unit,
        "notes": [asdict(entry) for entry in notes],
    }
    prediction = Prediction(courses, record, identity, result.run.files)
    if out is not None:
        prediction.save(out, force=force)
    return prediction


def _thinned_draws(result: Result, seed: int) -> Draw:
    """Take as many draws from each chain, evenly spaced up to its last."""
    chains, kept = result.draws["lag"].shape
    count = min(kept, math.ceil(_MOST_DRAWS / chains))
    chosen = np.linspace(kept - 1, 0, count, dtype=int)
    draws: dict[str, Any] = {
        name: values[:, chosen].astype(float if values.dtype.kind == "f" else values.dtype)
        for name, values in result.draws.items()
    }
    if result.combined is not None:
        final = result.combined.among(list(result.problem.candidates.sources))
        sampled, random = result.by_chain.mean(axis=0), np.random.default_rng(seed)
        draws = rewired(draws, sampled, final.score, final.sign, random)
    names = result.chains.parameters
    parameters = [draws[name].reshape(*draws["noise"].shape, -1) for name in names]
    shared = {"log_stimulus": np.log(draws["stimulus"])}
    shared |= {name: draws[name] for name in ("stimulus_end", "lag")}
    return Draw(
        jax.random.split(jax.random.key(seed), (chains, count)),
        draws["trajectory"],
        draws["noise"],
        Wiring(draws["parents"], draws["signs"], draws["stimulated"]),
        Named(np.log(np.concatenate(parameters, axis=-1)), names),
        Named(np.stack([*shared.values()], axis=-1), tuple(shared)),
    )


def _upper_edge(changes: np.ndarray) -> np.ndarray:
    """Give the top of the band. A draw fails where it runs away, so it counts as the largest."""
    place = (0.5 + BAND / 2) * (len(changes) - 1)
    below, above = np.sort(changes, axis=0)[[math.floor(place), math.ceil(place)]]  # NaN is last
    return np.nan_to_num(below + place % 1 * (above - below), nan=np.inf, posinf=np.inf)


def _summarised(
    levels: np.ndarray, changes: np.ndarray, variables: pd.DataFrame, nodes: pd.DataFrame
) -> pd.DataFrame:
    """Give a row for each variable and node, in the user's units."""
    centre, scale = variables["centre"].to_numpy(), variables["scale"].to_numpy()
    reached = np.isfinite(changes)
    changes = np.select([~reached, abs(changes) > _NO_CHANGE], [np.nan, changes])
    low, high = -_upper_edge(-changes), _upper_edge(changes)
    # A draw with a feedback loop can grow without end, and would alone decide the mean.
    margin = np.maximum(high - low, 1)
    size = np.nanmean(np.clip(changes, low - margin, high + margin), axis=0)
    baseline = levels.mean(axis=0) * scale + centre
    numbers = {
        "baseline": baseline,
        "predicted": baseline + size * scale,
        "change": size * scale,
        "low": low * scale + 0,  # which turns -0 into 0
        "high": high * scale,
        "size": size,
        "up": (changes > _NOTICEABLE).mean(axis=0),
        "down": (changes < -_NOTICEABLE).mean(axis=0),
    }
    table = variables[["kind"]].rename_axis("name").reset_index()
    table = table.merge(nodes[["condition", "branch", "time"]], how="cross")
    return table.assign(**{name: values.T.ravel() for name, values in numbers.items()})

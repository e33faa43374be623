"""From a result and an intervention to a prediction: the function behind `minie predict`."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from minie_jax.prediction.bands import LIKELY, summarise, verdicts
from minie_jax.prediction.ensemble import Ensemble, predictable
from minie_jax.prediction.interventions import Interventions
from minie_jax.prediction.origin import Origin, record_of
from minie_jax.prediction.outcome import FILES, Prediction
from minie_jax.prediction.variables import describe_variables
from minie_jax.run.result import Result
from omicnets.errors import listing, require_seed
from omicnets.io.files import PathLike
from omicnets.runs.notes import keep_notes, warn

_DRAWS = 200


def predict(
    result: Result | PathLike,
    *,
    knockout: str | Iterable[str] = (),
    knockdown: Mapping[str, float | str] | None = None,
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
        Genes to hold at no expression, and at their highest measured level.
    knockdown
        Genes, each with the fraction of its expression that is left.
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
    >>> predict("results/demo", knockdown={"G1": 0.2}, quiet=True).describe()
    'G1 knocked down to 0.2 of its level'
    """
    given, seed = result, require_seed(seed)
    result = predictable(given)
    knockout, overexpress = ([n] if isinstance(n, str) else n for n in (knockout, overexpress))
    with keep_notes(quiet=quiet) as notes:
        variables = describe_variables(result.problem)
        holds = Interventions(result, variables).read(
            knockout, knockdown or {}, overexpress, levels or {}
        )
        asked = sorted((h.name, h.gain, np.asarray(h.shift).tolist()) for h in holds)
        origin = Origin.of(result, asked, seed)
        if out is not None:
            origin.folder(out, FILES, force=force)
        held = {hold.name: hold.words for hold in holds}
        _note_unknown_directions(result, [n for n in held if variables["kind"][n] == "gene"])
        ensemble = Ensemble(result, variables, list(held), _DRAWS, seed)
        nodes = np.arange(len(result.problem.time_grid.nodes))
        (changes,) = ensemble.respond([holds], nodes, lambda _, changes: changes[..., 0])
    courses = _courses(ensemble, changes)
    courses["direct"] = courses["name"].isin(_direct_targets(result, list(held))).astype(int)
    record = record_of(given, result, {"held": held}, draws=ensemble.draws, seed=seed, notes=notes)
    prediction = Prediction(courses, record, origin)
    if out is not None:
        prediction.save(out, force=force)
    return prediction


def _courses(ensemble: Ensemble, changes: np.ndarray) -> pd.DataFrame:
    """Give a row for each variable and node, in the user's units."""
    variables, nodes = ensemble.variables, ensemble.problem.time_grid.nodes
    centre, scale = variables["centre"].to_numpy(), variables["scale"].to_numpy()
    found, baseline = summarise(changes, scale), ensemble.levels.mean(axis=0) * scale + centre
    columns = {"baseline": baseline, "predicted": baseline + found["change"], **found}
    columns["effect"] = verdicts(found)
    table = variables[["kind"]].rename_axis("name").reset_index()
    table = table.merge(nodes[["condition", "branch", "time"]], how="cross")
    return table.assign(**{name: values.T.ravel() for name, values in columns.items()})


def _note_unknown_directions(result: Result, held: list[str]) -> None:
    if (links := result.run.checked.reactions) is not None:
        own = links[links["source"].isin(held) & (links["sign"] == 0)]
        for source, targets in own.groupby("source")["target"]:
            warn(
                f"The reactions do not say whether {source} raises or lowers "
                f"{listing(targets.unique())}. The data may show only feedback, so the bands allow "
                "both. If you know, infer with a column 'sign' in --reactions."
            )


def _direct_targets(result: Result, held: list[str]) -> set[str]:
    """Name the likely targets of what is held, and the metabolites of its reactions."""
    edges, reactions = result.network.threshold(LIKELY).edges, result.run.checked.reactions
    links = pd.concat([edges, reactions])
    sources = {*held, *(name.removesuffix(" activity") for name in held)}
    return set(links.loc[links["source"].isin(sources), "target"])

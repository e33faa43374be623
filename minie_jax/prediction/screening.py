"""Trying every regulator, and ranking what each would do: the function behind `predict --all`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from minie_jax.prediction.bands import CLEAR, LIKELY, band, summarise, verdicts
from minie_jax.prediction.ensemble import Ensemble, Hold, predictable
from minie_jax.prediction.interventions import Interventions
from minie_jax.prediction.origin import Origin, record_of
from minie_jax.prediction.ranking import FILES, Screen
from minie_jax.prediction.variables import activity_of, describe_variables
from minie_jax.problem.informed import ACTIVITY
from minie_jax.run.result import Result
from omicnets.errors import InputError, require_seed
from omicnets.io.files import PathLike
from omicnets.names import match_name
from omicnets.runs.notes import keep_notes, note

_DRAWS = 100
_UNDECIDED = (0.1, 0.9)  # the probabilities of an edge that is worth an experiment
_NOISE = 0.1  # of a measured change, as a share of the gene's spread


class Trial(NamedTuple):
    """One intervention of the screen."""

    name: str
    kind: str
    action: str
    holds: list[Hold]


def screen(
    result: Result | PathLike,
    *,
    toward: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Screen:
    """Lower and raise every regulator in turn, and rank those experiments.

    Parameters
    ----------
    result
        A result of `infer`, or its folder.
    toward
        A condition, such as the control. The experiments are then ranked by how far they would
        move each other condition to it, and otherwise by how well they tell rival regulators apart.
    out, force
        A folder to save the screen in, and whether it may replace another.

    Returns
    -------
    Screen
        Its `ranking` has a row for each experiment and series, and its `effects` the clear changes.

    Examples
    --------
    >>> screen("results/demo", toward="M1_supplied", quiet=True).ranking["condition"].unique()[0]
    'M2_supplied'
    """
    given, seed = result, require_seed(seed)
    result = predictable(given)
    nodes, conditions = result.problem.time_grid.nodes, result.problem.course.conditions
    if toward is not None:
        toward = match_name(str(toward).strip(), conditions, what="condition", origin="--toward")
        if nodes["condition"].nunique() < 2:
            raise InputError(f"--toward needs another condition to move, and {toward} is alone.")
    origin = Origin.of(result, "all", toward, seed)
    if out is not None:
        origin.folder(out, FILES, force=force)
    with keep_notes(quiet=quiet) as notes:
        variables = describe_variables(result.problem)
        ensemble = Ensemble(result, variables, [], _DRAWS, seed)
        goal = None if toward is None else _course_of(toward, ensemble)
        trials = _trials(result, Interventions(result, variables), ensemble, goal)
        note(f"Trying {len(trials):,} interventions, each under {ensemble.draws} draws.")
        ends = _ends(nodes, toward)
        judge = _Judge(result, ensemble, trials, ends, goal)
        blocks = ensemble.respond([trial.holds for trial in trials], ends.index.to_numpy(), judge)
    ranking, effects = (pd.concat(part, ignore_index=True) for part in zip(*blocks, strict=True))
    order = ["bits", "changed"] if toward is None else ["restored", "bits"]
    ranking = ranking.sort_values(order, ascending=False, kind="stable", ignore_index=True)
    record = record_of(
        given, result, {"toward": toward}, draws=ensemble.draws, seed=seed, notes=notes
    )
    found = Screen(ranking, effects, record, origin)
    if out is not None:
        found.save(out, force=force)
    return found


def _ends(nodes: pd.DataFrame, toward: str | None) -> pd.DataFrame:
    """Give each series' last node, or its last while the condition to move to was still sampled."""
    is_goal = nodes["condition"] == toward
    is_late = nodes["time"] > nodes["time"][is_goal].max()
    ends = nodes[~is_goal & ~is_late].groupby("series").tail(1)
    if ends.empty:
        raise InputError(f"--toward: {toward} ends before any other condition starts.")
    if is_late.any():
        note(f"{toward} ends at {nodes['time'][is_goal].max():g}, so all is judged by that time.")
    return ends


def _course_of(condition: str, ensemble: Ensemble) -> np.ndarray:
    """Give a condition's levels at the time of every node, as draws by nodes by variables."""
    nodes = ensemble.problem.time_grid.nodes
    branches = nodes[nodes["condition"] == condition].groupby("series")["time"]
    weights = np.zeros((len(nodes), len(nodes)))
    for _, times in branches:
        for node in times.index:
            weights[:, node] = np.interp(nodes["time"], times, times.index == node) / len(branches)
    return weights @ ensemble.levels


def _trials(
    result: Result, ways: Interventions, ensemble: Ensemble, goal: np.ndarray | None
) -> list[Trial]:
    variables, candidates = ensemble.variables, result.problem.candidates
    reactions = result.run.checked.reactions
    enzymes = set() if reactions is None else set(reactions["source"])
    sources = {g: "gene" for g in result.problem.course.genes if g in enzymes} | candidates.sources
    gaps = None
    if goal is not None:
        gaps = pd.DataFrame((goal - ensemble.levels).mean(axis=0), columns=variables.index)
        gaps *= variables["scale"]
    trials = []
    for name, kind in sources.items():
        actions = {}
        if kind in ("gene", ACTIVITY):
            actions = {"knock out": ways.knockout(name), "overexpress": ways.overexpression(name)}
        elif kind == "metabolite":
            actions = {
                f"hold at its {end}": [Hold(name, end, shift=variables.at[name, end])]
                for end in ("lowest", "highest")
            }
        # Undoing the perturbation itself is no finding.
        if gaps is not None and actions:
            held = gaps.columns.intersection([name, activity_of(name)])
            actions["restore"] = [Hold(own, "restored", 1, gaps[own].to_numpy()) for own in held]
        kind = "gene" if kind == ACTIVITY else kind
        trials += [Trial(name, kind, action, holds) for action, holds in actions.items()]
    if not trials:
        raise InputError("This run has no gene or metabolite that may regulate another.")
    return trials


class _Judge:
    """Turns a block of changes into rows of the ranking and of the effects."""

    def __init__(
        self,
        result: Result,
        ensemble: Ensemble,
        trials: list[Trial],
        ends: pd.DataFrame,
        goal: np.ndarray | None,
    ) -> None:
        self._ensemble, self._trials = ensemble, trials
        self._series = ends[["condition", "branch", "time"]].reset_index(drop=True)
        self._gap = None if goal is None else (goal - ensemble.levels)[:, ends.index]
        self._genes = pd.Index(result.problem.course.genes)
        edges = result.network.threshold(_UNDECIDED[0]).edges
        self._rivals = edges.groupby("target")["source"].agg(list).to_dict()
        undecided = edges[edges["score"] <= _UNDECIDED[1]]
        self._undecided = undecided.groupby("source")["target"].agg(list).to_dict()

    def __call__(self, numbers: range, changes: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        variables, trials = self._ensemble.variables, [self._trials[n] for n in numbers]
        names = [{hold.name for hold in trial.holds} for trial in trials]
        is_free = np.transpose([~variables.index.isin(own) for own in names])
        is_free &= variables[["kind"]].isin(["gene", "metabolite"]).to_numpy()
        asked = pd.DataFrame([trial[:3] for trial in trials], columns=["name", "kind", "action"])
        rows = self._series.merge(asked, how="cross")[[*asked, *self._series]]

        # Only what moves one way in most draws is worth sorting for its band.
        series, target, trial = np.nonzero((abs(np.sign(changes).mean(axis=0)) > LIKELY) & is_free)
        found = summarise(changes[:, series, target, trial], variables["scale"].to_numpy()[target])
        row, is_clear = series * len(trials) + trial, np.isin(verdicts(found), CLEAR)
        effects = rows.drop(columns="kind").iloc[row]
        effects = effects.assign(target=variables.index[target], **found)[is_clear]
        changed = np.bincount(row[is_clear], minlength=len(rows))

        if self._gap is not None:
            restored = restored_share(self._gap, changes, is_free)
            low, high = band(restored).reshape(2, -1)
            rows = rows.assign(restored=np.median(restored, axis=0).ravel(), low=low, high=high)
        tests = [self._test(trial, changes[..., at]) for at, trial in enumerate(trials)]
        bits, settles = (np.transpose(part).ravel() for part in zip(*tests, strict=True))
        return rows.assign(changed=changed, bits=bits, settles=settles), effects

    def _test(self, trial: Trial, changes: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Give what each series would tell of the name's undecided edges, and the best of them."""
        if not (targets := self._undecided.get(trial.name)):
            return np.zeros(len(self._series)), [""] * len(self._series)
        genes = self._genes.get_indexer(targets)
        held = self._ensemble.variables.index.get_indexer([hold.name for hold in trial.holds])
        has_edge = np.isin(self._ensemble.parents[:, :, genes], held).any(axis=1)
        bits, settles = information(has_edge[:, None], changes[:, :, genes]), []
        for target in np.take(targets, bits.argmax(axis=1)):
            rivals = [name for name in self._rivals[target] if name != trial.name][:2]
            settles.append(f"{' or '.join([trial.name, *(rivals or ['nothing'])])} -> {target}")
        return bits.sum(axis=1), settles


def restored_share(gap: np.ndarray, changes: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Give the share of the squared distance to the goal that is closed, by all that is not held.

    The `gap` is draws by series by variables, and the others have interventions on a last axis.
    """
    changes, gap = changes * is_free, gap.astype(changes.dtype)
    closed = 2 * np.einsum("dsv,dsvk->dsk", gap, changes) - (changes**2).sum(axis=2)
    return closed / np.maximum(gap**2 @ is_free, 1e-12)


def information(has_edge: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Give the bits that a measured change would tell of an edge, over a first axis of draws.

    The change is taken as normal with and without the edge. No more can be learned than is unknown.
    """
    share, whole = has_edge.mean(axis=0), changes.var(axis=0) + _NOISE**2
    left = 0
    for side, weight in [(has_edge, share), (~has_edge, 1 - share)]:
        count = np.maximum(side.sum(axis=0), 1)
        mean = (side * changes).sum(axis=0) / count
        left += weight * np.log2((side * (changes - mean) ** 2).sum(axis=0) / count + _NOISE**2)
    unknown = (entr(share) + entr(1 - share)) / np.log(2)
    return np.clip((np.log2(whole) - left) / 2, 0, unknown)

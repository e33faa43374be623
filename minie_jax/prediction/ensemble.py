"""Draws of a result's equations, and their responses to any number of interventions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import pandas as pd

from minie_jax.model.edges import Wiring
from minie_jax.model.parameters import Named
from minie_jax.prediction.dynamics import Draw, draw_dynamics
from minie_jax.prediction.extrapolation import draw_beyond, draw_reach
from minie_jax.prediction.pathways import Metabolism
from minie_jax.prediction.response import Holds, Pathways, Scenario, Setting, Timetable, respond
from minie_jax.prediction.rewiring import rewired
from minie_jax.prediction.variables import activities, unmodelled_levels
from minie_jax.problem.informed import ACTIVITY
from minie_jax.run.result import Result, load
from omicnets.compute.devices import memory_budget, on_cpu, worker_count, workers
from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.runs.notes import warn
from omicnets.runs.progress import progress

_FEWEST_STATES = 20
_STEPS = 64  # over the longest series, at least
_INTERVENTIONS_IN_A_CPU_CACHE = 32
_BYTES_A_GENE = 200  # of the solver's working arrays, for one intervention and draw


@dataclass(frozen=True)
class Hold:
    """A name's level becomes gain · its fitted level + shift, in the user's units."""

    name: str
    words: str
    gain: float = 0.0
    shift: Any = 0.0  # one number, or one for each node


def predictable(result: Result | PathLike) -> Result:
    """Load a result, and refuse one whose dynamics cannot be solved."""
    result = result if isinstance(result, Result) else load(result)
    if result.run.schedule.sampler != "collapsed":
        raise InputError("Predictions rest on the default model. Infer without --preset paper.")
    if result.run.choices.get("terms") and not result.problem.checked.extensions.terms:
        raise InputError(
            "This run has covariance terms of your own, whose code a folder does not keep. Repeat "
            "its call of infer with the same out=, which samples nothing, and predict from that."
        )
    return result


class Ensemble:
    """`variables` are those that it solves for. Levels and changes are in the model's units."""

    def __init__(
        self, result: Result, variables: pd.DataFrame, held: Sequence[str], draws: int, seed: int
    ) -> None:
        """Take about so many draws. An enzyme that is not modelled changes only if it is `held`."""
        self.problem = problem = result.problem
        random, others = np.random.default_rng(seed), unmodelled_levels(problem)
        self.variables = solved = variables.drop(index=others.columns.difference(list(held)))
        with workers(1):
            nodes, thinned = result.chains.states.get("node"), _thinned(result, draws, seed, random)
            dynamics = jax.tree.map(np.concatenate, draw_dynamics(problem.model, nodes, thinned))
        self.draws = count = len(dynamics.lag)
        if (states := result.draws["lag"].size) < _FEWEST_STATES:
            warn(f"The bands rest on only {states} states of the chains. Infer with more --chains.")
        added = solved.iloc[dynamics.levels.shape[-1] :]
        others = ((others[added.index] - added["centre"]) / added["scale"]).to_numpy(float)
        self.levels = np.dstack([dynamics.levels, np.broadcast_to(others, (count, *others.shape))])
        self.parents = dynamics.parents  # (draw, slot, gene)

        metabolism = Metabolism(problem, variables, solved.index)
        drawn = zip(*metabolism.draws(count, random), strict=True)
        within, outside, self._responses = (np.array(part, np.float32) for part in drawn)
        reach = draw_reach(random, count)
        scenarios = Scenario(
            dynamics._replace(levels=self.levels),
            draw_beyond(random, reach, dynamics.sensitivity.shape[1:]),
            Pathways(within, outside, draw_beyond(random, reach, (within.shape[2], 1))),
        )
        kinds = solved["kind"].iloc[len(problem.course.genes) + within.shape[1] :]
        leaders, following = np.zeros(len(kinds), int), np.zeros(len(kinds))
        leaders[kinds == ACTIVITY], following[kinds == ACTIVITY] = activities(problem)[1:]
        limits = solved[["off", "floor", "ceiling"]].sub(solved["centre"], axis=0)
        off, floor, ceiling = limits.div(solved["scale"], axis=0).to_numpy().T
        setting = Setting(
            off,
            floor,
            ceiling,
            problem.regulators.knocked_out.T,
            leaders,
            following,
            metabolism.enzymes,
        )
        self._setting, self._scenarios = _on_device((setting, scenarios))

    def respond[Found](
        self,
        interventions: Sequence[Sequence[Hold]],
        nodes: np.ndarray,
        summarise: Callable[[range, np.ndarray], Found],
    ) -> list[Found]:
        """Solve the series of these nodes, for a block of the interventions at a time.

        `summarise` gets their numbers, and their changes as draws by nodes by variables by them.
        """
        timetable, count = _on_device(self._timetable(nodes)), len(interventions)
        each = (
            _BYTES_A_GENE * len(self.variables)
            + 4 * self.levels[:, : len(nodes)].size // self.draws
        )
        most = _INTERVENTIONS_IN_A_CPU_CACHE if on_cpu() else 2**28 // (self.draws * each) + 1
        size, width = min(count, most), max(map(len, interventions))
        block = max(1, memory_budget() // (each * size))

        def solve(first: int) -> Found:
            numbers = range(first, min(first + size, count))
            holds = self._holds(interventions[first : first + size], width, size)
            holds, spreads = _on_device((holds, self._spreads(holds.variable)))
            with jax.enable_x64(False), jax.default_matmul_precision("highest"):
                given = self._setting, timetable, holds, self._scenarios, spreads
                changes = respond(*given, kept=len(nodes), block=block)
            found = summarise(numbers, np.asarray(changes)[..., : len(numbers)])
            advance(numbers.stop)
            return found

        with workers(worker_count()) as side_by_side, progress("Solving", count) as advance:
            return side_by_side(solve, range(0, count, size))

    def _timetable(self, nodes: np.ndarray) -> Timetable:
        time_grid = self.problem.time_grid
        series, start = time_grid.series[time_grid.start], time_grid.start
        around = (np.arange(len(start))[:, None] + [-1, 0, 1]).clip(0, len(start) - 1)
        around = np.where(series[around] == series[:, None], around, around[:, [1]])
        length = np.diff(time_grid.model_time)[start]
        places = pd.Index(nodes).get_indexer(np.r_[start, start + 1]).reshape(2, -1).T
        places[around[:, 0] != around[:, 1], 0] = -1  # the interval before has kept it
        whole = Timetable(start, around, length, np.ceil(length * _STEPS).astype(int), places)
        return Timetable(*(part[np.isin(series, time_grid.series[nodes])] for part in whole))

    def _holds(self, interventions: Sequence[Sequence[Hold]], width: int, size: int) -> Holds:
        variables, shape = self.variables, (width, size)
        holds = Holds(np.full(shape, -1), np.zeros(shape), np.zeros((self.levels.shape[1], *shape)))
        for number, intervention in enumerate(interventions):
            for at, hold in enumerate(intervention):
                centre, scale = (variables.at[hold.name, part] for part in ("centre", "scale"))
                holds.variable[at, number] = variables.index.get_loc(hold.name)
                holds.gain[at, number] = hold.gain - 1
                holds.shift[:, at, number] = ((hold.gain - 1) * centre + hold.shift) / scale
        return holds

    def _spreads(self, variable: np.ndarray) -> np.ndarray:
        """Carry a forced change of some metabolites down the pathways to the others."""
        count, place = self._responses.shape[1], variable - len(self.problem.course.genes)
        spreads = np.zeros((self.draws, len(variable), count, variable.shape[1]), np.float32)
        for number, own in enumerate(place.T):
            if len(at := np.flatnonzero((own >= 0) & (own < count))):
                pushed = self._responses[:, :, own[at]]
                spreads[..., number][:, at] = (pushed @ np.linalg.pinv(pushed[:, own[at]])).mT
        return spreads


def _on_device(arrays: Any) -> Any:
    """Give single precision, which is far finer than any band, whatever the caller's setting."""
    single = {"f": np.float32, "i": np.int32, "b": bool}
    return jax.device_put(jax.tree.map(lambda each: each.astype(single[each.dtype.kind]), arrays))


def _thinned(result: Result, most: int, seed: int, random: np.random.Generator) -> Draw:
    """Take as many draws from each chain, evenly spaced up to its last.

    A short run's states serve several times, since f and what lies beyond it are drawn afresh.
    """
    chains, kept = result.draws["lag"].shape
    count = math.ceil(most / chains)
    chosen = (kept - 1) - np.arange(count) * kept // count
    draws: dict[str, Any] = {
        name: values[:, chosen].astype(float if values.dtype.kind == "f" else values.dtype)
        for name, values in result.draws.items()
    }
    scores, signs = result.by_chain.mean(axis=0), result.chains.posterior.signs()
    if result.combined is not None:
        scores, signs, _ = result.combined.among(list(result.problem.candidates.sources))
    draws |= rewired(draws, scores, signs, random)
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

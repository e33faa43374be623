"""Reading what the user wants to try."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from minie_jax.prediction.response import Intervention
from minie_jax.problem.assemble import Problem
from minie_jax.problem.informed import ACTIVITY, ACTIVITY_UNIT
from omicnets.errors import InputError
from omicnets.names import match_name
from omicnets.preprocess.blocks import group_means
from omicnets.runs.notes import warn

_FOLD = re.compile(r"[x×]\s*(.+)|(.+?)\s*[x×]", re.I)
_NOISE_BELOW_ZERO = 0.2


@dataclass(frozen=True)
class Experiment:
    """An intervention, with the words for it."""

    intervention: Intervention
    described: dict[str, str]  # by the name that is held


def describe_variables(problem: Problem) -> pd.DataFrame:
    """Give the kind of every variable but time, its units, and its range."""
    course, scaling = problem.course, problem.fit.scaling
    lowest = scaling.lowest * scaling.scale + scaling.centre
    parts: list[tuple] = [
        (course.genes, "gene", scaling.centre, scaling.scale, lowest, course.values)
    ]
    if problem.mapping is not None:
        measured = problem.mapping.measured
        values = measured.samples.to_numpy()
        lowest = np.nanmin(values, axis=0)
        parts.append((measured.names, "metabolite", measured.centre, measured.span, lowest, values))
    if not course.perturbations.empty:
        values, names = course.perturbations.to_numpy(), list(course.perturbations)
        centre, span = problem.time_grid.at_nodes(values).mean(axis=0), np.ptp(values, axis=0)
        parts.append((names, "perturbation", centre, span, values.min(axis=0), values))
    if regulators := problem.candidates.of_kind(ACTIVITY):
        values, names = ACTIVITY_UNIT * _activities(problem)[0], list(map(_activity_of, regulators))
        parts.append((names, ACTIVITY, 0.0, ACTIVITY_UNIT, values.min(axis=0), values))
    return pd.concat(
        pd.DataFrame(
            {"kind": kind, "centre": centre, "scale": scale, "lowest": lowest}, names
        ).assign(highest=np.nanmax(values, axis=0))
        for names, kind, centre, scale, lowest, values in parts
    )


def _activity_of(regulator: str) -> str:
    return f"{regulator} activity"


def _activities(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Give the activities at the nodes, and how the genes move all the sources that are no genes.

    An activity is read from its targets, but they do not cause it. It follows its regulator's
    mRNA, as far as the two rise together.
    """
    regulators, gamma = problem.candidates.of_kind(ACTIVITY), problem.fit.gamma.copy()
    rows = np.arange(len(gamma))[-1 - len(regulators) : -1]
    genes = group_means(
        problem.expression.filled, np.unique(problem.time_grid.node, return_inverse=True)[1]
    )
    levels, centred = genes @ gamma[rows].T, genes - genes.mean(axis=0)
    gamma[rows] = 0
    for row, level, gene in zip(
        rows, levels.T, pd.Index(problem.course.genes).get_indexer(regulators), strict=True
    ):
        if gene >= 0:
            own = centred[:, gene]
            gamma[row, gene] = max(own @ level, 0) / max(own @ own, 1e-12)
    return levels, gamma


def read_experiment(
    problem: Problem,
    variables: pd.DataFrame,
    knockout: Iterable[str],
    overexpress: Iterable[str],
    levels: Mapping[str, float | str],
) -> Experiment:
    """Check the names and levels, and put them in the model's units."""
    genes, holds, knowledge = problem.course.genes, [], problem.checked.knowledge
    known = list(dict.fromkeys([*genes, *problem.candidates.of_kind(ACTIVITY)]))
    oriented = {*genes, *(knowledge.signed if knowledge else ())}
    for option, names, end, words in [
        ("--knockout", knockout, "lowest", "knocked out"),
        ("--overexpress", overexpress, "highest", "overexpressed"),
    ]:
        for given in names:
            gene = match_name(given.strip(), known, what="modelled gene", origin=option)
            if _activity_of(gene) in variables.index and gene not in oriented:
                warn(f"No edge of {gene} has a known sign. It is taken to activate most targets.")
            ways = {gene: words, _activity_of(gene): f"at its {end}"}
            holds += [
                (name, 0.0, variables.loc[name, end], way)
                for name, way in ways.items()
                if name in variables.index
            ]
    for given, level in levels.items():
        name = match_name(given.strip(), list(variables.index), what="name", origin="--set")
        holds.append((name, *_read_level(name, str(level).strip(), variables.loc[name])))
    if not holds:
        raise InputError("Say what to try, with --knockout, --overexpress or --set.")
    table = pd.DataFrame(holds, columns=["name", "gain", "level", "words"]).drop_duplicates()
    if (twice := table["name"].duplicated()).any():
        raise InputError(f"{table['name'][twice].iloc[0]} is held in two ways. Choose one.")
    table = table.set_index("name").reindex(variables.index)
    gain, level = table["gain"].fillna(1), table["level"].fillna(0)
    shift = ((gain - 1) * variables["centre"] + level) / variables["scale"]
    # Time is the last of the model's sources.
    held = np.append(table["gain"].notna(), False)
    spread = _spread(problem, held[len(genes) :])
    # Amounts stop at zero, or at as far below it as noise has taken them.
    is_amount = variables["lowest"] > -_NOISE_BELOW_ZERO * variables["scale"]
    floor = (variables["lowest"].clip(upper=0) - variables["centre"]) / variables["scale"]
    floor = np.append(floor.where(is_amount, -np.inf), -np.inf)
    gain, shift, gamma = np.append(gain, 1), np.append(shift, 0), _activities(problem)[1]
    intervention = Intervention(held, gain, shift, floor, spread, gamma)
    return Experiment(intervention, table["words"].dropna().to_dict())


def _read_level(name: str, text: str, variable: pd.Series) -> tuple[float, float, str]:
    """Give a gain and a level, and the words for them."""
    fold = _FOLD.fullmatch(text)
    number = float(pd.to_numeric(fold[1] or fold[2] if fold else text, errors="coerce"))
    if not np.isfinite(number):
        raise InputError(f"--set: {name} is {text!r}. Give a level such as 1.5, or a fold: 2x.")
    if fold and (variable["kind"] == "gene" or variable["lowest"] < 0 or number < 0):
        raise InputError(
            f"--set: a fold is for amounts of a metabolite, and not for logs. Give {name} a "
            f"level: it was measured from {variable['lowest']:.3g} to {variable['highest']:.3g}."
        )
    if (
        not variable["lowest"]
        <= number * (variable["centre"] if fold else 1)
        <= variable["highest"]
    ):
        warn(
            f"{name} was measured from {variable['lowest']:.3g} to {variable['highest']:.3g}. "
            "Beyond that its effects are extrapolated, so trust their direction and not their size."
        )
    return (number, 0.0, f"times {number:g}") if fold else (0.0, number, f"held at {number:g}")


def _spread(problem: Problem, held: np.ndarray) -> np.ndarray:
    """Carry a forced change of some metabolites down the pathways to the others."""
    response, spread = np.eye(len(held)), np.zeros((len(held), len(held)))
    if problem.mapping is not None:
        count = len(problem.mapping.response)
        response[:count, :count] = problem.mapping.response
    spread[:, held] = response[:, held] @ np.linalg.pinv(response[np.ix_(held, held)])
    return spread

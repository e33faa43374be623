"""Reading what the user wants to try."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from minie_jax.prediction.ensemble import Hold
from minie_jax.prediction.variables import (
    LOG_RATIO_FALL,
    activity_of,
    has_zero,
    unmodelled_levels,
)
from minie_jax.problem.informed import ACTIVITY
from minie_jax.run.summary import Summary
from omicnets.errors import InputError
from omicnets.names import match_name
from omicnets.runs.notes import note, warn

_FOLD = re.compile(r"[x×]\s*(.+)|(.+?)\s*[x×]", re.I)
_FURTHEST = 1e6  # in ranges; every response has levelled off long before


class Interventions:
    """The ways to hold a run's genes. A regulator's activity, if it has one, goes with its gene."""

    def __init__(self, result: Summary, variables: pd.DataFrame) -> None:
        """Take a result and its `describe_variables`."""
        self._result, self._variables = result, variables
        self._has_zero = has_zero(result.problem.course.values)

    def knockout(self, gene: str) -> list[Hold]:
        """Hold a gene at no expression, and its activity at its lowest."""
        words = "knocked out"
        if not self._has_zero:
            words += f" (at least {LOG_RATIO_FALL:g} under its mean, as the scale has no zero)"
        return self._at(gene, "off", words, "at its lowest")

    def overexpression(self, gene: str) -> list[Hold]:
        """Hold a gene and its activity at their highest measured levels."""
        return self._at(gene, "highest", "overexpressed", "at its highest")

    def knockdown(self, gene: str, fraction: float) -> list[Hold]:
        """Leave a fraction of a gene's own course, and of its activity above the lowest."""
        if fraction == 0:
            return self.knockout(gene)
        words, problem = f"knocked down to {fraction:g} of its level", self._result.problem
        holds = [
            Hold(hold.name, words, fraction, (1 - fraction) * hold.shift)
            for hold in self.knockout(gene)
        ]
        if holds[0].name == gene and not self._has_zero:
            fall = min(-np.log2(fraction), LOG_RATIO_FALL)
            holds[0] = Hold(gene, f"{words} (by {fall:.3g}, taking the scale as log2)", 1, -fall)
        elif holds[0].name == gene and problem.course.scale != "as-is":
            fitted = self._result.trajectories
            level = (fitted if gene in fitted else unmodelled_levels(problem))[gene].to_numpy()
            left = np.log1p(fraction * np.expm1(level.clip(0)))
            holds[0] = Hold(gene, words, 1, left - level.clip(0))
        return holds

    def _at(self, gene: str, end: str, of_gene: str, of_activity: str) -> list[Hold]:
        return [
            Hold(name, words, 0, self._variables.at[name, end])
            for name, words in [(gene, of_gene), (activity_of(gene), of_activity)]
            if name in self._variables.index
        ]

    def read(
        self,
        knockout: Iterable[str],
        knockdown: Mapping[str, float | str],
        overexpress: Iterable[str],
        levels: Mapping[str, float | str],
    ) -> list[Hold]:
        """Check the names and levels of one experiment."""
        variables, holds = self._variables, []
        for given in knockout:
            holds += self.knockout(self._gene(given, "--knockout"))
        for given, left in knockdown.items():
            gene = self._gene(given, "--knockdown")
            holds += self.knockdown(gene, _read_fraction(gene, left))
        if holds and self._has_zero and self._result.problem.course.scale == "as-is":
            (warn if knockdown else note)(
                "The expression values are taken as amounts, with 0 as none. If they are logs, "
                "infer with --scale log. If they are log ratios, give a level with --set."
            )
        for given in overexpress:
            holds += self.overexpression(self._gene(given, "--overexpress"))
        for given, level in levels.items():
            name = match_name(given.strip(), list(variables.index), what="name", origin="--set")
            holds.append(_read_level(name, str(level).strip(), variables.loc[name]))
        if not holds:
            raise InputError(
                "Say what to try, with --knockout, --knockdown, --overexpress, --set or --all."
            )
        distinct = {(hold.name, hold.words): hold for hold in holds}
        names = pd.Index([name for name, _ in distinct])
        if names.has_duplicates:
            raise InputError(f"{names[names.duplicated()][0]} is held in two ways. Choose one.")
        return list(distinct.values())

    def _gene(self, given: str, option: str) -> str:
        problem, kinds = self._result.problem, self._variables["kind"]
        genes, knowledge = list(kinds.index[kinds == "gene"]), problem.checked.knowledge
        known = list(dict.fromkeys([*genes, *problem.candidates.of_kind(ACTIVITY)]))
        gene = match_name(given.strip(), known, what="modelled gene", origin=option)
        oriented = {*genes, *(knowledge.signed if knowledge else ())}
        if gene not in oriented:
            warn(f"No edge of {gene} has a known sign. It is taken to activate most targets.")
        if gene not in problem.candidates.sources:
            warn(
                f"{gene} was no candidate regulator in this run, so it can act only as an enzyme. "
                "To learn its targets, infer with it among the genes and the --regulators."
            )
        return gene


def _read_fraction(gene: str, given: float | str) -> float:
    fraction = float(pd.to_numeric(str(given).strip(), errors="coerce"))
    if not 0 <= fraction <= 1:
        raise InputError(
            f"--knockdown: {gene} is {given!r}. Give the fraction that is left, from 0 to 1: "
            f"a knock-down by 80% is {gene}=0.2."
        )
    return fraction


def _read_level(name: str, text: str, variable: pd.Series) -> Hold:
    fold = _FOLD.fullmatch(text)
    number = float(pd.to_numeric(fold[1] or fold[2] if fold else text, errors="coerce"))
    measured = f"measured from {variable['lowest']:.3g} to {variable['highest']:.3g}"
    if not np.isfinite(number):
        raise InputError(f"--set: {name} is {text!r}. Give a level such as 1.5, or a fold: 2x.")
    if fold and (variable["kind"] == "gene" or variable["floor"] < 0 or number < 0):
        raise InputError(
            f"--set: a fold is for amounts of a metabolite, and not for logs. Give {name} a "
            f"level: it was {measured}."
        )
    level = number * (variable["centre"] if fold else 1)
    if abs(level - variable["centre"]) > _FURTHEST * variable["scale"]:
        raise InputError(f"--set: {name} was {measured}, and {text} is too far from that to solve.")
    if not variable["lowest"] <= level <= variable["highest"]:
        warn(f"{name} was {measured}. Beyond that its effects are extrapolated, in wider bands.")
    if fold:
        return Hold(name, f"times {number:g}", gain=number)
    return Hold(name, f"held at {number:g}", shift=number)

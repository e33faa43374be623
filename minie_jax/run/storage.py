"""The two archives of a result folder, in the format that docs/formats.md states.

The names here are the format's. A class may gain or rename fields freely, but a change to what is
written needs a new format number, and a migration such as `format_1`.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from minie_jax.chains.checkpoint import Checkpoint
from minie_jax.chains.posterior import Posterior
from minie_jax.chains.schedule import Schedule
from minie_jax.metabolism.links import Links
from minie_jax.metabolism.mapping import Mapping
from minie_jax.metabolism.measurements import Metabolites
from minie_jax.model.regulators import GammaDraws
from minie_jax.options import Options
from minie_jax.problem import hyperparameters
from minie_jax.problem.assemble import Problem, assemble
from minie_jax.problem.edge_prior import Candidates
from minie_jax.problem.expression import Scaling
from minie_jax.problem.fit import Fit
from minie_jax.problem.inputs import CheckedInputs
from minie_jax.problem.time_grid import TimeGrid
from minie_jax.run import format_1
from minie_jax.run.plan import Run
from omicnets.errors import InputError
from omicnets.knowledge.activities import Activities
from omicnets.knowledge.learning import Knowledge
from omicnets.knowledge.self_check import SelfCheck
from omicnets.runs.archives import read_archive, read_plain_values, write_archive
from omicnets.runs.notes import Note
from omicnets.timecourse.course import TimeCourse

CHECKPOINT, STUDY = "checkpoint.npz", "study.npz"
_FORMAT = 4
_ENTRIES = {
    "run": "identity model choices inputs",
    "schedule": "seed chains warmup samples sampler shard shards budget",
    "expression": "values genes samples condition time time_unit pseudotime branches "
    "perturbations scale set_aside design_columns other_genes",
    "time_grid": "mode steps sample node options",
    "candidates": "sources listed probability stated",
    "knowledge": "sources judged is_known signs signed base parts activities through_activity "
    "profiles groups check",
    "scaling": "centre scale lowest zero_weights",
    "mapping": "gamma mapped followed rest fit",
    "links": "weights probability unexplained",
    "gamma_draws": "deviations anchor",
    "chains": "sampler step by_rule parameters states",
    "sums": "node_time samples waiting failures batch inclusion moment squares sign accepted "
    "cell_time kept",
}


def _part(name: str, holder: object) -> dict[str, Any]:
    return {name: {entry: getattr(holder, entry) for entry in _ENTRIES[name].split()}}


def write_study(path: Path, run: Run, fit: Fit | None = None) -> None:
    """Write a run's settings and checked inputs, and what was fitted to them if it has started."""
    checked = run.checked
    record = {
        "format": _FORMAT,
        **_part("run", run),
        "notes": run.notes,
        **_part("schedule", run.schedule),
        "options": asdict(checked.options),
        "hyperparameters": asdict(checked.hyper),
        **_part("expression", checked.course),
        **_part("time_grid", checked.time_grid),
        "nodes": {name: column.to_numpy() for name, column in checked.time_grid.nodes.items()},
        **_part("candidates", checked.candidates),
        "metabolites": None if checked.metabolites is None else checked.metabolites.samples,
        "reactions": checked.reactions,
        "matches": checked.matches,
        "knockouts": checked.knockouts,
    }
    if checked.knowledge is not None:
        record |= _part("knowledge", checked.knowledge)
    if fit is not None:
        record |= _part("scaling", fit.scaling)
        record["other_sources"] = {"gamma": fit.gamma, "offset": fit.offset}
        optional = {
            "mapping": fit.mapping,
            "links": fit.mapping and fit.mapping.links,
            "gamma_draws": fit.gamma_draws,
        }
        for name, holder in optional.items():
            record |= {} if holder is None else _part(name, holder)
    write_archive(path, record)


def read_study(path: Path) -> tuple[Run, Problem]:
    """Read them back. Only where the archive has no fit is one made."""
    stored = _read(path, format_1.study)
    metabolites = None if stored["metabolites"] is None else Metabolites(stored["metabolites"])
    listed = stored["candidates"]["listed"]
    checked = CheckedInputs(
        course=TimeCourse(**stored["expression"], sheet=None),
        time_grid=TimeGrid(**stored["time_grid"], nodes=pd.DataFrame(stored["nodes"])),
        candidates=Candidates(**{"stated": np.zeros_like(listed)} | stored["candidates"]),
        metabolites=metabolites,
        reactions=_reactions(stored["reactions"]),
        matches=stored["matches"],
        knockouts=stored["knockouts"],
        options=Options(**{"causal_mapping": False} | stored["options"]),
        hyper=hyperparameters.from_record(stored["hyperparameters"]),
        knowledge=_knowledge(stored["knowledge"]) if "knowledge" in stored else None,
    )
    notes = [Note(**entry) for entry in stored["notes"]]
    run = Run(checked, Schedule(**stored["schedule"]), notes=notes, **stored["run"])
    if "scaling" not in stored:
        return run, assemble(checked)
    mapping = links = None
    if metabolites is not None:
        if "links" in stored:
            links = Links(checked.reactions, metabolites.names, **stored["links"])
        tables = {name: stored["mapping"][name] for name in _ENTRIES["mapping"].split()}
        tables["fit"] = tables["fit"].astype({"inputs": int})
        mapping = Mapping(metabolites, **tables, links=links)
    draws = GammaDraws(**stored["gamma_draws"]) if "gamma_draws" in stored else None
    fit = Fit(Scaling(**stored["scaling"]), mapping, **stored["other_sources"], gamma_draws=draws)
    return run, Problem(checked, fit)


def _reactions(stored: pd.DataFrame | None) -> Any:
    """Before format 4 no link had a sign, and each gene was an enzyme by itself."""
    if stored is None:
        return None
    signs = stored["sign"].astype(int) if "sign" in stored else 0
    return stored.assign(sign=signs, enzyme=stored.get("enzyme", stored["source"]))


def _knowledge(stored: dict[str, Any]) -> Knowledge:
    own: dict[str, Any] = {
        "activities": Activities(**stored["activities"]),
        "check": SelfCheck(**stored["check"]),
    }
    return Knowledge(**stored | own)


def write_checkpoint(path: Path, chains: Checkpoint) -> None:
    """Write where the chains stand, and their sums so far."""
    record = {"format": _FORMAT, **_part("chains", chains), **_part("sums", chains.running)}
    write_archive(path, record)


def read_checkpoint(path: Path) -> Checkpoint:
    """Read them back."""
    stored = _read(path, format_1.checkpoint)
    chains = stored["chains"] | {"parameters": tuple(stored["chains"]["parameters"])}
    return Checkpoint(**chains, running=Posterior(**stored["sums"]))


def checkpoint_step(path: Path) -> int:
    """Give the step of a saved checkpoint, or 0 if it is missing, damaged or of an older format."""
    try:
        return read_plain_values(path).get("chains", {}).get("step", 0)
    except InputError:
        return 0


def _read(path: Path, from_format_1: Any) -> dict[str, Any]:
    stored = read_archive(path)
    if stored.get("format", 1) > _FORMAT:
        raise InputError(f"{path} is from a later version of omicnets. Upgrade to it.")
    return stored if "format" in stored else from_format_1(stored)

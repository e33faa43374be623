"""A walk's folder, and the later steps that add their results to it."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, get_args

import numpy as np
import pandas as pd

from midne_jax.analysis.clusters import cluster
from midne_jax.analysis.drugs import rank_drugs
from midne_jax.analysis.embedding import embed
from midne_jax.analysis.enrichment import enrich
from midne_jax.analysis.projection import project
from midne_jax.analysis.signature import signature_file
from midne_jax.options import DIMENSIONS, EPOCHS, Points
from midne_jax.random_walk.result import Walk, read_walk_record
from midne_jax.workflow.folder import REPORT
from midne_jax.workflow.report import SHOWN_STEPS, render_report
from midne_jax.workflow.steps import COMMANDS, STEP_FILES, basis_of, dependants
from omicnets.errors import InputError, listing, require_choice
from omicnets.io.files import PathLike, reading
from omicnets.io.name_lists import read_names
from omicnets.io.orthologues import read_orthologues
from omicnets.io.results import write_table, write_text
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.runs.arrays import open_arrays, write_arrays
from omicnets.runs.folder import ResultFolder
from omicnets.runs.inputs import describe_inputs
from omicnets.runs.locks import locked
from omicnets.runs.notes import keep_notes, note

_TEXT = dict.fromkeys(["node", "drug", "term", "id", "library", "genes", "targets"], str)
_TEXT |= dict.fromkeys(["reason", "group", "paths"], str)


class Study:
    """Each step runs the function of its name, with the same options, and stores the result.

    A step replaces its earlier result, and removes those that were computed from it.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> found = midne_jax.walk({"ppi": chain}, out="chain")
    >>> study = midne_jax.Study("chain")
    >>> study.cluster(clusters=2).equals(study.read("clusters"))
    True
    """

    def __init__(self, folder: PathLike, *, quiet: bool = False, reports: bool = True) -> None:
        """Open the folder of a walk. With `reports`, each step draws the report afresh."""
        self.folder, self.quiet, self.reports = Path(folder), quiet, reports
        self.record = read_walk_record(folder)

    @cached_property
    def walk(self) -> Walk:
        """The walk and its network."""
        return Walk.load(self.folder)

    def has(self, step: str) -> bool:
        """Tell whether the folder holds the result of a step."""
        return step in self.record["steps"] and (self.folder / STEP_FILES[step]).exists()

    def read(self, step: str) -> pd.DataFrame:
        """Read the `embedding`, `projection`, `clusters`, `enrichment` or `drugs`."""
        require_choice("The step", step, tuple(STEP_FILES))
        if not self.has(step):
            command = COMMANDS[step]
            raise InputError(f"{self.folder} has no {step} yet. Run midne {command} on it first.")
        path = self.folder / STEP_FILES[step]
        if step == "embedding":
            with open_arrays(path) as arrays:
                return pd.DataFrame(arrays["vectors"], pd.Index(arrays["nodes"], name="node"))
        with reading(path):
            table = pd.read_csv(
                path, sep="\t", dtype=_TEXT, keep_default_na=False, na_values={"p_value": [""]}
            )
        return table.set_index("node") if "node" in table else table

    def embed(
        self,
        *,
        dimensions: int = DIMENSIONS,
        epochs: int = EPOCHS,
        seed: int = 0,
        force: bool = False,
    ) -> pd.DataFrame:
        """Embed the walk. That takes long, so only `force` replaces one with other settings."""
        options = {"dimensions": dimensions, "epochs": epochs, "seed": seed}
        if self.has("embedding") and not force:
            if self.record["steps"]["embedding"]["settings"] == options:
                return self.read("embedding")
            raise InputError(f"{self.folder} holds another embedding. Add --force to replace it.")
        return self._step(
            "embedding",
            "walk",
            options,
            lambda: embed(self.walk, **options, quiet=self.quiet),
        )

    def project(self, *, on: Points | None = None, **options: Any) -> pd.DataFrame:
        """Map the nodes, by default `on` the embedding if there is one, or else on the walk."""
        require_choice("--on", on, get_args(Points)[:2])
        points = self._points(basis := self._basis("projection", on=on))
        return self._step(
            "projection",
            basis,
            options,
            lambda: self._with_kinds(project(points, **options)),
        )

    def cluster(self, *, on: Points | None = None, **options: Any) -> pd.DataFrame:
        """Cluster the nodes, by default `on` the embedding if there is one, or else on the walk."""
        require_choice("--on", on, get_args(Points))
        points = self._points(basis := self._basis("clusters", on=on))
        return self._step(
            "clusters",
            basis,
            options,
            lambda: self._with_kinds(cluster(points, **options, quiet=self.quiet).to_frame()),
        )

    def enrich(
        self,
        *,
        genes: PathLike | Sequence[str] | None = None,
        column: ColumnRoles = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Enrich the clusters, or else one list of `genes`, among the network's genes."""
        background, listed = self.walk.multiplex.genes, None
        with keep_notes(quiet=self.quiet), assigning(column):
            species = self.walk.multiplex.orthologues
            if (given := options.get("orthologues")) is not None:
                species = read_orthologues(given, background)
            if genes is not None:
                names = read_names(genes, [*background, *species.partners], "genes")
                origin = str(genes) if isinstance(genes, str | os.PathLike) else "The list of genes"
                listed = sorted(set().union(*species.match(names, background, origin).values()))

        read: dict[str, Any] = options | {"orthologues": species}

        def compute() -> pd.DataFrame:
            groups = self.read("clusters")["cluster"] if listed is None else {"list": listed}
            table = enrich(groups, background, **read, quiet=self.quiet)
            table.attrs |= {} if listed is None else {"genes": listed}
            return table

        basis = self._basis("enrichment", genes=genes)
        return self._step("enrichment", basis, options | {"genes": genes}, compute)

    def drugs(self, *, genes: Any, **options: Any) -> pd.DataFrame:
        """Rank the drugs for a signature, as `rank_drugs` does."""
        return self._step(
            "drugs",
            "walk",
            options | {"genes": genes},
            lambda: rank_drugs(self.walk, genes, **options, quiet=self.quiet),
        )

    def remove(self, *steps: str) -> None:
        """Delete the results of these steps, and all that depend on them."""
        for step in steps:
            require_choice("The step", step, tuple(STEP_FILES))
        self._store(steps, {})

    def write_report(self) -> None:
        """Draw the report from all that the folder holds."""
        with locked(self.folder):  # so that no step finishes between reading and writing
            self._refresh()
            tables = {step: self.read(step) for step in SHOWN_STEPS if self.has(step)}
            with self._files([REPORT]).amend({}) as staged:
                write_text(staged / REPORT, render_report(self.record, tables))

    def __repr__(self) -> str:
        """Show the size, and the steps that the folder holds."""
        held = listing(["a walk", *self.record["steps"]])
        return f"{self.record['summary']} {self.folder} has {held}."

    def _basis(self, step: str, **options: Any) -> str:
        return basis_of(step, options, has_embedding=self.has("embedding"))

    def _points(self, basis: str) -> Walk | pd.DataFrame:
        if basis == "walk":
            return self.walk
        return self.read(basis).drop(columns="kind", errors="ignore")

    def _with_kinds(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(kind=self.walk.multiplex.kinds)[["kind", *table]]

    def _files(self, names: list[str], inputs: Sequence[object] = ()) -> ResultFolder:
        return ResultFolder(
            self.folder, names=names, fingerprint=self.record["fingerprint"], inputs=inputs
        )

    def _refresh(self) -> None:
        """Take in the steps that other processes have finished."""
        record = read_walk_record(self.folder)
        if record["fingerprint"] != self.record["fingerprint"]:
            raise InputError(f"{self.folder} now holds another walk. Open it again.")
        self.record = record

    def _step(
        self, step: str, on: str, options: dict[str, Any], compute: Callable[[], pd.DataFrame]
    ) -> pd.DataFrame:
        """Compute a step `on` the result of another, and store it with what it was given."""
        options = options | {n: signature_file(options[n]) for n in ["genes"] if n in options}
        inputs = [
            options.get("genes"),
            options.get("orthologues"),
            *np.atleast_1d(options.get("gmt", [])),
        ]
        touched = [step, *dependants(self.record["steps"], [step])]
        self._files([STEP_FILES[name] for name in touched], inputs).check()
        clock, basis = perf_counter(), self.record["steps"].get(on)
        table = compute()
        entry = {
            "on": on,
            "settings": {name: _plain(value) for name, value in options.items()},
            "seconds": round(perf_counter() - clock, 2),
            **{key: table.attrs[key] for key in ("genes", "notes") if table.attrs.get(key)},
        }
        with locked(self.folder):
            self._refresh()
            if self.record["steps"].get(on) != basis:
                raise InputError(f"The {on} in {self.folder} changed meanwhile. Repeat this step.")
            self._store([step], {step: (entry, table)})
        return table

    def _store(
        self, old: Sequence[str], new: dict[str, tuple[dict[str, Any], pd.DataFrame]]
    ) -> None:
        """Replace some steps, with all that depend on them, by the entries and tables of others."""
        with locked(self.folder):
            self._refresh()
            stale = [*old, *dependants(self.record["steps"], old)]
            steps = {name: held for name, held in self.record["steps"].items() if name not in stale}
            steps |= {name: entry for name, (entry, _) in new.items()}
            touched = {*new} | ({*stale} & {*self.record["steps"]})
            files = self._files([STEP_FILES[name] for name in touched])
            with files.amend({"steps": steps}) as staged:
                for name, (_, table) in new.items():
                    _write_step(staged / STEP_FILES[name], table)
            self._refresh()
        with keep_notes(quiet=self.quiet):
            if lost := [name for name in stale if name not in old]:
                note(f"Removed what rested on the earlier {listing(old)}: {listing(lost)}.")
        if self.reports:
            self.write_report()


def _write_step(path: Path, table: pd.DataFrame) -> None:
    if path.suffix == ".npz":
        write_arrays(path, {"nodes": table.index.to_numpy(dtype=str), "vectors": table.to_numpy()})
    else:
        write_table(path, table.reset_index(drop=not table.index.name))


def _plain(value: object) -> object:
    """Describe an option for the record: a file by its name and checksum."""
    if isinstance(value, str | os.PathLike) and os.path.isfile(value):
        return describe_inputs({"": value})[""]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict) and all(isinstance(item, str) for item in value.values()):
        return value
    if isinstance(value, np.generic):
        return value.item()
    return value if value is None or isinstance(value, str | int | float) else "given in Python"

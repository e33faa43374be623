"""The result of an inference, and its folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from minie_jax.run.explanation import Explainer, Explanation
from minie_jax.run.folder import RunFolder, final_checkpoint
from minie_jax.run.storage import CHECKPOINT, STUDY, read_study, write_checkpoint, write_study
from minie_jax.run.summary import Summary
from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.knowledge.activities import ACTIVITIES_FILE
from omicnets.knowledge.ligands import LIGANDS_FILE
from omicnets.network.table import EDGES_FILE, MAPPING_FILE
from omicnets.runs.notes import Note
from omicnets.runs.records import read_record


class Result(Summary):
    """The posterior of one inference. `minie_jax.plots` draws it."""

    def save(
        self,
        out: PathLike,
        *,
        force: bool = False,
        beside: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        """Write the result folder, whole or not at all. `beside` adds tables, by file name."""
        from minie_jax.run.report import render_report  # matplotlib is slow to import

        folder = RunFolder(out, self.run, force=force, data=beside or ())
        tables = {
            EDGES_FILE: self.network.edges,
            "genes.tsv": self.genes.reset_index(),
            "groups.tsv": self.groups,
            "trajectories.tsv": self.trajectories.reset_index(allow_duplicates=True),
            **(beside or {}),
        }
        if self.pseudotime is not None:
            tables["pseudotime.tsv"] = self.pseudotime
        if (mapping := self.problem.mapping) is not None:
            tables[MAPPING_FILE] = self.mapping_edges
            tables["metabolite_fit.tsv"] = mapping.fit.reset_index()
        if (matches := self.run.checked.matches) is not None:
            tables["metabolite_matches.tsv"] = matches
        for name, table in [(ACTIVITIES_FILE, self.activities), (LIGANDS_FILE, self.ligands)]:
            if table is not None:
                tables[name] = table
        record = self.record | {"lag": self.lag, "notes": [asdict(entry) for entry in self.notes]}
        with folder.write(record) as staged:
            for name, table in tables.items():
                write_table(staged / name, table)
            np.savez_compressed(staged / "draws.npz", allow_pickle=False, **self._labelled_draws())
            write_study(staged / STUDY, self.run, self.problem.fit)
            write_checkpoint(staged / CHECKPOINT, self.chains)
            write_text(staged / "report.html", render_report(self))

    def _labelled_draws(self) -> dict[str, np.ndarray]:
        problem = self.problem
        return self.draws | {
            "targets": np.array(problem.course.genes),
            "sources": np.array(list(problem.candidates.sources)),
            "centre": problem.fit.scaling.centre,
            "scale": problem.fit.scaling.scale,
            "time_unit": np.array(problem.time_grid.duration),
        }


def load(folder: PathLike) -> Result:
    """Read back the result that `infer` or `merge` saved in a folder.

    Returns
    -------
    Result
        With its draws, so that it can be drawn and predicted from without the input files.

    Examples
    --------
    >>> len(load("results/demo").network)
    12
    """
    record = read_record(folder, "minie", "Give the --out of minie infer or minie merge.")
    run, problem = read_study(Path(folder, STUDY))
    run = run.rescheduled(samples=record["settings"]["samples"])
    chains = final_checkpoint(Path(folder), record)
    return Result.of(run, problem, chains, record, [Note(**entry) for entry in record["notes"]])


def explain(result: Result | PathLike, source: str, target: str) -> Explanation:
    """Say what an edge owes to prior knowledge, to dynamics and to co-fluctuation.

    Parameters
    ----------
    result
        A result of `infer`, or its folder.
    source, target
        The regulator and the gene. The edge need not be a likely one.

    Returns
    -------
    Explanation
        Its `evidence` has the factor by which each kind changes the odds, and the data behind it.
        It also has the target's other regulators as `rivals`, and the two fitted `courses`.

    Examples
    --------
    >>> list(explain("results/demo", "G1", "G2").evidence.index)
    ['prior knowledge', 'dynamics', 'co-fluctuation']
    """
    result = result if isinstance(result, Result) else load(result)
    return Explainer(result).explain(str(source).strip(), str(target).strip())

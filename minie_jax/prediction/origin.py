"""What a prediction or a screen keeps of the run that it was made from, and its folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from minie_jax.prediction.bands import BAND
from minie_jax.prediction.variables import describe_unit
from minie_jax.run.summary import Summary
from omicnets.compute.devices import describe_device
from omicnets.errors import InputError
from omicnets.io.files import PathLike
from omicnets.report.page import input_names
from omicnets.runs.folder import ResultFolder
from omicnets.runs.identity import fingerprint
from omicnets.runs.notes import Note
from omicnets.runs.records import holder


@dataclass(frozen=True)
class Origin:
    """The run, and what was asked of it."""

    run: str
    fingerprint: str
    inputs: Sequence[Path]  # the files that the run read

    @classmethod
    def of(cls, result: Summary, *asked: object) -> "Origin":
        """Tell one question from another by these values."""
        identity = fingerprint(result.run.fingerprint, result.chains.step, *asked)
        return cls(result.run.identity, identity, result.run.files)

    def folder(self, out: PathLike, names: Sequence[str], *, force: bool) -> ResultFolder:
        """Refuse a folder that holds other work, and in any case the run that is predicted from."""
        if (held := holder(Path(out))).get("method") == "minie" and held.get("run") == self.run:
            raise InputError(
                f"{out} holds another run: the one that is predicted from. Name a folder inside it."
            )
        return ResultFolder(
            out,
            names=names,
            fingerprint=self.fingerprint,
            force=force,
            inputs=self.inputs,
            marks={"run": self.run},
        ).checked()


def record_of(
    given: Summary | PathLike,
    result: Summary,
    settings: dict[str, Any],
    *,
    draws: int,
    seed: int,
    notes: Sequence[Note],
) -> dict[str, Any]:
    """Record what was asked. The run's warnings hold for all that is made from it."""
    name = result.run.identity[:8] if isinstance(given, Summary) else Path(given).resolve().name
    inherited = [Note(f"In the run: {entry.text}", True) for entry in result.notes if entry.warning]
    return {
        "method": "minie predict",
        "seed": seed,
        "settings": settings | {"band": BAND},
        "run": result.run.identity,
        "run_name": name,
        "run_summary": result.problem.describe(),
        "run_inputs": input_names(result.record),
        "draws": draws,
        "device": describe_device(),
        "time_unit": result.problem.course.time_unit,
        "gene_unit": describe_unit(result.problem),
        "notes": [asdict(entry) for entry in [*notes, *inherited]],
    }


def details(record: dict[str, Any]) -> dict[str, str]:
    """Give the last table of a page."""
    return {
        "Run": f"{record['run_name']}: {record['run_summary']}",
        "Its inputs": record["run_inputs"],
        "Units": f"Genes: {record['gene_unit']}. Metabolites: as in their table. "
        f"Time: {record['time_unit'] or 'as in the sample sheet'}.",
        "Draws": f"{record['draws']:,}, with seed {record['seed']}",
    }

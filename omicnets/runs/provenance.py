"""What every method records of a run: its identity, its inputs, its device and its times."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from omicnets.compute.devices import describe_device
from omicnets.runs.identity import fingerprint
from omicnets.runs.inputs import describe_inputs, files_read


class Stopwatch:
    """The start of a run, and the duration of each of its phases."""

    def __init__(self) -> None:
        """Start the first phase."""
        self._times: dict[str, Any] = {"started": datetime.now(UTC).isoformat(timespec="seconds")}
        self._lap_started = perf_counter()

    def lap(self, phase: str) -> None:
        """End a phase, which is recorded as `PHASE_seconds`, and start the next."""
        now = perf_counter()
        self._times[f"{phase}_seconds"] = round(now - self._lap_started, 2)
        self._lap_started = now

    def record(self) -> dict[str, Any]:
        """Give the entries `device` and `times` of a run's record."""
        return {"device": describe_device(), "times": dict(self._times)}


@dataclass(frozen=True)
class Provenance:
    """What a run was given. Two runs with the same fingerprint give the same result."""

    method: str
    settings: dict[str, Any]
    fingerprint: str
    inputs: dict[str, dict[str, str]]  # the name and checksum of each file, by its role
    files: list[Path]  # which no output may overwrite

    @classmethod
    def of(
        cls, method: str, settings: dict[str, Any], sources: Mapping[str, object], *contents: object
    ) -> "Provenance":
        """Identify a run by its settings and by the `contents` that were read from its `sources`.

        The same data in another file or another format therefore make the same run.
        """
        inputs, files = describe_inputs(sources), files_read(sources.values())
        return cls(method, settings, fingerprint(settings, *contents), inputs, files)

    def record(self) -> dict[str, Any]:
        """Give the entries `method`, `settings` and `inputs` of a run's record."""
        return {"method": self.method, "settings": self.settings, "inputs": self.inputs}

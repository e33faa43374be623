"""What an inference gives, and its folder."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.knowledge.activities import ACTIVITIES_FILE
from omicnets.network.table import EDGES_FILE, ERROR_RATE
from omicnets.runs.folder import ResultFolder
from omicnets.runs.notes import counted
from omicnets.runs.provenance import Provenance
from omicnets.runs.summary import render_summary
from pgrn.findings import Findings

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True, eq=False)
class Result(Findings):
    """The findings of one inference, which can be saved. `pgrn.plots` draws them."""

    provenance: Provenance

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the result folder, whole or not at all."""
        from pgrn.run.report import render_report  # matplotlib is slow to import

        folder = result_folder(out, self.provenance, force=force).checked()
        record = self.record | {"notes": [asdict(entry) for entry in self.notes]}
        with folder.write(record) as staged:
            self.network.save(staged / EDGES_FILE)
            for name, network in zip(_stage_files(len(self.stages)), self.stages, strict=True):
                network.save(staged / name)
            write_table(
                staged / "pseudotime.tsv", self.pseudotime.reset_index(allow_duplicates=True)
            )
            if self.penalties is not None:
                write_table(staged / "lambda.tsv", self.penalties)
            if self.activities is not None:
                write_table(staged / ACTIVITIES_FILE, self.activities)
            write_text(staged / "report.html", render_report(self))

    def to_anndata(self, data: "AnnData", key: str = "pgrn") -> "AnnData":
        """Give a copy of an AnnData with the network, the record and the cells' pseudotimes.

        With a known network, each cell's activities are in `obsm["pgrn_activities"]`.
        """
        data = self.network.to_anndata(data, key, record=self.record, obs=self.pseudotime)
        if self.knowledge is not None:
            self.knowledge.activities.add_to(data, key, self.course)
        return data

    def __repr__(self) -> str:
        """Show the problem and the best edges."""
        return f"PseudoGRN: {self.describe()}\n{self.network!r}"

    def _repr_html_(self) -> str:
        text = self.describe()
        if (found := self.record["diagnostics"].get("discoveries")) is not None:
            text += f" At a false discovery rate of {ERROR_RATE:.0%}: {counted(found, 'edge')}."
        text += "".join(f" Warning: {entry.text}" for entry in self.notes if entry.warning)
        return render_summary("PseudoGRN", text, self.network.edges.head(10).round(3))


def _stage_files(stages: int) -> list[str]:
    return [f"stage_{number + 1}.tsv" for number in range(stages)] if stages > 1 else []


def result_folder(out: PathLike, run: Provenance, *, force: bool) -> ResultFolder:
    """Name the files that a run writes in a folder."""
    names = [EDGES_FILE, "report.html", "pseudotime.tsv", *_stage_files(run.settings["stages"])]
    names += ["lambda.tsv"] * (run.settings["lambda"] == "cv")
    names += [ACTIVITIES_FILE] * bool(run.settings["known_edges"])
    return ResultFolder(
        out, names=names, fingerprint=run.fingerprint, force=force, inputs=run.files
    )

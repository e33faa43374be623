"""A simulated experiment, as the tables that `minie infer` reads."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from omicnets.io.files import PathLike
from omicnets.io.results import write_table
from omicnets.io.tenx import FILES, Counts, write_tenx
from omicnets.runs.folder import ResultFolder
from omicnets.runs.identity import fingerprint


@dataclass(frozen=True, eq=False)
class Dataset:
    """Cells, bulk metabolites and the reaction prior, with the true edges into genes."""

    expression: pd.DataFrame  # cells by genes
    samples: pd.DataFrame  # time and condition, by cell
    metabolites: pd.DataFrame
    reactions: pd.DataFrame
    truth: pd.DataFrame
    settings: dict[str, object]

    def inputs(self) -> dict[str, Any]:
        """Give the tables as arguments of `minie_jax.infer`."""
        return {
            "data": self.expression,
            "obs": self.samples,
            "metabolites": self.metabolites,
            "reactions": self.reactions,
        }

    def averaged(self) -> "Dataset":
        """Replace the cells of each capture by their mean, as one bulk sample."""
        means = self.expression.join(self.samples).groupby(["condition", "time"]).mean()
        names = pd.Index([f"sample{n + 1}" for n in range(len(means))], name="sample")
        return replace(
            self,
            expression=means.set_axis(names),
            samples=means.index.to_frame()[["time", "condition"]].set_axis(names),
            settings=self.settings | {"averaged": True},
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Give the tables by file name."""
        return {
            "expression.csv": self.expression.reset_index(),
            "samples.csv": self.samples.reset_index(),
            "metabolites.csv": self.metabolites,
            "reactions.tsv": self.reactions,
            "truth.tsv": self.truth,
        }

    def save(self, out: PathLike, *, force: bool = False) -> None:
        """Write the tables into a folder, whole or not at all."""
        save_simulation(out, self.settings, self.tables(), {}, force=force)


def save_simulation(
    out: PathLike,
    settings: dict[str, object],
    tables: dict[str, pd.DataFrame],
    counts: dict[str, Counts],
    *,
    force: bool,
) -> None:
    """Write tables and Cell Ranger folders, each by its name, whole or not at all."""
    names = [*tables, *(f"{name}/{file}" for name in counts for file in FILES)]
    folder = ResultFolder(
        out, names=names, fingerprint=fingerprint(settings), force=force, marks={"data": names}
    )
    record = {"method": "simulate", "seed": settings["seed"], "settings": settings}
    with folder.write(record) as staged:
        for name, table in tables.items():
            write_table(staged / name, table)
        for name, sample in counts.items():
            write_tenx(staged / name, sample)

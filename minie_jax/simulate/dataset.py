"""A simulated experiment, as the tables that `minie infer` reads."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from omicnets.io.results import ResultFolder, fingerprint, write_table
from omicnets.io.rows import PathLike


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
        tables = self.tables()
        folder = ResultFolder(
            out, names=list(tables), fingerprint=fingerprint(self.settings), force=force
        )
        record = {"method": "simulate", "seed": self.settings["seed"], "settings": self.settings}
        with folder.write(record) as staged:
            for name, table in tables.items():
                write_table(staged / name, table)

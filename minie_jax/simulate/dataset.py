"""A simulated experiment, as the tables that `minie infer` reads."""

from dataclasses import dataclass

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

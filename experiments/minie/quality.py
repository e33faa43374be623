"""Which droplets `minie prepare` keeps, by what they hold, under each preset.

    python experiments/minie/quality.py [--datasets N]

`pd-like` has one kind of cell in each sample. `two types` has a fifth of its cells with three times
the RNA, and some genes of their own. Real blood cells are told apart by a marker gene.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import typer
from scipy import sparse

import minie_jax
import omicnets
from experiments.common import DATA, RESULTS
from minie_jax.simulate.droplets import sequence
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

MARKERS = {"T": "CD3D", "B": "MS4A1", "monocyte": "S100A8", "NK": "GNLY"}


def pd_like(seed: int) -> tuple[anndata.AnnData, np.ndarray]:
    """Give the whole stand-in, and what each droplet holds."""
    study = minie_jax.simulate_pd_like(seed=seed)
    counts = list(study.counts.values())
    sheet = study.samples.loc[study.samples.index.repeat(len(counts[0].barcodes))]
    values = sparse.csr_matrix(sparse.vstack([sample.values for sample in counts]))
    sheet, genes = sheet.set_axis(study.droplets["cell"]), pd.DataFrame(index=counts[0].genes)
    return anndata.AnnData(values, sheet, genes), study.droplets["kind"].to_numpy()


def two_types(seed: int) -> tuple[anndata.AnnData, np.ndarray]:
    """Sequence 2,000 cells of two types."""
    random = np.random.default_rng(seed)
    own = np.exp(random.normal(0, 1.5, (2, 1_500)) * (random.random((2, 1_500)) < 0.15))
    profiles = random.lognormal(0, 1.2, 1_500) * own
    profiles *= [[2_500], [7_500]] / profiles.sum(axis=1, keepdims=True)
    is_large = random.random(2_000) < 0.2
    counts, kinds = sequence(profiles[1 * is_large], [f"G{n}" for n in range(1_500)], random)
    cells = anndata.AnnData(sparse.csr_matrix(counts.values), var=pd.DataFrame(index=counts.genes))
    return cells, np.where(is_large & (kinds == "cell"), "large cell", kinds)


def kept(name: str, cells: Any, members: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Count the members of each column that each preset keeps."""
    for preset in ("default", "paper"):
        quality = minie_jax.prepare(cells, preset=preset, quiet=True).uns["prepare"]["quality"]
        is_kept = (quality["verdict"] == "kept").to_numpy()
        for kind, among in members.items():
            row = {"data": name, "kind": kind, "preset": preset}
            yield row | {"droplets": among.sum(), "kept": is_kept[among].sum()}


def main(datasets: int = 4, out: Path = RESULTS) -> None:
    """Write and print the counts, summed over the data sets."""
    with jax_command():
        rows: list[dict[str, Any]] = []
        for simulate in (pd_like, two_types):
            for cells, kinds in map(simulate, range(datasets)):
                rows += kept(simulate.__name__, cells, pd.get_dummies(kinds))
        blood = omicnets.read_matrix(DATA / "pbmc-raw")
        types = pd.DataFrame({name: blood[gene] >= 2 for name, gene in MARKERS.items()})
        rows += kept("pbmc-raw", DATA / "pbmc-raw", types.assign(all=True))
        table = pd.DataFrame(rows).groupby(["data", "kind", "preset"], as_index=False).sum()
        write_table(
            out / "quality.tsv", table := table.assign(share=table["kept"] / table["droplets"])
        )
        typer.echo(table.round(3).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

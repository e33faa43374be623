"""`minie predict` against true knock-outs of every gene in the simulators.

    python experiments/minie/knockouts.py [SYSTEM ...] [--datasets N] [--no-signs]

A gene is clearly changed in a condition if, at the last time, its true mean moves by over a fifth
of the range of its means in the data, and by over five standard errors. A prediction of no change
counts as wrong. The baseline says that a gene follows its correlation with the one knocked out.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import minie_jax
from experiments.common import RESULTS, infer
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

SYSTEMS = ("motif", "curated", "lac")
CLEAR_SHARE, CLEAR_ERRORS = 0.2, 5


def true_changes(
    plain: minie_jax.Dataset, knocked_out: minie_jax.Dataset, *, logged: bool
) -> pd.Series:
    """Give the clear changes, by condition and gene, on the scale that was modelled."""
    captures = [plain.samples["time"], plain.samples["condition"]]
    before, after = (data.expression.groupby(captures) for data in (plain, knocked_out))
    last = plain.samples["time"].max()
    change, error = (after.mean() - before.mean()).loc[last], np.hypot(after.sem(), before.sem())
    span = before.mean().max() - before.mean().min()
    clear = (abs(change) > CLEAR_SHARE * span) & (abs(change) > CLEAR_ERRORS * error.loc[last])
    if logged:
        logs = np.log1p(knocked_out.expression) - np.log1p(plain.expression)
        change = logs.groupby(captures).mean().loc[last]
    return change.stack()[clear.stack()].rename_axis(["condition", "name"]).rename("true")


def by_condition(result: minie_jax.Result, effects: pd.DataFrame) -> pd.DataFrame:
    """Average the ends of a condition's branches, each by its number of cells."""
    grid, series = result.problem.time_grid, ["condition", "branch"]
    ends = grid.nodes.groupby("series").tail(1)
    cells = pd.Series(grid.options.ravel()).value_counts()[ends.index]
    share = cells / cells.groupby(ends["condition"]).transform("sum")
    effects = effects.merge(ends[series].assign(share=share)).set_index(["condition", "name"])
    return (
        effects[["change", "low", "high"]].mul(effects["share"], axis=0).groupby(level=[0, 1]).sum()
    )


def measure(system: str, seed: int, *, signs: bool) -> Iterator[pd.DataFrame]:
    """Infer one data set, and knock out each gene in turn."""
    simulate = getattr(minie_jax, f"simulate_{system}")
    plain = simulate(seed=seed)
    result = infer(plain, reactions=plain.reactions[["source", "target", *["sign"] * signs]])
    logged = result.problem.course.scale == "counts"
    for gene in plain.expression:
        effects = minie_jax.predict(result, knockout=gene, quiet=True).effects
        true = true_changes(plain, simulate(seed=seed, knockout=gene), logged=logged)
        table = by_condition(result, effects).join(true, how="inner").reset_index()
        table["baseline"] = -plain.expression.corr().loc[table["name"], gene].to_numpy()
        yield table.assign(system=system, seed=seed, knockout=gene)


def main(
    systems: Annotated[list[str] | None, typer.Argument(help=", ".join(SYSTEMS))] = None,
    datasets: int = 3,
    first_seed: int = 0,
    no_signs: Annotated[bool, typer.Option("--no-signs", help="Of the reactions.")] = False,
    out: Path = RESULTS,
) -> None:
    """Write each clear change, and print the shares that were predicted."""
    with jax_command():
        for system in systems or []:
            require_choice("SYSTEM", system, SYSTEMS)
        seeds = range(first_seed, first_seed + datasets)
        runs = [(system, seed) for system in systems or SYSTEMS for seed in seeds]
        table = pd.concat([part for run in runs for part in measure(*run, signs=not no_signs)])
    write_table(out / "knockouts.tsv", table)
    right = table["change"] * table["true"] > 0
    shares = {
        "right_by_correlation": table["baseline"] * table["true"] > 0,
        "right": right,
        "confident": table["low"] * table["high"] > 0,
        "right_if_confident": right.where(table["low"] * table["high"] > 0).astype(float),
        "inside_band": table["true"].between(table["low"], table["high"]),
    }
    both = pd.concat([table.assign(**shares), table.assign(**shares, system="all")])
    summary = both.groupby("system", sort=False)
    typer.echo(summary[list(shares)].mean().assign(changes=summary.size()).round(2).to_string())


if __name__ == "__main__":
    typer.run(main)

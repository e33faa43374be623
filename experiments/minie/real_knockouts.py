"""`minie predict` on real data: enzymes of E. coli, an mTOR inhibitor, and CRISPR in stem cells.

    python experiments/minie/real_knockouts.py [ecoli] [hpn] [renge]

Each run is kept under --out, so a second call samples nothing.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from sklearn.metrics import roc_auc_score

import minie_jax
from experiments.common import DATA, RESULTS
from experiments.minie import ecoli
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

PRODUCTS = {
    "argA": "N-Acetyl-Glutamic acid",
    "argG": "Argininosuccinic acid",
    "argH": "Arginine",
    "trpA": "Tryptophan",
    "trpB": "Tryptophan",
    "cyaA": "cAMP",
    "lysA": "Lysine",
    "metK": "S-Adenosylmethionine",
}
MTOR = "mTOR_pS2448"
CLEAR_Z, CLEAR_CHANGE, FIRST_DAY = 4, 0.1, 3

Rows = Iterator[dict[str, Any]]


def enzymes(out: Path) -> Rows:
    """Knock out each enzyme, and give the change of its own product."""
    matrix = ecoli.FOLDER / "expression.csv.gz"
    prepared = minie_jax.prepare(matrix, genes=ecoli.GENES, keep=list(PRODUCTS), **ecoli.GIVEN)
    result = minie_jax.infer(prepared, **ecoli.GIVEN, out=out / "ecoli")
    correlations = ecoli.correlations(result)
    for gene, product in PRODUCTS.items():
        effects = minie_jax.predict(result, knockout=gene, quiet=True).effects.set_index("name")
        found = effects.loc[product, ["baseline", "change", "low", "high", "effect"]]
        yield {
            "enzyme": gene,
            "product": product,
            "correlation": correlations[product, gene],
            **found,
        }


def baselines(result: minie_jax.Result, source: str) -> dict[str, pd.Series]:
    """Give each gene's correlation with the source, negated, and its variance."""
    values = pd.DataFrame(result.problem.course.values, columns=result.problem.course.genes)
    return {"correlation": -values.corrwith(values[source]), "variance": values.var()}


def inhibitor(out: Path) -> Rows:
    """Rank the proteins that a held-out mTOR inhibitor changes, under each stimulus."""
    for line in ("BT20", "MCF7"):
        folder = DATA / "hpn" / line
        result = minie_jax.infer(
            folder / "expression.csv.gz", obs=folder / "samples.csv", bulk=True, out=out / line
        )
        courses = minie_jax.predict(result, knockout=MTOR, quiet=True).courses
        changes, rows = courses.groupby(["condition", "name"])["change"].mean(), []
        for stimulus, truth in pd.read_csv(folder / "truth_by_stimulus.tsv", sep="\t").groupby(
            "stimulus"
        ):
            rankings = {"minie": changes[f"{stimulus}_DMSO"], **baselines(result, MTOR)}
            scores = pd.DataFrame(rankings).abs().reindex(truth["target"]).fillna(0)
            rows.append(
                {name: roc_auc_score(truth["changed"], own) for name, own in scores.items()}
            )
        yield {"line": line, **pd.DataFrame(rows).mean()}


def crispr(out: Path) -> Rows:
    """Leave each knock-out's cells out in turn, and rank the genes that it clearly changes."""
    folder = DATA / "renge-hipsc"
    values, cells = (
        pd.read_csv(folder / n, index_col=0) for n in ("expression.csv.gz", "samples.csv")
    )
    for gene, truth in pd.read_csv(folder / "knockout_effects.tsv", sep="\t").groupby("source"):
        rest = cells[cells["knockout"] != gene]
        declared = dict(zip(rest["condition"], rest["knockout"], strict=True))
        result = minie_jax.infer(
            values.loc[rest.index], obs=rest, knockout=declared, out=out / f"without_{gene}"
        )
        yield {"knockout": gene, **judge_held_out(result, str(gene), truth)}


def judge_held_out(result: minie_jax.Result, gene: str, truth: pd.DataFrame) -> dict[str, float]:
    """Give the AUROC for the clear changes, and the share of them whose direction is right."""
    truth = truth[truth["target"] != gene].set_index("target")
    clear = (truth["z"].abs() > CLEAR_Z) & (truth["change"].abs() > CLEAR_CHANGE)
    courses = minie_jax.predict(result, knockout=gene, quiet=True).courses
    change = courses[courses["time"] >= FIRST_DAY].groupby("name")["change"].mean()
    scores = (
        pd.DataFrame({"minie": change, **baselines(result, gene)}).reindex(truth.index).fillna(0)
    )
    right = scores[["minie", "correlation"]].mul(truth["change"], axis=0)[clear] > 0
    aurocs = {
        n: roc_auc_score(clear, s.abs()) if clear.any() else np.nan for n, s in scores.items()
    }
    return {"clear": clear.sum(), **aurocs, **right.sum().add_suffix("_right")}


STUDIES = {"ecoli": enzymes, "hpn": inhibitor, "renge": crispr}


def main(
    studies: Annotated[list[str] | None, typer.Argument(help=", ".join(STUDIES))] = None,
    out: Path = RESULTS / "real_knockouts",
) -> None:
    """Write and print a table for each study."""
    with jax_command():
        for study in studies or []:
            require_choice("STUDY", study, tuple(STUDIES))
        for study in studies or STUDIES:
            write_table(out / f"{study}.tsv", table := pd.DataFrame(STUDIES[study](out)))
            typer.echo(table.round(3).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

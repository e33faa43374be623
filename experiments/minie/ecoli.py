"""A real time course: E. coli through starvation and regrowth (Lempp et al. 2019), with iJO1366.

    python experiments/minie/ecoli.py

The known links run from a metabolite, through the factor that senses it, to that factor's targets.
They are positives only, and the authors found those metabolites' roles in these same data.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from sklearn.metrics import average_precision_score, roc_auc_score

import minie_jax
from experiments.common import DATA, RESULTS
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

FOLDER = DATA / "ecoli-lempp2019"
GENES, TOP, SHUFFLES = 300, 100, 1_000
GIVEN: dict[str, Any] = {
    "obs": FOLDER / "samples.csv",
    "bulk": True,
    "metabolites": FOLDER / "metabolites.csv",
    "reactions": FOLDER / "iJO1366.xml.gz",
    "metabolite_ids": FOLDER / "metabolite_ids.tsv",
    "gene_ids": FOLDER / "gene_ids.tsv",
}


def known_links() -> pd.MultiIndex:
    """Join the known pairs of metabolite and factor to the factors' targets."""
    pairs, targets = (
        pd.read_csv(FOLDER / f"{n}.tsv", sep="\t") for n in ("metabolite_tf", "tf_gene")
    )
    links = pairs.query("status == 'known'").merge(targets, on="tf")
    return pd.MultiIndex.from_frame(links[["metabolite", "target"]])


def correlations(result: minie_jax.Result) -> pd.Series:
    """Give each metabolite's correlation with each gene, over their means by time."""
    course, mapping = result.problem.course, result.problem.mapping
    assert mapping is not None
    genes = pd.DataFrame(course.values, columns=course.genes).groupby(course.time).mean()
    both = mapping.measured.means.droplevel(0).join(genes, how="inner")
    return both.corr().loc[mapping.measured.names, course.genes].stack()


def through_activities(result: minie_jax.Result, pairs: pd.MultiIndex) -> pd.Series:
    """Score a link by its best path: from the metabolite to an activity, and on to the gene."""
    assert result.ligands is not None
    edges = result.network.threshold(0.01).edges
    paths = result.ligands.merge(edges, left_on="regulator", right_on="source")
    strength = paths["correlation"].abs() * paths["score"]
    return (
        strength.groupby([paths["metabolite"], paths["target"]]).max().reindex(pairs, fill_value=0)
    )


def ligand_ranks(result: minie_jax.Result) -> pd.DataFrame:
    """Give each known ligand's rank among the metabolites, by its regulator's activity."""
    assert result.ligands is not None
    ranks = result.ligands.assign(tf=result.ligands["regulator"].str.casefold())
    ranks["rank"] = ranks.groupby("tf").cumcount() + 1
    pairs = pd.read_csv(FOLDER / "metabolite_tf.tsv", sep="\t").query("status == 'known'")
    return ranks.merge(pairs.assign(tf=pairs["tf"].str.casefold())).drop(columns=["tf", "status"])


def judge(scores: pd.DataFrame, known: pd.DataFrame) -> dict[str, float]:
    """Rank the known links among all pairs, both given as metabolites by genes."""
    values, truth = scores.to_numpy().ravel(), known.to_numpy().ravel()
    auroc, random = roc_auc_score(truth, values), np.random.default_rng(0)
    # A metabolite's links rise and fall together, so chance must shuffle whole metabolites.
    ranks = pd.Series(values).rank().to_numpy().reshape(scores.shape)
    shuffled = [random.permutation(ranks)[known].sum() for _ in range(SHUFFLES)]
    return {
        "auroc": auroc,
        "p_value": (1 + (np.array(shuffled) >= ranks[known].sum()).sum()) / (1 + SHUFFLES),
        "average_precision": average_precision_score(truth, values),
        f"known_in_top_{TOP}": truth[np.argsort(-values, kind="stable")[:TOP]].sum(),
    }


def main(seed: int = 0, out: Path = RESULTS / "ecoli") -> None:
    """Prepare the most dynamic genes, infer, and rank the known links."""
    with jax_command():
        prepared = minie_jax.prepare(FOLDER / "expression.csv.gz", genes=GENES, **GIVEN)
        result = minie_jax.infer(prepared, **GIVEN, seed=seed, out=out / "minie")
        network = FOLDER / "tf_gene.tsv"
        informed = minie_jax.infer(prepared, **GIVEN, known=network, seed=seed, out=out / "known")
    edges = result.network.edges.query("kind == 'metabolite'").set_index(["source", "target"])
    rankings = {"MINIE": edges["score"], "Correlation": abs(correlations(result))[edges.index]}
    rankings["Through activities"] = through_activities(informed, edges.index)
    # The links are built from that network, so having a known regulator already points to them.
    best = informed.network.edges.query("kind == 'gene'").groupby("target")["score"].max()
    rankings["Known regulators alone"] = pd.Series(
        edges.index.get_level_values(1).map(best), edges.index
    )
    known = pd.Series(edges.index.isin(known_links()), edges.index).unstack()
    rows = {name: judge(scores.unstack(), known) for name, scores in rankings.items()}
    share = known.to_numpy().mean()
    rows["Chance"] = {"auroc": 0.5, "average_precision": share, f"known_in_top_{TOP}": TOP * share}
    table = pd.DataFrame(rows).T.rename_axis("ranking").reset_index()
    write_table(out / "links.tsv", table)
    typer.echo(f"{known.to_numpy().sum():,} known links among {known.size:,} pairs.")
    typer.echo(table.round(4).to_string(index=False))
    write_table(out / "ligands.tsv", ranks := ligand_ranks(informed))
    typer.echo(ranks.to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

"""How well the walk finds related genes and held-out drug targets in the breast cancer data.

    python experiments/midne/accuracy.py [STUDY ...] [--seeds N]

`precision` ranks the annotated proteome genes from each seed, and counts how many of the best 10
share a set with it. `sensitivity` does so as r, δ, λ and τ vary. `targets` hides a fifth of the
drug targets, and ranks each among the genes from its drug. `splits` hides other fifths, also in a
network of glioblastoma alone.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import midne_jax
from experiments.common import RESULTS
from experiments.midne import brca
from midne_jax.options import PRESETS
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command
from omicnets.runs.progress import counting

Rows = Iterator[dict[str, Any]]

LIBRARIES = ("reactome", "go_bp")
VARIED: dict[str, list[Any]] = {
    "restart": [0.2, 0.5, 0.7, 0.9],
    "delta": [0.1, 0.9],
    "lambda_": [0.1, 0.5, 0.9],
    "tau": ["7,1,1,1", "1,7,1,1", "1,1,4,4"],
}

WALKS: dict[str, dict[str, Any]] = {
    "walk": {},
    "walk with the paper's λ": {"lambda_": PRESETS["paper"].lambda_},
}


@cache
def judged(seeds: int) -> dict[str, tuple[pd.DataFrame, pd.Index]]:
    """Give each library's related pairs, and random seeds among its genes."""
    genes = list(brca.table("proteome.tsv.gz")["gene"])
    pairs = {library: brca.related(library, genes) for library in LIBRARIES}
    return {
        name: (each, each.sample(min(seeds, len(each)), random_state=0).index)
        for name, each in pairs.items()
    }


def precisions(scores: pd.DataFrame, seeds: int) -> dict[str, float]:
    """Give the mean precision at 10 in each library. A seed outside the network scores 0."""
    return {
        library: brca.precision_at_10(scores.reindex(chosen, fill_value=0), pairs).mean()
        for library, (pairs, chosen) in judged(seeds).items()
    }


def walked(layers: dict[str, pd.DataFrame], seeds: int, **options: Any) -> dict[str, float]:
    """Walk from the seeds, and judge the scores."""
    genes = set().union(*({*edges["source"], *edges["target"]} for edges in layers.values()))
    start = sorted(genes & {gene for _, chosen in judged(seeds).values() for gene in chosen})
    found = midne_jax.walk(layers, start=start, top=5_000, quiet=True, **options)
    return precisions(brca.as_matrix(found), seeds)


def precision(seeds: int) -> Rows:
    """Compare the defaults with the paper's settings, with correlation and with chance."""
    yield {"ranking": "default", **walked(brca.four_layers(), seeds)}
    own = {name: brca.own_layer(name) for name in brca.MATRICES}
    yield {"ranking": "default, six own layers", **walked(own, seeds)}
    yield {"ranking": "paper", **walked(brca.four_layers("paper"), seeds, preset="paper")}
    ranks = brca.table("proteome.tsv.gz").set_index("gene").rank(axis=1)
    rho = pd.DataFrame(np.corrcoef(ranks, dtype=np.float32), ranks.index, ranks.index)
    yield {"ranking": "protein correlation", **precisions(rho, seeds)}
    yield {"ranking": "chance"} | {
        name: pairs.to_numpy().mean() for name, (pairs, _) in judged(seeds).items()
    }


def sensitivity(seeds: int) -> Rows:
    """Vary one setting at a time, with the drugs in the network."""
    for name, value in counting("Settings", [(key, v) for key in VARIED for v in VARIED[key]]):
        found = walked(brca.four_layers(), seeds, drugs=brca.DRUGS, **{name: value})
        yield {"setting": name.strip("_"), "value": str(value), **found}


def five_layers() -> dict[str, pd.DataFrame]:
    """Add the protein interactions to the four layers."""
    return brca.four_layers() | {"ppi": brca.table("ppi_edges.tsv.gz")}


def hidden_targets(layers: dict[str, pd.DataFrame], drugs: int, split: int) -> Rows:
    """Rank each hidden target among the genes that its drug is not known to bind."""
    genes = set().union(*({*edges["source"], *edges["target"]} for edges in layers.values()))
    pairs = brca.table(brca.DRUGS.name)
    pairs = pairs[pairs["gene"].isin(genes)]
    hidden = pairs.sample(frac=0.2, random_state=split)
    known = pairs.drop(index=hidden.index)
    chosen = known["drug"].drop_duplicates().sample(frac=1, random_state=split)[:drugs]
    hidden = hidden[hidden["drug"].isin(chosen)]
    rankings = {}
    for name, options in WALKS.items():
        found = midne_jax.walk(
            layers, drugs=known, start=list(hidden["drug"]), top=0, quiet=True, **options
        )
        rankings[name] = brca.as_matrix(found)[found.multiplex.genes]
    rankings |= baselines(found, rankings["walk"])
    bound = pairs.groupby("drug")["gene"].agg(list)
    hidden = hidden.sort_values("drug", kind="stable")
    is_new = ~hidden["gene"].isin(known["gene"]).to_numpy()  # which only the layers can find
    for name, scores in rankings.items():
        ranks = []
        for drug, own in hidden.groupby("drug")["gene"]:
            values = scores.loc[drug]
            others = values.drop(bound[drug]).to_numpy()
            ranks += [(others > value).sum() + (others == value).sum() / 2 for value in values[own]]
        places = np.array(ranks)
        shares = {f"in_top_{count}": (places < count).mean() for count in (10, 100)}
        yield {
            "ranking": name,
            "pairs": len(places),
            "auroc": 1 - places.mean() / len(genes),
            **shares,
            "with_no_other_drug": is_new.sum(),
            "their_auroc": 1 - places[is_new].mean() / len(genes),
        }


def baselines(found: midne_jax.Walk, like: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Score the genes from each drug with no walk."""
    bound = found.multiplex.targets
    own = bound[:, pd.Index(found.multiplex.drugs).get_indexer(like.index)]
    shared = (own.T @ bound).toarray()
    jaccard = shared / (own.sum(axis=0)[:, None] + bound.sum(axis=0) - shared)
    scores = {
        "targets of like drugs": jaccard @ bound.T,
        "known drugs": bound.sum(axis=1),
        "degree among genes": found.multiplex.degrees,
    }
    return {
        name: pd.DataFrame(np.broadcast_to(values, like.shape), like.index, like.columns)
        for name, values in scores.items()
    }


def targets(seeds: int) -> Rows:
    """Hide a fifth of the targets."""
    return hidden_targets(five_layers(), seeds, split=0)


def splits(seeds: int) -> Rows:
    """Hide other fifths. The default λ was chosen on split 1, which is therefore left out."""
    matrix = brca.FOLDER / "gbm_expression_subset_log.tsv.gz"
    gbm = {"expression": midne_jax.layer(matrix, kind="expression", quiet=True)}
    for name, layers in {"breast": five_layers(), "glioblastoma": gbm}.items():
        for split in (2, 3):
            for row in hidden_targets(layers, seeds, split):
                yield {"network": name, "split": split, **row}


STUDIES = {"precision": precision, "sensitivity": sensitivity, "targets": targets, "splits": splits}


def main(
    studies: Annotated[list[str] | None, typer.Argument(help=", ".join(STUDIES))] = None,
    seeds: Annotated[int, typer.Option(min=10, help="For each library, or drugs.")] = 400,
    out: Path = RESULTS,
) -> None:
    """Write and print a table for each study."""
    with jax_command():
        for name in studies or []:
            require_choice("STUDY", name, tuple(STUDIES))
        for name in studies or STUDIES:
            write_table(out / f"midne-{name}.tsv", table := pd.DataFrame(STUDIES[name](seeds)))
            typer.echo(table.round(3).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

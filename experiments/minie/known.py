"""New targets from a partly known network, on real time courses, beside baselines and a peer.

    python experiments/minie/known.py [SET ...] [--method pgrn] [--shuffled] [--peer PYTHON]

Each method is a whole command at its defaults, with an empty compile cache. `--peer` is a Python
that has the Inferelator installed. `--shuffled` also runs with the known edges' sources shuffled,
and with no known network. Scores are over `regulators.txt` × `scored.txt`.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

import omicnets
from experiments.common import DATA, RESULTS, accuracy, by_correlation, costs_of, run_command
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.knowledge.known import read_known
from omicnets.knowledge.learning import learn
from omicnets.runs.commands import exit_on_bad_input
from omicnets.runs.notes import keep_notes

SETS = {
    "bsubtilis/small": True,
    "bsubtilis/full": True,
    "yeast-cellcycle": True,
    "mesc-perturbed": False,
}
PEER = Path(__file__).absolute().with_name("inferelator_peer.py")


def scored(edges: pd.DataFrame, folder: Path) -> dict[str, Any]:
    """Give the average precision, and how true the edges above 0.5 are."""
    pairs = {"sources": folder / "regulators.txt", "targets": folder / "scored.txt"}
    likely = edges[
        (edges["score"] >= 0.5) & edges["target"].isin(pairs["targets"].read_text().split())
    ]
    true = likely[["source", "target"]].merge(pd.read_csv(folder / "truth.tsv", sep="\t"))
    figures = {
        "average_precision": accuracy(edges, folder / "truth.tsv", **pairs)["average_precision"]
    }
    if "known" in edges and len(likely) and edges["score"].max() <= 1:
        share = len(true) / len(likely)
        figures |= {"likely": len(likely), "mean_score": likely["score"].mean(), "true": share}
    return figures


def baselines(folder: Path, *, bulk: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Rank by correlation, by out-degree, and by the known network without the times."""
    with keep_notes(quiet=True):
        course = omicnets.load_time_course(folder / "expression.csv.gz", obs=folder / "samples.csv")
        known = read_known(folder / "known.tsv", course.genes)
    regulators = (folder / "regulators.txt").read_text().split()
    knowledge = learn(course, known, regulators, cofluctuation=not bulk, dynamics=False)
    edges = omicnets.Network.from_matrices(
        targets=course.genes,
        sources=dict.fromkeys(knowledge.sources, "gene"),
        candidates=knowledge.judged,
        score=knowledge.probabilities(),
        sign=knowledge.signs,
    ).edges
    yield "correlation", by_correlation(course, edges)
    degree = edges["source"].map(known["source"].value_counts()).fillna(0)
    yield "out-degree", edges.assign(score=degree)
    yield "without dynamics", edges


def run(method: str, name: str, known: Path | None, out: Path) -> dict[str, Any]:
    """Run one of our commands, and score it."""
    command = [method, "infer", "expression.csv.gz", "--obs", "samples.csv"]
    command += ["--regulators", "regulators.txt", *["--bulk"] * SETS[name]]
    command += [] if known is None else ["--known", str(known)]
    with tempfile.TemporaryDirectory() as cache:
        costs = run_command(command, DATA / name, out, cache)
    check = json.loads((out / "run.json").read_text()).get("self_check", {})
    figures = scored(omicnets.Network.load(out).edges, DATA / name)
    return (
        figures
        | {"self_check": check.get("average_precision"), "verdict": check.get("verdict")}
        | costs
    )


def measure(
    name: str, methods: list[str], out: Path, peer: Path | None, *, shuffled: bool
) -> Iterator[dict[str, Any]]:
    """Yield a row for each way of ranking one set's edges."""
    folder = (DATA / name).absolute()
    for method, edges in baselines(folder, bulk=SETS[name]):
        yield {"method": method} | scored(edges, folder)
    networks: dict[str, Path | None] = {"": folder / "known.tsv"}
    if shuffled:
        known = pd.read_csv(folder / "known.tsv", sep="\t")
        sources = np.random.default_rng(0).permutation(known["source"])
        write_table(out / "shuffled.tsv", known.assign(source=sources))
        networks |= {"-shuffled": out / "shuffled.tsv", "-alone": None}
    for method in methods:
        for suffix, network in networks.items():
            yield {"method": method + suffix} | run(method, name, network, out / (method + suffix))
    if peer is not None:
        costs = costs_of([str(peer), str(PEER), str(folder), str(out / "peer")], folder)
        edges = pd.read_csv(out / "peer" / "edges.tsv", sep="\t")
        yield {"method": "Inferelator"} | scored(edges, folder) | costs


def main(
    sets: Annotated[list[str] | None, typer.Argument(help=", ".join(SETS))] = None,
    method: Annotated[list[str] | None, typer.Option(help="[default: pgrn and minie]")] = None,
    shuffled: bool = False,
    peer: Path | None = None,
    out: Path = RESULTS,
) -> None:
    """Write and print the table."""
    with exit_on_bad_input():
        for name in sets or []:
            require_choice("SET", name, tuple(SETS))
    methods = method or ["pgrn", "minie"]
    table = pd.DataFrame(
        {"data": name} | row
        for name in sets or SETS
        for row in measure(name, methods, out.absolute() / name, peer, shuffled=shuffled)
    )
    write_table(out / "known.tsv", table)
    typer.echo(table.round(3).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    typer.run(main)

"""Time and memory of MiDNE's steps.

    python experiments/midne/speed.py [CASE ...]

`layers` and `run` are whole commands on the breast cancer data. `walk` is a race with SciPy on the
paper's kind of network. `size` walks and embeds a simulated network of the paper's size.
"""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from scipy import sparse

import midne_jax
from experiments.common import RESULTS, run_command
from experiments.midne import brca
from omicnets.errors import require_choice
from omicnets.io.results import write_table
from omicnets.runs.commands import jax_command

Rows = Iterator[dict[str, Any]]

SEEDS, BLOCK = 1_024, 64
# The genes and the edges of the paper's five layers.
PAPER_LAYERS = [
    (15_317, 1_678_694),
    (7_430, 2_008_006),
    (3_870, 612_888),
    (3_446, 1_348_893),
    (3_393, 761_632),
]
GENE_POOL, PAPER_DRUGS = 29_000, 1_450  # the layers then cover about 21,000 genes


def timed(name: str, work: Callable[[], Any]) -> tuple[dict[str, Any], Any]:
    """Give the cost of a call, and its result."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    costs = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    return {"step": name, **costs}, result


def layers(scratch: Path) -> Rows:
    """Time the commands for the proteome and for one copy-number layer, with an empty cache."""
    cases = {
        "protein, paper": "proteome.tsv.gz --kind protein --preset paper --min-correlation 0.5",
        "protein": "proteome.tsv.gz --kind protein",
        "amplification": "cnv_gistic.tsv.gz --kind amplification",
    }
    for name, options in cases.items():
        command = f"midne layer {options}".split()
        yield {
            "step": name,
            **run_command(command, brca.FOLDER, scratch / "layer.tsv", str(scratch)),
        }


def run(scratch: Path) -> Rows:
    """Time a project on all the breast cancer data, and then its rerun."""

    def quoted(name: str) -> str:
        return json.dumps(str(brca.FOLDER.absolute() / name))

    lines = [
        f'[layer.{name}]\nmatrix = {quoted(file)}\nkind = "{kind}"'
        for name, (file, kind) in brca.MATRICES.items()
    ]
    libraries = ", ".join(quoted(file.name) for file in sorted(brca.FOLDER.glob("*.gmt.gz")))
    lines += [
        f"[walk]\ndrugs = {quoted(brca.DRUGS.name)}\nlayer.ppi = {quoted('ppi_edges.tsv.gz')}"
    ]
    lines += ["[embed]", "[project]", "[cluster]", f"[enrich]\ngmt = [{libraries}]"]
    lines += ['[drugs]\ngenes = ["ERBB2", "GRB7", "ESR1", "CDK4"]']
    (scratch / "brca.toml").write_text("\n".join(lines))
    for name in ("run", "rerun"):
        command = ["midne", "run", "brca.toml"]
        costs = run_command(command, scratch, scratch / "brca", str(scratch), afresh=name == "run")
        yield {"step": name, **costs}


def in_scipy(matrix: sparse.csr_array, start: np.ndarray, restart: float) -> np.ndarray:
    """Iterate a block of seeds until the steps that are left could add at most 1e-6."""
    mass, change = start, 1.0
    while change > 1e-6 * restart / (1 - restart):
        before, mass = mass, (1 - restart) * (matrix @ mass) + restart * start
        change = abs(mass - before).max()
    return mass


def walk(scratch: Path) -> Rows:
    """Walk the same seeds, with the matrix already built on both sides."""
    from midne_jax.random_walk.solver import best_others
    from midne_jax.random_walk.transition import Transition

    three = {
        name: edges for name, edges in brca.four_layers("paper").items() if name != "expression"
    }
    options: dict[str, Any] = {"drugs": brca.DRUGS, "preset": "paper", "quiet": True}
    found = midne_jax.walk(three, start="TP53", **options)
    transition = Transition.of(found.multiplex, found.options)
    (count, genes), states = transition.jump.shape, transition.along.shape[0]
    jumps = sparse.kron(1 - np.eye(count), sparse.eye_array(genes), "csr") @ sparse.diags_array(
        transition.jump.ravel()
    )
    jumps.resize(states, states)
    matrix = sparse.csr_array(transition.along + jumps, dtype=np.float32)
    seeds = np.random.default_rng(0).choice(genes, SEEDS, replace=False)

    def scipy_blocks() -> np.ndarray:
        for block in seeds.reshape(-1, BLOCK):
            start = np.zeros((states, BLOCK), np.float32)
            start[block + genes * np.arange(count)[:, None], np.arange(BLOCK)] = 1 / count
            mass = in_scipy(matrix, start, found.options.restart)
        drugs = mass[count * genes :][: len(found.multiplex.drugs)]
        scores = np.vstack([mass[: count * genes].reshape(count, genes, -1).sum(axis=0), drugs])
        return (scores / scores.sum(axis=0, dtype=float)).T

    def our_blocks() -> np.ndarray:
        blocks = found.solver.blocks(seeds, lambda s, own: (*best_others(s, own, 300), s))
        return list(blocks)[-1][2][-BLOCK:]

    theirs, ours = (
        timed(f"{SEEDS} seeds, SciPy", scipy_blocks),
        timed(f"{SEEDS} seeds, compiling", our_blocks),
    )
    typer.echo(
        f"{matrix.nnz:,} non-zeros. The scores differ by {abs(theirs[1] - ours[1]).max():.0e}."
    )
    yield from (theirs[0], ours[0], timed(f"{SEEDS} seeds", our_blocks)[0])


def simulated_layer(genes: int, edges: int, random: np.random.Generator) -> pd.DataFrame:
    """Link the pairs of genes whose loadings on a few factors are most alike."""
    loadings = random.standard_normal((genes, 12), np.float32) * random.uniform(0.3, 1, (genes, 1))
    likeness = np.triu(abs(np.matmul(loadings, loadings.T, dtype=np.float32)), 1)
    sample = random.choice(likeness.ravel(), 10**6)
    names = np.array([f"g{at}" for at in random.choice(GENE_POOL, genes, replace=False)], object)
    one, other = np.nonzero(likeness > np.quantile(sample, 1 - edges / likeness.size))
    return pd.DataFrame({"source": names[one], "target": names[other]})


def size(scratch: Path) -> Rows:
    """Walk from every node of a network of the paper's size, and embed it as the paper does."""
    random = np.random.default_rng(0)
    network = {f"layer{at}": simulated_layer(*each, random) for at, each in enumerate(PAPER_LAYERS)}
    pairs = {
        "gene": random.integers(940, size=5_000),
        "drug": random.integers(PAPER_DRUGS, size=5_000),
    }
    drugs = pd.DataFrame({key: [f"{key[0]}{at}" for at in values] for key, values in pairs.items()})
    costs, found = timed(
        "walk, from tables",
        lambda: midne_jax.walk(network, drugs=drugs, preset="paper", quiet=True),
    )
    typer.echo(f"{found!r} {sum(map(len, network.values())):,} edges, on {found.record['device']}.")
    yield from (
        costs,
        {"step": "of which walking", "seconds": found.record["times"]["walking_seconds"]},
    )
    yield timed(
        "embed, 1,000 dimensions", lambda: midne_jax.embed(found, dimensions=1_000, quiet=True)
    )[0]


CASES = {"layers": layers, "run": run, "walk": walk, "size": size}


def main(
    cases: Annotated[list[str] | None, typer.Argument(help=", ".join(CASES))] = None,
    out: Path = RESULTS,
) -> None:
    """Write and print a table for each case."""
    with jax_command():
        for name in cases or []:
            require_choice("CASE", name, tuple(CASES))
        for name in cases or CASES:
            with tempfile.TemporaryDirectory() as scratch:
                table = pd.DataFrame(CASES[name](Path(scratch)))
            write_table(out / f"midne-speed-{name}.tsv", table)
            typer.echo(table.round(2).to_string(index=False))


if __name__ == "__main__":
    typer.run(main)

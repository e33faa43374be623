"""From layers to a walk: the one function behind the command and the Python call."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import jax
import numpy as np
import pandas as pd

from midne_jax.options import (
    DRUG_SIDES,
    MAX_SCORES,
    TOP,
    Aggregate,
    Coupling,
    Preset,
    choose_walk_options,
)
from midne_jax.random_walk.multiplex import Multiplex, read_multiplex
from midne_jax.random_walk.result import Walk
from midne_jax.random_walk.solver import RestartSolver, best_others
from midne_jax.workflow.folder import MATRIX, MATRIX_NODES, walk_folder
from midne_jax.workflow.study import Study
from omicnets.errors import InputError, require_whole_number
from omicnets.io.files import PathLike
from omicnets.io.name_lists import select_names
from omicnets.io.results import write_table
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.network.table import Network, NetworkSource
from omicnets.runs.locks import locked
from omicnets.runs.notes import counted, keep_notes, note
from omicnets.runs.provenance import Provenance, Stopwatch


def walk(
    layers: Mapping[str, NetworkSource],
    *,
    drugs: TableSource | None = None,
    drug_side: TableSource | None = None,
    orthologues: TableSource | None = None,
    directed: str | Sequence[str] = (),
    start: str | Sequence[str] = (),
    preset: Preset = "default",
    restart: float | None = None,
    delta: float | None = None,
    lambda_: float | None = None,
    tau: str | Sequence[float | str] | None = None,
    jumps: str | Sequence[Sequence[float]] | None = None,
    weighted: bool | None = None,
    coupling: Coupling | None = None,
    aggregate: Aggregate | None = None,
    top: int = TOP,
    matrix: bool = False,
    column: ColumnRoles = None,
    out: PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Walk:
    """Join layers and drugs in one network, and walk it with restarts from each node.

    Parameters
    ----------
    layers
        An edge list for each name: a data frame or a path, with `source`, `target` and perhaps
        `weight`. A result of minie or pgrn, or its `edges.tsv`, will do too.
    drugs, drug_side
        A table of `gene`, `drug` and perhaps `action`; and what else a drug is linked to: a
        `virtual` node of its own (the default), nothing (`bare`), or the drugs of an edge list.
    orthologues
        A table that pairs two species' genes. The other layers, the drugs' targets, and any later
        signature or gene set are translated to the species of the first layer.
    directed
        The layers that are walked only from source to target. Their signs count as regulation.
    start
        The seeds, each walked on its own. By default, every node.
    preset
        `paper` has the paper's settings: it ignores weights, and its `lambda_` is 0.5.
    restart, delta, lambda_, tau
        The chance of going back to the seed; the weight of jumps between layers; the chance of
        crossing between genes and drugs; and each layer's share of a restart.
    jumps
        A row for each layer: how its jumps are shared among the others. By default, evenly.
    weighted
        Whether heavier edges are taken more often.
    coupling
        A jump lands on the `same-gene`, or also on a `neighbour` of it.
    aggregate
        A gene's score is the `sum`, `mean` or `geometric-mean` over its layers.
    top
        The nodes to keep for each seed. 0 keeps all, the seed too.
    matrix
        Also write every score to `matrix.npy` in `out`, a block of seeds at a time.
    column
        The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.
    out, force
        A folder to save the result in, and whether it may replace another run.
    quiet
        Print only warnings.

    Returns
    -------
    Walk
        Its `scores` list each seed's best nodes. `neighbours` and `explain` query it, and `embed`,
        `project`, `cluster` and `rank_drugs` take it.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> found = midne_jax.walk({"ppi": chain})
    >>> found.scores.query("seed == 'a'")["node"].head(3).tolist()
    ['b', 'c', 'd']
    """
    stopwatch = Stopwatch()
    if not isinstance(layers, Mapping) or not layers:
        raise InputError("Give one or more layers, each with a name: --layer NAME=FILE.")
    options = choose_walk_options(
        preset,
        len(layers),
        tau,
        jumps,
        restart=restart,
        delta=delta,
        lambda_=lambda_,
        weighted=weighted,
        coupling=coupling,
        aggregate=aggregate,
    )
    top = require_whole_number("--top", top, least=0)
    if matrix and out is None:
        raise InputError("The full matrix goes straight to disk. Name a folder with out=.")
    side = "virtual" if drug_side is None else drug_side
    named_side = isinstance(side, str) and side in DRUG_SIDES
    if drugs is None and not named_side:
        raise InputError("--drug-side links drugs. Give their targets with --drugs.")
    sources = {f"layer {name}": Network.file_of(source) for name, source in layers.items()}
    sources |= {"drugs": drugs, "drug_side": None if named_side else Network.file_of(side)}
    sources |= {"orthologues": orthologues}

    with keep_notes(quiet=quiet) as notes, ExitStack() as alone, ExitStack() as writing:
        with assigning(column):
            multiplex = read_multiplex(
                layers,
                directed=_names(directed),
                drugs=drugs,
                drug_side=side,
                orthologues=orthologues,
            )
        seeds = _seeds(multiplex, _names(start), top)
        settings = {"preset": preset, **asdict(options), "top": top}
        settings |= {
            "lambda": settings.pop("lambda_"),
            "drug_side": side if named_side else "network",
        }
        run = Provenance.of("midne", settings, sources, seeds, *multiplex.arrays().values())
        folder = None
        if out is not None:
            folder = walk_folder(out, run, force=force, matrix=matrix).checked()
        record: dict[str, Any] = run.record() | {
            "fingerprint": run.fingerprint,
            "summary": _summary(multiplex, len(seeds)),
            "layers": _describe_layers(multiplex),
        }
        note(record["summary"])
        stopwatch.lap("preparing")
        file = None
        # The record is read only when the folder is closed, so it may still grow.
        staged = None if folder is None else writing.enter_context(folder.write(record))
        if matrix and staged is not None:
            file = writing.enter_context(_opened_matrix(staged, multiplex, seeds))
        best = _best(RestartSolver(multiplex, options), seeds, len(multiplex.nodes), top, file)
        stopwatch.lap("walking")
        record |= stopwatch.record() | {"notes": [asdict(entry) for entry in notes]}
        result = Walk(multiplex, options, seeds, best[1], best[0], record)
        if folder is not None and staged is not None:
            result.write_into(staged)
            alone.enter_context(locked(folder.path))  # or a step ending now would be lost
            record |= result.record_for(folder.held_record())
    if out is not None:
        Study(out).write_report()
    return result


def _names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(name) for name in given]


def _seeds(multiplex: Multiplex, start: list[str], top: int) -> np.ndarray:
    nodes = multiplex.nodes
    seeds = np.flatnonzero(np.isin(nodes, select_names(start, nodes, "seeds") if start else nodes))
    if len(seeds) * min(top or len(nodes), len(nodes)) > MAX_SCORES:
        raise InputError(
            f"That would keep more than the limit of {MAX_SCORES:,} scores. Use a --top from 1 to "
            f"{MAX_SCORES // len(seeds):,} or a few --start nodes; --matrix writes them all."
        )
    return seeds


def _best(
    solver: RestartSolver, seeds: np.ndarray, nodes: int, top: int, file: IO[bytes] | None
) -> list[np.ndarray]:
    """Give each seed's best scores and their nodes, and pass all scores on to any file."""

    def reduce(scores: jax.Array, own: np.ndarray) -> tuple[jax.Array, ...]:
        best = (
            best_others(scores, own, min(top, nodes - 1)) if top else jax.lax.top_k(scores, nodes)
        )
        return (*best, scores) if file else (*best,)

    kept = []
    for block in solver.blocks(seeds, reduce):
        kept.append(block[:2])
        if file:
            file.write(block[2].tobytes())
    return [np.concatenate(parts) for parts in zip(*kept, strict=True)]


def _opened_matrix(folder: Path, multiplex: Multiplex, seeds: np.ndarray) -> IO[bytes]:
    """Start a NumPy file of seeds by nodes, and list its columns."""
    is_seed = np.isin(np.arange(len(multiplex.nodes)), seeds)
    nodes = {"node": multiplex.nodes, "kind": multiplex.kinds, "is_seed": is_seed}
    write_table(folder / MATRIX_NODES, pd.DataFrame(nodes))
    file = (folder / MATRIX).open("wb")
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(seeds), len(is_seed))}
    np.lib.format.write_array_header_1_0(file, header)
    return file


def _summary(multiplex: Multiplex, seeds: int) -> str:
    drugs = f" and {counted(len(multiplex.drugs), 'drug')}" if multiplex.drugs else ""
    return (
        f"{len(multiplex.genes):,} genes in {counted(len(multiplex.layers), 'layer')}{drugs}, "
        f"walked from {counted(seeds, 'seed')}."
    )


def _describe_layers(multiplex: Multiplex) -> dict[str, dict[str, int]]:
    described = {}
    for name, layer in multiplex.layers.items():
        degrees = np.diff(layer.indptr) + np.bincount(layer.indices, minlength=layer.shape[0])
        ways = 1 if (layer != layer.T).nnz else 2
        described[name] = {"genes": int(np.count_nonzero(degrees)), "edges": layer.nnz // ways}
    return described

"""Networks in other shapes than a list of edges: SIF, GraphML, and a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.files import PathLike, open_bytes, open_text, reading
from omicnets.io.numbers import TEXT
from omicnets.io.roles import Roles
from omicnets.io.tables import Table
from omicnets.io.titles import has_role
from omicnets.notes import warn

_FEW_REGULATORS = 0.5  # as a share of their targets


def _read_sif(path: PathLike) -> Table:
    """Each line has a source, a relation and any number of targets, between tabs or else spaces."""
    with reading(path), open_text(path) as file:
        text = file.read()
    delimiter = "\t" if "\t" in text else None
    lines = (line.strip().split(delimiter) for line in text.split("\n"))
    rows = [(cells[0], cells[1], target) for cells in lines for target in cells[2:] if target]
    is_titled = bool(rows) and has_role(rows[0][0], "source") and has_role(rows[0][2], "target")
    return _table(pd.DataFrame(rows[is_titled:], columns=["source", "sign", "target"]), path)


def _read_graphml(path: PathLike) -> Table:
    import networkx as nx

    with reading(path), open_bytes(path) as file:
        graph = nx.read_graphml(file, force_multigraph=True)
    # Cytoscape and igraph number the nodes, and keep their names beside.
    names = {
        node: str(own.get("name") or own.get("label") or node) for node, own in graph.nodes.items()
    }
    edges = graph.edges(data=True)
    rows = [own | {"source": names[one], "target": names[other]} for one, other, own in edges]
    return _table(pd.DataFrame(rows), path)


READERS = {".sif": _read_sif, ".graphml": _read_graphml}


def is_adjacency(table: Table) -> bool:
    """Recognise a matrix: it holds only numbers, under some of the names that its rows have."""
    corner, *titles = table.header
    if not table.has_header or any(table.kind(at) == TEXT for at in range(1, len(table.header))):
        return False
    if has_role(corner, "source") != has_role(corner, "target"):
        return not any(has_role(title, "source", "target") for title in titles[:1])
    return not set(titles).isdisjoint(table.labels(0, allow_blank=True).categories)


def matrix_edges(table: Table) -> Table:
    """List the cells that are not 0. Rows are sources, unless the corner or the shape says not."""
    roles, corner = Roles(table), table.header[0]
    names = np.array(table.text(0), dtype=object), np.array(table.header[1:], dtype=object)
    if is_own := corner == "source":  # as `export` writes it, with an apostrophe before a formula
        names = (
            pd.Series(n).str.replace(r"^'(?=[=+\-@])", "", regex=True).to_numpy() for n in names
        )  # type: ignore[assignment]
    down, across = names
    values = np.nan_to_num(
        table.numbers(range(1, len(table.header))), posinf=np.inf, neginf=-np.inf
    )
    rows, columns = np.nonzero(values)
    ends = down[rows], across[columns]
    if roles.assigned("source") or (has_role(corner, "source") and not roles.assigned("target")):
        are_targets = False
    else:
        is_narrow = len(np.unique(columns)) < _FEW_REGULATORS * len(np.unique(rows))
        are_targets = bool(roles.assigned("target")) or has_role(corner, "target") or is_narrow
    if not is_own:
        own, other = ("target", "source") if are_targets else ("source", "target")
        warn(
            f"{table.origin}: read a matrix whose rows are {own}s. "
            f"If they are {other}s, add --column '{other}={corner or 1}'."
        )
    edges = dict(zip(["source", "target"], ends[::-1] if are_targets else ends, strict=True))
    frame = pd.DataFrame(edges | {"score" if is_own else "weight": values[rows, columns]})
    return _table(frame, table.origin)


def _table(edges: pd.DataFrame, origin: PathLike) -> Table:
    if edges.empty:
        raise InputError(f"{origin} has no edges. Export it again.")
    return replace(Table.from_frame(edges, str(origin)), line_word="edge")

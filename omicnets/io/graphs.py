"""Networks in other shapes than a list of edges: SIF, GraphML, and a matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicnets.errors import InputError
from omicnets.io.feature_names import is_summary
from omicnets.io.files import PathLike, open_bytes, open_text, reading
from omicnets.io.numbers import TEXT
from omicnets.io.roles import Roles
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, is_title
from omicnets.names import pair_names
from omicnets.runs.notes import warn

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


def as_edges(table: Table) -> Table:
    """List the edges of a table that is a matrix, and give any other as it is."""
    texts = [at for at in range(len(table.header)) if table.kind(at) == TEXT] or [0]
    numeric = [at for at in range(1, len(table.header)) if at not in texts]
    numeric = [0] * (not table.header[texts[0]] and texts[0] > 0) + numeric
    corner, titles = table.header[texts[0]], [table.header[at] for at in numeric]
    if not table.has_header or len(titles) < 2 or 2 * sum(map(is_title, titles)) > len(titles):
        return table
    if any(has_role(table.header[at], "source", "target") for at in texts[1:]):
        return table
    names = table.labels(texts[0], allow_blank=True).categories
    is_oriented = len(texts) == 1 and has_role(corner, "source") != has_role(corner, "target")
    if not (is_oriented or pair_names(titles, names)):
        return table
    rows = [at for at, name in enumerate(table.text(texts[0])) if not is_summary(name)]
    columns = [at for at in numeric if table.header[at] and not is_summary(table.header[at])]
    return _matrix_edges(table.select([texts[0], *columns]).take(np.array(rows, int)))


def _matrix_edges(table: Table) -> Table:
    """List the cells that are not 0. Rows are sources, unless the corner or the shape says not."""
    roles, (corner, *titles) = Roles(table), table.header
    spelling = pair_names(titles, table.text(0))
    names = pd.Series(table.text(0)), pd.Series([spelling.get(name, name) for name in titles])
    is_own = corner == "source"  # as `export` writes it, with an apostrophe before a formula
    down, across = (
        (own.str.replace(r"^'(?=[=+\-@])", "", regex=True) if is_own else own).to_numpy(object)
        for own in names
    )
    values = table.numbers(range(1, len(table.header)))
    values = np.where(np.isnan(values), 0, values)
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

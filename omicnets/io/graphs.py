"""Networks in other shapes than a list of edges: SIF, GraphML, and a matrix."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from omicnets.errors import InputError
from omicnets.io.evidence import SIGNS, sign_of
from omicnets.io.feature_names import is_summary
from omicnets.io.files import PathLike, open_bytes, open_text, reading
from omicnets.io.matrix_measures import has_fractions
from omicnets.io.numbers import NUMBER, TEXT, is_text, kinds_of
from omicnets.io.orientation import are_samples
from omicnets.io.roles import Roles
from omicnets.io.tables import Table
from omicnets.io.titles import has_role, is_sure_title
from omicnets.io.workbooks import is_workbook
from omicnets.names import pair_names
from omicnets.runs.notes import note, warn

ROWS_JUDGED, _LONGEST_LINE = 200, 2**16
_FEW_REGULATORS = 0.5  # as a share of their targets
_RELATIONS = {*SIGNS, "regulates", "pp", "pd", "interacts", "interacts with", "binds"}
_LIKE_A_RELATION = re.compile(r"\(?[a-z][a-z_ -]{4,}\)?")
_SIF_CELL = re.compile(r"(?<=\s)\(?[a-z]+ (?:with\b|to\b(?= \S))\)?|\S+")
_TARGET_GENE = re.compile(r"""\(['"](.+?)['"], (?:np\.float\d+\()?([-+.\de]+)""")


def _read_sif(path: PathLike) -> Table:
    """Each line has a source, a relation and any number of targets, between tabs or else spaces."""
    with reading(path), open_text(path) as file:
        lines = _sif_cells(file)
    rows = [(cells[0], cells[1], target) for cells in lines for target in cells[2:]]
    is_titled = bool(rows) and has_role(rows[0][0], "source") and has_role(rows[0][2], "target")
    is_titled = is_titled and (is_sure_title(rows[0][0]) or is_sure_title(rows[0][1]))
    return _table(pd.DataFrame(rows[is_titled:], columns=["source", "sign", "target"]), path)


def _sif_cells(lines: Iterable[str]) -> list[list[str]]:
    lines = [line.strip() for line in lines if not line.startswith("# ")]
    if any("\t" in line for line in lines):
        return [[*filter(None, map(str.strip, line.split("\t")))] for line in lines]
    return [_SIF_CELL.findall(line) for line in lines]


def has_relations(rows: Sequence[Sequence[str]]) -> bool | None:
    """Tell whether rows have a relation between a source and its targets, or None if in doubt."""
    firsts, middles = ({row[at] for row in rows} for at in (0, 1))
    lasts = {cell for row in rows for cell in row[2:]}
    if {word.casefold().replace("_", " ") for word in middles} <= _RELATIONS:
        return True
    if middles & (firsts | lasts) or any(map(sign_of, lasts)) or not all(map(is_text, middles)):
        return False
    are_words = [all(map(_LIKE_A_RELATION.fullmatch, own)) for own in (firsts, middles, lasts)]
    if (firsts & lasts and len(middles) <= len(lasts)) or are_words == [False, True, False]:
        return True
    return None if 2 * len(middles) <= len(lasts) and not are_words[2] else False


def read_unnamed(path: PathLike) -> Table | None:
    """Read what no suffix tells and no table holds: SIF with several targets, or regulons."""
    if is_workbook(path):
        return None
    with reading(path), open_text(path) as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(ROWS_JUDGED)]
    if "TargetGenes" in lines[1] and "MotifID" in lines[2]:
        return _read_regulons(path, "\t" if "\t" in lines[1] else ",")
    rows = [cells for cells in _sif_cells(lines) if len(cells) > 2]
    is_plain = rows and not any(map(is_sure_title, rows[0][::2])) and '"' not in lines[0]
    is_plain = is_plain and all(
        is_text(cell) or (row[0] + cell).isdigit() for row in rows for cell in row[3:]
    )
    is_beyond_a_table = any(len(row) > 3 or " " in row[1] for row in rows)
    is_csv = "\t" not in lines[0] and re.search("[,;]", lines[0])
    if is_plain and is_beyond_a_table and not is_csv and has_relations(rows):
        return _read_sif(path)
    return None


def _read_regulons(path: PathLike, delimiter: str) -> Table:
    """List the targets in pySCENIC's table of motifs, which has three rows of titles."""
    with reading(path), open_text(path) as text:
        table = pd.read_csv(text, sep=delimiter, header=[0, 1], index_col=[0, 1])
        table = table.droplevel(0, axis=1)
        rows = [
            (factor, target, float(weight), ("activating" in context) - ("repressing" in context))
            for (factor, _), context, targets in table[["Context", "TargetGenes"]].itertuples()
            for target, weight in _TARGET_GENE.findall(targets)
        ]
    note(f"{path}: read each factor's targets over all of its motifs.")
    edges = pd.DataFrame(rows, columns=["source", "target", "weight", "sign"])
    return _table(edges.drop_duplicates(), path)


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
    if not table.has_header or not titles:
        return table
    if any(has_role(table.header[at], "source", "target") for at in texts[1:]):
        return table
    if len(texts) == 1 and has_role(corner, "source") != has_role(corner, "target"):
        is_list = all(map(is_sure_title, titles)) or any(
            _are_nodes(table, at, is_only=len(numeric) == 1) for at in numeric
        )
    else:
        names = table.labels(texts[0], allow_blank=True).categories
        is_list = len(titles) < 2 or 2 * sum(map(is_sure_title, titles)) > len(titles)
        is_list = is_list or not (
            pair_names(titles, names)
            or (len(texts) == 1 and _is_like_edges(table, texts[0], numeric))
        )
    if is_list:
        return table
    rows = [at for at, name in enumerate(table.text(texts[0])) if not is_summary(name)]
    columns = [at for at in numeric if table.header[at] and not is_summary(table.header[at])]
    return _matrix_edges(table.select([texts[0], *columns]).take(np.array(rows, int)))


def _are_nodes(table: Table, column: int, *, is_only: bool) -> bool:
    """Tell an edge list's numbered ends from the scores of a gene called TF or `to`."""
    if not (has_role(title := table.header[column], "source", "target") or is_only):
        return False
    if TEXT in kinds_of(pa.array(table.labels(column, allow_blank=True).categories, pa.string())):
        return True
    values = table.numbers([column])
    is_whole = np.isfinite(values).all() and not has_fractions(values)
    return bool(is_whole and (values.max() > 1 or is_sure_title(title)))


def _is_like_edges(table: Table, names: int, columns: list[int]) -> bool:
    """Tell a matrix of regulators and other targets from one of measurements."""
    if Roles(table).assigned("source", "target") == [names]:
        return True
    axes = [table.header[at] for at in columns], table.text(names, allow_blank=True)
    if (table.kinds[columns] != NUMBER).any() or any(map(are_samples, axes)):
        return False
    return all(np.isin(table.numbers([at]), (-1, 0, 1)).all() for at in columns)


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
    elif not (are_targets := bool(roles.assigned("target")) or has_role(corner, "target")):
        are_targets = len(across) <= _FEW_REGULATORS * len(down)
        if not (spelling or are_targets or len(down) <= _FEW_REGULATORS * len(across)):
            raise InputError(
                f"{table.origin}: nothing tells whether the rows of this matrix are sources or "
                f"targets. Add --column 'source={corner or 1}' or --column 'target={corner or 1}'."
            )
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

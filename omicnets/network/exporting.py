"""Writing a network for other tools."""

import os
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path
from typing import Literal, get_args

import pandas as pd

from omicnets.errors import InputError, require_choice, require_number, require_whole_number
from omicnets.io.files import PathLike, reading
from omicnets.io.results import write_text
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.spreadsheets import write_spreadsheet
from omicnets.network.table import MAPPING_FILE, Network, NetworkSource
from omicnets.runs.inputs import require_new_file
from omicnets.runs.notes import counted, keep_notes, note

Format = Literal["graphml", "sif", "matrix"]

_BY_SUFFIX = {
    "graphml": "graphml",
    "sif": "sif",
    "csv": "matrix",
    "tsv": "matrix",
    "xlsx": "matrix",
}
_INTERACTIONS = {1: "activates", -1: "represses", 0: "regulates"}
_MOST_TO_LOOK_AT = 10_000


def export(
    network: NetworkSource,
    out: PathLike,
    *,
    to: Format | None = None,
    threshold: float | None = None,
    top: int | None = None,
    column: ColumnRoles = None,
    force: bool = False,
    quiet: bool = False,
) -> None:
    """Write a network: a result, its folder, or an edge list.

    A result of MINIE gives its edges into metabolites too.

    Parameters
    ----------
    to
        `graphml`, with every column, for Cytoscape; `sif`; or the `matrix` of scores, as sources
        by targets, in TSV, CSV or xlsx. By default, what the file's name says.
    threshold, top
        Keep the edges that score at least this, and no more than so many.
    column
        The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.

    Returns
    -------
    None
        The result is the file `out`.

    Examples
    --------
    >>> import omicnets, pandas as pd
    >>> edges = pd.DataFrame({"source": [*"aab"], "target": [*"bcc"], "score": [0.9, 0.2, 0.7]})
    >>> omicnets.export(edges, "best.sif", threshold=0.5)
    >>> from pathlib import Path
    >>> Path("best.sif").read_text().split()
    ['a', 'regulates', 'b', 'b', 'regulates', 'c']
    """
    require_choice("--to", to, get_args(Format))
    if (form := to or _BY_SUFFIX.get(Path(out).suffix.lower()[1:])) is None:
        raise InputError(f"The name {out} gives no format. Add --to graphml, sif or matrix.")
    require_new_file(out, [Network.file_of(network)], force=force)
    with keep_notes(quiet=quiet), assigning(column):
        chosen = _whole(network)
    if threshold is not None:
        chosen = chosen.threshold(
            require_number("--threshold", threshold, least=-1e300, most=1e300)
        )
    if top is not None:
        chosen = chosen.top(require_whole_number("--top", top, least=1))
    if not len(chosen):
        raise InputError("No edge is left to export. Lower --threshold.")
    if form == "matrix":
        write_spreadsheet(out, chosen.to_matrix().reset_index(allow_duplicates=True))
    else:
        _write_graph(chosen, out, form)
    with keep_notes(quiet=quiet):
        crowded = form != "matrix" and len(chosen) > _MOST_TO_LOOK_AT
        advice = " Most are mere candidates: --threshold or --top keeps the best." * crowded
        note(f"Wrote {counted(len(chosen), 'edge')} to {out}.{advice}")


def _whole(source: NetworkSource) -> Network:
    """Take a network with its edges into metabolites, if it is a result that has any."""
    if isinstance(whole := getattr(source, "whole_network", None), Network):
        return whole
    network = Network.of(source)
    if isinstance(source, str | os.PathLike) and (path := Path(source, MAPPING_FILE)).is_file():
        with reading(path):
            names = dict.fromkeys(["source", "target"], str)
            mapping = pd.read_csv(path, sep="\t", dtype=names, keep_default_na=False)
            return network.with_metabolites(mapping)
    return network


def _write_graph(network: Network, out: PathLike, form: str) -> None:
    edges, kinds = network.edges, network.kinds()
    for name in kinds:
        if re.search(r"[\x00-\x1f]", name):
            raise InputError(f"{name!r} holds a tab, line break or control character. Rename it.")
    if form == "sif":
        lines = zip(edges["source"], edges["sign"].map(_INTERACTIONS), edges["target"], strict=True)
        write_text(out, ("\t".join(line) + "\n" for line in lines))
    else:
        write_text(out, _graphml(edges, kinds))


def _graphml(edges: pd.DataFrame, kinds: dict[str, str]) -> Iterator[str]:
    """Yield the text line by line. NetworkX builds a tree first, which takes far longer."""
    titles = list(edges.columns.drop(["source", "target"]))
    yield '<?xml version="1.0" encoding="utf-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield '<key id="node_kind" for="node" attr.name="kind" attr.type="string"/>\n'
    for title in titles:
        kind = {"f": "double", "i": "int"}.get(edges[title].dtype.kind, "string")
        yield f'<key id="{title}" for="edge" attr.name="{title}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    for name, kind in kinds.items():
        yield f'<node id="{escape(name)}"><data key="node_kind">{escape(kind)}</data></node>\n'
    data = "".join(f'<data key="{title}">{{}}</data>' for title in titles)
    columns = (edges[title] for title in ["source", "target", *titles])
    texts = (
        c.tolist() if c.dtype.kind in "fi" else map(cache(escape), c.tolist()) for c in columns
    )
    yield from map(f'<edge source="{{}}" target="{{}}">{data}</edge>\n'.format, *texts)
    yield "</graph>\n</graphml>\n"

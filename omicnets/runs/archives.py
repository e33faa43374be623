"""Nested records with arrays and tables in them, stored as one npz file with no pickle.

The file's entry `outline` is JSON. In it, `{"$array": NAME}` stands for another entry.
"""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicnets.io.files import PathLike
from omicnets.runs.arrays import open_arrays, write_arrays


def write_archive(path: Path, record: Any) -> None:
    """Store dataclasses, dicts, lists, arrays and plain values, and tables of one type."""
    arrays: dict[str, Any] = {}

    def outline(item: Any, name: str) -> Any:
        if isinstance(item, pd.DataFrame):
            levels = [item.index.get_level_values(at) for at in range(item.index.nlevels)]
            table = {"values": item.to_numpy(), "columns": list(item), "names": item.index.names}
            return {"$table": outline(table | {"index": [*map(np.asarray, levels)]}, name)}
        if isinstance(item, np.ndarray):
            arrays[name] = item.astype(str) if item.dtype == object else item
            return {"$array": name}
        if is_dataclass(item):
            item = {field.name: getattr(item, field.name) for field in fields(item)}
        if isinstance(item, dict):
            return {key: outline(value, f"{name}/{key}") for key, value in item.items()}
        if isinstance(item, list | tuple):
            return [outline(value, f"{name}/{at}") for at, value in enumerate(item)]
        return item

    arrays["outline"] = np.frombuffer(json.dumps(outline(record, "record")).encode(), np.uint8)
    write_arrays(path, arrays)


def read_plain_values(path: PathLike) -> Any:
    """Read a record without its arrays, which takes no time however large they are."""
    with open_arrays(path) as arrays:
        return json.loads(arrays["outline"].tobytes())


def read_archive(path: PathLike) -> Any:
    """Read a record back, with dicts for its dataclasses and lists for its tuples."""

    def restored(item: dict[str, Any]) -> Any:
        if isinstance(item.get("$array"), str) and item["$array"] in arrays:
            array = arrays[item["$array"]]
            return array.astype(object) if array.dtype.kind == "U" else array
        if isinstance(table := item.get("$table"), dict):
            index = pd.MultiIndex.from_arrays(table["index"], names=table["names"])
            index = index if index.nlevels > 1 else index.get_level_values(0)
            return pd.DataFrame(table["values"], index, table["columns"])
        return item

    with open_arrays(path) as arrays:
        return json.loads(arrays["outline"].tobytes(), object_hook=restored)

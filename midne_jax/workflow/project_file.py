"""Reading a project file. Its keys and its paths are checked before any stage runs."""

import inspect
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from midne_jax.analysis.clusters import cluster
from midne_jax.analysis.drugs import rank_drugs
from midne_jax.analysis.embedding import embed
from midne_jax.analysis.enrichment import enrich
from midne_jax.analysis.projection import project
from midne_jax.analysis.signature import signature_file
from midne_jax.layers.inference import layer
from midne_jax.options import DRUG_SIDES
from midne_jax.workflow.steps import STEPS
from midne_jax.workflow.walk import walk
from omicnets.errors import InputError, listing, require_seed
from omicnets.io.files import PathLike, open_text, reading
from omicnets.names import with_near_matches
from omicnets.network.table import Network

_SET_BY_THE_RUN = {"out", "force", "quiet", "layers", "walk", "groups", "background"}
_FILES = ("obs", "positions", "drugs", "genes", "drug-side", "orthologues")


@dataclass(frozen=True)
class Project:
    """The keywords of each stage's function. Paths are `Path`s, and names stay text."""

    file: Path
    out: Path
    layers: dict[str, dict[str, Any]]
    walk: dict[str, Any]
    steps: dict[str, dict[str, Any]]

    @property
    def inputs(self) -> list[Path]:
        """All that the project reads."""
        return [self.file, *_paths_in([self.layers, self.walk, self.steps])]


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(item)


def read_project(path: PathLike, *, out: PathLike | None, seed: int | None) -> Project:
    """Read a project file, whose paths are relative to its own folder."""
    with reading(path), open_text(path) as text:
        tables = tomllib.loads(text.read())
    _require_known(tables, ["out", "seed", "layer", "walk", *STEPS], str(path))
    folder, seed = Path(path).parent, require_seed(tables.get("seed", 0) if seed is None else seed)

    def stage(name: str, table: Any, function: Callable[..., Any], *more: str) -> dict[str, Any]:
        return _keywords(table, function, more, f"{path}, [{name}]", folder)

    layers = {}
    for name, table in _table(tables.get("layer", {}), f"{path}, [layer]").items():
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(f"{path}: the layer {name!r} names a file. Use letters and digits.")
        layers[name] = stage(f"layer.{name}", table, layer)
        layers[name]["matrix"] = _file(layers[name]["matrix"], f"{path}, [layer.{name}]", folder)
    walk_options = stage("walk", tables.get("walk", {}), walk, "layer")
    if twice := [name for name in walk_options.get("layer", {}) if name in layers]:
        raise InputError(f"{path} has two layers named {listing(twice)}. Rename one.")
    functions = {
        "embed": (embed,),
        "project": (project, "on"),
        "cluster": (cluster, "on"),
        "enrich": (enrich, "genes", "column"),
        "drugs": (rank_drugs,),
    }
    steps = {
        name: ({} if name == "enrich" else {"seed": seed}) | stage(name, tables[name], *function)  # type: ignore[arg-type]
        for name, function in functions.items()
        if name in tables
    }
    return Project(
        Path(path),
        folder / str(tables.get("out", "results")) if out is None else Path(out),
        layers,
        walk_options,
        steps,
    )


def _table(value: Any, origin: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{origin} must be a table, as [layer.NAME] and [walk] are.")
    return value


def _require_known(keys: Collection[str], known: list[str], origin: str) -> None:
    if unknown := [key for key in keys if key not in known]:
        raise InputError(
            f"{origin} has no key {with_near_matches(unknown, known)}. "
            f"Choose from {listing(known, 20)}."
        )


def _keywords(
    table: Any, function: Callable[..., Any], more: tuple[str, ...], origin: str, folder: Path
) -> dict[str, Any]:
    """Turn a command's options into its function's keywords."""
    parameters = {
        name.strip("_").replace("_", "-"): parameter
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in _SET_BY_THE_RUN and (name != "source" or function is rank_drugs)
    }
    given = {
        key.strip("_").replace("_", "-"): value for key, value in _table(table, origin).items()
    }
    if "weighted" in parameters and "unweighted" in given:
        given["weighted"] = not given.pop("unweighted")
    _require_known(given, [*parameters, *more], origin)
    if lacking := [
        key for key, each in parameters.items() if each.default is each.empty and key not in given
    ]:
        raise InputError(f"{origin} needs {listing(lacking)}.")
    for key, value in given.items():
        if (
            key in parameters
            and "bool" in str(parameters[key].annotation)
            and not isinstance(value, bool)
        ):
            raise InputError(f"{origin}: {key} is {value!r}. Write true or false, without quotes.")
        if key == "layer" and key in more:
            given[key] = {
                name: Network.file_of(_file(each, origin, folder))
                for name, each in _table(value, f"{origin} layer").items()
            }
        elif key == "gmt":
            given[key] = [
                _file(each, origin, folder)
                for each in (value if isinstance(value, list) else [value])
            ]
        elif key in _FILES and isinstance(value, str):
            given[key] = (
                value
                if key == "drug-side" and value in DRUG_SIDES
                else signature_file(_file(value, origin, folder))
            )
    return {
        parameters[key].name if key in parameters else key: value for key, value in given.items()
    }


def _file(value: Any, origin: str, folder: Path) -> Path:
    if not (path := folder / Path(str(value)).expanduser()).exists():
        raise InputError(f"{origin}: there is no file {path}. Paths start at the project's folder.")
    return path

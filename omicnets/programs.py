"""Compiling a large kernel once. JAX's own cache spares the compiling, but not the tracing."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import jax

from omicnets.runtime import on_cpu

_CPU_OPTIONS = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # the workers are using the other cores
    "xla_backend_optimization_level": 1,  # compiles in two thirds of the time, and runs as fast
}


class Stepper:
    """A function whose last argument is a state, and which gives the next state and more.

    Where JAX keeps compiled programs for a CPU, the traced one is kept beside them.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        """Wrap it on import, while the source on disk is still the code that runs."""
        self._function = function
        self._source = _source_digest(function)
        self._compiled = cache(self._compile)

    def compile(self, *examples: Any) -> Callable[..., tuple[Any, list[jax.Array]]]:
        """Compile for arguments like these. What is not the state comes back as its leaves."""
        leaves, structure = jax.tree.flatten(examples)
        shapes = tuple(jax.ShapeDtypeStruct(t.shape, t.dtype) for t in map(jax.typeof, leaves))
        compiled = self._compiled(structure, shapes)
        state: Any = jax.tree.structure(examples[-1])

        def call(*arguments: Any) -> tuple[Any, list[jax.Array]]:
            results = compiled(*jax.tree.leaves(arguments))
            return state.unflatten(results[: state.num_leaves]), results[state.num_leaves :]

        return call

    def _compile(self, structure: Any, shapes: tuple[Any, ...]) -> Any:
        def flat(*leaves: jax.Array) -> list[jax.Array]:
            return jax.tree.leaves(self._function(*structure.unflatten(leaves)))

        program: Callable[..., Any] = flat
        if on_cpu() and (folder := jax.config.jax_compilation_cache_dir):  # type: ignore[attr-defined]
            settings = (jax.__version__, jax.config.jax_default_prng_impl)  # type: ignore[attr-defined]
            identity = repr(
                (self._function.__qualname__, self._source, settings, structure, shapes)
            )
            path = Path(folder, f"traced-{hashlib.sha256(identity.encode()).hexdigest()}")
            traced = path.read_bytes() if path.is_file() else _trace(jax.jit(flat), shapes, path)
            program = jax.export.deserialize(bytearray(traced)).call
        options = _CPU_OPTIONS if on_cpu() else None
        return jax.jit(program, compiler_options=options).lower(*shapes).compile()


def _trace(program: Any, shapes: tuple[Any, ...], path: Path) -> bytes:
    traced = bytes(jax.export.export(program)(*shapes).serialize())
    with suppress(OSError):  # a full or read-only cache only costs time
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(traced)
        Path(file.name).replace(path)
    return traced


def _source_digest(function: Callable[..., Any]) -> str:
    """Hash the function's package and this one, so that any edit or upgrade traces afresh."""
    names = (__package__, function.__module__.partition(".")[0])
    folders = [Path(str(sys.modules[name].__file__)).parent for name in names]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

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
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from omicnets.compute.devices import on_cpu
from omicnets.runs.identity import source_digest

_CPU_OPTIONS = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # the workers are using the other cores
    "xla_backend_optimization_level": 1,  # compiles in two thirds of the time, and runs as fast
}
if jax.__version_info__ < (0, 11):  # a later XLA has no choice
    _CPU_OPTIONS["xla_cpu_use_fusion_emitters"] = False  # saves a third more


class Stepper:
    """A function whose last argument is a state, and which gives the next state and more.

    Where JAX keeps compiled programs for a CPU, the traced one is kept beside them.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        """Wrap it on import, while the source on disk is still the code that runs."""
        self._function = function
        self._source = _source_digest(function)
        self._compiled = cache(self._compile)

    def compile(
        self, fixed: tuple[Any, ...], *examples: Any, devices: int = 1
    ) -> Callable[..., tuple[Any, list[jax.Array]]]:
        """Compile for these first arguments, and for others like the examples.

        Each device takes a share of the rows of every argument that is not fixed. What is not the
        state comes back as its leaves.
        """
        leaves, structure = jax.tree.flatten((*fixed, *examples))
        shapes = tuple(jax.ShapeDtypeStruct(t.shape, t.dtype) for t in map(jax.typeof, leaves))
        shared = len(jax.tree.leaves(fixed))
        compiled = self._compiled(structure, shapes, shared, devices)
        placed = jax.device_put(leaves[:shared], _layout(devices)[0])
        state: Any = jax.tree.structure(examples[-1])

        def call(*arguments: Any) -> tuple[Any, list[jax.Array]]:
            results = compiled(*placed, *jax.tree.leaves(arguments))
            return state.unflatten(results[: state.num_leaves]), results[state.num_leaves :]

        return call

    def _compile(self, structure: Any, shapes: tuple[Any, ...], shared: int, devices: int) -> Any:
        def flat(*leaves: jax.Array) -> list[jax.Array]:
            return jax.tree.leaves(self._function(*structure.unflatten(leaves)))

        options = _CPU_OPTIONS if on_cpu() else None
        if devices > 1:
            whole, by_rows = _layout(devices)
            layouts = (whole,) * shared + (by_rows,) * (len(shapes) - shared)
            sharded = jax.shard_map(
                flat,
                mesh=whole.mesh,
                in_specs=tuple(layout.spec for layout in layouts),
                out_specs=by_rows.spec,
                check_vma=False,
            )
            jitted = jax.jit(sharded, in_shardings=layouts, compiler_options=options)
            return jitted.lower(*shapes).compile()
        program: Callable[..., Any] = flat
        # A user's function shows only as its address, which another may have next time.
        is_ours = " at 0x" not in repr(structure)
        if on_cpu() and is_ours and (folder := jax.config.jax_compilation_cache_dir):  # type: ignore[attr-defined]
            settings = (jax.__version__, jax.config.jax_default_prng_impl)  # type: ignore[attr-defined]
            identity = repr(
                (self._function.__qualname__, self._source, settings, structure, shapes)
            )
            path = Path(folder, f"traced-{hashlib.sha256(identity.encode()).hexdigest()}")
            traced = _read_whole(path) or _trace(jax.jit(flat), shapes, path)
            program = jax.export.deserialize(bytearray(traced)).call
        return jax.jit(program, compiler_options=options).lower(*shapes).compile()


def _layout(devices: int) -> tuple[Any, Any]:
    """Give the sharding of an array that all devices hold whole, and of one split by its rows."""
    if devices == 1:
        return None, None
    mesh = Mesh(jax.local_devices()[:devices], "rows")
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("rows"))


def _read_whole(path: Path) -> bytes | None:
    """Read a traced program, unless it is missing or no longer has the checksum that leads it."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    return stored[32:] if hashlib.sha256(stored[32:]).digest() == stored[:32] else None


def _trace(program: Any, shapes: tuple[Any, ...], path: Path) -> bytes:
    traced = bytes(jax.export.export(program)(*shapes).serialize())
    with suppress(OSError):  # a full or read-only cache only costs time
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(traced).digest() + traced)
        Path(file.name).replace(path)
    return traced


def _source_digest(function: Callable[..., Any]) -> str:
    """Hash the function's package and this one, so that any edit or upgrade traces afresh."""
    names = (__package__, function.__module__.partition(".")[0])
    return source_digest(*(Path(str(sys.modules[name].__file__)).parent for name in names))

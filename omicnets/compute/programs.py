"""Tracing and compiling a function ahead of its calls, for one device or several."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec, make_single_device_sharding

_CPU_OPTIONS = {
    # The workers are using the other cores. The next two only make more kernels to compile.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,while-loop-invariant-code-motion,"
    "tree_reduction_rewriter",
    "xla_backend_optimization_level": 1,  # compiles in two thirds of the time, and runs as fast
}
# On small matrices, autotuning and Triton's kernels take longer to compile than they save.
_GPU_OPTIONS = {
    "xla_gpu_autotune_level": 0,
    "xla_gpu_enable_triton_gemm": False,
    "xla_disable_hlo_passes": "triton-softmax-rewriter",
}
_PROGRAMS_KEPT = 64


class Program:
    """A traced function of two pytrees: one that every device holds whole, and one split by rows.

    All that it gives back is split by rows too.
    """

    def __init__(
        self, function: Callable[..., Any], whole: Any, rows: Any, devices: Sequence[Any]
    ) -> None:
        """Trace it for arguments of these shapes."""
        self.whole = self.by_rows = make_single_device_sharding(devices[0])
        if len(devices) > 1:
            mesh, specs = Mesh(devices, "rows"), (PartitionSpec(), PartitionSpec("rows"))
            self.whole, self.by_rows = (NamedSharding(mesh, spec) for spec in specs)  # type: ignore[assignment]
            function = jax.shard_map(
                function, mesh=mesh, in_specs=specs, out_specs=specs[1], check_vma=False
            )
        self.platform = devices[0].platform
        jitted = jax.jit(
            function, in_shardings=(self.whole, self.by_rows), out_shardings=self.by_rows
        )
        self.traced = jitted.trace(whole, rows)
        self._compiled: Future[Any] | None = None

    def compile(self) -> Future[Any]:
        """Start to compile it, once. XLA frees the interpreter to trace another meanwhile."""
        if self._compiled is None:
            options = _CPU_OPTIONS if self.platform == "cpu" else _GPU_OPTIONS
            lowered, thread = self.traced.lower(), ThreadPoolExecutor(1)
            self._compiled = thread.submit(_compile, lowered, options, jax.config.jax_enable_x64)  # type: ignore[attr-defined]
            thread.shutdown(wait=False)
        return self._compiled

    def __call__(self, whole: Any, rows: Any) -> Any:
        """Run it, when it is ready."""
        return self.compile().result()(whole, rows)


def _compile(lowered: Any, options: dict[str, Any], is_double: bool) -> Any:
    with jax.enable_x64(is_double):  # the caller's scope does not reach this thread
        return lowered.compile(options)


def program_for(
    function: Callable[..., Any], whole: Any, rows: Any, devices: Sequence[Any]
) -> Program:
    """Give the program for arguments like these. An equal function and equal shapes reuse it."""
    leaves, structure = jax.tree.flatten((whole, rows))
    shapes = tuple(jax.ShapeDtypeStruct(t.shape, t.dtype) for t in map(jax.typeof, leaves))
    return _kept_program(function, structure, shapes, tuple(devices))


@lru_cache(_PROGRAMS_KEPT)
def _kept_program(
    function: Callable[..., Any], structure: Any, shapes: tuple[Any, ...], devices: tuple[Any, ...]
) -> Program:
    whole, rows = structure.unflatten(shapes)
    return Program(function, whole, rows, devices)

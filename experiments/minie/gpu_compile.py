"""Compile the programs of `minie infer` for an H100 that is not there, and time that.

    make gpu-compile [GENES=501]

This shows compile time, kernels and memory, but not run time. The make target installs the CUDA
compiler and sets its paths. Times are CPU seconds, from tracing to machine code, with ptxas.
"""

import os
from typing import Annotated
from unittest import mock

import jax
import typer
from jax.experimental import topologies

from experiments.devices import time_course
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.chains.stepping import stage_programs
from minie_jax.options import Preset
from minie_jax.problem.assemble import assemble
from minie_jax.run.infer import plan
from omicnets.compute import devices

H100_BYTES = 84_929_347_584
H100 = f"""
gpu_device_info {{
  cuda_compute_capability {{ major: 9 }}
  core_count: 132  fpus_per_core: 128  clock_rate_ghz: 1.98
  device_memory_size: {H100_BYTES}  memory_bandwidth: 3352320000000  l2_cache_size: 52428800
  threads_per_warp: 32  threads_per_block_limit: 1024  threads_per_core_limit: 2048
  shared_memory_per_block: 49152  shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472
  registers_per_block_limit: 65536  registers_per_core_limit: 65536
  block_dim_limit_x: 2147483647  block_dim_limit_y: 65535  block_dim_limit_z: 65535
}}
platform_name: "CUDA"  device_description_str: "NVIDIA H100 80GB HBM3"
dnn_version_info {{ major: 9 minor: 7 }}  runtime_version {{ major: 12 minor: 8 }}
"""


def cpu_seconds() -> float:
    """Count the time of this process and of its children, such as ptxas."""
    return sum(os.times()[:4])


def main(
    genes: int = 10,
    cells: Annotated[int, typer.Option(help="At six times, in two conditions.")] = 2_400,
    preset: Preset = "default",
) -> None:
    """Print each stage's cost, and last the total."""
    jax.config.update("jax_enable_compilation_cache", False)
    jax.config.update("jax_traceback_in_locations_limit", 0)  # as in every command
    run = plan(time_course(genes, cells), preset=preset, quiet=True)
    model = SAMPLERS[run.schedule.sampler].padded(assemble(run.checked).model)
    card = topologies.get_topology_desc(platform="cuda", topology="1x1x1", target_config=H100)
    with (
        jax.enable_x64(True),
        mock.patch.object(jax, "default_backend", return_value="gpu"),
        mock.patch.object(devices, "_device_bytes", return_value=H100_BYTES * 3 // 4),
    ):
        first = before = cpu_seconds()
        for stage, program in stage_programs(model, run.schedule, card.devices):
            compiled = program.compile().result()
            seconds, before = cpu_seconds() - before, cpu_seconds()
            kernels = compiled.as_text().count(" fusion(")
            megabytes = compiled.memory_analysis().temp_size_in_bytes / 1e6
            typer.echo(f"{stage.name}: {seconds:.1f} s, {kernels} fusions, {megabytes:,.0f} MB")
    typer.echo(f"CPU seconds to compile {genes} genes for an H100: {before - first:.1f}")


if __name__ == "__main__":
    typer.run(main)

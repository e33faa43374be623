"""The motif, from its simulation to its score."""

from minie_jax.run.folder import RunFolder
from minie_jax.run.infer import plan
from minie_jax.run.result import Result
from minie_jax.run.sampling import carry_out
from minie_jax.simulate.motif import simulate_motif
from omicnets.io.files import PathLike
from omicnets.network.metrics import Scores, score


def run_demo(out: PathLike, *, seed: int, force: bool, quiet: bool) -> tuple[Result, Scores]:
    """Save the result with its inputs beside it, as examples of the formats."""
    data = simulate_motif(seed=seed)
    run = plan(**data.inputs(), seed=seed, quiet=quiet)
    RunFolder(out, run, force=force, data=data.tables())
    result = carry_out(run, None, force=force, quiet=quiet)
    result.save(out, force=force, beside=data.tables())
    return result, score(result.network, data.truth, quiet=True)

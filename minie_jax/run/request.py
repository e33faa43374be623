"""The arguments of an inference, as they were given."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import pandas as pd

from minie_jax.model.edges import Move
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.terms import Term
from minie_jax.options import CHAINS, Preset
from minie_jax.problem.knockouts import Knockouts
from minie_jax.samplers.collapsed.own_evidence import Weigh
from omicnets.io.files import PathLike
from omicnets.io.matrices import MatrixSource
from omicnets.io.matrix import Axis, Merging
from omicnets.io.name_lists import NameSource
from omicnets.io.roles import ColumnRoles
from omicnets.io.tables import TableSource
from omicnets.network.table import NetworkSource
from omicnets.preprocess.scale import Scale


@dataclass(frozen=True, eq=False)
class Request:
    """Its fields are the arguments of `infer`, which describes them."""

    data: MatrixSource
    _: KW_ONLY
    obs: TableSource | None = None
    time: str | None = None
    condition: str | None = None
    bulk: bool = False
    pseudotime: TableSource | pd.Series | None = None
    perturbation: str | Sequence[str] = ()
    metabolites: TableSource | None = None
    reactions: TableSource | None = None
    metabolite_ids: TableSource | None = None
    gene_ids: TableSource | None = None
    regulators: NameSource | None = None
    known: NetworkSource | None = None
    prior: NetworkSource | None = None
    knockout: Knockouts | None = None
    genes: NameSource | None = None
    scale: Scale | None = None
    features_in: Axis | None = None
    layer: str | None = None
    genome: str | None = None
    merge_repeats: Merging | None = None
    column: ColumnRoles = None
    preset: Preset = "default"
    cofluctuation: bool | None = None
    branches: bool | None = None
    max_parents: int | None = None
    expected_parents: float | None = None
    age_spread: float | None = None
    chains: int = CHAINS
    warmup: int | None = None
    samples: int | None = None
    shard: str | None = None
    hyperparameters: Hyperparameters | None = None
    moves: Sequence[Move] = ()
    terms: Sequence[Term] = ()
    evidence: Sequence[Weigh] = ()
    seed: int = 0
    out: PathLike | None = None
    force: bool = False
    quiet: bool = False

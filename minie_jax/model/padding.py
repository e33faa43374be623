"""Padding a model to bucketed sizes, with genes, sources and cells that change no result.

Padded genes have no data and may have no parents, padded sources are forbidden, and padded cells
count for nothing. All come after the real ones, so a position means the same with and without.
"""

# mypy: disable-error-code="arg-type"

from dataclasses import replace

import numpy as np

from minie_jax.model.edges import EMPTY, EdgePrior
from minie_jax.model.measurement import Measurements, NodeSums, Placement
from minie_jax.model.model import Model
from minie_jax.model.regulators import GammaDraws, Regulators
from omicnets.compute.buckets import bucket, padded

_GENES_TO_A_BUCKET, _CELLS_TO_A_BUCKET = 4, 128  # at least


def gene_bucket(count: int) -> int:
    """Round a number of genes or sources up."""
    return bucket(count, least_width=_GENES_TO_A_BUCKET)


def bucketed(model: Model) -> Model:
    """Round the genes, the sources and the cells up."""
    real, regulators, sums = len(model.is_real), model.regulators, model.data.sums
    genes, others = gene_bucket(real), len(regulators.gamma)
    sources = others + gene_bucket(len(regulators.rows) - others)
    rows = np.where(regulators.is_gene, regulators.rows, regulators.rows + genes - real)
    of_genes = (
        padded(part, genes) for part in (sums.weight, sums.total, sums.squares, sums.filled)
    )
    return replace(
        model,
        data=Measurements(
            NodeSums(sums.cells, *of_genes), padded(model.data.counted, genes), model.data.bulk
        ),
        placement=model.placement and _padded_cells(model.placement, genes, model),
        regulators=Regulators(
            rows=padded(rows, sources, fill=EMPTY),
            knocked_out=padded(regulators.knocked_out, genes),
            off_level=padded(regulators.off_level, genes),
            gamma=padded(regulators.gamma, None, genes),
            offset=regulators.offset,
            gamma_draws=(draws := regulators.gamma_draws)
            and GammaDraws(
                padded(draws.deviations, None, None, genes), padded(draws.anchor, genes)
            ),
        ),
        edge_prior=EdgePrior(
            padded(model.edge_prior.log_odds, genes, None, sources, fill=-np.inf),
            padded(model.edge_prior.pinned, genes, fill=EMPTY),
        ),
        evidence=tuple(kind.padded(genes) for kind in model.evidence),
        is_real=padded(model.is_real, genes),
        left_out=model.left_out and model.left_out.padded(genes, sources),
    )


def _padded_cells(cells: Placement, genes: int, model: Model) -> Placement:
    count = bucket(len(cells.first), least_width=_CELLS_TO_A_BUCKET)
    components = min(genes, model.hyper.most_components)
    return Placement(
        components=padded(cells.components, count, components),
        curve=padded(cells.curve, None, components),
        curve_root=cells.curve_root,
        first=padded(cells.first, count),
        choices=padded(cells.choices, count),
        log_prior=padded(cells.log_prior, count),
        statistics=padded(cells.statistics, count, None, genes),
        is_real=padded(cells.is_real, count),
    )

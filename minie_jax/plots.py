"""Every figure of MINIE. Each function returns its matplotlib figure."""

from minie_jax.prediction.outcome import plot_prediction as plot_prediction
from minie_jax.prediction.ranking import plot_screen as plot_screen
from minie_jax.preparation.report import plot_quality as plot_quality
from minie_jax.preparation.report import plot_ranking as plot_ranking
from minie_jax.run.plots import plot_agreement as plot_agreement
from minie_jax.run.plots import plot_cells as plot_cells
from minie_jax.run.plots import plot_evidence as plot_evidence
from minie_jax.run.plots import plot_genes as plot_genes
from minie_jax.run.plots import plot_metabolites as plot_metabolites
from omicnets.report.network_plots import plot_network as plot_network
from omicnets.report.network_plots import plot_scores as plot_scores

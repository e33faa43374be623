"""Every number that defines the model. Genes have a spread of about 1, and the course lasts 1.

The kernels take these as arrays, so other values compile nothing. A run records them, and counts
as another run if they differ. docs/minie.md says where each enters.
"""

from dataclasses import dataclass, fields

from jax.tree_util import register_dataclass


@register_dataclass
@dataclass(frozen=True)
class Normal:
    """The prior of a number that all genes share."""

    centre: float
    uncertainty: float


@register_dataclass
@dataclass(frozen=True)
class Family:
    """The prior of a positive parameter that each gene has, on the scale of its logarithm.

    The genes `scatter` around a mean that they share. That mean is learned, from a normal prior
    with this `centre` and `uncertainty`, so the same numbers serve data of any speed and quality.
    """

    centre: float
    uncertainty: float
    scatter: float


@register_dataclass
@dataclass(frozen=True)
class Hyperparameters:
    """The priors and fixed sizes of MINIE's model, for `infer(hyperparameters=...)`.

    Examples
    --------
    >>> Hyperparameters(likelihood_power=1.0, decay=Family(1.0, 1.0, 0.4)).decay.centre
    1.0
    """

    # Each gene's parameters, in this order. The relevance stands once for each slot.
    decay: Family = Family(1.8, 1.0, 0.4)
    amplitude: Family = Family(-1.6, 0.4, 0.7)
    diffusion: Family = Family(-9.0, 0.7, 1.0)
    noise_factor: Family = Family(0.0, 1.0, 0.5)
    model_error: Family = Family(-6.0, 1.5, 1.5)
    noise_ratio: Family = Family(0.0, 1.5, 1.0)
    relevance: Family = Family(0.3, 0.2, 0.8)

    # What all genes share.
    log_stimulus: Normal = Normal(-3.0, 1.0)
    stimulus_end: Normal = Normal(0.7, 0.4)
    lag: Normal = Normal(0.04, 0.06)  # a negative lag is none

    # The dynamics.
    likelihood_power: float = 0.7  # no model of a mean over cells is exact, so it is discounted
    mean_slope: float = 0.7  # that an edge expects in the direction of its sign, in units of √(γH)
    slowest_rate: float = 2.0  # even without decay, a gene can cross its range in one series
    model_error_duration: float = 0.35  # how long an unmeasured cause persists
    settling_time: float = 0.05  # unmeasured proteins may start out of balance
    settling_size: float = 0.5
    stimulus_fading: float = 0.01
    confounded_share: float = 0.3  # of genes, which then have no say on the lag
    hidden_cause_rarity: float = 4.0  # the shares that follow time or a stimulus are Beta(1, this)

    # The measurements and the regulators' trajectories. Variances have inverse gamma priors.
    noise_concentration: float = 3.0
    noise_rate: float = 1e-3
    # This leans to rough courses, since a course that is smoothed away can regulate nothing.
    roughness_concentration: float = 1.0
    roughness_rate: float = 1500.0  # times the fourth power of the grid's step
    level_precision: float = 0.25  # keeps a gene in range through a series that never measured it
    empty_node_weight: float = 0.01  # gives a node without data a variance that tells nothing
    spread_prior_cells: float = 5.0  # how far a node's variance is shrunk towards the gene's
    least_spread: float = 0.1
    dropout_peak: float = 0.75  # above this share of its peak, a gene's zeros are dropouts
    dropout_significance: float = 0.01  # at which a gene's share of zeros varies over time

    # The cells' ages.
    most_components: int = 20
    cells_per_component: int = 10

    # Co-fluctuation.
    cofluctuation_tail: float = 6.0  # degrees of freedom, which bound what one score can prove
    cofluctuation_same_sign: float = 0.95  # the chance that a score has the sign of its edge

    # The mapping Γ. Enzymes and metabolites have a range of 1.
    link_size: float = 1.0  # the standard deviation of a weight that is not zero
    expected_links: float = 3.0  # that control a metabolite, of those that its reactions allow
    most_links: int = 6
    link_noise_concentration: float = 1.0  # the residual's variance has an inverse gamma prior
    link_noise_rate: float = 1e-4
    largest_feedback: float = 0.9  # the spectral radius of Ā, beyond which I - Ā magnifies noise

    # The paper's model: the means of its exponential priors, and the rate of its diffusion's.
    paper_decay: float = 5.0
    paper_basal: float = 3.0
    paper_amplitude: float = 10.0
    paper_relevance: float = 1.0
    paper_diffusion: float = 1e-2
    paper_start_variance: float = 1.0  # of each series' first level

    def of_kind(self, kind: type) -> dict:
        """Give all families, or all normal priors, by name."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.type is kind}

import pytest

import midne_jax
from midne_jax.workflow.demo import simulate_cohort


@pytest.fixture(scope="session")
def cohort():
    return simulate_cohort(seed=1)


@pytest.fixture(scope="session")
def cohort_walk(cohort):
    """A walk of the demo's 12 modules. M3G7 is a gene of the third, and drug3a targets that."""
    layers = {
        kind: midne_jax.layer(cohort[kind], kind=kind, quiet=True)
        for kind in ("expression", "protein", "methylation")
    }
    return midne_jax.walk(layers, drugs=cohort["drug_targets"], quiet=True)

"""The stages' programs: what they are compiled for, and what their padding may not change."""

from dataclasses import replace

import jax
import numpy as np
import pytest

import minie_jax
from minie_jax.chains import stepping
from minie_jax.chains.samplers import SAMPLERS
from minie_jax.model.edges import CurrentNetwork, Wiring
from minie_jax.model.padding import bucketed
from minie_jax.problem.assemble import assemble
from minie_jax.run.infer import plan
from minie_jax.samplers.collapsed.ages import draw_nodes
from omicnets.compute import programs
from omicnets.compute.buckets import corner, padded
from omicnets.compute.variates import Variates

# Part of jit's cache key, so that a trace of one device's branches never serves the other.
BACKEND = jax.make_user_context("cpu")


def model_of(inputs, **options):
    return assemble(plan(**inputs, **options, quiet=True).checked).model


def test_a_few_cells_and_genes_more_or_other_priors_compile_nothing(infer_motif, motif, caplog):
    infer_motif(samples=10)
    changed = motif.expression.assign(G4=motif.expression["G1"] ** 2).iloc[5:]
    other = minie_jax.Hyperparameters(likelihood_power=1, lag=minie_jax.Normal(0, 0.01))
    with jax.log_compiles():
        result = infer_motif(changed, samples=10, hyperparameters=other)
    assert not caplog.text
    assert (len(result.genes), len(result.pseudotime)) == (4, len(changed))
    assert result.draws["lag"].max() < 0.04


@pytest.mark.usefixtures("double_precision")
@pytest.mark.parametrize("regulators", [None, ["G3", "G2"]])
def test_padding_changes_neither_the_sources_nor_the_evidence(motif, regulators):
    real, random = model_of(motif.inputs(), regulators=regulators), np.random.default_rng(0)
    trajectory, uniform = random.normal(size=real.data.sums.total.shape), random.random((20, 20))
    time = len(real.regulators.rows) - 1
    parents = np.array([[1, time], [2, -1], [-1, 0]])

    @jax.jit
    def found(model, trajectory, parents):
        genes, allowed = len(parents), model.edge_prior.log_odds[:, 0] > -np.inf
        wiring = Wiring(parents, jax.numpy.ones(parents.shape), None)
        network = CurrentNetwork(
            wiring, allowed, model.is_real, model.regulators, model.data.sums, model.hyper
        )
        trend, cofluctuation = model.evidence
        return (
            model.regulators.levels(model.grid, trajectory, 0.1),
            trend.weigh(Variates(uniform.ravel()[:200]), network).log_factors,
            *cofluctuation.weigh(
                (Variates(uniform[-6:].ravel()), Variates(uniform[:genes, :genes])), network
            ),
        )

    with_padding = found(bucketed(real), padded(trajectory, 4, fill=7), padded(parents, 4, fill=-1))
    for plain, wider in zip(found(real, trajectory, parents), with_padding, strict=True):
        assert plain.any()
        assert wider.size > plain.size
        np.testing.assert_allclose(wider[corner(plain.shape)], plain, atol=1e-9)


@pytest.mark.usefixtures("double_precision")
def test_padded_cells_and_components_change_no_age(motif):
    model = model_of(motif.inputs())

    @jax.jit
    def ages(cells):
        def step(node, key):
            return (draw_nodes(key, node, cells),) * 2

        nodes = jax.lax.scan(step, cells.first, jax.random.split(jax.random.key(0), 1_500))[1]
        return nodes.mean(axis=0), nodes.var(axis=0), cells.sums_at(cells.first)

    plain, wider = jax.device_get([ages(model.placement), ages(bucketed(model).placement)])
    assert abs(wider[0][: len(plain[0])] - plain[0]).max() < 0.15
    assert wider[1][: len(plain[1])].mean() == pytest.approx(plain[1].mean(), rel=0.02)
    np.testing.assert_allclose(wider[2].cells, model.data.sums.cells)
    np.testing.assert_allclose(wider[2].total[:3], model.data.sums.total, atol=1e-4)


@pytest.mark.usefixtures("double_precision")
@pytest.mark.parametrize("path", ["exact", "kalman", "paired", "paper"])
def test_the_gpus_branches_lower_for_cuda(motif, monkeypatch, path):
    run = plan(**motif.inputs(), preset="paper" if path == "paper" else "default", quiet=True)
    model = SAMPLERS[run.schedule.sampler].padded(assemble(run.checked).model)
    if path in ("kalman", "paired"):
        model = replace(model, grid=replace(model.grid, exact=path != "kalman"), placement=None)
    monkeypatch.setattr("minie_jax.model.likelihood.worth_pairing", lambda *_: path == "paired")
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(stepping, "program_for", programs.Program)  # which keeps none
    with BACKEND("gpu"):
        texts = [
            program.traced.lower(lowering_platforms=("cuda",)).as_text()
            for _, program in stepping.stage_programs(model, run.schedule, jax.devices())
        ]
    assert texts
    assert all("cusolver" in text and "lapack" not in text for text in texts)

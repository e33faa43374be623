"""Enzymes whose products repress them, so that every correlation has the wrong sign."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import minie_jax
import omicnets
from minie_jax.metabolism.measurements import Metabolites
from minie_jax.problem.assemble import assemble

RULES = {
    "solo": "Sole",
    "alpha and beta": "Complex",
    "first or second": "Shared",
    "odd": "Unsigned",
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    random, time = np.random.default_rng(0), np.repeat(np.arange(12.0), 2)
    waves = np.sin(time[:, None] / random.uniform(1, 3, 4) + random.uniform(0, 6, 4))
    genes = ["solo", "alpha", "beta", "first", "second", "odd"]
    levels = (2 - waves[:, [0, 1, 1, 2, 2, 3]]) * random.lognormal(0, 0.05, (len(time), 6))
    levels *= [1, 1, 3, 1, 1, 1]
    sheet = pd.DataFrame({"time": time}, [f"s{n}" for n in range(len(time))])
    metabolites = pd.DataFrame(
        2 + waves + random.normal(0, 0.05, waves.shape), columns=RULES.values()
    )
    reactions = pd.DataFrame(
        {"source": [*RULES], "target": [*RULES.values()], "sign": [1, 1, 1, 0]}
    )
    return minie_jax.infer(
        pd.DataFrame(levels, sheet.index, genes),
        obs=sheet,
        bulk=True,
        genes=[gene for gene in genes if gene != "beta"],
        metabolites=metabolites.assign(time=time),
        reactions=reactions,
        chains=4,
        samples=60,
        out=tmp_path_factory.mktemp("enzymes"),
        quiet=True,
    )


def on(result, gene, metabolite, time=0):
    courses = minie_jax.predict(result, knockout=gene, quiet=True).courses
    return courses.query("name == @metabolite and time == @time").iloc[0]


@pytest.mark.parametrize("time", [0, 11])
def test_without_its_enzyme_a_product_falls_and_no_further_than_zero(result, time):
    found = on(result, "solo", "Sole", time)
    assert found["effect"] == "down"
    assert 0 <= found["predicted"] < 0.6 * found["baseline"]


def test_subunits_agree_even_if_one_is_not_modelled(result):
    alpha, beta = (on(result, gene, "Complex") for gene in ("alpha", "beta"))
    assert alpha["effect"] == "down"
    assert beta["change"] == pytest.approx(alpha["change"], rel=0.01)


def test_an_isoenzyme_takes_over(result):
    one, both = (on(result, genes, "Shared") for genes in ("first", ["first", "second"]))
    assert both["change"] < 1.3 * one["change"] < 0


def test_an_unknown_direction_shows_in_the_band(result):
    found = on(result, "odd", "Unsigned")
    assert found["low"] < 0 < found["high"]
    assert found["effect"] == "direction unknown"


def test_exports_have_the_edges_into_metabolites(motif_result, tmp_path):
    motif_result.save(tmp_path / "run")
    for name, source in [("result.graphml", motif_result), ("folder.graphml", tmp_path / "run")]:
        omicnets.export(source, tmp_path / name, threshold=0.5, quiet=True)
        network = omicnets.Network.load(tmp_path / name)
        added = network.edges.query("target_kind == 'metabolite'")
        assert set(added["source"] + added["target"]) == {"G1M1", "G2M2", "M1M2"}
        assert (added["sign"] == 1).all()
        assert network.kinds()["M2"] == "metabolite"


def test_the_chains_get_draws_of_gamma_that_agree_with_the_measurements(motif_result):
    regulators = motif_result.problem.regulators
    anchor = regulators.gamma_draws.anchor
    for uniform in (0.0, 0.5, 0.999):
        drawn = regulators.drawn(np.float64(uniform))
        np.testing.assert_allclose(drawn.others(anchor), regulators.others(anchor), atol=1e-5)
        assert abs(drawn.others(anchor + 1) - regulators.others(anchor + 1))[:2].min() > 1e-4


def with_inputs(result, **changes):
    """Refit a run's mapping to other inputs, and keep its chains."""
    problem = assemble(replace(result.run.checked, **changes))
    return replace(result, problem=problem, run=replace(result.run, checked=problem.checked))


def test_an_isoenzyme_that_is_hardly_expressed_is_not_missed(result):
    course = result.problem.course
    values = course.values * np.where(np.array(course.genes) == "second", 0.002, 1)
    faint = with_inputs(result, course=replace(course, values=values.astype("float32")))
    main, other = (on(faint, gene, "Shared")["change"] for gene in ("first", "second"))
    assert main < 20 * other <= 0
    assert main < 1.2 * on(result, "first", "Shared")["change"]


def test_log_intensities_are_not_taken_for_amounts(result):
    logs = Metabolites(np.log2(1e6 * result.run.checked.metabolites.samples))
    logged = with_inputs(result, metabolites=logs)
    assert -8 < on(logged, "solo", "Sole")["low"] < 0
    with pytest.raises(omicnets.InputError, match="not for logs"):
        minie_jax.predict(logged, levels={"Sole": "2x"})


def test_reactions_need_no_enzyme(motif_result):
    reactions = motif_result.run.checked.reactions.query("source == 'M1'")
    bare = with_inputs(motif_result, reactions=reactions)
    courses = minie_jax.predict(bare, levels={"M1": "1.2x"}, quiet=True).courses
    assert (courses.query("name == 'M2'")["change"] > 0).all()

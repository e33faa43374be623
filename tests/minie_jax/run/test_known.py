"""MINIE with a known network, and the explanation of an edge."""

import jax
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import minie_jax
import omicnets
from minie_jax.cli import app
from minie_jax.prediction.rewiring import rewired
from minie_jax.problem import informed
from minie_jax.problem.assemble import assemble
from minie_jax.run.infer import plan

SHORT = {"chains": 2, "warmup": 10, "samples": 10}


@pytest.fixture(scope="module")
def inputs(regulons):
    sheet = regulons.inputs["obs"]
    metabolites = sheet.assign(ligand=np.exp(regulons.activity["R4"]), other=sheet["time"] % 3)
    return regulons.inputs | SHORT | {"known": regulons.known, "metabolites": metabolites}


@pytest.fixture(scope="module")
def saved(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    return folder, minie_jax.infer(**inputs, out=folder)


def odds(explanation):
    return explanation.starting_odds * explanation.evidence["factor"].prod()


def test_new_targets_are_found_also_of_regulators_that_are_not_measured(regulons, saved):
    folder, result = saved
    edges = omicnets.Network.load(folder).edges
    assert len(edges.query("known == 1").merge(regulons.known)) == edges["known"].sum() == 36
    best = edges.query("kind == 'gene'").drop_duplicates("target")
    assert len(best.merge(regulons.hidden)) > 0.9 * len(regulons.hidden)
    check = result.record["self_check"]
    assert check["average_precision"] > 0.6 > 2 * check["out_degree"]
    assert len(pd.read_csv(folder / "activities.tsv", sep="\t")) == 6 * 32
    ligand = pd.read_csv(folder / "ligands.tsv", sep="\t").iloc[0]
    assert (ligand["metabolite"], ligand["regulator"]) == ("ligand", "R4")


def test_shards_and_a_loaded_folder_give_the_same_edges(inputs, saved, tmp_path):
    for shard in "12":
        minie_jax.infer(**inputs, shard=f"{shard}/2", out=tmp_path / shard)
    for other in (minie_jax.load(saved[0]), minie_jax.merge(tmp_path.iterdir(), quiet=True)):
        pd.testing.assert_frame_equal(other.network.edges, saved[1].network.edges)


def test_a_target_sees_the_activity_of_the_other_targets(saved, double_precision):
    problem, knowledge = saved[1].problem, saved[1].run.checked.knowledge
    model, genes, scaling = jax.device_put(problem.model), problem.course.genes, problem.fit.scaling
    trajectory, gene = saved[1].draws["trajectory"][0, 0].astype(float), genes.index("g48")
    shared = {"lag": 0.0, "stimulus_end": 0.5, "log_stimulus": 0.0}
    inputs = model.inputs_by_group(jax.device_put(trajectory), shared)(model.groups[gene])
    weights = knowledge.activities.loadings[:, 4] * ~np.isin(
        range(len(genes)), knowledge.groups[gene]
    )
    standardised = trajectory.T * scaling.scale / problem.course.values.std(axis=0)
    expected = standardised @ weights / (1 + abs(weights).sum()) / informed.ACTIVITY_UNIT
    expected = (expected[problem.time_grid.start] + expected[problem.time_grid.start + 1]) / 2
    assert knowledge.activities.loadings[gene, 4] > 0.5
    found = inputs.levels[list(problem.candidates.sources).index("R4")]
    np.testing.assert_allclose(found, expected - expected.mean(), atol=1e-5)


def test_knocking_out_an_unmeasured_regulator_moves_its_targets(regulons, saved):
    courses = minie_jax.predict(saved[0], knockout="R5", quiet=True).courses
    change = courses.groupby("name")["size"].mean()
    own = regulons.truth.query("source == 'R5'").set_index("target")["sign"]
    assert (np.sign(change[own.index]) == -own).mean() > 0.9
    others = regulons.truth.query("source != 'R5'")["target"]
    assert change[own.index].abs().median() > 5 * change[others].abs().median()


def test_rewired_draws_hold_each_edge_as_often_as_it_scores():
    random, scores = np.random.default_rng(0), np.array([[0.3, 0.6, 0.9]])
    parents = np.where(random.random((1, 4_000, 1, 4)) < [0.8, 0.2, 0, 1], [0, 1, 2, 3], -1)
    draws = {
        "parents": parents,
        "signs": np.ones(parents.shape),
        "relevance": np.ones(parents.shape),
    }
    new = rewired(draws, scores, np.array([[1, 1, -1]]), random)
    found = [(new["parents"] == source).sum(axis=-1).mean() for source in range(4)]
    np.testing.assert_allclose(found, [0.3, 0.6, 0.9, 1], atol=0.03)
    assert (new["signs"][new["parents"] == 2] == -1).all()


def test_a_shuffled_network_leaves_the_chains_as_they_are(regulons, inputs):
    sources = np.random.default_rng(0).permutation(regulons.known["source"])
    shuffled = minie_jax.infer(**inputs | {"known": regulons.known.assign(source=sources)})
    alone = minie_jax.infer(**inputs | {"known": None}).network.edges
    pd.testing.assert_frame_equal(shuffled.network.edges.drop(columns="known"), alone)
    assert shuffled.record["self_check"]["verdict"] == "useless"


def test_a_few_known_edges_raise_only_themselves(infer_motif, motif_result, tmp_path):
    plain = motif_result.network.edges.set_index(["source", "target"])["score"]
    doubtful = (plain.drop(["M1", "M2"], level="source") - 0.1).abs().idxmin()
    known = pd.DataFrame([doubtful], columns=["source", "target"])
    result = infer_motif(known=known, out=tmp_path)
    gain = result.network.edges.set_index(["source", "target"])["score"] - plain
    assert gain[doubtful] > 0
    assert not gain.drop(doubtful).any()
    assert "too small" in (tmp_path / "report.html").read_text()


def test_a_prior_and_a_list_of_regulators_still_hold(inputs):
    prior = pd.DataFrame({"source": ["R0", "g70"], "target": ["g01", "g03"], "probability": [0, 1]})
    listed = ["R0", "R1", "R2", "R4", "R5"]
    edges = minie_jax.infer(**inputs, prior=prior, regulators=listed).network.edges
    assert edges.merge(prior)[["score", "probability"]].round(3).eval("score == probability").all()
    assert edges.query("kind == 'gene' and source not in @listed")["target"].tolist() == ["g03"]


def test_a_regulator_that_the_chains_skip_is_scored_and_explained(inputs, monkeypatch, tmp_path):
    monkeypatch.setattr(informed, "_least_likely", lambda _: {"R5", "R0", "g00"})
    result = minie_jax.infer(**inputs, out=tmp_path)
    assert {"R5", "R0", "g00"} & {*result.problem.candidates.sources} == {"R0"}
    explanation = minie_jax.explain(result, "R5", "g61")
    assert explanation.edge["score"] > 0.3
    assert explanation.courses.corr().iloc[0, 1] > 0.6


def test_a_large_guided_run_is_short_unless_its_length_is_given(regulons):
    data = regulons.inputs["data"]
    noise = pd.DataFrame(np.random.default_rng(0).normal(5, 1, (len(data), 1_000)), data.index)
    given = regulons.inputs | {"data": data.join(noise.add_prefix("n")), "known": regulons.known}
    for options, steps in [({}, 20), ({"warmup": 40, "samples": 50}, 90)]:
        run = plan(**given, **options)
        assert run.schedule.end(assemble(run.checked).model) == steps


@pytest.mark.parametrize(
    ("options", "message"),
    [({"preset": "paper"}, "paper's model"), ({"regulators": ["g01"]}, "lists none of the known")],
)
def test_options_that_cannot_go_with_it_are_refused(inputs, options, message):
    with pytest.raises(omicnets.InputError, match=message):
        minie_jax.infer(**inputs | options)


def test_an_explanation_multiplies_out_and_names_the_like_targets(regulons, saved):
    explanation = minie_jax.explain(saved[1], "r2", "g25")
    assert odds(explanation) / (1 + odds(explanation)) == pytest.approx(explanation.edge["score"])
    factor, data = explanation.evidence.loc["prior knowledge"]
    assert factor > 3
    assert any(name in data for name in regulons.known.query("source == 'R2'")["target"])
    assert "R2" not in set(explanation.rivals["source"])


def test_cofluctuation_is_credited_where_cells_fluctuate_together(motif, infer_motif):
    noise = (
        np.random.default_rng(0).normal(size=len(motif.expression)) * motif.expression["G1"].std()
    )
    linked = infer_motif(
        motif.expression.assign(G1=lambda f: f["G1"] + noise, G2=lambda f: f["G2"] + noise)
    )
    edge = max(
        (minie_jax.explain(linked, *ends) for ends in [("G1", "G2"), ("G2", "G1")]), key=odds
    )
    assert edge.evidence["factor"]["co-fluctuation"] > 2
    assert odds(edge) / (1 + odds(edge)) == pytest.approx(edge.edge["score"], abs=2e-3)
    without = minie_jax.explain(infer_motif(cofluctuation=False), "G1", "G2")
    assert without.evidence["factor"]["co-fluctuation"] == 1


def test_the_command_explains_and_draws(saved, tmp_path):
    def explain(*arguments):
        return CliRunner().invoke(app, ["explain", str(saved[0]), *map(str, arguments)])

    done = explain("R4", "g49", "--out", tmp_path / "edge.png")
    assert all(words in done.output for words in ("It is new", "dynamics", "Its rivals"))
    assert (tmp_path / "edge.png").read_bytes().startswith(b"\x89PNG")
    assert "no modelled gene" in explain("R4", "nothing").output
    assert "not a candidate" in explain("R0", "R0").output

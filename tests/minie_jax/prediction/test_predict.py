import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm
from typer.testing import CliRunner

import minie_jax
from minie_jax.cli import app
from minie_jax.prediction import ensemble, response
from minie_jax.run.infer import plan
from minie_jax.simulate.motif import INTERACTIONS
from omicnets import InputError, Network


@pytest.fixture(scope="module")
def result(motif_result):
    return motif_result


def changes(result, **intervention):
    effects = minie_jax.predict(result, **intervention, quiet=True).effects
    return effects.groupby("name")[["change", "low", "high"]].mean()


@pytest.mark.parametrize("gene", ["G1", "G2", "G3"])
def test_true_knockouts_move_genes_the_predicted_way(result, motif, gene):
    last = motif.samples["time"] == motif.samples["time"].max()
    knocked_out = minie_jax.simulate_motif(seed=1, cells=30, knockout=gene).expression
    true = (knocked_out - motif.expression)[last].mean().drop(gene)
    assert abs(knocked_out[gene].mean()) < 0.02
    assert (true.abs() > 1).all()
    assert (changes(result, knockout=gene)["change"][true.index] * true > 0).all()


def test_the_size_of_a_response_is_near_that_of_the_true_equations(usual_motif_result):
    """With M2 raised by a tenth, G3 relaxes to a new level at its rate of decay."""
    result = usual_motif_result(1)
    prediction = minie_jax.predict(result, levels={"M2": "1.1x"}, quiet=True).courses
    held, target = (prediction.query("name == @name and time == 4") for name in ("M2", "G3"))
    np.testing.assert_allclose(held["predicted"], 1.1 * held["baseline"])
    rates = np.array([[INTERACTIONS[2, 2], INTERACTIONS[2, 4]], [0, 0]])
    expected = expm(4 * rates)[0, 1] * held["change"].mean()
    assert target["change"].mean() == pytest.approx(expected, rel=0.4)
    assert (target["low"] < target["change"]).all()


def test_a_draw_that_runs_away_does_not_decide_the_change(result, monkeypatch):
    def respond(*arguments, **named):
        return response.respond(*arguments, **named).at[0].set(1e30)

    plain = changes(result, knockout="G1").loc["G2", "change"]
    monkeypatch.setattr(ensemble, "respond", respond)
    found = changes(result, knockout="G1").loc["G2"]
    assert found["low"] < found["change"] < 0
    assert found["change"] == pytest.approx(plain, rel=0.3)


def test_every_draw_is_solved_however_far_a_level_lies(result):
    assert np.isfinite(changes(result, levels={"G1": 9e5, "M1": "1000x"})).all(axis=None)


def test_true_knockouts_lie_in_bands_that_widen_with_the_distance(usual_motif_result):
    result, plain = usual_motif_result(1), minie_jax.simulate_motif(seed=1)
    last = plain.samples["time"] == plain.samples["time"].max()
    true = (minie_jax.simulate_motif(seed=1, knockout="G3").expression - plain.expression)[last]
    found = changes(result, knockout="G3")
    assert true.mean()[["G1", "G2"]].between(found["low"][:2], found["high"][:2]).all()
    near = changes(result, knockdown={"G3": 0.9})
    widths = [((t["high"] - t["low"]) / t["change"].abs())["G1"] for t in (near, found)]
    assert widths[1] > widths[0]


def held_course(result, **intervention):
    courses = minie_jax.predict(result, **intervention, quiet=True).courses
    return courses.query("name == 'G1'")[["baseline", "predicted"]].to_numpy().T


@pytest.mark.parametrize(
    ("transform", "scale", "off", "quarter"),
    [
        (lambda x: x, None, lambda level: 0, lambda level: level / 4),
        (np.log1p, "log", lambda level: 0, lambda level: np.log1p(np.expm1(level) / 4)),
        (lambda x: np.log2(x / 3), None, lambda level: level.mean() - 5, lambda level: level - 2),
    ],
    ids=["amounts", "logs", "log ratios"],
)
def test_a_knockout_and_a_knockdown_suit_the_scale(
    motif, infer_motif, transform, scale, off, quarter
):
    result = infer_motif(transform(motif.expression), scale=scale)
    baseline, predicted = held_course(result, knockout="G1")
    np.testing.assert_allclose(predicted, off(baseline), atol=0.02)
    baseline, predicted = held_course(result, knockdown={"G1": "0.25"})
    np.testing.assert_allclose(predicted, quarter(baseline), atol=0.02)


def test_prepared_counts_are_known_as_logs(motif, tmp_path):
    counts = (100 * motif.averaged().expression).round()
    given = {"obs": motif.averaged().samples, "bulk": True, "quiet": True}
    prepared = minie_jax.prepare(counts, **given, out=tmp_path / "prepared.h5ad")
    for data in (prepared, tmp_path / "prepared.h5ad"):
        assert plan(data, bulk=True, quiet=True).checked.course.scale == "log"


def test_a_prediction_says_when_nothing_changes(result):
    prediction = minie_jax.predict(result, knockdown={"G1": 1}, quiet=True)
    assert "No detectable effect" in repr(prediction)
    assert set(prediction.effects["effect"]) == {"no detectable effect"}


def test_the_terminal_and_the_figure_lead_with_metabolites_and_direct_targets(result):
    prediction = minie_jax.predict(result, knockout="G1", quiet=True)
    groups = {title: set(own["name"]) for title, own in prediction.notable().items()}
    assert (groups["Its metabolites"], groups["Its direct targets"]) == ({"M1"}, {"G2"})
    assert repr(prediction).index("M1 ") < repr(prediction).index("G2 ")
    figure = minie_jax.plots.plot_prediction(prediction)
    assert [axes.get_title() or axes.get_title("left") for axes in figure.axes][:3] == [
        "G1",
        "M1",
        "G2",
    ]


def test_the_page_names_its_run_and_repeats_its_warnings(infer_motif, tmp_path):
    infer_motif(knockout={"M2_supplied": "G3"}, out=tmp_path / "screen<b>")
    minie_jax.predict(tmp_path / "screen<b>", knockout="G1", out=tmp_path / "out", quiet=True)
    again = minie_jax.predict(tmp_path / "screen<b>", knockout="G3", quiet=True).courses
    assert not again.query("condition == 'M2_supplied'")["change"].any()
    page = (tmp_path / "out" / "report.html").read_text()
    assert "in the run screen&lt;b&gt;" in page
    assert "In the run: G3 is declared knocked out in M2_supplied" in page
    assert "Genes: as in the expression table" in page


def test_holding_a_metabolite_to_its_own_course_changes_nothing(result):
    assert (changes(result, levels={"M1": "1x"}) == 0).all(axis=None)


def test_a_metabolite_moves_those_downstream_and_an_overexpression_opposes_a_knockout(result):
    start = minie_jax.predict(result, levels={"M1": "1.2x"}, quiet=True).courses.query("time == 0")
    moved = start.groupby("name")["change"].mean()
    assert moved["M2"] / moved["M1"] == pytest.approx(INTERACTIONS[4, 3], rel=0.3)
    assert (moved[["G1", "G2", "G3"]] == 0).all()
    assert (
        changes(result, overexpress="G1").loc["G2", "change"]
        > 0
        > changes(result, knockout="G1").loc["G2", "change"]
    )


def test_the_command_predicts_from_a_folder_as_the_call_does(result, tmp_path):
    result.save(tmp_path)
    assert CliRunner().invoke(app, ["predict", str(tmp_path), "--knockout", "g1"]).exit_code == 0
    folder = tmp_path / "predictions" / "g1-off"
    expected = minie_jax.predict(result, knockout="G1")
    np.testing.assert_allclose(
        pd.read_csv(folder / "effects.tsv", sep="\t")["low"], expected.effects["low"]
    )
    assert "With G1 knocked out" in (folder / "report.html").read_text()
    with pytest.raises(InputError, match="holds another run"):
        expected.save(tmp_path)


@pytest.mark.parametrize(
    ("intervention", "message"),
    [
        ({}, "Say what to try"),
        ({"knockout": "M1"}, "no modelled gene M1"),
        ({"knockout": "G1", "overexpress": "g1"}, "two ways"),
        ({"knockout": "G1", "knockdown": {"G1": 0.5}}, "two ways"),
        ({"knockdown": {"G1": "80%"}}, "the fraction that is left"),
        ({"knockdown": {"G1": 80}}, "the fraction that is left"),
        ({"levels": {"G1": 1e40}}, "too far"),
        ({"levels": {"G1": "2x"}}, "a fold is for"),
        ({"levels": {"M1": "high"}}, "Give a level"),
    ],
)
def test_bad_interventions_are_refused(result, intervention, message):
    with pytest.raises(InputError, match=message):
        minie_jax.predict(result, **intervention)


def test_a_result_is_stored_in_an_anndata(result, motif):
    stored = result.to_anndata(anndata.AnnData(motif.expression))
    assert np.corrcoef(stored.obs["minie_pseudotime"], motif.samples["time"])[0, 1] > 0.95
    assert stored.var["minie_decay"].tolist() == result.genes["decay"].tolist()
    assert len(Network.from_anndata(stored, "minie")) == 12


def test_an_inferred_prior_shares_out_the_odds_and_rules_nothing_out(motif):
    edges = {"source": ["G1", "G3"], "target": "G2", "score": [7.0, 0.0], "kind": "gene"}
    plain, favoured = (
        plan(**motif.inputs(), prior=prior, quiet=True).checked.candidates.probability
        for prior in (None, pd.DataFrame(edges))
    )
    ratio = (favoured / (1 - favoured))[1, [0, 2, 3]] / (plain / (1 - plain))[1, [0, 2, 3]]
    np.testing.assert_allclose(ratio, [0.5 + 2 / 3, 0.5 + 1 / 3, 1])
    np.testing.assert_allclose(favoured[[0, 2]], plain[[0, 2]])

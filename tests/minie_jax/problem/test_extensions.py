"""Hyperparameters, covariance terms and kinds of evidence that a user gives."""

import inspect
import json
from dataclasses import fields, replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import minie_jax
from minie_jax import Family, Hyperparameters, LowRank, Markov, Term
from minie_jax.run.infer import plan
from omicnets import InputError

PRIOR = Family(-2.0, 1.0, 1.0)


def by_culture(gene):
    return Markov(jnp.sqrt(gene.parameters["culture"]), gene.grid.same_series)


def from_binding(_key, edges):
    table = pd.DataFrame({"G1": {"G1": np.inf, "G3": np.inf}, "G3": {"G1": -np.inf}})
    factors = table.reindex(index=edges.targets, columns=edges.sources).to_numpy()
    return np.stack([np.minimum(factors, 0), factors], axis=1)  # G1 represses G3


OWN = {"terms": [Term("culture", PRIOR, by_culture)], "evidence": [from_binding]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("own")


@pytest.fixture(scope="module")
def extended(infer_motif, folder):
    return infer_motif(**OWN, samples=20, out=folder)


def test_evidence_reaches_its_edges_by_name_and_sign(extended):
    edges = extended.network.edges.set_index(["source", "target"])
    assert edges.loc[("G1", "G3"), "score"] > 0.99
    assert edges.loc[("G3", "G1"), "score"] == 0
    of_g3 = extended.draws["parents"][:, :, 2] == 0
    assert (extended.draws["signs"][:, :, 2][of_g3] == -1).all()
    assert not (extended.draws["parents"][:, :, 0] == 0).any()  # a self-edge stays forbidden


def test_a_terms_parameter_is_sampled_and_stored(extended, folder):
    loaded = minie_jax.load(folder)
    np.testing.assert_array_equal(loaded.draws["culture"], extended.draws["culture"])
    assert len(np.unique(loaded.draws["culture"])) == 4 * 2 * 3
    assert loaded.record["settings"]["terms"][0]["prior"]["centre"] == -2


def test_a_prediction_needs_the_terms_code(extended, folder, infer_motif):
    with pytest.raises(InputError, match="terms of your own"):
        minie_jax.predict(folder, knockout="G1")
    reopened = infer_motif(**OWN, samples=20, out=folder)
    assert reopened.record["resumed_from"] == 60
    assert np.isfinite(minie_jax.predict(reopened, knockout="G1").effects["change"]).all()


def test_any_other_number_or_code_makes_another_run(motif):
    choices = [
        {},
        {"hyperparameters": Hyperparameters(settling_size=0.6)},
        {"hyperparameters": Hyperparameters(decay=Family(1.8, 1.0, 0.5))},
        {"terms": [Term("extra", PRIOR, lambda _: LowRank(1.0))]},
        {"terms": [Term("extra", PRIOR, lambda _: LowRank(2.0))]},
        {"terms": [Term("extra", PRIOR, lambda _: minie_jax.Diagonal(2.0))]},
        {"terms": [Term("extra", replace(PRIOR, centre=0), lambda _: LowRank(1.0))]},
        {"evidence": [lambda _, edges: 1.0 * edges.allowed]},
        {"evidence": [lambda _, edges: 2.0 * edges.allowed]},
    ]
    identities = [plan(**motif.inputs(), **own, quiet=True).identity for own in choices]
    assert len(set(identities)) == len(choices)
    same = Hyperparameters(slowest_rate=np.int64(2))
    assert plan(**motif.inputs(), hyperparameters=same, quiet=True).identity == identities[0]


def test_hyperparameters_are_recorded_and_come_back(infer_motif, tmp_path):
    given = Hyperparameters(mean_slope=0.5, decay=Family(4.0, 0.01, 0.01))
    result = infer_motif(hyperparameters=given, samples=10, out=tmp_path)
    np.testing.assert_allclose(np.log(result.draws["decay"]), 4, atol=0.2)
    recorded = json.loads((tmp_path / "run.json").read_text())["settings"]["hyperparameters"]
    assert list(recorded) == [field.name for field in fields(given)]
    assert minie_jax.load(tmp_path).problem.model.hyper == given


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"hyperparameters": {"mean_slope": 1}}, "Give a minie_jax.Hyperparameters"),
        ({"hyperparameters": Hyperparameters(decay=3.0)}, r"\.decay is 3.0. Give a .*Family"),
        ({"hyperparameters": Hyperparameters(decay=Family(0, 0, 1))}, r"decay\.uncertainty is 0"),
        ({"hyperparameters": Hyperparameters(noise_rate=np.nan)}, "noise_rate is nan"),
        ({"terms": [by_culture]}, "must be a minie_jax.Term"),
        ({"terms": [Term("lag", PRIOR, by_culture)]}, "already has a 'lag'"),
        ({"terms": [Term("x", PRIOR, lambda gene: gene.dispersion)]}, "must give a LowRank"),
        ({"terms": [Term("x", PRIOR, lambda gene: LowRank(gene.grid.time))]}, "60 intervals"),
        ({"evidence": [lambda _, edges: edges.signs.T]}, r"gives the shape \(5, 3\)"),
        ({"evidence": [from_binding], "preset": "paper"}, "Drop the preset"),
    ],
)
def test_what_cannot_be_used_is_refused_before_sampling(motif, own, message):
    with pytest.raises(InputError, match=message):
        plan(**motif.inputs(), **own, quiet=True)


def test_help_shows_and_describes_every_argument():
    described = inspect.getdoc(minie_jax.infer).replace(",", " ").split()
    arguments = list(inspect.signature(minie_jax.infer).parameters)
    assert arguments[:2] == ["data", "obs"]
    assert set(arguments) <= set(described)

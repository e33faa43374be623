import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import odeint

import minie_jax
import omicnets


def by_edge(result):
    return result.network.edges.set_index(["source", "target"])


def assert_finds(result, truth):
    scores = omicnets.score(result.network, truth, quiet=True)
    assert (scores.average_precision, scores.sign_accuracy) == (1, 1)


def test_the_motif_is_recovered_with_its_signs_rates_and_mapping(motif, infer_motif):
    result = infer_motif(chains=16, samples=100)
    assert_finds(result, motif.truth)
    assert list(result.network.edges) == ["source", "target", "score", "sign", "kind", "error"]
    assert len(result.network) == 12
    assert result.network.edges["sign"].isin([-1, 1]).all()
    np.testing.assert_allclose(result.mapping, [[0.8, 0, 0], [0.4, 0.8, 0]], atol=0.1)
    low, high = np.quantile(result.draws["decay"] / 10, [0.02, 0.98], axis=(0, 1))
    assert ((low < 0.5) & (low < result.genes["decay"]) & (high > 0.5)).all()
    # The right decay is 0.5 and the right lag 0. From 30 cells a time, the priors still pull them.
    np.testing.assert_allclose(np.log(result.genes["decay"]), np.log(0.5), atol=0.5)
    assert result.lag < 0.49  # the prior mean
    measured = motif.expression.join(motif.samples).groupby(["condition", "time"]).mean()
    measured = measured.join(motif.metabolites.groupby(["condition", "time"]).mean())
    fitted = result.trajectories.droplevel("branch").loc[measured.index]
    assert abs(fitted - measured).mean().max() < 0.06


@pytest.mark.parametrize("seed", [1, 2])
def test_the_motif_at_its_usual_size_gives_its_decay_and_allows_no_lag(usual_motif_result, seed):
    result = usual_motif_result(seed)
    np.testing.assert_allclose(result.genes["decay"], 0.5, atol=0.25)
    # This course says little of the lag: long runs put its mean at 0.3 to 0.4. The cascade below
    # is a design that settles it.
    assert result.lag < 0.49  # the prior mean
    assert np.quantile(result.draws["lag"], 0.1) == 0


def test_the_order_of_rows_and_columns_changes_nothing(motif, infer_motif, motif_result):
    shuffled = infer_motif(
        motif.expression.sample(frac=1, random_state=0).iloc[:, ::-1],
        metabolites=motif.metabolites.iloc[::-1, ::-1],
        reactions=motif.reactions.iloc[::-1],
    )
    pd.testing.assert_frame_equal(shuffled.network.edges, motif_result.network.edges)


def test_gaps_and_dropouts_do_not_hide_the_network(motif, infer_motif):
    random = np.random.default_rng(0)
    chance = random.random(motif.expression.shape)
    damaged = motif.expression.mask(chance < 0.3, 0).mask(chance > 0.95)
    damaged.loc[motif.samples["time"] == 4, "G1"] = np.nan
    assert_finds(
        infer_motif(damaged, metabolites=motif.metabolites.query("time != 7")), motif.truth
    )


def test_shuffled_genes_give_no_edge(motif, infer_motif):
    shuffled = motif.expression.apply(np.random.default_rng(0).permutation)
    assert infer_motif(shuffled).network.edges["score"].max() < 0.5


def test_a_prior_can_fix_and_forbid_edges(infer_motif):
    prior = pd.DataFrame({"source": ["G1", "M1"], "target": ["G2", "G1"], "probability": [0, 1]})
    edges = by_edge(infer_motif(prior=prior))
    assert edges.loc[("G1", "G2"), ["score", "error"]].tolist() == [0, 0]
    assert edges.loc[("M1", "G1"), ["score", "error"]].tolist() == [1, 0]


def cascade(lag):
    """Bulk samples of drug -> A -> B -| C, through proteins. B's is useless in one series."""
    random, tables = np.random.default_rng(0), []
    for name, period in [("slow", 9), ("fast", 5), ("lost", 7)]:

        def drug(t, period=period):
            return 1 + np.sin(2 * np.pi * t / period)

        def rates(y, t, name=name, drug=drug):
            a, b, c, protein_a, protein_b = y
            working_b = 0 if name == "lost" else protein_b
            return [
                drug(t) - a,
                protein_a - b,
                2 - working_b - c,
                (a - protein_a) / lag,
                (b - protein_b) / lag,
            ]

        time = np.sort(np.r_[0, np.arange(1, 20) * 0.6 + random.uniform(-0.2, 0.2, 19)])
        levels = odeint(rates, [0, 0, 1, 0, 0], time)[:, :3]
        table = pd.DataFrame(levels + random.normal(0, 0.02, levels.shape), columns=list("ABC"))
        tables.append(table.assign(time=time, condition=name, drug=drug(time)))
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("lag", [0.01, 0.8])
def test_bulk_with_a_varying_drug_and_a_knockout_gives_the_cascade_and_its_lag(lag):
    result = minie_jax.infer(
        cascade(lag), bulk=True, perturbation="drug", knockout={"lost": "B"}, chains=8, samples=100
    )
    truth = pd.DataFrame({"source": ["drug", "A", "B"], "target": list("ABC"), "sign": [1, 1, -1]})
    assert_finds(result, truth)
    assert by_edge(result).loc[("drug", "A"), "kind"] == "perturbation"
    assert result.lag == pytest.approx(lag, abs=0.25)


def test_a_perturbation_that_differs_within_a_series_is_refused(motif, infer_motif):
    mixed = motif.samples.assign(mutation=np.arange(len(motif.samples)) % 2)
    with pytest.raises(omicnets.InputError, match="its own condition"):
        infer_motif(obs=mixed, perturbation="mutation")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_folder_is_whole_and_names_stay_text(motif, infer_motif, tmp_path):
    names = {"G1": "<b>x", "G2": "=1+1", "G3": r"$\frac{$"}
    renamed = {
        "data": motif.expression.rename(columns=names),
        "reactions": motif.reactions.replace(names),
    }
    result = infer_motif(**renamed, out=tmp_path)
    saved = omicnets.Network.load(tmp_path).edges
    pd.testing.assert_frame_equal(saved, result.network.edges, check_dtype=False)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "b" not in page.tags
    assert set(names.values()) <= set(page.texts)
    assert [link[:15] for link in page.links] == ["data:image/png;"] * 8
    record = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))
    assert record["files"] == sorted(file.name for file in tmp_path.iterdir())
    with np.load(tmp_path / "draws.npz") as draws:
        assert draws["parents"].shape == (4, 6, 3, 4)
        assert draws["targets"].tolist() == sorted(names.values())

    with pytest.raises(omicnets.InputError, match="holds another run"):
        infer_motif(**renamed, out=tmp_path, seed=1)
    with pytest.raises(omicnets.InputError, match="holds this run with 60 samples"):
        infer_motif(**renamed, out=tmp_path, samples=10)


def test_rare_cells_are_not_gathered_into_a_burst(motif, infer_motif):
    rare = np.random.default_rng(0).random(len(motif.samples)) < 0.1
    expression = motif.expression.assign(G1=np.where(rare, 5.0, 0.1))
    assert infer_motif(expression).trajectories["G1"].max() < 2.5


def test_the_papers_preset_finds_the_motif_and_writes_the_same_folder(motif, infer_motif, tmp_path):
    result = infer_motif(preset="paper", chains=2, warmup=1_500, samples=1_500, out=tmp_path)
    scores = omicnets.score(tmp_path, motif.truth, quiet=True)
    assert (scores.auroc > 0.9, scores.sign_accuracy) == (True, 1)
    assert len(result.network) == 12
    assert set(result.record["diagnostics"]["acceptance"]) > {"topology", "trajectories"}
    assert result.record["settings"]["max_parents"] == 8
    assert result.lag == 0


def test_twins_are_named_as_a_group(motif, infer_motif):
    twin = motif.expression["G1"] + np.random.default_rng(0).normal(0, 0.02, len(motif.samples))
    barred = pd.DataFrame({"source": ["G1", "G4"], "target": ["G4", "G1"], "probability": 0})
    result = infer_motif(motif.expression.assign(G4=twin), prior=barred, cofluctuation=False)
    group = result.groups.query("target == 'G2'")
    assert {"G1", "G4"} <= set(group["source"])
    assert group["score"].max() < 0.8 < group["group_score"].min()
    assert any("cannot tell these regulators apart" in entry.text for entry in result.notes)


@pytest.mark.parametrize("senses", [False, True])
def test_a_metabolite_regulates_its_own_enzyme_only_if_it_does(senses):
    """A drug induces an enzyme, whose product may repress it. The supply differs by condition."""
    random, tables = np.random.default_rng(0), []
    for name, period, supply in [("a", 9, 0.0), ("b", 5, 0.8), ("c", 7, 0.4)]:
        time = np.linspace(0, 12, 21)

        def drug(t, period=period):
            return 1 + np.sin(2 * np.pi * t / period)

        def rate(enzyme, t, drug=drug, supply=supply):
            return 1 + drug(t) - enzyme - senses * (enzyme + supply)

        enzyme = odeint(rate, 0, time)[:, 0]
        levels = random.normal(np.c_[enzyme, np.cos(time / period), enzyme + supply], 0.02)
        table = pd.DataFrame(levels, columns=["enzyme", "bystander", "product"])
        tables.append(table.assign(time=time, condition=name, drug=drug(time)))
    table = pd.concat(tables, ignore_index=True)
    result = minie_jax.infer(
        table.drop(columns="product"),
        bulk=True,
        perturbation="drug",
        metabolites=table[["time", "condition", "product"]],
        reactions=pd.DataFrame({"source": ["enzyme"], "target": ["product"]}),
        chains=4,
        samples=100,
    )
    loop = by_edge(result).loc[("product", "enzyme")]
    assert (loop["score"] > 0.5) == senses
    assert not senses or loop["sign"] == -1


def test_a_population_that_splits_is_followed_down_both_branches():
    """A and B rise on one branch and fall on the other, so that their means say nothing."""
    random, time = np.random.default_rng(0), np.repeat(np.arange(7), 120)
    fate, age = random.choice([-1, 1], len(time)), random.normal(time, 0.25)
    early, late = np.clip(age - 1, 0, 2), np.clip(age - 2, 0, 3)
    cells = random.normal(np.c_[fate * early, fate * late, age / 3], 0.15)
    result = minie_jax.infer(
        pd.DataFrame(cells, columns=list("ABC")).assign(time=time), chains=2, warmup=10, samples=10
    )
    ends = result.trajectories.xs(6, level="time")["B"]
    np.testing.assert_allclose(sorted(ends), [-3, 3], atol=0.2)
    branch = result.pseudotime.groupby("time")["branch"].agg(set)
    assert (branch[0], branch[6]) == ({"1+2"}, {"1", "2"})
    left_out = result.problem.time_grid.forks()
    assert left_out.sum() == 2 * result.problem.time_grid.steps
    assert not result.problem.model.data.counted[:, left_out].any()

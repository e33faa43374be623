import json
import re
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import midne_jax
from midne_jax.analysis import embedding
from midne_jax.analysis.permutation import matched_sets
from omicnets import InputError, Network

GENES = [f"g{at}" for at in range(100)]


@pytest.fixture(scope="module")
def vectors(cohort_walk):
    return midne_jax.embed(cohort_walk, dimensions=16, quiet=True)


def modules(table):
    """Keep the genes, and give each one's module."""
    genes = table[table.index.str.startswith("M")]
    return genes, genes.index.str.partition("G").get_level_values(0).to_numpy()


def test_the_loss_is_that_of_multiverse(cohort_walk, vectors):
    contexts, count = embedding.contexts_of(cohort_walk), len(vectors)
    weights = 3 * vectors.to_numpy()
    logits = weights.astype(float) @ weights.T
    draws = np.random.default_rng(0).random((2, count), np.float32)
    expected = 0
    for node, (near, cumulative) in enumerate(zip(*contexts, strict=True)):
        positives = near[np.searchsorted(cumulative, draws[:, node])]
        negatives = np.setdiff1d(np.arange(count), [*near, node])
        expected += np.logaddexp(0, np.log(count) - logits[node, positives]).mean()
        expected += 3 * np.logaddexp(0, logits[node, negatives] - np.log(count / 3)).mean()
    found = jax.jit(embedding.loss)(weights, contexts, draws, np.arange(count))
    assert found == pytest.approx(expected, rel=1e-4)


def test_the_same_seed_gives_the_same_embedding(cohort_walk, vectors):
    pd.testing.assert_frame_equal(midne_jax.embed(cohort_walk, dimensions=16, quiet=True), vectors)


@pytest.mark.parametrize(
    ("method", "dimensions"),
    [("pca", 12), ("tsne", 2), pytest.param("umap", 2, marks=pytest.mark.slow)],
)
def test_a_map_keeps_each_module_together(vectors, method, dimensions):
    places, module = modules(midne_jax.project(vectors, method=method, dimensions=dimensions))
    near = NearestNeighbors(n_neighbors=5).fit(places).kneighbors()[1]
    assert places.shape[1] == dimensions
    assert (module[near] == module[:, None]).mean() > 0.95


@pytest.mark.parametrize(
    "options", [{"clusters": 12}, {"method": "hierarchical", "clusters": 12}, {"method": "dbscan"}]
)
def test_clusters_are_the_modules(vectors, options):
    labels, module = modules(midne_jax.cluster(vectors, quiet=True, **options))
    assert adjusted_rand_score(module[labels > 0], labels[labels > 0]) > 0.9
    assert (labels > 0).mean() > 0.8


def test_a_walk_can_be_clustered_without_an_embedding(cohort_walk):
    labels, module = modules(midne_jax.cluster(cohort_walk, clusters=12, quiet=True))
    assert adjusted_rand_score(module, labels) > 0.8


def test_the_drugs_of_a_module_beat_a_hub(cohort_walk):
    genes = [f"M3G{at}" for at in range(1, 21)]
    table = midne_jax.rank_drugs(cohort_walk, genes, permutations=200, quiet=True).set_index("drug")
    assert set(table.index[:3]) == {"drug3a", "drug3b", "drug3c"}
    assert table["score"].idxmax() == "promiscuous"
    assert table.loc["promiscuous", "p_value"] > 0.05


def test_no_drug_stands_out_where_every_random_set_is_the_given_one(cohort_walk):
    table = midne_jax.rank_drugs(cohort_walk, cohort_walk.multiplex.genes, quiet=True)
    assert table["z"].abs().max() < 1


def test_drugs_follow_the_weights_and_random_sets_give_uniform_p_values(cohort_walk):
    def ranked(genes):
        return midne_jax.rank_drugs(cohort_walk, genes, permutations=200, quiet=True)

    weights = {
        f"M{module}G{at}": weight for module, weight in ((3, 0.01), (8, -1)) for at in range(1, 31)
    }
    assert ranked(weights)["drug"].iloc[0].startswith("drug8")
    random = np.random.default_rng(0)
    p = pd.concat(ranked(random.choice(cohort_walk.multiplex.genes, 20, False)) for _ in range(8))[
        "p_value"
    ]
    assert 0.04 < (p <= 0.1).mean() < 0.17


def test_random_sets_have_the_degrees_of_the_given_one():
    degree, own = np.arange(1_000) ** 2, np.array([3, 990, 991, 500])
    sets = matched_sets(degree, own, 50, np.random.default_rng(0))
    assert (sets // 50 == own // 50).all()
    assert (sets[:, 1] != sets[:, 2]).all()


@pytest.mark.parametrize(
    ("universe", "tables"),
    [
        ("annotated", [[[10, 0], [2, 28]], [[2, 8], [20, 10]], [[0, 10], [10, 20]]]),
        ("all", [[[10, 1], [2, 87]], [[2, 9], [20, 69]], [[0, 11], [10, 79]]]),
    ],
)
def test_enrichment_is_fishers_test_against_the_universe(tmp_path, universe, tables):
    sets = {"hit": GENES[:12], "part": GENES[8:30], "none": GENES[50:60], "tiny": GENES[:2]}
    lines = [
        [name, f"00{len(own)}", *map(str.upper, own), "elsewhere"] for name, own in sets.items()
    ]
    (tmp_path / "sets.gmt").write_text("\r\n".join(map("\t".join, lines)))
    options = {"gmt": tmp_path / "sets.gmt", "universe": universe, "alpha": 1, "quiet": True}
    found = midne_jax.enrich({"mine": [*GENES[:10], GENES[99]]}, GENES, **options)
    p = [stats.fisher_exact(table, alternative="greater").pvalue for table in tables]
    assert found[["term", "id", "library"]].to_numpy().tolist() == [
        ["hit", "0012", "sets"],
        ["part", "0022", "sets"],
    ]
    np.testing.assert_allclose(found["p_value"], p[:2])
    np.testing.assert_allclose(found["fdr"], stats.false_discovery_control(p)[:2])


def test_random_annotated_genes_are_enriched_for_nothing(tmp_path):
    random, genes = np.random.default_rng(0), [f"g{n}" for n in range(3_000)]
    sets = [[f"set{n}", "", *random.choice(genes[:1_000], 100, replace=False)] for n in range(100)]
    (tmp_path / "sets.gmt").write_text("\n".join(map("\t".join, sets)))
    groups = {n: random.choice(genes[:1_000], 200, replace=False) for n in range(10)}
    enrich = partial(midne_jax.enrich, groups, genes, gmt=tmp_path / "sets.gmt", quiet=True)
    assert len(enrich(universe="all")) > 900
    assert len(enrich()) <= 2


@pytest.fixture
def service(monkeypatch):
    """A local stand-in for g:Profiler, which answers with `reply` and keeps what it was `asked`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked = (
                self.path,
                json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
            )
            if server.reply is None:
                server.released.wait()
                return
            self.send_response(server.reply[0])
            self.end_headers()
            self.wfile.write(server.reply[1].encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.released = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def ask(service):
    options = {"gprofiler": True, "url": f"http://127.0.0.1:{service.server_port}", "timeout": 0.5}
    return midne_jax.enrich(pd.Series(1, GENES[:10]), GENES, quiet=True, **options)


def test_gprofiler_gets_the_background_and_its_terms_are_read(service):
    term = {"query": "1", "source": "GO:BP", "name": "repair", "native": "GO:1", "p_value": 0.001}
    term |= {
        "intersection_size": 5,
        "term_size": 10,
        "query_size": 10,
        "effective_domain_size": 100,
    }
    service.reply = 200, json.dumps({"result": [term]})
    assert ask(service)[["cluster", "term", "fold", "fdr"]].to_numpy().tolist() == [
        [1, "repair", 5, 0.001]
    ]
    path, question = service.asked
    assert (path, question["domain_scope"]) == ("/api/gost/profile/", "custom_annotated")
    assert question["numeric_ns"] == "ENTREZGENE_ACC"
    assert (question["query"], question["background"]) == ({"1": GENES[:10]}, sorted(GENES))


def test_gprofilers_unknown_genes_and_its_complaints_are_passed_on(service, capsys):
    def reply(failed):
        found = {"failed": failed, "ambiguous": {"G9": [{"gene": "ENSG1"}, {"gene": "ENSG2"}]}}
        return 200, json.dumps({"result": [], "meta": {"genes_metadata": found}})

    service.reply = reply(["g1", "G2"])
    assert ask(service).empty
    assert re.search(r"does not know: g1, g2\..*ambiguous name: g9", capsys.readouterr().err, re.S)
    service.reply = reply(GENES[:8])
    with pytest.raises(InputError, match=r"knows only 2 of the 10 genes.*--organism"):
        ask(service)
    service.reply = 400, json.dumps({"message": "Organism human is not supported"})
    with pytest.raises(InputError, match=r"Organism human is not supported.*--organism"):
        ask(service)


@pytest.mark.parametrize("reply", [(503, "busy"), (200, ""), (200, "{}"), None])
def test_a_failing_or_silent_gprofiler_gives_one_message(service, reply):
    service.reply = reply
    with pytest.raises(InputError, match="work offline"):
        ask(service)


@pytest.mark.parametrize("coupling", ["same-gene", "neighbour"])
def test_a_drugs_score_is_that_of_the_walk_from_the_genes(coupling):
    random = np.random.default_rng(0)
    layers = {
        name: pd.DataFrame(random.choice(GENES[:9], (30, 2)), columns=["source", "target"])
        for name in "ab"
    }
    drugs = pd.DataFrame({"gene": ["g1", "g2", "g2", "g5", "g2"], "drug": [*"xxyzw"]})
    options = {"tau": "3,1", "directed": "a", "drug_side": "bare", "coupling": coupling, "top": 0}
    walk = midne_jax.walk(layers, drugs=drugs, quiet=True, **options)
    forward = walk.scores.pivot(index="node", columns="seed", values="score").loc[[*"wxyz"]]
    found = midne_jax.rank_drugs(walk, {"g1": 1, "g3": 4}, quiet=True).set_index("drug")["score"]
    np.testing.assert_allclose(found[[*"wxyz"]], forward[["g1", "g3"]] @ [0.2, 0.8], atol=5e-6)


def test_a_similarity_matrix_is_embedded_as_its_walk_is(cohort_walk):
    nodes = cohort_walk.multiplex.nodes
    similarity = pd.DataFrame(cohort_walk.profiles().toarray(), nodes, nodes).iloc[:, ::-1]
    one, other = (midne_jax.embed(s, epochs=3, quiet=True) for s in (cohort_walk, similarity))
    assert (one * other).sum(axis=1).median() > 0.999
    with pytest.raises(InputError, match="same names"):
        midne_jax.embed(similarity.iloc[1:])


def test_an_inferred_network_is_a_layer_and_its_perturbation_a_seed_set(cohort_walk, tmp_path):
    rows = [("dose", f"M3G{n}", 0.9 if n < 20 else 0.1, "perturbation") for n in range(1, 40)]
    rows += [("M3G1", "M3G2", 0.8, "gene")]
    network = Network.load(pd.DataFrame(rows, columns=["source", "target", "score", "kind"]))
    network.save(tmp_path / "edges.tsv")
    expected = midne_jax.rank_drugs(
        cohort_walk, [f"M3G{n}" for n in range(1, 20)], permutations=200
    )
    for given in (network, tmp_path, network.edges):
        ranked = midne_jax.rank_drugs(cohort_walk, given, permutations=200)
        pd.testing.assert_series_equal(ranked["score"], expected["score"])
    assert ranked["drug"][0].startswith("drug3")
    with pytest.raises(InputError, match="Lower --threshold"):
        midne_jax.rank_drugs(cohort_walk, network, source="m3g1", threshold=0.9)
    assert midne_jax.walk({"minie": network}).scores["node"].tolist() == ["M3G2"]


def test_ties_at_the_smallest_p_value_go_to_the_drug_that_is_nearer():
    """A drug of a remote gene that only the set leads to has a huge z, and almost no score."""
    random, genes = np.random.default_rng(0), [f"g{n}" for n in range(400)]
    edges = [*random.choice(genes, (2_000, 2)), ("g0", "x0")]
    edges += [(f"x{n}", f"x{n + 1}") for n in range(4)]
    drugs = [("x4", "remote"), ("g0", "direct"), ("g1", "direct"), ("g2", "direct")]
    walk = midne_jax.walk(
        {"all": pd.DataFrame(edges, columns=["source", "target"])},
        drugs=pd.DataFrame(drugs, columns=["gene", "drug"]),
        start="g0",
        directed="all",
        quiet=True,
    )
    ranked = midne_jax.rank_drugs(walk, genes[:3], permutations=20, seed=1, quiet=True)
    assert ranked["p_value"].nunique() == 1
    assert ranked["z"].is_monotonic_increasing
    assert ranked["drug"].tolist() == ["direct", "remote"]


def test_seeds_from_pgrn_are_chosen_by_their_error_rate(cohort_walk):
    edges = pd.DataFrame({"source": "M1G1", "target": ["M3G1", "M3G2", "M5G1", "M5G2"]})
    edges = edges.assign(score=[0.4, 0.3, 2.0, 0.6], fdr=[0.01, 0.1, 0.995, 0.995], stability=1)
    rank = partial(midne_jax.rank_drugs, cohort_walk, source="M1G1", permutations=20, quiet=True)
    assert rank(edges).attrs["genes"] == ["M3G1", "M3G2"]
    assert rank(edges, threshold=1).attrs["genes"] == ["M5G1"]
    with pytest.raises(InputError, match=r"Its FDR is 0\.995"):
        rank(edges[2:])
    with pytest.raises(InputError, match="no error rates"):
        rank(edges.drop(columns="fdr"))

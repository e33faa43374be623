"""What must hold for any input. The examples are drawn from a fixed seed."""

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import midne_jax
import minie_jax
import omicnets
import pgrn
from omicnets.io.feature_names import is_summary, is_unnamed
from omicnets.io.matrix_rows import DECOYS
from omicnets.io.results import write_table
from omicnets.io.titles import has_role, is_title
from omicnets.runs.archives import read_archive, write_archive
from omicnets.runs.identity import fingerprint


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


AWKWARD = ["NA", "nan", "007", "1e5", "<b>x", "=1+1", 'say "x"', "a,b", "a;b", "5'-AMP", "β", "#1"]
LETTERS = st.characters(categories=["L", "N", "P", "S", "Zs"])
NAMES = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=8).map(str.strip).filter(
    bool
)
SEEDS = st.integers(0, 2**32)


# In a matrix with no sheet to vouch for them, the likes of Length and Total are set aside.
STATISTICS = ("statistic", "expression level", "statistic or sample", "average")
UNTITLED = NAMES.filter(
    lambda n: not (is_title(n) or is_summary(n) or has_role(n, *STATISTICS) or n.startswith(DECOYS))
)


def names(count, among=NAMES):
    return st.lists(among, min_size=count, max_size=count, unique_by=str.casefold)


@examples(60)
@given(names(4), SEEDS, st.sampled_from(["edges.tsv", "edges.csv", "edges.tsv.gz"]))
def test_a_network_reads_back_as_it_was_written(tmp_path, genes, seed, file):
    random = np.random.default_rng(seed)
    network = omicnets.Network.from_matrices(
        targets=genes,
        sources=dict.fromkeys(genes, "gene"),
        candidates=np.ones((4, 4), dtype=bool),
        score=random.random((4, 4)).round(6),
        sign=random.integers(-1, 2, (4, 4)),
    )
    network.save(tmp_path / file)
    pd.testing.assert_frame_equal(omicnets.Network.load(tmp_path / file).edges, network.edges)


@examples(60)
@given(names(7, UNTITLED), SEEDS, st.sampled_from(["matrix.tsv", "matrix.csv"]))
def test_a_matrix_reads_back_from_text_and_from_an_archive(tmp_path, labels, seed, file):
    values = np.random.default_rng(seed).lognormal(0, 9, (4, 3)).astype(np.float32)
    table = pd.DataFrame(values, labels[:4], labels[4:])
    write_table(tmp_path / file, table.reset_index(names="", allow_duplicates=True))
    pd.testing.assert_frame_equal(omicnets.read_matrix(tmp_path / file), table)
    write_archive(tmp_path / "table.npz", {"table": table})
    stored = read_archive(tmp_path / "table.npz")["table"]
    pd.testing.assert_frame_equal(stored, table, check_index_type=False)


@examples(30)
@given(names(12), SEEDS)
def test_a_time_course_ignores_the_order_and_the_names_of_its_samples(samples, seed):
    random = np.random.default_rng(seed)
    matrix = pd.DataFrame(random.integers(0, 3, (12, 3)) + 0.5, columns=["gene1", "gene2", "gene3"])
    sheet = pd.DataFrame({"time": np.arange(12) % 3, "condition": np.arange(12) // 6})
    plain = omicnets.load_time_course(matrix.join(sheet))
    matrix, sheet = (
        t.set_axis(samples).sample(frac=1, random_state=random) for t in (matrix, sheet)
    )
    other = omicnets.load_time_course(matrix.T.iloc[::-1], obs=sheet.reset_index(names="sample"))
    assert fingerprint(*other.contents()) == fingerprint(*plain.contents())


@examples(5)
@given(names(6, UNTITLED), SEEDS)
def test_pgrn_gives_renamed_genes_the_same_scores(genes, seed):
    random = np.random.default_rng(seed)
    cells, age = (
        pd.DataFrame(random.normal(size=(200, 6)).cumsum(axis=0)),
        pd.Series(np.arange(200.0)),
    )
    plain, renamed = (
        pgrn.infer(table, pseudotime=age, nulls=0, resamples=0, quiet=True).network.to_matrix()
        for table in (cells, cells.set_axis(genes, axis=1).sample(frac=1, random_state=random))
    )
    np.testing.assert_allclose(renamed.loc[genes, genes], plain, rtol=1e-4, atol=1e-6)


@examples(12)
@given(
    names(8), SEEDS, st.sampled_from(["sum", "geometric-mean"]), st.floats(0, 1), st.floats(0, 1)
)
def test_a_walk_sums_to_1_whatever_its_names_and_order(labels, seed, aggregate, delta, lambda_):
    assume(not is_unnamed(pd.Series(labels[6:])).any())  # NULL is no drug
    random, (source, target) = np.random.default_rng(seed), np.triu_indices(6, 1)
    weights, found = random.lognormal(0, 2, (2, 15)), []
    for nodes in (np.array([*"abcdefgh"], object), np.array(labels, object)):
        layers = {
            f"layer {number}": pd.DataFrame(
                {"source": nodes[source], "target": nodes[target], "weight": own}
            ).sample(frac=1, random_state=random)
            for number, own in enumerate(weights)
        }
        drugs = pd.DataFrame({"gene": nodes[[0, 1, 1]], "drug": nodes[[6, 6, 7]]})
        options = {"aggregate": aggregate, "delta": delta, "lambda_": lambda_}
        scores = midne_jax.walk(layers, drugs=drugs, top=0, **options, quiet=True).scores
        found.append(scores.pivot(index="seed", columns="node", values="score").loc[nodes, nodes])
    np.testing.assert_allclose(found[1].sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(found[1], found[0], atol=1e-4)


@examples(8)
@given(names(5, UNTITLED), SEEDS)
def test_prepare_chooses_the_same_genes_by_any_name(genes, seed):
    values = np.random.default_rng(seed).normal(size=(9, 5))
    sheet = pd.DataFrame({"time": np.arange(9) % 3}).rename(index="sample {}".format)
    plain, renamed = (
        minie_jax.prepare(
            pd.DataFrame(values, sheet.index, columns), obs=sheet, bulk=True, genes=2, quiet=True
        )
        for columns in (range(5), genes)
    )
    assert list(renamed.var_names) == [genes[int(at)] for at in plain.var_names]

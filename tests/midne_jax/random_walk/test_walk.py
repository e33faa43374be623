import jax
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from typer.testing import CliRunner

import midne_jax
from midne_jax.cli import app
from midne_jax.random_walk.sparse_matmul import BlockSparseMatrix
from omicnets import InputError


def edges(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "weight"][: len(rows[0])])


def scores(layers, **options):
    found = midne_jax.walk(layers, top=0, quiet=True, **options)
    return found.scores.pivot(index="seed", columns="node", values="score")


@pytest.mark.parametrize("number", range(8))
def test_the_command_matches_the_published_programs(outside_data, tmp_path, number):
    folder = outside_data / "rwr-parity"
    case = pd.read_csv(folder / "cases.tsv", sep="\t").iloc[number]
    expected = pd.read_csv(folder / case["reference"], sep="\t").query("case == @case.case")
    expected = (
        expected[~expected["node"].str.startswith("V")].groupby(["seed", "node"])["score"].sum()
    )
    expected /= expected.groupby("seed").transform("sum")
    command = [
        "walk",
        "--top",
        0,
        "--restart",
        case["r"],
        "--delta",
        case["delta"],
        "--tau",
        case["tau"],
    ]
    command += ["--weighted" if case["weighted"] else "--unweighted", "--out", tmp_path]
    command += ["--coupling", case["coupling"].replace("_", "-")]
    command += [f"--layer={name}={folder}/layer_{name}.tsv" for name in "abc"]
    command += [f"--start={seed}" for seed in expected.index.levels[0]]
    if (side := case["drug_side"]) != "none":
        command += ["--drugs", folder / "drug_targets.tsv", "--lambda", case["lambda"]]
        command += ["--drug-side", folder / "drug_drug.tsv" if side == "network" else side]
    assert CliRunner().invoke(app, list(map(str, command))).exit_code == 0
    found = pd.read_csv(tmp_path / "scores.tsv", sep="\t", index_col=["seed", "node"])["score"]
    pd.testing.assert_series_equal(found.sort_index(), expected, rtol=0, atol=1e-6)


def test_the_product_is_scipys_with_dense_cores_and_long_rows():
    random = np.random.default_rng(0)
    cores = [sparse.random_array((size, size), density=0.5, rng=random) for size in (150, 170)]
    matrix = sparse.block_diag([*cores, sparse.csr_array((80, 80))], "csr")
    matrix += sparse.random_array((400, 400), density=0.05, rng=random)
    product, dense = (
        BlockSparseMatrix.of(matrix, np.arange(400) >= 150),
        random.random((400, 3), np.float32),
    )
    assert len(product.cores) == 2
    np.testing.assert_allclose(
        jax.jit(BlockSparseMatrix.added_to)(product, dense, dense),
        dense + matrix @ dense,
        rtol=1e-5,
    )


@pytest.mark.parametrize("restart", [0.05, 0.7])
def test_a_directed_cycle_is_walked_one_way(restart):
    cycle = edges(*((f"n{at}", f"n{(at + 1) % 4}") for at in range(4)))
    expected = (1 - restart) ** np.arange(4)
    found = scores({"cycle": cycle}, directed="cycle", restart=restart).loc["n0"]
    np.testing.assert_allclose(found, expected / expected.sum(), atol=1e-6)


def test_a_dead_end_returns_to_the_seed():
    found = scores({"line": edges(("a", "b"))}, directed="line")
    np.testing.assert_allclose(found, [[1 / 1.3, 0.3 / 1.3], [0, 1]], atol=1e-6)


def test_repeats_signs_loops_order_and_case_change_nothing():
    other = edges(("a", "c", 1.0), ("c", "d", 2.0))
    clean = edges(("a", "b", 2.0), ("b", "c", 1.0))
    messy = edges(
        ("c", "b", -1.0), ("a", "a", 9.0), ("b", "a", 3.0), ("a", "b", 1.0), ("a", "d", 0.0)
    )
    found = scores({"one": messy, "other": other.replace({"a": "A"})})
    pd.testing.assert_frame_equal(found, scores({"one": clean, "other": other}))


def test_aggregates_follow_a_direct_solution():
    layers = {"x": edges(("a", "b"), ("b", "c")), "y": edges(("a", "c"))}
    x, y = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), np.array([[0, 0, 1], [0, 0, 0], [1, 0, 0]])
    supra = np.block([[x, np.eye(3)], [np.eye(3), y]])
    start = np.array([0.5, 0, 0, 0.5, 0, 0])
    mass = np.linalg.solve(np.eye(6) - 0.3 * supra / supra.sum(axis=0), 0.7 * start).reshape(2, 3)
    pooled = {
        "sum": mass.sum(axis=0),
        "mean": mass.mean(axis=0),
        "geometric-mean": mass.prod(axis=0) ** 0.5,
    }
    for aggregate, expected in pooled.items():
        found = scores(layers, aggregate=aggregate).loc["a"]
        np.testing.assert_allclose(found, expected / expected.sum(), atol=2e-6)
    forward, backward = midne_jax.walk(layers, quiet=True).explain("A", "c").itertuples()
    assert (forward.seed, forward.node, forward.rank, backward.seed) == ("a", "c", 1, "c")
    # From a, the copy in x leads to c only through b, and that in y leads straight there.
    assert forward.paths.startswith("a -[y]- c (")
    assert "; a -[x]- b -[x]- c (" in forward.paths


def test_the_best_nodes_and_the_matrix_on_disk_agree(cohort, tmp_path):
    layers = {"protein": midne_jax.layer(cohort["protein"], kind="protein", quiet=True)}
    found = midne_jax.walk(
        layers, drugs=cohort["drug_targets"], top=7, matrix=True, out=tmp_path, quiet=True
    )
    nodes = pd.read_csv(tmp_path / "matrix_nodes.tsv", sep="\t")["node"]
    matrix = pd.DataFrame(np.load(tmp_path / "matrix.npy"), nodes, nodes)
    np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-5)
    for seed in nodes[[0, 200, len(nodes) - 1]]:
        best = found.scores[found.scores["seed"] == seed].set_index("node")["score"]
        assert best.to_dict() == pytest.approx(matrix.loc[seed].drop(seed).nlargest(7).to_dict())
    pd.testing.assert_frame_equal(midne_jax.Walk.load(tmp_path).scores, found.scores)


def test_neighbours_show_the_layer_that_they_rest_on(cohort, cohort_walk):
    near = cohort_walk.neighbours("M2G1", genes=5, drugs=2)
    genes = near[near["kind"] == "gene"]
    assert list(near["kind"]) == ["gene"] * 5 + ["drug"] * 2
    assert genes["node"].str.startswith("M2G").all()
    drugs = cohort["drug_targets"].query("gene == 'M2G1' and drug != 'promiscuous'")["drug"]
    share_a_drug = cohort["drug_targets"].set_index("drug").loc[drugs, "gene"]
    expected = np.where(genes["node"].isin(share_a_drug), "share_drugs", "share_expression")
    assert genes.filter(like="share").idxmax(axis=1).tolist() == expected.tolist()


def test_an_inferred_network_is_a_directed_layer_of_its_best_edges():
    table = edges(*((f"r{at}", "t") for at in range(8))).assign(score=np.arange(8) - 1, kind="gene")
    found = midne_jax.walk({"grn": table}, quiet=True)
    assert found.multiplex.genes == ["r3", "r4", "r5", "r6", "r7", "t"]
    assert set(found.scores["node"]) == {"t"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tau": "1,2"}, "each of the 1 layers"),
        ({"restart": 0}, "--restart"),
        ({"start": "TP35"}, "did you mean TP53"),
        ({"directed": "other"}, "no layer"),
        ({"drugs": pd.DataFrame({"gene": ["ENSG1"], "drug": ["x"]})}, "none of its genes"),
        ({"drugs": pd.DataFrame({"gene": ["TP53"], "drug": ["MDM2"]})}, "both a drug and a gene"),
        ({"drug_side": "drugs.tsv"}, "--drugs"),
        ({"matrix": True}, "out="),
        ({"layers": {"a": edges(("x", "y")), "b": edges(("1", "2"))}}, "shares no gene"),
    ],
)
def test_bad_input_names_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        midne_jax.walk(**{"layers": {"ppi": edges(("TP53", "MDM2"))}} | options, quiet=True)


def test_uneven_jumps_follow_a_direct_solution_both_ways():
    pairs = {"x": [(0, 1), (1, 2)], "y": [(0, 2)], "z": [(0, 1)]}
    jumps = np.array([[0, 3, 1], [1, 0, 0], [1, 1, 0]])
    supra = np.kron((jumps / jumps.sum(axis=1, keepdims=True)).T, np.eye(3))
    for at, own in enumerate(pairs.values()):
        for one, other in np.array(own) + 3 * at:
            supra[one, other] = supra[other, one] = 1
    starts = np.tile(np.eye(3) / 3, (3, 1))
    mass = np.linalg.solve(np.eye(9) - 0.3 * supra / supra.sum(axis=0), 0.7 * starts)
    layers = {name: edges(*(("abc"[i], "abc"[j]) for i, j in own)) for name, own in pairs.items()}
    found = scores(layers, jumps="0,3,1; 1,0,0; 1,1,0")
    np.testing.assert_allclose(found, mass.reshape(3, 3, 3).sum(axis=0).T, atol=2e-6)

    drugs = pd.DataFrame({"gene": ["c"], "drug": ["d"]})
    walk = midne_jax.walk(layers, drugs=drugs, drug_side="bare", jumps=jumps, quiet=True)
    backward = midne_jax.rank_drugs(walk, ["a"], permutations=10, quiet=True)["score"].item()
    assert backward == pytest.approx(walk.explain("a", "d")["score"][0], rel=1e-3)
    with pytest.raises(InputError, match="0 from a layer to itself"):
        scores(layers, jumps=np.ones((3, 3)))

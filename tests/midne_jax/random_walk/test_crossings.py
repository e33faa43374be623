"""The shares and the paths of `explain`, against dense solutions and against listing every path."""

import itertools

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import midne_jax

GENES, DRUGS, LAYERS = [*"abcdef"], ["d1", "d2"], [*"xyz"]
TARGETS = [("a", "d1"), ("e", "d1"), ("e", "d2"), ("c", "d2")]
SETTINGS = [
    {"drug_side": "virtual", "restart": 0.7},
    {"drug_side": "bare", "restart": 0.3, "tau": "5,1,2", "jumps": "0,3,1;1,0,0;1,1,0"},
    {"drug_side": "virtual", "restart": 0.5, "coupling": "neighbour", "delta": 0.8},
    {"drug_side": pd.DataFrame({"source": ["d1"], "target": ["d2"]}), "lambda_": 0.3},
]


def edges(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "weight"][: len(rows[0])])


class Reference:
    """A random network whose transition matrix is read off the solver's own step."""

    def __init__(self, settings):
        random = np.random.default_rng(3)
        pairs = list(itertools.combinations(GENES, 2))
        layers = {
            name: edges(*((*pairs[at], random.uniform(0.1, 1)) for at in random.choice(15, 6)))
            for name in LAYERS
        }
        drugs = pd.DataFrame(TARGETS, columns=["gene", "drug"])
        self.walk = walk = midne_jax.walk(layers, drugs=drugs, directed="z", quiet=True, **settings)
        identity = jnp.eye(walk.solver.states)
        self.step = (1 - walk.options.restart) * np.float64(walk.solver.transition.step(identity))
        self.node = np.array((GENES * 3 + DRUGS * 2)[: len(identity)])
        layer = np.array([*np.repeat(LAYERS, 6), *["drugs"] * 4])[: len(identity)]
        self.link = np.where(layer == "drugs", "drugs", layer[:, None])
        self.link[self.node[:, None] == self.node] = ""
        self.within = np.linalg.inv(np.eye(len(identity)) - self.step * (self.link == ""))

    def start(self, seed):
        start = np.zeros(len(self.node))
        own = np.flatnonzero(self.node == seed)
        start[own[:3] if seed in GENES else own[0]] = self.walk.options.tau if seed in GENES else 1
        return start

    def chance(self, seed, end, link=None, factor=1.0):
        """Solve for the first passage, with one kind of edge scaled by a factor."""
        step = self.step * np.where(self.link == link, factor, 1)
        step[(self.node == seed)[:, None] & (self.link != "")] = 0
        step[:, self.node == end] = 0
        return np.linalg.solve(np.eye(len(step)) - step, self.start(seed))[self.node == end].sum()

    def every_path(self, nodes, links, mass, end):
        if nodes[-1] == end:
            yield mass.sum(), nodes, links
            return
        for node, link in itertools.product(GENES + DRUGS, [*LAYERS, "drugs"]):
            crossing = self.step * (self.link == link) * (self.node == node)[:, None]
            if node not in nodes and (moved := crossing @ self.within @ mass).any():
                yield from self.every_path([*nodes, node], [*links, link], moved, end)


@pytest.fixture(scope="module", params=range(len(SETTINGS)))
def reference(request):
    return Reference(SETTINGS[request.param])


PAIRS = [("a", "e"), ("b", "f"), ("f", "d1"), ("d2", "b"), ("d1", "d2")]


@pytest.mark.parametrize(("seed", "end"), PAIRS)
def test_a_share_is_the_elasticity_of_the_first_passage(reference, seed, end):
    """Scaling a layer's edges by t scales a walk by t to the power of its crossings."""
    crossed = {
        f"share_{link}": reference.chance(seed, end, link, 1.0001)
        - reference.chance(seed, end, link, 0.9999)
        for link in [*LAYERS, "drugs"]
    }
    found = reference.walk.explain(seed, end).iloc[0]
    for title, own in crossed.items():
        assert found[title] == pytest.approx(own / sum(crossed.values()), abs=1e-3)
    near = reference.walk.neighbours(seed).set_index("node").loc[end]
    assert near[list(crossed)].tolist() == pytest.approx(found[list(crossed)].tolist(), abs=1e-3)


@pytest.mark.parametrize(("seed", "end"), PAIRS)
def test_the_strongest_paths_are_the_best_of_all(reference, seed, end):
    listed = sorted(reference.every_path([seed], [], reference.start(seed), end), reverse=True)
    expected = [path for path in listed[:6] if path[0] >= 0.01 * listed[0][0]]
    walk, place = reference.walk, (GENES + DRUGS).index
    (found,) = walk.crossings.paths(np.array([place(seed)]), np.ones(1), [place(end)], 6)
    assert [path.weight for path in found] == pytest.approx([p[0] for p in expected], rel=1e-4)
    for path, (_, nodes, links) in zip(found, expected, strict=True):
        assert path.nodes == nodes
        assert [link if link in LAYERS else "drugs" for link in path.links] == links
    text, _, percent = (
        walk.explain(seed, end, paths=1)["paths"][0].removesuffix("%)").partition(" (")
    )
    assert text == found[0].describe()
    assert int(percent) == pytest.approx(100 * listed[0][0] / reference.chance(seed, end), abs=0.55)


def test_paths_from_a_signature_count_each_genes_weight(reference):
    shares = {"b": 0.9, "c": 0.02, "f": 0.08}
    listed = [
        path
        for gene, share in shares.items()
        for path in reference.every_path([gene], [], share * reference.start(gene), "d1")
    ]
    table = midne_jax.rank_drugs(reference.walk, shares, permutations=10, quiet=True)
    found = table.set_index("drug").loc["d1", "paths"].split("; ")
    expected = [nodes[::-1] for _, nodes, _ in sorted(listed, reverse=True)[:3]]
    assert [path.split()[::2] for path in found] == expected


def test_two_genes_that_only_a_drug_joins_owe_nothing_to_a_layer():
    layers = {"rna": edges(("a", "p"), ("b", "q")), "methylation": edges(("p", "r"))}
    drugs = pd.DataFrame({"gene": ["a", "b"], "drug": "aspirin"})
    pair = midne_jax.walk(layers, drugs=drugs, quiet=True).explain("a", "b")
    assert (
        pair[["share_rna", "share_methylation", "share_drugs"]].to_numpy().tolist()
        == [[0, 0, 1]] * 2
    )
    assert pair["paths"][0] == "a -[target]- aspirin -[target]- b (100%)"


def test_a_directed_edge_is_an_arrow_and_leads_only_one_way():
    walk = midne_jax.walk({"drugs": edges(("a", "b"))}, directed="drugs", quiet=True)
    pair = walk.explain("a", "b")
    assert pair["paths"].tolist() == ["a -[drugs]-> b (100%)", ""]
    assert pair["share_drugs"].isna().tolist() == [False, True]
    assert walk.neighbours("b").empty

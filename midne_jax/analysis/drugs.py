"""Ranking drugs for a signature, against random sets of the same degrees."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.analysis.permutation import permutation_test
from midne_jax.analysis.signature import GeneWeights, Signature, signature_in
from midne_jax.analysis.verdicts import MIMICS, REVERSES, judge_drugs
from midne_jax.options import ALPHA, MOST_PATHS, PATHS, PERMUTATIONS
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.result import Walk
from midne_jax.random_walk.solver import RestartSolver
from omicnets.compute.stats import false_discovery_rates, significant
from omicnets.errors import InputError, require_seed, require_whole_number
from omicnets.io.orthologues import read_orthologues
from omicnets.io.roles import ColumnRoles, assigning
from omicnets.io.tables import TableSource
from omicnets.runs.notes import counted, keep_notes, note

_WITH_PATHS = 100  # the best drugs have paths, as well as all that pass the FDR
_SAME_GROUP = 0.5  # of two drugs' targets together, the share that both have
_NAMED = 3


def rank_drugs(
    walk: Walk,
    genes: GeneWeights,
    *,
    source: str | None = None,
    condition: str | None = None,
    threshold: float | None = None,
    orthologues: TableSource | None = None,
    permutations: int = PERMUTATIONS,
    paths: int = PATHS,
    column: ColumnRoles = None,
    seed: int = 0,
    quiet: bool = False,
) -> pd.DataFrame:
    """Rank the drugs by their nearness to a signature, and say which would reverse or mimic it.

    Parameters
    ----------
    walk
        Any walk of a network with drugs.
    genes
        Names, signed weights by name, or a table of `gene` and perhaps `weight`. A table of
        differential expression gives its significant genes, with their log fold changes. A result
        of minie or pgrn gives a regulator's targets, and a prediction its clear changes.
    source
        In a network, the regulator whose targets to take. By default, its perturbation.
    condition
        In a prediction, the condition whose changes to take. By default, all.
    threshold
        The targets' lowest score: by default 0.5 for minie, and for pgrn a false discovery rate
        of 10%. Or the share of a prediction's draws that must agree, in place of its band.
    orthologues
        A table that pairs two species' genes, if the walk was not given one.
    permutations
        The random sets. Each gene is replaced by one of about its degree, which takes its weight.
    paths
        How many of a drug's strongest paths to name.
    column
        The roles of columns whose titles do not tell them, such as `{"weight": "stat"}`.

    Returns
    -------
    pandas.DataFrame
        A row for each `drug`: its `score`, what random sets give as `expected`, the `z` of the two,
        a `p_value`, its `fdr`, and the given genes that are its `targets`. Ties in the p-value are
        in the order of the score's excess over what is expected. The `verdict` is `reverses`,
        `mimics` or `unknown`, and rests on the signed `effect`, which has an `effect_p_value` and
        an `effect_fdr`. The `reason` gives its signed paths, or says why it is unknown. `group`
        names the best drug with much the same targets, and `paths` are the walk's strongest.
        `attrs["genes"]` lists the genes used.

    Examples
    --------
    >>> import midne_jax, pandas as pd
    >>> chain = pd.DataFrame({"source": [*"abcdefghijk"], "target": [*"bcdefghijkl"]})
    >>> drugs = pd.DataFrame({"gene": ["a", "l"], "drug": ["near", "far"], "action": "inhibitor"})
    >>> found = midne_jax.walk({"ppi": chain}, drugs=drugs, start="a")
    >>> table = midne_jax.rank_drugs(found, {"a": 2.0, "b": -1.0}, permutations=100)
    >>> table[["drug", "verdict", "targets"]].to_numpy().tolist()
    [['near', 'reverses', 'a'], ['far', 'unknown', '']]
    """
    multiplex, random = walk.multiplex, np.random.default_rng(require_seed(seed))
    permutations = require_whole_number("--permutations", permutations, least=10, most=10**7)
    paths = require_whole_number("--paths", paths, least=0, most=MOST_PATHS)
    if not multiplex.drugs:
        raise InputError("The network has no drugs. Walk again with --drugs.")
    with keep_notes(quiet=quiet) as notes:
        with assigning(column):
            species = read_orthologues(
                multiplex.orthologues if orthologues is None else orthologues, multiplex.genes
            )
            signature = signature_in(
                multiplex.genes,
                genes,
                species,
                source=source,
                condition=condition,
                threshold=threshold,
            )
        nearness, order = _nearness(walk, signature, permutations, random)
        verdicts = judge_drugs(
            multiplex, signature, permutations=permutations, paths=paths, random=random
        )
        table = nearness.join(verdicts).iloc[order].reset_index(drop=True)
        table["group"] = table["drug"].to_numpy()[group_leaders(multiplex.targets[:, order])]
        is_hit = (table.index < _WITH_PATHS) | (table["fdr"] <= ALPHA)
        table["paths"] = ""
        table.loc[is_hit, "paths"] = _paths(walk, signature, order[is_hit], paths)
        _say_verdicts(table, multiplex, signature)
    heaviest = signature.genes[np.argsort(-signature.shares, kind="stable")]
    table.attrs["genes"] = [multiplex.genes[at] for at in heaviest]
    table.attrs["notes"] = [asdict(entry) for entry in notes if entry.warning]
    return table


def _nearness(
    walk: Walk, signature: Signature, permutations: int, random: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Test each drug's score in a walk from the signature, and give the order of the drugs."""
    multiplex, own = walk.multiplex, signature.genes
    distinct, twin = _distinct_drugs(multiplex)
    drugs = len(multiplex.genes) + distinct
    # A set's walk is the weighted sum of its genes', so a walk back from each drug is enough.
    solver = RestartSolver(multiplex, walk.options, backward=True)
    reach = np.hstack([block[0].T for block in solver.blocks(drugs, lambda scores, _: [scores])])
    test = permutation_test(reach, own, signature.shares, multiplex.degrees, permutations, random)
    test = {name: values[twin] for name, values in test.items()}
    test["fdr"] = false_discovery_rates(test["p_value"])
    table = pd.DataFrame({name: significant(values, 5) for name, values in test.items()})
    table.insert(0, "drug", multiplex.drugs)
    names = np.array(multiplex.genes, dtype=object)[own]
    table["targets"] = [", ".join(names[hit]) for hit in multiplex.targets[own].T.toarray() > 0]
    # Not by z: that is largest for a drug so far from most genes that random sets never reach it.
    return table, np.lexsort([test["expected"] - test["score"], test["p_value"]])


def _distinct_drugs(multiplex: Multiplex) -> tuple[np.ndarray, np.ndarray]:
    """Give one of each set of drugs that a walk cannot tell apart, and each drug's place there."""
    count = len(multiplex.drugs)
    if multiplex.drug_side[:count, :count].nnz:
        return np.arange(count), np.arange(count)
    twin = pd.factorize(pd.Series(map(tuple, multiplex.targets.T.tolil().rows)))[0]
    return np.unique(twin, return_index=True)[1], twin


def group_leaders(targets: sparse.csr_array) -> np.ndarray:
    """Give each drug the first that has much the same targets, and is itself in no other's group.

    `targets` is genes by drugs. A drug is compared only with a group's leader, or drugs with many
    targets would chain all groups into one.
    """
    by_gene, by_drug = targets.tocsr(), targets.T.tocsr()
    sizes, leaders = np.diff(by_drug.indptr), np.full(targets.shape[1], -1)
    for drug in range(len(leaders)):
        if leaders[drug] < 0:
            shared = by_drug[drug : drug + 1] @ by_gene
            others, counts = shared.indices, shared.data
            alike = others[counts >= _SAME_GROUP * (sizes[drug] + sizes[others] - counts)]
            leaders[[drug, *alike[leaders[alike] < 0]]] = drug
    return leaders


def _paths(walk: Walk, signature: Signature, drugs: np.ndarray, count: int) -> list[str]:
    if not count:
        return [""] * len(drugs)
    ends = (len(walk.multiplex.genes) + drugs).tolist()
    found = walk.crossings.paths(signature.genes, signature.shares, ends, count)
    return ["; ".join(path.describe(backward=True) for path in own) for own in found]


def by_effect(drugs: pd.DataFrame, verdict: str) -> pd.DataFrame:
    """Give the drugs of one verdict, with the clearest effect first."""
    own = drugs[drugs["verdict"] == verdict]
    return own.iloc[np.lexsort([-own["effect"].abs(), own["effect_p_value"]])]


def _say_verdicts(table: pd.DataFrame, multiplex: Multiplex, signature: Signature) -> None:
    """Name the best drugs of each verdict, which need not be the nearest, or what is lacking."""
    if not signature.signs.any():
        note("The genes have no signs, so no drug has a verdict. Give their log fold changes.")
    elif multiplex.actions is None:
        note("No drug has a verdict. Walk again with a drug table that has a column of actions.")
    else:
        for verdict, verb in [(REVERSES, "reverse"), (MIMICS, "mimic")]:
            own = by_effect(table, verdict)
            clear = (own["effect_fdr"] <= ALPHA).sum()
            ending = f", {clear:,} at an FDR of {ALPHA:.0%}:" if len(own) else "."
            note(f"{counted(len(own), 'drug')} would {verb} the signature{ending}")
            for row in own.drop_duplicates("group").head(_NAMED).itertuples():
                path = row.reason.partition("; ")[0] or row.drug
                note(f"  {path}, effect {row.effect:+.2g}, FDR {row.effect_fdr:.2g}")

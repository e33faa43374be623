"""Whether a drug would reverse or mimic a signature.

Only what has both a direction and a sign can tell: a drug's action on its target, and the edges of
directed layers. Two genes that correlate may share a cause, so that inhibiting one would leave the
other as it is, and such an edge passes nothing on.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from midne_jax.analysis.permutation import permutation_test
from midne_jax.analysis.signature import Signature
from midne_jax.random_walk.multiplex import Multiplex
from midne_jax.random_walk.strongest_paths import PathFinder
from omicnets.compute.stats import false_discovery_rates, significant

REVERSES, MIMICS, UNKNOWN = "reverses", "mimics", "unknown"

_MOST_EDGES = 4  # from a target to a gene; each may have the wrong sign
_PASSED_ON = 0.5  # at each edge, so that no feedback outweighs the action on the target itself
_AGREEMENT = 0.5  # three quarters of the evidence point one way
_FAINTEST = 0.05  # of a direct action on a gene of average weight


def judge_drugs(
    multiplex: Multiplex,
    signature: Signature,
    *,
    permutations: int,
    paths: int,
    random: np.random.Generator,
) -> pd.DataFrame:
    """Give each drug's `verdict`, its `effect` with a p-value and an FDR, and the `reason`."""
    targets, genes = multiplex.targets, len(multiplex.genes)
    actions = sparse.csr_array(targets.shape) if multiplex.actions is None else multiplex.actions
    signed, unsigned = influences(multiplex)
    weights = np.zeros(genes)
    weights[signature.genes] = signature.shares * signature.signs
    effect = actions.T @ _propagated(signed.T, weights)
    # What the effect would be if all paths agreed: of the known actions, and of all.
    exposure = _propagated(unsigned.T, abs(weights))
    known, whole = abs(actions).T @ exposure, targets.T @ exposure

    least = _AGREEMENT * whole * (1 - 1e-9)
    doubts = {
        "the signature has no signs": np.full(len(effect), not weights.any()),
        "its action is not known": abs(actions).sum(axis=0) == 0,
        "no signed path leads from its targets to the signature": whole == 0,
        "its signed paths are too weak": whole < _FAINTEST / len(signature.genes),
        "its action on the targets that matter is not known": known < least,
        "its signed paths disagree": abs(effect) < least,
    }
    reason = np.select(list(doubts.values()), list(doubts), "").astype(object)
    decided, p_values = np.flatnonzero(reason == ""), np.ones(len(effect))
    if len(decided):
        own = actions[:, decided]
        changes = _propagated(signed.astype(np.float32), own.astype(np.float32).toarray())
        # Random genes have about as many regulators, and among those, about as many edges.
        degree = multiplex.degrees
        rank = np.diff(unsigned.indptr) * (degree.max() + 1) + degree
        test = permutation_test(
            changes, signature.genes, weights[signature.genes], rank, permutations, random
        )
        p_values[decided] = test["p_value"]
        reason[decided] = _signed_paths(multiplex, decided, own, signed, weights, paths)
    verdict = np.full(len(effect), UNKNOWN, dtype=object)
    verdict[decided] = np.where(effect[decided] < 0, REVERSES, MIMICS)
    return pd.DataFrame(
        {
            "verdict": verdict,
            "effect": significant(effect, 4) + 0.0,  # and not -0
            "effect_p_value": significant(p_values, 5),
            "effect_fdr": significant(false_discovery_rates(p_values), 5),
            "reason": reason,
        }
    )


def influences(multiplex: Multiplex) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Give how much of a regulator's change reaches its target: with its sign, and by size.

    A gene's regulators share one unit of influence, so each of fifty moves it little.
    """
    nothing = sparse.csr_array((len(multiplex.genes),) * 2)
    signed = sum(multiplex.regulation.values(), nothing)
    unsigned = sum(map(abs, multiplex.regulation.values()), nothing)
    scale = sparse.diags_array(_PASSED_ON / np.maximum(unsigned.sum(axis=1), 1))
    return (scale @ signed).tocsr(), (scale @ unsigned).tocsr()


def _propagated(matrix: sparse.sparray, start: np.ndarray) -> np.ndarray:
    """Sum over all paths of up to `_MOST_EDGES` edges."""
    total = start
    for _ in range(_MOST_EDGES):
        total = start + matrix @ total
    return total


def _signed_paths(
    multiplex: Multiplex,
    drugs: np.ndarray,
    actions: sparse.csr_array,
    signed: sparse.csr_array,
    weights: np.ndarray,
    count: int,
) -> list[str]:
    """Write each drug's strongest signed paths, as in `drug -| A -> B (up)`."""
    genes, starts = len(weights), np.flatnonzero(weights)
    names = [*multiplex.genes, *(multiplex.drugs[at] for at in drugs)]
    # The search runs upstream, from the signature's genes to the drugs.
    upstream = sparse.vstack([signed.T, actions.T], "csr")
    upstream.resize(len(names), len(names))
    found = PathFinder(abs(upstream), np.arange(len(names))).search(
        starts,
        abs(weights[starts]),
        [[end] for end in range(genes, len(names))],
        count,
        _MOST_EDGES + 1,
    )

    def describe(path: tuple[int, ...]) -> str:
        steps = (
            f"{names[one]} {'->' if upstream[one, other] > 0 else '-|'} "
            for one, other in zip(path[:0:-1], path[-2::-1], strict=True)
        )
        return f"{''.join(steps)}{names[path[0]]} ({'up' if weights[path[0]] > 0 else 'down'})"

    return ["; ".join(describe(path) for _, path in own) for own in found]

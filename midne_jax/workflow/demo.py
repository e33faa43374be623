"""A simulated cohort whose modules are known, with a project file that runs it."""

from pathlib import Path

import numpy as np
import pandas as pd

from omicnets.errors import require_seed
from omicnets.io.files import PathLike
from omicnets.io.results import write_table, write_text
from omicnets.runs.folder import ResultFolder
from omicnets.runs.identity import fingerprint

MODULES, GENES_A_MODULE, PATIENTS, ARMS = 12, 40, 200, 16
ACTIONS = {"a": "inhibitor", "b": "agonist", "c": "modulator"}  # by a drug's last letter
DAYS, CELLS_A_DAY = 8, 100
PROJECT = """\
# A table for each stage, whose keys are that command's options. Paths start at this folder.
out = ".."

[layer.expression]
matrix = "expression.tsv"
kind = "expression"

[layer.protein]
matrix = "protein.tsv"
kind = "protein"

[layer.methylation]
matrix = "methylation.tsv"
kind = "methylation"

[layer.amplification]
matrix = "copy_number.tsv"
kind = "amplification"
positions = "positions.tsv"

[walk]
drugs = "drug_targets.tsv"
# Edge lists are layers too: layer = { interactions = "ppi.tsv" }

[embed]
dimensions = 32

[project]
method = "tsne"

[cluster]
clusters = 12

[enrich]
gmt = "modules.gmt"

[drugs]
genes = "signature.tsv"
"""


def simulate_cohort(seed: int = 0) -> dict[str, pd.DataFrame]:
    """Give each omics layer a view of only some modules, so that it takes all to find them all."""
    random = np.random.default_rng(require_seed(seed))
    module = np.arange(MODULES).repeat(GENES_A_MODULE)
    genes = np.array(
        [f"M{at // GENES_A_MODULE + 1}G{at % GENES_A_MODULE + 1}" for at in range(len(module))]
    )
    arm = random.integers(ARMS, size=len(module))

    def levels(shown: np.ndarray, strength: float) -> np.ndarray:
        activity = random.standard_normal((MODULES, PATIENTS))[module] * shown[:, None]
        return strength * activity + random.standard_normal(activity.shape)

    def matrix(values: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(values.round(3), pd.Index(genes, name="gene"))
        return table.add_prefix("patient").reset_index()

    purity = 0.7 * random.standard_normal(PATIENTS) * random.random((len(module), 1))
    segments = 1.5 * random.standard_normal((ARMS, PATIENTS))[arm]
    protein = levels((module >= 4) & (module < 10), 0.8) + purity
    drugs = [
        (gene, f"drug{number + 1}{letter}", action)
        for number in range(MODULES)
        for letter, action in ACTIONS.items()
        for gene in random.choice(genes[module == number], 3, replace=False)
    ]
    drugs += [(gene, "promiscuous", "binder") for gene in random.choice(genes, 120, replace=False)]
    targets = pd.DataFrame(drugs, columns=["gene", "drug", "action"])
    return {
        "expression": matrix(random.poisson(np.exp(5 + (levels(module < 6, 0.8) + purity) / 2))),
        "protein": matrix(np.where(random.random(protein.shape) < 0.03, np.nan, protein)),
        "methylation": matrix(1 / (1 + np.exp(1 - levels(module >= 9, 2)))),
        "copy_number": matrix(
            np.clip((segments + levels(module % 5 == 1, 3)) / 2, -2, 2).astype(int)
        ),
        "positions": pd.DataFrame(
            {"gene": genes, "arm": [f"{a // 2 + 1}{'pq'[a % 2]}" for a in arm]}
        ),
        "drug_targets": targets,
        "signature": pd.DataFrame(
            {"gene": genes[:32], "weight": random.uniform(1, 3, 32).round(2)}
        ),
        "course": _simulate_course(targets, random),
    }


def _simulate_course(targets: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Follow the cells of a control and a mutant, in three of the cohort's genes.

    The mutation raises two targets of drug1a. The first is also driven by a target of drug2a.
    """
    of_drug = targets.groupby("drug")["gene"]
    genes = [*of_drug.get_group("drug1a")[:2], of_drug.get_group("drug2a").iloc[0]]
    mutation, day = np.indices((2, DAYS, CELLS_A_DAY))[:2].reshape(2, -1)
    levels = random.normal([3, 1.2, 3], 0.1, (len(day), len(genes)))
    rates, step = np.array([1, 0.4, 0.5]), 0.05
    for time in np.arange(0, DAYS - 1, step):
        settled = 0.5 + np.transpose([1.5 * mutation + levels[:, 2], 1.5 * mutation, 0 * mutation])
        change = step * rates * (settled - levels) + random.normal(0, 0.03, levels.shape)
        levels += change * (time < day)[:, None]
    sheet = {
        "cell": [f"cell{number}" for number in range(len(day))],
        "time": day,
        "condition": np.where(mutation, "mutant", "control"),
        "mutation": mutation,
    }
    return pd.DataFrame(sheet).join(pd.DataFrame(levels.round(3), columns=genes))


def write_demo(out: PathLike, *, seed: int = 0, force: bool = False) -> Path:
    """Write the cohort to `inputs` in a folder, and give the path of its project file.

    Returns
    -------
    pathlib.Path
        The project file, for `run`.

    Examples
    --------
    >>> import midne_jax
    >>> midne_jax.write_demo("demo").as_posix()
    'demo/inputs/project.toml'
    """
    tables = {f"{name}.tsv": table for name, table in simulate_cohort(seed).items()}
    genes = tables["positions.tsv"]["gene"].to_numpy().reshape(MODULES, -1)
    sets = ["\t".join([f"Module {n}", f"M{n}", *own]) + "\n" for n, own in enumerate(genes, 1)]
    texts = {"modules.gmt": "".join(sets), "project.toml": PROJECT}
    names = [*tables, *texts]
    folder = ResultFolder(
        Path(out, "inputs"),
        names=names,
        fingerprint=fingerprint(int(seed)),
        force=force,
        marks={"data": names},
    ).checked()
    with folder.write({"method": "midne demo", "seed": int(seed)}) as staged:
        for name, table in tables.items():
            write_table(staged / name, table)
        for name, text in texts.items():
            write_text(staged / name, text)
    return folder.path / "project.toml"

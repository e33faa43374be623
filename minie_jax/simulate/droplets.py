"""What droplet sequencing makes of cells: counts, with dropout, doublets and debris."""

import numpy as np
from scipy import sparse

from omicnets.io.tenx import Counts

SHARES = {"cell": 0.88, "doublet": 0.05, "damaged": 0.04, "empty": 0.03}
MITOCHONDRIAL = [f"MT-ND{n}" for n in ("1", "2", "3", "4", "4L", "5", "6")]
MITOCHONDRIAL += ["MT-CO1", "MT-CO2", "MT-CO3", "MT-ATP6", "MT-ATP8", "MT-CYB"]
_MITOCHONDRIAL_SHARE = 0.04
_DEPTH_OF_CELLS, _DEPTH_OF_SAMPLES = 0.25, 0.15  # standard deviations of their logs
_DROPOUT = 0.05  # beyond the zeros of counting
_LEFT_IN_DAMAGED, _AMBIENT = 0.25, 0.02


def sequence(
    levels: np.ndarray, genes: list[str], random: np.random.Generator
) -> tuple[Counts, np.ndarray]:
    """Put one sample's cells in droplets and count their molecules. Also say what each holds."""
    cells = len(levels)
    kinds = random.choice(list(SHARES), cells, p=list(SHARES.values()))
    organelles = random.lognormal(0, 0.3, (cells, 1)) * levels.sum(axis=1, keepdims=True)
    organelles = organelles.repeat(len(MITOCHONDRIAL), axis=1) / len(MITOCHONDRIAL)
    means = np.hstack([levels, _MITOCHONDRIAL_SHARE * organelles])
    means *= random.lognormal(random.normal(0, _DEPTH_OF_SAMPLES), _DEPTH_OF_CELLS, (cells, 1))
    means[kinds == "doublet"] += means[random.integers(cells, size=(kinds == "doublet").sum())]
    means[kinds == "damaged", : len(genes)] *= _LEFT_IN_DAMAGED
    means[kinds == "empty"] = _AMBIENT * means.mean(axis=0)
    counts = random.poisson(means) * (random.random(means.shape) > _DROPOUT)
    letters = np.array(list("ACGT"))[
        random.choice(4**16, (cells, 1), replace=False) >> 2 * np.arange(16) & 3
    ]
    barcodes = ["".join(row) + "-1" for row in letters]
    return Counts(
        sparse.csr_array(counts, dtype=np.float32), barcodes, genes + MITOCHONDRIAL
    ), kinds

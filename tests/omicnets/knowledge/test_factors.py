import numpy as np
import pandas as pd
import pytest

from omicnets.knowledge.factors import are_human_or_mouse, source_weights, transcription_factors

MARKERS = ["COL4A2", "ACTB", "GAPDH", "KRT8", "FGF4", "WNT4", "CDH2"]


@pytest.mark.parametrize("spell", [str.upper, str.capitalize])
def test_textbook_factors_are_told_from_markers(spell):
    factors = {spell(name) for name in ("SOX2", "NANOG", "GATA4")}
    assert transcription_factors([*factors, *map(spell, MARKERS)]) == factors


def test_other_names_count_but_never_another_genes_symbol():
    factors = {"Trp53", "Trp63", "Zfp281", "Zfp42", "Oct4", "Oct3/4", "Pu1", "cJun", "Nkx2.2", "T"}
    # Each of the first four is also an alias of a factor, and the Zfp genes here bind RNA.
    others = ["Ins1", "Ear2", "Sf1", "Rexo1", "Zfp36", "Zfp36l1", "Zfp598", "Trp53inp1"]
    assert transcription_factors([*factors, *others, *MARKERS]) == factors


def test_ids_are_understood():
    tp53, actb, gapdh = "ENSG00000141510.18", "ENSG00000075624", "ENSG00000111640"
    assert transcription_factors([tp53, actb, gapdh]) == {tp53}
    aliases = {"Sox2": "20674", "Actb": "11461", "Krt8": "16691"}
    assert transcription_factors(list(aliases.values()), aliases) == {"20674"}


@pytest.mark.parametrize(
    "names",
    [
        "G1 G2 G3 g12 Gene3 T",
        "PINK1 G001 G002 M001 B0001",
        "HSF1 MSN2 MIG1 SPI1 ENO1 GAL4 CLN2 CLN3 SWI5 CDC20",
        "relA relB purA thrA thrB rarA lacZ",
        "sox2 gata4 pax6a nanog",
        "SOX2",
    ],
)
def test_other_names_have_no_factors(names):
    assert transcription_factors(names.split()) == set()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("yeast-cellcycle", False),
        ("ecoli-lempp2019", False),
        ("bsubtilis/full", False),
        ("mesc-perturbed", True),
    ],
)
def test_real_species_are_told_apart(outside_data, name, expected):
    table = pd.read_csv(outside_data / name / "expression.csv.gz", index_col=0)
    genes = max(table.index, table.columns, key=len)
    assert are_human_or_mouse(genes.str.upper()) == expected


@pytest.mark.parametrize(
    ("count", "ratio", "share"),
    [(50, 41, 0.82), (250, 9, 0.9), (1, 57, 57 / 556), (499, 5.008, 0.9996), (0, None, 0)],
)
def test_weights_are_those_worked_out_by_hand(count, ratio, share):
    sources = [f"g{number}" for number in range(500)]
    weights = source_weights(sources, set(sources[:count]))
    assert weights.mean() == pytest.approx(1)
    assert weights[:count].sum() / 500 == pytest.approx(share, abs=1e-4)
    assert weights[0] / weights[-1] == pytest.approx(ratio or 1, abs=1e-3)
    assert len(np.unique(weights)) == 1 + bool(count)

"""The recipe from a network to a drug runs as it stands in the docs, and finds what they say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import midne_jax

PAGE = Path(__file__).parents[1] / "docs" / "drugs.md"
RECIPE, PREDICTION = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.S | re.M)


def run(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def drugs_in(file):
    return pd.read_csv(file, sep="\t", index_col="drug", keep_default_na=False)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    run(RECIPE, folder := tmp_path_factory.mktemp("recipe"))
    return folder, drugs_in(folder / "study/drugs.tsv")


def test_the_best_drug_would_reverse_the_mutation(recipe):
    best = recipe[1].iloc[0]
    assert (best.name, best["verdict"], best["targets"]) == ("drug1a", "reverses", "M1G16, M1G28")
    assert best["fdr"] < 0.05


def test_an_inhibitor_of_the_gene_mimics_its_knock_out(recipe):
    run(PREDICTION, recipe[0])
    found = drugs_in(recipe[0] / "like_the_knockout.tsv").loc["drug2a"]
    assert found["verdict"] == "mimics"
    assert found["reason"].startswith("drug2a -| M2G13 -> M1G16 (down)")


def test_a_project_file_gives_the_same_drugs(recipe):
    folder, expected = recipe
    (folder / "project.toml").write_text(
        '[walk]\nlayer = { rna = "rna_layer.tsv", course = "network" }\n'
        'drugs = "demo/inputs/drug_targets.tsv"\n'
        '[drugs]\ngenes = "network"\nsource = "mutation"\n'
    )
    study = midne_jax.run(folder / "project.toml", quiet=True)
    pd.testing.assert_frame_equal(drugs_in(study.folder / "drugs.tsv"), expected)

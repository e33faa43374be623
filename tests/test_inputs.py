"""Every file that a command or the app takes, in every form that people save or damage it in."""

import gzip

import numpy as np
import pandas as pd
import pytest

import midne_jax
import minie_jax
import omicnets
from midne_jax.app.steps import read_upload
from midne_jax.layers.positions import read_arms
from midne_jax.random_walk.multiplex import read_multiplex
from minie_jax.run.infer import plan
from omicnets.io.name_lists import read_signature
from omicnets.runs.identity import fingerprint

GENES = ["007", "<b>x", "NA", "Sox2", "µ1"]
SAMPLES = [f"s{number:02}" for number in range(30)]
RANDOM = np.random.default_rng(0)
EDGES = {"source": GENES[:4], "target": GENES[1:]}
TABLES = {
    "matrix": pd.DataFrame(
        RANDOM.random((5, 30)).round(2), pd.Index(GENES, name="gene"), SAMPLES
    ).reset_index(),
    "obs": pd.DataFrame(
        {"sample": SAMPLES, "time": np.arange(30) % 3 * 1.5, "dose": np.arange(30) % 3 / 4}
    ),
    "pseudotime": pd.DataFrame({"cell": SAMPLES, "branch": np.arange(30) / 4}),
    "metabolites": pd.DataFrame(
        {"time": [0, 1.5, 3], "Citric acid": [0.5, 1.25, 2], "ATP": [3, 2.5, 1]}
    ),
    "reactions": pd.DataFrame(
        {"source": ["NA", "007", "ATP"], "target": ["ATP", "Citric acid", "Citric acid"]}
    ),
    "prior": pd.DataFrame(EDGES | {"probability": [0.25, 1, 0, 0.5]}),
    "names": pd.DataFrame({"gene": GENES[:3]}),
    "edges": pd.DataFrame(EDGES | {"weight": [0.25, -1.5, 2, 0.5]}),
    "drugs": pd.DataFrame({"gene": GENES[:3], "drug": ["5-FU", "-ol", "2,4-D"]}),
    "positions": pd.DataFrame({"gene": GENES, "arm": ["1p", "1p", "17q", "Xq", "17q"]}),
    "weights": pd.DataFrame({"gene": GENES, "weight": [0.5, 2, -1.5, 1, 3]}),
}


def minie(**given):
    inputs = {"data": TABLES["matrix"], "obs": TABLES["obs"], "metabolites": TABLES["metabolites"]}
    study = plan(**inputs | given, perturbation="dose", quiet=True).checked
    course, candidates = study.course, study.candidates
    known = study.metabolites.samples, study.reactions, candidates.probability
    return fingerprint(*course.contents()[:-1], course.perturbations.to_numpy(), *known)


def prepare(**given):
    inputs = {"data": TABLES["matrix"], "obs": TABLES["obs"]} | given
    return minie_jax.prepare(**inputs, bulk=True, genes=3, quiet=True).to_df().to_csv()


def network(layer=TABLES["edges"], drugs=TABLES["drugs"]):
    found = read_multiplex({"one": layer}, directed=[], drugs=drugs, drug_side="bare")
    return fingerprint(*found.arrays().values())


def upload(role, path):
    table = read_upload(role, path)[0].value
    return table.reset_index(drop=not table.index.name).sort_values(list(table)).to_numpy().tolist()


# For each use of a table: which it takes, and something to compare that depends on all of it.
READERS = {
    "infer MATRIX": ("matrix", lambda path: minie(data=path)),
    "infer --obs": ("obs", lambda path: minie(obs=path)),
    "infer --pseudotime": ("pseudotime", lambda path: minie(pseudotime=path)),
    "infer --metabolites": ("metabolites", lambda path: minie(metabolites=path)),
    "infer --reactions": ("reactions", lambda path: minie(reactions=path)),
    "infer --prior": ("prior", lambda path: minie(prior=path)),
    "infer --regulators": ("names", lambda path: minie(regulators=path)),
    "infer --genes": ("names", lambda path: minie(genes=path)),
    "prepare MATRIX": ("matrix", lambda path: prepare(data=path)),
    "prepare --obs": ("obs", lambda path: prepare(obs=path)),
    "layer MATRIX": ("matrix", lambda path: midne_jax.preprocess(path, kind="protein").to_csv()),
    "layer --positions": ("positions", lambda path: read_arms(path, GENES).tolist()),
    "walk --layer": ("edges", lambda path: network(layer=path)),
    "walk --drugs": ("drugs", lambda path: network(drugs=path)),
    "drugs GENES": ("weights", lambda path: read_signature(path, GENES).to_dict()),
    "score, compare, export": ("edges", lambda path: omicnets.Network.load(path).edges.to_csv()),
    "upload layer": ("edges", lambda path: upload("layer", path)),
    "upload drugs": ("drugs", lambda path: upload("drugs", path)),
    "upload annotations": ("positions", lambda path: upload("annotations", path)),
    "upload embedding": ("matrix", lambda path: upload("embedding", path)),
}


def text(table, **options):
    return table.to_csv(index=False, **options)


def as_r_writes_it(table):
    """With row names, whose column has no title."""
    return table.set_axis(range(1, len(table) + 1)).to_csv(sep="\t", index_label=False, quoting=2)


FORMS = {
    "tabs.tsv": lambda t: text(t, sep="\t").encode(),
    "european.csv": lambda t: text(t, sep=";", decimal=",", lineterminator="\r\n").encode("cp1252"),
    "excel.csv": lambda t: text(t, lineterminator="\r\n").encode("utf-8-sig"),
    "unicode.txt": lambda t: text(t, sep="\t").encode("utf-16"),
    "quoted.csv": lambda t: text(t, quoting=1).encode(),
    "blank rows.csv": lambda t: ("\n" + text(t).replace("\n", "\n\n")).encode(),
    "title.csv": lambda t: ("Experiment 12\n\n" + text(t)).encode(),
    "header.csv": lambda t: text(
        t.rename(columns=lambda c: f"{c.upper() if c.isalpha() else c} ")
    ).encode(),
    "reversed.csv": lambda t: text(t[::-1]).encode(),
    "row numbers.csv": lambda t: t.to_csv().encode(),
    "r.tsv": lambda t: as_r_writes_it(t).encode(),
    "zipped.csv.gz": lambda t: gzip.compress(text(t).encode()),
}
DAMAGE = {
    "empty.csv": (lambda _: b"", "is empty"),
    "cut.csv.gz": (lambda t: gzip.compress(text(t).encode())[:-9], "cannot be read"),
    "text.xlsx": (lambda t: text(t).encode(), "cannot be read"),
}


@pytest.mark.parametrize("use", READERS)
def test_a_table_gives_the_same_however_it_was_saved(tmp_path, use):
    table, read = TABLES[READERS[use][0]], READERS[use][1]
    (tmp_path / "clean.csv").write_text(text(table), encoding="utf-8")
    table.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    for name, save in FORMS.items():
        (tmp_path / name).write_bytes(save(table))
    expected, faults = read(tmp_path / "clean.csv"), {}
    for name in ["book.xlsx", *FORMS]:
        try:
            if read(tmp_path / name) != expected:
                faults[name] = "another result"
        except omicnets.InputError as fault:
            faults[name] = str(fault)
    assert not faults


@pytest.mark.parametrize("use", READERS)
def test_a_damaged_file_is_named_with_its_cause(tmp_path, use):
    table, read = TABLES[READERS[use][0]], READERS[use][1]
    with pytest.raises(omicnets.InputError, match=r"absent\.csv: no such file"):
        read(tmp_path / "absent.csv")
    for name, (save, cause) in DAMAGE.items():
        (tmp_path / name).write_bytes(save(table))
        with pytest.raises(omicnets.InputError, match=f"{name} {cause}"):
            read(tmp_path / name)

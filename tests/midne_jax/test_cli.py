import io
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import midne_jax
from midne_jax.cli import app
from omicnets.io.results import write_text


def midne(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(source):
    return pd.read_csv(source, sep="\t")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    midne("demo", "--out", folder, "--quiet")
    return folder


@pytest.fixture
def copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "copy")


def test_the_demo_finds_its_modules_and_their_drugs(demo):
    best = table(demo / "enrichment.tsv").drop_duplicates("cluster")
    assert best["term"].nunique() == 12
    assert best["overlap"].min() >= 36
    assert re.fullmatch("drug1[abc]", table(demo / "drugs.tsv")["drug"][0])
    assert "Module 12" in (demo / "report.html").read_text()


def test_a_rerun_does_only_what_changed(copy):
    project = copy / "inputs" / "project.toml"

    def redone():
        return re.findall(r"^\[(.*)\]$", midne("run", project).stderr, re.MULTILINE)

    assert redone() == []
    project.write_text(
        project.read_text().replace("clusters = 12", "clusters = 6").replace("tsne", "pca")
    )
    assert redone() == ["project", "cluster", "enrich"]
    # Another file that gives the same layer stops there.
    matrix = copy / "inputs" / "methylation.tsv"
    table(matrix).iloc[::-1].to_csv(matrix, sep="\t", index=False)
    assert redone() == ["layer methylation"]
    project.write_text(project.read_text().replace("[walk]", "[walk]\nlambda = 0.3"))
    assert redone() == ["walk", "embed", "project", "cluster", "enrich", "drugs"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dimensions", "dimension", "did you mean dimensions"),
        ("modules.gmt", "lost.gmt", "no file"),
        ('kind = "protein"', "", "needs kind"),
        ("[walk]", '[walk]\nweighted = "no"', "true or false"),
        ("[walk]", "[walk", "cannot be read"),
        ("layer.protein", 'layer."../up"', "letters and digits"),
    ],
)
def test_a_faulty_project_stops_before_any_stage(copy, old, new, message):
    project = copy / "inputs" / "project.toml"
    project.write_text(project.read_text().replace(old, new))
    assert message in midne("run", project, "--out", copy / "new", status=2).stderr
    assert not (copy / "new").exists()


def files_in(folder):
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*.*")}


@pytest.fixture
def second(copy):
    """Another project for the demo's folder, with one of its layers."""
    text = 'out = ".."\n[layer.protein]\nmatrix = "protein.tsv"\nkind = "protein"\n'
    (copy / "inputs" / "second.toml").write_text(text)
    return copy / "inputs" / "second.toml"


def test_a_second_project_is_refused_until_forced(copy, second):
    (copy / "layers" / "mine.tsv").write_text("mine")
    before = files_in(copy)
    assert "that of" in midne("run", second, status=2).stderr
    assert files_in(copy) == before
    (typo := copy / "inputs" / "typo.toml").write_text(second.read_text().replace('n"', 'm"', 1))
    midne("run", typo, "--force", status=2)
    assert "project.toml" in midne("run", typo, status=2).stderr
    midne("run", second, "--force")
    left = {name for name in files_in(copy) if not name.startswith("inputs/")}
    own = {"scores.tsv", "walk.npz", "report.html", "run.json", "stages.json", "layers/protein.tsv"}
    assert left == own | {"layers/mine.tsv"}
    assert "second.toml" in midne("run", copy / "inputs" / "project.toml", status=2).stderr


def test_a_rerun_removes_no_step_that_was_added_by_hand(second, tmp_path):
    rerun = ["run", second, "--out", out := tmp_path / "out"]
    midne(*rerun)
    midne("cluster", out)
    midne(*rerun)
    second.write_text(second.read_text() + "[walk]\nrestart = 0.5")
    assert "by hand: clusters" in midne(*rerun, status=2).stderr
    assert (out / "clusters.tsv").exists()
    midne(*rerun, "--force")
    assert not (out / "clusters.tsv").exists()


@pytest.mark.parametrize("name", ["scores.tsv", "layers/protein.tsv", "report.html", "stages.json"])
def test_a_project_leaves_a_users_file_alone(second, tmp_path, name):
    write_text(tmp_path / "out" / name, "mine")
    assert name in midne("run", second, "--out", tmp_path / "out", status=2).stderr
    assert files_in(tmp_path / "out") == {name: b"mine"}


def test_no_step_writes_over_what_it_reads(copy, second):
    second.write_text(second.read_text() + '[walk]\nlayer = { old = "../layers/protein.tsv" }')
    before = files_in(copy)
    for arguments in [
        ("run", second),
        ("walk", "--layer", f"old={copy / 'scores.tsv'}", "--out", copy),
        ("drugs", copy, copy / "drugs.tsv"),
        ("enrich", copy, "--gmt", copy / "enrichment.tsv"),
    ]:
        if arguments[0] == "walk":
            table(copy / "layers" / "protein.tsv").to_csv(
                copy / "scores.tsv", sep="\t", index=False
            )
            before = files_in(copy)
        assert "overwrite the input" in midne(*arguments, "--force", status=2).stderr
        assert files_in(copy) == before


def test_a_forced_walk_removes_the_project_but_for_the_layer_that_it_reads(copy):
    midne("walk", "--layer", f"p={copy / 'layers' / 'protein.tsv'}", "--out", copy, "--force")
    left = {name for name in files_in(copy) if not name.startswith("inputs/")}
    assert left == {"scores.tsv", "walk.npz", "report.html", "run.json", "layers/protein.tsv"}


def test_steps_that_overlap_both_stay_in_the_record(copy):
    one, other = (midne_jax.Study(copy, quiet=True, reports=False) for _ in "12")
    one.cluster(clusters=3)
    other.project(method="pca")
    other.write_report()
    steps = midne_jax.Study(copy).record["steps"]
    assert (steps["clusters"]["settings"]["clusters"], "enrichment" in steps) == (3, False)
    one.remove("embedding")
    assert list(one.record["steps"]) == ["drugs"]


def test_a_step_removes_only_what_rested_on_it(copy):
    assert "--force" in midne("embed", copy, "--dimensions", 8, status=2).stderr
    midne("cluster", copy, "--method", "dbscan", "--on", "projection")
    assert not (copy / "enrichment.tsv").exists()
    midne("project", copy, "--method", "pca")
    assert [(copy / f"{name}.tsv").exists() for name in ("clusters", "drugs")] == [False, True]
    assert (
        "midne cluster"
        in midne("enrich", copy, "--gmt", copy / "inputs" / "modules.gmt", status=2).stderr
    )


def test_the_report_says_when_no_term_is_enriched(copy):
    midne("enrich", copy, "--gmt", copy / "inputs" / "modules.gmt", "--alpha", 0)
    assert table(copy / "enrichment.tsv").empty
    assert "There are none" in (copy / "report.html").read_text()


def test_the_report_names_the_genes_behind_its_terms_and_its_drugs(copy):
    (copy / "down.txt").write_text("M7G1\nM7G2\nM7G3\n")
    midne("enrich", copy, "--gmt", copy / "inputs" / "modules.gmt", "--genes", copy / "down.txt")
    page = (copy / "report.html").read_text()
    assert "Enriched terms for down.txt" in page
    assert "3 genes: M7G1, M7G2, M7G3" in page
    assert "Drugs for signature.tsv" in page
    midne_jax.Study(copy, quiet=True).drugs(genes={"M2G1": 1, "M2G2": 3}, permutations=20)
    assert "Drugs for M2G2, M2G1" in (copy / "report.html").read_text()


def test_questions_print_tables(demo, copy):
    near = table(io.StringIO(midne("neighbours", demo, "m1g1", "--genes", 3, "--drugs", 1).stdout))
    pair = table(io.StringIO(midne("explain", demo, "M1G1", near["node"][0]).stdout))
    assert (pair["score"][0], pair["rank"][0]) == (near["score"][0], 1)
    assert pair.filter(like="share").sum(axis=1).tolist() == pytest.approx([1, 1], abs=1e-3)
    assert "did you mean" in midne("neighbours", demo, "M1G100", status=2).stderr
    assert (
        "overwrite"
        in midne(
            "neighbours", copy, "M1G1", "--out", copy / "scores.tsv", "--force", status=2
        ).stderr
    )


def test_drugs_takes_orthologues_and_names_a_missing_file(copy):
    (copy / "pairs.csv").write_text("mouse,human\nOne,M1G16\nTwo,M1G28\n")
    (copy / "mouse.csv").write_text("gene,logFC\nOne,-2\nTwo,-1\n")
    said = midne("drugs", copy, copy / "mouse.csv", "--orthologues", copy / "pairs.csv")
    assert table(io.StringIO(said.stdout)).loc[0, ["drug", "verdict"]].tolist() == [
        "drug1a",
        "mimics",
    ]
    assert "drug1a -| M1G16 (down)" in said.stderr
    assert "no such file" in midne("drugs", copy, "mose.csv", status=2).stderr


def test_a_layer_is_walked_and_its_folder_is_kept_safe(demo, tmp_path):
    file, out = tmp_path / "layer.tsv.gz", tmp_path / "out"
    making = ["layer", demo / "inputs" / "protein.tsv", "--kind", "protein", "--out", file]
    midne(*making)
    pd.testing.assert_frame_equal(table(file), table(demo / "layers" / "protein.tsv"))
    assert "--force" in midne(*making, status=2).stderr
    walking = ["walk", "--layer", f"<b>x={file}", "--out", out]
    midne(*walking)
    midne("cluster", out)
    midne(*walking)
    assert "<b>" not in (page := (out / "report.html").read_text())
    assert "The clusters" in page
    assert "another run" in midne(*walking, "--unweighted", status=2).stderr
    assert (
        "another run"
        in midne("run", demo / "inputs" / "project.toml", "--out", out, status=2).stderr
    )
    midne(*walking, "--start", "M5G1", "--force")
    assert not (out / "clusters.tsv").exists()
    assert "without --start" in midne("embed", out, status=2).stderr


def test_help_loads_nothing_heavy():
    check = "import sys, midne_jax.cli; sys.exit('jax' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0

"""What the docs say to type exists, and the README's own steps run."""

import ast
import inspect
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = {"minie": "minie_jax", "pgrn": "pgrn", "midne": "midne_jax", "omicnets": "omicnets"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").replace("&&", "\n").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


@each_page
def test_commands_have_their_options(page):
    for program, *words in commands(page):
        if program in PACKAGES:
            group = typer.main.get_group(import_module(f"{PACKAGES[program]}.cli").app)
            context = group.commands[words[0]].make_context(words[0], words[1:])
            if context.args:
                group.commands["infer"].make_context("infer", context.args)
        elif program == "python":
            script = (ROOT / words[0]).read_text(encoding="utf-8")
            for option in re.findall(r"--([a-z-]+)", " ".join(words)):
                assert f"{option.replace('-', '_')}: " in script


@each_page
def test_calls_have_their_keywords(page):
    for call in (n for block in blocks(page, "python") for n in ast.walk(ast.parse(block))):
        if isinstance(call, ast.Call):
            package, _, name = ast.unparse(call.func).partition(".")
            if package in PACKAGES.values():
                function = getattr(import_module(package), name)
                inspect.signature(function).bind(*call.args, **{k.arg: k for k in call.keywords})


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link


@pytest.mark.parametrize("package", PACKAGES.values())
def test_the_api_page_has_every_public_name(package):
    listed = re.findall(
        r"`(?:omicnets\.)?(\w+)`", (ROOT / "docs/api.md").read_text(encoding="utf-8")
    )
    assert set(import_module(package).__all__) <= set(listed)


def test_the_readme_leads_from_the_demo_to_an_export(tmp_path):
    own_data = next(block for block in blocks(PAGES[0], "sh") if "minie infer" in block)
    # The demo's files are the same run as the demo, so a copy of it spares sampling twice.
    script = (
        "minie demo --out results/demo\ncp -r results/demo results/mine\n"
        + own_data.partition("\n")[2]
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    said = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert said.stdout.count("average_precision\t1.0") == 2
    assert (tmp_path / "results/demo/report.html").exists()
    assert (tmp_path / "results/mine/predictions/G1-off/effects.tsv").exists()
    assert "<graphml" in (tmp_path / "results/mine.graphml").read_text()

"""Each public function says what it returns, and the examples in the docstrings run."""

import doctest
import inspect
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("omicnets", "minie_jax", "pgrn", "midne_jax")
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for package in PACKAGES
    for file in sorted((ROOT / package).rglob("*.py"))
    if re.search(r">>> (?!import|.*\+SKIP)", file.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/stored/format-2/minie", "results/demo")
    outcome = doctest.testmod(import_module(module), verbose=False)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("package", PACKAGES)
def test_public_functions_have_returns_and_an_example(package):
    module = import_module(package)
    public = {name: getattr(module, name) for name in module.__all__}
    if plots := public.get("plots"):
        public |= {name: item for name, item in vars(plots).items() if name.startswith("plot_")}
    for name, function in filter(lambda pair: inspect.isfunction(pair[1]), public.items()):
        gives_nothing = function.__annotations__["return"] in (None, "None")
        assert gives_nothing or "\nReturns\n---" in inspect.getdoc(function), name
        assert "\n>>> " in inspect.getdoc(function), name

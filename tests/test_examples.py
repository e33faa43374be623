"""Each public function says what it returns, and the examples in the docstrings run."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("omicnets", "pgrn", "midne_jax")
WITHOUT_EXAMPLES = {
    "load_time_course",
    "read_gene_sets",
    "read_matrix",
    "read_table",
    "write_spreadsheet",
}
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts)
    for package in PACKAGES
    for file in sorted((ROOT / package).rglob("*.py"))
    if ">>>" in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(import_module(module), verbose=False)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("package", PACKAGES)
def test_public_functions_have_returns_and_an_example(package):
    module = import_module(package)
    public = {name: getattr(module, name) for name in module.__all__}
    if plots := public.get("plots"):
        public |= {name: item for name, item in vars(plots).items() if name.startswith("plot_")}
    lacking = [
        name
        for name, item in public.items()
        if inspect.isfunction(item)
        and not all(part in inspect.getdoc(item) for part in ("\nReturns\n---", "\n>>> "))
    ]
    assert set(lacking) <= WITHOUT_EXAMPLES

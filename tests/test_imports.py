"""No modules import each other in a circle, even from inside a function or only for types."""

from graphlib import TopologicalSorter

import grimp
import pytest

PACKAGES = ("omicnets", "minie_jax", "pgrn", "midne_jax")
FRONT_ENDS = ("cli", "app")


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph(*PACKAGES, cache_dir=None)


def test_the_modules_form_no_circle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()  # raises a CycleError that lists the circle


@pytest.mark.parametrize("package", PACKAGES)
def test_only_front_ends_import_a_packages_lazy_names(graph, package):
    """The graph does not show where `package.name` leads, so such a call could hide a circle."""
    hiding = {
        module
        for module in graph.find_modules_that_directly_import(package)
        for line in graph.get_import_details(importer=module, imported=package)
        if module.split(".")[1] not in FRONT_ENDS
        and line["line_contents"] != f"from {package} import __version__"
    }
    assert not hiding

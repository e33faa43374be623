from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
# What a cell of each must show, if its text is true.
SHOWN = {
    "1_minie": "auroc=1.0",
    "2_pseudogrn": "PseudoGRN",
    "3_midne": "Module 3",
    "4_time_course_to_drug": "The best drug is drug1",
    "5_a_new_move": "Edges that differ: 0",
    "6_changing_the_model": "The rhythm is strongest in G2",
}


def test_every_notebook_is_listed():
    assert {path.stem for path in FOLDER.glob("*.ipynb")} == set(SHOWN)


@pytest.mark.parametrize("name", SHOWN)
def test_a_notebook_runs_with_no_outside_data(name, tmp_path):
    notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert SHOWN[name] in str(outputs)

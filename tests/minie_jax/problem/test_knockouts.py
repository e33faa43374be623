import pytest

from minie_jax.problem.knockouts import read_knockouts
from omicnets import load_time_course
from omicnets.runs.notes import keep_notes


@pytest.mark.parametrize(("left", "is_reported"), [(0, False), (0.6, False), (1, True), (2, True)])
def test_a_declared_knockout_that_did_not_fall_is_reported(motif, left, is_reported):
    values = motif.expression.copy()
    is_edited = motif.samples["condition"] == "M2_supplied"
    values.loc[is_edited, "G1"] = left * values.loc[~is_edited, "G1"].to_numpy()
    course = load_time_course(values, obs=motif.samples)
    with keep_notes(quiet=True) as notes:
        read_knockouts(course, {"M2_supplied": "G1"})
    assert any("did not clearly fall" in note.text for note in notes) == is_reported

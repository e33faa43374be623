import numpy as np
import pandas as pd
import pytest

from minie_jax.metabolism.measurements import read_metabolites
from omicnets import InputError, load_time_course

MATRIX = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=list("ABC"))
TIMES = {"time": np.arange(12) % 3}
GENOTYPE, DRUG = ["WT"] * 6 + ["KO"] * 6, (["no"] * 3 + ["yes"] * 3) * 2


def conditions(condition=None, **columns):
    return set(load_time_course(MATRIX.assign(**TIMES, **columns), condition=condition).conditions)


def test_arms_are_kept_apart_and_that_is_said(capsys):
    assert conditions(genotype=GENOTYPE) == {"WT", "KO"}
    assert "each 'genotype' is a time series" in capsys.readouterr().err
    assert conditions(Genotype=GENOTYPE, treatment=DRUG) == {"WT_no", "WT_yes", "KO_no", "KO_yes"}
    assert conditions(mouse=GENOTYPE) == {"WT", "KO"}  # a control is among its words


def test_the_option_chooses_joins_or_pools():
    arms = {"genotype": GENOTYPE, "treatment": DRUG}
    assert conditions("treatment", **arms) == {"no", "yes"}
    assert len(conditions("treatment+genotype", **arms)) == 4
    assert len(conditions("none", **arms)) == 1


def test_a_column_that_only_follows_time_makes_no_arms():
    assert len(conditions(treatment=["untreated", "LPS", "LPS"] * 4)) == 1


def test_arms_that_are_no_time_series_are_asked_about():
    with pytest.raises(InputError, match=r"--condition 'treatment'.*--condition none"):
        conditions(treatment=["untreated", "a", "a", "a", "a", "a"] * 2)


@pytest.mark.parametrize("title", ["genotype:ch1", "Genotype/Variation", "treatment_group"])
def test_an_arm_may_have_more_words_in_its_title(title):
    assert conditions(**{title: ["a"] * 6 + ["b"] * 6}) == {"a", "b"}


def test_a_group_of_ages_is_no_arm():
    assert len(conditions(age_group=["a"] * 6 + ["b"] * 6)) == 1


def test_a_constant_condition_hides_no_arms():
    frame = MATRIX.assign(**TIMES, condition="heat")
    assert load_time_course(frame).conditions == ["heat"]
    assert load_time_course(frame.assign(genotype=GENOTYPE)).conditions == ["KO", "WT"]


def test_a_perturbation_that_changes_over_time_makes_no_arms():
    frame = MATRIX.assign(**TIMES, dose=[0, 0, 0] * 2 + [0, 5, 5] * 2)
    assert load_time_course(frame, perturbations=["dose"]).conditions == ["all"]
    crossed = frame.assign(dose=[5, 0, 0] * 2 + [0, 5, 5] * 2, mouse=GENOTYPE)
    assert load_time_course(crossed, perturbations=["dose"]).conditions == ["KO", "WT"]
    steady = frame.assign(dose=[0] * 6 + [5] * 6)
    assert load_time_course(steady, perturbations=["dose"]).conditions == ["0", "5"]


def test_a_blank_treatment_is_none():
    treatment = [None] * 6 + ["LPS"] * 6
    assert conditions(treatment=treatment) == {"untreated", "LPS"}
    course = load_time_course(MATRIX.assign(**TIMES, drug=treatment), perturbations=["drug"])
    assert course.perturbations["drug"].tolist() == [1] * 6 + [0] * 6
    with pytest.raises(InputError, match="is blank"):  # as merged cells leave it
        conditions(treatment=["control", *[None] * 5, "LPS", *[None] * 5])


SHARED = {"time": [0, 1, 2, 1, 2, 0] * 2, "treatment": ["none", "a", "a", "b", "b", "none"] * 2}


@pytest.mark.parametrize("condition", [None, "treatment"])
def test_an_untreated_first_time_starts_every_treatment(condition):
    course = load_time_course(MATRIX.assign(**SHARED), condition=condition)
    assert course.conditions == ["a", "b"]
    assert course.time.tolist() == [0, 0, 0, 0, 1, 1, 2, 2] * 2
    np.testing.assert_array_equal(course.values[:4], course.values[8:12])
    assert len(set(course.samples)) == 16
    levels = read_metabolites(pd.DataFrame(SHARED).assign(ATP=np.arange(12) / 2), course).means
    assert levels["ATP"]["a", 0] == levels["ATP"]["b", 0] == 2.75


def test_an_untreated_first_time_starts_only_its_own_genotype():
    frame = MATRIX.assign(**SHARED, genotype=GENOTYPE)
    course = load_time_course(frame, genes=["A", "B"], average_others=True)
    assert course.conditions == ["a_KO", "a_WT", "b_KO", "b_WT"]
    assert course.other_genes["C"]["b_KO", 0] == pytest.approx(MATRIX["C"][[6, 11]].mean())


def test_cells_to_be_ordered_cannot_start_several_treatments():
    with pytest.raises(InputError, match=r"start several conditions.*--condition none"):
        load_time_course(MATRIX.assign(**SHARED), roots=[])


@pytest.mark.parametrize("start", ["", "NA"])
def test_a_first_time_with_no_treatment_starts_the_vehicle_too(start):
    treatment = [start, "DMSO", "DMSO", "b", "b", start] * 2
    course = load_time_course(MATRIX.assign(time=SHARED["time"], treatment=treatment))
    assert course.conditions == ["DMSO", "b"]


def test_a_first_time_under_another_name_gets_advice():
    treatment = ["medium", "a", "a", "b", "b", "medium"] * 2
    with pytest.raises(InputError, match="If 'medium' is the start of them all, call it"):
        load_time_course(MATRIX.assign(time=SHARED["time"], treatment=treatment))

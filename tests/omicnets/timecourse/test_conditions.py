import numpy as np
import pandas as pd
import pytest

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

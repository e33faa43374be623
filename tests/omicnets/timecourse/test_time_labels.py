import numpy as np
import pandas as pd
import pytest

from omicnets import InputError
from omicnets.io.tables import load_table
from omicnets.timecourse.time_labels import read_times, warn_of_codes


def read(labels, unit=""):
    times = read_times(load_table(pd.DataFrame({"time": labels}), "obs"), 0, unit)
    return times.values.tolist(), times.unit


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["D10", "D8", "d0"], ([10, 8, 0], "days")),
        (["day 8", "Day_2", "day-1"], ([8, 2, -1], "days")),
        (["day.2", "day.10", "day.0.5"], ([2, 10, 0.5], "days")),
        (["X0", "X12"], ([0, 12], "")),
        (["baseline", "1h30", "02:15:00"], ([0, 1.5, 2.25], "hours")),
        (["2024-03-01", "2024-02-28"], ([2, 0], "days from 2024-02-28")),
        (["day-8", "day-0"], ([8, 0], "days")),
        (["0", "8h", "0,5 hr"], ([0, 8, 0.5], "hours")),
        (["30 min", "2h", "1d"], ([30, 120, 1440], "minutes")),
        (["E7.5", "E10"], ([7.5, 10], "e")),
        (pd.Categorical(["10", "9", "-1"]), ([10, 9, -1], "")),
        (pd.Series([1.4, 1e-3], dtype="float32"), ([1.4, 1e-3], "")),
    ],
)
def test_labels_are_read_by_value(labels, expected):
    assert read(labels) == expected


def test_a_second_table_is_brought_to_the_unit_of_the_first():
    assert read(["12h", "48h"], "days") == ([0.5, 2], "days")
    assert read(["1", "2"], "days") == ([1, 2], "days")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["8h", "12"], "mix units"),
        (["E12", "P3"], "mix units"),
        (["E18.5", "P0"], "count from conception"),
        (["01/02/2024", "03/02/2024"], "can be read two ways"),
        (["0", "early"], "row 2, column 'time': 'early' is not a time"),
        (["0", "01:30"], "is not a time"),
        ([0, None], "row 2, column 'time' is blank"),
    ],
)
def test_unclear_times_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        read(labels)


@pytest.mark.parametrize(("days", "is_doubted"), [([0, 14, 2, 7], True), ([0, 2, 7, 14], False)])
def test_the_codes_of_a_factor_are_doubted_if_expression_zigzags(capsys, days, is_doubted):
    random, codes = np.random.default_rng(0), np.arange(120) % 4
    values = np.outer(np.take(days, codes), random.normal(size=6)) + random.normal(size=(120, 6))
    warn_of_codes(values, codes, "The sheet")
    assert ("0, 1, 2, 3, and expression does not follow" in capsys.readouterr().err) == is_doubted

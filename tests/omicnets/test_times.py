import pandas as pd
import pytest

from omicnets import InputError
from omicnets.io.tables import load_table
from omicnets.times import read_times


def read(labels, unit=""):
    times = read_times(load_table(pd.DataFrame({"time": labels}), "obs"), 0, unit)
    return times.values.tolist(), times.unit


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["D10", "D8", "d0"], ([10, 8, 0], "days")),
        (["day 8", "Day_2", "day-1"], ([8, 2, -1], "days")),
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
        (["0", "early"], "row 2, column 'time': 'early' is not a time"),
        (["0", "01:30"], "is not a time"),
        ([0, None], "row 2, column 'time' is blank"),
    ],
)
def test_unclear_times_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        read(labels)

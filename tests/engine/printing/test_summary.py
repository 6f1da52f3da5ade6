from fractions import Fraction

import numpy as np
import pytest

import trepl
from trepl.display.arrays import printable
from trepl.engine.printing.summary import summarise


def statistics(values):
    return summarise(printable(trepl.from_numpy(values))).statistics


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([10001.0, 10004.0], "10001 10004 10002.5"),
        ([0, 24691], "0 24691 12346"),
        ([0.99991, 0.99994], "0.99991 0.99994 0.999925"),
        ([-1.23456, 2.5], "-1.235 2.5 0.6327"),
        ([2**62 + 1] * 2, " ".join([str(2**62 + 1)] * 3)),
    ],
)
def test_digits(values, shown):
    assert list(statistics(np.array(values)).values())[:3] == shown.split()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_the_mean_as_shown_lies_between_the_extremes_which_differ(dtype):
    random = np.random.default_rng(0)
    for _ in range(300):
        centre = random.choice([-1, 1]) * 10 ** random.uniform(-8, 18)
        values = (centre * (1 + random.random(9) * 10 ** random.uniform(-16, 0))).astype(dtype)
        shown = {name: Fraction(text) for name, text in statistics(values).items()}
        assert shown["min"] <= shown["mean"] <= shown["max"], shown
        assert (shown["min"] < shown["max"]) == (values.min() < values.max()), shown

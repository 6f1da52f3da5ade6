import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trepl.display.colour import red
from trepl.display.wrapping import wrap_lines


@pytest.mark.parametrize(
    ("text", "fitted"),
    [
        ("add: sizes differ: a is 2x3, b is 4", "add: sizes differ:\n  a is 2x3, b is 4"),
        ("one clause that is far too long\n", "one clause that is\n  far too long\n"),
        ("  (0): Conv(3, size=(3, 3))", "  (0): Conv(3,\n    size=(3, 3))"),
        (
            "[1, 'a string that must, as it is, stay']",
            "[1,\n  'a string that must, as it is, stay']",
        ),
        ("it's not a string, and it's long", "it's not a string,\n  and it's long"),
        (f"{red('Error')}: twenty in all", f"{red('Error')}: twenty in all"),
    ],
)
def test_lines_break_between_clauses_or_else_words(text, fitted):
    assert wrap_lines(text, 20) == fitted


def test_places_and_underlined_source_stay_whole():
    frame = '  File "a b.py", line 1, in f\n    first + second + third\n    ~~~~~~^~~~~~~~\n'
    assert wrap_lines(frame, 12) == frame


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab ,:'\"\\\t\r\n\xa0", min_size=10), st.integers(1, 20))
def test_only_spaces_change(text, width):
    assert wrap_lines(text, width).split() == text.split()

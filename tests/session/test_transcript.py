import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trepl.session.magics import syntax
from trepl.session.statements import is_unfinished, statements_of
from trepl.session.transcript import (
    format_output,
    format_statement,
    matches,
    parse,
    prompted_statements,
    significant,
    without_volatile,
)


@pytest.mark.parametrize(
    ("expected", "actual", "agree"),
    [
        ("a", "a  \n\n     [0.0712s, compile 0.0650s, emulated]", True),
        ("a", " a", False),
        ("a", "a\nb", False),
        ("", "a", False),
        ("a", "", False),
        ("...", "", True),
        ("a...d", "ab\ncd", True),
        ("a...d", "ab\ncde", False),
        ("a\n...\nb", "a\nb", True),
        ("a\n...\nb", "a\nxb", False),
        ("...a...b...", "ba", False),
        ("ab...bc", "abc", False),
        ("a.b", "axb", False),
        ("\\> a", "\\> a", True),
        ("\\\\a", "a", False),
        ("[1.5s] left", "", False),
    ],
)
def test_matching(expected, actual, agree):
    assert matches(expected.split("\n"), actual.split("\n")) == agree


@settings(deadline=None)
@given(st.lists(st.text("ab", max_size=3), min_size=1, max_size=5), st.text("ab", max_size=9))
def test_wildcards_agree_with_a_regular_expression(pieces, text):
    assert matches(["...".join(pieces)], [text]) == bool(re.fullmatch(".*".join(pieces), text))


def test_wildcards_do_not_backtrack():
    assert not matches(["a..." * 1000 + "b"], ["a" * 1_000_000])


@settings(deadline=None)
@given(st.text("> \\a\n"), st.text("> \\a\n"))
def test_any_statement_and_output_read_back(source, output):
    [entry] = parse(format_statement(source) + format_output(output))
    assert entry.source == source
    assert significant(entry.output) == [
        line.rstrip() for line in output.split("\n") if line.strip()
    ]


SCRAPS = [
    *(
        "> ",
        ">> ",
        ">>> ",
        "... ",
        "...",
        ">",
        "\\",
        "\n",
        "\n",
        "\r",
        " ",
        "\t",
        "\f",
        "\0",
        "\ufeff",
    ),
    *("%%cuda", "%%", "%time ", "!", "?", "#", "(", ")", "'", '"""', ":", "if x", "else", "@", "é"),
    *('  File "', "stack traceback:", "[0.1s]"),
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join))
def test_any_text_is_split_without_loss_and_matches_itself(text):
    for entry in parse(text):
        assert matches(entry.output, entry.output)
        without_volatile(entry.output)
    statements = statements_of(text)
    for source in statements:
        syntax.is_unfinished(source, is_unfinished)
    if not prompted_statements(text):
        assert "".join("".join(statements).split()) == "".join(text.split())


def test_a_session_copied_from_ipython_gives_its_statements():
    text = (
        "In [9]: x = 1\n\nIn [10]: if x:\n    ...:     y = 2\n    ...:\nOut[10]: 3\n\nIn [11]: y\n"
    )
    assert prompted_statements(text) == ["x = 1", "if x:\n    y = 2\n", "y"]

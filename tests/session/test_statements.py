import argparse
import ast
import dataclasses
import inspect
import typing

import pytest

from trepl.session.statements import is_unfinished, statements_of


@pytest.mark.parametrize(
    "statements",
    [
        ["a = 1; b = 2", "# note", "a"],
        ["class A:\n    x = 1\n\n\n    y = 2", "A.y"],
        ["@first\n\n# why\n@second(\n1)\ndef f(): pass", "f"],
        ["if a: b\nelif c: d\n\n# otherwise\nelse:\n    e", "elsewhere = 1"],
        ["try:\n    a\nexcept* E:\n    b\nfinally:\n    c\n    # done", "# next", "d"],
        ["match a:\n    case 1:\n        b", "match = 2", "match"],
        ["s = '''\nx = (\n\n# text'''", "s"],
        ["x = [\n1,\nf(2),\n]", "y = 1 + \\\n2", "z"],
        ["def f():\n    return '''\ntext\n'''\n# comment\n    pass", "f"],
        ["s = 'a\x0cb\u2028c'", "s"],
        ["x = (1,", "y = 2", "z"],
        ["x = (1,", "y = 2)", "z"],
        ["x = 1)", "y = 2"],
        ["x = 'open", "y = 'closed'"],
        ["x = '''open", "y = 2"],
        ["x = $", "y = 2"],
        ["def f()\n    erase()\n\n    erase()", "y"],
        ["def f():\n    g(1,\n    erase()", "y"],
        ["if a:\n        b\n    c\n    d", "e"],
        ["if a:", "b"],
        ["a", "  b", "c"],
        ["x = 1 + + '''\nerase()\n''' oops", "y"],
        ["y", "@dangling"],
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n \n"])
def test_splitting(statements, gap):
    assert statements_of(gap.join(statements)) == statements
    assert statements_of(gap + gap.join(statements) + gap) == statements


@pytest.mark.parametrize("module", [argparse, dataclasses, inspect, typing])
def test_real_modules_split_as_python_parses_them(module):
    source = inspect.getsource(module)
    pieces = [ast.parse(statement).body for statement in statements_of(source)]
    assert [ast.dump(node) for piece in pieces for node in piece] == [
        ast.dump(node) for node in ast.parse(source).body
    ]
    assert all(len({node.lineno for node in piece}) <= 1 for piece in pieces)


@pytest.mark.parametrize(
    "text",
    [
        "> def f():\n>>     a\n>>\n>>     b\n> f()\n 1\n>> not input\n   [0.0001s]\n> ",
        "\n# a note\n>>> def f():\n...     a\n...\n...     b\n>>> f()\nTraceback\n... more\n>>>\n",
        "    >>> def f():\n    ...     a\n    ... \n    ...     b\n    >>> f()\n    1",
    ],
)
def test_prompts_are_stripped_and_output_is_dropped(text):
    assert statements_of(text) == ["def f():\n    a\n\n    b", "f()"]


def test_prompts_inside_a_string_are_text():
    assert statements_of('s = """\n>>> f()\n"""') == ['s = """\n>>> f()\n"""']


@pytest.mark.parametrize(
    "source",
    ["if a:", "f(1,", "'''a\n\n", "a + \\", "@f", "try: a", "if a:\n    b", "a\nif a:\n b"],
)
def test_unfinished(source):
    assert is_unfinished(source)


@pytest.mark.parametrize(
    "source", ["", "# a", "a", "f(1,\n2)", "if a: b", "if a:\n    b\n    ", "1 +* 2", "'a", "\0"]
)
def test_finished_or_beyond_repair(source):
    assert not is_unfinished(source)

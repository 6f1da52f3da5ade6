"""Examples that are pasted with their prompts."""

import pytest

from trepl.session.transcript import prompted_statements

CASES = {
    "dots": (">>> if a:\n...     b\n...\n  1\n>>> c", ["if a:\n    b\n", "c"]),
    "bare brackets": (
        ">>> f([1,\n       2],\n\n  3)\n[1]\n>>> c",
        ["f([1,\n       2],\n\n  3)", "c"],
    ),
    "bare backslash": (">>> 1 + \\\n2\n3", ["1 + \\\n2"]),
    "bare block": (
        ">>> for i in x:\n    a\n\n    b\nelse:\n    c\n0\n>>> d",
        ["for i in x:\n    a\n\n    b\nelse:\n    c", "d"],
    ),
    "aligned block": (
        ">>> if a:\n        b\n    else:\n        c",
        ["if a:\n        b\nelse:\n        c"],
    ),
    "aligned decorator": (">>> @d\n    def f():\n        b", ["@d\ndef f():\n        b"]),
    "indented output": (">>> for i in x:\n    a\n 1  2\n>>> x\n    1", ["for i in x:\n    a", "x"]),
    "first prompt throughout": (
        ">>> class A:\n>>>     x = (1,\n>>>  2)\n>>>\n>>>     y = 2\n>>> A()\n>>> try:\n>>>   a\n"
        ">>> finally:\n>>>   b",
        ["class A:\n    x = (1,\n 2)\n\n    y = 2", "A()", "try:\n  a\nfinally:\n  b"],
    ),
    "in a docstring": ("    >>> f(1,\n    2)\n    3\n    >>> g", ["f(1,\n2)", "g"]),
    "await": (">>> async with a:\n    await b\n>>> c", ["async with a:\n    await b", "c"]),
    "a mistake": (">>> f(1,\nSyntaxError: '(' was never closed\n>>> g", ["f(1,", "g"]),
    "prompts in a bare string": (
        '>>> s = """\n>>> a\n... b\n> c\n"""\n>>> s',
        ['s = """\n>>> a\n... b\n> c\n"""', "s"],
    ),
    "prompts in a dotted string": ('>>> s = """\n... >>> a\n... """', ['s = """\n>>> a\n"""']),
    "our prompts in a string": ("> s = '''\n> a\n>> b\n'''\n> s", ["s = '''\n> a\n>> b\n'''", "s"]),
    "IPython's in a string": ('In [1]: s = """\nIn [2]: a\n"""', ['s = """\nIn [2]: a\n"""']),
    "an open string": ('> s = """a\n    s = """a\nSyntaxError\n> t', ['s = """a', "t"]),
    "our own needs its prompts": ("> f(1,\n2)\n> g", ["f(1,", "g"]),
    "no prompt at the start": ('s = """\n>>> a\n"""', []),
}


@pytest.mark.parametrize(("text", "statements"), CASES.values(), ids=CASES)
def test_the_statements_of_an_example(text, statements):
    assert prompted_statements(text) == statements

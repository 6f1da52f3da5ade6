"""An optional argument is used, or `unused_arguments.toml` says why it cannot change a result."""

import ast
import re
import tomllib
from pathlib import Path

import trepl

ROOT = Path(trepl.__file__).parent
SOURCES = """
    engine torch/accelerator.py torch/amp torch/autograd torch/backends torch/compiler.py torch/cuda
    torch/distributions torch/linalg.py torch/nn torch/optim torch/serialization.py torch/special.py
    torch/testing.py torch/utils/checkpoint.py
"""
CHECK = re.compile(r"(checks\.|self\.)?_?(check|require|one_of)|warnings\.")


def statements(function):
    """Without those that only refuse a value, drop it, or keep it under its own name."""
    for node in ast.walk(function):
        if isinstance(node, ast.Expr) and CHECK.match(ast.unparse(node)):
            continue
        if isinstance(node, ast.Assign) and re.fullmatch(r"self\.(\w+) = \1", ast.unparse(node)):
            continue
        if isinstance(node, ast.stmt) and not isinstance(node, ast.Raise | ast.Delete):
            yield node


def names_read(function):
    return {
        node.id
        for statement in statements(function)
        for part in ast.iter_child_nodes(statement)
        if not isinstance(part, ast.stmt | ast.ExceptHandler | ast.match_case)
        for node in ast.walk(part)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }


def optional_parameters(function):
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    optional = positional[len(positional) - len(given.defaults) :]
    return [each.arg for each in (*optional, *given.kwonlyargs, given.kwarg) if each]


def unused(trees):
    """`function.parameter`, or `Class.parameter` for a constructor."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    loads = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]
    attributes = {node.attr for node in loads if isinstance(node, ast.Attribute)}
    keys = {getattr(node.slice, "value", None) for node in loads if isinstance(node, ast.Subscript)}
    found = set()
    for owner in nodes:
        for function in ast.iter_child_nodes(owner):
            if not isinstance(function, ast.FunctionDef) or CHECK.match(function.name):
                continue
            source, read = ast.unparse(function), names_read(function)
            if isinstance(function.body[-1], ast.Raise) and len(function.body) <= 2:
                continue
            if "locals()" in source:  # An optimiser, whose options are read from its groups.
                read |= keys
            read |= attributes.intersection(re.findall(r"self\.(\w+) = \1\b", source))
            name = owner.name if function.name == "__init__" else function.name
            found |= {
                f"{name}.{each}" for each in optional_parameters(function) if each not in read
            }
    return found


def test_each_unused_argument_has_its_reason():
    table = tomllib.loads(Path(__file__).with_name("unused_arguments.toml").read_text("utf-8"))
    paths = [ROOT / name for name in SOURCES.split()]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    trees = [ast.parse(file.read_text("utf-8")) for file in files]
    assert unused(trees) == {name for names in table.values() for name in names.split()}


SAMPLE = """
def solve(a, used=1, ignored=1, checked=1, dropped=1, **swallowed):
    checks.one_of((1, 2), checked=checked)
    del dropped
    if a:
        return used

class Layer:
    def __init__(self, kept=1, stored=1):
        self.kept = kept
        self.stored = stored

    def forward(self):
        return self.kept
"""


def test_each_way_to_ignore_an_argument_is_seen():
    expected = "solve.ignored solve.checked solve.dropped solve.swallowed Layer.stored"
    assert unused([ast.parse(SAMPLE)]) == set(expected.split())

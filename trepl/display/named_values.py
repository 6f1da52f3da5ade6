"""The values that a line of a traceback names, among which are its tensors."""

import ast
import inspect
import linecache
import warnings
from collections import ChainMap
from functools import lru_cache
from types import FrameType
from typing import Any

from trepl.display.lookup import UNKNOWN, look_up


def named_values(frame: FrameType, first_line: int, last_line: int) -> dict[str, object]:
    """Each expression on these lines whose value can be found without running it, in order."""
    code = frame.f_code
    # A lambda on the same line has variables of its own, in a frame of its own.
    used = {*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
    scope = ChainMap(*variables_of(frame))
    names = {name: scope[name] for name in used if name in scope}
    source = "".join(linecache.getlines(code.co_filename, frame.f_globals))

    reads, loop_variables = _reads(source, first_line, last_line)
    if not code.co_name.endswith(("comp>", "<genexpr>")):
        # From Python 3.12 a comprehension runs in this frame, but its variables are gone by now.
        # What bears their names is something else.
        names = {name: value for name, value in names.items() if name not in loop_variables}

    values = ((node, look_up(node, names)) for node in reads)
    return {ast.unparse(node): value for node, value in values if value is not UNKNOWN}


def variables_of(frame: FrameType) -> list[dict[str, Any]]:
    """Its locals and its globals. A mapping that `eval` was given runs none of its code here."""
    is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
    scopes = dict(frame.f_locals) if is_function else frame.f_locals, frame.f_globals
    return [dict(dict.items(each)) if issubclass(type(each), dict) else {} for each in scopes]


@lru_cache(maxsize=32)
def _reads(source: str, first_line: int, last_line: int) -> tuple[list[ast.expr], set[str]]:
    """The expressions that these lines read, and the variables of their comprehensions."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):  # The file has changed since it was loaded.
        return [], set()

    reads: list[ast.expr] = []
    loop_variables: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()):
                reads.append(node)
            case ast.Subscript(ctx=ast.Load()):
                reads.append(node)
            case ast.AugAssign(target):
                reads.append(target)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() if (
                node.lineno <= last_line and first_line <= (node.end_lineno or node.lineno)
            ):
                parts = [part for loop in node.generators for part in ast.walk(loop.target)]
                loop_variables.update(part.id for part in parts if isinstance(part, ast.Name))
        # The place of a failed `for` or `with` takes in its whole body.
        if isinstance(node, ast.stmt) and node.lineno > first_line:
            last_line = min(last_line, node.lineno - 1)
    reads = [node for node in reads if first_line <= node.lineno <= last_line]
    reads.sort(key=lambda node: (node.lineno, node.col_offset, node.end_col_offset))
    return reads, loop_variables

"""A `plt.show()` that ends a statement in the terminal, where it need not wait for the windows.

In a loop, a function or a script it still waits, since the code after it expects a new figure.
"""

import ast
import sys
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from trepl.session.language import Statement


def compile_without_waiting(
    tree: ast.Module, compile_tree: Callable[[ast.Module], Statement], namespace: dict[str, Any]
) -> Statement:
    match tree.body[-1]:
        case ast.Expr(ast.Call(ast.Attribute(attr="show") | ast.Name("show") as callee, [], [])):
            pass
        case _:
            return compile_tree(tree)
    *earlier, last = tree.body
    unblocked: Any = deepcopy(last)
    unblocked.value.keywords = [ast.keyword("block", ast.Constant(False))]
    before, as_typed, without_waiting = (
        compile_tree(ast.fix_missing_locations(ast.Module(body, [])))
        for body in (earlier, [last], [unblocked])
    )

    def run() -> object:
        from trepl.display.static_eval import static_eval

        before()  # It may import pyplot.
        pyplot = sys.modules.get("matplotlib.pyplot")
        if not pyplot or static_eval(callee, namespace) is not pyplot.show:
            return as_typed()
        if pyplot.get_fignums():
            pyplot.draw()  # Its window may be open already.
        return without_waiting()

    return run

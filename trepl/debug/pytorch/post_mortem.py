"""The forward line of an error in PyTorch's backward, when no mode has recorded it."""

import linecache
import re
from types import FrameType
from typing import Any

from trepl.core.process.statement_log import statement_of
from trepl.debug.pytorch import graph
from trepl.engine.autograd.call_sites import ForwardNote, forward_note

_ABOUT_A_SAVED_TENSOR = re.compile("modified by an inplace|through the graph a second time")


def forward_statement(error: BaseException, frames: list[FrameType]) -> ForwardNote | None:
    """The session's statement that made the failed node, if that is a single line."""
    node = _failed_node(error, frames)
    if node is None:
        return None
    statement = statement_of(node._sequence_nr())
    # Another thread, as in DataParallel, numbers its nodes from 0 again.
    earlier = [each for each in graph.nodes_behind([node]) if not graph.is_leaf(each)]
    if statement_of(max(each._sequence_nr() for each in earlier)) != statement:
        return None
    if not statement.line or "get_ipython()" in linecache.getline(statement.file, statement.line):
        return None
    position = statement.line, statement.line, None, None
    return forward_note(graph.origin_of(node).operation, statement.file, "<module>", position)


def is_in_a_gradient(error: BaseException, frames: list[FrameType]) -> bool:
    """Whether a node failed, and not a check of backward's own arguments."""
    has_graph = any(graph.roots_in(frames[-1].f_locals.get("t_outputs")))
    is_pytorchs = type(error).__module__ == "builtins" and isinstance(error, RuntimeError)
    about_inputs = "differentiated Tensor" in str(error) if is_pytorchs else True
    return (has_graph and not about_inputs) or _failed_node(error, frames) is not None


def _failed_node(error: BaseException, frames: list[FrameType]) -> Any:
    """A `Function` has a frame. Any other is known by a saved tensor that gives the same error."""
    for frame in reversed(frames):
        is_apply = frame.f_globals.get("__name__") == "torch.autograd.function"
        if is_apply and graph.runs_user_code(node := frame.f_locals.get("self")):
            return node
    if type(error) is not RuntimeError or not _ABOUT_A_SAVED_TENSOR.search(str(error)):
        return None
    nodes = graph.nodes_behind(graph.roots_in(frames[-1].f_locals.get("t_outputs")))
    failing = [node for node in nodes if graph.unpacking_error(node) == str(error)]
    return max(failing, key=lambda node: node._sequence_nr(), default=None)

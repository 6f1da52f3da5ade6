"""PyTorch's autograd graph: its nodes, what they saved, and where they were made."""

import re
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from trepl.core.pytree import tree_leaves
from trepl.debug.module_paths import module_path
from trepl.debug.pytorch.tensors import torch
from trepl.engine.autograd.call_sites import Site, note_forward_line

_KEY = "trepl"
_MODULE_CALL = torch.nn.Module._call_impl.__code__
_FUNCTION_APPLY = torch.autograd.Function.apply.__code__
_NOT_CALLERS = ("torch", "trepl")

next_sequence_number = torch._C._autograd._get_sequence_nr


class Origin(NamedTuple):
    """The public operation that made a node. It keeps no variable alive."""

    operation: str
    site: Site | None
    modules: list[weakref.ref[Any]]  # The innermost first.
    is_last: bool  # An operation may make several nodes.


def nodes_behind(roots: Iterable[Any]) -> list[Any]:
    """Each node once."""
    nodes = list(dict.fromkeys(root for root in roots if root is not None))
    seen = {None, *nodes}
    for node in nodes:
        for earlier, _ in node.next_functions:
            if earlier not in seen:
                seen.add(earlier)
                nodes.append(earlier)
    return nodes


def roots_in(value: object) -> list[Any]:
    """The nodes of the tensors among these."""
    return [each.grad_fn for each in tree_leaves(value) if isinstance(each, torch.Tensor)]


def is_leaf(node: Any) -> bool:
    return type(node).__name__ == "AccumulateGrad"


def runs_user_code(node: Any) -> bool:
    return isinstance(node, torch.autograd.function.BackwardCFunction)


@cache
def _saved_names(kind: type) -> tuple[list[str], list[str]]:
    """The attributes that hold a node's tensors, and those that hold its other values."""
    tensors = [name for name in dir(kind) if name.startswith("_raw_saved_")]
    others = [name for name in dir(kind) if name.startswith("_saved_")]
    return tensors, [name for name in others if f"_raw{name}" not in tensors]


def _saved_tensors(node: Any) -> Iterator[Any]:
    """PyTorch's records of them. Unpacking one could run a checkpoint again."""
    for name in _saved_names(node.__class__)[0]:
        with suppress(RuntimeError):  # Backward has freed them.
            saved = getattr(node, name)
            yield from saved if isinstance(saved, tuple) else [saved]


def saved_values(node: Any) -> list[Any]:
    values = [getattr(saved, "data", None) for saved in _saved_tensors(node)]
    for name in _saved_names(node.__class__)[1]:
        with suppress(RuntimeError):
            values.append(getattr(node, name))
    return values


def unpacking_error(node: Any) -> str | None:
    """Why backward could not use what the node saved. No hook of the user's is run."""
    if any(getattr(saved, "unpack_hook", None) for saved in _saved_tensors(node)):
        return None
    names = [name.removeprefix("_raw") for name in _saved_names(node.__class__)[0]]
    try:
        for name in ["saved_tensors"] if runs_user_code(node) else names:
            getattr(node, name)
    except RuntimeError as error:
        return str(error)
    return None


def record_origin(operation: str, tensors: object, first_number: int) -> None:
    """Label the nodes behind these tensors that were made from `first_number` on."""
    pending, origin = roots_in(tensors), None
    while pending:
        node = pending.pop()
        if node is None or node._sequence_nr() < first_number or is_leaf(node):
            continue
        if _KEY not in node.metadata:
            is_last = origin is None
            origin = origin or Origin(operation, *_caller(sys._getframe()), is_last=False)
            node.metadata[_KEY] = origin._replace(is_last=True) if is_last else origin
            pending += [earlier for earlier, _ in node.next_functions]


def record_function_origin() -> None:
    """Label the node of the `Function` whose `forward` is running. No mode sees its `apply`."""
    frame = sys._getframe()
    while frame.f_back and frame.f_back.f_code is not _FUNCTION_APPLY:
        frame = frame.f_back
    code = frame.f_code
    node: Any = (
        frame.f_locals.get(code.co_varnames[0]) if frame.f_back and code.co_argcount else None
    )
    if runs_user_code(node) and _KEY not in node.metadata:
        node.metadata[_KEY] = Origin(_default_name(node), *_caller(frame.f_back), is_last=True)


def _caller(frame: FrameType | None) -> tuple[Site | None, list[weakref.ref[Any]]]:
    site, modules = None, []
    while frame:
        if frame.f_code is _MODULE_CALL:
            modules.append(weakref.ref(frame.f_locals["self"]))
        elif (
            not site and str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_CALLERS
        ):
            site = frame.f_code, frame.f_lasti
        frame = frame.f_back
    return site, modules


def origin_of(node: Any) -> Origin:
    """A node that was made while no mode was on has only a name."""
    found: Origin | None = node.metadata.get(_KEY)
    return found or Origin(_default_name(node), None, [], is_last=True)


def _default_name(node: Any) -> str:
    name = re.sub(r"Backward\d*$", "", node.name().rpartition("::")[2])
    return name if runs_user_code(node) else re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", name).lower()


def note_origin(error: BaseException, origin: Origin) -> None:
    modules = [module for each in reversed(origin.modules) if (module := each()) is not None]
    path = module_path(modules) if modules else None
    note_forward_line(error, origin.operation, origin.site, path)

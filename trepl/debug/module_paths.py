"""Which layer of a model failed, for trepl's modules and for PyTorch's."""

import inspect
from collections.abc import Iterable
from itertools import pairwise
from types import FrameType

from trepl.engine.autograd import backward
from trepl.engine.autograd.graph import Node

_PASSES = ("forward", "__call__", "updateOutput", "updateGradInput", "backward")


def children_of(value: object) -> dict[str, object] | None:
    """None for what is not a module. None of the user's code is run."""
    is_module = any(kind.__name__ == "Module" for kind in type(value).__mro__)
    children = inspect.getattr_static(value, "_modules", None) if is_module else None
    return children if isinstance(children, dict) else None


def running_modules(frames: Iterable[FrameType]) -> list[object]:
    """The modules whose passes these frames are in, the outermost first."""
    modules: list[object] = []
    for frame in frames:
        code = frame.f_code
        if code.co_name in _PASSES and code.co_argcount:
            owner = frame.f_locals.get(code.co_varnames[0])
            if children_of(owner) is not None and not any(owner is each for each in modules):
                modules.append(owner)
    return modules


def forward_modules(frames: list[FrameType]) -> list[object]:
    """If these frames are in backward: the modules whose forward pass recorded the current node."""
    in_backward = (frame for frame in reversed(frames) if frame.f_globals is vars(backward))
    nodes = (frame.f_locals.get("node") for frame in in_backward)
    callers = next((node.module_stack for node in nodes if isinstance(node, Node)), None)
    modules: list[object] = []
    while callers:
        reference, callers = callers
        if (module := reference()) is not None:
            modules.insert(0, module)
    return modules


def module_path(modules: list[object]) -> str:
    """The last of them, named as in the first one's `state_dict`: `1.1 (Linear) of Sequential`."""
    root, names = modules[0], []
    for outer, inner in pairwise(modules):
        if steps := _steps(outer, inner):
            names += steps
        else:  # It is not registered there, so the path starts again.
            root, names = inner, []
    failing = type(modules[-1]).__name__
    return f"{'.'.join(names)} ({failing}) of {type(root).__name__}" if names else failing


def _steps(outer: object, inner: object) -> list[str] | None:
    """The shortest path of names, which may lead through containers that are never called."""
    queue: list[tuple[object, list[str]]] = [(outer, [])]
    seen = {id(outer)}
    for module, steps in queue:
        for name, child in (children_of(module) or {}).items():
            if child is inner:
                return [*steps, name]
            if id(child) not in seen:
                seen.add(id(child))
                queue.append((child, [*steps, name]))
    return None

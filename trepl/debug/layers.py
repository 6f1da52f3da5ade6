"""Which layer of a model failed, for trepl's modules and for PyTorch's."""

import inspect
from collections.abc import Iterable
from itertools import pairwise
from traceback import walk_stack
from types import FrameType
from weakref import ReferenceType, WeakKeyDictionary, ref

from trepl.engine import backward
from trepl.engine.graph import Node
from trepl.engine.tensor import Tensor

_PASSES = ("forward", "__call__", "updateOutput", "updateGradInput", "backward")

_makers: WeakKeyDictionary[Node, list[ReferenceType[object]]] = WeakKeyDictionary()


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


def remember_modules(result: object, start: Node) -> None:
    """Note which modules are running, for the steps of backward from `result` to `start`."""
    results = result if isinstance(result, tuple | list) else [result]
    nodes = [each.grad_fn for each in results if isinstance(each, Tensor) and each.grad_fn]
    if not nodes:
        return
    frames = [frame for frame, _ in walk_stack(inspect.currentframe())]
    modules = [ref(module) for module in running_modules(reversed(frames))]
    for node in nodes:
        if node.age > start.age and node not in _makers:
            _makers[node] = modules
            nodes += [edge[0] for edge in node.inputs if edge]


def forward_modules(frames: list[FrameType]) -> list[object]:
    """Those that were noted for the step of backward that these frames are in."""
    for frame in reversed(frames):
        node = frame.f_locals.get("node") if frame.f_globals is vars(backward) else None
        if isinstance(node, Node):
            return [module for each in _makers.get(node, ()) if (module := each()) is not None]
    return []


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
    """The shortest way down, which may lead through containers that are never called."""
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

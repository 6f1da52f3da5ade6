"""What memory a variable holds, in trepl's tensors or in another library's."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from trepl.core.units import counted
from trepl.debug.calls import views_in
from trepl.debug.layers import children_of
from trepl.display.arrays import describe_array
from trepl.engine.autograd.graph import Leaf
from trepl.engine.tensor import Tensor, wrap

_CONTAINERS = (list, tuple, set, deque, dict)
_OPENED = (
    "__main__",
    *(f"{top}.{name}" for top in ("trepl", "torch") for name in ("nn", "optim", "utils.data")),
)
_NESTING = 4


class Block(NamedTuple):
    """A storage. Addresses, unlike identities, also show what two libraries share."""

    device: str
    start: int
    end: int


class Holding(NamedTuple):
    type: str
    size: str
    nbytes: int
    blocks: list[Block]
    gradients: list[Block]
    graph: list[Block]


def holding_of(value: object) -> Holding | None:
    """None for a value that is no tensor or module, and has none in it."""
    arrays = list({id(each): each for each in _arrays_in(value, _NESTING, set())}.values())
    kind = type(value).__name__
    if description := describe_array(value):
        kind, _, size = description.partition(" of size ")
    elif children_of(value) is not None:
        count = sum(prod(each.shape) for each in arrays if type(each).__name__ == "Parameter")
        size = counted(count, "parameter")
    elif arrays:
        size = counted(len(arrays), "tensor")
    else:
        return None
    leaves = [each for each in arrays if not isinstance(each, np.ndarray) and each.is_leaf]
    gradients = [each.grad for each in leaves if each.grad is not None]
    nbytes = sum(prod(each.shape) * each.dtype.itemsize for each in arrays if _block_of(each))
    return Holding(kind, size, nbytes, _blocks_of(arrays), _blocks_of(gradients), _saved_by(arrays))


def _arrays_in(value: Any, nesting: int, seen: set[int]) -> Iterator[Any]:
    if describe_array(value):
        yield value
    elif nesting and id(value) not in seen and (parts := _parts_of(value)):
        seen.add(id(value))
        is_module = children_of(value) is not None  # Modules may nest to any depth.
        for part in parts:
            yield from _arrays_in(part, _NESTING if is_module else nesting - 1, seen)


def _parts_of(value: Any) -> list[object]:
    """Other libraries' objects stay shut: one of IPython's leads to every variable there is."""
    kind = type(value)
    if issubclass(kind, _CONTAINERS):
        items = dict.values(value) if issubclass(kind, dict) else value
        return [item for item in items if type(item) not in (int, float, str)]
    if not any(base.__module__.startswith(_OPENED) for base in kind.__mro__):
        return []
    fields = getattr(value, "__dict__", {})
    return [fields.get("state")] if "param_groups" in fields else [*fields.values()]


def _saved_by(arrays: list[Any]) -> list[Block]:
    """What backward will need of them, less the leaves, which have owners of their own."""
    nodes = [each._node for each in arrays if isinstance(each, Tensor) and each._node]
    seen = set(nodes)
    for node in nodes:
        earlier = {edge[0] for edge in node.inputs if edge} - seen
        seen |= earlier
        nodes += earlier
    leaves = [node.variable for node in nodes if isinstance(node, Leaf)]
    saved = [wrap(view) for node in nodes for view in views_in(node.saved_values())]
    return [*{*_blocks_of(saved)} - {*_blocks_of([each for each in leaves if each is not None])}]


def _blocks_of(arrays: list[Any]) -> list[Block]:
    return [block for block in map(_block_of, arrays) if block]


def _block_of(array: Any) -> Block | None:
    if isinstance(array, Tensor):
        view = array._view
        backend, nbytes = view.storage.backend, view.storage.nbytes
        start = backend.address(view) - view.offset * view.dtype.itemsize
        device = str(backend.device) + " emulated" * backend.emulated
        return Block(device, start, start + nbytes)
    if isinstance(array, np.ndarray):
        while isinstance(array.base, np.ndarray):
            array = array.base
        return Block("cpu", *byte_bounds(array))
    try:
        storage = array.untyped_storage()
        start = storage.data_ptr()
    except RuntimeError:  # PyTorch's sparse tensors have no one storage.
        return None
    dense = start and not array.is_nested
    return Block(str(array.device), start, start + storage.nbytes()) if dense else None


def merged(blocks: Iterable[Block]) -> list[Block]:
    """The same memory, in order, with no byte twice."""
    result: list[Block] = []
    for block in sorted(blocks):
        if result and _overlap(result[-1], block):
            result[-1] = result[-1]._replace(end=max(result[-1].end, block.end))
        else:
            result.append(block)
    return result


def sharers(blocks: dict[str, list[Block]]) -> dict[str, list[str]]:
    """For each name, the others whose memory overlaps its own."""
    partners: dict[str, set[str]] = {name: set() for name in blocks}
    reaching: list[tuple[Block, str]] = []
    for block, name in sorted((each, key) for key, own in blocks.items() for each in merged(own)):
        reaching = [(earlier, other) for earlier, other in reaching if _overlap(earlier, block)]
        for _, other in reaching:
            partners[name].add(other)
            partners[other].add(name)
        reaching.append((block, name))
    return {name: [other for other in blocks if other in partners[name]] for name in blocks}


def _overlap(earlier: Block, later: Block) -> bool:
    return earlier.device == later.device and later.start < min(earlier.end, later.end)

"""`%who`."""

import textwrap
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from trepl.core.units import bytes_text, counted
from trepl.debug.calls import views_in
from trepl.debug.module_paths import children_of
from trepl.debug.tables import table_text
from trepl.display.arrays import describe_array
from trepl.engine.autograd.graph import Leaf
from trepl.engine.tensor import Tensor, wrap
from trepl.session.magics import Front, UsageError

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


_SHARERS_SHOWN = 3


def who(front: Front, line: str) -> None:
    """List the tensors, and the modules, optimisers, data sets and containers that hold some.

    A tensor's bytes are those of its elements; a module's include its buffers. The notes add
    what else it keeps alive: a larger storage, a gradient, or what its graph has saved for
    backward. The totals count all of that, each byte once.
    """
    if line:
        raise UsageError(f"%who: takes no arguments: got {line!r}")
    # IPython's Out holds the last results, like the names with an underscore.
    names = [name for name in front.namespace if not name.startswith("_") and name != "Out"]
    holdings = {name: held for name in names if (held := holding_of(front.namespace[name]))}
    if not holdings:
        front.show("No variable holds a tensor.")
        return
    shared = sharers({name: held.blocks for name, held in holdings.items()})
    rows = [
        [name, held.type, held.size, bytes_text(held.nbytes), _notes(held, shared[name])]
        for name, held in holdings.items()
    ]
    header, totals = ["name", "type", "size", "bytes", "notes"], _totals(holdings.values())
    text = table_text(header, rows, totals, left=(0, 1, 2, 4), width=front.width)
    if max(map(len, text.splitlines())) > front.width:
        text = "\n".join(_without_columns(row, front.width) for row in rows + totals)
    front.show(text)


def _without_columns(row: list[str], width: int) -> str:
    name, *cells = row
    parts = ", ".join(part for cell in cells for part in cell.splitlines())
    return textwrap.fill(f"{name}: {parts}", width, subsequent_indent="  ")


def _notes(held: Holding, sharing: list[str]) -> str:
    more = len(sharing) - _SHARERS_SHOWN
    names = ", ".join(sharing[:_SHARERS_SHOWN]) + f" and {more} more" * (more > 0)
    storage = held.blocks if _bytes(held.blocks) > held.nbytes else []
    kept = {"storage": storage, "grad": held.gradients, "graph": held.graph}
    amounts = [f"{what} {bytes_text(_bytes(blocks))}" for what, blocks in kept.items() if blocks]
    return "\n".join([f"shares with {names}"] * bool(sharing) + amounts)


def _bytes(blocks: Iterable[Block]) -> int:
    return sum(block.end - block.start for block in merged(blocks))


def _totals(holdings: Iterable[Holding]) -> list[list[str]]:
    by_device = defaultdict(list)
    for held in holdings:
        for block in (*held.blocks, *held.gradients, *held.graph):
            by_device[block.device].append(block)
    return [
        ["total", device, "", bytes_text(_bytes(blocks)), ""]
        for device, blocks in sorted(by_device.items())
    ]

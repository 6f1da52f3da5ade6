"""`%who`: the memory that each variable keeps alive, in tensors of any library."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from trepl.core.columns import display_width, wrap_text
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.units import bytes_text, counted
from trepl.debug.module_paths import children_of
from trepl.debug.primitive_calls import views_in
from trepl.debug.tables import table_text
from trepl.display.arrays import describe_array
from trepl.engine.autograd.graph import Leaf
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.torch_function import DisableTorchFunction
from trepl.session.magics import Frontend, UsageError

_CONTAINERS = (list, tuple, set, deque, dict)
_SEARCHED_MODULES = (
    "__main__",
    *(f"{top}.{name}" for top in ("trepl", "torch") for name in ("nn", "optim", "utils.data")),
)
_MAX_DEPTH = 4

_ALIASES_SHOWN = 3


class _Block(NamedTuple):
    """A storage's address range. Unlike an `id`, it reveals memory that two libraries share."""

    device: str
    start: int
    end: int


class _MemoryUse(NamedTuple):
    type: str
    size: str
    nbytes: int
    blocks: list[_Block]
    gradients: list[_Block]
    graph: list[_Block]


def who(frontend: Frontend, line: str) -> None:
    """List the tensors, and the modules, optimisers, data sets and containers that hold some.

    A tensor's bytes are those of its elements; a module's include its buffers. The notes add
    what else it keeps alive: a larger storage, a gradient, or what its graph has saved for
    backward. The totals count all of that, each byte once.
    """
    if line:
        raise UsageError(f"%who: takes no arguments: got {line!r}")
    # IPython's Out holds the last results, like the names with an underscore.
    names = [name for name in frontend.namespace if not name.startswith("_") and name != "Out"]
    with DisableTorchFunction():
        uses = {name: use for name in names if (use := _memory_use(frontend.namespace[name]))}
    if not uses:
        frontend.show("No variable holds a tensor.")
        return
    shared = _aliases({name: use.blocks for name, use in uses.items()})
    rows = [
        [name, use.type, use.size, bytes_text(use.nbytes), _notes(use, shared[name])]
        for name, use in uses.items()
    ]
    header, totals = ["name", "type", "size", "bytes", "notes"], _totals(uses.values())
    text = table_text(header, rows, totals, left=(0, 1, 2, 4), width=frontend.width)
    if max(map(display_width, text.splitlines())) > frontend.width:
        text = "\n".join(_without_columns(row, frontend.width) for row in rows + totals)
    frontend.show(text)


def _memory_use(value: object) -> _MemoryUse | None:
    """None for a value that is no tensor or module, and has none in it."""
    arrays = list({id(each): each for each in _arrays_in(value, _MAX_DEPTH, set())}.values())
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
    return _MemoryUse(
        kind, size, nbytes, _blocks_of(arrays), _blocks_of(gradients), _saved_for_backward(arrays)
    )


def _arrays_in(value: Any, depth: int, seen: set[int]) -> Iterator[Any]:
    if describe_array(value):
        yield value
    elif depth and id(value) not in seen and (parts := _referents(value)):
        seen.add(id(value))
        is_module = children_of(value) is not None  # Modules may nest to any depth.
        for part in parts:
            yield from _arrays_in(part, _MAX_DEPTH if is_module else depth - 1, seen)


def _referents(value: Any) -> list[object]:
    """What an object refers to. Other libraries' are skipped: IPython's reach every variable."""
    kind = type(value)
    if issubclass(kind, _CONTAINERS):
        items = dict.values(value) if issubclass(kind, dict) else value
        return [item for item in items if type(item) not in (int, float, str)]
    if not any(base.__module__.startswith(_SEARCHED_MODULES) for base in kind.__mro__):
        return []
    fields = getattr(value, "__dict__", {})
    return [fields.get("state")] if "param_groups" in fields else [*fields.values()]


def _saved_for_backward(arrays: list[Any]) -> list[_Block]:
    """The memory that their graphs have saved, except leaves, which are counted on their own."""
    nodes = [each._node for each in arrays if isinstance(each, Tensor) and each._node]
    seen = set(nodes)
    for node in nodes:
        earlier = {edge[0] for edge in node.inputs if edge} - seen
        seen |= earlier
        nodes += earlier
    leaves = [node.variable for node in nodes if isinstance(node, Leaf)]
    saved = [wrap(view) for node in nodes for view in views_in(node.saved_values())]
    if theirs := list(filter(is_pytorch_tensor, arrays)):
        from trepl.debug.pytorch import graph

        found = graph.nodes_behind(graph.roots_in(theirs))
        leaves += [node.variable for node in found if graph.is_leaf(node)]
        saved += filter(is_pytorch_tensor, chain.from_iterable(map(graph.saved_values, found)))
    return [*{*_blocks_of(saved)} - {*_blocks_of([each for each in leaves if each is not None])}]


def _blocks_of(arrays: list[Any]) -> list[_Block]:
    return [block for block in map(_block_of, arrays) if block]


def _block_of(array: Any) -> _Block | None:
    if isinstance(array, Tensor):
        view = array._view
        backend, nbytes = view.storage.backend, view.storage.nbytes
        if array.is_meta:  # It has no address, so each storage gets a range of its own.
            start = id(view.storage) << 64
            return _Block("meta, not allocated", start, start + nbytes)
        device = str(backend.device) + " emulated" * backend.emulated
        start = view.storage.locate()
        return _Block(device, start, start + nbytes)
    if isinstance(array, np.ndarray):
        while isinstance(array.base, np.ndarray):
            array = array.base
        return _Block("cpu", *byte_bounds(array))
    try:
        storage = array.untyped_storage()
        start = storage.data_ptr()
    except RuntimeError:  # PyTorch's sparse tensors have no one storage.
        return None
    dense = start and not array.is_nested
    return _Block(str(array.device), start, start + storage.nbytes()) if dense else None


def _merge_blocks(blocks: Iterable[_Block]) -> list[_Block]:
    """The same memory, in order, with no byte twice."""
    result: list[_Block] = []
    for block in sorted(blocks):
        if result and _overlap(result[-1], block):
            result[-1] = result[-1]._replace(end=max(result[-1].end, block.end))
        else:
            result.append(block)
    return result


def _aliases(blocks: dict[str, list[_Block]]) -> dict[str, list[str]]:
    """For each name, the others whose memory overlaps its own."""
    partners: dict[str, set[str]] = {name: set() for name in blocks}
    active: list[tuple[_Block, str]] = []
    named = ((block, name) for name, own in blocks.items() for block in _merge_blocks(own))
    for block, name in sorted(named):
        active = [(earlier, other) for earlier, other in active if _overlap(earlier, block)]
        for _, other in active:
            partners[name].add(other)
            partners[other].add(name)
        active.append((block, name))
    return {name: [other for other in blocks if other in partners[name]] for name in blocks}


def _overlap(earlier: _Block, later: _Block) -> bool:
    return earlier.device == later.device and later.start < min(earlier.end, later.end)


def _without_columns(row: list[str], width: int) -> str:
    name, *cells = row
    parts = ", ".join(part for cell in cells for part in cell.splitlines())
    return "\n".join(wrap_text(f"{name}: {parts}", width, subsequent_indent="  "))


def _notes(use: _MemoryUse, sharing: list[str]) -> str:
    more = len(sharing) - _ALIASES_SHOWN
    names = ", ".join(sharing[:_ALIASES_SHOWN]) + f" and {more} more" * (more > 0)
    storage = use.blocks if _bytes(use.blocks) > use.nbytes else []
    kept = {"storage": storage, "grad": use.gradients, "graph": use.graph}
    amounts = [f"{what} {bytes_text(_bytes(blocks))}" for what, blocks in kept.items() if blocks]
    return "\n".join([f"shares with {names}"] * bool(sharing) + amounts)


def _bytes(blocks: Iterable[_Block]) -> int:
    return sum(block.end - block.start for block in _merge_blocks(blocks))


def _totals(uses: Iterable[_MemoryUse]) -> list[list[str]]:
    by_device = defaultdict(list)
    for use in uses:
        for block in (*use.blocks, *use.gradients, *use.graph):
            by_device[block.device].append(block)
    return [
        ["total", device, "", bytes_text(_bytes(blocks)), ""]
        for device, blocks in sorted(by_device.items())
    ]

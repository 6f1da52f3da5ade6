"""Making tensors, filling them, and changing their type."""

import functools
from typing import Any

import trepl as torch
from trepl.core import dtypes
from trepl.core import strides as layout
from trepl.core.strides import Shape
from trepl.engine.dispatch.registry import Replay
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.lua.api import memory
from trepl.lua.api.parameters import is_size, sizes
from trepl.lua.api.signatures import CONSTRUCTORS, METHODS, Function, Writer, define
from trepl.lua.api.storages import tensor_of_table
from trepl.lua.api.types import (
    TYPE_OF,
    Storage,
    Type,
    defaults,
    described,
    shape_of,
    type_named,
    type_of,
)
from trepl.lua.errors import ArgError


def _as_strided(storage: Storage, offset: int, shape: Shape, strides: Shape = ()) -> Tensor:
    """A stride that is missing or negative is that of a contiguous tensor."""
    checks.require(offset >= 1, "the offset counts from 1", offset=offset)
    if 0 in shape:
        return storage.elements[:0]
    steps = [*strides, *[-1] * (len(shape) - len(strides))]
    for dim in reversed(range(len(steps))):
        if steps[dim] < 0:
            steps[dim] = steps[dim + 1] * shape[dim + 1] if dim + 1 < len(shape) else 1
    if storage.length is not None and offset - 1 + layout.span(shape, tuple(steps)) > len(storage):
        raise ArgError(f"size {list(shape)} at {offset} is out of range for {described(storage)}")
    return storage.type.empty().set_(storage.elements, offset - 1, shape, steps)


def _construct(kind: Type, *arguments: Any) -> Tensor:
    match arguments:
        case []:
            return kind.empty()
        case [list() | dict() as table]:
            return tensor_of_table(table, kind)
        case [Tensor() as tensor] if type_of(tensor) is kind:
            return wrap(tensor._view)
        case [Storage() as storage, int() | float() as offset, *rest] if storage.type is kind:
            if rest and all(map(is_size, rest)):
                strides = sizes(rest[1::2]) if len(rest) > 1 else ()
                return _as_strided(storage, int(offset), sizes(rest[::2]), strides)
        # To a LongTensor, a lone LongStorage is its memory, not its size.
        case [Storage() as storage] if storage.type is kind:
            return storage.elements
        case [Storage() as size, Storage() as stride] if is_size(size) and is_size(stride):
            return _as_strided(Storage.under(kind.empty()), 1, sizes([size]), sizes([stride]))
        case _ if all(map(is_size, arguments)):
            return kind.empty(sizes(arguments))
    rule = f"expected sizes, a table, a {kind.name}, or a {kind.storage_name} and a layout"
    raise ArgError(f"{rule}: got ({', '.join(map(described, arguments))})")


def _set(tensor: Any = None, *arguments: Any) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise ArgError(f"expected a tensor: got {described(tensor)}")
    return tensor.set_(_construct(type_of(tensor), *arguments))


def _converted(kind: Type, tensor: Tensor) -> Tensor:
    return tensor if type_of(tensor) is kind else kind.empty(tensor._view.shape).copy_(tensor)


def _fill(tensor: Tensor, value: Any = 0) -> Tensor:
    view = tensor._view
    (wrap(primitives.unexpanded(view)) if 0 in view.strides else tensor).fill_(value)
    return tensor


for _kind in TYPE_OF.values():
    _name = _kind.name.removeprefix("torch.")
    CONSTRUCTORS[_name] = functools.partial(_construct, _kind)
    _cast = _name[0].lower() + _name[1:].removesuffix("Tensor")
    define(_cast, {"self": functools.partial(_converted, _kind)}, function=False)
METHODS["set"] = _set

_METHODS: dict[str, dict[str, Function]] = {
    "type": {
        "self": lambda tensor: type_of(tensor).name,
        "self name": lambda tensor, name: _converted(type_named(name), tensor),
    },
    "typeAs": {"self other": lambda tensor, other: _converted(type_of(other), tensor)},
    "real": {"self": lambda tensor: _converted(defaults.type, tensor)},
    "totable": {"self": lambda tensor: tensor.tolist() if shape_of(tensor) else []},
}
for _name, _forms in _METHODS.items():
    define(_name, _forms, function=False, replay=Replay.QUERY if _name == "type" else Replay.NEVER)
define("copy", {"self other": memory.copy}, function=False, replay=Replay.DEFAULT)
define("fill", {"self value": _fill}, replay=Replay.NUMBERS_VARY)
define("zero", {"self": _fill}, replay=Replay.DEFAULT)


def _sequence(compute: Function) -> Writer:
    """A result that has the right number of elements keeps its shape."""

    def run(result: Tensor | None, kind: Type, *arguments: Any) -> Tensor:
        values = compute(kind.device, *arguments)
        if result is None:
            return values.to(kind.dtype)  # type: ignore[no-any-return]
        write = memory.copy if result.numel() == len(values) else memory.store
        return write(result, values)

    return Writer(run)


def _range(device: str, first: float, last: float, step: float) -> Tensor:
    rule = "expected a step that leads from the first value to the last"
    checks.require(step and (last - first) / step >= 0, rule, first=first, last=last, step=step)
    steps = torch.arange(int((last - first) / step + 1), device=device)
    fits_a_long = type(first) is type(step) is int and abs(last) < 2**63
    return (steps if fits_a_long else steps.double()) * step + first


def _linspace(device: str, first: float, last: float, count: int) -> Tensor:
    checks.require(count > 1 or (count == 1 and first == last), "too few points", n=count)
    steps = torch.arange(count, dtype=dtypes.float64, device=device)
    return steps * (last - first) / max(count - 1, 1) + first


def _eye(kind: Type, rows: int, columns: int) -> Tensor:
    return torch.eye(rows, columns if columns > 0 else rows, dtype=kind.dtype, device=kind.device)


_FACTORIES: dict[str, dict[str, Any]] = {
    "zeros": {"[res] type sizes": lambda kind, shape: kind.empty(shape).fill_(0)},
    "ones": {"[res] type sizes": lambda kind, shape: kind.empty(shape).fill_(1)},
    "eye": {"[res] type n [m=0]": _eye},
    "range": {"[res] type a b [step=1]": _sequence(_range)},
    "linspace": {"[res] type a b [n=100]": _sequence(_linspace)},
    "logspace": {"[res] type a b [n=100]": _sequence(lambda *given: 10 ** _linspace(*given))},
}
for _name, _forms in _FACTORIES.items():
    define(_name, _forms, updates=True)

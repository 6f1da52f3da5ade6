"""Changing a tensor's shape or storage in place: `resize_`, `set_`, `squeeze_`, `transpose_`..."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from trepl.core import dtypes
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.process.interrupts import uninterrupted
from trepl.core.strides import contiguous_strides, span
from trepl.core.view import View
from trepl.engine.autograd import undo_log
from trepl.engine.autograd.grad_mode import inference_mode
from trepl.engine.autograd.graph import Leaf
from trepl.engine.autograd.recording import check_writable_in_graph, node_of
from trepl.engine.dispatch.registry import method, publish_in_place
from trepl.engine.ops.indexing.slicing import as_strided
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.ops.shape.views import squeeze, t, transpose, unsqueeze
from trepl.engine.rules import checks
from trepl.engine.rules.checks import Sizes
from trepl.engine.tensor import Tensor, limits, primitives
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.settings import grad_state


@uninterrupted
def _grow_storage(view: View) -> None:
    """Replace the buffer under every view of the storage at once, keeping its content."""
    storage, extent = view.storage, span(view.shape, view.strides)
    needed = (int(view.offset) + extent) * view.dtype.itemsize
    if extent and needed > storage.nbytes:
        if storage.borrowed:
            rule = "shared memory or another library's memory cannot grow"
            raise TensorError(f"{rule}: size is {list(view.shape)}")
        larger = primitives.allocate((needed,), dtypes.uint8, storage.backend)
        primitives.copy(larger.narrow(0, 0, storage.nbytes), primitives.bytes_of(storage))
        storage.buffer, storage.nbytes = larger.storage.buffer, needed


@uninterrupted
def set_view(tensor: Tensor, view: View) -> Tensor:
    """Point the tensor at other memory, outside autograd. A leaf stays a leaf."""
    undo_log.save_attributes(tensor)
    node = node_of(tensor)
    if view.storage is not tensor._view.storage:
        tensor._base = None
    tensor._view = view
    if isinstance(node, Leaf):
        tensor._node = node.updated_for(tensor)
    return tensor


def _require_no_grad(input: Tensor) -> None:
    node = node_of(input)
    if node is not None and (grad_state.enabled or not isinstance(node, Leaf)):
        raise TensorError(f"the tensor requires grad: {arg_text(input=input)}")


@method()
def resize_(input: Tensor, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
    """Become contiguous in a new shape. The storage grows if it must, uninitialised."""
    shape = limits.check_shape(checks.int_varargs(sizes, size))
    if shape == input._view.shape:
        return input
    _require_no_grad(input)
    view = input._view.restride(shape, contiguous_strides(shape))
    _grow_storage(view)
    return set_view(input, view)


@method()
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    """`resize_` to the shape of another tensor."""
    return input.resize_(the_template._view.shape)


@method()
def set_(
    input: Tensor,
    source: Tensor | UntypedStorage | None = None,
    storage_offset: int = 0,
    size: Sizes | None = None,
    stride: Sizes | None = None,
) -> Tensor:
    """Point at the memory of a tensor or a storage, whole or in the given layout; or at none."""
    _require_no_grad(input)
    dtype, backend = input.dtype, input._view.storage.backend
    if source is None:
        return set_view(input, primitives.allocate((0,), dtype, backend))
    if isinstance(source, Tensor):
        checks.same_type(input=input, source=source)
        whole = source._view
    elif isinstance(source, UntypedStorage) and source._storage.backend is backend:
        whole = View(source._storage, dtype, (source.nbytes() // dtype.itemsize,), (1,))
    else:
        rule = "expected a tensor or a storage on the same device"
        raise TensorTypeError(f"{rule}: {arg_text(input=input, source=source)}")
    if size is None:
        rule = "an offset or a stride needs a size"
        checks.require(not storage_offset and stride is None, rule, size=size)
        return set_view(input, whole)
    shape = limits.check_shape(checks.integers(size, "size"))
    shape, strides = checks.layout(shape, stride or contiguous_strides(shape))
    offset = checks.integer(storage_offset, "storage_offset")
    checks.require(offset >= 0, "an offset cannot be negative", storage_offset=offset)
    view = whole.restride(shape, strides, offset)
    _grow_storage(view)
    return set_view(input, view)


@method()
def is_set_to(input: Tensor, tensor: Tensor) -> bool:
    """Whether the two have the same storage, offset, size and strides."""
    one, other = input._view, tensor._view
    same_layout = (one.shape, one.strides, one.offset) == (other.shape, other.strides, other.offset)
    return one.storage is other.storage and same_layout


def _define_in_place_view(take_view: Callable[..., Tensor], *aliases: str) -> None:
    def in_place(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        check_writable_in_graph(input)
        node = node_of(input)
        if node is None or isinstance(node, Leaf):
            return set_view(input, take_view(input, *args, **kwargs)._view)
        with inference_mode(False):  # Under any mode, the graph must follow the new shape.
            result = take_view(input, *args, **kwargs)
        assert result._node
        input._view = result._view
        result._node.outputs = ()
        result._node.add_outputs(input)
        return input

    publish_in_place([take_view.__name__, *aliases], take_view, in_place)


for _each in (squeeze, unsqueeze, t, as_strided):
    _define_in_place_view(_each)
_define_in_place_view(transpose, "swapdims", "swapaxes")

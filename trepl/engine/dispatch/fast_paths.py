"""Fast paths for the commonest calls on small tensors, where dispatch is nearly all the cost.

Each wraps a general implementation. It handles only arguments that need no check and no autograd,
gives the same result to the bit, and passes all other calls on.

Note [bare arrays]. A small contiguous CPU tensor of floats, which is no view and has no node, may
cache its NumPy array as `_bare`. Whatever gives it a node, a new view or a new buffer clears that.
The result of a fast path has only `_bare` at first. Its storage and view are created when `_view`
is first read, so the temporaries of an expression never get them.
"""

import functools
import weakref
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from trepl.core.arrays import QUIET
from trepl.core.strides import contiguous_strides
from trepl.core.view import View
from trepl.cpu.arrays import NATIVE_FLOATS, array_of
from trepl.engine.observers import active_observers
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import CPU

Function = Callable[..., Any]

_new = object.__new__
_Array = np.ndarray


class _LazyView:
    def __get__(self, tensor: Tensor | None, owner: type) -> Any:
        if tensor is None:
            return self
        if tensor._bare is None:
            raise AttributeError("_view")
        view = CPU.view_of(np.asarray(tensor._bare))
        view.storage.bare_holder = weakref.ref(tensor)
        return vars(tensor).setdefault("_view", view)  # Another thread may have been quicker.


setattr(Tensor, "_view", _LazyView())  # noqa: B010 - For the type checker it stays a View.


def _bare_array(tensor: Tensor) -> Any:
    """Its array, cached as `_bare` where possible. None if the tensor does not qualify."""
    view = tensor._view
    storage, shape = view.storage, view.shape
    if (
        storage.backend is not CPU
        or tensor._node is not None
        or tensor._base is not None
        or view.dtype not in NATIVE_FLOATS
        or not (shape and 0 < prod(shape) < CPU.compile_from)
        or view.strides != contiguous_strides(shape)
    ):
        return None
    if storage.bare_holder is None or storage.bare_holder() is None:
        storage.bare_holder = weakref.ref(tensor)
        tensor._bare = array_of(view)
    return array_of(view)


def unary(compute: Callable[[Any], Any], general: Function) -> Function:
    @functools.wraps(general)
    def fast(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and type(input := args[0]) is Tensor and not (kwargs or active_observers):
            array = input._bare
            if type(array) is _Array or (array := _bare_array(input)) is not None:
                result = _new(Tensor)
                result._bare = QUIET.copy().run(compute, array)
                return result
        return general(*args, **kwargs)

    return fast


def operator(ufunc: np.ufunc, general: Function) -> Function:
    @functools.wraps(general)
    def fast(input: Tensor, other: Any) -> Any:
        first = input._bare
        if active_observers:
            return general(input, other)
        if type(first) is not _Array and (first := _bare_array(input)) is None:
            return general(input, other)
        if type(other) is Tensor:
            second = other._bare
            if type(second) is not _Array and (second := _bare_array(other)) is None:
                return general(input, other)
            if second.dtype is not first.dtype or second.shape != first.shape:
                return general(input, other)
        elif type(other) is float or (type(other) is int and -(2**24) < other < 2**24):
            second = other
        else:
            return general(input, other)
        result = _new(Tensor)
        result._bare = QUIET.copy().run(ufunc, first, second)
        return result

    return fast


def subscript(general: Function) -> Function:
    """For a position, or a slice without a step, of the first dimension. On any device."""

    @functools.wraps(general)
    def fast(input: Tensor, key: Any) -> Any:
        view = input._view
        shape, strides = view.shape, view.strides
        if not shape or input._node is not None or input._base is not None or active_observers:
            return general(input, key)
        if type(key) is slice and key.step is None:
            try:
                start, stop, _ = key.indices(shape[0])
            except TypeError:
                stop = start = 0
            if start >= stop:
                return general(input, key)
            shape = (stop - start,) + shape[1:]  # noqa: RUF005 - Quicker than unpacking.
        elif type(key) is int and 0 <= key < shape[0]:
            start, shape, strides = key, shape[1:], strides[1:]
        else:
            return general(input, key)
        part = _new(View)  # As `restride` would make it, without the cost of two calls.
        part.storage, part.dtype, part.cached = view.storage, view.dtype, None
        part.shape, part.strides = shape, strides
        part._offset = view.offset + start * view.strides[0]
        result = _new(Tensor)
        result._view = part
        result._base = input
        return result

    return fast

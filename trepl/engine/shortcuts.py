"""The commonest calls on small tensors, straight to NumPy: there, dispatch is nearly all the cost.

Each takes only what no rule can refuse and autograd need not hear of, and gives the very result of
the general way, to which it leaves all else.

A tensor's `_node` is its `_base` only when it has neither.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core.activity import watchers
from trepl.core.view import Storage, View
from trepl.cpu.arrays import PLAIN_TYPES, QUIET, Array
from trepl.engine.backends import CPU
from trepl.engine.tensor import Tensor

Function = Callable[..., Any]

_new = object.__new__
_add_up = np.add.reduce
_FLOAT64 = np.dtype(np.float64)


def _like(like: View, array: Array) -> Tensor:
    """`wrap(View(Storage(...), ...))`, without the cost of the three calls."""
    storage = _new(Storage)
    storage.backend = CPU
    storage.buffer = array
    storage.nbytes = array.nbytes
    storage.version = 0
    view = _new(View)
    view.storage = storage
    view.dtype = like.dtype
    view.shape = like.shape
    view.strides = like.strides
    view.offset = 0
    view.memo = view.plain_in = array
    tensor = _new(Tensor)
    tensor._view = view
    return tensor


def unary(ufunc: np.ufunc, general: Function) -> Function:
    @functools.wraps(general)
    def form(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and type(input := args[0]) is Tensor and not (kwargs or watchers):
            view = input._view
            if view.plain_in is view.storage.buffer and input._node is input._base:
                return _like(view, QUIET.copy().run(ufunc, view.memo))
        return general(*args, **kwargs)

    return form


def operator(ufunc: np.ufunc, general: Function) -> Function:
    @functools.wraps(general)
    def form(input: Tensor, other: Any) -> Any:
        view = input._view
        if view.plain_in is view.storage.buffer and input._node is input._base and not watchers:
            if type(other) is Tensor:
                second = other._view
                if (
                    second.plain_in is second.storage.buffer
                    and second.dtype is view.dtype
                    and second.shape == view.shape
                    and other._node is other._base
                ):
                    return _like(view, QUIET.copy().run(ufunc, view.memo, second.memo))
            elif type(other) is float or (type(other) is int and -(2**24) < other < 2**24):
                return _like(view, QUIET.copy().run(ufunc, view.memo, other))
        return general(input, other)

    return form


def total(general: Function) -> Function:
    scalars = {each: CPU.allocate((), each) for each in PLAIN_TYPES}

    @functools.wraps(general)
    def form(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and type(input := args[0]) is Tensor and not (kwargs or watchers):
            view = input._view
            if view.plain_in is view.storage.buffer and input._node is input._base:
                result = _like(scalars[view.dtype], QUIET.copy().run(_sum, view.memo))
                result._view.plain_in = False  # A ufunc would turn it into a number.
                return result
        return general(*args, **kwargs)

    return form


def _sum(array: Array) -> Array:
    return np.array(_add_up(array, None, _FLOAT64), array.dtype)


def subscript(general: Function) -> Function:
    """For a position, or a slice without a step, of the first dimension. On any device."""

    @functools.wraps(general)
    def form(input: Tensor, key: Any) -> Any:
        view = input._view
        shape, strides = view.shape, view.strides
        if not shape or input._node is not input._base or watchers:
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
        result = _new(Tensor)
        offset = view.offset + start * view.strides[0]
        result._view = View(view.storage, view.dtype, shape, strides, offset)
        result._base = input
        return result

    return form

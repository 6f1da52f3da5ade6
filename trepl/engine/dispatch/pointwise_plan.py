"""Planning a pointwise call: broadcasting, promotion, devices and overlap.

This is the job of PyTorch's TensorIterator.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from trepl.core import dtypes
from trepl.core.backend import Backend
from trepl.core.backend import Operand as Input
from trepl.core.codegen.formula import Formula
from trepl.core.dtypes import Kind, arithmetic_type, dtype
from trepl.core.errors import TensorTypeError
from trepl.core.strides import Shape
from trepl.core.view import View, read_element
from trepl.engine.autograd.recording import tracked
from trepl.engine.dispatch import writes
from trepl.engine.exchange import numpy_arrays
from trepl.engine.rules import checks, overlap, promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.rules.type_info import finfo
from trepl.engine.tensor import Tensor, primitives
from trepl.engine.tensor.backends import CPU, is_real
from trepl.engine.tensor.describe import arg_text

if TYPE_CHECKING:
    from trepl.engine.dispatch.pointwise import Pointwise

OUTSIDE = Formula("outside", lambda a, b, c: (a < b) | (a > c), "(a < b) | (a > c)", predicate=True)
_SIGNED_HOLDER = {
    dtypes.uint8: dtypes.int16,
    dtypes.uint16: dtypes.int64,
    dtypes.uint32: dtypes.int64,
}
# These give the same bits for a negative number as for the uint64 that it wraps round to.
_MODULAR = ("add", "sub", "mul", "addcmul", "bitwise_and", "bitwise_or", "bitwise_xor", "where")


class Plan:
    """A call that has passed its checks, ready for a back end."""

    __slots__ = (
        "backend",
        "compute",
        "formula",
        "inputs",
        "op",
        "operands",
        "result_type",
        "shape",
    )

    def __init__(self, op: Pointwise, operands: Sequence[Any]) -> None:
        self.op, self.operands, views = op, [*operands], []
        for position, each in enumerate(operands):
            if not isinstance(each, Tensor):
                each = self.operands[position] = _as_operand(each, op.operand_names[position])
            if isinstance(each, Tensor):
                views.append(each._view)
        self.backend, self.shape = self._device_and_shape(views)

        common = promotion.common_type(self.operands)
        if common._kind not in op.kinds:
            raise checks.wrong_kind(op.kinds, **self.named)
        if not common.is_floating_point and op.to_float:
            common = promotion.floating(common)
        if any(view.dtype._is_shell for view in views):
            self._adapt_to_shell_types(common)
        self.formula = op.formula if common.is_floating_point else op.integer
        self.result_type = common
        if self.formula.predicate:
            self.result_type = dtypes.bool
            common = self._comparison_type(common) if common._kind is Kind.INTEGER else common
        self.compute = arithmetic_type(common)
        if common in _SIGNED_HOLDER and any(map(_may_be_negative, self.operands)):
            self.compute = _SIGNED_HOLDER[common]  # Or -1 would be the greatest value.
        self.inputs = [*map(self._input, self.operands, op.operand_names, repeat(common))]
        if op.check is not None and 0 not in self.shape:
            op.check(self.compute, self.inputs, self.named)

    @property
    def named(self) -> dict[str, Operand]:
        return dict(zip(self.op.operand_names, self.operands, strict=False))

    @property
    def order(self) -> Shape | None:
        """The result is laid out like the first operand of its size."""
        if len(self.shape) > 1:
            for each in self.inputs:
                if isinstance(each, View) and each.shape == self.shape:
                    return primitives.order_of(each)
        return None

    def _device_and_shape(self, views: list[View]) -> tuple[Backend, Shape]:
        """As in PyTorch, a 0-d CPU tensor goes with any device. A tracer beats a real back end."""
        backend: Backend | None = None
        shape: Shape | None = ()
        for view in views:
            own = view.storage.backend
            if own is not backend and (view.shape or own is not CPU):
                if backend is not None and own.device != backend.device:
                    raise checks.device_mismatch(**self.named)
                if backend is None or not is_real(own):
                    backend = own
            if shape is not None and view.shape != shape:
                shape = checks.broadcast((shape, view.shape)) if shape else view.shape
        if shape is None:
            raise checks.size_mismatch(**self.named)
        return backend or CPU, shape

    def _adapt_to_shell_types(self, common: dtype) -> None:
        """They do not promote. So a 0-d tensor of another dtype counts as its number."""
        if common.is_floating_point and not common._is_shell:
            return
        for position, (name, each) in enumerate(self.named.items()):
            if isinstance(each, Tensor):
                if each.dtype in (common, dtypes.bool):
                    continue
                if each.ndim or tracked(each):
                    dtypes.promote_types(common, each.dtype)  # This raises.
                each = self.operands[position] = read_element(each._view, may_vary=True)
            is_modular = self.op.formula.predicate or self.op.name in _MODULAR
            if common is dtypes.uint64 and not is_modular and each < 0:
                raise promotion.does_not_fit(common, name, each)

    def _comparison_type(self, common: dtype) -> dtype:
        """Wide enough to give the true answer: as uint8, 256 would be 0."""
        low, high = dtypes.integer_range(common)
        for position, each in enumerate(self.operands):
            if isinstance(each, Tensor):
                if not common._is_shell:
                    common = dtypes.promote_types(common, each._view.dtype)
            elif not low <= each <= high:
                if common._is_shell or not -(2**63) <= each < 2**63:
                    self.operands[position] = math.inf if each > 0 else -math.inf
                    return dtypes.float64
                common = dtypes.int64
        return common

    def _input(self, operand: Operand, name: str, common: dtype) -> Input:
        # A narrow float is compared with what the other side would be if stored beside it.
        rounds = self.formula.predicate and common.is_floating_point and common.itemsize < 4
        if isinstance(operand, Tensor):
            view = operand._view
            own = view.storage.backend
            if own is self.backend or own.device == self.backend.device:
                if view.dtype is common:
                    return view
                if not view.shape and common._kind is Kind.INTEGER:
                    _check_fits(operand, common, name)
                return primitives.converted(view, common) if rounds else view
            operand = read_element(view, may_vary=True)
        value = promotion.as_operand(operand, common, name)
        if rounds and (not common._is_shell or finfo(common).min <= value <= finfo(common).max):
            value = read_element(primitives.full((), value, common, CPU), may_vary=True)
        return operand if common in _SIGNED_HOLDER else value

    def inputs_for(self, target: Tensor, name: str) -> list[Input]:
        """The inputs, safe to read while `target` is written."""
        out = target._view
        if out.storage.backend is not self.backend:
            raise checks.device_mismatch(**{**self.named, name: target})
        writes.check_castable(self.result_type, target, name)
        return [
            overlap.copy_if_overlapping(out, each, elementwise=True)
            if isinstance(each, View)
            else each
            for each in self.inputs
        ]


def _as_operand(value: Any, name: str) -> Operand:
    if type(value) in (float, int):
        return value  # type: ignore[no-any-return]
    if isinstance(value, np.ndarray):
        return numpy_arrays.share_or_copy(value)
    if not isinstance(value, int | float | complex | np.generic):
        raise TensorTypeError(f"expected a tensor or a number: {arg_text(**{name: value})}")
    return promotion.number(value, name)


def _may_be_negative(operand: Operand) -> bool:
    return operand._view.dtype.is_signed if isinstance(operand, Tensor) else operand < 0


def _check_fits(operand: Tensor, common: dtype, name: str) -> None:
    """A 0-d tensor does not widen the result, so its value could wrap round unseen."""
    if operand.dtype is not dtypes.bool and not dtypes.promotes_to(operand.dtype, common):
        bounds = promotion.lowest_accepted(common), dtypes.integer_range(common)[1]
        if primitives.holds_anywhere(OUTSIDE, dtypes.int64, operand._view, *bounds):
            raise promotion.does_not_fit(common, name, operand.item())

"""The tracing back end of `torch.fuse`: it records each `map`, to run them all as one formula.

Operations reach it through their usual checks, so their errors are the usual ones. The buffer of a
traced storage is a `_Step` until its values are computed, and then a `_Realized`.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, NoReturn, TypeGuard, cast

from trepl.core import dtypes
from trepl.core.backend import Backend, Operand
from trepl.core.codegen.formula import COPY, OPERAND_NAMES, Formula
from trepl.core.codegen.fusion import FusedOp, fuse_formulas
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.core.errors import TensorError
from trepl.core.process.lazy import interned
from trepl.core.strides import Shape, broadcast_strides, contiguous_strides, same_strides
from trepl.core.view import Storage, View

_MAX_STEPS = 128


def unfusable(reason: str) -> TensorError:
    return TensorError(f"cannot be fused: {reason}")


class _Realized(NamedTuple):
    """Values in real memory."""

    storage: Storage
    is_argument: bool = False
    is_reduced: bool = False


class _Source:
    """A real view or a number that a step reads."""

    __slots__ = ("operand", "version")

    def __init__(self, operand: Operand) -> None:
        self.operand = operand
        self.version = operand.storage.version if isinstance(operand, View) else 0

    def read(self) -> Operand:
        if isinstance(self.operand, View) and self.operand.storage.version != self.version:
            raise unfusable("a tensor was changed in place after an operation had read it")
        return self.operand


class _Step:
    """A pending `map`, with all the steps and sources behind it, each once and in order."""

    __slots__ = ("compute", "formula", "kernel_type", "operands", "out", "sources", "steps")

    def __init__(
        self, formula: Formula, compute: dtype, out: View, operands: list[_Step | _Source]
    ) -> None:
        self.formula, self.compute, self.operands = formula, compute, operands
        self.out = out.dtype, out.shape, out.strides
        self.kernel_type = compute
        self.steps: dict[_Step, None] = {}
        self.sources: dict[_Source, None] = {}
        for each in operands:
            if isinstance(each, _Step):
                self.steps |= each.steps
                self.steps[each] = None
                self.sources |= each.sources
                if each.kernel_type is not dtypes.bool:
                    self.kernel_type = each.kernel_type
            else:
                self.sources[each] = None

    def compiled(self) -> tuple[Formula, dtype, list[Operand]]:
        """The formula, compute dtype and inputs of the single `map` that runs the whole chain."""
        steps = [*self.steps, self]
        positions = {each: position for position, each in enumerate([*self.sources, *steps])}
        ops = []
        for step in steps:
            reads = tuple([positions[each] for each in step.operands])
            ops.append(FusedOp(step.formula, step.compute, step.out[0], reads))
        formula = fuse_formulas(tuple(ops), len(self.sources), self.kernel_type)
        return formula, self.kernel_type, [source.read() for source in self.sources]


class Tracer:
    def __init__(self, real: Backend) -> None:
        self.real = real
        self.device = real.device
        self.emulated = real.emulated

    def trace(self, view: View) -> View:
        """A view of the real back end as a traced one, which may be read but not written."""
        storage = Storage(cast(Backend, self), _Realized(view.storage, True), view.storage.nbytes)
        return View(storage, view.dtype, view.shape, view.strides, view.offset)

    def realize(self, view: View) -> View:
        """A traced view as a real one, with its values computed."""
        buffer = view.storage.buffer
        if not isinstance(buffer, _Realized):
            whole = self.real.allocate((view.storage.nbytes // view.dtype.itemsize,), view.dtype)
            if buffer is not None:
                formula, compute, inputs = buffer.compiled()
                self.real.map(formula, compute, View(whole.storage, *buffer.out), inputs)
            buffer = view.storage.buffer = _Realized(whole.storage)
        return View(buffer.storage, view.dtype, view.shape, view.strides, view.offset)

    def allocate(self, shape: Shape, dtype: dtype) -> View:
        storage = Storage(cast(Backend, self), None, prod(shape) * dtype.itemsize)
        return View(storage, dtype, shape, contiguous_strides(shape))

    def buffer_address(self, buffer: object) -> int:
        return 0

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        before = out.storage.buffer
        if isinstance(before, _Realized) and before.is_argument:
            raise unfusable("it changes an argument in place")
        if out.numel * out.dtype.itemsize != out.storage.nbytes:
            raise unfusable("it writes to a part of a tensor")
        follows_reduction = any(self._owns(each) and _is_reduced(each) for each in inputs)
        out.storage.buffer = self._step(formula, compute, out, inputs)
        if follows_reduction:  # Such as the division in a mean: too small to be worth deferring.
            out.storage.buffer = _Realized(self.realize(out).storage, is_reduced=True)

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        """A check of values cannot wait for the kernel, so it has a pass of its own."""
        return self.real.any(formula, compute, self._realized(inputs))

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        step = self._step(COPY, arithmetic_type(source.dtype), source, (source,))
        formula, compute, inputs = step.compiled()
        total = self.real.allocate(out.shape, out.dtype)
        self.real.map_reduce(formula, compute, combine, total, source.shape, inputs)
        out.storage.buffer = _Realized(total.storage, is_reduced=True)

    def download(self, source: View) -> NoReturn:
        raise unfusable("values exist only after the function, and only for what it returns")

    def __getattr__(self, primitive: str) -> NoReturn:
        raise unfusable("it is neither pointwise nor a sum, mean, product, maximum or minimum")

    def _owns(self, operand: Operand) -> TypeGuard[View]:
        return isinstance(operand, View) and operand.storage.backend is cast(Backend, self)

    def _realized(self, inputs: Sequence[Operand]) -> list[Operand]:
        return [self.realize(each) if self._owns(each) else each for each in inputs]

    def _step(
        self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]
    ) -> _Step:
        step = _Step(formula, compute, out, [self._read(each, out) for each in inputs])
        types = {each.kernel_type for each in step.operands if isinstance(each, _Step)} | {compute}
        fits = len(step.sources) <= len(OPERAND_NAMES) and len(step.steps) < _MAX_STEPS
        if fits and len(types - {dtypes.bool}) <= 1:
            return step
        # A kernel has one arithmetic type and few operands, so compute the pending steps now.
        return _Step(formula, compute, out, [_Source(each) for each in self._realized(inputs)])

    def _read(self, operand: Operand, out: View) -> _Step | _Source:
        if not self._owns(operand):
            return _Source(operand)
        buffer = operand.storage.buffer
        # Reading a result's bits as another dtype, as a float8's cast does, needs them in memory.
        if isinstance(buffer, _Step) and buffer.out[0] is operand.dtype:
            if not _matches_broadcast(operand, *buffer.out[1:]):
                raise unfusable("it reads a slice, transpose or reshape of an earlier result")
            return buffer
        if _is_reduced(operand) and out.numel > operand.numel:
            raise unfusable("it spreads a reduction's result, and a reduction must come last")
        return _Source(self.realize(operand))


def _is_reduced(view: View) -> bool:
    return isinstance(view.storage.buffer, _Realized) and view.storage.buffer.is_reduced


def _matches_broadcast(view: View, shape: Shape, strides: Shape) -> bool:
    """Whether `view` shows the elements of that layout where broadcasting would put them."""
    if view.offset or len(view.shape) < len(shape):
        return False
    if view.shape == shape and view.strides == strides:
        return True
    sizes = zip(reversed(shape), reversed(view.shape), strict=False)
    fits = all(own in (1, size) for own, size in sizes)
    expected = broadcast_strides(shape, strides, view.shape)
    return fits and same_strides(view.shape, view.strides, expected)


tracer_for = interned(Tracer)

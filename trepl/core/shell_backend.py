"""The primitives for the shell dtypes, written once in terms of any device's back end.

Note [shell dtypes]. uint16, uint32, uint64 and the float8 types have no kernels of their own. A
back end may allocate, upload and download them, but computes only on their bits, as the integer
dtype of the same size. `primitives.backend_of` sends every call that involves one here. What this
class does not define is refused, so that a new primitive or formula cannot take bits for values.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes, replay
from trepl.core.backend import Backend, Distribution, Operand, Scalar
from trepl.core.codegen import float8, unsigned
from trepl.core.codegen.csource import INT_OF_SIZE
from trepl.core.codegen.formula import COPY, MAXIMUM, MINIMUM, Formula, formula_of
from trepl.core.dtypes import (
    FLOAT8_TYPES,
    WIDE_UNSIGNED,
    arithmetic_type,
    dtype,
    float32,
    float64,
    int32,
    int64,
    uint64,
)
from trepl.core.process.lazy import interned
from trepl.core.strides import Shape, distinct_shape
from trepl.core.view import View

# The formulas that float8 takes, apart from predicates. They give one of their operands, or its
# magnitude, so nothing is rounded.
_EXACT = ("where", "masked_fill", "abs")

_AND = Formula("and", np.bitwise_and, "a & b")
_XOR = Formula("xor", np.bitwise_xor, "a ^ b")
# From uint64 to a float. Halving keeps the last bit, so that the float is rounded only once.
_HALVE_IF_HUGE = formula_of("halve", lambda a, b: np.where(a < 0, a >> 1 & b | a & 1, a))
_DOUBLE_IF_HUGE = formula_of("double", lambda a, b: np.where(a < 0, b + b, b))


def _bits(view: View) -> View:
    return View(
        view.storage, INT_OF_SIZE[view.dtype.itemsize], view.shape, view.strides, view.offset
    )


def _native(view: View) -> View:
    """The view as a back end may see it."""
    return _bits(view) if view.dtype._is_shell else view


def _signed(value: int, bits: int) -> int:
    return value - (1 << bits) if value >> bits - 1 > 0 else value


def _refuse_float8(*operands: Operand) -> None:
    for each in operands:
        if isinstance(each, View) and each.dtype in FLOAT8_TYPES:
            raise dtypes.unsupported(each.dtype)


class ShellBackend:
    """See `core.backend.Backend` for what each primitive means."""

    def __init__(self, real: Backend) -> None:
        self.real = real
        self.device = real.device

    def __getattr__(self, primitive: str) -> Callable[..., NoReturn]:
        def refuse(*arguments: Any) -> NoReturn:
            flat = [x for each in arguments for x in (each if isinstance(each, tuple) else [each])]
            views = [each for each in flat if isinstance(each, View) and each.dtype._is_shell]
            raise dtypes.unsupported(views[0].dtype)

        return refuse

    def download(self, source: View) -> NDArray[Any]:
        return self.real.download(_native(source)).view(source.dtype._numpy)

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        if formula is COPY:
            (source,) = inputs
            self._cast(out, source if isinstance(source, View) else self._number(source, compute))
            return
        formula, wide, inputs = self._lowered(formula, compute, inputs)
        result = dtypes.bool if formula.predicate else wide if compute in FLOAT8_TYPES else compute
        if result is out.dtype or not (result._is_shell or out.dtype._is_shell):
            self.real.map(formula, wide, _native(out), inputs)
        else:
            values = self.real.allocate(out.shape, result)
            self.real.map(formula, wide, _native(values), inputs)
            self._cast(out, values)

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        return self.real.any(*self._lowered(formula, compute, inputs))

    def map_reduce(
        self,
        formula: Formula,
        compute: dtype,
        combine: Formula,
        out: View,
        shape: Shape,
        inputs: Sequence[Operand],
    ) -> None:
        values = self.real.allocate(shape, dtypes.bool if formula.predicate else compute)
        self.map(formula, compute, values, inputs)
        self.reduce(combine, out, values)

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        self._combine(combine, out, source, lambda *views: self.real.reduce(combine, *views))

    def scan(self, combine: Formula, out: View, source: View, dim: int) -> None:
        def run(totals: View, terms: View) -> None:
            self.real.scan(combine, totals, terms, dim)

        self._combine(combine, out, source, run)

    def arg_reduce(
        self, combine: Formula, values: View, indices: View, source: View, dim: int
    ) -> None:
        def run(out: View, keys: View) -> None:
            self.real.arg_reduce(combine, out, indices, keys, dim)

        self._in_order(values, source, run)

    def sort(self, values: View, indices: View, source: View, dim: int, descending: bool) -> None:
        def run(out: View, keys: View) -> None:
            self.real.sort(out, indices, keys, dim, descending)

        self._in_order(values, source, run)

    def contract(self, out: View, left: View, right: View, batch: int, rows: int) -> None:
        _refuse_float8(out)
        self.real.contract(_bits(out), _bits(left), _bits(right), batch, rows)

    def gather(self, out: View, source: View, dim: int, index: View) -> None:
        self.real.gather(_native(out), _native(source), dim, index)

    def scatter(
        self, combine: Formula | None, out: View, dim: int, index: View, source: View
    ) -> None:
        if combine is not None and (out.dtype.is_floating_point or combine in (MAXIMUM, MINIMUM)):
            raise dtypes.unsupported(out.dtype)
        self.real.scatter(combine, _native(out), dim, index, _native(source))

    def random(
        self, distribution: Distribution, out: View, a: Scalar, b: Scalar, stream: Any
    ) -> None:
        _refuse_float8(out)
        # Bounds beyond int64 are drawn that much lower.
        shift = -(2**63) if b > 2**63 and b - a < 2**64 else 0
        draws = self.real.allocate(out.shape, int64)
        self.real.random("integer", draws, a + shift, b + shift, stream)
        self.real.map(_XOR, int64, _bits(out), (draws, shift))

    def _lowered(
        self, formula: Formula, compute: dtype, inputs: Sequence[Operand]
    ) -> tuple[Formula, dtype, list[Operand]]:
        """The same call, with no shell dtype in it."""
        if compute in FLOAT8_TYPES:
            if not (formula.predicate or formula.name in _EXACT):
                raise dtypes.unsupported(compute)
            compute = float32
        if compute._kind is not dtypes.Kind.INTEGER:
            return formula, compute, [self._readable(each, compute) for each in inputs]
        _refuse_float8(*inputs)
        sources = tuple([each.dtype if isinstance(each, View) else None for each in inputs])
        if compute is uint64:
            formula = unsigned.in_uint64(formula)
        elif uint64 in sources:
            raise dtypes.unsupported(uint64)
        operands = [
            _native(each) if isinstance(each, View) else replay.apply(_signed, each, 64)
            for each in inputs
        ]
        return unsigned.zero_extended(formula, sources), int64, operands

    def _readable(self, operand: Operand, compute: dtype) -> Operand:
        if isinstance(operand, View) and operand.dtype._is_shell:
            return self._converted(operand, compute)
        return operand

    def _combine(
        self, combine: Formula, out: View, source: View, run: Callable[[View, View], None]
    ) -> None:
        """Sums and products wrap round alike with a sign and without."""
        _refuse_float8(out, source)
        source = self._converted(source, out.dtype)
        if out.dtype._is_shell and combine in (MAXIMUM, MINIMUM):
            self._in_order(out, source, run)
        else:
            run(_native(out), _native(source))

    def _in_order(self, out: View, source: View, run: Callable[[View, View], None]) -> None:
        """With the top bit flipped, unsigned numbers are in the order of signed ones."""
        _refuse_float8(source)
        picked = _bits(out)
        top_bit = dtypes.integer_range(picked.dtype)[0]
        run(picked, self._mapped(_XOR, picked.dtype, _bits(source), top_bit))
        self.real.map(_XOR, picked.dtype, picked, (picked, top_bit))

    def _mapped(self, formula: Formula, compute: dtype, source: View, *numbers: Scalar) -> View:
        out = self.real.allocate(source.shape, compute)
        self.real.map(formula, compute, out, (source, *numbers))
        return out

    def _number(self, value: Scalar, compute: dtype) -> View:
        view = self.real.allocate((), float32 if compute in FLOAT8_TYPES else compute)
        if compute in WIDE_UNSIGNED:
            value = replay.apply(_signed, value, 8 * compute.itemsize)
        self.real.map(COPY, _native(view).dtype, _native(view), (value,))
        return view

    def _converted(self, source: View, element: dtype) -> View:
        if source.dtype is element:
            return source
        distinct = source.restride(distinct_shape(source.shape, source.strides), source.strides)
        out = self.real.allocate(distinct.shape, element)
        self._cast(out, distinct)
        return out.broadcast_to(source.shape)

    def _cast(self, out: View, source: View) -> None:
        old, new, run = source.dtype, out.dtype, self.real.map
        if old is new:
            run(COPY, _bits(out).dtype, _bits(out), (_bits(source),))
        elif old in FLOAT8_TYPES and new is float32:
            run(float8.decoder(old), int32, _bits(out), (_bits(source),))
        elif old is float32 and new in FLOAT8_TYPES:
            run(float8.encoder(new), int32, _bits(out), (_bits(source),))
        elif old in FLOAT8_TYPES or new in FLOAT8_TYPES:
            self._cast(out, self._converted(source, float32))
        elif old is uint64 and new.is_floating_point:
            halved = self._mapped(_HALVE_IF_HUGE, int64, _bits(source), 2**63 - 1)
            run(_DOUBLE_IF_HUGE, arithmetic_type(new), out, (_bits(source), halved))
        elif old in (dtypes.uint16, dtypes.uint32):
            run(_AND, int64, _native(out), (_bits(source), dtypes.integer_range(old)[1]))
        elif old.is_floating_point and new is uint64:
            run(unsigned.FLOAT_TO_UINT64, float64, _bits(out), (source,))
        elif old.is_floating_point and new is dtypes.uint32:
            self._cast(out, self._converted(source, int64))
        else:
            run(COPY, arithmetic_type(_native(source).dtype), _native(out), (_native(source),))


shell_backend = cast(Callable[[Backend], Backend], interned(ShellBackend))

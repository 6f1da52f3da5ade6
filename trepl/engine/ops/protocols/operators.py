"""Python's operators: `a + b`, `a += b`, `a @ b`, `a == b`, `-a`..."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core.errors import TensorError, errors_from
from trepl.core.process.real_pytorch import refuse_pytorch_objects
from trepl.engine.dispatch.registry import (
    FUNCTIONS,
    Function,
    Replay,
    make_operation,
    publish_method,
    replayed,
)
from trepl.engine.observers import active_observers, observed
from trepl.engine.ops.creation.factories import as_tensor
from trepl.engine.ops.linalg.products import matmul
from trepl.engine.ops.pointwise import arithmetic, logical
from trepl.engine.ops.pointwise.comparison import EQ, GE, GT, LE, LT, NE
from trepl.engine.rules import promotion
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.methods import TensorMethods
from trepl.engine.tensor.torch_function import (
    NoImplementationError,
    handle_torch_function,
    has_torch_function,
    inert_types,
    is_overriding,
    open_modes,
)

_OPERANDS = (Tensor, int, float, complex, np.generic, np.ndarray)
_NUMPY_NUMBERS = (np.float32, np.float64, np.int32, np.int64)
# As in PyTorch, a `__torch_function__` sees these as the methods that they stand for.
_OFFERED_AS_METHODS = frozenset("""
    add radd iadd sub isub mul rmul imul truediv itruediv ifloordiv mod imod matmul rand ror rxor
    ne lt le gt ge
""".split())  # fmt: skip # noqa: SIM905


def _offer(dunder: str, name: str, input: Tensor, other: object) -> Any:
    is_method = dunder.strip("_") in _OFFERED_AS_METHODS and not isinstance(other, np.ndarray)
    func = getattr(Tensor, name if is_method else dunder)
    try:
        return handle_torch_function(func, (input, other), input, other)
    except NoImplementationError:
        return NotImplemented


def _define_operator(
    dunder: str, name: str, compute: Callable[..., Tensor], reflected: bool = False
) -> None:
    def operator(input: Tensor, other: Operand) -> Tensor:
        if (
            (open_modes or type(input) not in inert_types or type(other) not in inert_types)
            and (isinstance(other, _OPERANDS) or is_overriding(type(other)))
            and has_torch_function((input, other))
        ):
            return _offer(dunder, name, input, other)  # type: ignore[no-any-return]
        if isinstance(other, _NUMPY_NUMBERS):  # They have no key, and the same number does.
            return form(input, promotion.number(other, "other"))  # type: ignore[no-any-return]
        if not isinstance(other, _OPERANDS):
            with errors_from(name):  # Or `==` would fall back on identity, and say False.
                refuse_pytorch_objects(other=other)
            return NotImplemented
        try:
            if active_observers:
                return observed(name, compute, (other, input) if reflected else (input, other), {})  # type: ignore[no-any-return]
            return compute(other, input) if reflected else compute(input, other)
        except TensorError as error:
            error._set_operation(name)
            raise

    operator.__name__ = operator.__qualname__ = name
    operator.__doc__ = f"See `{name}`."
    form = publish_method([dunder], replayed(operator, Replay.NUMBERS_VARY))


def _matmul(*factors: Any) -> Tensor:
    return matmul(*(as_tensor(each) if isinstance(each, np.ndarray) else each for each in factors))


def _define_arithmetic(dunder: str, name: str, compute: Function | None = None) -> None:
    _define_operator(f"__{dunder}__", name, compute or FUNCTIONS[name])
    _define_operator(f"__r{dunder}__", name, compute or FUNCTIONS[name], reflected=True)
    if in_place := getattr(Tensor, f"{name}_", None):
        _define_operator(f"__i{dunder}__", f"{name}_", in_place)


_define_arithmetic("add", "add", arithmetic.ADD)
_define_arithmetic("sub", "sub")
_define_arithmetic("mul", "mul", arithmetic.MUL)
_define_arithmetic("truediv", "div", arithmetic.DIV)
_define_arithmetic("floordiv", "floor_divide", arithmetic.FLOOR_DIVIDE)
_define_arithmetic("mod", "remainder", arithmetic.REMAINDER)
_define_arithmetic("pow", "pow")
_define_arithmetic("matmul", "matmul", _matmul)
_define_arithmetic("and", "bitwise_and", logical.AND)
_define_arithmetic("or", "bitwise_or", logical.OR)
_define_arithmetic("xor", "bitwise_xor", logical.XOR)
_define_arithmetic("lshift", "bitwise_left_shift", logical.LEFT_SHIFT)
_define_arithmetic("rshift", "bitwise_right_shift", logical.RIGHT_SHIFT)

for _relation in (EQ, NE, LT, LE, GT, GE):
    _define_operator(f"__{_relation.name}__", _relation.name, _relation)

for _dunder, _name in {"neg": "neg", "pos": "positive", "abs": "abs"}.items():
    setattr(TensorMethods, f"__{_dunder}__", getattr(TensorMethods, _name))
publish_method(["__invert__"], make_operation("bitwise_not", FUNCTIONS["bitwise_not"]))

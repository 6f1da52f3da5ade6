"""The assertions that PyTorch's compiler can trace, which libraries use in place of `assert`."""

from collections.abc import Callable

from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor

_Message = Callable[[], object] | None


def _assert(condition: object, message: object) -> None:
    if not condition:
        raise AssertionError(message)


def _check_with(error_type: type[Exception], cond: object, message: _Message) -> None:
    if not cond:
        raise error_type(str(message()) if message else "a condition that was checked is false")


def _check(cond: object, message: _Message = None) -> None:
    _check_with(RuntimeError, cond, message)


def _check_index(cond: object, message: _Message = None) -> None:
    _check_with(IndexError, cond, message)


def _check_value(cond: object, message: _Message = None) -> None:
    _check_with(ValueError, cond, message)


def _check_tensor_all_with(
    error_type: type[Exception], cond: Tensor, message: _Message = None
) -> None:
    _check_with(error_type, checks.all_true(cond), message)


def _check_tensor_all(cond: Tensor, message: _Message = None) -> None:
    _check_tensor_all_with(RuntimeError, cond, message)


def _assert_async(input: Tensor, assert_msg: str = "the tensor is zero") -> None:
    _check_tensor_all(input, lambda: assert_msg)

"""The errors of tensor operations. Each message reads `op: rule broken: arguments at fault`."""

from typing import Any, Literal, NamedTuple, Self

Need = Literal["size", "device", "dtype", "boolean", "integer", "floating-point"]


class Mismatch(NamedTuple):
    """The property that these arguments lacked or disagreed in, for a traceback's hint."""

    need: Need
    arguments: dict[str, Any]


class TensorError(RuntimeError):
    """An operation was refused.

    Checks give the rule and the arguments. The operation's name is added on the way out, by each
    public operation in turn, so the outermost, which the user called, is the one that is shown.
    """

    _operation = ""
    _mismatch: Mismatch | None = None

    def __init__(self, reason: str, operation: str | None = None) -> None:
        super().__init__(reason)
        self._reason = reason
        if operation:
            self._set_operation(operation)

    def _set_operation(self, operation: str) -> None:
        self._operation = operation
        self.args = (f"{operation}: {self._reason}",)

    def _with_mismatch(self, need: Need, arguments: dict[str, Any]) -> Self:
        self._mismatch = Mismatch(need, arguments)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Without `_mismatch`, which holds tensors."""
        return type(self), self.args, vars(self) | {"_mismatch": None}


class SizeError(TensorError, ValueError):
    """Sizes do not fit each other, or pass a limit."""


class TensorTypeError(TensorError, TypeError):
    """An argument has the wrong type, dtype or device."""


class TensorIndexError(TensorError, IndexError):
    """An index or a dimension is out of range or of the wrong kind."""


class TensorValueError(TensorError, ValueError):
    """An argument has a value that the operation cannot take."""


class OutOfMemoryError(TensorError, MemoryError):
    """A device has no room for a tensor."""


class DeviceError(TensorError):
    """A device is missing, switched off, or reported a fault."""


class NoValuesError(TensorError, NotImplementedError):
    """An operation needs the values of a tensor on the meta device."""


class NonFiniteError(TensorError, FloatingPointError):
    """An operation made a NaN or an infinity while `trepl.debug.nan` was on."""


class VerificationError(TensorError):
    """A GPU and the CPU gave different answers while `trepl.debug.verify` was on."""


class errors_from:
    """A `with` block that prefixes each TensorError's message with `operation`."""

    def __init__(self, operation: str) -> None:
        self._operation = operation

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, TensorError):
            error._set_operation(self._operation)


def refusal_text(path: str, reason: str) -> str:
    """The message for a part of PyTorch that trepl refuses."""
    return f"{path}: {reason}; `trepl --pytorch` runs a program on PyTorch"

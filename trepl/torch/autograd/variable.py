"""The wrapper of early PyTorch. Every tensor is one now."""

from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.rules.checks import require
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text


class _VariableType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """A new leaf on the memory of `data`."""

    def __new__(  # type: ignore[misc]
        cls, data: Tensor | None = None, requires_grad: bool = False, volatile: bool = False
    ) -> Tensor:
        with errors_from("Variable"):
            require(not volatile, "use torch.no_grad() instead", volatile=volatile)
            if not isinstance(data, Tensor | None):
                raise TensorTypeError(f"expected a tensor: {arg_text(data=data)}")
            return (Tensor() if data is None else data).detach().requires_grad_(requires_grad)

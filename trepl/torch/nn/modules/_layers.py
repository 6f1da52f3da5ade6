"""What the built-in layers share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.exchange.foreign import adopt
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.parameter import Parameter


def blamed(module: object) -> errors_from:
    """A block whose errors carry the name of the module's class."""
    return errors_from(type(module).__name__)


def as_tensor(module: object, /, **argument: object) -> Tensor:
    """The argument of a layer that looks at it before any operation has checked it."""
    (value,) = argument.values()
    if not isinstance(value, Tensor) and not isinstance(value := adopt(value), Tensor):
        raise TensorTypeError(f"expected a tensor: {arg_text(**argument)}", type(module).__name__)
    return value


def settings(module: object, *names: str) -> str:
    """`name=value, ...`, for `extra_repr`."""
    return ", ".join(f"{name}={getattr(module, name)}" for name in names)


def changed_settings(module: object, **defaults: object) -> list[str]:
    """`name=value` for each setting that is not at its default."""
    return [
        settings(module, name) for name, usual in defaults.items() if getattr(module, name) != usual
    ]


def repeated(value: Any, count: int) -> tuple[Any, ...]:
    """One value for each of `count` places, unless several are given."""
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


def parameter_if(wanted: object, values: Tensor) -> Parameter | None:
    return Parameter(values) if wanted else None

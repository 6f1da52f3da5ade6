"""Helpers for writing layers. Programs import `_pair` and the like from here, as in PyTorch."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.parameter import Parameter

__getattr__ = module_getattr(__name__)


def as_tuple(value: Any, count: int) -> tuple[Any, ...]:
    """An iterable as a tuple, or else the value `count` times."""
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


def _ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return functools.partial(as_tuple, count=n)


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))


def layer_errors(module: object) -> errors_from:
    """A block whose errors carry the name of the module's class."""
    return errors_from(type(module).__name__)


def as_tensor(module: object, /, **argument: object) -> Tensor:
    """Check a layer's argument, for layers that read it before any operation has checked it."""
    (value,) = argument.values()
    if not isinstance(value, Tensor):
        raise TensorTypeError(f"expected a tensor: {arg_text(**argument)}", type(module).__name__)
    return value


def format_attrs(module: object, *names: str) -> str:
    """`name=value, ...`, for `extra_repr`."""
    return ", ".join(f"{name}={getattr(module, name)}" for name in names)


def non_default_attrs(module: object, **defaults: object) -> list[str]:
    """`name=value` for each attribute that is not at its default."""
    return [
        format_attrs(module, name)
        for name, default in defaults.items()
        if getattr(module, name) != default
    ]


def parameter_if(wanted: object, values: Tensor) -> Parameter | None:
    return Parameter(values) if wanted else None


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    """Remove a wrapper's prefix, such as "module.", from the keys that have it."""
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)
    versions = getattr(state_dict, "_metadata", {})  # Its keys are modules' paths, without a dot.
    for path in [path for path in versions if f"{path}.".startswith(prefix)]:
        versions[path[len(prefix) :]] = versions.pop(path)

"""Overriding operations with `__torch_function__`: for a class, or in a `with` block."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from trepl.engine.tensor import Tensor, torch_function
from trepl.engine.tensor.tensor import get_default_nowrap_functions
from trepl.engine.tensor.torch_function import Function, handle_torch_function, has_torch_function
from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "BaseTorchFunctionMode",
    "TorchFunctionMode",
    "get_default_nowrap_functions",
    "handle_torch_function",
    "has_torch_function",
    "has_torch_function_unary",
    "has_torch_function_variadic",
    "is_tensor_like",
    "is_tensor_method_or_property",
    "resolve_name",
    "wrap_torch_function",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

# Of the modules that share a function, the last names it.
_MODULES = (".special", ".linalg", "", ".nn.functional", ".nn.init")


class TorchFunctionMode:
    """In its `with` block, each operation of this thread goes to its `__torch_function__`.

    The calls which that makes go to the enclosing mode, if there is one.
    """

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    def __enter__(self) -> Self:
        torch_function.push_mode(self)
        return self

    def __exit__(self, *error: object) -> None:
        torch_function.pop_mode()


class BaseTorchFunctionMode(TorchFunctionMode):
    """A mode that changes nothing."""

    def __torch_function__(
        self,
        func: Function,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        return func(*args, **kwargs or {})


def has_torch_function_variadic(*relevant_args: object) -> bool:
    """`has_torch_function` of the arguments."""
    return has_torch_function(relevant_args)


def has_torch_function_unary(relevant_arg: object, /) -> bool:
    """`has_torch_function` of one value."""
    return has_torch_function((relevant_arg,))


def is_tensor_like(inp: object) -> bool:
    """Whether it has a `__torch_function__`, as every tensor does."""
    return hasattr(inp, "__torch_function__")


def wrap_torch_function(dispatcher: Callable[..., Iterable[Any]]) -> Callable[[Function], Function]:
    """Let a function be overridden by the arguments that `dispatcher` picks from each call."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def overridable(*args: Any, **kwargs: Any) -> Any:
            relevant = tuple(dispatcher(*args, **kwargs))
            if has_torch_function(relevant):
                return handle_torch_function(overridable, relevant, *args, **kwargs)
            return function(*args, **kwargs)

        return overridable

    return decorate


def _named_functions(path: str, owner: object) -> Iterator[tuple[Function, str]]:
    for name in dir(owner):
        member = getattr(owner, name)
        if hasattr(member, "__set__"):
            yield member.__get__, f"{path}.{name}.__get__"
            yield member.__set__, f"{path}.{name}.__set__"
        elif callable(member):
            yield member, f"{path}.{name}"


@functools.cache
def _names() -> dict[Function, str]:
    owners = {f"torch{each}": importlib.import_module(f"trepl{each}") for each in _MODULES}
    names: dict[Function, str] = {}
    for path, owner in {**owners, "torch.Tensor": Tensor}.items():
        for function, name in _named_functions(path, owner):
            if function not in names or name == f"{path}.{getattr(function, '__name__', '')}":
                names[function] = name  # Its own name comes before an alias.
    return names


def resolve_name(f: Function) -> str | None:
    """The path of a handler's `func`, such as "torch.Tensor.add". None if it is not trepl's."""
    return _names().get(f)


def is_tensor_method_or_property(func: Function) -> bool:
    """Whether a handler's `func` belongs to `Tensor`."""
    return (resolve_name(func) or "").startswith("torch.Tensor.")

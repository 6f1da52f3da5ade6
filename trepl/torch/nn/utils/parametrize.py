"""Parametrisations: a module's tensors that are computed from others each time they are read."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from trepl.core.errors import TensorError, TensorValueError, errors_from
from trepl.core.process.lazy import interned
from trepl.engine.autograd.grad_mode import no_grad
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules.container import ModuleDict, ModuleList
from trepl.torch.nn.modules.module import Module, ModuleT
from trepl.torch.nn.parameter import Parameter

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
    "type_before_parametrizations",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_cache: ContextVar[dict[Module, Tensor]] = ContextVar("parametrised tensors")


def _register(module: Module, name: str, tensor: Tensor) -> None:
    if isinstance(tensor, Parameter):
        module.register_parameter(name, tensor)
    else:
        module.register_buffer(name, tensor)


def _check_size_and_dtype(before: Tensor, result: Any) -> None:
    sized = isinstance(result, Tensor) and result.shape == before.shape
    rule = "expected the same size and dtype, unless unsafe=True"
    checks.require(sized and result.dtype is before.dtype, rule, tensor=before, result=result)


class ParametrizationList(ModuleList):
    """Modules that run in turn on `original`, or on `original0`, `original1` and so on."""

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        originals = self._invert(original)
        self.unsafe, self.is_tensor = unsafe, isinstance(originals, Tensor)
        named = self._name_originals(originals)
        self._names = list(named)
        if not unsafe:
            _check_size_and_dtype(original, self._compute(*named.values()))
        if self.is_tensor:  # The same object, which an optimiser may hold.
            checks.same_type(tensor=original, right_inverse=originals)
            original.data = originals
            _register(self, "original", original)
            return
        for name, tensor in named.items():
            if isinstance(original, Parameter):
                tensor = Parameter(tensor, original.requires_grad)
            _register(self, name, tensor)

    @no_grad()
    def _invert(self, value: Any) -> Any:
        for module in reversed(list(self)):
            with contextlib.suppress(NotImplementedError):
                value = module.right_inverse(value) if hasattr(module, "right_inverse") else value
        return value

    def _name_originals(self, originals: Any) -> dict[str, Tensor]:
        if self.is_tensor:
            return {"original": originals}
        tensors = checks.tensor_list(originals, "right_inverse's result").values()
        return {f"original{number}": each for number, each in enumerate(tensors)}

    def _compute(self, *originals: Tensor) -> Any:
        first, *others = self
        return functools.reduce(lambda value, module: module(value), others, first(*originals))

    def forward(self) -> Any:
        return self._compute(*[getattr(self, name) for name in self._names])

    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that the result is `value`."""
        for module in self:
            if not hasattr(module, "right_inverse"):
                raise TensorError("assigning needs a `right_inverse`", type(module).__name__)
        with errors_from("right_inverse"):
            originals = self._name_originals(self._invert(value))
            for name, tensor in originals.items():
                checks.same_type(**{name: getattr(self, name), "value": tensor})
        for name, tensor in originals.items():
            getattr(self, name).data = tensor


def _parametrizations_of(module: Module) -> Any:
    return vars(module).get("_modules", {}).get("parametrizations", ())


class _Parametrized(Module):
    """Mixed into a module's class while it has a parametrised tensor."""

    def __getattr__(self, name: str) -> Any:
        if name not in _parametrizations_of(self):
            return super().__getattr__(name)
        chain, cache = self.parametrizations[name], _cache.get({})
        if chain not in cache:
            cache[chain] = chain()
        return cache[chain]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _parametrizations_of(self):
            self.parametrizations[name].right_inverse(value)
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_parametrizations_of(self)})

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type_before_parametrizations(self),), self.__getstate__()


@interned
def _parametrized_class(kind: type) -> Any:
    return type(f"Parametrized{kind.__name__}", (_Parametrized, kind), {})


def _blank(kind: type) -> Any:
    """An empty parametrised module, for unpickling. Stored pickles name this function."""
    return object.__new__(_parametrized_class(kind))


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """In this block, each parametrised tensor is computed only once."""
    token = _cache.set(_cache.get({}))
    try:
        yield
    finally:
        _cache.reset(token)


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether that tensor of the module is parametrised, or with None, any."""
    if not isinstance(module, _Parametrized):
        return False
    return tensor_name in (None, *_parametrizations_of(module))


def type_before_parametrizations(module: Module) -> type:
    """The class that the module was made as."""
    return type(module).__bases__[1] if is_parametrized(module) else type(module)


@unlisted()
def register_parametrization(
    module: ModuleT, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> ModuleT:
    """From now on, reading that tensor gives `parametrization(tensor)`.

    Its `right_inverse`, if it has one, makes the originals, and allows assignment.
    """
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        if not unsafe:
            before = getattr(module, tensor_name)
            _check_size_and_dtype(before, parametrization(before))
        module.parametrizations[tensor_name].append(parametrization)
        return module
    original = (module._parameters | module._buffers).get(tensor_name)
    if original is None:
        rule = "the module has no such parameter or buffer"
        raise TensorValueError(f"{rule}: {arg_text(tensor_name=tensor_name)}")
    chain = ParametrizationList([parametrization], original, unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.add_module("parametrizations", ModuleDict())
        kind: type = type(module)
        module.__class__ = _parametrized_class(kind)
    module.parametrizations[tensor_name] = chain
    return module


@unlisted()
def remove_parametrizations(
    module: ModuleT, tensor_name: str, leave_parametrized: bool = True
) -> ModuleT:
    """Make the tensor a plain one again: with its present value, or else with its original's."""
    rule = "the tensor is not parametrised"
    checks.require(is_parametrized(module, tensor_name), rule, tensor_name=tensor_name)
    chain = module.parametrizations[tensor_name]
    rule = "there are several originals"
    checks.require(chain.is_tensor or leave_parametrized, rule, leave_parametrized=False)
    if chain.is_tensor:
        plain = chain.original
        plain.data = chain() if leave_parametrized else plain
    else:
        first, value = chain.original0, chain().detach()
        plain = Parameter(value, first.requires_grad) if isinstance(first, Parameter) else value
    del module.parametrizations[tensor_name]
    if not module.parametrizations:
        module.__class__ = type_before_parametrizations(module)
        del module.parametrizations
    _register(module, tensor_name, plain)
    return module

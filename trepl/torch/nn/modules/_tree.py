"""A module's members, and the walks over them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from trepl.core.errors import TensorTypeError
from trepl.engine.autograd import undo_log
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.parameter import Buffer, Parameter

if TYPE_CHECKING:
    from trepl.torch.nn.modules.module import Module

_REGISTRIES = ("_parameters", "_modules", "_buffers")


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _present(members: Iterable[tuple[str, Any]], once: bool) -> Iterator[tuple[str, Any]]:
    seen = {id(None)}
    for name, member in members:
        if id(member) not in seen:
            if once:
                seen.add(id(member))
            yield name, member


def _registry_of(module: Tree, name: str) -> str | None:
    own = vars(module)
    for registry in _REGISTRIES:
        if name in own.get(registry, ()):
            return registry
    return None


def _check_member(module: Tree, registry: str, name: str, value: object) -> None:
    owner = type(module).__name__
    if registry not in vars(module):
        raise AttributeError(f"{owner}: cannot assign {name!r} before super().__init__() is called")
    if not isinstance(name, str):
        raise TensorTypeError(f"a name must be text: {arg_text(name=name)}", owner)
    if not name or "." in name:
        raise KeyError(f"{owner}: a name cannot be empty or hold a dot: name is {name!r}")
    kind = {"_parameters": Parameter, "_buffers": Tensor, "_modules": Tree}[registry]
    if value is not None and not isinstance(value, kind):
        rule = f"expected a {'Module' if kind is Tree else kind.__name__} or None"
        raise TensorTypeError(f"{rule}: {arg_text(**{name: value})}", owner)


def _changing(module: Tree) -> None:
    if undo_log.open_undo_logs:
        own = vars(module)
        undo_log.changing(own, *[own[registry] for registry in _REGISTRIES if registry in own])


def _register(module: Tree, registry: str, name: str, value: object) -> None:
    _check_member(module, registry, name, value)
    if name not in vars(module)[registry] and hasattr(module, name):
        raise KeyError(f"{type(module).__name__}: attribute {name!r} already exists")
    _changing(module)
    vars(module)[registry][name] = value


def _tensors(
    root: Tree, registry: str, prefix: str, recurse: bool, once: bool
) -> Iterator[tuple[str, Any]]:
    below = root.named_modules(prefix=prefix, remove_duplicate=once)
    members = (
        (_joined(path, name), member)
        for path, module in (below if recurse else [(prefix, root)])
        for name, member in vars(module)[registry].items()
    )
    return _present(members, once)


def _member_at(root: Tree, target: str, registry: str, kind: str) -> Any:
    path, _, name = target.rpartition(".")
    owner = root.get_submodule(path)
    member = vars(owner)[registry].get(name)
    if member is None:
        raise AttributeError(f"{type(owner).__name__} has no {kind} {name!r}: target is {target!r}")
    return member


class Tree:
    """The part of `Module` that registers parameters, buffers and children, and lists them."""

    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]
    _non_persistent_buffers_set: set[str]

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or hold its place with None."""
        _register(self, "_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that is not learnt. It is in the `state_dict` if it is `persistent`."""
        _register(self, "_buffers", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child."""
        _register(self, "_modules", name, module)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        if "_parameters" in own:
            if name in (members := own["_parameters"]):
                return members[name]
            if name in (members := own["_modules"]):
                return members[name]
            if name in (members := own["_buffers"]):
                return members[name]
        if isinstance(getattr(type(self), name, None), property):
            return object.__getattribute__(self, name)  # Python dropped the property's own error.
        message = f"{type(self).__name__!r} object has no attribute {name!r}"
        message += ": it was never set, or is a part of PyTorch that trepl lacks"
        raise AttributeError(message, name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        _changing(self)
        registry = current = _registry_of(self, name)
        if isinstance(value, Parameter):
            registry = "_parameters"
        elif isinstance(value, Tree):
            registry = "_modules"
        elif isinstance(value, Buffer):
            registry = "_buffers"
        if registry is None:
            super().__setattr__(name, value)
            return
        _check_member(self, current if current == "_parameters" else registry, name, value)
        if registry != current and (current or name in vars(self)):
            Tree.__delattr__(self, name)
        if registry == "_parameters":
            self.register_parameter(name, value)
        elif isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        else:
            vars(self)[registry][name] = value

    def __delattr__(self, name: str) -> None:
        _changing(self)
        if registry := _registry_of(self, name):
            del vars(self)[registry][name]
            self._non_persistent_buffers_set.discard(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = [*self._parameters, *self._buffers, *self._modules]
        return [*super().__dir__(), *filter(str.isidentifier, members)]

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each child once, with its name."""
        return _present(self._modules.items(), once=True)

    def children(self) -> Iterator[Module]:
        """Each child once."""
        return (child for _, child in self.named_children())

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """This module and all below it, with their dotted paths. Those in `memo` are left out."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, _joined(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all below it."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter, with its dotted path."""
        return _tensors(self, "_parameters", prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Each parameter once."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """Each buffer, with its dotted path."""
        return _tensors(self, "_buffers", prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path."""
        module: Any = self
        for name in target.split(".") if target else ():
            owner, module = module, getattr(module, name, None)
            if not isinstance(module, Tree):
                rule = f"{type(owner).__name__} has no module {name!r}"
                raise AttributeError(f"{rule}: target is {target!r}")
        return module  # type: ignore[no-any-return]

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put a module at a dotted path. With `strict`, one must be there already."""
        path, _, name = target.rpartition(".")
        if not name or not isinstance(module, Tree):
            arguments = arg_text(target=target, module=module)
            raise ValueError(f"set_submodule: expected a path and a Module: {arguments}")
        owner = self.get_submodule(path)
        if strict or hasattr(owner, name):
            self.get_submodule(target)
        setattr(owner, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        return _member_at(self, target, "_parameters", "parameter")  # type: ignore[no-any-return]

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return _member_at(self, target, "_buffers", "buffer")  # type: ignore[no-any-return]

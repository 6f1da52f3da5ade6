"""What the hooks of `weight_norm` and `spectral_norm` share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from trepl.core.errors import TensorValueError
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text
from trepl.torch.nn.modules.module import Module, ModuleT
from trepl.torch.nn.parameter import Parameter


@dataclass
class ReparametrizationHook:
    """A forward pre-hook that computes the attribute `name` from those named `name + suffix`."""

    suffixes: ClassVar[tuple[str, ...]]
    name: str

    def compute_weight(self, sources: list[Tensor], training: bool) -> Tensor:
        raise NotImplementedError

    def sources(self, module: Module) -> list[Tensor]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    def __call__(self, module: Module, args: object) -> None:
        setattr(module, self.name, self.compute_weight(self.sources(module), module.training))

    def apply(self, module: ModuleT, initial: Tensor, *sources: Tensor) -> ModuleT:
        delattr(module, self.name)
        setattr(module, self.name, initial.detach())
        for suffix, source in zip(self.suffixes, sources, strict=True):
            setattr(module, self.name + suffix, source)
        module.register_forward_pre_hook(self)
        return module

    @classmethod
    def remove(cls, module: ModuleT, name: str) -> ModuleT:
        for key, hook in module._forward_pre_hooks.items():
            if isinstance(hook, cls) and hook.name == name:
                weight = hook.compute_weight(hook.sources(module), training=False)
                for suffix in ("", *cls.suffixes):
                    delattr(module, name + suffix)
                module.register_parameter(name, Parameter(weight))
                del module._forward_pre_hooks[key]
                return module
        raise TensorValueError(
            f"the weight is not reparametrised in this way: {arg_text(name=name)}"
        )

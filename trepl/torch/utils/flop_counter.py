"""Counting the floating-point operations of a model's products."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Self
from weakref import WeakKeyDictionary

from trepl.engine.autograd.graph import ModuleStack, context
from trepl.engine.observers import Observer, Operation, active_observers, running
from trepl.engine.rules import checks
from trepl.engine.tensor.unsupported import module_getattr
from trepl.torch.nn.modules.module import Module

__all__ = ["FlopCounterMode"]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)

_TOTAL = "Global"


class FlopCounterMode(Observer):
    """A `with` block that counts two operations for each term of a product or a convolution.

    Counts are kept by module, and within a module by the name of the operation that was called.
    `depth` limits the table's modules, and `display` prints it after the block.
    """

    def __init__(
        self,
        mods: object = None,
        depth: int = 2,
        display: bool = True,
        custom_mapping: dict[Any, Any] | None = None,
    ) -> None:
        rule = "FlopCounterMode: trepl has no operators of PyTorch's to map"
        checks.require(not custom_mapping, rule, custom_mapping=custom_mapping)
        self.depth, self.display = depth, display
        self.flop_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._paths: WeakKeyDictionary[Module, str] = WeakKeyDictionary()
        self._forward_stack: ModuleStack | None = None  # Of the gradient that is being computed.

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        active_observers.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        active_observers.remove(self)
        self._forward_stack = None
        if self.display:
            print(self.get_table())

    def started(self, operation: Operation) -> None:
        if operation.node:
            self._forward_stack = operation.node.module_stack

    def finished(self, operation: Operation) -> None:
        if operation.node:
            self._forward_stack = None

    def multiplied(self, terms: int) -> None:
        name = running.operation.name if running.operation else "matmul"
        stack = context.module_stack or self._forward_stack
        for path in dict.fromkeys([_TOTAL, *self._paths_of(stack)]):
            self.flop_counts[path][name] += 2 * terms

    def _paths_of(self, stack: ModuleStack | None) -> Iterator[str]:
        """The outermost first, since a module is named for the first root that holds it."""
        if stack is not None:
            reference, outer = stack
            yield from self._paths_of(outer)
            if (module := reference()) is not None:
                if module not in self._paths:
                    for path, each in module.named_modules(prefix=type(module).__name__):
                        self._paths.setdefault(each, path)
                yield self._paths[module]

    def get_total_flops(self) -> int:
        """The count for the whole block."""
        return self.flop_counts.get(_TOTAL, Counter()).total()

    def get_flop_counts(self) -> dict[str, dict[str, int]]:
        """The counts by module and operation. The module "Global" stands for the whole block."""
        return {path: dict(counts) for path, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        """Each module's count and share, as text."""
        depth, total = self.depth if depth is None else depth, self.get_total_flops()
        rows = [("Module", "FLOP", "% Total")]
        for path, counts in self.flop_counts.items():
            if depth is None or path.count(".") < depth:
                rows.append((path, f"{counts.total():,}", f"{counts.total() / total:.2%}"))
        names, numbers = (max(len(row[column]) for row in rows) for column in (0, 1))
        return "\n".join(f"{a:<{names}}  {b:>{numbers}}  {c:>7}" for a, b, c in rows)

"""Publishing a pointwise record as function, method, `out=` and in-place form."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, ParamSpec

from trepl.core.errors import TensorTypeError
from trepl.engine.dispatch import registry, shortcuts
from trepl.engine.dispatch.pointwise import Pointwise
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import culprits

P = ParamSpec("P")
_Numbers = Literal["neither", "other", "either", "both"]
Call = tuple[Any, ...]  # A `Pointwise`, then its operands.


def pointwise(
    *aliases: str, in_place: bool = True
) -> Callable[[Callable[P, Call]], Callable[P, Tensor]]:
    """Publish every form of an operation from a definition that picks its record and operands."""

    def decorate(choose: Callable[P, Call]) -> Callable[P, Tensor]:
        definition: Callable[..., Call] = choose
        needs_tensor = choose.__annotations__["input"] == "Tensor"

        def pick(input: Any, *args: Any, **kwargs: Any) -> tuple[Pointwise, Call]:
            if needs_tensor and not isinstance(input, Tensor):
                raise TensorTypeError(f"expected a tensor: {culprits(input=input)}")
            call = definition(input, *args, **kwargs)
            return call[0], call[1:]

        def compute(*args: Any, out: Tensor | None = None, **kwargs: Any) -> Tensor:
            op, operands = pick(*args, **kwargs)
            return op(*operands) if out is None else op.into(out, *operands)

        def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
            op, operands = pick(input, *args, **kwargs)
            return op.in_place(input, *operands)

        names = [registry.public_name(choose), *aliases]
        choose.__annotations__["return"] = "Tensor"
        form = registry.with_out(names[0], choose, compute)
        registry.publish(names, form)
        if in_place:
            registry.publish_in_place(names, choose, update)
        return form

    return decorate


def _publish_plainly(
    choose: Callable[..., Call], op: Pointwise, doc: str, aliases: Sequence[str], in_place: bool
) -> Pointwise:
    choose.__name__, choose.__doc__ = op.name, doc
    pointwise(*aliases, in_place=in_place)(choose)
    return op


def unary(doc: str, op: Pointwise, *aliases: str, in_place: bool = True) -> Pointwise:
    """Publish a record as `name(input)`."""

    def choose(input: Tensor) -> Call:
        return op, input

    _publish_plainly(choose, op, doc, aliases, in_place)
    if op.plain_ufunc:
        form = shortcuts.unary(op.plain_ufunc, registry.FUNCTIONS[op.name])
        registry.publish([op.name, *aliases], form)
    return op


def binary(
    doc: str, op: Pointwise, *aliases: str, in_place: bool = True, numbers: _Numbers = "neither"
) -> Pointwise:
    """Publish a record as `name(input, other)`. `numbers`: which may be plain, as in PyTorch."""

    def choose(input: Operand, other: Operand) -> Call:
        require_tensors(numbers, input, other)
        return op, input, other

    return _publish_plainly(choose, op, doc, aliases, in_place)


def require_tensors(numbers: _Numbers, input: object, other: object) -> None:
    first, second = isinstance(input, Tensor), isinstance(other, Tensor)
    if not {"neither": first and second, "other": first, "either": first or second}.get(
        numbers, True
    ):
        name = "other" if first else "input"
        raise TensorTypeError(f"expected a tensor as {name}: {culprits(input=input, other=other)}")

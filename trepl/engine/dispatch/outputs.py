"""Putting a result into a tensor of the user's: `out=` and the in-place forms."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from trepl.core import replay
from trepl.core.errors import TensorError, TensorTypeError
from trepl.core.strides import Shape
from trepl.engine.autograd.recording import tracked
from trepl.engine.dispatch import writes
from trepl.engine.rules import overlap
from trepl.engine.rules.checks import same_device, size_mismatch
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text, size_text

Out = Tensor | Sequence[Tensor] | None


def _flattened(values: Sequence[object]) -> list[object]:
    return [
        item for value in values for item in (value if isinstance(value, tuple | list) else [value])
    ]


def check_untracked(*arguments: object) -> None:
    for argument in _flattened(arguments):
        if tracked(argument):
            rule = "out= does not support automatic differentiation, but an argument requires grad"
            raise TensorError(f"{rule}: {arg_text(it=argument)}")


def check_no_overlap(out: object, *arguments: object) -> None:
    for argument in _flattened(arguments):
        if isinstance(out, Tensor) and isinstance(argument, Tensor):
            overlap.check_no_overlap(out._view, argument._view)


def check_resizable(out: Tensor, shape: Shape, inputs: Sequence[object]) -> None:
    writes.check_target(out)
    storages = [each._view.storage for each in _flattened(inputs) if isinstance(each, Tensor)]
    if out._view.shape != shape and out._view.storage in storages:
        rule = f"out shares memory with an input, so it cannot become {size_text(shape)}"
        raise size_mismatch(rule, out=out)


def resize(out: Tensor, shape: Shape) -> None:
    if out._view.shape != shape:
        if out._view.numel:
            message = f"out was resized from {size_text(out.shape)} to {size_text(shape)}"
            replay.refuse("it warns")
            warnings.warn(message, stacklevel=5)
        out.resize_(shape)


def store(out: Out, result: Any, casts: bool, inputs: Sequence[object]) -> Any:
    """Copy one result, or a tuple of them, to `out`, which is resized if need be."""
    several = isinstance(result, tuple)
    results = result if several else (result,)
    targets: Any = out if several and isinstance(out, tuple | list) else (out,)
    if len(targets) != len(results) or not all(isinstance(each, Tensor) for each in targets):
        raise TensorTypeError(f"expected {len(results)} tensor(s) to write to: {arg_text(out=out)}")
    for target, value in zip(targets, results, strict=True):
        same_device(result=value, out=target)
        writes.check_castable(value.dtype, target, "out")
        if not casts and target.dtype is not value.dtype:
            raise TensorTypeError(f"expected an out of {value.dtype}: {arg_text(out=target)}")
        check_resizable(target, value._view.shape, inputs)
    for target, value in zip(targets, results, strict=True):
        shared = value._view.storage is target._view.storage
        source = value.clone() if shared else value
        resize(target, value._view.shape)
        target.copy_(source)
    if not several:
        return out
    return result._make(targets) if hasattr(result, "_make") else tuple(targets)


def update(compute: Callable[..., Tensor], input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The in-place form of any operation: compute a new tensor, then copy it back."""
    writes.check_target(input, *args, *kwargs.values())
    # The gradient may need the values that are about to be written over.
    source = input.clone() if tracked(input, *args, *kwargs.values()) else input
    result = compute(source, *args, **kwargs)
    if result.shape != input.shape:
        raise size_mismatch("the result does not fit", input=input, result=result)
    writes.check_castable(result.dtype, input, "input")
    return input.copy_(result)

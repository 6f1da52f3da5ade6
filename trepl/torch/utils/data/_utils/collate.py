"""Turning samples into tensors, and a list of samples into a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError, errors_from
from trepl.core.process.real_pytorch import refuse_pytorch_objects
from trepl.core.pytree import tree_children, with_children
from trepl.engine.functions import as_tensor, stack, tensor
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.describe import arg_text


def _is_numeric_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "SUO"


def _like(sample: Any, items: list[Any]) -> Any:
    """As in PyTorch, a plain tuple becomes a list."""
    keeps_type = isinstance(sample, Mapping) or hasattr(sample, "_make")
    return with_children(sample, items) if keeps_type else items


def default_convert(data: Any) -> Any:
    """One sample, with its NumPy arrays as tensors."""
    if _is_numeric_array(data):
        return as_tensor(data)
    items = tree_children(data)
    refuse_pytorch_objects(sample=data)
    return data if items is None else _like(data, list(map(default_convert, items)))


def default_collate(batch: Sequence[Any]) -> Any:
    """A batch of the same structure as a sample, whose numbers and tensors are stacked."""
    with errors_from("default_collate"):
        checks.require(len(batch), "the batch is empty", batch=batch)
        return _collate(batch, "")


def _collate(batch: Sequence[Any], path: str) -> Any:
    first = batch[0]
    if isinstance(first, str | bytes):
        return batch
    if isinstance(first, np.generic) and _is_numeric_array(first):
        return as_tensor(np.array(batch))
    if isinstance(first, Tensor) or _is_numeric_array(first):
        tensors = [each if isinstance(each, Tensor) else _converted(each) for each in batch]
        shapes = [each._view.shape for each in tensors]
        _require_same(tensors, shapes, path, "pad the samples, or pass a collate_fn")
        return stack(tensors)
    if isinstance(first, int | float):
        return tensor(batch, dtype=dtypes.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        _require_same(batch, [first.keys() & each for each in batch], path, "a key is missing")
        columns = [([each[key] for each in batch], f"{path}[{key!r}]") for key in first]
        return _like(first, [_collate(*column) for column in columns])
    if isinstance(first, Sequence):
        _require_same(batch, list(map(len, batch)), path, "the lengths differ")
        rows = enumerate(zip(*batch, strict=True))
        return _like(first, [_collate(column, f"{path}[{at}]") for at, column in rows])
    rule = "expected tensors, arrays, numbers, strings, dicts or lists; else pass a collate_fn"
    raise TensorTypeError(f"{rule}: {arg_text(**{f'batch[0]{path}': first})}")


def _converted(sample: object) -> Tensor:
    refuse_pytorch_objects(sample=sample)
    return as_tensor(sample)


def _require_same(batch: Sequence[Any], forms: list[Any], path: str, rule: str) -> None:
    for position, form in enumerate(forms):
        if form != forms[0]:
            pair = {f"batch[{each}]{path}": batch[each] for each in (0, position)}
            raise checks.size_mismatch(rule, **pair)

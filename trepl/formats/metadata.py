"""Metadata for what another program's format cannot express, such as tuples and `requires_grad`.

It is the pickle that a checkpoint would have, and is read with the same checks. It lies where the
format's own readers do not look, and its storages are the data that they see. Files and messages
call it the "note".
"""

from __future__ import annotations

import dataclasses
import io
import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.process.real_pytorch import is_pytorch_tensor
from trepl.core.view import Storage, View
from trepl.engine.exchange.other_libraries import from_pytorch
from trepl.engine.ops.creation import factories
from trepl.engine.tensor import Tensor, wrap
from trepl.engine.tensor.meta import no_values
from trepl.formats.binary import RestoreLocation
from trepl.formats.checkpoint import reader, writer
from trepl.formats.checkpoint.reader import LoadOptions
from trepl.formats.checkpoint.writer import Pickled, SaveOptions
from trepl.formats.errors import damaged

# Functions and classes that the pickle may call without being trusted, by the names that it uses.
Builders = Mapping[str, Callable[..., Any]]

_SCALAR_CODES = frozenset("?bhilqBHILQefdSU")


def _array(tensor: Tensor, is_scalar: bool) -> Any:
    array = Tensor.cpu(tensor).numpy()
    return array[()] if is_scalar else array


def _scalar(code: str, item: object) -> Any:
    if code not in _SCALAR_CODES or type(item) is not type(np.dtype(code).type().item()):
        raise damaged("expected one of NumPy's scalars")
    return np.dtype(code).type(item)


_NUMPY: Builders = {"numpy_array": _array, "numpy_scalar": _scalar}


def is_array(value: object) -> bool:
    """Whether a tensor can hold the elements of this array or scalar of NumPy's."""
    return isinstance(value, np.ndarray | np.generic) and value.dtype.name in dtypes.BY_NAME


class Views(dict[int, tuple[Any, View]]):
    """Each tensor or array of a save, by its `id`, with the memory that is written for it."""

    def of(self, value: Any) -> View:
        if id(value) not in self:
            if isinstance(value, np.ndarray | np.generic):
                array = np.asarray(value)
                take = factories.as_tensor if array.flags.writeable else factories.tensor
                tensor = take(array, device="cpu")
            else:
                tensor = from_pytorch(value.detach()) if is_pytorch_tensor(value) else value
            if tensor.is_meta:
                raise no_values()
            self[id(value)] = value, tensor._view
        return self[id(value)][1]

    def reduce(self, value: Any) -> Any:
        """NumPy's own pickles would hold the data again, and need trust."""
        if isinstance(value, Tensor):
            return writer.reduce_tensor(value, self.of(value))
        if is_pytorch_tensor(value):
            return writer.reduce_tensor(wrap(self.of(value)).requires_grad_(value.requires_grad))
        is_scalar = isinstance(value, np.generic)
        if is_scalar and id(value) not in self:
            if value.dtype.char in _SCALAR_CODES:
                return _scalar, (value.dtype.char, value.item())
        elif is_array(value) and (is_scalar or type(value) in (np.ndarray, np.memmap)):
            return _array, (wrap(self.of(value)), is_scalar)
        return NotImplemented


# What pickle raises for a lambda, a local class or an open file.
UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError)


def write(
    value: object, options: SaveOptions, reduce: Callable[[Any], Any], builders: Builders = _NUMPY
) -> Pickled:
    return writer.dumps(value, options, reduce, {**_NUMPY, **builders})


def warn_data_only(reason: object) -> None:
    """The file still serves the format's own readers, for whom such a value must be meant."""
    warnings.warn(
        f"save: only the data is kept, so load will give plain containers and tensors ({reason})",
        stacklevel=1,
    )


def read(
    content: bytes,
    storages: Sequence[Storage],
    restore: RestoreLocation,
    options: LoadOptions,
    builders: Builders = _NUMPY,
) -> Any:
    """`storages` are on the CPU, in the order of `Pickled.storages`."""
    by_key = {str(key): storage for key, storage in enumerate(storages)}
    options = dataclasses.replace(options, builders={**_NUMPY, **builders})
    return reader.read_pickle(io.BytesIO(content), lambda key, *_: by_key[key], restore, options)

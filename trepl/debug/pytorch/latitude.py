"""The ways in which a correct accelerator may differ from PyTorch's CPU."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from trepl.core.arrays import Array
from trepl.core.dtypes import arithmetic_type, dtype
from trepl.debug import rounding
from trepl.debug.elements import host_values
from trepl.debug.pytorch.tensors import torch
from trepl.engine.rules.type_info import finfo

if TYPE_CHECKING:
    from trepl.debug.pytorch.calls import AtenCall

_TF32_EPS = 2.0**-10
# cuDNN uses TF32 by default, and these may run as Winograd's method or in several TF32 products.
_COARSE = re.compile("conv|attention|rnn|lstm|gru")
_PRODUCTS = re.compile("mm$|linear|linalg")

# They read another call's workspace, whose layout is the device's, or an offset into a storage.
_NOT_REPEATABLE = re.compile(
    r"_embedding_bag.*backward|_ctc_loss_backward|log_sigmoid_backward|attention.*backward"
    r"|as_strided|geqrf|linalg_(qr|lu|ldl_factor|eig$)"
)
# Their other results are workspaces, or vectors whose signs are free.
_ONLY_FIRST = re.compile(
    r"_embedding_bag|_ctc_loss|log_sigmoid_forward|loss(2d)?_forward|attention|_linalg_eigh"
    r"|_linalg_(det|solve_ex)|linalg_lstsq"
)
_BATCH_NORM = re.compile(r"batch_norm(?!.*backward)")

_ORDERING = (
    *("sort", "topk", "kthvalue", "median", "nanmedian", "mode"),
    *("max", "min", "argmax", "argmin", "cummax", "cummin"),
)
_SCATTERS = ("index_put", "index_put_impl", "scatter", "index_copy", "put")
_MOVES = (
    *("to_copy", "copy", "clone", "cat", "stack", "index", "index_select", "gather", "take"),
    *("embedding", "where", "masked_fill", "masked_select", "flip", "roll", "repeat"),
)
_MAX_POOL = re.compile(r"max_pool(\d)d(_with_indices)?$")


def is_repeatable(call: AtenCall) -> bool:
    """Operators outside ATen, such as a collective, may do more than compute."""
    # MPS saves a batch's variance where the CPU saves the inverse of its deviation.
    reads_variance = call.device.startswith("mps") and "batch_norm_backward" in call.name
    is_aten = call.operator.overload.namespace == "aten"
    return is_aten and not reads_variance and not _NOT_REPEATABLE.search(call.name)


def is_specified(call: AtenCall, position: int) -> bool:
    """Whether every device must give the same result at this position."""
    if _BATCH_NORM.search(call.name):
        return position not in range(1, len(call.operator.overload._schema.returns))
    if call.name == "_linalg_svd":
        return position == 1
    if call.name == "_linalg_slogdet":
        return position < 2
    wanted = call.arguments.get("output_mask") or ()
    is_wanted = position >= len(wanted) or wanted[position]
    return bool(is_wanted and not (position and _ONLY_FIRST.search(call.name)))


def precision(call: AtenCall, stored: dtype, tensors: list[Any]) -> rounding.Precision:
    """`tensors` are the inputs, and then the result."""
    ulps: float = rounding.FUNCTION_ERROR
    if not call.operator.is_pointwise:
        ulps = rounding.sum_error((each.shape for each in tensors), tensors[-1].numel())
    # Unlike trepl's, PyTorch's 16-bit kernels round more than once.
    coarse = [torch.finfo(each.dtype).eps for each in tensors if each.is_floating_point()]
    if stored.itemsize == 4 and _may_use_tf32(call.name):
        coarse.append(_TF32_EPS)
    eps = finfo(arithmetic_type(stored)).eps
    coarse_eps = max((each for each in coarse if each > eps), default=0.0)
    return rounding.Precision(stored, eps, ulps, coarse_eps, flushes_subnormals=True)


def _may_use_tf32(name: str) -> bool:
    if not _PRODUCTS.search(name):
        return bool(_COARSE.search(name))
    matmul = torch.backends.cuda.matmul
    # PyTorch 2.9 added the first, and refuses to read the second once the first has been set.
    chosen = getattr(matmul, "fp32_precision", None)
    return bool(chosen == "tf32" if chosen else matmul.allow_tf32)


def is_exact(name: str, given: dict[str, Any]) -> bool:
    """Whether it only moves or selects values."""
    name = name.strip("_")
    if name in _SCATTERS:
        return not (given.get("accumulate") or given.get("reduce"))
    return name in _MOVES or name in _ORDERING or bool(_MAX_POOL.search(name))


def mismatches(name: str, given: dict[str, Any], position: int, gpu: Array, cpu: Array) -> Array:
    """Which elements of a result without rounding are wrong. `given` has the CPU's arguments."""
    wrong, plain = rounding.unequal(gpu, cpu), name.strip("_")
    if plain in _SCATTERS and is_exact(name, given):
        return np.asarray(wrong & (_times_written(plain, given) < 2))  # Any of the writes may win.
    if plain in ("to_copy", "copy") and gpu.dtype.kind in "iu":
        return np.asarray(wrong & _is_defined_cast(given.get("src", given["self"]), gpu.dtype))
    is_ordering = plain in _ORDERING and "other" not in given and not given.get("stable")
    if not (is_ordering or _MAX_POOL.search(name)):
        return wrong
    if position or plain.startswith("arg"):  # Of several equal elements, any may be chosen.
        outside, gpu = _picked(name, given, gpu)
        cpu = _picked(name, given, cpu)[1]
    else:
        outside = np.zeros((), bool)
    if given.get("sorted") is False:
        gpu, cpu = (np.sort(each, axis=given["dim"]) for each in (gpu, cpu))
    return np.asarray(rounding.unequal(gpu, cpu) | outside)


def _picked(name: str, given: dict[str, Any], indices: Array) -> tuple[Array, Array]:
    """Which indices are out of range, and the elements at the others."""
    source, dim, lined_up = np.atleast_1d(host_values(given["self"])), given.get("dim"), indices
    if pool := _MAX_POOL.search(name):
        planes, dim = source.shape[: -int(pool[1])], -1
        source, lined_up = source.reshape(*planes, -1), indices.reshape(*planes, -1)
    elif dim is None:
        source, lined_up, dim = source.ravel(), indices.ravel(), 0
    elif indices.ndim < source.ndim:
        lined_up = np.expand_dims(indices, dim)
    last = source.shape[dim] - 1
    picked = np.take_along_axis(source, lined_up.clip(0, last), dim).reshape(indices.shape)
    return (indices < 0) | (indices > last), picked


def _times_written(name: str, given: dict[str, Any]) -> Array:
    counts = torch.zeros(given["self"].shape, dtype=torch.long)
    index: Any = given.get("index")
    if name == "scatter":
        counts.scatter_add_(given["dim"], index, torch.ones(index.shape, dtype=torch.long))
    elif name == "index_copy":
        counts.index_add_(given["dim"], index, torch.ones(given["source"].shape, dtype=torch.long))
    elif name == "put":
        counts.put_(index, torch.ones_like(index), accumulate=True)
    else:
        torch.ops.aten.index_put_(counts, given["indices"], torch.tensor(1), True)
    return host_values(counts)


def _is_defined_cast(source: Any, target: np.dtype[Any]) -> Array:
    """C leaves open what becomes of a float that the integer type cannot hold."""
    if not source.is_floating_point():
        return np.ones((), bool)
    values, limits = host_values(source).astype(np.float64), np.iinfo(target)
    return np.asarray((values > limits.min - 1.0) & (values < limits.max + 1.0))

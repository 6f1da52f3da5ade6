"""Factorisations run on the host, through NumPy's LAPACK, whatever the device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from trepl.core import dtypes
from trepl.core.arrays import QUIET, cast
from trepl.core.errors import TensorError, TensorTypeError
from trepl.engine.ops.creation.factories import eye
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor, primitives, wrap
from trepl.engine.tensor.describe import arg_text


class LinAlgError(TensorError):
    """A matrix is singular or not positive-definite, or a factorisation did not converge."""

    __module__ = "trepl.linalg"


def check_matrices(square: bool = False, /, **matrices: Tensor) -> None:
    checks.same_type(**matrices)
    checks.require_min_rank(2, **matrices)
    for name, matrix in matrices.items():
        if matrix.dtype not in (dtypes.float32, dtypes.float64):
            raise TensorTypeError(f"expected float32 or float64: {arg_text(**{name: matrix})}")
        if square:
            rule = "expected square matrices"
            checks.require_size(matrix.size(-1) == matrix.size(-2), rule, **{name: matrix})


def check_system(square: bool, /, **operands: Tensor) -> None:
    """The matrices come first, and then the right-hand sides."""
    (name, matrices), (_, sides) = operands.items()
    check_matrices(square, **{name: matrices})
    check_matrices(**operands)
    batch = checks.broadcast((matrices._view.shape[:-2], sides._view.shape[:-2]))
    if batch is None or matrices.size(-2) != sides.size(-2):
        raise checks.size_mismatch(**operands)


def on_host(routine: Callable[..., Any], **operands: Tensor) -> list[Tensor]:
    """The results of a NumPy routine, in the dtype and on the device of its operands."""
    like = next(iter(operands.values()))._view
    arrays = [primitives.to_host(operand._view) for operand in operands.values()]
    try:
        results = QUIET.copy().run(routine, *arrays)
    except np.linalg.LinAlgError as error:
        reason = str(error).replace("SVD", "the SVD")
        raise LinAlgError(f"{reason[:1].lower()}{reason[1:]}: {arg_text(**operands)}") from None
    return [
        wrap(
            primitives.from_host(
                cast(np.asarray(result), like.dtype), like.dtype, like.storage.backend
            )
        )
        for result in (results if isinstance(results, tuple) else [results])
    ]


def identity_like(matrix: Tensor, size: int) -> Tensor:
    return eye(size, dtype=matrix.dtype, device=matrix.device)

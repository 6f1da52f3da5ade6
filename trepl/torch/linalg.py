"""Linear algebra. Factorisations run on the host, whatever the device."""

from __future__ import annotations

from trepl.core.dtypes import dtype as _DType
from trepl.core.reference import Reference as _Reference
from trepl.engine.dispatch.registry import unlisted as _unlisted
from trepl.engine.functions import det, matmul, matrix_exp, matrix_power, slogdet
from trepl.engine.ops.linalg.decompositions import (
    cholesky,
    eigh,
    eigvalsh,
    lu,
    lu_factor,
    qr,
    svd,
    svdvals,
)
from trepl.engine.ops.linalg.lapack import LinAlgError
from trepl.engine.ops.linalg.matrix_functions import cond
from trepl.engine.ops.linalg.norms import matrix_norm, vector_norm
from trepl.engine.ops.linalg.pinv_lstsq import lstsq, matrix_rank, pinv
from trepl.engine.ops.linalg.products import multi_dot, vecdot
from trepl.engine.ops.linalg.solvers import inv, lu_solve, solve, solve_triangular
from trepl.engine.rules import checks as _checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.unsupported import module_getattr as _module_getattr

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "multi_dot",
    "norm",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "vecdot",
    "vector_norm",
]
__dir__ = __all__.copy
__getattr__ = _module_getattr(__name__)


@_unlisted(out=True)
def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: _checks.Dims = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, `matrix_norm` over two; with neither given, the 2-norm."""
    dims = tuple(range(input.ndim)) if dim is None else _checks.integers(dim, "dim")
    if ord is not None or dim is not None:
        _checks.require(len(dims) in (1, 2), "expected one or two dimensions", input=input, dim=dim)
    if isinstance(ord, str) or (ord is not None and len(dims) == 2):
        return matrix_norm(input, ord, dims, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dims, keepdim, dtype=dtype)


@_unlisted(out=True)
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross products of the 3-vectors along `dim`."""
    return input.cross(other, dim)


@_unlisted()
def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """The diagonal of each matrix."""
    return A.diagonal(offset, dim1, dim2)


_Reference("linalg").document(globals()[name] for name in __all__ if name != "LinAlgError")

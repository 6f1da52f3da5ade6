"""Linear and bilinear maps."""

from __future__ import annotations

from trepl.core import dtypes
from trepl.engine.autograd.recording import record
from trepl.engine.dispatch.registry import unlisted
from trepl.engine.ops.linalg.products import contract, contract_into, swap_dim_groups
from trepl.engine.ops.pointwise.arithmetic import ADD
from trepl.engine.rules import checks
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor, primitives, wrap


@unlisted(out=True)
@in_float32
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias."""
    checks.same_type(input=input, weight=weight, bias=bias)
    checks.require_rank((1, 2), weight=weight)
    if input._view.shape[-1:] != weight._view.shape[-1:]:
        raise checks.size_mismatch("the last sizes must match", input=input, weight=weight)
    checks.require_kind(checks.NUMBERS, input=input)
    matrix, batch_dims = weight._view, input.ndim - 1
    shape = input._view.shape[:-1] + matrix.shape[:-1]
    if bias is not None and not checks.broadcasts_to(bias._view.shape, shape):
        raise checks.size_mismatch(weight=weight, bias=bias)
    out = primitives.allocate(shape, matrix.dtype, matrix.storage.backend)
    transposed = matrix.restride(matrix.shape[::-1], matrix.strides[::-1])
    contract_into(out, input._view, transposed, 0, batch_dims)
    if bias is not None:
        primitives.map_into(out, ADD.formula, dtypes.arithmetic_type(out.dtype), (out, bias._view))
    out_dims = weight.ndim - 1
    gradients = (
        lambda grad, weight: contract(grad, weight, 0, batch_dims, 1),
        lambda grad, input: contract(swap_dim_groups(grad, 0, batch_dims), input, 0, out_dims, 1),
        lambda grad: grad,
    )
    return record("linear", wrap(out), (input, weight, bias), gradients, input=input, weight=weight)


@unlisted()
@in_float32
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input1 @ weight[k] @ input2 + bias[k], for each output k."""
    checks.same_type(input1=input1, input2=input2, weight=weight, bias=bias)
    checks.require_rank(3, weight=weight)
    if (
        input1.shape[:-1] != input2.shape[:-1]
        or input1.shape[-1:] + input2.shape[-1:] != weight.shape[1:]
    ):
        raise checks.size_mismatch(input1=input1, input2=input2, weight=weight)
    products = (input1.unsqueeze(-1) * input2.unsqueeze(-2)).flatten(-2)
    return linear(products, weight.flatten(1), bias)

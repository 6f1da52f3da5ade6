"""Variances and covariances."""

from __future__ import annotations

from typing import Any

from trepl.engine.dispatch.registry import op
from trepl.engine.ops.reductions.basic import reduced_count, reduced_dims
from trepl.engine.rules import checks
from trepl.engine.rules.checks import FLOATS, Dims
from trepl.engine.rules.precision import in_float32
from trepl.engine.tensor import Tensor


def safe_sqrt(squares: Tensor) -> Tensor:
    """A square root whose gradient at 0 is 0, as for norms and deviations in PyTorch."""
    if not squares.requires_grad:
        return squares.sqrt()
    zero = squares == 0
    return squares.masked_fill(zero, 1).sqrt().masked_fill(zero, 0)


def _define_var_std(name: str, doc: str, root: bool, with_mean: bool) -> None:
    def measure(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        rule = "give one of the two"
        checks.require(
            None in (unbiased, correction), rule, unbiased=unbiased, correction=correction
        )
        checks.require_kind(FLOATS, input=input)
        lost = correction if correction is not None else 1 if unbiased is None else int(unbiased)
        dims = reduced_dims(input, dim)
        # Two passes: the mean of the squares minus the square of the mean cancels badly.
        # In float32 the squares would overflow long before the deviation does.
        mean = input.mean(dims, keepdim=True)
        squares = (input - mean).double().square().sum(dims, keepdim)
        variance = squares / max(reduced_count(input, dims) - lost, 0)
        result = (safe_sqrt(variance) if root else variance).to(input.dtype)
        return (result, mean.view(result.shape)) if with_mean else result

    measure.__name__ = name
    measure.__doc__ = f"{doc} The divisor is the count minus `correction`, which is 1 by default."
    op(method=not with_mean, out=not with_mean)(in_float32(measure))


_define_var_std("var", "The variance.", root=False, with_mean=False)
_define_var_std("std", "The standard deviation.", root=True, with_mean=False)
_define_var_std("var_mean", "The variance and the mean.", root=False, with_mean=True)
_define_var_std("std_mean", "The standard deviation and the mean.", root=True, with_mean=True)


def _check_weights(observations: Tensor, **weights: Tensor) -> None:
    (each,) = weights.values()
    checks.require_rank((0, 1), **weights)
    if each.numel() != observations.size(1):
        raise checks.size_mismatch("expected one for each column", input=observations, **weights)
    checks.require(not (each < 0).any(), "weights cannot be negative", **weights)


@op()
@in_float32
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance matrix of the rows. Columns may have frequencies and analytic weights."""
    checks.require_rank((0, 1, 2), input=input)
    checks.require_kind(checks.NUMBERS, input=input)
    rows = (input if input.ndim == 2 else input.reshape(1, -1)) * 1.0
    weights = rows.new_ones(rows.size(1))
    if fweights is not None:
        checks.require_kind(checks.INTEGERS, fweights=fweights)
        _check_weights(rows, fweights=fweights)
        weights = weights * fweights
    if aweights is not None:
        checks.require_kind(FLOATS, aweights=aweights)
        _check_weights(rows, aweights=aweights)
        weights = weights * aweights
    total = weights.sum()
    checks.require(not len(weights) or total != 0, "the weights add up to zero", input=input)
    lost = correction if aweights is None else correction * (weights * aweights).sum() / total
    centred = rows - (rows * weights).sum(1, keepdim=True) / total
    divisor = (total - lost).clamp_min(0).to(weights.dtype)
    return (centred @ (centred * weights).T / divisor).squeeze()


@op()
def corrcoef(input: Tensor) -> Tensor:
    """The matrix of the rows' correlation coefficients."""
    covariance = cov(input)
    if not covariance.ndim:
        return covariance / covariance
    deviations = covariance.diagonal().sqrt()
    return (covariance / deviations / deviations.unsqueeze(1)).clamp(-1, 1)

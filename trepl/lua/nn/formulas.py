"""What each layer computes, in the engine's operations.

A formula takes the input and then the fields of the Lua object that its parameters name. It keeps
nothing, and has no gradient of its own: `passes` runs it again under autograd.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from trepl.engine.autograd.recording import tracked
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.memory import reshape_like
from trepl.lua.api.parameters import to_zero_based
from trepl.lua.nn.subgradients import abs_random_slope, abs_unit_slope, flat_at_zero
from trepl.torch.nn import functional as F

Formulas = dict[str, Callable[..., Any]]

EPSILON = 1e-12  # What Torch7 adds to keep a divisor or a logarithm's argument from zero.


def _channel_dim(input: Tensor) -> int:
    """Vectors and images come alone or in a batch."""
    checks.require_rank((1, 2, 3, 4), input=input)
    return 1 - input.ndim % 2


def _checked_noise(input: Tensor, noise: Tensor) -> Tensor:
    fits = checks.broadcasts_to(noise.shape, input.shape)
    checks.require_size(fits, "expected the input of forward", input=input, noise=noise)
    return noise


def _dropout(
    input: Tensor, noise: Tensor, p: float, train: bool, stochastic_inference: bool, v2: bool
) -> Tensor:
    if p > 0 and (train or stochastic_inference):
        return input * _checked_noise(input, noise)
    return input if v2 else input * (1 - p)


def _white_noise(input: Tensor, noise: Tensor, train: bool, mean: float) -> Tensor:
    return input + (_checked_noise(input, noise) if train else mean)


def _rrelu(input: Tensor, noise: Tensor, train: bool, lower: float, upper: float) -> Tensor:
    if train:
        return input * _checked_noise(input, noise)
    return F.leaky_relu(input, (lower + upper) / 2)


def _prelu(input: Tensor, weight: Tensor) -> Tensor:
    if len(weight) == 1 or _channel_dim(input):
        return F.prelu(input, weight)
    return F.prelu(input.unsqueeze(0), weight).squeeze(0)


def broadcast_parameter(input: Tensor, **named: Tensor) -> Tensor:
    """A parameter that covers the input, stretches over it, or covers each sample of a batch."""
    checks.same_type(input=input, **named)
    (parameter,) = named.values()
    if parameter.numel() == input.numel():
        return parameter.reshape(input.shape)
    if parameter.ndim == input.ndim and checks.broadcasts_to(parameter.shape, input.shape):
        return parameter
    if parameter.numel() == 1 or parameter.numel() * len(input) == input.numel():
        return parameter.reshape(input.shape[1:] if parameter.numel() > 1 else ())
    raise checks.size_mismatch(input=input, **named)


def _add_constant(input: Tensor, constant_scalar: float | Tensor) -> Tensor:
    if isinstance(constant_scalar, Tensor):
        return input + broadcast_parameter(input, constant=constant_scalar)
    return input + constant_scalar


ELEMENTWISE: Formulas = {
    "Threshold": lambda input, threshold, val: F.threshold(input, threshold, val),
    "LeakyReLU": lambda input, negval: F.leaky_relu(input, negval),
    "PReLU": _prelu,
    "ReLU6": lambda input: F.relu6(input),
    "HardTanh": lambda input, min_val, max_val: F.hardtanh(input, min_val, max_val),
    "ELU": lambda input, alpha: F.elu(input, alpha),
    "SoftPlus": lambda input, beta, threshold: F.softplus(input, beta, threshold),
    "SoftSign": lambda input: F.softsign(input),
    "SoftShrink": lambda input, lambda_: F.softshrink(input, lambda_),
    "HardShrink": lambda input, lambda_: F.hardshrink(input, lambda_),
    "TanhShrink": lambda input: F.tanhshrink(input),
    "LogSigmoid": lambda input: F.logsigmoid(input),
    "Tanh": lambda input: input.tanh(),
    "Sigmoid": lambda input: input.sigmoid(),
    "Abs": lambda input: abs_unit_slope(input),
    "Exp": lambda input: input.exp(),
    "Log": lambda input: input.log(),
    "Square": lambda input: input.square(),
    "Sqrt": lambda input, eps: flat_at_zero(input + eps).sqrt(),
    "Power": lambda input, pow: input**pow,
    "AddConstant": _add_constant,
    "MulConstant": lambda input, constant_scalar: input * constant_scalar,
    "Dropout": _dropout,
    "WhiteNoise": _white_noise,
    "RReLU": _rrelu,
    "Add": lambda input, bias: input + broadcast_parameter(input, bias=bias),
    "CMul": lambda input, weight: input * broadcast_parameter(input, weight=weight),
}


def _combined(operation: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda inputs: reduce(
        lambda total, each: operation(total, reshape_like(total, each)), inputs
    )


ELEMENTWISE_OF_TABLES: Formulas = {
    "CAddTable": _combined(Tensor.add),
    "CSubTable": lambda inputs: _combined(Tensor.sub)(pair(inputs)),
    "CMulTable": _combined(Tensor.mul),
    "CDivTable": lambda inputs: _combined(Tensor.div)(pair(inputs)),
    "CMaxTable": _combined(lambda best, each: each.where(each > best, best)),
    "CMinTable": _combined(lambda best, each: each.where(each < best, best)),
}


def pair(inputs: list[Tensor]) -> list[Tensor]:
    checks.require_size(len(inputs) == 2, "expected a table of 2 tensors", count=len(inputs))
    return inputs


def rows_of_pair(inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Two vectors, or two batches of them, as batches."""
    first, second = pair(inputs)
    checks.require_rank((1, 2), first=first, second=second)
    if first.shape != second.shape:
        raise checks.size_mismatch(first=first, second=second)
    return first.reshape(-1, first.size(-1)), second.reshape(-1, first.size(-1))


def cosines(inputs: list[Tensor]) -> Tensor:
    first, second = rows_of_pair(inputs)
    one, other = ((rows.square().sum(1) + EPSILON).rsqrt() for rows in (first, second))
    return (first * second).sum(1) * one * other


def _distances(inputs: list[Tensor], norm: float) -> Tensor:
    differences = Tensor.sub(*rows_of_pair(inputs))
    return abs_random_slope(differences).sum(1) if norm == 1 else differences.norm(norm, 1)


def _matrix_product(inputs: list[Tensor], transA: bool, transB: bool) -> Tensor:
    first, second = pair(inputs)
    checks.require_rank((2, 3), first=first, second=second)
    if first.shape[:-2] != second.shape[:-2]:
        raise checks.size_mismatch("expected batches of one size", first=first, second=second)
    return (first.mT if transA else first) @ (second.mT if transB else second)


def _vector_product(inputs: list[Tensor], trans: bool) -> Tensor:
    matrix, vector = pair(inputs)
    return _matrix_product([matrix, vector.unsqueeze(-1)], trans, False).squeeze(-1)


def _bilinear(inputs: list[Tensor], weight: Tensor, bias: Tensor | None) -> Tensor:
    first, second = pair(inputs)
    checks.require_rank(2, first=first, second=second)
    return F.bilinear(first, second, weight, bias)


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    checks.require_rank((1, 2), input=input)
    return F.linear(input, weight, bias)


def _euclidean(input: Tensor, weight: Tensor) -> Tensor:
    checks.require_rank((1, 2), input=input)
    if input.size(-1) != len(weight):
        raise checks.size_mismatch(input=input, weight=weight)
    return (input.unsqueeze(-1) - weight).norm(2, -2)


def _cosine(input: Tensor, weight: Tensor) -> Tensor:
    return _linear(F.normalize(input, dim=-1), F.normalize(weight, dim=-1), None)


def lookup_indices(input: Tensor, weight: Tensor) -> Tensor:
    checks.require_rank((1, 2), input=input)
    return to_zero_based(input, weight, 0).to(weight.device)


def _lookup(input: Tensor, weight: Tensor, maxNorm: float | None, normType: float | None) -> Tensor:
    return F.embedding(lookup_indices(input, weight), weight, None, maxNorm, normType or 2)


def _normalize(input: Tensor, p: float, eps: float) -> Tensor:
    checks.require_rank((1, 2), input=input)
    if p == math.inf:
        largest: Tensor = input.abs().max(-1, keepdim=True)[0]  # Of equals, the first.
        return input / (largest + eps)
    return input / ((flat_at_zero(input).abs() ** p).sum(-1, keepdim=True) + eps) ** (1 / p)


def _batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
    nDim: int,
    train: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    checks.require_rank(nDim if train else (nDim - 1, nDim), input=input)
    batch = input if input.ndim == nDim else input.unsqueeze(0)
    # One image is enough: instance normalisation is built on that. One value has no variance.
    uses_batch_stats = train and batch.numel() > batch.size(1)
    # Backward must not count a batch again.
    is_rerun = uses_batch_stats and tracked(input, weight, bias)
    mean, var = (None, None) if is_rerun else (running_mean, running_var)
    return F.batch_norm(batch, mean, var, weight, bias, uses_batch_stats, momentum, eps)


PLAIN: Formulas = {
    "Linear": _linear,
    "Euclidean": _euclidean,
    "Cosine": _cosine,
    "LookupTable": _lookup,
    "BatchNormalization": _batch_norm,
    "Normalize": _normalize,
    "SoftMax": lambda input: input.softmax(_channel_dim(input)),
    "SoftMin": lambda input: (-input).softmax(_channel_dim(input)),
    "LogSoftMax": lambda input: input.log_softmax(_channel_dim(input)),
    "MM": _matrix_product,
    "MV": _vector_product,
    "Bilinear": _bilinear,
    "DotProduct": lambda inputs: Tensor.mul(*rows_of_pair(inputs)).sum(1),
    "CosineDistance": cosines,
    "PairwiseDistance": _distances,
}

"""The formulas of the layers that rearrange or reduce. Their fields count from 1."""

from math import prod

from trepl.engine.functions import cat
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.lua.api.parameters import out_of_range, to_zero_based
from trepl.lua.api.types import described
from trepl.lua.errors import ArgError
from trepl.lua.nn.formulas import Formulas, pair
from trepl.torch.nn import functional as F


def _dim(input: Tensor, dimension: int, sample_rank: int | None = None, new_dims: int = 0) -> int:
    """The engine's dimension. A negative one counts from the end; others skip a batch's."""
    batched = sample_rank is not None and input.ndim > sample_rank
    dim = input.ndim + dimension if dimension < 0 else dimension - 1 + batched
    if dimension == 0 or not 0 <= dim < input.ndim + new_dims:
        raise ArgError(f"dimension {dimension} is out of range for {described(input)}")
    return dim


def _view(input: Tensor, size: list[int], numInputDims: int | None) -> Tensor:
    outer = max(input.ndim - numInputDims, 0) if numInputDims else 0
    count, known = prod(input.shape[outer:]), abs(prod(size))
    if not known or count % known:
        raise checks.size_mismatch(input=input, size=size)
    batch = prod(input.shape[:outer]) * (1 if -1 in size else count // known)
    return input.reshape([batch, *size] if batch > 1 or outer else size)


def _reshape(input: Tensor, size: list[int], batchMode: bool | None) -> Tensor:
    if batchMode is None:
        batchMode = input.numel() != prod(size) or len(input) == 1
    return input.reshape([len(input), *size] if batchMode else size)


def _squeeze(input: Tensor, dim: int | None, numInputDims: int | None) -> Tensor:
    if dim is not None:
        return input.squeeze(_dim(input, dim, numInputDims))
    return input.squeeze(tuple(range(input.ndim - 1 == numInputDims, input.ndim)))


def _unsqueeze(input: Tensor, pos: int, numInputDims: int | None) -> Tensor:
    checks.require_min_rank(numInputDims or 1, input=input)
    return input.unsqueeze(_dim(input, pos + input.ndim - (numInputDims or input.ndim), new_dims=1))


def _replicate(input: Tensor, nfeatures: int, dim: int, ndim: int | None) -> Tensor:
    new = _dim(input, dim, ndim, new_dims=1)
    return input.unsqueeze(new).expand(*input.shape[:new], nfeatures, *input.shape[new:])


def _split(input: Tensor, dimension: int, nInputDims: int | None) -> list[Tensor]:
    checks.require_min_rank(2, input=input)
    return list(input.unbind(_dim(input, dimension, nInputDims)))


# Their output shares the input's memory.
VIEWS: Formulas = {
    "View": _view,
    "Reshape": _reshape,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Replicate": _replicate,
    "Contiguous": lambda input: input.contiguous(),
    "SplitTable": _split,
}


def _checked_narrow(input: Tensor, dim: int, index: int, length: int) -> Tensor:
    for end in (index, index + length - 1):
        if not index <= end <= input.size(dim) or end < 1:
            raise out_of_range(end, dim, input)
    return input.narrow(dim, index - 1, length)


def _narrow(input: Tensor, dimension: int, index: int, length: int) -> Tensor:
    dim = _dim(input, dimension)
    if length < 0:
        length += input.size(dim) - index + 2
    if index < 0:  # Torch7 then leaves out the last `length`.
        index, length = 1, input.size(dim) - length
    return _checked_narrow(input, dim, index, length)


def _select(input: Tensor, dimension: int, index: int) -> Tensor:
    dim = _dim(input, dimension)
    index = index + input.size(dim) + 1 if index < 0 else index
    return _checked_narrow(input, dim, index, 1).squeeze(dim)


def _transpose(input: Tensor, permutations: list[list[int]], numInputDims: int | None) -> Tensor:
    outer = input.ndim - (numInputDims or input.ndim)
    for one, other in permutations:
        input = input.transpose(_dim(input, one + outer), _dim(input, other + outer))
    return input


def _join(inputs: list[Tensor], output: Tensor, dimension: int, nInputDims: int | None) -> Tensor:
    first, dim = inputs[0], _dim(inputs[0], dimension, nInputDims)
    for position, each in enumerate(inputs, 1):
        if each.ndim != first.ndim or each.select(dim, 0).shape != first.select(dim, 0).shape:
            parts = {"part 1": first, f"part {position}": each}
            raise checks.size_mismatch("only the joined sizes may differ", **parts)
    return cat([each.to(output) for each in inputs], dim)


def _padding(
    input: Tensor, dim: int, pad: int, nInputDim: int | None, value: float, index: int
) -> Tensor:
    dim = _dim(input, dim, nInputDim)
    if not 1 <= index <= input.size(dim) + 1:
        raise out_of_range(index, dim, input)
    cut = input.size(dim) - index + 1 if pad > 0 else index - 1
    before, after = input.split([cut, input.size(dim) - cut], dim)
    filling = input.new_full((*input.shape[:dim], abs(pad), *input.shape[dim + 1 :]), value)
    return cat([before, filling, after], dim)


def _index(inputs: list[Tensor], dimension: int) -> Tensor:
    source, index = pair(inputs)
    dim = _dim(source, dimension)
    return source.index_select(dim, to_zero_based(index, source, dim))


def _one_hot(input: Tensor, output: Tensor, outputSize: int) -> Tensor:
    blank = output.new_zeros(*input.shape, outputSize)
    index = to_zero_based(input, blank, input.ndim).unsqueeze(-1)
    return blank.scatter_(-1, index.to(blank.device), 1)


def _sum(
    input: Tensor, dimension: int, nInputDims: int | None, sizeAverage: bool, squeeze: bool
) -> Tensor:
    dim = _dim(input, dimension, nInputDims)
    return input.mean(dim, not squeeze) if sizeAverage else input.sum(dim, not squeeze)


COPIES: Formulas = {
    "Narrow": _narrow,
    "Select": _select,
    "Transpose": _transpose,
    "JoinTable": _join,
    "Padding": _padding,
    "Copy": lambda input, output: input.to(output),
    "Index": _index,
    "OneHot": _one_hot,
    "GatedLinearUnit": lambda input, dim: F.glu(input, _dim(input, dim or -1)),
    "Sum": _sum,
    "Max": lambda input, dimension, nInputDims: input.max(_dim(input, dimension, nInputDims))[0],
    "Min": lambda input, dimension, nInputDims: input.min(_dim(input, dimension, nInputDims))[0],
}

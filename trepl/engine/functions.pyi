# Written by scripts/write_stubs.py from the definitions in ops/. Do not edit.
from collections.abc import Sequence
from types import EllipsisType
from typing import Any

from numpy.typing import NDArray

from trepl.core.backend import Scalar
from trepl.core.devices import device as Device
from trepl.core.dtypes import dtype as DType
from trepl.engine.dispatch.outputs import Out
from trepl.engine.generators import Generator
from trepl.engine.ops.creation.typed_constructors import TensorType
from trepl.engine.rules.checks import Dims, Sizes
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.memory_format import Layout, MemoryFormat
from trepl.engine.tensor.size import Size

BFloat16Tensor: TensorType
BoolTensor: TensorType
ByteTensor: TensorType
CharTensor: TensorType
CudaBFloat16Tensor: TensorType
CudaBoolTensor: TensorType
CudaByteTensor: TensorType
CudaCharTensor: TensorType
CudaDoubleTensor: TensorType
CudaHalfTensor: TensorType
CudaIntTensor: TensorType
CudaLongTensor: TensorType
CudaShortTensor: TensorType
CudaTensor: TensorType
DoubleTensor: TensorType
FloatTensor: TensorType
HalfTensor: TensorType
IntTensor: TensorType
LongTensor: TensorType
ShortTensor: TensorType

def _sample_dirichlet(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Shares that sum to 1 along the last dimension, for the concentrations in input.

    Args:
        input: the tensor.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds."""

def abs(input: Tensor, *, out: Out = None) -> Tensor:
    """The absolute value of each element.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def abs_(input: Tensor) -> Tensor:
    """`abs` in place. The absolute value of each element."""

def absolute(input: Tensor, *, out: Out = None) -> Tensor:
    """The absolute value of each element.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def acos(input: Tensor, *, out: Out = None) -> Tensor:
    """The arccosine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def acos_(input: Tensor) -> Tensor:
    """`acos` in place. The arccosine."""

def acosh(input: Tensor, *, out: Out = None) -> Tensor:
    """cosh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def acosh_(input: Tensor) -> Tensor:
    """`acosh` in place. cosh's inverse."""

def add(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input + alpha * other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        alpha: a factor, which must be an integer if the operands are.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def addbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * the sum of the matrices of bmm(batch1, batch2).

    Args:
        input: what is added to the product. It broadcasts to the result.
        batch1, batch2: (B, n, k) and (B, k, m).
        beta: multiplies input. With 0, input is ignored, even its NaNs.
        alpha: multiplies the product.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def addcdiv(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
) -> Tensor:
    """input + value * tensor1 / tensor2.

    Args:
        input: the tensor.
        tensor1, tensor2: tensors that broadcast against each other and the input.
        value: a number that scales their product or quotient.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
) -> Tensor:
    """input + value * tensor1 * tensor2.

    Args:
        input: the tensor.
        tensor1, tensor2: tensors that broadcast against each other and the input.
        value: a number that scales their product or quotient.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def addmm(
    input: Tensor,
    mat1: Tensor,
    mat2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2).

    Args:
        input: what is added to the product. It broadcasts to the result.
        mat1, mat2: (n, k) and (k, m).
        beta: multiplies input. With 0, input is ignored, even its NaNs.
        alpha: multiplies the product.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
) -> Tensor:
    """beta * input + alpha * (mat @ vec).

    Args:
        input: what is added to the product. It broadcasts to the result.
        mat, vec: (n, k) and (k,).
        beta: multiplies input. With 0, input is ignored, even its NaNs.
        alpha: multiplies the product.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n,)."""

def addr(
    input: Tensor,
    vec1: Tensor,
    vec2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * outer(vec1, vec2).

    Args:
        input: what is added to the product. It broadcasts to the result.
        vec1, vec2: (n,) and (m,).
        beta: multiplies input. With 0, input is ignored, even its NaNs.
        alpha: multiplies the product.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def adjoint(input: Tensor) -> Tensor:
    """`mT`, since no tensor is complex."""

def all(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """Whether no element is zero.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere.

    Args:
        input: the tensor.
        other: the reference, of the same dtype. The test is not symmetric.
        rtol: the tolerance as a share of |other|.
        atol: the absolute tolerance, which decides near 0.
        equal_nan: count two NaNs as close."""

def amax(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """The greatest values along dimensions.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def amin(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """The least values along dimensions.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def aminmax(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Out = None
) -> Any:
    """The least and the greatest values.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def any(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """Whether some element is not zero.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def arange(
    start: Operand | EllipsisType = ...,
    end: Operand | None = None,
    step: Operand = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """start, start + step... up to but not including end. One argument alone is the end.

    Args:
        start: the first value; 0 if only one number is given.
        end: the bound, which is left out. With a fractional step, rounding decides
            whether a value just under it appears: `linspace` is safer.
        step: the difference between neighbours. It may be negative, but not 0.
        dtype: the element type: by default int64 if all three are integers, else
            the default float.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (ceil((end - start) / step),).

    Example:
        > torch.arange(0, 10, 3).tolist()
        [0, 3, 6, 9]"""

def arccos(input: Tensor, *, out: Out = None) -> Tensor:
    """The arccosine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arccos_(input: Tensor) -> Tensor:
    """`acos` in place. The arccosine."""

def arccosh(input: Tensor, *, out: Out = None) -> Tensor:
    """cosh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arccosh_(input: Tensor) -> Tensor:
    """`acosh` in place. cosh's inverse."""

def arcsin(input: Tensor, *, out: Out = None) -> Tensor:
    """The arcsine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arcsin_(input: Tensor) -> Tensor:
    """`asin` in place. The arcsine."""

def arcsinh(input: Tensor, *, out: Out = None) -> Tensor:
    """sinh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arcsinh_(input: Tensor) -> Tensor:
    """`asinh` in place. sinh's inverse."""

def arctan(input: Tensor, *, out: Out = None) -> Tensor:
    """The arctangent.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arctan2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The angle of the point (other, input), in radians.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arctan_(input: Tensor) -> Tensor:
    """`atan` in place. The arctangent."""

def arctanh(input: Tensor, *, out: Out = None) -> Tensor:
    """tanh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def arctanh_(input: Tensor) -> Tensor:
    """`atanh` in place. tanh's inverse."""

def argmax(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """The first index of the greatest value: along `dim`, or else flattened.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape.

    Example:
        > torch.tensor([[1, 5], [7, 3]]).argmax(dim=1).tolist()
        [1, 0]"""

def argmin(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """The first index of the least value: along `dim`, or else flattened.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Out = None
) -> Tensor:
    """The indices that sort along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        descending: put the greatest first. NaN counts as greater than any number.
        stable: accepted; equal elements always keep their order.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape. Indices are int64 positions along `dim`."""

def argwhere(input: Tensor) -> Tensor:
    """The indices of the nonzero elements, a row each."""

def as_strided(
    input: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None
) -> Tensor:
    """A view of the tensor's storage with any size, strides and offset.

    Args:
        input: the tensor.
        size: the view's shape. The view must stay within the storage.
        stride: for each dimension, the step between neighbours in storage, in
            elements.
        storage_offset: its first element's place in the storage; by default the
            input's.

    Shape:
        result: `size`."""

def as_tensor(data: Any, dtype: DType | None = None, device: DeviceLike | None = None) -> Tensor:
    """Like `tensor`, but a tensor or an array is shared, not copied, where it can be.

    Args:
        data: a number, nested lists of equal lengths, a NumPy array or a tensor.
        dtype: the element type. By default Python's floats give float32 and its
            ints int64; an array keeps its own, so NumPy's floats give float64.
        device: where the result is made, such as "cpu" or "cuda".

    Shape:
        result: the shape of the data."""

def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor`, where `copy` may demand a copy or forbid one. A buffer is read as raw bytes.

    Args:
        obj: a number, nested lists, an array, a tensor, or an object with the
            buffer protocol.
        dtype: the element type. By default Python's floats give float32 and its
            ints int64; an array keeps its own, so NumPy's floats give float64.
        device: where the result is made, such as "cpu" or "cuda".
        copy: True always copies, False raises if it would have to, and None copies
            only where it must.
        requires_grad: record operations on the result for autograd. Only floats
            can.

    Shape:
        result: the shape of the data."""

def asin(input: Tensor, *, out: Out = None) -> Tensor:
    """The arcsine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def asin_(input: Tensor) -> Tensor:
    """`asin` in place. The arcsine."""

def asinh(input: Tensor, *, out: Out = None) -> Tensor:
    """sinh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def asinh_(input: Tensor) -> Tensor:
    """`asinh` in place. sinh's inverse."""

def atan(input: Tensor, *, out: Out = None) -> Tensor:
    """The arctangent.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def atan2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The angle of the point (other, input), in radians.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def atan_(input: Tensor) -> Tensor:
    """`atan` in place. The arctangent."""

def atanh(input: Tensor, *, out: Out = None) -> Tensor:
    """tanh's inverse.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def atanh_(input: Tensor) -> Tensor:
    """`atanh` in place. tanh's inverse."""

def atleast_1d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar made a vector.

    Args:
        *tensors: any number of tensors.

    Shape:
        result: a view of each, with the sizes described above."""

def atleast_2d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar or a vector made a row.

    Args:
        *tensors: any number of tensors.

    Shape:
        result: a view of each, with the sizes described above."""

def atleast_3d(*tensors: Tensor) -> Any:
    """Each tensor, with sizes of 1 added until it has three dimensions.

    Args:
        *tensors: any number of tensors.

    Shape:
        result: a view of each, with the sizes described above."""

def baddbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * bmm(batch1, batch2).

    Args:
        input: what is added to the product. It broadcasts to the result.
        batch1, batch2: (B, n, k) and (B, k, m).
        beta: multiplies input. With 0, input is ignored, even its NaNs.
        alpha: multiplies the product.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (B, n, m)."""

def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The Bartlett window: symmetric, or if `periodic` without its last point.

    Args:
        window_length: the number of points.
        periodic: True suits spectral analysis, where windows repeat; False suits
            filter design.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (window_length,)."""

def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None, out: Out = None
) -> Tensor:
    """Ones and zeros, with the probabilities in input, or with `p` in input's shape.

    Args:
        input: the tensor.
        p: the probability of a 1.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its weights.

    Args:
        input: a vector of integers, none negative.
        weights: a vector as long, to sum instead of counting.
        minlength: the least length of the result.

    Shape:
        result: (max(input.max() + 1, minlength),)."""

def bitwise_and(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The and of each pair of bits.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def bitwise_left_shift(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input << other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def bitwise_not(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its bits flipped; `not` for booleans.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def bitwise_or(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The or of each pair of bits.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def bitwise_right_shift(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >> other, keeping the sign.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def bitwise_xor(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The xor of each pair of bits.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The Blackman window: symmetric, or if `periodic` without its last point.

    Args:
        window_length: the number of points.
        periodic: True suits spectral analysis, where windows repeat; False suits
            filter design.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (window_length,)."""

def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix of zeros with these matrices along its diagonal. A vector is a row.

    Args:
        *tensors: the blocks, of at most two dimensions each.

    Shape:
        result: (the sum of their rows, the sum of their columns)."""

def bmm(input: Tensor, mat2: Tensor, *, out: Out = None) -> Tensor:
    """The products of two equally long batches of matrices.

    Args:
        input: a batch of matrices, (B, n, k).
        mat2: (B, k, m). Unlike `matmul`, it does not broadcast.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (B, n, m)."""

def broadcast_shapes(*shapes: Sizes) -> Size:
    """The shape that all of these broadcast to.

    Args:
        *shapes: sequences of sizes. Lined up at their ends, sizes must be equal or
            1."""

def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor expanded to their common shape.

    Args:
        *tensors: any number of tensors.

    Shape:
        result: a view of each, with the sizes described above."""

def broadcast_to(input: Tensor, size: Sizes) -> Tensor:
    """`expand` to a shape.

    Args:
        input: the tensor.
        size: the new shape. Only sizes of 1 can grow, and new dimensions come
            first.

    Shape:
        result: a view of that shape, whose repeated elements share memory."""

def bucketize(
    input: Operand,
    boundaries: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    out: Out = None,
) -> Tensor:
    """The bucket of each value, among those that a sorted vector of boundaries makes.

    Args:
        input: the values to place: a tensor or a number.
        boundaries: a rising vector. Its order is not checked.
        out_int32: give int32 instead of int64.
        right: place a value after the entries that equal it, instead of before.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each choice of one element from each vector, as in `itertools.product`.

    Args:
        *tensors: k vectors, of lengths n1 to nk.

    Shape:
        result: (n1 * ... * nk, k); a single vector comes back as it is."""

def cat(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have.

    Args:
        tensors: a sequence of tensors whose sizes agree outside `dim`. Their dtypes
            are promoted.
        dim: the dimension that grows.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along `dim`.

    Example:
        > torch.cat([torch.ones(2, 3), torch.ones(4, 3)]).shape
        torch.Size([6, 3])"""

def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The p-norm distance between each row of x1 and each of x2.

    `compute_mode` is a hint for speed: the differences are always taken exactly.

    Args:
        x1, x2: points as rows, (..., P, D) and (..., R, D).
        p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
            greatest.
        compute_mode: accepted, with no effect.

    Shape:
        result: (..., P, R)."""

def ceil(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded up.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def ceil_(input: Tensor) -> Tensor:
    """`ceil` in place. Each element rounded up."""

def cholesky_inverse(input: Tensor, upper: bool = False, *, out: Out = None) -> Tensor:
    """The inverse of each matrix, given its Cholesky factor.

    Args:
        input: the factor, (..., n, n).
        upper: the factor is the upper triangle U, with A = U.mT @ U, and not the
            lower.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def cholesky_solve(
    input: Tensor, input2: Tensor, upper: bool = False, *, out: Out = None
) -> Tensor:
    """X with A @ X = input, given A's Cholesky factor as `input2`.

    Args:
        input: the right-hand sides, (..., n, k).
        input2: the factor, (..., n, n).
        upper: the factor is the upper triangle U, with A = U.mT @ U, and not the
            lower.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (..., n, k)."""

def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` views of one length, with a shorter last one.

    Args:
        input: the tensor.
        chunks: how many at most. Each has ceil(size / chunks), so there may be
            fewer: `tensor_split` gives an exact count.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def clamp(
    input: Tensor, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
) -> Tensor:
    """Each element limited to [min, max]. NaN propagates.

    Either bound may be left out. Where min is above max, the result is max.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.
        max: the upper bound: a number or a tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast.

    Example:
        > torch.tensor([-5, 2, 9]).clamp(0, 6).tolist()
        [0, 2, 6]"""

def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp` in place. Each element limited to [min, max]. NaN propagates.

    Either bound may be left out. Where min is above max, the result is max.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.
        max: the upper bound: a number or a tensor.

    Shape:
        result: the shape to which the operands broadcast."""

def clamp_max(input: Tensor, max: Operand, *, out: Out = None) -> Tensor:
    """Each element, lowered to `max` if it is above.

    Args:
        input: the tensor.
        max: the upper bound: a number or a tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def clamp_max_(input: Tensor, max: Operand) -> Tensor:
    """`clamp_max` in place. Each element, lowered to `max` if it is above.

    Args:
        input: the tensor.
        max: the upper bound: a number or a tensor.

    Shape:
        result: the shape to which the operands broadcast."""

def clamp_min(input: Tensor, min: Operand, *, out: Out = None) -> Tensor:
    """Each element, raised to `min` if it is below.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def clamp_min_(input: Tensor, min: Operand) -> Tensor:
    """`clamp_min` in place. Each element, raised to `min` if it is below.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.

    Shape:
        result: the shape to which the operands broadcast."""

def clip(
    input: Tensor, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
) -> Tensor:
    """Each element limited to [min, max]. NaN propagates.

    Either bound may be left out. Where min is above max, the result is max.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.
        max: the upper bound: a number or a tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast.

    Example:
        > torch.tensor([-5, 2, 9]).clamp(0, 6).tolist()
        [0, 2, 6]"""

def clip_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp` in place. Each element limited to [min, max]. NaN propagates.

    Either bound may be left out. Where min is above max, the result is max.

    Args:
        input: the tensor.
        min: the lower bound: a number or a tensor.
        max: the upper bound: a number or a tensor.

    Shape:
        result: the shape to which the operands broadcast."""

def clone(input: Tensor, *, memory_format: MemoryFormat | None = None) -> Tensor:
    """A copy, through which gradients flow.

    Args:
        input: the tensor.
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.

    Shape:
        result: input's shape."""

def column_stack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join side by side; a vector is a column.

    Args:
        tensors: a sequence of tensors whose sizes agree outside the joined
            dimension.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along the joined dimension."""

def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` elements of a vector, as in `itertools.combinations`.

    Args:
        input: a vector of n elements.
        r: how many elements each row has.
        with_replacement: let a row use an element more than once.

    Shape:
        result: (n choose r, r); with replacement, (n + r - 1 choose r, r)."""

def concat(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have.

    Args:
        tensors: a sequence of tensors whose sizes agree outside `dim`. Their dtypes
            are promoted.
        dim: the dimension that grows.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along `dim`.

    Example:
        > torch.cat([torch.ones(2, 3), torch.ones(4, 3)]).shape
        torch.Size([6, 3])"""

def concatenate(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have.

    Args:
        tensors: a sequence of tensors whose sizes agree outside `dim`. Their dtypes
            are promoted.
        dim: the dimension that grows.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along `dim`.

    Example:
        > torch.cat([torch.ones(2, 3), torch.ones(4, 3)]).shape
        torch.Size([6, 3])"""

def conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def copysign(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The magnitudes of input with the signs of other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def corrcoef(input: Tensor) -> Tensor:
    """The matrix of the rows' correlation coefficients."""

def cos(input: Tensor, *, out: Out = None) -> Tensor:
    """The cosine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def cos_(input: Tensor) -> Tensor:
    """`cos` in place. The cosine."""

def cosh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic cosine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def cosh_(input: Tensor) -> Tensor:
    """`cosh` in place. The hyperbolic cosine."""

def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance matrix of the rows. Columns may have frequencies and analytic weights.

    Args:
        input: (variables, observations). A table with a sample in each row needs
            transposing.
        correction: subtracted from the count in the divisor. 1 estimates from a
            sample; 0 is NumPy's default for `var` and `std`.
        fweights: how often each observation occurred, as integers.
        aweights: how much each observation counts, as floats.

    Shape:
        result: (variables, variables); () for a single one."""

def cross(input: Tensor, other: Tensor, dim: int | None = None, *, out: Out = None) -> Tensor:
    """The cross products of the 3-vectors along `dim`: by default, the first of size 3.

    Args:
        input: the tensor.
        other: vectors like input's; the other dimensions broadcast.
        dim: a dimension of size 3. Give it: the default picks the batch when that
            has 3 samples.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def cummax(input: Tensor, dim: int, *, out: Out = None) -> Any:
    """The greatest value so far along a dimension, and its last index.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def cummin(input: Tensor, dim: int, *, out: Out = None) -> Any:
    """The least value so far along a dimension, and its last index.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
    """The running product along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        dtype: the input is cast to this first. By default integers and bools give
            int64.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
    """The running sum along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        dtype: the input is cast to this first. By default integers and bools give
            int64.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape.

    Example:
        > torch.tensor([1, 2, 3]).cumsum(0).tolist()
        [1, 3, 6]"""

def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each point after the first.

    Args:
        y: the function's values.
        x: the points at which they were taken: a vector along `dim`, or a tensor
            that broadcasts against y.
        dx: the constant distance between the points, instead of `x`; by default 1.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: y's shape, but one shorter along `dim`."""

def deg2rad(input: Tensor, *, out: Out = None) -> Tensor:
    """Degrees as radians.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def deg2rad_(input: Tensor) -> Tensor:
    """`deg2rad` in place. Degrees as radians."""

def det(A: Tensor, *, out: Out = None) -> Tensor:
    """The determinant of each matrix.

    Args:
        A: a square matrix, or a batch of them: (..., n, n).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (...), a number for each matrix."""

def detach(input: Tensor) -> Tensor:
    """The same memory, outside autograd."""

def diag(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """A vector as a diagonal matrix, or a copy of a matrix's diagonal.

    Args:
        input: the tensor.
        diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n + |diagonal|, n + |diagonal|) for a vector of n; a vector for a
            matrix."""

def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices of zeros, each with one of the input's last rows on a diagonal.

    Args:
        input: the tensor.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        dim1, dim2: the dimensions of the matrices' rows and columns.

    Shape:
        input: (..., n).
        result: (..., n + |offset|, n + |offset|), with the default dimensions."""

def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix of zeros with all the elements on a diagonal.

    Args:
        input: the tensor.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.

    Shape:
        result: a square of side input.numel() + |offset|."""

def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonal of two dimensions, as a new last one. A positive offset is above the main.

    Args:
        input: the tensor.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        dim1, dim2: the dimensions of the matrices' rows and columns.

    Shape:
        result: a view without `dim1` and `dim2`, and with the diagonal's length
            last."""

def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` in the place of a `diagonal`.

    Args:
        input: the tensor.
        src: the new values, in the shape of the part that they replace.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        dim1, dim2: the dimensions of the matrices' rows and columns.

    Shape:
        result: input's shape."""

def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    out: Out = None,
) -> Tensor:
    """The differences of neighbours along a dimension, taken `n` times.

    Args:
        input: the tensor.
        n: how many times to take differences.
        dim: the dimension to work along. Negative ones count from the last.
        prepend, append: tensors that are first joined on along `dim`, before and
            after.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the joined shape, but `n` shorter along `dim`."""

def digamma(input: Tensor, *, out: Out = None) -> Tensor:
    """The derivative of `lgamma`.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of input - other.

    Args:
        input: the tensor.
        other: a tensor that broadcasts against the input.
        p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
            greatest.

    Shape:
        result: ()."""

def div(
    input: Operand, other: Operand, *, rounding_mode: str | None = None, out: Out = None
) -> Tensor:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        rounding_mode: None gives floats, even of integers. "floor" rounds down, as
            `//` does, and "trunc" towards 0, as C does.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def divide(
    input: Operand, other: Operand, *, rounding_mode: str | None = None, out: Out = None
) -> Tensor:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        rounding_mode: None gives floats, even of integers. "floor" rounds down, as
            `//` does, and "trunc" towards 0, as C does.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def dot(input: Tensor, tensor: Tensor, *, out: Out = None) -> Tensor:
    """The dot product of two vectors.

    Args:
        input: a vector.
        tensor: a vector of the same length and dtype.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: ()."""

def dsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 2, where sections must be of one length.

    Args:
        input: the tensor.
        indices_or_sections: the number of pieces, or a list of the positions at
            which to cut.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def dstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join along dimension 2.

    Args:
        tensors: a sequence of tensors whose sizes agree outside the joined
            dimension.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along the joined dimension."""

def einsum(equation: Any, *operands: Any) -> Tensor:
    """Multiply, and sum over the subscripts that the output lacks: `einsum("ij,jk->ik", a, b)`.

    Args:
        equation: a letter for each dimension of each operand, and after "->" those
            of the result. "..." stands for any others. Without "->", the result has
            the letters that occur once, in alphabetical order.
        *operands: the tensors. Dimensions with one letter have one size, or size 1.

    Shape:
        result: the size of each letter after "->".

    Example:
        > torch.einsum("bqd,bkd->bqk", torch.ones(8, 5, 16), torch.ones(8, 7, 16)).shape
        torch.Size([8, 5, 7])"""

def empty(
    *sizes: Sizes,
    size: Sizes | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of uninitialised memory.

    Args:
        *sizes, size: the shape, as separate numbers or as one sequence.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the given sizes."""

def empty_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of uninitialised memory, otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def empty_strided(
    size: Sizes,
    stride: Sizes,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """An uninitialised tensor with the given strides.

    Args:
        size: the shape, as a sequence.
        stride: for each dimension, the step between neighbours in storage, in
            elements.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: `size`."""

def eq(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input == other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two have the same size and values.

    Args:
        input: the tensor.
        other: the second tensor."""

def erf(input: Tensor, *, out: Out = None) -> Tensor:
    """The error function.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def erf_(input: Tensor) -> Tensor:
    """`erf` in place. The error function."""

def erfc(input: Tensor, *, out: Out = None) -> Tensor:
    """1 - erf(x), exact for large x.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def erfc_(input: Tensor) -> Tensor:
    """`erfc` in place. 1 - erf(x), exact for large x."""

def erfinv(input: Tensor, *, out: Out = None) -> Tensor:
    """The inverse of `erf`.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def exp(input: Tensor, *, out: Out = None) -> Tensor:
    """e to the power of each element.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def exp2(input: Tensor, *, out: Out = None) -> Tensor:
    """2 to the power of each element.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def exp2_(input: Tensor) -> Tensor:
    """`exp2` in place. 2 to the power of each element."""

def exp_(input: Tensor) -> Tensor:
    """`exp` in place. e to the power of each element."""

def expm1(input: Tensor, *, out: Out = None) -> Tensor:
    """exp(x) - 1, exact near 0.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def expm1_(input: Tensor) -> Tensor:
    """`expm1` in place. exp(x) - 1, exact near 0."""

def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A matrix with ones on its diagonal and zeros elsewhere.

    Args:
        n: the number of rows.
        m: the number of columns; by default `n`.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def fix(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded towards zero.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def fix_(input: Tensor) -> Tensor:
    """`trunc` in place. Each element rounded towards zero."""

def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Join the dimensions from `start_dim` to `end_dim` into one.

    Args:
        input: the tensor.
        start_dim, end_dim: the first and the last of the dimensions to join. By
            default the batch is joined too, unlike in `nn.Flatten`.

    Shape:
        result: input's shape, with the product of those sizes in their place."""

def flip(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy with the given dimensions reversed.

    Args:
        input: the tensor.
        *order, dims: the dimensions to reverse, as separate numbers or as one
            sequence.

    Shape:
        result: input's shape."""

def fliplr(input: Tensor) -> Tensor:
    """A copy with dimension 1 reversed."""

def flipud(input: Tensor) -> Tensor:
    """A copy with dimension 0 reversed."""

def float_power(input: Operand, exponent: Operand, *, out: Out = None) -> Tensor:
    """`pow`, in float64.

    Args:
        input: the tensor.
        exponent: a number, or a tensor that broadcasts against the base.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def floor(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded down.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def floor_(input: Tensor) -> Tensor:
    """`floor` in place. Each element rounded down."""

def floor_divide(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The quotient rounded down, as Python's `//`.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def fmax(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greater of each pair, ignoring NaN.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def fmin(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The lesser of each pair, ignoring NaN.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def fmod(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The remainder with the dividend's sign, as C's `fmod`.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def frac(input: Tensor, *, out: Out = None) -> Tensor:
    """The fractional part of each element, with its sign.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def frac_(input: Tensor) -> Tensor:
    """`frac` in place. The fractional part of each element, with its sign."""

def frexp(input: Tensor, *, out: Out = None) -> Any:
    """Mantissas of magnitude in [0.5, 1), and the powers of 2 that make the elements of them.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor on the memory of another library's array, or of a DLPack capsule.

    `copy` is True for always, False for never, and None for only where it must.

    Args:
        ext_tensor: an object with `__dlpack__`, or a capsule, which can be used
            once.
        device: where the result is made, such as "cpu" or "cuda".
        copy: True always copies, False raises if it would have to, and None copies
            only where it must.

    Shape:
        result: the array's shape."""

def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    """A CPU tensor on the array's own memory.

    Args:
        ndarray: the array. A write to either shows in the other.

    Shape:
        result: the array's shape."""

def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector on a buffer's memory: `count` elements, or all, from the byte at `offset`.

    Args:
        buffer: an object with the buffer protocol, such as a bytearray.
        dtype: what the bytes are read as.
        count: how many elements; -1 takes all that are left.
        offset: how many bytes to skip.
        requires_grad: record operations on the result for autograd. Only floats
            can.

    Shape:
        result: (count,)."""

def full(
    size: Sizes,
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor with `fill_value` everywhere.

    Args:
        size: the shape, as a sequence.
        fill_value: the number to store.
        dtype: the element type. By default it follows `fill_value`, so 1 gives
            int64 and 1.0 float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: `size`."""

def full_like(
    input: Tensor,
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor with `fill_value` everywhere, otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        fill_value: the number to store.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Out = None
) -> Tensor:
    """result[i][j] = input[i][index[i][j]], for dim 1.

    Args:
        input: the tensor.
        dim: the dimension that `index` points into.
        index: int64 positions along `dim`. It has input's rank, and is no larger in
            the other dimensions; it does not broadcast.
        sparse_grad: must be False; there are no sparse tensors.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: index's shape.

    Example:
        > scores = torch.tensor([[10, 11, 12], [20, 21, 22]])
        > scores.gather(1, torch.tensor([[2], [0]])).tolist()
        [[12], [20]]"""

def gcd(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greatest common divisor.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def gcd_(input: Operand, other: Operand) -> Tensor:
    """`gcd` in place. The greatest common divisor.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand."""

def ge(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >= other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def ger(input: Tensor, vec2: Tensor, *, out: Out = None) -> Tensor:
    """The matrix of all products of two vectors' elements.

    Args:
        input: a vector, (n,).
        vec2: a vector, (m,).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def get_default_device() -> Device:
    """The device of this thread's new tensors when none is given."""

def get_default_dtype() -> DType:
    """The floating-point dtype that is used when none is given."""

def get_num_threads() -> int:
    """How many threads a large CPU operation may use."""

def gradient(
    input: Tensor,
    *,
    spacing: Operand | Sequence[Operand] | None = None,
    dim: Dims = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """The estimated derivative along each dimension. A spacing is a step, or a vector of points.

    Args:
        input: the tensor.
        spacing: one step for all dimensions, or a list with a step or a vector of
            points for each; by default 1.
        dim: a dimension or several; by default all.
        edge_order: 1 or 2: the accuracy of the one-sided differences at the ends.

    Shape:
        result: a tuple with a tensor of input's shape for each dimension."""

def greater(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input > other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def greater_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >= other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def gt(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input > other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The window alpha - beta * cos: symmetric, or if `periodic` without its last point.

    Args:
        window_length: the number of points.
        periodic: True suits spectral analysis, where windows repeat; False suits
            filter design.
        alpha, beta: the constant term, and the cosine's amplitude.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (window_length,)."""

def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The Hann window: symmetric, or if `periodic` without its last point.

    Args:
        window_length: the number of points.
        periodic: True suits spectral analysis, where windows repeat; False suits
            filter design.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (window_length,)."""

def heaviside(input: Tensor, values: Tensor, *, out: Out = None) -> Tensor:
    """1 where input is positive, `values` where it is zero, and 0 elsewhere.

    Args:
        input: the tensor.
        values: a tensor of the same dtype, which broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def histc(
    input: Tensor, bins: int = 100, min: float = 0, max: float = 0, *, out: Out = None
) -> Tensor:
    """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range.

    Args:
        input: the tensor.
        bins: how many bins.
        min, max: the outer edges, both included. Elements beyond them are not
            counted.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (bins,)."""

def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
    out: Out = None,
) -> Any:
    """Counts, or sums of weights, and the edges of the bins: as given, or even over a range.

    Args:
        input: the tensor.
        bins: how many bins, or a vector of rising edges. Only the last bin includes
            its right edge.
        range: the outer edges of even bins, as a pair; by default the least and
            greatest elements.
        weight: a tensor of input's shape, to sum instead of counting.
        density: scale the result so that its integral over the bins is 1.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the counts, (bins,), and the edges, (bins + 1,)."""

def hsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 1, or along a vector, where sections must be of one length.

    Args:
        input: the tensor.
        indices_or_sections: the number of pieces, or a list of the positions at
            which to cut.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def hstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join side by side: vectors end to end, others along dimension 1.

    Args:
        tensors: a sequence of tensors whose sizes agree outside the joined
            dimension.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along the joined dimension."""

def hypot(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The hypotenuse, sqrt(input**2 + other**2), without overflow.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Scalar = 1, out: Out = None
) -> Tensor:
    """Add alpha times the slices of `source` at the positions in `index` along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: a vector of integer positions along `dim`.
        source: a slice for each index: input's shape, but with len(index) along
            `dim`.
        alpha: multiplies `source`. Repeated indices all add.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def index_copy(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, out: Out = None
) -> Tensor:
    """Copy the slices of `source` to the positions in `index` along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: a vector of integer positions along `dim`.
        source: a slice for each index: input's shape, but with len(index) along
            `dim`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def index_fill(
    input: Tensor, dim: int, index: Tensor, value: Operand, *, out: Out = None
) -> Tensor:
    """Fill the slices at the positions in `index` along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: a vector of integer positions along `dim`.
        value: a number or a 0-d tensor, which is cast to the tensor's dtype.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def index_put(
    input: Tensor,
    indices: Sequence[Tensor],
    values: Tensor,
    accumulate: bool = False,
    *,
    out: Out = None,
) -> Tensor:
    """input[indices] = values; with `accumulate`, repeated indices all add.

    Args:
        input: the tensor.
        indices: a tuple of index tensors, one for each leading dimension.
        values: what to store. It broadcasts to the shape of input[indices].
        accumulate: add to what is there. Without it, do not rely on which value a
            repeated index gets.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Out = None,
) -> Tensor:
    """`index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin".

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: a vector of integer positions along `dim`.
        source: a slice for each index: input's shape, but with len(index) along
            `dim`.
        reduce: how the values for one position are combined.
        include_self: count the value that is already there among them. A position
            that no index names keeps its value either way.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def index_select(input: Tensor, dim: int, index: Tensor, *, out: Out = None) -> Tensor:
    """The slices at `index` along a dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: a vector of integer positions along `dim`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape, but with len(index) along `dim`. It is a copy."""

def inner(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The dot products along the last dimensions.

    Args:
        input: the tensor.
        other: the second tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def inverse(A: Tensor, *, out: Out = None) -> Tensor:
    """The inverse of each matrix.

    Args:
        A: a square matrix, or a batch of them: (..., n, n).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (..., n, n)."""

def is_complex(input: Tensor) -> bool:
    """Always false."""

def is_conj(input: Tensor) -> bool:
    """Always false."""

def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is one of the four floats."""

def is_inference(input: Tensor) -> bool:
    """Always false."""

def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""

def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two have one shape.

    Args:
        input: the tensor.
        other: the second tensor."""

def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""

def is_tensor(obj: object) -> bool:
    """Whether `obj` is a tensor.

    Args:
        obj: anything."""

def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Where |input - other| <= atol + rtol * |other|.

    Args:
        input: the tensor.
        other: the reference, of the same dtype. The test is not symmetric.
        rtol: the tolerance as a share of |other|.
        atol: the absolute tolerance, which decides near 0.
        equal_nan: count two NaNs as close.

    Shape:
        result: the shape to which the operands broadcast."""

def isfinite(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are neither infinite nor NaN.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def isin(
    elements: Operand,
    test_elements: Operand,
    *,
    assume_unique: bool = False,
    invert: bool = False,
    out: Out = None,
) -> Tensor:
    """Whether each element is among `test_elements`.

    Args:
        elements: the values to look for: a tensor or a number.
        test_elements: the values to look among, in any shape.
        assume_unique: accepted, with no effect.
        invert: ask whether each is absent instead.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape of `elements`, as bool."""

def isinf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are infinite.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def isnan(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are NaN.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def isneginf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are minus infinity.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def isposinf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are plus infinity.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def kron(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The Kronecker product: a copy of `other` for each element of input, scaled by it.

    Args:
        input: the tensor.
        other: the second tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Out = None
) -> Any:
    """The `k`th least value along a dimension, counting from 1, and its index.

    Args:
        input: the tensor.
        k: the rank: 1 is the least.
        dim: the dimension to work along. Negative ones count from the last.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def lcm(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The least common multiple.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def lcm_(input: Operand, other: Operand) -> Tensor:
    """`lcm` in place. The least common multiple.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand."""

def ldexp(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """input * 2**other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def ldexp_(input: Tensor, other: Tensor) -> Tensor:
    """`ldexp` in place. input * 2**other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand."""

def le(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input <= other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def lerp(input: Tensor, end: Tensor, weight: Operand, *, out: Out = None) -> Tensor:
    """input + weight * (end - input).

    Args:
        input: the tensor.
        end: the value at a weight of 1.
        weight: a number or a tensor. Outside [0, 1] it extrapolates.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def less(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input < other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def less_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input <= other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def lgamma(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm of the gamma function's absolute value.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def linspace(
    start: Operand,
    end: Operand,
    steps: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """`steps` evenly spaced values from start to end, both included.

    Args:
        start, end: the first and the last of the evenly spaced numbers.
        steps: how many values, not how many gaps.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (steps,).

    Example:
        > torch.linspace(0, 1, 5).tolist()
        [0.0, 0.25, 0.5, 0.75, 1.0]"""

def log(input: Tensor, *, out: Out = None) -> Tensor:
    """The natural logarithm.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def log10(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm to base 10.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def log10_(input: Tensor) -> Tensor:
    """`log10` in place. The logarithm to base 10."""

def log1p(input: Tensor, *, out: Out = None) -> Tensor:
    """log(1 + x), exact near 0.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def log1p_(input: Tensor) -> Tensor:
    """`log1p` in place. log(1 + x), exact near 0."""

def log2(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm to base 2.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def log2_(input: Tensor) -> Tensor:
    """`log2` in place. The logarithm to base 2."""

def log_(input: Tensor) -> Tensor:
    """`log` in place. The natural logarithm."""

def log_softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow.

    Args:
        input: the scores, or logits. Adding a constant along `dim` changes nothing.
        dim: the dimension along which the probabilities sum to 1.
        dtype: the input is cast to this first. Integers need a floating-point one.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def logaddexp(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """log(exp(input) + exp(other)), without overflow.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logaddexp2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """log2(2**input + 2**other), without overflow.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logcumsumexp(input: Tensor, dim: int, *, out: Out = None) -> Tensor:
    """log(cumsum(exp(x))) along a dimension, without overflow.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant: NaN for a negative one."""

def logical_and(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical and, with any value but zero as true.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logical_not(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are zero.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logical_or(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical or, with any value but zero as true.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logical_xor(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical xor, with any value but zero as true.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def logit(input: Tensor, eps: float | None = None, *, out: Out = None) -> Tensor:
    """log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given.

    Args:
        input: the tensor.
        eps: keeps 0 and 1 from giving infinities. Without it, values outside [0, 1]
            give NaN.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def logit_(input: Tensor, eps: float | None = None) -> Tensor:
    """`logit` in place. log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given.

    Args:
        input: the tensor.
        eps: keeps 0 and 1 from giving infinities. Without it, values outside [0, 1]
            give NaN.

    Shape:
        result: input's shape."""

def logspace(
    start: Operand,
    end: Operand,
    steps: int,
    base: float = 10.0,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """`base` raised to each value of `linspace(start, end, steps)`.

    Args:
        start, end: the first and the last of the evenly spaced numbers.
        steps: how many values, not how many gaps.
        base: the number that is raised to each.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (steps,)."""

def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """log(sum(exp(x))) along dimensions, without overflow.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def lt(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input < other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def masked_fill(input: Tensor, mask: Tensor, value: Operand, *, out: Out = None) -> Tensor:
    """input, with `value` wherever the boolean mask is true.

    Args:
        input: the tensor.
        mask: a bool tensor, which broadcasts against the input.
        value: a number or a 0-d tensor, which is cast to the tensor's dtype.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast.

    Example:
        > x = torch.tensor([1, -2, 3])
        > x.masked_fill(x < 0, 0).tolist()
        [1, 0, 3]"""

def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the elements of `source`, in order, where the boolean mask is true.

    Args:
        input: the tensor.
        mask: a bool tensor, which broadcasts against the input.
        source: at least as many elements as the mask has true ones, in any shape.

    Shape:
        result: the shape to which the operands broadcast."""

def masked_select(input: Tensor, mask: Tensor, *, out: Out = None) -> Tensor:
    """A vector of the elements where the boolean mask is true.

    Args:
        input: the tensor.
        mask: a bool tensor, which broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (the number of true elements,). It is a copy."""

def matmul(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The matrix product. Leading dimensions are batches and broadcast; a vector may be either.

    Args:
        input: (..., n, k), or a vector (k,).
        other: (..., k, m), or a vector (k,), of the same dtype.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (..., n, m), where the leading dimensions broadcast. A vector's n or
            m is left out.

    Example:
        > torch.matmul(torch.ones(10, 2, 3), torch.ones(3, 5)).shape
        torch.Size([10, 2, 5])"""

def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each matrix, by scaling and squaring.

    Args:
        A: a square matrix, or a batch of them: (..., n, n).

    Shape:
        result: (..., n, n)."""

def matrix_power(A: Tensor, n: int, *, out: Out = None) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`.

    Args:
        A: a square matrix, or a batch of them: (..., n, n).
        n: an integer; 0 gives the identity.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (..., n, n)."""

def max(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: Out = None,
) -> Any:
    """The greatest element; along `dim`, the greatest values and their first indices; with a second tensor, the greatest of each pair. NaN propagates.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        other: a tensor to compare with element by element, instead of `dim`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape.

    Example:
        > values, indices = torch.tensor([[1, 5], [7, 3]]).max(dim=1)
        > values.tolist(), indices.tolist()
        ([5, 7], [1, 0])"""

def maximum(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greater of each pair; NaN if either is.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def mean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The mean of all elements, or along dimensions.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. Integers need a floating-point one.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept.

    Example:
        > torch.tensor([[1., 2.], [3., 4.]]).mean(dim=1, keepdim=True).tolist()
        [[1.5], [3.5]]"""

def median(input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None) -> Any:
    """The lower median; along `dim`, also its index. NaN if there is one.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, a grid of its values along its own dimension. "xy" swaps the first two.

    Args:
        *tensors: k vectors, of lengths n1 to nk.
        indexing: "ij" keeps the vectors' order. "xy" swaps the first two
            dimensions, as NumPy does by default.

    Shape:
        result: k tensors of (n1, ..., nk)."""

def min(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: Out = None,
) -> Any:
    """The least element; along `dim`, the least values and their first indices; with a second tensor, the least of each pair. NaN propagates.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        other: a tensor to compare with element by element, instead of `dim`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def minimum(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The lesser of each pair; NaN if either is.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def mm(input: Tensor, mat2: Tensor, *, out: Out = None) -> Tensor:
    """The product of two matrices.

    Args:
        input: a matrix, (n, k).
        mat2: a matrix of the same dtype, (k, m).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def mode(input: Tensor, dim: int = -1, keepdim: bool = False, *, out: Out = None) -> Any:
    """The least of the most frequent values along a dimension, and its last index.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def moveaxis(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move dimensions to new places; the others keep their order.

    Args:
        input: the tensor.
        source: a dimension, or a tuple of them.
        destination: the place of each in the result.

    Shape:
        result: a view with input's sizes in the new order."""

def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move dimensions to new places; the others keep their order.

    Args:
        input: the tensor.
        source: a dimension, or a tuple of them.
        destination: the place of each in the result.

    Shape:
        result: a view with input's sizes in the new order."""

def msort(input: Tensor, *, out: Out = None) -> Tensor:
    """The values sorted along dimension 0.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def mul(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Out = None,
) -> Tensor:
    """Indices sampled from each row, with probabilities in proportion to its weights.

    Args:
        input: weights, (C,) or (N, C). They need not sum to 1, but cannot be
            negative, so they are not logits.
        num_samples: how many indices to draw from each row.
        replacement: let an index be drawn again. Without it, `num_samples` is at
            most the number of positive weights.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (num_samples,) or (N, num_samples), as int64."""

def multiply(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def mv(input: Tensor, vec: Tensor, *, out: Out = None) -> Tensor:
    """The product of a matrix and a vector.

    Args:
        input: a matrix, (n, k).
        vec: a vector of the same dtype, (k,).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n,)."""

def nan_to_num(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
    *,
    out: Out = None,
) -> Tensor:
    """Replace NaN and the infinities; by default with 0 and the dtype's largest values.

    Args:
        input: the tensor.
        nan: what replaces NaN.
        posinf, neginf: what replace inf and -inf; by default the dtype's greatest
            and least finite values.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def nan_to_num_(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Tensor:
    """`nan_to_num` in place. Replace NaN and the infinities; by default with 0 and the dtype's largest values.

    Args:
        input: the tensor.
        nan: what replaces NaN.
        posinf, neginf: what replace inf and -inf; by default the dtype's greatest
            and least finite values.

    Shape:
        result: input's shape."""

def nanmean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """`mean`, ignoring NaN.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. Integers need a floating-point one.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def nanmedian(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Any:
    """The lower median; along `dim`, also its index. NaNs do not count.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def nanquantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Out = None,
) -> Tensor:
    """The values below which the fractions `q` lie; several `q` come first. NaNs do not count.

    Args:
        input: the tensor.
        q: a fraction in [0, 1], or a vector of them.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        interpolation: what to give between two elements: "linear", "lower",
            "higher", "midpoint" or "nearest".
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, unless that is kept; a vector `q` adds
            a first dimension."""

def nansum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """`sum`, ignoring NaN.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. By default integers and bools give
            int64.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` elements along a dimension, from `start`.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        start: the first position. A negative one counts from the end.
        length: how many positions. Unlike a slice, it may not run past the end.

    Shape:
        result: input's shape, but with `length` along `dim`."""

def ne(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input != other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def neg(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its sign changed.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def neg_(input: Tensor) -> Tensor:
    """`neg` in place. Each element with its sign changed."""

def negative(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its sign changed.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def negative_(input: Tensor) -> Tensor:
    """`neg` in place. Each element with its sign changed."""

def nextafter(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The float next to each element, in the direction of `other`.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def nonzero(input: Tensor, *, as_tuple: bool = False, out: Out = None) -> Any:
    """The indices of the nonzero elements: a row each, or a vector per dimension.

    Args:
        input: the tensor.
        as_tuple: give a vector for each dimension, which can index the tensor,
            instead of one matrix.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (count, input.ndim), as int64; or input.ndim vectors of (count,)."""

def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The p-norm of all elements or along dimensions; "fro" is 2, and "nuc" is for matrices.

    Args:
        input: the tensor.
        p: a number, inf, "fro" or "nuc". A number treats the elements as one
            vector, even over two dimensions: see `linalg.matrix_norm`.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. Integers need a floating-point one.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def normal(
    mean: Operand = 0.0,
    std: Operand = 1.0,
    size: Sizes | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """Normally distributed values: of the given size, or one for each mean or deviation.

    Args:
        mean: the centre of the distribution.
        std: the standard deviation, not the variance.
        size: the shape, when `mean` and `std` are both numbers.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: `size`, or the shape to which the tensors `mean` and `std`
            broadcast."""

def not_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input != other, element by element.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def numel(input: Tensor) -> int:
    """The number of elements."""

def ones(
    *sizes: Sizes,
    size: Sizes | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of ones.

    Args:
        *sizes, size: the shape, as separate numbers or as one sequence.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the given sizes."""

def ones_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of ones, otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def outer(input: Tensor, vec2: Tensor, *, out: Out = None) -> Tensor:
    """The matrix of all products of two vectors' elements.

    Args:
        input: a vector, (n,).
        vec2: a vector, (m,).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n, m)."""

def permute(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """The dimensions in another order.

    Args:
        input: the tensor.
        *order, dims: for each dimension of the result, the input's dimension that
            goes there.

    Shape:
        result: a view whose size i is input.size(dims[i]).

    Example:
        > torch.ones(32, 64, 3).permute(2, 0, 1).shape
        torch.Size([3, 32, 64])"""

def pinverse(
    A: Tensor,
    rcond: Operand | None = None,
    hermitian: bool = False,
    *,
    atol: Operand | None = None,
    rtol: Operand | None = None,
    out: Out = None,
) -> Tensor:
    """`linalg.pinv`, but without a tolerance `rcond` is 1e-15, whatever the dtype.

    Args:
        A: matrices, (..., m, n).
        rcond, rtol: two names for one tolerance: singular values up to this share
            of the largest count as 0.
        hermitian: take A as symmetric, and read only its lower triangle.
        atol: singular values up to this count as 0.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (..., n, m)."""

def positive(input: Tensor) -> Tensor:
    """The tensor itself."""

def pow(input: Operand, exponent: Operand, *, out: Out = None) -> Tensor:
    """input raised to the power of exponent.

    Args:
        input: the tensor.
        exponent: a number, or a tensor that broadcasts against the base.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def prod(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The product of all elements, or along a dimension.

    Args:
        input: the tensor.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. By default integers and bools give
            int64.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, or with size 1 there if it is kept.
            Where there are two results, both have that shape."""

def put(
    input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False, *, out: Out = None
) -> Tensor:
    """Write or add `source` at `index`, which indexes the flattened tensor.

    Args:
        input: the tensor.
        index: int64 positions, counted row by row whatever the strides.
        source: as many elements as `index` has.
        accumulate: add to what is there, instead of replacing it.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Out = None,
) -> Tensor:
    """The values below which the fractions `q` lie; several `q` come first. NaN if there is one.

    Args:
        input: the tensor.
        q: a fraction in [0, 1], or a vector of them.
        dim: the one dimension to reduce; None takes all the elements as a vector.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        interpolation: what to give between two elements: "linear", "lower",
            "higher", "midpoint" or "nearest".
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without `dim`, unless that is kept; a vector `q` adds
            a first dimension."""

def rad2deg(input: Tensor, *, out: Out = None) -> Tensor:
    """Radians as degrees.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def rad2deg_(input: Tensor) -> Tensor:
    """`rad2deg` in place. Radians as degrees."""

def rand(
    *sizes: Sizes,
    size: Sizes | None = None,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of values from the uniform distribution on [0, 1).

    Args:
        *sizes, size: the shape, as separate numbers or as one sequence.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the given sizes."""

def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of values from the uniform distribution on [0, 1), otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def randint(
    low: int = 0,
    high: Any = None,
    size: Sizes | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """Uniform integers in [low, high). `randint(high, size)` starts from 0.

    Args:
        low: the least value.
        high: one more than the greatest.
        size: the shape, as a sequence.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: `size`."""

def randint_like(
    input: Tensor,
    low: int = 0,
    high: int | None = None,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """Uniform integers in [low, high), otherwise like input. A single bound is `high`.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        low: the least value.
        high: one more than the greatest.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def randn(
    *sizes: Sizes,
    size: Sizes | None = None,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of values from the standard normal distribution.

    Args:
        *sizes, size: the shape, as separate numbers or as one sequence.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the given sizes."""

def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of values from the standard normal distribution, otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def randperm(
    n: int,
    *,
    generator: Generator | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The numbers from 0 to n - 1, shuffled.

    Args:
        n: how many numbers.
        generator: the `torch.Generator` to draw from, instead of the device's own,
            which `torch.manual_seed` seeds.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (n,), as int64 by default."""

def ravel(input: Tensor) -> Tensor:
    """All the elements as a contiguous vector."""

def real(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def reciprocal(input: Tensor, *, out: Out = None) -> Tensor:
    """1 over each element.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def reciprocal_(input: Tensor) -> Tensor:
    """`reciprocal` in place. 1 over each element."""

def relu(input: Tensor, *, out: Out = None) -> Tensor:
    """max(x, 0).

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def relu_(input: Tensor) -> Tensor:
    """`relu` in place. max(x, 0)."""

def remainder(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The remainder with the divisor's sign, as Python's `%`.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def renorm(input: Tensor, p: float, dim: int, maxnorm: float, *, out: Out = None) -> Tensor:
    """Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`.

    Args:
        input: the tensor.
        p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
            greatest.
        dim: the dimension that numbers the slices: 0 limits each row of a matrix.
        maxnorm: the greatest norm that a slice keeps.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def repeat_interleave(
    input: Tensor,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along `dim`, or each element, so many times in a row.

    Given counts alone, it repeats their positions.

    Args:
        input: the tensor.
        repeats: one count for all, or a vector with a count for each slice.
        dim: the dimension that grows; None flattens the input first.
        output_size: the sum of the counts, if you know it. A meta tensor needs it.

    Shape:
        result: input's shape, but with the sum of the counts along `dim`.

    Example:
        > torch.tensor([1, 2]).repeat_interleave(2).tolist()
        [1, 1, 2, 2]"""

def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The elements in another shape, where one size may be -1: a view if possible, else a copy.

    Args:
        input: the tensor.
        *sizes, shape: the new shape, as separate numbers or as one sequence.

    Shape:
        result: the new shape, with as many elements, read row by row. To reorder
            dimensions, use `permute`.

    Example:
        > torch.arange(6).reshape(2, -1)
         0  1  2
         3  4  5
        [torch.LongTensor of size 2x3]"""

def resolve_conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def resolve_neg(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def result_type(tensor: Operand, other: Operand) -> DType:
    """The dtype that arithmetic on the two would give.

    Args:
        tensor: a tensor or a number. Numbers and 0-d tensors count only if they are
            of a higher kind, as a float is than an int.
        other: a tensor or a number, which broadcasts against the first operand."""

def roll(input: Tensor, shifts: Sizes, dims: Dims = None) -> Tensor:
    """Shift cyclically along dimensions, or along the flattened tensor.

    Args:
        input: the tensor.
        shifts: how far elements move towards the end; a tuple, for several
            dimensions.
        dims: a dimension for each shift; None rolls all the elements, row by row.

    Shape:
        result: input's shape."""

def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turn by `k` right angles, from the first of `dims` towards the second.

    Args:
        input: the tensor.
        k: the number of quarter turns; negative ones go the other way.
        dims: the two dimensions of the plane.

    Shape:
        result: input's shape, with the two sizes swapped if `k` is odd."""

def round(input: Tensor, *, decimals: int = 0, out: Out = None) -> Tensor:
    """Each element rounded to `decimals` places; a tie goes to the even neighbour.

    Args:
        input: the tensor.
        decimals: the places after the point. -1 rounds to tens.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`round` in place. Each element rounded to `decimals` places; a tie goes to the even neighbour.

    Args:
        input: the tensor.
        decimals: the places after the point. -1 rounds to tens.

    Shape:
        result: input's shape."""

def row_stack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join one above the other; a vector is a row.

    Args:
        tensors: a sequence of tensors whose sizes agree outside the joined
            dimension.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along the joined dimension."""

def rsqrt(input: Tensor, *, out: Out = None) -> Tensor:
    """1 over the square root.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def rsqrt_(input: Tensor) -> Tensor:
    """`rsqrt` in place. 1 over the square root."""

def rsub(input: Tensor, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """other - alpha * input.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        alpha: a factor, which must be an integer if the operands are.

    Shape:
        result: the shape to which the operands broadcast."""

def scalar_tensor(
    s: Scalar,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A 0-d tensor, in the default dtype unless told otherwise.

    Args:
        s: the number.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: ()."""

def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: Scalar | None = None,
    reduce: str | None = None,
    out: Out = None,
) -> Tensor:
    """input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply".

    Args:
        input: the tensor.
        dim: the dimension that `index` points into.
        index: int64 positions along `dim`. It has input's rank, and is no larger
            than `src`, nor than input outside `dim`.
        src: the values, of input's dtype. Only the part that `index` covers is
            read.
        value: one number to write, instead of `src`.
        reduce: "add" or "multiply" combines the values with what is there; None
            replaces it.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape.

    Example:
        > torch.zeros(2, 3).scatter(1, torch.tensor([[2], [0]]), 1.0).tolist()
        [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]"""

def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor, *, out: Out = None) -> Tensor:
    """input[i][index[i][j]] += src[i][j], for dim 1.

    Args:
        input: the tensor.
        dim: the dimension that `index` points into.
        index: int64 positions along `dim`. It has input's rank, and is no larger
            than `src`, nor than input outside `dim`.
        src: the values, of input's dtype. Only the part that `index` covers is
            read.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def scatter_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
    out: Out = None,
) -> Tensor:
    """`scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin".

    Args:
        input: the tensor.
        dim: the dimension that `index` points into.
        index: int64 positions along `dim`. It has input's rank, and is no larger
            than `src`, nor than input outside `dim`.
        src: the values, of input's dtype. Only the part that `index` covers is
            read.
        reduce: how the values for one position are combined.
        include_self: count the value that is already there among them. A position
            that no index names keeps its value either way.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
    out: Out = None,
) -> Tensor:
    """Each value's insertion index in the sorted last dimension: before its equals, or after.

    Args:
        sorted_sequence: a rising vector, or rows of them with input's leading
            dimensions. Its order is not checked.
        input: the values to place: a tensor or a number.
        out_int32: give int32 instead of int64.
        right: place a value after the entries that equal it, instead of before.
        side: "left" or "right": another spelling of `right`.
        sorter: the indices that sort a sequence which is not in order.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at `index` along a dimension, without that dimension.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        index: the position along `dim`. Negative ones count from the end.

    Shape:
        result: a view of input's shape without `dim`."""

def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` in the place of `select(dim, index)`.

    Args:
        input: the tensor.
        src: the new values, in the shape of the part that they replace.
        dim: the dimension to work along. Negative ones count from the last.
        index: the position along `dim`. Negative ones count from the end.

    Shape:
        result: input's shape."""

def set_default_device(device: DeviceLike | None) -> None:
    """Set the device of this thread's new tensors when none is given; None is the CPU.

    Args:
        device: a device or its name."""

def set_default_dtype(d: DType) -> None:
    """Set the floating-point dtype that is used when none is given.

    Args:
        d: a floating-point dtype."""

def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype and device at once, from a type such as `torch.cuda.FloatTensor`.

    Args:
        t: a tensor type, or its name."""

def set_num_threads(num: int) -> None:
    """Choose how many threads a large CPU operation may use.

    Args:
        num: at least 1. No result depends on it."""

def sgn(input: Tensor, *, out: Out = None) -> Tensor:
    """-1, 0 or 1 by each element's sign; 0 for NaN.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sigmoid(input: Tensor, *, out: Out = None) -> Tensor:
    """The logistic function, 1 / (1 + exp(-x)).

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid` in place. The logistic function, 1 / (1 + exp(-x))."""

def sign(input: Tensor, *, out: Out = None) -> Tensor:
    """-1, 0 or 1 by each element's sign; 0 for NaN.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def signbit(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the sign bit is set, as it is for -0.0.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sin(input: Tensor, *, out: Out = None) -> Tensor:
    """The sine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sin_(input: Tensor) -> Tensor:
    """`sin` in place. The sine."""

def sinc(input: Tensor, *, out: Out = None) -> Tensor:
    """sin(pi x) / (pi x), and 1 at 0.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sinc_(input: Tensor) -> Tensor:
    """`sinc` in place. sin(pi x) / (pi x), and 1 at 0."""

def sinh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic sine.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sinh_(input: Tensor) -> Tensor:
    """`sinh` in place. The hyperbolic sine."""

def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
    *,
    out: Out = None,
) -> Tensor:
    """A copy with `src` in the place of a slice along one dimension.

    Args:
        input: the tensor.
        src: the new values, in the shape of the part that they replace.
        dim: the dimension to work along. Negative ones count from the last.
        start, end, step: the slice, as in `start:end:step`. The step is positive.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def slogdet(A: Tensor, *, out: Out = None) -> Any:
    """The sign of each determinant, and the logarithm of its magnitude.

    Args:
        A: a square matrix, or a batch of them: (..., n, n).
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (...), a number for each matrix."""

def softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
    """exp(x) over its sum along a dimension.

    Args:
        input: the scores, or logits. Adding a constant along `dim` changes nothing.
        dim: the dimension along which the probabilities sum to 1.
        dtype: the input is cast to this first. Integers need a floating-point one.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape.

    Example:
        > torch.tensor([0., 0., -torch.inf]).softmax(dim=0).tolist()
        [0.5, 0.5, 0.0]"""

def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Out = None
) -> Any:
    """The sorted values along a dimension, and their indices. It is always stable.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        descending: put the greatest first. NaN counts as greater than any number.
        stable: accepted; equal elements always keep their order.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape. Indices are int64 positions along `dim`.

    Example:
        > values, indices = torch.tensor([3, 9, 1]).sort(descending=True)
        > values.tolist(), indices.tolist()
        ([9, 3, 1], [1, 0, 2])"""

def split(input: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    """Views along a dimension: of one length, with a shorter last one, or of the listed lengths.

    Args:
        input: the tensor.
        split_size_or_sections: the length of each piece, not their number; or a
            list of lengths that sum to the size.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut.

    Example:
        > [piece.tolist() for piece in torch.arange(5).split(2)]
        [[0, 1], [2, 3], [4]]"""

def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of the given lengths along a dimension.

    Args:
        input: the tensor.
        split_sizes: lengths that sum to the size of `dim`.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def sqrt(input: Tensor, *, out: Out = None) -> Tensor:
    """The square root.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def sqrt_(input: Tensor) -> Tensor:
    """`sqrt` in place. The square root."""

def square(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element times itself.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def square_(input: Tensor) -> Tensor:
    """`square` in place. Each element times itself."""

def squeeze(input: Tensor, *dims: Dims, dim: Dims = None) -> Tensor:
    """Drop the dimensions of size 1: all of them, or those among `dim`.

    Args:
        input: the tensor.
        *dims, dim: the dimensions to drop if their size is 1. Name them: otherwise
            a batch of one is dropped too.

    Shape:
        result: a view without those dimensions.

    Example:
        > torch.ones(1, 3, 1).squeeze(-1).shape
        torch.Size([1, 3])"""

def stack(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors of one shape along a new dimension.

    Args:
        tensors: a sequence of tensors of one shape.
        dim: the new dimension's place in the result.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with len(tensors) inserted at `dim`.

    Example:
        > torch.stack([torch.ones(5, 3), torch.ones(5, 3)], dim=1).shape
        torch.Size([5, 2, 3])"""

def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Any:
    """The standard deviation. The divisor is the count minus `correction`, which is 1 by default.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        unbiased: the older spelling: True is a correction of 1, and False of 0.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        correction: subtracted from the count in the divisor. 1 estimates from a
            sample; 0 is NumPy's default for `var` and `std`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept.

    Example:
        > torch.tensor([1., 3.]).std(correction=0).item()
        1.0"""

def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Any:
    """The standard deviation and the mean. The divisor is the count minus `correction`, which is 1 by default.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        unbiased: the older spelling: True is a correction of 1, and False of 0.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        correction: subtracted from the count in the divisor. 1 estimates from a
            sample; 0 is NumPy's default for `var` and `std`.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def sub(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input - alpha * other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        alpha: a factor, which must be an integer if the operands are.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def subtract(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input - alpha * other.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        alpha: a factor, which must be an integer if the operands are.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast."""

def sum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The sum of all elements, or along dimensions.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        dtype: the input is cast to this first. By default integers and bools give
            int64.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept.

    Example:
        > torch.tensor([[1, 2], [3, 4]]).sum(dim=0).tolist()
        [4, 6]"""

def svd(input: Tensor, some: bool = True, compute_uv: bool = True, *, out: Out = None) -> Any:
    """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`.

    Args:
        input: matrices, (..., m, n).
        some: keep only k = min(m, n) columns of U and V. Otherwise both are square.
        compute_uv: if False, U and V are square, and all zeros.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: U (..., m, k), S (..., k) in descending order, and V (..., n, k)."""

def swapaxes(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: the tensor.
        dim0, dim1: the two dimensions, in either order.

    Shape:
        result: a view with those sizes swapped. It is seldom contiguous."""

def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: the tensor.
        dim0, dim1: the two dimensions, in either order.

    Shape:
        result: a view with those sizes swapped. It is seldom contiguous."""

def t(input: Tensor) -> Tensor:
    """The transpose of a matrix; a vector or a scalar as it is."""

def take(input: Tensor, index: Tensor, *, out: Out = None) -> Tensor:
    """The elements at `index`, which indexes the flattened tensor.

    Args:
        input: the tensor.
        index: int64 positions, counted row by row whatever the strides.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: index's shape."""

def take_along_dim(
    input: Tensor, indices: Tensor, dim: int | None = None, *, out: Out = None
) -> Tensor:
    """`gather`, with the two broadcast against each other outside `dim`.

    Args:
        input: the tensor.
        indices: int64 positions of input's rank, such as `argsort` gives.
        dim: the dimension that they point into; None flattens both tensors.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the size of `indices` along `dim`, and the broadcast sizes
            elsewhere."""

def tan(input: Tensor, *, out: Out = None) -> Tensor:
    """The tangent.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def tan_(input: Tensor) -> Tensor:
    """`tan` in place. The tangent."""

def tanh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic tangent.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def tanh_(input: Tensor) -> Tensor:
    """`tanh` in place. The hyperbolic tangent."""

def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A copy of a number, nested lists, an array or a tensor.

    Args:
        data: a number, nested lists of equal lengths, a NumPy array or a tensor.
        dtype: the element type. By default Python's floats give float32 and its
            ints int64; an array keeps its own, so NumPy's floats give float64.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape of the data.

    Example:
        > torch.tensor([[1, 2], [3, 4]])
         1  2
         3  4
        [torch.LongTensor of size 2x2]"""

def tensor_split(
    input: Tensor, indices_or_sections: Sizes | Tensor, dim: int = 0
) -> tuple[Tensor, ...]:
    """That many views of nearly one length, or the views between the listed positions.

    Args:
        input: the tensor.
        indices_or_sections: the number of pieces, or a list of the positions at
            which to cut.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def tensordot(
    a: Tensor, b: Tensor, dims: int | Sequence[Any] | Tensor = 2, *, out: Out = None
) -> Tensor:
    """Contract the last `dims` of a with the first of b, or the two listed sets of dimensions.

    Args:
        a, b: the tensors, whose contracted dimensions have equal sizes.
        dims: a count, or a pair of lists of dimensions, one for each tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: a's other dimensions, then b's."""

def tile(input: Tensor, *counts: Sizes, dims: Sizes | None = None) -> Tensor:
    """`repeat`, with a count of 1 for the leading dimensions that get none.

    Args:
        input: the tensor.
        *counts, dims: the copies along each dimension, as separate numbers or as
            one sequence.

    Shape:
        result: each size times its count. Extra counts add leading dimensions."""

def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Out = None,
) -> Any:
    """The `k` greatest or least values along a dimension, in order, and their indices.

    Args:
        input: the tensor.
        k: how many, at most the size of `dim`.
        dim: the dimension to work along. Negative ones count from the last.
        largest: False takes the least instead.
        sorted: accepted; the results are always in order.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: values and int64 indices, each of input's shape, but with `k` along
            `dim`.

    Example:
        > values, indices = torch.tensor([3, 9, 1, 7]).topk(2)
        > values.tolist(), indices.tolist()
        ([9, 7], [1, 3])"""

def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""

def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: the tensor.
        dim0, dim1: the two dimensions, in either order.

    Shape:
        result: a view with those sizes swapped. It is seldom contiguous."""

def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart.

    Args:
        y: the function's values.
        x: the points at which they were taken: a vector along `dim`, or a tensor
            that broadcasts against y.
        dx: the constant distance between the points, instead of `x`; by default 1.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: y's shape without `dim`."""

def trapz(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart.

    Args:
        y: the function's values.
        x: the points at which they were taken: a vector along `dim`, or a tensor
            that broadcasts against y.
        dx: the constant distance between the points, instead of `x`; by default 1.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: y's shape without `dim`."""

def tril(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """Each matrix with zeros above a diagonal.

    Args:
        input: a matrix, or a batch of them: (..., rows, columns).
        diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape.

    Example:
        > torch.ones(3, 3, dtype=torch.int64).tril()
         1  0  0
         1  1  0
         1  1  1
        [torch.LongTensor of size 3x3]"""

def tril_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The rows, and under them the columns, of what `tril` keeps of a matrix.

    Args:
        row, col: the matrix's numbers of rows and of columns.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (2, count), as int64 by default."""

def triu(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """Each matrix with zeros below a diagonal.

    Args:
        input: a matrix, or a batch of them: (..., rows, columns).
        diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

def triu_indices(
    row: int,
    col: int,
    offset: int = 0,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """The rows, and under them the columns, of what `triu` keeps of a matrix.

    Args:
        row, col: the matrix's numbers of rows and of columns.
        offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
            below.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: (2, count), as int64 by default."""

def true_divide(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input / other, as floats.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def trunc(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded towards zero.

    Args:
        input: the tensor.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def trunc_(input: Tensor) -> Tensor:
    """`trunc` in place. Each element rounded towards zero."""

def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along a dimension, as views.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.

    Shape:
        result: input.size(dim) views, each of input's shape without `dim`."""

def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several, of which one may be -1.

    Args:
        input: the tensor.
        dim: the dimension to work along. Negative ones count from the last.
        sizes: sizes whose product is that of `dim`.

    Shape:
        result: a view with `sizes` in the place of `dim`."""

def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The sorted distinct elements, or slices along `dim`; on request, the inverse and counts.

    Args:
        input: the tensor.
        sorted: accepted; the result is always sorted.
        return_inverse: also give each element's position in the result.
        return_counts: also give how often each occurs.
        dim: compare whole slices along this dimension; None compares the elements.

    Shape:
        result: (count,), or input's shape with that count along `dim`.
        inverse: input's shape, or a vector along `dim`.
        counts: (count,).

    Example:
        > values, counts = torch.tensor([3, 1, 3]).unique(return_counts=True)
        > values.tolist(), counts.tolist()
        ([1, 3], [1, 2])"""

def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, but only neighbours are merged.

    Args:
        input: the tensor.
        return_inverse: also give each element's position in the result.
        return_counts: also give how often each occurs.
        dim: compare whole slices along this dimension; None compares the elements.

    Shape:
        result: (count,), or input's shape with that count along `dim`.
        inverse: input's shape, or a vector along `dim`.
        counts: (count,)."""

def unravel_index(indices: Tensor, shape: Sizes) -> tuple[Tensor, ...]:
    """Flat indices into a tensor of that shape, as a tensor of coordinates per dimension.

    Args:
        indices: integer positions, counted row by row.
        shape: the sizes of the tensor that they point into.

    Shape:
        result: len(shape) tensors, each of the shape of `indices`."""

def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of size 1.

    Args:
        input: the tensor.
        dim: the new dimension's place in the result; -1 puts it last.

    Shape:
        result: a view with one more dimension.

    Example:
        > torch.ones(3, 4).unsqueeze(0).shape
        torch.Size([1, 3, 4])"""

def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """A matrix whose `N` columns are the powers of a vector, from the highest to the 0th.

    Args:
        x: a vector of n elements.
        N: the number of columns; by default n.
        increasing: start from the 0th power instead.

    Shape:
        result: (n, N)."""

def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Any:
    """The variance. The divisor is the count minus `correction`, which is 1 by default.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        unbiased: the older spelling: True is a correction of 1, and False of 0.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        correction: subtracted from the count in the divisor. 1 estimates from a
            sample; 0 is NumPy's default for `var` and `std`.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Any:
    """The variance and the mean. The divisor is the count minus `correction`, which is 1 by default.

    Args:
        input: the tensor.
        dim: the dimension to reduce, or a tuple of them; None reduces all.
        unbiased: the older spelling: True is a correction of 1, and False of 0.
        keepdim: keep each reduced dimension with size 1, so that the result
            broadcasts against the input.
        correction: subtracted from the count in the divisor. 1 estimates from a
            sample; 0 is NumPy's default for `var` and `std`.

    Shape:
        result: input's shape without the reduced dimensions, or with size 1 in
            their places if they are kept."""

def vdot(input: Tensor, tensor: Tensor, *, out: Out = None) -> Tensor:
    """The dot product of two vectors.

    Args:
        input: a vector.
        tensor: a vector of the same length and dtype.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: ()."""

def vsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 0, where sections must be of one length.

    Args:
        input: the tensor.
        indices_or_sections: the number of pieces, or a list of the positions at
            which to cut.

    Shape:
        result: a tuple of views, which differ from input only along the dimension
            that is cut."""

def vstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join one above the other; a vector is a row.

    Args:
        tensors: a sequence of tensors whose sizes agree outside the joined
            dimension.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: their shape, with the sum of their sizes along the joined dimension."""

def where(
    condition: Tensor,
    input: Operand | None = None,
    other: Operand | None = None,
    *,
    out: Out = None,
) -> Any:
    """`input` where the condition holds, else `other`. Alone: the positions where it holds.

    Both sides are computed everywhere, so a NaN in the gradient of the side that is
    not chosen still reaches its inputs.

    Args:
        condition: a bool tensor.
        input: the values where it is true: a tensor or a number.
        other: the values where it is false: a tensor or a number.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the shape to which the operands broadcast.

    Example:
        > x = torch.tensor([1, -2, 3])
        > torch.where(x > 0, x, -x).tolist()
        [1, 2, 3]"""

def xlogy(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * log(other), and 0 where input is 0.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call."""

def xlogy_(input: Operand, other: Operand) -> Tensor:
    """`xlogy` in place. input * log(other), and 0 where input is 0.

    Args:
        input: the tensor.
        other: a tensor or a number, which broadcasts against the first operand."""

def zero_(input: Tensor) -> Tensor:
    """Set every element to zero."""

def zeros(
    *sizes: Sizes,
    size: Sizes | None = None,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of zeros.

    Args:
        *sizes, size: the shape, as separate numbers or as one sequence.
        dtype: the element type; by default `torch.get_default_dtype()`, which
            starts as float32.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: the given sizes.

    Example:
        > torch.zeros(2, 3, dtype=torch.int64)
         0  0  0
         0  0  0
        [torch.LongTensor of size 2x3]"""

def zeros_like(
    input: Tensor,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    memory_format: MemoryFormat | None = None,
    requires_grad: bool = False,
    layout: Layout | None = None,
    pin_memory: bool = False,
    out: Out = None,
) -> Tensor:
    """A tensor of zeros, otherwise like input.

    Args:
        input: gives the shape, and the default dtype and device. Its values are not
            read.
        dtype: the result's element type.
        device: where the result is made, such as "cpu" or "cuda".
        memory_format: the order of the elements in memory, such as
            `torch.channels_last`. It changes the strides, never the sizes or
            values.
        requires_grad: record operations on the result for autograd. Only floats
            can.
        layout: only `torch.strided`; there are no sparse tensors.
        pin_memory: accepted, with no effect.
        out: an existing tensor for each result, to write it into. Autograd cannot
            record such a call.

    Shape:
        result: input's shape."""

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
    """Shares that sum to 1 along the last dimension, for the concentrations in input."""

def abs(input: Tensor, *, out: Out = None) -> Tensor:
    """The absolute value of each element."""

def abs_(input: Tensor) -> Tensor:
    """`abs` in place. The absolute value of each element."""

def absolute(input: Tensor, *, out: Out = None) -> Tensor:
    """The absolute value of each element."""

def acos(input: Tensor, *, out: Out = None) -> Tensor:
    """The arccosine."""

def acos_(input: Tensor) -> Tensor:
    """`acos` in place. The arccosine."""

def acosh(input: Tensor, *, out: Out = None) -> Tensor:
    """cosh's inverse."""

def acosh_(input: Tensor) -> Tensor:
    """`acosh` in place. cosh's inverse."""

def add(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input + alpha * other."""

def addbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * the sum of the matrices of bmm(batch1, batch2)."""

def addcdiv(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
) -> Tensor:
    """input + value * tensor1 / tensor2."""

def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
) -> Tensor:
    """input + value * tensor1 * tensor2."""

def addmm(
    input: Tensor,
    mat1: Tensor,
    mat2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * (mat1 @ mat2)."""

def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
) -> Tensor:
    """beta * input + alpha * (mat @ vec)."""

def addr(
    input: Tensor,
    vec1: Tensor,
    vec2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * outer(vec1, vec2)."""

def adjoint(input: Tensor) -> Tensor:
    """`mT`, since no tensor is complex."""

def all(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """Whether no element is zero."""

def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""

def amax(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """The greatest values along dimensions."""

def amin(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """The least values along dimensions."""

def aminmax(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Out = None
) -> Any:
    """The least and the greatest values."""

def any(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """Whether some element is not zero."""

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
    """start, start + step... up to but not including end. One argument alone is the end."""

def arccos(input: Tensor, *, out: Out = None) -> Tensor:
    """The arccosine."""

def arccos_(input: Tensor) -> Tensor:
    """`acos` in place. The arccosine."""

def arccosh(input: Tensor, *, out: Out = None) -> Tensor:
    """cosh's inverse."""

def arccosh_(input: Tensor) -> Tensor:
    """`acosh` in place. cosh's inverse."""

def arcsin(input: Tensor, *, out: Out = None) -> Tensor:
    """The arcsine."""

def arcsin_(input: Tensor) -> Tensor:
    """`asin` in place. The arcsine."""

def arcsinh(input: Tensor, *, out: Out = None) -> Tensor:
    """sinh's inverse."""

def arcsinh_(input: Tensor) -> Tensor:
    """`asinh` in place. sinh's inverse."""

def arctan(input: Tensor, *, out: Out = None) -> Tensor:
    """The arctangent."""

def arctan2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The angle of the point (other, input), in radians."""

def arctan_(input: Tensor) -> Tensor:
    """`atan` in place. The arctangent."""

def arctanh(input: Tensor, *, out: Out = None) -> Tensor:
    """tanh's inverse."""

def arctanh_(input: Tensor) -> Tensor:
    """`atanh` in place. tanh's inverse."""

def argmax(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """The first index of the greatest value: along `dim`, or else flattened."""

def argmin(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """The first index of the least value: along `dim`, or else flattened."""

def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Out = None
) -> Tensor:
    """The indices that sort along a dimension."""

def argwhere(input: Tensor) -> Tensor:
    """The indices of the nonzero elements, a row each."""

def as_strided(
    input: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None
) -> Tensor:
    """A view of the tensor's storage with any size, strides and offset."""

def as_tensor(data: Any, dtype: DType | None = None, device: DeviceLike | None = None) -> Tensor:
    """Like `tensor`, but a tensor or an array is shared, not copied, where it can be."""

def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`as_tensor`, where `copy` may demand a copy or forbid one. A buffer is read as raw bytes."""

def asin(input: Tensor, *, out: Out = None) -> Tensor:
    """The arcsine."""

def asin_(input: Tensor) -> Tensor:
    """`asin` in place. The arcsine."""

def asinh(input: Tensor, *, out: Out = None) -> Tensor:
    """sinh's inverse."""

def asinh_(input: Tensor) -> Tensor:
    """`asinh` in place. sinh's inverse."""

def atan(input: Tensor, *, out: Out = None) -> Tensor:
    """The arctangent."""

def atan2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The angle of the point (other, input), in radians."""

def atan_(input: Tensor) -> Tensor:
    """`atan` in place. The arctangent."""

def atanh(input: Tensor, *, out: Out = None) -> Tensor:
    """tanh's inverse."""

def atanh_(input: Tensor) -> Tensor:
    """`atanh` in place. tanh's inverse."""

def atleast_1d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar made a vector."""

def atleast_2d(*tensors: Tensor) -> Any:
    """Each tensor, with a scalar or a vector made a row."""

def atleast_3d(*tensors: Tensor) -> Any:
    """Each tensor, with sizes of 1 added until it has three dimensions."""

def baddbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    *,
    beta: Scalar = 1,
    alpha: Scalar = 1,
    out: Out = None,
) -> Tensor:
    """beta * input + alpha * bmm(batch1, batch2)."""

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
    """The Bartlett window: symmetric, or if `periodic` without its last point."""

def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None, out: Out = None
) -> Tensor:
    """Ones and zeros, with the probabilities in input, or with `p` in input's shape."""

def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each non-negative integer occurs, or the sum of its weights."""

def bitwise_and(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The and of each pair of bits."""

def bitwise_left_shift(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input << other."""

def bitwise_not(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its bits flipped; `not` for booleans."""

def bitwise_or(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The or of each pair of bits."""

def bitwise_right_shift(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >> other, keeping the sign."""

def bitwise_xor(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The xor of each pair of bits."""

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
    """The Blackman window: symmetric, or if `periodic` without its last point."""

def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix of zeros with these matrices along its diagonal. A vector is a row."""

def bmm(input: Tensor, mat2: Tensor, *, out: Out = None) -> Tensor:
    """The products of two equally long batches of matrices."""

def broadcast_shapes(*shapes: Sizes) -> Size:
    """The shape that all of these broadcast to."""

def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor expanded to their common shape."""

def broadcast_to(input: Tensor, size: Sizes) -> Tensor:
    """`expand` to a shape."""

def bucketize(
    input: Operand,
    boundaries: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    out: Out = None,
) -> Tensor:
    """The bucket of each value, among those that a sorted vector of boundaries makes."""

def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each choice of one element from each vector, as in `itertools.product`."""

def cat(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have."""

def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The p-norm distance between each row of x1 and each of x2.

    `compute_mode` is a hint for speed: the differences are always taken exactly."""

def ceil(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded up."""

def ceil_(input: Tensor) -> Tensor:
    """`ceil` in place. Each element rounded up."""

def cholesky_inverse(input: Tensor, upper: bool = False, *, out: Out = None) -> Tensor:
    """The inverse of each matrix, given its Cholesky factor."""

def cholesky_solve(
    input: Tensor, input2: Tensor, upper: bool = False, *, out: Out = None
) -> Tensor:
    """X with A @ X = input, given A's Cholesky factor as `input2`."""

def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` views of one length, with a shorter last one."""

def clamp(
    input: Tensor, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
) -> Tensor:
    """Each element limited to [min, max]. NaN propagates."""

def clamp_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp` in place. Each element limited to [min, max]. NaN propagates."""

def clamp_max(input: Tensor, max: Operand, *, out: Out = None) -> Tensor:
    """Each element, lowered to `max` if it is above."""

def clamp_max_(input: Tensor, max: Operand) -> Tensor:
    """`clamp_max` in place. Each element, lowered to `max` if it is above."""

def clamp_min(input: Tensor, min: Operand, *, out: Out = None) -> Tensor:
    """Each element, raised to `min` if it is below."""

def clamp_min_(input: Tensor, min: Operand) -> Tensor:
    """`clamp_min` in place. Each element, raised to `min` if it is below."""

def clip(
    input: Tensor, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
) -> Tensor:
    """Each element limited to [min, max]. NaN propagates."""

def clip_(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """`clamp` in place. Each element limited to [min, max]. NaN propagates."""

def clone(input: Tensor, *, memory_format: MemoryFormat | None = None) -> Tensor:
    """A copy, through which gradients flow."""

def column_stack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join side by side; a vector is a column."""

def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` elements of a vector, as in `itertools.combinations`."""

def concat(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have."""

def concatenate(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors along a dimension that they have."""

def conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def copysign(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The magnitudes of input with the signs of other."""

def corrcoef(input: Tensor) -> Tensor:
    """The matrix of the rows' correlation coefficients."""

def cos(input: Tensor, *, out: Out = None) -> Tensor:
    """The cosine."""

def cos_(input: Tensor) -> Tensor:
    """`cos` in place. The cosine."""

def cosh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic cosine."""

def cosh_(input: Tensor) -> Tensor:
    """`cosh` in place. The hyperbolic cosine."""

def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""

def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance matrix of the rows. Columns may have frequencies and analytic weights."""

def cross(input: Tensor, other: Tensor, dim: int | None = None, *, out: Out = None) -> Tensor:
    """The cross products of the 3-vectors along `dim`: by default, the first of size 3."""

def cummax(input: Tensor, dim: int, *, out: Out = None) -> Any:
    """The greatest value so far along a dimension, and its last index."""

def cummin(input: Tensor, dim: int, *, out: Out = None) -> Any:
    """The least value so far along a dimension, and its last index."""

def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
    """The running product along a dimension."""

def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
    """The running sum along a dimension."""

def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each point after the first."""

def deg2rad(input: Tensor, *, out: Out = None) -> Tensor:
    """Degrees as radians."""

def deg2rad_(input: Tensor) -> Tensor:
    """`deg2rad` in place. Degrees as radians."""

def det(A: Tensor, *, out: Out = None) -> Tensor:
    """The determinant of each matrix."""

def detach(input: Tensor) -> Tensor:
    """The same memory, outside autograd."""

def diag(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """A vector as a diagonal matrix, or a copy of a matrix's diagonal."""

def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices of zeros, each with one of the input's last rows on a diagonal."""

def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix of zeros with all the elements on a diagonal."""

def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonal of two dimensions, as a new last one. A positive offset is above the main."""

def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` in the place of a `diagonal`."""

def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    out: Out = None,
) -> Tensor:
    """The differences of neighbours along a dimension, taken `n` times."""

def digamma(input: Tensor, *, out: Out = None) -> Tensor:
    """The derivative of `lgamma`."""

def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of input - other."""

def div(
    input: Operand, other: Operand, *, rounding_mode: str | None = None, out: Out = None
) -> Tensor:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""

def divide(
    input: Operand, other: Operand, *, rounding_mode: str | None = None, out: Out = None
) -> Tensor:
    """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""

def dot(input: Tensor, tensor: Tensor, *, out: Out = None) -> Tensor:
    """The dot product of two vectors."""

def dsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 2, where sections must be of one length."""

def dstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join along dimension 2."""

def einsum(equation: Any, *operands: Any) -> Tensor:
    """Multiply, and sum over the subscripts that the output lacks: `einsum("ij,jk->ik", a, b)`."""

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
    """A tensor of uninitialised memory."""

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
    """A tensor of uninitialised memory, otherwise like input."""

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
    """An uninitialised tensor with the given strides."""

def eq(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input == other, element by element."""

def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two have the same size and values."""

def erf(input: Tensor, *, out: Out = None) -> Tensor:
    """The error function."""

def erf_(input: Tensor) -> Tensor:
    """`erf` in place. The error function."""

def erfc(input: Tensor, *, out: Out = None) -> Tensor:
    """1 - erf(x), exact for large x."""

def erfc_(input: Tensor) -> Tensor:
    """`erfc` in place. 1 - erf(x), exact for large x."""

def erfinv(input: Tensor, *, out: Out = None) -> Tensor:
    """The inverse of `erf`."""

def exp(input: Tensor, *, out: Out = None) -> Tensor:
    """e to the power of each element."""

def exp2(input: Tensor, *, out: Out = None) -> Tensor:
    """2 to the power of each element."""

def exp2_(input: Tensor) -> Tensor:
    """`exp2` in place. 2 to the power of each element."""

def exp_(input: Tensor) -> Tensor:
    """`exp` in place. e to the power of each element."""

def expm1(input: Tensor, *, out: Out = None) -> Tensor:
    """exp(x) - 1, exact near 0."""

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
    """A matrix with ones on its diagonal and zeros elsewhere."""

def fix(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded towards zero."""

def fix_(input: Tensor) -> Tensor:
    """`trunc` in place. Each element rounded towards zero."""

def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Join the dimensions from `start_dim` to `end_dim` into one."""

def flip(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """A copy with the given dimensions reversed."""

def fliplr(input: Tensor) -> Tensor:
    """A copy with dimension 1 reversed."""

def flipud(input: Tensor) -> Tensor:
    """A copy with dimension 0 reversed."""

def float_power(input: Operand, exponent: Operand, *, out: Out = None) -> Tensor:
    """`pow`, in float64."""

def floor(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded down."""

def floor_(input: Tensor) -> Tensor:
    """`floor` in place. Each element rounded down."""

def floor_divide(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The quotient rounded down, as Python's `//`."""

def fmax(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greater of each pair, ignoring NaN."""

def fmin(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The lesser of each pair, ignoring NaN."""

def fmod(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The remainder with the dividend's sign, as C's `fmod`."""

def frac(input: Tensor, *, out: Out = None) -> Tensor:
    """The fractional part of each element, with its sign."""

def frac_(input: Tensor) -> Tensor:
    """`frac` in place. The fractional part of each element, with its sign."""

def frexp(input: Tensor, *, out: Out = None) -> Any:
    """Mantissas of magnitude in [0.5, 1), and the powers of 2 that make the elements of them."""

def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor on the memory of another library's array, or of a DLPack capsule.

    `copy` is True for always, False for never, and None for only where it must."""

def from_numpy(ndarray: NDArray[Any]) -> Tensor:
    """A CPU tensor on the array's own memory."""

def frombuffer(
    buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A vector on a buffer's memory: `count` elements, or all, from the byte at `offset`."""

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
    """A tensor with `fill_value` everywhere."""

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
    """A tensor with `fill_value` everywhere, otherwise like input."""

def gather(
    input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False, out: Out = None
) -> Tensor:
    """result[i][j] = input[i][index[i][j]], for dim 1."""

def gcd(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greatest common divisor."""

def gcd_(input: Operand, other: Operand) -> Tensor:
    """`gcd` in place. The greatest common divisor."""

def ge(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >= other, element by element."""

def ger(input: Tensor, vec2: Tensor, *, out: Out = None) -> Tensor:
    """The matrix of all products of two vectors' elements."""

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
    """The estimated derivative along each dimension. A spacing is a step, or a vector of points."""

def greater(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input > other, element by element."""

def greater_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input >= other, element by element."""

def gt(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input > other, element by element."""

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
    """The window alpha - beta * cos: symmetric, or if `periodic` without its last point."""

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
    """The Hann window: symmetric, or if `periodic` without its last point."""

def heaviside(input: Tensor, values: Tensor, *, out: Out = None) -> Tensor:
    """1 where input is positive, `values` where it is zero, and 0 elsewhere."""

def histc(
    input: Tensor, bins: int = 100, min: float = 0, max: float = 0, *, out: Out = None
) -> Tensor:
    """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range."""

def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
    out: Out = None,
) -> Any:
    """Counts, or sums of weights, and the edges of the bins: as given, or even over a range."""

def hsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 1, or along a vector, where sections must be of one length."""

def hstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join side by side: vectors end to end, others along dimension 1."""

def hypot(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The hypotenuse, sqrt(input**2 + other**2), without overflow."""

def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Scalar = 1, out: Out = None
) -> Tensor:
    """Add alpha times the slices of `source` at the positions in `index` along a dimension."""

def index_copy(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, out: Out = None
) -> Tensor:
    """Copy the slices of `source` to the positions in `index` along a dimension."""

def index_fill(
    input: Tensor, dim: int, index: Tensor, value: Operand, *, out: Out = None
) -> Tensor:
    """Fill the slices at the positions in `index` along a dimension."""

def index_put(
    input: Tensor,
    indices: Sequence[Tensor],
    values: Tensor,
    accumulate: bool = False,
    *,
    out: Out = None,
) -> Tensor:
    """input[indices] = values; with `accumulate`, repeated indices all add."""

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
    """`index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin"."""

def index_select(input: Tensor, dim: int, index: Tensor, *, out: Out = None) -> Tensor:
    """The slices at `index` along a dimension."""

def inner(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The dot products along the last dimensions."""

def inverse(A: Tensor, *, out: Out = None) -> Tensor:
    """The inverse of each matrix."""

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
    """Whether the two have one shape."""

def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""

def is_tensor(obj: object) -> bool:
    """Whether `obj` is a tensor."""

def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Where |input - other| <= atol + rtol * |other|."""

def isfinite(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are neither infinite nor NaN."""

def isin(
    elements: Operand,
    test_elements: Operand,
    *,
    assume_unique: bool = False,
    invert: bool = False,
    out: Out = None,
) -> Tensor:
    """Whether each element is among `test_elements`."""

def isinf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are infinite."""

def isnan(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are NaN."""

def isneginf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are minus infinity."""

def isposinf(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are plus infinity."""

def kron(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The Kronecker product: a copy of `other` for each element of input, scaled by it."""

def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False, *, out: Out = None
) -> Any:
    """The `k`th least value along a dimension, counting from 1, and its index."""

def lcm(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The least common multiple."""

def lcm_(input: Operand, other: Operand) -> Tensor:
    """`lcm` in place. The least common multiple."""

def ldexp(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """input * 2**other."""

def ldexp_(input: Tensor, other: Tensor) -> Tensor:
    """`ldexp` in place. input * 2**other."""

def le(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input <= other, element by element."""

def lerp(input: Tensor, end: Tensor, weight: Operand, *, out: Out = None) -> Tensor:
    """input + weight * (end - input)."""

def less(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input < other, element by element."""

def less_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input <= other, element by element."""

def lgamma(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm of the gamma function's absolute value."""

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
    """`steps` evenly spaced values from start to end, both included."""

def log(input: Tensor, *, out: Out = None) -> Tensor:
    """The natural logarithm."""

def log10(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm to base 10."""

def log10_(input: Tensor) -> Tensor:
    """`log10` in place. The logarithm to base 10."""

def log1p(input: Tensor, *, out: Out = None) -> Tensor:
    """log(1 + x), exact near 0."""

def log1p_(input: Tensor) -> Tensor:
    """`log1p` in place. log(1 + x), exact near 0."""

def log2(input: Tensor, *, out: Out = None) -> Tensor:
    """The logarithm to base 2."""

def log2_(input: Tensor) -> Tensor:
    """`log2` in place. The logarithm to base 2."""

def log_(input: Tensor) -> Tensor:
    """`log` in place. The natural logarithm."""

def log_softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""

def logaddexp(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """log(exp(input) + exp(other)), without overflow."""

def logaddexp2(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """log2(2**input + 2**other), without overflow."""

def logcumsumexp(input: Tensor, dim: int, *, out: Out = None) -> Tensor:
    """log(cumsum(exp(x))) along a dimension, without overflow."""

def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant: NaN for a negative one."""

def logical_and(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical and, with any value but zero as true."""

def logical_not(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the elements are zero."""

def logical_or(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical or, with any value but zero as true."""

def logical_xor(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The logical xor, with any value but zero as true."""

def logit(input: Tensor, eps: float | None = None, *, out: Out = None) -> Tensor:
    """log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given."""

def logit_(input: Tensor, eps: float | None = None) -> Tensor:
    """`logit` in place. log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given."""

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
    """`base` raised to each value of `linspace(start, end, steps)`."""

def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """log(sum(exp(x))) along dimensions, without overflow."""

def lt(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input < other, element by element."""

def masked_fill(input: Tensor, mask: Tensor, value: Operand, *, out: Out = None) -> Tensor:
    """input, with `value` wherever the boolean mask is true."""

def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the elements of `source`, in order, where the boolean mask is true."""

def masked_select(input: Tensor, mask: Tensor, *, out: Out = None) -> Tensor:
    """A vector of the elements where the boolean mask is true."""

def matmul(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The matrix product. Leading dimensions are batches and broadcast; a vector may be either."""

def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each matrix, by scaling and squaring."""

def matrix_power(A: Tensor, n: int, *, out: Out = None) -> Tensor:
    """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`."""

def max(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: Out = None,
) -> Any:
    """The greatest element; along `dim`, the greatest values and their first indices; with a second tensor, the greatest of each pair. NaN propagates."""

def maximum(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The greater of each pair; NaN if either is."""

def mean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The mean of all elements, or along dimensions."""

def median(input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None) -> Any:
    """The lower median; along `dim`, also its index. NaN if there is one."""

def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, a grid of its values along its own dimension. "xy" swaps the first two."""

def min(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool | None = None,
    *,
    other: Tensor | None = None,
    out: Out = None,
) -> Any:
    """The least element; along `dim`, the least values and their first indices; with a second tensor, the least of each pair. NaN propagates."""

def minimum(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The lesser of each pair; NaN if either is."""

def mm(input: Tensor, mat2: Tensor, *, out: Out = None) -> Tensor:
    """The product of two matrices."""

def mode(input: Tensor, dim: int = -1, keepdim: bool = False, *, out: Out = None) -> Any:
    """The least of the most frequent values along a dimension, and its last index."""

def moveaxis(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move dimensions to new places; the others keep their order."""

def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """Move dimensions to new places; the others keep their order."""

def msort(input: Tensor, *, out: Out = None) -> Tensor:
    """The values sorted along dimension 0."""

def mul(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * other."""

def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Out = None,
) -> Tensor:
    """Indices sampled from each row, with probabilities in proportion to its weights."""

def multiply(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * other."""

def mv(input: Tensor, vec: Tensor, *, out: Out = None) -> Tensor:
    """The product of a matrix and a vector."""

def nan_to_num(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
    *,
    out: Out = None,
) -> Tensor:
    """Replace NaN and the infinities; by default with 0 and the dtype's largest values."""

def nan_to_num_(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Tensor:
    """`nan_to_num` in place. Replace NaN and the infinities; by default with 0 and the dtype's largest values."""

def nanmean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """`mean`, ignoring NaN."""

def nanmedian(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Any:
    """The lower median; along `dim`, also its index. NaNs do not count."""

def nanquantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Out = None,
) -> Tensor:
    """The values below which the fractions `q` lie; several `q` come first. NaNs do not count."""

def nansum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """`sum`, ignoring NaN."""

def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` elements along a dimension, from `start`."""

def ne(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input != other, element by element."""

def neg(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its sign changed."""

def neg_(input: Tensor) -> Tensor:
    """`neg` in place. Each element with its sign changed."""

def negative(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element with its sign changed."""

def negative_(input: Tensor) -> Tensor:
    """`neg` in place. Each element with its sign changed."""

def nextafter(input: Tensor, other: Tensor, *, out: Out = None) -> Tensor:
    """The float next to each element, in the direction of `other`."""

def nonzero(input: Tensor, *, as_tuple: bool = False, out: Out = None) -> Any:
    """The indices of the nonzero elements: a row each, or a vector per dimension."""

def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The p-norm of all elements or along dimensions; "fro" is 2, and "nuc" is for matrices."""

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
    """Normally distributed values: of the given size, or one for each mean or deviation."""

def not_equal(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input != other, element by element."""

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
    """A tensor of ones."""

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
    """A tensor of ones, otherwise like input."""

def outer(input: Tensor, vec2: Tensor, *, out: Out = None) -> Tensor:
    """The matrix of all products of two vectors' elements."""

def permute(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """The dimensions in another order."""

def pinverse(
    A: Tensor,
    rcond: Operand | None = None,
    hermitian: bool = False,
    *,
    atol: Operand | None = None,
    rtol: Operand | None = None,
    out: Out = None,
) -> Tensor:
    """`linalg.pinv`, but without a tolerance `rcond` is 1e-15, whatever the dtype."""

def positive(input: Tensor) -> Tensor:
    """The tensor itself."""

def pow(input: Operand, exponent: Operand, *, out: Out = None) -> Tensor:
    """input raised to the power of exponent."""

def prod(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The product of all elements, or along a dimension."""

def put(
    input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False, *, out: Out = None
) -> Tensor:
    """Write or add `source` at `index`, which indexes the flattened tensor."""

def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Out = None,
) -> Tensor:
    """The values below which the fractions `q` lie; several `q` come first. NaN if there is one."""

def rad2deg(input: Tensor, *, out: Out = None) -> Tensor:
    """Radians as degrees."""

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
    """A tensor of values from the uniform distribution on [0, 1)."""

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
    """A tensor of values from the uniform distribution on [0, 1), otherwise like input."""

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
    """Uniform integers in [low, high). `randint(high, size)` starts from 0."""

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
    """Uniform integers in [low, high), otherwise like input. A single bound is `high`."""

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
    """A tensor of values from the standard normal distribution."""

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
    """A tensor of values from the standard normal distribution, otherwise like input."""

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
    """The numbers from 0 to n - 1, shuffled."""

def ravel(input: Tensor) -> Tensor:
    """All the elements as a contiguous vector."""

def real(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def reciprocal(input: Tensor, *, out: Out = None) -> Tensor:
    """1 over each element."""

def reciprocal_(input: Tensor) -> Tensor:
    """`reciprocal` in place. 1 over each element."""

def relu(input: Tensor, *, out: Out = None) -> Tensor:
    """max(x, 0)."""

def relu_(input: Tensor) -> Tensor:
    """`relu` in place. max(x, 0)."""

def remainder(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """The remainder with the divisor's sign, as Python's `%`."""

def renorm(input: Tensor, p: float, dim: int, maxnorm: float, *, out: Out = None) -> Tensor:
    """Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`."""

def repeat_interleave(
    input: Tensor,
    repeats: Tensor | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Each slice along `dim`, or each element, so many times in a row.

    Given counts alone, it repeats their positions."""

def reshape(input: Tensor, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
    """The elements in another shape, where one size may be -1: a view if possible, else a copy."""

def resolve_conj(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def resolve_neg(input: Tensor) -> Tensor:
    """The tensor itself, since no tensor is complex."""

def result_type(tensor: Operand, other: Operand) -> DType:
    """The dtype that arithmetic on the two would give."""

def roll(input: Tensor, shifts: Sizes, dims: Dims = None) -> Tensor:
    """Shift cyclically along dimensions, or along the flattened tensor."""

def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turn by `k` right angles, from the first of `dims` towards the second."""

def round(input: Tensor, *, decimals: int = 0, out: Out = None) -> Tensor:
    """Each element rounded to `decimals` places; a tie goes to the even neighbour."""

def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """`round` in place. Each element rounded to `decimals` places; a tie goes to the even neighbour."""

def row_stack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join one above the other; a vector is a row."""

def rsqrt(input: Tensor, *, out: Out = None) -> Tensor:
    """1 over the square root."""

def rsqrt_(input: Tensor) -> Tensor:
    """`rsqrt` in place. 1 over the square root."""

def rsub(input: Tensor, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """other - alpha * input."""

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
    """A 0-d tensor, in the default dtype unless told otherwise."""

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
    """input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply"."""

def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor, *, out: Out = None) -> Tensor:
    """input[i][index[i][j]] += src[i][j], for dim 1."""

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
    """`scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin"."""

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
    """Each value's insertion index in the sorted last dimension: before its equals, or after."""

def select(input: Tensor, dim: int, index: int) -> Tensor:
    """The slice at `index` along a dimension, without that dimension."""

def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` in the place of `select(dim, index)`."""

def set_default_device(device: DeviceLike | None) -> None:
    """Set the device of this thread's new tensors when none is given; None is the CPU."""

def set_default_dtype(d: DType) -> None:
    """Set the floating-point dtype that is used when none is given."""

def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype and device at once, from a type such as `torch.cuda.FloatTensor`."""

def set_num_threads(num: int) -> None:
    """Choose how many threads a large CPU operation may use."""

def sgn(input: Tensor, *, out: Out = None) -> Tensor:
    """-1, 0 or 1 by each element's sign; 0 for NaN."""

def sigmoid(input: Tensor, *, out: Out = None) -> Tensor:
    """The logistic function, 1 / (1 + exp(-x))."""

def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid` in place. The logistic function, 1 / (1 + exp(-x))."""

def sign(input: Tensor, *, out: Out = None) -> Tensor:
    """-1, 0 or 1 by each element's sign; 0 for NaN."""

def signbit(input: Tensor, *, out: Out = None) -> Tensor:
    """Where the sign bit is set, as it is for -0.0."""

def sin(input: Tensor, *, out: Out = None) -> Tensor:
    """The sine."""

def sin_(input: Tensor) -> Tensor:
    """`sin` in place. The sine."""

def sinc(input: Tensor, *, out: Out = None) -> Tensor:
    """sin(pi x) / (pi x), and 1 at 0."""

def sinc_(input: Tensor) -> Tensor:
    """`sinc` in place. sin(pi x) / (pi x), and 1 at 0."""

def sinh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic sine."""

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
    """A copy with `src` in the place of a slice along one dimension."""

def slogdet(A: Tensor, *, out: Out = None) -> Any:
    """The sign of each determinant, and the logarithm of its magnitude."""

def softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
    """exp(x) over its sum along a dimension."""

def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, *, out: Out = None
) -> Any:
    """The sorted values along a dimension, and their indices. It is always stable."""

def split(input: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    """Views along a dimension: of one length, with a shorter last one, or of the listed lengths."""

def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of the given lengths along a dimension."""

def sqrt(input: Tensor, *, out: Out = None) -> Tensor:
    """The square root."""

def sqrt_(input: Tensor) -> Tensor:
    """`sqrt` in place. The square root."""

def square(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element times itself."""

def square_(input: Tensor) -> Tensor:
    """`square` in place. Each element times itself."""

def squeeze(input: Tensor, *dims: Dims, dim: Dims = None) -> Tensor:
    """Drop the dimensions of size 1: all of them, or those among `dim`."""

def stack(tensors: Sequence[Tensor], dim: int = 0, *, out: Out = None) -> Tensor:
    """Join tensors of one shape along a new dimension."""

def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Any:
    """The standard deviation. The divisor is the count minus `correction`, which is 1 by default."""

def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Any:
    """The standard deviation and the mean. The divisor is the count minus `correction`, which is 1 by default."""

def sub(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input - alpha * other."""

def subtract(input: Operand, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
    """input - alpha * other."""

def sum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
    out: Out = None,
) -> Tensor:
    """The sum of all elements, or along dimensions."""

def svd(input: Tensor, some: bool = True, compute_uv: bool = True, *, out: Out = None) -> Any:
    """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`."""

def swapaxes(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""

def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""

def t(input: Tensor) -> Tensor:
    """The transpose of a matrix; a vector or a scalar as it is."""

def take(input: Tensor, index: Tensor, *, out: Out = None) -> Tensor:
    """The elements at `index`, which indexes the flattened tensor."""

def take_along_dim(
    input: Tensor, indices: Tensor, dim: int | None = None, *, out: Out = None
) -> Tensor:
    """`gather`, with the two broadcast against each other outside `dim`."""

def tan(input: Tensor, *, out: Out = None) -> Tensor:
    """The tangent."""

def tan_(input: Tensor) -> Tensor:
    """`tan` in place. The tangent."""

def tanh(input: Tensor, *, out: Out = None) -> Tensor:
    """The hyperbolic tangent."""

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
    """A copy of a number, nested lists, an array or a tensor."""

def tensor_split(
    input: Tensor, indices_or_sections: Sizes | Tensor, dim: int = 0
) -> tuple[Tensor, ...]:
    """That many views of nearly one length, or the views between the listed positions."""

def tensordot(
    a: Tensor, b: Tensor, dims: int | Sequence[Any] | Tensor = 2, *, out: Out = None
) -> Tensor:
    """Contract the last `dims` of a with the first of b, or the two listed sets of dimensions."""

def tile(input: Tensor, *counts: Sizes, dims: Sizes | None = None) -> Tensor:
    """`repeat`, with a count of 1 for the leading dimensions that get none."""

def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Out = None,
) -> Any:
    """The `k` greatest or least values along a dimension, in order, and their indices."""

def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""

def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""

def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart."""

def trapz(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """The integral along a dimension, of values at the points `x`, or `dx` apart."""

def tril(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """Each matrix with zeros above a diagonal."""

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
    """The rows, and under them the columns, of what `tril` keeps of a matrix."""

def triu(input: Tensor, diagonal: int = 0, *, out: Out = None) -> Tensor:
    """Each matrix with zeros below a diagonal."""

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
    """The rows, and under them the columns, of what `triu` keeps of a matrix."""

def true_divide(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input / other, as floats."""

def trunc(input: Tensor, *, out: Out = None) -> Tensor:
    """Each element rounded towards zero."""

def trunc_(input: Tensor) -> Tensor:
    """`trunc` in place. Each element rounded towards zero."""

def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along a dimension, as views."""

def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split one dimension into several, of which one may be -1."""

def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The sorted distinct elements, or slices along `dim`; on request, the inverse and counts."""

def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """`unique`, but only neighbours are merged."""

def unravel_index(indices: Tensor, shape: Sizes) -> tuple[Tensor, ...]:
    """Flat indices into a tensor of that shape, as a tensor of coordinates per dimension."""

def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of size 1."""

def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """A matrix whose `N` columns are the powers of a vector, from the highest to the 0th."""

def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Any:
    """The variance. The divisor is the count minus `correction`, which is 1 by default."""

def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Any:
    """The variance and the mean. The divisor is the count minus `correction`, which is 1 by default."""

def vdot(input: Tensor, tensor: Tensor, *, out: Out = None) -> Tensor:
    """The dot product of two vectors."""

def vsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    """`tensor_split` along dimension 0, where sections must be of one length."""

def vstack(tensors: Sequence[Tensor], *, out: Out = None) -> Tensor:
    """Join one above the other; a vector is a row."""

def where(
    condition: Tensor,
    input: Operand | None = None,
    other: Operand | None = None,
    *,
    out: Out = None,
) -> Any:
    """`input` where the condition holds, else `other`. Alone: the positions where it holds."""

def xlogy(input: Operand, other: Operand, *, out: Out = None) -> Tensor:
    """input * log(other), and 0 where input is 0."""

def xlogy_(input: Operand, other: Operand) -> Tensor:
    """`xlogy` in place. input * log(other), and 0 where input is 0."""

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
    """A tensor of zeros."""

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
    """A tensor of zeros, otherwise like input."""

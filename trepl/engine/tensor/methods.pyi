# Written by scripts/write_stubs.py from the definitions in ops/. Do not edit.
import builtins
from collections.abc import Callable, Iterator, Sequence
from types import EllipsisType
from typing import Any

from numpy.typing import NDArray

from trepl.core.backend import Scalar
from trepl.core.dtypes import dtype as DType
from trepl.engine.autograd.graph import Hook, Node
from trepl.engine.autograd.hooks import RemovableHandle
from trepl.engine.dispatch.outputs import Out
from trepl.engine.generators import Generator
from trepl.engine.ops.shape.storage import UntypedStorage
from trepl.engine.rules.checks import Dims, Sizes
from trepl.engine.rules.promotion import Operand
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.memory_format import Layout, MemoryFormat

class TensorMethods:
    @property
    def H(self) -> Tensor:
        """The transpose of a matrix, since no tensor is complex."""
    @property
    def T(self) -> Tensor:
        """The dimensions in reverse order."""
    def __abs__(self, *, out: Out = None) -> Tensor:
        """The absolute value of each element."""
    def __add__(self, other: Operand) -> Tensor:
        """See `add`."""
    def __and__(self, other: Operand) -> Tensor:
        """See `bitwise_and`."""
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> NDArray[Any]:
        """See `numpy`."""
    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        """NumPy's functions take CPU tensors and, as with PyTorch's, give tensors back."""
    def __bool__(self) -> builtins.bool:
        """See `is_nonzero`."""
    def __contains__(self, element: Any) -> builtins.bool:
        """Whether any element equals `element`."""
    def __copy__(self) -> Tensor:
        """Another tensor on the same memory."""
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """What CuPy and Numba read to share a real GPU's memory. Other tensors lack it."""
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor:
        """A copy of a leaf and its gradient. Views copied together still share their storage."""
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[builtins.int, builtins.int] | None = None,
        dl_device: tuple[builtins.int, builtins.int] | None = None,
        copy: builtins.bool | None = None,
    ) -> Any:
        """A DLPack capsule of the same memory, for another library's `from_dlpack`."""
    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]:
        """The kind of device and its number, in DLPack's terms."""
    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        """See `eq`."""
    def __float__(self) -> builtins.float:
        """The one element."""
    def __floordiv__(self, other: Operand) -> Tensor:
        """See `floor_divide`."""
    def __format__(self, format_spec: str) -> str:
        """A 0-d tensor takes the formats of its number."""
    def __ge__(self, other: Operand) -> Tensor:
        """See `ge`."""
    def __getitem__(self, key: Any) -> Tensor:
        """Integers, slices, None and ... give a view; lists, index tensors and masks give a copy."""
    def __gt__(self, other: Operand) -> Tensor:
        """See `gt`."""
    def __iadd__(self, other: Operand) -> Tensor:
        """See `add_`."""
    def __iand__(self, other: Operand) -> Tensor:
        """See `bitwise_and_`."""
    def __ifloordiv__(self, other: Operand) -> Tensor:
        """See `floor_divide_`."""
    def __ilshift__(self, other: Operand) -> Tensor:
        """See `bitwise_left_shift_`."""
    def __imod__(self, other: Operand) -> Tensor:
        """See `remainder_`."""
    def __imul__(self, other: Operand) -> Tensor:
        """See `mul_`."""
    def __index__(self) -> builtins.int:
        """The one element of an integer tensor."""
    def __int__(self) -> builtins.int:
        """The one element, truncated."""
    def __invert__(self, *, out: Out = None) -> Tensor:
        """Each element with its bits flipped; `not` for booleans."""
    def __ior__(self, other: Operand) -> Tensor:
        """See `bitwise_or_`."""
    def __ipow__(self, other: Operand) -> Tensor:
        """See `pow_`."""
    def __irshift__(self, other: Operand) -> Tensor:
        """See `bitwise_right_shift_`."""
    def __isub__(self, other: Operand) -> Tensor:
        """See `sub_`."""
    def __iter__(self) -> Iterator[Tensor]:
        """The slices along the first dimension."""
    def __itruediv__(self, other: Operand) -> Tensor:
        """See `div_`."""
    def __ixor__(self, other: Operand) -> Tensor:
        """See `bitwise_xor_`."""
    def __le__(self, other: Operand) -> Tensor:
        """See `le`."""
    def __len__(self) -> builtins.int:
        """The size of the first dimension."""
    def __lshift__(self, other: Operand) -> Tensor:
        """See `bitwise_left_shift`."""
    def __lt__(self, other: Operand) -> Tensor:
        """See `lt`."""
    def __matmul__(self, other: Operand) -> Tensor:
        """See `matmul`."""
    def __mod__(self, other: Operand) -> Tensor:
        """See `remainder`."""
    def __mul__(self, other: Operand) -> Tensor:
        """See `mul`."""
    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        """See `ne`."""
    def __neg__(self, *, out: Out = None) -> Tensor:
        """Each element with its sign changed."""
    def __or__(self, other: Operand) -> Tensor:
        """See `bitwise_or`."""
    def __pos__(self) -> Tensor:
        """The tensor itself."""
    def __pow__(self, other: Operand) -> Tensor:
        """See `pow`."""
    def __radd__(self, other: Operand) -> Tensor:
        """See `add`."""
    def __rand__(self, other: Operand) -> Tensor:
        """See `bitwise_and`."""
    def __reduce__(self) -> tuple[Any, ...]:
        """The values, the device and `requires_grad`; not the graph, nor sharing with other views."""
    def __repr__(self) -> str:
        """The values, then the type and size. A subclass puts its name round them."""
    def __reversed__(self) -> Tensor:
        """A copy with the first dimension reversed."""
    def __rfloordiv__(self, other: Operand) -> Tensor:
        """See `floor_divide`."""
    def __rlshift__(self, other: Operand) -> Tensor:
        """See `bitwise_left_shift`."""
    def __rmatmul__(self, other: Operand) -> Tensor:
        """See `matmul`."""
    def __rmod__(self, other: Operand) -> Tensor:
        """See `remainder`."""
    def __rmul__(self, other: Operand) -> Tensor:
        """See `mul`."""
    def __ror__(self, other: Operand) -> Tensor:
        """See `bitwise_or`."""
    def __rpow__(self, other: Operand) -> Tensor:
        """See `pow`."""
    def __rrshift__(self, other: Operand) -> Tensor:
        """See `bitwise_right_shift`."""
    def __rshift__(self, other: Operand) -> Tensor:
        """See `bitwise_right_shift`."""
    def __rsub__(self, other: Operand) -> Tensor:
        """See `sub`."""
    def __rtruediv__(self, other: Operand) -> Tensor:
        """See `div`."""
    def __rxor__(self, other: Operand) -> Tensor:
        """See `bitwise_xor`."""
    def __setitem__(self, key: Any, value: Any) -> None:
        """Write a number or a tensor, which broadcasts, to the elements that `key` selects."""
    def __sizeof__(self) -> builtins.int:
        """With the elements, as for NumPy's arrays: Dask places and spills data by this size."""
    def __str__(self) -> str:
        """As `repr`, but a 0-d tensor is the bare number."""
    def __sub__(self, other: Operand) -> Tensor:
        """See `sub`."""
    def __truediv__(self, other: Operand) -> Tensor:
        """See `div`."""
    def __xor__(self, other: Operand) -> Tensor:
        """See `bitwise_xor`."""
    @property
    def _version(self) -> builtins.int:
        """The version counter: how often the storage has been written in place."""
    def abs(self, *, out: Out = None) -> Tensor:
        """The absolute value of each element."""
    def abs_(self) -> Tensor:
        """`abs` in place. The absolute value of each element."""
    def absolute(self, *, out: Out = None) -> Tensor:
        """The absolute value of each element."""
    def absolute_(self) -> Tensor:
        """`abs` in place. The absolute value of each element."""
    def acos(self, *, out: Out = None) -> Tensor:
        """The arccosine."""
    def acos_(self) -> Tensor:
        """`acos` in place. The arccosine."""
    def acosh(self, *, out: Out = None) -> Tensor:
        """cosh's inverse."""
    def acosh_(self) -> Tensor:
        """`acosh` in place. cosh's inverse."""
    def add(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input + alpha * other."""
    def add_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`add` in place. input + alpha * other."""
    def addbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        *,
        beta: Scalar = 1,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """beta * input + alpha * the sum of the matrices of bmm(batch1, batch2)."""
    def addbmm_(
        self, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`addbmm` in place. beta * input + alpha * the sum of the matrices of bmm(batch1, batch2)."""
    def addcdiv(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
    ) -> Tensor:
        """input + value * tensor1 / tensor2."""
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
        """`addcdiv` in place. input + value * tensor1 / tensor2."""
    def addcmul(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
    ) -> Tensor:
        """input + value * tensor1 * tensor2."""
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
        """`addcmul` in place. input + value * tensor1 * tensor2."""
    def addmm(
        self, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * (mat1 @ mat2)."""
    def addmm_(self, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addmm` in place. beta * input + alpha * (mat1 @ mat2)."""
    def addmv(
        self, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * (mat @ vec)."""
    def addmv_(self, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addmv` in place. beta * input + alpha * (mat @ vec)."""
    def addr(
        self, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * outer(vec1, vec2)."""
    def addr_(self, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addr` in place. beta * input + alpha * outer(vec1, vec2)."""
    def adjoint(self) -> Tensor:
        """`mT`, since no tensor is complex."""
    def all(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """Whether no element is zero."""
    def allclose(
        self,
        other: Tensor,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere."""
    def amax(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The greatest values along dimensions."""
    def amin(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The least values along dimensions."""
    def aminmax(
        self, *, dim: builtins.int | None = None, keepdim: builtins.bool = False, out: Out = None
    ) -> Any:
        """The least and the greatest values."""
    def any(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """Whether some element is not zero."""
    def apply_(self, callable: Callable[[Any], Any]) -> Tensor:
        """Replace each element by what a Python function gives for it."""
    def arccos(self, *, out: Out = None) -> Tensor:
        """The arccosine."""
    def arccos_(self) -> Tensor:
        """`acos` in place. The arccosine."""
    def arccosh(self, *, out: Out = None) -> Tensor:
        """cosh's inverse."""
    def arccosh_(self) -> Tensor:
        """`acosh` in place. cosh's inverse."""
    def arcsin(self, *, out: Out = None) -> Tensor:
        """The arcsine."""
    def arcsin_(self) -> Tensor:
        """`asin` in place. The arcsine."""
    def arcsinh(self, *, out: Out = None) -> Tensor:
        """sinh's inverse."""
    def arcsinh_(self) -> Tensor:
        """`asinh` in place. sinh's inverse."""
    def arctan(self, *, out: Out = None) -> Tensor:
        """The arctangent."""
    def arctan2(self, other: Operand, *, out: Out = None) -> Tensor:
        """The angle of the point (other, input), in radians."""
    def arctan2_(self, other: Operand) -> Tensor:
        """`atan2` in place. The angle of the point (other, input), in radians."""
    def arctan_(self) -> Tensor:
        """`atan` in place. The arctangent."""
    def arctanh(self, *, out: Out = None) -> Tensor:
        """tanh's inverse."""
    def arctanh_(self) -> Tensor:
        """`atanh` in place. tanh's inverse."""
    def argmax(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """The first index of the greatest value: along `dim`, or else flattened."""
    def argmin(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """The first index of the least value: along `dim`, or else flattened."""
    def argsort(
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        stable: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Tensor:
        """The indices that sort along a dimension."""
    def argwhere(self) -> Tensor:
        """The indices of the nonzero elements, a row each."""
    def as_strided(
        self, size: Sizes, stride: Sizes, storage_offset: builtins.int | None = None
    ) -> Tensor:
        """A view of the tensor's storage with any size, strides and offset."""
    def as_strided_(
        self, size: Sizes, stride: Sizes, storage_offset: builtins.int | None = None
    ) -> Tensor:
        """`as_strided` in place. A view of the tensor's storage with any size, strides and offset."""
    def as_subclass(self, cls: type[Any]) -> Any:
        """A view of class `cls`, in the same graph. No constructor runs."""
    def asin(self, *, out: Out = None) -> Tensor:
        """The arcsine."""
    def asin_(self) -> Tensor:
        """`asin` in place. The arcsine."""
    def asinh(self, *, out: Out = None) -> Tensor:
        """sinh's inverse."""
    def asinh_(self) -> Tensor:
        """`asinh` in place. sinh's inverse."""
    def atan(self, *, out: Out = None) -> Tensor:
        """The arctangent."""
    def atan2(self, other: Operand, *, out: Out = None) -> Tensor:
        """The angle of the point (other, input), in radians."""
    def atan2_(self, other: Operand) -> Tensor:
        """`atan2` in place. The angle of the point (other, input), in radians."""
    def atan_(self) -> Tensor:
        """`atan` in place. The arctangent."""
    def atanh(self, *, out: Out = None) -> Tensor:
        """tanh's inverse."""
    def atanh_(self) -> Tensor:
        """`atanh` in place. tanh's inverse."""
    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Accumulate this tensor's gradient into `.grad` of the leaves, or of `inputs` alone."""
    def baddbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        *,
        beta: Scalar = 1,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """beta * input + alpha * bmm(batch1, batch2)."""
    def baddbmm_(
        self, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`baddbmm` in place. beta * input + alpha * bmm(batch1, batch2)."""
    def bernoulli(
        self,
        p: builtins.float | None = None,
        *,
        generator: Generator | None = None,
        out: Out = None,
    ) -> Tensor:
        """Ones and zeros, with the probabilities in input, or with `p` in input's shape."""
    def bernoulli_(self, p: Operand = 0.5, *, generator: Generator | None = None) -> Tensor:
        """Fill with ones, each with probability `p`, and zeros."""
    def bfloat16(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.bfloat16."""
    def bincount(self, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each non-negative integer occurs, or the sum of its weights."""
    def bitwise_and(self, other: Operand, *, out: Out = None) -> Tensor:
        """The and of each pair of bits."""
    def bitwise_and_(self, other: Operand) -> Tensor:
        """`bitwise_and` in place. The and of each pair of bits."""
    def bitwise_left_shift(self, other: Operand, *, out: Out = None) -> Tensor:
        """input << other."""
    def bitwise_left_shift_(self, other: Operand) -> Tensor:
        """`bitwise_left_shift` in place. input << other."""
    def bitwise_not(self, *, out: Out = None) -> Tensor:
        """Each element with its bits flipped; `not` for booleans."""
    def bitwise_not_(self) -> Tensor:
        """`bitwise_not` in place. Each element with its bits flipped; `not` for booleans."""
    def bitwise_or(self, other: Operand, *, out: Out = None) -> Tensor:
        """The or of each pair of bits."""
    def bitwise_or_(self, other: Operand) -> Tensor:
        """`bitwise_or` in place. The or of each pair of bits."""
    def bitwise_right_shift(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >> other, keeping the sign."""
    def bitwise_right_shift_(self, other: Operand) -> Tensor:
        """`bitwise_right_shift` in place. input >> other, keeping the sign."""
    def bitwise_xor(self, other: Operand, *, out: Out = None) -> Tensor:
        """The xor of each pair of bits."""
    def bitwise_xor_(self, other: Operand) -> Tensor:
        """`bitwise_xor` in place. The xor of each pair of bits."""
    def bmm(self, mat2: Tensor, *, out: Out = None) -> Tensor:
        """The products of two equally long batches of matrices."""
    def bool(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.bool."""
    def broadcast_to(self, size: Sizes) -> Tensor:
        """`expand` to a shape."""
    def byte(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.uint8."""
    def cauchy_(
        self,
        median: builtins.float = 0,
        sigma: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with values from the Cauchy distribution."""
    def ceil(self, *, out: Out = None) -> Tensor:
        """Each element rounded up."""
    def ceil_(self) -> Tensor:
        """`ceil` in place. Each element rounded up."""
    def char(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int8."""
    def cholesky_inverse(self, upper: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The inverse of each matrix, given its Cholesky factor."""
    def cholesky_solve(
        self, input2: Tensor, upper: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """X with A @ X = input, given A's Cholesky factor as `input2`."""
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """At most `chunks` views of one length, with a shorter last one."""
    def clamp(
        self, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
    ) -> Tensor:
        """Each element limited to [min, max]. NaN propagates."""
    def clamp_(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`clamp` in place. Each element limited to [min, max]. NaN propagates."""
    def clamp_max(self, max: Operand, *, out: Out = None) -> Tensor:
        """Each element, lowered to `max` if it is above."""
    def clamp_max_(self, max: Operand) -> Tensor:
        """`clamp_max` in place. Each element, lowered to `max` if it is above."""
    def clamp_min(self, min: Operand, *, out: Out = None) -> Tensor:
        """Each element, raised to `min` if it is below."""
    def clamp_min_(self, min: Operand) -> Tensor:
        """`clamp_min` in place. Each element, raised to `min` if it is below."""
    def clip(
        self, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
    ) -> Tensor:
        """Each element limited to [min, max]. NaN propagates."""
    def clip_(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`clamp` in place. Each element limited to [min, max]. NaN propagates."""
    def clone(self, *, memory_format: MemoryFormat | None = None) -> Tensor:
        """A copy, through which gradients flow."""
    def conj(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def contiguous(self, memory_format: MemoryFormat = ...) -> Tensor:
        """The tensor itself if it is contiguous, else a contiguous copy."""
    def copy_(self, src: Operand, non_blocking: builtins.bool = False) -> Tensor:
        """Overwrite with `src`, which may have any dtype and device, and broadcasts."""
    def copysign(self, other: Operand, *, out: Out = None) -> Tensor:
        """The magnitudes of input with the signs of other."""
    def copysign_(self, other: Operand) -> Tensor:
        """`copysign` in place. The magnitudes of input with the signs of other."""
    def corrcoef(self) -> Tensor:
        """The matrix of the rows' correlation coefficients."""
    def cos(self, *, out: Out = None) -> Tensor:
        """The cosine."""
    def cos_(self) -> Tensor:
        """`cos` in place. The cosine."""
    def cosh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic cosine."""
    def cosh_(self) -> Tensor:
        """`cosh` in place. The hyperbolic cosine."""
    def count_nonzero(self, dim: Dims = None) -> Tensor:
        """How many elements are not zero."""
    def cov(
        self,
        *,
        correction: builtins.int = 1,
        fweights: Tensor | None = None,
        aweights: Tensor | None = None,
    ) -> Tensor:
        """The covariance matrix of the rows. Columns may have frequencies and analytic weights."""
    def cpu(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor in the host's memory."""
    def cross(self, other: Tensor, dim: builtins.int | None = None, *, out: Out = None) -> Tensor:
        """The cross products of the 3-vectors along `dim`: by default, the first of size 3."""
    def cuda(
        self,
        device: DeviceLike | None = None,
        non_blocking: builtins.bool = False,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        """The tensor on a GPU, with its dtype kept."""
    def cudaBFloat16(self) -> Tensor:
        """The tensor as torch.bfloat16 on the GPU, as in Torch7."""
    def cudaBool(self) -> Tensor:
        """The tensor as torch.bool on the GPU, as in Torch7."""
    def cudaByte(self) -> Tensor:
        """The tensor as torch.uint8 on the GPU, as in Torch7."""
    def cudaChar(self) -> Tensor:
        """The tensor as torch.int8 on the GPU, as in Torch7."""
    def cudaDouble(self) -> Tensor:
        """The tensor as torch.float64 on the GPU, as in Torch7."""
    def cudaFloat(self) -> Tensor:
        """The tensor as torch.float32 on the GPU, as in Torch7."""
    def cudaHalf(self) -> Tensor:
        """The tensor as torch.float16 on the GPU, as in Torch7."""
    def cudaInt(self) -> Tensor:
        """The tensor as torch.int32 on the GPU, as in Torch7."""
    def cudaLong(self) -> Tensor:
        """The tensor as torch.int64 on the GPU, as in Torch7."""
    def cudaShort(self) -> Tensor:
        """The tensor as torch.int16 on the GPU, as in Torch7."""
    def cummax(self, dim: builtins.int, *, out: Out = None) -> Any:
        """The greatest value so far along a dimension, and its last index."""
    def cummin(self, dim: builtins.int, *, out: Out = None) -> Any:
        """The least value so far along a dimension, and its last index."""
    def cumprod(self, dim: builtins.int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
        """The running product along a dimension."""
    def cumprod_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """`cumprod` in place. The running product along a dimension."""
    def cumsum(self, dim: builtins.int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
        """The running sum along a dimension."""
    def cumsum_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """`cumsum` in place. The running sum along a dimension."""
    @property
    def data(self) -> Tensor:
        """The same memory, outside autograd."""
    @data.setter
    def data(self, data: Tensor) -> None:
        """Point the tensor at other memory, outside autograd."""
    def data_ptr(self) -> builtins.int:
        """The address of the first element on its device; 0 if there is none."""
    def deg2rad(self, *, out: Out = None) -> Tensor:
        """Degrees as radians."""
    def deg2rad_(self) -> Tensor:
        """`deg2rad` in place. Degrees as radians."""
    def det(self, *, out: Out = None) -> Tensor:
        """The determinant of each matrix."""
    def detach(self) -> Tensor:
        """The same memory, outside autograd."""
    def detach_(self) -> Tensor:
        """Leave the graph and become a leaf."""
    def diag(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """A vector as a diagonal matrix, or a copy of a matrix's diagonal."""
    def diag_embed(
        self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
    ) -> Tensor:
        """Square matrices of zeros, each with one of the input's last rows on a diagonal."""
    def diagflat(self, offset: builtins.int = 0) -> Tensor:
        """A matrix of zeros with all the elements on a diagonal."""
    def diagonal(
        self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """The diagonal of two dimensions, as a new last one. A positive offset is above the main."""
    def diagonal_scatter(
        self, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """A copy with `src` in the place of a `diagonal`."""
    def diff(
        self,
        n: builtins.int = 1,
        dim: builtins.int = -1,
        prepend: Tensor | None = None,
        append: Tensor | None = None,
        *,
        out: Out = None,
    ) -> Tensor:
        """The differences of neighbours along a dimension, taken `n` times."""
    def digamma(self, *, out: Out = None) -> Tensor:
        """The derivative of `lgamma`."""
    def digamma_(self) -> Tensor:
        """`digamma` in place. The derivative of `lgamma`."""
    def dim(self) -> builtins.int:
        """The number of dimensions."""
    def dist(self, other: Tensor, p: builtins.float = 2) -> Tensor:
        """The p-norm of input - other."""
    def div(self, other: Operand, *, rounding_mode: str | None = None, out: Out = None) -> Tensor:
        """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    def div_(self, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
        """`div` in place. input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    def divide(
        self, other: Operand, *, rounding_mode: str | None = None, out: Out = None
    ) -> Tensor:
        """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    def divide_(self, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
        """`div` in place. input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient."""
    def dot(self, tensor: Tensor, *, out: Out = None) -> Tensor:
        """The dot product of two vectors."""
    def double(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float64."""
    def dsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 2, where sections must be of one length."""
    def element_size(self) -> builtins.int:
        """The bytes of one element."""
    def eq(self, other: Operand, *, out: Out = None) -> Tensor:
        """input == other, element by element."""
    def eq_(self, other: Operand) -> Tensor:
        """`eq` in place. input == other, element by element."""
    def equal(self, other: Tensor) -> builtins.bool:
        """Whether the two have the same size and values."""
    def erf(self, *, out: Out = None) -> Tensor:
        """The error function."""
    def erf_(self) -> Tensor:
        """`erf` in place. The error function."""
    def erfc(self, *, out: Out = None) -> Tensor:
        """1 - erf(x), exact for large x."""
    def erfc_(self) -> Tensor:
        """`erfc` in place. 1 - erf(x), exact for large x."""
    def erfinv(self, *, out: Out = None) -> Tensor:
        """The inverse of `erf`."""
    def erfinv_(self) -> Tensor:
        """`erfinv` in place. The inverse of `erf`."""
    def exp(self, *, out: Out = None) -> Tensor:
        """e to the power of each element."""
    def exp2(self, *, out: Out = None) -> Tensor:
        """2 to the power of each element."""
    def exp2_(self) -> Tensor:
        """`exp2` in place. 2 to the power of each element."""
    def exp_(self) -> Tensor:
        """`exp` in place. e to the power of each element."""
    def expand(self, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
        """Repeat dimensions of size 1 and add leading ones, without copying. -1 keeps a size."""
    def expand_as(self, other: Tensor) -> Tensor:
        """`expand` to the shape of `other`."""
    def expm1(self, *, out: Out = None) -> Tensor:
        """exp(x) - 1, exact near 0."""
    def expm1_(self) -> Tensor:
        """`expm1` in place. exp(x) - 1, exact near 0."""
    def exponential_(
        self, lambd: builtins.float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        """Fill with exponentially distributed values, of rate `lambd`."""
    def fill_(self, value: Operand) -> Tensor:
        """Set every element to a number, or to the element of a 0-d tensor."""
    def fill_diagonal_(self, fill_value: builtins.float, wrap: builtins.bool = False) -> Tensor:
        """Set the elements whose indices are all equal. With `wrap`, a tall matrix has several."""
    def fix(self, *, out: Out = None) -> Tensor:
        """Each element rounded towards zero."""
    def fix_(self) -> Tensor:
        """`trunc` in place. Each element rounded towards zero."""
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Join the dimensions from `start_dim` to `end_dim` into one."""
    def flip(self, *order: Sizes, dims: Sizes | None = None) -> Tensor:
        """A copy with the given dimensions reversed."""
    def fliplr(self) -> Tensor:
        """A copy with dimension 1 reversed."""
    def flipud(self) -> Tensor:
        """A copy with dimension 0 reversed."""
    def float(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float32."""
    def float_power(self, exponent: Operand, *, out: Out = None) -> Tensor:
        """`pow`, in float64."""
    def float_power_(self, exponent: Operand) -> Tensor:
        """`float_power` in place. `pow`, in float64."""
    def floor(self, *, out: Out = None) -> Tensor:
        """Each element rounded down."""
    def floor_(self) -> Tensor:
        """`floor` in place. Each element rounded down."""
    def floor_divide(self, other: Operand, *, out: Out = None) -> Tensor:
        """The quotient rounded down, as Python's `//`."""
    def floor_divide_(self, other: Operand) -> Tensor:
        """`floor_divide` in place. The quotient rounded down, as Python's `//`."""
    def fmax(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greater of each pair, ignoring NaN."""
    def fmin(self, other: Operand, *, out: Out = None) -> Tensor:
        """The lesser of each pair, ignoring NaN."""
    def fmod(self, other: Operand, *, out: Out = None) -> Tensor:
        """The remainder with the dividend's sign, as C's `fmod`."""
    def fmod_(self, other: Operand) -> Tensor:
        """`fmod` in place. The remainder with the dividend's sign, as C's `fmod`."""
    def frac(self, *, out: Out = None) -> Tensor:
        """The fractional part of each element, with its sign."""
    def frac_(self) -> Tensor:
        """`frac` in place. The fractional part of each element, with its sign."""
    def frexp(self, *, out: Out = None) -> Any:
        """Mantissas of magnitude in [0.5, 1), and the powers of 2 that make the elements of them."""
    def gather(
        self,
        dim: builtins.int,
        index: Tensor,
        *,
        sparse_grad: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """result[i][j] = input[i][index[i][j]], for dim 1."""
    def gcd(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greatest common divisor."""
    def gcd_(self, other: Operand) -> Tensor:
        """`gcd` in place. The greatest common divisor."""
    def ge(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >= other, element by element."""
    def ge_(self, other: Operand) -> Tensor:
        """`ge` in place. input >= other, element by element."""
    def geometric_(self, p: builtins.float, *, generator: Generator | None = None) -> Tensor:
        """Fill with the numbers of trials, each of probability `p`, up to the first success."""
    def ger(self, vec2: Tensor, *, out: Out = None) -> Tensor:
        """The matrix of all products of two vectors' elements."""
    def get_device(self) -> builtins.int:
        """The number of the tensor's GPU, or -1 on the CPU."""
    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has left here."""
    @grad.setter
    def grad(self, grad: Tensor | None) -> None:
        """Replace the gradient with one of the same size, dtype and device."""
    @property
    def grad_fn(self) -> Node | None:
        """The graph node of the operation that made this tensor; None for a leaf."""
    def greater(self, other: Operand, *, out: Out = None) -> Tensor:
        """input > other, element by element."""
    def greater_(self, other: Operand) -> Tensor:
        """`gt` in place. input > other, element by element."""
    def greater_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >= other, element by element."""
    def greater_equal_(self, other: Operand) -> Tensor:
        """`ge` in place. input >= other, element by element."""
    def gt(self, other: Operand, *, out: Out = None) -> Tensor:
        """input > other, element by element."""
    def gt_(self, other: Operand) -> Tensor:
        """`gt` in place. input > other, element by element."""
    def half(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float16."""
    def heaviside(self, values: Tensor, *, out: Out = None) -> Tensor:
        """1 where input is positive, `values` where it is zero, and 0 elsewhere."""
    def heaviside_(self, values: Tensor) -> Tensor:
        """`heaviside` in place. 1 where input is positive, `values` where it is zero, and 0 elsewhere."""
    def histc(
        self,
        bins: builtins.int = 100,
        min: builtins.float = 0,
        max: builtins.float = 0,
        *,
        out: Out = None,
    ) -> Tensor:
        """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range."""
    def histogram(
        self,
        bins: builtins.int | Tensor = 100,
        *,
        range: Sequence[builtins.float] | None = None,
        weight: Tensor | None = None,
        density: builtins.bool = False,
        out: Out = None,
    ) -> Any:
        """Counts, or sums of weights, and the edges of the bins: as given, or even over a range."""
    def hsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 1, or along a vector, where sections must be of one length."""
    def hypot(self, other: Operand, *, out: Out = None) -> Tensor:
        """The hypotenuse, sqrt(input**2 + other**2), without overflow."""
    def hypot_(self, other: Operand) -> Tensor:
        """`hypot` in place. The hypotenuse, sqrt(input**2 + other**2), without overflow."""
    def index_add(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        *,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """Add alpha times the slices of `source` at the positions in `index` along a dimension."""
    def index_add_(
        self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: Scalar = 1
    ) -> Tensor:
        """`index_add` in place. Add alpha times the slices of `source` at the positions in `index` along a dimension."""
    def index_copy(
        self, dim: builtins.int, index: Tensor, source: Tensor, *, out: Out = None
    ) -> Tensor:
        """Copy the slices of `source` to the positions in `index` along a dimension."""
    def index_copy_(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """`index_copy` in place. Copy the slices of `source` to the positions in `index` along a dimension."""
    def index_fill(
        self, dim: builtins.int, index: Tensor, value: Operand, *, out: Out = None
    ) -> Tensor:
        """Fill the slices at the positions in `index` along a dimension."""
    def index_fill_(self, dim: builtins.int, index: Tensor, value: Operand) -> Tensor:
        """`index_fill` in place. Fill the slices at the positions in `index` along a dimension."""
    def index_put(
        self,
        indices: Sequence[Tensor],
        values: Tensor,
        accumulate: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Tensor:
        """input[indices] = values; with `accumulate`, repeated indices all add."""
    def index_put_(
        self, indices: Sequence[Tensor], values: Tensor, accumulate: builtins.bool = False
    ) -> Tensor:
        """`index_put` in place. input[indices] = values; with `accumulate`, repeated indices all add."""
    def index_reduce(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
        out: Out = None,
    ) -> Tensor:
        """`index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin"."""
    def index_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """`index_reduce` in place. `index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin"."""
    def index_select(self, dim: builtins.int, index: Tensor, *, out: Out = None) -> Tensor:
        """The slices at `index` along a dimension."""
    def inner(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The dot products along the last dimensions."""
    def int(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int32."""
    def inverse(self, *, out: Out = None) -> Tensor:
        """The inverse of each matrix."""
    def is_complex(self) -> builtins.bool:
        """Always false."""
    def is_conj(self) -> builtins.bool:
        """Always false."""
    def is_contiguous(self, memory_format: MemoryFormat = ...) -> builtins.bool:
        """Whether the tensor is contiguous in the order of `memory_format`."""
    def is_floating_point(self) -> builtins.bool:
        """Whether the dtype is one of the four floats."""
    def is_inference(self) -> builtins.bool:
        """Always false."""
    @property
    def is_leaf(self) -> builtins.bool:
        """Whether no recorded operation made this tensor."""
    @property
    def is_mps(self) -> builtins.bool:
        """Always false."""
    @property
    def is_nested(self) -> builtins.bool:
        """Always false."""
    def is_nonzero(self) -> builtins.bool:
        """Whether the one element is not zero."""
    def is_pinned(self) -> builtins.bool:
        """Always false."""
    @property
    def is_quantized(self) -> builtins.bool:
        """Always false."""
    def is_same_size(self, other: Tensor) -> builtins.bool:
        """Whether the two have one shape."""
    def is_set_to(self, tensor: Tensor) -> builtins.bool:
        """Whether the two have the same storage, offset, size and strides."""
    def is_shared(self) -> builtins.bool:
        """Whether the storage is in shared memory."""
    def is_signed(self) -> builtins.bool:
        """Whether the dtype has negative values."""
    @property
    def is_sparse(self) -> builtins.bool:
        """Always false."""
    @property
    def is_xpu(self) -> builtins.bool:
        """Always false."""
    def isclose(
        self,
        other: Tensor,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> Tensor:
        """Where |input - other| <= atol + rtol * |other|."""
    def isfinite(self, *, out: Out = None) -> Tensor:
        """Where the elements are neither infinite nor NaN."""
    def isinf(self, *, out: Out = None) -> Tensor:
        """Where the elements are infinite."""
    def isnan(self, *, out: Out = None) -> Tensor:
        """Where the elements are NaN."""
    def isneginf(self, *, out: Out = None) -> Tensor:
        """Where the elements are minus infinity."""
    def isposinf(self, *, out: Out = None) -> Tensor:
        """Where the elements are plus infinity."""
    def item(self) -> Any:
        """The one element, as a Python number."""
    @property
    def itemsize(self) -> builtins.int:
        """The bytes of one element."""
    def kron(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The Kronecker product: a copy of `other` for each element of input, scaled by it."""
    def kthvalue(
        self,
        k: builtins.int,
        dim: builtins.int = -1,
        keepdim: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Any:
        """The `k`th least value along a dimension, counting from 1, and its index."""
    @property
    def layout(self) -> Layout:
        """Always `torch.strided`."""
    def lcm(self, other: Operand, *, out: Out = None) -> Tensor:
        """The least common multiple."""
    def lcm_(self, other: Operand) -> Tensor:
        """`lcm` in place. The least common multiple."""
    def ldexp(self, other: Tensor, *, out: Out = None) -> Tensor:
        """input * 2**other."""
    def ldexp_(self, other: Tensor) -> Tensor:
        """`ldexp` in place. input * 2**other."""
    def le(self, other: Operand, *, out: Out = None) -> Tensor:
        """input <= other, element by element."""
    def le_(self, other: Operand) -> Tensor:
        """`le` in place. input <= other, element by element."""
    def lerp(self, end: Tensor, weight: Operand, *, out: Out = None) -> Tensor:
        """input + weight * (end - input)."""
    def lerp_(self, end: Tensor, weight: Operand) -> Tensor:
        """`lerp` in place. input + weight * (end - input)."""
    def less(self, other: Operand, *, out: Out = None) -> Tensor:
        """input < other, element by element."""
    def less_(self, other: Operand) -> Tensor:
        """`lt` in place. input < other, element by element."""
    def less_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input <= other, element by element."""
    def less_equal_(self, other: Operand) -> Tensor:
        """`le` in place. input <= other, element by element."""
    def lgamma(self, *, out: Out = None) -> Tensor:
        """The logarithm of the gamma function's absolute value."""
    def lgamma_(self) -> Tensor:
        """`lgamma` in place. The logarithm of the gamma function's absolute value."""
    def log(self, *, out: Out = None) -> Tensor:
        """The natural logarithm."""
    def log10(self, *, out: Out = None) -> Tensor:
        """The logarithm to base 10."""
    def log10_(self) -> Tensor:
        """`log10` in place. The logarithm to base 10."""
    def log1p(self, *, out: Out = None) -> Tensor:
        """log(1 + x), exact near 0."""
    def log1p_(self) -> Tensor:
        """`log1p` in place. log(1 + x), exact near 0."""
    def log2(self, *, out: Out = None) -> Tensor:
        """The logarithm to base 2."""
    def log2_(self) -> Tensor:
        """`log2` in place. The logarithm to base 2."""
    def log_(self) -> Tensor:
        """`log` in place. The natural logarithm."""
    def log_normal_(
        self,
        mean: builtins.float = 1,
        std: builtins.float = 2,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with values whose logarithms are normally distributed."""
    def log_softmax(
        self, dim: builtins.int, dtype: DType | None = None, *, out: Out = None
    ) -> Tensor:
        """The logarithm of `softmax`, without its underflow."""
    def logaddexp(self, other: Operand, *, out: Out = None) -> Tensor:
        """log(exp(input) + exp(other)), without overflow."""
    def logaddexp2(self, other: Operand, *, out: Out = None) -> Tensor:
        """log2(2**input + 2**other), without overflow."""
    def logcumsumexp(self, dim: builtins.int, *, out: Out = None) -> Tensor:
        """log(cumsum(exp(x))) along a dimension, without overflow."""
    def logdet(self) -> Tensor:
        """The logarithm of each determinant: NaN for a negative one."""
    def logical_and(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical and, with any value but zero as true."""
    def logical_and_(self, other: Operand) -> Tensor:
        """`logical_and` in place. The logical and, with any value but zero as true."""
    def logical_not(self, *, out: Out = None) -> Tensor:
        """Where the elements are zero."""
    def logical_not_(self) -> Tensor:
        """`logical_not` in place. Where the elements are zero."""
    def logical_or(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical or, with any value but zero as true."""
    def logical_or_(self, other: Operand) -> Tensor:
        """`logical_or` in place. The logical or, with any value but zero as true."""
    def logical_xor(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical xor, with any value but zero as true."""
    def logical_xor_(self, other: Operand) -> Tensor:
        """`logical_xor` in place. The logical xor, with any value but zero as true."""
    def logit(self, eps: builtins.float | None = None, *, out: Out = None) -> Tensor:
        """log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given."""
    def logit_(self, eps: builtins.float | None = None) -> Tensor:
        """`logit` in place. log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given."""
    def logsumexp(self, dim: Dims, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """log(sum(exp(x))) along dimensions, without overflow."""
    def long(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int64."""
    def lt(self, other: Operand, *, out: Out = None) -> Tensor:
        """input < other, element by element."""
    def lt_(self, other: Operand) -> Tensor:
        """`lt` in place. input < other, element by element."""
    @property
    def mH(self) -> Tensor:
        """`mT`, since no tensor is complex."""
    @property
    def mT(self) -> Tensor:
        """The transpose of each matrix in a batch."""
    def masked_fill(self, mask: Tensor, value: Operand, *, out: Out = None) -> Tensor:
        """input, with `value` wherever the boolean mask is true."""
    def masked_fill_(self, mask: Tensor, value: Operand) -> Tensor:
        """`masked_fill` in place. input, with `value` wherever the boolean mask is true."""
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the elements of `source`, in order, where the boolean mask is true."""
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """Copy the elements of `source`, in order, to where the boolean mask is true."""
    def masked_select(self, mask: Tensor, *, out: Out = None) -> Tensor:
        """A vector of the elements where the boolean mask is true."""
    def matmul(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The matrix product. Leading dimensions are batches and broadcast; a vector may be either."""
    def matrix_exp(self) -> Tensor:
        """The exponential of each matrix, by scaling and squaring."""
    def matrix_power(self, n: builtins.int, *, out: Out = None) -> Tensor:
        """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`."""
    def max(
        self,
        dim: builtins.int | Tensor | None = None,
        keepdim: builtins.bool | None = None,
        *,
        other: Tensor | None = None,
        out: Out = None,
    ) -> Any:
        """The greatest element; along `dim`, the greatest values and their first indices; with a second tensor, the greatest of each pair. NaN propagates."""
    def maximum(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greater of each pair; NaN if either is."""
    def mean(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The mean of all elements, or along dimensions."""
    def median(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The lower median; along `dim`, also its index. NaN if there is one."""
    def min(
        self,
        dim: builtins.int | Tensor | None = None,
        keepdim: builtins.bool | None = None,
        *,
        other: Tensor | None = None,
        out: Out = None,
    ) -> Any:
        """The least element; along `dim`, the least values and their first indices; with a second tensor, the least of each pair. NaN propagates."""
    def minimum(self, other: Operand, *, out: Out = None) -> Tensor:
        """The lesser of each pair; NaN if either is."""
    def mm(self, mat2: Tensor, *, out: Out = None) -> Tensor:
        """The product of two matrices."""
    def mode(
        self, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The least of the most frequent values along a dimension, and its last index."""
    def moveaxis(self, source: Sizes, destination: Sizes) -> Tensor:
        """Move dimensions to new places; the others keep their order."""
    def movedim(self, source: Sizes, destination: Sizes) -> Tensor:
        """Move dimensions to new places; the others keep their order."""
    def msort(self, *, out: Out = None) -> Tensor:
        """The values sorted along dimension 0."""
    def mul(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * other."""
    def mul_(self, other: Operand) -> Tensor:
        """`mul` in place. input * other."""
    def multinomial(
        self,
        num_samples: builtins.int,
        replacement: builtins.bool = False,
        *,
        generator: Generator | None = None,
        out: Out = None,
    ) -> Tensor:
        """Indices sampled from each row, with probabilities in proportion to its weights."""
    def multiply(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * other."""
    def multiply_(self, other: Operand) -> Tensor:
        """`mul` in place. input * other."""
    def mv(self, vec: Tensor, *, out: Out = None) -> Tensor:
        """The product of a matrix and a vector."""
    def nan_to_num(
        self,
        nan: Scalar | None = 0.0,
        posinf: Scalar | None = None,
        neginf: Scalar | None = None,
        *,
        out: Out = None,
    ) -> Tensor:
        """Replace NaN and the infinities; by default with 0 and the dtype's largest values."""
    def nan_to_num_(
        self, nan: Scalar | None = 0.0, posinf: Scalar | None = None, neginf: Scalar | None = None
    ) -> Tensor:
        """`nan_to_num` in place. Replace NaN and the infinities; by default with 0 and the dtype's largest values."""
    def nanmean(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """`mean`, ignoring NaN."""
    def nanmedian(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The lower median; along `dim`, also its index. NaNs do not count."""
    def nanquantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
        out: Out = None,
    ) -> Tensor:
        """The values below which the fractions `q` lie; several `q` come first. NaNs do not count."""
    def nansum(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """`sum`, ignoring NaN."""
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """A view of `length` elements along a dimension, from `start`."""
    @property
    def nbytes(self) -> builtins.int:
        """The bytes of all elements."""
    def ndimension(self) -> builtins.int:
        """The number of dimensions."""
    def ne(self, other: Operand, *, out: Out = None) -> Tensor:
        """input != other, element by element."""
    def ne_(self, other: Operand) -> Tensor:
        """`ne` in place. input != other, element by element."""
    def neg(self, *, out: Out = None) -> Tensor:
        """Each element with its sign changed."""
    def neg_(self) -> Tensor:
        """`neg` in place. Each element with its sign changed."""
    def negative(self, *, out: Out = None) -> Tensor:
        """Each element with its sign changed."""
    def negative_(self) -> Tensor:
        """`neg` in place. Each element with its sign changed."""
    def nelement(self) -> builtins.int:
        """The number of elements."""
    def new(self, *arguments: Any, device: DeviceLike | None = None) -> Tensor:
        """A tensor of this type, from sizes, a list or nothing."""
    def new_empty(
        self,
        *sizes: Sizes,
        size: Sizes | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        requires_grad: builtins.bool = False,
        layout: Layout | None = None,
        pin_memory: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """A tensor of uninitialised memory, of this dtype and device."""
    def new_full(
        self,
        size: Sizes,
        fill_value: Scalar,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        requires_grad: builtins.bool = False,
        layout: Layout | None = None,
        pin_memory: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """A tensor with `fill_value` everywhere, of this dtype and device."""
    def new_ones(
        self,
        *sizes: Sizes,
        size: Sizes | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        requires_grad: builtins.bool = False,
        layout: Layout | None = None,
        pin_memory: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """A tensor of ones, of this dtype and device."""
    def new_tensor(
        self,
        data: Any,
        *,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        requires_grad: builtins.bool = False,
        layout: Layout | None = None,
        pin_memory: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """A copy of `data`, of this dtype and device."""
    def new_zeros(
        self,
        *sizes: Sizes,
        size: Sizes | None = None,
        dtype: DType | None = None,
        device: DeviceLike | None = None,
        requires_grad: builtins.bool = False,
        layout: Layout | None = None,
        pin_memory: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """A tensor of zeros, of this dtype and device."""
    def nextafter(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The float next to each element, in the direction of `other`."""
    def nextafter_(self, other: Tensor) -> Tensor:
        """`nextafter` in place. The float next to each element, in the direction of `other`."""
    def nonzero(self, *, as_tuple: builtins.bool = False, out: Out = None) -> Any:
        """The indices of the nonzero elements: a row each, or a vector per dimension."""
    def norm(
        self,
        p: builtins.float | str | None = "fro",
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The p-norm of all elements or along dimensions; "fro" is 2, and "nuc" is for matrices."""
    def normal_(
        self,
        mean: builtins.float = 0,
        std: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with normally distributed values."""
    def not_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input != other, element by element."""
    def not_equal_(self, other: Operand) -> Tensor:
        """`ne` in place. input != other, element by element."""
    def numel(self) -> builtins.int:
        """The number of elements."""
    def numpy(self, *, force: builtins.bool = False) -> NDArray[Any]:
        """The same memory as a NumPy array. `force` detaches, and copies from a GPU."""
    def outer(self, vec2: Tensor, *, out: Out = None) -> Tensor:
        """The matrix of all products of two vectors' elements."""
    def permute(self, *order: Sizes, dims: Sizes | None = None) -> Tensor:
        """The dimensions in another order."""
    def pin_memory(self) -> Tensor:
        """A copy. Pinning is a hint for speed, which trepl does not take."""
    def pinverse(
        self,
        rcond: Operand | None = None,
        hermitian: builtins.bool = False,
        *,
        atol: Operand | None = None,
        rtol: Operand | None = None,
        out: Out = None,
    ) -> Tensor:
        """`linalg.pinv`, but without a tolerance `rcond` is 1e-15, whatever the dtype."""
    def positive(self) -> Tensor:
        """The tensor itself."""
    def pow(self, exponent: Operand, *, out: Out = None) -> Tensor:
        """input raised to the power of exponent."""
    def pow_(self, exponent: Operand) -> Tensor:
        """`pow` in place. input raised to the power of exponent."""
    def prod(
        self,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The product of all elements, or along a dimension."""
    def put(
        self, index: Tensor, source: Tensor, accumulate: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """Write or add `source` at `index`, which indexes the flattened tensor."""
    def put_(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """`put` in place. Write or add `source` at `index`, which indexes the flattened tensor."""
    def quantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
        out: Out = None,
    ) -> Tensor:
        """The values below which the fractions `q` lie; several `q` come first. NaN if there is one."""
    def rad2deg(self, *, out: Out = None) -> Tensor:
        """Radians as degrees."""
    def rad2deg_(self) -> Tensor:
        """`rad2deg` in place. Radians as degrees."""
    def random_(
        self,
        from_: builtins.int | None = None,
        to: builtins.int | EllipsisType | None = ...,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with integers in [from_, to). A single bound is `to`; None is the greatest that fits."""
    def ravel(self) -> Tensor:
        """All the elements as a contiguous vector."""
    @property
    def real(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def reciprocal(self, *, out: Out = None) -> Tensor:
        """1 over each element."""
    def reciprocal_(self) -> Tensor:
        """`reciprocal` in place. 1 over each element."""
    def record_stream(self, stream: object) -> None:
        """A no-op: all streams share one queue, so memory is never reused too soon."""
    def register_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook` with each gradient of this tensor. A tensor that it returns is used instead."""
    def register_post_accumulate_grad_hook(
        self, hook: Callable[[Tensor], object]
    ) -> RemovableHandle:
        """Call `hook` with this leaf each time that its `.grad` has been added to."""
    def relu(self, *, out: Out = None) -> Tensor:
        """max(x, 0)."""
    def relu_(self) -> Tensor:
        """`relu` in place. max(x, 0)."""
    def remainder(self, other: Operand, *, out: Out = None) -> Tensor:
        """The remainder with the divisor's sign, as Python's `%`."""
    def remainder_(self, other: Operand) -> Tensor:
        """`remainder` in place. The remainder with the divisor's sign, as Python's `%`."""
    def renorm(
        self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float, *, out: Out = None
    ) -> Tensor:
        """Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`."""
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> Tensor:
        """`renorm` in place. Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`."""
    def repeat(self, *counts: Sizes, repeats: Sizes | None = None) -> Tensor:
        """Copies of the whole tensor side by side, so many along each dimension."""
    def repeat_interleave(
        self,
        repeats: Tensor | builtins.int | None = None,
        dim: builtins.int | None = None,
        *,
        output_size: builtins.int | None = None,
    ) -> Tensor:
        """Each slice along `dim`, or each element, so many times in a row.

        Given counts alone, it repeats their positions."""
    @property
    def requires_grad(self) -> builtins.bool:
        """Whether operations on this tensor are recorded for `backward`."""
    @requires_grad.setter
    def requires_grad(self, requires_grad: builtins.bool) -> None:
        """See `requires_grad_`."""
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Start or stop recording the operations on this leaf."""
    def reshape(self, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
        """The elements in another shape, where one size may be -1: a view if possible, else a copy."""
    def reshape_as(self, other: Tensor) -> Tensor:
        """`reshape` to the shape of `other`."""
    def resize_(self, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
        """Become contiguous in a new shape. The storage grows if it must, uninitialised."""
    def resize_as_(self, the_template: Tensor) -> Tensor:
        """`resize_` to the shape of another tensor."""
    def resolve_conj(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def resolve_neg(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def retain_grad(self) -> None:
        """Have `backward` fill `.grad` of this tensor too, though it is not a leaf."""
    @property
    def retains_grad(self) -> builtins.bool:
        """Whether `retain_grad` was called."""
    def roll(self, shifts: Sizes, dims: Dims = None) -> Tensor:
        """Shift cyclically along dimensions, or along the flattened tensor."""
    def rot90(self, k: builtins.int = 1, dims: Sequence[builtins.int] = (0, 1)) -> Tensor:
        """Turn by `k` right angles, from the first of `dims` towards the second."""
    def round(self, *, decimals: builtins.int = 0, out: Out = None) -> Tensor:
        """Each element rounded to `decimals` places; a tie goes to the even neighbour."""
    def round_(self, *, decimals: builtins.int = 0) -> Tensor:
        """`round` in place. Each element rounded to `decimals` places; a tie goes to the even neighbour."""
    def rsqrt(self, *, out: Out = None) -> Tensor:
        """1 over the square root."""
    def rsqrt_(self) -> Tensor:
        """`rsqrt` in place. 1 over the square root."""
    def scatter(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Operand | None = None,
        *,
        value: Scalar | None = None,
        reduce: str | None = None,
        out: Out = None,
    ) -> Tensor:
        """input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply"."""
    def scatter_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Operand | None = None,
        *,
        value: Scalar | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """`scatter` in place. input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply"."""
    def scatter_add(
        self, dim: builtins.int, index: Tensor, src: Tensor, *, out: Out = None
    ) -> Tensor:
        """input[i][index[i][j]] += src[i][j], for dim 1."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """`scatter_add` in place. input[i][index[i][j]] += src[i][j], for dim 1."""
    def scatter_reduce(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
        out: Out = None,
    ) -> Tensor:
        """`scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin"."""
    def scatter_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """`scatter_reduce` in place. `scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin"."""
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """The slice at `index` along a dimension, without that dimension."""
    def select_scatter(self, src: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
        """A copy with `src` in the place of `select(dim, index)`."""
    def set_(
        self,
        source: Tensor | UntypedStorage | None = None,
        storage_offset: builtins.int = 0,
        size: Sizes | None = None,
        stride: Sizes | None = None,
    ) -> Tensor:
        """Point at the memory of a tensor or a storage, whole or in the given layout; or at none."""
    def sgn(self, *, out: Out = None) -> Tensor:
        """-1, 0 or 1 by each element's sign; 0 for NaN."""
    def sgn_(self) -> Tensor:
        """`sign` in place. -1, 0 or 1 by each element's sign; 0 for NaN."""
    def share_memory_(self) -> Tensor:
        """Move the storage to shared memory, so that child processes' writes reach this one."""
    def short(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int16."""
    def sigmoid(self, *, out: Out = None) -> Tensor:
        """The logistic function, 1 / (1 + exp(-x))."""
    def sigmoid_(self) -> Tensor:
        """`sigmoid` in place. The logistic function, 1 / (1 + exp(-x))."""
    def sign(self, *, out: Out = None) -> Tensor:
        """-1, 0 or 1 by each element's sign; 0 for NaN."""
    def sign_(self) -> Tensor:
        """`sign` in place. -1, 0 or 1 by each element's sign; 0 for NaN."""
    def signbit(self, *, out: Out = None) -> Tensor:
        """Where the sign bit is set, as it is for -0.0."""
    def sin(self, *, out: Out = None) -> Tensor:
        """The sine."""
    def sin_(self) -> Tensor:
        """`sin` in place. The sine."""
    def sinc(self, *, out: Out = None) -> Tensor:
        """sin(pi x) / (pi x), and 1 at 0."""
    def sinc_(self) -> Tensor:
        """`sinc` in place. sin(pi x) / (pi x), and 1 at 0."""
    def sinh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic sine."""
    def sinh_(self) -> Tensor:
        """`sinh` in place. The hyperbolic sine."""
    def size(self, dim: builtins.int | None = None) -> Any:
        """The shape, or the size along one dimension."""
    def slice_scatter(
        self,
        src: Tensor,
        dim: builtins.int = 0,
        start: builtins.int | None = None,
        end: builtins.int | None = None,
        step: builtins.int = 1,
        *,
        out: Out = None,
    ) -> Tensor:
        """A copy with `src` in the place of a slice along one dimension."""
    def slogdet(self, *, out: Out = None) -> Any:
        """The sign of each determinant, and the logarithm of its magnitude."""
    def softmax(self, dim: builtins.int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
        """exp(x) over its sum along a dimension."""
    def sort(
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        stable: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Any:
        """The sorted values along a dimension, and their indices. It is always stable."""
    def split(self, split_size_or_sections: Sizes, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views along a dimension: of one length, with a shorter last one, or of the listed lengths."""
    def split_with_sizes(
        self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Views of the given lengths along a dimension."""
    def sqrt(self, *, out: Out = None) -> Tensor:
        """The square root."""
    def sqrt_(self) -> Tensor:
        """`sqrt` in place. The square root."""
    def square(self, *, out: Out = None) -> Tensor:
        """Each element times itself."""
    def square_(self) -> Tensor:
        """`square` in place. Each element times itself."""
    def squeeze(self, *dims: Dims, dim: Dims = None) -> Tensor:
        """Drop the dimensions of size 1: all of them, or those among `dim`."""
    def squeeze_(self, *dims: Dims, dim: Dims = None) -> Tensor:
        """`squeeze` in place. Drop the dimensions of size 1: all of them, or those among `dim`."""
    def std(
        self,
        dim: Dims = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
        out: Out = None,
    ) -> Any:
        """The standard deviation. The divisor is the count minus `correction`, which is 1 by default."""
    def storage_offset(self) -> builtins.int:
        """Where the first element is in the storage, in elements."""
    def stride(self, dim: builtins.int | None = None) -> Any:
        """The steps between neighbours in storage, in elements, or that of one dimension."""
    def sub(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input - alpha * other."""
    def sub_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`sub` in place. input - alpha * other."""
    def subtract(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input - alpha * other."""
    def subtract_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`sub` in place. input - alpha * other."""
    def sum(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The sum of all elements, or along dimensions."""
    def sum_to_size(self, *size: Sizes) -> Tensor:
        """Sum away the dimensions along which `size` would broadcast to this tensor."""
    def svd(
        self, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: Out = None
    ) -> Any:
        """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`."""
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def swapaxes_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions."""
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def swapdims_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions."""
    def t(self) -> Tensor:
        """The transpose of a matrix; a vector or a scalar as it is."""
    def t_(self) -> Tensor:
        """`t` in place. The transpose of a matrix; a vector or a scalar as it is."""
    def take(self, index: Tensor, *, out: Out = None) -> Tensor:
        """The elements at `index`, which indexes the flattened tensor."""
    def take_along_dim(
        self, indices: Tensor, dim: builtins.int | None = None, *, out: Out = None
    ) -> Tensor:
        """`gather`, with the two broadcast against each other outside `dim`."""
    def tan(self, *, out: Out = None) -> Tensor:
        """The tangent."""
    def tan_(self) -> Tensor:
        """`tan` in place. The tangent."""
    def tanh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic tangent."""
    def tanh_(self) -> Tensor:
        """`tanh` in place. The hyperbolic tangent."""
    def tensor_split(
        self, indices_or_sections: Sizes | Tensor, dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """That many views of nearly one length, or the views between the listed positions."""
    def tile(self, *counts: Sizes, dims: Sizes | None = None) -> Tensor:
        """`repeat`, with a count of 1 for the leading dimensions that get none."""
    def to(
        self,
        *targets: Any,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        """The tensor on a device, in a dtype, or like another tensor; itself if it is so already."""
    def to_dense(self) -> Tensor:
        """Itself: no tensor is sparse."""
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def topk(
        self,
        k: builtins.int,
        dim: builtins.int = -1,
        largest: builtins.bool = True,
        sorted: builtins.bool = True,
        *,
        out: Out = None,
    ) -> Any:
        """The `k` greatest or least values along a dimension, in order, and their indices."""
    def trace(self) -> Tensor:
        """The sum of a matrix's diagonal."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions."""
    def tril(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """Each matrix with zeros above a diagonal."""
    def tril_(self, diagonal: builtins.int = 0) -> Tensor:
        """`tril` in place. Each matrix with zeros above a diagonal."""
    def triu(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """Each matrix with zeros below a diagonal."""
    def triu_(self, diagonal: builtins.int = 0) -> Tensor:
        """`triu` in place. Each matrix with zeros below a diagonal."""
    def true_divide(self, other: Operand, *, out: Out = None) -> Tensor:
        """input / other, as floats."""
    def true_divide_(self, other: Operand) -> Tensor:
        """`true_divide` in place. input / other, as floats."""
    def trunc(self, *, out: Out = None) -> Tensor:
        """Each element rounded towards zero."""
    def trunc_(self) -> Tensor:
        """`trunc` in place. Each element rounded towards zero."""
    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """The name of the tensor's type; or, given a type, its name or a dtype, the tensor as that."""
    def type_as(self, other: Tensor) -> Tensor:
        """The tensor with the dtype and device of `other`."""
    def unbind(self, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Every slice along a dimension, as views."""
    def unflatten(self, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """Split one dimension into several, of which one may be -1."""
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """Every `step`th window of `size` along a dimension; a new last dimension runs through each."""
    def uniform_(
        self,
        from_: builtins.float = 0,
        to: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with samples from the uniform distribution on [from_, to)."""
    def unique(
        self,
        sorted: builtins.bool = True,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The sorted distinct elements, or slices along `dim`; on request, the inverse and counts."""
    def unique_consecutive(
        self,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """`unique`, but only neighbours are merged."""
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """Insert a dimension of size 1."""
    def unsqueeze_(self, dim: builtins.int) -> Tensor:
        """`unsqueeze` in place. Insert a dimension of size 1."""
    def untyped_storage(self) -> UntypedStorage:
        """The bytes under this tensor and all its views."""
    def var(
        self,
        dim: Dims = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
        out: Out = None,
    ) -> Any:
        """The variance. The divisor is the count minus `correction`, which is 1 by default."""
    def vdot(self, tensor: Tensor, *, out: Out = None) -> Tensor:
        """The dot product of two vectors."""
    def view(
        self, *shape: Sizes | DType, size: Sizes | None = None, dtype: DType | None = None
    ) -> Tensor:
        """The same memory in another shape, where one size may be -1; or its bits as another dtype."""
    def view_as(self, other: Tensor) -> Tensor:
        """`view` in the shape of `other`."""
    def vsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 0, where sections must be of one length."""
    def where(self, condition: Tensor, other: Operand) -> Tensor:
        """This tensor where the condition holds, else `other`."""
    def xlogy(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * log(other), and 0 where input is 0."""
    def xlogy_(self, other: Operand) -> Tensor:
        """`xlogy` in place. input * log(other), and 0 where input is 0."""
    def zero_(self) -> Tensor:
        """Set every element to zero."""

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
        """The absolute value of each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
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
        """Each element with its sign changed.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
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
        """The absolute value of each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def abs_(self) -> Tensor:
        """`abs` in place. The absolute value of each element."""
    def absolute(self, *, out: Out = None) -> Tensor:
        """The absolute value of each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def absolute_(self) -> Tensor:
        """`abs` in place. The absolute value of each element."""
    def acos(self, *, out: Out = None) -> Tensor:
        """The arccosine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def acos_(self) -> Tensor:
        """`acos` in place. The arccosine."""
    def acosh(self, *, out: Out = None) -> Tensor:
        """cosh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def acosh_(self) -> Tensor:
        """`acosh` in place. cosh's inverse."""
    def add(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input + alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def add_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`add` in place. input + alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.

        Shape:
            result: the shape to which the operands broadcast."""
    def addbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        *,
        beta: Scalar = 1,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """beta * input + alpha * the sum of the matrices of bmm(batch1, batch2).

        Args:
            batch1, batch2: (B, n, k) and (B, k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
    def addbmm_(
        self, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`addbmm` in place. beta * input + alpha * the sum of the matrices of bmm(batch1, batch2).

        Args:
            batch1, batch2: (B, n, k) and (B, k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.

        Shape:
            result: (n, m)."""
    def addcdiv(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
    ) -> Tensor:
        """input + value * tensor1 / tensor2.

        Args:
            tensor1, tensor2: tensors that broadcast against each other and the input.
            value: a number that scales their product or quotient.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
        """`addcdiv` in place. input + value * tensor1 / tensor2.

        Args:
            tensor1, tensor2: tensors that broadcast against each other and the input.
            value: a number that scales their product or quotient.

        Shape:
            result: the shape to which the operands broadcast."""
    def addcmul(
        self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1, out: Out = None
    ) -> Tensor:
        """input + value * tensor1 * tensor2.

        Args:
            tensor1, tensor2: tensors that broadcast against each other and the input.
            value: a number that scales their product or quotient.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
        """`addcmul` in place. input + value * tensor1 * tensor2.

        Args:
            tensor1, tensor2: tensors that broadcast against each other and the input.
            value: a number that scales their product or quotient.

        Shape:
            result: the shape to which the operands broadcast."""
    def addmm(
        self, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * (mat1 @ mat2).

        Args:
            mat1, mat2: (n, k) and (k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
    def addmm_(self, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addmm` in place. beta * input + alpha * (mat1 @ mat2).

        Args:
            mat1, mat2: (n, k) and (k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.

        Shape:
            result: (n, m)."""
    def addmv(
        self, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * (mat @ vec).

        Args:
            mat, vec: (n, k) and (k,).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n,)."""
    def addmv_(self, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addmv` in place. beta * input + alpha * (mat @ vec).

        Args:
            mat, vec: (n, k) and (k,).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.

        Shape:
            result: (n,)."""
    def addr(
        self, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1, out: Out = None
    ) -> Tensor:
        """beta * input + alpha * outer(vec1, vec2).

        Args:
            vec1, vec2: (n,) and (m,).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
    def addr_(self, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1) -> Tensor:
        """`addr` in place. beta * input + alpha * outer(vec1, vec2).

        Args:
            vec1, vec2: (n,) and (m,).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.

        Shape:
            result: (n, m)."""
    def adjoint(self) -> Tensor:
        """`mT`, since no tensor is complex."""
    def all(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """Whether no element is zero.

        Args:
            dim: the dimension to reduce, or a tuple of them; None reduces all.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def allclose(
        self,
        other: Tensor,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere.

        Args:
            other: the reference, of the same dtype. The test is not symmetric.
            rtol: the tolerance as a share of |other|.
            atol: the absolute tolerance, which decides near 0.
            equal_nan: count two NaNs as close."""
    def amax(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The greatest values along dimensions.

        Args:
            dim: the dimension to reduce, or a tuple of them; None reduces all.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def amin(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The least values along dimensions.

        Args:
            dim: the dimension to reduce, or a tuple of them; None reduces all.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def aminmax(
        self, *, dim: builtins.int | None = None, keepdim: builtins.bool = False, out: Out = None
    ) -> Any:
        """The least and the greatest values.

        Args:
            dim: the one dimension to reduce; None takes all the elements as a vector.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def any(self, dim: Dims = None, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """Whether some element is not zero.

        Args:
            dim: the dimension to reduce, or a tuple of them; None reduces all.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def apply_(self, callable: Callable[[Any], Any]) -> Tensor:
        """Replace each element by what a Python function gives for it.

        Args:
            callable: a function from a number to a number. It is slow, and autograd
                does not see it.

        Shape:
            result: input's shape."""
    def arccos(self, *, out: Out = None) -> Tensor:
        """The arccosine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arccos_(self) -> Tensor:
        """`acos` in place. The arccosine."""
    def arccosh(self, *, out: Out = None) -> Tensor:
        """cosh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arccosh_(self) -> Tensor:
        """`acosh` in place. cosh's inverse."""
    def arcsin(self, *, out: Out = None) -> Tensor:
        """The arcsine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arcsin_(self) -> Tensor:
        """`asin` in place. The arcsine."""
    def arcsinh(self, *, out: Out = None) -> Tensor:
        """sinh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arcsinh_(self) -> Tensor:
        """`asinh` in place. sinh's inverse."""
    def arctan(self, *, out: Out = None) -> Tensor:
        """The arctangent.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arctan2(self, other: Operand, *, out: Out = None) -> Tensor:
        """The angle of the point (other, input), in radians.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arctan2_(self, other: Operand) -> Tensor:
        """`atan2` in place. The angle of the point (other, input), in radians.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def arctan_(self) -> Tensor:
        """`atan` in place. The arctangent."""
    def arctanh(self, *, out: Out = None) -> Tensor:
        """tanh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def arctanh_(self) -> Tensor:
        """`atanh` in place. tanh's inverse."""
    def argmax(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """The first index of the greatest value: along `dim`, or else flattened.

        Args:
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
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """The first index of the least value: along `dim`, or else flattened.

        Args:
            dim: the one dimension to reduce; None takes all the elements as a vector.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def argsort(
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        stable: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Tensor:
        """The indices that sort along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            descending: put the greatest first. NaN counts as greater than any number.
            stable: accepted; equal elements always keep their order.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape. Indices are int64 positions along `dim`."""
    def argwhere(self) -> Tensor:
        """The indices of the nonzero elements, a row each."""
    def as_strided(
        self, size: Sizes, stride: Sizes, storage_offset: builtins.int | None = None
    ) -> Tensor:
        """A view of the tensor's storage with any size, strides and offset.

        Args:
            size: the view's shape. The view must stay within the storage.
            stride: for each dimension, the step between neighbours in storage, in
                elements.
            storage_offset: its first element's place in the storage; by default the
                input's.

        Shape:
            result: `size`."""
    def as_strided_(
        self, size: Sizes, stride: Sizes, storage_offset: builtins.int | None = None
    ) -> Tensor:
        """`as_strided` in place. A view of the tensor's storage with any size, strides and offset.

        Args:
            size: the view's shape. The view must stay within the storage.
            stride: for each dimension, the step between neighbours in storage, in
                elements.
            storage_offset: its first element's place in the storage; by default the
                input's.

        Shape:
            result: `size`."""
    def as_subclass(self, cls: type[Any]) -> Any:
        """A view of class `cls`, in the same graph. No constructor runs.

        Args:
            cls: a subclass of `Tensor`.

        Shape:
            result: input's shape."""
    def asin(self, *, out: Out = None) -> Tensor:
        """The arcsine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def asin_(self) -> Tensor:
        """`asin` in place. The arcsine."""
    def asinh(self, *, out: Out = None) -> Tensor:
        """sinh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def asinh_(self) -> Tensor:
        """`asinh` in place. sinh's inverse."""
    def atan(self, *, out: Out = None) -> Tensor:
        """The arctangent.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def atan2(self, other: Operand, *, out: Out = None) -> Tensor:
        """The angle of the point (other, input), in radians.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def atan2_(self, other: Operand) -> Tensor:
        """`atan2` in place. The angle of the point (other, input), in radians.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def atan_(self) -> Tensor:
        """`atan` in place. The arctangent."""
    def atanh(self, *, out: Out = None) -> Tensor:
        """tanh's inverse.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def atanh_(self) -> Tensor:
        """`atanh` in place. tanh's inverse."""
    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Accumulate this tensor's gradient into `.grad` of the leaves, or of `inputs` alone.

        Gradients add up over calls, so clear them between steps, as
        `optimizer.zero_grad()` does.

        Args:
            gradient: the gradient of the loss at this tensor, in its shape. It may be
                left out only for a single element.
            retain_graph: keep what the graph has saved, for another pass. By default it
                follows `create_graph`.
            create_graph: record this pass too, for higher derivatives.
            inputs: the only tensors whose `.grad` is to change.

        Example:
            > x = torch.tensor([1., 2.], requires_grad=True)
            > (x * x).sum().backward()
            > x.grad.tolist()
            [2.0, 4.0]"""
    def baddbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        *,
        beta: Scalar = 1,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """beta * input + alpha * bmm(batch1, batch2).

        Args:
            batch1, batch2: (B, n, k) and (B, k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (B, n, m)."""
    def baddbmm_(
        self, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`baddbmm` in place. beta * input + alpha * bmm(batch1, batch2).

        Args:
            batch1, batch2: (B, n, k) and (B, k, m).
            beta: multiplies input. With 0, input is ignored, even its NaNs.
            alpha: multiplies the product.

        Shape:
            result: (B, n, m)."""
    def bernoulli(
        self,
        p: builtins.float | None = None,
        *,
        generator: Generator | None = None,
        out: Out = None,
    ) -> Tensor:
        """Ones and zeros, with the probabilities in input, or with `p` in input's shape.

        Args:
            p: the probability of a 1.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def bernoulli_(self, p: Operand = 0.5, *, generator: Generator | None = None) -> Tensor:
        """Fill with ones, each with probability `p`, and zeros.

        Args:
            p: the probability of a 1.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def bfloat16(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.bfloat16.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def bincount(self, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each non-negative integer occurs, or the sum of its weights.

        Args:
            weights: a vector as long, to sum instead of counting.
            minlength: the least length of the result.

        Shape:
            result: (max(input.max() + 1, minlength),)."""
    def bitwise_and(self, other: Operand, *, out: Out = None) -> Tensor:
        """The and of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_and_(self, other: Operand) -> Tensor:
        """`bitwise_and` in place. The and of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def bitwise_left_shift(self, other: Operand, *, out: Out = None) -> Tensor:
        """input << other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_left_shift_(self, other: Operand) -> Tensor:
        """`bitwise_left_shift` in place. input << other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def bitwise_not(self, *, out: Out = None) -> Tensor:
        """Each element with its bits flipped; `not` for booleans.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_not_(self) -> Tensor:
        """`bitwise_not` in place. Each element with its bits flipped; `not` for booleans."""
    def bitwise_or(self, other: Operand, *, out: Out = None) -> Tensor:
        """The or of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_or_(self, other: Operand) -> Tensor:
        """`bitwise_or` in place. The or of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def bitwise_right_shift(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >> other, keeping the sign.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_right_shift_(self, other: Operand) -> Tensor:
        """`bitwise_right_shift` in place. input >> other, keeping the sign.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def bitwise_xor(self, other: Operand, *, out: Out = None) -> Tensor:
        """The xor of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def bitwise_xor_(self, other: Operand) -> Tensor:
        """`bitwise_xor` in place. The xor of each pair of bits.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def bmm(self, mat2: Tensor, *, out: Out = None) -> Tensor:
        """The products of two equally long batches of matrices.

        Args:
            mat2: (B, k, m). Unlike `matmul`, it does not broadcast.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (B, n, m)."""
    def bool(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.bool.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def broadcast_to(self, size: Sizes) -> Tensor:
        """`expand` to a shape.

        Args:
            size: the new shape. Only sizes of 1 can grow, and new dimensions come
                first.

        Shape:
            result: a view of that shape, whose repeated elements share memory."""
    def byte(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.uint8.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def cauchy_(
        self,
        median: builtins.float = 0,
        sigma: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with values from the Cauchy distribution.

        Args:
            median: the centre of the distribution.
            sigma: half its width at half its height.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def ceil(self, *, out: Out = None) -> Tensor:
        """Each element rounded up.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def ceil_(self) -> Tensor:
        """`ceil` in place. Each element rounded up."""
    def char(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int8.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def cholesky_inverse(self, upper: builtins.bool = False, *, out: Out = None) -> Tensor:
        """The inverse of each matrix, given its Cholesky factor.

        Args:
            upper: the factor is the upper triangle U, with A = U.mT @ U, and not the
                lower.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def cholesky_solve(
        self, input2: Tensor, upper: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """X with A @ X = input, given A's Cholesky factor as `input2`.

        Args:
            input2: the factor, (..., n, n).
            upper: the factor is the upper triangle U, with A = U.mT @ U, and not the
                lower.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (..., n, k)."""
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """At most `chunks` views of one length, with a shorter last one.

        Args:
            chunks: how many at most. Each has ceil(size / chunks), so there may be
                fewer: `tensor_split` gives an exact count.
            dim: the dimension to work along. Negative ones count from the last.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def clamp(
        self, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
    ) -> Tensor:
        """Each element limited to [min, max]. NaN propagates.

        Either bound may be left out. Where min is above max, the result is max.

        Args:
            min: the lower bound: a number or a tensor.
            max: the upper bound: a number or a tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast.

        Example:
            > torch.tensor([-5, 2, 9]).clamp(0, 6).tolist()
            [0, 2, 6]"""
    def clamp_(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`clamp` in place. Each element limited to [min, max]. NaN propagates.

        Either bound may be left out. Where min is above max, the result is max.

        Args:
            min: the lower bound: a number or a tensor.
            max: the upper bound: a number or a tensor.

        Shape:
            result: the shape to which the operands broadcast."""
    def clamp_max(self, max: Operand, *, out: Out = None) -> Tensor:
        """Each element, lowered to `max` if it is above.

        Args:
            max: the upper bound: a number or a tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def clamp_max_(self, max: Operand) -> Tensor:
        """`clamp_max` in place. Each element, lowered to `max` if it is above.

        Args:
            max: the upper bound: a number or a tensor.

        Shape:
            result: the shape to which the operands broadcast."""
    def clamp_min(self, min: Operand, *, out: Out = None) -> Tensor:
        """Each element, raised to `min` if it is below.

        Args:
            min: the lower bound: a number or a tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def clamp_min_(self, min: Operand) -> Tensor:
        """`clamp_min` in place. Each element, raised to `min` if it is below.

        Args:
            min: the lower bound: a number or a tensor.

        Shape:
            result: the shape to which the operands broadcast."""
    def clip(
        self, min: Operand | None = None, max: Operand | None = None, *, out: Out = None
    ) -> Tensor:
        """Each element limited to [min, max]. NaN propagates.

        Either bound may be left out. Where min is above max, the result is max.

        Args:
            min: the lower bound: a number or a tensor.
            max: the upper bound: a number or a tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast.

        Example:
            > torch.tensor([-5, 2, 9]).clamp(0, 6).tolist()
            [0, 2, 6]"""
    def clip_(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        """`clamp` in place. Each element limited to [min, max]. NaN propagates.

        Either bound may be left out. Where min is above max, the result is max.

        Args:
            min: the lower bound: a number or a tensor.
            max: the upper bound: a number or a tensor.

        Shape:
            result: the shape to which the operands broadcast."""
    def clone(self, *, memory_format: MemoryFormat | None = None) -> Tensor:
        """A copy, through which gradients flow.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def conj(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def contiguous(self, memory_format: MemoryFormat = ...) -> Tensor:
        """The tensor itself if it is contiguous, else a contiguous copy.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def copy_(self, src: Operand, non_blocking: builtins.bool = False) -> Tensor:
        """Overwrite with `src`, which may have any dtype and device, and broadcasts.

        Args:
            src: the values. Floats lose their fractions in a tensor of integers.
            non_blocking: accepted, with no effect.

        Shape:
            result: input's shape."""
    def copysign(self, other: Operand, *, out: Out = None) -> Tensor:
        """The magnitudes of input with the signs of other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def copysign_(self, other: Operand) -> Tensor:
        """`copysign` in place. The magnitudes of input with the signs of other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def corrcoef(self) -> Tensor:
        """The matrix of the rows' correlation coefficients."""
    def cos(self, *, out: Out = None) -> Tensor:
        """The cosine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def cos_(self) -> Tensor:
        """`cos` in place. The cosine."""
    def cosh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic cosine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def cosh_(self) -> Tensor:
        """`cosh` in place. The hyperbolic cosine."""
    def count_nonzero(self, dim: Dims = None) -> Tensor:
        """How many elements are not zero.

        Args:
            dim: the dimension to reduce, or a tuple of them; None reduces all.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def cov(
        self,
        *,
        correction: builtins.int = 1,
        fweights: Tensor | None = None,
        aweights: Tensor | None = None,
    ) -> Tensor:
        """The covariance matrix of the rows. Columns may have frequencies and analytic weights.

        Args:
            correction: subtracted from the count in the divisor. 1 estimates from a
                sample; 0 is NumPy's default for `var` and `std`.
            fweights: how often each observation occurred, as integers.
            aweights: how much each observation counts, as floats.

        Shape:
            result: (variables, variables); () for a single one."""
    def cpu(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor in the host's memory.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def cross(self, other: Tensor, dim: builtins.int | None = None, *, out: Out = None) -> Tensor:
        """The cross products of the 3-vectors along `dim`: by default, the first of size 3.

        Args:
            other: vectors like input's; the other dimensions broadcast.
            dim: a dimension of size 3. Give it: the default picks the batch when that
                has 3 samples.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def cuda(
        self,
        device: DeviceLike | None = None,
        non_blocking: builtins.bool = False,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        """The tensor on a GPU, with its dtype kept.

        Args:
            device: where the result is to be. The tensor itself does not move: keep the
                result.
            non_blocking: accepted, with no effect.
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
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
        """The greatest value so far along a dimension, and its last index.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def cummin(self, dim: builtins.int, *, out: Out = None) -> Any:
        """The least value so far along a dimension, and its last index.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def cumprod(self, dim: builtins.int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
        """The running product along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            dtype: the input is cast to this first. By default integers and bools give
                int64.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def cumprod_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """`cumprod` in place. The running product along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            dtype: the input is cast to this first. By default integers and bools give
                int64.

        Shape:
            result: input's shape."""
    def cumsum(self, dim: builtins.int, *, dtype: DType | None = None, out: Out = None) -> Tensor:
        """The running sum along a dimension.

        Args:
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
    def cumsum_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """`cumsum` in place. The running sum along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            dtype: the input is cast to this first. By default integers and bools give
                int64.

        Shape:
            result: input's shape."""
    @property
    def data(self) -> Tensor:
        """The same memory, outside autograd."""
    @data.setter
    def data(self, data: Tensor) -> None:
        """Point the tensor at other memory, outside autograd."""
    def data_ptr(self) -> builtins.int:
        """The address of the first element on its device; 0 if there is none."""
    def deg2rad(self, *, out: Out = None) -> Tensor:
        """Degrees as radians.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def deg2rad_(self) -> Tensor:
        """`deg2rad` in place. Degrees as radians."""
    def det(self, *, out: Out = None) -> Tensor:
        """The determinant of each matrix.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (...), a number for each matrix."""
    def detach(self) -> Tensor:
        """The same memory, outside autograd."""
    def detach_(self) -> Tensor:
        """Leave the graph and become a leaf."""
    def diag(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """A vector as a diagonal matrix, or a copy of a matrix's diagonal.

        Args:
            diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n + |diagonal|, n + |diagonal|) for a vector of n; a vector for a
                matrix."""
    def diag_embed(
        self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
    ) -> Tensor:
        """Square matrices of zeros, each with one of the input's last rows on a diagonal.

        Args:
            offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.
            dim1, dim2: the dimensions of the matrices' rows and columns.

        Shape:
            input: (..., n).
            result: (..., n + |offset|, n + |offset|), with the default dimensions."""
    def diagflat(self, offset: builtins.int = 0) -> Tensor:
        """A matrix of zeros with all the elements on a diagonal.

        Args:
            offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.

        Shape:
            result: a square of side input.numel() + |offset|."""
    def diagonal(
        self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """The diagonal of two dimensions, as a new last one. A positive offset is above the main.

        Args:
            offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.
            dim1, dim2: the dimensions of the matrices' rows and columns.

        Shape:
            result: a view without `dim1` and `dim2`, and with the diagonal's length
                last."""
    def diagonal_scatter(
        self, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """A copy with `src` in the place of a `diagonal`.

        Args:
            src: the new values, in the shape of the part that they replace.
            offset: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.
            dim1, dim2: the dimensions of the matrices' rows and columns.

        Shape:
            result: input's shape."""
    def diff(
        self,
        n: builtins.int = 1,
        dim: builtins.int = -1,
        prepend: Tensor | None = None,
        append: Tensor | None = None,
        *,
        out: Out = None,
    ) -> Tensor:
        """The differences of neighbours along a dimension, taken `n` times.

        Args:
            n: how many times to take differences.
            dim: the dimension to work along. Negative ones count from the last.
            prepend, append: tensors that are first joined on along `dim`, before and
                after.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the joined shape, but `n` shorter along `dim`."""
    def digamma(self, *, out: Out = None) -> Tensor:
        """The derivative of `lgamma`.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def digamma_(self) -> Tensor:
        """`digamma` in place. The derivative of `lgamma`."""
    def dim(self) -> builtins.int:
        """The number of dimensions."""
    def dist(self, other: Tensor, p: builtins.float = 2) -> Tensor:
        """The p-norm of input - other.

        Args:
            other: a tensor that broadcasts against the input.
            p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
                greatest.

        Shape:
            result: ()."""
    def div(self, other: Operand, *, rounding_mode: str | None = None, out: Out = None) -> Tensor:
        """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            rounding_mode: None gives floats, even of integers. "floor" rounds down, as
                `//` does, and "trunc" towards 0, as C does.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def div_(self, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
        """`div` in place. input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            rounding_mode: None gives floats, even of integers. "floor" rounds down, as
                `//` does, and "trunc" towards 0, as C does.

        Shape:
            result: the shape to which the operands broadcast."""
    def divide(
        self, other: Operand, *, rounding_mode: str | None = None, out: Out = None
    ) -> Tensor:
        """input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            rounding_mode: None gives floats, even of integers. "floor" rounds down, as
                `//` does, and "trunc" towards 0, as C does.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def divide_(self, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
        """`div` in place. input / other, or with `rounding_mode` "floor" or "trunc" the rounded quotient.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            rounding_mode: None gives floats, even of integers. "floor" rounds down, as
                `//` does, and "trunc" towards 0, as C does.

        Shape:
            result: the shape to which the operands broadcast."""
    def dot(self, tensor: Tensor, *, out: Out = None) -> Tensor:
        """The dot product of two vectors.

        Args:
            tensor: a vector of the same length and dtype.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: ()."""
    def double(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float64.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def dsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 2, where sections must be of one length.

        Args:
            indices_or_sections: the number of pieces, or a list of the positions at
                which to cut.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def element_size(self) -> builtins.int:
        """The bytes of one element."""
    def eq(self, other: Operand, *, out: Out = None) -> Tensor:
        """input == other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def eq_(self, other: Operand) -> Tensor:
        """`eq` in place. input == other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def equal(self, other: Tensor) -> builtins.bool:
        """Whether the two have the same size and values.

        Args:
            other: the second tensor."""
    def erf(self, *, out: Out = None) -> Tensor:
        """The error function.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def erf_(self) -> Tensor:
        """`erf` in place. The error function."""
    def erfc(self, *, out: Out = None) -> Tensor:
        """1 - erf(x), exact for large x.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def erfc_(self) -> Tensor:
        """`erfc` in place. 1 - erf(x), exact for large x."""
    def erfinv(self, *, out: Out = None) -> Tensor:
        """The inverse of `erf`.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def erfinv_(self) -> Tensor:
        """`erfinv` in place. The inverse of `erf`."""
    def exp(self, *, out: Out = None) -> Tensor:
        """e to the power of each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def exp2(self, *, out: Out = None) -> Tensor:
        """2 to the power of each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def exp2_(self) -> Tensor:
        """`exp2` in place. 2 to the power of each element."""
    def exp_(self) -> Tensor:
        """`exp` in place. e to the power of each element."""
    def expand(self, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
        """Repeat dimensions of size 1 and add leading ones, without copying. -1 keeps a size.

        Args:
            *sizes, size: the new shape, as separate numbers or as one sequence. Only
                sizes of 1 can grow.

        Shape:
            result: a view of that shape, whose repeated elements share memory.

        Example:
            > torch.tensor([[1], [2]]).expand(-1, 3).tolist()
            [[1, 1, 1], [2, 2, 2]]"""
    def expand_as(self, other: Tensor) -> Tensor:
        """`expand` to the shape of `other`.

        Args:
            other: the second tensor."""
    def expm1(self, *, out: Out = None) -> Tensor:
        """exp(x) - 1, exact near 0.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def expm1_(self) -> Tensor:
        """`expm1` in place. exp(x) - 1, exact near 0."""
    def exponential_(
        self, lambd: builtins.float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        """Fill with exponentially distributed values, of rate `lambd`.

        Args:
            lambd: the rate; the mean is 1 / lambd.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def fill_(self, value: Operand) -> Tensor:
        """Set every element to a number, or to the element of a 0-d tensor.

        Args:
            value: a number or a 0-d tensor, which is cast to the tensor's dtype.

        Shape:
            result: input's shape."""
    def fill_diagonal_(self, fill_value: builtins.float, wrap: builtins.bool = False) -> Tensor:
        """Set the elements whose indices are all equal. With `wrap`, a tall matrix has several.

        Args:
            fill_value: the number to store.
            wrap: start the diagonal again after each square of a tall matrix, leaving a
                row between.

        Shape:
            result: input's shape."""
    def fix(self, *, out: Out = None) -> Tensor:
        """Each element rounded towards zero.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def fix_(self) -> Tensor:
        """`trunc` in place. Each element rounded towards zero."""
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Join the dimensions from `start_dim` to `end_dim` into one.

        Args:
            start_dim, end_dim: the first and the last of the dimensions to join. By
                default the batch is joined too, unlike in `nn.Flatten`.

        Shape:
            result: input's shape, with the product of those sizes in their place."""
    def flip(self, *order: Sizes, dims: Sizes | None = None) -> Tensor:
        """A copy with the given dimensions reversed.

        Args:
            *order, dims: the dimensions to reverse, as separate numbers or as one
                sequence.

        Shape:
            result: input's shape."""
    def fliplr(self) -> Tensor:
        """A copy with dimension 1 reversed."""
    def flipud(self) -> Tensor:
        """A copy with dimension 0 reversed."""
    def float(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float32.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def float_power(self, exponent: Operand, *, out: Out = None) -> Tensor:
        """`pow`, in float64.

        Args:
            exponent: a number, or a tensor that broadcasts against the base.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def float_power_(self, exponent: Operand) -> Tensor:
        """`float_power` in place. `pow`, in float64.

        Args:
            exponent: a number, or a tensor that broadcasts against the base.

        Shape:
            result: the shape to which the operands broadcast."""
    def floor(self, *, out: Out = None) -> Tensor:
        """Each element rounded down.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def floor_(self) -> Tensor:
        """`floor` in place. Each element rounded down."""
    def floor_divide(self, other: Operand, *, out: Out = None) -> Tensor:
        """The quotient rounded down, as Python's `//`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def floor_divide_(self, other: Operand) -> Tensor:
        """`floor_divide` in place. The quotient rounded down, as Python's `//`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def fmax(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greater of each pair, ignoring NaN.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def fmin(self, other: Operand, *, out: Out = None) -> Tensor:
        """The lesser of each pair, ignoring NaN.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def fmod(self, other: Operand, *, out: Out = None) -> Tensor:
        """The remainder with the dividend's sign, as C's `fmod`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def fmod_(self, other: Operand) -> Tensor:
        """`fmod` in place. The remainder with the dividend's sign, as C's `fmod`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def frac(self, *, out: Out = None) -> Tensor:
        """The fractional part of each element, with its sign.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def frac_(self) -> Tensor:
        """`frac` in place. The fractional part of each element, with its sign."""
    def frexp(self, *, out: Out = None) -> Any:
        """Mantissas of magnitude in [0.5, 1), and the powers of 2 that make the elements of them.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def gather(
        self,
        dim: builtins.int,
        index: Tensor,
        *,
        sparse_grad: builtins.bool = False,
        out: Out = None,
    ) -> Tensor:
        """result[i][j] = input[i][index[i][j]], for dim 1.

        Args:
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
    def gcd(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greatest common divisor.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def gcd_(self, other: Operand) -> Tensor:
        """`gcd` in place. The greatest common divisor.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def ge(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def ge_(self, other: Operand) -> Tensor:
        """`ge` in place. input >= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def geometric_(self, p: builtins.float, *, generator: Generator | None = None) -> Tensor:
        """Fill with the numbers of trials, each of probability `p`, up to the first success.

        Args:
            p: the probability that a trial succeeds; the mean is 1 / p.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def ger(self, vec2: Tensor, *, out: Out = None) -> Tensor:
        """The matrix of all products of two vectors' elements.

        Args:
            vec2: a vector, (m,).
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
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
        """input > other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def greater_(self, other: Operand) -> Tensor:
        """`gt` in place. input > other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def greater_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input >= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def greater_equal_(self, other: Operand) -> Tensor:
        """`ge` in place. input >= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def gt(self, other: Operand, *, out: Out = None) -> Tensor:
        """input > other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def gt_(self, other: Operand) -> Tensor:
        """`gt` in place. input > other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def half(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.float16.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def heaviside(self, values: Tensor, *, out: Out = None) -> Tensor:
        """1 where input is positive, `values` where it is zero, and 0 elsewhere.

        Args:
            values: a tensor of the same dtype, which broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def heaviside_(self, values: Tensor) -> Tensor:
        """`heaviside` in place. 1 where input is positive, `values` where it is zero, and 0 elsewhere.

        Args:
            values: a tensor of the same dtype, which broadcasts against the input.

        Shape:
            result: the shape to which the operands broadcast."""
    def histc(
        self,
        bins: builtins.int = 100,
        min: builtins.float = 0,
        max: builtins.float = 0,
        *,
        out: Out = None,
    ) -> Tensor:
        """Counts in equal bins from `min` to `max`; if those are equal, over the data's own range.

        Args:
            bins: how many bins.
            min, max: the outer edges, both included. Elements beyond them are not
                counted.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (bins,)."""
    def histogram(
        self,
        bins: builtins.int | Tensor = 100,
        *,
        range: Sequence[builtins.float] | None = None,
        weight: Tensor | None = None,
        density: builtins.bool = False,
        out: Out = None,
    ) -> Any:
        """Counts, or sums of weights, and the edges of the bins: as given, or even over a range.

        Args:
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
    def hsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 1, or along a vector, where sections must be of one length.

        Args:
            indices_or_sections: the number of pieces, or a list of the positions at
                which to cut.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def hypot(self, other: Operand, *, out: Out = None) -> Tensor:
        """The hypotenuse, sqrt(input**2 + other**2), without overflow.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def hypot_(self, other: Operand) -> Tensor:
        """`hypot` in place. The hypotenuse, sqrt(input**2 + other**2), without overflow.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def index_add(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        *,
        alpha: Scalar = 1,
        out: Out = None,
    ) -> Tensor:
        """Add alpha times the slices of `source` at the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            source: a slice for each index: input's shape, but with len(index) along
                `dim`.
            alpha: multiplies `source`. Repeated indices all add.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def index_add_(
        self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: Scalar = 1
    ) -> Tensor:
        """`index_add` in place. Add alpha times the slices of `source` at the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            source: a slice for each index: input's shape, but with len(index) along
                `dim`.
            alpha: multiplies `source`. Repeated indices all add.

        Shape:
            result: input's shape."""
    def index_copy(
        self, dim: builtins.int, index: Tensor, source: Tensor, *, out: Out = None
    ) -> Tensor:
        """Copy the slices of `source` to the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            source: a slice for each index: input's shape, but with len(index) along
                `dim`.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def index_copy_(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """`index_copy` in place. Copy the slices of `source` to the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            source: a slice for each index: input's shape, but with len(index) along
                `dim`.

        Shape:
            result: input's shape."""
    def index_fill(
        self, dim: builtins.int, index: Tensor, value: Operand, *, out: Out = None
    ) -> Tensor:
        """Fill the slices at the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            value: a number or a 0-d tensor, which is cast to the tensor's dtype.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def index_fill_(self, dim: builtins.int, index: Tensor, value: Operand) -> Tensor:
        """`index_fill` in place. Fill the slices at the positions in `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            value: a number or a 0-d tensor, which is cast to the tensor's dtype.

        Shape:
            result: input's shape."""
    def index_put(
        self,
        indices: Sequence[Tensor],
        values: Tensor,
        accumulate: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Tensor:
        """input[indices] = values; with `accumulate`, repeated indices all add.

        Args:
            indices: a tuple of index tensors, one for each leading dimension.
            values: what to store. It broadcasts to the shape of input[indices].
            accumulate: add to what is there. Without it, do not rely on which value a
                repeated index gets.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def index_put_(
        self, indices: Sequence[Tensor], values: Tensor, accumulate: builtins.bool = False
    ) -> Tensor:
        """`index_put` in place. input[indices] = values; with `accumulate`, repeated indices all add.

        Args:
            indices: a tuple of index tensors, one for each leading dimension.
            values: what to store. It broadcasts to the shape of input[indices].
            accumulate: add to what is there. Without it, do not rely on which value a
                repeated index gets.

        Shape:
            result: input's shape."""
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
        """`index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin".

        Args:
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
    def index_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """`index_reduce` in place. `index_copy`, reducing the slices for one index by "prod", "mean", "amax" or "amin".

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            source: a slice for each index: input's shape, but with len(index) along
                `dim`.
            reduce: how the values for one position are combined.
            include_self: count the value that is already there among them. A position
                that no index names keeps its value either way.

        Shape:
            result: input's shape."""
    def index_select(self, dim: builtins.int, index: Tensor, *, out: Out = None) -> Tensor:
        """The slices at `index` along a dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: a vector of integer positions along `dim`.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape, but with len(index) along `dim`. It is a copy."""
    def inner(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The dot products along the last dimensions.

        Args:
            other: the second tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def int(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int32.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def inverse(self, *, out: Out = None) -> Tensor:
        """The inverse of each matrix.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def is_complex(self) -> builtins.bool:
        """Always false."""
    def is_conj(self) -> builtins.bool:
        """Always false."""
    def is_contiguous(self, memory_format: MemoryFormat = ...) -> builtins.bool:
        """Whether the tensor is contiguous in the order of `memory_format`.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values."""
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
        """Whether the two have one shape.

        Args:
            other: the second tensor."""
    def is_set_to(self, tensor: Tensor) -> builtins.bool:
        """Whether the two have the same storage, offset, size and strides.

        Args:
            tensor: the tensor to compare with."""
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
        """Where |input - other| <= atol + rtol * |other|.

        Args:
            other: the reference, of the same dtype. The test is not symmetric.
            rtol: the tolerance as a share of |other|.
            atol: the absolute tolerance, which decides near 0.
            equal_nan: count two NaNs as close.

        Shape:
            result: the shape to which the operands broadcast."""
    def isfinite(self, *, out: Out = None) -> Tensor:
        """Where the elements are neither infinite nor NaN.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def isinf(self, *, out: Out = None) -> Tensor:
        """Where the elements are infinite.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def isnan(self, *, out: Out = None) -> Tensor:
        """Where the elements are NaN.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def isneginf(self, *, out: Out = None) -> Tensor:
        """Where the elements are minus infinity.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def isposinf(self, *, out: Out = None) -> Tensor:
        """Where the elements are plus infinity.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def item(self) -> Any:
        """The one element, as a Python number."""
    @property
    def itemsize(self) -> builtins.int:
        """The bytes of one element."""
    def kron(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The Kronecker product: a copy of `other` for each element of input, scaled by it.

        Args:
            other: the second tensor.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def kthvalue(
        self,
        k: builtins.int,
        dim: builtins.int = -1,
        keepdim: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Any:
        """The `k`th least value along a dimension, counting from 1, and its index.

        Args:
            k: the rank: 1 is the least.
            dim: the dimension to work along. Negative ones count from the last.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    @property
    def layout(self) -> Layout:
        """Always `torch.strided`."""
    def lcm(self, other: Operand, *, out: Out = None) -> Tensor:
        """The least common multiple.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def lcm_(self, other: Operand) -> Tensor:
        """`lcm` in place. The least common multiple.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def ldexp(self, other: Tensor, *, out: Out = None) -> Tensor:
        """input * 2**other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def ldexp_(self, other: Tensor) -> Tensor:
        """`ldexp` in place. input * 2**other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def le(self, other: Operand, *, out: Out = None) -> Tensor:
        """input <= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def le_(self, other: Operand) -> Tensor:
        """`le` in place. input <= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def lerp(self, end: Tensor, weight: Operand, *, out: Out = None) -> Tensor:
        """input + weight * (end - input).

        Args:
            end: the value at a weight of 1.
            weight: a number or a tensor. Outside [0, 1] it extrapolates.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def lerp_(self, end: Tensor, weight: Operand) -> Tensor:
        """`lerp` in place. input + weight * (end - input).

        Args:
            end: the value at a weight of 1.
            weight: a number or a tensor. Outside [0, 1] it extrapolates.

        Shape:
            result: the shape to which the operands broadcast."""
    def less(self, other: Operand, *, out: Out = None) -> Tensor:
        """input < other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def less_(self, other: Operand) -> Tensor:
        """`lt` in place. input < other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def less_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input <= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def less_equal_(self, other: Operand) -> Tensor:
        """`le` in place. input <= other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def lgamma(self, *, out: Out = None) -> Tensor:
        """The logarithm of the gamma function's absolute value.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def lgamma_(self) -> Tensor:
        """`lgamma` in place. The logarithm of the gamma function's absolute value."""
    def log(self, *, out: Out = None) -> Tensor:
        """The natural logarithm.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def log10(self, *, out: Out = None) -> Tensor:
        """The logarithm to base 10.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def log10_(self) -> Tensor:
        """`log10` in place. The logarithm to base 10."""
    def log1p(self, *, out: Out = None) -> Tensor:
        """log(1 + x), exact near 0.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def log1p_(self) -> Tensor:
        """`log1p` in place. log(1 + x), exact near 0."""
    def log2(self, *, out: Out = None) -> Tensor:
        """The logarithm to base 2.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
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
        """Fill with values whose logarithms are normally distributed.

        Args:
            mean, std: those of the logarithm, not of the values.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def log_softmax(
        self, dim: builtins.int, dtype: DType | None = None, *, out: Out = None
    ) -> Tensor:
        """The logarithm of `softmax`, without its underflow.

        Args:
            dim: the dimension along which the probabilities sum to 1.
            dtype: the input is cast to this first. Integers need a floating-point one.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def logaddexp(self, other: Operand, *, out: Out = None) -> Tensor:
        """log(exp(input) + exp(other)), without overflow.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logaddexp2(self, other: Operand, *, out: Out = None) -> Tensor:
        """log2(2**input + 2**other), without overflow.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logcumsumexp(self, dim: builtins.int, *, out: Out = None) -> Tensor:
        """log(cumsum(exp(x))) along a dimension, without overflow.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def logdet(self) -> Tensor:
        """The logarithm of each determinant: NaN for a negative one."""
    def logical_and(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical and, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logical_and_(self, other: Operand) -> Tensor:
        """`logical_and` in place. The logical and, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def logical_not(self, *, out: Out = None) -> Tensor:
        """Where the elements are zero.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logical_not_(self) -> Tensor:
        """`logical_not` in place. Where the elements are zero."""
    def logical_or(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical or, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logical_or_(self, other: Operand) -> Tensor:
        """`logical_or` in place. The logical or, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def logical_xor(self, other: Operand, *, out: Out = None) -> Tensor:
        """The logical xor, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def logical_xor_(self, other: Operand) -> Tensor:
        """`logical_xor` in place. The logical xor, with any value but zero as true.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def logit(self, eps: builtins.float | None = None, *, out: Out = None) -> Tensor:
        """log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given.

        Args:
            eps: keeps 0 and 1 from giving infinities. Without it, values outside [0, 1]
                give NaN.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def logit_(self, eps: builtins.float | None = None) -> Tensor:
        """`logit` in place. log(x / (1 - x)), with x first clamped to [eps, 1 - eps] if `eps` is given.

        Args:
            eps: keeps 0 and 1 from giving infinities. Without it, values outside [0, 1]
                give NaN.

        Shape:
            result: input's shape."""
    def logsumexp(self, dim: Dims, keepdim: builtins.bool = False, *, out: Out = None) -> Tensor:
        """log(sum(exp(x))) along dimensions, without overflow.

        Args:
            dim: the dimension to reduce, or a tuple of them.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without the reduced dimensions, or with size 1 in
                their places if they are kept."""
    def long(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int64.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def lt(self, other: Operand, *, out: Out = None) -> Tensor:
        """input < other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def lt_(self, other: Operand) -> Tensor:
        """`lt` in place. input < other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    @property
    def mH(self) -> Tensor:
        """`mT`, since no tensor is complex."""
    @property
    def mT(self) -> Tensor:
        """The transpose of each matrix in a batch."""
    def masked_fill(self, mask: Tensor, value: Operand, *, out: Out = None) -> Tensor:
        """input, with `value` wherever the boolean mask is true.

        Args:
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
    def masked_fill_(self, mask: Tensor, value: Operand) -> Tensor:
        """`masked_fill` in place. input, with `value` wherever the boolean mask is true.

        Args:
            mask: a bool tensor, which broadcasts against the input.
            value: a number or a 0-d tensor, which is cast to the tensor's dtype.

        Shape:
            result: the shape to which the operands broadcast."""
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the elements of `source`, in order, where the boolean mask is true.

        Args:
            mask: a bool tensor, which broadcasts against the input.
            source: at least as many elements as the mask has true ones, in any shape.

        Shape:
            result: the shape to which the operands broadcast."""
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """Copy the elements of `source`, in order, to where the boolean mask is true.

        Args:
            mask: a bool tensor, which broadcasts against the input.
            source: at least as many elements as the mask has true ones, in any shape.

        Shape:
            result: the shape to which the operands broadcast."""
    def masked_select(self, mask: Tensor, *, out: Out = None) -> Tensor:
        """A vector of the elements where the boolean mask is true.

        Args:
            mask: a bool tensor, which broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (the number of true elements,). It is a copy."""
    def matmul(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The matrix product. Leading dimensions are batches and broadcast; a vector may be either.

        Args:
            other: (..., k, m), or a vector (k,), of the same dtype.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (..., n, m), where the leading dimensions broadcast. A vector's n or
                m is left out.

        Example:
            > torch.matmul(torch.ones(10, 2, 3), torch.ones(3, 5)).shape
            torch.Size([10, 2, 5])"""
    def matrix_exp(self) -> Tensor:
        """The exponential of each matrix, by scaling and squaring.

        Shape:
            result: (..., n, n)."""
    def matrix_power(self, n: builtins.int, *, out: Out = None) -> Tensor:
        """Each matrix multiplied by itself `n` times; its inverse, for a negative `n`.

        Args:
            n: an integer; 0 gives the identity.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (..., n, n)."""
    def max(
        self,
        dim: builtins.int | Tensor | None = None,
        keepdim: builtins.bool | None = None,
        *,
        other: Tensor | None = None,
        out: Out = None,
    ) -> Any:
        """The greatest element; along `dim`, the greatest values and their first indices; with a second tensor, the greatest of each pair. NaN propagates.

        Args:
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
    def maximum(self, other: Operand, *, out: Out = None) -> Tensor:
        """The greater of each pair; NaN if either is.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def mean(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The mean of all elements, or along dimensions.

        Args:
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
    def median(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The lower median; along `dim`, also its index. NaN if there is one.

        Args:
            dim: the one dimension to reduce; None takes all the elements as a vector.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def min(
        self,
        dim: builtins.int | Tensor | None = None,
        keepdim: builtins.bool | None = None,
        *,
        other: Tensor | None = None,
        out: Out = None,
    ) -> Any:
        """The least element; along `dim`, the least values and their first indices; with a second tensor, the least of each pair. NaN propagates.

        Args:
            dim: the one dimension to reduce; None takes all the elements as a vector.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            other: a tensor to compare with element by element, instead of `dim`.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def minimum(self, other: Operand, *, out: Out = None) -> Tensor:
        """The lesser of each pair; NaN if either is.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def mm(self, mat2: Tensor, *, out: Out = None) -> Tensor:
        """The product of two matrices.

        Args:
            mat2: a matrix of the same dtype, (k, m).
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
    def mode(
        self, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The least of the most frequent values along a dimension, and its last index.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def moveaxis(self, source: Sizes, destination: Sizes) -> Tensor:
        """Move dimensions to new places; the others keep their order.

        Args:
            source: a dimension, or a tuple of them.
            destination: the place of each in the result.

        Shape:
            result: a view with input's sizes in the new order."""
    def movedim(self, source: Sizes, destination: Sizes) -> Tensor:
        """Move dimensions to new places; the others keep their order.

        Args:
            source: a dimension, or a tuple of them.
            destination: the place of each in the result.

        Shape:
            result: a view with input's sizes in the new order."""
    def msort(self, *, out: Out = None) -> Tensor:
        """The values sorted along dimension 0.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def mul(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def mul_(self, other: Operand) -> Tensor:
        """`mul` in place. input * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def multinomial(
        self,
        num_samples: builtins.int,
        replacement: builtins.bool = False,
        *,
        generator: Generator | None = None,
        out: Out = None,
    ) -> Tensor:
        """Indices sampled from each row, with probabilities in proportion to its weights.

        Args:
            num_samples: how many indices to draw from each row.
            replacement: let an index be drawn again. Without it, `num_samples` is at
                most the number of positive weights.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (num_samples,) or (N, num_samples), as int64."""
    def multiply(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def multiply_(self, other: Operand) -> Tensor:
        """`mul` in place. input * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def mv(self, vec: Tensor, *, out: Out = None) -> Tensor:
        """The product of a matrix and a vector.

        Args:
            vec: a vector of the same dtype, (k,).
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n,)."""
    def nan_to_num(
        self,
        nan: Scalar | None = 0.0,
        posinf: Scalar | None = None,
        neginf: Scalar | None = None,
        *,
        out: Out = None,
    ) -> Tensor:
        """Replace NaN and the infinities; by default with 0 and the dtype's largest values.

        Args:
            nan: what replaces NaN.
            posinf, neginf: what replace inf and -inf; by default the dtype's greatest
                and least finite values.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def nan_to_num_(
        self, nan: Scalar | None = 0.0, posinf: Scalar | None = None, neginf: Scalar | None = None
    ) -> Tensor:
        """`nan_to_num` in place. Replace NaN and the infinities; by default with 0 and the dtype's largest values.

        Args:
            nan: what replaces NaN.
            posinf, neginf: what replace inf and -inf; by default the dtype's greatest
                and least finite values.

        Shape:
            result: input's shape."""
    def nanmean(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """`mean`, ignoring NaN.

        Args:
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
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Out = None
    ) -> Any:
        """The lower median; along `dim`, also its index. NaNs do not count.

        Args:
            dim: the one dimension to reduce; None takes all the elements as a vector.
            keepdim: keep each reduced dimension with size 1, so that the result
                broadcasts against the input.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape without `dim`, or with size 1 there if it is kept.
                Where there are two results, both have that shape."""
    def nanquantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
        out: Out = None,
    ) -> Tensor:
        """The values below which the fractions `q` lie; several `q` come first. NaNs do not count.

        Args:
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
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """`sum`, ignoring NaN.

        Args:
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
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """A view of `length` elements along a dimension, from `start`.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            start: the first position. A negative one counts from the end.
            length: how many positions. Unlike a slice, it may not run past the end.

        Shape:
            result: input's shape, but with `length` along `dim`."""
    @property
    def nbytes(self) -> builtins.int:
        """The bytes of all elements."""
    def ndimension(self) -> builtins.int:
        """The number of dimensions."""
    def ne(self, other: Operand, *, out: Out = None) -> Tensor:
        """input != other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def ne_(self, other: Operand) -> Tensor:
        """`ne` in place. input != other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def neg(self, *, out: Out = None) -> Tensor:
        """Each element with its sign changed.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def neg_(self) -> Tensor:
        """`neg` in place. Each element with its sign changed."""
    def negative(self, *, out: Out = None) -> Tensor:
        """Each element with its sign changed.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def negative_(self) -> Tensor:
        """`neg` in place. Each element with its sign changed."""
    def nelement(self) -> builtins.int:
        """The number of elements."""
    def new(self, *arguments: Any, device: DeviceLike | None = None) -> Tensor:
        """A tensor of this type, from sizes, a list or nothing.

        Args:
            *arguments: sizes, which give uninitialised memory, or a list of values.
            device: where the result is made; by default where this tensor is."""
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
        """A tensor of uninitialised memory, of this dtype and device.

        Args:
            *sizes, size: the shape, as separate numbers or as one sequence.
            dtype: the element type; by default this tensor's.
            device: where the result is made; by default where this tensor is.
            requires_grad: record operations on the result for autograd. Only floats
                can.
            layout: only `torch.strided`; there are no sparse tensors.
            pin_memory: accepted, with no effect.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the given sizes."""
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
        """A tensor with `fill_value` everywhere, of this dtype and device.

        Args:
            size: the shape, as a sequence.
            fill_value: the number to store.
            dtype: the element type; by default this tensor's.
            device: where the result is made; by default where this tensor is.
            requires_grad: record operations on the result for autograd. Only floats
                can.
            layout: only `torch.strided`; there are no sparse tensors.
            pin_memory: accepted, with no effect.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: `size`."""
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
        """A tensor of ones, of this dtype and device.

        Args:
            *sizes, size: the shape, as separate numbers or as one sequence.
            dtype: the element type; by default this tensor's.
            device: where the result is made; by default where this tensor is.
            requires_grad: record operations on the result for autograd. Only floats
                can.
            layout: only `torch.strided`; there are no sparse tensors.
            pin_memory: accepted, with no effect.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the given sizes."""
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
        """A copy of `data`, of this dtype and device.

        Args:
            data: a number, nested lists of equal lengths, a NumPy array or a tensor.
            dtype: the element type; by default this tensor's.
            device: where the result is made; by default where this tensor is.
            requires_grad: record operations on the result for autograd. Only floats
                can.
            layout: only `torch.strided`; there are no sparse tensors.
            pin_memory: accepted, with no effect.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape of the data."""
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
        """A tensor of zeros, of this dtype and device.

        Args:
            *sizes, size: the shape, as separate numbers or as one sequence.
            dtype: the element type; by default this tensor's.
            device: where the result is made; by default where this tensor is.
            requires_grad: record operations on the result for autograd. Only floats
                can.
            layout: only `torch.strided`; there are no sparse tensors.
            pin_memory: accepted, with no effect.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the given sizes."""
    def nextafter(self, other: Tensor, *, out: Out = None) -> Tensor:
        """The float next to each element, in the direction of `other`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def nextafter_(self, other: Tensor) -> Tensor:
        """`nextafter` in place. The float next to each element, in the direction of `other`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def nonzero(self, *, as_tuple: builtins.bool = False, out: Out = None) -> Any:
        """The indices of the nonzero elements: a row each, or a vector per dimension.

        Args:
            as_tuple: give a vector for each dimension, which can index the tensor,
                instead of one matrix.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (count, input.ndim), as int64; or input.ndim vectors of (count,)."""
    def norm(
        self,
        p: builtins.float | str | None = "fro",
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The p-norm of all elements or along dimensions; "fro" is 2, and "nuc" is for matrices.

        Args:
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
    def normal_(
        self,
        mean: builtins.float = 0,
        std: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with normally distributed values.

        Args:
            mean: the centre of the distribution.
            std: the standard deviation, not the variance.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def not_equal(self, other: Operand, *, out: Out = None) -> Tensor:
        """input != other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def not_equal_(self, other: Operand) -> Tensor:
        """`ne` in place. input != other, element by element.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def numel(self) -> builtins.int:
        """The number of elements."""
    def numpy(self, *, force: builtins.bool = False) -> NDArray[Any]:
        """The same memory as a NumPy array. `force` detaches, and copies from a GPU.

        Args:
            force: allow a tensor that requires grad or is on a GPU. The array may then
                be a copy.

        Shape:
            result: input's shape."""
    def outer(self, vec2: Tensor, *, out: Out = None) -> Tensor:
        """The matrix of all products of two vectors' elements.

        Args:
            vec2: a vector, (m,).
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (n, m)."""
    def permute(self, *order: Sizes, dims: Sizes | None = None) -> Tensor:
        """The dimensions in another order.

        Args:
            *order, dims: for each dimension of the result, the input's dimension that
                goes there.

        Shape:
            result: a view whose size i is input.size(dims[i]).

        Example:
            > torch.ones(32, 64, 3).permute(2, 0, 1).shape
            torch.Size([3, 32, 64])"""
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
        """`linalg.pinv`, but without a tolerance `rcond` is 1e-15, whatever the dtype.

        Args:
            rcond, rtol: two names for one tolerance: singular values up to this share
                of the largest count as 0.
            hermitian: take A as symmetric, and read only its lower triangle.
            atol: singular values up to this count as 0.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (..., n, m)."""
    def positive(self) -> Tensor:
        """The tensor itself."""
    def pow(self, exponent: Operand, *, out: Out = None) -> Tensor:
        """input raised to the power of exponent.

        Args:
            exponent: a number, or a tensor that broadcasts against the base.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def pow_(self, exponent: Operand) -> Tensor:
        """`pow` in place. input raised to the power of exponent.

        Args:
            exponent: a number, or a tensor that broadcasts against the base.

        Shape:
            result: the shape to which the operands broadcast."""
    def prod(
        self,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The product of all elements, or along a dimension.

        Args:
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
        self, index: Tensor, source: Tensor, accumulate: builtins.bool = False, *, out: Out = None
    ) -> Tensor:
        """Write or add `source` at `index`, which indexes the flattened tensor.

        Args:
            index: int64 positions, counted row by row whatever the strides.
            source: as many elements as `index` has.
            accumulate: add to what is there, instead of replacing it.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def put_(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """`put` in place. Write or add `source` at `index`, which indexes the flattened tensor.

        Args:
            index: int64 positions, counted row by row whatever the strides.
            source: as many elements as `index` has.
            accumulate: add to what is there, instead of replacing it.

        Shape:
            result: input's shape."""
    def quantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
        out: Out = None,
    ) -> Tensor:
        """The values below which the fractions `q` lie; several `q` come first. NaN if there is one.

        Args:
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
    def rad2deg(self, *, out: Out = None) -> Tensor:
        """Radians as degrees.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def rad2deg_(self) -> Tensor:
        """`rad2deg` in place. Radians as degrees."""
    def random_(
        self,
        from_: builtins.int | None = None,
        to: builtins.int | EllipsisType | None = ...,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with integers in [from_, to). A single bound is `to`; None is the greatest that fits.

        Args:
            from_: the lower bound, which may be drawn.
            to: the upper bound, which is left out.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def ravel(self) -> Tensor:
        """All the elements as a contiguous vector."""
    @property
    def real(self) -> Tensor:
        """The tensor itself, since no tensor is complex."""
    def reciprocal(self, *, out: Out = None) -> Tensor:
        """1 over each element.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def reciprocal_(self) -> Tensor:
        """`reciprocal` in place. 1 over each element."""
    def record_stream(self, stream: object) -> None:
        """A no-op: all streams share one queue, so memory is never reused too soon.

        Args:
            stream: a `torch.cuda.Stream`."""
    def register_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook` with each gradient of this tensor. A tensor that it returns is used instead.

        Args:
            hook: a function of one tensor. The handle that is returned has `remove()`."""
    def register_post_accumulate_grad_hook(
        self, hook: Callable[[Tensor], object]
    ) -> RemovableHandle:
        """Call `hook` with this leaf each time that its `.grad` has been added to.

        Args:
            hook: a function of one tensor. The handle that is returned has `remove()`."""
    def relu(self, *, out: Out = None) -> Tensor:
        """max(x, 0).

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def relu_(self) -> Tensor:
        """`relu` in place. max(x, 0)."""
    def remainder(self, other: Operand, *, out: Out = None) -> Tensor:
        """The remainder with the divisor's sign, as Python's `%`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def remainder_(self, other: Operand) -> Tensor:
        """`remainder` in place. The remainder with the divisor's sign, as Python's `%`.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def renorm(
        self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float, *, out: Out = None
    ) -> Tensor:
        """Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`.

        Args:
            p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
                greatest.
            dim: the dimension that numbers the slices: 0 limits each row of a matrix.
            maxnorm: the greatest norm that a slice keeps.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> Tensor:
        """`renorm` in place. Each slice along `dim` scaled down, if it must be, to a p-norm of `maxnorm`.

        Args:
            p: the norm's order: 1 sums magnitudes, 2 is Euclidean, and inf takes the
                greatest.
            dim: the dimension that numbers the slices: 0 limits each row of a matrix.
            maxnorm: the greatest norm that a slice keeps.

        Shape:
            result: input's shape."""
    def repeat(self, *counts: Sizes, repeats: Sizes | None = None) -> Tensor:
        """Copies of the whole tensor side by side, so many along each dimension.

        Args:
            *counts, repeats: the copies along each dimension, at least one count for
                each. Unlike `expand`, it copies the memory.

        Shape:
            result: each size times its count. Extra counts add leading dimensions.

        Example:
            > torch.tensor([1, 2]).repeat(2).tolist()
            [1, 2, 1, 2]"""
    def repeat_interleave(
        self,
        repeats: Tensor | builtins.int | None = None,
        dim: builtins.int | None = None,
        *,
        output_size: builtins.int | None = None,
    ) -> Tensor:
        """Each slice along `dim`, or each element, so many times in a row.

        Given counts alone, it repeats their positions.

        Args:
            repeats: one count for all, or a vector with a count for each slice.
            dim: the dimension that grows; None flattens the input first.
            output_size: the sum of the counts, if you know it. A meta tensor needs it.

        Shape:
            result: input's shape, but with the sum of the counts along `dim`.

        Example:
            > torch.tensor([1, 2]).repeat_interleave(2).tolist()
            [1, 1, 2, 2]"""
    @property
    def requires_grad(self) -> builtins.bool:
        """Whether operations on this tensor are recorded for `backward`."""
    @requires_grad.setter
    def requires_grad(self, requires_grad: builtins.bool) -> None:
        """See `requires_grad_`."""
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Start or stop recording the operations on this leaf.

        Args:
            requires_grad: whether to record. Only floats can.

        Shape:
            result: input's shape."""
    def reshape(self, *sizes: Sizes, shape: Sizes | None = None) -> Tensor:
        """The elements in another shape, where one size may be -1: a view if possible, else a copy.

        Args:
            *sizes, shape: the new shape, as separate numbers or as one sequence.

        Shape:
            result: the new shape, with as many elements, read row by row. To reorder
                dimensions, use `permute`.

        Example:
            > torch.arange(6).reshape(2, -1)
             0  1  2
             3  4  5
            [torch.LongTensor of size 2x3]"""
    def reshape_as(self, other: Tensor) -> Tensor:
        """`reshape` to the shape of `other`.

        Args:
            other: the second tensor."""
    def resize_(self, *sizes: Sizes, size: Sizes | None = None) -> Tensor:
        """Become contiguous in a new shape. The storage grows if it must, uninitialised.

        Args:
            *sizes, size: the shape, as separate numbers or as one sequence.

        Shape:
            result: the given sizes."""
    def resize_as_(self, the_template: Tensor) -> Tensor:
        """`resize_` to the shape of another tensor.

        Args:
            the_template: the tensor whose shape to take.

        Shape:
            result: the template's shape."""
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
        """Shift cyclically along dimensions, or along the flattened tensor.

        Args:
            shifts: how far elements move towards the end; a tuple, for several
                dimensions.
            dims: a dimension for each shift; None rolls all the elements, row by row.

        Shape:
            result: input's shape."""
    def rot90(self, k: builtins.int = 1, dims: Sequence[builtins.int] = (0, 1)) -> Tensor:
        """Turn by `k` right angles, from the first of `dims` towards the second.

        Args:
            k: the number of quarter turns; negative ones go the other way.
            dims: the two dimensions of the plane.

        Shape:
            result: input's shape, with the two sizes swapped if `k` is odd."""
    def round(self, *, decimals: builtins.int = 0, out: Out = None) -> Tensor:
        """Each element rounded to `decimals` places; a tie goes to the even neighbour.

        Args:
            decimals: the places after the point. -1 rounds to tens.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def round_(self, *, decimals: builtins.int = 0) -> Tensor:
        """`round` in place. Each element rounded to `decimals` places; a tie goes to the even neighbour.

        Args:
            decimals: the places after the point. -1 rounds to tens.

        Shape:
            result: input's shape."""
    def rsqrt(self, *, out: Out = None) -> Tensor:
        """1 over the square root.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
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
        """input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply".

        Args:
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
    def scatter_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Operand | None = None,
        *,
        value: Scalar | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """`scatter` in place. input[i][index[i][j]] = src[i][j], for dim 1; `reduce` may be "add" or "multiply".

        Args:
            dim: the dimension that `index` points into.
            index: int64 positions along `dim`. It has input's rank, and is no larger
                than `src`, nor than input outside `dim`.
            src: the values, of input's dtype. Only the part that `index` covers is
                read.
            value: one number to write, instead of `src`.
            reduce: "add" or "multiply" combines the values with what is there; None
                replaces it.

        Shape:
            result: input's shape."""
    def scatter_add(
        self, dim: builtins.int, index: Tensor, src: Tensor, *, out: Out = None
    ) -> Tensor:
        """input[i][index[i][j]] += src[i][j], for dim 1.

        Args:
            dim: the dimension that `index` points into.
            index: int64 positions along `dim`. It has input's rank, and is no larger
                than `src`, nor than input outside `dim`.
            src: the values, of input's dtype. Only the part that `index` covers is
                read.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """`scatter_add` in place. input[i][index[i][j]] += src[i][j], for dim 1.

        Args:
            dim: the dimension that `index` points into.
            index: int64 positions along `dim`. It has input's rank, and is no larger
                than `src`, nor than input outside `dim`.
            src: the values, of input's dtype. Only the part that `index` covers is
                read.

        Shape:
            result: input's shape."""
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
        """`scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin".

        Args:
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
    def scatter_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """`scatter_reduce` in place. `scatter`, reducing the values for one index by "sum", "prod", "mean", "amax" or "amin".

        Args:
            dim: the dimension that `index` points into.
            index: int64 positions along `dim`. It has input's rank, and is no larger
                than `src`, nor than input outside `dim`.
            src: the values, of input's dtype. Only the part that `index` covers is
                read.
            reduce: how the values for one position are combined.
            include_self: count the value that is already there among them. A position
                that no index names keeps its value either way.

        Shape:
            result: input's shape."""
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """The slice at `index` along a dimension, without that dimension.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            index: the position along `dim`. Negative ones count from the end.

        Shape:
            result: a view of input's shape without `dim`."""
    def select_scatter(self, src: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
        """A copy with `src` in the place of `select(dim, index)`.

        Args:
            src: the new values, in the shape of the part that they replace.
            dim: the dimension to work along. Negative ones count from the last.
            index: the position along `dim`. Negative ones count from the end.

        Shape:
            result: input's shape."""
    def set_(
        self,
        source: Tensor | UntypedStorage | None = None,
        storage_offset: builtins.int = 0,
        size: Sizes | None = None,
        stride: Sizes | None = None,
    ) -> Tensor:
        """Point at the memory of a tensor or a storage, whole or in the given layout; or at none.

        Args:
            source: a tensor or a storage of the same device. None leaves the tensor
                empty.
            storage_offset: the first element's place in the storage.
            size, stride: the new shape, and its steps in elements; by default
                contiguous.

        Shape:
            result: `size`, or the source's."""
    def sgn(self, *, out: Out = None) -> Tensor:
        """-1, 0 or 1 by each element's sign; 0 for NaN.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sgn_(self) -> Tensor:
        """`sign` in place. -1, 0 or 1 by each element's sign; 0 for NaN."""
    def share_memory_(self) -> Tensor:
        """Move the storage to shared memory, so that child processes' writes reach this one."""
    def short(self, memory_format: MemoryFormat | None = None) -> Tensor:
        """The tensor as torch.int16.

        Args:
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
    def sigmoid(self, *, out: Out = None) -> Tensor:
        """The logistic function, 1 / (1 + exp(-x)).

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sigmoid_(self) -> Tensor:
        """`sigmoid` in place. The logistic function, 1 / (1 + exp(-x))."""
    def sign(self, *, out: Out = None) -> Tensor:
        """-1, 0 or 1 by each element's sign; 0 for NaN.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sign_(self) -> Tensor:
        """`sign` in place. -1, 0 or 1 by each element's sign; 0 for NaN."""
    def signbit(self, *, out: Out = None) -> Tensor:
        """Where the sign bit is set, as it is for -0.0.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sin(self, *, out: Out = None) -> Tensor:
        """The sine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sin_(self) -> Tensor:
        """`sin` in place. The sine."""
    def sinc(self, *, out: Out = None) -> Tensor:
        """sin(pi x) / (pi x), and 1 at 0.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sinc_(self) -> Tensor:
        """`sinc` in place. sin(pi x) / (pi x), and 1 at 0."""
    def sinh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic sine.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sinh_(self) -> Tensor:
        """`sinh` in place. The hyperbolic sine."""
    def size(self, dim: builtins.int | None = None) -> Any:
        """The shape, or the size along one dimension.

        Args:
            dim: the dimension to ask about; None gives all."""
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
        """A copy with `src` in the place of a slice along one dimension.

        Args:
            src: the new values, in the shape of the part that they replace.
            dim: the dimension to work along. Negative ones count from the last.
            start, end, step: the slice, as in `start:end:step`. The step is positive.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def slogdet(self, *, out: Out = None) -> Any:
        """The sign of each determinant, and the logarithm of its magnitude.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: (...), a number for each matrix."""
    def softmax(self, dim: builtins.int, dtype: DType | None = None, *, out: Out = None) -> Tensor:
        """exp(x) over its sum along a dimension.

        Args:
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
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        stable: builtins.bool = False,
        *,
        out: Out = None,
    ) -> Any:
        """The sorted values along a dimension, and their indices. It is always stable.

        Args:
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
    def split(self, split_size_or_sections: Sizes, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views along a dimension: of one length, with a shorter last one, or of the listed lengths.

        Args:
            split_size_or_sections: the length of each piece, not their number; or a
                list of lengths that sum to the size.
            dim: the dimension to work along. Negative ones count from the last.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut.

        Example:
            > [piece.tolist() for piece in torch.arange(5).split(2)]
            [[0, 1], [2, 3], [4]]"""
    def split_with_sizes(
        self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Views of the given lengths along a dimension.

        Args:
            split_sizes: lengths that sum to the size of `dim`.
            dim: the dimension to work along. Negative ones count from the last.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def sqrt(self, *, out: Out = None) -> Tensor:
        """The square root.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def sqrt_(self) -> Tensor:
        """`sqrt` in place. The square root."""
    def square(self, *, out: Out = None) -> Tensor:
        """Each element times itself.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def square_(self) -> Tensor:
        """`square` in place. Each element times itself."""
    def squeeze(self, *dims: Dims, dim: Dims = None) -> Tensor:
        """Drop the dimensions of size 1: all of them, or those among `dim`.

        Args:
            *dims, dim: the dimensions to drop if their size is 1. Name them: otherwise
                a batch of one is dropped too.

        Shape:
            result: a view without those dimensions.

        Example:
            > torch.ones(1, 3, 1).squeeze(-1).shape
            torch.Size([1, 3])"""
    def squeeze_(self, *dims: Dims, dim: Dims = None) -> Tensor:
        """`squeeze` in place. Drop the dimensions of size 1: all of them, or those among `dim`.

        Args:
            *dims, dim: the dimensions to drop if their size is 1. Name them: otherwise
                a batch of one is dropped too.

        Shape:
            result: a view without those dimensions."""
    def std(
        self,
        dim: Dims = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
        out: Out = None,
    ) -> Any:
        """The standard deviation. The divisor is the count minus `correction`, which is 1 by default.

        Args:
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
    def storage_offset(self) -> builtins.int:
        """Where the first element is in the storage, in elements."""
    def stride(self, dim: builtins.int | None = None) -> Any:
        """The steps between neighbours in storage, in elements, or that of one dimension.

        Args:
            dim: the dimension to ask about; None gives all."""
    def sub(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input - alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def sub_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`sub` in place. input - alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.

        Shape:
            result: the shape to which the operands broadcast."""
    def subtract(self, other: Operand, *, alpha: Scalar = 1, out: Out = None) -> Tensor:
        """input - alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the shape to which the operands broadcast."""
    def subtract_(self, other: Operand, *, alpha: Scalar = 1) -> Tensor:
        """`sub` in place. input - alpha * other.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            alpha: a factor, which must be an integer if the operands are.

        Shape:
            result: the shape to which the operands broadcast."""
    def sum(
        self,
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
        out: Out = None,
    ) -> Tensor:
        """The sum of all elements, or along dimensions.

        Args:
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
    def sum_to_size(self, *size: Sizes) -> Tensor:
        """Sum away the dimensions along which `size` would broadcast to this tensor.

        Args:
            *size: a shape that broadcasts to the tensor's.

        Shape:
            result: `size`."""
    def svd(
        self, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: Out = None
    ) -> Any:
        """U, S and V with input = U @ diag(S) @ V.mT: the older form of `linalg.svd`.

        Args:
            some: keep only k = min(m, n) columns of U and V. Otherwise both are square.
            compute_uv: if False, U and V are square, and all zeros.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: U (..., m, k), S (..., k) in descending order, and V (..., n, k)."""
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def swapaxes_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def swapdims_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def t(self) -> Tensor:
        """The transpose of a matrix; a vector or a scalar as it is."""
    def t_(self) -> Tensor:
        """`t` in place. The transpose of a matrix; a vector or a scalar as it is."""
    def take(self, index: Tensor, *, out: Out = None) -> Tensor:
        """The elements at `index`, which indexes the flattened tensor.

        Args:
            index: int64 positions, counted row by row whatever the strides.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: index's shape."""
    def take_along_dim(
        self, indices: Tensor, dim: builtins.int | None = None, *, out: Out = None
    ) -> Tensor:
        """`gather`, with the two broadcast against each other outside `dim`.

        Args:
            indices: int64 positions of input's rank, such as `argsort` gives.
            dim: the dimension that they point into; None flattens both tensors.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: the size of `indices` along `dim`, and the broadcast sizes
                elsewhere."""
    def tan(self, *, out: Out = None) -> Tensor:
        """The tangent.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def tan_(self) -> Tensor:
        """`tan` in place. The tangent."""
    def tanh(self, *, out: Out = None) -> Tensor:
        """The hyperbolic tangent.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def tanh_(self) -> Tensor:
        """`tanh` in place. The hyperbolic tangent."""
    def tensor_split(
        self, indices_or_sections: Sizes | Tensor, dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """That many views of nearly one length, or the views between the listed positions.

        Args:
            indices_or_sections: the number of pieces, or a list of the positions at
                which to cut.
            dim: the dimension to work along. Negative ones count from the last.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def tile(self, *counts: Sizes, dims: Sizes | None = None) -> Tensor:
        """`repeat`, with a count of 1 for the leading dimensions that get none.

        Args:
            *counts, dims: the copies along each dimension, as separate numbers or as
                one sequence.

        Shape:
            result: each size times its count. Extra counts add leading dimensions."""
    def to(
        self,
        *targets: Any,
        device: DeviceLike | None = None,
        dtype: DType | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
        memory_format: MemoryFormat | None = None,
    ) -> Tensor:
        """The tensor on a device, in a dtype, or like another tensor; itself if it is so already.

        Args:
            *targets: a device, a dtype, both, or a tensor whose device and dtype to
                take.
            device: where the result is to be. The tensor itself does not move: keep the
                result.
            dtype: the result's element type.
            non_blocking: accepted, with no effect.
            copy: copy even if nothing has to change.
            memory_format: the order of the elements in memory, such as
                `torch.channels_last`. It changes the strides, never the sizes or
                values.

        Shape:
            result: input's shape."""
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
        """The `k` greatest or least values along a dimension, in order, and their indices.

        Args:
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
    def trace(self) -> Tensor:
        """The sum of a matrix's diagonal."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose` in place. Swap two dimensions.

        Args:
            dim0, dim1: the two dimensions, in either order.

        Shape:
            result: a view with those sizes swapped. It is seldom contiguous."""
    def tril(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """Each matrix with zeros above a diagonal.

        Args:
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
    def tril_(self, diagonal: builtins.int = 0) -> Tensor:
        """`tril` in place. Each matrix with zeros above a diagonal.

        Args:
            diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.

        Shape:
            result: input's shape."""
    def triu(self, diagonal: builtins.int = 0, *, out: Out = None) -> Tensor:
        """Each matrix with zeros below a diagonal.

        Args:
            diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: input's shape."""
    def triu_(self, diagonal: builtins.int = 0) -> Tensor:
        """`triu` in place. Each matrix with zeros below a diagonal.

        Args:
            diagonal: which diagonal: 0 is the main one, 1 the next above, -1 the next
                below.

        Shape:
            result: input's shape."""
    def true_divide(self, other: Operand, *, out: Out = None) -> Tensor:
        """input / other, as floats.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def true_divide_(self, other: Operand) -> Tensor:
        """`true_divide` in place. input / other, as floats.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def trunc(self, *, out: Out = None) -> Tensor:
        """Each element rounded towards zero.

        Args:
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def trunc_(self) -> Tensor:
        """`trunc` in place. Each element rounded towards zero."""
    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """The name of the tensor's type; or, given a type, its name or a dtype, the tensor as that.

        Args:
            dtype: a dtype, a type such as `torch.FloatTensor`, or that type's name.
            non_blocking: accepted, with no effect.

        Shape:
            result: input's shape."""
    def type_as(self, other: Tensor) -> Tensor:
        """The tensor with the dtype and device of `other`.

        Args:
            other: the second tensor."""
    def unbind(self, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Every slice along a dimension, as views.

        Args:
            dim: the dimension to work along. Negative ones count from the last.

        Shape:
            result: input.size(dim) views, each of input's shape without `dim`."""
    def unflatten(self, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """Split one dimension into several, of which one may be -1.

        Args:
            dim: the dimension to work along. Negative ones count from the last.
            sizes: sizes whose product is that of `dim`.

        Shape:
            result: a view with `sizes` in the place of `dim`."""
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """Every `step`th window of `size` along a dimension; a new last dimension runs through each.

        Args:
            dimension: the one that the window slides along, of length L.
            size: the window's length.
            step: the distance between windows. What is left over at the end is dropped.

        Shape:
            result: a view with (L - size) // step + 1 along `dimension`, and `size`
                last."""
    def uniform_(
        self,
        from_: builtins.float = 0,
        to: builtins.float = 1,
        *,
        generator: Generator | None = None,
    ) -> Tensor:
        """Fill with samples from the uniform distribution on [from_, to).

        Args:
            from_: the lower bound, which may be drawn.
            to: the upper bound, which is left out.
            generator: the `torch.Generator` to draw from, instead of the device's own,
                which `torch.manual_seed` seeds.

        Shape:
            result: input's shape."""
    def unique(
        self,
        sorted: builtins.bool = True,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The sorted distinct elements, or slices along `dim`; on request, the inverse and counts.

        Args:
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
        self,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """`unique`, but only neighbours are merged.

        Args:
            return_inverse: also give each element's position in the result.
            return_counts: also give how often each occurs.
            dim: compare whole slices along this dimension; None compares the elements.

        Shape:
            result: (count,), or input's shape with that count along `dim`.
            inverse: input's shape, or a vector along `dim`.
            counts: (count,)."""
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """Insert a dimension of size 1.

        Args:
            dim: the new dimension's place in the result; -1 puts it last.

        Shape:
            result: a view with one more dimension.

        Example:
            > torch.ones(3, 4).unsqueeze(0).shape
            torch.Size([1, 3, 4])"""
    def unsqueeze_(self, dim: builtins.int) -> Tensor:
        """`unsqueeze` in place. Insert a dimension of size 1.

        Args:
            dim: the new dimension's place in the result; -1 puts it last.

        Shape:
            result: a view with one more dimension."""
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
        """The variance. The divisor is the count minus `correction`, which is 1 by default.

        Args:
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
    def vdot(self, tensor: Tensor, *, out: Out = None) -> Tensor:
        """The dot product of two vectors.

        Args:
            tensor: a vector of the same length and dtype.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call.

        Shape:
            result: ()."""
    def view(
        self, *shape: Sizes | DType, size: Sizes | None = None, dtype: DType | None = None
    ) -> Tensor:
        """The same memory in another shape, where one size may be -1; or its bits as another dtype.

        Args:
            *shape, size: the new shape, as separate numbers or as one sequence. If the
                strides do not allow it, as after a transpose, use `reshape`.
            dtype: read the same bytes as this type. The last size changes by the ratio
                of the elements' widths.

        Shape:
            result: the new shape, with as many elements, read row by row. To reorder
                dimensions, use `permute`.

        Example:
            > torch.ones(8, 3, 4).view(8, -1).shape
            torch.Size([8, 12])"""
    def view_as(self, other: Tensor) -> Tensor:
        """`view` in the shape of `other`.

        Args:
            other: the second tensor."""
    def vsplit(self, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
        """`tensor_split` along dimension 0, where sections must be of one length.

        Args:
            indices_or_sections: the number of pieces, or a list of the positions at
                which to cut.

        Shape:
            result: a tuple of views, which differ from input only along the dimension
                that is cut."""
    def where(self, condition: Tensor, other: Operand) -> Tensor:
        """This tensor where the condition holds, else `other`.

        Both sides are computed everywhere, so a NaN in the gradient of the side that is
        not chosen still reaches its inputs.

        Args:
            condition: a bool tensor.
            other: the values where it is false: a tensor or a number.

        Shape:
            result: the shape to which the operands broadcast.

        Example:
            > x = torch.tensor([1, -2, 3])
            > torch.where(x > 0, x, -x).tolist()
            [1, 2, 3]"""
    def xlogy(self, other: Operand, *, out: Out = None) -> Tensor:
        """input * log(other), and 0 where input is 0.

        Args:
            other: a tensor or a number, which broadcasts against the first operand.
            out: an existing tensor for each result, to write it into. Autograd cannot
                record such a call."""
    def xlogy_(self, other: Operand) -> Tensor:
        """`xlogy` in place. input * log(other), and 0 where input is 0.

        Args:
            other: a tensor or a number, which broadcasts against the first operand."""
    def zero_(self) -> Tensor:
        """Set every element to zero."""

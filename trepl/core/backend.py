"""The Backend protocol: the primitives that every device implements.

A back end only computes. By the time it is called the engine has checked sizes, dtypes, devices,
indices and divisors, so it may rely on these, for every primitive but `allocate`:

- every view lives on this back end and has at least one element;
- an output repeats no element, and shares memory with no input, except that an input of `map`
  may be the very same elements as its output;
- any strides may come, 0 included for inputs, unless the primitive says contiguous.

Work may be queued: only `download`, `any` and `synchronize` must wait for it.
"""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from trepl.core.codegen.formula import Formula
from trepl.core.codegen.reduce_map import ReduceMap
from trepl.core.devices import device
from trepl.core.dtypes import dtype
from trepl.core.strides import Shape
from trepl.core.view import View

Scalar = bool | int | float
Operand = View | Scalar
Distribution = Literal["uniform", "normal", "strided normal", "integer", "natural", "permutation"]


class RandomStream(Protocol):
    """The state of a random number generator."""

    def save(self) -> bytes: ...

    def restore(self, state: bytes) -> None:
        """Go back to what `save` gave. Other bytes raise TensorValueError."""


class Backend(Protocol):
    device: device
    emulated: bool

    def allocate(self, shape: Shape, dtype: dtype) -> View:
        """A contiguous view of a new, unwritten storage. May raise OutOfMemoryError."""

    def new_buffer(self, nbytes: int, /) -> Any:
        """The memory of such a storage."""

    def buffer_address(self, buffer: Any) -> int:
        """Where a storage's buffer starts in the device's memory."""

    def upload(self, out: View, array: NDArray[Any]) -> None:
        """Copy a host array of the same shape and dtype, in any order, to a contiguous view."""

    def download(self, source: View) -> NDArray[Any]:
        """The elements as a host array, to be read only: the CPU gives its own memory."""

    def synchronize(self) -> None:
        """Wait for all queued work, in a way that Ctrl-C can stop."""

    def map(self, formula: Formula, compute: dtype, out: View, inputs: Sequence[Operand]) -> None:
        """out = formula(*inputs), element by element. With COPY it copies, casts and fills.

        Views have any dtype and broadcast to `out`; scalars are in the range of `compute`, which
        is never a 16-bit float. Inputs are converted to `compute` and the result to `out`'s dtype.
        """

    def any(self, formula: Formula, compute: dtype, inputs: Sequence[Operand]) -> bool:
        """Whether a predicate holds anywhere: the read-only pass that checks values.

        As `map`, but the first input is a view, and gives the shape.
        """

    def iota(self, out: View) -> None:
        """Write 0, 1, 2... to a contiguous int64 vector."""

    def reduce(self, combine: Formula, out: View, source: View) -> None:
        """Reduce by SUM, PRODUCT, MAXIMUM or MINIMUM along the dimensions where `out` has size 1.

        `out` is contiguous and has as many dimensions as `source`. Elements are converted to the
        arithmetic type of `out`'s dtype first (so MAXIMUM into booleans is "any"). A sum of
        floats must stay accurate however long it is.
        """

    def map_reduce(
        self,
        formula: Formula,
        compute: dtype,
        combine: Formula,
        out: View,
        shape: Shape,
        inputs: Sequence[Operand],
    ) -> None:
        """`reduce` of what `map` would give for `shape`, which is never stored."""

    def reduce_map(
        self,
        program: ReduceMap,
        compute: dtype,
        out: View,
        out_stats: Sequence[View],
        inputs: Sequence[Operand],
    ) -> None:
        """Reduce each row to some statistics, then map its elements, fused: as in softmax.

        `out_stats` are contiguous, of one shape, and of the dtype `compute`, which is a float.
        """

    def arg_reduce(
        self, combine: Formula, values: View, indices: View, source: View, dim: int
    ) -> None:
        """The MAXIMUM or MINIMUM along `dim`, with its first position; NaN wins.

        The outputs are contiguous, with size 1 at `dim`: `values` of the source's dtype and
        `indices` of int64.
        """

    def scan(self, combine: Formula, out: View, source: View, dim: int) -> None:
        """Inclusive scan along `dim`, into a contiguous `out`.

        Sums and products of floats run in float64.
        """

    def sort(self, values: View, indices: View, source: View, dim: int, descending: bool) -> None:
        """Stable sort along `dim`, with NaN the greatest and -0.0 equal to 0.0.

        The outputs are contiguous. Where they are shorter than `source` along `dim`, they take
        the start of the sorted order: that is top-k.
        """

    def matmul(self, out: View, left: View, right: View) -> None:
        """(batch, m, k) @ (batch, k, n) into a contiguous `out`, all of one dtype, not boolean.

        Products are summed in the arithmetic type, never in anything narrower such as TF32.
        """

    def contract(self, out: View, left: View, right: View, batch: int, rows: int) -> None:
        """`matmul` where each of batch, m, k and n is any number of dimensions, with any strides.

        `out` starts with `batch` dimensions, and the next `rows` are those of m.
        """

    def gather(self, out: View, source: View, dim: int, index: View) -> None:
        """out[i, j, k] = source[i, index[i, j, k], k], for `dim` 1.

        `index` is int64, in range, and has `out`'s shape; so has `source`, except at `dim`.
        """

    def scatter(
        self, combine: Formula | None, out: View, dim: int, index: View, source: View
    ) -> None:
        """out[i, index[i, j, k], k] = source[i, j, k], for `dim` 1: the reverse of `gather`.

        Where indices repeat, the last along `dim` wins, on every device. With `combine` they are
        all reduced into the value in `out`; the dtype is then int32, int64, float32 or float64.
        `out` may look as if it repeats elements, but distinct indexed positions never share one.
        """

    def nonzero(self, out: View, mask: View) -> None:
        """Write the positions of a contiguous boolean vector's true elements, which fill `out`."""

    def random_stream(self, seed: int) -> RandomStream:
        """A new stream for `random`. The seed is in [0, 2**64)."""

    def random(
        self, distribution: Distribution, out: View, a: Scalar, b: Scalar, stream: Any
    ) -> None:
        """Fill a contiguous view from one of this back end's streams, and advance it.

        uniform: floats in [a, b), also after rounding to `out`'s dtype.
        normal: floats of mean a and standard deviation b.
        integer: whole numbers in [a, b), of any dtype; [0, 2**64) is any 64 bits.
        permutation: 0, 1, 2... shuffled, in an int64 vector; a and b are unused.

        Two variants exist because PyTorch's CPU generator draws differently for them: "strided
        normal" is for a non-contiguous tensor, and "natural" is `integer` with default bounds.
        """

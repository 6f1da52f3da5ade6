"""Batches of sequences that differ in length."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trepl.core import dtypes
from trepl.core.errors import TensorTypeError, errors_from
from trepl.engine.dispatch.registry import Replay, unlisted
from trepl.engine.functions import cat, stack, tensor
from trepl.engine.rules import checks
from trepl.engine.tensor import Tensor
from trepl.engine.tensor.backends import DeviceLike
from trepl.engine.tensor.describe import arg_text
from trepl.engine.tensor.unsupported import module_getattr

__all__ = [
    "PackedSequence",
    "invert_permutation",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]
__dir__ = __all__.copy
__getattr__ = module_getattr(__name__)


class _Packed(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Packed):
    """Sequences without padding, longest first: the first step of each, then the second, and so on.

    `batch_sizes`, which stays on the CPU, counts the sequences that reach each step.
    """

    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Tensor,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        with errors_from("PackedSequence"):
            checks.require(
                batch_sizes.is_cpu, "batch_sizes must be on the CPU", batch_sizes=batch_sizes
            )
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """With its data moved or cast, as by `Tensor.to`."""
        data = self.data.to(*args, **kwargs)
        orders = [
            None if each is None else each.to(data.device)
            for each in (self.sorted_indices, self.unsorted_indices)
        ]
        return self if data is self.data else type(self)(data, self.batch_sizes, *orders)

    def cuda(self, device: DeviceLike | None = None, non_blocking: bool = False) -> Self:
        """On a GPU."""
        return self.to(self.data.cuda(device))

    def cpu(self) -> Self:
        """On the CPU."""
        return self.to("cpu")

    def float(self) -> Self:
        """As float32."""
        return self.to(dtypes.float32)

    def double(self) -> Self:
        """As float64."""
        return self.to(dtypes.float64)

    def half(self) -> Self:
        """As float16."""
        return self.to(dtypes.float16)

    def long(self) -> Self:
        """As int64."""
        return self.to(dtypes.int64)

    @property
    def is_cuda(self) -> bool:
        """Whether the data is on a GPU."""
        return self.data.is_cuda


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The order that undoes another."""
    return None if permutation is None else permutation.argsort()


def _nonzero_indices(mask: NDArray[np.bool_]) -> tuple[Tensor, ...]:
    return tuple(tensor(indices, device="cpu") for indices in mask.nonzero())


@unlisted(replay=Replay.NEVER)
def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Drop the padding of (length, batch, ...). With `enforce_sorted`, the longest is first."""
    checks.require_min_rank(2, input=input)
    steps = input.transpose(0, 1) if batch_first else input
    given = lengths.tolist() if isinstance(lengths, Tensor) else [int(each) for each in lengths]
    counts = np.array(given, np.int64)
    if counts.shape != (steps.size(1),) or not counts.size:
        raise checks.size_mismatch(
            "expected a length for each sequence", input=input, lengths=given
        )
    fits = counts.min() > 0 and counts.max() <= len(steps)
    checks.require_size(fits, f"each length must be 1 to {len(steps)}", input=input, lengths=given)
    order = np.argsort(-counts, kind="stable")
    rule = "the lengths must not rise, unless enforce_sorted=False"
    checks.require(not enforce_sorted or (counts == counts[order]).all(), rule, lengths=given)
    mask = np.arange(counts.max())[:, None] < counts[order]
    step, rank = _nonzero_indices(mask)
    samples = tensor(order, device="cpu")
    sorted_indices = None if enforce_sorted else samples.to(input.device)
    batch_sizes = tensor(mask.sum(1), device="cpu")
    return PackedSequence(steps[step, samples[rank]], batch_sizes, sorted_indices)


@unlisted(replay=Replay.NEVER)
def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Undo `pack_padded_sequence`: the padded batch, and the lengths."""
    if not isinstance(sequence, PackedSequence):
        raise TensorTypeError(f"expected a PackedSequence: {arg_text(sequence=sequence)}")
    data, sizes = sequence.data, sequence.batch_sizes.numpy()
    length = len(sizes) if total_length is None else total_length
    rule = f"the longest sequence has {len(sizes)} steps"
    checks.require_size(length >= len(sizes), rule, total_length=total_length)
    mask = np.arange(sizes[0]) < sizes[:, None]
    padded = data.new_full((length, int(sizes[0]), *data.shape[1:]), padding_value)
    padded[_nonzero_indices(mask)] = data
    padded = padded.transpose(0, 1) if batch_first else padded
    lengths = tensor(mask.sum(0), device="cpu")
    if (order := sequence.unsorted_indices) is not None:
        return padded.index_select(0 if batch_first else 1, order), lengths[order.cpu()]
    return padded, lengths


@unlisted()
def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors whose first sizes differ, as (longest, batch, ...)."""
    checks.one_of(("right", "left"), padding_side=padding_side)
    named = checks.tensor_list(list(sequences), "sequences")
    checks.require_min_rank(1, **named)
    first, longest = named["sequences[0]"], max(map(len, named.values()))
    rows = []
    for name, each in named.items():
        if each.shape[1:] != first.shape[1:]:
            raise checks.size_mismatch(
                "only the first size may differ", **{"sequences[0]": first, name: each}
            )
        row = each.to(first)
        padding = first.new_full((longest - len(each), *first.shape[1:]), padding_value)
        rows.append(cat([row, padding] if padding_side == "right" else [padding, row]))
    return stack(rows, 0 if batch_first else 1)


@unlisted()
def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """Undo `pad_sequence`."""
    checks.require_min_rank(2, padded_sequences=padded_sequences)
    rows = padded_sequences.unbind(0 if batch_first else 1)
    if len(rows) != len(lengths):
        raise checks.size_mismatch(padded_sequences=padded_sequences, lengths=lengths)
    return [row[: int(lengths[at])].clone() for at, row in enumerate(rows)]


@unlisted()
def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack tensors whose first sizes differ."""
    padded, lengths = pad_sequence(sequences), [len(each) for each in sequences]
    return pack_padded_sequence(padded, lengths, enforce_sorted=enforce_sorted)


@unlisted()
def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """Undo `pack_sequence`."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))

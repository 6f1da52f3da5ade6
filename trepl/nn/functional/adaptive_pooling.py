"""Pooling over windows that are chosen to give an output size."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from trepl.engine import checks
from trepl.engine.checks import FLOATS
from trepl.engine.ops.rearranging import positions
from trepl.engine.precision import in_float32
from trepl.engine.registry import unlisted
from trepl.engine.tensor import Tensor
from trepl.nn.functional.sliding import check_images, per_axis

_Places = TypeVar("_Places", int, Tensor)


def _output_sizes(rank: int, output_size: int | Sequence[int | None]) -> Sequence[int | None]:
    given = list(output_size) if isinstance(output_size, Sequence) else [output_size] * rank
    checks.require(len(given) == rank, f"expected {rank} sizes", output_size=output_size)
    return given


def _bounds(slot: _Places, size: int, wanted: int) -> tuple[_Places, _Places]:
    """Where that one of `wanted` stretches starts and stops, rounded outwards."""
    return slot * size // wanted, -(-(slot + 1) * size // wanted)


def adaptive_averages(input: Tensor, sizes: Sequence[int]) -> Tensor:
    """Means over nearly equal stretches of the last dimensions, one dimension at a time."""
    checks.require_kind(FLOATS, input=input)
    for dim, wanted in enumerate(sizes, -len(sizes)):
        size, rows = input.size(dim), input.movedim(dim, -1)
        if wanted and size % wanted == 0:
            means = rows.unflatten(-1, (wanted, size // wanted)).mean(-1)
        else:
            starts, stops = _bounds(positions(wanted, input).unsqueeze(1), size, wanted)
            places = starts + positions(size // max(wanted, 1) + 2, input)
            members = rows[..., places.clamp_max(size - 1)].where(places < stops, 0)
            means = members.sum(-1) / (stops - starts).squeeze(1)
        input = means.movedim(-1, dim)
    return input.contiguous()


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    def pool(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
        check_images(rank, input)
        given = _output_sizes(rank, output_size)
        sizes = [input.size(dim) if size is None else size for dim, size in enumerate(given, -rank)]
        return adaptive_averages(input, checks.check_shape(checks.integers(sizes, "output_size")))

    pool.__name__ = f"adaptive_avg_pool{rank}d"
    pool.__doc__ = "Means over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(in_float32(pool))


def _stretches(size: int, wanted: int, like: Tensor) -> Tensor:
    """A row of positions for each stretch. The shorter rows repeat their last."""
    spans = (_bounds(slot, size, wanted) for slot in range(wanted))
    longest = max((stop - start for start, stop in spans), default=1)
    starts, stops = _bounds(positions(wanted, like).unsqueeze(1), size, wanted)
    return (starts + positions(longest, like)).minimum(stops - 1)


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
    ) -> Any:
        check_images(rank, input)
        checks.require_kind(FLOATS, input=input)
        given = _output_sizes(rank, output_size)
        places = positions(1, input)
        for size, wanted in zip(input.shape[-rank:], given, strict=True):
            (count,) = per_axis(1, 0, output_size=size if wanted is None else wanted)
            members = _stretches(size, count, input)
            places = (places[..., None, :, None] * size + members[:, None]).flatten(-2)
        values, chosen = input.flatten(-rank)[..., places].max(-1)
        if not return_indices:
            return values
        return values, places.expand(*chosen.shape, -1).gather(-1, chosen[..., None]).squeeze(-1)

    pool.__name__ = f"adaptive_max_pool{rank}d"
    pool.__doc__ = "Maxima over windows chosen to give `output_size`; None keeps a size."
    return unlisted()(pool)


adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = map(_adaptive_max_pool, (1, 2, 3))
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_avg_pool, (1, 2, 3))

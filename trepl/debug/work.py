"""How much a primitive has to read, write and multiply."""

from math import prod

from trepl.debug.calls import Call
from trepl.engine.tensor.primitives import without_repeats


def bytes_moved(call: Call) -> int:
    """Each distinct element counts once for each operand that it is in."""
    views = [*call.outputs, *call.inputs]
    if call.name in ("gather", "scatter"):  # Of the table, only what the index picks.
        index, source = call.arguments["index"], call.arguments["source"]
        indices = without_repeats(index).numel * index.dtype.itemsize
        return int(2 * index.numel * source.dtype.itemsize + indices)
    return sum(without_repeats(view).numel * view.dtype.itemsize for view in views)


def flops(call: Call) -> int:
    """The multiplications and additions of a product. Memory limits all else, so it counts 0."""
    if call.name == "matmul":
        return int(2 * call.arguments["out"].numel * call.arguments["left"].shape[-1])
    if call.name == "contract":
        out, left, batch, rows = (call.arguments[key] for key in ("out", "left", "batch", "rows"))
        return int(2 * out.numel * prod(left.shape[batch + rows :]))
    return 0

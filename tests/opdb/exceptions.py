"""Every case in which trepl does not do what op_db expects of PyTorch, with the reason."""

from collections.abc import Callable
from typing import NamedTuple


class Deviation(NamedTuple):
    operations: tuple[str, ...]
    reason: str
    applies: Callable  # Given the sample's arguments and keywords.
    refused_with: str | None = None  # trepl must then raise an error that says this.
    devices: tuple[str, ...] = ("cpu", "cuda")


# Samples on which PyTorch gives a value.
ON_SAMPLES = [
    Deviation(
        ("nn.functional.embedding", "nn.functional.embedding_bag"),
        "Sparse gradients are out of scope.",
        lambda args, kwargs: kwargs.get("sparse"),
        refused_with="sparse tensors are not supported",
    ),
    Deviation(
        ("mode", "msort"),
        "Equal values keep their order in the gradient. In a long row, PyTorch takes any order.",
        lambda args, kwargs: (
            args[0].requires_grad and args[0].numel() > 1000 and args[0].dtype.itemsize == 2
        ),
    ),
    Deviation(
        ("nn.functional.scaled_dot_product_attention",),
        "With dropout, on the GPU only: its random stream is not the CPU's.",
        lambda args, kwargs: kwargs.get("dropout_p"),
        devices=("cuda",),
    ),
]
# Error inputs that trepl accepts.
ON_ERRORS = [
    Deviation(
        ("clamp_min", "clamp_max"),
        "op_db lists a plain number as an error, but PyTorch takes one, and so do we.",
        lambda args, kwargs: not isinstance(args[0], int) and isinstance(args[1], int),
    ),
]


def deviation(table, name, device, args, kwargs):
    for each in table:
        if name in each.operations and device in each.devices and each.applies(args, kwargs):
            return each
    return None

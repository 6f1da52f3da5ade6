"""Formatting sizes and counts for messages."""


def bytes_text(nbytes: int) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if nbytes >> power:
            return f"{nbytes / 2**power:.1f} {unit}"
    return f"{nbytes} bytes"


def counted(count: int, noun: str) -> str:
    """`1 tensor`, `1,000 tensors`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"

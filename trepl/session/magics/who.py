"""`%who`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable

from trepl.core.units import bytes_text
from trepl.debug.tables import table_text
from trepl.display.holdings import Block, Holding, holding_of, merged, sharers
from trepl.session.magics import Front, UsageError

_SHARERS_SHOWN = 3


def who(front: Front, line: str) -> None:
    """List the tensors, and the modules, optimisers, data sets and containers that hold some.

    A tensor's bytes are those of its elements; a module's include its buffers. The notes add
    what else it keeps alive: a larger storage, a gradient, or what its graph has saved for
    backward. The totals count all of that, each byte once.
    """
    if line:
        raise UsageError(f"%who: takes no arguments: got {line!r}")
    # IPython's Out holds the last results, like the names with an underscore.
    names = [name for name in front.namespace if not name.startswith("_") and name != "Out"]
    holdings = {name: held for name in names if (held := holding_of(front.namespace[name]))}
    if not holdings:
        front.show("No variable holds a tensor.")
        return
    shared = sharers({name: held.blocks for name, held in holdings.items()})
    rows = [
        [name, held.type, held.size, bytes_text(held.nbytes), _notes(held, shared[name])]
        for name, held in holdings.items()
    ]
    header, totals = ["name", "type", "size", "bytes", "notes"], _totals(holdings.values())
    text = table_text(header, rows, totals, left=(0, 1, 2, 4), width=front.width)
    if max(map(len, text.splitlines())) > front.width:
        text = "\n".join(_without_columns(row, front.width) for row in rows + totals)
    front.show(text)


def _without_columns(row: list[str], width: int) -> str:
    name, *cells = row
    parts = ", ".join(part for cell in cells for part in cell.splitlines())
    return textwrap.fill(f"{name}: {parts}", width, subsequent_indent="  ")


def _notes(held: Holding, sharing: list[str]) -> str:
    more = len(sharing) - _SHARERS_SHOWN
    names = ", ".join(sharing[:_SHARERS_SHOWN]) + f" and {more} more" * (more > 0)
    storage = held.blocks if _bytes(held.blocks) > held.nbytes else []
    kept = {"storage": storage, "grad": held.gradients, "graph": held.graph}
    amounts = [f"{what} {bytes_text(_bytes(blocks))}" for what, blocks in kept.items() if blocks]
    return "\n".join([f"shares with {names}"] * bool(sharing) + amounts)


def _bytes(blocks: Iterable[Block]) -> int:
    return sum(block.end - block.start for block in merged(blocks))


def _totals(holdings: Iterable[Holding]) -> list[list[str]]:
    by_device = defaultdict(list)
    for held in holdings:
        for block in (*held.blocks, *held.gradients, *held.graph):
            by_device[block.device].append(block)
    return [
        ["total", device, "", bytes_text(_bytes(blocks)), ""]
        for device, blocks in sorted(by_device.items())
    ]

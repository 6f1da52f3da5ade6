"""Seconds from launch to the first printed tensor: trepl against IPython with PyTorch.

Each REPL runs in a pseudo-terminal. The statement is typed as soon as the prompt shows.
"""

import argparse
import os
import statistics
import sys
import tempfile
from time import perf_counter
from typing import NamedTuple

import pexpect

TARGET = 5
_CURSOR_QUERY, _CURSOR_REPORT = "\x1b[6n", "\x1b[1;1R"
_PROMPT_READY = "\x1b[?2004h"  # Both turn on bracketed paste as they draw the prompt.


class Repl(NamedTuple):
    name: str
    module: str
    statement: str
    printed: str


REPLS = (
    Repl("trepl", "trepl", "torch.ones(2, 3)", "[torch.FloatTensor of size 2x3]"),
    Repl("IPython with PyTorch", "IPython", "import torch; torch.ones(2, 3)", "[1., 1., 1.]])"),
)


def seconds_to_first_tensor(repl: Repl, scratch: str) -> float:
    settings = {"TERM": "xterm", "HOME": scratch, "XDG_STATE_HOME": scratch, "IPYTHONDIR": scratch}
    settings["PYTHONDONTWRITEBYTECODE"] = ""  # A checkout should have bytecode, as an install does.
    start = perf_counter()
    with pexpect.spawn(
        sys.executable,
        ["-m", repl.module],
        cwd=scratch,
        env=os.environ | settings,
        encoding="utf-8",
    ) as terminal:
        terminal.delaybeforesend = None
        _wait_for(terminal, _PROMPT_READY)
        terminal.send(repl.statement + "\r")
        _wait_for(terminal, repl.printed)
        return perf_counter() - start


def _wait_for(terminal: pexpect.spawn, text: str) -> None:
    """A real terminal answers when asked for the cursor; without that, both REPLs would stall."""
    while terminal.expect_exact([text, _CURSOR_QUERY], timeout=120):
        terminal.send(_CURSOR_REPORT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="launches of each (default: 9)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory() as scratch:
        # Alternating spreads the machine's other load over both. The first round warms the caches.
        _, *results = (
            [seconds_to_first_tensor(repl, scratch) for repl in REPLS] for _ in range(rounds + 1)
        )
    for repl, seconds in zip(REPLS, zip(*results, strict=True), strict=True):
        spread = f"{min(seconds):.3f} to {max(seconds):.3f}"
        print(f"{repl.name:<22}{statistics.median(seconds):.3f} s  ({spread})")
    ratio = statistics.median(peer / ours for ours, peer in results)
    print(f"trepl is {ratio:.1f} times sooner (median of {rounds} rounds; the target is {TARGET})")
    return int(ratio < TARGET)


if __name__ == "__main__":
    sys.exit(main())

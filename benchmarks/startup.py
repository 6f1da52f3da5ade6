"""Seconds from launch to the first printed tensor, at a terminal and in a Jupyter kernel."""

import json
import os
import sys
from pathlib import Path
from time import perf_counter

import pexpect
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

_CURSOR_QUERY, _CURSOR_REPORT = "\x1b[6n", "\x1b[1;1R"
_PROMPT_READY = "\x1b[?2004h"  # Both turn on bracketed paste as they draw the prompt.
_STATEMENT = "import torch; torch.ones(2, 3)"
_PRINTED = {"trepl": "[torch.FloatTensor of size 2x3]", "IPython": "[1., 1., 1.]])"}


def _environment(scratch: str) -> dict[str, str]:
    homes = dict.fromkeys(("HOME", "XDG_STATE_HOME", "IPYTHONDIR"), scratch)
    # A checkout should have bytecode, as an install does.
    return os.environ | homes | {"TERM": "xterm", "PYTHONDONTWRITEBYTECODE": ""}


def at_a_terminal(module: str, scratch: str) -> float:
    """The statement is typed as soon as the prompt shows."""
    start, settings = perf_counter(), _environment(scratch)
    with pexpect.spawn(
        sys.executable, ["-m", module], cwd=scratch, env=settings, encoding="utf-8"
    ) as terminal:
        terminal.delaybeforesend = None
        _wait_for(terminal, _PROMPT_READY)
        terminal.send(_STATEMENT + "\r")
        _wait_for(terminal, _PRINTED[module])
        return perf_counter() - start


def _wait_for(terminal: pexpect.spawn, text: str) -> None:
    """A real terminal answers when asked for the cursor; without that, both REPLs would stall."""
    while terminal.expect_exact([text, _CURSOR_QUERY], timeout=120):
        terminal.send(_CURSOR_REPORT)


def in_a_kernel(module: str, scratch: str) -> float:
    argv = [sys.executable, "-Xfrozen_modules=off", "-m", module, "-f", "{connection_file}"]
    Path(scratch, "timed").mkdir(exist_ok=True)
    Path(scratch, "timed/kernel.json").write_text(
        json.dumps({"argv": argv, "display_name": module})
    )
    specs = KernelSpecManager(kernel_dirs=[scratch])
    manager = KernelManager(kernel_name="timed", kernel_spec_manager=specs)
    start = perf_counter()
    manager.start_kernel(cwd=scratch, env=_environment(scratch))
    client = manager.client()
    try:
        client.start_channels()
        reply = client.execute(_STATEMENT, reply=True, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]
        return perf_counter() - start
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


# How to launch each front, and the modules that are trepl's and the peer's.
FRONTS = {
    "terminal": (at_a_terminal, "trepl", "IPython"),
    "kernel": (in_a_kernel, "trepl.jupyter", "ipykernel_launcher"),
}

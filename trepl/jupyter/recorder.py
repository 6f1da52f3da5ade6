"""Keeping the kernel's output for `%save`."""

import sys
from typing import Any

from trepl.display.arrays import printable
from trepl.jupyter.patches import Method, Patches
from trepl.session.log import Log


def record_output(shell: Any, patches: Patches, log: Log) -> None:
    """Capture what a terminal would have shown on standard output."""

    def write(original: Method, text: str) -> Any:
        written = original(text)
        log.capture(text)
        return written

    def format_result(original: Method, result: object) -> Any:
        data, metadata = original(result)
        if "text/plain" in data:
            log.capture(data["text/plain"] + ("\n\n" if printable(result) else "\n"))
        return data, metadata

    def publish(original: Method, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        original(data, *args, **kwargs)
        if "text/plain" in data and not kwargs.get("update"):
            log.capture(f"{data['text/plain']}\n")

    def show_error(original: Method, kind: type, error: BaseException, lines: list[str]) -> None:
        original(kind, error, lines)
        log.capture("".join(f"{line}\n" for line in lines))

    patches.wrap(sys.stdout, "write", write)
    patches.wrap(shell.displayhook, "compute_format_data", format_result)
    patches.wrap(shell.display_pub, "publish", publish)
    patches.wrap(shell, "_showtraceback", show_error)

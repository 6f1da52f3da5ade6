"""Drivers for the three fronts. Each runs trepl in its own process, with a temporary HOME."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pexpect
import pyte
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from trepl.core.codegen.cache import cache_folder
from trepl.display.colour import without_colour
from trepl.display.timing import is_timing_line
from trepl.session import transcript

TRANSCRIPTS = sorted((Path(__file__).parent / "end_to_end/transcripts").glob("*.trepl"))
TIMEOUT = 300
"""Seconds to wait for what should come. Only a failing test waits that long."""
# If a signal comes just before one long sleep begins, Python handles it only at the sleep's end.
UNTIL_CTRL_C = "[*iter(lambda: __import__('time').sleep(0.1), 0)]"

_SETTINGS = (
    *("JUPYTER", "IPYTHON", "XDG_", "NO_COLOR", "TREPL_GPU", "TREPL_STARTUP"),
    *("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH", "PYTHONUNBUFFERED"),
)


def environment(home: Path, **settings: str) -> dict[str, str]:
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(_SETTINGS)}
    cache = str(cache_folder().parent)
    return inherited | {"HOME": str(home), "TERM": "xterm", "TREPL_CACHE": cache} | settings


def allow_ctrl_c() -> None:
    """A shell starts background jobs, such as a test run, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_trepl(
    home: Path,
    *arguments: str | Path,
    stdin: str | bytes = "",
    python: str = sys.executable,
    **settings: str,
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [python, "-m", "trepl", *arguments],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=home,
        env=environment(home, **settings),
        timeout=TIMEOUT,
    )
    return subprocess.CompletedProcess(
        done.args, done.returncode, done.stdout.decode(), done.stderr.decode()
    )


def without_timings(text: str) -> str:
    return "".join(line + "\n" for line in text.splitlines() if not is_timing_line(line))


def assert_replays(session: Path, produced: str) -> None:
    """The text has the session's statements, each with the expected output and one timing."""
    expected = transcript.parse(session.read_text(encoding="utf-8"))
    actual = transcript.parse(produced)
    assert [entry.source for entry in actual] == [entry.source for entry in expected]
    for wanted, got in zip(expected, actual, strict=True):
        report = "\n".join([session.name, got.source, *got.output])
        assert transcript.matches(wanted.output, got.output), report
        assert sum(map(is_timing_line, got.output)) == 1, report


class Terminal:
    """trepl in a pseudo-terminal, seen through a terminal emulator."""

    def __init__(
        self,
        home: Path,
        *arguments: str,
        python: str = sys.executable,
        size: tuple[int, int] = (500, 240),
        **settings: str,
    ) -> None:
        rows, columns = size
        self.home = home
        self.process = pexpect.spawn(
            python,
            ["-m", "trepl", *arguments],
            cwd=home,
            env=environment(home, **settings),
            dimensions=(rows, columns),
            preexec_fn=allow_ctrl_c,
        )
        self.process.delaybeforesend = None
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.process.send  # It reports the cursor's position.
        self._stream = pyte.ByteStream(self.screen)

    def __enter__(self) -> Self:
        self.wait_for_prompt()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.close(force=True)

    def line(self, row: int) -> str:
        cells = self.screen.buffer[row]
        return "".join(cells[x].data for x in range(max(cells, default=-1) + 1)).rstrip()

    @property
    def text(self) -> str:
        """The screen above the cursor."""
        return "".join(self.line(row) + "\n" for row in range(self.screen.cursor.y))

    @property
    def current_line(self) -> str:
        return self.line(self.screen.cursor.y)

    @property
    def typed(self) -> str:
        """The current line up to the cursor, and so without a suggestion."""
        return self.current_line.ljust(self.screen.cursor.x)[: self.screen.cursor.x]

    @property
    def hint(self) -> str:
        return self.line(self.screen.cursor.y + 1).strip()

    @property
    def status_bar(self) -> str:
        return self.line(self.screen.lines - 1)

    def clear(self) -> None:
        """Drop the input and wipe the screen, for the next test that shares the session."""
        self.press("\x0cmark")  # Its echo tells when all earlier keys have been dealt with.
        self.wait_until(lambda: "mark" in self.current_line)
        self.press("\x03")
        self.wait_for_prompt()
        self.press("\x0c")
        self.wait_until(lambda: self.screen.cursor.y == 0 and self.current_line == ">")

    def press(self, keys: str) -> None:
        self.process.send(keys)

    def type(self, keys: str) -> None:
        """Type on one line, and wait until it shows."""
        self.press(keys)
        self.wait_until(lambda: self.typed.endswith(keys))

    def paste(self, text: str) -> None:
        self.press("\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~")

    def new_line(self) -> None:
        row = self.screen.cursor.y
        self.press("\r")
        self.wait_until(lambda: self.screen.cursor.y > row and self.screen.cursor.x >= 3)

    def run(self, keys: str = "", statements: int = 1) -> str:
        """Press the keys and Enter. Return what appears below, without timings."""
        row, timings = self.screen.cursor.y, self.timings
        self.press(keys + "\r")
        self.wait_until(lambda: self.timings >= timings + statements)
        self.wait_for_prompt()
        return without_timings("\n".join(self.text.split("\n")[row + 1 :]))

    @property
    def timings(self) -> int:
        return sum(map(is_timing_line, self.text.splitlines()))

    def wait_for_prompt(self) -> None:
        self.wait_until(lambda: self.current_line == ">" and self.screen.cursor.x == 2)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            try:
                timeout = max(deadline - time.monotonic(), 0)
                self._stream.feed(self.process.read_nonblocking(1 << 16, timeout))
            except (pexpect.TIMEOUT, pexpect.EOF) as end:
                screen = self.text + self.current_line
                raise AssertionError(f"{type(end).__name__} with the screen at\n{screen}") from None

    def exit_status(self) -> int:
        self.process.expect(pexpect.EOF, timeout=TIMEOUT)
        return self.process.wait()


def traceback_text(items: list[str]) -> str:
    """A kernel's traceback, with each wrapped message on one line again."""
    return "".join(re.sub(r"\n  (?=\S)", " ", item) + "\n" for item in items)


@dataclass
class Response:
    reply: dict[str, Any]
    outputs: list[dict[str, Any]]

    @property
    def kinds(self) -> list[str]:
        return [output["msg_type"] for output in self.outputs]

    @property
    def text(self) -> str:
        """The outputs, as a client without HTML or colour shows them."""
        pieces = []
        for content in (output["content"] for output in self.outputs):
            if "text" in content:
                pieces.append(content["text"])
            elif "traceback" in content:
                pieces.append(traceback_text(content["traceback"]))
            elif "text/plain" in content.get("data", ()):  # Widgets' messages have none.
                pieces.append(content["data"]["text/plain"] + "\n")
        return without_colour("".join(pieces))


def kernel_manager(
    home: Path, prefix: Path, kind: type = KernelManager, name: str = "trepl"
) -> Any:
    """A manager for a kernel that is installed under a prefix."""
    specs = KernelSpecManager(kernel_dirs=[str(prefix / "share/jupyter/kernels")])
    return kind(
        kernel_name=name,
        kernel_spec_manager=specs,
        # Unlike TCP ports, these cannot be taken by another test between choosing and binding.
        transport="ipc",
        ip=f"{tempfile.gettempdir()}/trepl-{os.urandom(6).hex()}",  # A socket's path must be short.
        connection_file=str(home / "k.json"),
    )


class Kernel:
    """The kernel as `trepl install-kernel` registers it, behind a real client."""

    def __init__(self, home: Path, python: str = sys.executable, name: str = "trepl") -> None:
        self._register(home, python)
        self.manager = kernel_manager(home, home, name=name)
        self.manager.start_kernel(cwd=home, env=environment(home, TREPL_GPU="emulator"))
        self.client = self.manager.client()

    def _register(self, home: Path, python: str) -> None:
        installed = run_trepl(home, "install-kernel", "--prefix", home, python=python)
        assert installed.returncode == 0, installed.stderr

    def __enter__(self) -> Self:
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(
        self, code: str, on_output: Callable[[Any], object] = lambda _: None, **options: Any
    ) -> Response:
        outputs = []

        def keep(message: dict[str, Any]) -> None:
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append(message)
                on_output(message)

        reply = self.client.execute_interactive(
            code, output_hook=keep, timeout=TIMEOUT, stop_on_error=False, **options
        )
        return Response(reply, outputs)


class OrdinaryKernel(Kernel):
    """IPython's own kernel."""

    def _register(self, home: Path, python: str) -> None:
        spec = home / "share/jupyter/kernels/trepl/kernel.json"  # Where the manager looks.
        spec.parent.mkdir(parents=True)
        argv = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        spec.write_text(json.dumps({"argv": argv, "display_name": "Python", "language": "python"}))


def replay_through_pipe(session: Path, home: Path, python: str = sys.executable) -> None:
    entries = transcript.parse(session.read_text(encoding="utf-8"))
    script = "".join(entry.source + "\n" for entry in entries)
    assert_replays(session, run_trepl(home, stdin=script, python=python).stdout)


def replay_through_terminal(session: Path, home: Path, python: str = sys.executable) -> None:
    text = session.read_text(encoding="utf-8")
    with Terminal(home, python=python, TREPL_GPU="emulator") as terminal:
        terminal.paste(text)
        terminal.run(statements=len(transcript.parse(text)))
        assert_replays(session, terminal.text)


def replay_through_kernel(session: Path, home: Path, python: str = sys.executable) -> None:
    produced = ""
    with Kernel(home, python) as kernel:
        for entry in transcript.parse(session.read_text(encoding="utf-8")):
            produced += transcript.format_statement(entry.source)
            produced += transcript.format_output(kernel.run(entry.source).text)
    assert_replays(session, produced)


REPLAYS = [replay_through_pipe, replay_through_terminal, replay_through_kernel]

"""Building a whole program and running it, on a card or in the emulator."""

import codecs
import os
import selectors
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NoReturn, TextIO

from trepl.core.activity import activity
from trepl.core.errors import DeviceError
from trepl.gpu.card import libcuda
from trepl.gpu.executables.build import Text, build_for_card, build_for_emulator
from trepl.gpu.stand_ins import choice

CELL = "cell.cu"  # What the compiler calls a cell.


def become(
    file: Path, words: Sequence[str], arguments: Sequence[str], is_checked: bool
) -> NoReturn:
    """This process turns into the program, so its input, signals and status need no relaying."""
    argv = [str(file.with_suffix("")), *arguments]
    if choice.is_emulated():
        from trepl.gpu.executables.host import Process

        choice.announce()
        library = build_for_emulator(file, words, is_checked=is_checked)
        Process(library, is_checked).start(argv)
    executable = build_for_card(file, words, _architecture())
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which would carry over.
        signal.signal(number, signal.SIG_DFL)
    os.execv(executable, argv)


def run_cell(source: str, words: Sequence[str], arguments: Sequence[str], is_checked: bool) -> int:
    """In a child process, whose status is returned. A fault that trepl finds is a DeviceError."""
    with tempfile.TemporaryDirectory() as scratch:
        cell, report = Path(scratch, CELL), Path(scratch, "report")
        if choice.is_emulated():
            choice.announce()
            library = build_for_emulator(Text(CELL, source), words, is_checked=is_checked)
            cell.write_text(source, encoding="utf-8")
            python = [sys.executable, "-P", "-u", "-m", "trepl.gpu.executables.host"]
            command = [*python, str(library), str(int(is_checked)), str(cell), str(report)]
            activity.emulated_calls += 1
        else:
            command = [str(build_for_card(Text(CELL, source), words, _architecture()))]
        status = _run_showing_output([*command, *arguments])
        if report.exists():
            raise DeviceError(report.read_text(encoding="utf-8"))
    return status


def _architecture() -> int:
    if not (capabilities := libcuda.capabilities()):
        raise DeviceError("the CUDA driver finds no GPU: TREPL_GPU=emulator does without one")
    major, minor = capabilities[0]
    return 10 * major + minor


def _run_showing_output(command: Sequence[str]) -> int:
    """Through Python's streams, which are a notebook's cell. Only a terminal has input to give."""
    stdin = None if sys.stdin and sys.stdin.isatty() else subprocess.DEVNULL
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=stdin, stdout=pipe, stderr=pipe) as child:
        try:
            assert child.stdout and child.stderr
            _relay({child.stdout: sys.stdout, child.stderr: sys.stderr})
            return child.wait()
        finally:
            child.kill()


def _relay(targets: dict[IO[bytes], TextIO]) -> None:
    with selectors.DefaultSelector() as selector:
        for pipe, target in targets.items():
            decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
            selector.register(pipe, selectors.EVENT_READ, (decoder, target))
        while selector.get_map():
            for key, _ in selector.select():
                decoder, target = key.data
                if not (data := os.read(key.fd, 1 << 16)):
                    selector.unregister(key.fileobj)
                target.write(decoder.decode(data, final=not data))
                target.flush()

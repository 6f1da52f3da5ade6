"""`trepl check`: replay transcripts, and show or update the differences."""

import codecs
import difflib
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from trepl.core.units import counted
from trepl.display.colour import green, red, wants_colour
from trepl.formats.atomic import replacing
from trepl.session import transcript
from trepl.session.streams import InputError, decode, read_bytes
from trepl.session.transcript import Entry
from trepl.session.transcript_update import Revision, revise

_LUA_SUFFIX = ".luarepl"


def check_files(paths: list[Path], update: bool, options: Sequence[str]) -> int:
    """Return the exit status: 1 if a file differs, 2 if one could not be checked.

    The options are those of the `trepl` command that replays them.
    """
    status = 0
    for path in paths:
        try:
            if not check_file(path, update, options):
                status = max(status, 1)
        except InputError as error:
            print(f"trepl: {error}", file=sys.stderr)
            status = 2
        sys.stdout.flush()
    return status


def check_file(path: Path, update: bool = False, options: Sequence[str] = ()) -> bool:
    data = read_bytes(path)
    text = decode(data, path)
    expected = _entries(text, path)
    is_lua = path.suffix.lower() == _LUA_SUFFIX
    actual, early_exit = _replay(expected, ["--lua"] if is_lua else options)
    differences = [
        (entry, revise(entry.output, replayed.output))
        for entry, replayed in zip(expected, actual, strict=False)
        if not transcript.matches(entry.output, replayed.output)
    ]
    comment = "--" if is_lua else "#"
    for entry, revision in differences:
        _print_difference(path, entry, revision.lines(comment) if update else revision.output)

    total = counted(len(expected), "statement")
    if early_exit:
        last = expected[max(len(actual) - 1, 0)]
        print(f"{path}:{last.line_number}: the session {early_exit}{'; not updated' * update}")
        return False
    if not differences:
        print(f"{path}: ok, {total}")
        return True
    if not update:
        print(f"{path}: differs in {len(differences)} of {total}")
        return False
    lines = text.removesuffix("\n").split("\n")
    for entry, revision in reversed(differences):
        lines[entry.output_span] = revision.lines(comment)
    _rewrite(path, data, lines)
    print(f"{path}: updated {len(differences)} of {total}", flush=True)
    _report_new_errors(path, differences)
    return True


def _report_new_errors(path: Path, differences: list[tuple[Entry, Revision]]) -> None:
    """Warn on standard error, which shows even if the diffs do not, with the new line numbers."""
    shift = 0
    for entry, revision in differences:
        if revision.new_error:
            place = f"{path}:{entry.line_number + shift}"
            print(f"{place}: recorded a new error: {revision.new_error}", file=sys.stderr)
        shift += len(revision.output) + len(revision.notes) - len(entry.output)


def _entries(text: str, path: Path) -> list[Entry]:
    entries = transcript.parse(text)
    # A mistyped prompt would pass for output, and --update would then delete the statement.
    in_statements = {
        entry.line_number + offset for entry in entries for offset in range(len(entry.statement))
    }
    for number, line in enumerate(text.split("\n"), start=1):
        if line.startswith(">") and number not in in_statements:
            raise InputError(
                f"{path}:{number}: a statement starts with '> ' and goes on with '>> '; "
                "output that starts with '>' is written '\\>'"
            )
    entries = [entry for entry in entries if entry.source.strip()]
    if not entries:
        raise InputError(f"{path} is not a transcript: no line starts with '> '")
    return entries


def _replay(entries: list[Entry], options: Sequence[str]) -> tuple[list[Entry], str | None]:
    """Run the statements in a new process. Return its entries, and why it exited early, if so."""
    script = "".join(transcript.format_statement(entry.source) for entry in entries)
    session = subprocess.run(
        [sys.executable, "-m", "trepl", *options], input=script.encode(), stdout=subprocess.PIPE
    )
    replayed = transcript.parse(session.stdout.decode(errors="backslashreplace"))[: len(entries)]
    if session.returncode < 0:
        return replayed, f"was killed here ({signal.strsignal(-session.returncode)})"
    if len(replayed) < len(entries):
        return replayed, f"ended here with status {session.returncode}, before the last statement"
    return replayed, None


def _print_difference(path: Path, entry: Entry, output: list[str]) -> None:
    print(f"{path}:{entry.line_number}: - expected, + got")
    print(transcript.format_statement(entry.source), end="")
    expected, actual = transcript.significant(entry.output), transcript.significant(output)
    colours = {"-": red, "+": green} if wants_colour(sys.stdout) else {}
    _, _, _, *changes = difflib.unified_diff(expected, actual, lineterm="")
    for line in changes:
        print("  ..." if line[0] == "@" else colours.get(line[0], str)(f"{line[0]} {line[1:]}"))
    print()


def _rewrite(path: Path, old: bytes, lines: list[str]) -> None:
    """Replace the file atomically, so that a failure leaves the old one."""
    if read_bytes(path) != old:
        raise InputError(f"cannot update {path}: it changed while it was being replayed")
    encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
    newline = "\r\n" if b"\r\n" in old else "\n"
    try:
        with replacing(str(path)) as draft:
            draft.write_text("\n".join(lines) + "\n", encoding, newline=newline)
    except OSError as error:
        raise InputError(f"cannot update {path}: {error.strerror}") from None

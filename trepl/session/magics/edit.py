"""`%edit`."""

import inspect
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

from trepl.display.sources import find_source
from trepl.session.language import Language
from trepl.session.magics import UsageError
from trepl.session.magics.history import RANGE, select
from trepl.session.magics.options import Options
from trepl.session.magics.syntax import parse_call
from trepl.session.streams import InputError, flush_standard_streams, read_text

_NAME = re.compile(r"[^\W\d][\w.]*")
_TAKES_LINE_NUMBER = re.compile(r"\b(n?vim?|gvim|nano|pico|emacs(client)?|micro|kak|hx|gedit)\b")

_last_text = ""


def edit(session: Language, line: str) -> object:
    """Open $VISUAL or $EDITOR, and run what you save. If the editor fails, nothing runs.

    Arguments:
        nothing: an empty file.
        FILE: that file, which then runs as with %run.
        NAME: a function, class or module, or a string that holds code. What was typed in the
            session is defined again. What came from a module is reloaded, if you change it.
        RANGE: statements of the %history, such as 4 or 1-5.
        -p: the text of the last %edit again.
        -n LINE: start at that line.
        -x: run nothing.
    """
    parser = Options("%edit", flags="px")
    parser.add_argument("words", nargs="*")
    parser.add_argument("-n", type=int, default=1)
    options = parser.parse(line)
    target, run = " ".join(options.words), not options.x
    if options.p or not target:
        return _edit_text(session, _last_text * options.p, options.n, run)
    if all(map(RANGE.fullmatch, options.words)):
        text = "".join(f"{source}\n" for _, source in select(session, "%edit", options.words))
        return _edit_text(session, text, options.n, run)
    path = os.path.expanduser(target)
    if not os.path.isfile(path) and not path.endswith(session.script_suffix):
        if (value := _find(session, target)) is not None:
            return _edit_object(session, target, value, options.n, run)
        path += session.script_suffix * (not Path(path).suffix)
    return _edit_file(session, path, options.n, run)


def _find(session: Language, name: str) -> object:
    if not (_NAME.fullmatch(name) and name.partition(".")[0] in session.namespace):
        return None
    with suppress(AttributeError, SyntaxError):  # It is a file, such as `data.json`.
        return eval(name, session.namespace)
    return None


def _edit_object(session: Language, name: str, value: Any, line: int, run: bool) -> object:
    if isinstance(value, str):
        return _edit_text(session, value, line, run)
    source = find_source(value)
    if source is None:
        raise UsageError(f"%edit: {name} has no source to edit")
    if not os.path.isfile(source.file):
        outermost = _outermost(session, value)
        text = (find_source(outermost) or source).text
        return _edit_text(session, textwrap.dedent(text), line, run)
    modules = [each for each in [*sys.modules.values()] if _file_of(each) == source.file]
    if not modules:  # %run defined it.
        return _edit_file(session, source.file, max(line, source.line), run)
    before = Path(source.file).read_bytes()
    _open_editor(source.file, max(line, source.line))
    if run and Path(source.file).read_bytes() != before:
        from trepl.session.magics.reload import reload_in_place

        reload_in_place(modules[0])
    return None


def _outermost(session: Language, value: object) -> object:
    """A method can only be defined again with its class."""
    owner, dot, _ = getattr(value, "__qualname__", "").partition(".")
    return session.namespace.get(owner, value) if dot else value


def _file_of(module: object) -> str | None:
    is_imported = inspect.ismodule(module) and module.__name__ != "__main__"
    return vars(module).get("__file__") if is_imported else None


def _edit_file(session: Language, path: str, line: int, run: bool) -> object:
    _open_editor(path, line)
    if not (run and path.endswith(session.script_suffix) and os.path.exists(path)):
        return None
    session.log.replace_statement(magic := f"%run {shlex.quote(path)}")
    return session.prepare(magic)()


def _edit_text(session: Language, text: str, line: int, run: bool) -> object:
    global _last_text
    with tempfile.TemporaryDirectory(prefix="trepl-") as folder:
        path = Path(folder, f"edit{session.script_suffix}")
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        try:
            _open_editor(str(path), line)
        finally:
            try:
                _last_text = read_text(path)
            except InputError as error:
                raise UsageError(f"%edit: {error}") from None
    if not (run and _last_text.strip()):
        return None
    session.log.replace_statement(text := _last_text.strip("\n"))
    statements, value = session.statements_of(text), None
    for source in statements if any(map(parse_call, statements)) else [text]:
        value = session.prepare(source)()
    return value


def _open_editor(path: str, line: int) -> None:
    default = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    position = [f"+{line}"] if line > 1 and _TAKES_LINE_NUMBER.search(editor) else []
    flush_standard_streams()
    # Ctrl-C is the editor's. Unlike SIG_IGN, a handler is not inherited.
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        command = shlex.split(editor, posix=os.name == "posix")
        status = subprocess.call([*command, *position, os.path.abspath(path)])
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UsageError(f"%edit: cannot start {editor}: {reason}; set EDITOR") from None
    finally:
        signal.signal(signal.SIGINT, handler)
    if status:
        raise UsageError(f"%edit: {editor} exited with {status}, so nothing was run")

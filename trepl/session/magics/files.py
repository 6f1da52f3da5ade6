"""`%run`, `%save`, `%cd` and `!command`."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from trepl.display.sources import scripts_run
from trepl.formats.atomic import replacing
from trepl.session.magics import Frontend, UsageError
from trepl.session.streams import InputError, read_text


def run(frontend: Frontend, line: str) -> None:
    """Run a Python script as `__main__`, among the session's variables.

    `sys.argv`, `__file__` and the import path are the script's while it runs. Arguments are split
    as by a shell.
    """
    name, *arguments = _words("%run", line)
    file = os.path.expanduser(name)
    if not os.path.exists(file) and os.path.exists(file + ".py"):
        file += ".py"
    try:
        source = read_text(file)
    except InputError as error:
        raise UsageError(f"%run: {error}") from None
    path = os.path.abspath(file)
    code = compile(source, path, "exec", dont_inherit=True)

    scripts_run[:] = [*(other for other in scripts_run if other != path), path]
    folder = os.path.dirname(os.path.realpath(path))
    argv, outer_file = sys.argv[:], frontend.namespace.get("__file__")
    sys.argv[:] = [name, *arguments]
    sys.path.insert(0, folder)
    frontend.namespace["__file__"] = path
    try:
        exec(code, frontend.namespace)
    except SystemExit as request:  # It ends the script, not the session.
        if request.code:
            raise UsageError(f"%run: {name} exited with {request.code!r}") from None
    finally:
        sys.argv[:] = argv
        if folder in sys.path:
            sys.path.remove(folder)
        frontend.namespace.pop("__file__", None)
        if outer_file:
            frontend.namespace["__file__"] = outer_file


def save(frontend: Frontend, line: str) -> None:
    """Write the statements so far, with their output, as a transcript for `trepl check`.

    A name without a suffix gets `.trepl`. An existing file is replaced only with -f. Only you
    can read the file.
    """
    words = _words("%save", line)
    names = [word for word in words if word != "-f"]
    if len(names) != 1:
        raise UsageError(f"%save: takes one file, in quotes if it has spaces: got {line!r}")
    path = Path(os.path.expanduser(names[0]))
    if not path.suffix and not path.is_dir():
        path = path.with_suffix(frontend.transcript_suffix)
    text = frontend.transcript()
    if not text:
        raise UsageError("%save: no statement has run yet")
    if "-f" not in words and os.path.lexists(path):
        raise UsageError(f"%save: {path} exists; %save -f replaces it")
    try:
        with replacing(str(path), private=True) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"%save: cannot write {path}: {error.strerror}") from None
    frontend.show(f"Saved the session in {path}")


def cd(frontend: Frontend, line: str) -> None:
    """Change the working folder, which `!cd` cannot. Alone, it goes to your home folder."""
    names = _words("%cd", line or "~")
    if len(names) != 1:
        raise UsageError(f"%cd: takes one folder, in quotes if it has spaces: got {line!r}")
    try:
        os.chdir(os.path.expanduser(names[0]))
    except OSError as error:
        raise UsageError(f"%cd: cannot enter {names[0]}: {error.strerror}") from None
    frontend.show(os.getcwd())


def shell(frontend: Frontend, line: str) -> None:
    """Run a command in the system's shell, as typed. A status other than 0 is shown."""
    _run_command(frontend, line)


def assign(frontend: Frontend, line: str) -> None:
    """`x = !ls` keeps the command's lines in a list, and `t = %timeit -o f()` the magic's value."""
    name, _, magic = map(str.strip, line.partition("="))
    if frontend.name == "lua":  # Its namespace is a copy.
        raise UsageError(f"{name} = {magic}: only Python can keep a magic's value")
    if magic.startswith("!"):
        frontend.namespace[name] = _run_command(frontend, magic[1:], subprocess.PIPE).splitlines()
    else:
        frontend.namespace[name] = frontend.prepare(magic)()


def _run_command(frontend: Frontend, command: str, stdout: int | None = None) -> str:
    sys.stdout.flush()
    try:
        done = subprocess.run(command, shell=True, stdout=stdout, errors="surrogateescape")
    except KeyboardInterrupt:
        raise KeyboardInterrupt from None  # Without the frames of subprocess.
    if done.returncode:
        frontend.show(f"[exit status {done.returncode}]")
    return done.stdout


def _words(magic: str, line: str) -> list[str]:
    if os.path.exists(line):  # Its spaces need no quotes.
        return [line]
    try:
        words = shlex.split(line, posix=os.name == "posix")
    except ValueError as error:
        raise UsageError(f"{magic}: {str(error).lower()}: {line}") from None
    if not words:
        raise UsageError(f"{magic}: needs a file")
    return words

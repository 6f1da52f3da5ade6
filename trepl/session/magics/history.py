"""`%history`."""

import os
import re
from fnmatch import fnmatchcase

from trepl.formats.atomic import replacing
from trepl.session.language import Language
from trepl.session.magics import UsageError
from trepl.session.magics.options import Options
from trepl.session.transcript import format_statement

RANGE = re.compile(r"(\d+)(?:([-:])(\d*))?")
_EARLIER = "~"


def history(session: Language, line: str) -> None:
    """List the statements of this session.

    Options:
        RANGE: only those such as 4, 1-5 or 3-. With a colon, as in 1:6, the end is left out.
        -n: with their numbers, which are those of `<input 4>` in a traceback.
        -p: with prompts.
        -l [N]: the last N, by default 10.
        -g [PATTERN]: those that contain PATTERN, which may have * and ?. Statements of
            earlier sessions are searched too, and marked with ~.
        -u: each only once.
        -f FILE: write them to a file. An existing one is replaced only with -y.
    """
    parser = Options("%history", flags="gnpuyrt")  # IPython's -r and -t make no difference.
    parser.add_argument("words", nargs="*")
    parser.add_argument("-l", nargs="?", type=int, const=10)
    parser.add_argument("-f")
    options = parser.parse(line)

    chosen = select(session, "%history", [] if options.g else options.words)
    entries = [(str(number), source) for number, source in chosen]
    if options.g:
        earlier = [(_EARLIER, each) for each in session.history.earlier()]
        pattern = f"*{' '.join(options.words).replace('[', '[[]')}*"
        entries = [entry for entry in earlier + entries if fnmatchcase(entry[1], pattern)]
    if options.u:
        entries = [*{entry[1]: entry for entry in reversed(entries)}.values()][::-1]
    if options.l is not None:
        entries = entries[max(len(entries) - options.l, 0) :]

    numbered = options.n or (options.g and not options.f)
    text = "".join(_format(label * numbered, source, options.p) for label, source in entries)
    if options.f:
        _write(os.path.expanduser(options.f), text, options.y)
    else:
        print(text, end="")  # `show` would break long lines, which could then not be copied.


def select(session: Language, magic: str, ranges: list[str]) -> list[tuple[int, str]]:
    """The numbered statements in these ranges, or all, except the one that is running."""
    statements = session.history.statements()
    statements.pop(session.history.count, None)
    chosen: list[tuple[int, str]] = []
    for text in ranges or ["1-"]:
        if not (match := RANGE.fullmatch(text)):
            raise UsageError(f"{magic}: takes this session's numbers, such as 4 or 1-5: got {text}")
        first, separator, end = match.groups()
        last = int(end or session.history.count) - (separator == ":") if separator else int(first)
        chosen += [entry for entry in statements.items() if int(first) <= entry[0] <= last]
    return chosen


def _format(label: str, source: str, with_prompts: bool) -> str:
    first, *rest = (format_statement(source)[:-1] if with_prompts else source).split("\n")
    margin = f"{label:>4}: " if label else ""
    lines = [margin + first, *(" " * len(margin) + line if line else "" for line in rest)]
    return "\n".join(lines) + "\n"


def _write(path: str, text: str, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path):
        raise UsageError(f"%history: {path} exists; -y replaces it")
    try:
        with replacing(path, private=True) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"%history: cannot write {path}: {error.strerror}") from None

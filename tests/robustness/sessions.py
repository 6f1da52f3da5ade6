"""Piped sessions whose statements' outputs are looked up by their source."""

from tests.fronts import run_trepl, without_timings
from trepl.session import transcript


def outputs_of(home, statements, **settings):
    """What each statement showed, and standard error. The session must reach its end."""
    done = run_trepl(home, stdin="\n".join([*statements, "'the end'\n"]), **settings)
    entries = transcript.parse(done.stdout)
    shown = {entry.source: without_timings("\n".join(entry.output)).strip() for entry in entries}
    assert done.returncode in (0, 1), done.stderr
    assert shown.get("'the end'") == "'the end'", done.stdout + done.stderr
    return shown, done.stderr


def last_line(output):
    return output.rpartition("\n")[2]

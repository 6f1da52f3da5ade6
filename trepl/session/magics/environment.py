"""`%env`."""

import os
import re

from trepl.session.magics import Frontend, UsageError

_SETTING = re.compile(r"([^\s=]*)(?:\s*=\s*|\s+)(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(\w+)|\$?\{(\w+)\}")
_SECRET = re.compile(r"key|token|secret|passw|credential", re.IGNORECASE)


def env(frontend: Frontend, line: str) -> str | None:
    """List the environment variables, give the value of NAME, or set it.

    In a value, `$name` and `{name}` stand for a variable of the session, or else of the
    environment. The list hides what looks like a secret.
    """
    if not line:
        shown = {n: "<hidden>" if _SECRET.search(n) else text for n, text in os.environ.items()}
        frontend.show("\n".join(f"{name}={text}" for name, text in sorted(shown.items())))
        return None
    if not (setting := _SETTING.fullmatch(line)):
        if line not in os.environ:
            raise UsageError(f"%env: {line} is not set")
        return os.environ[line]

    def expand(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        return str(frontend.namespace.get(name, os.environ.get(name, variable[0])))

    name, value = setting[1], _VARIABLE.sub(expand, setting[2])
    try:
        os.environ[name] = value
    except (OSError, ValueError):
        raise UsageError(f"%env: cannot set {name!r} to {value!r}") from None
    frontend.show(f"env: {name}={value}")
    return None

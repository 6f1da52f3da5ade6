"""Statements that a session must outlive, in every front. Each has a text that it must show."""


def _error(body, base="Exception", shown="Odd"):
    return f"exec('''class Odd({base}): {body}''')\nraise Odd('boom')", shown


def _broken(attribute, action="1 / 0"):
    return _error(f"{attribute} = property(lambda *_: {action})")


def _value(action, shown):
    return f"type('Odd', (), {{'__repr__': lambda _: {action}}})()", shown


SETUP = "import builtins, ctypes, dataclasses, io, os, subprocess, sys, tempfile; out = sys.stdout"

ERRORS = {
    "locals without keys": (
        "eval('agee', {}, type('Columns', (), {'__getitem__': lambda _, key: {}[key]})())",
        "NameError: name 'agee' is not defined",
    ),
    "locals without end": (
        "eval('a / 0', {}, type('Ones', (), {'__getitem__': lambda *_: 1})())",
        "ZeroDivisionError",
    ),
    "odd globals": ("exec('1 / 0', type('G', (dict,), {'get': None})())", "ZeroDivisionError"),
    "str raises": _error("__str__ = __repr__ = lambda _: 1 / 0"),
    "str exits": _error("__str__ = lambda _: sys.exit(3)"),
    "str recurses": _error("__str__ = lambda self: str(self)"),
    "getattr": _error("__getattr__ = lambda _, name: {}[name]", shown="Odd: boom"),
    "getattribute": _error("__getattribute__ = lambda *_: 1 / 0", shown="Odd: boom"),
    "setattr": _error("__setattr__ = lambda *_: 1 / 0", shown="Odd: boom"),
    "no truth value": _error("__bool__ = __eq__ = __hash__ = lambda *_: 1 / 0", shown="Odd: boom"),
    "false": _error("__len__ = lambda _: 0", shown="Odd: boom"),
    "own renderer": _error("_render_traceback_ = lambda _: [1]", shown="Odd: boom"),
    "base exception": _error("pass", "BaseException", "Odd: boom"),
    "notes": _broken("__notes__"),
    "notes exit": _broken("__notes__", "sys.exit(3)"),
    "notes take all memory": _broken("__notes__", "bytes(1 << 60)"),
    "class": _broken("__class__"),
    "traceback": _broken("__traceback__"),
    "cause": _broken("__cause__"),
    "endless causes": _broken("__cause__", "Odd()"),
    "metaclass": _error("pass", 'Exception, metaclass=type("M", (type,), {"__getattribute__": 0})'),
    "cycle": (
        "a, b = KeyError(1), OSError(2); a.__cause__, b.__cause__ = b, a; raise a",
        "KeyError: 1",
    ),
    "vast group": (
        "g = [KeyError()]; [g.append(ExceptionGroup('vast', g[-1:] * 2)) for _ in range(60)];\n"
        "raise g[-1]",
        "ExceptionGroup: vast",
    ),
    "syntax error": ("raise SyntaxError('odd', (1, 'x', 'y', 4))", "SyntaxError: odd"),
    "generator exit": ("raise GeneratorExit('done')", "GeneratorExit: done"),
    "stop iteration": ("next(iter(()))", "StopIteration"),
    "surrogate": ("raise ValueError('a' + chr(0xD800))", "ValueError: a\\ud800"),
    "traceback limit": (
        "sys.tracebacklimit = 'x'; 1 / 0\ndel sys.tracebacklimit",
        "ZeroDivisionError",
    ),
}
VALUES = {
    "repr raises": _value("1 / 0", "ZeroDivisionError"),
    "repr exits": _value("sys.exit(3)", "SystemExit: 3"),
    "repr has a surrogate": _value("chr(0xD800)", "\\ud800"),
    "repr is no plain text": _value("type('S', (str,), {'__add__': None})('o' + 'dd')", "odd"),
    "printed surrogate": ("print('a' + chr(0xD800))", "a\\ud800"),
}
# Each line is a statement, and the last one undoes the rest if there is need.
STATES = {
    "closed streams": (
        "sys.stdout.close(); sys.stderr.close(); sys.stdin.close()\nprint(7 * 13)",
        "91",
    ),
    "closed descriptors": ("os.close(0); os.close(1); os.close(2)\nprint(7 * 13)", "91"),
    "no streams": (
        "kept = sys.stdin, sys.stderr; sys.stdin = sys.stdout = sys.stderr = None\n1 / 0\n"
        "sys.stdout = out; sys.stdin, sys.stderr = kept",
        "ZeroDivisionError",
    ),
    "deleted stream": ("del sys.stdout\n7 * 13\nsys.stdout = out", "91"),
    "closed file for a stream": (
        "kept = sys.stderr; sys.stdout = sys.stderr = open(os.devnull, 'w'); sys.stdout.close()\n"
        "7 * 13\nsys.stdout, sys.stderr = out, kept",
        "91",
    ),
    "redirected descriptor": (
        "kept = os.dup(1); os.dup2(os.open(os.devnull, os.O_WRONLY), 1);\n"
        "7 * 13\nos.dup2(kept, 1);",
        "91",
    ),
    "hooks": (
        "kept = sys.displayhook; sys.displayhook = sys.excepthook = None\n1\n1 / 0\n"
        "sys.displayhook, sys.excepthook = kept, sys.__excepthook__",
        "ZeroDivisionError",
    ),
    "built-ins": (
        "kept = vars(builtins).copy(); builtins.str = builtins.exec = None; del builtins.max\n"
        "1 / 0\nf'{str} {exec}'\nmax\nvars(builtins).update(kept)",
        "'None None'",
    ),
    "import": (
        "kept = __import__; builtins.__import__ = None\n1 / 0\nbuiltins.__import__ = kept",
        "ZeroDivisionError",
    ),
    "recursion limit": (
        "import inspect; sys.setrecursionlimit(low := len(inspect.stack(0)) + 15)\n"
        "(f := lambda: f())()\nf'kept {sys.getrecursionlimit() == low}'\n"
        "sys.setrecursionlimit(1000)",
        "'kept True'",
    ),
    "working folder": (
        "kept = os.getcwd(); os.chdir(tempfile.mkdtemp()); os.rmdir(os.getcwd())\n1 / 0\n"
        "os.chdir(kept)",
        "ZeroDivisionError",
    ),
    "child falls through": ("pid = os.fork()\nf'status {os.waitpid(pid, 0)[1]}'", "'status 0'"),
    "child exits": (
        "pid = os.fork() or sys.exit(3)\nf'status {os.waitpid(pid, 0)[1] >> 8}'",
        "'status 3'",
    ),
    "child fails": (
        # It is awaited at once, or its traceback would race with the drawing of the next prompt.
        "status = os.waitpid(os.fork() or 1 / 0, 0)[1]\nf'status {status >> 8}'",
        "'status 1'",
    ),
    "no modules": ("sys.modules.clear()\n1 / 0", "ZeroDivisionError"),
    "no child of ours": ("os.wait()", "ChildProcessError"),
}
STATEMENTS = ERRORS | VALUES | STATES

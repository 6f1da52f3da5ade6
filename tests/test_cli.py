import signal
import subprocess
import sys
import zipfile

import pytest

import trepl
from tests.fronts import (
    TIMEOUT,
    UNTIL_CTRL_C,
    allow_ctrl_c,
    environment,
    run_trepl,
    without_timings,
)

REPORT = """\
import sys
print(sys.argv, sys.path[0], __name__, globals().get("__file__"))
print(sys.modules["__main__"].__dict__ is globals(), "torch" in globals())
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["my café/tool.py", "-i", "--help", "--", "-c", "x"],
        ["--", "my café/tool.py", "a"],
        ["link.py"],
        ["my café", "a"],
        ["tool.zip", "a"],
        ["-c", REPORT, "--version", "a"],
        [f"-c{REPORT}", "a"],
        ["-m", "link", "-c"],
        ["-c", ""],
        ["-c", "raise SystemExit(7)"],
        ["-c", "raise SystemExit('farewell')"],
        ["-c", "1 / 0"],
        ["-c", "1 +"],
        ["-c", "raise KeyboardInterrupt"],
        ["-c", "import sys; sys.excepthook = lambda *_: print('mine'); 1 / 0"],
        ["-c", "import atexit; atexit.register(print, 'last'); 1 / 0"],
        ["-m", "no_such_module"],
        ["missing.py"],
        ["windows.py"],
        ["latin.py"],
        ["--no-such-option"],
    ],
    ids=lambda arguments: " ".join(arguments)[:40],
)
def test_programs_run_as_in_python(arguments, tmp_path):
    folder = tmp_path / "my café"
    folder.mkdir()
    (folder / "tool.py").write_text(REPORT)
    (folder / "__main__.py").write_text(REPORT)
    (tmp_path / "link.py").symlink_to(folder / "tool.py")
    (tmp_path / "windows.py").write_bytes("\ufeffprint('''é\r\nb''')\r\n".encode())
    (tmp_path / "latin.py").write_bytes("# coding: latin-1\nprint('é')\n".encode("latin-1"))
    with zipfile.ZipFile(tmp_path / "tool.zip", "w") as archive:
        archive.writestr("__main__.py", REPORT)

    ours = run_trepl(tmp_path, *arguments)
    python = subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert (ours.returncode, ours.stdout) == (python.returncode, python.stdout)
    assert bool(ours.stderr) == bool(python.stderr)
    assert "cli.py" not in ours.stderr


def test_e_is_c_and_a_dash_is_standard_input(tmp_path):
    assert run_trepl(tmp_path, "-e", "import torch; print(torch.__name__)").stdout == "trepl\n"
    assert (
        run_trepl(tmp_path, "-", "a", stdin="import sys\nprint(sys.argv)").stdout == "['-', 'a']\n"
    )


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "raise SystemExit(3)"])
def test_i_opens_a_session_on_the_programs_variables(ending, tmp_path):
    done = run_trepl(tmp_path, "-ic", f"F = 6; {ending}", stdin="F * 7, nn.__name__")
    assert without_timings(done.stdout) == "> F * 7, nn.__name__\n(42, 'trepl.nn')\n"
    assert (done.returncode, "Traceback" in done.stderr) == (0, ending != "pass")


def test_version_and_help(tmp_path):
    assert run_trepl(tmp_path, "--version").stdout == f"trepl {trepl.version.trepl}\n"
    assert "trepl check [--update] FILE" in run_trepl(tmp_path, "--help").stdout


def test_missing_script_is_named(tmp_path):
    message = "trepl: cannot read missing.py: No such file or directory\n"
    assert run_trepl(tmp_path, "missing.py").stderr == message


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["-c", "while True: print('x')"], ""),
        ([], "while True: print('x')"),
        ([], "'x' * 10000\n" * 1000),
    ],
    ids=["script", "printing", "values"],
)
def test_closed_output_ends_quietly(arguments, stdin, tmp_path):
    with start(tmp_path, arguments, stdin) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(TIMEOUT), process.stderr.read()) == (141, "")


def test_broken_pipe_of_the_users_own_is_reported(tmp_path):
    done = run_trepl(tmp_path, "-c", "import os; r, w = os.pipe(); os.close(r); os.write(w, b'x')")
    assert (done.returncode, done.stderr.count("BrokenPipeError")) == (1, 1)


def test_ctrl_c_ends_a_scripted_session(tmp_path):
    script = f"print('started'); {UNTIL_CTRL_C}\nprint('too late')"
    with start(tmp_path, [], script) as process:
        assert "started\n" in iter(process.stdout.readline, "")
        process.send_signal(signal.SIGINT)
        rest = without_timings(process.stdout.read())
        assert rest.endswith("\nKeyboardInterrupt\n")
        assert (process.wait(TIMEOUT), process.stderr.read()) == (130, "")


def start(home, arguments, stdin):
    process = subprocess.Popen(
        [sys.executable, "-m", "trepl", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=home,
        env=environment(home),
        preexec_fn=allow_ctrl_c,
    )
    process.stdin.write(stdin)
    process.stdin.close()
    return process


@pytest.mark.parametrize(
    ("name", "cure"),
    [("a.py", "save it as UTF-8"), ("a.trepl", "trepl check"), ("a.ipynb", "in Jupyter")],
)
def test_a_file_that_is_no_script_gets_its_cure(name, cure, tmp_path):
    (tmp_path / name).write_text("print(1)", encoding="utf-16")
    done = run_trepl(tmp_path, name)
    assert done.returncode == 2 and cure in done.stderr

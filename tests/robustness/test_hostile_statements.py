"""Nothing that a statement does ends or hangs the session, in any front."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.fronts import (
    Kernel,
    OrdinaryKernel,
    Terminal,
    environment,
    run_trepl,
    without_timings,
)
from tests.robustness.hostile_statements import ERRORS, SETUP, STATEMENTS
from trepl.session.transcript import parse

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=[Kernel, OrdinaryKernel])
def kernel(request, tmp_path_factory):
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("PYTEST_CURRENT_TEST")  # Or ipykernel leaves the descriptors alone.
            kernel = stack.enter_context(request.param(tmp_path_factory.mktemp("home")))
        kernel.run(f"%load_ext trepl\n{SETUP}")
        yield kernel


@pytest.fixture(scope="module")
def terminal(tmp_path_factory):
    with Terminal(tmp_path_factory.mktemp("home"), size=(60, 160)) as terminal:
        terminal.run(SETUP)
        yield terminal


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    """The output of each mishap, from one session."""
    script = "".join(f"{statements}\nprint('-' * 9)\n" for statements, _ in STATEMENTS.values())
    entries = parse(run_trepl(tmp_path_factory.mktemp("home"), stdin=f"{SETUP}\n{script}").stdout)
    output = "\n".join(line for entry in entries for line in entry.output)
    return dict(zip(STATEMENTS, output.split("-" * 9)[:-1], strict=True))


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_scripted_session_goes_on(scripted, name):
    assert STATEMENTS[name][1] in without_timings(scripted[name])


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_kernel_goes_on(kernel, name):
    statements, expected = STATEMENTS[name]
    shown = "".join(kernel.run(source).text for source in statements.split("\n"))
    assert expected in without_timings(shown)
    assert kernel.run("print(6 * 7)").text.startswith("42\n")


@pytest.mark.parametrize("name", STATEMENTS)
def test_the_terminal_goes_on(terminal, name):
    statements, expected = STATEMENTS[name]
    terminal.clear()
    assert expected in "".join(map(terminal.run, statements.split("\n")))
    assert terminal.run("print(6 * 7)") == "42\n"


def test_the_prompt_outlives_a_signal_handler_that_raises(terminal):
    terminal.clear()
    terminal.run("import signal; stop = lambda: (signal.setitimer(0, 0), 1 / 0)")
    terminal.run(
        "signal.signal(signal.SIGALRM, lambda _, at: at.f_code.co_name == 'select' and stop());"
    )
    terminal.press("signal.setitimer(0, 0.2, 0.2);\r")
    terminal.wait_until(lambda: "ZeroDivisionError: " in terminal.text)
    terminal.wait_for_prompt()
    assert terminal.run("6 * 7") == "42\n"


@pytest.mark.parametrize("name", ["locals without keys", "getattr", "notes exit"])
def test_a_program_ends_with_the_report_of_its_own_error(name, tmp_path):
    statements, expected = ERRORS[name]
    done = run_trepl(tmp_path, "-c", f"{SETUP}\n{statements}")
    assert (done.returncode, done.stderr.count("Traceback")) == (1, 1)
    assert expected in done.stderr.splitlines()[-1]


def test_luas_prompt_outlives_its_closed_streams(tmp_path):
    done = run_trepl(tmp_path, "--lua", stdin="io.stdout:close()\nio.stdin:close()\n6 * 7\n")
    assert parse(done.stdout)[-1].output[0].rstrip() == "42"


FLOOD = "print('first'); ctypes.PyDLL(None).write({}, b'\\xc3\\xa9x' * 7_000_000, 21_000_000)"


def test_c_code_prints_megabytes_with_the_gil_held_in_a_script(tmp_path):
    done = run_trepl(tmp_path, stdin=f"{SETUP}\n{FLOOD.format(1)}; print('\\nlast')")
    assert parse(done.stdout)[1].output[:-1] == ["first", "éx" * 7_000_000, "last"]


@pytest.mark.parametrize(("descriptor", "stream"), [(1, "stdout"), (2, "stderr")])
def test_c_code_prints_megabytes_with_the_gil_held_in_a_cell(kernel, descriptor, stream):
    code = f"{FLOOD.format(descriptor)}; print('last', file=sys.{stream}); 6 * 7"
    *printed, result, _ = (output["content"] for output in kernel.run(code).outputs)
    text = "".join(each["text"] for each in printed if each["name"] == stream)
    assert text.removeprefix("first\n") == "éx" * 7_000_000 + "last\n"
    assert result["data"]["text/plain"] == "42"


def test_c_output_is_shown_while_the_cell_runs(kernel, tmp_path):
    code = f"os.write(1, b'waiting')\nwhile not os.path.exists('{tmp_path}/seen'): pass"
    assert kernel.run(code, lambda _: (tmp_path / "seen").touch()).text.startswith("waiting")


CHILDREN = """\
if True:
    import multiprocessing
    print("parent")
    for method in ("fork", "spawn"):
        child = multiprocessing.get_context(method).Process(target=print, args=[method * 50_000])
        child.start(); child.join()
        print("joined")
    subprocess.run("echo shell > /dev/stdout", shell=True)
"""
PRINTED = f"parent\n{'fork' * 50_000}\njoined\n{'spawn' * 50_000}\njoined\nshell\n"


def test_what_children_print_reaches_the_cell_once_and_in_order(kernel):
    assert without_timings(kernel.run(CHILDREN).text) == PRINTED


def test_what_children_print_reaches_the_transcript_once_and_in_order(tmp_path):
    assert without_timings(run_trepl(tmp_path, stdin=f"{SETUP}\n{CHILDREN}").stdout).endswith(
        f"shell=True)\n{PRINTED}"
    )


def test_a_reader_that_has_stopped_holds_back_the_writer(tmp_path):
    """Or an endless loop under `trepl | less` would fill the memory."""
    script = """\
import os, select
def fill():
    os.set_blocking(1, False)
    for megabytes in range(200):
        for _ in range(256):
            if not select.select([], [1], [], 0.5)[1]:
                return megabytes
            os.write(1, b"x" * 4095 + b"\\n")
    return 200
os._exit(fill())
"""
    reading, writing = os.pipe()
    command = [sys.executable, "-m", "trepl"]
    done = subprocess.run(command, input=script.encode(), stdout=writing, env=environment(tmp_path))
    os.close(reading)
    os.close(writing)
    assert done.returncode < 200

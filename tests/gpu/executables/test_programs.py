"""`trepl program.cu`, and a %%cuda cell with main(), as users run them."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fronts import TIMEOUT, Kernel, allow_ctrl_c, environment, run_trepl
from tests.gpu.harness import ON_CARD
from trepl.core.codegen.toolchain import find_compiler
from trepl.core.errors import DeviceError
from trepl.gpu import toolkit
from trepl.gpu.executables import build

pytestmark = [
    pytest.mark.slow,
    pytest.mark.emulator,
    pytest.mark.skipif(not toolkit.find_nvcc(), reason="this test needs `trepl install-gpu nvcc`"),
    pytest.mark.skipif(not find_compiler("c++"), reason="this test needs a C++ compiler"),
]

TOUR = Path(__file__).with_name("tour.cu")
RUNTIME = """\
scaled 3 6 9 12
symbols 144 11
managed 0 1 2 3
pinned 12 9 6 3
timed 1
graph 0 8 16 24
pitched 3 0 9 0
device 32 64 42
launched
héllo from 0
cudaSuccess
"""


def run(home, *arguments, **settings):
    return run_trepl(home, *arguments, **{"TREPL_GPU": "emulator"} | settings)


def quoted(text):
    lines = TOUR.read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, start=1) if text in line)
    return f"tour.cu:{number}: {lines[number - 1].strip()}"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One folder, so that the program is compiled once."""
    return tmp_path_factory.mktemp("home")


def test_the_runtime(home):
    done = run(home, TOUR, "runtime", TREPL_GPU="cuda" if ON_CARD else "emulator")
    assert (done.returncode, done.stdout, done.stderr) == (0, RUNTIME + "end\n", "")


def test_arguments_input_and_the_status_are_the_programs(home):
    done = run(home, TOUR, "echo", "a b", "--help", stdin="é\n")
    assert (done.returncode, done.stdout, done.stderr) == (4, "a b|--help|é\n", "to stderr\n")


def test_a_call_that_a_card_refuses_gives_its_status_and_says_why(home):
    done = run(home, TOUR, "misuse")
    statuses = ["InvalidValue"] * 3 + ["MemoryAllocation"] * 2 + ["InvalidConfiguration"]
    expected = [*(f"cudaError{name}" for name in statuses), "cudaSuccess"]
    expected += ["cudaErrorMissingConfiguration", "cudaErrorAssert", "end"]
    assert (done.returncode, done.stdout.split()) == (0, expected)
    for reason in (
        "32 bytes do not fit at byte 0 of 16 bytes of device memory, the source\n  called at "
        + quoted("host, device, 32"),
        "the target is an address in the host's memory",
        "it takes the start of device memory, and got an address in the host's memory",
        quoted("<<<1, 2000>>>"),
        "n > 0",
    ):
        assert reason in done.stderr


@pytest.mark.parametrize(
    ("mode", "message", "lines"),
    [
        ("overrun", "count: out-of-bounds store", ["void count", '"overrun"']),
        ("freed", "count: ", ["void count", '"freed"']),
        ("host", "count: ", ["void count", '"host"']),
        ("race", "race", ["void add", '"race"']),
        ("unset", "scale: ", ["x[i] *=", '"unset"']),
        ("early", "before it has waited for count", ["return device[3]"]),
        ("refused", "never called cudaGetLastError()", ['"refused"']),
        ("lacking", "the emulator does not have cudaIpcCloseMemHandle", ['"lacking"']),
    ],
)
def test_a_fault_fails_the_program_and_names_its_lines(home, mode, message, lines):
    done = run(home, TOUR, mode)
    assert (done.returncode, done.stdout) == (1, "end\n" * (mode == "refused")), done.stderr
    for expected in (message, *map(quoted, lines)):
        assert expected in done.stderr


@pytest.mark.parametrize(
    ("mode", "output", "message"),
    [
        ("dereference", "before\n", "touches byte 8 of 16 bytes of device memory"),
        ("null", "", "follows a null pointer"),
    ],
)
def test_a_crash_of_the_hosts_code_is_explained(home, mode, output, message):
    done = run(home, TOUR, mode)
    assert (done.returncode, done.stdout) == (-signal.SIGSEGV, output)
    assert message in done.stderr and quoted(f'"{mode}"') in done.stderr


def test_ctrl_c_ends_an_endless_kernel(home):
    with subprocess.Popen(
        [sys.executable, "-m", "trepl", TOUR, "endless"],
        cwd=home,
        env=environment(home, TREPL_GPU="emulator"),
        stdout=subprocess.PIPE,
        preexec_fn=allow_ctrl_c,
    ) as program:
        assert program.stdout.readline() == b"go\n"
        program.send_signal(signal.SIGINT)
        assert program.wait(TIMEOUT) == -signal.SIGINT


def test_several_files_with_awkward_names_and_a_header_that_changes(tmp_path):
    folder = tmp_path / "my café $(touch ran)"
    folder.mkdir()
    main, helper, header = (folder / name for name in ("A `b`.CU", "helper.cpp", "the value.h"))
    text = '#include <cstdio>\nint value();\nint main() { printf("%d\\n", value() + MORE); }\n'
    main.write_text(text, encoding="utf-8-sig", newline="\r\n")
    helper.write_text('#include "the value.h"\nint value() { return VALUE; }\n')
    flags = "--nvcc=-DMORE=10 -arch sm_90 -lcudart"

    alone = run(tmp_path, flags, main)
    assert alone.returncode == 1 and "undefined reference to value()" in alone.stderr
    for value in (1, 2):
        header.write_text(f"#define VALUE {value}\n")
        done = run(tmp_path, flags, "--nvcc", f"'{helper}'", main)
        assert (done.stdout, done.stderr) == (f"{10 + value}\n", "")
    header.write_text("#define VALUE oops\n")
    broken = run(tmp_path, flags, "--nvcc", f"'{helper}'", main)
    assert broken.returncode == 1 and "the value.h:1:15: error: " in broken.stderr
    assert not list(tmp_path.rglob("ran"))


def test_a_second_build_runs_no_compiler(home, monkeypatch):
    monkeypatch.chdir(home)
    first = build.build_for_emulator(TOUR, [], is_checked=True)
    monkeypatch.setattr(build, "run_compiler", None)
    assert build.build_for_emulator(TOUR, [], is_checked=True) == first


def test_a_cards_executable_is_linked_to_the_real_runtime(tmp_path):
    text = "#include <cstdio>\nint main() { int n; cudaRuntimeGetVersion(&n); return n / 1000; }"
    executable = build.build_for_card(build.Text("main.cu", text), ["-O2"], 90)
    assert subprocess.run([executable]).returncode in (12, 13)


def test_a_missing_nvcc_gets_its_command(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(DeviceError, match=r"run: trepl install-gpu nvcc$"):
        build.build_for_emulator(TOUR, [], is_checked=True)


def test_what_cannot_start_says_why(tmp_path):
    missing, off = run(tmp_path, "absent.cu"), run(tmp_path, TOUR, TREPL_GPU="off")
    assert missing.stderr == "trepl: cannot read absent.cu: No such file or directory\n"
    assert "the GPU is switched off" in off.stderr
    assert (missing.returncode, off.returncode) == (2, 2)


CELL = """\
%%cuda -- {}
#include <cstdio>
__global__ void fill(int* x) {{ x[threadIdx.x] = 7; }}
int main(int argc, char** argv) {{
  int* x;
  cudaMallocManaged(&x, 8);
  fill<<<1, atoi(argv[1])>>>(x);
  cudaDeviceSynchronize();
  printf("got %d\\n", x[1]);
  fflush(stdout);
  while (argc > 2) {{}}
  return 3;
}}"""


def test_a_cell_in_the_kernel(tmp_path):
    with Kernel(tmp_path) as kernel:
        assert "got 7\n[exit status 3]" in kernel.run(CELL.format(2)).text
        fault = kernel.run(CELL.format(3))
        assert fault.reply["content"]["ename"] == "DeviceError"
        for expected in ("fill: out-of-bounds store", "line 3: __global__", "line 7: fill<<<"):
            assert expected in fault.text

        def interrupt(message):
            if "got 7" in message["content"].get("text", ""):
                kernel.manager.interrupt_kernel()

        assert "KeyboardInterrupt" in kernel.run(CELL.format("2 spin"), interrupt).text
        assert "2" in kernel.run("1 + 1").text

"""Live CUDA as users meet it. docs/kernels.md is replayed too, by test_docs.py."""

import re

import pytest

from tests import notebooks
from tests.fronts import Kernel, Terminal, run_trepl
from tests.torch.cuda.test_faults import SOURCE as FAULTY
from tests.torch.cuda.test_kernels import SOURCE as CORRECT

pytestmark = [pytest.mark.slow, pytest.mark.emulator]


def test_in_the_kernel(tmp_path):
    with Kernel(tmp_path) as kernel:

        def run(code):
            return kernel.run(code).text

        for source in (CORRECT, FAULTY):
            assert kernel.run("%%cuda\n" + source).reply["content"]["status"] == "ok"
        run("x, out = torch.arange(128.0).cuda(), torch.zeros(64).cuda(); ints = out.int()")
        assert "8128.0" in run("total[1, 128, 512](x, out); out[0].item()")
        assert "4.0" in run("taps.set([0, 2, 0]); smooth[1, 3](x, out, 3); out[2].item()")
        assert "[7, 7]" in run("fill[1, 2](ints); ints[:2].tolist()")
        assert "héllo 1 of" in run("hello[1, 2]()")
        assert "TensorTypeError: divide: `int* out` takes" in run("divide[1, 1](x, 1)")
        assert "not reached by every thread" in run("early[1, 64](3)")
        beyond = run("load[1, 1](ints[8:16], ints[:1], 8)")
        assert "load: out-of-bounds load at element 8 of argument x" in beyond
        assert "block (0, 0, 0), thread (0, 0, 0)" in beyond
        assert "mirror: shared-memory race" in run("mirror[1, 64](ints, 1)")
        assert "kernel[grid, block]" in run("divide<<<1, 1>>>(ints, 1)")
        assert "stack overflow" in run("recurse[1, 1](ints, 10**6)")
        refused = run("%%cuda\n__global__ void k() {\n oops;\n}")
        assert re.search(r"^    %%cuda$.*^CompileError: .*line 3: oops;", refused, re.S | re.M)
        assert "k[1, 4]()" in run("%%cuda\n__global__ void k() {}\nvoid f() { k<<<1, 4>>>(); }")

        # The timer gives the launch time to begin, and a Ctrl-C before that is no failure.
        start = "import threading; threading.Timer(0.5, print, ['now'], {'flush': True}).start()"
        interrupt = kernel.manager.interrupt_kernel
        stopped = kernel.run(f"{start}; endless[1, 1](ints)", lambda said: _on_now(said, interrupt))
        assert "KeyboardInterrupt" in stopped.text
        assert "[3]" in run("divide[1, 1](ints, 2); ints[:1].tolist()")


def _on_now(message, action):
    if "now" in message["content"].get("text", ""):
        action()


def test_ctrl_c_in_the_terminal(tmp_path):
    (tmp_path / "faulty.cu").write_text(FAULTY, encoding="utf-8")
    with Terminal(tmp_path, TREPL_GPU="emulator") as terminal:
        terminal.run("m = torch.cuda.compile(open('faulty.cu').read()); import threading")
        terminal.run("x = torch.zeros(1).int().cuda(); m.divide[1, 1](x, 1)")
        terminal.press("threading.Timer(0.5, print, ['N' * 3]).start(); m.endless[1, 1](x)\r")
        terminal.wait_until(lambda: "NNN" in terminal.text)
        terminal.press("\x03")
        terminal.wait_until(lambda: "KeyboardInterrupt" in terminal.text)
        terminal.wait_for_prompt()
        assert "3" in terminal.run("m.divide[1, 1](x, 2); x.item()")


def test_kernels_take_real_pytorchs_tensors(tmp_path):
    cell = "\n>> ".join(["> %%cuda", *CORRECT.splitlines()])
    script = f"""{cell}
> x = torch.ones(3, requires_grad=True); saved = (x * 0).exp()
> add[1, 3](x, x, saved, 3); print(type(saved).__module__, saved.tolist())
> saved.sum().backward()
> add[1, 3](x.double(), x, saved, 3)
"""
    output = run_trepl(tmp_path, "--pytorch", stdin=script, TREPL_GPU="emulator").stdout
    assert "torch [2.0, 2.0, 2.0]" in output
    assert "modified by an inplace operation" in output
    assert "TensorTypeError: add: `const real* __restrict__ a` takes" in output


def test_the_lesson(tmp_path_factory):
    lesson = notebooks.executed("cuda", tmp_path_factory)
    claims = {  # The figures that its text quotes.
        "%profile naive": r"432000 +3600.*0\.25 per byte",
        "%profile tiled": r"28800 +3600.*17,408 requests.* 4\.0\d per byte",
        "%profile blocked": r" 7200 +3600.*4,352 requests, 128 bank.*limited by registers",
        "direct[": r"direct +256 +4,608 +0 .*staged +256 +1,024 +3,968 ",
        "%profile padded": r" 0 bank conflicts",
        "spread[": r"255 FLOPs.* 47 .*255 FLOPs.*t < step[^\n]* 5 ",
    }
    for source, claim in claims.items():
        assert re.search(claim, notebooks.text_of(notebooks.cell_with(lesson, source)), re.DOTALL)
    assert notebooks.text_of(*lesson.cells).count("True") == 2

"""The emulator names each fault of a user's kernel, and goes on."""

import os
import re
import signal
import threading
from pathlib import Path

import pytest

import trepl
from trepl import cuda
from trepl.core.errors import DeviceError

pytestmark = [pytest.mark.slow, pytest.mark.emulator]
SOURCE = Path(__file__).with_name("faulty.cu").read_text(encoding="utf-8")
OUT = "of argument out, which has 64 elements"


@pytest.fixture(scope="module")
def module():
    return cuda.compile(SOURCE)


@pytest.mark.parametrize(
    ("name", "tensors", "fine", "faulty", "message"),
    [
        ("store", 2, 63, 64, f"store at element 64 {OUT}, in block (1, 0, 0), thread (0, 3, 0)"),
        ("store", 2, 0, -1, f"store at element -1 {OUT}"),
        ("load", 2, 63, 64, "load at element 64 of argument x"),  # Where `out` starts.
        ("load", 2, 0, 2**32 - 1, "load at element 4294967295 of argument x"),
        ("vector", 1, 60, 64, "store at elements 64 to 67 of argument x"),
        ("vector", 1, 4, 1, "misaligned address: element 1 of argument x"),
        ("cast_away", 1, 0, 1, "store to element 0 of argument x, which is read-only"),
        ("tile", 0, 24, 32, "index 4 in shared array rows"),
        ("passed", 0, 63, 64, "store at element 64 of shared array first, which has 64 elements"),
        ("passed", 0, 0, -1, "store at element -1 of shared array first"),
        ("dynamic", 0, 3, 4, "element 4 of the extern __shared__ memory, which has 16 bytes"),
        ("local", 1, 3, -1, "index -1 in array own"),
        ("constant", 1, 3, 4, "index 4 in variable table"),
        ("looked_up", 1, 3, 4, "load at element 4 of variable table"),
        ("bytes", 0, 0, 1, "race: element 1 of shared array w"),
        ("atomic", 1, 63, 64, f"at element 64 {OUT}"),
        ("divide", 1, 1, 0, "integer division by zero"),
        ("insist", 0, 1, 0, "assert(i > 0) failed"),
        ("count", 0, 0, 1, "race: element 0 of shared array n is written by thread"),
        ("unset", 0, 0, 1, "atomic on element 299 of shared array n, which is not set"),
        ("own_atomic", 0, 0, 1, "an atomic needs global or shared memory"),
        ("heap", 1, 1, 2, "out-of-bounds store"),
        ("column", 0, 7, 8, "index 8 in shared array grid, which takes 0 to 7"),
        ("local_column", 1, 2, 3, "index 3 in array grid"),
        ("literal", 1, 0, 1, "index 4 in array first"),
        ("member", 1, 1, 2, "index 2 in array head"),
        ("first_row", 0, 7, 8, "index 8 in shared array rows"),
        ("shared_member", 0, 1, 2, "index 2 in array head"),
        ("pointed_member", 1, 0, -1, "index -1 in array tail"),
        ("pointed_row", 1, 3, 4, "index 4 in array rows"),
        ("wide_store", 1, 8, 16, "elements 16 to 23 of shared array s, which has 16 elements"),
        ("local_passed", 0, 3, 4, "store at element 4 of array own, which has 4 elements"),
        ("variable_passed", 0, 3, 4, "store at element 4 of variable near"),
        ("flattened", 0, 31, 32, "store at element 32 of shared array rows"),
        ("constant_store", 0, 0, 1, "store to element 1 of variable table, which is read-only"),
        ("remainder", 1, 1, 0, "integer division by zero"),
        ("stranger", 0, 15, 7, "mask leaves out its caller, in block (0, 0, 0), thread (0, 3, 0)"),
        ("lonely", 0, 4, 3, "a warp operation waits for threads that never reach it"),
        ("waiting", 1, 0, 1, "deadlock: a loop waits for a change that no thread will make"),
    ],
)
def test_a_fault_is_named_with_its_line(module, name, tensors, fine, faulty, message):
    whole = trepl.zeros(4, 64, dtype=trepl.int32).cuda()
    views = [whole[1], whole[2]][:tensors]
    launch = getattr(module, name)[2, (1, 4), 16]
    with pytest.raises(DeviceError, match=f"^{name}: .*{re.escape(message)}") as caught:
        launch(*views, faulty)
    line, quoted = re.search(r"line (\d+): (.*)", str(caught.value)).groups()
    assert SOURCE.splitlines()[int(line) - 1] == quoted
    elsewhere = {"passed": "put(", "up": "get(", "literal": "? first[4]"}
    assert elsewhere.get(name.split("_")[-1], f"void {name}(") in quoted
    launch(*views, fine)
    assert whole[0].tolist() == whole[3].tolist() == [0] * 64


@pytest.mark.parametrize(
    ("name", "fine", "faulty", "message"),
    [
        ("early", 64, 40, r"on line 18 is not reached by every thread, .* thread \(40, 0, 0\)"),
        ("forked", 64, 32, "on line 19 is not reached by every thread"),
        ("mirror", 0, 1, r"race: element 32 .*cells is read by .*\n.*line 24: .*\n.*line 22: "),
        ("mirror", 0, 2, r"race: element 31 .*cells is written by .* and read"),
        ("scalar", 1, 0, r"race: .*one is written by thread \(0, 0, 0\) and read .*thread \(1, "),
        ("recurse", 10, 10**6, "stack overflow"),
    ],
)
def test_threads_that_do_not_keep_together(module, name, fine, faulty, message):
    out = [trepl.zeros(64, dtype=trepl.int32).cuda()] * (name not in ("early", "forked"))
    for _ in range(2):
        with pytest.raises(DeviceError, match=message):
            getattr(module, name)[1, 64](*out, faulty)
        getattr(module, name)[1, 64](*out, fine)


def test_a_null_pointer_and_output_before_a_fault(module, capsys):
    with pytest.raises(DeviceError, match="load through a null pointer"):
        module.load[1, 1](None, None, 5)
    with pytest.raises(DeviceError, match="assert"):
        module.insist[1, 1](0)
    assert capsys.readouterr().out == "before\n"


def test_a_local_variable_does_not_start_at_zero(module):
    with pytest.raises(DeviceError, match="argument out depends on element 0 of array sums"):
        module.forgetful[1, 1](trepl.zeros(1).cuda())


def test_a_faulty_launch_changes_nothing(module):
    out = trepl.arange(64, dtype=trepl.int32).cuda()
    with pytest.raises(DeviceError, match="race"):
        module.mirror[1, 64](out, 2)
    assert out.tolist() == list(range(64))


def test_a_pointer_from_memory_is_kept_within_its_tensor(module):
    rows = [trepl.zeros(4, dtype=trepl.int32).cuda() for _ in range(2)]
    table = trepl.tensor([row.data_ptr() for row in rows]).cuda()
    with pytest.raises(DeviceError, match="out-of-bounds store"):
        module.followed[2, 1](table, 4)
    module.followed[2, 1](table, 3)
    assert [row.tolist() for row in rows] == [[0, 0, 0, 1]] * 2


def test_pointers_into_one_tensor_may_be_compared(module):
    x, out = trepl.arange(8, dtype=trepl.int32).cuda(), trepl.zeros(1, dtype=trepl.int32).cuda()
    module.ranged[1, 1](x, x[8:], out)
    module.ranged[1, 1](x, x[3:], out)
    assert out.item() == 28 + 3


def test_what_a_card_would_not_launch(module):
    x = trepl.zeros(80).cuda()
    with pytest.raises(DeviceError, match=r"^bounded: .*__launch_bounds__ allow 64 .*: got 65"):
        module.bounded[1, (13, 5)]()
    with pytest.raises(DeviceError, match=r"^dynamic: .* at most 166912 bytes .*: got 166913"):
        module.dynamic[1, 1, 166913](0)
    with pytest.raises(DeviceError, match=r"^hungry: .* registers .*: got 1024") as caught:
        module.hungry[1, 1024](x)
    most = int(re.search(r"at most (\d+) threads", str(caught.value))[1])
    with pytest.raises(DeviceError, match="registers"):
        module.hungry[1, most + 1](x)
    module.hungry[1, most](x)
    module.bounded[1, 64]()
    module.dynamic[1, 1, 166912](0)


def test_an_instruction_that_the_emulator_lacks_is_named_with_its_line(module):
    with pytest.raises(DeviceError, match=r"^textured: .* instruction tex\..*\n.*tex1Dfetch"):
        module.textured[1, 1](trepl.zeros(1).cuda(), 0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("float row[n];", "variable.length array"),
        ("__shared__ int total = 0;", "a __shared__ variable has no first value"),
        ("__shared__ float tile[2][2] = {};", "a __shared__ variable has no first value"),
        ("n = __shfl_down(n, 1);", "end in _sync and take a mask"),
        ("half x;", "#include <cuda_fp16.h>"),
        ("curandState state;", "#include <curand_kernel.h>"),
    ],
)
def test_what_a_card_would_not_compile(body, message):
    with pytest.raises(cuda.CompileError, match=message) as caught:
        cuda.compile(f"__global__ void k(int n) {{\n{body}\n}}")
    assert f"line 2: {body}" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "__global__ void k(int n) { __shared__ volatile char s[49153]; s[n] = 1; }",
            "^k has too much shared memory: 49153 bytes",
        ),
        (
            "struct Big { char c[40000]; };\n__global__ void k(Big big) {}",
            "40000 bytes.*\n  line 2",
        ),
        (
            "int twice(int n) { return 2 * n; }\n__global__ void k(int* x) { *x = twice(*x); }",
            "twice.*\n  line 2: .*\n.*__device__",
        ),
        (
            "int n;\n__global__ void k(int* x) { *x = n; }",
            "a variable needs __device__.*\n  line 1",
        ),
        ('__global__ void k() { asm("frob;"); }', "^Not a name of any known instruction: 'frob'$"),
    ],
)
def test_more_that_a_card_would_not_compile(source, message):
    with pytest.raises(cuda.CompileError, match=message):
        cuda.compile(source)


def test_the_active_mask_is_of_those_that_took_a_branch(module):
    out = trepl.zeros(8, dtype=trepl.int32).cuda()
    module.active[1, 8](out)
    assert out.tolist() == [0, 0b10101010] * 4


def test_only_what_was_written_counts_as_changed(module):
    x, out = (trepl.zeros(64, dtype=trepl.int32).cuda() for _ in range(2))
    module.vector[1, 1](x, 0)
    module.divide[1, 1](out, 1)
    versions = x._version, out._version
    with pytest.raises(DeviceError):
        module.divide[1, 1](out, 0)
    module.vector[1, 1](x, 0)
    assert (x._version, out._version) == (versions[0] + 1, versions[1])


def test_loads_and_stores_are_counted(module):
    x = trepl.zeros(64, dtype=trepl.int32).cuda()
    with trepl.debug.profile(quiet=True) as found:
        module.mirror[2, 64](x, 0)
        module.atomic[1, 5](x, 0)
        module.vector[1, 3](x, 0)
    counts = {row.name: (row.loads, row.stores, row.bytes) for row in found.operations}
    assert counts == {"mirror": (0, 128, 512), "atomic": (5, 5, 40), "vector": (0, 3, 48)}


def test_ctrl_c_stops_an_endless_kernel(module):
    out = trepl.zeros(1, dtype=trepl.int32).cuda()
    outer = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            module.endless[1, 1](out)
    finally:
        signal.signal(signal.SIGINT, outer)
    module.divide[1, 1](out, 1)
    assert out.item() == 7
